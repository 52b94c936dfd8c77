"""The default verdict: each treated mouse against each control of its model, on the days they share.

A pair's effect is the least-squares slope of the difference of its two log volumes. Whatever the
two curves share, be it a bend or a plateau, drops out, and so does a difference at the start.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from preclin.analyses.trial.options import Options
from preclin.analyses.trial.prepare import TrialBatch
from preclin.core.arrays import Array, pad, positions
from preclin.inference.anova import Anova
from preclin.inference.contrasts import ALPHA
from preclin.inference.estimates import Estimates
from preclin.inference.robust import HuberMean
from preclin.tumours.coverage import Coverage
from preclin.tumours.curves import value_on
from preclin.tumours.limit import MANY_AT_LIMIT

EARLY, WHOLE = range(2)  # the windows
MOST_DAYS = 48  # on which the curves are compared
BRIEF = 1 / 3  # of its window: a pair that shares less is noisy, and weighs less


@dataclass(frozen=True)
class PairedEffects:
    """Per day, as (replicates, subgroups, windows, arms). Both windows begin on the first day.

    Attributes
    ----------
    effects
        With separate intervals, and p-values adjusted over the whole trial.
    end
        Each window's last day.
    floored
        Whether so many readings were too small to measure that a rate is a bound.
    models
        How many share the comparison.
    by_model, distance : (replicates, models, windows, arms)
        Each model's own effect, and how many SDs that lies from its subgroup's.
    """

    effects: Estimates
    end: Array
    floored: Array
    models: Array
    by_model: Estimates
    distance: Array

    @property
    def adjusted(self) -> Estimates:
        """With each interval at the level of its test, so that the two never disagree."""
        found = self.effects
        share = np.maximum(found.p, 1e-300) / np.maximum(found.p_adjusted, 1e-300)
        wide = Estimates.wald(found.estimate, found.se, found.df, ALPHA * share)
        return replace(wide, p_adjusted=found.p_adjusted)


def paired_effects(batch: TrialBatch, options: Options) -> PairedEffects:
    limit, y = batch.log_volume(options)
    days, end, own_end, curves, controls = _curves(batch, y, options)
    subgroup, is_control = batch.layout.subgroup, batch.layout.arm == batch.control
    floored = _floored(batch, curves, limit)
    curves[:, is_control] = np.nan
    cells, shares, counted = _compare(curves, controls, days, own_end)
    if batch.cage is not None:
        cells = _among_cages(cells, shares, counted, batch.cage, is_control.argmax(axis=1), own_end)

    differences = _by_arm(batch, cells.estimate).swapaxes(3, 4)
    robust = HuberMean.of(differences)
    if batch.has_models:
        found, residuals = robust.mean, robust.residuals
    else:
        found = Estimates(*(_by_arm(batch, a)[:, :, :, 0] for a in vars(cells).values()))
        residuals = _by_arm(batch, np.concatenate([*shares], axis=-1))[:, :, :, 0]
    found = replace(found, p_adjusted=_adjusted(found.p, residuals))
    models = subgroup, slice(None), slice(None), positions(subgroup)
    by_model, distance = (
        np.moveaxis(values[:, *models], 0, 1).mT for values in (differences, robust.distance)
    )
    return PairedEffects(
        Estimates(*(array.mT for array in vars(found).values())),
        end,
        floored,
        np.isfinite(differences).sum(axis=-1).mT,
        _with_pooled_errors(by_model, cells),
        distance,
    )


def running_effects(batch: TrialBatch, options: Options) -> Array:
    """(arms, models, days) of one trial: each model's effect up to each day of the whole window.

    It is NaN once the model's arm or its controls have lost over half of their tumours, or their
    largest, which is the one that is removed for size.
    """
    days, _, _, *sides = _curves(batch, batch.log_volume(options)[1], options)
    treated, controls = (side[0, :, :, -1] for side in sides)
    treated[batch.layout.arm == batch.control] = np.nan
    slopes = np.full((*treated.shape[:2], len(days)), np.nan)
    for last in range(1, len(days)):
        own, other, until = (values[..., : last + 1] for values in (treated, controls, days))
        slopes[..., last] = _compare(own, other, until, days[last])[0].estimate
    for side in (treated, controls):
        left = np.isfinite(side).sum(axis=(2, 3))
        largest = side == np.fmax.reduce(side, axis=(2, 3), keepdims=True)
        lost = (largest[..., :-1] & np.isnan(side[..., 1:])).any(axis=(2, 3)).cumsum(axis=-1) > 0
        slopes[..., 1:] = np.where(
            lost | (2 * left < left[..., :1])[..., 1:], np.nan, slopes[..., 1:]
        )
    model, slot = np.nonzero(batch.layout.arm >= 0)
    return pad(slopes[model, slot], batch.layout.arm[model, slot], model)


def _curves(batch: TrialBatch, y: Array, options: Options) -> tuple[Array, ...]:
    """The days; the windows' ends, by subgroup and by model; every arm's curves, and its controls'.

    Curves are (replicates, models, slots, windows, mice, tumours, days).
    """
    day = np.where(np.isfinite(y), batch.day, np.nan)
    days, end = _windows(batch, day, options)
    subgroup, arm = batch.layout.subgroup, batch.layout.arm
    curves = value_on(day, y, np.broadcast_to(days, (*y.shape[:-1], len(days))))[:, :, :, None]
    own_end, is_control = end.mT[:, subgroup[:, None], arm], arm == batch.control
    controls = curves[:, np.arange(len(arm)), is_control.argmax(axis=1), None]
    controls[:, ~is_control.any(axis=1)] = np.nan
    curves = np.where(days <= own_end[..., None, None, None], curves, np.nan)
    return days, end, own_end, curves, controls


def _by_arm(batch: TrialBatch, values: Array) -> Array:
    """From (replicates, models, slots, …) to (replicates, subgroups, arms, their models, …)."""
    subgroup, (model, slot) = batch.layout.subgroup, np.nonzero(batch.layout.arm >= 0)
    place = subgroup[model], batch.layout.arm[model, slot], positions(subgroup)[model]
    return np.moveaxis(pad(values[:, model, slot].swapaxes(0, 1), *place), 3, 0)


def _windows(batch: TrialBatch, day: Array, options: Options) -> tuple[Array, Array]:
    """The days to compare on, and where each window ends among them (NaN if it is not tested).

    The whole window lasts while an arm and the control both have half of their mice.
    """
    ends = np.stack([f.reduce(day, axis=(4, 5)) for f in (np.fmin, np.fmax)], axis=-1)
    ends = _by_arm(batch, ends)
    covered = Coverage.of(ends.reshape(-1, len(batch.arms), np.prod(ends.shape[3:5]), 2), 0).covered
    last = covered[..., 1].reshape(ends.shape[:3])
    whole = np.minimum(last, last[..., [batch.control]])
    days = np.unique(batch.day[batch.day <= np.fmax.reduce(whole, axis=None)])
    if len(days) > MOST_DAYS:
        days = np.unique(np.quantile(days, np.linspace(0, 1, MOST_DAYS), method="nearest"))
    early = whole / 2 if options.change_rule == "auto" else options.change_day - batch.origin
    wanted = np.stack([np.where(early < whole, early, np.nan), whole], axis=2)
    count = (days <= wanted[..., None] + 1e-9).sum(axis=-1)
    return days, np.where(count >= np.array([[3], [2]]), days[count - 1], np.nan)


def _floored(batch: TrialBatch, curves: Array, limit: Array) -> Array:
    small = (np.exp(curves.T) <= (1 + 1e-9) * limit).T
    low, readings = (
        np.nansum(_by_arm(batch, flags[..., 1:].sum(axis=(4, 5, 6))), axis=3).mT
        for flags in (small, np.isfinite(curves))
    )
    return low >= np.maximum(MANY_AT_LIMIT * readings, 1)


def _compare(
    treated: Array, control: Array, days: Array, end: Array
) -> tuple[Estimates, Array, Array]:
    """The mean slope of all pairs of curves (…, mice, tumours, days), with Welch's errors.

    Also each mouse's share of that mean's departure, and whether it counts: (2, …, mice), for the
    treated and the controls.
    """
    (mice, tumours), shape = treated.shape[-3:-1], treated.shape[:-3]
    # A pair's sums over its shared days are matrix products.
    curves = [y.reshape(*y.shape[:-3], mice * tumours, -1) for y in (treated, control)]
    (a, b), (in_a, in_b) = map(np.nan_to_num, curves), (np.isfinite(y) * 1.0 for y in curves)
    n, time, square = ((in_a * days**power) @ in_b.mT for power in range(3))
    gap, product = ((a * w) @ in_b.mT - (in_a * w) @ b.mT for w in (1, days))
    spread = np.where(n > 1, n * square - time**2, np.nan)
    slope = np.nan_to_num((n * product - time * gap) / spread)
    # Days that are spread evenly over a span have a variance of span² / 12.
    weight = np.nan_to_num(np.minimum(12 * spread / (n * BRIEF * end[..., None, None]) ** 2, 1))
    total = weight.sum(axis=(-2, -1), keepdims=True)
    weight /= np.where(total > 0, total, np.nan)
    mean = (weight * slope).sum(axis=(-2, -1), keepdims=True)
    pairs = (*shape, mice, tumours, mice, tumours)
    departure, weight = (weight * (slope - mean)).reshape(pairs), weight.reshape(pairs)
    sides = (-3, -2, -1), (-4, -3, -1)
    shares = np.stack([departure.sum(axis=side) for side in sides])
    counted = np.stack([weight.sum(axis=side) > 0 for side in sides])
    size = counted.sum(axis=-1)
    df = np.where(size > 1, size - 1, np.nan)
    parts = np.vecdot(shares, shares) * size / df
    variance = np.where(parts.sum(axis=0) > 0, parts.sum(axis=0), np.nan)
    df = variance**2 / (parts**2 / df).sum(axis=0)
    return Estimates.wald(mean[..., 0, 0], np.sqrt(variance), df), shares, counted


def _among_cages(
    cells: Estimates, shares: Array, counted: Array, cage: Array, control: Array, end: Array
) -> Estimates:
    """The cells again, with cages as a random effect. `control` is each model's slot of that arm.

    A mouse's share, times the size of its arm, stands for its own slope less its arm's mean.
    """
    slopes = np.where(counted, shares * counted.sum(axis=-1, keepdims=True), np.nan)
    values = np.stack([cells.estimate[..., None] + slopes[0], -slopes[1]], axis=-2)
    model, slot, window = np.indices(end.shape[1:]).reshape(3, -1, 1)
    cages = cage[model, np.c_[slot, control[model]]]
    anova = Anova.of(values.reshape(-1, *cages.shape, 1), np.array([1, -1]), 0 * cages, cages)
    # A model's other arms show more of the spread, if they were compared over the same days.
    last = end.reshape(len(end), -1, 1)
    lenders = (model == model.T) & (slot != slot.T) & (window == window.T) & (last == last.mT)
    found = anova.tested(lenders * 1.0)
    # Cages add no error if each arm has one, or if each holds every arm.
    caged = anova.has_cage_error.reshape(end.shape)
    se = np.where(caged, found.se.reshape(end.shape), cells.se)
    df = np.where(caged, found.df.reshape(end.shape), cells.df)
    return Estimates.wald(cells.estimate, se, df)


def _adjusted(p: Array, residuals: Array) -> Array:
    """For (replicates, subgroups, arms, windows): first over the windows, then over all the rest."""
    early, whole = np.moveaxis(residuals, 3, 0)
    with np.errstate(all="ignore"):
        link = np.vecdot(early, whole) / np.sqrt(np.vecdot(early, early) * np.vecdot(whole, whole))
    link = np.where(np.isfinite(p).all(axis=-1), np.minimum(abs(link), 1), 1)[..., None]
    # The chance that either of two correlated normal scores is this far out (Owen 1956).
    z, angle = -special.ndtri(p / 2), np.sqrt((1 - link) / (1 + link)) + 1e-12
    either = np.clip(4 * (special.owens_t(z, angle) + special.owens_t(z, 1 / angle)), p, 2 * p)
    least = np.maximum(np.fmin.reduce(either, axis=-1), 1e-300)
    family = Estimates.of(0.0, p=least.reshape(len(p), -1)).adjusted("hommel").p_adjusted
    return np.minimum(either * (family.reshape(least.shape) / least)[..., None], 1)


def _with_pooled_errors(by_model: Array, cells: Estimates) -> Estimates:
    """A model has too few mice for an error of its own, so each takes the trial's typical one."""
    known = np.isfinite(cells.se)
    total, df = (np.nansum(values, axis=(1, 2)) for values in (cells.se**2, cells.df))
    se = np.sqrt(total / np.where(df > 0, known.sum(axis=(1, 2)), np.nan))
    return Estimates.wald(by_model, se[:, None, :, None], df[:, None, :, None])
