"""Each curve against its limit: today, at the next visit, and whether its readings can be believed."""

from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.monitor.estimate import forecast, schedule, slips
from preclin.analyses.monitor.options import Options
from preclin.analyses.monitor.prepare import Curves, RunningStudy, summed
from preclin.core.arrays import Array, encode, group_median, group_min
from preclin.tumours.curves import DIGITS

MANY = 0.15  # of the mice of a visit: if they all stop there, the next visit is not all entered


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
    """By "volume" and "body_weight", where the file has them; and the mice that are taken as removed."""

    readings: dict[str, Readings]
    checks: dict[str, Check]
    presumed: Array


def estimate(study: RunningStudy, options: Options) -> Outlook:
    readings, checks = {}, {}
    for role, curves in study.curves.items():
        readings[role] = read = _readings(study, role, curves, options)
        checks[role] = (_size if role == "volume" else _weight)(study, read, options)
    return Outlook(readings, checks, _presumed(study, readings, checks))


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
    sound = np.where(read.slip, np.nan, curves.value)
    full = np.take_along_axis(sound, np.isfinite(sound).argmax(axis=1)[:, None], 1) + 0 * curves.day
    if options.weight_from == "peak":
        full = np.fmax.accumulate(sound, axis=1)
    loss = np.round(100 * (1 - curves.value / full), DIGITS)
    least = full[curves.last] * (1 - limit / 100)
    chance = 1 - _chance(study, curves, read.slip, read.next_day, least, forecast.WEIGHT)
    return Check(
        curves, limit, loss, read.slip, np.where(read.stale, np.nan, chance), read.next_day
    )


def _presumed(
    study: RunningStudy, readings: dict[str, Readings], checks: dict[str, Check]
) -> Array:
    """A mouse that was last read at a limit has been removed, unless others stopped with it."""
    mice = len(study.row)
    stopped, over = np.zeros(mice, bool), np.zeros(mice, bool)
    for role, read in readings.items():
        check, mouse = checks[role], read.curves.mouse
        stopped[mouse[read.missed & (read.curves.last_day == study.last_day[mouse])]] = True
        over[check.curves.mouse[check.over & ~check.slip[check.curves.last]]] = True
    stopped &= ~study.removed & ~study.dataset.flagged("carried_forward")[study.row]
    visit = encode(study.study, study.last_day)[0]
    others = np.bincount(visit, stopped & ~over)[visit]
    present = np.bincount(study.study, ~study.removed)[study.study]
    return stopped & over & (others < np.maximum(2, MANY * present))
