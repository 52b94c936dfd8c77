"""A trial's estimates under the names that the report gives them."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from preclin.analyses.trial.estimate import TrialEstimates
from preclin.analyses.trial.estimate.mixed import MixedFit
from preclin.analyses.trial.estimate.paired import PairedEffects
from preclin.analyses.trial.estimate.panel import by_model, middle
from preclin.analyses.trial.options import Options
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.arrays import Array
from preclin.core.chart import Colour
from preclin.core.result import Estimate
from preclin.inference.contrasts import ALPHA
from preclin.inference.estimates import Estimates
from preclin.models.trial_curves import WEEK
from preclin.presentation.curves import MOST_PANELS, arm_colour
from preclin.presentation.wording import number
from preclin.tumours.outcomes import tumour_free

METHODS = {
    "paired": "Mouse against mouse",
    "mixed": "Mixed model",
    "joint": "Joint, cause-specific",
    "mixed_one_level": "Mixed, no PDX effects",
    "joint_classical": "Joint, classical",
    "mixed_hidden": "Mixed, large readings hidden",
    "joint_classical_hidden": "Classical, large readings hidden",
}
Rows = dict[tuple[int, int, int], Estimate]  # by subgroup, period or window, and arm
Pair = tuple[int, int]  # a subgroup and an arm
MOST_SUBGROUPS, MOST_LINES = 6, 7  # that get figures of their own; and the arms in one


def looks(study: TrialStudy) -> dict[int, tuple[str, Colour]]:
    """Each subgroup's label and colour."""
    names = study.subgroups if len(study.subgroups) > 1 else [""]
    return {place: (name, place) for place, name in enumerate(names)}


