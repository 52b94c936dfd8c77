"""An arm's growth rate beside the control's: during dosing, after it, and regrowing at the same size.

Each mouse gives one rate, so the comparisons allow for cages and experiments as the verdict does.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from preclin.analyses.growth.estimate.ratios import DIFFERENCE
from preclin.analyses.growth.estimate.sizes import LEAST_FOLLOWED
from preclin.core.arrays import Array, pad, positions
from preclin.core.dataset import Dataset
from preclin.inference.anova import Anova
from preclin.inference.estimates import Estimates
from preclin.tumours import outcomes
from preclin.tumours.cages import find_cages
from preclin.tumours.limit import MANY_AT_LIMIT
from preclin.tumours.mice import Mice

LEAST_RISE = math.log(1.5)  # of the sizes that two arms share, and of a tumour's way through them
MOST_GONE = 0.25  # of an arm, for size; with more, those that are left are its slow ones
When = Literal["during dosing", "after dosing", ""]


@dataclass(frozen=True)
class Phase:
    """Rates are in log units a day, and `span` is the days that they cover.

    At the `same_size`, `span` is the sizes, and `effect` the log of the rates' ratio. Otherwise
    `effect` is their difference. It is unknown if `gone`, the arm that had too few mice left, is named.
    """

    arm: str
    when: When
    same_size: bool
    span: tuple[float, float]
    mice: int
    own: Estimates
    control: float
    effect: Estimates
    gone: str = ""


@dataclass(frozen=True)
class Phases:
    dataset: Dataset
    mice: Mice
    cage: Array

    @classmethod
    def of(cls, dataset: Dataset, mice: Mice) -> "Phases":
        cage = find_cages(dataset.text("cage")[mice.row], mice.experiment, mice.arm)
        return cls(dataset, mice, mice.experiment if cage is None else cage)

    def found(self, held: list[int]) -> list[Phase]:
        """Of every dosed arm, and of the regrowth of those that were `held`."""
        phases = []
        for arm in self.mice.treated:
            spans: dict[When, tuple[float, float]] = {"": (-math.inf, math.inf)}
            if doses := self.dataset.dosing.get(self.mice.arms[arm]):
                first, last = min(doses), max(doses)
                spans = {"during dosing": (first, last), "after dosing": (last, math.inf)}
                phases += [self._on_days(arm, when, *days) for when, days in spans.items()]
            if arm in held:
                phases += [self._at_same_size(arm, when, *days) for when, days in spans.items()]
        return [phase for phase in phases if phase]

    def _sides(self, arm: int) -> tuple[Array, Array]:
        mice, own = self.mice, self.mice.arm == arm
        return own, (mice.arm == mice.control) & np.isin(mice.experiment, mice.experiment[own])

    def _difference(self, values: Array, own: Array, usual: Array) -> Estimates:
        which = own | usual
        side = usual[which] * 1
        y = pad(values[which], side, positions(side))
        codes = (self.mice.experiment, self.cage)
        block, cage = (pad(code[which], side, positions(side), fill=0)[None] for code in codes)
        anova = Anova.of(y[None, None, ..., None], DIFFERENCE, block, cage)
        return anova.tested(np.zeros((1, 1, 1)))[0, 0, 0]

    def _on_days(self, arm: int, when: When, first: float, last: float) -> Phase | None:
        """Each mouse's average rate, from its reading at the start to its last within the days."""
        mice, (own, usual), each = self.mice, self._sides(arm), np.arange(len(self.mice.arm))
        day = np.nan_to_num(mice.day, nan=1e9)
        if when == "during dosing":
            start, last = abs(day - first).argmin(axis=1), last + mice.visit / 2
        else:
            start = np.minimum((day < first).sum(axis=1), day.shape[1] - 1)
        began = day[each, start]
        followed = (mice.last_day > began) & (began < last)
        if (followed & own).sum() < 2:
            return None
        gone = [
            mice.arms[one]
            for one, side in ((mice.control, usual), (arm, own))
            if (followed & side).sum() < max(side.sum() / 2, 2)
            or (mice.for_size & ~followed)[side].mean() > MOST_GONE
        ]
        for side in (own,) if gone else (own, usual):
            ends = mice.last_day[side & followed]
            removed = np.where(mice.for_size[side & followed], ends, ends.max())
            last = min(
                last, *(np.sort(e)[int(q * len(e))] for e, q in ((ends, 0.5), (removed, MOST_GONE)))
            )
        end = (day <= last).sum(axis=1) - 1
        days, y = day[each, end] - began, np.log(mice.floored)
        followed &= (days > 0) & (days >= LEAST_FOLLOWED * days[own & followed].max())
        rate = (y[each, end] - y[each, start]) / np.where(followed, days, np.nan)
        own, usual = own & followed, usual & followed
        if own.sum() < 2:
            return None
        # A tumour that is too small to measure may be any smaller.
        rises, falls = (mice.value[each, [start, end]] == 0)[:, own].mean(axis=1) >= MANY_AT_LIMIT
        mean, effect, control = arm_mean(rate[own]), Estimates.of(math.nan), math.nan
        if not gone and usual.sum() > 1:
            effect, control = self._difference(rate, own, usual), rate[usual].mean()
        span = np.quantile(began[own], 0.5, method="lower"), day[each, end][own].max()
        mean, effect = (_bound(found, falls, rises) for found in (mean, effect))
        return Phase(mice.arms[arm], when, False, span, own.sum(), mean, control, effect, *gone[:1])

    def _at_same_size(self, arm: int, when: When, first: float, last: float) -> Phase | None:
        """Each tumour's rate through the sizes that regrowing tumours and controls both passed.

        A tumour counts from twice its nadir, which is clear of the turn and of the noise that
        made that reading the lowest.
        """
        mice, (own, usual) = self.mice, self._sides(arm)
        y, level = np.log(mice.floored), np.log(outcomes.regrowth_size(mice))
        nadir = np.where(outcomes.held(mice), y, np.inf).argmin(axis=1, keepdims=True)
        since = (np.arange(y.shape[1]) >= nadir) & (mice.day >= first) & (mice.day <= last)
        # A control's first measurable reading is its start.
        y = np.where(
            np.where(own[:, None], since, np.cumsum(mice.value > 0, axis=1) > 0), y, np.nan
        )
        seen, each = np.isfinite(y), np.arange(len(y))
        start = np.fmax(y[each, seen.argmax(axis=1)], np.where(own, level, -np.inf))
        end = y[each, y.shape[1] - 1 - seen[:, ::-1].argmax(axis=1)]
        own, usual = own & outcomes.regrowth(mice)[0] & (end > start), usual & (end > start)
        if min(own.sum(), usual.sum()) < 2:
            return None
        low = max(np.median(start[own]), np.median(start[usual]))
        high = min(np.median(end[own]), np.median(end[usual]))
        rise, days = _passage(mice.day, y, np.fmax(low, np.where(own, level, low)), high)
        enough = rise >= min(LEAST_RISE, (high - low) / 2)
        own, usual = own & enough, usual & enough
        if high - low < LEAST_RISE or min(own.sum(), usual.sum()) < 2:
            return None
        rate = np.log(np.where(own | usual, rise, np.nan) / np.where(days > 0, days, np.nan))
        mean, control = arm_mean(rate[own]).transformed(np.exp), np.exp(rate[usual].mean())
        effect, span = self._difference(rate, own, usual), (math.exp(low), math.exp(high))
        return Phase(mice.arms[arm], when, True, span, own.sum(), mean, control, effect)


