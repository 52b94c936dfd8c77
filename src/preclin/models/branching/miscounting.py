"""Errors of counting: y = n + Binomial(K, 1/2) - K/2, given that y is not negative.

K is about 4 (share n)^2 + base, so the error's variance is about (share n)^2 + base / 4.
"""

import math

import numpy as np

from preclin.core.arrays import Array
from preclin.numerics.compiled import compiled


def half_trials(count: Array, share: Array | float, base: Array | float) -> Array:
    """K / 2, before the paper rounds it."""
    return (4 * share**2 * count**2 + base) / 2


def recorded(true: Array, share: Array, base: Array, most: int, rounded: bool = True) -> Array:
    """(sets, ..., most + 1): the distribution of the recorded count, from that of the `true` one.

    Rounding K makes a likelihood a staircase. Without it, the two nearest even K are mixed, which
    has the same variance and can be climbed.
    """
    sizes, which = np.unique(share + 1j * base, return_inverse=True)  # a gradient repeats them
    half = half_trials(np.arange(true.shape[-1]), sizes.real[:, None], sizes.imag[:, None])
    return true @ _errors(np.rint(half) if rounded else half, most)[which]


def miscount(count: Array, share: float, base: float, rng: np.random.Generator) -> Array:
    half = np.rint(half_trials(count, share, base)).astype(int)
    seen = np.full(count.shape, -1)
    while (again := seen < 0).any():
        seen[again] = (count - half)[again] + rng.binomial(2 * half[again], 0.5)
    return seen


@compiled(error_model="numpy")
def _errors(half: Array, most: int) -> Array:
    """(sets, true count, recorded count). Each row is built outward from an error of 0."""
    matrix = np.zeros((*half.shape, most + 1))
    for s, n in np.ndindex(half.shape):
        lower = math.floor(half[s, n])
        for h, weight in ((lower, 1 + lower - half[s, n]), (lower + 1, half[s, n] - lower)):
            if weight == 0:
                continue
            centre = math.exp(math.lgamma(2 * h + 1) - 2 * math.lgamma(h + 1) - h * math.log(4))
            p, kept = centre, (1 + centre) / 2
            for error in range(min(n, h)):
                p *= (h - error) / (h + error + 1)
                kept += p
            p = weight * centre / kept
            for error in range(min(max(n, most - n), h) + 1):
                if n + error <= most:
                    matrix[s, n, n + error] += p
                if error and 0 <= n - error <= most:
                    matrix[s, n, n - error] += p
                p *= (h - error) / (h + error + 1)
    return matrix
