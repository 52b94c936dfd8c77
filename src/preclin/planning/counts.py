"""What is counted of simulated experiments, in sums whose size does not depend on their number."""

import math
from dataclasses import dataclass

import numpy as np

from preclin.core.analysis import Outcome
from preclin.core.arrays import Array
from preclin.inference.contrasts import ALPHA, t_critical

Z = 1.959963984540054
# Upper ends of the histograms' bins. ALPHA is one of them.
P_EDGES = np.append(ALPHA * 10 ** (np.arange(-300, 39) / 30), 1.0)
WIDTH_EDGES = np.append(10 ** (np.arange(-420, 421) / 60), np.inf)


@dataclass(frozen=True)
class Measure:
    """A figure from `n` replicates, with its 95% Monte Carlo interval. NaN if `n` is 0."""

    value: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    se: float = math.nan
    n: int = 0

    @property
    def estimate(self) -> float:
        return self.value


def rate(hits: float, n: int) -> Measure:
    """A share, with Wilson's interval."""
    if n == 0:
        return Measure()
    share, pull = float(hits / n), Z**2 / n
    variance = max(share * (1 - share), 0) / n
    centre = (share + pull / 2) / (1 + pull)
    margin = Z * math.sqrt(variance + pull / (4 * n)) / (1 + pull)
    lower, upper = max(centre - margin, 0), min(centre + margin, 1)
    return Measure(share, min(lower, share), max(upper, share), math.sqrt(variance), int(n))


def mean(n: float, total: float, squares: float) -> Measure:
    if n == 0:
        return Measure()
    value = float(total / n)
    if n == 1:
        return Measure(value, n=1)
    se = math.sqrt(max(squares / n - value**2, 0) / (n - 1))
    margin = float(t_critical(float(n - 1))) * se
    return Measure(value, value - margin, value + margin, se, int(n))


