"""Profile likelihoods and their confidence sets, for many problems at once.

`profile` turns any curve of likelihood-ratio statistics into sets, which may be open or in pieces.
A model that can refit itself with one parameter held hands its own curve to it. Any other gives
its deviance (−2 log-likelihood) to `profile_parameters`, which does the refitting::

    found = profile_parameters(deviance, best, scale=se, limits=(low, high))
    found.lower, found.upper, found.verdict(0), found.pieces(0)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from preclin.core.arrays import Array
from preclin.inference.search import descend
from preclin.numerics.differences import Curve

CHI_SQUARE = 3.841458820694124  # the 95% point on one degree of freedom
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
    deviance: Curve,
    optimum: Array,
    *,
    scale: Any,
    limits: tuple[Any, Any],
    parameters: Sequence[int] | None = None,
    elsewhere: Array | None = None,
    points: int = 10,
    tolerance: float = 1e-4,
) -> Profiles:
    """Profile each of `parameters` (by default all), refitting the others within their limits.

    `deviance(x, fits)` gives −2 log-likelihood at the rows of `x`, for the data sets
    with those indexes. `optimum` is (data sets, all parameters), and the settings, which are
    those of `profile`, broadcast to that shape. The result runs through the parameters of the
    first data set, then of the second. A negative `statistic` means that `optimum` was not one.
    A looser `tolerance` also lets each refit stop sooner.

    Refits follow the optimum's own ridge. Each end is also tried from the starts `elsewhere`
    (starts, all parameters), and is moved outward if another ridge is lower there.
    """
    optimum = np.atleast_2d(optimum).astype(float)
    chosen = list(range(optimum.shape[1]) if parameters is None else parameters)
    scale, low, high = (np.broadcast_to(a, optimum.shape) for a in (scale, *limits))
    curve = _Refit(deviance, optimum, chosen, (low, high), min(100 * tolerance**2, 1e-3))
    estimate, scale, low, high = (a[:, chosen].ravel() for a in (optimum, scale, low, high))
    settings: Any = {"scale": scale, "limits": (low, high), "points": points}
    scan = partial(profile, curve, estimate, outward=True, tolerance=tolerance, **settings)
    found = scan()
    return scan() if elsewhere is not None and curve.finds_lower(found.edges, elsewhere) else found


class _Refit:
    """The curve of a deviance. A fit starts from the nearest earlier ones on either side.

    Those may lie on different ridges, and the higher alone would cut an interval short.
    """

    def __init__(
        self,
        deviance: Curve,
        optimum: Array,
        chosen: list[int],
        limits: tuple[Array, Array],
        gain: float,
    ) -> None:
        self.deviance, self.limits, self.gain = deviance, limits, gain
        self.fit = np.repeat(np.arange(len(optimum)), len(chosen))
        self.held = np.tile(chosen, len(optimum))
        self.least = deviance(optimum, np.arange(len(optimum)))[self.fit]
        self.solved = [[start] for start in optimum[self.fit]]
        self.known: list[dict[float, float]] = [{} for _ in self.fit]

    def __call__(self, values: Array, problems: Array) -> Array:
        jobs = [*zip(problems.tolist(), values.tolist(), strict=True)]
        if new := [(problem, value) for problem, value in jobs if value not in self.known[problem]]:
            fits = self._best(new, [self._beside(*job) for job in new], near=True)
            for (problem, value), statistic, x in zip(new, *fits, strict=True):
                self.known[problem][value] = statistic
                self.solved[problem] += [x] if np.isfinite(statistic) else []
        return np.array([self.known[problem][value] for problem, value in jobs])

    def finds_lower(self, edges: Array, starts: Array) -> bool:
        """Whether a fit from these starts is well inside an edge. Its problem then begins again."""
        jobs = [(int(problem), edges[problem, i]) for problem, i in np.argwhere(np.isfinite(edges))]
        if not jobs:
            return False
        statistic, x = self._best(jobs, [starts] * len(jobs), near=False)
        lower = np.flatnonzero(statistic < CHI_SQUARE - 0.1)
        for problem in {jobs[job][0] for job in lower}:
            self.known[problem].clear()
            self.solved[problem][1:] = [x[job] for job in lower if jobs[job][0] == problem]
        return bool(lower.size)

    def _best(self, jobs: list[tuple[int, float]], starts: Any, near: bool) -> tuple[Array, Array]:
        """For each problem and held value: the least statistic from its starts, and where that is."""
        problem, value = map(np.array, zip(*jobs, strict=True))
        job = np.repeat(np.arange(len(jobs)), [len(own) for own in starts])
        fit, start = self.fit[problem[job]], np.vstack(starts)
        held = self.held[problem[job], None] == np.arange(start.shape[1])
        lower, upper = (np.where(held, value[job, None], limit[fit]) for limit in self.limits)
        ended = descend(lambda x, i: self.deviance(x, fit[i]), lower, upper, start, self.gain, near)
        best = np.lexsort((ended.value, job))[np.searchsorted(job, np.arange(len(jobs)))]
        return ended.value[best] - self.least[problem], ended.x[best]

    def _beside(self, problem: int, value: float) -> list[Array]:
        held = self.held[problem]
        ordered = sorted(self.solved[problem], key=lambda x: x[held])
        place = sum(x[held] < value for x in ordered)
        return ordered[max(place - 1, 0) : place + 1]
