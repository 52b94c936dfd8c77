"""Tables as files: the result's workbook, and a data table as CSV or xlsx."""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from preclin.core.arrays import Array
from preclin.core.result import Result, Table
from preclin.report.prism import to_pzfx
from preclin.report.stored import estimates_table, held_tables, plain

MOST_BESIDE = 100


def to_workbook(result: Result) -> bytes:
    verdict = [[f.subject, f.headline, f.detail] for f in result.verdict]
    notes = [[note.level, note.code, note.text] for note in result.notes]
    about: list[list[Any]] = [["summary", result.summary], ["methods", result.methods]]
    about += [
        [table.key, f"{table.title}. {table.caption}".strip()]
        for table in result.tables
        if not table.apart
    ]
    for topic, value in plain(result.provenance).items():
        entries = value.items() if isinstance(value, dict) else [(topic, value)]
        about += [
            [k, *_cells(item)] for k, item in entries if item is not None and "_toml" not in k
        ]
    width = max(map(len, about))
    return _workbook(
        [
            Table("verdict", "", ("Subject", "Verdict", "Detail"), verdict),
            *([estimates_table(result)] if result.estimates else []),
            *(table for table in held_tables(result) if not table.apart),
            Table("notes", "", ("level", "code", "text"), notes),
            Table(
                "about",
                "",
                ("Topic", "Value", *[""] * (width - 2)),
                [row + [None] * (width - len(row)) for row in about],
            ),
        ]
    )


def _cells(value: Any) -> list[Any]:
    """An option's values side by side, so that each number is one."""
    if isinstance(value, dict):
        return ["; ".join(f"{key or 'all'}: {item}" for key, item in value.items())]
    items = value if isinstance(value, list) else [value]
    numbers = len(items) < MOST_BESIDE and all(isinstance(item, int | float) for item in items)
    return items if numbers else ["; ".join(map(str, items))]


def data_file(columns: Mapping[str, Array], suffix: str) -> bytes:
    rows = list(zip(*(column.tolist() for column in columns.values()), strict=True))
    return table_file(Table("data", "", list(columns), rows), suffix)


def table_file(table: Table, suffix: str) -> bytes:
    """As xlsx, TSV, Prism or (for any other suffix) CSV."""
    if table.file == "pzfx":
        return to_pzfx(table)
    if suffix.lower() == ".xlsx":
        return _workbook([table])
    text = io.TextIOWrapper(written := io.BytesIO(), "utf-8", newline="", write_through=True)
    writer = csv.writer(text, delimiter="\t" if suffix.lower() == ".tsv" else ",")
    writer.writerow(map(_text_cell, table.columns))
    for start in range(0, len(table.rows), 5000):
        columns = zip(*table.rows[start : start + 5000], strict=True)
        writer.writerows(zip(*map(_text_column, columns), strict=True))
    # Without the byte order mark, Excel takes the file to be in the computer's own code page.
    return content if (content := written.getvalue()).isascii() else codecs.BOM_UTF8 + content


def _text_column(cells: Sequence[Any]) -> Iterable[Any]:
    """The same as `_text_cell` of each, with no call of it for a column that needs none."""
    kinds = set(map(type, cells))
    if kinds == {float} and math.isfinite(sum(cells)):
        return ("%.15g " * len(cells) % tuple(cells)).split()
    plain_text = kinds == {str} and all(_text_cell(cell) == cell for cell in set(cells))
    return cells if plain_text or kinds == {int} else map(_text_cell, cells)


def _text_cell(cell: Any) -> Any:
    if isinstance(cell, float):
        return f"{cell:.15g}" if math.isfinite(cell) else ""
    if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")):
        return f"'{cell}"  # or Excel would run it as a formula; the reader takes this mark off
    return cell


def _workbook(tables: Iterable[Table]) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    # Users' text must stay text, whatever it looks like.
    settings = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(content, settings) as book:
        header = book.add_format({"bold": True, "bottom": 1})
        styles = cache(lambda code: book.add_format({"num_format": code}))
        for table in tables:
            sheet = book.add_worksheet(table.key[:31])
            sheet.add_write_handler(str, _write_text)
            sheet.freeze_panes(1, 0)
            sheet.write_row(0, 0, table.columns, header)
            rows = plain(table.rows)
            for place, row in enumerate(rows, start=1):
                sheet.write_row(place, 0, row)
            for place, name in enumerate(table.columns):
                width = _width([name, *(row[place] for row in rows[:200])])
                code = _number_format(
                    table.formats.get(name, ""), [row[place] for row in rows[:200]]
                )
                sheet.set_column(place, place, width, styles(code))
    return content.getvalue()


def _number_format(style: str, cells: Sequence[Any]) -> str:
    """As the report rounds, or else to three figures of a typical cell. The value stays whole."""
    if style == "p":
        return "[<0.001]0.0E+00;0.000"
    if fixed := re.search(r"\.(\d)([f%])", style):
        return f"{0:.{fixed[1]}f}" + "%" * (fixed[2] == "%")
    sizes = sorted(abs(cell) for cell in cells if isinstance(cell, float) and cell % 1)
    # A column of unlike quantities has no one number of decimals.
    if not sizes or sizes[0] < max(sizes[len(sizes) // 2] / 30, 1e-4):
        return "General"
    return f"{0:.{max(1, 2 - math.floor(math.log10(sizes[len(sizes) // 2])))}f}"


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    return sheet.write_string(row, column, text, style) if text else 0


def _width(cells: Sequence[Any]) -> int:
    return min(max(len(cell) if isinstance(cell, str) else 10 for cell in cells) + 2, 70)
