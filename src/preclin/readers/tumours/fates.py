"""One fate for each animal, from fate columns, tables of removals and words in place of readings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array, group_max
from preclin.core.cohort import Fate
from preclin.core.mentions import mention
from preclin.presentation.wording import count, listed
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.records import ANIMAL, MOUSE, SAID, Records, is_given
from preclin.readers.columns.roles import yes_or_no
from preclin.readers.columns.table import NONE, RawTable
from preclin.readers.formats.cells import MISSING, WORD, kind_of
from preclin.readers.formats.sheet import Sheet, each, encode_runs
from preclin.readers.formats.words import name_key
from preclin.tumours.fates import ALIVE, ANSWERS, fate_if_ticked, says_removed, standard_words

NEAR_THE_LIMIT = 0.75  # of the size at which animals were still kept


@dataclass(frozen=True)
class FateEntry:
    """A fate as one cell gives it. `stated` is true if `day` is said to be the day of removal."""

    mouse: int
    fate: str
    day: float
    stated: bool
    row: int
    role: str


def ticks_as_fates(table: RawTable) -> None:
    """Columns such as 'Dead' and 'Sacrificed', of yes and no or 1 and 0, as one of fates."""
    for column in list(table.others if table.request.given.get("fate") != NONE else ()):
        fate = fate_if_ticked(column.header)
        ticked = yes_or_no(column) if fate else None
        if ticked is not None and ticked.any():
            known = table.roles.get("fate") or column.all("", column.header)
            table.roles["fate"] = known.holding(np.where(ticked & ~known.filled, fate, known.text))
            table.others.remove(column)
    if {"fate", "fate_day"} <= table.roles.keys() and fate_if_ticked(table.roles["fate"].header):
        _survivors(table)


def _survivors(table: RawTable) -> None:
    """Beside a 0 under 'Dead', a day of fate is the day until which the animal was followed."""
    fate, within = table.roles["fate"], [table.roles[r].text for r in ANIMAL if r in table.roles]
    mouse = encode_runs(table.title.text, *within)[0]
    stayed = (np.bincount(mouse, fate.filled) == 0)[mouse] & table.roles["fate_day"].filled
    table.roles["fate"] = fate.holding(np.where(stayed, Fate.END.value, fate.text))


def _legend(sheets: Sequence[Sheet]) -> dict[str, str]:
    """The meanings of codes, from any small sheet of two columns of words."""
    meanings = {}
    for sheet in sheets:
        used = (sheet.kind > MISSING).any(axis=0) if len(sheet.text) < 100 else np.zeros(0, bool)
        if used.sum() == 2:
            rows = sheet.text[:, used][sheet.kind[:, used][:, 1] == WORD]
            meanings.update({name_key(code): meaning for code, meaning in rows if code})
    return meanings


def fate_entries(draft: Draft) -> list[FateEntry]:
    records, mouse = draft.visits, draft.visits[MOUSE]
    meanings = _legend(draft.sheets) | draft.request.meanings

    def fate(text: str) -> str:
        found = standard_words(meanings.get(name_key(text), text))
        return "" if found == ALIVE else found

    def remark(text: str) -> str:
        return fate(text) if says_removed(text) else ""

    day, found = records["day"], []
    stated = records.get("fate_day")
    for role, meaning in (("fate", fate), (SAID, fate), ("comment", remark)):
        if role not in records:
            continue
        fates = each(meaning, records[role])
        rows = np.flatnonzero(fates != "")
        rows = rows[np.argsort(day[rows], kind="stable")]
        spans: dict[tuple[int, str], list[int]] = {}
        for row, animal, text in zip(rows.tolist(), mouse[rows].tolist(), fates[rows], strict=True):
            spans.setdefault((animal, text), []).append(row)
        for (animal, text), own in spans.items():
            row = next((row for row in own if np.isfinite(stated[row])), own[0])
            known = bool(np.isfinite(stated[row]))
            when = stated[row] if known else day[row] if role != "fate" or len(own) == 1 else np.nan
            found.append(FateEntry(animal, text, when, known, row, role))
    return found


def _not_understood(records: Records, meanings: Mapping[str, str]) -> Iterator[str]:
    for row in records.codes("fate")[1].tolist() if "fate" in records else ():
        text = records["fate"][row]
        meant = meanings.get(name_key(text), text)
        if kind_of(meant) > MISSING and not standard_words(meant):
            answers = ", ".join(mention("fate_meaning", f"{text}={fate}") for fate in ANSWERS)
            yield (
                f"{records.place(row, 'fate')}: the fate {meant!r} is not understood. Say what it "
                f"means: {answers}. If these are not fates, give {mention('column', 'fate=none')}."
            )


def settle_fates(draft: Draft) -> None:
    """One `fate` and `fate_day` for each animal."""
    draft.problems += _not_understood(draft.visits, _legend(draft.sheets) | draft.request.meanings)
    said, source, mouse = fate_entries(draft), draft.visits, draft.records[MOUSE]
    records = draft.records = draft.records.only(draft.records.values.keys() - {"fate", "fate_day"})
    if not said:
        return
    size = max(mouse.max(), max(entry.mouse for entry in said)) + 1
    value, day = records["volume"], records["day"]
    # Zeros may be padding, so only a tumour that was there shows that the animal was.
    last, seen = np.full(size, -np.inf), np.full(size, -np.inf)
    np.maximum.at(last, mouse[value > 0], day[value > 0])
    np.maximum.at(seen, mouse[is_given(value)], day[is_given(value)])
    early = [m for m in said if m.day < last[m.mouse] and (m.stated or m.role != "fate")]
    _too_early(draft, early, last)
    visits = set(day[is_given(value)].tolist())
    fate, when = np.full(size, "", dtype=object), np.full(size, np.nan)
    for entry in sorted(set(said) - set(early), key=_precedence):
        animal = entry.mouse
        if fate[animal] in ("", Fate.SACRIFICED, entry.fate):
            fate[animal] = entry.fate
            # A word in the cell of a routine visit says only that the animal was gone by then.
            routine = entry.role == SAID and entry.day in visits and not entry.stated
            if np.isnan(when[animal]) and entry.day >= last[animal] and not routine:
                when[animal] = entry.day
        elif entry.role == "fate" and entry.fate != Fate.SACRIFICED:
            draft.problems.append(
                f"{_about(entry, source)} has two fates, {fate[animal]!r} and {entry.fate!r}. "
                "Keep one."
            )
    # A running study must know whether a fate has a day, and no reading after it.
    gone = [m.mouse for m in said if m.day >= last[m.mouse]]
    draft.flag("removed", np.isin(mouse, gone))
    if not draft.vocabulary.is_roll_call:
        _explain_removals(draft, fate, seen)
    records.values["fate"] = fate[mouse]
    if np.isfinite(when).any():
        records.values["fate_day"] = when[mouse]


def _precedence(entry: FateEntry) -> tuple[bool, bool, int]:
    return entry.role != "fate", not entry.stated, entry.row


def _too_early(draft: Draft, early: list[FateEntry], last: Array) -> None:
    """A death before a reading is a mistake. A sign, such as an ulcer, is just not a fate."""
    gone = [
        m
        for m in early
        if m.stated or (m.role == SAID and m.fate in (Fate.DEAD, Fate.SACRIFICED, Fate.END))
    ]
    draft.problems += [
        f"{_about(entry, draft.visits)} left the study on day {entry.day:g}, but was measured on day "
        f"{last[entry.mouse]:g}. Correct the one or the other."
        for entry in gone
    ]
    if signs := "; ".join(f"{_about(m, draft.visits)}, {m.fate!r}" for m in early[:5]):
        text = f"Not taken as fates, since the animal was measured later: {signs}."
        draft.warn("word_before_reading", text)


def _about(entry: FateEntry, source: Records) -> str:
    readings = (role for role in ("volume", "length", "width", "body_weight") if role in source)
    role = next(readings) if entry.role == SAID else entry.role
    return f"{source.place(entry.row, role)}: animal {source.who(entry.row)}"


def _explain_removals(draft: Draft, fate: Array, seen: Array) -> None:
    """Animals that were measured to the last day reached the end. 'Sac' is judged by the size."""
    records, mouse = draft.records, draft.records[MOUSE]
    day, value, model = records["day"], records["volume"], records.codes("model")[0]
    ends = group_max(seen[mouse], model)
    stayed = np.zeros(len(fate), bool)
    stayed[mouse] = seen[mouse] == ends[model]
    fate[stayed & ((fate == "") | (fate == Fate.SACRIFICED))] = Fate.END.value
    if not (fate == Fate.SACRIFICED).any():
        return
    final, kept = np.zeros(len(fate)), np.zeros(len(fate))
    np.fmax.at(final, mouse[day == seen[mouse]], value[day == seen[mouse]])
    np.fmax.at(kept, mouse[day < seen[mouse]], value[day < seen[mouse]])
    limit = NEAR_THE_LIMIT * np.quantile(kept[kept > 0], 0.9) if kept.any() else np.inf
    large = (fate == Fate.SACRIFICED) & (final >= limit) & (final >= NEAR_THE_LIMIT * kept)
    fate[large] = Fate.SIZE.value
    text = "The file does not say why some animals were sacrificed."
    if large.any():
        text += (
            f" {count(int(large.sum()), 'animal')} had reached {final[large].min():g} or more, among "
            "the largest tumours of the study, which is taken as removal for tumour burden."
        )
    if rest := np.flatnonzero(
        (fate == Fate.SACRIFICED)[mouse] & np.r_[True, np.diff(mouse) != 0]
    ).tolist():
        text += f" The reason is left unknown for {listed(map(records.who, rest), 6)}."
    draft.inform("reason_inferred", f"{text} A fate column or {mention('fates')} overrides this.")
