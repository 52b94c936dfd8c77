"""What became of each mouse and its tumour: takes, cures, regrowth and losses. Arrays are (mice,)."""

import numpy as np

from preclin.core.arrays import Array, group_min
from preclin.core.cohort import Fate
from preclin.tumours.curves import last_reading
from preclin.tumours.mice import Mice

SHRUNK = 0.8  # of its first size, or less; or else half of its largest so far
REGROWN = 2.0  # times its smallest size, or more


def took(mice: Mice) -> Array:
    return np.nanmax(mice.value, axis=1) > 0


def could_take(mice: Mice) -> Array:
    """Whether a tumour took, or its mouse was followed for as long as takes usually needed."""
    taken = took(mice)
    days = mice.day[taken, (mice.value[taken] > 0).argmax(axis=1)]
    return taken | (mice.last_day >= (np.median(days) if taken.any() else -np.inf))


def harmed(mice: Mice) -> Array:
    return np.isin(mice.fate, [Fate.DEAD, Fate.TOXICITY])


def tumour_free(mice: Mice) -> Array:
    """Whether a tumour was there, and was gone when its mouse was last seen alive and well."""
    gone = (last_reading(mice.value) == 0) | (mice.fate == Fate.CURED)
    return took(mice) & gone & ~harmed(mice)


def lost_unexplained(mice: Mice) -> Array:
    """Whether a mouse left with no reason recorded, and neither a large tumour nor a cure shows one."""
    return mice.unexplained & ~mice.for_size & (last_reading(mice.value) > 0)


def regrowth(mice: Mice) -> tuple[Array, Array, Array]:
    """Which tumours regrew, which could have, and which doubled without ever shrinking.

    A tumour could have regrown if it shrank, and was still read when its arm's first one regrew.
    """
    size, first = mice.floored, mice.floored[:, 0]
    low = (size <= SHRUNK * first[:, None]) | (size <= np.fmax.accumulate(size, axis=1) / REGROWN)
    least = np.minimum.accumulate(np.where(low, size, np.inf), axis=1)
    shrank, regrew = np.isfinite(least[:, -1]), last_reading(size) >= REGROWN * least[:, -1]
    risen = (size >= REGROWN * least) & regrew[:, None]
    earliest = group_min(np.where(risen, mice.day, np.inf).min(axis=1), mice.arm)
    could = shrank & (mice.last_day >= earliest[mice.arm])
    return regrew, could, ~shrank & (last_reading(size) >= REGROWN * first)
