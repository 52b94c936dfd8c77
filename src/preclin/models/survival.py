"""Time to an event: Kaplan-Meier, log-rank and competing causes."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from preclin.core.arrays import Array
from preclin.numerics.linalg import pseudo_inverse

ROUNDING = 1e-9  # values this close are equal, so that a change of unit makes or breaks no tie


@dataclass(frozen=True)
class KaplanMeier:
    """One value for each distinct time, whether of an event or a censoring.

    The 95% limits are Greenwood's on the log-log scale (R's `conf.type = "log-log"`), and NaN where
    the curve is 0 or 1. R's default, the log scale, misses the median in one of five arms of five mice.
    """

    time: Array
    at_risk: Array
    events: Array
    censored: Array
    survival: Array
    lower: Array
    upper: Array

    def median(self) -> tuple[float, float, float]:
        """The median and its 95% limits. One that is never reached is infinite."""
        return self._halved(self.survival), self._halved(self.lower), self._halved(self.upper)

    def _halved(self, curve: Array) -> float:
        reached = np.flatnonzero(curve <= 0.5 + ROUNDING)
        if not reached.size:
            return np.inf
        # A curve that rests on one half has its median in the middle of that stretch, if it ends.
        under = np.flatnonzero(curve < 0.5 - ROUNDING)
        return float(self.time[reached[0]] + self.time[under[0] if under.size else reached[0]]) / 2


def kaplan_meier(time: Array, event: Array) -> KaplanMeier:
    """Of one sample. `event` is false where the time is a censoring."""
    times, at_risk, leaving = _life_table(time, event.astype(int), 2)
    censored, events = leaving.T
    survival = np.cumprod(1 - events / at_risk)
    left = np.where(at_risk > events, at_risk - events, np.nan)
    se = np.sqrt(np.cumsum(events / (at_risk * left)))
    hazard = -np.log(np.where((survival > 0) & (survival < 1), survival, np.nan))
    power = np.exp(special.ndtri(0.975) * se / hazard)
    lower, upper = np.exp(-hazard * power), np.exp(-hazard / power)
    return KaplanMeier(times, at_risk, events, censored, survival, lower, upper)


def cumulative_incidence(time: Array, cause: Array, causes: int) -> tuple[Array, Array]:
    """The Aalen-Johansen share lost to each cause: the times, and shares (times, causes).

    `cause` is 0 for a censoring, and otherwise from 1 to `causes`.
    """
    times, at_risk, leaving = _life_table(time, cause, causes + 1)
    hazard = leaving[:, 1:] / at_risk[:, None]
    before = np.cumprod(np.r_[1, 1 - hazard.sum(axis=1)])[:-1]
    return times, np.cumsum(before[:, None] * hazard, axis=0)


@dataclass(frozen=True)
class LogRank:
    """`observed` and `expected` are events by group. With nothing to compare, `df` is 0 and `p` NaN."""

    chi2: float
    df: int
    p: float
    observed: Array
    expected: Array


def log_rank(time: Array, event: Array, group: Array, strata: Array | None = None) -> LogRank:
    """The Mantel-Haenszel test, as R's `survdiff`. `group` numbers the groups from 0."""
    groups = int(group.max()) + 1
    observed, expected, variance = np.zeros(groups), np.zeros(groups), np.zeros((groups, groups))
    strata = np.zeros(len(time), int) if strata is None else strata
    for stratum in np.unique(strata):
        own = strata == stratum
        kind = 2 * group[own].astype(int) + event[own].astype(int)
        _, total, leaving = _life_table(time[own], kind, 2 * groups)
        events = leaving[:, 1::2]
        share = np.cumsum((leaving[:, ::2] + events)[::-1], axis=0)[::-1] / total[:, None]
        deaths = events.sum(axis=1)
        weight = deaths * (total - deaths) / np.maximum(total - 1, 1)
        observed += events.sum(axis=0)
        expected += deaths @ share
        variance += np.diag(weight @ share) - (share.T * weight) @ share
    variance[abs(variance) < ROUNDING] = 0
    inverse, excess = pseudo_inverse(variance), observed - expected
    df = round(np.trace(inverse @ variance))
    chi2 = max(float(excess @ inverse @ excess), 0.0)
    return LogRank(chi2, df, float(special.chdtrc(df, chi2)) if df else np.nan, observed, expected)


def _life_table(time: Array, kind: Array, kinds: int) -> tuple[Array, Array, Array]:
    """The distinct times, the number at risk at each, and how many of each kind leave then."""
    times, place = np.unique(time, return_inverse=True)
    leaving = np.bincount(place * kinds + kind, minlength=len(times) * kinds).reshape(-1, kinds)
    return times, np.cumsum(leaving.sum(axis=1)[::-1])[::-1], leaving
