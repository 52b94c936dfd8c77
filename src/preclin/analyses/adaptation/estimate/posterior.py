"""Sampling the posterior, in coordinates in which its ridges are straight."""

from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.adaptation.estimate.model import CellModel, continuous
from preclin.analyses.adaptation.estimate.parameters import rate_name
from preclin.analyses.adaptation.options import Options
from preclin.core.arrays import Array
from preclin.inference import mcmc
from preclin.inference.mcmc import PosteriorSample


def sample(
    model: CellModel, starts: Array, scale: Array, options: Options, rng: np.random.Generator
) -> PosteriorSample:
    """From the maxima of the likelihood in `starts`, the highest first."""
    lower, upper = model.box
    if options.published:
        density = replace(model, rounded=True).log_likelihood
        return mcmc.adaptive_metropolis(density, lower, upper, starts[0], scale, rng, options.steps)
    means = MeanGrowth.of(model)

    def log_density(y: Array) -> Array:
        x, log_volume = means.to_rates(y)
        inside = ((x >= lower) & (x <= upper)).all(axis=1)
        density = np.full(len(x), -np.inf)
        if inside.any():
            density[inside] = model.log_likelihood(x[inside]) + log_volume[inside]
        return density

    wider = np.where(np.isin(np.arange(len(lower)), means.pairs), 4, 1)
    inward = starts.clip(lower + scale / 4, upper - scale / 4)
    around = inward[np.arange(mcmc.WALKERS) % len(starts)]
    around = (around + scale / 4 * rng.uniform(-1, 1, around.shape)).clip(lower, upper)
    box, first = (wider * lower, wider * upper), means.from_rates(around)
    return mcmc.sample(log_density, *box, first, rng, options.steps, lambda y: means.to_rates(y)[0])


@dataclass(frozen=True)
class MeanGrowth:
    """For each drug state, the two lines' mean growth up to a typical day in place of their rates.

    The data pin these down whatever the speed and the noise, while the rates must bend to suit.
    """

    model: CellModel
    pairs: list[tuple[int, int]]  # places of the rate that cells adapt from, and that they adapt to
    day: float

    @classmethod
    def of(cls, model: CellModel) -> "MeanGrowth":
        names = [(rate_name(1 - drug, drug), rate_name(drug, drug)) for drug in (0, 1)]
        free = model.names
        pairs = [(free.index(a), free.index(b)) for a, b in names if a in free and b in free]
        return cls(model, pairs, float(np.sqrt(np.mean(model.study.day**2))))

    def _terms(self, x: Array) -> tuple[Array, Array]:
        """The mean share of the way still to go; and growth from selection, per squared slope."""
        cells = continuous(self.model.values(x))
        speed = cells.adaptation_speed
        left = -np.expm1(-speed * self.day) / (speed * self.day)
        return left, cells.steady_variance * (1 - left) / speed

    def from_rates(self, x: Array) -> Array:
        y, (left, selection) = x.copy(), self._terms(x)
        for before, after in self.pairs:
            gap = x[:, after] - x[:, before]
            y[:, after] = x[:, after] + selection * gap**2
            y[:, before] = y[:, after] - left * gap
        return y

    def to_rates(self, y: Array) -> tuple[Array, Array]:
        """With the log of the Jacobian."""
        x, (left, selection) = y.copy(), self._terms(y)
        for before, after in self.pairs:
            gap = (y[:, after] - y[:, before]) / left
            x[:, after] = y[:, after] - selection * gap**2
            x[:, before] = x[:, after] - gap
        return x, -len(self.pairs) * np.log(left)
