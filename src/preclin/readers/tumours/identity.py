"""Which columns tell one model, arm, animal or tumour from another."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from preclin.core.arrays import Array
from preclin.core.mentions import mention
from preclin.presentation.wording import listed
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.records import ANIMAL, TAG, Records, shared_within, split_addresses
from preclin.readers.columns.roles import is_code, joined
from preclin.readers.columns.table import NONE, RawTable
from preclin.readers.formats.cells import BLANK, MISSING, NUMBER, WORD, to_number
from preclin.readers.formats.sheet import Cells, count_distinct, distinct, each, encode_runs
from preclin.readers.formats.words import bare_key, unit, word_set, words
from preclin.readers.layout.names import REPEATS, SIZES, role_of
from preclin.readers.layout.sections import filled_down
from preclin.tumours.arms import is_named_control

_FLANK = re.compile(r"(t|tumou?r|site)?[ _#]*[0-4a-d]|[lr][fh]?|.*(left|right|ipsi|contra).*", re.I)
_TUMOURS = word_set("tumor tumorid tumorname")
_SITES = word_set("location site side flank position gland")
_DOSES = frozenset({"dose", "dosage", "schedule", "concentration", "conc"})
_DOSE = re.compile(r"(drug)?dos(e|age|is)(level)?([muμ]gkg|mg|mpk|gy)?")
_LEAST_STEP = 1.15  # from one planned dose to the next
_NOT_REGIMENS = frozenset({"volume", "vol", "date", "day", "time", "start", "end", "total", "lot"})
_BATCHES = frozenset({"cage", "box", "cohort", "sex"})
_SIDES = "l|r|lt|rt|lf|rf|left|right|li|re|links|rechts"
_SIDED = re.compile(
    rf"(?P<mouse>.*?\d|.+?(?=[ _.(-]))[ _.(-]*(?P<side>{_SIDES}|t[12])(?: flank)?\)?", re.I
)
_SPELLED_OUT = re.compile(r"(?P<mouse>.+) \(tumou?r (?P<side>.+)\)", re.I)
_SIDE_FIRST = re.compile(rf"(?P<side>{_SIDES})[ _.-]+(?P<mouse>.+)", re.I)


def tumor_column(table: RawTable) -> None:
    """'Tumor' may be the volume, the mouse, the PDX model or the flank."""
    roles, tumor = table.roles, table.roles.get("tumor")
    if tumor is None or "tumor" in table.named:
        return
    if not table.wide and table.is_open("volume") and table.is_open("length") and _are_sizes(tumor):
        roles["volume"] = roles.pop("tumor")
    elif bare_key(tumor.header) in _TUMOURS and _SITES.isdisjoint(words(tumor.header)):
        if table.is_open("animal") and _within_arms(tumor, roles):
            roles["animal"] = roles.pop("tumor")
        elif table.is_open("model") and not _are_flanks(tumor, roles):
            roles["model"] = roles.pop("tumor")


def model_column(table: RawTable) -> None:
    """'Model' may be the mouse. A tumour type is a subgroup of models, and nothing without them."""
    roles = table.roles
    free = "model" not in table.named and table.request.given.get("model") != NONE
    if free and table.is_open("animal"):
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
    if not (table.wide or table.timed or table.vocabulary.enrols):
        return False
    times = [roles[role] for role in ("day", "date") if role in roles][:1]
    known = _texts(table, rows, *ANIMAL, "tumor")
    codes, first = encode_runs(*known, *(c.text[rows] for c in (*times, *table.keys)))
    return len(first) < len(codes) == count_distinct(codes, column.text[rows])


def _read_rows(table: RawTable) -> Array:
    measured = [table.roles[r] for r in ("volume", "length", "body_weight") if r in table.roles]
    return measured[0].kind == NUMBER if measured else np.ones(len(table.title.text), bool)


def doses_part_arms(table: RawTable) -> None:
    """Doses of one drug are different arms, unless each animal has a dose of its own."""
    if "animal" not in table.roles or "group" in table.named or table.vocabulary.needs_doses:
        return
    roles, aside = table.roles, _with_words(table, _NOT_REGIMENS)
    doses = _with_words(table, _DOSES) + ([roles["dose"]] if "dose" in roles else [])
    doses += [c for c in table.others if unit(c.header) in ("mg/kg", "Gy") and c not in doses]
    for dose in (filled_down(column) for column in doses if column not in aside):
        rows = dose.kind != BLANK
        mouse, given = _texts(table, rows, *ANIMAL), dose.text[rows]
        mice = count_distinct(*mouse, given)
        if mice != count_distinct(*mouse) and not _separates(table, dose):
            continue  # it changes in the course of the study
        arm = roles["group"].text[rows] if "group" in roles else np.zeros(len(given))
        arms = count_distinct(arm, given)
        if count_distinct(arm) < arms <= mice / 2 and not _are_deliveries(arm, given):
            roles["group"] = joined(roles["group"], dose) if "group" in roles else dose
        elif "group" in roles and rows.all() and arms == count_distinct(given) > 1:
            # Groups 1, 2 and 3 do not show which is the control, but a dose of 0 does.
            coded = is_code(roles["group"]) and roles["group"].header != "group"
            if coded and arms == count_distinct(arm) and (each(to_number, given, float) == 0).any():
                roles["group"] = dose


def _are_deliveries(arm: Array, given: Array) -> bool:
    """Whether each arm's amounts lie as close together as those that go by a mouse's weight."""
    amount = each(lambda text: to_number(text.replace(",", ".")), given, float)
    own = [np.unique(amount[arm == name]) for name in set(arm.tolist())]
    own = [amounts for amounts in own if len(amounts) > 1]
    return bool(own) and all((amounts[1:] < _LEAST_STEP * amounts[:-1]).all() for amounts in own)


def dose_column(table: RawTable) -> None:
    """It also stays among the other columns, where options can name it by its header."""
    found = [c for c in table.others if _DOSE.fullmatch(bare_key(c.header)) and c.filled.any()]
    wanted = "dose" in table.vocabulary and not table.vocabulary.needs_doses
    if len(found) == 1 and wanted and table.is_open("dose"):
        table.roles["dose"] = found[0]


def tags_used_again(table: RawTable) -> None:
    """Where a tag is used again in another cage or cohort, make that part of the animal's name."""
    spare = [c for c in table.others if _BATCHES.intersection(words(c.header)[:1])]
    spare += [c for c in table.others if role_of(c.header, table.vocabulary) == "animal"]
    spare = [
        c for c in (table.roles.get("cage"), *spare) if c and REPEATS.isdisjoint(words(c.header))
    ]
    for column in map(filled_down, spare if "animal" in table.roles else ()):
        if column.filled[_read_rows(table)].all() and _separates(table, column):
            both = joined(column, table.roles["animal"], "-")
            table.roles["animal"] = table.roles["animal"].holding(both.text, both.header)
            return


