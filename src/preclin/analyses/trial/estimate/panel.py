"""What each arm did in each PDX model. A model's mice on one arm count as their middle one."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from preclin.analyses.trial.estimate.paired import WHOLE, PairedEffects
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.arrays import Array, pad, positions
from preclin.core.cohort import Fate
from preclin.inference.contrasts import ALPHA
from preclin.inference.estimates import Estimates, sample_moments
from preclin.models.survival import ROUNDING
from preclin.tumours.curves import value_on
from preclin.tumours.events import time_to_multiple
from preclin.tumours.outcomes import harmed
from preclin.tumours.responses import UNCLASSED, mrecist_class

PROGRESSION = 2.0  # times the first reading


@dataclass(frozen=True)
class ModelResponses:
    """Arrays are (models, arms), with NaN where nothing is known.

    Attributes
    ----------
    ratio, day
        T/C, and the days after the start on which it was read.
    average, mrecist
        The best average response, and the place in `MRECIST`.
    time, progressed
        Days until the tumour doubled or was removed for size, or its mouse died; or until last read.
    hazard : (subgroups, arms)
        The ratio of the hazard of progression to the control's.
    """

    mice: Array
    ratio: Array
    day: Array
    average: Array
    mrecist: Array
    time: Array
    progressed: Array
    hazard: Estimates

    @classmethod
    def of(cls, study: TrialStudy, paired: PairedEffects | None) -> "ModelResponses":
        found = study.responses
        best, average = (
            middle(by_model(study, np.where(found.mrecist == UNCLASSED, np.nan, values)))
            for values in (found.best, found.average)
        )
        mice = np.isfinite(by_model(study, study.follow_up.last)).sum(axis=-1)
        ratio, day = _ratios(study, paired) if paired else (mice * np.nan,) * 2
        (time, event), grade = _progression(study), mrecist_class(best, average)
        return cls(
            mice, ratio, day, average, grade, time, event, _hazard_ratios(study, time, event)
        )


def by_model(study: TrialStudy, values: Array) -> Array:
    """From (mice,) to (models, arms, their mice)."""
    model, arm = study.follow_up.model, study.mice.arm
    return pad(values, model, arm, positions(model * len(study.arms) + arm))


def middle(values: Array) -> Array:
    """The median of the known values on the last axis."""
    n = np.isfinite(values).sum(axis=-1, keepdims=True)
    places = np.concatenate([(n - 1) // 2, n // 2], axis=-1)
    return np.take_along_axis(np.sort(values), places, -1).mean(axis=-1)


def _ratios(study: TrialStudy, paired: PairedEffects) -> tuple[Array, Array]:
    """On the verdict's last day, or before either side lost half of its mice or one for size."""
    mice, left, control = study.mice, study.follow_up, [study.control]
    day = mice.day - (mice.last_day - left.last)[:, None]
    for_size = by_model(study, np.where(left.fate == Fate.SIZE, left.last, np.nan))
    whole = np.fmin(np.fmin.reduce(for_size, axis=-1), middle(by_model(study, left.last)))
    end = np.minimum(paired.end[0, study.layout.subgroup, WHOLE], whole)
    end = np.minimum(end, whole[:, control])
    end[(end <= 0) | (np.arange(len(study.arms)) == control)] = np.nan
    growth = np.log(mice.floored / mice.floored[:, :1])
    treated = by_model(study, value_on(day, growth, end[left.model, mice.arm, None])[:, 0])
    own = mice.arm == control
    model = left.model[own]
    controls = np.full((*end.shape, treated.shape[-1]), np.nan)
    controls[model, :, positions(model)] = value_on(day[own], growth[own], end[model])
    ratio = np.exp(sample_moments(treated)[0] - sample_moments(controls)[0])
    return ratio, np.where(np.isfinite(ratio), end, np.nan)


def _progression(study: TrialStudy) -> tuple[Array, Array]:
    """The Kaplan-Meier median of a model's mice, or else the last day on which one was read."""
    time, doubled = time_to_multiple(study.mice, PROGRESSION)
    event = doubled | harmed(study.mice) | (study.follow_up.fate == Fate.SIZE)
    time, event = by_model(study, time), by_model(study, event & np.isfinite(time)) == 1
    order = np.lexsort((~event, time))
    time, event = (np.take_along_axis(values, order, -1) for values in (time, event))
    at_risk = np.isfinite(time).sum(axis=-1, keepdims=True) - np.arange(time.shape[-1])
    survival = np.cumprod(1 - event / np.maximum(at_risk, 1), axis=-1)
    halved, under = (
        np.fmin.reduce(np.where(survival < 0.5 + sign * ROUNDING, time, np.nan), axis=-1)
        for sign in (1, -1)
    )
    median = (halved + np.fmax(under, halved)) / 2
    return np.fmin(median, np.fmax.reduce(time, axis=-1)), np.isfinite(median)


def _hazard_ratios(study: TrialStudy, time: Array, progressed: Array) -> Estimates:
    """Cox's, with a stratum for each model: how often the arm progressed first, over the control.

    Those counts are binomial, which gives an exact test and interval.
    """
    control = [study.control]
    sides = (time, progressed), (time[:, control], progressed[:, control])
    member = study.layout.subgroup == np.arange(len(study.subgroups))[:, None]
    own, other = (
        member * 1.0 @ (event & ((day < later) | ((day == later) & ~also)))
        for (day, event), (later, also) in (sides, sides[::-1])
    )
    own[own + other == 0] = np.nan
    lower, upper = (
        np.where(a == 0, 0, special.betaincinv(a, b + 1, ALPHA / 2))
        for a, b in ((own, other), (other, own))
    )
    p = np.minimum(2 * special.betainc(np.maximum(own, other), np.minimum(own, other) + 1, 0.5), 1)
    with np.errstate(divide="ignore"):
        ratio = Estimates.of(own / other, lower=lower / (1 - lower), upper=1 / upper - 1, p=p)
    holm = Estimates.of(0.0, p=p.ravel()).adjusted("holm").p_adjusted.reshape(p.shape)
    return replace(ratio, p_adjusted=holm).where(np.isfinite(p))
