"""From a table's cells to numbers, days and names."""

import math
import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.vocabulary import ReadOptions, Role, Vocabulary
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.labels import as_names
from preclin.readers.columns.records import (
    ANIMAL,
    BOUND,
    OTHER,
    PROBLEM,
    SAID,
    Records,
    addresses,
    blanks,
)
from preclin.readers.columns.table import RawTable
from preclin.readers.formats import cells
from preclin.readers.formats.cells import (
    BLANK,
    DAYS_IN,
    NUMBER,
    UNCALCULATED,
    WORD,
    decimal_marks,
    has_either_mark,
    kind_of,
    labelled_time,
    to_date,
    to_number,
)
from preclin.readers.formats.sheet import Cells, Sheet, distinct, each
from preclin.readers.formats.words import UNITS, key, name_key, time_unit, unit
from preclin.readers.layout import names
from preclin.readers.layout.names import MEASURES, SIZES, is_measure
from preclin.readers.layout.sections import filled_down, like_the_others
from preclin.tumours.fates import means_no_tumour, tells_of_leaving

_DATES = ("date", "start_date")
_TOO_SMALL = re.compile(
    r"(?:<=?|≤) ?(?:([\d.,]+) ?(?:mm[3³]?)?|l?lo[dq]|limit)|bl[dq]|bql|too small(?: to measure)?"
    r"|(?:below|under) (?:the )?(?:\w+ )?(?:limit|l?lo[dq])(?: of \w+)?",
    re.I,
)
_FELT = re.compile(r"((just|barely) )?(p|palp\.?|palpable)( only)?", re.I)
_WITH_WORDS = re.compile(r"([\d.,]*\d)[ ,;(/]*(?: - )?([^\d)-]+3?)\)?")


def parse_cells(draft: Draft) -> None:
    """Each table's records. Dates are read only if some table has no days."""
    tables, time = draft.used, draft.vocabulary.time
    dated = any("date" in table.roles and time not in table.roles for table in tables)
    order = _date_order(tables, draft.options) if dated else None
    draft.parts = {table: _records(tables, table, order) for table in tables}


def _records(tables: Sequence[RawTable], table: RawTable, order: str | None) -> Records:
    vocabulary, options, place = table.vocabulary, table.request.options, tables.index(table)
    blank = np.full(len(table.title.text), "", dtype=object)
    where = {role: addresses(place, column.cell) for role, column in table.roles.items()}
    records = Records(tables, {PROBLEM: blank}, where)
    beyond = np.zeros(len(blank), bool)
    for role in (role for role in names.all_roles(vocabulary) if role.name in table.roles):
        column = table.roles[role.name]
        if role.name in _DATES:
            if order:
                records.values[role.name] = _dates(records, role.name, column, order, vocabulary)
        elif role.kind == "text":
            records.values[role.name] = as_names(column, keep_na=role.name == vocabulary.arm)
        elif role.kind == "time":
            if role.name == vocabulary.value and "event" in vocabulary:
                column, beyond = _without_signs(column)
            records.values[role.name] = _days(records, role, column, options)
        else:
            records.values[role.name] = _numbers(records, role, table)
    if vocabulary.running and not order and "date" in table.roles and "day" in records:
        records.values["date"] = _dates_beside_days(table.roles["date"], records["day"])
    start = records.values.pop("start_date", None)
    if start is not None and "date" in records and "day" not in records:
        records.values["day"], where["day"] = records["date"] - start, where["date"]
    if vocabulary.time is None and vocabulary.value in table.roles:
        times = table.roles[vocabulary.value]
        starred = times.filled & each(lambda text: text.endswith("*"), times.text, bool)
        text = "may be excluded, or not reached. Empty the cell, or write it like '>35'."
        records.complain(starred, vocabulary.value, text, times)
    if beyond.any():
        _mark_censored(records, beyond, vocabulary.value)
    for column in table.others:
        if column.header or WORD in column.kind:
            records.values.setdefault(OTHER + table.name_of(column), _as_labels(column).text)
    _check_row_lengths(records, table)
    return _without_empty_rows(records, table)