def experiment_column(table: RawTable) -> None:
    """An imager calls each visit an experiment. A real one has several."""
    roles = table.roles
    if "experiment" not in roles or "experiment" in table.named or table.wide or not table.timed:
        return
    labels, days = roles["experiment"].text, (roles.get("day") or roles["date"]).text
    if count_distinct(labels, days) == count_distinct(labels) == count_distinct(days) > 1:
        table.others.append(roles.pop("experiment"))


def flanks_in_tags(draft: Draft) -> None:
    """'101_L' and '101_R' are two tumours of one mouse, unless L and R are among its ear marks."""
    tables = [table for table in draft.readings if "animal" in table.roles]
    if not tables or not all(t.is_open("tumor") and _sided(_first_tag(t)) for t in tables):
        return
    tags = {pair for t in tables for pair in zip(_arms(t), t.roles["animal"].text, strict=True)}
    parts = [(arm, _sided(tag)) for arm, tag in tags if tag]
    sides = Counter((arm, found["mouse"]) for arm, found in parts if found)
    paired = 2 * list(sides.values()).count(2) >= len(sides)
    if not all(found and (paired or found.re is _SPELLED_OUT) for _, found in parts):
        return
    if any(map(_weighs_two, tables)):
        return
    text = f"Tags such as {_first_tag(tables[0])} are read as one of a mouse's tumours."
    for table in (table for table in draft.used if "animal" in table.roles):
        tagged = table.roles["animal"]
        table.roles["animal"] = tagged.holding(each(_mouse_of, tagged.text))
        if table in tables:
            table.roles["tumor"] = tagged.holding(each(_side_of, tagged.text), "")
    draft.inform(
        "flanks_in_tags", f"{text} If they are mice, give {mention('column', 'tumor=none')}."
    )