@dataclass(frozen=True)
class TrialReport:
    study: TrialStudy
    estimates: TrialEstimates
    options: Options

    @property
    def mixed(self) -> MixedFit:
        return self.estimates.mixed

    @property
    def change_day(self) -> float | None:
        change = self.mixed.curves.change
        return None if change is None else round(self.study.origin + WEEK * change, 9)

    @property
    def periods(self) -> list[str]:
        day = self.change_day
        return ["Throughout"] if day is None else [f"Until day {day:g}", f"After day {day:g}"]

    @cached_property
    def spans(self) -> list[tuple[float, float]]:
        """The first and last day of each period."""
        days = self.study.origin, self.change_day, float(np.nanmax(self.study.cohort.day))
        return [*pairwise(day for day in days if day is not None)]

    @property
    def limit(self) -> str:
        """The limit of measurement, with its unit."""
        return f"{number(self.mixed.limit[0])} {self.study.dataset.units.get('volume', '')}".strip()

    @cached_property
    def own(self) -> dict[str, Rows]:
        """By method, in the order of `METHODS`."""
        rates = self.estimates.rates
        return {name: self._rows(name, rates[name].own) for name in METHODS if name in rates}

    @cached_property
    def effects(self) -> dict[str, Rows]:
        found = {}
        for method in self.own:
            rates = self.estimates.rates[method]
            separate = replace(rates.effects, p_adjusted=rates.dunnett.p_adjusted)
            shown = separate if self.options.published else rates.dunnett
            found[method] = self._rows(method, shown, self.study.arms[self.study.control])
        return found

    @property
    def main(self) -> dict[str, Rows]:
        """The effects, or the rates themselves where nothing can be compared."""
        return self.effects if self.effects["mixed"] else self.own

    @property
    def paired(self) -> PairedEffects | None:
        """The comparisons that the verdict rests on, unless that is the mixed model."""
        return None if self.options.published else self.estimates.paired

    @cached_property
    def tests(self) -> Rows:
        """The rows of the verdict."""
        if self.paired is None:
            return self.main["mixed"]
        return self._rows("paired", self.paired.adjusted, self.study.arms[self.study.control])

    def p(self, row: Estimate) -> float:
        """The p-value that the report goes by."""
        return row.p_adjusted if row.versus and not self.options.published else row.p

    def direction(self, row: Estimate | None) -> int:
        """The sign of a clear estimate, and otherwise 0."""
        return int(np.sign(row.estimate)) if row and self.p(row) < ALPHA else 0

    @cached_property
    def leading(self) -> dict[tuple[int, int], tuple[int, int, int]]:
        """Each arm's place in `tests`: the whole window or first period, or else a clear one."""
        places = sorted(self.tests, key=lambda place: -place[1] if self.paired else place[1])
        found: dict[tuple[int, int], tuple[int, int, int]] = {}
        for place in sorted(places, key=lambda place: not self.direction(self.tests[place])):
            found.setdefault(place[::2], place)
        return dict(sorted(found.items()))

    def days(self, place: tuple[int, int, int]) -> tuple[float, float]:
        """The first and last of a row of `tests`."""
        if self.paired is None:
            return self.spans[place[1]]
        return self.study.origin, self.study.origin + float(self.paired.end[0][place])

    @cached_property
    def ranked(self) -> list[Pair]:
        """Those that the verdict tests, from the slowest."""
        rows = {pair: self.tests[place] for pair, place in self.leading.items()}
        return sorted((p for p in rows if np.isfinite(rows[p].se)), key=lambda p: rows[p].estimate)

    @cached_property
    def pairs(self) -> list[Pair]:
        """Those that the report lists: all, or else those that are `shown`."""
        return self.study.pairs if len(self.study.pairs) <= MOST_PANELS else self.drawn

    @property
    def drawn(self) -> list[Pair]:
        return [(subgroup, arm) for subgroup, arms in self.shown.items() for arm in arms]

    @cached_property
    def shown(self) -> dict[int, list[int]]:
        """The arms that share a subgroup's figures: all, or else the control and the strongest."""
        study, few = self.study, len(self.study.pairs) <= MOST_PANELS
        subgroups = sorted({g for g, _ in (study.pairs if few else self.ranked or study.pairs)})
        most, found = MOST_LINES if few or len(subgroups) <= 2 else 3, {}
        for subgroup in subgroups[:MOST_SUBGROUPS]:
            arms = [arm for g, arm in study.pairs if g == subgroup]
            strongest = [study.control, *(arm for g, arm in self.ranked if g == subgroup), *arms]
            strongest = [arm for arm in dict.fromkeys(strongest) if arm in arms]
            found[subgroup] = arms if len(arms) <= most else strongest[:most]
        return found

    def cut(self, subgroup: int) -> str:
        """A sentence for a subgroup's figure, if it lacks some arms."""
        whole = len(self.shown[subgroup]) == self.study.layout.run[subgroup].sum()
        return "" if whole else "Only the strongest arms are drawn."

    @cached_property
    def colours(self) -> dict[int, Colour]:
        """The user's, or else the palette in order, beginning with the arms that share a figure."""
        study, together = self.study, {*chain(*self.shown.values())}
        arms = sorted({study.control, *(arm for _, arm in self.pairs)})
        arms.sort(key=lambda arm: arm not in together)
        own, control = study.dataset.colours, arms.index(study.control)
        return {arm: own.get(study.arms[arm], arm_colour(i, control)) for i, arm in enumerate(arms)}

    @cached_property
    def lost_early(self) -> Array:
        """The mice that left for no known reason, with small tumours, before their controls."""
        study, left = self.study, self.study.follow_up
        last, size = (
            middle(by_model(study, values)[:, study.control])[left.model]
            for values in (left.last, left.size)
        )
        early = (left.last < last - study.mice.visit / 2) & (left.size < size / 2)
        return early & study.mice.unexplained & ~tumour_free(study.mice)

    def key(self, name: str, subgroup: int) -> str:
        """Of a figure that each subgroup has."""
        return f"{name}_{subgroup + 1}" if len(self.study.subgroups) > 1 else name

    def _rows(self, method: str, found: Estimates, versus: str = "") -> Rows:
        study, rows = self.study, {}
        paired = self.paired if method == "paired" else None
        floored = (paired or self.mixed.sizes).floored
        control = floored[..., [study.control]] & bool(versus)
        found = found.opened(floored & ~control, control & ~floored)[0]
        for subgroup, period, arm in np.argwhere(np.isfinite(found.estimate)).tolist():
            quantity = "verdict" if paired else self._quantity("slope", period)
            names = quantity, method, study.subgroups[subgroup]
            place = subgroup, period, arm
            rows[place] = found[place].row(*names, study.arms[arm], versus, "log per day")
        return rows

    def _quantity(self, name: str, period: int) -> str:
        return name if self.change_day is None else f"{name}_{period + 1}"

    @cached_property
    def interactions(self) -> dict[tuple[int, int], Estimate]:
        """The tests of subgroup by treatment, by arm and period."""
        arms, tests, rows = self.study.arms, self.estimates.interactions, {}
        for place in np.flatnonzero(np.isfinite(tests.estimate)).tolist():
            arm, period = divmod(place, len(self.periods))
            names = self._quantity("subgroup_by_treatment", period), "mixed", "", arms[arm]
            rows[arm, period] = tests[place].row(*names, arms[self.study.control], "F")
        return rows

    @cached_property
    def hazards(self) -> list[Estimate]:
        """The association, then the covariates, of each joint model that converged."""
        terms, rows = self.study.covariate_names, []
        for method, joint in self.estimates.joints.items():
            if joint.fit and joint.converged[0]:
                errors = np.sqrt(np.diag(joint.fit.covariance[0])[-joint.fit.hazard.shape[1] :])
                found = Estimates.wald(joint.fit.hazard[0], errors)
                for term, place in [("", 0), *zip(terms, range(-len(terms), 0), strict=True)]:
                    names = "hazard_covariate" if term else "association", method, "", term
                    rows.append(found[place].row(*names, unit="log hazard ratio"))
        return rows
