"""The dataset while it is put together."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from preclin.core.errors import InputError, refuse
from preclin.core.result import Note
from preclin.core.vocabulary import ReadOptions, Vocabulary
from preclin.readers.columns.records import Records
from preclin.readers.columns.table import RawTable, ReadRequest
from preclin.readers.formats.sheet import Sheet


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
    visits
        The records before they were merged into one row for each tumour and day.
    formula
        How the volumes were worked out, if they were.
    dated
        Whether the days were counted from dates.
    """

    request: ReadRequest
    sheets: Sequence[Sheet]
    tables: list[RawTable]
    readings: list[RawTable]
    weights: list[RawTable]
    facts: list[RawTable]
    attached: list[RawTable] = field(default_factory=list)
    parts: dict[RawTable, Records] = field(default_factory=dict)
    records: Records = field(init=False)
    visits: Records = field(init=False)
    problems: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    formula: str = ""
    dated: bool = False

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

    def warn(self, code: str, text: str) -> None:
        self.notes.append(Note("warning", code, text))

    def inform(self, code: str, text: str) -> None:
        self.notes.append(Note("info", code, text))

    def stop_if(self, empty: bool) -> None:
        """Refuse a study that has no readings, by its problems if it has any."""
        if empty:
            refuse(self.problems)
            sheet = self.readings[0].sheet
            raise InputError(f"{sheet.name} has no readings below its header. Add them.")
