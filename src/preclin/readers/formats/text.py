"""Text with separators: CSV, TSV and the like."""

import csv
import io
from collections.abc import Iterable
from typing import Any

import numpy as np

from preclin.core.errors import InputError
from preclin.readers.formats.sheet import Sheet, check_size, grid

FORMATS = "CSV, TSV, xlsx, xls, ods, pzfx or prism"
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "cp1251", "gb18030", "cp932")
SEPARATORS = [",", ";", "\t", "|"]
SAMPLE_LINES = 30


def read_text(name: str, content: bytes) -> list[Sheet]:
    # Imported here, since a workbook or a DataFrame should not wait for them.
    import chardet
    import clevercsv

    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=ENCODINGS)
    text = content.decode(found["encoding"] or "ascii", errors="replace").rstrip("\x1a")
    if "\0" in text or text.lstrip().startswith(("%PDF", "<?xml", "<!DOCTYPE", "<html", "{")):
        raise InputError(f"{name} is not a table that can be read. Save it as {FORMATS}.")
    if not text.strip():
        raise InputError(f"{name} is empty. It needs a header and the readings below it.")
    sample = "\n".join(text[:20_000].splitlines()[:SAMPLE_LINES])
    dialect = clevercsv.Detector().detect(sample, delimiters=SEPARATORS)
    if dialect is None:
        raise InputError(f"{name}: what separates its columns is not clear. Save it as xlsx.")
    return [_sheet(name, text, dialect.delimiter or " ")]


def _sheet(name: str, text: str, separator: str) -> Sheet:
    check_size(name, lines := text.count("\n") + 1, text.count(separator) // lines + 1)
    reader = _rows(text, separator)
    try:
        cells, lengths = grid(name, reader)
    except csv.Error as error:
        raise InputError(
            f"{name}, line {reader.line_num}: this is not a table, or a quotation mark is not "
            f"closed. Save the file as {FORMATS}."
        ) from error
    short_header = len(cells) > 2 and (lengths[1:] == lengths[0] + 1).all()
    if short_header and cells[1, 0] == "1" != cells[2, 0]:
        cells[0], lengths[0] = np.roll(cells[0], 1), lengths[1]  # R's row numbers have no header
    if reader.line_num > len(cells):
        _check_quotes(name, _rows(text, separator), separator)
    earlier = set(lengths[:-1].tolist()) - {0}
    cut = len(cells) > 3 and len(earlier) == 1 and 1 < lengths[-1] < max(earlier)
    if cut and not text.endswith(("\n", "\r")):
        raise InputError(
            f"{name}, row {len(cells)}: the file ends in the middle of a row, so it seems to have "
            "been cut off. Copy or save it again."
        )
    return Sheet(name, "", cells, separator=separator, row_lengths=lengths)


def _rows(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)


def _check_quotes(name: str, rows: Iterable[list[str]], separator: str) -> None:
    """An open quotation mark swallows the rows that follow it."""
    width = 0
    for place, row in enumerate(rows, start=1):
        width = max(width, len(row))
        if any(cell.partition("\n")[2].count(separator) >= max(width - 1, 2) for cell in row):
            raise InputError(f"{name}, row {place}: a quotation mark is not closed. Remove it.")
