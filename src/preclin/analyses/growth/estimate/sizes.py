"""Each mouse's log size on the days of a comparison, whether or not it was read on them."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from preclin.analyses.growth.prepare import GrowthBatch
from preclin.core.arrays import Array
from preclin.inference.estimates import sample_moments
from preclin.tumours.coverage import Coverage
from preclin.tumours.curves import value_on

GRID = np.linspace(0, 1, 25)  # shares of a comparison's days
LEAST_FOLLOWED = 0.25  # of those days, for a tumour to count
LASTING = 0.5  # of a tumour's lead in slope over its arm; the rest was luck, and does not go on
NOISE = 0.06  # the smoother's variance of a reading, over that of a tumour's walk across the days


@dataclass(frozen=True)
class Sizes:
    """The arms of each comparison, on days that all of them cover.

    Attributes
    ----------
    start, end : (replicates, comparisons)
        The days compared; NaN if there are none. Among experiments, those of a typical one.
    length : (replicates, comparisons, arms, mice)
        The days over which a mouse is followed: fewer in an experiment that ended sooner.
    first : the same
    curves, unmeasured : (replicates, comparisons, arms, mice, `GRID`)
        The log size, NaN for a mouse that does not count; and whether it is at the limit.
    """

    start: Array
    end: Array
    length: Array
    first: Array
    curves: Array
    unmeasured: Array

    @classmethod
    def of(
        cls, study: GrowthBatch, arms: Array, limit: Array, window: tuple[float, float]
    ) -> "Sizes":
        """`arms` is (comparisons, arms), and `limit` (replicates,) the limit of measurement."""
        floor = np.log(np.maximum(limit, 1e-300)).reshape(-1, 1, 1, 1, 1, 1)
        y = np.fmax(np.log(np.maximum(study.volume[:, arms], 1e-300)), floor)
        day = study.day[:, arms]
        y = np.where(np.isfinite(day), y, np.nan)
        if study.read_once:
            size = _mean(y, 4)
            start, end = (f.reduce(day, (2, 3, 4, 5)) for f in (np.fmin, np.fmax))
            curves, low = (
                np.repeat(size, len(GRID), -1),
                np.repeat(size <= floor[..., 0], len(GRID), -1),
            )
            return cls(start, end, np.ones(size.shape[:-1]), 0 * size[..., 0], curves, low)
        starts, lengths = _covered(study, arms, window)
        start, usual = _typical(starts), _typical(lengths)
        own = (slice(None), np.arange(len(arms))[:, None, None], study.blocks[arms])
        length = np.minimum(lengths, usual[..., None])[own]
        when = (starts[own][..., None] + length[..., None] * GRID).round(9)[..., None, :]
        read = value_on(day.round(9), y, np.broadcast_to(when, (*y.shape[:-1], len(GRID))))
        filled = _extended(read, floor)
        low = (filled > floor + 1e-9).sum(axis=4) == 0
        curves = _mean(np.concatenate([filled[..., :-1], filled @ _last_smoothed()], axis=-1), 4)
        return cls(start, start + usual, length, curves[..., 0], curves, low)

    def on(self, days: Array) -> tuple[Array, Array]:
        """`curves` and `unmeasured` on `days` (replicates, comparisons, days)."""
        elapsed = (days - self.start[..., None])[:, :, None, None]
        share = np.nan_to_num(elapsed / self.length[..., None]).clip(0, 1).round(9)
        grid = np.broadcast_to(GRID, self.curves.shape)
        values = value_on(grid, self.curves, share)
        return values, (value_on(grid, self.unmeasured * 1.0, share) > 0.5) & np.isfinite(values)


def _covered(study: GrowthBatch, arms: Array, window: tuple[float, float]) -> tuple[Array, Array]:
    """(replicates, comparisons, blocks): the first day that every arm covers, and how many follow."""
    ranges = []
    for block in range(study.blocks.max() + 1):
        day = np.where((study.blocks == block)[..., None, None], study.day, np.nan)
        ranges.append(Coverage.of(day, study.control).covered[:, arms])
    first, last = np.moveaxis(np.stack(ranges, axis=2), -1, 0)
    start, end = np.maximum(first.max(axis=3), window[0]), np.minimum(last.min(axis=3), window[1])
    return np.where(end > start, start, np.nan), np.where(end > start, end - start, np.nan)


def _typical(values: Array) -> Array:
    """The upper median of the last axis, so that it is a day of some experiment."""
    middle = np.isfinite(values).sum(axis=-1, keepdims=True) // 2
    return np.take_along_axis(np.sort(values), middle, -1)[..., 0]


def _extended(read: Array, floor: Array) -> Array:
    """Carry each tumour on past its readings: with the arms' common bend, and its own slope from it.

    A mouse that was removed for its size must stay in the comparison, or its arm would look better.
    """
    seen = np.isfinite(read)
    steps = np.diff(read).reshape(*read.shape[:3], -1, len(GRID) - 1)
    trend = np.nan_to_num(_mean(_mean(steps, 3), 2)).cumsum(axis=-1)
    trend = np.concatenate([0 * trend[..., :1], trend], axis=-1)[:, :, None, None, None]
    first = seen.argmax(axis=-1, keepdims=True)
    last = len(GRID) - 1 - seen[..., ::-1].argmax(axis=-1, keepdims=True)
    nearest = np.clip(np.arange(len(GRID)), first, last)
    own, centred = read - trend, GRID - (GRID[first] + GRID[last]) / 2
    followed = (GRID[last] - GRID[first] >= LEAST_FOLLOWED) & seen.any(axis=-1, keepdims=True)
    squares = np.where(followed, (seen * centred**2).sum(axis=-1, keepdims=True), np.nan)
    slope = np.nansum(own * centred, axis=-1, keepdims=True) / squares
    usual = _mean(_mean(slope, 4), 3)[:, :, :, None, None]
    slope = usual + LASTING * (slope - usual)
    carried = np.take_along_axis(own, nearest, -1) + slope * (GRID - GRID[nearest]) + trend
    vanished = np.take_along_axis(read, nearest, -1) <= floor
    return np.where(vanished & followed, floor, np.maximum(carried, floor))


@cache
def _last_smoothed() -> Array:
    """Weights that steady the last size by those before it: kriging of a random walk about a line."""
    signal = np.minimum.outer(GRID, GRID) + 1e4 * (1 + np.outer(GRID, GRID))
    return np.linalg.solve(signal + NOISE * np.eye(len(GRID)), signal[:, -1:])


def _mean(values: Array, axis: int) -> Array:
    return sample_moments(np.moveaxis(values, axis, -1))[0]
