"""The time until a tumour reaches a size."""

import numpy as np

from preclin.core.arrays import Array
from preclin.models.survival import ROUNDING
from preclin.tumours.curves import DIGITS
from preclin.tumours.mice import Mice


def time_to_size(mice: Mice, size: Array | float, log: bool = True) -> tuple[Array, Array]:
    """Days from each mouse's first reading until `size`, or until its last; and whether it got there.

    The time is NaN for a mouse that was never at risk: it began at that size, or was read once.
    """
    day, reached = crossing_time(mice.day, mice.floored, size, log)
    time = np.round(day - mice.day[:, 0], DIGITS)
    at_risk = np.isfinite(size) & (time > 0)
    return np.where(at_risk, time, np.nan), reached & at_risk


def time_to_multiple(mice: Mice, fold: float, log: bool = True) -> tuple[Array, Array]:
    """The same for a multiple of the first reading, which must have been measurable."""
    return time_to_size(
        mice, fold * np.where(mice.value[:, 0] > 0, mice.floored[:, 0], np.nan), log
    )


def crossing_time(
    day: Array, value: Array, threshold: Array | float, log: bool = True
) -> tuple[Array, Array]:
    """The day on which each curve first reaches `threshold`, and whether it does.

    `day` and `value` are (…, readings), in order and then NaN; `threshold` is (…). The day is
    interpolated between the two readings around the crossing, on log value if `log` and the earlier
    one is above 0. A curve that starts at the threshold gives its first day, and one that never
    gets there its last.
    """
    target = np.broadcast_to(threshold, value.shape[:-1])[..., None]
    reached = value >= target * (1 - ROUNDING)
    event = reached.any(axis=-1, keepdims=True)
    last = np.maximum(np.isfinite(value).sum(axis=-1, keepdims=True) - 1, 0)
    after = np.where(event, reached.argmax(axis=-1, keepdims=True), last)
    before = np.maximum(after - 1, 0)
    start, end, low, high = (
        np.take_along_axis(a, place, -1) for a in (day, value) for place in (before, after)
    )
    with np.errstate(all="ignore"):
        share = (target - low) / (high - low)
        if log:
            share = np.where(low > 0, np.log(target / low) / np.log(high / low), share)
    share = np.where(event & (after > 0), np.minimum(share, 1), 1)
    return np.round(start + share * (end - start), 9)[..., 0], event[..., 0]
