"""The log-odds test: whether edited cells were lost from the baseline on, and how fast.

Without an effect, chance acts in two ways. Homing or rates that vary leave a mouse's fall in log
odds symmetric about 0. Drift among few founding cells does not, but it leaves the mean share as it
was. So a rate is rejected only if t-tests on both scales reject it. They weight the mice equally,
which keeps them near their level when the mice's spreads differ.
"""

from collections.abc import Callable

import numpy as np

from preclin.analyses.competition.estimate.falls import (
    agreeing,
    bounded,
    input_error,
    log_odds,
    rounding_error,
    without_background,
)
from preclin.analyses.competition.prepare.batch import CompetitionBatch
from preclin.core.arrays import Array
from preclin.inference.contrasts import ALPHA, t_critical, two_sided_p
from preclin.inference.estimates import Estimates
from preclin.inference.profile import profile
from preclin.models.populations import expit, logit

SOFTEN = 1.5  # falls beyond this count less than in full: near a share of 0 they are mostly noise
LINE_PRICE = 5.0  # what the second, less robust test's p-value is multiplied by
DRIFT_POWER = 1.5  # between a count of founders (1) and clones of very unequal size (2)
DRIFT_REACH = 2.0  # in log odds: drift seldom moves the mean of several mice further
# From the baseline's log odds and what is left of a fall, to the value tested and its derivative.
Scale = Callable[[Array, Array], tuple[Array, Array]]


def softened(_: Array, left: Array) -> tuple[Array, Array]:
    return SOFTEN * np.arcsinh(left / SOFTEN), 1 / np.hypot(1, left / SOFTEN)


def _as_share(start: Array, left: Array) -> tuple[Array, Array]:
    """The fall in share, in units of the log odds at the baseline."""
    before, after = expit(start), expit(start - left)
    unit = (before * (1 - before)).mean(axis=1, keepdims=True)
    return (before - after) / unit, after * (1 - after) / unit + 1e-12


def _drift_skew(before: Array, fall: Array) -> Array:
    """By how much a standard error must grow, as shares that drifted to the near edge scatter less.

    The variance is carried back to the baseline as a power of the odds. At one half it stays.
    """
    after = before - fall * before * (1 - before)
    moved = (logit(before, 1e-6) - logit(after, 1e-6)).clip(-DRIFT_REACH, DRIFT_REACH)
    return np.exp(np.maximum(DRIFT_POWER * (1 - 2 * before) * moved, 0) / 2)


class RateTest:
    """The estimate on one scale, and the p-value of any other rate."""

    def __init__(self, batch: CompetitionBatch, scale: Scale) -> None:
        self.batch, self.scale = batch, scale
        self.start, self.fall = log_odds(batch)
        variance, self.df = input_error(batch)
        self.common, self.rounding = batch.sharing * variance, rounding_error(batch)
        self.estimate = self._root()
        _, se, steepness = self._moments(self.estimate, slice(None))
        self.se = se / steepness

    def _root(self) -> Array:
        """The rate that leaves a mean of 0, by Newton's method within a shrinking bracket."""
        days, mean = self.batch.days, self.batch.over_readings
        own = self.fall / np.where(days > 0, days, np.nan)
        low, high = np.nanmin(own, axis=(1, 2)), np.nanmax(own, axis=(1, 2))
        rate = mean(self.fall).sum(axis=1) / mean(days).sum(axis=1)
        for _ in range(40):
            value, slope = self.scale(self.start, self.fall - rate[:, None, None] * days)
            step = mean(value).sum(axis=1) / mean(slope * days).sum(axis=1)
            if (abs(step) < 1e-13).all():
                break
            low, high = np.where(step > 0, rate, low), np.where(step > 0, high, rate)
            inside = (low - 1e-13 <= rate + step) & (rate + step <= high + 1e-13)
            rate = np.where(inside, rate + step, (low + high) / 2)
        return rate

    def _moments(self, rate: Array, i: Array | slice) -> tuple[Array, Array, Array]:
        """The mice's mean at these rates, its standard error, and how fast it falls with the rate."""
        days = self.batch.days[i]
        left = self.fall[i] - rate[:, None, None] * days
        value, slope = self.scale(self.start[i], left)
        left, value, slope, steepness = (
            self.batch.over_readings(each, i) for each in (left, value, slope, slope * days)
        )
        sd = np.maximum(value.std(axis=1, ddof=1), self.rounding[i] * slope.mean(axis=1))
        shrunk = (abs(value).sum(axis=1) + 1e-12) / (abs(left).sum(axis=1) + 1e-12)
        se = np.sqrt(sd**2 / self.batch.mice + self.common[i] * shrunk**2)
        return value.mean(axis=1), se, steepness.mean(axis=1)

    def p(self, rate: Array, i: Array) -> Array:
        """Scatter about the fitted line takes over where an effect is far above it."""
        mean, se, _ = self._moments(rate, i)
        if self.scale is _as_share:
            se = se * _drift_skew(self.batch.before[i].mean(axis=1), mean)
        t = np.stack([mean / se, (self.estimate[i] - rate) / self.se[i]])
        about_mean, about_line = two_sided_p(t, self.df[i])
        if self.batch.mice == 2:  # of different days, their scatter about the mean bounds nothing
            return about_line
        return np.minimum(about_mean, LINE_PRICE * about_line)


def log_odds_test(batch: CompetitionBatch) -> Estimates:
    odds, share = RateTest(batch, softened), RateTest(batch, _as_share)
    estimate, every = odds.estimate, np.arange(len(batch.day))
    chances = 1 + batch.serial  # the slope within mice can make a finding too

    def surprise(rate: Array, i: Array) -> Array:
        """−2 log p. A rate between the two estimates is rejected by neither."""
        between = (rate - estimate[i]) * (rate - share.estimate[i]) <= 0
        p = np.maximum(odds.p(rate, i), share.p(rate, i)) * chances[i]
        return -2 * np.log(np.where(between, 1, p.clip(1e-300, 1)))

    critical = 1.01 * t_critical(odds.df, ALPHA / LINE_PRICE / chances)
    ends = [test.estimate + side * test.se * critical for test in (odds, share) for side in (-1, 1)]
    limits = np.min(ends, axis=0), np.max(ends, axis=0)
    sets = profile(surprise, estimate, scale=odds.se, limits=limits, threshold=-2 * np.log(ALPHA))
    # With three mice a set can be in pieces. The interval spans them, and p must agree with it.
    beyond = np.where(sets.values * estimate[:, None] < 0, sets.statistic, np.inf).min(axis=1)
    p = np.exp(-np.minimum(surprise(0 * estimate, every), beyond) / 2)
    found = Estimates.of(estimate, se=odds.se, df=odds.df, lower=sets.lower, upper=sets.upper)
    clean = RateTest(without_background(batch), softened).estimate
    return bounded(agreeing(found, p), batch, clean)
