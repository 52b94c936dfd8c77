"""Growth apart from engraftment: how the log odds fall between days after the injection.

Poorer engraftment takes the same amount off every later reading, so it has no part in this slope.
"""

from dataclasses import replace

import numpy as np

from preclin.analyses.competition.estimate.falls import (
    agreeing,
    bounded,
    input_error,
    log_odds,
    rounding_error,
    without_background,
)
from preclin.analyses.competition.prepare.batch import CompetitionBatch, at_background
from preclin.core.arrays import Array
from preclin.core.result import Estimate
from preclin.inference.contrasts import ALPHA
from preclin.inference.estimates import Estimates, sample_moments

LEVELLED = 0.2  # a change has levelled off once its rate is clearly under this share of the first


def slope_test(batch: CompetitionBatch) -> tuple[Estimates, Array]:
    """The slope, which is NaN where the design has none; and whether an early change levelled off."""
    fall, clean = log_odds(batch)[1], log_odds(without_background(batch))[1]
    first = np.take_along_axis(batch.shares, _first(batch), 2)[..., 0]
    early = np.where(batch.serial[:, None] | ~_late(batch), first, np.nan)
    early = sample_moments(early)[0]
    found = _slope(batch, fall)
    known = (found.df > 0) & ~at_background(early, batch.background) & (not batch.engrafted)
    # As in the log-odds test, the mean share must agree, or drift would pass for growth.
    share = _slope(batch, batch.before[..., None] - batch.shares, in_log_odds=False)
    p = np.where(found.estimate * share.estimate > 0, np.maximum(found.p, share.p), 1)
    found = bounded(agreeing(found, p), batch, _slope(batch, clean).estimate).where(known)
    excess = _slope(batch, clean, less=LEVELLED)
    lost = early < batch.before.mean(axis=1)
    levelled = np.where(lost, excess.upper < 0, excess.lower > 0)
    faint = at_background(batch.shares, batch.background[:, None, None]).any(axis=(1, 2))
    return found, levelled & known & ~faint


def slope_decides(
    loss: Estimates | Estimate,
    slope: Estimates | Estimate,
    levelled: Array | bool,
    serial: Array | bool,
) -> tuple[Array, Array]:
    """Where a difference in growth is shown, and where the slope is the verdict's estimate.

    Between mice the slope is weak, so it is asked only once a change is clear. It replaces the
    average where it is the better measure of growth: within mice, or after an early change.
    """
    changed = np.less(loss.p_adjusted, ALPHA)
    shown = np.less(slope.p_adjusted, ALPHA) & (changed | serial)
    alone = serial & ~changed & np.less(slope.p, ALPHA)
    turned = np.less(loss.estimate * slope.estimate, 0)
    return shown, alone | changed & levelled | shown & (serial | turned)


def _first(batch: CompetitionBatch) -> Array:
    return (batch.days > 0).argmax(axis=2, keepdims=True)


def _late(batch: CompetitionBatch) -> Array:
    """The mice of the visits after the mean day."""
    early = batch.day <= batch.day.mean(axis=1, keepdims=True) + 1e-9
    return batch.visit > (batch.visit * early).max(axis=1, keepdims=True)


def _slope(
    batch: CompetitionBatch, fall: Array, less: float = 0, in_log_odds: bool = True
) -> Estimates:
    """Of (assays, mice, readings) falls, `less` a share of their rate up to the early readings."""
    with np.errstate(divide="ignore", invalid="ignore"):
        slope, variance, df, least = np.where(
            batch.serial, _within_mice(batch, fall, less), _between_mice(batch, fall, less)
        )
    se = np.sqrt(np.maximum(variance, least if in_log_odds else 1e-30))
    chances = 1 + batch.serial
    found = Estimates.wald(slope, se, df, ALPHA / chances)
    return replace(found, p=np.minimum(found.p * chances, 1))


def _within_mice(batch: CompetitionBatch, fall: Array, less: float) -> tuple[Array, ...]:
    """The slope, its variance, df and least variance, from each mouse's own least-squares line.

    A mouse counts by the days that its readings span.
    """
    read = batch.days > 0
    centred = read * (batch.days - batch.days.mean(axis=2, where=read, keepdims=True))
    day, early = (np.take_along_axis(a, _first(batch), 2)[..., 0] for a in (batch.days, fall))
    own = np.vecdot(centred, fall) / np.vecdot(centred, centred) - less * early / day
    span = np.where(batch.followed, batch.day - day, np.nan)
    days, _, mice = sample_moments(span)
    slope = sample_moments(own * span)[0] / days
    variance = sample_moments((own - slope[:, None]) * span)[1]
    return slope, variance / mice / days**2, mice - 1, rounding_error(batch) ** 2 / mice / days**2


def _between_mice(batch: CompetitionBatch, fall: Array, less: float) -> tuple[Array, ...]:
    """The same from late mice against early ones, by Welch's test. Each side needs two."""
    late, day, fall = _late(batch), batch.over_readings(batch.days), batch.over_readings(fall)
    weight = late / late.sum(axis=1, keepdims=True) - ~late / (~late).sum(axis=1, keepdims=True)
    weight /= np.vecdot(weight, day)[:, None]
    gain = less / (day * ~late).sum(axis=1, keepdims=True)
    fall = np.where(late, fall, fall * (1 - gain / weight))
    slope = np.vecdot(weight, fall)
    left = fall - slope[:, None] * day
    sides = np.where(late, left, np.nan), np.where(late, np.nan, left)
    welch = Estimates.welch(*sides)
    # Two or three mice often agree by chance, so a side is never taken to be tighter than both.
    within = sum((n - 1) * variance for _, variance, n in map(sample_moments, sides))
    pooled = within / (batch.mice - 2)
    squares = np.vecdot(weight, weight)
    variance = np.maximum((welch.se * (weight * late).sum(axis=1)) ** 2, pooled * squares)
    if batch.mix is not None:  # an input that is shared counts unless both sides share it alike
        shared = batch.over_mix(np.ones(day.shape)) > 1
        variance += np.vecdot(weight * shared, batch.over_mix(weight)) * input_error(batch)[0]
    df = np.where(np.isnan(variance), np.nan, welch.df)
    return slope, variance, df, rounding_error(batch) ** 2 * squares
