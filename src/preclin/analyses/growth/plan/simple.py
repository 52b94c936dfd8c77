"""The tests that a laboratory would run without preclin, each with Dunnett's allowance.

Where mice share cages, the cage is the unit. If the study is sized for a trend over doses, all but
Welch's test that trend instead.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from preclin.analyses.growth.prepare import GrowthBatch
from preclin.core.analysis import Outcome
from preclin.core.arrays import Array
from preclin.inference.contrasts import Family
from preclin.inference.estimates import Estimates
from preclin.tumours.curves import empirical_rates, last_reading
from preclin.tumours.limit import limits


def welch(study: GrowthBatch) -> Outcome:
    """Of volume, on the last day before any mouse was removed."""
    final = _units(study, _on_common_day(study.volume[:, :, :, 0]))
    variance = final.var(axis=2, ddof=1) / final.shape[2] + 1e-300
    each = np.eye(len(study.arms) - 1)
    family = Family.dunnett(variance[:, :1, None] + variance[:, 1:, None] * each)
    return _outcome(Estimates.welch(final[:, 1:], final[:, :1]).tested_together(family))


def _on_common_day(values: Array) -> Array:
    last = np.isfinite(values).all(axis=(1, 2)).sum(axis=1) - 1
    last = last[:, None, None]
    return np.where(last > 0, np.take_along_axis(values, last[..., None], 3)[..., 0], np.nan)


def _logs(study: GrowthBatch) -> Array:
    floor = np.maximum(limits(study.volume, None), 1e-300)
    return np.log(np.maximum(study.volume[:, :, :, 0], floor[:, None, None, None]))


def _units(study: GrowthBatch, values: Array) -> Array:
    """(replicates, arms, units). A simulated study houses every arm alike."""
    if study.cage is None or not study.cage[0].any():
        return values
    member = np.eye(study.cage[0].max() + 1)[study.cage[0]]
    return values @ (member / member.sum(axis=0))


def _pooled(study: GrowthBatch, trend: bool, values: Array, first: Array | None = None) -> Outcome:
    """With the pooled variance, and `first` as a covariate if there are df to spare for it."""
    y = _units(study, values)
    arms, units = y.shape[1:]
    weights = np.vstack([-np.ones(arms - 1), np.eye(arms - 1)])
    if trend:  # the strongest dose comes first after the control
        weights = np.r_[0, arms - 1 : 0 : -1][:, None] - (arms - 1) / 2
    df, leverage = arms * (units - 1), (weights**2).sum(axis=0) / units
    if first is not None and df > 2:
        x = _units(study, first)
        centred = x - x.mean(axis=2, keepdims=True)
        xx, xy = ((centred * other).sum(axis=(1, 2))[:, None] for other in (centred, y))
        y, df = y - (xy / xx)[..., None] * x, df - 1
        leverage = leverage + (x.mean(axis=2) @ weights) ** 2 / xx
    variance = units * y.var(axis=2).sum(axis=1, keepdims=True) / df
    found = Estimates.wald(y.mean(axis=2) @ weights, np.sqrt(variance * leverage), df)
    return _outcome(found.tested_together(_balanced(weights.shape[1])))


@cache
def _balanced(comparisons: int) -> Family:
    return Family.dunnett(1 + np.eye(comparisons)[None])


def _outcome(found: Estimates) -> Outcome:
    unknown, p = np.full_like(found.se, np.nan), found.p_adjusted
    return Outcome(unknown, found.estimate, found.lower, found.upper, p, np.isnan(p[:, 0]))


def _of_size(choose: Callable[[Array], Array]) -> Callable[[GrowthBatch, bool], Outcome]:
    return lambda study, trend: _pooled(study, trend, choose(y := _logs(study)), y[..., 0])


def _of_rate(kind: int) -> Callable[[GrowthBatch, bool], Outcome]:
    def test(study: GrowthBatch, trend: bool) -> Outcome:
        return _pooled(study, trend, empirical_rates(study.day[:, :, :, 0], _logs(study))[kind])

    return test


SIMPLE = {
    "last_volume": _of_size(last_reading),
    "common_day": _of_size(_on_common_day),
    "slopes": _of_rate(2),
    "rates": _of_rate(1),
}
