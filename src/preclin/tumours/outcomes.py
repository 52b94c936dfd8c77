"""What became of each mouse and its tumour: takes, cures, regrowth and losses. Arrays are (mice,)."""

import numpy as np

from preclin.core.arrays import Array, group_min
from preclin.core.cohort import Fate
from preclin.tumours.curves import last_reading
from preclin.tumours.mice import Mice

SHRUNK = 0.8  # of its first size, or less; or else half of its largest so far
STALLED = 1.2  # times its first size, or less, once most controls have reached OUTGROWN times
OUTGROWN = 3.0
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


def held(mice: Mice) -> Array:
    """(mice, readings): where a tumour had shrunk, or had hardly grown while the controls tripled."""
    size, first = mice.floored, mice.floored[:, :1]
    shrunk = (size <= SHRUNK * first) | (size <= np.fmax.accumulate(size, axis=1) / REGROWN)
    return shrunk | stalled(mice)


def stalled(mice: Mice) -> Array:
    elapsed, late = mice.day - mice.day[:, :1], np.zeros(mice.day.shape, bool)
    tripled = np.where(mice.relative >= OUTGROWN, elapsed, np.inf).min(axis=1)
    for experiment in np.unique(mice.experiment[mice.arm == mice.control]):
        own = mice.experiment == experiment
        late[own] = elapsed[own] >= np.median(tripled[own & (mice.arm == mice.control)])
    return late & (mice.relative <= STALLED)


def held_arms(mice: Mice) -> Array:
    """(arms,): whether half of an arm's tumours were held, and not at one stray reading alone."""
    judged = np.isfinite(mice.day).sum(axis=1) > 2
    low = held(mice)
    # A stall is held only once the controls have tripled, but the reading before shows it too.
    low[:, 1:-1] |= (mice.relative[:, 1:-1] <= STALLED) & stalled(mice)[:, 2:]
    twice = np.bincount(mice.arm, low.sum(axis=1) > 1)
    return 2 * twice >= np.maximum(np.bincount(mice.arm, judged), 1)


def regrowth_size(mice: Mice) -> Array:
    """The size from which a tumour counts as regrown; infinite for one that was never held."""
    return REGROWN * np.where(held(mice), mice.floored, np.inf).min(axis=1)


def regrowth(mice: Mice) -> tuple[Array, Array, Array]:
    """Which tumours regrew, which could have, and which doubled without ever being held.

    A tumour could have regrown if it was held, and was still read when its arm's first one regrew.
    """
    size, first = mice.floored, mice.floored[:, 0]
    least = np.minimum.accumulate(np.where(held(mice), size, np.inf), axis=1)
    shrank, regrew = np.isfinite(least[:, -1]), last_reading(size) >= regrowth_size(mice)
    risen = (size >= REGROWN * least) & regrew[:, None]
    earliest = group_min(np.where(risen, mice.day, np.inf).min(axis=1), mice.arm)
    could = shrank & (mice.last_day >= earliest[mice.arm])
    return regrew, could, ~shrank & (last_reading(size) >= REGROWN * first)
