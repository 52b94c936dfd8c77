"""From the table to the arrays that the methods take."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.delay.options import Options
from preclin.analyses.delay.prepare.animals import DosedAnimals, read_animals
from preclin.analyses.delay.prepare.kinds import LEFT_OUT, find_kinds, kind_names
from preclin.analyses.delay.prepare.lines import SAME_DOSE, Lines
from preclin.analyses.delay.prepare.slips import find_slips
from preclin.core.arrays import Array
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError, refuse
from preclin.core.mentions import mention, mention_command
from preclin.core.result import Note
from preclin.models.constant_cv import Times
from preclin.presentation.wording import listed
from preclin.tumours.cohort import ONLY_ARM

MOST_GROUPS = 200
MOST_KINDS = 12
MOST_LEVELS = 30
SPARE_EVENTS = 2  # beyond one for each coefficient
FEW_EVENTS = 8  # likewise
ROUND_FOLDS = (7.0, 5.0, 4.0, 3.0, 2.5, 2.0, 1.75, 1.5, 1.25)


@dataclass(frozen=True)
class DelayBatch:
    """`dose` and `cure` are (replicates, animals); `levels` are the prescribed doses, if known.

    `cure` is 1 for a tumour that will not regrow, 0 for one that did or will, and NaN if unknown.
    """

    kinds: tuple[str, ...]
    lines: Lines
    levels: Array
    dose: Array
    times: Times
    cure: Array

    def alone(self, kind: int) -> "DelayBatch":
        """One kind, with its controls, as a study of its own."""
        own = self.lines.members(kind)
        return self._part(own, (kind,), Lines.of(np.zeros(own.sum(), int), self.dose[0, own]))

    def with_reference(self, kind: int) -> "DelayBatch":
        own, lines = self.lines.pair(kind, self.dose[0])
        return self._part(own, (0, kind), lines)

    def _part(self, own: Array, kinds: Iterable[int], lines: Lines) -> "DelayBatch":
        names, times = tuple(self.kinds[kind] for kind in kinds), self.times[:, own]
        return DelayBatch(names, lines, self.levels, self.dose[:, own], times, self.cure[:, own])

    def nearest_level(self, tolerance: float) -> Array:
        """The place in `levels` of each animal's dose, or −1 if it is over `tolerance` percent off."""
        nearest = np.searchsorted((self.levels[1:] + self.levels[:-1]) / 2, self.dose)
        level = self.levels[nearest] if self.levels.size else np.nan
        return np.where(abs(self.dose - level) <= level * (tolerance / 100 + 1e-9), nearest, -1)

    def bin_edges(self, given: Sequence[float]) -> Array:
        """Where each bin of dosed animals begins. Untreated animals are a bin of their own."""
        if given:
            return np.unique(given)
        dosed = self.levels[self.levels > 0]
        return np.r_[0, (dosed[1:] + dosed[:-1]) / 2] if dosed.size else dosed


@dataclass(frozen=True)
class DelayStudy(DelayBatch):
    """A batch of one. `fold` is None for a table of times, and `slips` are as `find_slips` gives."""

    animals: DosedAnimals
    fold: float | None
    unit: str
    notes: tuple[Note, ...]
    slips: Mapping[int, str]
    colours: Mapping[str, str]  # the user's, by group

    def at_fold(self, fold: float) -> "DelayStudy":
        animals = self.animals.at_fold(fold)
        times = Times(animals.time[None], animals.event[None])
        return replace(self, animals=animals, times=times, cure=animals.cure[None], fold=fold)

    def without(self, places: list[int]) -> "DelayStudy":
        kept = np.delete(np.arange(len(self.animals.dose)), places)
        lines = replace(self.lines, kind=self.lines.kind[kept], baseline=self.lines.baseline[kept])
        part = self._part(kept, range(len(self.kinds)), lines)
        return replace(self, **vars(part), animals=self.animals[kept], slips={})

    def fold_that_works(self) -> float | None:
        """The largest round multiple that enough tumours reached, with some to spare if possible."""
        working = [other for other in map(self.at_fold, ROUND_FOLDS) if other.enough_events]
        return min(working, key=lambda other: other.few_events).fold if working else None

    @property
    def cured(self) -> Array:
        return self.cure[0] == 1

    @property
    def censored(self) -> bool:
        return not self.animals.event.all()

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
        """A kind's highest dose with an event, and how many uncured had far more, if three did."""
        own = self.animals[(self.lines.kind == kind) & ~self.cured]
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


