"""One experiment's readings, and the conditions that they were made in."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from preclin.analyses.adaptation.prepare import labels as named
from preclin.core.arrays import Array, encode
from preclin.core.dataset import Dataset
from preclin.core.result import Note
from preclin.models.branching.schedule import Course, Schedule

LINES = ("sensitive", "resistant")


class Condition(NamedTuple):
    start: int
    schedule: Schedule

    @property
    def name(self) -> str:
        return f"{LINES[self.start].capitalize()} cells, {named.schedule_name(self.schedule)}"


@dataclass(frozen=True)
class AdaptationStudy:
    """One experiment. The arrays have an entry for each reading; `row` is its place in the file."""

    dataset: Dataset
    kind: str  # the column of the readings: "count", "event" or "marker"
    conditions: tuple[Condition, ...]
    row: Array
    condition: Array
    well: Array
    day: Array
    notes: list[Note]

    @property
    def value(self) -> Array:
        return self.dataset[self.kind][self.row]

    @property
    def wells(self) -> int:
        return len(np.unique(self.well))

    @property
    def is_series(self) -> bool:
        return self.kind == "count" and self.wells < len(self.well)

    @property
    def plate(self) -> Array:
        return encode(self.dataset.text("plate")[self.row])[0]

    @property
    def start(self) -> Array:
        return np.array([condition.start for condition in self.conditions])[self.condition]

    def days(self, condition: int) -> Array:
        """On which a condition was read; for events, the last."""
        days = np.unique(self.day[self.condition == condition])
        return days[-1:] if self.kind == "event" else days

    def course(self) -> Course:
        starts, schedules = zip(*self.conditions, strict=True)
        return Course.of(starts, schedules, [self.days(index) for index in range(len(starts))])

    def place(self, reading: int | np.integer, role: str) -> str:
        return self.dataset.place(int(self.row[reading]), role)

    def select(self, chosen: Array) -> "AdaptationStudy":
        present, condition = np.unique(self.condition[chosen], return_inverse=True)
        kept = {name: getattr(self, name)[chosen] for name in ("row", "well", "day")}
        conditions = tuple(self.conditions[index] for index in present)
        return replace(self, conditions=conditions, condition=condition, **kept)