def arm_mean(values: Array) -> Estimates:
    """With no test, and with no interval from two mice, whose spread says next to nothing."""
    mean = Estimates.mean(values)
    return replace(mean.where(mean.df > 1), estimate=mean.estimate, p=mean.p * np.nan)


def _passage(day: Array, y: Array, low: Array, high: float) -> tuple[Array, Array]:
    """How far each curve rose between two heights, and the days that it spent between them.

    Noise brings a first crossing forward and puts a last one off, but leaves this time unbiased.
    """
    step, inside = np.diff(y), np.diff(np.clip(y, np.minimum(low, high)[:, None], high))
    level = (y[:, 1:] > low[:, None]) & (y[:, 1:] < high)
    share = np.where(step == 0, level, inside / np.where(step == 0, 1, step))
    return np.nansum(inside, axis=1), np.nansum(share * np.diff(day), axis=1)


def _bound(found: Estimates, falls: bool, rises: bool) -> Estimates:
    """Open on the sides that the limit of measurement hides, where a test then cannot be trusted."""
    lower, upper = found.lower - (np.inf if falls else 0), found.upper + (np.inf if rises else 0)
    tested = (upper < 0) | (lower > 0) | (not (falls or rises))
    return replace(found, lower=lower, upper=upper, p=np.where(tested, found.p, np.nan))