def prepare(dataset: Dataset, options: Options) -> DelayStudy:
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
            f"group column with {mention_command('inspect')}."
        )
    kinds = find_kinds(animals, options, dataset.written)
    of_kinds = {
        group: dataset.colours[kinds.names[kind]]
        for group, kind in zip(animals.group, kinds.kind, strict=True)
        if kind >= 0 and kinds.names[kind] in dataset.colours
    }
    dataset = replace(dataset, colours={**of_kinds, **dataset.colours})
    if len(kinds.names) > MOST_KINDS:
        raise InputError(
            f"The file has {len(kinds.names)} kinds of treatment ({listed(kinds.names, 3)}), and at "
            f"most {MOST_KINDS} can be compared. For doses of one, use {mention('one_kind', True)}."
        )
    prescribed = np.where(np.isnan(animals.prescribed), kinds.named_dose, animals.prescribed)
    kept = kinds.kind != LEFT_OUT
    animals, kind = replace(animals, prescribed=prescribed)[kept], kinds.kind[kept]
    study = DelayStudy(
        kinds=kinds.names,
        lines=Lines.of(kind, animals.dose),
        levels=_levels(animals, kind, options),
        dose=animals.dose[None],
        times=Times(animals.time[None], animals.event[None]),
        cure=animals.cure[None],
        animals=animals,
        fold=None if animals.mice is None else options.fold,
        unit=options.dose_unit or dataset.units.get("dose", ""),
        notes=(*notes, *kinds.notes),
        slips=find_slips(animals, kind),
        colours=dataset.colours,
    )
    needless = _needless_options(study, dataset, options)
    refuse([f"{mention(option)} does not apply, as {reason}." for option, reason in needless])
    return study


def kinds_in(dataset: Dataset, options: Options) -> list[str]:
    animals = read_animals(dataset, options.fold)[0]
    return kind_names(animals, options) if len(set(animals.group)) <= MOST_GROUPS else []


def _needless_options(
    study: DelayStudy, dataset: Dataset, options: Options
) -> Iterator[tuple[str, str]]:
    """Each option that would change nothing, and why."""
    times = "the file holds times, not volume curves"
    if study.fold is None and options.fold != Options.fold:
        yield "fold", times
    if study.fold is None and dataset.start_day is not None:
        yield "start_day", times
    unknown = f"no prescribed doses are known; give them with {mention('prescribed')}"
    if not study.levels.size and options.tolerance != Options.tolerance:
        yield "tolerance", unknown
    if not study.bin_edges(options.bins).size and options.least_gap is not None:
        yield "least_gap", unknown
    if (unit := dataset.units.get("dose")) and study.unit.casefold() != unit.casefold():
        yield "dose_unit", f"the file's doses are in {unit}"


def _levels(animals: DosedAnimals, kind: Array, options: Options) -> Array:
    """As given; or else the doses of any kind whose every dose was shared by several animals."""
    levels = np.array(options.prescribed or animals.prescribed[np.isfinite(animals.prescribed)])
    if not levels.any():
        for place in range(kind.max() + 1):
            doses, counts = np.unique(animals.dose[kind == place], return_counts=True)
            if np.median(counts) > 2 and counts.min() > 1:
                levels = np.r_[levels, doses]
    levels = np.unique(np.r_[levels, animals.dose[animals.dose == 0]])
    return levels if levels.any() and len(levels) <= MOST_LEVELS else np.empty(0)
