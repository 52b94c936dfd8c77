"""One fate for each animal, from fate columns, tables of removals and words in place of readings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array
from preclin.core.cohort import Fate
from preclin.core.result import Note
from preclin.presentation.wording import count, listed
from preclin.readers.cells import MISSING, WORD, each, kind_of
from preclin.readers.fate_words import says_removed
from preclin.readers.records import SAID, Records, is_given
from preclin.readers.sheet import Sheet
from preclin.tumours.fates import ALIVE, standard_words

NEAR_THE_LIMIT = 0.75  # of the size at which animals were still kept


@dataclass(frozen=True)
class Mention:
    """A fate as one cell gives it. `stated` is true if `day` is said to be the day of removal."""

    mouse: int
    fate: str
    day: float
    stated: bool
    row: int
    role: str


def legend(sheets: Sequence[Sheet]) -> dict[str, str]:
    """The meanings of codes, from any small sheet of two columns of words."""
    meanings = {}
    for sheet in sheets:
        used = (sheet.kind > MISSING).any(axis=0) if len(sheet.text) < 100 else np.zeros(0, bool)
        if used.sum() == 2:
            rows = sheet.text[:, used][sheet.kind[:, used][:, 1] == WORD]
            meanings.update({code: meaning for code, meaning in rows if code})
    return meanings


def mentions(records: Records, mouse: Array, meanings: Mapping[str, str]) -> list[Mention]:
    def fate(text: str) -> str:
        text = meanings.get(text, text)
        found = standard_words(text) or ("" if kind_of(text) <= MISSING else text)
        return "" if found == ALIVE else found

    def remark(text: str) -> str:
        return fate(text) if says_removed(text) else ""

    day, found = records["day"], []
    stated = records.values.get("fate_day", np.full(len(day), np.nan))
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
            found.append(Mention(animal, text, when, known, row, role))
    return found


def settle(
    records: Records, mouse: Array, said: Sequence[Mention], source: Records
) -> tuple[list[str], list[Note]]:
    """Add `fate` and `fate_day` to the merged records. `source` has the rows of the mentions."""
    size = max(mouse.max(), max(mention.mouse for mention in said)) + 1
    value, day = records["volume"], records["day"]
    # Zeros may be padding, so only a tumour that was there shows that the animal was.
    last, seen = np.full(size, -np.inf), np.full(size, -np.inf)
    np.maximum.at(last, mouse[value > 0], day[value > 0])
    np.maximum.at(seen, mouse[is_given(value)], day[is_given(value)])
    early = [m for m in said if m.day < last[m.mouse] and (m.stated or m.role != "fate")]
    problems, notes = _too_early(early, last, source)
    visits = set(day[is_given(value)].tolist())
    fate, when = np.full(size, "", dtype=object), np.full(size, np.nan)
    for mention in sorted(set(said) - set(early), key=_precedence):
        animal = mention.mouse
        if fate[animal] in ("", Fate.SACRIFICED, mention.fate):
            fate[animal] = mention.fate
            # A word in the cell of a routine visit says only that the animal was gone by then.
            routine = mention.role == SAID and mention.day in visits and not mention.stated
            if np.isnan(when[animal]) and mention.day >= last[animal] and not routine:
                when[animal] = mention.day
        elif mention.role == "fate" and mention.fate != Fate.SACRIFICED:
            problems.append(
                f"{_about(mention, source)} has two fates, {fate[animal]!r} and {mention.fate!r}. "
                "Keep one."
            )
    notes += _explain_removals(records, mouse, fate, seen)
    records.values["fate"] = fate[mouse]
    if np.isfinite(when).any():
        records.values["fate_day"] = when[mouse]
    return problems, notes


def _precedence(mention: Mention) -> tuple[bool, bool, int]:
    return mention.role != "fate", not mention.stated, mention.row


def _too_early(early: list[Mention], last: Array, source: Records) -> tuple[list[str], list[Note]]:
    """A death before a reading is a mistake. A sign, such as an ulcer, is just not a fate."""
    gone = [
        m
        for m in early
        if m.stated or (m.role == SAID and m.fate in (Fate.DEAD, Fate.SACRIFICED, Fate.END))
    ]
    problems = [
        f"{_about(mention, source)} left the study on day {mention.day:g}, but was measured on day "
        f"{last[mention.mouse]:g}. Correct the one or the other."
        for mention in gone
    ]
    signs = [f"{_about(m, source)}, {m.fate!r}" for m in early if not (problems or m.stated)][:5]
    text = f"Not taken as fates, since the animal was measured later: {'; '.join(signs)}."
    return problems, [Note("warning", "word_before_reading", text)] if signs else []


def _about(mention: Mention, source: Records) -> str:
    readings = (role for role in ("volume", "length", "width", "body_weight") if role in source)
    role = next(readings) if mention.role == SAID else mention.role
    return f"{source.place(mention.row, role)}: animal {source.who(mention.row)}"


def _explain_removals(records: Records, mouse: Array, fate: Array, seen: Array) -> Iterator[Note]:
    """Animals that were measured to the last day reached the end. 'Sac' is judged by the size."""
    day, value, model = records["day"], records["volume"], records.codes("model")[0]
    ends = np.full(model.max() + 1, -np.inf)
    np.maximum.at(ends, model, seen[mouse])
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
    yield Note("info", "reason_inferred", text + " A fate column or --fates overrides this.")
