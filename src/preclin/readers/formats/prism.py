"""GraphPad Prism's pzfx and prism files: each table becomes a sheet with a column for each animal."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any
from xml.etree.ElementTree import Element

from preclin.core.errors import InputError
from preclin.core.result import Note
from preclin.presentation.wording import listed
from preclin.readers.formats.archives import is_archive, open_archive, refusing_damage
from preclin.readers.formats.sheet import Sheet, check_size, grid, letter, unread_sheet
from preclin.readers.formats.words import is_dose, time_unit
from preclin.readers.formats.xlsx import parse_xml

_NO_READINGS = "survival times, or means with errors"


@dataclass(frozen=True)
class Subcolumn:
    """`title` is that of its data set, and `struck` has the rows that are excluded."""

    title: str
    values: list[str]
    struck: Collection[int] = ()
    animal: str = ""


def read_pzfx(name: str, content: bytes) -> list[Sheet]:
    if b"<GraphPadPrismFile" not in content[:2000]:
        return []
    end = b"</GraphPadPrismFile>"  # binary data may follow
    with refusing_damage(name, LookupError):
        root = parse_xml(content.partition(end)[0] + end)
        tables = [*root.iterfind("{*}Table"), *root.iterfind("{*}HugeTable")]
        return _checked(name, [_from_xml(name, table) for table in tables])


def read_prism(name: str, content: bytes) -> list[Sheet]:
    if not is_archive(content):
        return []
    with refusing_damage(name, LookupError, TypeError, AttributeError, csv.Error):
        archive = open_archive(name, content)
        if "document.json" not in archive.namelist():
            return []
        listed_sheets = json.loads(archive.read("document.json"))["sheets"].get("data", [])
        sheets = (_from_json(name, archive, uid) for uid in dict.fromkeys(listed_sheets))
        return _checked(name, sheets)


def _checked(name: str, sheets: Iterable[Sheet]) -> list[Sheet]:
    found, cells = [], 0
    for sheet in sheets:
        found.append(sheet)
        cells += sheet.text.size
        check_size(name, cells // (width := max(sheet.text.shape[1], 1)), width)
    if all(sheet.unread for sheet in found):
        raise InputError(
            f"{name} has no table of single readings over time; survival tables and means with "
            "errors will not do. Use an XY or grouped table with a subcolumn for each animal."
        )
    return found


def _sheet(name: str, title: str, times: Subcolumn, sets: list[list[Subcolumn]]) -> Sheet:
    """`times` has the title "" if it holds the rows' titles."""
    named = any(column.animal for columns in sets for column in columns)
    titles = [columns[0].title if columns else "" for columns in sets]
    lines, struck = [["Group", times.title] if named else [times.title]], [times.struck]
    lines[0] += times.values
    renamed = []
    for place, columns in enumerate(sets):
        arm = titles[place] or f"Data set {place + 1}"
        # One column for each data set is one mouse of its arm; several are an arm of their own.
        if titles.count(arm) > 1 and len(columns) > 1:
            arm = f"{arm} (data set {letter(place)})"
            renamed.append(arm)
        for number, column in enumerate(columns, start=1):
            # A subcolumn that only pads its arm is no animal.
            head = [arm, column.animal or str(number) * any(column.values)] if named else [arm]
            lines.append([*head, *column.values])
            struck.append(column.struck)
    text = f"Data sets that have the same title are read as different arms: {listed(renamed)}."
    rows: Iterable[Sequence[str]] = zip_longest(*lines, fillvalue="")
    if named and len(times.values) == 1 and max(map(len, lines)) == 3 and not any(struck):
        # The readings of one day make no curves, and are plain only as a list.
        readings = ([*line[:2], times.values[0], line[2]] for line in lines[1:] if any(line[2:]))
        rows = [["Group", "Animal", times.title, "Volume"], *readings]
    cells, _ = grid(name, rows)
    return Sheet(
        name,
        title,
        cells,
        frozenset(cell for cell in cells.ravel() if "," not in cell),
        separator=";",
        notes=(Note("warning", "same_title", text),) if renamed else (),
        struck=frozenset((row + 1 + named, c) for c, rows in enumerate(struck) for row in rows),
    )


def _x_title(title: str) -> str:
    return title if is_dose(title) else f"Time ({time_unit(title) or 'days'})"


