"""Joining tables: one spelling for each name, and one table's subjects found in another."""

from collections.abc import Sequence

import numpy as np

from preclin.core.arrays import Array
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
    shared_within,
)
from preclin.readers.formats.sheet import distinct, each
from preclin.readers.formats.words import name_key
from preclin.readers.layout.names import DESIGN

UNKNOWN, SEVERAL = -1, -2


def join_readings(draft: Draft) -> None:
    """One spelling for each name, and a blank arm or model from the animal's other rows."""
    vocabulary = draft.vocabulary
    records = concatenate([draft.parts[table] for table in draft.readings])
    draft.records = draft.everyone = records
    for role in vocabulary.roles:
        if role.kind == "text" and role.name in records and role.name != "fate":
            records.values[role.name] = one_spelling(records[role.name])
            if not (role.required or any(records[role.name])):
                del records.values[role.name]
    if vocabulary.arm in records and vocabulary.subject in records:
        _blank_na_unless_an_arm(draft)
    for name in ("experiment", "model", "group", "cage") if vocabulary.follows_tumours else ():
        if name in records and not is_given(records[name]).all():
            records.values[name] = shared_within(records[name], records.codes("animal")[0])


def _blank_na_unless_an_arm(draft: Draft) -> None:
    """NA is no arm where it fills some rows of a subject that has one, or stands alone."""
    records, arm = draft.records, draft.records[draft.vocabulary.arm]
    if not (na := arm == "NA").any():
        return
    subject = records.codes(draft.vocabulary.subject)[0]
    visit = records.codes(draft.vocabulary.subject, draft.vocabulary.time or "", "tumor")[0]
    named = ~na & (arm != "")
    # A tag that is read under both on one day is two subjects.
    twice = np.isin(subject, subject[na & np.isin(visit, visit[named])])
    own = na & (twice | ~np.isin(subject, subject[named]))
    if len(set(subject[own].tolist())) < 2 or not named.any():
        own[:] = False
    arm[na & ~own] = ""
    if own.any():
        text = f"{records.place(int(own.argmax()), draft.vocabulary.arm)}: NA is read as an arm's name."
        example = mention("exclude", f"{draft.vocabulary.arm}=NA")
        draft.warn("arm_named_na", f"{text} If these have no arm, give {example}.")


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


def find_subjects(sought: Records, among: Records, subject: str) -> Array:
    """For each row of `sought`, a row of the same subject in `among`, or UNKNOWN or SEVERAL."""
    within = [role for role in (*DESIGN, "plate") if role in among and role != "subgroup"]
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
    owner = facts.codes(*DESIGN, "plate", subject)[0]
    for name, column in facts.values.items():
        lacking = name not in readings or not is_given(readings[name]).any()
        wanted = name.startswith(OTHER) or name in vocabulary or name in ("use", "omit")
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
