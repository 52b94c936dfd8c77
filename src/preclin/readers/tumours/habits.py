"""Habits of a laboratory that look like readings: zeros and copies after a death, another unit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import pdtrc

from preclin.core.arrays import Array, group_max
from preclin.core.cohort import Fate
from preclin.core.mentions import mention
from preclin.presentation.wording import count, listed
from preclin.readers.columns.draft import Draft, measure_name
from preclin.readers.columns.records import ANIMAL, BOUND, MOUSE, Records
from preclin.readers.tumours.curves import neighbours
from preclin.readers.tumours.fates import fate_entries
from preclin.tumours.fates import fate_of

NOT_SHRUNK = 0.7  # of its largest size, at which a tumour is not on its way to a cure
MEASURABLE = 65  # mm³, or 5 mm across; a smaller tumour may be gone by the next visit
HALVING = 7  # days, in which even a tumour that has not begun to shrink may halve
HASTENING = 1.5  # how much faster a tumour may shrink than it last did
CHANCE = 0.01  # under which equal readings are taken as copies
RARE = 0.04  # a chance of equal readings at which even a single copy may show the habit
RESCALED = 200  # a change of unit is a thousandfold, less growth and scatter


@dataclass(frozen=True)
class Series:
    """The readings of the draft, in order of tumour and day. `rows` are their places in its records."""

    records: Records
    rows: Array
    curve: Array
    value: Array

    @classmethod
    def of(cls, draft: Draft) -> "Series":
        records = draft.records
        rows = np.flatnonzero(records.given("volume"))
        mouse, tumor = records[MOUSE][rows], records.codes("tumor")[0][rows]
        curve = np.cumsum(np.r_[False, (np.diff(mouse) != 0) | (np.diff(tumor) != 0)])
        return cls(records, rows, curve, records["volume"][rows])

    def __getitem__(self, role: str) -> Array:
        return self.records.get(role)[self.rows]

    @cached_property
    def first(self) -> Array:
        return np.flatnonzero(np.r_[True, np.diff(self.curve) != 0])

    def has(self, true: Array) -> Array:
        """For each curve, whether something is true of any of its readings."""
        return np.logical_or.reduceat(true, self.first)

    def last_where(self, true: Array) -> Array:
        """Each curve's last reading for which something is true, or -1."""
        return np.maximum.reduceat(np.where(true, np.arange(len(true)), -1), self.first)

    def after(self, last: Array) -> Array:
        """The readings that follow one of each curve's."""
        return np.arange(len(self.curve)) > last[self.curve]

    def examples(self, found: Array) -> str:
        """The animals of some readings, each with its first day, and the first of their cells."""
        rows = self.rows[found][np.unique(self.curve[found], return_index=True)[1]]
        cases = (f"{self.records.who(row)} from day {self.records['day'][row]:g}" for row in rows)
        return f"{listed(cases, 5)} [{self.records.place(rows[0], 'volume')}]"


def _leave_out(draft: Draft, series: Series, found: Array, code: str, what: str) -> None:
    if not found.any():
        return
    draft.warn(
        code,
        f"{what}. Left out: {count(int(found.sum()), 'cell')} of "
        f"{series.examples(found)}. To keep them, give "
        f"{mention('as_written', True)}.",
    )
    draft.flag(code, series.rows[series.has(found)[series.curve]])
    rows = np.zeros(len(draft.records), bool)
    rows[series.rows[found]] = True
    draft.drop(rows)
    draft.stop_if(not draft.records.given("volume").any())


def zeros_after_death(draft: Draft) -> None:
    """A cure passes through small sizes, and a cured mouse still has a weight."""
    records = draft.records
    if draft.options.as_written:
        return
    weightless = records.get("body_weight") == 0
    if (records["volume"] == 0).any() and (records["volume"] > 0).any():
        series = Series.of(draft)
        found = _padding(draft, series) | ((series.value == 0) & weightless[series.rows])
        what = "Zeros fill the cells after an animal left"
        _leave_out(draft, series, found, "zeros_after_death", what)
    if weightless.any():
        draft.blank(draft.records["body_weight"] == 0, "body_weight")


