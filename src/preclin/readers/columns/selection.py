"""The options `only` and `exclude`."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from preclin.core.arrays import Array
from preclin.core.dataset import Selection
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.vocabulary import TUMOURS, Vocabulary
from preclin.presentation.wording import count, listed
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.records import ANIMAL, OTHER, TAG, Records
from preclin.readers.formats.cells import to_number
from preclin.readers.formats.sheet import distinct, each
from preclin.readers.formats.words import key, name_key
from preclin.readers.layout.names import role_of


def select_rows(draft: Draft) -> None:
    """Rules of `only` on the same columns are alternatives; others all apply."""
    records, vocabulary, options = draft.records, draft.vocabulary, draft.options
    keep = np.ones(len(records), bool)
    alternatives: dict[frozenset[str], Array] = {}
    for rule in options.only:
        terms = _terms(rule, records, vocabulary, "only")
        rows = _rows(rule, terms, records, "only")
        draft.selected.append(Selection(True, _shown(terms)))
        alternatives[frozenset(terms)] = alternatives.get(frozenset(terms), rows) | rows
    for rows in alternatives.values():
        keep &= rows
    if options.only:
        draft.inform("only", f"Only these rows were read: {'; '.join(options.only)}.")
    left_out = []
    for entry in options.exclude:
        rule, reason = _with_reason(entry, records, vocabulary)
        terms = _terms(rule, records, vocabulary, "exclude")
        rows = _rows(rule, terms, records, "exclude")
        if vocabulary.follows_tumours and "=" not in rule:
            _check_one_animal(rule, records.take(np.flatnonzero(rows & keep)))
        draft.selected.append(Selection(False, _shown(terms), reason))
        said = ", ".join(f"{name} {value}" for name, value in _shown(terms).items())
        left_out.append(f"{said} ({count(int((rows & keep).sum()), 'row')})")
        keep &= ~rows
    if left_out:
        draft.inform("excluded", f"Excluded on request: {'; '.join(left_out)}.")
    if len(records) and not keep.any():
        raise InputError(f"No readings are left. Loosen {mention('only')} or {mention('exclude')}.")
    if "group" in records and not keep.all():
        arms, kept = distinct(records["group"]), set(records["group"][keep])
        draft.arms_left_out = tuple(arm for arm in arms if arm not in kept)
    draft.drop(~keep)
    draft.problems[:0] = draft.records.problems
    draft.stop_if(not len(records))


def _shown(terms: dict[str, str]) -> dict[str, str]:
    return {name.removeprefix(OTHER): value for name, value in terms.items()}


def _with_reason(entry: str, records: Records, vocabulary: Vocabulary) -> tuple[str, str]:
    """The rule, and what follows its colon. A name may hold colons too, so the longest that fits."""
    ends = [*(colon.start() for colon in re.finditer(":", entry)), len(entry)]
    for end in reversed(ends[1:]):
        with suppress(InputError):
            _rows(entry, _terms(entry[:end], records, vocabulary, "exclude"), records, "exclude")
            break
    else:
        end = ends[0]
    return entry[:end].strip(), entry[end + 1 :].strip()


def with_written_arms(rule: str, names: Sequence[str]) -> str:
    """The rule with an arm's name in the file for its name in the report. `names` are "G1=Vehicle"."""

    def renamed(term: re.Match[str]) -> str:
        if role_of(term[1].strip(), TUMOURS) == "group":
            for entry in names:
                for sign in re.finditer("=", entry):
                    shown = r"\s+".join(map(re.escape, entry[sign.end() :].split()))
                    if found := re.match(rf"\s*{shown}\s*(?=:|$)", term[2], re.IGNORECASE):
                        return f"{term[1]}={entry[: sign.start()].strip()}{term[2][found.end() :]}"
        return term[0]

    return re.sub(r"([^,=]+)=(.*?)(?=,[^,=]+=|$)", renamed, rule)


def _terms(rule: str, records: Records, vocabulary: Vocabulary, option: str) -> dict[str, str]:
    if "=" not in rule:
        subject, at, day = rule.rpartition("@")
        pairs = (
            [(vocabulary.subject, subject), ("day", day)] if at else [(vocabulary.subject, rule)]
        )
    else:
        parts = (part.partition("=") for part in re.split(r",(?=[^,=]+=)", rule))
        pairs = [(name, value) for name, _, value in parts]
    shown = [name for name in records.values if name in vocabulary or name.startswith(OTHER)]
    known = {key(name): name for name in reversed(shown)}
    terms = {}
    for name, value in pairs:
        column = known.get(key(name), role_of(name.strip(), vocabulary))
        if column not in shown:
            columns = listed((name.removeprefix(OTHER) for name in shown), 30)
            raise InputError(
                f"{mention(option, rule)}: there is no column {name!r}. There are {columns}."
            )
        terms[column] = value.strip()
    return terms


def _rows(rule: str, terms: dict[str, str], records: Records, option: str) -> Array:
    rows = np.ones(len(records), bool)
    for name, value in terms.items():
        column = records[name]
        if column.dtype == object:
            own = each(name_key, column) == name_key(value)
            if name == "animal" and TAG in records and not (rows & own).any():
                own = each(name_key, records[TAG]) == name_key(value)
            choices = [repr(text) for text in distinct(column[rows])]
        else:
            own = np.isclose(column, to_number(value), rtol=1e-4)
            choices = [f"{number:g}" for number in np.unique(column[rows & np.isfinite(column)])]
        rows &= own
        if not rows.any():
            raise InputError(
                f"{mention(option, rule)} fits no row: {name.removeprefix(OTHER)} is never "
                f"{value!r} there. It can be {listed(choices)}."
            )
    return rows


def _check_one_animal(rule: str, records: Records) -> None:
    first = records.codes(*ANIMAL)[1]
    if len(first) > 1:
        example = ",".join(f"{role}={records[role][0]}" for role in ANIMAL if role in records)
        raise InputError(
            f"{mention('exclude', rule)} fits {len(first)} animals: "
            f"{listed(map(records.who, first), 4)}. Say which, as in {mention('exclude', example)}."
        )


def rule_for(records: Records, row: int, among: Records) -> str:
    """The value of `exclude` for one reading. `among` are all the records that it will meet."""
    tag, day = records["animal"][row], f"{records['day'][row]:g}"
    namesakes = among.take(np.flatnonzero(among["animal"] == tag))
    roles = [r for r in (*ANIMAL, "tumor") if r in records and len(distinct(namesakes[r])) > 1]
    if not roles and not re.search("[=@]", tag):
        return f"{tag}@{day}"
    return ",".join(f"{role}={records[role][row]}" for role in (*roles, "animal")) + f",day={day}"
