"""From the table to the arrays that the models take."""

from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.trial.mice import Mice
from preclin.analyses.trial.options import Options
from preclin.core.arrays import Array, encode, pad, positions
from preclin.core.cohort import Cohort
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError, refuse
from preclin.core.result import Note
from preclin.models.trial_curves import Layout
from preclin.presentation.wording import listed
from preclin.tumours.arms import find_control
from preclin.tumours.baseline import from_treatment
from preclin.tumours.cohort import gather

FEW_ARMS = 6  # up to here each arm keeps one slot in every model
MOST_RATES = 400  # subgroups × their arms
MOST_CELLS = 2e7  # of the padded readings, and of the models' cross-products


@dataclass(frozen=True)
class Study:
    """A batch of trials. Days count from `origin`, the first day.

    Attributes
    ----------
    day, volume : (replicates, models, slots, mice, tumours, readings)
        NaN in `volume` is no reading; `day` broadcasts.
    end, ending : (replicates, models, slots, mice)
        The day and manner of each mouse's leaving, and 0 where there is no mouse.
    covariates : (models, slots, mice, covariates)
        Of the hazard of death.
    """

    arms: tuple[str, ...]
    control: int
    subgroups: tuple[str, ...]
    models: tuple[str, ...]
    layout: Layout
    origin: float
    day: Array
    volume: Array
    end: Array
    ending: Array
    covariates: Array

    @property
    def has_models(self) -> bool:
        """Whether anything shows how PDX models differ within a subgroup."""
        return len(self.models) > len(self.subgroups)


@dataclass(frozen=True)
class RealStudy(Study):
    """A batch of one, with its file. `index` places each of `mice` in the arrays.

    If `aligned`, the models began on different days, and each counts from its own first.
    """

    dataset: Dataset
    cohort: Cohort
    mice: Mice
    index: tuple[Array, Array, Array]
    covariate_names: tuple[str, ...]
    aligned: bool
    notes: tuple[Note, ...]


def prepare(dataset: Dataset, options: Options) -> RealStudy:
    dataset, notes = from_treatment(dataset)
    cohort = gather(dataset)
    control = find_control(cohort.arms, options.control)
    model, models, subgroup, subgroups = _models(dataset, cohort)
    first = np.full(len(models), np.inf)
    np.minimum.at(first, model, cohort.day[:, 0])
    aligned = bool(np.mean(first == first.min()) <= 0.5)
    start = first[model] if aligned else np.full(len(model), first.min())
    origin = 0.0 if aligned else float(first.min())
    mice = Mice.of(dataset, cohort, model, start, options.size_limit)

    arm, index = _slots(mice, len(cohort.arms))
    layout = Layout(subgroup, arm)
    curves = (*(axis[cohort.mouse] for axis in index), positions(cohort.mouse))
    _check_design(cohort, layout, curves)
    names, covariates = mice.covariates(dataset, options.hazard, cohort.arms[control])
    return RealStudy(
        cohort.arms,
        control,
        subgroups,
        models,
        layout,
        origin=origin,
        day=pad(cohort.day - start[:, None], *curves)[None],
        volume=pad(cohort.value, *curves)[None],
        end=pad(mice.end, *index, fill=0.0)[None],
        ending=pad(mice.ending, *index, fill=0)[None],
        covariates=pad(covariates, *index, fill=0.0),
        dataset=dataset,
        cohort=replace(cohort, day=cohort.day + (origin - start[:, None])),
        mice=mice,
        index=index,
        covariate_names=names,
        aligned=aligned,
        notes=tuple(notes),
    )


def _models(
    dataset: Dataset, cohort: Cohort
) -> tuple[Array, tuple[str, ...], Array, tuple[str, ...]]:
    """Each curve's model and the models' names; each model's subgroup and the subgroups' names."""
    names, groups = dataset.text("model"), dataset.text("subgroup")
    if len(set(names)) == 1:  # one study, whose subgroups are of mice
        model, first = encode(groups[cohort.row])
        labels = groups[cohort.row[first]]
        models = tuple(names[0] or label for label in labels)
    else:
        model, first = encode(names[cohort.row])
        stated = _subgroup_of(dataset, names, groups)
        models = tuple(name or "No model" for name in names[cohort.row[first]])
        labels = np.array([stated.get(name, "") for name in names[cohort.row[first]]], dtype=object)
    subgroup, first = encode(labels)
    blank = "No subgroup" if len(first) > 1 else ""
    return model, models, subgroup, tuple(label or blank for label in labels[first])


def _subgroup_of(dataset: Dataset, names: Array, groups: Array) -> dict[str, str]:
    found: dict[str, str] = {}
    problems = []
    for row in encode(names, groups)[1]:
        name, group = names[row], groups[row]
        if group and found.setdefault(name, group) != group:
            problems.append(
                f"{dataset.place(row, 'subgroup')}: model {name!r} is in subgroup {group!r} here and "
                f"in {found[name]!r} above. Give each model one subgroup."
            )
    refuse(problems)
    return found


def _slots(mice: Mice, arms: int) -> tuple[Array, tuple[Array, Array, Array]]:
    """Each model's arms by slot, and each mouse's place."""
    cell, first = encode(mice.model, mice.arm)
    slot = mice.arm[first] if arms <= FEW_ARMS else positions(mice.model[first])
    arm = pad(mice.arm[first], mice.model[first], slot, fill=-1)
    return arm, (mice.model, slot[cell], positions(cell))


def _check_design(cohort: Cohort, layout: Layout, curves: tuple[Array, ...]) -> None:
    shape = [int(axis.max()) + 1 for axis in curves]
    if cohort.day.shape[1] < 2:
        raise InputError(
            "No animal has readings on two days, so there is no growth to fit. Check the animal and "
            "day columns with `preclin inspect`."
        )
    if cohort.animals.sum() <= layout.run.sum():
        raise InputError(
            f"Every arm ({listed(cohort.arms, 4)}) has one animal in each subgroup, so nothing shows "
            "how much animals differ. Check the model and animal columns with `preclin inspect`."
        )
    cells = max(np.prod(shape) * cohort.day.shape[1], shape[0] * (2 * shape[1]) ** 2)
    if layout.run.sum() > MOST_RATES or cells > MOST_CELLS:
        raise InputError(
            f"The trial is too large for one analysis: {shape[0]} models in {len(layout.run)} "
            f"subgroups, with up to {shape[1]} arms of {shape[2]} mice and {cohort.day.shape[1]} "
            "readings. Analyse fewer subgroups or arms at a time with --only."
        )
