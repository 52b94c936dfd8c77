"""A file as it was understood: one long table under the standard column names."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.result import Note

# Begins the name of a column that is true of the rows that a note is about; its code follows.
FLAG = "!"


class Use(StrEnum):
    """What became of a cell."""

    EMPTY = "empty"
    TITLE = "title"  # or a remark outside the tables
    HEADER = "header"
    LABEL = "label"  # an arm, an animal, a model or the like
    TIME = "time"
    READING = "reading"
    WEIGHT = "weight"
    FATE = "fate"
    OTHER = "other"  # in a column without a role
    DERIVED = "derived"  # a mean, an error or a ratio
    LEFT_OUT = "left_out"  # a reading that was excluded, struck out or padding
    UNUSED = "unused"


@dataclass(frozen=True)
class Cell:
    """`sheet` is a `SheetGrid`'s name; `row` and `column` count from 0."""

    sheet: str
    row: int
    column: int


@dataclass(frozen=True)
class SheetGrid:
    """A sheet as the reader saw it.

    Attributes
    ----------
    name
        Unlike any other of the study's, and as the option `holds` takes it.
    holds
        What it was taken to hold, out of `choices`; or "facts", such as each animal's arm. A sheet
        of volumes may also have weights and fates.
    reason
        Why it was passed over, if it was.
    text, use : (rows, columns)
        Each cell's text and its `Use`.
    """

    name: str
    holds: str
    choices: tuple[str, ...]
    reason: str
    text: Array
    use: Array


@dataclass(frozen=True)
class Outline:
    """The reader's choices, and what else a user could choose.

    Attributes
    ----------
    headers
        The names that the option `column` accepts, besides "none".
    chosen
        The header of each role that a column could fill, or "none". A role that the layout itself
        supplies, such as the days of a wide table, is absent.
    sheets
        The names that the option `sheet` accepts.
    grids
        `grids()` works out every sheet's cells and their uses.
    cell_of
        `cell_of(text)` is the first cell that a message or a note names, be it an analysis's own.
    """

    headers: tuple[str, ...] = ()
    chosen: Mapping[str, str] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    layout: str = ""
    grids: Callable[[], tuple[SheetGrid, ...]] = field(default=tuple, repr=False, compare=False)
    cell_of: Callable[[str], Cell | None] = field(default=lambda _: None, repr=False, compare=False)


@dataclass(frozen=True)
class Selection:
    """Rows that the user kept, or else left out: those with these values in these columns."""

    kept: bool
    values: Mapping[str, str]
    reason: str = ""


@dataclass(frozen=True)
class Markers:
    """`values` is (names, models), with NaN where one is unknown; 0 and 1 are a no and a yes.

    The `strangers` are the names in their `file` that match none of the study's models.
    """

    file: str
    names: tuple[str, ...]
    models: tuple[str, ...]
    values: Array
    strangers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Absent:
    """A mouse that the file names, but of which no reading is left; and any words beside it."""

    animal: str
    model: str
    cage: str
    reason: str
    remark: str


class ReadError(InputError):
    """A file could be opened but not understood. `outline` shows how far the reader came."""

    def __init__(self, message: str, outline: Outline | None = None) -> None:
        super().__init__(message)
        self.outline = outline or Outline()


@dataclass(frozen=True)
class Dataset:
    """The readings of one experiment.

    Attributes
    ----------
    columns
        Equally long arrays by role. Numbers are floats with NaN for a blank; text is an object
        array of str with "" for a blank. A role that the file lacks is absent.
    place
        `place(row, role)` names the cell that a value came from, for messages.
    measure
        What the `volume` column holds, as the report should call it.
    start_day
        The baseline, if the user set one. Earlier readings are shown but not analysed.
    days_from
        "implantation" if the file says that its days count from then, and otherwise "".
    understood
        (topic, text) pairs that say how the file was read.
    others
        The columns that have no role, by their own header: covariates, for instance.
    written, colours, dosing
        By an arm's name as it is shown, for the arms that the user has set: its name in the file, its
        colour, and the days on which it was dosed.
    order
        The arms that the user has put first. The rows keep the file's order.
    arms_left_out, selected
        The arms of which the options `only` and `exclude` left nothing; and each of their rules.
    absent
        Of a list for enrolment or a running study, the mice that have no rows here.
    """

    columns: Mapping[str, Array]
    place: Callable[[int, str], str]
    name: str = ""
    sha256: str = ""
    units: Mapping[str, str] = field(default_factory=dict)
    measure: str = "tumour volume"
    start_day: float | None = None
    days_from: str = ""
    understood: tuple[tuple[str, str], ...] = ()
    notes: tuple[Note, ...] = ()
    others: Mapping[str, Array] = field(default_factory=dict)
    outline: Outline = field(default_factory=Outline)
    written: Mapping[str, str] = field(default_factory=dict)
    colours: Mapping[str, str] = field(default_factory=dict)
    dosing: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    order: tuple[str, ...] = ()
    arms_left_out: tuple[str, ...] = ()
    selected: tuple[Selection, ...] = ()
    markers: Markers | None = None
    absent: tuple[Absent, ...] = ()

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __getitem__(self, role: str) -> Array:
        return self.columns[role]

    def in_order(self, arms: Iterable[str]) -> list[str]:
        places = {arm: place for place, arm in enumerate(self.order)}
        return sorted(arms, key=lambda arm: places.get(arm, len(places)))

    def text(self, role: str, absent: str = "") -> Array:
        """A text column, or `absent` in every row if the file lacks it."""
        return self.columns[role] if role in self else np.full(len(self), absent, dtype=object)

    def flagged(self, *codes: str) -> Array:
        """The rows that have any of these flags, which only a running study keeps."""
        flags = (self.columns.get(FLAG + code, np.zeros(len(self), bool)) for code in codes)
        return np.any([*flags], axis=0)
