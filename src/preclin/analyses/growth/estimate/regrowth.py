"""Arms that shrank or stalled: how far, when they came back, and the cell kill that this implies."""

import math
from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.growth.estimate.phases import Phase, Phases, arm_mean
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.arrays import Array
from preclin.inference.estimates import Estimates
from preclin.models.survival import KaplanMeier, kaplan_meier
from preclin.tumours import outcomes
from preclin.tumours.curves import empirical_rates
from preclin.tumours.events import time_to_endpoint, time_to_regrowth
from preclin.tumours.limit import MANY_AT_LIMIT
from preclin.tumours.mice import Mice

MEDIAN_BEND = 0.6745 * 6**0.5  # the median size of a second difference of noise, in SDs
CLEAR_FALL = 3  # SDs of noise; from its highest reading to its lowest, a flat curve falls less
ENCLOSING = 4  # from this many mice, the first and last event are limits for a median


@dataclass(frozen=True)
class Relapse:
    """Of those of an arm's `mice` whose tumours were `held`. A median not reached is infinite.

    Attributes
    ----------
    regrew, could
        As the verdict counts them.
    nadir
        In percent of the first size.
    kill, net_kill
        Log cell kill, and the same less the dosing period. Infinite if only a bound is known.
    """

    arm: str
    mice: int
    held: int
    regrew: int
    could: int
    nadir: Estimates
    nadir_day: Estimates
    curve: KaplanMeier
    time: Estimates
    kill: Estimates
    net_kill: Estimates


@dataclass(frozen=True)
class Regrowth:
    """`doubling` is the control's, in days, on its way to `fold` times its first size or to a volume."""

    relapses: list[Relapse]
    phases: list[Phase]
    fold: float | None = None
    doubling: Estimates | None = None


def regrowth(study: GrowthStudy, options: Options) -> Regrowth:
    if study.read_once or study.dataset.measure == "body weight":
        return Regrowth([], [])
    mice, dosing = study.every_mouse, study.dataset.dosing
    held = outcomes.held_arms(mice)
    arms = [arm for arm in mice.treated or [mice.control] if held[arm]]
    # A reference that shrank as well shows nothing of untreated growth.
    phases = Phases.of(study.dataset, mice).found([] if held[mice.control] else arms)
    if not arms:
        return Regrowth([], phases)
    log = options.interpolation == "log"
    fold, time, reached = time_to_endpoint(mice, options.event_fold, options.event_volume, log)
    known = study.dataset.measure == "tumour volume" and not held[mice.control]
    kill = CellKill(mice, np.where(known, time, np.nan), reached)
    relapses = [_relapse(mice, arm, kill, dosing.get(mice.arms[arm], ())) for arm in arms]
    if all(np.isnan(relapse.kill.estimate) for relapse in relapses):
        return Regrowth(relapses, phases)
    rate = kill.rate(np.full(len(time), True))
    rate = replace(rate, lower=np.maximum(rate.lower, 1e-300))
    return Regrowth(relapses, phases, fold, rate.transformed(lambda r: math.log(2) / r))


def _relapse(mice: Mice, arm: int, kill: "CellKill", dosing: tuple[float, ...]) -> Relapse:
    time, regrew = time_to_regrowth(mice)
    own = (mice.arm == arm) & np.isfinite(time)
    could, curve = outcomes.regrowth(mice)[1][own], kaplan_meier(time[own], regrew[own])
    gross, net = kill.of(arm, 0), kill.of(arm, np.ptp(dosing) if dosing else math.nan)
    counts = int((mice.arm == arm).sum()), int(own.sum()), int(regrew[own].sum()), int(could.sum())
    (nadir, day, flat), median = _nadir(mice, own), _median(curve)
    if flat:  # twice a nadir that is too low is reached too soon
        median = replace(median, upper=median.upper + np.inf)
    return Relapse(mice.arms[arm], *counts, nadir, day, curve, median, gross, net)