def _padding(draft: Draft, series: Series) -> Array:
    value, curve = series.value, series.curve
    last = series.last_where(value > 0)
    zeros = series.after(last) & (last >= 0)[curve]
    fate, left = _recorded_ends(draft, series)
    gone = zeros & (series["day"] > left[curve])
    doubtful = series.has(zeros) & ~series.has(zeros & _is_alive(series, left))
    doubtful &= (fate != Fate.CURED) & (fate != Fate.END)
    final, largest = np.where(last >= 0, value[last], 0), np.maximum.reduceat(value, series.first)
    starts = np.unique(curve[value > 0], return_index=True)[1]
    usual_start, full = np.median(value[value > 0][starts]), np.quantile(largest, 0.9)
    sudden = doubtful & (final >= NOT_SHRUNK * largest)
    sizeable = final > max(0.5 * usual_start, 0.05 * full)  # the smallest tumours come and go
    measurable = MEASURABLE / (1000 if full < 10 and usual_start < 0.9 else 1)  # in cm³
    if measure_name(draft) != "tumour volume":
        measurable = 0.1 * full
    enrolled = value[series.first] > measurable / 2  # a graft that is just taking may yet fail
    # Some laboratories write 0 for a tumour that others would still measure.
    least = final < 1.5 * value[value > 0].min()
    faded = series.has(zeros) & (final < np.where(least, NOT_SHRUNK, 0.3) * largest)
    lasting = _next_size(series, last, faded) > np.where(enrolled, measurable, 2 * measurable)
    padded = doubtful & lasting & (sudden | ~least)
    padded |= sudden & ((final > 5 * measurable) | (fate == Fate.DEAD) | (fate == Fate.SIZE))
    padded |= doubtful & series.has(zeros & (series["body_weight"] == 0))
    # A laboratory that pads some mice pads all, and without fading there is no cure.
    if padded.any():
        padded |= sudden & (sizeable | (enrolled & np.array_equal(sudden, doubtful)))
    if (vanished := zeros & (sudden & sizeable & ~padded)[curve] & ~gone).any():
        draft.warn(
            "sudden_cure",
            f"A tumour falls to 0 at once, which counts as a cure: {series.examples(vanished)}. "
            "If the animal had left, empty those cells or record its fate.",
        )
    return (zeros & padded[curve]) | gone


def _next_size(series: Series, last: Array, faded: Array) -> Array:
    """The size at the visit after `last`, at the pace of a tumour or of its arm's `faded` ones."""
    value, day = series.value, series["day"]
    before, (earlier, later) = neighbours(value, series.curve)[0], neighbours(day, series.curve)
    with np.errstate(divide="ignore", invalid="ignore"):
        rate = np.fmin(np.log(value / before) / (day - earlier), 0)[last].clip(-1)
    arm = series.records.take(series.rows[last]).codes("group")[0]
    cures = np.bincount(arm, rate * faded) / np.bincount(arm, faded).clip(1)
    fastest = np.minimum(HASTENING * rate, cures[arm]).clip(max=-np.log(2) / HALVING)
    return value[last] * np.exp(fastest * (later - day)[last])


def _is_alive(series: Series, left: Array) -> Array:
    """Whether the mouse was weighed, palpated, measured on its other side or removed only later."""
    mouse, day, removal = series[MOUSE], series["day"], left[series.curve]
    seen = np.full(mouse.max() + 1, -np.inf)
    np.maximum.at(seen, mouse[series.value > 0], day[series.value > 0])
    examined = (series["body_weight"] > 0) | series.records.given(BOUND)[series.rows]
    return examined | (day <= seen[mouse]) | (np.isfinite(removal) & (day < removal))


def _recorded_ends(draft: Draft, series: Series) -> tuple[Array, Array]:
    """For each curve, its animal's fate and the day by which it had left, as far as the file says."""
    fates: dict[int, Fate] = {}
    days: dict[int, float] = {}
    for entry in fate_entries(draft):
        fates[entry.mouse] = fate = fate_of(entry.fate)
        if fate != Fate.CURED and (entry.stated or fate in (Fate.DEAD, Fate.SIZE, Fate.SACRIFICED)):
            days[entry.mouse] = np.fmin(entry.day, days.get(entry.mouse, np.inf))
    mice = series[MOUSE][series.first].tolist()
    fate_of_each = np.array([fates.get(mouse, Fate.NONE) for mouse in mice], dtype=object)
    return fate_of_each, np.array([days.get(mouse, np.inf) for mouse in mice])


