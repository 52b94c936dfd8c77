"""The maximum of a likelihood in a box: a wide random search, then BFGS from its best points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array
from preclin.inference.profile import Curve, with_gradient
from preclin.numerics.optimise import minimise


@dataclass(frozen=True)
class LocalMaxima:
    """Where each problem's starts ended, the highest first."""

    x: Array  # (problems, starts, parameters)
    log_likelihood: Array  # (problems, restarts)


def search(
    log_likelihood: Curve,
    lower: Array,
    upper: Array,
    guesses: Array,
    rng: np.random.Generator,
    *,
    samples: int = 512,
    restarts: int = 4,
    tolerance: float = 1e-7,
) -> LocalMaxima:
    """Maximise from every guess, and from the `restarts` best of `samples` points in the box.

    `log_likelihood(x, problems)` takes (sets, parameters) and each set's problem. The limits are
    (problems, parameters), and hold a parameter where they are equal. `guesses` is (problems or 1,
    guesses, parameters).
    """
    lower, upper = np.atleast_2d(lower, upper)
    problems, size = lower.shape
    middle, half = (upper + lower) / 2, (upper - lower) / 2
    starts = np.broadcast_to(guesses, (problems, guesses.shape[-2], size))
    if restarts:
        points = middle[:, None] + half[:, None] * rng.uniform(-1, 1, (problems, samples, size))
        values = [log_likelihood(block, np.full(samples, i)) for i, block in enumerate(points)]
        best = np.argsort(-np.array(values), axis=1)[:, :restarts, None]
        starts = np.hstack([starts, np.take_along_axis(points, best, axis=1)])
    problem = np.repeat(np.arange(problems), starts.shape[1])
    middle, half = middle[problem], half[problem]

    # x = middle + half sin(angle) stays in the box, and a peak on a wall is an ordinary one.
    def loss(angle: Array, run: Array) -> Array:
        return -log_likelihood(middle[run] + half[run] * np.sin(angle), problem[run])

    inside = (starts.reshape(-1, size) - middle) / np.where(half > 0, half, np.inf)
    angle = np.arcsin(np.clip(inside, -0.9999, 0.9999))
    inverse = np.eye(size) / np.fmax(curvature(loss, angle, 1e-3), 1)[:, None]
    objective = with_gradient(loss)
    ended = minimise(
        objective, angle, inverse, tolerance=tolerance, longest_step=0.5, evaluations=200
    )
    value = np.nan_to_num(-ended.value, nan=-np.inf, neginf=-np.inf).reshape(problems, -1)
    order = np.arange(problems)[:, None], np.argsort(-value, axis=1, kind="stable")
    x = (middle + half * np.sin(ended.x)).reshape(problems, -1, size)
    return LocalMaxima(x[order], value[order])


def curvature(function: Curve, x: Array, step: float) -> Array:
    """The size of the second derivative along each parameter at the rows of `x`; NaN if unknown."""
    each = step * np.eye(x.shape[1])
    moves = np.vstack([np.zeros(x.shape[1]), each, -each])
    rows = np.repeat(np.arange(len(x)), len(moves))
    found = function((x[:, None] + moves).reshape(-1, x.shape[1]), rows).reshape(len(x), -1)
    centre, up, down = np.split(np.where(np.isfinite(found), found, np.nan), [1, x.shape[1] + 1], 1)
    return abs(up + down - 2 * centre) / step**2


def one_problem(function: Callable[[Array], Array]) -> Curve:
    return lambda x, _: function(x)
