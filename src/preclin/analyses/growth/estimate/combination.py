"""Combinations: against Bliss independence, and against the best of their drugs alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.growth.estimate.curves import Comparison, compare, fit_curves
from preclin.analyses.growth.estimate.effects import Effect, Effects
from preclin.analyses.growth.estimate.ratios import Ratios
from preclin.analyses.growth.estimate.verdict import METHOD, UNIT, RatioCourse, courses
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthBatch, GrowthStudy
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Estimate
from preclin.inference.contrasts import ALPHA
from preclin.inference.estimates import Estimates
from preclin.presentation.wording import listed
from preclin.tumours.arms import find_arm, named_combinations


@dataclass(frozen=True)
class Combination:
    """`bliss` and `single` are what the verdict states; `rates` are the same from the fitted curves.

    `cut_short` says that synergy was judged on fewer days because tumours were too small to measure.
    """

    bliss: Estimate
    single: Estimate
    rates: list[Effect]
    drugs: int
    course: RatioCourse | None = None
    cut_short: bool = False


def combinations(
    study: GrowthStudy, options: Options, main: Comparison | None
) -> list[Combination]:
    asked = _asked(study, options)
    return [_Judge(study, options, arms, len(asked)).combination(main) for arms in asked]


def _asked(study: GrowthStudy, options: Options) -> list[list[int]]:
    """For each combination its arm, its drugs' arms and the control."""
    if study.dataset.measure == "body weight":
        if options.combination:
            raise InputError(f"Synergy is judged on tumours. Leave out {mention('combination')}.")
        return []
    written = study.dataset.written
    if not options.combination:
        named = [] if options.published else named_combinations(study.arms, study.control, written)
        return [[*arms, study.control] for arms in named]
    names = [*options.combination, *filter(None, [options.third_drug])]
    arms = [*(find_arm(study.arms, name, "combination", written) for name in names), study.control]
    if len(set(arms)) < len(arms):
        raise InputError(
            f"{mention('combination')} needs three different arms other than the control."
        )
    return [arms]


