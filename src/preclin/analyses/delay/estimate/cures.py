"""Tumours that never regrow: which they are, and how their share rises with dose."""

from dataclasses import replace

import numpy as np

from preclin.analyses.delay.prepare import DelayBatch
from preclin.core.arrays import Array
from preclin.inference.contrasts import t_critical
from preclin.inference.estimates import Estimates
from preclin.inference.ratios import fieller
from preclin.models.constant_cv import Times, least_squares
from preclin.models.logistic import fit_logistic, score_test
from preclin.numerics.linalg import rank

# In SDs of log time, beyond the regrowth that is usual at an animal's dose.
FAR = 2.33  # one regrowing tumour in a hundred takes longer
OUTLASTED = 0.5  # where there are cures, a tumour that has not regrown by then is likely to be one
EVIDENCE = 16  # the sum of squares of the far ones that shows cures: three just far, or one at 4


def find_cures(batch: DelayBatch) -> Array:
    """Which animals were cured: as the file says, or because they far outlasted the regrowths.

    A study's end also leaves tumours short of the endpoint, but soon after the others reached it.
    """
    times, cured = batch.times, (batch.cure == 1) & ~batch.times.event
    unknown = np.isnan(batch.cure) & ~times.event
    if not unknown.any():
        return cured
    design = batch.lines.design(np.sqrt(batch.dose / batch.dose.max()))
    log_time = np.log(times.time)
    usual = np.vecdot(design, least_squares(design * times.event[..., None], log_time)[:, None])
    spare = np.maximum(times.event.sum(axis=1) - design.shape[2], 1)
    sd = np.sqrt(np.vecdot(times.event, (log_time - usual) ** 2) / spare)[:, None]
    # Past its last regrowth a kind's line is a guess, so the slowest regrowths of all stand in.
    slowest = np.where(times.event, usual, -np.inf).max(axis=1, keepdims=True)
    for kind in range(batch.lines.kinds):
        own = batch.lines.kind == kind
        seen = (batch.dose * (own & times.event)).max(axis=1, keepdims=True)
        usual = np.where(own & (batch.dose > seen), slowest, usual)
    beyond = np.where(unknown, (log_time - usual) / np.maximum(sd, 1e-3), 0)
    shown = np.vecdot(beyond > FAR, beyond**2) >= EVIDENCE
    return cured | (shown[:, None] & (beyond > OUTLASTED))


def regrowing(batch: DelayBatch) -> DelayBatch:
    """Without the cured animals. To be censored at once, and undosed, is to count for nothing."""
    cured, times = batch.cure == 1, batch.times
    times = Times(np.where(cured, 1e-9, 1) * times.time, times.event)
    return replace(batch, dose=batch.dose * ~cured, times=times)


def _log_dose(batch: DelayBatch) -> tuple[Array, Array, Array]:
    """The dosed animals that were not lost early; their log doses, centred; and that centre."""
    counted = (batch.times.event | (batch.cure == 1)) & (batch.dose > 0)
    log_dose = np.log(np.where(counted, batch.dose, 1))
    centre = log_dose.sum(axis=1, keepdims=True) / np.maximum(counted.sum(axis=1, keepdims=True), 1)
    return counted, (log_dose - centre) * counted, centre


def cure_test(batch: DelayBatch) -> tuple[Array, Array, Array]:
    """That the kinds cure alike at one dose, or that one kind cures alike at all: χ², df and sign."""
    cured, lines = batch.cure == 1, batch.lines
    if not cured.any():
        return (np.zeros(len(cured)),) * 3
    if lines.kinds == 1:
        design = (batch.times.event | cured)[..., None] * 1.0
        added = design * np.sqrt(batch.dose / batch.dose.max())[..., None]
    else:
        counted, log_dose, _ = _log_dose(batch)
        design = np.stack([counted, log_dose, log_dose**2], axis=2)
        added = design[..., :1] * (lines.kind[:, None] == np.arange(1, lines.kinds))
    chi2, score = score_test(design, added, cured)
    terms = rank(np.concatenate([design, added], axis=2)) - rank(design)
    terms *= (cured & design.any(axis=2)).any(axis=1)
    return np.where(terms > 0, chi2, 0), terms, np.sign(score)


def control_doses(batch: DelayBatch) -> tuple[Estimates, Estimates]:
    """The dose of each kind that cures half of the tumours, and the reference's over it.

    Both are (replicates, kinds), from logistic curves in log dose of one steepness. They are given
    only where cures clearly rise with dose, and the half lies among the doses that a kind had.
    """
    counted, log_dose, centre = _log_dose(batch)
    own = counted[..., None] & (batch.lines.kind[:, None] == np.arange(batch.lines.kinds))
    fit = fit_logistic(np.concatenate([own, log_dose[..., None]], axis=2), batch.cure == 1)
    steepness, variance, critical = fit.x[:, -1:], fit.covariance[:, -1, -1:], t_critical(np.inf)

    def over_steepness(weights: Array) -> Estimates:
        top, spread = fit.x @ weights.T, weights @ fit.covariance
        variances = np.vecdot(spread, weights), spread[..., -1], variance
        lower, upper = fieller(top, steepness, variances, critical)
        ratio = top / np.where(steepness > 0, steepness, np.nan)
        found = Estimates.of(ratio, lower=lower, upper=upper)
        return found.where(steepness > critical * np.sqrt(variance))

    pick = np.eye(fit.x.shape[1])[:-1]
    half, doses = over_steepness(-pick), np.where(own, log_dose[..., None], np.nan)
    lowest, highest = np.fmin.reduce(doses, 1), np.fmax.reduce(doses, 1)
    inside = (lowest <= half.estimate) & (half.estimate <= highest)
    ratio = over_steepness(pick - pick[0]).where(inside & inside[:, :1])
    return half.where(inside).transformed(lambda x: np.exp(x + centre)), ratio.transformed(np.exp)
