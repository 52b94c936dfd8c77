"""Exact distributions, in which relatives resemble each other: from one founder's generating function.

That function solves a backward equation in the time left, so a schedule is run in reverse.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.models.branching.cells import Continuous, TwoState
from preclin.models.branching.distribution import Founders
from preclin.models.branching.schedule import Schedule
from preclin.numerics.compiled import compiled

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()
_FOUNDERS = np.polynomial.hermite_e.hermegauss(40)
MOST_POINTS = 2**15  # of the unit circle


def distribution(
    cells: Continuous | TwoState,
    start: float,
    schedule: Schedule,
    days: Array,
    founders: Founders,
    most: int,
) -> Array:
    """(days, most + 1), on as many points as keep larger counts from wrapping around."""
    order = np.argsort(days)

    def founder(z: Array) -> Array:
        arguments = np.array([start]), schedule, days[order], z
        if isinstance(cells, TwoState):
            return two_state_founder(cells, *arguments, step=0.01)[0, 0]
        return continuous_founder(cells, *arguments)[0]

    mean, variance = moments(founder, founders)
    reach = max(most, (mean + 14 * np.sqrt(variance) + 20 * variance / (mean + 1e-9)).max())
    if not reach < MOST_POINTS:
        raise InputError(f"Exact counts are worked out up to {MOST_POINTS:,}. These are larger.")
    found = invert(founder(roots_of_unity(int(reach) + 10)), founders)
    return found[np.argsort(order), : most + 1]


def roots_of_unity(most: int) -> Array:
    """The upper half of enough points of the unit circle to tell the counts up to `most` apart."""
    half = most // 2 + 1
    return np.exp(-1j * np.pi * np.arange(half + 1) / half)


def invert(one: Array, founders: Founders) -> Array:
    """P(count = 0, 1, ...) along the last axis, from a founder's function at `roots_of_unity`.

    Larger counts wrap around, and probabilities under 1e-15 are lost in rounding.
    """
    return np.maximum(np.fft.irfft(founders.generating(one)), 0)


def moments(founder: Callable[[Array], Array], founders: Founders) -> tuple[Array, Array]:
    """A well's mean and variance, from `founder(z)` at one point very near 1."""
    angle = 1e-5
    one = founder(np.array([np.exp(1j * angle)]))[..., 0]
    mean, square = one.imag / angle, 2 * (1 - one.real) / angle**2
    return founders.mean * mean, founders.mean * np.maximum(square - founders.fraction * mean**2, 0)


def _backward(
    schedule: Schedule, days: Array, last: Array, run: Callable[[Array, int, float], Array]
) -> Iterator[Array]:
    """For each of the increasing `days`, the function at day 0 that is `last` on that day."""
    constant = len(schedule.switches(days[-1])) == 0
    function, reached = last, 0.0
    for day in days:
        if not constant:  # else a longer experiment only adds to the one before
            function, reached = last, 0.0
        knots, drugs = schedule.cut(np.array([day - reached]), longest=np.inf)
        for length, drug in zip(np.diff(knots)[::-1], drugs[::-1], strict=True):
            function = run(function, drug, length)
        reached = day
        yield function


def two_state_founder(
    cells: TwoState, starts: Array, schedule: Schedule, days: Array, z: Array, step: float = 0.25
) -> Array:
    """(sets, starts, days, z): the generating function of one founder."""
    intercept, slope = cells.line()
    parts = np.broadcast_arrays(intercept, intercept + slope, *cells.switching())
    rates = np.stack(parts, axis=-1).reshape(-1, 2, 4)
    share = cells.founder_share(starts).reshape(len(rates), -1, 1, 1)
    last = np.tile([z.real, z.imag], (len(rates), 2, 1))

    def run(function: Array, drug: int, length: float) -> Array:
        return _two_state(function, rates[:, drug].copy(), length, step)

    found = np.stack(list(_backward(schedule, days, last, run)), axis=2)
    by_state = found[:, ::2] + 1j * found[:, 1::2]
    return by_state[:, :1] + share * (by_state[:, 1:] - by_state[:, :1])


