"""From the table to the arrays that the methods take."""

from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.delay.animals import Animals, read_animals
from preclin.analyses.delay.kinds import LEFT_OUT, find_kinds
from preclin.analyses.delay.lines import SAME_DOSE, Lines
from preclin.analyses.delay.options import Options
from preclin.core.arrays import Array
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.result import Note
from preclin.models.constant_cv import Times
from preclin.presentation.wording import listed
from preclin.tumours.cohort import ONLY_ARM

MOST_GROUPS = 200
MOST_KINDS = 12
MOST_LEVELS = 30
SPARE_EVENTS = 2  # beyond one for each coefficient
FEW_EVENTS = 8  # likewise


@dataclass(frozen=True)
class Study:
    """`dose` is (replicates, animals), and `levels` are the prescribed doses, if they are known."""

    kinds: tuple[str, ...]
    lines: Lines
    levels: Array
    dose: Array
    times: Times


@dataclass(frozen=True)
class RealStudy(Study):
    """A batch of one. `fold` is None for a table of times."""

    animals: Animals
    fold: float | None
    unit: str
    notes: tuple[Note, ...]

    def at_fold(self, fold: float) -> "RealStudy":
        animals = self.animals.at_fold(fold)
        times = Times(animals.time[None], animals.event[None])
        return replace(self, animals=animals, times=times, fold=fold)

    @property
    def controls(self) -> Array:
        """The untreated animals, or else those with the lowest doses."""
        dose = self.animals.dose
        return dose <= (0 if dose.min() == 0 else np.quantile(dose, 1 / 3))

    @property
    def controls_reached(self) -> bool:
        return bool(self.animals.event[self.controls].mean() >= 0.5)

    @property
    def enough_events(self) -> bool:
        """Whether lines can be fitted. A fold that most controls miss can be swapped for a better."""
        enough = self.animals.event.sum() >= self.lines.size + SPARE_EVENTS
        return bool(enough) and (self.fold is None or self.controls_reached)

    @property
    def few_events(self) -> bool:
        return bool(self.animals.event.sum() < self.lines.size + FEW_EVENTS)

    def seen_up_to(self, kind: int) -> tuple[float, int]:
        """A kind's highest dose with an event, and how many had far more, if three or more did."""
        own = self.animals[self.lines.kind == kind]
        highest = float(own.dose[own.event].max(initial=0))
        beyond = int((own.dose > (1 + SAME_DOSE) * highest).sum())
        return highest, beyond if beyond >= 3 else 0

    @property
    def endpoint(self) -> str:
        return "the endpoint" if self.fold is None else f"{self.fold:g} times the first volume"

    @property
    def per_dose(self) -> str:
        return f"per {self.unit or 'unit of dose'}"

    def dose_text(self, dose: float) -> str:
        return f"{dose:.4g} {self.unit}".strip()


def prepare(dataset: Dataset, options: Options) -> RealStudy:
    animals, notes = read_animals(dataset, options.fold)
    if (blank := animals.group == "").any():
        if (unnamed := blank & (animals.dose > 0)).any() and not blank.all():
            raise InputError(
                f"No group is given for {listed(animals.name[unnamed])}. Write the kind of radiation "
                "or the drug that each dosed animal received."
            )
        name = ONLY_ARM if blank.all() else "Untreated"
        animals = replace(animals, group=np.where(blank, name, animals.group))
    if (groups := len(set(animals.group))) > MOST_GROUPS:
        raise InputError(
            f"The file has {groups} groups, and at most {MOST_GROUPS} can be analysed. Check the "
            "group column with `preclin inspect`."
        )
    kinds = find_kinds(animals, options)
    if len(kinds.names) > MOST_KINDS:
        raise InputError(
            f"The file has {len(kinds.names)} kinds of treatment ({listed(kinds.names, 3)}), and at "
            f"most {MOST_KINDS} can be compared. If they are doses of one treatment, add --one-kind."
        )
    prescribed = np.where(np.isnan(animals.prescribed), kinds.named_dose, animals.prescribed)
    kept = kinds.kind != LEFT_OUT
    animals, kind = replace(animals, prescribed=prescribed)[kept], kinds.kind[kept]
    return RealStudy(
        kinds=kinds.names,
        lines=Lines.of(kind, animals.dose),
        levels=_levels(animals, kind, options),
        dose=animals.dose[None],
        times=Times(animals.time[None], animals.event[None]),
        animals=animals,
        fold=None if animals.curves is None else options.fold,
        unit=options.dose_unit or dataset.units.get("dose", ""),
        notes=(*notes, *kinds.notes),
    )


def _levels(animals: Animals, kind: Array, options: Options) -> Array:
    """As given; or else the doses of any kind whose every dose was shared by several animals."""
    levels = np.array(options.prescribed or animals.prescribed[np.isfinite(animals.prescribed)])
    if not levels.any():
        for place in range(kind.max() + 1):
            doses, counts = np.unique(animals.dose[kind == place], return_counts=True)
            if np.median(counts) > 2 and counts.min() > 1:
                levels = np.r_[levels, doses]
    levels = np.unique(np.r_[levels, animals.dose[animals.dose == 0]])
    return levels if levels.any() and len(levels) <= MOST_LEVELS else np.empty(0)
