"""Counts judged by their means and by how wells differ, as in a fluctuation test.

Descendants of a few resistant founders make wells unequal, while adaptation lifts all wells alike.
The likelihood is a normal one with the branching process's moments, so it takes counts of any size,
wells that are read many times, and the laboratory's other sources of scatter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import exprel

from preclin.core.arrays import Array
from preclin.models.branching.distribution import Flow
from preclin.models.branching.schedule import Course

MOST_READINGS = 6  # of a well, evenly spaced
_SOFTENING = 0.5  # added to variances, so that one rare cell cannot decide
_MOST_GROWTH = 25.0  # on the log scale


class Scatter(NamedTuple):
    """What else makes wells differ more, or less. Each is (sets,) and lies from 0 to 1."""

    even_seeding: Array  # 0 for a Poisson number of founders, 1 for a fixed one
    seeding: Array  # squared CV of the cells seeded
    growth: Array  # ten times the variance of the wells' rates per day
    regular_cycles: Array  # the share of the divisions' variance that a fixed cycle removes
    turnover: Array  # divisions per cell and day that deaths cancel
    miscounts: Array  # squared CV of a count's error
    stray_cells: Array  # a tenth of that error's variance at a count of 0
    batches: Array  # squared CV of a group's mean on a day, which also takes up misfit
    plates: Array  # squared CV between plates


@dataclass(frozen=True)
class Fluctuations:
    """Groups of wells that share a condition, a plate and their days. Padding has `read` false."""

    course: Course
    spans: Array  # (groups * readings, 3)
    condition: Array  # (groups,)
    plate: Array  # (groups, plates), true for its own
    wells: Array
    read: Array  # (groups, readings)
    mean: Array
    squares: Array  # (groups, readings, readings), about the mean

    @classmethod
    def of(
        cls, course: Course, condition: Array, plate: Array, well: Array, day: Array, count: Array
    ) -> "Fluctuations":
        """Readings are in order of well and day."""
        first = np.flatnonzero(np.diff(well, prepend=-1))
        times = np.diff(first, append=len(well))[:, None]
        slots = np.arange(min(times.max(), MOST_READINGS))
        stride = np.maximum((times - 1) / (MOST_READINGS - 1), 1)
        chosen = first[:, None] + np.minimum(np.rint(slots * stride).astype(int), times - 1)
        read = slots < times
        keys = np.column_stack([condition[first], plate[first], day[chosen], read])
        _, one, group = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        wells, counts = np.bincount(group), np.where(read, count[chosen], 0.0)
        mean, squares = np.zeros((len(one), len(slots))), np.zeros((len(one), *2 * slots.shape))
        np.add.at(mean, group, counts / wells[group, None])
        np.add.at(squares, group, _outer(counts - mean[group]))
        each = chosen[one].ravel()
        spans = course.spans(condition[each], np.zeros(len(each)), day[each])
        own = plate[first[one], None] == np.unique(plate)
        return cls(course, spans, condition[first[one]], own, wells, read[one], mean, squares)

    def log_likelihood(self, clones: Sequence[tuple[Array, Flow]], scatter: Scatter) -> Array:
        """Each clone has its mean founders (sets, conditions), and its flow over the stretches."""
        mean, within = self._moments(clones, scatter)
        each, wells = np.eye(self.read.shape[1]), self.wells[:, None, None]
        errors = _sets(scatter.miscounts) * _outer(mean) + 10 * _sets(scatter.stray_cells)
        within += each * (errors * self.read[..., None] + 1e-9 * _outer(mean))
        between = (within + _SOFTENING * each) / wells + _sets(scatter.batches) * each * _outer(
            mean
        )
        # A group's scatter is judged at its own level, which takes out its plate's seeding.
        level = (self.mean.sum(axis=1) + 1 / self.wells) / (mean.sum(axis=2) + 1 / self.wells)
        within = within * level[..., None, None] + _SOFTENING * each
        squares = self.squares + (wells - 1) * _SOFTENING * each
        spread = np.trace(np.linalg.solve(within, squares), axis1=2, axis2=3)
        of_wells = (self.wells - 1) * np.linalg.slogdet(within)[1] + spread
        return -(of_wells.sum(axis=1) + self._of_means(mean, between, scatter.plates)) / 2

    def _of_means(self, mean: Array, covariance: Array, plates: Array) -> Array:
        """The deviance of the groups' means, with a random factor for each plate."""
        vectors = np.stack([self.mean - mean, mean], axis=3)
        products = vectors.mT @ np.linalg.solve(covariance, vectors)
        score, information = (plates[:, None] * products[..., 1, k] @ self.plate for k in (0, 1))
        explained = score * (products[..., 1, 0] @ self.plate) / (1 + information)
        own = products[..., 0, 0] + np.linalg.slogdet(covariance)[1]
        return own.sum(axis=1) + (np.log1p(information) - explained).sum(axis=1)

    def _moments(
        self, clones: Sequence[tuple[Array, Flow]], scatter: Scatter
    ) -> tuple[Array, Array]:
        """A well's means (sets, groups, readings), and the covariance of its true counts."""
        slots, means, parts = np.arange(self.read.shape[1]), [], []
        early, late = np.minimum.outer(slots, slots), np.maximum.outer(slots, slots)
        for founders, (log_growth, births, deaths) in clones:
            events = (1 - _sets(scatter.regular_cycles)) * births + deaths
            lived = self.course.length * exprel(log_growth.sum(axis=3))
            events[..., -1] += 2 * scatter.turnover[:, None, None] * lived
            joined = Flow(log_growth, events, events).over(self.spans)
            log_growth, events, _ = np.reshape(joined, (3, -1, *self.read.shape))
            growth = np.exp(np.fmin(log_growth, _MOST_GROWTH)) * self.read
            means.append(founders[:, self.condition, None] * growth)
            events = np.fmin(events, np.exp(_MOST_GROWTH))
            parts.append(means[-1][..., late] * (events + growth)[..., early])
        mean, seeded = np.sum(means, axis=0), np.sum([clone[0] for clone in clones], axis=0)
        even = scatter.even_seeding[:, None] / seeded[:, self.condition]
        day = self.course.knots[self.spans[:, 0], self.spans[:, 2]].reshape(self.read.shape)
        parts.append(_sets(scatter.growth) / 10 * _outer(mean * day))
        return mean, sum(parts) + (scatter.seeding[:, None] - even)[..., None, None] * _outer(mean)


def _outer(vectors: Array) -> Array:
    return vectors[..., :, None] * vectors[..., None, :]


def _sets(values: Array) -> Array:
    return values[:, None, None, None]