def _from_xml(name: str, table: Element) -> Sheet:
    # preclin writes a large study in parts, which are no different experiments.
    title = re.sub(r", part \d+ of \d+$", "", _text(table.find("{*}Title")))
    if table.get("TableType") == "Survival" or table.get("YFormat") not in (None, "replicates"):
        return unread_sheet(name, title, _NO_READINGS)
    shared = table.find("{*}SubColumnTitles[@OwnSet='0']") is not None
    animals = {
        (int(d.get("Column", place)), number): _text(d)
        for number, titles in enumerate(table.iterfind("{*}SubColumnTitles/{*}Subcolumn"))
        for place, d in enumerate(titles)
    }
    sets = [
        [
            _xml_cells(_text(arm.find("{*}Title")), d, animals.get((0 if shared else place, n), ""))
            for n, d in enumerate(arm.iterfind("{*}Subcolumn"))
        ]
        for place, arm in enumerate(table.iterfind("{*}YColumn"))
    ]
    return _sheet(name, title, _xml_times(table), sets)


def _xml_times(table: Element) -> Subcolumn:
    for tag in ("XAdvancedColumn", "XColumn", "RowTitlesColumn"):
        cells = table.find(f"{{*}}{tag}/{{*}}Subcolumn")
        wanted = tag != "XAdvancedColumn" or table.get("XFormat") == "date"
        if cells is not None and wanted and any(map(_text, cells)):
            title = _x_title(_text(table.find(f"{{*}}{tag}/{{*}}Title")))
            return _xml_cells("" if tag == "RowTitlesColumn" else title, cells)
    return Subcolumn("", [])


def _xml_cells(title: str, cells: Element, animal: str = "") -> Subcolumn:
    struck = [row for row, d in enumerate(cells) if d.get("Excluded") == "1"]
    return Subcolumn(title, list(map(_text, cells)), struck, animal)


def _text(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()


def _from_json(name: str, archive: zipfile.ZipFile, uid: str) -> Sheet:
    """A table's CSV has the rows' titles, then X, then the subcolumns of each data set in turn."""

    def data_set(uid: str | None) -> dict[str, Any]:
        return json.loads(archive.read(f"data/sets/{uid}.json")) if uid else {}

    about = json.loads(archive.read(f"data/sheets/{uid}/sheet.json"))
    title, table = _string(about.get("title")), about["table"]
    if table["format"] == "survival" or table["dataFormat"] not in ("y_single", "y_replicates"):
        return unread_sheet(name, title, _NO_READINGS)
    text = archive.read(f"data/tables/{table['uid']}/data.csv").decode("utf-8-sig")
    check_size(name, lines := text.count("\n") + 1, text.count(",") // lines + 1)
    columns = grid(name, csv.reader(io.StringIO(text, newline=None)))[0].T.tolist()
    times = Subcolumn("", columns.pop(0) if columns and table.get("rowTitlesDataSet") else [])
    each_set = int(table.get("replicatesCount", 1))
    check_size(name, lines, each_set * len(table["dataSets"]))
    if x := data_set(table.get("xDataSet")):
        values = _series(x, len(columns[0])) if x["format"] == "series" else columns.pop(0)
        if any(values):
            times = Subcolumn(
                _x_title(_string(x.get("title"))), values, _excluded(x, 0, len(values))
            )
    if len(columns) > each_set * len(table["dataSets"]):
        return unread_sheet(name, title, "it has columns that belong to no data set")
    animals = {
        (column["column"], own["replicate"]): _string(own.get("name"))
        for column in data_set(table.get("subcolumnTitlesDataSet")).get("titles", [])
        for own in column.get("replicates", [])
    }
    sets = []
    for place, y in enumerate(map(data_set, table["dataSets"])):
        own, arm = columns[place * each_set : (place + 1) * each_set], _string(y.get("title"))
        sets.append(
            [
                Subcolumn(arm, cells, _excluded(y, n, len(cells)), animals.get((place, n), ""))
                for n, cells in enumerate(own)
            ]
        )
    return _sheet(name, title, times, sets)


def _series(x: Mapping[str, Any], rows: int) -> list[str]:
    start, step = (float(x["replicates"][0][part]) for part in ("startValue", "interval"))
    return [f"{start + row * step:.10g}" for row in range(rows)]


def _string(title: Any) -> str:
    """A title with formatting is an object."""
    return str((title.get("string") if isinstance(title, dict) else title) or "").strip()


def _excluded(data_set: Mapping[str, Any], subcolumn: int, rows: int) -> list[int]:
    own = data_set.get("replicates", [])[subcolumn : subcolumn + 1]
    own += [
        s["replicate"]
        for s in data_set.get("replicate ranges", [])
        if subcolumn in _span(s["range"])
    ]
    marks = [mark for replicate in own for mark in replicate.get("cellAttributes", [])]
    spans = [_span(mark["rows"]) for mark in marks if "EXCLUDED" in mark["attributes"]]
    return [row for span in spans for row in range(span.start, min(span.stop, rows))]


def _span(text: str) -> range:
    """'3' or '3~5'."""
    first, _, last = str(text).partition("~")
    return range(int(first), int(last or first) + 1)
