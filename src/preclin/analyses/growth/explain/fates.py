"""What became of each arm's mice, counted and put in words for the verdict."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preclin.core.arrays import Array
from preclin.core.cohort import Fate
from preclin.inference.contrasts import ALPHA
from preclin.inference.exact import fisher
from preclin.presentation.wording import capital, listed, p_equals
from preclin.tumours import outcomes
from preclin.tumours.curves import last_reading
from preclin.tumours.mice import Mice

HARMS = {Fate.DEAD: "died", Fate.TOXICITY: "were removed for toxicity"}
SOONER = 1.5  # a death is later than others if its mouse lived this many times as long


@dataclass(frozen=True)
class EventCounts:
    """How many mice of an arm and of its reference something befell, with Fisher's exact p."""

    events: int
    mice: int
    reference_events: int
    reference_mice: int
    p: float

    @property
    def excess(self) -> int:
        """The sign of the difference in shares."""
        return int(np.sign(self.events * self.reference_mice - self.reference_events * self.mice))

    @property
    def gap(self) -> float:
        return self.events / max(self.mice, 1) - self.reference_events / max(self.reference_mice, 1)

    @property
    def own(self) -> str:
        return f"{self.events} of {self.mice}"

    @property
    def both(self) -> str:
        return f"{self.own}, against {self.reference_events} of {self.reference_mice}"

    @property
    def tested(self) -> str:
        return f"{self.both} (Fisher's {p_equals(self.p)})"


@dataclass(frozen=True)
class Fates:
    """The mice of one arm beside those of its reference."""

    mice: Mice
    arm: int
    versus: int

    def count(self, events: Array, among: Array | bool = True) -> EventCounts:
        experiment = self.mice.experiment
        own, other = (self.mice.arm == arm for arm in (self.arm, self.versus))
        sides = own & among, other & among & np.isin(experiment, experiment[own])
        masks = [mask for side in sides for mask in (side & events, side)]
        tables = np.array([np.bincount(experiment, mask) for mask in masks], int)
        a, b, c, d = tables.sum(axis=1).tolist()
        return EventCounts(a, b, c, d, fisher(tables.T.tolist()))

    @cached_property
    def tumour_free(self) -> EventCounts:
        return self.count(outcomes.tumour_free(self.mice), outcomes.took(self.mice))

    @cached_property
    def takes(self) -> EventCounts:
        return self.count(outcomes.took(self.mice), outcomes.could_take(self.mice))

    @property
    def few_took(self) -> bool:
        """Where half of an arm never had a tumour, its takes may say more than its sizes."""
        takes = self.takes
        shares = (takes.events, takes.mice), (takes.reference_events, takes.reference_mice)
        return all(of for _, of in shares) and any(2 * took <= of for took, of in shares)

    def losses(self) -> tuple[str, str, bool]:
        """A headline and detail if the arm lost more mice than its reference; and whether clearly."""
        mice, own = self.mice, self.mice.arm == self.arm
        reference_days, harmed = mice.last_day[mice.arm == self.versus], outcomes.harmed(mice)
        followed = mice.last_day - mice.day[:, 0] + mice.visit
        soon = followed <= SOONER * followed[harmed & own].max(initial=0)
        # A control that dies of its tumour at the end must not cancel an early death.
        for lost, when in ((harmed, ""), (harmed & soon, " early")):
            if (counts := self.count(lost)).excess > 0:
                fates = {*mice.fate[lost & own]}
                what = " or ".join(words for fate, words in HARMS.items() if fate in fates)
                what = what.replace("were", "was") if counts.events == 1 else what
                label = capital(listed(sorted({*map(str.lower, mice.ending[lost & own])}), 4))
                # Deaths after the reference's mice had all left have nothing to be compared with.
                beside = self.count(lost & (mice.last_day <= reference_days.max()))
                clear = beside.excess > 0 and (beside.p < ALPHA or 2 * beside.events >= beside.mice)
                return *self._lost(lost, what + when, label + when), clear
        early = mice.last_day < np.median(reference_days) - mice.visit / 2
        counts = self.count(lost := outcomes.lost_unexplained(mice) & early)
        many = counts.events > 2 and counts.gap >= 1 / 3
        if counts.excess > 0 and (counts.p < ALPHA or many):
            return *self._lost(lost, "left early with no reason recorded", "Left early"), False
        return "", "", False

    def _lost(self, lost: Array, what: str, label: str) -> tuple[str, str]:
        mice, counts = self.mice, self.count(lost)
        first, last = np.quantile(mice.last_day[lost & (mice.arm == self.arm)], [0, 1])
        days = f"day {first:g}" if first == last else f"days {first:g} to {last:g}"
        late = first > mice.last_day[mice.arm == self.versus].max()
        after = f", after every mouse of {mice.arms[self.versus]} had left" if late else ""
        detail = f"{label}: {counts.tested}, last read on {days}{after}."
        return f"{counts.own} mice {what}.", detail

    def later_shrinking(self, day: float) -> list[str]:
        """A clause if most of the arm's tumours halved after the last day that could be compared."""
        own = self.mice.arm == self.arm
        then = self.mice.on([day], self.mice.floored, own)[:, 0] if np.isfinite(day) else np.nan
        halved = int((last_reading(self.mice.floored[own]) <= then / 2).sum())
        clause = f"{halved} of {own.sum()} shrank after day {day:g}"
        return [clause] if 2 * halved >= own.sum() else []

    def regrowth(self) -> list[str]:
        """Clauses on the tumours of an arm that shrank."""
        own = self.mice.arm == self.arm
        regrew, could, grew = (int((which & own).sum()) for which in outcomes.regrowth(self.mice))
        clauses = [f"{regrew} of {could} regrew"] if regrew else []
        return [*clauses, f"{grew} of {own.sum()} grew instead"] if grew else clauses

    def sentences(self, with_takes: bool) -> list[str]:
        """The counts of takes and of tumour-free mice, where there is anything to count."""
        takes, free, found = self.takes, self.tumour_free, []
        if with_takes and takes.events + takes.reference_events < takes.mice + takes.reference_mice:
            found.append(f"Tumours took in {takes.tested}.")
        if free.mice and free.reference_mice and (free.events or free.reference_events):
            found.append(f"Tumour-free at the end: {free.tested}.")
        return found
