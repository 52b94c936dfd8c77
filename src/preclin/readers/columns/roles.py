"""Which column fills which role: by the user's word, by its header, and then by what it holds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from preclin.core.arrays import Array
from preclin.core.mentions import mention
from preclin.core.vocabulary import Vocabulary
from preclin.presentation.wording import count, listed
from preclin.readers.columns.table import MEANS, NONE, RawTable
from preclin.readers.formats.cells import (
    CALIPERS,
    DATE,
    MISSING,
    NUMBER,
    WORD,
    is_serial,
    is_time_label,
    to_number,
)
from preclin.readers.formats.sheet import Cells, count_distinct, distinct, each
from preclin.readers.formats.words import bare_key, key, time_unit, words
from preclin.readers.layout import names
from preclin.readers.layout.names import LOOSE, MEASURES, NO_ROLE, STANDARD, Match
from preclin.readers.layout.sections import only_readings
from preclin.readers.layout.shapes import COLUMNS
from preclin.tumours.fates import fate_if_ticked, standard_words

_YES = frozenset({"1", "1.0", "yes", "y", "true", "x", "X", "✓", "✔", "wahr", "ja", "pass", "ok"})
NO = frozenset({"0", "0.0", "no", "n", "false", "falsch", "nein", "fail"})
_CODE = re.compile(r"(g|gr|grp|group|arm)?[ _#.]*(\d+|[a-z]|[ivx]+)", re.I)


def roles_by_header(table: RawTable) -> None:
    vocabulary, given = table.vocabulary, table.request.given
    columns = _with_joined(table.shape.labels, given)
    table.roles = {role: c for role, header in given.items() if (c := _named(columns, header))}
    table.named, table.questions, table.warnings = set(table.roles), [], []
    free = [column for column in columns if column not in table.roles.values()]
    of_layout = (vocabulary.time, "date", vocabulary.value, *MEASURES) if table.wide else ()
    claims: dict[str, list[tuple[int, Cells]]] = {}
    for column in free:
        role, sureness = _claim(column, vocabulary)
        if _is_german_day(column, free, table):
            role = vocabulary.time or role
        if table.is_open(role) and role not in of_layout:
            claims.setdefault(role, []).append((sureness, column))
    numbers = {role.name for role in names.all_roles(vocabulary) if role.kind == "number"}
    for role, rivals in claims.items():
        # An empty column, such as one of formulas that were never worked out, yields to any other.
        rivals.sort(key=lambda r: (not r[1].filled.any(), r[0], "unique" not in words(r[1].header)))
        table.roles[role] = _one_group(rivals, table) if role == "group" else rivals[0][1]
        if role in numbers:
            _check_numbers(role, rivals, table)
        elif role == vocabulary.time and len(rivals) > 1:
            _check_times(rivals, table)
    taken = {column.letter or id(column) for column in table.roles.values()}
    table.others = [column for column in free if (column.letter or id(column)) not in taken]


def _is_german_day(column: Cells, columns: list[Cells], table: RawTable) -> bool:
    """A 'Tag' of a few repeated numbers, beside another column of animals and none of times."""
    if key(column.header) != "tag" or table.wide or WORD in column.kind:
        return False
    roles = {names.role_of(c.header, table.vocabulary) for c in columns if c is not column}
    repeated = len(distinct(column.text)) * 2 <= len(column.text)
    return repeated and roles & {"animal", "date", table.vocabulary.time} == {"animal"}


def drop_titles_and_means(table: RawTable) -> None:
    """The roles are then chosen again, since they depend on what the columns hold."""
    table.shape, table.title, section = only_readings(table.shape, table.roles, table.titles[-1])
    if len(lines := np.divmod(table.shape.means, table.sheet.text.shape[1])[0] + 1):
        where = f"{'row' if len(lines) == 1 else 'rows'} {listed(lines, 6)}"
        if table.shape.layout == COLUMNS:
            where = count(len(lines), "column")
        table.skipped.append(f"{table.sheet.name}, {where} ({MEANS})")
    table.keys = [section] if any(section.text) else []
    roles_by_header(table)


def _with_joined(columns: list[Cells], given: Mapping[str, str]) -> list[Cells]:
    """The columns, and those that the user made of two, as in 'group=Drug+Dose'."""
    for header in given.values():
        parts = [_named(columns, part.strip()) for part in header.split("+")]
        known = [part for part in parts if part]
        if len(known) == len(parts) > 1 and not _named(columns, header):
            columns = [*columns, replace(reduce(joined, known), header=header, letter="")]
    return columns


def _named(columns: Sequence[Cells], header: str) -> Cells | None:
    tests = (
        lambda column: column.header == header,
        lambda column: key(column.header) == key(header) != "",
        lambda column: bare_key(column.header) == key(header) != "",
        lambda column: column.letter == header,
    )
    found = (column for test in tests for column in columns if test(column))
    return None if header == NONE else next(found, None)


def _claim(column: Cells, vocabulary: Vocabulary) -> Match:
    """The role that the header names, if the cells bear it out."""
    role, sureness = names.match(column.header, vocabulary)
    if role in (vocabulary.time, "date"):
        return _time_claim(column, vocabulary, role, sureness)
    filled = column.filled.any()
    if role == "start_date":
        fits = are_dates(column)
    elif role == "fate" and fate_if_ticked(column.header) and yes_or_no(column) is not None:
        fits = False
    elif role == "fate" and sureness == LOOSE:
        fits = any(map(standard_words, distinct(column.text)))
    elif role == "fate_day" and (column.kind == DATE).any():
        fits = False
    elif role == vocabulary.value and sureness == LOOSE and filled:
        sides = any(map(CALIPERS.fullmatch, column.text[:99]))
        fits = NUMBER in column.kind or sides or key(column.header) == "value"
    elif role in ("use", "omit"):  # a reason in words also marks a row to omit
        marked = filled or any(text in _YES for text in column.text[column.kind == MISSING])
        reasons = role == "omit" and WORD in column.kind
        fits = bool(marked) and (reasons or yes_or_no(column) is not None)
    elif role == "experiment" and vocabulary.follows_tumours and sureness != STANDARD:
        fits = len(distinct(column.text)) > 1
    elif role == "group":  # its arms may be called None and NA
        fits = bool(filled) or sureness == STANDARD or len(distinct(column.text)) > 1
    else:
        fits = bool(filled) or role == vocabulary.value or sureness == STANDARD
    return (role, sureness) if fits else NO_ROLE


def _time_claim(column: Cells, vocabulary: Vocabulary, role: str, sureness: int) -> Match:
    first = column[np.flatnonzero(column.filled)[:500]]
    if vocabulary.time is None or not len(first.text):
        return NO_ROLE
    if are_dates(first):
        return "date", sureness
    timed = (first.kind == NUMBER).sum() + sum(map(is_time_label, first.text[first.kind == WORD]))
    if timed * 2 <= len(first.text) and sureness != STANDARD:
        return ("date", LOOSE) if role == "date" else NO_ROLE
    return vocabulary.time, LOOSE if role == "date" else sureness


def are_dates(column: Cells) -> bool:
    first = column[np.flatnonzero(column.filled)[:500]]
    dated = (first.kind == DATE).sum() * 2 > len(first.kind)
    return bool(dated or (len(first.text) and all(is_serial(to_number(t)) for t in first.text)))


def yes_or_no(column: Cells) -> Array | None:
    """Which cells say yes, if the column holds nothing but yes and no."""
    answers = {text.casefold() for text in distinct(column.text[column.filled])}
    if not answers <= _YES | NO:
        return None
    return each(lambda text: text.casefold() in _YES, column.text, bool)


def _check_numbers(role: str, rivals: list[tuple[int, Cells]], table: RawTable) -> None:
    sureness, best = rivals[0]
    close = [
        (own, column)
        for own, column in rivals[1:]
        if (own != LOOSE or sureness == LOOSE or _says_volume(column))
        and (column.kind == NUMBER).any()
        and not np.array_equal(column.text, best.text)
    ]
    if close:
        text = _either(role, best, *(column for _, column in close))
        if sureness == STANDARD != close[0][0]:
            table.warnings.append(f"{text} The first was read.")
        else:
            table.ask(best, text)


def _either(role: str, *columns: Cells) -> str:
    shown = listed(f"{column.header!r} (column {column.letter})" for column in columns)
    answers = " or ".join(mention("column", f"{role}={column.letter}") for column in columns)
    what = "arm" if role == "group" else role.replace("_", " ")
    return f"{shown} could each be the {what}. Choose with {answers}."


def _check_times(rivals: list[tuple[int, Cells]], table: RawTable) -> None:
    """Two counts of days are one if they differ only in their day 0."""
    (sureness, first), (other, second) = rivals[:2]
    if sureness == other and time_unit(first.header) == time_unit(second.header):
        gaps = each(to_number, first.text, float) - each(to_number, second.text, float)
        if len(set(gaps[np.isfinite(gaps)].round(6))) > 1:
            table.ask(second, _either("day", first, second))


def _says_volume(column: Cells) -> bool:
    return not {"volume", "vol", "tv"}.isdisjoint(words(column.header))


def _one_group(rivals: list[tuple[int, Cells]], table: RawTable) -> Cells:
    """Of 'Group' and 'Treatment', the one that parts the animals more finely, by its best name."""
    sureness, best = rivals[0]
    for own, rival in rivals[1:]:
        rows = (best.text != "") & (rival.text != "")
        if not rows.any():
            continue
        ours, theirs = (len(distinct(column.text[rows])) for column in (best, rival))
        both = count_distinct(best.text[rows], rival.text[rows])
        if ours == theirs == both:
            best = rival if is_code(best) and not is_code(rival) else best
        elif sureness == STANDARD or (own == LOOSE != sureness) or theirs == 1:
            continue  # if it parts the arms, `factors` asks about it
        elif both in (ours, theirs):
            fine, coarse = (best, rival) if both == ours else (rival, best)
            best = joined(fine, coarse) if is_code(fine) and not is_code(coarse) else fine
        else:
            crossed = mention("column", f"group={best.header}+{rival.header}")
            table.ask(rival, f"{_either('group', best, rival)} For both, give {crossed}.")
    return best


def is_code(column: Cells) -> bool:
    return all(_CODE.fullmatch(text) for text in distinct(column.text))


def joined(first: Cells, second: Cells, between: str = " ") -> Cells:
    text = np.where(
        second.filled & (first.text != ""), first.text + between + second.text, first.text
    )
    return first.holding(text, f"{first.header}+{second.header}")
