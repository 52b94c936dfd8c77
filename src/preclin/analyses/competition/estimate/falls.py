"""How far each reading's log odds have fallen, and what limits how well that is known."""

from dataclasses import replace

import numpy as np

from preclin.analyses.competition.prepare.batch import CompetitionBatch, at_background
from preclin.core.arrays import Array
from preclin.inference.contrasts import ALPHA
from preclin.inference.estimates import Estimates
from preclin.models.populations import logit

VANISHED = 0.1  # with this share of mice at the background, the data put no ceiling on the effect


def log_odds(batch: CompetitionBatch) -> tuple[Array, Array]:
    """At the baseline, and their fall by each reading. 0 is 1% of the input, or the least read."""
    shares = np.dstack([batch.before, batch.shares])
    edge = np.minimum(shares, 1 - shares)
    least = np.where(edge > 0, edge, 1).min(axis=(1, 2))
    floor = np.maximum(np.minimum(0.01 * edge[..., 0].mean(axis=1), least), 1e-6)
    odds = logit(shares, floor[:, None, None])
    return odds[..., :1], odds[..., :1] - odds[..., 1:]


def without_background(batch: CompetitionBatch) -> CompetitionBatch:
    """The same assays, had their background been as high as it may be."""
    level = batch.background[:, None, None]
    shares = np.dstack([batch.before, batch.shares]).clip(2 * level, 1 - 2 * level)
    shares = (shares - level) / (1 - 2 * level)
    return replace(batch, before=shares[..., 0], shares=shares[..., 1:])


def bounded(found: Estimates, batch: CompetitionBatch, clean: Array | None = None) -> Estimates:
    """With the interval's far end moved out as far as the estimate `clean` of background is.

    A share at the background only bounds the true one, so that end is then open.
    """
    shift = 0 if clean is None else clean - found.estimate
    faint, rose = at_background(batch.after, batch.background[:, None]), batch.after > 0.5
    gone, took_over = ((faint & side).mean(axis=1) >= VANISHED for side in (~rose, rose))
    lower = np.where(took_over, -np.inf, found.lower + np.minimum(shift, 0))
    upper = np.where(gone, np.inf, found.upper + np.maximum(shift, 0))
    return replace(
        found,
        lower=np.where(found.estimate < 0, lower, found.lower),
        upper=np.where(found.estimate > 0, upper, found.upper),
    )


def agreeing(found: Estimates, p: Array) -> Estimates:
    """With this p-value, and an interval that holds 0 exactly when it is not under 5%."""
    p = np.where((found.lower <= 0) & (found.upper >= 0), np.maximum(p, ALPHA), p)
    zero = np.where(p >= ALPHA, 0, np.nan)
    return replace(found, lower=np.fmin(found.lower, zero), upper=np.fmax(found.upper, zero), p=p)


def rounding_error(batch: CompetitionBatch) -> Array:
    """The least SD of a fall. A few mice whose rounded readings tie are not infinitely precise."""
    spread = np.maximum((batch.before * (1 - batch.before)).mean(axis=1), 0.01)
    return batch.resolution / np.sqrt(6) / spread + 1e-9


def input_error(batch: CompetitionBatch) -> tuple[Array, Array]:
    """The variance of a shared input reading's log odds, and the df of a test of the mean fall.

    One reading's error shows in no scatter. It is taken to be as large as the scatter of one mix's
    outputs about their trend with the day, which holds a reading's error and the mice's own too.
    """
    if batch.mix is None:
        return np.zeros(len(batch.day)), np.full(len(batch.day), batch.mice - 1.0)
    size = batch.over_mix(np.ones(batch.day.shape))
    # Outputs near 0 have far noisier log odds than the input has. So the scatter is of shares,
    # carried to log odds by the slope half way between the input and the outputs.
    middle = (batch.before + batch.over_mix(batch.after) / size) / 2
    output = batch.after / np.maximum(middle * (1 - middle), 1e-6)
    output, day = (values - batch.over_mix(values) / size for values in (output, batch.day))
    df, spread = (1 - 1 / size).sum(axis=1).round(), np.vecdot(day, day)
    trend = (df > 2) & (spread > 1e-9)
    df, spread = np.maximum(df - trend, 1), np.where(trend, spread, np.inf)
    squares = np.vecdot(output, output) - np.vecdot(output, day) ** 2 / spread
    return np.maximum(squares / df, rounding_error(batch) ** 2), _df(size, batch.sharing, df)


def _df(size: Array, sharing: Array, within: Array) -> Array:
    """Satterthwaite's, for the mice's variance of the mean plus `sharing` × that within mixes."""
    mice, usual = size.shape[1], size.mean(axis=1)
    pairs = mice * (mice - 1)
    overall = 3 * mice - 1 + (mice - 2 + usual) * usual - 2 * (size**2).mean(axis=1)
    variance = overall / pairs**2 + sharing**2 / within + 2 * sharing / pairs
    return np.where(sharing > 0, ((2 - sharing) / mice + sharing) ** 2 / variance, mice - 1)
