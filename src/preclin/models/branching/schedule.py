"""When the drug is on, and the same cut into stretches that arrays can hold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preclin.core.arrays import Array

LONGEST_STRETCH = 2.0  # days; what one Gauss-Legendre rule integrates to full precision


@dataclass(frozen=True)
class Schedule:
    """Phases of (days, drug), which repeat for ever."""

    phases: tuple[tuple[float, int], ...]

    def __post_init__(self) -> None:
        if not self.phases or not all(days > 0 and drug in (0, 1) for days, drug in self.phases):
            raise ValueError("Each phase needs a positive number of days and a drug of 0 or 1.")

    @classmethod
    def constant(cls, drug: int) -> "Schedule":
        return cls(((math.inf, int(drug)),))

    def switches(self, until: float) -> Array:
        """The days before `until` on which a phase ends."""
        lengths = [days for days, _ in self.phases]
        ends = np.cumsum(lengths * (int(until / sum(lengths)) + 1)).round(9)
        return ends[ends < until]

    def drug(self, days: Array) -> Array:
        """The drug's state just after each of these days."""
        ends = np.cumsum([length for length, _ in self.phases])
        states = np.array([drug for _, drug in self.phases])
        return states[np.searchsorted(ends, np.asarray(days) % ends[-1], side="right")]

    def cut(self, days: Array, longest: float = LONGEST_STRETCH) -> tuple[Array, Array]:
        """Knots from day 0 that include `days` and every switch, and the drug between them."""
        knots = np.unique(np.concatenate([[0.0], days, self.switches(np.max(days))]))
        parts = np.ceil(np.diff(knots) / longest - 1e-9).clip(1).astype(int)
        inner = map(np.linspace, knots[:-1], knots[1:], parts + 1)
        knots = np.unique(np.concatenate([knots, *inner]))
        return knots, self.drug((knots[1:] + knots[:-1]) / 2)


@dataclass(frozen=True)
class Course:
    """Several conditions as stretches of constant drug, padded with stretches of no length."""

    start: Array  # (conditions,) the founders' mean phenotype
    knots: Array  # (conditions, stretches + 1) days
    drug: Array  # (conditions, stretches)

    @classmethod
    def of(
        cls, starts: Sequence[float], schedules: Sequence[Schedule], days: Sequence[Array]
    ) -> "Course":
        """Each condition's knots include its `days`."""
        cuts = [schedule.cut(read) for schedule, read in zip(schedules, days, strict=True)]
        most = max(len(knots) for knots, _ in cuts)
        knots = [np.pad(knots, (0, most - len(knots)), mode="edge") for knots, _ in cuts]
        drug = [np.pad(drug, (0, most - 1 - len(drug))) for _, drug in cuts]
        return cls(np.array(starts, dtype=float), np.array(knots), np.array(drug))

    @classmethod
    def single(cls, start: float, schedule: Schedule, days: Array) -> tuple["Course", Array]:
        """One condition, with its spans from day 0 to each of the `days`."""
        course, first = cls.of([start], [schedule], [days]), np.zeros(len(days), int)
        return course, course.spans(first, 0.0 * first, days)

    @cached_property
    def length(self) -> Array:
        return self.knots[:, 1:] - self.knots[:, :-1]

    def knot(self, condition: Array, day: Array) -> Array:
        """The place of each day among its condition's knots."""
        place = np.empty(len(day), dtype=np.intp)
        for index, knots in enumerate(self.knots):
            place[condition == index] = np.searchsorted(knots, day[condition == index])
        return place

    def exposure(self, condition: Array, day: Array) -> Array:
        """(days, drug): the time spent off drug and on it by each of these days."""
        spent = (day[:, None] - self.knots[condition, :-1]).clip(0, self.length[condition])
        on = np.vecdot(spent, self.drug[condition])
        return np.column_stack([day - on, on])

    def spans(self, condition: Array, since: Array, until: Array) -> Array:
        """Rows of (condition, first knot, last knot)."""
        first, last = self.knot(condition, since), self.knot(condition, until)
        return np.column_stack([condition, first, last])
