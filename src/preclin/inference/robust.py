"""A mean that one wild value cannot carry."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from preclin.core.arrays import Array
from preclin.inference.estimates import Estimates, sample_moments

REACH = 1.75  # SDs. Normal samples keep 98% of the mean's efficiency.
STEPS = 60
_TAIL = 2 * special.ndtr(-REACH)
# The variance of a standard normal value that is clipped at REACH.
CLIPPED = 1 - _TAIL + REACH**2 * _TAIL - REACH * np.sqrt(2 / np.pi) * np.exp(-(REACH**2) / 2)


@dataclass(frozen=True)
class HuberMean:
    """Huber's (1964) proposal 2, of samples on the last axis with NaN for none.

    A value counts as if it lay no further than `REACH` SDs from the mean. `distance` is how many it
    does lie away, and `residuals` are the clipped departures. The t test is Yuen's in form: clipped
    values give no degrees of freedom.
    """

    mean: Estimates
    distance: Array
    residuals: Array

    @classmethod
    def of(cls, values: Array) -> "HuberMean":
        centre, variance, n = (moment[..., None] for moment in sample_moments(values))
        seen, df = np.isfinite(values), np.where(n > 1, n - 1, np.nan)
        scale = np.sqrt(np.where(variance > 0, variance, np.nan))
        for _ in range(STEPS):
            clipped = np.clip(values - centre, -REACH * scale, REACH * scale)
            clipped = np.where(seen & (scale > 0), clipped, 0)
            centre = centre + clipped.sum(axis=-1, keepdims=True) / np.maximum(n, 1)
            squares = np.vecdot(clipped, clipped)[..., None]
            scale = np.sqrt(np.where(squares > 0, squares, np.nan) / (df * CLIPPED))
        distance = (values - centre) / scale
        inside = (abs(distance) <= REACH).sum(axis=-1, keepdims=True)
        inside = np.where(inside > 1, inside, np.nan)
        se = np.sqrt(squares * n / df) / inside
        return cls(Estimates.wald(centre, se, inside - 1)[..., 0], distance, clipped)
