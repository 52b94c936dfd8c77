"""From a file's rows to checked readings, sorted by condition, well and day."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare import labels as named
from preclin.core.arrays import Array, encode
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError, refuse
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.models.branching.schedule import Course, Schedule
from preclin.presentation.wording import count, listed

LINES = ("sensitive", "resistant")
MOST_COUNT = 1_000_000
LAST_DAY = 365
MOST_STRETCHES = 4000  # conditions times days of reading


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


def prepare(dataset: Dataset, options: Options) -> AdaptationStudy:
    for label in options.schedules:  # a slip should not wait for the fit
        named.parse_schedule(label)
    kind = next(role for role in ("count", "event", "marker") if role in dataset)
    if kind == "count":
        _check_counts(dataset)
    day = (dataset["day"] - (dataset.start_day or 0)).round(9)
    row, notes = _usable_rows(dataset, kind, day)
    schedules = _schedules(dataset, row, options, notes)
    row = row[np.isin(dataset.text("drug")[row], list(schedules))]
    starts = _starts(dataset, row, options, notes)
    labels = zip(dataset.text("start")[row], dataset.text("drug")[row], strict=True)
    each = [Condition(starts[start], schedules[drug]) for start, drug in labels]
    conditions = tuple(sorted(set(each), key=lambda c: (c.start, c.schedule.phases)))
    condition = np.array([conditions.index(c) for c in each])
    # A reading with no well is a well of its own.
    names = [name or f"\0{place}" for place, name in enumerate(dataset.text("well")[row])]
    well = encode(condition, dataset.text("plate")[row], np.array(names, dtype=object))[0]
    notes += _pooled_columns(dataset, row, condition, well)
    study = AdaptationStudy(dataset, kind, conditions, row, condition, well, day[row], notes)
    study = study.select(np.lexsort((study.day, well, condition)))
    _check_days(study)
    if kind == "count":
        _check_wells(study)
    return study


def _check_days(study: AdaptationStudy) -> None:
    if study.day.max() <= 0:
        raise InputError("Every reading is on day 0. Growth needs readings on later days too.")
    if study.day.max() > LAST_DAY:
        late = study.place(study.day.argmax(), "day")
        raise InputError(f"{late}: this is after day {LAST_DAY}. Count days from the first dose.")
    conditions = len(study.conditions)
    if conditions * max(len(study.days(index)) for index in range(conditions)) > MOST_STRETCHES:
        raise InputError(
            f"The conditions times the days of reading come to over {MOST_STRETCHES:,}. "
            "Round the times, or keep fewer of them."
        )


def _check_counts(dataset: Dataset) -> None:
    values = dataset["count"]
    header = dataset.place(0, "count").split(",")[-1].lower()
    share = dataset.units.get("count") == "%" or "confluence" in header
    reasons = {
        "is negative, as after a background is subtracted": values < 0,
        "is not whole, like confluence or a scaled count": abs(values - values.round()) > 1e-9,
        "is a share of the area, not a count": share & (values > 0),
    }
    for reason, wrong in reasons.items():
        if wrong.any():
            first = int(wrong.argmax())
            raise InputError(
                f"{dataset.place(first, 'count')}: {values[first]:g} {reason} "
                f"({count(int(wrong.sum()), 'such value')} in all). The analysis works from the chance "
                "of each whole number of cells, and their scatter depends on how many were really "
                "counted. Export the raw count of objects in each image or well."
            )
    if (values > MOST_COUNT).any():
        raise InputError(
            f"{dataset.place(int(np.nanargmax(values)), 'count')}: counts over {MOST_COUNT:,} cannot "
            "be used. Give the number of cells that were really counted, not a scaled total."
        )


def _usable_rows(dataset: Dataset, kind: str, day: Array) -> tuple[Array, list[Note]]:
    blank = dataset[kind] == "" if kind == "event" else np.isnan(dataset[kind])
    kept = ~blank
    gaps = {role: dataset[role] == "" for role in ("start", "drug") if role in dataset}
    refuse(
        [
            f"{dataset.place(int(row), role)}: the {role} is missing. Fill it in."
            for role, missing in {"day": np.isnan(day), **gaps}.items()
            for row in np.flatnonzero(missing & kept)
        ]
    )
    notes = []
    if blank.any():
        text = f"Left out: {count(int(blank.sum()), 'row')} with no {kind}."
        notes.append(Note("info", "blank_readings", text))
    if (early := kept & (day < 0)).any():
        text = f"Left out: {count(int(early.sum()), 'reading')} from before day 0."
        notes.append(Note("info", "before_start", text))
    if not (kept := kept & ~early).any():
        raise InputError(f"No row has a {kind} on day 0 or later. Check the file and options.")
    return np.flatnonzero(kept), notes


def _schedules(
    dataset: Dataset, row: Array, options: Options, notes: list[Note]
) -> dict[str, Schedule]:
    """What the drug labels mean. Anything assumed is added to `notes`."""
    if "drug" not in dataset:
        if "count" in dataset:
            raise InputError(
                "No column says which wells had the drug. Add one named 'drug' that holds 1 or 0, or "
                "give a plate map that has one."
            )
        text = "With no drug column, all cells are taken to be on drug."
        notes.append(Note("info", "all_on_drug", text))
        return {"": named.ON}
    labels = sorted(set(dataset["drug"][row]))
    schedules = named.schedules_of(labels, options)
    if not set(schedules) <= {"0", "1", "off", "on"}:
        meanings = [f"{label!r} as {named.schedule_name(s)}" for label, s in schedules.items()]
        notes.append(Note("info", "drug_labels", f"Wells were read: {listed(meanings)}."))
    if left := [label for label in labels if label not in schedules]:
        notes.append(Note("info", "other_conditions", f"Left out: the wells with {listed(left)}."))
    return schedules


def _starts(dataset: Dataset, row: Array, options: Options, notes: list[Note]) -> dict[str, int]:
    """The same for the labels of the starting cells."""
    if "start" not in dataset:
        text = "With no start column, all cells are taken to be sensitive on day 0."
        notes.append(Note("info", "all_sensitive", text))
        return {"": 0}
    starts = named.starts_of(sorted(set(dataset["start"][row])), options.resistant)
    if meanings := [f"{k!r} as {LINES[line]}" for k, line in starts.items() if k not in LINES]:
        notes.append(Note("info", "start_labels", f"Starting cells were read: {listed(meanings)}."))
    return starts


def _pooled_columns(dataset: Dataset, row: Array, condition: Array, well: Array) -> list[Note]:
    """A plate map's other factors, where they part the wells of one condition into a few groups."""
    names = []
    for name, values in dataset.others.items():
        texts = values[row].astype(str)
        groups, wells = len(encode(condition, texts)[1]), well.max() + 1
        if condition.max() + 1 < groups <= wells / 2 and len(encode(well, texts)[1]) == wells:
            names.append(name)
    text = (
        f"Wells that differ in {listed(names)} were pooled. If that matters to growth, keep one kind "
        f"with {mention('only', 'COLUMN=VALUE')}."
    )
    return [Note("warning", "pooled_wells", text)] if names else []


def _check_wells(study: AdaptationStudy) -> None:
    twice = np.flatnonzero((np.diff(study.well) == 0) & (np.diff(study.day) == 0)) + 1
    names = study.dataset.text("well")[study.row]
    refuse(
        [
            f"{study.place(reading, 'count')}: well {names[reading]} is read twice on day "
            f"{study.day[reading]:g}. Give each image or well its own name, or add a plate column."
            for reading in twice
        ]
    )
    # One name in two conditions is two plates if both were read on some day, and otherwise unclear.
    label = encode(study.start, study.dataset.text("plate")[study.row], names)[0]
    wells = np.bincount(label[np.unique(study.well, return_index=True)[1]])
    apart = np.bincount(label[encode(label, study.day)[1]]) == np.bincount(label)
    if (unclear := ((wells > 1) & apart)[label] & (names != "")).any():
        reading = int(unclear.argmax())
        raise InputError(
            f"{study.place(reading, 'drug')}: well {names[reading]} is on drug on some days and off on "
            "others. If it is one well, write its schedule in every row, as in '3 on 4 off'. If these "
            "are different plates, add a plate column."
        )
    if not study.value.any():
        raise InputError("Every count is 0, so there is no growth to measure.")
