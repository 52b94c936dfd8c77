"""A method's power against the size of the experiment, and where to simulate next.

The probit of power is close to a line in the root of the size. Each size gets its own such line,
fitted to the simulations near it, so every replicate near the answer helps to find it. Power can
also rise in steps, as when mice are dealt out over two days, so a size may depart from its line by
part of what one animal adds. Among small sizes, then, a size's own simulations count the most.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from preclin.core.arrays import Array
from preclin.inference.contrasts import ALPHA
from preclin.planning.counts import Measure, Tally, Z

BANDWIDTH = 0.25  # of the weights, in log size
# With no animals the line is near a test's critical value. This weak prior lets one size give a slope.
PRIOR_MEAN = np.array([-2.2, 2.0])
PRIOR_PRECISION = np.diag([1.2**-2, 10.0**-2])
ROUGHNESS = 0.7  # the SD of a size's own departure in probits, times the size
LONGEST_STEP = 4  # times the largest size tried so far
OUTLINE = (0.4, 0.65, 1.5)  # sizes for the chart, over the answer

Allotment = tuple[int, int]  # a size, and replicates to add there


class SampleSize(NamedTuple):
    """The smallest size with the target power, and its 95% Monte Carlo interval.

    Beyond the largest size allowed, `size` and `upper` are infinite and `lower` is one more.
    """

    size: float
    lower: float
    upper: float

    @property
    def reached(self) -> bool:
        return math.isfinite(self.size)


@dataclass(frozen=True)
class PowerCurve:
    """Power at `sizes`, judged at p ≤ `level`, from the tallies simulated so far.

    `budget` is the replicates to spend beside the answer. `level_variance` is what an estimated
    `level` adds to the variance of the probit.
    """

    scenario: Any
    method: str
    sizes: Array
    target: float
    budget: int
    points: Mapping[int, Tally] = field(default_factory=dict)
    level: float = ALPHA
    level_variance: float = 0.0

    def plus(self, size: int, more: Tally) -> "PowerCurve":
        total = self.points[size] + more if size in self.points else more
        return replace(self, points={**self.points, size: total})

    def at_true_level(self, null: Tally) -> "PowerCurve":
        """The same test with the threshold that makes its false positives 5%."""
        spread = math.sqrt(ALPHA * (1 - ALPHA) / null.replicates)
        slope = 2 * math.exp(-(Z**2) / 2) / math.sqrt(2 * math.pi)
        return replace(self, level=null.level_for(ALPHA), level_variance=(spread / slope) ** 2)

    def power(self, size: float) -> Measure:
        value, lower, upper = self.band(np.array([size]))[:, 0].tolist()
        return Measure(value, lower, upper, (upper - lower) / (2 * Z), self.replicates)

    @property
    def replicates(self) -> int:
        return sum(tally.replicates for tally in self.points.values())

    @cached_property
    def needed(self) -> SampleSize:
        likely, surely, perhaps = self.band(self.sizes) >= self.target
        size = self.sizes[likely].min() if likely.any() else math.inf
        upper = self.sizes[surely].min() if surely.any() else math.inf
        # Far below the simulated sizes the band is wide, so count down from the answer.
        too_small = self.sizes[~perhaps & (self.sizes < size)].max(initial=0)
        lower = self.sizes[self.sizes > too_small].min(initial=self.sizes[-1] + 1)
        return SampleSize(float(size), float(lower), float(upper))

    def explore(self) -> list[Allotment]:
        """A few replicates where the answer seems to lie, unless some are near it already."""
        guess = self._nearest(min(self.needed.size, LONGEST_STEP * max(self.points)))
        near = 0.15 if self.needed.reached else 0
        return [] if self._spent(guess, near) else [(guess, self.exploratory)]

    def outline(self) -> list[Allotment]:
        sizes = {self._nearest(share * min(self.needed.size, self.sizes[-1])) for share in OUTLINE}
        return [(size, self.exploratory) for size in sorted(sizes) if not self._spent(size, 0.15)]

    def confirm(self) -> list[Allotment]:
        """What is lacking of the budget at the answer and at the size below it."""
        if self.needed.lower > self.sizes[-1] and self._spent(self.sizes[-1], 0):
            return []
        place = int(np.searchsorted(self.sizes, self._nearest(self.needed.size)))
        shares = {int(self.sizes[max(place - 1, 0)]): 0.5, int(self.sizes[place]): 0.75}
        lacking = ((n, int(shares[n] * self.budget) - self._spent(n, 0.04)) for n in shares)
        return [(size, more) for size, more in lacking if more > 0]

    @property
    def exploratory(self) -> int:
        return max(self.budget // 10, min(self.budget, 50))

    def _spent(self, size: float, within: float) -> int:
        near = (t for other, t in self.points.items() if abs(math.log(other / size)) <= within)
        return sum(tally.replicates for tally in near)

    def _nearest(self, size: float) -> int:
        return int(self.sizes[np.abs(self.sizes - min(size, self.sizes[-1])).argmin()])

    def band(self, sizes: Array) -> Array:
        """(3, sizes): the power, and the ends of its 95% Monte Carlo interval."""
        tallies, tried = self.points.values(), np.array(list(self.points))
        trials = np.array([tally.replicates for tally in tallies])
        shares = np.nan_to_num([tally.rejection_at(self.level).value for tally in tallies])
        ratio, roughness = tried / sizes[:, None], (ROUGHNESS / tried) ** 2
        probit, variance, departure, noise = _local_probit(ratio, shares, trials, roughness)
        trust = (ratio == 1) * roughness / (roughness + noise)
        probit, kept = probit + (trust * departure).sum(axis=1), 1 - trust.sum(axis=1)
        variance = kept**2 * variance + kept * (ROUGHNESS / sizes) ** 2
        margin = Z * np.sqrt(variance + self.level_variance)
        return special.ndtr([probit, probit - margin, probit + margin])


def _local_probit(
    ratio: Array, shares: Array, trials: Array, roughness: Array
) -> tuple[Array, Array, Array, Array]:
    """Probit regressions on the root of `ratio` (fits, points), weighted toward a ratio of 1.

    Returns each line's value there and its variance; then each point's departure from each line,
    and the binomial variance of that.
    """
    distance = (np.log(ratio) / BANDWIDTH) ** 2 / 2
    # Heavier tails than the normal's, so that a far point still steadies a lone near one.
    closeness = (1 + distance / 4) ** -4
    closeness /= closeness.max(axis=1, keepdims=True)
    design = np.stack([np.ones_like(ratio), np.sqrt(ratio)], axis=-1)
    shares = (shares * trials + 0.25) / (trials + 0.5)  # keeps a power of 100% finite
    probit = np.broadcast_to(special.ndtri(shares), ratio.shape)
    for _ in range(8):
        power, density = special.ndtr(probit), np.exp(-(probit**2) / 2) / math.sqrt(2 * math.pi)
        noise = power * (1 - power) / (trials * density**2)
        working = probit + np.clip((shares - power) / density, -2, 2)
        weighted = design.mT * (closeness / (noise + roughness))[:, None]
        inverse = np.linalg.inv(weighted @ design + PRIOR_PRECISION)
        line = inverse @ (weighted @ working[..., None] + (PRIOR_PRECISION @ PRIOR_MEAN)[:, None])
        fitted = (design @ line)[..., 0]
        probit = np.clip(fitted + (working - fitted) * roughness / (roughness + noise), -4, 4)
    scatter = (weighted * closeness[:, None]) @ design + PRIOR_PRECISION
    variance = (inverse @ scatter @ inverse).sum(axis=(1, 2))
    return line.sum(axis=(1, 2)), variance, working - fitted, noise
