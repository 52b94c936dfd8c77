"""The maximum of a likelihood in a box: a wide random search, then BFGS from its best points."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from preclin.core.arrays import Array
from preclin.numerics.differences import Curve, hessian, with_gradient
from preclin.numerics.optimise import Optimum, minimise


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

    def loss(x: Array, run: Array) -> Array:
        return -log_likelihood(x, problem[run])

    ended = descend(loss, lower[problem], upper[problem], starts.reshape(-1, size), tolerance)
    value = np.nan_to_num(-ended.value, nan=-np.inf, neginf=-np.inf).reshape(problems, -1)
    order = np.arange(problems)[:, None], np.argsort(-value, axis=1, kind="stable")
    return LocalMaxima(ended.x.reshape(problems, -1, size)[order], value[order])


def descend(
    loss: Curve, lower: Array, upper: Array, start: Array, tolerance: float, near: bool = False
) -> Optimum:
    """Minimise from each row of `start` within its limits, which hold a parameter if they are equal.

    Only `near` a minimum does the whole curvature make a better first step than its diagonal.
    """
    middle, half = (upper + lower) / 2, (upper - lower) / 2

    # x = middle + half sin(angle) stays in the box, and a minimum on a wall is an ordinary one.
    def of_angle(angle: Array, run: Array) -> Array:
        return loss(middle[run] + half[run] * np.sin(angle), run)

    inside = (start - middle) / np.where(half > 0, half, np.inf)
    angle = np.arcsin(np.clip(inside, -0.9999, 0.9999))  # a start on a wall could not leave it
    bend = np.nan_to_num(hessian(of_angle, angle, 1e-4 if near else 1e-3, mixed=near))
    values, axes = np.linalg.eigh(bend)
    inverse = (axes / np.maximum(abs(values), 1)[:, None]) @ axes.mT
    # A difference spans a tiny share of a standard error, however small that is.
    steps = 1e-5 / np.sqrt(np.maximum(abs(np.einsum("rii->ri", bend)), 100)) * (half > 0)
    objective = with_gradient(of_angle, steps)
    ended = minimise(
        objective, angle, inverse, tolerance=tolerance, longest_step=0.5, evaluations=200
    )
    return replace(ended, x=middle + half * np.sin(ended.x))


def one_problem(function: Callable[[Array], Array]) -> Curve:
    return lambda x, _: function(x)
