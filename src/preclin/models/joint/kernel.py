"""Each mouse's chance of its fate, averaged over the curves that its readings allow.

The curve's coefficients are turned so that the first is its height at the end, where the hazard
matters most. That axis gets most of the nodes. On the grid the hazard at each time is a product of
one factor an axis, which saves nearly all the exponentials.
"""

import math

import numpy as np

from preclin.core.arrays import Array
from preclin.numerics.compiled import compiled

JITTER = 1e-9  # keeps the root of a singular covariance invertible
MOST_EXPONENT = 200.0
FAST = {"contract", "reassoc", "arcp", "nsz"}  # sums may be reordered; NaN stays NaN
kernel = compiled(fastmath=FAST, error_model="numpy")


@kernel
def _root(covariance: Array, end: Array, root: Array) -> None:
    """The Cholesky factor of the covariance of (height at the end, rates)."""
    size = len(end)
    root[:] = 0.0
    for i in range(size):
        for j in range(size):
            root[0, 0] += end[i] * covariance[i, j] * end[j]
            if i:
                root[i, 0] += covariance[i, j] * end[j]
                if 0 < j <= i:
                    root[i, j] = covariance[i, j]
    for j in range(size):
        for i in range(j, size):
            for k in range(j):
                root[i, j] -= root[i, k] * root[j, k]
        root[j, j] = math.sqrt(max(root[j, j], 0.0) + JITTER)
        for i in range(j + 1, size):
            root[i, j] /= root[j, j]


@kernel
def _through_root(root: Array, end: Array, by_root: Array, work: Array, out: Array) -> None:
    """From a derivative in `_root`'s factor L to the symmetric one in its covariance."""
    size = len(end)
    for i in range(size):  # half the lower triangle of L'·by_root, mirrored
        for j in range(i + 1):
            total = 0.0
            for k in range(i, size):
                total += root[k, i] * by_root[k, j]
            out[i, j] = out[j, i] = total / 2
    for _ in range(2):  # on each side: solve with L', then undo the turn
        for j in range(size):
            for i in range(size - 1, -1, -1):
                for k in range(i + 1, size):
                    out[i, j] -= root[k, i] * out[k, j]
                out[i, j] /= root[i, i]
            for i in range(size):
                work[j, i] = out[i, j] + (end[i] * out[0, j] if i else 0.0)
        for i in range(size):
            for j in range(size):
                out[i, j] = work[i, j]


@kernel
def _ratios(mean: Array, end: Array, column: Array, alpha: float, times: int, out: Array) -> float:
    """Fill `out` with exp(α·m) on the mean curve, and return that curve's last height."""
    last = 0.0
    for r in range(len(end)):
        last += end[r] * mean[r]
    for n in range(times):
        height = last
        for r in range(1, len(end)):
            height += column[r, n] * mean[r]
        out[n] = math.exp(alpha * height)
    return last


