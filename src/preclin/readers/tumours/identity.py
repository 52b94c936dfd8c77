"""Which columns tell one model, arm, animal or tumour from another."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from preclin.core.arrays import Array
from preclin.core.mentions import mention
from preclin.readers.columns.roles import is_code, joined
from preclin.readers.columns.table import NONE, RawTable
from preclin.readers.formats.cells import BLANK, MISSING, NUMBER, WORD, to_number
from preclin.readers.formats.sheet import Cells, count_distinct, distinct, each, encode_runs
from preclin.readers.formats.words import bare_key, unit, word_set, words
from preclin.readers.layout.names import role_of
from preclin.readers.layout.sections import filled_down

_FLANK = re.compile(r"(t|tumou?r|site)?[ _#]*[0-4a-d]|[lr][fh]?|.*(left|right|ipsi|contra).*", re.I)
_DOSES = frozenset({"dose", "dosage", "schedule", "concentration", "conc"})
_FACTORS = word_set(
    "genotype strain diet condition drug agent compound antibody treatment radiation irradiation "
    "radiotherapy rt ir dox doxycycline shrna"
)
_NOT_REGIMENS = frozenset({"volume", "vol", "date", "day", "time", "start", "end", "total", "lot"})
_BATCHES = frozenset({"cage", "box", "cohort", "experiment", "exp", "study", "batch", "sex"})


def tumor_column(table: RawTable) -> None:
    """'Tumor' may be the volume, the mouse, the PDX model or the flank."""
    roles, tumor = table.roles, table.roles.get("tumor")
    if tumor is None or "tumor" in table.named:
        return
    if not table.wide and table.is_open("volume") and table.is_open("length") and _are_sizes(tumor):
        roles["volume"] = roles.pop("tumor")
    elif bare_key(tumor.header) in ("tumor", "tumorid", "tumorname"):
        if table.is_open("animal") and _within_arms(tumor, roles):
            roles["animal"] = roles.pop("tumor")
        elif table.is_open("model") and not _are_flanks(tumor, roles):
            roles["model"] = roles.pop("tumor")


def model_column(table: RawTable) -> None:
    """'Model' may be the mouse. A tumour type is a subgroup of models, and nothing without them."""
    roles = table.roles
    if (
        table.is_open("animal")
        and "model" not in table.named
        and table.request.given.get("model") != NONE
    ):
        columns = (*roles.values(), *table.others)
        models = [c for c in columns if role_of(c.header, table.vocabulary) == "model"]
        if mice := [column for column in models if _within_arms(column, roles)]:
            table.assign("animal", max(mice, key=lambda column: len(distinct(column.text))))
            roles.pop("model", None)
            if rest := [column for column in models if column is not roles["animal"]]:
                roles["model"] = rest[0]
    subgroup = roles.get("subgroup")
    if subgroup and "model" not in roles and "subgroup" not in (subgroup.header, *table.named):
        table.others.append(roles.pop("subgroup"))


def _are_sizes(column: Cells) -> bool:
    return bool(np.mean(column.kind == WORD) < 0.3 and len(distinct(column.text)) > 4)


def _within_arms(column: Cells, roles: Mapping[str, Cells]) -> bool:
    """Whether each value lies in one arm, as a mouse does and a PDX model does not."""
    if "group" not in roles:
        return True
    rows = (column.text != "") & (roles["group"].text != "")
    return count_distinct(column.text[rows], roles["group"].text[rows]) == len(
        distinct(column.text)
    )


def _are_flanks(tumor: Cells, roles: Mapping[str, Cells]) -> bool:
    values = distinct(tumor.text)
    if len(values) <= 4 and (tumor.header == "tumor" or all(map(_FLANK.fullmatch, values))):
        return True
    mouse = [roles[role].text for role in ("group", "animal") if role in roles]
    return "animal" in roles and count_distinct(tumor.text, *mouse) == len(values)


def one_mouse_for_each_model_and_arm(table: RawTable) -> None:
    if "animal" not in table.roles and {"model", "group"} <= table.roles.keys():
        table.roles["animal"] = replace(table.roles["model"], header="")


def _with_words(table: RawTable, wanted: frozenset[str]) -> list[Cells]:
    return [c for c in table.others if not wanted.isdisjoint(words(c.header))]


def _texts(table: RawTable, rows: Array, *roles: str) -> list[Array]:
    return [table.roles[role].text[rows] for role in roles if role in table.roles]


def _separates(table: RawTable, column: Cells) -> bool:
    """Whether some readings share their animal and day, and the column tells them all apart."""
    roles, rows = table.roles, _read_rows(table)
    if not (table.wide or table.timed):
        return False
    times = [roles[role] for role in ("day", "date") if role in roles][:1]
    known = _texts(table, rows, "model", "group", "animal", "tumor")
    codes, first = encode_runs(*known, *(c.text[rows] for c in (*times, *table.keys)))
    return len(first) < len(codes) == count_distinct(codes, column.text[rows])


def _read_rows(table: RawTable) -> Array:
    measured = [table.roles[r] for r in ("volume", "length", "body_weight") if r in table.roles]
    return measured[0].kind == NUMBER if measured else np.ones(len(table.title.text), bool)


def doses_part_arms(table: RawTable) -> None:
    """Doses of one drug are different arms, unless each animal has a dose of its own."""
    if "animal" not in table.roles or "group" in table.named or "dose" in table.vocabulary:
        return
    roles, aside = table.roles, _with_words(table, _NOT_REGIMENS)
    doses = _with_words(table, _DOSES)
    doses += [c for c in table.others if unit(c.header) in ("mg/kg", "Gy") and c not in doses]
    for dose in (filled_down(column) for column in doses if column not in aside):
        rows = dose.kind != BLANK
        mouse, given = _texts(table, rows, "model", "group", "animal"), dose.text[rows]
        mice = count_distinct(*mouse, given)
        if mice != count_distinct(*mouse) and not _separates(table, dose):
            continue  # it changes in the course of the study
        arm = roles["group"].text[rows] if "group" in roles else np.zeros(len(given))
        arms = count_distinct(arm, given)
        if count_distinct(arm) < arms <= mice / 2:
            roles["group"] = joined(roles["group"], dose) if "group" in roles else dose
        elif (
            "group" in roles
            and rows.all()
            and arms == count_distinct(given) == count_distinct(arm) > 1
        ):
            # Groups 1, 2 and 3 do not show which is the control, but a dose of 0 does.
            coded = is_code(roles["group"]) and roles["group"].header != "group"
            if coded and (each(to_number, given, float) == 0).any():
                roles["group"] = dose


def second_factor(table: RawTable) -> None:
    """A second drug or a genotype within an arm may make two arms of it. Only the user knows."""
    arm = table.roles.get("group")
    if arm is None or arm.header in ("", "group") or "group" in table.named or table.questions:
        return
    if "model" in table.roles or "animal" not in table.roles:
        return
    aside = _with_words(table, _NOT_REGIMENS | _DOSES)
    for factor in (filled_down(c) for c in _with_words(table, _FACTORS) if c not in aside):
        level = np.where(factor.kind > MISSING, factor.text, "")
        mouse = (arm.text, table.roles["animal"].text)
        mice, arms = count_distinct(*mouse), count_distinct(arm.text, level)
        if count_distinct(arm.text) < arms <= mice / 2 and count_distinct(*mouse, level) == mice:
            table.questions.append(
                f"{factor.header!r} differs within the arms of {arm.header!r}. To part them, give "
                f"{mention('column', f'group={arm.header}+{factor.header}')}; to pool them, "
                f"{mention('column', f'group={arm.header}')}."
            )


def tags_used_again(table: RawTable) -> None:
    """Where a tag is used again in another cage or cohort, make that part of the animal's name."""
    spare = [c for c in table.others if _BATCHES.intersection(words(c.header)[:1])]
    spare += [c for c in table.others if role_of(c.header, table.vocabulary) == "animal"]
    for column in map(filled_down, spare if "animal" in table.roles else ()):
        if (column.text[_read_rows(table)] != "").all() and _separates(table, column):
            both = joined(column, table.roles["animal"], "-")
            table.roles["animal"] = table.roles["animal"].holding(both.text, both.header)
            return
