"""Populations that share one capacity grow exponentially on a common clock.

With x_k' = rate_k x_k (1 − n), where n is the filled share of the capacity, x_k = x_k(0)
exp(rate_k τ) and τ' = 1 − n. So the day is the integral of 1/(1 − n) over τ. That integrand has a
pole where the marrow is full. A single population with the same pole has a closed form, and what
is left is smooth, so the cost does not depend on how fast the cells grow or for how long.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from preclin.core.arrays import Array
from preclin.numerics.quadrature import unit_rule

# One rule for the whole remainder, then short ones for the corrections to its end.
RULES = [unit_rule(nodes) for nodes in (8, 2, 1)]
NEVER = 1e3  # a marrow that would take this many times as long to fill does not fill


def single_clock(day: Array, filled: Array, rate: Array) -> Array:
    """The clock of populations with one rate, which start with `filled` of the capacity."""
    return -np.log(filled + (1 - filled) * np.exp(-rate * day)) / rate


def clock(day: Array, starts: Sequence[Array], rates: Sequence[Array]) -> Array:
    """τ on each day. `starts` are logs of each population's share of the capacity on day 0.

    All arrays broadcast together. The starts must fill less than the whole capacity.
    """
    stop, rate = _when_full(day, starts, rates)
    filled, last = np.exp(-rate * stop), stop - 1e-3 / rate
    elapsed, reached, remainder = day, np.zeros(1), np.zeros(1)
    tau = single_clock(elapsed, filled, rate)
    for nodes, weights in RULES:
        span = tau - reached
        at = np.minimum(reached + np.multiply.outer(nodes, span), last)
        room = np.maximum(1 - reduce(np.add, _sizes(at, starts, rates)), 1e-6)
        single_room = 1 - np.exp(rate * (at - stop))
        remainder = remainder + span * np.einsum("n,n...", weights, 1 / room - 1 / single_room)
        elapsed = elapsed - (elapsed + remainder - day) * room[-1] / single_room[-1]
        reached, tau = tau, single_clock(np.maximum(elapsed, 0), filled, rate)
    return tau


def _sizes(tau: Array, starts: Sequence[Array], rates: Sequence[Array]) -> list[Array]:
    return [np.exp(start + rate * tau) for start, rate in zip(starts, rates, strict=True)]


def _when_full(day: Array, starts: Sequence[Array], rates: Sequence[Array]) -> tuple[Array, Array]:
    """The time on the clock at which the marrow is full, and the mean growth rate then."""
    alone = (-start / np.maximum(rate, 1e-100) for start, rate in zip(starts, rates, strict=True))
    stop = reduce(np.minimum, alone)
    fills = stop < NEVER * day
    stop = np.where(fills, stop, 0)
    for _ in range(4):  # log n is convex, so Newton's method descends safely
        sizes = _sizes(stop, starts, rates)
        total = reduce(np.add, sizes)
        rate = reduce(np.add, map(np.multiply, sizes, rates)) / total
        rate = np.where(fills, rate, 1 / day)
        stop = stop - fills * np.log(total) / rate
    return np.where(fills, stop, NEVER * day), rate