def _as_labels(column: Cells) -> Cells:
    """Names that are written once for each block, on all of its rows."""
    blocks = column.kind[0] == WORD and BLANK in column.kind and len(distinct(column.text)) > 1
    return filled_down(column) if blocks and not is_measure(column.header) else column


def _without_signs(times: Cells) -> tuple[Cells, Array]:
    """Times such as '>35' and '35+' as plain numbers, and which they were."""
    plain = each(lambda text: text.lstrip(">≥= ").rstrip("+ "), times.text)
    return times.holding(plain), (plain != times.text) & (plain != "")


def _mark_censored(records: Records, beyond: Array, time: str) -> None:
    role, reached, not_reached = (
        ("censored", "0", "1") if "censored" in records else ("event", "1", "0")
    )
    flags = records.values.setdefault(role, np.full(len(beyond), reached, dtype=object))
    clash = "is marked as not reached, but its event column says otherwise. Correct one."
    records.complain(
        beyond & (flags == reached) & (role in records.cells), time, f"the time {clash}"
    )
    flags[beyond] = not_reached


def decimal_mark(column: Cells, sheet: Sheet, options: ReadOptions) -> str:
    """How to read 1,234 and 1.234: as the column's other numbers show, or else the sheet's."""
    if options.decimal:
        return "," if options.decimal == "comma" else "."
    texts = [
        text for text in distinct(column.text[column.kind == NUMBER]) if text not in sheet.typed
    ]
    unsure = [text for text in texts if has_either_mark(text)]
    if not unsure:
        return "."
    marks = decimal_marks(texts) or sheet.marks
    if len(marks) == 1:
        return next(iter(marks))
    used = {text[-4] for text in unsure}
    whole = sum(text.isdecimal() for text in texts)
    # Thousands show as small whole numbers beside few others, each with its one mark.
    if used == {"."} and (sheet.separator == "," or whole * 4 < len(unsure)):
        return "."
    if used == {","} and sheet.separator == ";" and whole * 4 < len(unsure):
        return ","
    if used == {","} and sheet.separator == "," and whole > len(unsure):
        return "."
    cell = column.cell[np.flatnonzero(column.text == unsure[0])[0]]
    raise InputError(
        f"{sheet.place(cell, column.header)}: the mark in {unsure[0]} could set off decimals or "
        f"thousands. Say which the decimal mark is, with {mention('decimal', 'point')} or "
        f"{mention('decimal', 'comma')}."
    )


def _numbers(records: Records, role: Role, table: RawTable) -> Array:
    column, options, typed = table.roles[role.name], table.request.options, table.sheet.typed
    reading = table.vocabulary.follows_tumours and role.name in ("volume", *MEASURES)
    mark = decimal_mark(column, table.sheet, options)
    numbers = each(lambda t: to_number(t, "." if t in typed else mark), column.text, float)
    _check_formulas(records, role.name, table)
    if reading and role.name != "body_weight":
        _under_the_limit(records, column, numbers, mark)
        if table.vocabulary.is_roll_call:  # in an analysis, 0 would count as tumour-free
            numbers[each(lambda text: bool(_FELT.fullmatch(text)), column.text, bool)] = 0
    odd = column.filled & np.isnan(numbers)
    for row in np.flatnonzero(odd).tolist():
        numbers[row], said = _in_words(column.text[row], role.name, column.header, mark, reading)
        if reading and name_key(column.text[row]) in table.request.meanings:
            said = column.text[row]
        if said:
            records.values.setdefault(SAID, blanks(column.text, len(odd)))[row] = said
        odd[row] = np.isnan(numbers[row]) and not said
    remedy = ", or write a fate such as 'sac'" if reading else ""
    records.complain(
        odd, role.name, f"is not a number. Correct it, or empty the cell{remedy}.", column
    )
    # A slip in a weight must not hold up the volumes. It gets a warning.
    if not role.signed and role.name != "body_weight":
        records.complain(
            numbers < 0, role.name, "is negative. Correct it, or empty the cell.", column
        )
    return numbers


