"""The count of a linear birth-death process, in Kendall's closed form.

Over any interval the process is known by three numbers: the mean growth W, and the births B and
deaths D, each grown to the interval's end. One cell's line dies out with probability D / (1 + B),
and otherwise has a geometric size with mean 1 + B.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from preclin.core.arrays import Array
from preclin.numerics.compiled import compiled

_FLOOR = 1e-100  # in place of a rate of 0, so that an impossible count is merely absurd
_NEGLIGIBLE = 1e-12  # of the largest term of a sum
_NEAR = 50  # times a count's root; further from the last, a sum is quicker than the steps between
_LOG_FACTORIALS = np.array([math.lgamma(n + 1) for n in range(2048)])


class Flow(NamedTuple):
    """log W, B and D of some intervals. The first axis is the parameter set."""

    log_growth: Array
    births: Array
    deaths: Array

    @classmethod
    def one_way(cls, log_growth: Array, overlap: Array | float = 0.0) -> "Flow":
        """Of intervals in which the mean rate keeps its sign, with the `overlap` of both events."""
        gain = np.expm1(log_growth)
        return cls(log_growth, np.maximum(gain, 0) + overlap, np.maximum(-gain, 0) + overlap)

    def over(self, spans: Array) -> "Flow":
        """Join (sets, conditions, stretches, pieces) into (sets, spans); see `Course.spans`."""
        pieces = self.log_growth.shape[3]
        log_growth, births, deaths = (part.reshape(*part.shape[:2], -1) for part in self)
        return Flow(*_join(log_growth, births, deaths, spans * np.array([1, pieces, pieces])))


@dataclass(frozen=True)
class Founders:
    """A binomial number of cells with this mean, each in view with probability `fraction`.

    A fraction of 0 is the Poisson limit, and 1 is a known count.
    """

    mean: Any
    fraction: Any = 0.0

    @classmethod
    def seeded(cls, cells: int, view_fraction: float) -> "Founders":
        return cls(cells * view_fraction, view_fraction)

    def draw(self, rng: np.random.Generator, size: Any, kept: Array | float = 1.0) -> Array:
        """Founders, each of which is kept with this probability."""
        if self.fraction == 0:
            return poisson(np.broadcast_to(self.mean * kept, size), rng).astype(int)
        cells = np.rint(self.mean / self.fraction).astype(int)
        return rng.binomial(cells, np.minimum(self.fraction * kept, 1), size)

    def generating(self, one: Array) -> Array:
        """The generating function of a well, from that of one founder."""
        if self.fraction == 0:
            return np.exp(self.mean * (one - 1))
        return (1 + self.fraction * (one - 1)) ** np.rint(self.mean / self.fraction)


def log_probabilities(flow: Flow, founders: Founders, span: Array, count: Array) -> Array:
    """(sets, terms): log P(`count` at the end of `span`). Equal spans should be adjacent."""
    mean, fraction = (np.empty(flow.births.shape) for _ in range(2))
    mean[:], fraction[:] = founders.mean, founders.fraction
    log_growth, births, deaths = map(np.ascontiguousarray, flow)
    logs, factors = _probabilities(log_growth, births, deaths, mean, fraction, span, count)
    return logs + np.log(factors)


def probabilities(flow: Flow, founders: Founders, most: int) -> Array:
    """(sets, spans, most + 1): P(count = 0, ..., `most`)."""
    flow = Flow(*np.atleast_2d(*flow))
    span, count = np.divmod(np.arange(flow.births.shape[1] * (most + 1)), most + 1)
    return np.exp(log_probabilities(flow, founders, span, count)).reshape(*flow.births.shape, -1)


def moments(flow: Flow, founders: Founders) -> tuple[Array, Array]:
    """The count's mean and variance."""
    growth = np.exp(flow.log_growth)
    mean = founders.mean * growth
    return mean, mean * (flow.births + flow.deaths + (1 - founders.fraction) * growth)


def draw_counts(flow: Flow, founders: Founders, rng: np.random.Generator) -> Array:
    """One count for each entry of the flow, which must be finite."""
    lines = founders.draw(rng, flow.births.shape, np.exp(flow.log_growth) / (1 + flow.births))
    return lines + poisson(rng.gamma(lines) * flow.births, rng)


def poisson(mean: Array, rng: np.random.Generator) -> Array:
    """A huge mean stands for its own draw."""
    return np.where(mean > 1e9, mean, rng.poisson(np.minimum(mean, 1e9)))


@compiled()
def _join(log_growth: Array, births: Array, deaths: Array, spans: Array) -> Any:
    joined = np.empty((3, len(births), len(spans)))
    for s in range(len(births)):
        previous, at, total, born, died = (-1, -1), 0, 0.0, 0.0, 0.0
        for index in range(len(spans)):
            condition, first, last = spans[index]
            if (condition, first) != previous or last < at:  # else go on from the span before
                previous, at, total, born, died = (condition, first), first, 0.0, 0.0, 0.0
            for piece in range(at, last):
                growth = math.exp(log_growth[s, condition, piece])
                total += log_growth[s, condition, piece]
                born = born * growth + births[s, condition, piece]
                died = died * growth + deaths[s, condition, piece]
            at = last
            joined[0, s, index], joined[1, s, index], joined[2, s, index] = total, born, died
    return joined[0], joined[1], joined[2]