@dataclass(frozen=True, eq=False)
class Tally:
    """One method on many simulated experiments. Tallies of one scenario add with `+`.

    Each method returns a `Measure`. `comparison` is a column of the `Outcome`; the first is the
    default. A failed fit finds nothing, so it stays in the denominator of a rejection rate. It is
    left out of coverage, bias and width. A missing or infinite bound is an open one.
    """

    replicates: int
    failed: int
    tested: Array  # (comparisons,) replicates that gave a p-value
    rejected: Array  # (comparisons,)
    covered: Array  # (2, comparisons): intervals that held the truth, and all that could
    covered_jointly: Array  # (2,)
    truths: Array  # (3, comparisons): count, sum and sum of squares; so are the next two
    errors: Array
    widths: Array
    width_counts: Array  # (comparisons, bins of WIDTH_EDGES)
    p_counts: Array  # (2, bins of P_EDGES): the first comparison's p, and the family's smallest

    @classmethod
    def of(cls, outcome: Outcome) -> "Tally":
        failed = np.asarray(outcome.failed, dtype=bool)
        columns = (outcome.truth, outcome.estimate, outcome.lower, outcome.upper, outcome.p)
        truth, estimate, lower, upper, p = (
            np.where(failed[:, None], np.nan, column) for column in np.broadcast_arrays(*columns)
        )
        bounded = ~(np.isnan(lower) & np.isnan(upper))
        judged = bounded & np.isfinite(truth)
        held = judged & ~(lower > truth) & ~(upper < truth)
        with np.errstate(invalid="ignore"):
            error, width = estimate - truth, upper - lower
        width = np.where(bounded & np.isnan(width), np.inf, width)
        joint = np.zeros(0) if outcome.covered_jointly is None else outcome.covered_jointly[~failed]
        p_first_and_least = (p[:, 0], np.fmin.reduce(p[:, : outcome.family], axis=1))
        return cls(
            replicates=len(failed),
            failed=int(failed.sum()),
            tested=np.isfinite(p).sum(axis=0),
            rejected=(p <= ALPHA).sum(axis=0),
            covered=np.stack([held.sum(axis=0), judged.sum(axis=0)]),
            covered_jointly=np.array([np.count_nonzero(joint), len(joint)]),
            truths=_moments(truth),
            errors=_moments(error),
            widths=_moments(width),
            width_counts=np.stack([_histogram(column, WIDTH_EDGES) for column in width.T]),
            p_counts=np.stack([_histogram(column, P_EDGES) for column in p_first_and_least]),
        )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    @property
    def comparisons(self) -> int:
        return len(self.rejected)

    def failures(self) -> Measure:
        return rate(self.failed, self.replicates)

    def rejection(self, comparison: int = 0) -> Measure:
        """How often p was 0.05 or less: power, or one comparison's false positives."""
        return self._share(self.rejected[comparison])

    def any_rejection(self) -> Measure:
        """How often any p of the family was 0.05 or less: with no effect, its false positives."""
        return self.rejection_at(ALPHA, family=True)

    def rejection_at(self, level: float, family: bool = False) -> Measure:
        """How often the first comparison's p, or the family's smallest, was `level` or less."""
        below = np.cumsum(self.p_counts[int(family)])
        return self._share(np.interp(level, P_EDGES, below))

    def level_for(self, error_rate: float = ALPHA) -> float:
        """The threshold for p that gives the family this error rate, if there is no effect."""
        return _quantile(self.p_counts[1], P_EDGES, error_rate * self.replicates)

    def coverage(self, comparison: int = 0) -> Measure:
        return rate(*self.covered[:, comparison])

    def joint_coverage(self) -> Measure:
        return rate(*self.covered_jointly)

    def bias(self, comparison: int = 0) -> Measure:
        return mean(*self.errors[:, comparison])

    def mean_truth(self, comparison: int = 0) -> Measure:
        return mean(*self.truths[:, comparison])

    def width(self, comparison: int = 0) -> Measure:
        """The mean width of the intervals that were closed."""
        return mean(*self.widths[:, comparison])

    def open_intervals(self, comparison: int = 0) -> Measure:
        n = self.width_counts[comparison].sum()
        return rate(n - self.widths[0, comparison], n)

    def median_width(self, comparison: int = 0) -> Measure:
        """The median width of all intervals, to a few percent; infinite if most were open."""
        counts = self.width_counts[comparison]
        n = int(counts.sum())
        if n == 0:
            return Measure()

        def ranked(place: float) -> float:  # from 0, between neighbours if it is not whole
            ranks = (math.floor(place) + 0.5, math.ceil(place) + 0.5)
            return sum(_quantile(counts, WIDTH_EDGES, rank) for rank in ranks) / 2

        middle, margin = (n - 1) / 2, Z * math.sqrt(n) / 2
        value, lower, upper = ranked(middle), 0.0, math.inf
        if n >= 5:  # fewer do not bound a median
            lower, upper = ranked(max(middle - margin, 0)), ranked(min(middle + margin, n - 1))
        return Measure(value, lower, upper, (upper - lower) / (2 * Z), n)

    def _share(self, hits: float) -> Measure:
        has_no_test = not self.tested.any() and self.failed < self.replicates
        return Measure() if has_no_test else rate(hits, self.replicates)


def _moments(values: Array) -> Array:
    finite = np.isfinite(values)
    kept = np.where(finite, values, 0.0)
    with np.errstate(over="ignore"):
        return np.stack([finite.sum(axis=0), kept.sum(axis=0), (kept**2).sum(axis=0)])


def _histogram(values: Array, edges: Array) -> Array:
    bins = np.searchsorted(edges[:-1], values[~np.isnan(values)])
    return np.bincount(bins, minlength=len(edges))


def _quantile(counts: Array, edges: Array, rank: float) -> float:
    """The value that `rank` of the counted values do not exceed."""
    below = np.cumsum(counts)
    place = int(np.searchsorted(below, rank))
    if place == len(edges) or counts[place] == 0:
        return float(edges[min(place, len(edges) - 1)])
    start = edges[place - 1] if place else 0.0
    inside = 1 - (below[place] - rank) / counts[place]
    return float(start + inside * (edges[place] - start))
