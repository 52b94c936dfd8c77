"""The reader's slips, as (curves, readings); and those that matter only while a study runs."""

import numpy as np

from preclin.analyses.monitor.estimate.forecast import latest
from preclin.analyses.monitor.prepare import Curves, RunningStudy
from preclin.core.arrays import Array, group_median

# Fold changes in one visit that are worth a second look.
SIZE_STEP = 3.0
WEIGHT_STEP = 1.25


def _last_step(curves: Curves, slip: Array) -> tuple[Array, Array]:
    earlier = (curves.day < curves.last_day[:, None]) & ~slip
    return latest(curves.value, earlier, 1)[:, 0], curves.value[curves.last]


def of_sizes(study: RunningStudy, curves: Curves) -> Array:
    """The reader is slow to doubt a last reading, which has no later one to speak against it."""
    slip = study.dataset.flagged("jump")[curves.row] & (curves.row >= 0)
    before, last = _last_step(curves, slip)
    within = study.study[curves.mouse]
    start = group_median(curves.first(curves.value > 0), within)[within]
    step = np.log(np.maximum(last, start / 10) / np.maximum(before, start / 10))
    usual = np.where(np.bincount(within) > 2, group_median(step, within), 0)[within]
    far = np.minimum(abs(step), abs(step - usual)) > np.log(SIZE_STEP)
    # The smallest tumours come and go.
    slip[curves.last] |= far & (before > start / 2) & (np.maximum(last, before) > 1.5 * start)
    return slip


def of_weights(study: RunningStudy, curves: Curves) -> Array:
    """A first weight that is too low would hide a loss, and a peak that is too high would feign one."""
    slip = study.dataset.flagged("odd_weight")[curves.row] & (curves.row >= 0)
    value = np.pad(np.where(slip, np.nan, curves.value), ((0, 0), (1, 2)), constant_values=np.nan)
    earlier, own, later = value[:, :-3], value[:, 1:-2], value[:, 2:-1]
    slip |= own > WEIGHT_STEP * np.maximum(earlier, later)
    slip |= own * WEIGHT_STEP < np.minimum(earlier, later)
    slip[:, 0] |= own[:, 0] * WEIGHT_STEP < np.minimum(later[:, 0], value[:, 3])
    before, last = _last_step(curves, slip)
    slip[curves.last] |= (last > WEIGHT_STEP * before) | (last * WEIGHT_STEP < before)
    return slip
