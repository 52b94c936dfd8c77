"""Whether readings scatter as the model says they should, and about its means."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from preclin.core.arrays import Array
from preclin.models.branching.likelihoods import Residuals

LEVEL = 0.01
_SOFTENING = 0.5  # added to variances, so that one rare event cannot decide


@dataclass(frozen=True)
class Dispersion:
    ratio: float  # of the variance seen to the model's
    p: float

    @property
    def excessive(self) -> bool:
        return self.p < LEVEL and self.ratio > 1


def dispersion(residuals: Residuals, parameters: int, groups: Array | None = None) -> Dispersion:
    """Pearson's statistic for the sums of the residuals in `groups`, by default in their clusters.

    For wells that are read many times, the ratio is then the design effect of their correlation.
    """
    group = np.unique(residuals.cluster if groups is None else groups, return_inverse=True)[1]
    scale = residuals.variance + _SOFTENING
    sums = np.bincount(group, residuals.error / np.sqrt(scale))
    expected = np.bincount(group, residuals.variance / scale)
    if not expected.sum() > 1e-9:
        return Dispersion(1.0, 1.0)
    kept = 1 - min(parameters / len(sums), 0.5)
    ratio = sums @ sums / expected.sum() / kept
    # Satterthwaite's degrees of freedom, with the fourth cumulant of a Poisson count.
    spread = 2 * expected @ expected + (residuals.variance / scale**2).sum()
    df = kept * 2 * expected.sum() ** 2 / spread
    return Dispersion(float(ratio), float(chdtrc(df, ratio * df)))


def centred(residuals: Residuals, group: Array) -> Residuals:
    """About each group's own mean."""
    error, variance, cluster = residuals
    size = np.bincount(group)[group]
    error = error - np.bincount(group, error)[group] / size
    return Residuals(error, variance * (1 - 1 / size), cluster)


def lack_of_fit(residuals: Residuals, parameters: int, group: Array) -> float:
    """The p-value of the groups' means against their own scatter: uneven seeding is no misfit."""
    error, variance, size = residuals.error, residuals.variance, np.bincount(group)[group]
    within = centred(residuals, group).error ** 2
    pooled = (within / (variance + 1e-9)).sum() / max(len(group) - group.max() - 1, 1)
    own = np.bincount(group, within)[group] / np.maximum(size - 1, 1)
    scaled = Residuals(error, np.maximum(variance * max(pooled, 1), own), group)
    return dispersion(scaled, parameters).p
