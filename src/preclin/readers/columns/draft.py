"""The dataset while it is put together."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from preclin.core.arrays import Array
from preclin.core.dataset import FLAG, Selection
from preclin.core.errors import InputError, refuse
from preclin.core.result import Note
from preclin.core.vocabulary import ReadOptions, Vocabulary
from preclin.readers.columns.records import Records
from preclin.readers.columns.table import RawTable, ReadRequest
from preclin.readers.formats.sheet import Sheet
from preclin.readers.formats.words import time_unit, words
from preclin.readers.layout import names
from preclin.readers.layout.names import all_roles, is_tumour_weight


@dataclass(eq=False)
class Draft:
    """The tables of some sheets, read as one vocabulary, on which `rules.RECORD_RULES` work in turn.

    Attributes
    ----------
    readings, weights, facts
        The tables that hold the vocabulary's value over time; only body weights; and what is said
        once of each subject, such as its arm, its dose or its fate.
    attached
        The tables of the options `fates` and `plate_map`, which must fit the readings.
    parts
        The records of each table that is used.
    everyone, visits
        The records before any were left out; and before those of a tumour and day were merged.
    passed_over
        Why each of the other tables is not used.
    left_out
        The addresses of the readings that were excluded.
    selected, arms_left_out
        As in `Dataset`.
    pooled
        The columns in which subjects of one group differ, with their values.
    formula
        How the volumes were worked out, if they were.
    dated, own_starts
        Whether the days were counted from dates; and if so, whether from each animal's first.
    """

    request: ReadRequest
    sheets: Sequence[Sheet]
    tables: list[RawTable]
    readings: list[RawTable]
    weights: list[RawTable]
    facts: list[RawTable]
    all_sheets: Sequence[Sheet] = ()  # with those that the options or the file set aside
    attached: list[RawTable] = field(default_factory=list)
    parts: dict[RawTable, Records] = field(default_factory=dict)
    records: Records = field(init=False)
    everyone: Records = field(init=False)
    visits: Records = field(init=False)
    problems: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    passed_over: dict[RawTable, str] = field(default_factory=dict)
    left_out: list[Array] = field(default_factory=list)
    selected: list[Selection] = field(default_factory=list)
    arms_left_out: tuple[str, ...] = ()
    pooled: list[str] = field(default_factory=list)
    formula: str = ""
    dated: bool = False
    own_starts: bool = False

    @property
    def vocabulary(self) -> Vocabulary:
        return self.request.vocabulary

    @property
    def options(self) -> ReadOptions:
        return self.request.options

    @property
    def used(self) -> list[RawTable]:
        return [*self.readings, *self.weights, *self.facts, *self.attached]

    @property
    def main(self) -> RawTable | None:
        """The first table of readings, or else the one that comes nearest."""
        return next(iter(self.readings), max(self.tables, key=lambda t: len(t.roles), default=None))

    def is_open(self, role: str) -> bool:
        """Whether a rule may still fill the role."""
        return (
            role in self.vocabulary and role not in self.records and role not in self.request.given
        )

    @property
    def times_lack_unit(self) -> bool:
        column = self.readings[0].roles.get("day")
        said = column is None or time_unit(f"{column.header} {column.text[-1]}")
        return not (said or self.options.time_unit)

    def warn(self, code: str, text: str) -> None:
        self.notes.append(Note("warning", code, text))

    def inform(self, code: str, text: str) -> None:
        self.notes.append(Note("info", code, text))

    def flag(self, code: str, rows: Array) -> None:
        """Mark some rows of the records, for `Dataset.flagged`."""
        self.records.values.setdefault(FLAG + code, np.zeros(len(self.records), bool))[rows] = True

    def drop(self, rows: Array) -> None:
        """Leave out whole rows of the records."""
        if rows.any():
            cells = self.records.cells
            self.left_out += [cells[name][rows] for name in self.measures if name in cells]
            self.records = self.records.take(np.flatnonzero(~rows))

    def blank(self, rows: Array, *roles: str) -> None:
        """Leave out some readings, and keep what else their rows say."""
        for role in (role for role in roles if role in self.records):
            self.left_out.append(self.records.cells[role][rows & self.records.given(role)])
            self.records.values[role] = np.where(rows, np.nan, self.records[role])

    @property
    def measures(self) -> list[str]:
        """The roles that hold readings."""
        numbers = [role.name for role in all_roles(self.vocabulary) if role.kind == "number"]
        return list(dict.fromkeys([self.vocabulary.value, *numbers]))

    def stop_if(self, empty: bool) -> None:
        """Refuse a study that has no readings, by its problems if it has any."""
        if empty:
            refuse(self.problems)
            sheet = self.readings[0].sheet
            raise InputError(f"{sheet.name} has no readings below its header. Add them.")


def measure_name(draft: Draft) -> str:
    main, value = draft.readings[0], draft.options.value
    column = main.roles.get(draft.vocabulary.value)
    said = words(column.header or main.caption if column else "")
    if draft.request.by_weight:
        return "body weight"
    if not draft.vocabulary.follows_tumours:
        return (value or draft.vocabulary.value).replace("_", " ")
    if value and not {"volume", "vol", "tv", "tumvol"} & set(words(value)):
        return value.replace("_", " ")
    if column and is_tumour_weight(column.header):
        return "tumour weight"
    if "area" in said:
        return "tumour area"
    return "luminescence" if names.LIGHT.intersection(said) else "tumour volume"
