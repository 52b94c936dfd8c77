"""Profile likelihoods and their confidence sets, for many problems at once.

`profile` turns any curve of likelihood-ratio statistics into sets, which may be open or in pieces.
A model that can refit itself with one parameter held hands its own curve to it. Any other gives
its deviance (−2 log-likelihood) to `profile_parameters`, which does the refitting::

    found = profile_parameters(with_gradient(deviance), best, scale=se, limits=(low, high))
    found.lower, found.upper, found.verdict(0), found.pieces(0)
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from preclin.core.arrays import Array
from preclin.numerics.optimise import Objective, minimise

CHI_SQUARE = 3.841458820694124  # the 95% point on one degree of freedom
Curve = Callable[[Array, Array], Array]
Verdict = Literal["identified", "bounded on one side", "not identified"]


@dataclass(frozen=True)
class Profiles:
    """One profile and one confidence set for each problem.

    `values` and `statistic` (problems, points) trace the profiles. `edges` (problems, points + 1)
    holds the ends of each set's pieces in order, with NaN between them. `unlimited` (problems, 2)
    says whether the set runs to the lower and to the upper limit of the search.
    """

    estimate: Array
    threshold: Array
    values: Array
    statistic: Array
    edges: Array
    unlimited: Array

    @property
    def lower(self) -> Array:
        """The least value in each set; −inf where it is open."""
        return np.fmin.reduce(self.edges, axis=1)

    @property
    def upper(self) -> Array:
        return np.fmax.reduce(self.edges, axis=1)

    def pieces(self, problem: int) -> list[tuple[float, float]]:
        ends = self.edges[problem][~np.isnan(self.edges[problem])].tolist()
        return list(zip(ends[::2], ends[1::2], strict=True))

    def verdict(self, problem: int) -> Verdict:
        """Practical identifiability: on how many sides the data, not a limit, end the set."""
        verdicts: tuple[Verdict, ...] = ("identified", "bounded on one side", "not identified")
        return verdicts[int(self.unlimited[problem].sum())]


def profile(
    curve: Curve,
    estimate: Array,
    *,
    scale: Any,
    limits: tuple[Any, Any],
    threshold: Any = CHI_SQUARE,
    points: int = 10,
    outward: bool = False,
    tolerance: float = 1e-5,
) -> Profiles:
    """The sets {value: curve(value) ≤ threshold}. Settings are numbers or (problems,) arrays.

    Parameters
    ----------
    curve
        `curve(values, problems)` takes two flat arrays and gives twice the log-likelihood that
        each problem loses when it is held at its value. NaN counts as outside the set.
    estimate
        (problems,) where each curve is 0.
    scale
        About a standard error. The scan's steps start near this size and grow to reach the limits.
    limits
        How far to search, finite. A set that reaches a limit is open there, and its end is ±inf.
    points
        Scanned on each side. A piece or a gap that falls between two of them is missed.
    outward
        Ask for the scan a step at a time, for a curve that starts each fit from an earlier one.
    tolerance
        On the square root of the statistic at an end, so roughly in standard errors.
    """
    estimate = np.asarray(estimate, dtype=float)
    scale, threshold, low, high = (
        np.broadcast_to(a, estimate.shape) for a in (scale, threshold, *limits)
    )
    reach = np.maximum(np.stack([estimate - low, high - estimate]), 0)[..., None]
    steps = np.arcsinh(reach / scale[:, None]) * np.arange(1, points + 1) / points
    down, up = np.minimum(scale[:, None] * np.sinh(steps), reach)
    values = estimate[:, None] + np.hstack([-down[:, ::-1], np.zeros((len(estimate), 1)), up])
    statistic = np.zeros_like(values)
    rings = [[points - step, points + step] for step in range(1, points + 1)]
    for columns in rings if outward else [np.ravel(rings).tolist()]:
        problems = np.repeat(np.arange(len(estimate)), len(columns))
        found = curve(values[:, columns].ravel(), problems)
        statistic[:, columns] = found.reshape(-1, len(columns))

    excess = _excess(statistic, threshold[:, None])
    inside = excess <= 0
    edges = np.full((len(estimate), 2 * points + 2), np.nan)
    edges[:, [0, -1]] = np.where(inside[:, [0, -1]], [-np.inf, np.inf], np.nan)
    which, left = np.nonzero(inside[:, 1:] != inside[:, :-1])
    ends = which, np.stack([left, left + 1])
    edges[which, left + 1] = _crossings(
        lambda at, i: _excess(curve(at, which[i]), threshold[which[i]]),
        values[ends],
        excess[ends],
        tolerance,
    )
    return Profiles(estimate, threshold, values, statistic, edges, inside[:, [0, -1]])


def _excess(statistic: Array, threshold: Array) -> Array:
    """On the square-root scale a profile is nearly straight, so secants find its ends quickly."""
    return np.sqrt(np.fmin(np.maximum(statistic, 0), 100 * threshold)) - np.sqrt(threshold)


def _crossings(excess: Curve, brackets: Array, heights: Array, tolerance: float) -> Array:
    """A root in each bracket, by Anderson and Björck's false position."""
    (a, b), (at_a, at_b) = brackets, heights
    roots, going = np.empty(len(a)), np.arange(len(a))
    narrow = 1e-4 * tolerance * abs(b - a)
    for step in range(60):
        if not len(going):
            break
        # Bisecting now and then gets past a jump or a plateau.
        bisect = step >= 5 and step % 2 == 1
        new = (a + b) / 2 if bisect else b - at_b * (b - a) / (at_b - at_a)
        at_new = excess(new, going)
        roots[going] = new
        same = (at_new > 0) == (at_b > 0)
        shrink = 1 - at_new / np.where(at_b == 0, 1, at_b)
        at_a = np.where(same, at_a * np.where(shrink > 0, shrink, 0.5), at_b)
        a = np.where(same, a, b)
        more = (abs(at_new) > tolerance) & (abs(new - a) > narrow[going])
        going, a, at_a, b, at_b = (v[more] for v in (going, a, at_a, new, at_new))
    return roots


