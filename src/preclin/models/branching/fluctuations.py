"""Counts judged by their means and by how wells differ, as in a fluctuation test.

Descendants of a few resistant founders make wells unequal, while adaptation lifts all wells alike.
The likelihood is a normal one with the branching process's moments, so it takes counts of any size,
wells that are read many times, and the laboratory's other sources of scatter.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import exprel

from preclin.core.arrays import Array
from preclin.models.branching.distribution import Flow
from preclin.models.branching.schedule import Course
from preclin.numerics.linalg import swept

MOST_READINGS = 6  # of a well, evenly spaced
_SOFTENING = 0.5  # added to variances, so that one rare cell cannot decide
_MOST_GROWTH = 25.0  # on the log scale
_MOST_EVENTS = np.exp(_MOST_GROWTH)


class Scatter(NamedTuple):
    """What else makes wells differ more, or less. Each is (sets, 1) and lies from 0 to 1."""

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
    """Groups of wells that share a condition, a plate and their days. Padding has `read` false.

    Arrays are ([readings,] readings, sets or 1, groups), as the last two are the long axes.
    """

    course: Course
    spans: Array  # (groups * readings, 3)
    condition: Array  # (groups,)
    plate: Array  # (groups, plates), 1 for its own
    wells: Array  # (groups,)
    day: Array
    read: Array
    mean: Array
    squares: Array  # about the mean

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
        np.add.at(squares, group, _outer((counts - mean[group]).T).T)
        each = chosen[one].ravel()
        spans = course.spans(condition[each], np.zeros(len(each)), day[each])
        own = 1.0 * (plate[first[one], None] == np.unique(plate))
        arrays = (a.T[..., None, :].copy() for a in (day[chosen[one]], read[one], mean, squares))
        return cls(course, spans, condition[first[one]], own, wells, *arrays)

    def log_likelihood(self, founders: Array, flow: Flow, scatter: Scatter) -> Array:
        """Of clones with mean `founders` (clones, sets, conditions), whose sets `flow` has in turn."""
        mean, within = self._moments(founders, flow, scatter)
        each, square = np.eye(len(mean))[..., None, None], mean * mean
        errors = scatter.miscounts * square + 10 * scatter.stray_cells
        within += each * (errors * self.read + 1e-9 * square)
        between = within / self.wells + each * (_SOFTENING / self.wells + scatter.batches * square)
        # A group's scatter is judged at its own level, which takes out its plate's seeding.
        level = (self.mean.sum(axis=0) + 1 / self.wells) / (mean.sum(axis=0) + 1 / self.wells)
        inverse, logdet = swept(within * level + _SOFTENING * each)
        spread = (inverse * (self.squares + (self.wells - 1) * _SOFTENING * each)).sum(axis=(0, 1))
        of_wells = logdet @ (self.wells - 1.0) + spread.sum(axis=1)
        return -(of_wells + self._of_means(mean, between, scatter.plates)) / 2

    def _of_means(self, mean: Array, covariance: Array, plates: Array) -> Array:
        """The deviance of the groups' means, with a random factor for each plate."""
        (inverse, logdet), error = swept(covariance), self.mean - mean
        own, crossed, information = (
            np.einsum("isg,ijsg,jsg->sg", left, inverse, right)
            for left, right in ((error, error), (error, mean), (mean, mean))
        )
        information = plates * (information @ self.plate)
        explained = plates * (crossed @ self.plate) ** 2 / (1 + information)
        return (own + logdet).sum(axis=1) + (np.log1p(information) - explained).sum(axis=1)

    def _moments(self, founders: Array, flow: Flow, scatter: Scatter) -> tuple[Array, Array]:
        """A well's means, and the covariance of its true counts."""
        readings, _, groups = self.read.shape
        log_growth, births, deaths = flow
        by_clone = (len(founders), -1, *births.shape[1:])
        events = (1 - scatter.regular_cycles[..., None, None]) * births.reshape(by_clone)
        lived = self.course.length * exprel(log_growth.sum(axis=3)).reshape(by_clone[:-1])
        events[..., -1] += 2 * scatter.turnover[..., None] * lived
        events = events.reshape(births.shape) + deaths
        joined = Flow(log_growth, events, events).over(self.spans)[:2]
        log_growth, events = (
            part.reshape(*by_clone[:2], groups, readings).transpose(0, 3, 1, 2) for part in joined
        )
        growth = np.exp(np.fmin(log_growth, _MOST_GROWTH)) * self.read
        seeded = founders[:, None, :, self.condition]
        means, line = seeded * growth, np.fmin(events, _MOST_EVENTS) + growth
        mean, slots = means.sum(axis=0), np.arange(readings)
        early, late = np.minimum.outer(slots, slots), np.maximum.outer(slots, slots)
        uneven = scatter.seeding - scatter.even_seeding / seeded.sum(axis=0)[0]
        shared = (uneven + scatter.growth / 10 * _outer(self.day)) * _outer(mean)
        return mean, (means[:, late] * line[:, early]).sum(axis=0) + shared


def _outer(vectors: Array) -> Array:
    return vectors[:, None] * vectors
