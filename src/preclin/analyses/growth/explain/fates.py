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
from preclin.tumours.mice import Mice


@dataclass(frozen=True)
class Counts:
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
    """The mice of one arm beside those of its reference. `experiment` numbers each mouse's."""

    mice: Mice
    experiment: Array
    arm: int
    versus: int

    def count(self, events: Array, among: Array | bool = True) -> Counts:
        own, other = (self.mice.arm == arm for arm in (self.arm, self.versus))
        sides = own & among, other & among & np.isin(self.experiment, self.experiment[own])
        masks = [mask for side in sides for mask in (side & events, side)]
        tables = np.array([np.bincount(self.experiment, mask) for mask in masks], int)
        a, b, c, d = tables.sum(axis=1).tolist()
        return Counts(a, b, c, d, fisher(tables.T.tolist()))

    @cached_property
    def harmed(self) -> Counts:
        return self.count(outcomes.harmed(self.mice))

    @cached_property
    def tumour_free(self) -> Counts:
        return self.count(outcomes.tumour_free(self.mice), outcomes.took(self.mice))

    @cached_property
    def takes(self) -> Counts:
        return self.count(outcomes.took(self.mice), outcomes.could_take(self.mice))

    @property
    def judged_by_takes(self) -> bool:
        """Where half of an arm never had a tumour, sizes say less than takes do."""
        takes = self.takes
        shares = (takes.events, takes.mice), (takes.reference_events, takes.reference_mice)
        return all(of for _, of in shares) and any(2 * took <= of for took, of in shares)

    def losses(self) -> tuple[str, str, bool]:
        """A headline and detail if the arm lost more mice than its reference; and whether clearly."""
        mice, own = self.mice, self.mice.arm == self.arm
        if self.harmed.excess > 0:
            counts, lost = self.harmed, own & outcomes.harmed(mice)
            ways = {Fate.DEAD: "died", Fate.TOXICITY: "were removed for toxicity"}
            what = " or ".join(
                words for fate, words in ways.items() if (mice.fate[lost] == fate).any()
            )
            what = what.replace("were", "was") if counts.events == 1 else what
            label = capital(listed(sorted({*map(str.lower, mice.ending[lost])}), 4))
            clear = counts.p < ALPHA or 2 * counts.events >= counts.mice
        else:
            # Mice that outlived the reference's have not been lost to the treatment.
            early = (
                mice.last_day < np.median(mice.last_day[mice.arm == self.versus]) - mice.visit / 2
            )
            counts = self.count(unexplained := outcomes.lost_unexplained(mice) & early)
            lost, clear = own & unexplained, False
            what, label = "left early with no reason recorded", "Left early"
            if counts.excess <= 0 or counts.p >= ALPHA:
                return "", "", False
        first, last = np.quantile(mice.last_day[lost], [0, 1])
        days = f"day {first:g}" if first == last else f"days {first:g} to {last:g}"
        detail = f"{label}: {counts.tested}, last read on {days}."
        return f"{counts.own} mice {what}.", detail, clear

    def regrowth(self) -> list[str]:
        """Clauses on the tumours of an arm that shrank."""
        own = self.mice.arm == self.arm
        regrew, could, grew = (int((which & own).sum()) for which in outcomes.regrowth(self.mice))
        clauses = [f"{regrew} of {could} regrew"] if regrew else []
        return [*clauses, f"{grew} of {own.sum()} grew instead"] if grew else clauses

    def sentences(self) -> list[str]:
        """The counts of takes and of tumour-free mice, where there is anything to count."""
        takes, free, found = self.takes, self.tumour_free, []
        if (
            not self.judged_by_takes
            and takes.events + takes.reference_events < takes.mice + takes.reference_mice
        ):
            found.append(f"Tumours took in {takes.tested}.")
        if free.mice and free.reference_mice and (free.events or free.reference_events):
            found.append(f"Tumour-free at the end: {free.tested}.")
        return found
