"""Tumours that grow, wander, are cured and are removed, with the truth that a fit should find."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from preclin.core.arrays import Array

WANDER_DAYS = 7.0  # how long a tumour's own growth rate remembers itself
CURE_RATE = -0.25  # per day, from the start


@dataclass(frozen=True)
class TumourPopulation:
    """The distribution of log volume. SDs are on the log scale, and rates per day.

    Attributes
    ----------
    mean
        From days (…, arms or 1, days) to each arm's mean log volume (…, arms, days).
    spread, cured : (arms,)
        A multiple for `rate_sd`, `walk_sd` and `wander_sd`; and the share of tumours that shrink
        away whatever the arm's mean does.
    baseline_correlation
        Between a tumour's first size and its own growth rate.
    wander_sd
        Of a growth rate that drifts smoothly, which the analysis's model does not have.
    """

    mean: Callable[[Array], Array]
    baseline_sd: float
    rate_sd: float
    baseline_correlation: float
    walk_sd: float
    wander_sd: float
    noise_sd: float
    spread: Array
    cured: Array

    def _covariance(self, s: Array, t: Array, spread: Array) -> Array:
        """Of a tumour's true log volume on two days."""

        def drift(days: Array) -> Array:
            memory = days / WANDER_DAYS
            wander = 2 * (self.wander_sd * WANDER_DAYS) ** 2 * (memory + np.expm1(-memory))
            return (self.rate_sd * days) ** 2 + self.walk_sd**2 * days + wander

        link = self.baseline_correlation * self.baseline_sd * self.rate_sd * spread * (s + t)
        return (
            self.baseline_sd**2 + link + spread**2 * (drift(s) + drift(t) - drift(abs(s - t))) / 2
        )

    def _cure(self, days: Array) -> Array:
        return self.mean(np.zeros_like(days)) + CURE_RATE * days

    def draw(self, rng: np.random.Generator, replicates: int, animals: int, days: Array) -> Array:
        """Volumes (replicates, arms, animals, days)."""
        covariance = self._covariance(days, days[:, None], self.spread[:, None, None])
        root = np.linalg.cholesky(covariance + self.noise_sd**2 * np.eye(len(days)))
        shape = (replicates, len(self.spread), animals)
        scatter = rng.standard_normal((*shape, len(days))) @ root.mT
        cured = rng.random((*shape, 1)) < self.cured[:, None, None]
        mean = np.where(cured, self._cure(days[None])[:, None], self.mean(days[None])[:, None])
        return np.exp(np.minimum(mean + scatter, 700))

    def expected(self, days: Array, limit: Array, under: Array) -> Array:
        """The mean log volume if no animal were removed, with `under` for any below `limit`."""
        sd = np.sqrt(self._covariance(days, days, self.spread[:, None]) + self.noise_sd**2)
        floor = np.log(limit)

        def floored(mean: Array) -> Array:
            z = (floor - mean) / sd
            density = np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
            return mean + (under - mean) * special.ndtr(z) + sd * density

        cured = self.cured[:, None]
        return cured * floored(self._cure(days)) + (1 - cured) * floored(self.mean(days))


def record(volume: Array, size_limit: float, limit: float) -> Array:
    """Volumes as written down: 0 under `limit`, and none after the first at `size_limit`."""
    reached = volume >= size_limit
    gone = np.cumsum(reached, axis=-1) > reached
    return np.where(gone, np.nan, np.where(volume < limit, 0.0, volume))
