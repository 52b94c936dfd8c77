"""Which days each arm really covers, and the window that follows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention


@dataclass(frozen=True)
class Coverage:
    """Ranges of days, with (first, last) on the last axis.

    Attributes
    ----------
    read, covered : (replicates, arms, 2)
        The days on which an arm has any animal, and at least half of them.
    window : (replicates, 2)
    fixed
        Whether the window holds for every arm, even one that does not cover it.
    """

    read: Array
    covered: Array
    window: Array
    fixed: bool

    @classmethod
    def of(cls, day: Array, control: int, window: Sequence[float] | None = None) -> "Coverage":
        """`day` is (replicates, arms, mice, …), with NaN for no reading."""
        day = day.reshape(*day.shape[:3], -1)
        first, last = np.sort(np.fmin.reduce(day, 3)), -np.sort(-np.fmax.reduce(day, 3))
        ends = np.stack([first, last], axis=-1)
        half = (np.isfinite(first).sum(axis=2) - 1) // 2
        read = ends[:, :, 0]
        covered = np.take_along_axis(ends, half[..., None, None], axis=2)[:, :, 0]
        covered = np.where(covered[..., :1] < covered[..., 1:], covered, read)
        if window is None:
            return cls(read, covered, _common(covered, control), False)
        start, end = read[..., 0].min(), read[..., 1].max()
        if window[0] < start or window[1] > end:
            raise InputError(
                f"{mention('window')} goes beyond the readings, which run from day {start:g} to "
                f"day {end:g}. Choose days within those."
            )
        if not ((day > window[0]) & (day <= window[1])).any():
            raise InputError(
                f"{mention('window')} holds no reading after its first day, {window[0]:g}. Widen it."
            )
        return cls(read, covered, np.tile(window, (len(day), 1)), True)

    def whole(self) -> "Coverage":
        """With one window for all arms, from the study's first reading to its last."""
        window = np.column_stack([self.read[..., 0].min(axis=1), self.read[..., 1].max(axis=1)])
        return replace(self, window=window, fixed=True)

    def windows(self, weights: Array) -> Array:
        """(replicates, contrasts, 2): the window, less any days that a contrast's arms lack."""
        window = np.repeat(self.window[:, None], len(weights), axis=1)
        if self.fixed:
            return window
        return _narrow(window, self.covered[:, None], weights != 0)


def _common(covered: Array, control: int) -> Array:
    """The days that the arms share. An arm that was lost early does not cut the others short."""
    own = covered[:, control]
    shared = np.minimum(covered[..., 1], own[:, 1:]) - np.maximum(covered[..., 0], own[:, :1])
    return _narrow(own, covered, 2 * shared > np.diff(own))


def _narrow(window: Array, covered: Array, counted: Array) -> Array:
    start = np.where(counted, covered[..., 0], -np.inf).max(axis=-1)
    end = np.where(counted, covered[..., 1], np.inf).min(axis=-1)
    return np.stack([np.maximum(window[..., 0], start), np.minimum(window[..., 1], end)], axis=-1)
