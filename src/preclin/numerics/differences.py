"""Derivatives by differencing, with the nudged problems evaluated in batches."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from preclin.numerics.optimise import Objective

Curve = Callable[[NDArray, NDArray], NDArray]  # of points, and the problem that each belongs to
BATCH_NUMBERS = 2e5  # a batch with larger arrays than this gains nothing and leaves the cache


def jacobian(function: Curve, x: NDArray, step: float, weight: int) -> NDArray:
    """Forward differences (problems, parameters, outputs) at `x` (problems, parameters).

    `function(x, problems)` gives the outputs at `x` of the problems with those indexes. `weight` is
    about how many numbers one problem's largest array holds.
    """
    count, size = x.shape
    points = (x[:, None] + step * np.eye(size + 1, size, -1)).reshape(-1, size)
    problems = np.repeat(np.arange(count), size + 1)
    batch = max(int(BATCH_NUMBERS // weight), 1)
    parts = [slice(first, first + batch) for first in range(0, len(points), batch)]
    values = np.concatenate([function(points[part], problems[part]) for part in parts])
    values = values.reshape(count, size + 1, -1)
    return (values[:, 1:] - values[:, :1]) / step


def hessian(function: Curve, x: NDArray, step: float, mixed: bool = True) -> NDArray:
    """Second derivatives (problems, parameters, parameters) at the rows of `x`; NaN if unknown.

    Unless the `mixed` ones are wanted, they are left at 0.
    """
    count, size = x.shape
    each = np.eye(size)
    i, j = np.triu_indices(size, 1 if mixed else size)
    moves = np.vstack([each, each[i] + each[j]])
    points = x[:, None] + step * np.vstack([np.zeros(size), moves, -moves])
    found = function(points.reshape(-1, size), np.repeat(np.arange(count), points.shape[1]))
    found = np.where(np.isfinite(found), found, np.nan).reshape(count, -1)
    bend = (found[:, 1:] - found[:, :1]).reshape(count, 2, -1).sum(axis=1)
    matrix = np.zeros((count, size, size))
    matrix[:, range(size), range(size)] = bend[:, :size]
    matrix[:, i, j] = matrix[:, j, i] = (bend[:, size:] - bend[:, i] - bend[:, j]) / 2
    return matrix / (step * step)


def with_gradient(function: Curve, steps: NDArray) -> Objective:
    """Add forward differences, in one call. Among `steps` (problems, parameters), 0 holds one."""

    def objective(x: NDArray, problems: NDArray) -> tuple[NDArray, NDArray]:
        own, gradient = steps[problems], np.zeros(x.shape)
        moved = rows, columns = np.nonzero(own)
        points = x[rows]
        points[np.arange(len(rows)), columns] += own[moved]
        found = function(np.concatenate([x, points]), np.concatenate([problems, problems[rows]]))
        gradient[moved] = (found[len(x) :] - found[rows]) / own[moved]
        return found[: len(x)], gradient

    return objective
