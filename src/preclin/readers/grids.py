"""Each sheet's cells with what became of them, for the page to show."""

from collections.abc import Sequence

import numpy as np

from preclin.core.arrays import Array
from preclin.core.dataset import Cell, SheetGrid, Use
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.records import split_addresses
from preclin.readers.columns.table import RawTable
from preclin.readers.describe import why_passed_over
from preclin.readers.formats.cells import BLANK, WORD
from preclin.readers.formats.sheet import Sheet, each
from preclin.readers.layout.names import SIZES, is_derived
from preclin.tumours.fates import tells_of_leaving

_USES = {
    **dict.fromkeys(("day", "date", "start_date"), Use.TIME),
    **dict.fromkeys(("fate", "fate_day", "event", "censored"), Use.FATE),
    **dict.fromkeys(("comment", "use", "omit"), Use.OTHER),
    "body_weight": Use.WEIGHT,
}


def sheet_name(sheet: Sheet, sheets: Sequence[Sheet]) -> str:
    """Its title, or its file's name, or both if another sheet has that title."""
    alone = sum(other.title == sheet.title for other in sheets) == 1
    return sheet.title if sheet.title and alone else sheet.name


def cell_of(sheets: Sequence[Sheet], text: str) -> Cell | None:
    """The first of the places that were cited to stand in the text."""
    found = [
        (text.index(place), -len(place), number, address)
        for number, sheet in enumerate(sheets)
        for place, address in sheet.cited.items()
        if place in text
    ]
    if not found:
        return None
    *_, number, address = min(found)
    return Cell(sheet_name(sheets[number], sheets), *address)


def sheet_grids(sheets: Sequence[Sheet], draft: Draft | None) -> tuple[SheetGrid, ...]:
    """`draft` is None if the reader stopped before it had any tables."""
    tumours = draft is None or draft.vocabulary.follows_tumours
    choices = ("volumes", "weights", "fates", "nothing") if tumours else ("readings", "nothing")
    grids = []
    for sheet in sheets:
        use = np.full(sheet.text.size, Use.UNUSED, dtype=object)
        holds, reason = "nothing", ""
        if draft:
            _mark_uses(use, sheet, draft)
            holds, reason = _holding(sheet, draft, choices[0]), why_passed_over(sheet, draft)
        use[sheet.kind.ravel() == BLANK] = Use.EMPTY
        name, shaped = sheet_name(sheet, sheets), use.reshape(sheet.text.shape)
        grids.append(SheetGrid(name, holds, choices, reason, sheet.text, shaped))
    return tuple(grids)


def _holding(sheet: Sheet, draft: Draft, readings: str) -> str:
    used = [table for table in draft.used if table.sheet is sheet]
    if any(t in draft.readings and t.roles.keys() & {draft.vocabulary.value, *SIZES} for t in used):
        return readings
    if any(table in draft.weights or table in draft.readings for table in used):
        return "weights"
    if any("fate" in table.roles for table in used):
        return "fates"
    return "facts" if used else "nothing"


def _mark_uses(use: Array, sheet: Sheet, draft: Draft) -> None:
    tables = [table for table in (*draft.tables, *draft.attached) if table.sheet is sheet]
    if tables:
        use[sheet.kind.ravel() == WORD] = Use.TITLE
    for table in tables:
        used = table in draft.used or (table is draft.main and not draft.readings)
        use[table.shape.block.head] = Use.HEADER if used else Use.UNUSED
        use[table.shape.block.body] = Use.DERIVED if used or table.derived else Use.UNUSED
        if used:
            _mark_columns(use, table, draft)
    for addresses_left_out in draft.left_out:
        numbers, cells = split_addresses(addresses_left_out)
        own = [number for number, table in enumerate(draft.used) if table.sheet is sheet]
        use[cells[np.isin(numbers, own)]] = Use.LEFT_OUT


def _mark_columns(use: Array, table: RawTable, draft: Draft) -> None:
    body = table.shape.block.body
    titles = (
        np.isin(table.sheet.index, body) & ((table.sheet.kind != BLANK).sum(axis=1) == 1)[:, None]
    )
    use[titles.ravel() & (table.sheet.kind.ravel() == WORD)] = Use.TITLE
    if table.shape.grid is not None:
        use[table.shape.grid] = Use.UNUSED
    for column in table.shape.labels:
        use[column.cell] = Use.DERIVED if is_derived(column.header) else Use.OTHER
    # Labels first: those that the layout supplies have the address of a reading or another label.
    for role, column in sorted(table.roles.items(), key=lambda item: item[0] in draft.measures):
        if role == "day" and table.once:
            continue  # no cell holds it
        cells = column.cell[column.kind != BLANK]
        measured = role in draft.measures
        use[cells] = _USES.get(role, Use.READING if measured else Use.LABEL)
        if measured and table.vocabulary.follows_tumours:
            worded = column[column.kind == WORD]
            use[worded.cell[each(tells_of_leaving, worded.text, bool)]] = Use.FATE
