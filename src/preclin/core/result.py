"""What an analysis hands to every output format."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from preclin.core.chart import Chart
from preclin.core.mentions import Voice, worded

Tone = Literal["benefit", "harm", "neutral", "doubt"]


@dataclass(frozen=True)
class Note:
    """A doubt or a choice that the reader should know of. `code` is stable, for programs."""

    level: Literal["info", "warning"]
    code: str
    text: str


@dataclass(frozen=True)
class Estimate:
    """One row of the table that all analyses share. A missing number or open bound is not finite.

    `versus` is empty for an arm's own value, and names the other arm for `group` less `versus`.
    """

    quantity: str
    method: str
    subset: str = ""
    group: str = ""
    versus: str = ""
    estimate: float = math.nan
    se: float = math.nan
    df: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    p: float = math.nan
    p_adjusted: float = math.nan
    unit: str = ""


@dataclass(frozen=True)
class Table:
    """Rows of text and numbers. Numbers stay numbers in the workbook; None or NaN is blank.

    `formats` maps a column to a format such as ".1f" or ".0%", to "2" for two figures, or to "p".
    "%" is a whole percentage that is never rounded to all or none, as in the prose.
    `joined` maps a heading to columns that are shown in one cell: an estimate and its two bounds, or
    the two ends of a range. A table with a `file` type is also saved by itself, as `key.file`.
    People act on a `binding` table, so a folder that holds one is never given another in its place.
    """

    key: str  # unique in a result; names the workbook's sheet, so never a user's text
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str = ""
    formats: Mapping[str, str] = field(default_factory=dict)
    joined: Mapping[str, Sequence[str]] = field(default_factory=dict)
    file: Literal["", "csv", "xlsx", "pzfx"] = ""
    binding: bool = False
    apart: bool = False  # it is handed on or filled in by itself, and so is not in the workbook
    # By heading, the rows whose interval is open at both ends. Their blanks alone would mean none.
    unbounded: Mapping[str, Sequence[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Finding:
    """One line of the verdict, in plain words."""

    subject: str
    headline: str
    detail: str = ""
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Section:
    """A part of the report. A folded one starts closed; one without a title joins the verdict."""

    title: str
    items: Sequence[Chart | Table]
    text: str = ""
    folded: bool = False


@dataclass(frozen=True)
class Result:
    """A finished analysis.

    The terminal shows the verdict and the first unfolded table. `sheets` are tables for the
    workbook alone. `methods` is a paragraph to paste into a paper. `own_settings` are texts of
    `settings.toml` that are not stored, as they are not for sending on: the "new" one, which may name a
    folder; the one that was "given"; and that one "revised" by the flags.
    """

    analysis: str
    title: str
    summary: str
    verdict: Sequence[Finding]
    estimates: Sequence[Estimate]
    sections: Sequence[Section]
    methods: str
    notes: Sequence[Note] = ()
    sheets: Sequence[Table] = ()
    provenance: Mapping[str, Any] = field(default_factory=dict)
    own_settings: Mapping[str, str] = field(default_factory=dict)

    @property
    def tables(self) -> list[Table]:
        shown = [item for part in self.sections for item in part.items if isinstance(item, Table)]
        return [*shown, *self.sheets]

    @property
    def charts(self) -> list[Chart]:
        return [item for part in self.sections for item in part.items if isinstance(item, Chart)]

    def on_scale(self, scale: Literal["linear", "log"] | None) -> "Result":
        """With every figure's sizes on the scale that a reader chose."""

        def items(part: Section) -> list[Chart | Table]:
            return [i.on_scale(scale) if isinstance(i, Chart) else i for i in part.items]

        return replace(self, sections=[replace(s, items=items(s)) for s in self.sections])

    def worded(self, voice: Voice) -> "Result":
        """With every mention of an option in an interface's words. Marks and sheets hold none."""

        def prose(part: Any) -> Any:
            if isinstance(part, str):
                return worded(part, voice)
            if isinstance(part, list | tuple):
                return [*map(prose, part)]
            if isinstance(part, dict):
                return {key: prose(item) for key, item in part.items()}
            if isinstance(part, Finding | Note | Section | Table | Chart | Result):
                return replace(part, **prose(vars(part)))
            return part

        sheets = [replace(prose(replace(sheet, rows=())), rows=sheet.rows) for sheet in self.sheets]
        return replace(prose(replace(self, sheets=())), sheets=sheets)
