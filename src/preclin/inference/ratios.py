"""Intervals for ratios."""

import numpy as np

from preclin.core.arrays import Array


def fieller(
    top: Array, bottom: Array, variances: tuple[Array, Array, Array], critical: Array
) -> tuple[Array, Array]:
    """The ratios r for which `top − r × bottom` is within `critical` SEs of 0.

    `variances` are the top's, the covariance and the bottom's.
    If the bottom could be 0 the set is the whole line or two rays. Where one ray holds the estimate
    and the other only ratios of the opposite sign, that one ray is given; otherwise no bound is.
    """
    square = critical**2
    a = bottom**2 - square * variances[2]
    b = top * bottom - square * variances[1]
    c = top**2 - square * variances[0]
    with np.errstate(all="ignore"):
        root = np.sqrt(np.where(a > 0, np.maximum(b**2 - a * c, 0), b**2 - a * c))
        lower, upper, positive = (b - root) / a, (b + root) / a, top * bottom > 0
    return (
        np.where((a > 0) | ((c > 0) & positive), lower, -np.inf),
        np.where((a > 0) | ((c > 0) & ~positive), upper, np.inf),
    )


def welch_df(first: Array, second: Array, sizes: tuple[Array | int, Array | int]) -> Array:
    """Satterthwaite's df for the sum of two means' variances, from samples of these sizes."""
    with np.errstate(all="ignore"):
        share = np.where(first + second > 0, np.divide(first, first + second), 0.5)
        own, other = (np.where(size > 1, size - 1, np.nan) for size in sizes)
        return 1 / (share**2 / own + (1 - share) ** 2 / other)


def log_odds_ratio(responders: Array, animals: Array, reference: int) -> tuple[Array, Array]:
    """Of each arm against the reference arm, and its SE, with a half added to every cell."""
    yes, no = responders + 0.5, animals - responders + 0.5
    odds, variance = np.log(yes / no), 1 / yes + 1 / no
    return odds - odds[reference], np.sqrt(variance + variance[reference])