@dataclass(frozen=True)
class _Judge:
    """One of `family` combinations, which share the error rate as Bonferroni does."""

    study: GrowthStudy
    options: Options
    arms: list[int]
    family: int

    @property
    def weights(self) -> Array:
        drugs = len(self.arms) - 2
        return np.r_[1.0, np.full(drugs, -1.0), drugs - 1]

    def combination(self, main: Comparison | None) -> Combination:
        study, options, drugs = self.study, self.options, len(self.arms) - 2
        if options.published:
            assert main is not None
            rates = [self._bliss_rate(study, main, self.arms), self._single_rate(main)]
            return Combination(rates[0].row, rates[1].row, rates, drugs)
        pairs = self._against_each_drug()
        single = self._best_single(lambda alpha: self._ratio_rows(pairs, alpha))[1]
        found = Combination(
            self._independent(Estimate("", METHOD, unit=UNIT), "bliss_ratio"),
            replace(single, quantity="hsa_ratio"),
            [self._single_rate(main)] if main else [],
            drugs,
        )
        days, whole = self._measurable_days()
        if not whole and (study.read_once or len(days) < 2):
            return found
        window = None if whole else (days[0], days[-1])
        closed = replace(options, window=window or options.window)
        ratios = Ratios.of(study, closed, np.array([self.arms]), self.weights)
        [bliss], [course] = self._ratio_rows(ratios, ALPHA), courses(ratios)
        reached = days[0] > np.nanmin(study.day) or days[-1] <= course.days.max(initial=-np.inf)
        return replace(
            found,
            bliss=self._independent(bliss, "bliss_ratio"),
            rates=[*(self._closed_rate(main, window) if main else []), *found.rates],
            course=course,
            cut_short=bool(reached and not whole),
        )

    def _against_each_drug(self) -> Ratios:
        """On the days that the combination and all of its drugs cover, which may outlast the control."""
        arms = np.array([[self.arms[0], drug] for drug in self.arms[1:-1]])
        each = Ratios.of(self.study, self.options, arms)
        window = each.sizes.start.max(), each.sizes.end.min()
        if window[0] < window[1]:
            return Ratios.of(self.study, replace(self.options, window=window), arms)
        return each

    def _measurable_days(self) -> tuple[Array, bool]:
        """The longest run of visits at which every tumour could be measured; and whether that is all.

        Among tumours at the limit, any contrast of growth is only a bound.
        """
        day, volume = self.study.day[0, self.arms], self.study.volume[0, self.arms]
        start, end = self.options.window or (-np.inf, np.inf)
        days = np.unique(day[(day >= start) & (day <= end)])
        hidden = np.isin(days, day[self.study.limit.hides(volume)])
        run = np.where(hidden, -1, hidden.cumsum())
        return days[run == np.bincount(run[~hidden], minlength=1).argmax()], not hidden.any()

    def _ratio_rows(self, ratios: Ratios, alpha: float) -> list[Estimate]:
        last, names = ratios.last_look(alpha / self.family), self.study.arms
        days = [f"day {day:g}" if np.isfinite(day) else "" for day in ratios.sizes.end[0]]
        return [
            last[0, i].row("", METHOD, days[i], names[arm], names[versus], UNIT)
            for i, (arm, versus, *_) in enumerate(ratios.arms)
        ]

    def _rates(
        self, study: GrowthBatch, main: Comparison, weights: Array, alpha: float
    ) -> list[Effect]:
        summary = main.curves.summarise(main.quantity, weights)
        found = summary.values
        values = Estimates.wald(found.estimate, found.se, found.df, alpha / self.family)
        return Effects(study, main.curves, self.options).rows(main, replace(summary, values=values))

    def _bliss_rate(self, study: GrowthBatch, main: Comparison, arms: list[int]) -> Effect:
        weights = self.weights @ np.eye(len(study.arms))[arms]
        [rate] = self._rates(study, main, weights[None], ALPHA)
        return replace(rate, row=self._independent(rate.row, "bliss"))

    def _closed_rate(self, main: Comparison, window: tuple[float, float] | None) -> list[Effect]:
        """From curves that are fitted again to the measurable days, so that no floor bends them."""
        if window is None:
            return [self._bliss_rate(self.study, main, self.arms)]
        day, volume = self.study.day[:, self.arms], self.study.volume[:, self.arms]
        day, volume = np.where((day >= window[0]) & (day <= window[1]), [day, volume], np.nan)
        if (np.isfinite(day).sum(axis=-1).max(axis=(0, 2, 3)) < 2).any():
            return []
        names = tuple(self.study.arms[arm] for arm in self.arms)
        own = GrowthBatch(names, len(names) - 1, day, volume)
        options = replace(self.options, window=None, breaks=(), contrasts="dunnett")
        refitted = compare(fit_curves(own, options), own, options)
        rate = self._bliss_rate(own, refitted, list(range(len(names))))
        subset = "days {:g} to {:g}".format(*rate.window) if np.isfinite(rate.row.estimate) else ""
        return [replace(rate, row=replace(rate.row, subset=subset))]

    def _single_rate(self, main: Comparison) -> Effect:
        each = np.eye(len(self.study.arms))
        weights = each[self.arms[0]] - each[self.arms[1:-1]]
        best, row = self._best_single(
            lambda alpha: [e.row for e in self._rates(self.study, main, weights, alpha)]
        )
        return replace(self._rates(self.study, main, weights, ALPHA)[best], row=row)

    def _best_single(self, against: Callable[[float], list[Estimate]]) -> tuple[int, Estimate]:
        """To beat the best drug it must beat all. To be worse, any will do, so each is a chance."""
        singles = against(ALPHA)
        estimate, upper, p = np.array([[row.estimate, row.upper, row.p] for row in singles]).T
        lower = np.max([row.lower for row in against(ALPHA / len(singles))])
        best, worse = int(estimate.argmax()), estimate > 0
        p = min(len(singles) * p[worse].min(), 1.0) if worse.any() else p.max()
        row = replace(singles[best], quantity="hsa", lower=lower, upper=upper.max(), p=p)
        return best, replace(row, p_adjusted=np.minimum(p * self.family, 1))

    def _independent(self, row: Estimate, quantity: str) -> Estimate:
        group, *drugs, _ = (self.study.arms[arm] for arm in self.arms)
        versus, p = f"{listed(drugs)} acting independently", np.minimum(row.p * self.family, 1)
        return replace(row, quantity=quantity, group=group, versus=versus, p_adjusted=p)
