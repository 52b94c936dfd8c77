"""GraphPad Prism's pzfx files: each data table becomes a sheet with a column for each animal."""

from itertools import zip_longest
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from preclin.core.errors import InputError
from preclin.core.result import Note
from preclin.presentation.wording import count, listed
from preclin.readers.formats.sheet import Sheet, grid
from preclin.readers.formats.words import time_unit


def read_pzfx(name: str, content: bytes) -> list[Sheet]:
    if b"<GraphPadPrismFile" not in content[:2000]:
        return []
    # Prism declares no entities, and they are what makes XML unsafe. It may append binary data.
    end = b"</GraphPadPrismFile>"
    try:
        if b"<!DOCTYPE" in content:
            raise ElementTree.ParseError
        root = ElementTree.fromstring(content.partition(end)[0] + end)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{name} is damaged or cut off. Save it again from Prism.") from error
    tables = [*root.iterfind("{*}Table"), *root.iterfind("{*}HugeTable")]
    sheets = [_sheet(name, table) for table in tables if _holds_readings(table)]
    if not sheets:
        raise InputError(
            f"{name} has no table of single readings over time; survival tables and means with "
            "errors will not do. Use an XY or grouped table with a subcolumn for each animal."
        )
    return sheets


def _holds_readings(table: Element) -> bool:
    return table.get("TableType") != "Survival" and table.get("YFormat") in (None, "replicates")


def _sheet(name: str, table: Element) -> Sheet:
    animals = [
        {int(d.get("Column", place)): _text(d) for place, d in enumerate(titles)}
        for titles in table.iterfind("{*}SubColumnTitles/{*}Subcolumn")
    ]
    shared = table.find("{*}SubColumnTitles[@OwnSet='0']") is not None
    columns, struck = [], []
    for place, arm in enumerate(table.iterfind("{*}YColumn")):
        title = _text(arm.find("{*}Title")) or f"Data set {place + 1}"
        for number, cells in enumerate(arm.iterfind("{*}Subcolumn")):
            known = animals[number] if number < len(animals) else {}
            animal = known.get(0 if shared else place) or str(number + 1)
            columns.append([title, *([animal] if animals else []), *_values(cells)])
            rows = [row for row, d in enumerate(cells, start=1) if d.get("Excluded") == "1"]
            struck += [f"{title} {number + 1} in row {row}" for row in rows]
    corner, times = _first_column(table)
    first = [*(["Group"] if animals else []), corner, *times]
    title = _text(table.find("{*}Title"))
    text = f"Struck out in Prism, so left out: {count(len(struck), 'value')} ({listed(struck, 5)})."
    notes = (Note("info", "struck_out", text),) if struck else ()
    table_text, _ = grid(name, zip_longest(first, *columns, fillvalue=""))
    typed = frozenset(cell for cell in table_text.ravel() if "," not in cell)
    return Sheet(name, title, table_text, typed, separator=";", notes=notes)


def _first_column(table: Element) -> tuple[str, list[str]]:
    for tag in ("XAdvancedColumn", "XColumn", "RowTitlesColumn"):
        cells = table.find(f"{{*}}{tag}/{{*}}Subcolumn")
        wanted = tag != "XAdvancedColumn" or table.get("XFormat") == "date"
        if cells is not None and wanted and any(values := _values(cells)):
            unit = time_unit(_text(table.find(f"{{*}}{tag}/{{*}}Title")))
            return ("" if tag == "RowTitlesColumn" else f"Time ({unit or 'days'})"), values
    return "", []


def _values(cells: Element) -> list[str]:
    return ["" if d.get("Excluded") == "1" else _text(d) for d in cells]


def _text(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()
