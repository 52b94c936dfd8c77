"""The short form of a result, for a terminal."""

import io
from typing import Any

from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from preclin.core.result import Result, Table
from preclin.presentation.wording import count
from preclin.report.cells import shown_columns

MOST_LINES = 30
TONES = {"benefit": "blue", "harm": "red", "neutral": "", "doubt": "yellow"}


def summary(result: Result) -> RenderableType:
    parts: list[RenderableType] = [Text(result.title, "bold"), Text(result.summary), Text()]
    for finding in result.verdict[:MOST_LINES]:
        headline = (finding.headline, TONES[finding.tone])
        parts.append(Text.assemble((f"{finding.subject}: ", "bold"), headline))
        if finding.detail:
            parts.append(Padding(Text(finding.detail), (0, 0, 0, 2), expand=False))
    if len(result.verdict) > MOST_LINES:
        parts.append(Text(f"… and {len(result.verdict) - MOST_LINES} more in the report."))
    unfolded = (item for part in result.sections if not part.folded for item in part.items)
    parts += [Text(), *map(grid, [item for item in unfolded if isinstance(item, Table)][:1])]
    warnings = [note.text for note in result.notes if note.level == "warning"]
    parts += [Text.assemble(("Note: ", "yellow"), text) for text in warnings[:MOST_LINES]]
    return Group(*parts)


def grid(table: Table) -> Grid:
    more = len(table.rows) - MOST_LINES
    caption = Text(f"… and {count(more, 'more row')} in the workbook.") if more > 0 else None
    shown = Grid(
        title=Text(table.title), caption=caption, title_justify="left", box=box.SIMPLE_HEAD
    )
    columns = shown_columns(table, MOST_LINES)
    for column in columns:
        side: Any = "right" if column.numeric else "left"
        shown.add_column(Text(column.heading), justify=side, overflow="fold")
    for row in zip(*(column.cells for column in columns), strict=True):
        shown.add_row(*map(Text, row))
    return shown


def to_text(result: Result) -> str:
    text = io.StringIO()
    Console(file=text, width=120, force_jupyter=False, color_system=None).print(summary(result))
    return text.getvalue()
