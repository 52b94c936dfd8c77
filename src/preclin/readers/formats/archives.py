"""Zip files, which both workbooks and Prism's projects are."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from preclin.core.errors import InputError
from preclin.readers.formats.sheet import check_bytes

MOST_PARTS = 100_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, SyntaxError)


def is_archive(content: bytes) -> bool:
    return content.startswith(b"PK") and b"\0" in content[:100]


def open_archive(name: str, content: bytes) -> zipfile.ZipFile:
    """No part unpacks to more than the size that it declares, so their sum is a bound."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    check_bytes(f"Unpacked, {name}", sum(part.file_size for part in archive.infolist()))
    if len(archive.infolist()) > MOST_PARTS:
        raise InputError(f"{name} has over {MOST_PARTS:,} parts. Save only the tables to analyse.")
    return archive


@contextmanager
def refusing_damage(name: str, *errors: type[BaseException]) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except BaseException as error:
        # The workbook parser's panic is no Exception, and has no class to import.
        if not isinstance(error, (*_DAMAGE, *errors)) and "Panic" not in type(error).__name__:
            raise
        raise InputError(
            f"{name} cannot be opened: it is damaged, cut off, protected by a password or of "
            "another kind. Save it again as xlsx or CSV, or from Prism."
        ) from error