@compiled(inline="always")
def _log_factorial(n: float) -> float:
    return _LOG_FACTORIALS[int(n)] if n < len(_LOG_FACTORIALS) else math.lgamma(n + 1.0)


@compiled(error_model="numpy")
def _probabilities(
    log_growth: Array,
    births: Array,
    deaths: Array,
    mean: Array,
    fraction: Array,
    span: Array,
    count: Array,
) -> Array:
    """Sum over the number k of founders whose lines survive, outward from the largest term.

    Each of N seeded cells leaves a line with probability q, and k lines make a negative binomial
    count. Sums differ in length, so they do not batch. With Poisson founders a count not far above the
    last one needs no sum.

    Each probability comes as a logarithm and a factor, since NumPy takes logs much faster.
    """
    out = np.empty((2, len(births), len(span)))
    for s in range(len(births)):
        one = (np.nan, np.nan, np.nan, np.nan)
        for term in range(len(span)):
            j, n = span[term], float(count[term])
            new = term == 0 or j != span[term - 1]
            # In a time series, many cases differ only in the count that they start from.
            if new and one != (log_growth[s, j], births[s, j], deaths[s, j], fraction[s, j]):
                one = log_growth[s, j], births[s, j], deaths[s, j], fraction[s, j]
                born, seen = max(births[s, j], _FLOOR), fraction[s, j]
                growth, log_size = math.exp(log_growth[s, j]), math.log1p(born)
                usable = math.isfinite(births[s, j] + deaths[s, j] + growth + log_growth[s, j])
                lives, share = growth / (1 + born), born / (1 + born)
                log_ratio, q = math.log(born) - log_size, seen * lives
                lost = max(((1 - seen) * growth + deaths[s, j]) / (1 + born), _FLOOR)
                log_lost = math.log1p(-q) if q < 0.5 else math.log(lost)
                log_each = (
                    log_growth[s, j] - log_lost - 2 * log_size + (math.log(seen) if seen else 0)
                )
            if new:
                lines, cells = mean[s, j] * lives, np.rint(mean[s, j] / seen) if seen else np.inf
                log_none = cells * log_lost if seen else -lines
                log_line = log_each if seen else log_each + math.log(mean[s, j])
                log_arrangements = _log_factorial(cells) if seen else 0.0
                reached, before, now, log_unit = 1.0, 0.0, 1.0, log_none + log_line
            out[0, s, term], out[1, s, term] = -np.inf, 1.0
            if not usable or (n > 0 and mean[s, j] == 0):
                continue
            out[0, s, term] = log_none
            if not seen and 0 <= n - reached <= _NEAR * math.sqrt(n):
                a = lines / (1 + born)
                before, now, log_unit = _onward(reached, n, before, now, log_unit, a, share)
                reached, out[0, s, term], out[1, s, term] = n, log_unit, now
            elif n > 0:
                k, out[1, s, term] = _sum_of_lines(n, min(n, cells), lines, q, lost * born)
                out[0, s, term] += (
                    (log_arrangements - _log_factorial(cells - k) if seen else 0.0)
                    + (_log_factorial(n - 1) - _log_factorial(k - 1) - _log_factorial(n - k))
                    + (k * log_line - _log_factorial(k) + (n - k) * log_ratio)
                )
    return out


@compiled(error_model="numpy")
def _onward(
    n: float, last: float, before: float, now: float, log_unit: float, a: float, q: float
) -> tuple[float, float, float]:
    """The Pólya-Aeppli recurrence, from P(n - 1) and P(n) in some unit to the same at `last`."""
    while n < last:
        each = 1 / (n + 1)
        before, now = now, (a + 2 * q * n) * each * now - q * q * (n - 1) * each * before
        n += 1
        if not _FLOOR < now < 1 / _FLOOR:
            before, now, log_unit = before / now, 1.0, log_unit + math.log(now)
    return before, now, log_unit


@compiled(error_model="numpy", inline="always")
def _sum_of_lines(n: float, most: float, a: float, b: float, u: float) -> tuple[float, float]:
    """The largest term's k, and the sum over that term.

    Term k + 1 is term k times (a - b k)(n - k) / (u k (k + 1)).
    """
    linear = a + b * n + u
    root = 2 * a * n / (linear + math.sqrt(max(linear**2 - 4 * (b - u) * a * n, 0.0)))
    peak = min(max(np.ceil(root), 1.0), most)
    total, term, k = 1.0, 1.0, peak
    while k < most and term > _NEGLIGIBLE:
        term *= (a - b * k) * (n - k) / (u * k * (k + 1))
        total, k = total + term, k + 1
    term, k = 1.0, peak - 1
    while k >= 1 and term > _NEGLIGIBLE:
        term *= u * k * (k + 1) / ((a - b * k) * (n - k))
        total, k = total + term, k - 1
    return peak, total