def profile_parameters(
    deviance: Objective,
    optimum: Array,
    *,
    scale: Any,
    limits: tuple[Any, Any],
    parameters: Sequence[int] | None = None,
    points: int = 10,
    tolerance: float = 1e-4,
) -> Profiles:
    """Profile each of `parameters` (by default all), refitting the others within their limits.

    `deviance(x, fits)` gives −2 log-likelihood and its gradient at the rows of `x`, for the data
    sets with those indexes. `optimum` is (data sets, all parameters), and the settings, which are
    those of `profile`, broadcast to that shape. The result runs through the parameters of the
    first data set, then of the second. A negative `statistic` means that `optimum` was not one.
    A looser `tolerance` also lets each refit stop sooner.
    """
    optimum = np.atleast_2d(optimum).astype(float)
    chosen = list(range(optimum.shape[1]) if parameters is None else parameters)
    scale, low, high = (np.broadcast_to(a, optimum.shape) for a in (scale, *limits))
    curve = _Refit(deviance, optimum, chosen, scale, (low, high), 100 * tolerance**2)
    estimate, scale, low, high = (a[:, chosen].ravel() for a in (optimum, scale, low, high))
    return profile(
        curve,
        estimate,
        scale=scale,
        limits=(low, high),
        points=points,
        outward=True,
        tolerance=tolerance,
    )


class _Refit:
    """The curve of a deviance. Each fit starts from the nearest one that its problem has had."""

    def __init__(
        self,
        deviance: Objective,
        optimum: Array,
        chosen: list[int],
        scale: Array,
        limits: tuple[Array, Array],
        gain: float,
    ) -> None:
        self.deviance, self.gain = deviance, min(gain, 1e-3)
        self.fit = np.repeat(np.arange(len(optimum)), len(chosen))
        self.held = np.tile(chosen, len(optimum))
        self.least = deviance(optimum, np.arange(len(optimum)))[0][self.fit]
        self.scale, self.low, self.high = (a[self.fit] for a in (scale, *limits))
        self.solved = [[start] for start in optimum[self.fit]]

    def __call__(self, values: Array, problems: Array) -> Array:
        held = self.held[problems, None] == np.arange(self.low.shape[1])
        start = np.array([self._nearest(*job) for job in zip(problems, values, strict=True)])
        # x = middle + half sin(angle) stays within the limits, and can rest on one.
        half = (self.high - self.low)[problems] / 2
        middle = self.low[problems] + half
        unit = np.minimum(self.scale[problems] / half, 1)
        margin = 1 - 0.02 * unit  # a start on a limit could not leave it
        angle = np.arcsin(np.clip((start - middle) / half, -margin, margin))

        def place(u: Array, i: Array) -> Array:
            return np.where(held[i], values[i, None], middle[i] + half[i] * np.sin(u * unit[i]))

        def objective(u: Array, i: Array) -> tuple[Array, Array]:
            value, gradient = self.deviance(place(u, i), self.fit[problems[i]])
            return value, np.where(held[i], 0, gradient * half[i] * unit[i] * np.cos(u * unit[i]))

        guess = np.eye(held.shape[1]) / 2
        ended = minimise(objective, angle / unit, guess, tolerance=self.gain, longest_step=50)
        solutions = place(ended.x, np.arange(len(values)))
        for job in np.flatnonzero(np.isfinite(ended.value)):
            self.solved[problems[job]].append(solutions[job])
        return ended.value - self.least[problems]

    def _nearest(self, problem: int, value: float) -> Array:
        return min(self.solved[problem], key=lambda x: abs(x[self.held[problem]] - value))


def with_gradient(function: Curve, step: Any = 1e-5) -> Objective:
    """Add central differences to `function(x, fits)`, in one call. `step` may differ by parameter."""

    def objective(x: Array, fits: Array) -> tuple[Array, Array]:
        size = x.shape[1]
        moves = np.vstack([np.zeros(size), np.eye(size) * step, -np.eye(size) * step])
        found = function((x[:, None] + moves).reshape(-1, size), np.repeat(fits, len(moves)))
        value, up, down = np.split(found.reshape(len(x), -1), [1, size + 1], axis=1)
        return value[:, 0], (up - down) / (2 * step)

    return objective
