"""Readings that the file itself marks: struck out, starred, unticked, hidden or in error."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.presentation.wording import count, listed
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.records import PROBLEM, addresses
from preclin.readers.columns.roles import NO
from preclin.readers.formats.cells import MISSING, NUMBER, kind_of
from preclin.readers.formats.sheet import Sheet, each, letter
from preclin.readers.layout.names import DESIGN, SIZES

SHOWN = 6
_ERROR = re.compile(r"#(?!UNCALCULATED).+[!?]|#N/A|#NV|Err:\d+")


def unticked_rows(draft: Draft) -> None:
    """Rows without a tick under 'Use', or with one under 'Exclude'."""
    records = draft.records
    for role in (role for role in ("use", "omit") if role in records):
        ticked = each(_is_ticked, records[role], bool)
        rows = (records.cells[role] >= 0) & (ticked if role == "omit" else ~ticked)
        if not rows.any():
            continue
        ignore = mention("column", f"{role}=none")
        if rows.mean() > 0.5:
            raise InputError(
                f"{records.place(int(rows.argmax()), role)}: this column would leave out most of the "
                f"readings. Fill it in on every row, or give {ignore}."
            )
        text = f"Left out, as the file marks them: {_which(draft, rows, role)}."
        draft.warn("unticked", f"{text} To keep them, give {ignore}.")
        draft.drop(rows)
        records = draft.records


def _is_ticked(text: str) -> bool:
    return text.casefold() == "x" or (kind_of(text) > MISSING and text.casefold() not in NO)


def struck_and_starred(draft: Draft) -> None:
    """Prism strikes out an excluded value, and gives it a star when it is copied or exported."""
    vocabulary = draft.vocabulary
    marked = _addresses(draft, _struck_cells)
    if not marked.size:
        return
    cells, nowhere = draft.records.cells, np.full(len(draft.records), -1)
    struck = _addresses(draft, lambda sheet: _numbers_of(sheet, sheet.struck))
    whole = np.isin(cells.get(vocabulary.time or "", nowhere), marked)
    whole |= np.isin(cells.get(vocabulary.subject, nowhere), struck)
    rows = {
        role: draft.records.given(role) & (whole | np.isin(cells[role], marked))
        for role in draft.measures
        if role in cells and role in draft.records
    }
    left_out = np.any(list(rows.values()), axis=0)
    left_out &= draft.records[PROBLEM] == ""
    if not left_out.any():
        return
    role = next(role for role in rows if rows[role].any())
    text = f"Starred or struck out, so left out: {_which(draft, left_out, role)}."
    draft.warn("struck_out", text)
    if not vocabulary.follows_tumours:
        draft.drop(left_out)
        return
    sizes = [rows[role] for role in ("volume", *SIZES) if role in rows]
    draft.blank(np.any([*sizes, whole], axis=0), "volume", *SIZES)
    draft.blank(rows.get("body_weight", whole), "body_weight")


def _struck_cells(sheet: Sheet) -> Array:
    starred = sheet.cells_that(lambda text: text[-1:] == "*" and kind_of(text) == NUMBER)
    return np.r_[starred, _numbers_of(sheet, sheet.struck)]


def _numbers_of(sheet: Sheet, cells: Iterable[tuple[int, int]]) -> Array:
    width = sheet.text.shape[1]
    return np.array([row * width + column for row, column in cells if column < width], dtype=int)


def _addresses(draft: Draft, cells_of: Callable[[Sheet], Array]) -> Array:
    found = {sheet: cells_of(sheet) for sheet in {table.sheet for table in draft.used}}
    return np.concatenate([addresses(n, found[table.sheet]) for n, table in enumerate(draft.used)])


def _which(draft: Draft, rows: Array, role: str) -> str:
    """The subjects and days of some rows, and the first of their cells."""
    records, subject, time = draft.records, draft.vocabulary.subject, draft.vocabulary.time or ""
    where = f"{count(int(rows.sum()), 'row')}, from {records.place(int(rows.argmax()), role)}"
    if subject not in records:
        return where
    code, day, parts = records.codes(*DESIGN, subject)[0], records.get(time), []
    days = np.unique(day[rows])
    if np.isfinite(days).all() and np.array_equal(rows, np.isin(day, days)):
        return f"day {listed(f'{d:g}' for d in days)} ({where})"
    for own in (code == number for number in dict.fromkeys(code[rows].tolist())):
        row = int(own.argmax())
        name = records.who(row) if subject == "animal" else records[subject][row]
        some = listed((f"{d:g}" for d in np.unique(day[own & rows])), 4)
        parts.append(f"{subject} {name}" if rows[own].all() else f"{subject} {name} on day {some}")
        if len(parts) > SHOWN:
            parts[-1] = "others"
            break
    return f"{listed(parts)} ({where})"


def error_cells(draft: Draft) -> None:
    """A spreadsheet's error stands where a reading was meant to be."""
    for table in (*draft.readings, *draft.weights):
        columns = [c[c.kind == MISSING] for r, c in table.roles.items() if r in draft.measures]
        errors = [c[each(lambda t: bool(_ERROR.fullmatch(t)), c.text, bool)] for c in columns]
        cells = [pair for column in errors for pair in zip(column.text, column.cell, strict=True)]
        if cells:
            shown = "; ".join(
                f"{text} at {table.sheet.place(cell)}" for text, cell in cells[:SHOWN]
            )
            more = f"; and {len(cells) - SHOWN:,} more" if cells[SHOWN:] else ""
            text = f"{count(len(cells), 'cell')} held an error, and gave no reading: {shown}{more}."
            (draft.inform if {t for t, _ in cells} == {"#N/A"} else draft.warn)("error_cells", text)


def hidden_cells(draft: Draft) -> None:
    """A filter hides rows that belong to the study, so hidden readings are used. The user is told."""
    for table in (*draft.readings, *draft.weights):
        sheet = table.sheet
        if not (sheet.hidden_rows or sheet.hidden_columns):
            continue
        read = [c.cell[c.filled] for role, c in table.roles.items() if role in draft.measures]
        cells = np.sort(np.concatenate(read))
        rows, columns = np.divmod(cells, sheet.text.shape[1])
        for noun, lines, hidden, name in (
            ("row", rows, sheet.hidden_rows, lambda row: str(row + 1)),
            ("column", columns, sheet.hidden_columns, letter),
        ):
            if (found := np.isin(lines, list(hidden))).any():
                names = [name(line) for line in np.unique(lines[found]).tolist()]
                draft.warn(
                    "hidden_cells",
                    f"{sheet.place(cells[found][0])}: the readings in the hidden "
                    f"{noun if len(names) == 1 else noun + 's'} {listed(names)} are used like the "
                    f"others. To leave them out, delete them or give {mention('exclude')}.",
                )
