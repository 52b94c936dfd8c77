"""Readings that look wrong. They are named, and stay in until the user excludes them."""

from collections.abc import Iterator, Sequence

import numpy as np

from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.presentation.wording import count
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.records import ANIMAL, BOUND, MOUSE, OTHER, ROW, Records, is_given
from preclin.readers.columns.selection import rule_for
from preclin.readers.formats.sheet import distinct
from preclin.readers.formats.words import words
from preclin.readers.tumours.curves import combine, neighbours

JUMP = 5  # a slipped decimal point is tenfold, less what the tumour grew between readings
SHOWN = 5
_OUTCOMES = frozenset({"status", "event", "censor", "censored", "outcome", "survival"})


def warn_of_slips(draft: Draft) -> None:
    """Each of `SLIP_RULES` sees the analysed readings, in order of animal, tumour and day."""
    records, start = draft.records, draft.options.start_day
    analysed = ~np.isinf(records["volume"]) & (
        records["day"] >= (-np.inf if start is None else start)
    )
    if not (analysed & records.given("volume")).any():
        raise InputError(
            f"No readings are left to analyse: the last day is {records['day'].max():g}. "
            f"Check {mention('start_day')} and {mention('value')}."
            if len(records)
            else f"There are no body weights to analyse. Leave out {mention('value')}."
        )
    records.values[ROW] = np.arange(len(records))
    rows = records.where(analysed)
    read = rows.where(rows.given("volume"))
    curve = combine(read[MOUSE], read.codes("tumor")[0]) if "tumor" in read else read[MOUSE]
    draft.notes += _jumps(draft, read, curve)
    draft.notes += [note for rule in SLIP_RULES for note in rule(draft, read, curve)]
    draft.notes += [
        *_calipers(draft, rows),
        *_weights(draft, rows),
        *_bounds(rows),
        *_unused_columns(rows),
    ]
    if "body_weight" in records:
        records["body_weight"][records["body_weight"] < 0] = np.nan


def times_that_number_visits(draft: Draft) -> None:
    """Times that rise by one, and that nothing calls days, may only number the visits."""
    days = np.unique(draft.records["day"])
    if draft.times_lack_unit and len(days) > 2 and days[0] in (0, 1) and (np.diff(days) == 1).all():
        draft.warn(
            "times_without_unit",
            f"The times {days[0]:g} to {days[-1]:g} have no unit, and are read as days. If they are "
            f"weeks, give {mention('time_unit', 'weeks')}; if they number the visits, write the days.",
        )


def _note(
    draft: Draft, code: str, records: Records, found: Array, role: str, what: str, remedy: str
) -> Iterator[Note]:
    rows = np.flatnonzero(found).tolist()
    cases = [
        f"animal {records.who(row)} reads {records[role][row]:g} on day {records['day'][row]:g} "
        f"[{records.place(row, role)}]"
        for row in rows[:SHOWN]
    ]
    if rows:
        draft.flag(code, records[ROW][found])
        more = f"; and {len(rows) - SHOWN:,} more" if len(rows) > SHOWN else ""
        yield Note("warning", code, f"{what}: {'; '.join(cases)}{more}. {remedy}")


def _jumps(draft: Draft, read: Records, curve: Array) -> Iterator[Note]:
    value = read["volume"]
    before, after = neighbours(value, curve)
    low, high = np.minimum(before, after), np.maximum(before, after)
    # Tumours at the limit of palpation come and go, which is no mistake.
    sizes = value[value > 0] if (value > 0).any() else np.zeros(1)
    sizeable = max(np.median(sizes) / 5, min(JUMP * sizes.min(), np.median(sizes) / 2))
    both = (value > 0) & (before > 0)
    steps = np.log(value[both]) - np.log(before[both])
    scatter = 1.48 * np.median(abs(steps - np.median(steps))) if steps.size > 20 else 0
    jump = np.exp(np.clip(4 * scatter, np.log(JUMP), np.log(9)))
    found = (value / jump > high) & (low > 0) & (value > sizeable)
    found |= (value < low / jump) & (low > sizeable * np.where(value > 0, 1, 2))
    # At either end of a curve, what the other mice did shows how much change to expect.
    firsts = np.isnan(before) & (value > 0)
    far = (value > 0.5 * jump * after) | (jump * value < after)
    for row in np.flatnonzero(firsts & (after > 0) & far).tolist():
        found[row] = _is_odd_start(read, row, firsts, value[row] / after[row], jump)
    last = np.isnan(after) & both & (before > sizeable) & ~np.roll(found, 1)
    far = (value > 1.6 * jump * before) | (1.2 * jump * value < before)
    for row in np.flatnonzero(last & far).tolist():
        peers = _peers(read, row, both, ANIMAL[:-1])
        usual = np.median(value[peers] / before[peers]) if len(peers) > 1 else 1
        found[row] = not 1.25 / jump < value[row] / before[row] / usual < 0.8 * jump
    if found.any():
        example = mention("exclude", rule_for(read, int(found.argmax()), draft.visits))
        what = "A sudden jump, as from a slipped decimal point"
        remedy = f"They are analysed as they stand. Correct them, or leave one out with {example}."
        yield from _note(draft, "jump", read, found, "volume", what, remedy)


def _peers(read: Records, row: int, among: Array, alike: Sequence[str]) -> Array:
    """The other readings of the same day that are alike in some roles."""
    peers = np.flatnonzero(among & (read["day"] == read["day"][row]))
    for role in (role for role in alike if role in read):
        peers = peers[read[role][peers] == read[role][row]]
    return peers[peers != row]