@compiled(fastmath=True)
def _two_state(function: Array, rates: Array, length: float, step: float) -> Array:
    """Runge-Kutta steps, shorter for the sets whose rates are faster.

    `function` is (sets, 4, z): real and imaginary parts are kept apart, so that the loop vectorises.
    """
    function = function.copy()
    for s in range(len(rates)):
        g0, g1, up, down = rates[s]
        steps = math.ceil(length / step * max(1.0, 3 * abs(g0), 3 * abs(g1), (up + down) / 3))
        h, terms = length / steps, (max(g0, 0), max(-g0, 0), max(g1, 0), max(-g1, 0), up, down)
        a, b, c, d = function[s, 0], function[s, 1], function[s, 2], function[s, 3]
        for _ in range(steps):
            for point in range(len(a)):
                f = a[point], b[point], c[point], d[point]
                k1 = _riccati(f, terms)
                k2 = _riccati(_plus(f, h / 2, k1), terms)
                k3 = _riccati(_plus(f, h / 2, k2), terms)
                k4 = _riccati(_plus(f, h, k3), terms)
                total = _plus(_plus(k1, 1.0, k4), 2.0, _plus(k2, 1.0, k3))
                a[point], b[point], c[point], d[point] = _plus(f, h / 6, total)
    return function


@compiled(fastmath=True, inline="always")
def _plus(f: Any, h: float, k: Any) -> Any:
    return f[0] + h * k[0], f[1] + h * k[1], f[2] + h * k[2], f[3] + h * k[3]


@compiled(fastmath=True, inline="always")
def _riccati(function: Any, terms: Any) -> Any:
    """F' = (F - 1)(birth F - death) + switch (other F - F), for F = a + ib and for F = c + id."""
    a, b, c, d = function
    birth_0, death_0, birth_1, death_1, up, down = terms
    return (
        (a - 1) * (birth_0 * a - death_0) - birth_0 * b * b + up * (c - a),
        b * (birth_0 * (2 * a - 1) - death_0) + up * (d - b),
        (c - 1) * (birth_1 * c - death_1) - birth_1 * d * d + down * (a - c),
        d * (birth_1 * (2 * c - 1) - death_1) + down * (b - d),
    )


def continuous_founder(
    cells: Continuous, starts: Array, schedule: Schedule, days: Array, z: Array, step: float = 0.05
) -> Array:
    """(starts, days, z): the generating function of one founder.

    Strang splitting on a grid of phenotypes: half a step of exact birth and death, a step of
    movement, and the other half.
    """
    wander = cells.phenotypic_noise**2 * min(days[-1], 1 / (2 * cells.adaptation_speed))
    margin = 0.1 + 6 * max(cells.start_sd, math.sqrt(wander))
    low, high = min(0, *starts) - margin, max(1, *starts) + margin
    grid = np.linspace(low, high, round(8 / step) + 1)

    def run(survival: Array, drug: int, length: float) -> Array:
        steps = math.ceil(length / step - 1e-9) or 1
        move = _averaging(grid, *cells.step(grid, drug, length / steps))
        half, whole = np.expm1(np.outer([0.5, 1], cells.rate(grid, drug) * length / steps))[
            ..., None
        ]
        for index in range(steps + 1):
            gain = half if index in (0, steps) else whole  # neighbouring halves make one step
            survival = (1 + gain) * survival / (1 + np.maximum(gain, 0) * survival)
            if index < steps:
                survival = (move @ survival.view(float)).view(complex)
        return survival

    nodes, weights = _FOUNDERS
    founders = _interpolation(
        grid, starts + cells.start_sd * nodes[:, None], weights / weights.sum()
    )
    last = np.tile(1 - z, (len(grid), 1))
    return 1 - np.stack([founders @ f for f in _backward(schedule, days, last, run)], axis=1)


def _averaging(grid: Array, mean: Array, sd: Array) -> Array:
    """The matrix that averages a function on the grid over a normal step from each point."""
    return _interpolation(grid, mean + sd * _NODES[:, None], _WEIGHTS)


def _interpolation(grid: Array, places: Array, weights: Array) -> Array:
    """The matrix of cubic interpolation at (nodes, rows) places, averaged over the nodes.

    Beyond the grid, it gives the end value.
    """
    position = np.clip((places - grid[0]) / (grid[1] - grid[0]), 0, len(grid) - 1)
    first = np.clip(position.astype(int) - 1, 0, len(grid) - 4)
    a, b, c, d = (position - first - k for k in range(4))
    shares = np.array([-b * c * d / 6, a * c * d / 2, -a * b * d / 2, a * b * c / 6])
    rows = places.shape[1]
    cell = np.arange(rows) * len(grid) + first + np.arange(4)[:, None, None]
    summed = np.bincount(cell.ravel(), (shares * weights[:, None]).ravel(), rows * len(grid))
    return summed.reshape(rows, -1)
