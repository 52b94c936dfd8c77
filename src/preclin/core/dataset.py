"""A file as it was understood: one long table under the standard column names."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.result import Note


class HeldFile:
    """A file that is held in memory, such as an upload. It stands wherever a path does."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self.content = content

    def read_bytes(self) -> bytes:
        return self.content

    def __str__(self) -> str:
        return self.name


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
    """

    headers: tuple[str, ...] = ()
    chosen: Mapping[str, str] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    layout: str = ""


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
    understood
        (topic, text) pairs that say how the file was read.
    others
        The columns that have no role, by their own header: covariates, for instance.
    """

    columns: Mapping[str, Array]
    place: Callable[[int, str], str]
    name: str = ""
    sha256: str = ""
    units: Mapping[str, str] = field(default_factory=dict)
    measure: str = "tumour volume"
    start_day: float | None = None
    understood: tuple[tuple[str, str], ...] = ()
    notes: tuple[Note, ...] = ()
    others: Mapping[str, Array] = field(default_factory=dict)
    outline: Outline = field(default_factory=Outline)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __getitem__(self, role: str) -> Array:
        return self.columns[role]

    def text(self, role: str, absent: str = "") -> Array:
        """A text column, or `absent` in every row if the file lacks it."""
        return self.columns[role] if role in self else np.full(len(self), absent, dtype=object)
