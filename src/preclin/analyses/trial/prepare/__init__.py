"""From the table to the arrays that the models take."""

import math
import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from preclin.analyses.trial.options import Options
from preclin.analyses.trial.prepare.covariates import covariates
from preclin.analyses.trial.prepare.markers import in_order, place_of
from preclin.core.arrays import Array, encode, group_min, pad, positions
from preclin.core.cohort import Cohort, Fate
from preclin.core.dataset import Dataset, Markers
from preclin.core.errors import InputError, refuse
from preclin.core.mentions import mention, mention_command
from preclin.core.result import Note
from preclin.models.trial_curves import TrialLayout
from preclin.presentation.wording import count, listed
from preclin.tumours.arms import find_control
from preclin.tumours.baseline import from_treatment
from preclin.tumours.cages import find_cages
from preclin.tumours.cohort import gather
from preclin.tumours.follow_up import FollowUp
from preclin.tumours.limit import Limit, limits
from preclin.tumours.mice import Mice
from preclin.tumours.responses import Responses
from preclin.tumours.weights import Weights

FEW_ARMS = 6  # up to here each arm keeps one slot in every model
MOST_CODES = 4  # numbers that are always taken to name subgroups
MOST_RATES = 400  # subgroups × their arms
MOST_CELLS = 2e7  # of the padded readings, their pairs, and the models' cross-products


@dataclass(frozen=True)
class TrialBatch:
    """A batch of trials. Days count from `origin`, the first day.

    Attributes
    ----------
    day, volume : (replicates, models, slots, mice, tumours, readings)
        NaN in `volume` is no reading; `day` broadcasts.
    end, fate : (replicates, models, slots, mice)
        As in `FollowUp`. Where there is no mouse, the end is day 0.
    covariates : (models, slots, mice, covariates)
        Of the hazard of death.
    cage : (models, slots, mice)
        Numbers each mouse's, or is −1 for no mouse. None unless mice are replicates and share cages.
    """

    arms: tuple[str, ...]
    control: int
    subgroups: tuple[str, ...]
    models: tuple[str, ...]
    layout: TrialLayout
    origin: float
    day: Array
    volume: Array
    end: Array
    fate: Array
    covariates: Array
    cage: Array | None = field(default=None, kw_only=True)

    @property
    def has_models(self) -> bool:
        """Whether anything shows how PDX models differ within a subgroup."""
        return len(self.models) > len(self.subgroups)

    @property
    def compares(self) -> bool:
        """Whether any subgroup has the control and another arm."""
        return bool((self.layout.run[self.layout.run[:, self.control]].sum(axis=1) > 1).any())

    def log_volume(self, options: Options) -> tuple[Array, Array]:
        """The limit of measurement or 0, and the log volumes with smaller readings set to it."""
        limit = limits(self.volume, options.limit)
        if options.published and options.limit is None:  # the paper takes plain logs if it can
            limit *= (self.volume == 0).any(axis=(1, 2, 3, 4, 5))
        return limit, np.log(np.maximum(self.volume, limit.reshape(-1, 1, 1, 1, 1, 1)))


@dataclass(frozen=True)
class TrialStudy(TrialBatch):
    """A batch of one, with its file.

    If `aligned`, the models began on different days, and each counts from its own first.
    `weighed` places the mice of `weights` among `mice`, and `colour_by` is a place in `markers`.
    """

    dataset: Dataset
    cohort: Cohort
    mice: Mice
    follow_up: FollowUp
    responses: Responses
    covariate_names: tuple[str, ...]
    aligned: bool
    notes: tuple[Note, ...]
    weights: Weights | None
    weighed: Array
    markers: Markers | None
    colour_by: int | None

    @property
    def subgroup(self) -> Array:
        """Each mouse's."""
        return self.layout.subgroup[self.follow_up.model]

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The subgroups and arms that have mice. The control comes first."""
        pairs = ((subgroup, arm) for subgroup, arm in np.argwhere(self.layout.run).tolist())
        return sorted(pairs, key=lambda pair: (pair[0], pair[1] != self.control))

    def among(self, subgroup: int, arm: int) -> Array:
        return (self.subgroup == subgroup) & (self.mice.arm == arm)

    def label(self, subgroup: int, arm: int) -> str:
        return self.titled(subgroup, self.arms[arm])

    def labels(self, chosen: Array) -> list[str]:
        """Of the pairs that are true in (subgroups, arms)."""
        return [self.label(*pair) for pair in self.pairs if chosen[pair]]

    def dated(self, which: Array) -> list[str]:
        """Some mice's names, each with the day on which it was last read."""
        mice = zip(self.follow_up.name[which], self.mice.last_day[which], strict=True)
        return [f"{name} after day {day:g}" for name, day in mice]

    def titled(self, subgroup: int, text: str) -> str:
        return f"{self.subgroups[subgroup]}: {text}" if len(self.subgroups) > 1 else text


