"""Excel and OpenDocument workbooks."""

import io
import math
import re
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from preclin.core.errors import InputError
from preclin.readers.formats.archives import is_archive, open_archive, refusing_damage
from preclin.readers.formats.sheet import MOST_CELLS, Sheet, check_size, typed_sheet, unread_sheet
from preclin.readers.formats.xlsx import SheetMarks, sheet_marks

_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(\s[^>]*)?>")
_ODS_REPEAT = re.compile(rb"""number-(?:rows|columns)-repeated=["'](\d{1,18})""")


def read_workbook(name: str, content: bytes) -> list[Sheet]:
    if not (is_archive(content) or content.startswith(b"\xd0\xcf\x11\xe0")):
        return []
    with refusing_damage(name, CalamineError, LookupError):
        marks = _look_inside(name, open_archive(name, content)) if is_archive(content) else {}
        sheets = list(_sheets(name, CalamineWorkbook.from_filelike(io.BytesIO(content)), marks))
    if all(sheet.unread for sheet in sheets):
        raise InputError(f"{name} is empty. It needs a header and the readings below it.")
    return sheets


def _look_inside(name: str, archive: zipfile.ZipFile) -> dict[str, SheetMarks]:
    """The parser sets aside memory for a sheet's whole rectangle, so its size is found first."""
    if "xl/workbook.bin" in archive.namelist():
        raise InputError(f"{name} is a binary workbook. Save it as xlsx.")
    if "content.xml" in archive.namelist():
        check_size(name, *_ods_extent(archive.read("content.xml")))
        return {}
    return sheet_marks(archive)


def _sheets(name: str, book: CalamineWorkbook, marks: Mapping[str, SheetMarks]) -> Iterator[Sheet]:
    cells = 0
    for about in (s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet):
        own = marks[about.name] if marks else SheetMarks()
        hidden = about.visible != SheetVisibleEnum.Visible
        if hidden and math.prod(own.extent) > MOST_CELLS // 10:
            yield unread_sheet(name, about.name, "hidden, and too large to look at")
            continue
        check_size(f"{name}, sheet {about.name!r}", *own.extent)
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        if sheet.end is not None:
            rows, columns = sheet.end[0] + 1, sheet.end[1] + 1
            cells += rows * columns
            check_size(name, cells // columns, columns)
            values = _with_errors(sheet.to_python(skip_empty_area=False), own.errors)
            yield replace(
                typed_sheet(name, about.name, values),
                hidden=hidden,
                struck=own.struck,
                hidden_rows=own.hidden_rows,
                hidden_columns=own.hidden_columns,
            )


def _with_errors(values: list[list[Any]], errors: Mapping[tuple[int, int], str]) -> list[list[Any]]:
    """The parser gives these cells as blanks."""
    for (row, column), text in errors.items():
        values += [[] for _ in range(row + 1 - len(values))]
        values[row] += [""] * (column + 1 - len(values[row]))
        values[row][column] = text
    return values


def _ods_extent(xml: bytes) -> tuple[int, int]:
    row = column = rows = columns = 0
    for found in _ODS_TAG.finditer(xml):
        tag, attributes = found[1], found[2] or b""
        repeat = int(times[1]) if (times := _ODS_REPEAT.search(attributes)) else 1
        if tag == b"table":
            row = 0
        elif tag == b"table-row":
            row, column = row + repeat, 0
        else:
            column += repeat
            if b"value" in attributes:
                rows, columns = max(rows, row), max(columns, column)
    return rows, columns
