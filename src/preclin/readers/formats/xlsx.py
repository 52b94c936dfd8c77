"""What an xlsx file says of its cells besides their values, which the workbook parser leaves out."""

import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from xml.etree import ElementTree

from preclin.readers.formats.cells import UNCALCULATED

# A cell that holds something. One that is only formatted closes itself.
_CELL = rb"""<(?:\w+:)?c\s(?=[^>]*?\br=["']([A-Za-z]{1,9})(\d{1,9})["'])"""
_FILLED = re.compile(_CELL + rb"[^>]*(?<!/)>")
_STYLED = re.compile(_CELL + rb'[^>]*?\bs="(\d+)"[^>]*(?<!/)>')
_FORMULA = rb"<f(?:[^>]*/>|[^>]*>[^<]*</f>)"
_ERROR = re.compile(_CELL + rb'[^>]*?\bt="e"[^>]*>(?:' + _FORMULA + rb")?<v>([^<]+)")
_CALCULATED = re.compile(_CELL + rb'(?![^>]*\bt="str")[^>]*>' + _FORMULA + rb"(?:<v>([^<]*))?")
_HIDDEN = rb'(?=[^>]*\bhidden="(?:1|true)")'
_HIDDEN_ROW = re.compile(rb"<row\s" + _HIDDEN + rb'[^>]*?\br="(\d+)"')
_HIDDEN_COLUMNS = re.compile(rb"<col\s" + _HIDDEN + rb'(?=[^>]*min="(\d+)")[^>]*?max="(\d{1,5})"')


@dataclass(frozen=True)
class SheetMarks:
    """Rows and columns count from 0. `errors` has the text of errors and of empty formulas."""

    extent: tuple[int, int] = (0, 0)
    errors: Mapping[tuple[int, int], str] = field(default_factory=dict)
    struck: frozenset[tuple[int, int]] = frozenset()
    hidden_rows: frozenset[int] = frozenset()
    hidden_columns: frozenset[int] = frozenset()


def sheet_marks(archive: zipfile.ZipFile) -> dict[str, SheetMarks]:
    """The marks of each sheet, by its name."""
    parts = {part.lower().replace("\\", "/"): part for part in archive.namelist()}
    book = parse_xml(archive.read(parts["xl/workbook.xml"]))
    links = parse_xml(archive.read(parts["xl/_rels/workbook.xml.rels"]))
    targets = {link.get("Id"): link.get("Target", "").lower().lstrip("/") for link in links}
    struck = (
        _struck_styles(archive.read(parts["xl/styles.xml"])) if "xl/styles.xml" in parts else set()
    )
    stale = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    marks = {}
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        target = next(targets.get(v, "") for k, v in sheet.items() if k.endswith("}id"))
        if part := parts.get("xl/" + target.removeprefix("xl/")):
            marks[sheet.get("name", "")] = _marks(archive.read(part), struck, stale)
    return marks


def parse_xml(content: bytes) -> ElementTree.Element:
    # Neither Excel nor Prism declares entities, and they are what makes XML unsafe.
    if b"<!DOCTYPE" in content:
        raise ElementTree.ParseError
    return ElementTree.fromstring(content)


def _struck_styles(content: bytes) -> set[bytes]:
    if b"strike" not in content:
        return set()
    styles = parse_xml(content)
    fonts = {
        str(number)
        for number, font in enumerate(styles.iterfind("{*}fonts/{*}font"))
        if any(strike.get("val", "1") in ("1", "true") for strike in font.iterfind("{*}strike"))
    }
    formats = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % number for number, style in formats if style.get("fontId") in fonts}


def _marks(xml: bytes, struck: set[bytes], stale: bool) -> SheetMarks:
    """`stale` is true if the program that wrote the file left the calculation to Excel."""
    if not (cells := _FILLED.findall(xml)):
        return SheetMarks()
    letters, rows = map(set, zip(*cells, strict=True))
    formulas = _CALCULATED.findall(xml) if b"<f" in xml else []
    unworked = {b"", b"0"} if stale and all(v == b"0" for *_, v in formulas) else {b""}
    errors = {_address(c, r): UNCALCULATED for c, r, value in formulas if value in unworked}
    if b't="e"' in xml:
        errors |= {_address(c, r): text.decode() for c, r, text in _ERROR.findall(xml)}
    styled = _STYLED.findall(xml) if struck else []
    spans = _HIDDEN_COLUMNS.findall(xml)
    return SheetMarks(
        (max(map(int, rows)), max(_address(column, b"1")[1] for column in letters) + 1),
        errors,
        frozenset(_address(c, r) for c, r, style in styled if style in struck),
        frozenset(int(row) - 1 for row in _HIDDEN_ROW.findall(xml)),
        frozenset(c for first, last in spans[:1000] for c in range(int(first) - 1, int(last))),
    )


def _address(letters: bytes, row: bytes) -> tuple[int, int]:
    column = sum((code - 64) * 26**place for place, code in enumerate(reversed(letters.upper())))
    return int(row) - 1, column - 1
