"""Joining tables: titles as arms, dates as days, and one table's animals found in another."""

import re
from collections.abc import Sequence

import numpy as np

from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.vocabulary import Vocabulary
from preclin.presentation.wording import listed
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.labels import WELL, one_spelling
from preclin.readers.columns.records import (
    OTHER,
    PROBLEM,
    Records,
    blanks,
    concatenate,
    first_given,
    is_given,
)
from preclin.readers.columns.table import RawTable
from preclin.readers.formats.sheet import distinct, each
from preclin.readers.formats.words import name_key
from preclin.readers.layout.names import role_of
from preclin.readers.layout.titles import name_in

UNKNOWN, SEVERAL = -1, -2
_TITLED = re.compile(r"(group|arm|treatment|model|pdx) ?[:=] *", re.I)


def titles_as_arms_or_models(draft: Draft) -> None:
    """Where blocks, sheets or files have titles of their own, those are their arms or models."""
    _use_titles(draft.readings, draft.vocabulary)
    _use_titles(draft.weights, draft.vocabulary)


def _use_titles(tables: Sequence[RawTable], vocabulary: Vocabulary) -> None:
    arm = role_of("Group", vocabulary)
    armless = [table for table in tables if arm not in table.roles]
    if not arm or (armless and len(armless) < len(tables)):
        return
    free = [t for t in tables if not any(c.text is t.title.text for c in t.roles.values())]
    choices = [[table.title for table in free]] + [
        [table.title.all(name, "") for table, name in zip(free, level, strict=True)]
        for level in zip(*(_wider_titles(table, vocabulary) for table in free), strict=True)
    ]
    visits = [t.roles[r] for t in free if not t.wide for r in t.roles.keys() & {"day", "date"}]
    if any(not column.header for column in visits):
        return  # the titles were the days
    for titles in choices if armless else choices[:1]:
        texts = {text for title in titles for text in set(title.text)}
        if len(texts) < 2 or "" in texts:
            continue
        role = arm if armless else "model" if _share_arms(tables, arm) else ""
        for table, title in zip(free, titles, strict=True):
            if role in vocabulary:
                table.roles.setdefault(role, title.holding(each(_untitled, title.text)))
        return


def _wider_titles(table: RawTable, vocabulary: Vocabulary) -> list[str]:
    """The title above the nearest, then the sheet's name and the file's."""
    wider = (table.sheet.title, table.sheet.file.rpartition(".")[0])
    return ["".join(table.titles[-2:-1]), *(name_in(name, vocabulary) for name in wider)]


def _untitled(text: str) -> str:
    return text[found.end() :] if (found := _TITLED.match(text)) else text


def _share_arms(tables: Sequence[RawTable], arm: str) -> bool:
    pairs = {pair for t in tables for pair in zip(t.title.text, t.roles[arm].text, strict=True)}
    return len(pairs) > len({arm for _, arm in pairs})


def join_readings(draft: Draft) -> None:
    """One spelling for each name, and a blank arm or model from the animal's other rows."""
    vocabulary = draft.vocabulary
    records = draft.records = concatenate([draft.parts[table] for table in draft.readings])
    for role in vocabulary.roles:
        if role.kind == "text" and role.name in records and role.name != "fate":
            records.values[role.name] = one_spelling(records[role.name])
            if not (role.required or any(records[role.name])):
                del records.values[role.name]
    for name in ("model", "group") if vocabulary.follows_tumours else ():
        if name in records and not is_given(records[name]).all():
            records.values[name] = shared_within(records[name], records.codes("animal")[0])


def shared_within(column: Array, codes: Array) -> Array:
    """The column, with blanks filled wherever a code has just one value."""
    given = is_given(column)
    if given.all():
        return column
    usual = column[first_given(column, codes)][codes]
    mixed = np.isin(codes, codes[given & (column != usual)])
    return np.where(mixed, column, usual)


def check_labels(draft: Draft) -> None:
    """A reading must have its day and its animal, and its arm if the others have."""
    records, vocabulary = draft.records, draft.vocabulary
    needed = [role.name for role in vocabulary.roles if role.required and role.kind != "number"]
    if vocabulary.follows_tumours:
        needed += [role for role in ("model", "group") if role in records and any(records[role])]
    read = records.given(vocabulary.value, "length", "body_weight") & (records[PROBLEM] == "")
    for role in (role for role in needed if role in records):
        if role != vocabulary.subject or vocabulary.follows_tumours:
            text = f"a reading has no {role}. Fill it in, or delete the row if it is not a reading."
            records.complain(read & ~records.given(role), role, text)


