"""What a table's numbers measure, where no header of their own says so."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from preclin.core.mentions import mention
from preclin.core.vocabulary import Vocabulary
from preclin.presentation.wording import listed
from preclin.readers.columns.roles import are_dates
from preclin.readers.columns.table import RawTable
from preclin.readers.formats.cells import (
    BLANK,
    DATE,
    WORD,
    amount_of,
    is_time_label,
    labelled_date,
    labelled_time,
    to_number,
)
from preclin.readers.formats.sheet import Cells, distinct, each
from preclin.readers.formats.words import bare_key, is_dose, time_unit, word_set, words
from preclin.readers.layout import names
from preclin.readers.layout.names import MEASURES, role_of
from preclin.readers.layout.sections import filled_down, is_summary
from preclin.readers.layout.shapes import COLUMNS
from preclin.readers.layout.titles import DERIVED, SKIP, measure_of

MOST_MEASURES = 20
_ELSE = word_set("weight wt mass dose age score temperature status notes")
_SIDE = {"left": "left", "lt": "left", "lf": "left", "right": "right", "rt": "right", "rf": "right"}


def columns_that_name_measures(table: RawTable) -> None:
    vocabulary, wanted = table.vocabulary, table.request.wanted
    if has_bare_values(table) and vocabulary.value not in table.named:
        keys = [c for c in table.others if _is_key(c, vocabulary, wanted)]
        table.others = [column for column in table.others if column not in keys]
        table.keys[:0] = map(filled_down, keys)


def has_bare_values(table: RawTable) -> bool:
    values = table.roles.get(table.vocabulary.value)
    return table.wide or (values is not None and bare_key(values.header) in names.ANY_VALUE)


def _is_key(column: Cells, vocabulary: Vocabulary, wanted: str | None) -> bool:
    """Whether a column says what each row's value is, as 'Parameter' does."""
    if column.kind[0] != WORD or len(distinct(column.text[:99])) > MOST_MEASURES:
        return False
    kinds = distinct(column.text)
    if len(kinds) > MOST_MEASURES or role_of(column.header, vocabulary) == "group":
        return False
    if not column.header and _sides(kinds):
        return True
    named = [measure_of(text, vocabulary, wanted) for text in kinds]
    found = [t for t, r in zip(kinds, named, strict=True) if r in (vocabulary.value, *MEASURES)]
    # One letter alone is an ear mark or a sex: a length comes with its width.
    return len(found) * 3 >= len(kinds) and len("".join(found)) > 1


def days_rise(table: RawTable) -> None:
    """A day that is out of order, over readings that are in order, is a slip such as 41 for 14."""
    shape = table.shape
    if shape.grid is None or len(shape.grid[0]) < 4 or table.request.options.as_written:
        return
    days = each(amount_of, shape.times[-1].text, float)
    if not np.isfinite(days).all() or len(set(days)) < len(days) or (np.diff(days) < 0).sum() != 1:
        return
    sizes = each(to_number, shape.block.text(shape.grid), float)
    by_place, by_day = (np.nansum(abs(np.diff(s))) for s in (sizes, sizes[:, np.argsort(days)]))
    if by_place * 1.2 < by_day:
        fall = int((np.diff(days) < 0).argmax())
        first, second = shape.times[-1].text[fall : fall + 2]
        odd = fall if (np.diff(np.delete(days, fall)) > 0).all() else fall + 1
        table.questions.append(
            f"{table.sheet.place(shape.times[-1].cell[odd])}: {first!r} comes before {second!r}, "
            f"though the readings are in order. Correct the day, or give {mention('as_written', True)}."
        )


def doses_are_not_days(table: RawTable) -> None:
    """A dose-response table has the same shape as one of growth."""
    shape, width = table.shape, table.sheet.text.shape[1]
    if shape.layout == COLUMNS and not (shape.times[0].header or table.request.options.time_unit):
        above = shape.block.head[shape.block.head % width == shape.times[0].cell[0] % width]
        if doses := list(filter(is_dose, shape.block.text(above))):
            table.aside = f"its X, {doses[0]!r}, is a dose and not a day"


