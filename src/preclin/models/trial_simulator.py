"""Mice of many PDX models that grow, die and are removed. Time is in weeks."""

from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array
from preclin.core.cohort import Fate
from preclin.models.trial_curves import basis

HAZARD_VOLUME = 500.0


@dataclass(frozen=True)
class TrialPopulation:
    """The distribution of a trial. A curve's coefficients are its log baseline and each period's rate.

    Attributes
    ----------
    mean : (models, arms, coefficients)
    model_root, mouse_root : (coefficients, coefficients)
        Roots of the covariances of a model's and of a mouse's departures from it.
    response : (arms, factors, coefficients)
        The SDs with which a model's own standard normal factors enter each arm.
    death_rate, association
        The hazard at `HAZARD_VOLUME`, and the power of the true volume that it follows.
    """

    mean: Array
    model_root: Array
    mouse_root: Array
    response: Array
    noise_sd: float
    change: float | None
    visits: Array
    size_limit: float
    death_rate: float
    association: float
    cage_sd: float = 0.0

    def draw(
        self, rng: np.random.Generator, replicates: int, mice: int, cage: Array | None = None
    ) -> tuple[Array, Array, Array]:
        """Volumes (replicates, models, arms, mice, visits), and when and how each mouse ended.

        `cage` (mice,) numbers the cages of each model and arm. Cage mates share a part of their rate.
        """
        models, arms, size = self.mean.shape
        factors = rng.standard_normal((replicates, models, *self.response.shape[1:]))
        cells = self.mean + np.einsum("afc,rmfc->rmac", self.response, factors)
        cells += rng.standard_normal((replicates, models, 1, size)) @ self.model_root.T
        own = rng.standard_normal((replicates, models, arms, mice, size)) @ self.mouse_root.T
        curves = cells[..., None, :] + own
        if cage is not None:
            shared = rng.normal(0, self.cage_sd, (replicates, models, arms, cage.max() + 1, 1))
            curves[..., 1:] += shared[:, :, :, cage]
        true = curves @ basis(self.visits, self.change).T
        volume = np.exp(true + self.noise_sd * rng.standard_normal(true.shape))

        death = self._death(curves, rng.exponential(size=curves.shape[:-1]))
        reached = volume[..., 1:-1] >= self.size_limit
        removal = np.where(reached, self.visits[1:-1], np.inf).min(axis=-1, initial=np.inf)
        ends = np.stack([np.full_like(death, self.visits[-1]), removal, death])
        end, fate = (
            ends.min(axis=0),
            np.array([Fate.END, Fate.SIZE, Fate.DEAD])[ends.argmin(axis=0)],
        )
        return np.where(self.visits <= end[..., None], volume, np.nan), end, fate

    def _death(self, curves: Array, threshold: Array) -> Array:
        """The time at which the cumulative hazard reaches `threshold`, or inf."""
        edges = [0.0, *filter(None, [self.change]), self.visits[-1]]
        death = np.full(threshold.shape, np.inf)
        for period, (start, length) in enumerate(zip(edges, np.diff(edges), strict=False)):
            height = curves @ basis(np.array(start), self.change) - np.log(HAZARD_VOLUME)
            rate = self.association * curves[..., 1 + period]
            rate = np.where(abs(rate) < 1e-12, 1e-12, rate)
            with np.errstate(all="ignore"):
                hazard = self.death_rate * np.exp(self.association * height)
                time = np.log1p(threshold * rate / hazard) / rate
                death = np.where((threshold > 0) & (time < length), start + time, death)
                threshold = threshold - hazard * np.expm1(rate * length) / rate
        return death