def dates_as_days(draft: Draft) -> None:
    """Days for the tables that have only dates: as another table counts them, or from the first."""
    parts, time = list(draft.parts.values()), draft.vocabulary.time or ""
    dated = [part for part in parts if "date" in part and time not in part]
    if not dated:
        return
    draft.dated = parts[0] is dated[0]
    origins = np.unique(np.concatenate([part.get("date") - part.get(time) for part in parts]))
    origins = origins[np.isfinite(origins)]
    if len(origins) > 1 or (not len(origins) and any(time in part for part in parts)):
        raise InputError(
            f"{dated[0].place(0, 'date')}: this table has dates where another has days, and no one "
            f"date is day 0. Add a column of days to it, or leave it out with {mention('sheet')}."
        )
    models = [each(name_key, part.get("model", "")) for part in dated]
    firsts: dict[str, float] = {}  # each PDX model has its own day 0
    for part, model in zip(dated, models, strict=True):
        sized = "volume" in part or "length" in part
        read = part.given("date") & (part.given("volume", "length") if sized else part is dated[0])
        for name, date in set(zip(model[read], part["date"][read], strict=True)):
            firsts[name] = min(date, firsts.get(name, np.inf))
    origin = origins[0] if len(origins) else min(firsts.values(), default=0)
    for part, model in zip(dated, models, strict=True):
        starts = origin if len(origins) else each(lambda m: firsts.get(m, origin), model, float)
        part.values[time], part.cells[time] = np.round(part["date"] - starts, 8), part.cells["date"]


def find_subjects(sought: Records, among: Records, subject: str) -> Array:
    """For each row of `sought`, a row of the same subject in `among`, or UNKNOWN or SEVERAL."""
    within = [role for role in ("model", "group", "plate") if role in among]
    first = among.codes(*within, subject)[1]
    shared = [role for role in within if role in sought]
    found = np.full(len(sought), UNKNOWN)
    # The tag alone will do where another sheet has other names for the arms.
    for roles in ([*shared, subject], [subject]):
        known: dict[tuple[str, ...], int] = {}
        for row, name in zip(first.tolist(), _keys(among.take(first), roles), strict=True):
            known[name] = SEVERAL if name in known else row
        rows = np.array([known.get(key, UNKNOWN) for key in _keys(sought, roles)], dtype=int)
        if roles == [subject] and shared:
            same_names = np.isin(sought.codes(*shared)[0], sought.codes(*shared)[0][found >= 0])
            rows[same_names | (rows == SEVERAL)] = UNKNOWN
        found = np.where(found == UNKNOWN, rows, found)
    return found


def _keys(records: Records, roles: Sequence[str]) -> list[tuple[str, ...]]:
    columns = (each(_well if role == "well" else name_key, records[role]) for role in roles)
    return list(zip(*columns, strict=True))


def join_facts(draft: Draft) -> None:
    """Give each reading what a table of one row per subject says, where it has no such column."""
    records = draft.records
    for table in (*draft.facts, *draft.attached):
        facts = draft.parts[table]
        if not len(facts) or draft.vocabulary.subject not in records:
            continue
        _add_facts(records, facts, draft.vocabulary)
        if "fate" not in facts:
            draft.problems += facts.problems
        if table in draft.attached and "well" in facts:
            known = set(each(_well, facts["well"]))
            if wells := [w for w in distinct(each(_well, records["well"])) if w not in known]:
                text = f"The plate map says nothing of these wells: {listed(wells)}."
                draft.warn("not_on_plate_map", text)


def _add_facts(readings: Records, facts: Records, vocabulary: Vocabulary) -> None:
    subject = vocabulary.subject
    rows = find_subjects(readings, facts, subject)
    owner = facts.codes("model", "group", "plate", subject)[0]
    for name, column in facts.values.items():
        lacking = name not in readings or not is_given(readings[name]).any()
        wanted = name.startswith(OTHER) or name in vocabulary
        if lacking and wanted and name not in ("fate", "fate_day", vocabulary.time, "body_weight"):
            differs = is_given(column) & (column != column[first_given(column, owner)][owner])
            found = (rows >= 0) & ~np.isin(owner, owner[differs])[rows]
            readings.values[name] = np.where(
                found, shared_within(column, owner)[rows], blanks(column, 1)
            )
            if name in facts.cells:
                readings.cells[name] = np.where(found, facts.cells[name][rows], -1)


def _well(text: str) -> str:
    """The well of a label such as 'B02' or 'B2, Image 3'."""
    return found[1].upper() + found[2] if (found := WELL.match(text)) else name_key(text)
