"""Readings that look wrong. They are named, and stay in until the user excludes them."""

from collections.abc import Iterator

import numpy as np

from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.presentation.wording import count, listed
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.records import MOUSE, OTHER, Records, is_given
from preclin.readers.formats.sheet import count_distinct, distinct
from preclin.readers.formats.words import time_unit, words
from preclin.readers.tumours.curves import combine

JUMP = 5  # a slipped decimal point is tenfold, less what the tumour grew between readings
SHOWN = 5
_STUDIES = frozenset({"study", "experiment", "exp"})
_OUTCOMES = frozenset({"status", "event", "censor", "censored", "outcome", "survival"})
_MARKS = frozenset({"exclude", "excluded", "omit", "outlier", "include", "included", "use"})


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
    rows = records.take(np.flatnonzero(analysed))
    read = rows.take(np.flatnonzero(rows.given("volume")))
    curve = combine(read[MOUSE], read.codes("tumor")[0])
    draft.notes += [note for rule in SLIP_RULES for note in rule(read, curve)]
    if draft.dated and (start is None or start < 0):
        draft.notes += _staggered_start(read, curve)
    draft.notes += [*_calipers(rows), *_weights(rows), *_unused_columns(rows, rows[MOUSE])]
    if "body_weight" in records:
        records["body_weight"][records["body_weight"] < 0] = np.nan


def times_that_number_visits(draft: Draft) -> None:
    """Times that rise by one, and that nothing calls days, may only number the visits."""
    column, days = draft.readings[0].roles.get("day"), np.unique(draft.records["day"])
    if column is None or draft.options.time_unit or time_unit(f"{column.header} {column.text[-1]}"):
        return
    if len(days) > 2 and days[0] in (0, 1) and (np.diff(days) == 1).all():
        draft.warn(
            "times_without_unit",
            f"The times {days[0]:g} to {days[-1]:g} have no unit, and are read as days. If they are "
            f"weeks, give {mention('time_unit', 'weeks')}; if they number the visits, write the days.",
        )


def _note(
    code: str, records: Records, found: Array, role: str, what: str, remedy: str
) -> Iterator[Note]:
    rows = np.flatnonzero(found).tolist()
    cases = [
        f"animal {records.who(row)} reads {records[role][row]:g} on day {records['day'][row]:g} "
        f"[{records.place(row, role)}]"
        for row in rows[:SHOWN]
    ]
    if rows:
        more = f"; and {len(rows) - SHOWN:,} more" if len(rows) > SHOWN else ""
        example = f"{records['animal'][rows[0]]}@{records['day'][rows[0]]:g}"
        remedy = remedy.replace("EXAMPLE", mention("exclude", example))
        yield Note("warning", code, f"{what}: {'; '.join(cases)}{more}. {remedy}")


def _neighbours(value: Array, curve: Array) -> tuple[Array, Array]:
    """The reading before and the reading after, or NaN."""
    same = curve[1:] == curve[:-1]
    before, after = np.where(same, value[:-1], np.nan), np.where(same, value[1:], np.nan)
    return np.r_[np.nan, before], np.r_[after, np.nan]


def _jumps(read: Records, curve: Array) -> Iterator[Note]:
    value = read["volume"]
    before, after = _neighbours(value, curve)
    low, high = np.minimum(before, after), np.maximum(before, after)
    # Tumours at the limit of palpation come and go, which is no mistake.
    sizes = value[value > 0] if (value > 0).any() else np.zeros(1)
    sizeable = max(np.median(sizes) / 5, min(JUMP * sizes.min(), np.median(sizes) / 2))
    both = (value > 0) & (before > 0)
    steps = np.log(value[both]) - np.log(before[both])
    scatter = 1.48 * np.median(abs(steps - np.median(steps))) if steps.size > 20 else 0
    jump = np.exp(np.clip(4 * scatter, np.log(JUMP), np.log(9)))
    up = (value / jump > high) & (low > 0) & (value > sizeable)
    down = (value < low / jump) & (low > sizeable * np.where(value > 0, 1, 2))
    at_end = np.isnan(after) & (before > sizeable) & (value > 0)
    at_end &= (value / (1.6 * jump) > before) | (value < before / (1.2 * jump))
    what = "A sudden jump, as from a slipped decimal point"
    remedy = (
        "Such readings are analysed as they stand. Correct them, or leave one out with EXAMPLE."
    )
    yield from _note("jump", read, up | down | at_end, "volume", what, remedy)


