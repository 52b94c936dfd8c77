"""Each curve against its limit: today, at the next visit, and whether its readings can be believed."""

from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.monitor.estimate import forecast, schedule, slips
from preclin.analyses.monitor.options import Options
from preclin.analyses.monitor.prepare import Curves, RunningStudy, summed
from preclin.core.arrays import Array, encode, group_median, group_min
from preclin.core.cohort import Fate
from preclin.tumours.curves import DIGITS
from preclin.tumours.fates import fate_of

MANY = 0.15  # of the mice of a visit: if they all stop there, the next visit is not all entered
KILLED = Fate.DEAD, Fate.SIZE, Fate.SACRIFICED  # the others, such as an ulcer, may be only signs


@dataclass(frozen=True)
class Readings:
    """How the tumours, or the weights, have been read. Arrays are (curves,) unless said.

    Attributes
    ----------
    slip : (curves, readings)
    missed, stale
        Whether it is overdue; and whether by so long that nothing is forecast.
    next_day
        Its first visit after today.
    gaps
        The curves and the days of visits that were missed before a later reading.
    """

    curves: Curves
    slip: Array
    missed: Array
    stale: Array
    next_day: Array
    gaps: tuple[Array, Array]


@dataclass(frozen=True)
class Check:
    """Curves against a limit, which may be NaN. `level` is their size, or their percent loss."""

    curves: Curves
    limit: float
    level: Array  # (curves, readings)
    slip: Array  # likewise
    chance: Array
    next_day: Array

    @property
    def over(self) -> Array:
        return self.level[self.curves.last] >= self.limit


@dataclass(frozen=True)
class Outlook:
    """By "volume" and "body_weight", where the file has them; and the mice that have left."""

    readings: dict[str, Readings]
    checks: dict[str, Check]
    removed: Array
    presumed: Array  # last read at a limit, and taken as removed

    @property
    def gone(self) -> Array:
        return self.removed | self.presumed


def estimate(study: RunningStudy, options: Options) -> Outlook:
    readings, checks = {}, {}
    for role, curves in study.curves.items():
        readings[role] = read = _readings(study, role, curves, options)
        checks[role] = (_size if role == "volume" else _weight)(study, read, options)
    return Outlook(readings, checks, *_left(study, readings, checks))


def _readings(study: RunningStudy, role: str, curves: Curves, options: Options) -> Readings:
    slip = (slips.of_sizes if role == "volume" else slips.of_weights)(study, curves)
    arm, within, today = (a[curves.mouse] for a in (study.arm, study.study, study.today))
    gap, last = schedule.next_gap(curves, arm, within), curves.last_day
    due = last + gap + (0 if study.dated else schedule.grace(curves, within)) <= today
    # Weighing that has no limit may end for all mice at once.
    due &= role == "volume" or options.weight_loss is not None
    missed = due | (schedule.overtaken(curves, within, gap) & (last < today))
    next_day = np.where(missed, np.inf, last + gap)
    coming = group_min(np.where(next_day > today, next_day, np.inf), within)[within]
    next_day = np.where(missed, np.where(np.isinf(coming), today + gap, coming), next_day)
    if options.days_ahead is not None:
        next_day = np.maximum(today, last) + options.days_ahead
    gaps = schedule.gaps(curves, arm)
    return Readings(curves, slip, missed, today - last > 1.5 * gap, next_day, gaps)


def _chance(
    study: RunningStudy,
    curves: Curves,
    slip: Array,
    when: Array,
    bound: Array,
    tuning: forecast.Tuning,
) -> Array:
    peers = study.arm[curves.mouse], study.study[curves.mouse]
    sound = np.where(slip, np.nan, curves.value)
    return forecast.chance_above(curves.day, sound, *peers, when, bound, tuning)


def _size(study: RunningStudy, read: Readings, options: Options) -> Check:
    curves, slip, limit = read.curves, read.slip, options.size_limit or np.nan
    when, stale = read.next_day, read.stale
    if options.flanks == "sum":
        curves, slip = summed(curves), summed(replace(curves, value=1.0 * slip)).value > 0
        owner = read.curves.mouse
        when = group_median(when, owner)[curves.mouse]
        stale = np.bincount(owner, ~stale)[curves.mouse] == 0
    chance = _chance(study, curves, slip, when, np.array(limit), forecast.SIZE)
    return Check(curves, limit, curves.value, slip, np.where(stale, np.nan, chance), when)


def _weight(study: RunningStudy, read: Readings, options: Options) -> Check:
    curves, limit = read.curves, options.weight_loss or np.nan
    full = curves.first(~read.slip)[:, None]
    if options.weight_from == "peak":
        full = np.fmax.accumulate(np.where(read.slip, np.nan, curves.value), axis=1)
    loss = np.round(100 * (1 - curves.value / full), DIGITS)
    least = full[:, -1] * (1 - limit / 100)
    chance = 1 - _chance(study, curves, read.slip, read.next_day, least, forecast.WEIGHT)
    chance[read.stale] = np.nan
    return Check(curves, limit, loss, read.slip, chance, read.next_day)


def _left(
    study: RunningStudy, readings: dict[str, Readings], checks: dict[str, Check]
) -> tuple[Array, Array]:
    """The mice that have been removed, and those that are taken to be. docs/monitor.md has the rules."""
    stopped, long_ago, over, surely_over = np.zeros((4, len(study.row)), bool)
    next_day = np.full(len(study.row), np.inf)
    for role, read in readings.items():
        check, mouse = checks[role], read.curves.mouse
        missed = read.missed & (read.curves.last_day == study.last_day[mouse])
        stopped[mouse[missed]], long_ago[mouse[missed & read.stale]] = True, True
        over[check.curves.mouse[check.over]] = True
        surely_over[check.curves.mouse[check.over & ~check.slip[check.curves.last]]] = True
        np.fmin.at(next_day, mouse, read.next_day)
    next_day = np.where(np.isinf(next_day), study.today + 1, next_day)  # no schedule yet
    fate = np.array([*map(fate_of, study.fate)], object)
    said = study.dataset.flagged("removed")[study.row] & np.array([f in KILLED for f in fate])
    # At a limit, a fate on the day of the reading may be only what is to be done.
    said &= ~over | (study.fate_day > study.last_day)
    planned = (fate == Fate.END) & np.isnan(study.fate_day) & (over | ~long_ago)
    removed = (said | (stopped & (fate != Fate.NONE) & ~planned)) & ~(study.fate_day >= next_day)
    stopped &= ~removed & ~study.dataset.flagged("carried_forward")[study.row]
    visit = encode(study.study, study.last_day)[0]
    others = np.bincount(visit, stopped & ~surely_over)[visit]
    present = np.bincount(study.study, ~removed)[study.study]
    return removed, stopped & surely_over & (others < np.maximum(2, MANY * present))
