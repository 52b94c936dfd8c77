"""The two kinds of cell: a phenotype that drifts along a line, and one that jumps between two states.

In the likelihoods, every number of a model is an array with one entry for each parameter set.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from preclin.core.arrays import Array

Velocity = Callable[[Array, int], Array]


@dataclass(frozen=True)
class NetRates:
    """Net growth per day, which is linear in the phenotype."""

    rate_sensitive_off: Any = 0.15
    rate_sensitive_on: Any = -0.3
    rate_resistant_off: Any = 0.1
    rate_resistant_on: Any = 0.1

    def line(self) -> tuple[Array, Array]:
        """The rate at phenotype 0, and its slope; the last axis is the drug."""
        sensitive = by_drug(self.rate_sensitive_off, self.rate_sensitive_on)
        return sensitive, by_drug(self.rate_resistant_off, self.rate_resistant_on) - sensitive

    def rate(self, phenotype: Array, drug: int) -> Array:
        intercept, slope = self.line()
        return intercept[drug] + slope[drug] * phenotype


@dataclass(frozen=True)
class Continuous(NetRates):
    """Cells whose phenotype follows dx = v(x, drug) dt + noise dW. The defaults are the paper's.

    Attributes
    ----------
    adaptation_speed
        Per day: v = adaptation_speed (drug - x), unless `velocity` is given.
    phenotypic_noise
        Per square root of a day. With 0, all cells are alike.
    velocity
        Another `velocity(x, drug)`, for an array `x`.
    founder_sd
        The spread of the founders' phenotypes. By default the steady one under the linear velocity.
    """

    adaptation_speed: Any = 0.4
    phenotypic_noise: Any = 0.05
    velocity: Velocity | None = None
    founder_sd: float | None = None

    @property
    def steady_variance(self) -> Any:
        return self.phenotypic_noise**2 / (2 * self.adaptation_speed)

    @property
    def start_sd(self) -> float:
        return np.sqrt(self.steady_variance) if self.founder_sd is None else self.founder_sd

    @property
    def is_steady_normal(self) -> bool:
        """Whether the phenotype is normal with the same variance at all times."""
        return self.velocity is None and self.founder_sd is None

    def drift(self, phenotype: Array, drug: int) -> Array:
        if self.velocity is None:
            return self.adaptation_speed * (drug - phenotype)
        return self.velocity(phenotype, drug)

    def founders(self, start: float, count: int, rng: np.random.Generator) -> Array:
        return rng.normal(start, self.start_sd, count)

    def step(self, phenotype: Array, drug: int, days: Any) -> tuple[Array, Array]:
        """The mean and SD of the phenotype `days` later; for another velocity, a short time."""
        if self.velocity is None:
            kept = np.exp(-self.adaptation_speed * days)
            return drug + (phenotype - drug) * kept, np.sqrt(self.steady_variance * (1 - kept**2))
        middle = phenotype + days / 2 * self.velocity(phenotype, drug)
        velocity, nudge = self.velocity(middle, drug), 1e-2
        stretch = (self.velocity(middle + nudge, drug) - velocity) / nudge
        sd = self.phenotypic_noise * np.sqrt(days * np.exp(stretch * days))
        return phenotype + days * velocity, sd

    def move(self, phenotype: Array, drug: int, days: Array, rng: np.random.Generator) -> Array:
        mean, sd = self.step(phenotype, drug, days)
        return mean + sd * rng.standard_normal(len(phenotype))

    def busiest(self, phenotype: Array, drug: int, days: float) -> Array:
        """A rate of division or death that a cell will not pass in the next `days`."""
        mean, sd = self.step(phenotype, drug, days)
        at_ends = np.maximum(abs(self.rate(phenotype, drug)), abs(self.rate(mean, drug)))
        return at_ends + 6 * sd * abs(self.line()[1][drug])


@dataclass(frozen=True)
class TwoState(NetRates):
    """Cells that are either sensitive or resistant, and switch at these rates per day.

    Sensitive founders are the mixture in which the cells settle off drug, and resistant founders
    the mixture in which they settle on drug. The defaults are the paper's.
    """

    to_resistant_off: Any = 0.02
    to_resistant_on: Any = 1.0
    to_sensitive_off: Any = 0.5
    to_sensitive_on: Any = 0.01

    def switching(self) -> tuple[Array, Array]:
        """The rates to the resistant and to the sensitive state; the last axis is the drug."""
        return (
            by_drug(self.to_resistant_off, self.to_resistant_on),
            by_drug(self.to_sensitive_off, self.to_sensitive_on),
        )

    def share_polynomial(self) -> Array:
        """(..., drug, 3): f' = c0 + c1 f + c2 f^2 for the resistant share f of the mean count."""
        (up, down), gain = self.switching(), self.line()[1]
        return np.stack(np.broadcast_arrays(up, gain - up - down, -gain), axis=-1)

    def settled_share(self) -> Array:
        """The stable root of that polynomial; the last axis is the drug."""
        constant, linear, square = np.moveaxis(self.share_polynomial(), -1, 0)
        root = np.sqrt(linear**2 - 4 * constant * square)
        with np.errstate(all="ignore"):  # each form is free of cancellation where it is chosen
            return np.where(
                linear < 0, 2 * constant / (root - linear), (root + linear) / (-2 * square)
            )

    def founder_share(self, start: Array | float) -> Array:
        """The resistant share of founders that start at 0 (sensitive) or 1 (resistant)."""
        settled = self.settled_share()
        return settled[..., :1] + (settled[..., 1:] - settled[..., :1]) * start

    def matching(self, phenotypic_noise: float = 0.05) -> Continuous:
        """The continuous model that has the same mean count under every schedule."""
        (low, high), polynomial = self.settled_share(), self.share_polynomial()
        if low == high:
            raise ValueError(
                "The drug changes nothing in these cells, so there is no model to match."
            )

        def velocity(phenotype: Array, drug: int) -> Array:
            constant, linear, square = polynomial[drug]
            share = low + (high - low) * phenotype
            return (constant + share * (linear + share * square)) / (high - low)

        rates = (float(self.rate(share, drug)) for share in (low, high) for drug in (0, 1))
        speed = float(-polynomial[0, 1] - 2 * polynomial[0, 2] * low)
        return Continuous(*rates, speed, phenotypic_noise, velocity)  # type: ignore[call-arg,arg-type]

    def founders(self, start: float, count: int, rng: np.random.Generator) -> Array:
        return (rng.random(count) < self.founder_share(start)).astype(float)

    def move(self, phenotype: Array, drug: int, days: Array, rng: np.random.Generator) -> Array:
        up, down = (rate[drug] for rate in self.switching())
        steady = up / (up + down) if up + down else 0.0
        resistant = steady + (phenotype - steady) * np.exp(-(up + down) * days)
        return (rng.random(len(phenotype)) < resistant).astype(float)

    def busiest(self, phenotype: Array, drug: int, days: float) -> Array:
        return np.full(len(phenotype), abs(self.rate(np.arange(2), drug)).max())


def by_drug(off: Any, on: Any) -> Array:
    both = np.empty((*np.broadcast(off, on).shape, 2))  # quicker than stacking them
    both[..., 0], both[..., 1] = off, on
    return both