def _padding(read: Records, curve: Array) -> Iterator[Note]:
    value = read["volume"]
    before, _ = _neighbours(value, curve)
    last, largest = np.full(curve.max() + 1, -1), np.zeros(curve.max() + 1)
    np.maximum.at(last, curve[value > 0], np.flatnonzero(value > 0))
    np.maximum.at(largest, curve, value)
    usual = np.median(value[value > 0]) if value.any() else np.inf
    sudden = (before >= 0.7 * largest[curve]) & (before > usual)
    found = (value == 0) & (np.arange(len(value)) == last[curve] + 1) & sudden
    what = "A large tumour falls to 0 and stays there, as when zeros fill the cells after a death"
    remedy = "These count as tumours that vanished. If the animals had left, empty those cells."
    yield from _note("zeros_after_death", read, found, "volume", what, remedy)


def _placeholders(read: Records, curve: Array) -> Iterator[Note]:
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


def _staggered_start(read: Records, curve: Array) -> Iterator[Note]:
    if late := int((read["day"][np.r_[True, curve[1:] != curve[:-1]]] > 0).sum()):
        text = (
            f"Days are counted from the study's first date, but {count(late, 'tumour')} had no "
            "reading until later. If animals began treatment on different dates, add a column of "
            "each animal's start date."
        )
        yield Note("warning", "staggered_start", text)


def _changed_arm(read: Records, curve: Array) -> Iterator[Note]:
    """A tag that is reused has a curve in each arm. One with a mistyped arm has a piece in each."""
    if "group" not in read:
        return
    first = np.flatnonzero(np.r_[True, curve[1:] != curve[:-1]])
    heads = read.take(first)
    tag = heads.codes("model", "animal", "tumor")[0]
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
    yield from _note("changed_arm", read, found & (readings == days)[tag], "volume", what, remedy)


SLIP_RULES = (_jumps, _padding, _placeholders, _changed_arm)


def _calipers(records: Records) -> Iterator[Note]:
    if "length" not in records or "width" not in records:
        return
    length, width = records["length"], records["width"]
    remedy = "Where volumes are worked out here, the longer side is taken as the length."
    yield from _note(
        "width_above_length", records, width > length, "width", "Width is above length", remedy
    )
    for role in ("length", "width"):
        unused = is_given(records[role]) & ~is_given(records["volume"])
        if unused.any():
            what = f"A {role} has no volume, as the volume's cell or another side is empty"
            remedy = f"Fill it in, or work out every volume with {mention('volume_formula')}."
            yield from _note("no_volume", records, unused, role, what, remedy)
            return


def _weights(records: Records) -> Iterator[Note]:
    if "body_weight" in records and is_given(weight := records["body_weight"]).any():
        usual = np.nanmedian(weight)
        odd = (weight / 3 > usual) | (weight < usual / 3)
        what = f"A body weight is far from the usual {usual:g}"
        remedy = "Correct it; a negative one is left out."
        yield from _note("odd_weight", records, odd, "body_weight", what, remedy)


def _unused_columns(records: Records, mouse: Array) -> Iterator[Note]:
    """Columns that have no role, but may say that the rows are not all alike."""
    for name in (name for name in records.values if name.startswith(OTHER)):
        header = name.removeprefix(OTHER)
        word = (words(header) or ("",))[0]
        if "group" in records and word not in _STUDIES | _MARKS | _OUTCOMES:
            continue
        values, mice = distinct(records[name]), count_distinct(mouse)
        of_arms = 1 < len(values) <= mice / 2 and count_distinct(mouse, records[name]) == mice
        if word in _MARKS and values:
            example = mention("exclude", f"{header}={values[0]}")
            text = f"The column {header!r} is not acted on unless you give, say, {example}."
        elif word in _STUDIES and len(values) > 1:
            text = (
                f"The column {header!r} holds {listed(values, 4)}, which are pooled. "
                f"To read one alone, give {mention('only', f'{header}={values[0]}')}."
            )
        elif word in _OUTCOMES and "fate" not in records and set(values) == {"0", "1"}:
            text = (
                f"The 0 and 1 of {header!r} are not read as fates. If 1 is a death, name it Dead."
            )
        elif "group" not in records and of_arms:
            example = mention("column", f"group={header}")
            text = f"No column names the arms. If {header!r} does, give {example}."
        else:
            continue
        yield Note("warning", "column_unused", text)
