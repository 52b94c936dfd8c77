"""The Hill curve of a response against dose, with intervals from its profile.

Given the ED50 and the slope, the curve is linear in its level and its greatest effect, so a grid of
those two is one matrix product. Few doses say little of either, and χ² is then a poor guide to the
profile. Its critical value is simulated instead, from the best curve at each of several ED50s.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from preclin.core.arrays import Array

SLOPES = 0.5, 8.0
REACH = 4.0  # an ED50 that is this many times under the lowest dose is only known to be under it
PLAUSIBLE = 16.0  # the excess χ² within which the second, finer grid is laid
NODES = slice(None, None, 5)  # of its ED50s, where the critical value is simulated
DRAWS = 512
LEVEL = 0.95
ONE_SIDED = 0.965  # for a lower bound above the doses; a false plateau takes the rest of the 5%
NORMAL = special.ndtri((1 + LEVEL) / 2)


def share(dose: Array, ed50: Array, slope: Array) -> Array:
    """Of the greatest effect, on a new last axis of doses. `ed50` and `slope` are logarithms."""
    with np.errstate(divide="ignore"):
        return special.expit(np.exp(slope)[..., None] * (np.log(dose) - ed50[..., None]))


@dataclass(frozen=True)
class Hill:
    """Independent means at rising doses from 0, fitted on a grid of log `ed50s` and log `slopes`."""

    dose: Array
    mean: Array
    se: Array
    ed50s: Array
    slopes: Array

    @classmethod
    def of(cls, dose: Array, mean: Array, se: Array) -> "Hill":
        low, high = np.log([dose[1] / REACH, dose[-1] * 2])
        beyond = np.array([0.3, 0.7, 1.2, 2, 4, 8])
        ed50s = np.r_[low - beyond[::-1], np.linspace(low, high, 120), high + beyond]
        wide = cls(dose, mean, se, ed50s, np.log(np.geomspace(*SLOPES, 25)))
        near = np.nonzero(wide.excess < PLAUSIBLE)
        finer = _around(ed50s, near[0], 61), _around(wide.slopes, near[1], 13)
        return cls(dose, mean, se, *finer)

    @cached_property
    def _weight(self) -> Array:
        return self.se**-2 / (self.se**-2).sum()

    @cached_property
    def _shapes(self) -> tuple[Array, Array, Array]:
        """(ED50s, slopes, …): each curve's mean share, and its length and direction about that."""
        shares = share(self.dose, self.ed50s[:, None], self.slopes)
        centre = shares @ self._weight
        centred = (shares - centre[..., None]) / self.se
        length = np.linalg.norm(centred, axis=-1)
        return centre, length, centred / length[..., None]

    @cached_property
    def _scores(self) -> Array:
        """(ED50s, slopes): each curve's effect over its standard error. Its square is χ² explained."""
        return self._shapes[2] @ (self.mean / self.se)

    @cached_property
    def excess(self) -> Array:
        """(ED50s, slopes): χ² above that of the best curve."""
        return (self._scores**2).max() - self._scores**2

    @property
    def misfit(self) -> float:
        """The best curve's χ²."""
        total = (((self.mean - self.mean @ self._weight) / self.se) ** 2).sum()
        return float(max(total - (self._scores**2).max(), 0))

    def ed50(self, critical: float, rng: np.random.Generator) -> tuple[float, float, float]:
        """With its bounds. `critical` is Student's, for the df of the standard errors.

        A plateau beyond the doses is not seen, so a bound beyond them is open.
        """
        profile = self.excess.min(axis=1)
        below, above = (
            np.sqrt(profile) - np.interp(self.ed50s, self.ed50s[NODES], root) * critical / NORMAL
            for root in self._critical(rng)
        )
        lower, upper = np.exp([_span(self.ed50s, below)[0], _span(self.ed50s, above)[1]])
        lower = lower if lower > self.dose[1] / REACH else -np.inf
        upper = upper if upper < self.dose[-1] else np.inf
        best = np.exp(self.ed50s[profile.argmin()])
        bounded = np.isfinite(lower) or np.isfinite(upper)
        return self._if_tried(best) if bounded else np.nan, lower, upper

    def _if_tried(self, dose: float) -> float:
        return dose if self.dose[1] <= dose <= self.dose[-1] else np.nan

    def _critical(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """At each node, the root of the critical χ² for the lower bound; and for the upper.

        Above the top dose the upper bound is open, so the lower one is tested by itself.
        """
        directions = self._shapes[2].astype(np.float32)
        # Mirrored, orthogonal draws have the right mean and variance, so that few are enough.
        half = np.linalg.qr(rng.standard_normal((DRAWS // 2, len(self.dose))))[0]
        noise = directions @ (np.r_[half, -half].T * np.sqrt(DRAWS / 2)).astype(np.float32)
        excess, too_high = [], []
        for node in np.arange(len(self.ed50s))[NODES]:
            best = node, abs(self._scores[node]).argmax()
            truth = directions @ directions[best] * np.float32(abs(self._scores[best]))
            explained = (noise + truth[..., None]).max(axis=1) ** 2  # (ED50s, draws)
            excess.append(explained.max(axis=0) - explained[node])
            too_high.append(explained.argmax(axis=0) >= node)
        roots = np.sqrt(excess)
        both = np.quantile(roots, LEVEL, axis=1)
        lower = np.minimum(np.quantile(roots * too_high, ONE_SIDED, axis=1), both)
        return np.where(self.ed50s[NODES] > np.log(self.dose[-1]), lower, both), both

    def band(self, dose: Array, critical: float) -> tuple[Array, Array, Array]:
        """The best curve at each dose, and the least and the most that the profile allows there."""
        near = np.nonzero(self.excess < critical**2)
        centre, length, _ = (part[near][:, None] for part in self._shapes)
        away = (share(dose, self.ed50s[near[0]], self.slopes[near[1]]) - centre) / length
        curves = self.mean @ self._weight + self._scores[near][:, None] * away
        room = critical**2 - self.excess[near][:, None]
        margin = np.sqrt(room * (1 / (self.se**-2).sum() + away**2))
        return curves[room.argmax()], (curves - margin).min(axis=0), (curves + margin).max(axis=0)

    def zero(self, critical: float) -> tuple[float, float, float]:
        """The dose at which a falling curve reaches 0, with bounds that are open beyond the doses."""
        doses = np.log(np.geomspace(self.dose[1] / REACH, self.dose[-1], 120))
        best, lower, upper = (
            np.exp(_span(doses, curve)[0]) if curve.min() <= 0 else np.inf
            for curve in self.band(np.exp(doses), critical)
        )
        lower = min(lower, self.dose[-1]) if lower > np.exp(doses[0]) else -np.inf
        return self._if_tried(best), lower, max(upper, self.dose[1])


def _around(grid: Array, near: Array, points: int) -> Array:
    """A finer grid, from the point before the first of the places `near` to that after the last."""
    return np.interp(
        np.linspace(near.min() - 1, near.max() + 1, points), np.arange(len(grid)), grid
    )


def _span(x: Array, y: Array) -> Array:
    """The first and the last `x` at which the broken line through `y` is at most 0."""
    first, last = np.flatnonzero(y <= 0)[[0, -1]]
    sides = [first, max(first - 1, 0)], [last, min(last + 1, len(x) - 1)]
    return np.array([np.interp(0, y[side], x[side]) for side in sides])
