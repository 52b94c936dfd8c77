"""From a path, an upload or a DataFrame to sheets of text cells."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from preclin.core.errors import InputError
from preclin.core.files import HeldFile
from preclin.readers.formats.prism import read_prism, read_pzfx
from preclin.readers.formats.sheet import Sheet, check_bytes, check_size, typed_sheet
from preclin.readers.formats.text import read_text
from preclin.readers.formats.workbooks import read_workbook

# The first that knows the content reads it. Names are no guide: instruments call their text .xls.
FORMAT_RULES = (read_prism, read_workbook, read_pzfx, read_text)


@dataclass(frozen=True)
class File:
    name: str
    sha256: str
    sheets: Sequence[Sheet]


def snapshot(source: Any) -> Any:
    """The source as it is now, which no later edit of a file or a DataFrame can change."""
    if isinstance(source, list | tuple):
        return [snapshot(one) for one in source]
    return source.copy() if _is_frame(source) else _held(source)


def _is_frame(source: Any) -> bool:
    return hasattr(source, "columns") and hasattr(source, "to_numpy")


def open_file(source: Any) -> File:
    if _is_frame(source):
        sheet = _frame(source)
        content = "\t".join(sheet.text.ravel().tolist()).encode(errors="replace")
        return File(sheet.file, hashlib.sha256(content).hexdigest(), [sheet])
    file = _held(source)
    sheets = next(filter(None, (read(file.name, file.content) for read in FORMAT_RULES)))
    return File(file.name, hashlib.sha256(file.content).hexdigest(), sheets)


def _held(source: Any) -> HeldFile:
    if isinstance(source, HeldFile):
        check_bytes(source.name, len(source.content))
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"Cannot read a {type(source).__name__}. Give a path, a list of paths or a DataFrame."
        )
    try:
        path = Path(source).expanduser()
        check_bytes(path.name, path.stat().st_size)
        return HeldFile(path.name, path.read_bytes())
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"Cannot open {source}: {reason}. Check the file's name.") from error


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
