"""The chance that a curve's next reading lies beyond a value. docs/monitor.md has the steps."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from preclin.analyses.monitor.prepare import WEEK
from preclin.core.arrays import Array

READINGS = 6  # that a line is drawn through
REPLAYS = 4  # past visits whose forecasts show the noise


@dataclass(frozen=True)
class Tuning:
    """Set on half of the real studies, by `validation.monitor.tune`."""

    power: float  # of the readings, on which scale they change steadily and scatter alike
    memory: float  # days in which a reading's weight falls by e
    pull: float  # days², the information that the arm's rate counts for
    trust: float  # the weight of the last reading against the line
    damping: float  # the share of the rate that lasts
    noise: float  # the relative error of a forecast for half a week, before the study shows its own
    df: float  # of the errors' t distribution
    width: float  # its scale, over the mean error


SIZE = Tuning(0.05, 6, 25, 0.11, 0.51, 0.5, 5, 0.8)
WEIGHT = Tuning(1, 8, 180, 0.61, 0.47, 0.038, 3, 0.79)
PRIOR = 8  # readings that a wider noise counts for, in a study's and then in a mouse's


def latest(values: Array, kept: Array, number: int) -> Array:
    """The last readings of those `kept`, with NaN before them."""
    shown = np.pad(np.where(kept, values, np.nan), ((0, 0), (number, 0)), constant_values=np.nan)
    order = np.argsort(np.isfinite(shown), axis=1, kind="stable")[:, -number:]
    return np.take_along_axis(shown, order, 1)


def chance_above(
    day: Array, value: Array, arm: Array, study: Array, when: Array, bound: Array, tuning: Tuning
) -> Array:
    """Of a reading on day `when`."""
    # A zero is on no line: it says only that the tumour has not come yet, or has gone.
    visible = np.isfinite(value) & (value > 0)
    day, y = (latest(a, visible, READINGS + REPLAYS) for a in (day, value**tuning.power))
    errors = np.zeros((REPLAYS, len(y)))
    for cut in range(1, REPLAYS + 1):
        mean, spread = _line(day[:, :-cut], y[:, :-cut], arm, study, day[:, -cut], tuning)
        errors[cut - 1] = abs(y[:, -cut] - mean) / spread
    # Mean distances, which one wild reading moves less than it moves squares.
    distance, replays = np.nansum(errors, axis=0), np.isfinite(errors).sum(axis=0)
    prior = PRIOR * tuning.noise * tuning.power * np.nanmax(y, axis=1, initial=1e-9)
    all_distance, all_replays = (np.bincount(study, x)[study] for x in (distance, replays))
    usual = (all_distance + prior) / (all_replays + PRIOR)
    scale = (distance + PRIOR * usual) / (replays + PRIOR)
    mean, spread = _line(day, y, arm, study, when, tuning)
    chance = stdtr(tuning.df, (mean - bound**tuning.power) / (tuning.width * scale * spread))
    return np.where(latest(value, np.isfinite(value), 1)[:, 0] == 0, 0, chance)


def _line(
    day: Array, y: Array, arm: Array, study: Array, when: Array, tuning: Tuning
) -> tuple[Array, Array]:
    """The forecast, and its error as a multiple of that for half a week."""
    t, own = day[:, -READINGS:] - day[:, -1:], np.nan_to_num(y[:, -READINGS:])
    weight, t = np.nan_to_num(np.exp(t / tuning.memory)), np.nan_to_num(t)
    total = np.maximum(weight.sum(axis=1), 1)
    middle, level = (weight * t).sum(axis=1) / total, (weight * own).sum(axis=1) / total
    t = t - middle[:, None]
    information, rise = (weight * t * t).sum(axis=1), (weight * t * own).sum(axis=1)
    rate = np.bincount(study, rise)[study] / np.bincount(study, information).clip(1e-9)[study]
    for peers in (arm, np.arange(len(arm))):
        known = np.bincount(peers, information)[peers] + tuning.pull
        rate = (np.bincount(peers, rise)[peers] + tuning.pull * rate) / known
    now = tuning.trust * y[:, -1] + (1 - tuning.trust) * (level - rate * middle)
    ahead = when - day[:, -1]
    return now + tuning.damping * rate * ahead, np.sqrt((1 + 2 * abs(ahead) / (WEEK / 2)) / 3)