def prepare(dataset: Dataset, options: Options) -> TrialStudy:
    dataset, notes = from_treatment(dataset)
    dataset, repeats = _repeats_as_models(dataset)
    cohort = gather(dataset)
    control = find_control(cohort.arms, options.control, dataset.written)
    model, models, subgroup, subgroups = _models(dataset, cohort)
    first = group_min(cohort.day[:, 0], model)
    aligned = bool(np.mean(first == first.min()) <= 0.5)
    start = first[model] if aligned else np.full(len(model), first.min())
    origin = 0.0 if aligned else float(first.min())
    follow_up = FollowUp.of(dataset, cohort, model, start, options.size_limit)
    mice = Mice.of(dataset, cohort, Limit.of(cohort.value, options.limit), control)

    arm, index = _slots(follow_up.model, mice.arm, len(cohort.arms))
    layout = TrialLayout(subgroup, arm)
    curves = (*(axis[cohort.mouse] for axis in index), positions(cohort.mouse))
    _check_design(cohort, layout, curves)
    names, risks = covariates(dataset, options.hazard, mice, follow_up.name)
    cage = None
    if len(models) == len(subgroups):  # otherwise the models are the replicates, cages and all
        cage = find_cages(dataset.text("cage")[mice.row], follow_up.model, mice.arm)
    weights, weighed = _weights(dataset, mice)
    markers = dataset.markers and in_order(dataset.markers, models)
    return TrialStudy(
        cohort.arms,
        control,
        subgroups,
        models,
        layout,
        origin=origin,
        day=pad(cohort.day - start[:, None], *curves)[None],
        volume=pad(cohort.value, *curves)[None],
        end=pad(follow_up.end, *index, fill=0.0)[None],
        fate=pad(follow_up.fate, *index, fill=Fate.END)[None],
        covariates=pad(risks, *index, fill=0.0),
        cage=None if cage is None else pad(cage, *index, fill=-1),
        dataset=dataset,
        cohort=replace(cohort, day=cohort.day + (origin - start[:, None])),
        mice=mice,
        follow_up=follow_up,
        responses=Responses.of(mice),
        covariate_names=names,
        aligned=aligned,
        notes=(*notes, *repeats),
        weights=weights,
        weighed=weighed,
        markers=markers,
        colour_by=place_of(markers, options.colour_by) if markers and options.colour_by else None,
    )


def _weights(dataset: Dataset, mice: Mice) -> tuple[Weights | None, Array]:
    if "body_weight" in dataset and dataset.measure != "body weight":
        mouse = encode(*map(dataset.text, ("experiment", "model", "group", "animal")))[0]
        place = np.full(len(mouse), -1)
        place[mouse[mice.row]] = np.arange(len(mice.row))
        keep = (place[mouse] >= 0) & (dataset["day"] >= mice.day[place[mouse], 0])
        if (keep := keep & (dataset["body_weight"] > 0)).any():
            found = Mice.of(dataset, gather(dataset, "body_weight", keep), Limit())
            weighed = place[mouse[found.row]]
            weights = Weights(replace(found, arms=mice.arms, arm=mice.arm[weighed]))
            if np.isfinite(weights.nadir).any():
                return weights, weighed
    return None, np.empty(0, int)


def _repeats_as_models(dataset: Dataset) -> tuple[Dataset, list[Note]]:
    """Repeats of one study differ as PDX models do, so arms must be compared within them."""
    repeats = len(set(dataset.text("experiment")))
    if repeats == 1 or any(len(set(dataset.text(role))) > 1 for role in ("model", "subgroup")):
        return dataset, []
    text = (
        f"The {repeats} experiments stand in for PDX models, and are the replicates. To ask about "
        f"these experiments alone, which has more power, use {mention_command('growth')}."
    )
    columns = {**dataset.columns, "model": dataset["experiment"]}
    return replace(dataset, columns=columns), [Note("warning", "experiments_as_models", text)]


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
    _check_subgroups(dataset, labels, len(set(names)) > 1)
    blank = "No subgroup" if len(first) > 1 else ""
    return model, models, subgroup, tuple(label or blank for label in labels[first])


def _check_subgroups(dataset: Dataset, labels: Array, of_models: bool) -> None:
    """A measurement, such as a gene's expression, would make a subgroup of nearly every model."""
    distinct = set(labels) - {""}
    numbers = [label for label in distinct if re.fullmatch(r"[-+−]?\d*[.,]?\d+(e[-+]?\d+)?", label)]
    measured = len(numbers) > len(labels) / 2 if of_models else not "".join(numbers).isdigit()
    if len(numbers) > max(MOST_CODES, len(distinct) / 2) and measured:
        raise InputError(
            f"{dataset.place(0, 'subgroup')}: the subgroup column holds {len(numbers)} different "
            "numbers, so it is a measurement. Put it into classes, such as low and high, or leave it "
            f"out with {mention('column', 'subgroup=none')}."
        )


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


def _slots(model: Array, arm: Array, arms: int) -> tuple[Array, tuple[Array, Array, Array]]:
    """Each model's arms by slot, and each mouse's place."""
    cell, first = encode(model, arm)
    slot = arm[first] if arms <= FEW_ARMS else positions(model[first])
    return pad(arm[first], model[first], slot, fill=-1), (model, slot[cell], positions(cell))


def _check_design(cohort: Cohort, layout: TrialLayout, curves: tuple[Array, ...]) -> None:
    shape = [int(axis.max()) + 1 for axis in curves]
    if cohort.day.shape[1] < 2:
        raise InputError(
            "No animal has readings on two days, so there is no growth to fit. Check the animal and "
            f"day columns with {mention_command('inspect')}."
        )
    if cohort.animals.sum() <= layout.run.sum():
        raise InputError(
            f"Every arm ({listed(cohort.arms, 4)}) has one animal in each subgroup, so nothing shows "
            f"how animals differ. Check the model and animal columns with {mention_command('inspect')}."
        )
    pairs = 4 * shape[2] * shape[3] if shape[1] > 1 else 0
    cells = max(math.prod(shape) * max(cohort.day.shape[1], pairs), shape[0] * (2 * shape[1]) ** 2)
    if layout.run.sum() > MOST_RATES or cells > MOST_CELLS:
        raise InputError(
            f"The trial is too large for one analysis: {count(shape[0], 'model')} in "
            f"{count(len(layout.run), 'subgroup')}, with up to {count(shape[1], 'arm')} of "
            f"{count(shape[2], 'mouse', 'mice')} and {count(cohort.day.shape[1], 'reading')}. "
            f"Analyse fewer subgroups or arms at a time with {mention('only')}."
        )
