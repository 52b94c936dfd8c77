"""Rows of values by role, each value with the cell that it came from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from preclin.core.arrays import Array
from preclin.readers.columns.table import RawTable
from preclin.readers.formats.sheet import Cells, encode_runs

OTHER = "+"  # begins the name of a column that has no role
PROBLEM = "problem"  # what is wrong with a row, to be said unless the row is left out
SAID = "said"  # words that stood in place of a reading
BOUND = "bound"  # words for a reading under the limit of measurement
TAG = "tag"  # an animal's name in the file, where that has had to be lengthened
MOUSE = "mouse"  # a number for each animal
ROW = "row"  # a row's place in the draft's records
ANIMAL = ("experiment", "model", "group", "animal")  # which together tell one animal from another
_CELL_BITS = 32


@dataclass(frozen=True)
class Records:
    """`cells` has a number for each value of a role: its table's, then its own in the sheet."""

    tables: Sequence[RawTable]
    values: dict[str, Array]
    cells: dict[str, Array]

    def __len__(self) -> int:
        return len(self.values[PROBLEM])

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def __getitem__(self, name: str) -> Array:
        return self.values[name]

    @property
    def others(self) -> list[str]:
        """The headers of the columns without a role."""
        return [name.removeprefix(OTHER) for name in self.values if name.startswith(OTHER)]

    def get(self, name: str, blank: float | str = np.nan) -> Array:
        """A column, or blanks if there is none."""
        kind = object if blank == "" else float
        return self[name] if name in self else np.full(len(self), blank, kind)

    def given(self, *names: str) -> Array:
        """The rows that have a value in any of these columns."""
        found = np.zeros(len(self), bool)
        for name in (name for name in names if name in self):
            found |= is_given(self[name])
        return found

    def complain(self, rows: Array, role: str, text: str, of: Cells | None = None) -> None:
        """Note a problem of some rows. With `of`, the text follows what each cell holds."""
        for row in np.flatnonzero(rows).tolist():
            held = "" if of is None else f"{of.text[row]!r} "
            self[PROBLEM][row] += f"{self.place(row, role)}: {held}{text}\n"

    @property
    def problems(self) -> list[str]:
        return list(dict.fromkeys("".join(self[PROBLEM].tolist()).splitlines()))

    def take(self, rows: Array) -> "Records":
        values = {name: column[rows] for name, column in self.values.items()}
        return Records(self.tables, values, {name: c[rows] for name, c in self.cells.items()})

    def where(self, true: Array) -> "Records":
        """The rows for which something is true, which are these very records if it is for all."""
        return self if true.all() else self.take(np.flatnonzero(true))

    def only(self, names: Collection[str]) -> "Records":
        values = {name: column for name, column in self.values.items() if name in names}
        return Records(self.tables, values, {n: c for n, c in self.cells.items() if n in names})

    def codes(self, *names: str) -> tuple[Array, Array]:
        """`encode` of those of the columns that there are."""
        return encode_runs(*[self[name] for name in names if name in self] or [np.zeros(len(self))])

    def place(self, row: int, role: str) -> str:
        """The cell of a value, or else of another value of its row."""
        own = [(role, self.cells[role][row])] if role in self.cells else []
        rest = [(name, cells[row]) for name, cells in self.cells.items()]
        name, address = next(pair for pair in own + rest if pair[1] >= 0)
        table, cell = split_addresses(int(address))
        column = self.tables[table].roles.get(name)
        header = column.header if column and not self.tables[table].wide else ""
        return self.tables[table].sheet.place(cell, header)

    def who(self, row: int) -> str:
        """An animal, as a message names it."""
        *within, name = (self[role][row] for role in ANIMAL if role in self)
        said = ", ".join(part for part in within if part and not f"{name}-".startswith(f"{part}-"))
        return f"{name} ({said})" if said else name


def addresses(table: int, cells: Array) -> Array:
    return cells.astype(np.int64) + (table << _CELL_BITS)


def split_addresses(numbers: Any) -> tuple[Any, Any]:
    """The tables' places, and the cells' numbers in their sheets."""
    return divmod(numbers, 1 << _CELL_BITS)


def blanks(like: Array, rows: int) -> Array:
    return np.full(rows, "", dtype=object) if like.dtype == object else np.full(rows, np.nan)


def is_given(column: Array) -> Array:
    return column != "" if column.dtype == object else np.isfinite(column)


def concatenate(parts: Sequence[Records]) -> Records:
    if len(parts) == 1:
        return parts[0]
    examples = {name: column for part in parts for name, column in part.values.items()}
    values = {
        name: np.concatenate([p[name] if name in p else blanks(like, len(p)) for p in parts])
        for name, like in examples.items()
    }
    cells = {
        role: np.concatenate([part.cells.get(role, np.full(len(part), -1)) for part in parts])
        for role in dict.fromkeys(role for part in parts for role in part.cells)
    }
    return Records(parts[0].tables, values, cells)


def first_given(column: Array, codes: Array) -> Array:
    """For each code, its first row that has a value; or, if none has, its first row."""
    rows = np.zeros(codes.max(initial=-1) + 1, dtype=np.intp)
    rows[codes[::-1]] = np.arange(len(codes))[::-1]
    given = np.flatnonzero(is_given(column))[::-1]
    rows[codes[given]] = given
    return rows


def shared_within(column: Array, codes: Array) -> Array:
    """The column, with blanks filled wherever a code has just one value."""
    given = is_given(column)
    if given.all():
        return column
    usual = column[first_given(column, codes)][codes]
    mixed = np.isin(codes, codes[given & (column != usual)])
    return np.where(mixed, column, usual)
