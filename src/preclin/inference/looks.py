"""Two looks at one comparison, such as on two days, as one test."""

from dataclasses import replace

import numpy as np
from scipy import special

from preclin.core.arrays import Array
from preclin.inference.contrasts import ALPHA, Family, t_critical
from preclin.inference.estimates import Estimates


def either_look(p: Array, correlation: Array) -> Array:
    """The chance that one of two correlated normal statistics has a two-sided p this small."""
    rho = np.clip(abs(correlation), 0, 1 - 1e-12)
    z, slope = -special.ndtri(p / 2), np.sqrt((1 - rho) / (1 + rho))
    either = 4 * (special.owens_t(z, slope) + special.owens_t(z, 1 / slope))
    return np.clip(either, p, np.minimum(2 * p, 1))


def as_one_test(looks: Estimates, correlation: Array, alpha: Array | float = ALPHA) -> Estimates:
    """With p-values that allow for the other look, and intervals that miss in `alpha` between them.

    The looks lie on the last axis. Each keeps its own df, by way of its normal score.
    """
    single = alpha / 2 + 0 * correlation
    for _ in range(5):  # the effective number of looks changes slowly, so this converges fast
        single = alpha * single / either_look(single, correlation)
    margin = t_critical(looks.df, single) * looks.se
    p = either_look(looks.p, correlation)
    return replace(looks, lower=looks.estimate - margin, upper=looks.estimate + margin, p=p)


def normal_scores(p: Array) -> Estimates:
    """Standard normal statistics with these two-sided p-values, for a `Family` to adjust."""
    return Estimates.wald(-special.ndtri(np.maximum(p, 1e-300) / 2), 1.0)


def single_level(family: Family) -> Array:
    """(replicates, 1): the level for one comparison that gives the family `ALPHA`."""
    return 2 * special.ndtr(-family.critical(np.full((len(family.series), 1), np.inf)))
