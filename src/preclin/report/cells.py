"""A table's cells as text, for the page and the terminal."""

from typing import Any

from preclin.core.result import Table
from preclin.presentation.wording import number, p_value
from preclin.report.stored import plain


def text_rows(table: Table, most: int) -> list[list[str]]:
    formats = [table.formats.get(column, "") for column in table.columns]
    return [list(map(_text, row, formats)) for row in plain(table.rows[:most])]


def numeric_columns(table: Table) -> list[bool]:
    """Which columns hold numbers, and so line up on the right."""
    rows = plain(table.rows[:50])
    return [any(isinstance(row[i], int | float) for row in rows) for i in range(len(table.columns))]


def _text(cell: Any, style: str) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if style == "p":
        return p_value(cell)
    text = format(cell, style) if style else number(cell)
    if not any(digit in text for digit in "123456789"):
        text = text.lstrip("-")
    return "−" + text[1:] if text.startswith("-") else text
