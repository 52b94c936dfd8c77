"""--only and --exclude."""

import re

import numpy as np

from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.result import Note
from preclin.core.vocabulary import ReadOptions, Vocabulary
from preclin.presentation.wording import count, listed
from preclin.readers import names
from preclin.readers.cells import distinct, each, to_number
from preclin.readers.labels import name_key
from preclin.readers.records import OTHER, Records


def select(
    records: Records, vocabulary: Vocabulary, options: ReadOptions
) -> tuple[Array, list[Note]]:
    """The rows to keep. Rules of --only on the same columns are alternatives; others all apply."""
    keep, notes = np.ones(len(records), bool), []
    alternatives: dict[frozenset[str], Array] = {}
    for rule in options.only:
        terms = _terms(rule, records, vocabulary, "--only")
        rows = _rows(rule, terms, records, "--only")
        alternatives[frozenset(terms)] = alternatives.get(frozenset(terms), rows) | rows
    for rows in alternatives.values():
        keep &= rows
    if options.only:
        notes.append(Note("info", "only", f"Only these rows were read: {'; '.join(options.only)}."))
    left_out = []
    for rule in options.exclude:
        terms = _terms(rule, records, vocabulary, "--exclude")
        rows = _rows(rule, terms, records, "--exclude")
        if vocabulary.follows_tumours and "=" not in rule:
            _check_one_animal(rule, records.take(np.flatnonzero(rows & keep)))
        said = ", ".join(f"{name.removeprefix(OTHER)} {value}" for name, value in terms.items())
        left_out.append(f"{said} ({count(int((rows & keep).sum()), 'row')})")
        keep &= ~rows
    if left_out:
        notes.append(Note("info", "excluded", f"Excluded on request: {'; '.join(left_out)}."))
    if len(records) and not keep.any():
        raise InputError("No readings are left. Loosen --only or --exclude.")
    return keep, notes


def _terms(rule: str, records: Records, vocabulary: Vocabulary, flag: str) -> dict[str, str]:
    if "=" not in rule:
        subject, at, day = rule.rpartition("@")
        pairs = (
            [(vocabulary.subject, subject), ("day", day)] if at else [(vocabulary.subject, rule)]
        )
    else:
        parts = (part.partition("=") for part in re.split(r",(?=[^,=]+=)", rule))
        pairs = [(name, value) for name, _, value in parts]
    shown = [name for name in records.values if name in vocabulary or name.startswith(OTHER)]
    known = {names.key(name): name for name in reversed(shown)}
    terms = {}
    for name, value in pairs:
        column = known.get(names.key(name), names.role_of(name.strip(), vocabulary))
        if column not in shown:
            columns = listed((name.removeprefix(OTHER) for name in shown), 30)
            raise InputError(f"{flag} {rule!r}: there is no column {name!r}. There are {columns}.")
        terms[column] = value.strip()
    return terms


def _rows(rule: str, terms: dict[str, str], records: Records, flag: str) -> Array:
    rows = np.ones(len(records), bool)
    for name, value in terms.items():
        column = records[name]
        if column.dtype == object:
            own = each(name_key, column) == name_key(value)
            choices = [repr(text) for text in distinct(column[rows])]
        else:
            own = np.isclose(column, to_number(value), rtol=1e-4)
            choices = [f"{number:g}" for number in np.unique(column[rows & np.isfinite(column)])]
        rows &= own
        if not rows.any():
            raise InputError(
                f"{flag} {rule!r} fits no row: {name.removeprefix(OTHER)} is never {value!r} there. "
                f"It can be {listed(choices)}."
            )
    return rows


def _check_one_animal(rule: str, records: Records) -> None:
    first = records.codes("model", "group", "animal")[1]
    if len(first) > 1:
        roles = [role for role in ("model", "group", "animal") if role in records]
        example = ",".join(f"{role}={records[role][0]}" for role in roles)
        raise InputError(
            f"--exclude {rule!r} fits {len(first)} animals: {listed(map(records.who, first), 4)}. "
            f"Say which, as in --exclude '{example}'."
        )
