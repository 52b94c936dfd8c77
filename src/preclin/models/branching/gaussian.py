"""The linear velocity, under which the phenotype stays normal and all is in closed form."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from preclin.core.arrays import Array
from preclin.models.branching.cells import Continuous
from preclin.models.branching.distribution import Flow
from preclin.models.branching.schedule import Course, Schedule

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)
_NODES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2
_FAR = 9  # SDs, beyond which a normal tail is lost in rounding


@dataclass(frozen=True)
class Normal:
    """A population on each stretch of a course. Arrays are (sets, conditions, stretches).

    At time t into a stretch, with e = (1 - exp(-speed t)) / speed, the mean phenotype is
    `phenotype + pull e`, and the cells' net rates are normal with mean `rate + slope pull e` and
    SD `spread`.
    """

    course: Course
    speed: Array  # (sets, 1, 1)
    variance: Array  # (sets, 1, 1), of the phenotype
    phenotype: Array
    pull: Array
    rate: Array
    slope: Array

    @classmethod
    def of(cls, cells: Continuous, course: Course) -> "Normal":
        speed = np.reshape(cells.adaptation_speed, (-1, 1, 1))
        variance = np.reshape(cells.steady_variance, (-1, 1, 1))
        intercept, slope = (part.reshape(-1, 2)[:, course.drug] for part in cells.line())
        elapsed = -np.expm1(-speed * course.length) / speed
        push = speed * course.drug + slope * variance  # drift, and selection of the faster cells
        phenotype, now = np.empty(push.shape), course.start
        for stretch in range(push.shape[2]):
            phenotype[..., stretch] = now
            now = now + (push[..., stretch] - speed[..., 0] * now) * elapsed[..., stretch]
        rate = intercept + slope * phenotype
        return cls(course, speed, variance, phenotype, push - speed * phenotype, rate, slope)

    @property
    def spread(self) -> Array:
        return abs(self.slope) * np.sqrt(self.variance)

    def at(self, condition: Array, day: Array) -> tuple[Array, Array, Array]:
        """(sets, days): the mean phenotype, and the mean and SD of the net rate."""
        stretch = np.maximum(self.course.knot(condition, day) - 1, 0)
        speed, here = self.speed[:, 0], np.s_[:, condition, stretch]
        since = day - self.course.knots[condition, stretch]
        moved = self.pull[here] * -np.expm1(-speed * since) / speed
        rate = self.rate[here] + self.slope[here] * moved
        return self.phenotype[here] + moved, rate, self.spread[here]

    def flow(self) -> Flow:
        """Of each stretch in two pieces, parted where the mean rate changes sign."""
        with np.errstate(all="ignore"):  # far into the prior the population overflows
            change, length = self.slope * self.pull, self.course.length
            turn = -np.log1p(self.speed * self.rate / change) / self.speed
            edges = np.zeros((*change.shape, 3))
            edges[..., 1] = np.where((turn > 0) & (turn < length), turn, length)
            edges[..., 2] = length
            terms = self.speed, self.rate, change
            edge_rate, log_size = _grow(edges, *(term[..., None] for term in terms))

            # Cells on the far side of a rate of 0 add as many births as deaths.
            widths, spread = np.diff(edges), self.spread
            nearest = np.minimum(abs(edge_rate[..., 1:]), abs(edge_rate[..., :-1]))
            pieces = np.nonzero((widths > 0) & (nearest < _FAR * spread[..., None]))
            here = pieces[:3]
            times = edges[pieces] + _NODES[:, None] * widths[pieces]
            rate, grown = _grow(times, self.speed[pieces[0], 0, 0], self.rate[here], change[here])
            both = overlap(rate, spread[here]) * np.exp(log_size[..., 1:][pieces] - grown)
            extra = np.zeros(widths.shape)
            extra[pieces] = _WEIGHTS @ both * widths[pieces]
            return Flow.one_way(np.diff(log_size), extra)


class TimeCourse(NamedTuple):
    """One condition on some days. Arrays are (sets, days), and the flow is from day 0."""

    phenotype: Array
    divisions: Array  # per cell and day
    deaths: Array
    flow: Flow


def time_course(cells: Continuous, start: float, schedule: Schedule, days: Array) -> TimeCourse:
    course, spans = Course.single(start, schedule, days)
    normal = Normal.of(cells, course)
    phenotype, rate, spread = normal.at(spans[:, 0], days)
    return TimeCourse(phenotype, *event_rates(rate, spread), normal.flow().over(spans))


def _grow(time: Array, speed: Array, rate: Array, change: Array) -> tuple[Array, Array]:
    """The mean rate at a time into a stretch, and its integral."""
    total = change / speed
    gained = np.expm1(-speed * time) * -total
    return rate + gained, (rate + total) * time - gained / speed


def overlap(rate: Array, spread: Array) -> Array:
    """The lesser of the division and death rates per cell, when net rates are normal."""
    z = abs(rate) * (-1 / np.maximum(spread, 1e-100))
    return np.maximum(np.exp(-0.5 * z * z) * (2 * np.pi) ** -0.5 + z * ndtr(z), 0) * spread


def event_rates(rate: Array, spread: Array) -> tuple[Array, Array]:
    """Divisions and deaths per cell and day."""
    both = overlap(rate, spread)
    return np.maximum(rate, 0) + both, np.maximum(-rate, 0) + both
