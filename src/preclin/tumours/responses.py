"""Response classes. `day` and `value` are (…, readings): each curve's in order, then NaN."""

from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array
from preclin.tumours.curves import DIGITS, last_reading, percent_change
from preclin.tumours.mice import Mice

MRECIST = ("CR", "PR", "SD", "PD")
PPTP = ("MCR", "CR", "PR", "SD", "PD")
UNCLASSED = -1  # as when the first reading was too small to measure
SETTLING_DAYS = 10  # mRECIST judges the days after these


@dataclass(frozen=True)
class Responses:
    """Each mouse's best and best average response in percent, and its places in the two schemes.

    A mouse is `too_brief` for mRECIST if it was lost within days and had not yet progressed.
    """

    best: Array
    average: Array
    mrecist: Array
    pptp: Array
    too_brief: Array

    @classmethod
    def of(cls, mice: Mice) -> "Responses":
        best, average = best_responses(mice.day, mice.value)
        mrecist, pptp = mrecist_class(best, average), pptp_class(mice.value, mice.value == 0)
        too_brief = (pptp != UNCLASSED) & (mice.last_day - mice.day[:, 0] <= SETTLING_DAYS)
        too_brief &= mrecist != MRECIST.index("PD")
        return cls(best, average, np.where(too_brief, UNCLASSED, mrecist), pptp, too_brief)


def best_responses(day: Array, value: Array) -> tuple[Array, Array]:
    """mRECIST's best response and best average response, in percent (Gao et al. 2015).

    They are the least change, and the least running mean of the changes, more than ten days after
    the first reading. A curve that ends sooner is judged on its last reading.
    """
    change = percent_change(value)
    running = np.cumsum(change, axis=-1) / np.arange(1, value.shape[-1] + 1)
    elapsed = np.round(day - day[..., :1], DIGITS)
    judged = (elapsed > SETTLING_DAYS) | (day == last_reading(day)[..., None])
    judged &= elapsed > 0
    best, average = (np.fmin.reduce(np.where(judged, a, np.nan), -1) for a in (change, running))
    return best, np.round(average, DIGITS)


def mrecist_class(best: Array, average: Array) -> Array:
    """Places in `MRECIST`."""
    bounds = ((-95, -40), (-50, -20), (35, 30), (np.inf, np.inf))
    return np.select([(best < b) & (average < a) for b, a in bounds], range(4), UNCLASSED)


def pptp_class(value: Array, gone: Array) -> Array:
    """Places in `PPTP` (Houghton et al. 2007). `gone` marks readings too small to measure."""
    change = percent_change(value)
    conditions = [
        gone[..., 0] | np.isnan(change[..., 1:]).all(axis=-1),
        last_reading(np.where(np.isfinite(value), gone, np.nan)) == 1,
        gone.any(axis=-1),
        (change <= -50).any(axis=-1),
        last_reading(change) <= 25,
    ]
    return np.select(conditions, [UNCLASSED, 0, 1, 2, 3], 4)
