"""Tables as files: the result's workbook, and a data table as CSV or xlsx."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from preclin.core.arrays import Array
from preclin.core.result import Result, Table
from preclin.report.stored import estimates_table, held_tables, plain


def to_workbook(result: Result) -> bytes:
    verdict = [[f.subject, f.headline, f.detail] for f in result.verdict]
    notes = [[note.level, note.code, note.text] for note in result.notes]
    about = [["summary", result.summary], ["methods", result.methods]]
    about += [[table.key, f"{table.title}. {table.caption}".strip()] for table in result.tables]
    for topic, value in plain(result.provenance).items():
        entries = value.items() if isinstance(value, dict) else [(topic, value)]
        about += [[key, str(item)] for key, item in entries if item is not None]
    return _workbook(
        [
            Table("verdict", "", ("Subject", "Verdict", "Detail"), verdict),
            *([estimates_table(result)] if result.estimates else []),
            *held_tables(result),
            Table("notes", "", ("level", "code", "text"), notes),
            Table("about", "", ("Topic", "Text"), about),
        ]
    )


def data_file(columns: Mapping[str, Array], suffix: str) -> bytes:
    rows = list(zip(*(column.tolist() for column in columns.values()), strict=True))
    return table_file(Table("data", "", list(columns), rows), suffix)


def table_file(table: Table, suffix: str) -> bytes:
    """As xlsx, TSV or (for any other suffix) CSV."""
    if suffix.lower() == ".xlsx":
        return _workbook([table])
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if suffix.lower() == ".tsv" else ",")
    writer.writerow(map(_text_cell, table.columns))
    writer.writerows(map(_text_cell, row) for row in table.rows)
    # Without the byte order mark, Excel takes the file to be in the computer's own code page.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")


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
        percent = book.add_format({"num_format": "0.0%"})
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
                style = percent if table.formats.get(name, "").endswith("%") else None
                sheet.set_column(place, place, width, style)
    return content.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    return sheet.write_string(row, column, text, style) if text else 0


def _width(cells: Sequence[Any]) -> int:
    return min(max(len(cell) if isinstance(cell, str) else 10 for cell in cells) + 2, 70)