def _check_formulas(records: Records, role: str, table: RawTable) -> None:
    column = table.roles[role]
    if UNCALCULATED not in table.sheet.kinds or not (rows := column.text == UNCALCULATED).any():
        return
    if role == "volume" and table.holds("length") and not column.filled.any():
        return  # the volumes are worked out here
    records.complain(
        rows & (np.cumsum(rows) == 1),
        role,
        f"{rows.sum():,} of {(rows | column.filled).sum():,} readings are formulas that were never "
        "calculated. Open the file in Excel or LibreOffice, and save it again.",
    )


def _under_the_limit(records: Records, column: Cells, numbers: Array, mark: str) -> None:
    """'<4' and 'not palpable' count as 0. A large bound is no limit."""
    usual = np.median(numbers[numbers > 0]) if (numbers > 0).any() else np.inf
    for row in np.flatnonzero(column.kind == WORD).tolist():
        found = _TOO_SMALL.fullmatch(column.text[row])
        small = found and not to_number(found[1] or "", mark) > usual
        if small or means_no_tumour(column.text[row]):
            numbers[row] = 0
            bounds = records.values.setdefault(BOUND, blanks(column.text, len(numbers)))
            bounds[row] = column.text[row]


def _in_words(text: str, role: str, header: str, mark: str, reading: bool) -> tuple[float, str]:
    """The number and the fate in a cell such as '152 mm3', 'sac' or '1650 (sac)'."""
    if found := _WITH_WORDS.fullmatch(text):
        own = UNITS.get(key(found[2]))
        usual = unit(header) or {"volume": "mm³", "body_weight": "g"}.get(role, "mm")
        if own and (own == usual or not reading):
            return to_number(found[1], mark), ""
        if reading and tells_of_leaving(found[2]):
            return to_number(found[1], mark), found[2]
    return math.nan, text if reading and tells_of_leaving(text) else ""


def _days(records: Records, role: Role, column: Cells, options: ReadOptions) -> Array:
    unit = options.time_unit or time_unit(column.header) or "days"

    def days(text: str) -> float:
        if kind_of(text) == NUMBER:
            return to_number(text.replace(",", ".")) * DAYS_IN[unit]
        amount, own, _ = labelled_time(text) or (math.nan, "", "")
        return amount * DAYS_IN[options.time_unit or own or unit]

    found = each(days, column.text, float)
    odd = column.filled & ~(np.abs(found) < 1e6)
    remedy = "is not a day. Write a number, such as 7 or Day 7."
    records.complain(odd, role.name, remedy, column)
    return np.where(odd, np.nan, found)


def _date_order(tables: Sequence[RawTable], options: ReadOptions) -> str:
    """Day first or month first: the one way in which every date can be read."""
    if options.date_order:
        return options.date_order
    dated = [(t.sheet, t.roles[role]) for t in tables for role in _DATES if role in t.roles]
    texts = [text for _, column in dated for text in distinct(column.text)]
    dmy, mdy = (np.array([to_date(text, order) for text in texts]) for order in ("dmy", "mdy"))
    if np.isnan(dmy).sum() != np.isnan(mdy).sum():
        return "dmy" if np.isnan(dmy).sum() < np.isnan(mdy).sum() else "mdy"
    unsure = [text for text, differs in zip(texts, abs(dmy - mdy) > 0, strict=True) if differs]
    if not unsure or all("." in text for text in unsure):  # nobody writes the month first with dots
        return "dmy"
    sheet, column = next(pair for pair in dated if unsure[0] in pair[1].text)
    raise InputError(
        f"{sheet.place(column.cell[column.text == unsure[0]][0], column.header)}: "
        f"{unsure[0]} could have the day or the month first, and no other date shows which. "
        f"Give {mention('date_order', 'dmy')} or {mention('date_order', 'mdy')}."
    )


