"""Readings reduced to what their likelihood needs. Each takes many parameter sets at once."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from preclin.core.arrays import Array, encode, positions
from preclin.models.branching import distribution, miscounting
from preclin.models.branching.distribution import Flow, Founders, log_probabilities, moments
from preclin.models.branching.gaussian import Normal, event_rates
from preclin.models.branching.markers import MarkerValues
from preclin.models.branching.schedule import Course

BLOCK = 25  # bins of event times that are pooled to judge a fit
MARKER_LEVELS = 512  # more distinct values than this in one sample are rounded, for skewed noise


class Residuals(NamedTuple):
    """Readings less their means, their variances, and which of them may be correlated."""

    error: Array
    variance: Array
    cluster: Array


@dataclass(frozen=True)
class Counts:
    """Each count, given the founders' distribution or given an earlier count of the same well.

    A case is a span of the course with what is known at its beginning. A term is a case with a
    count, and stands for all the readings that share them.
    """

    course: Course
    spans: Array
    case_span: Array
    case_known: Array  # the earlier count, or -1
    term_case: Array
    term_count: Array
    term_readings: Array
    reading_term: Array
    reading_well: Array

    @classmethod
    def of(
        cls, course: Course, condition: Array, day: Array, count: Array, well: Array, linked: bool
    ) -> "Counts":
        """Readings are in order of well and day. If `linked`, each follows from the one before.

        When all linked wells were read on day 0, those counts are taken as given.
        """
        first = np.diff(well, prepend=-1) != 0
        follows = linked & ~first
        since = np.where(follows, np.roll(day, 1), 0.0)
        given = linked and not day[first].any()
        known = np.where(follows, np.roll(count, 1), count if given else -1)
        spans, span = np.unique(course.spans(condition, since, day), axis=0, return_inverse=True)
        cases, case = np.unique(np.column_stack([span, known]), axis=0, return_inverse=True)
        terms, term = np.unique(np.column_stack([case, count]), axis=0, return_inverse=True)
        columns = (np.ascontiguousarray(column) for table in (cases, terms) for column in table.T)
        return cls(course, spans, *columns, np.bincount(term).astype(float), term, well)  # type: ignore[call-arg]

    def cases(self, stretches: Flow, start: Founders) -> tuple[Flow, Founders]:
        """`start.mean` is (sets, conditions)."""
        flow = Flow(*(part[:, self.case_span] for part in stretches.over(self.spans)))
        mean, fresh = start.mean[:, self.spans[self.case_span, 0]], self.case_known < 0
        fraction = np.where(fresh, start.fraction, 1)
        return flow, Founders(np.where(fresh, mean, self.case_known), fraction)

    def log_terms(self, stretches: Flow, start: Founders) -> Array:
        return log_probabilities(*self.cases(stretches, start), self.term_case, self.term_count)

    def log_likelihood(self, stretches: Flow, start: Founders) -> Array:
        return self.log_terms(stretches, start) @ self.term_readings

    def log_likelihood_of(self, probabilities: Array) -> Array:
        """From (sets, cases, counts) probabilities."""
        chosen = probabilities[:, self.term_case, self.term_count]
        return np.log(np.fmax(chosen, 1e-300)) @ self.term_readings

    def miscounted(
        self, stretches: Flow, start: Founders, share: Array, base: Array, rounded: bool
    ) -> Array:
        """The log-likelihood when counts have errors. The readings must not be linked."""
        most = int(self.term_count.max())
        true = distribution.probabilities(*self.cases(stretches, start), 3 * most // 2 + 20)
        return self.log_likelihood_of(miscounting.recorded(true, share, base, most, rounded))

    def residuals(
        self, stretches: Flow, start: Founders, share: float = 0.0, base: float = 0.0
    ) -> Residuals:
        """At one parameter set, with errors of counting of this size."""
        case = self.term_case[self.reading_term]
        mean, variance = (part[0, case] for part in moments(*self.cases(stretches, start)))
        variance = variance + share**2 * (variance + mean**2) + base / 4
        return Residuals(self.term_count[self.reading_term] - mean, variance, self.reading_well)


@dataclass(frozen=True)
class Means:
    """A quasi-likelihood that trusts only the model's means, for counts that scatter beyond it.

    A count's variance is taken as mean + (variation mean)^2.
    """

    counts: Counts  # not linked
    readings: Array  # of each case
    average: Array
    variation: float

    @classmethod
    def of(cls, counts: Counts) -> "Means":
        case, weight = counts.term_case, counts.term_readings
        readings = np.bincount(case, weight)
        average = np.bincount(case, weight * counts.term_count) / readings
        squares = np.bincount(case, weight * (counts.term_count - average[case]) ** 2)
        excess = ((squares - (readings - 1) * average) / (average + 1) ** 2).sum()
        share = excess / max((readings - 1) @ (average / (average + 1)) ** 2, 1e-9)
        return cls(counts, readings, average, max(share, 1e-4) ** 0.5)

    @property
    def course(self) -> Course:
        return self.counts.course

    def log_likelihood(self, stretches: Flow, start: Founders) -> Array:
        """The negative binomial's, less its value at a perfect fit."""
        mean, size = moments(*self.counts.cases(stretches, start))[0], self.variation**-2
        ratio = np.log((self.average + size) / (mean + size))
        gain = (self.average + size) * ratio - xlogy(self.average, self.average / mean)
        return gain @ self.readings

    def residuals(self, stretches: Flow, start: Founders) -> Residuals:
        error, _, well = self.counts.residuals(stretches, start)
        mean = self.counts.term_count[self.counts.reading_term] - error
        return Residuals(error, mean + (self.variation * mean) ** 2, well)


