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
NEARLY = 1.15  # an experiment stands for a day that is at most this far into its own
LASTING = 0.5  # of a tumour's lead in slope over its arm; the rest was luck, and does not go on
CLEAR = 2.0  # an arm's own bend counts beyond this many times the squares that chance would give
NOISE = 0.06  # the smoother's variance of a reading, over that of a tumour's walk across the days


@dataclass(frozen=True)
class Sizes:
    """The arms of each comparison, on days that all of them cover.

    Attributes
    ----------
    start, end : (replicates, comparisons)
        The days compared; NaN if there are none. Among experiments, the median ones.
    origin, length : (replicates, comparisons, arms, mice)
        The baseline day of each mouse's experiment, and the days compared from there.
    curves, unmeasured : (replicates, comparisons, arms, mice, `GRID`)
        The log size, NaN for a mouse that does not count; and whether it is at the limit.
    """

    start: Array
    end: Array
    origin: Array
    length: Array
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
            size = _mean_size(np.repeat(y, len(GRID), -1))
            start, end = (f.reduce(day, (2, 3, 4, 5)) for f in (np.fmin, np.fmax))
            # One size stands for whichever day is asked for.
            origin = np.broadcast_to(start[..., None, None] - 1, size.shape[:-1])
            length = end[..., None, None] - origin
            return cls(start, end, origin, length, size, size <= floor[..., 0] + 1e-9)
        # A tumour that never took has no growth to compare. The takes are counted apart.
        y = np.where((y > floor).any(axis=-1, keepdims=True), y, np.nan)
        starts, ends = _covered(study, arms, window)
        end = _typical(ends)
        own = (slice(None), np.arange(len(arms))[:, None, None], study.blocks[arms])
        lengths = np.minimum(ends, end[..., None]) - starts
        origin, length = starts[own], np.where(lengths > 0, lengths, np.nan)[own]
        when = (origin[..., None] + length[..., None] * GRID).round(9)[..., None, :]
        read = value_on(day.round(9), y, np.broadcast_to(when, (*y.shape[:-1], len(GRID))))
        filled = _extended(read, floor)
        curves = _mean_size(np.concatenate([filled[..., :-1], filled @ _last_smoothed()], axis=-1))
        low = (filled > floor + 1e-9).sum(axis=4) == 0
        start = _typical(np.where(lengths > 0, starts, np.nan))
        return cls(start, end, origin, length, curves, low)

    @property
    def first(self) -> Array:
        return self.curves[..., 0]

    def on(self, days: Array) -> tuple[Array, Array]:
        """`curves` and `unmeasured` on `days` (replicates, comparisons, days), where they reach."""
        share = (days[:, :, None, None] - self.origin[..., None]) / self.length[..., None]
        share = np.where((share > 0) & (share <= NEARLY), np.minimum(share, 1).round(9), np.nan)
        grid = np.broadcast_to(GRID, self.curves.shape)
        values = value_on(grid, self.curves, share)
        return values, (value_on(grid, self.unmeasured * 1.0, share) > 0.5) & np.isfinite(values)


def _covered(study: GrowthBatch, arms: Array, window: tuple[float, float]) -> tuple[Array, Array]:
    """(replicates, comparisons, blocks): the first day that every arm covers, and the last."""
    ranges = []
    for block in range(study.blocks.max() + 1):
        day = np.where((study.blocks == block)[..., None, None], study.day, np.nan)
        ranges.append(Coverage.of(day, study.control).covered[:, arms])
    first, last = np.moveaxis(np.stack(ranges, axis=2), -1, 0)
    start, end = np.maximum(first.max(axis=3), window[0]), np.minimum(last.min(axis=3), window[1])
    return np.where(end > start, start, np.nan), np.where(end > start, end, np.nan)


def _typical(values: Array) -> Array:
    """The upper median of the last axis, so that it is a day of some experiment."""
    middle = np.isfinite(values).sum(axis=-1, keepdims=True) // 2
    return np.take_along_axis(np.sort(values), middle, -1)[..., 0]


def _extended(read: Array, floor: Array) -> Array:
    """Carry each tumour on past its readings: with its arm's bend, and its own slope from it.

    A mouse that was removed for its size must stay in the comparison, or its arm would look better.
    """
    seen = np.isfinite(read)
    trend = _trend(read)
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


def _trend(read: Array) -> Array:
    """The arms' common course. An arm's own bend counts only as far as it stands out from chance."""
    steps = np.diff(read).reshape(*read.shape[:3], -1, len(GRID) - 1)
    own, variance, n = sample_moments(np.moveaxis(steps, 3, -1))
    common = _mean(own, 2)[:, :, None]
    bend = own - common - _mean(own - common, -1)[..., None]
    chance = np.nansum(_mean(variance / np.maximum(n, 1), 2), axis=-1)[:, :, None, None]
    chance *= 1 - 1 / own.shape[2]
    size = np.nansum(bend**2, axis=-1, keepdims=True)
    clear = 1 - np.minimum(CLEAR * chance, size) / np.maximum(size, 1e-300)
    trend = (np.nan_to_num(common) + clear * np.nan_to_num(bend)).cumsum(axis=-1)
    return np.concatenate([0 * trend[..., :1], trend], axis=-1)[:, :, :, None, None]


@cache
def _last_smoothed() -> Array:
    """Weights that steady the last size by those before it: kriging of a random walk about a line."""
    signal = np.minimum.outer(GRID, GRID) + 1e4 * (1 + np.outer(GRID, GRID))
    return np.linalg.solve(signal + NOISE * np.eye(len(GRID)), signal[:, -1:])


def _mean_size(logs: Array) -> Array:
    """Over a mouse's tumours, as sizes, so that one that vanished does not hide another."""
    return logs[:, :, :, :, 0] if logs.shape[4] == 1 else np.log(_mean(np.exp(logs), 4))


def _mean(values: Array, axis: int) -> Array:
    return sample_moments(np.moveaxis(values, axis, -1))[0]
