"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from preclin.core.errors import InputError
from preclin.readers.formats.sheet import Sheet, check_bytes, check_size, typed_sheet

# The address of a cell that holds something. One that is only formatted closes itself.
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Za-z]+)(\d+)["'][^>]*(?<!/)>""")
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(\s[^>]*)?>")
_ODS_REPEAT = re.compile(rb"""number-(?:rows|columns)-repeated=["'](\d{1,18})""")
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)


def read_workbook(name: str, content: bytes) -> list[Sheet]:
    if not (content.startswith((b"PK", b"\xd0\xcf\x11\xe0")) and b"\0" in content[:100]):
        return []
    try:
        if content.startswith(b"PK"):
            _check_archive(name, content)
        return _sheets(name, CalamineWorkbook.from_filelike(io.BytesIO(content)))
    except InputError:
        raise
    except BaseException as error:
        # The parser's panic on a damaged file is no Exception, and has no class to import.
        if not isinstance(error, (*_DAMAGE, ValueError)) and "Panic" not in type(error).__name__:
            raise
        raise InputError(
            f"{name} cannot be opened as a workbook: it is damaged, cut off, protected by a "
            "password or of another kind. Save it again as xlsx or CSV (from Prism, as pzfx)."
        ) from error


def _sheets(name: str, book: CalamineWorkbook) -> list[Sheet]:
    sheets, cells = [], 0
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        if sheet.end is not None:
            rows, columns = sheet.end[0] + 1, sheet.end[1] + 1
            cells += rows * columns
            check_size(name, cells // columns, columns)
            values = sheet.to_python(skip_empty_area=False)
            hidden = about.visible != SheetVisibleEnum.Visible
            sheets.append(typed_sheet(name, about.name, values, hidden))
    if not sheets:
        raise InputError(f"{name} is empty. It needs a header and the readings below it.")
    return sheets


def _check_archive(name: str, content: bytes) -> None:
    """The parser sets aside memory for the whole rectangle, so its size is found beforehand."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_bytes(f"Unpacked, {name}", sum(part.file_size for part in archive.infolist()))
        for part in archive.namelist():
            if part == "xl/workbook.bin":
                raise InputError(f"{name} is a binary workbook. Save it as xlsx.")
            if part == "content.xml":
                check_size(name, *_ods_extent(archive.read(part)))
            elif part.endswith(".xml"):
                check_size(name, *_xlsx_extent(archive.read(part)))


def _xlsx_extent(xml: bytes) -> tuple[int, int]:
    cells = _FILLED_CELL.findall(xml)
    if not cells:
        return 0, 0
    letters, rows = map(set, zip(*cells, strict=True))
    last = max(letters, key=lambda letters: (len(letters), letters)).upper()
    return max(map(int, rows)), sum((c - 64) * 26**i for i, c in enumerate(reversed(last[:9])))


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