@dataclass(frozen=True)
class EventTimes:
    """Poisson numbers of divisions and deaths in short bins of time.

    Given a `net_variance`, only their difference is fitted, by a normal quasi-likelihood.
    """

    course: Course
    condition: Array  # (bins,)
    day: Array  # the middle of each bin
    cell_days: Array
    observed: Array  # (2, bins): divisions, then deaths
    net_variance: Array | None = None

    @property
    def block(self) -> Array:
        """Each bin's run of `BLOCK` bins in its condition."""
        return encode(self.condition, positions(self.condition) // BLOCK)[0]

    def net_only(self) -> "EventTimes":
        """The variance follows the events seen in each block, whatever their cause."""
        block, lived = self.block, self.cell_days
        pace = (np.bincount(block, self.observed.sum(axis=0)) + 1) / (
            np.bincount(block, lived) + 1e-9
        )
        return replace(self, net_variance=pace[block] * lived + 1e-9)

    def fitted(self, events: Array) -> Array:
        """Of (…, 2, bins) divisions and deaths: both, or else their difference."""
        return events if self.net_variance is None else -np.diff(events, axis=-2)

    def rates(self, cells: Normal, turnover: Array) -> Array:
        """(sets, 2, bins) per cell and day."""
        own = np.stack(event_rates(*cells.at(self.condition, self.day)[1:]), axis=1)
        return own + turnover[:, None, None]

    def log_likelihood(self, rates: Array) -> Array:
        mean = rates * self.cell_days + 1e-300
        if self.net_variance is not None:
            return -(self.fitted(self.observed - mean)[:, 0] ** 2 @ (0.5 / self.net_variance))
        return (xlogy(self.observed, mean) - mean - gammaln(self.observed + 1)).sum(axis=(1, 2))

    def residuals(self, rates: Array) -> Residuals:
        """At one set of rates."""
        mean = rates[0] * self.cell_days
        error = self.fitted(self.observed - mean).ravel()
        variance = mean.ravel() if self.net_variance is None else self.net_variance
        return Residuals(error, variance, np.arange(len(error)))

    def blocks(self) -> Array:
        """Of the residuals, with divisions and deaths apart."""
        block = self.block
        return block if self.net_variance is not None else np.append(block, block + block.max() + 1)


@dataclass(frozen=True)
class Markers:
    """Independent marker values, in one sample for each condition and day."""

    course: Course
    condition: Array  # (samples,)
    day: Array
    size: Array
    mean: Array
    variance: Array
    levels: tuple[tuple[MarkerValues, Array], ...]  # each sample's values, and the cells at each

    @classmethod
    def of(cls, course: Course, condition: Array, day: Array, value: Array) -> "Markers":
        samples, sample = np.unique(np.column_stack([condition, day]), axis=0, return_inverse=True)
        size = np.bincount(sample)
        mean = np.bincount(sample, value) / size
        variance = np.bincount(sample, (value - mean[sample]) ** 2) / size
        sd = np.sqrt(size @ variance / size.sum()) + 1e-3
        levels = tuple(_levels(value[sample == index], sd) for index in range(len(size)))
        return cls(course, samples[:, 0].astype(int), samples[:, 1], size, mean, variance, levels)

    def log_likelihood(self, cells: Normal, sd: Array, skewness: Array | None = None) -> Array:
        mean, variance = cells.at(self.condition, self.day)[0], cells.variance[:, 0]
        if skewness is None:
            total = variance + sd[:, None] ** 2
            squares = self.variance + (self.mean - mean) ** 2
            return -(np.log(2 * np.pi * total) + squares / total) @ self.size / 2
        noise = sd[:, None], skewness[:, None]
        total = np.zeros(len(sd))
        for index, (values, cells_at) in enumerate(self.levels):
            total += np.log(values.density(mean[:, [index]], variance, *noise) + 1e-12) @ cells_at
        return total

    def of_two_kinds(self, resistant: Array, sd: Array) -> Array:
        """The log-likelihood if these shares (sets, samples) of the cells are at 1, the rest at 0."""
        total = -self.size.sum() * np.log(2 * np.pi * sd**2) / 2
        for share, (levels, cells_at) in zip(resistant.T[..., None], self.levels, strict=True):
            low, high = (-(((levels.values - mean) / sd[:, None]) ** 2) / 2 for mean in (0, 1))
            total += np.logaddexp(np.log1p(-share) + low, np.log(share) + high) @ cells_at
        return total

    def residuals(self, cells: Normal, sd: float) -> Residuals:
        """Of the samples' means, in units that make their variance large."""
        error = self.mean - cells.at(self.condition, self.day)[0][0]
        scaled = error * np.sqrt(100 * self.size / (cells.variance.item() + sd**2))
        return Residuals(scaled, np.full(len(error), 100.0), np.arange(len(error)))


def _levels(values: Array, sd: float) -> tuple[MarkerValues, Array]:
    levels, cells = np.unique(values, return_counts=True)
    if len(levels) > MARKER_LEVELS:
        cells, edges = np.histogram(values, MARKER_LEVELS)
        levels, cells = ((edges[1:] + edges[:-1]) / 2)[cells > 0], cells[cells > 0]
    return MarkerValues.of(levels, sd), cells.astype(float)