def _first_tag(table: RawTable) -> str:
    tags = table.roles["animal"].text
    return tags[(tags != "").argmax()]


def _sided(tag: str) -> re.Match[str] | None:
    return _SPELLED_OUT.fullmatch(tag) or _SIDED.fullmatch(tag) or _SIDE_FIRST.fullmatch(tag)


def _arms(table: RawTable) -> Array:
    return table.roles.get("group", table.title).text


def _mouse_of(tag: str) -> str:
    return found["mouse"] if (found := _sided(tag)) else tag


def _side_of(tag: str) -> str:
    if found := _SPELLED_OUT.fullmatch(tag):
        return found["side"]
    side = found["side"].lower() if (found := _sided(tag)) else ""
    return {"l": "left", "r": "right"}.get(side[:1], side.upper())


def _weighs_two(table: RawTable) -> bool:
    """Whether the two sides of a tag have different body weights on one day."""
    if "body_weight" not in table.roles:
        return False
    weight, rows = table.roles["body_weight"], table.roles["body_weight"].kind == NUMBER
    visit = [each(_mouse_of, table.roles["animal"].text[rows]), _arms(table)[rows]]
    visit += _texts(table, rows, "day", "date")
    return count_distinct(*visit, weight.text[rows]) > 1.2 * count_distinct(*visit)


def rows_outside_the_arms(draft: Draft) -> None:
    """A log may name other compounds beside a weighing, and list mice that were never enrolled."""
    records = draft.records
    sized = records.given("volume", *SIZES)
    if "group" not in records or not sized.any():
        return
    arm, waiting = records["group"], _before_randomisation(records)
    if waiting or not sized.all():
        arms = set(arm[sized].tolist()) - {waiting}
        known = np.where(each(arms.__contains__, arm, bool), arm, "")
        own = shared_within(known, records.codes("experiment", "model", "animal")[0])
        arm = records.values["group"] = np.where((known == "") & (own != ""), own, arm)
    armless = (arm == "") & records.given("day")
    if not armless.any() or "group" not in records.cells:
        return
    days, mouse = records["day"], records.codes(*ANIMAL)[0]
    # Before randomisation no row of a day has its arm written in.
    written = days[sized & _is_written(records)]
    early = days < (written.min() if written.size else -np.inf)
    spare = armless & ~np.isin(mouse, mouse[~early])
    if spare.any() and not spare.all():
        names = listed(dict.fromkeys(records["animal"][spare]), 6)
        place = records.place(int(spare.argmax()), "animal")
        draft.warn(
            "never_enrolled", f"Left out, as they were never given an arm: {names} [{place}]."
        )
        draft.drop(spare)


def _before_randomisation(records: Records) -> str | None:
    """A word such as 'unassigned', which has all the days before two or more real arms begin."""
    arm, day = records["group"], records["day"]
    first = arm[np.argmin(np.nan_to_num(day, nan=np.inf))]
    own = arm == first
    earlier = not own.all() and day[own].max() < day[~own].min()
    return first if earlier and len(distinct(arm)) > 2 and not is_named_control(first) else None


def _is_written(records: Records) -> Array:
    """The rows whose arm has a cell with something in it."""
    tables, cells = split_addresses(records.cells["group"])
    written = np.zeros(len(records), bool)
    for number in np.unique(tables[tables >= 0]).tolist():
        rows = tables == number
        written[rows] = records.tables[number].sheet.kind.ravel()[cells[rows]] > MISSING
    return written


def tags_of_experiments(draft: Draft) -> None:
    """The same tag in two experiments is two mice, which every analysis can then tell by name."""
    records = draft.records
    if "experiment" not in records:
        return
    if len(records.codes(*ANIMAL)[1]) > len(records.codes(*ANIMAL[1:])[1]):
        records.values[TAG] = tag = records["animal"]
        named = records.given("experiment") & (tag != "")
        records.values["animal"] = np.where(named, records["experiment"] + "-" + tag, tag)