def _dates(records: Records, role: str, column: Cells, order: str, vocabulary: Vocabulary) -> Array:
    # Calipers are read once in a day, whatever the hour; a plate is imaged around the clock.
    with_clock = not vocabulary.follows_tumours
    dates = each(lambda text: to_date(text, order, with_clock), column.text, float)
    yearless = each(cells.lacks_year, column.text, bool)
    known, leap_day = dates[np.isfinite(dates)], to_date("1 Mar", order) - 0.5
    # The year matters across New Year, and across the end of February.
    if known.size and (np.ptp(known) > 200 or known.min() < leap_day < known.max()):
        records.complain(yearless, role, "needs its year.", column)
    remedy = "is not a date like the others. Write it as 2025-03-31."
    odd = column.filled & np.isnan(dates)
    records.complain(odd, role, remedy, column)
    return dates


def _dates_beside_days(column: Cells, day: Array) -> Array:
    """In the order that keeps better step with the days; blank where that does not settle them."""
    dmy, mdy = (each(partial(to_date, order=o), column.text, float) for o in ("dmy", "mdy"))
    starts = [len(np.unique((d - day)[column.filled], equal_nan=False)) for d in (dmy, mdy)]
    if starts[0] == starts[1]:
        return np.where(dmy == mdy, dmy, np.nan)
    return dmy if starts[0] < starts[1] else mdy


def _check_row_lengths(records: Records, table: RawTable) -> None:
    """A row that is longer than its header has slipped, as when a decimal comma splits a number."""
    sheet, block = table.sheet, table.shape.block
    width = sheet.text.shape[1]
    if sheet.row_lengths is None or block.head[0, -1] % width < width - 1:
        return
    header = sheet.row_lengths[block.head[:, 0] // width].max()
    slipped = (NUMBER, WORD) if sheet.separator == " " else (NUMBER,)
    beyond = np.isin(sheet.kind[:, header:], slipped).sum(axis=1) > 0
    rows = table.title.cell // width
    beyond = beyond[rows] & np.r_[True, rows[1:] != rows[:-1]]
    for row in np.flatnonzero(beyond).tolist():
        records[PROBLEM][row] += (
            f"{sheet.name}, row {rows[row] + 1} has more cells than the header. Put quotes around "
            "any value that holds the separator, or give every column a header.\n"
        )


def _without_empty_rows(records: Records, table: RawTable) -> Records:
    """Leave out a wide table's empty cells, and the remarks under a table."""
    vocabulary = table.vocabulary
    facts = {vocabulary.value, *MEASURES, SAID, PROBLEM}
    if not table.wide:
        facts |= {role.name for role in vocabulary.roles if role.kind == "number"}
        facts |= {"fate", "comment", "event"}
        if records.values.keys().isdisjoint({vocabulary.value, *MEASURES}):
            facts.add(vocabulary.subject)
        if not vocabulary.follows_tumours:
            facts.add(vocabulary.time or "")
    if vocabulary.enrols:
        facts.add(vocabulary.subject)
    remark = np.all([column.kind != NUMBER for column in table.roles.values()], axis=0)
    remark &= np.sum([column.kind != BLANK for column in table.roles.values()], axis=0) < 2
    if vocabulary.is_roll_call and (subject := table.roles.get(vocabulary.subject)):
        remark &= ~like_the_others(subject, ~remark)
    kept = records.given(*facts)
    if vocabulary.running and table.holds(vocabulary.value, *SIZES):
        mouse = records.codes(*ANIMAL)[0]
        kept |= (np.bincount(mouse, kept) == 0)[mouse] & records.given("animal")
    return records.where(kept & ~remark)
