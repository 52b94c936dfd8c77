"""A table's cells as text, for the page and the terminal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from preclin.core.result import Table
from preclin.presentation.wording import interval, number, p_value, percent
from preclin.report.stored import plain


@dataclass(frozen=True)
class Column:
    """A column as it is shown. One that holds numbers lines up on the right."""

    heading: str
    cells: list[str]
    numeric: bool


def shown_columns(table: Table, most: int) -> list[Column]:
    """The first rows, with each estimate and its interval in one cell."""
    rows, names = plain(table.rows[:most]), list(table.columns)
    headings = {parts[0]: heading for heading, parts in table.joined.items()}
    absorbed = {name for parts in table.joined.values() for name in parts[1:]}
    shown = []
    for place, name in enumerate(names):
        if name not in absorbed:
            width = len(table.joined[headings[name]]) if name in headings else 1
            parts = [row[place : place + width] for row in rows]
            heading, style = headings.get(name, name), table.formats.get(name, "")
            endless = set(table.unbounded.get(heading, ()))
            cells = [_joined(part, style, row in endless) for row, part in enumerate(parts)]
            numeric = any(isinstance(cell, int | float) for part in parts for cell in part)
            shown.append(Column(heading, cells, numeric))
    return shown


def _joined(parts: Sequence[Any], style: str, unbounded: bool) -> str:
    write = partial(_text, style=style)
    if len(parts) == 1:
        return write(parts[0])  # a join would lose a link's markup
    if len(parts) == 2:
        return " to ".join(dict.fromkeys(filter(None, map(write, parts))))
    estimate, lower, upper = parts
    if lower is None and upper is None and not unbounded:
        return write(estimate)
    ends = -math.inf if lower is None else lower, math.inf if upper is None else upper
    return f"{write(estimate)} ({interval(*ends, write=write)})".strip()


def _text(cell: Any, style: str) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if style == "p":
        return p_value(cell)
    if style == "%":
        return percent(cell)
    if style.isdigit():
        return number(cell, int(style))
    text = format(cell, style) if style and math.isfinite(cell) else number(cell)
    if not any(digit in text for digit in "123456789"):
        text = text.lstrip("-")
    return "−" + text[1:] if text.startswith("-") else text
