"""The time until a tumour reaches a size."""

from dataclasses import replace

import numpy as np

from preclin.core.arrays import Array
from preclin.models.survival import ROUNDING
from preclin.tumours import outcomes
from preclin.tumours.curves import DIGITS
from preclin.tumours.mice import Mice

FOLDS = (4.0, 2.0)  # the first that half of the controls reach, or else the last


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


def time_to_endpoint(
    mice: Mice, fold: float | None, volume: float | None, log: bool = True
) -> tuple[float | None, Array, Array]:
    """The same for a `volume` or else a `fold`, which is chosen if not given and comes first."""
    if volume is not None:
        return None, *time_to_size(mice, volume, log)
    for chosen in (fold,) if fold else FOLDS:
        time, reached = time_to_multiple(mice, chosen, log)
        controls = (mice.arm == mice.control) & np.isfinite(time)
        if 2 * reached[controls].sum() >= max(controls.sum(), 1):
            break
    return chosen, time, reached


def time_to_regrowth(mice: Mice) -> tuple[Array, Array]:
    """The same until a tumour regrew for good. The time is NaN for one that was never held."""
    size = outcomes.regrowth_size(mice)
    place = np.arange(mice.day.shape[1])
    last_under = np.where(mice.floored < size[:, None], place, 0).max(axis=1, keepdims=True)
    # Earlier readings take the place of the last one under that size, so that none crosses it.
    later = np.take_along_axis(mice.floored, np.maximum(place, last_under), 1)
    return time_to_size(replace(mice, floored=later), size)[0], outcomes.regrowth(mice)[0]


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