@kernel
def _factors(
    column: Array, root: Array, alpha: float, axis: int, points: Array, times: int, out: Array
) -> None:
    """What each point of one axis multiplies the hazard by. The points are symmetric about 0."""
    last = len(points) - 1
    for n in range(times):
        loading = 0.0
        for r in range(axis, len(root)):
            loading += alpha * column[r, n] * root[r, axis]
        for a in range((last + 1) // 2):
            out[a, n] = math.exp(min(max(points[a] * loading, -MOST_EXPONENT), MOST_EXPONENT))
            out[last - a, n] = 1 / out[a, n]
    if last % 2 == 0:
        out[last // 2, :times] = 1.0


@kernel
def _tilt(
    first: Array, others: Array, hazard: Array, times: int, pull: float, grid: tuple, share: Array
) -> float:
    """Fill `share` with each node's part of the mean, and return the log of that mean."""
    points, log_weights, _, _, other_log_weights = grid
    most = -np.inf
    for b in range(len(others)):
        for a in range(len(first)):
            cumulative = 0.0
            for n in range(times):
                cumulative += hazard[n] * first[a, n] * others[b, n]
            share[b, a] = log_weights[a] + other_log_weights[b] + pull * points[a] - cumulative
            most = max(most, share[b, a])
    total = 0.0
    for b in range(len(others)):
        for a in range(len(first)):
            gap = share[b, a] - most
            share[b, a] = 0.0 if gap < -32 else math.exp(gap)
            total += share[b, a]
    share *= 1 / total
    return most + math.log(total)


@kernel
def _expect(
    first: Array, others: Array, share: Array, times: int, grid: tuple, work: Array, out: Array
) -> float:
    """The tilted mean of each time's factor, alone and times each axis; and of the first axis."""
    points, _, other_points, index, _ = grid
    out[:] = 0.0
    centre = 0.0
    for b in range(len(others)):
        work[:] = 0.0
        for a in range(len(first)):
            plain, moved = share[b, a], share[b, a] * points[a]
            centre += moved
            if plain:
                for n in range(times):
                    work[0, n] += plain * first[a, n]
                    work[1, n] += moved * first[a, n]
        for n in range(times):
            work[0, n] *= others[b, n]
            out[0, n] += work[0, n]
            out[1, n] += work[1, n] * others[b, n]
        for axis in range(index.shape[1]):
            point = other_points[index[b, axis]]
            for n in range(times):
                out[2 + axis, n] += point * work[0, n]
    return centre


@kernel
def _combine(factors: Array, index: Array, times: int, out: Array) -> None:
    for b in range(len(index)):
        for n in range(times):
            out[b, n] = factors[0, index[b, 0], n]
        for axis in range(1, index.shape[1]):
            for n in range(times):
                out[b, n] *= factors[axis, index[b, axis], n]


@kernel
def _slopes(
    event: float,
    centre: float,
    hazard: Array,
    expected: Array,
    column: Array,
    times: int,
    out: Array,
) -> None:
    """The term's derivatives in α·[turned mean, root], in the lower triangle of the root."""
    for r in range(len(out)):
        for place in range(r + 2):
            total = 0.0
            for n in range(times):
                total -= hazard[n] * expected[place, n] * column[r, n]
            out[r, place] = total
    out[0, 0] += event
    out[0, 1] += event * centre


@kernel
def fate_terms(
    mean: Array, covariance: Array, alpha: Array, weights: Array, course: tuple, grid: tuple
) -> tuple[Array, Array, Array, Array, Array]:
    """log E[exp(d·α·m(T) − Σ weight·exp(α·m(t)))] for each mouse, and its derivatives.

    Parameters
    ----------
    mean, covariance : (mice, size), (mice, size, size)
        Of the coefficients of m.
    weights : (mice, times)
        The quadrature weight times the baseline hazard.
    course
        d (mice,); how many of the times each mouse has; its curve's columns at the end (mice, size);
        and at each time less those at the end (mice, size, times), with 1 for the first column.
    grid
        The first axis's points and log weights; the other axes' points, the index into them of each
        node, and its log weight.

    Returns the terms and their derivatives in `mean`, `covariance`, `alpha` and `weights`.
    """
    events, counts, ends, columns = course
    (mice, size), most = mean.shape, weights.shape[1]
    terms, by_alpha, by_weights = np.zeros(mice), np.zeros(mice), np.zeros((mice, most))
    by_mean, by_covariance = np.zeros((mice, size)), np.zeros((mice, size, size))
    root, by_root, square = np.empty((size, size)), np.zeros((size, size)), np.empty((size, size))
    first, factors = np.empty((len(grid[0]), most)), np.empty((size - 1, len(grid[2]), most))
    others, share = np.empty((len(grid[3]), most)), np.empty((len(grid[3]), len(first)))
    ratio, hazard, slopes = np.empty(most), np.empty(most), np.empty((size, size + 1))
    expected, work = np.empty((size + 1, most)), np.empty((2, most))
    for i in range(mice):
        times, end, column, a = counts[i], ends[i], columns[i], alpha[i]
        if not times:
            continue
        _root(covariance[i], end, root)
        last = _ratios(mean[i], end, column, a, times, ratio)
        for n in range(times):
            hazard[n] = weights[i, n] * ratio[n]
        _factors(column, root, a, 0, grid[0], times, first)
        for axis in range(1, size):
            _factors(column, root, a, axis, grid[2], times, factors[axis - 1])
        _combine(factors, grid[3], times, others)
        pull = events[i] * a
        terms[i] = pull * last + _tilt(first, others, hazard, times, pull * root[0, 0], grid, share)
        centre = _expect(first, others, share, times, grid, work, expected)
        _slopes(events[i], centre, hazard, expected, column, times, slopes)
        # α only multiplies the turned mean and the root, so its derivative follows from theirs.
        for r in range(size):
            by_mean[i, r] = a * (slopes[r, 0] + (slopes[0, 0] * end[r] if r else 0.0))
            by_alpha[i] += slopes[r, 0] * (mean[i, r] if r else last)
            for axis in range(r + 1):
                by_root[r, axis] = a * slopes[r, axis + 1]
                by_alpha[i] += slopes[r, axis + 1] * root[r, axis]
        for n in range(times):
            by_weights[i, n] = -ratio[n] * expected[0, n]
        _through_root(root, end, by_root, square, by_covariance[i])
    return terms, by_mean, by_covariance, by_alpha, by_weights