def _is_odd_start(read: Records, row: int, firsts: Array, ratio: float, jump: float) -> bool:
    """Whether a first reading is as far from the others' as it is, by `ratio`, from its own next."""
    peers = _peers(read, row, firsts, ("experiment", "model"))
    if len(peers) < 2:
        return ratio > 1.2 * jump
    level = np.log(read["volume"][peers])
    apart = np.log(read["volume"][row]) - np.median(level)
    scatter = 1.48 * np.median(abs(level - np.median(level)))
    return bool(apart * np.log(ratio) > 0 and abs(apart) > max(np.log(jump), 4 * scatter))


def _placeholders(draft: Draft, read: Records, curve: Array) -> Iterator[Note]:
    if draft.vocabulary.is_roll_call:  # no size is counted from the first
        return
    first = np.r_[True, curve[1:] != curve[:-1]]
    day, value = read["day"][first], read["volume"][first]
    levels, counts = np.unique(value, return_counts=True)
    usual = levels[counts.argmax()]
    later = read["day"][read["day"] > np.median(day)]
    if len(value) >= 4 and counts.max() >= 0.8 * len(value) and later.size:
        text = (
            f"{counts.max():,} of {len(value):,} first readings are exactly {usual:g}, which looks "
            "like a placeholder or a percentage, not a measurement. If it is a placeholder, begin "
            f"later, as with {mention('start_day', float(later.min()))}."
        )
        yield Note("warning", "placeholder_baseline", text)


def _changed_arm(draft: Draft, read: Records, curve: Array) -> Iterator[Note]:
    """A tag that is reused has a curve in each arm. One with a mistyped arm has a piece in each."""
    if "group" not in read:
        return
    first = np.flatnonzero(np.r_[True, curve[1:] != curve[:-1]])
    heads = read.take(first)
    tag = heads.codes("experiment", "model", "animal", "tumor")[0]
    if tag.max() + 1 == len(first):
        return
    tag = np.repeat(tag, np.diff(np.r_[first, len(curve)]))
    readings = np.bincount(tag)
    days = np.bincount(tag[np.unique(combine(tag, read["day"]), return_index=True)[1]])
    found = np.zeros(len(curve), bool)
    found[first[1:]] = True
    found[np.unique(tag, return_index=True)[1]] = False
    what = "The same tag is in two arms, but never on the same day"
    remedy = "They are read as different animals. If it is one animal, give it one arm."
    yield from _note(
        draft, "changed_arm", read, found & (readings == days)[tag], "volume", what, remedy
    )


def _day_out_of_order(draft: Draft, read: Records, curve: Array) -> Iterator[Note]:
    """A day that no other tumour has, and that the file lists out of order, as 41 for 14."""
    cell = read.cells["day"]
    falls = np.flatnonzero((np.diff(cell) < 0) & (np.diff(curve) == 0))
    if not 0 < len(falls) <= max(0.1 * curve.max(), 1):
        return
    found = np.zeros(len(curve), bool)
    for row in np.r_[falls, falls + 1].tolist():
        found[row] = (read["day"] == read["day"][row]).sum() == 1
    what = "A day is out of order, and no other animal has it"
    yield from _note(
        draft, "odd_day", read, found, "volume", what, "Correct the day if it is a slip."
    )


SLIP_RULES = (_placeholders, _changed_arm, _day_out_of_order)


def _calipers(draft: Draft, records: Records) -> Iterator[Note]:
    if "length" not in records or "width" not in records:
        return
    length, width = records["length"], records["width"]
    remedy = "Where volumes are worked out here, the longer side is taken as the length."
    yield from _note(
        draft,
        "width_above_length",
        records,
        width > length,
        "width",
        "Width is above length",
        remedy,
    )
    for role in ("length", "width"):
        unused = is_given(records[role]) & ~is_given(records["volume"])
        if unused.any():
            what = f"A {role} has no volume, as the volume's cell or another side is empty"
            remedy = f"Fill it in, or work out every volume with {mention('volume_formula')}."
            yield from _note(draft, "no_volume", records, unused, role, what, remedy)
            return


def _weights(draft: Draft, records: Records) -> Iterator[Note]:
    if "body_weight" in records and is_given(weight := records["body_weight"]).any():
        usual = np.nanmedian(weight)
        odd = (weight / 3 > usual) | (weight < usual / 3)
        what = f"A body weight is far from the usual {usual:g}"
        remedy = "Correct it; a negative one is left out."
        yield from _note(draft, "odd_weight", records, odd, "body_weight", what, remedy)


def _bounds(records: Records) -> Iterator[Note]:
    if (rows := records.given(BOUND)).any():
        text = (
            f"{count(int(rows.sum()), 'reading')} such as {records[BOUND][rows][0]!r} "
            f"[{records.place(int(rows.argmax()), 'volume')}]: too small to measure, so read as 0."
        )
        yield Note("info", "under_the_limit", text)


def _unused_columns(records: Records) -> Iterator[Note]:
    for header in records.others:
        outcome = "fate" not in records and _OUTCOMES.intersection(words(header)[:1])
        if outcome and set(distinct(records[OTHER + header])) == {"0", "1"}:
            text = (
                f"The 0 and 1 of {header!r} are not read as fates. If 1 is a death, name it Dead."
            )
            yield Note("warning", "column_unused", text)
