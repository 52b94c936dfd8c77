"""A grid of cells with their addresses, and the columns that are cut from it."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from preclin.core.arrays import Array, encode
from preclin.core.errors import InputError
from preclin.core.result import Note
from preclin.presentation.wording import count
from preclin.readers.formats.cells import MISSING, NUMBER, as_text, decimal_marks, kind_of

MOST_BYTES = 200_000_000
MOST_CELLS = 5_000_000
_PLAINER = {
    **dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u00ad")),  # invisible
    **{0xFEE0 + code: code for code in range(0x21, 0x7F)},  # full width, from East Asian keyboards
}


@dataclass(frozen=True, eq=False)
class Sheet:
    """One sheet of a workbook, a Prism table or a whole text file.

    `typed` holds the cells that were stored as numbers, whose decimal mark is not in doubt.
    `struck` holds the (row, column) of those that are struck out. `unread` says why a sheet has no
    cells here, and `cited` keeps the (row, column) of each place that a message has named.
    """

    file: str
    title: str
    text: Array
    typed: frozenset[str] = frozenset()
    separator: str = ""
    hidden: bool = False
    notes: tuple[Note, ...] = ()
    unread: str = ""
    struck: frozenset[tuple[int, int]] = frozenset()
    hidden_rows: frozenset[int] = frozenset()
    hidden_columns: frozenset[int] = frozenset()
    cited: dict[str, tuple[int, int]] = field(default_factory=dict, repr=False)
    row_lengths: Array | None = field(default=None, repr=False)  # of a text file, as written

    @cached_property
    def kinds(self) -> "Remembered":
        """The kind of each text, of which `kind` has looked up all."""
        return Remembered(kind_of)

    @cached_property
    def kind(self) -> Array:
        return each(self.kinds, self.text, np.int8)

    def cells_that(self, test: Callable[[str], Any]) -> Array:
        """The numbers of the cells whose text passes a test, which it is quick to find none do."""
        texts = set(filter(test, self.kinds)) if self.kind.size else set()
        return np.flatnonzero(each(texts.__contains__, self.text, bool) if texts else [])

    @cached_property
    def marks(self) -> set[str]:
        return decimal_marks(set(distinct(self.text[self.kind == NUMBER])) - self.typed)

    @cached_property
    def index(self) -> Array:
        """The number of each cell, counted along the rows."""
        return np.arange(self.text.size, dtype=np.int32).reshape(self.text.shape)

    @property
    def name(self) -> str:
        return f"{self.file}, sheet {self.title!r}" if self.title else self.file

    @property
    def label(self) -> str:
        return self.title or self.file

    def column(self, header: str, cells: Array, letter: str = "") -> "Cells":
        return Cells(header, self.text.ravel()[cells], cells, self.kind.ravel()[cells], letter)

    def place(self, cell: int, header: str = "") -> str:
        row, column = divmod(int(cell), self.text.shape[1])
        named = f" ({header!r})" if header else ""
        return self.cite(f"row {row + 1}, column {letter(column)}", cell) + named

    def cite(self, where: str, cell: int) -> str:
        """A place for a message, which the page can trace to its cell."""
        self.cited[f"{self.name}, {where}"] = divmod(int(cell), self.text.shape[1])
        return f"{self.name}, {where}"


@dataclass(frozen=True, eq=False)
class Cells:
    """Cells of one meaning, each with its number in the sheet. They need not lie in one line."""

    header: str
    text: Array
    cell: Array
    kind: Array
    letter: str = ""

    @property
    def filled(self) -> Array:
        return self.kind > MISSING

    def __getitem__(self, rows: Array) -> "Cells":
        return replace(self, text=self.text[rows], cell=self.cell[rows], kind=self.kind[rows])

    def holding(self, text: Array, header: str | None = None) -> "Cells":
        """Other text, at the same addresses."""
        header = self.header if header is None else header
        return Cells(header, text, self.cell, each(kind_of, text, np.int8), self.letter)

    def translated(self, table: Mapping[str, str], header: str | None = None) -> "Cells":
        """With each text that is in the table replaced."""
        return self.holding(each(lambda text: table.get(text, text), self.text), header)

    def all(self, text: str, header: str) -> "Cells":
        return self.holding(np.full(len(self.text), text, dtype=object), header)


def unread_sheet(file: str, title: str, reason: str) -> Sheet:
    return Sheet(file, title, np.empty((0, 0), dtype=object), unread=reason)


def typed_sheet(file: str, title: str, values: list[list[Any]]) -> Sheet:
    """A sheet from rows whose cells may be numbers and dates."""
    numbers = {v: as_text(v) for v in {v for row in values for v in row if isinstance(v, float)}}
    rows = ([numbers[v] if isinstance(v, float) else as_text(v) for v in row] for row in values)
    return Sheet(file, title, grid(file, rows)[0], frozenset(numbers.values()))


def grid(name: str, rows: Iterable[Sequence[str]]) -> tuple[Array, Array]:
    """Rows of any lengths as a rectangle of tidy text, and the length that each row had."""
    tidy = Remembered(_tidy).__getitem__
    flat: list[str] = []
    lengths = []
    for row in rows:
        flat += map(tidy, row)
        lengths.append(len(row))
        if len(flat) > MOST_CELLS:
            break
    width = max(lengths, default=0)
    check_size(name, len(lengths), width)
    text = np.full((len(lengths), width), "", dtype=object)
    text[np.arange(width) < np.array(lengths)[:, None]] = np.fromiter(flat, object, len(flat))
    return text, np.array(lengths)


def _tidy(text: str) -> str:
    # What pandas makes of an empty header. A ditto mark also means no more than a blank does.
    if text.startswith("Unnamed: ") or text in ('"', "''", "〃", "ditto"):
        return ""
    if text.startswith(("'=", "'+", "'-", "'@")):  # the mark that keeps Excel from running it
        text = text[1:]
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_PLAINER))
    return " ".join(text.split())


def check_size(name: str, rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"{name} spans {count(rows, 'row')} and {count(columns, 'column')}, beyond the limit of "
            f"{MOST_CELLS:,} cells. Delete any stray cells far from the table, or split the file."
        )


def check_bytes(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{name} holds {size / 1e6:,.0f} MB, beyond the limit of {MOST_BYTES / 1e6:.0f} MB. "
            "Save only the sheets and columns that the analysis needs."
        )


def letter(column: int) -> str:
    before, last = divmod(column, 26)
    return (letter(before - 1) if before else "") + chr(ord("A") + last)


class Remembered(dict[Any, Any]):
    """A function's results, each worked out when first looked up. It is quicker than `cache`."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __missing__(self, cell: Any) -> Any:
        self[cell] = result = self.function(cell)
        return result


def each(function: Callable[[Any], Any] | Remembered, cells: Array, dtype: Any = object) -> Array:
    """A function of every cell, worked out once for each distinct one."""
    known = function if isinstance(function, Remembered) else Remembered(function)
    results = map(known.__getitem__, cells.ravel().tolist())
    return np.fromiter(results, dtype, cells.size).reshape(cells.shape)


def encode_runs(*columns: Array) -> tuple[Array, Array]:
    """`encode`, on the first of each run of equal rows: an animal's rows mostly lie together."""
    changes = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    starts = np.flatnonzero(np.r_[len(columns[0]) > 0, changes])
    codes, first = encode(*(column[starts] for column in columns))
    return np.repeat(codes, np.diff(np.r_[starts, len(columns[0])])), starts[first]


def count_distinct(*columns: Array) -> int:
    """How many different rows the columns have."""
    return len(encode_runs(*columns)[1])


def distinct(cells: Array) -> list[Any]:
    """The cells that are not blank, each once, in order."""
    return [cell for cell in dict.fromkeys(cells.ravel().tolist()) if cell != ""]
