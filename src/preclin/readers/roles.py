"""Which column fills which role: by the user's word, by its header, and then by what it holds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from preclin.core.arrays import Array
from preclin.core.vocabulary import Vocabulary
from preclin.presentation.wording import listed
from preclin.readers import names
from preclin.readers.blocks import is_time_label
from preclin.readers.cells import (
    DATE,
    MISSING,
    NUMBER,
    WORD,
    count_kinds,
    distinct,
    each,
    is_serial_date,
    to_number,
)
from preclin.readers.fate_words import fate_if_ticked
from preclin.readers.sheet import Column
from preclin.tumours.fates import standard_words

NONE = "none"
MEASURES = ("body_weight", "length", "width", "height")  # besides the vocabulary's own value
_YES = frozenset({"1", "1.0", "yes", "y", "true", "x"})
_NO = frozenset({"0", "0.0", "no", "n", "false"})
_FLANK = re.compile(r"(t|tumou?r|site)?[ _#]*[0-4a-d]|[lr][fh]?|.*(left|right|ipsi|contra).*", re.I)
_CODE = re.compile(r"(g|gr|grp|group|arm)?[ _#.]*(\d+|[a-z]|[ivx]+)", re.I)


@dataclass
class Choice:
    """The columns of one table, as they are given their roles."""

    roles: dict[str, Column] = field(default_factory=dict)
    others: list[Column] = field(default_factory=list)
    named: set[str] = field(default_factory=set)  # the roles that the user chose
    ambiguities: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def choose(
    columns: Sequence[Column], vocabulary: Vocabulary, given: Mapping[str, str], wide: bool
) -> Choice:
    choice = Choice()
    for role, header in given.items():
        if column := _named(columns, header):
            choice.roles[role] = column
            choice.named.add(role)
    free = [column for column in columns if column not in choice.roles.values()]
    closed = {role for role, header in given.items() if header == NONE} | choice.named
    if wide:
        closed |= {vocabulary.time or "", "date", vocabulary.value, *MEASURES}
    claims: dict[str, list[tuple[int, Column]]] = {}
    for column in free:
        if (found := _claim(column, vocabulary)) and found[0] not in closed:
            claims.setdefault(found[0], []).append((found[1], column))
    numbers = {role.name for role in names.all_roles(vocabulary) if role.kind == "number"}
    for role, rivals in claims.items():
        # An empty column, such as one of formulas that were never worked out, yields to any other.
        rivals.sort(key=lambda rival: (not (rival[1].kind > MISSING).any(), rival[0]))
        if role in numbers:
            choice.roles[role] = _one_number(role, rivals, choice)
        elif role == "group":
            choice.roles[role] = _one_group(rivals, choice)
        else:
            choice.roles[role] = rivals[0][1]
            if role == vocabulary.time and len(rivals) > 1:
                _check_times(rivals, choice)
    taken = {column.letter or id(column) for column in choice.roles.values()}
    choice.others = [column for column in free if (column.letter or id(column)) not in taken]
    return choice


def _named(columns: Sequence[Column], header: str) -> Column | None:
    tests = (
        lambda column: column.header == header,
        lambda column: names.key(column.header) == names.key(header) != "",
        lambda column: names.bare_key(column.header) == names.key(header) != "",
        lambda column: column.letter == header,
    )
    found = (column for test in tests for column in columns if test(column))
    return None if header == NONE else next(found, None)


def _claim(column: Column, vocabulary: Vocabulary) -> tuple[str, int] | None:
    """The role that the header names, if the cells bear it out."""
    found = names.match(column.header, vocabulary) if column.header else None
    if found is None:
        return None
    role, sureness = found
    filled = column.kind > MISSING
    if role in (vocabulary.time, "date"):
        return _time_claim(column, vocabulary, role, sureness)
    if role == "start_date":
        return found if _are_dates(column) else None
    if role == "fate" and fate_if_ticked(column.header) and _yes_or_no(column) is not None:
        return None
    if role == "fate" and sureness == names.LOOSE:
        return found if any(map(standard_words, distinct(column.text))) else None
    if role == "fate_day" and (column.kind == DATE).any():
        return None
    if sureness == names.LOOSE and role == vocabulary.value and filled.any():
        numbers = (column.kind == NUMBER).any() or names.key(column.header) == "value"
        return found if numbers else None
    return found if filled.any() or role == vocabulary.value or sureness == names.STANDARD else None


def _time_claim(
    column: Column, vocabulary: Vocabulary, role: str, sureness: int
) -> tuple[str, int] | None:
    text, kind = column.text[column.kind > MISSING][:500], column.kind[column.kind > MISSING][:500]
    if vocabulary.time is None or not len(text):
        return None
    if _are_dates(column):
        return "date", sureness
    timed = (kind == NUMBER).sum() + sum(map(is_time_label, text[kind == WORD]))
    if role == "date" and sureness != names.STANDARD and timed * 2 <= len(text):
        return "date", names.LOOSE
    if timed * 2 <= len(text) and sureness != names.STANDARD:
        return None
    return vocabulary.time, names.LOOSE if role == "date" else sureness


def _are_dates(column: Column) -> bool:
    first = column[np.flatnonzero(column.kind > MISSING)[:500]]
    dated = (first.kind == DATE).sum() * 2 > len(first.kind)
    return bool(dated or (len(first.text) and all(map(is_serial_date, first.text))))


def _yes_or_no(column: Column) -> Array | None:
    """Which cells say yes, if the column holds nothing but yes and no."""
    answers = {text.casefold() for text in distinct(column.text[column.kind > MISSING])}
    if not answers <= _YES | _NO:
        return None
    return each(lambda text: text.casefold() in _YES, column.text, bool)


def read_ticks(choice: Choice) -> None:
    """Columns such as 'Dead' and 'Sacrificed', of yes and no or 1 and 0, as one of fates."""
    for column in list(choice.others):
        fate = fate_if_ticked(column.header)
        ticked = _yes_or_no(column) if fate else None
        if ticked is not None and ticked.any():
            known = choice.roles.get("fate") or column.all("", column.header)
            choice.roles["fate"] = known.holding(
                np.where(ticked & (known.kind <= MISSING), fate, known.text)
            )
            choice.others.remove(column)


def _one_number(role: str, rivals: list[tuple[int, Column]], choice: Choice) -> Column:
    sureness, best = rivals[0]
    close = [
        (own, column)
        for own, column in rivals[1:]
        if (own != names.LOOSE or sureness == names.LOOSE or _says_volume(column))
        and (column.kind == NUMBER).any()
        and not np.array_equal(column.text, best.text)
    ]
    if close:
        shown = listed(f"{c.header!r} (column {c.letter})" for c in (best, *(c for _, c in close)))
        text = f"{shown} could each be the {role.replace('_', ' ')}"
        remedy = f"--column '{role}={close[0][1].letter}'"
        if sureness == names.STANDARD != close[0][0]:
            choice.warnings.append(f"{text}. The first was read; for another, use {remedy}.")
        else:
            choice.ambiguities.append(f"{text}. Choose one, as in {remedy}.")
    return best


def _check_times(rivals: list[tuple[int, Column]], choice: Choice) -> None:
    """Two counts of days are one if they differ only in their day 0."""
    (sureness, first), (other, second) = rivals[:2]
    if sureness == other and names.time_unit(first.header) == names.time_unit(second.header):
        gaps = each(to_number, first.text, float) - each(to_number, second.text, float)
        if len(set(gaps[np.isfinite(gaps)].round(6))) > 1:
            choice.ambiguities.append(
                f"{first.header!r} and {second.header!r} could each be the day. Choose one, as in "
                f"--column 'day={second.header}'."
            )


def _says_volume(column: Column) -> bool:
    return not {"volume", "vol", "tv"}.isdisjoint(names.words(column.header))


def _one_group(rivals: list[tuple[int, Column]], choice: Choice) -> Column:
    """Of 'Group' and 'Treatment', the one that parts the animals more finely, by its best name."""
    sureness, best = rivals[0]
    for own, rival in rivals[1:]:
        rows = (best.text != "") & (rival.text != "")
        if not rows.any():
            continue
        ours, theirs = (len(distinct(column.text[rows])) for column in (best, rival))
        both = count_kinds(best.text[rows], rival.text[rows])
        if ours == theirs == both:
            best = rival if is_code(best) and not is_code(rival) else best
        elif sureness == names.STANDARD or (own == names.LOOSE != sureness) or theirs == 1:
            if both > ours and own != names.LOOSE:
                choice.warnings.append(
                    f"The arms are those of {best.header!r}, though {rival.header!r} differs within "
                    f"them. To use that instead, give --column 'group={rival.header}'."
                )
        elif both in (ours, theirs):
            fine, coarse = (best, rival) if both == ours else (rival, best)
            best = joined(fine, coarse) if is_code(fine) and not is_code(coarse) else fine
        else:
            choice.ambiguities.append(
                f"{best.header!r} and {rival.header!r} could each be the arm. Choose one, as in "
                f"--column 'group={rival.header}', or both, as in "
                f"--column 'group={best.header}+{rival.header}'."
            )
    return best


def is_code(column: Column) -> bool:
    return all(_CODE.fullmatch(text) for text in distinct(column.text))


def joined(first: Column, second: Column, between: str = " ") -> Column:
    text = np.where(
        (second.kind > MISSING) & (first.text != ""), first.text + between + second.text, first.text
    )
    return first.holding(text, f"{first.header}+{second.header}")


def with_joined(columns: list[Column], given: Mapping[str, str]) -> list[Column]:
    """The columns, and those that the user made of two, as in 'group=Drug+Dose'."""
    for header in given.values():
        parts = [_named(columns, part.strip()) for part in header.split("+")]
        known = [part for part in parts if part]
        if len(known) == len(parts) > 1 and not _named(columns, header):
            both = reduce(joined, known)
            columns = [*columns, Column(header, both.text, both.cell, both.kind)]
    return columns


def settle_tumours(choice: Choice, vocabulary: Vocabulary, closed: set[str]) -> None:
    """'Model' may be the PDX or the mouse, and 'Tumor' the PDX, the flank or the volume."""
    roles = choice.roles
    tumor = roles.get("tumor") if "tumor" not in closed else None
    if tumor and not {"volume", "length"} & (roles.keys() | closed) and _are_sizes(tumor):
        roles["volume"] = roles.pop("tumor")
    elif tumor and names.bare_key(tumor.header) in ("tumor", "tumorid", "tumorname"):
        if "animal" not in roles and "animal" not in closed and _within_arms(tumor, roles):
            roles["animal"] = roles.pop("tumor")
        elif "model" not in roles and "model" not in closed and not _are_flanks(tumor, roles):
            roles["model"] = roles.pop("tumor")
    if "animal" not in roles.keys() | closed:
        _model_as_mouse(choice, vocabulary, closed)
    # A tumour type is a subgroup of models, and means nothing without them.
    subgroup = roles.get("subgroup")
    if subgroup and "model" not in roles and "subgroup" not in (subgroup.header, *closed):
        choice.others.append(roles.pop("subgroup"))


def _model_as_mouse(choice: Choice, vocabulary: Vocabulary, closed: set[str]) -> None:
    roles = choice.roles
    models = [
        c
        for c in (*roles.values(), *choice.others)
        if names.role_of(c.header, vocabulary) == "model"
    ]
    mice = [column for column in models if "model" not in closed and _within_arms(column, roles)]
    if mice:
        roles["animal"] = max(mice, key=lambda column: len(distinct(column.text)))
        choice.others = [column for column in choice.others if column is not roles["animal"]]
        roles.pop("model", None)
        if rest := [column for column in models if column is not roles["animal"]]:
            roles["model"] = rest[0]


def _are_sizes(column: Column) -> bool:
    return bool(np.mean(column.kind == WORD) < 0.3 and len(distinct(column.text)) > 4)


def _within_arms(column: Column, roles: Mapping[str, Column]) -> bool:
    """Whether each value lies in one arm, as a mouse does and a PDX model does not."""
    if "group" not in roles:
        return True
    rows = (column.text != "") & (roles["group"].text != "")
    return count_kinds(column.text[rows], roles["group"].text[rows]) == len(distinct(column.text))


def _are_flanks(tumor: Column, roles: Mapping[str, Column]) -> bool:
    values = distinct(tumor.text)
    if len(values) <= 4 and (tumor.header == "tumor" or all(map(_FLANK.fullmatch, values))):
        return True
    mouse = [roles[role].text for role in ("group", "animal") if role in roles]
    return "animal" in roles and count_kinds(tumor.text, *mouse) == len(values)