def melt(table: RawTable) -> None:
    """A row for each cell of a wide table's grid."""
    shape, vocabulary = table.shape, table.vocabulary
    if shape.grid is None or vocabulary.time is None:
        return
    for c in shape.strays:
        if c.letter not in {column.letter for column in table.roles.values()}:
            text = f"this column lies among the readings, but its header {c.header!r} is not a day."
            table.ask(c, f"{text} Write the day there, or delete the column.")
    readings = np.flatnonzero(
        ~np.any([each(is_summary, c.text, bool) for c in shape.times], axis=0)
    )
    subject = np.repeat(np.arange(len(shape.grid)), len(readings))
    reading = np.tile(readings, len(shape.grid))
    table.title = table.title[subject]
    table.others = [column[subject] for column in table.others]
    table.roles = {role: column[subject] for role, column in table.roles.items()}
    table.roles[vocabulary.value] = table.sheet.column("", shape.grid[subject, reading])
    table.keys = [c[subject] for c in table.keys] + [c[reading] for c in shape.subheads]
    said = " ".join(text for column in shape.subheads for text in column.text[:1])
    for column in sorted(shape.times, key=lambda c: _counts_days(c, said)):
        table.keys.append(column.holding(each(_beside_time, column.text))[reading])
        column = column.holding(each(lambda text: (labelled_date(text) or (text,))[0], column.text))
        dated = DATE in column.kind or are_dates(column)
        header = column.header or (said if time_unit(said) and len(said) > 3 else "")
        table.roles["date" if dated else vocabulary.time] = replace(column, header=header)[reading]


def _counts_days(column: Cells, said: str) -> bool:
    first = next(iter(column.text[column.kind == WORD]), "")
    return time_unit(f"{column.header} {first}".strip() or said) != "weeks"


def _beside_time(text: str) -> str:
    found = labelled_date(text) or labelled_time(text)
    return found[-1] if found and is_time_label(text) else ""


def name_bare_values(table: RawTable) -> None:
    """Give a column of bare values to the roles that its keys or its caption name."""
    value, wanted = table.vocabulary.value, table.request.wanted
    if value not in table.roles or value in table.named:
        return
    if has_bare_values(table):
        said = table.request.measure(table.caption)
        table.derived |= said == DERIVED
        default = value if said == DERIVED or not (said or wanted) else said or SKIP
        for role, column in _spread(table, table.roles.pop(value), default).items():
            table.roles.setdefault(role, column)
    elif wanted:
        table.others.append(table.roles.pop(value))


def _spread(table: RawTable, values: Cells, default: str) -> dict[str, Cells]:
    """One column for each measurement among the values, and the flank if the keys name it."""
    vocabulary, wanted = table.vocabulary, table.request.wanted
    roles = np.full(len(values.text), "", dtype=object)
    headers: dict[str, str] = {}
    columns = {}
    for label in table.keys:
        sides = _sides(distinct(label.text))
        if sides and "tumor" in vocabulary:
            columns["tumor"] = label.translated(dict.fromkeys(label.text, "") | dict(sides))
        named = _measures(distinct(label.text), sides, vocabulary, wanted)
        headers.update({role: text for text, role in named.items()})
        if skipped := [repr(text) for text, role in named.items() if role == SKIP]:
            table.skipped.append(f"{table.sheet.name}, {listed(skipped, 6)} (not what is analysed)")
        found = label.translated(named).text
        roles = np.where((found != "") & (roles != SKIP), found, roles)
    roles[roles == ""] = default
    for role in set(distinct(roles)) - {SKIP}:
        held = roles == role
        text, kind = np.where(held, values.text, ""), np.where(held, values.kind, BLANK)
        columns[role] = replace(
            values, header=headers.get(role, values.header), text=text, kind=kind
        )
    return columns


def _measures(
    texts: list[str], sides: Mapping[str, str], vocabulary: Vocabulary, wanted: str | None
) -> dict[str, str]:
    """Where some of the keys name a measurement, those that name none are something else."""
    named = {
        t: "" if t in sides and len(t) == 1 else measure_of(t, vocabulary, wanted) for t in texts
    }
    strict = bool(set(named.values()) - {"", SKIP, DERIVED})
    for text, role in named.items():
        own = role_of(text, vocabulary)
        timed = own == vocabulary.time and not (strict and is_time_label(text))
        unknown = not role and text not in sides and not timed
        if unknown and strict and own in MEASURES:
            named[text] = own  # beside a volume, Wt is no arm
        elif role == DERIVED or (unknown and (strict or not _ELSE.isdisjoint(words(text)))):
            named[text] = SKIP
    return named


def _sides(texts: Sequence[str]) -> Mapping[str, str]:
    if {"l", "r"} <= {text.casefold() for text in texts}:
        return {t: "left" if t in "Ll" else "right" for t in texts if t in ("L", "l", "R", "r")}
    sides = {text: side for text in texts if (side := side_of(text))}
    return sides if len(set(sides.values())) > 1 else {}


def side_of(text: str) -> str:
    return next((_SIDE[word] for word in words(text) if word in _SIDE), "")