def _nadir(mice: Mice, own: Array) -> tuple[Estimates, Estimates, bool]:
    """The typical depth, the median days to it, and whether the fall to it is mere noise.

    A curve's lowest reading is too low, as it was picked for its noise. So it is averaged with the
    readings that lie within that noise of it, which leaves a sharp turn as deep as it is.
    """
    bends = abs(np.diff(np.log(np.where(mice.value > 0, mice.value, np.nan)), 2))
    noise = np.median(np.append(bends[np.isfinite(bends)], 0)) / MEDIAN_BEND + 1e-9
    low, first = outcomes.held(mice)[own], mice.value[own, 0]
    y = np.where(low.cumsum(axis=1) > 0, np.log(mice.floored[own]), np.nan)
    each, lowest = np.arange(len(y)), np.where(low, y, np.inf).argmin(axis=1)
    hidden, weight = (
        mice.value[own][each, lowest] == 0,
        np.exp(-2 * abs(y.T - y[each, lowest]) / noise),
    )
    least = np.nansum(weight * y.T, axis=0) / np.nansum(weight, axis=0)
    depth = arm_mean(least - np.log(np.where(first > 0, first, np.nan)))
    depth = depth.transformed(lambda change: 100 * np.exp(change))
    day = mice.day[own][each, lowest]
    turned = hidden | (day < mice.last_day[own])
    if hidden.mean() >= MANY_AT_LIMIT or turned.mean() <= 0.5:
        depth = replace(depth, lower=depth.lower - np.inf)
    fall = np.log(np.fmax.accumulate(mice.floored[own], axis=1)[each, lowest]) - least
    days = _median(kaplan_meier(day - mice.day[own, 0], turned))
    if flat := bool(fall.mean() < CLEAR_FALL * noise and not hidden.any()):
        # Noise then sets the low point, and still makes it up to about an SD too low.
        depth = replace(depth, upper=depth.upper * np.exp(noise))
        days = days.where(depth.upper < 100)
    return depth, days, flat


def _median(curve: KaplanMeier) -> Estimates:
    median, lower, upper = curve.median()
    if curve.survival[-1] == 0 and curve.at_risk[0] >= ENCLOSING:
        upper = min(upper, curve.time[-1])
    # A median is no less than the time until which over half of the mice were read without the event.
    lower = min(lower, curve.time[2 * curve.at_risk > curve.at_risk[0]][-1])
    return Estimates.of(median, lower=lower, upper=upper)


@dataclass(frozen=True)
class CellKill:
    """From each mouse's `time` to an endpoint: growth delay over 3.32 doubling times."""

    mice: Mice
    time: Array
    reached: Array

    def rate(self, among: Array) -> Estimates:
        """Of the controls' log size, up to their first reading past the endpoint."""
        own = among & (self.mice.arm == self.mice.control) & np.isfinite(self.time)
        day = self.mice.day[own]
        before = np.c_[day[:, :1], day[:, :-1]] - day[:, :1] < self.time[own, None]
        y = np.where(before, np.log(self.mice.floored[own]), np.nan)
        return arm_mean(empirical_rates(np.where(before, day, np.nan), y)[2])

    def of(self, arm: int, dosed_days: float) -> Estimates:
        """The limits recover each part's from its own interval (Zou and Donner 2008)."""
        mice, at_risk = self.mice, np.isfinite(self.time)
        beside = np.isin(mice.experiment, mice.experiment[mice.arm == arm])
        sides = [at_risk & beside & (mice.arm == one) for one in (arm, mice.control)]
        if not all(side.any() for side in sides) or math.isnan(dosed_days):
            return Estimates.of(math.nan)
        curve, control = (kaplan_meier(self.time[side], self.reached[side]) for side in sides)
        own, usual, rate = _median(curve), _median(control), self.rate(beside)
        if not (np.isfinite(usual.estimate) and rate.estimate > 0):
            return Estimates.of(math.nan)
        time, latest = own.estimate, usual.upper
        if np.isinf(time):  # then there is only a lower bound, which an open limit would undo
            time, latest = own.lower, np.minimum(latest, control.time[-1])
        delay = time - usual.estimate - dosed_days
        # Slow controls both arrive late and double slowly, so those two errors add up.
        by_rate = abs(delay) * (rate.upper / rate.estimate - 1)
        below = np.hypot(time - own.lower, latest - usual.estimate + by_rate)
        above = np.hypot(own.upper - time, usual.estimate - usual.lower + by_rate)
        days = Estimates.of(delay + own.estimate - time, lower=delay - below, upper=delay + above)
        return days.transformed(lambda delay: delay * rate.estimate / math.log(10))
