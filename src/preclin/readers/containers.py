"""From a path, an upload or a DataFrame to sheets."""

import csv
import hashlib
import io
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from preclin.core.dataset import HeldFile
from preclin.core.errors import InputError
from preclin.readers.sheet import Sheet, check_bytes, check_size, grid, typed_sheet

FORMATS = "CSV, TSV, xlsx, xls, ods or Prism's pzfx"
# In this order if they fit: by its few words alone, a table with "α" in UTF-8 passes for Japanese.
USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
ENCODINGS = [*USUAL_ENCODINGS, "gb18030", "cp932", "cp1251"]
SEPARATORS = ",;\t|"
SAMPLE_LINES = 60


@dataclass(frozen=True)
class File:
    name: str
    sha256: str
    sheets: Sequence[Sheet]


def snapshot(source: Any) -> Any:
    """The source as it is now, which no later edit of a file or a DataFrame can change."""
    if isinstance(source, list | tuple):
        return [snapshot(one) for one in source]
    return source.copy() if _is_frame(source) else HeldFile(*_content(source))


def _is_frame(source: Any) -> bool:
    return hasattr(source, "columns") and hasattr(source, "to_numpy")


def open_file(source: Any) -> File:
    if _is_frame(source):
        sheet = _frame(source)
        content = "\t".join(sheet.text.ravel().tolist()).encode(errors="replace")
        return File(sheet.file, hashlib.sha256(content).hexdigest(), [sheet])
    name, content = _content(source)
    return File(name, hashlib.sha256(content).hexdigest(), _sheets(name, content))


def _content(source: Any) -> tuple[str, bytes]:
    if isinstance(source, HeldFile):
        check_bytes(source.name, len(source.content))
        return source.name, source.content
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"Cannot read a {type(source).__name__}. Give a path, a list of paths or a DataFrame."
        )
    try:
        path = Path(source).expanduser()
        check_bytes(path.name, path.stat().st_size)
        return path.name, path.read_bytes()
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"Cannot open {source}: {reason}. Check the file's name.") from error


def _sheets(name: str, content: bytes) -> Sequence[Sheet]:
    # By content, since instruments call their text exports .xls.
    if content.startswith((b"PK", b"\xd0\xcf\x11\xe0")) and b"\0" in content[:100]:
        from preclin.readers.workbooks import read_workbook

        return read_workbook(name, content)
    if b"<GraphPadPrismFile" in content[:2000]:
        from preclin.readers.prism import read_prism

        return read_prism(name, content)
    return [_text_file(name, content)]


def _text_file(name: str, content: bytes) -> Sheet:
    text = _decode(name, content)
    separator = _separator(text)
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


def _decode(name: str, content: bytes) -> str:
    from charset_normalizer import from_bytes

    fits = from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    usual = (fit for e in USUAL_ENCODINGS for fit in fits if e in fit.could_be_from_charset)
    best = next(usual, fits.best())
    text = "\0" if best is None else str(best).rstrip("\x1a")
    if "\0" in text or text.lstrip().startswith(("%PDF", "<?xml", "<!DOCTYPE", "<html", "{")):
        raise InputError(f"{name} is not a table that can be read. Save it as {FORMATS}.")
    if not text.strip():
        raise InputError(f"{name} is empty. It needs a header and the readings below it.")
    return text


def _separator(text: str) -> str:
    sample = "\n".join(text[:20_000].splitlines()[:SAMPLE_LINES])
    present = [separator for separator in SEPARATORS if separator in sample]
    if len(present) < 2:
        return present[0] if present else " "
    # Importing this takes a fifth of a command's time, so it waits until there is a choice.
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=present)
    return dialect.delimiter if dialect and dialect.delimiter else max(present, key=sample.count)


def _rows(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)


def _check_quotes(name: str, rows: Iterable[list[str]], separator: str) -> None:
    """An open quotation mark swallows the rows that follow it."""
    width = 0
    for place, row in enumerate(rows, start=1):
        width = max(width, len(row))
        if any(cell.partition("\n")[2].count(separator) >= max(width - 1, 2) for cell in row):
            raise InputError(f"{name}, row {place}: a quotation mark is not closed. Remove it.")


def _frame(frame: Any) -> Sheet:
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        names = [name or "" for name in frame.index.names]
        if not all(name in frame.columns for name in names):
            frame = frame.reset_index(names=names, allow_duplicates=True)
    check_size("The DataFrame", *frame.shape)
    levels = range(frame.columns.nlevels)
    headers = [frame.columns.get_level_values(level).tolist() for level in levels]
    values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return typed_sheet("DataFrame", "", [*headers, *values])