def last_values_carried_forward(draft: Draft) -> None:
    """Copies of a last reading that run on to the end, where chance seldom gives equal readings."""
    if draft.options.as_written:
        return
    series = Series.of(draft)
    value, curve, first = series.value, series.curve, series.first
    before, weight = neighbours(value, curve)[0], series["body_weight"]
    last = series.last_where((value != before) | (abs(weight - neighbours(weight, curve)[0]) > 0))
    copies, floor = series.after(last), value[value > 0].min(initial=np.inf)
    real = (value[last] > max(floor, np.median(value[first]) / 2)) & (last > first)
    if not (copies & real[curve]).any():
        return
    arm = series.records.take(series.rows[first]).codes(*ANIMAL[:-1])[0]
    ends = np.maximum.reduceat(series["day"], first)
    end = group_max(ends, arm)
    number = np.where(real & (ends == end[arm]), np.bincount(curve, copies), 0)
    tie = _chance_of_a_tie(series, arm, ~copies & (before > floor), value == before, last)
    rare = (number > 0) & (tie < RARE)
    habit = rare.sum() > 1 and pdtrc(rare.sum() - 1, tie[tie < RARE].sum()) < CHANCE / 10
    # A tumour that had already stopped changing has equal readings more often than the others.
    moving = abs(value[last] - value[last - 1]) > 0.05 * value[last]
    sure = (number > 1) & moving & (len(number) * tie**number < CHANCE)
    carried = sure | (rare & (habit or sure.any()))
    what = "A last reading is copied on to the end, as after an animal left"
    _leave_out(draft, series, copies & carried[curve], "carried_forward", what)


def _chance_of_a_tie(series: Series, arm: Array, inner: Array, tied: Array, last: Array) -> Array:
    """For each curve, how often a reading equals the one before, from the `inner` readings."""
    value, own = series.value, arm[series.curve]
    variety = len(set(value[inner].tolist())) / max(inner.sum(), 1)
    overall = (tied[inner].sum() + (0.1 if variety > 0.95 else 0.5)) / (inner.sum() + 1)
    in_arm = np.bincount(own, tied & inner) / np.bincount(own, inner).clip(1)
    # Calipers that are read to the millimetre give few sizes, on which a slow tumour rests.
    coarse = variety < 0.7
    slow = value[last] < 4 * value[series.first]
    least = np.where(slow, max(overall, 0.5) if coarse else overall, overall / 2)
    return np.maximum(in_arm[arm], least)


def change_of_unit(draft: Draft) -> None:
    """Most tumours change a thousandfold at one visit, or some are a thousandth of the others."""
    if draft.options.as_written or measure_name(draft) != "tumour volume":
        return
    series, start = Series.of(draft), draft.options.start_day
    value, curve, day = series.value, series.curve, series["day"]
    before, _ = neighbours(value, curve)
    both = (value > 0) & (before > 0) & (day > (-np.inf if start is None else start))
    found = np.zeros(len(value), bool)
    for step in (both & (value > RESCALED * before), both & (value * RESCALED < before)):
        for own in (both & (day == visit) for visit in np.unique(day[step])):
            # A placeholder or a floor is the same number in every mouse.
            varied = min(len(set(side[own & step].tolist())) for side in (value, before)) > 1
            if varied and (own & step).sum() >= 0.3 * own.sum():
                found |= own & step
    first, largest = value[series.first], np.maximum.reduceat(value, series.first)
    usual = np.quantile(first, 0.75)
    tiny = (first > 0) & (first * RESCALED < usual) & (largest > first) & (largest * 10 < usual)
    if tiny.sum() > 1:
        found[series.first[tiny]] = True
    if found.any():
        draft.problems.append(
            "The unit seems to change about a thousandfold, as between mm³ and cm³, for "
            f"{series.examples(found)}. Write all in one unit, or give {mention('as_written', True)}."
        )
