"""A curve for each arm, with animals that scatter around it (Forrest et al. 2020)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from preclin.core.arrays import Array
from preclin.models.mixed import Correlated, Curves, Fit, Level, MixedModel, Smoothing, fit
from preclin.models.mixed.small_sample import Animals
from preclin.numerics.bases import Basis

LINE = slice(0, 2)
ANIMAL_EFFECTS = Correlated(LINE, spread=(1.0, 2.0))
UNDERSMOOTHING = 3.0  # what a shared spline variance is multiplied by
SIMPSON = np.array([1, *[4, 2] * 11, 4, 1]) / 72  # 25 points over a unit interval


@dataclass(frozen=True)
class GrowthModel:
    """The shape of the model. Its basis spans the days from `first_day` to `last_day`."""

    basis: Basis
    first_day: float
    last_day: float
    walk: bool = False
    shared_baseline: bool = False
    first_day_weight: float = 1.0
    shared_smoothing: bool = False
    slowing: float | None = None  # of a Gompertz basis, over the whole span

    @property
    def span(self) -> float:
        return self.last_day - self.first_day

    def time(self, day: Array) -> Array:
        return (day - self.first_day) / self.span

    def at(self, day: Array) -> Array:
        """The rows that give the curve's height on these days."""
        return self.basis(self.time(day))

    def summary(self, quantity: str, start: Array, end: Array) -> Array:
        """The rows that give a summary of the curve between two days.

        eDOT is the average rate, and eGaIT the steady rate with the same area under the curve.
        Both are the slope of a straight line.
        """
        length, first = (end - start)[..., None], self.at(start)
        if quantity in ("edot", "slope"):
            return (self.at(end) - first) / length
        mean = SIMPSON @ self.at(np.linspace(start, end, len(SIMPSON), axis=-1))
        return {
            "egait": 2 * (mean - first) / length,
            "area_gain": (mean - first) * length,
            "area_mean_gain": mean - first,
            "area_total": mean * length,
            "area_mean": mean,
        }[quantity]


@dataclass(frozen=True)
class GrowthFit:
    """The arms' curves in each replicate.

    Attributes
    ----------
    day, y : (replicates, arms, mice, tumours, readings)
        The data, with NaN in `y` where there is no reading.
    coefficients : (replicates, arms, columns)
    covariance : (replicates, arms × columns, arms × columns)
        Bayesian, given the variance parameters.
    """

    model: GrowthModel
    day: Array
    y: Array
    design: Array
    mixed: Fit
    coefficients: Array
    covariance: Array

    @property
    def criterion(self) -> Array:
        """−2 restricted log-likelihood, with slopes per day."""
        slopes = self.coefficients.shape[1]
        return self.mixed.optimum.value + 2 * slopes * np.log(self.model.span)

    @property
    def usable(self) -> Array:
        """False where the readings lie exactly on the curves, and so give no error."""
        scale = self.mixed.solution.scale
        return np.isfinite(self.criterion) & (scale > 1e-9 * np.nanvar(self.y, axis=(1, 2, 3, 4)))

    @property
    def residual(self) -> Array:
        """Each reading less its arm's curve."""
        return self.y - np.vecdot(self.design, self.coefficients[:, :, None, None, None])

    def variances(self) -> Array:
        """(replicates, parameters), with time on [0, 1].

        Of the noise, a tumour's baseline, its slope, their covariance; then the walk's variance
        and the same three for a mouse, where the model has them.
        """
        noise, walk = self.mixed.error_variances()
        lines = [self.mixed.effect_covariance()]
        if self.y.shape[3] > 1:
            lines.append(self.mixed.effect_covariance(0))
        tumour, *mouse = (line[:, 0, [0, 1, 0], [0, 1, 1]] for line in lines)
        return np.column_stack([noise, tumour, *[walk] * self.model.walk, *mouse])

    def kernels(self, design: Array) -> Array:
        """What each of `variances` adds to the covariance of the readings of mice with this design."""
        one, t = design[..., :1], design[..., 1:2]
        noise = one / _weights(self.model, t)
        crossed = one * t.mT
        line = [one * one.mT, t * t.mT, crossed + crossed.mT]
        own = [*line, np.minimum(t, t.mT)] if self.model.walk else line
        tumours, readings = self.y.shape[3:]
        if tumours > 1:
            same_tumour = np.kron(np.eye(tumours), np.ones((readings, readings)))
            own = [*(kernel * same_tumour for kernel in own), *line]
        return np.stack([noise * np.eye(design.shape[1]), *own], axis=1)

    def animals(self) -> Animals:
        """The fit mouse by mouse, for small-sample errors and residual checks."""
        seen, shape = np.isfinite(self.y), self.y.shape[:3]
        design = (self.design * seen[..., None]).reshape(*shape, -1, self.design.shape[-1])
        residual = np.where(seen, self.residual, 0).reshape(*shape, -1)
        variances, covariance, failed = self.variances(), self.covariance.copy(), ~self.usable
        # LAPACK would stop the whole batch for one failed fit.
        variances[failed], covariance[failed] = np.eye(variances.shape[1])[0], 0
        return Animals.whiten(design, residual, self.kernels, variances, covariance)


def fit_growth(model: GrowthModel, day: Array, y: Array) -> GrowthFit:
    """Fit by REML. `y` is (replicates, arms, mice, tumours, readings), and `day` broadcasts."""
    day, arms = np.where(np.isfinite(day), day, model.first_day), y.shape[1]
    design = model.at(day)
    design = np.broadcast_to(design, (*y.shape, design.shape[-1]))
    mixed = mixed_model(model, design, day, y)
    starts = mixed.start[None]
    # An arm can have one optimum when straight and one when bent.
    if model.basis.penalised and not model.shared_smoothing and arms > 1:
        starts = np.vstack([starts, np.append(mixed.start[:-arms], np.full(arms, 0.5))])
    fitted = fit(mixed, starts, tolerance=1e-7)
    if model.basis.penalised and model.shared_smoothing:
        fitted = _undersmoothed(fitted)
    coefficients, covariance = arm_curves(fitted)
    coefficients[..., 0] += _centre(y).reshape(-1, 1)
    day = np.broadcast_to(day, y.shape)
    return GrowthFit(model, day, y, design, fitted, coefficients, covariance)


def mixed_model(model: GrowthModel, design: Array, day: Array, y: Array) -> MixedModel:
    """Of `y` less its mean. `design` has the shape of `y`, and then its columns."""
    count, arms, mice, tumours, readings = y.shape
    seen, time, columns = np.isfinite(y), model.time(day), design.shape[-1]
    rows = np.concatenate([design, (y - _centre(y))[..., None]], axis=-1)
    if model.first_day_weight != 1:
        rows *= np.sqrt(_weights(model, time))[..., None]
    shape = (
        (count, arms * mice, tumours, readings) if tumours > 1 else (count, arms, mice, readings)
    )
    walk = np.broadcast_to(time, y.shape).reshape(shape) if model.walk else None
    curves = Curves.of(rows.reshape(*shape, -1), seen.reshape(shape), ANIMAL_EFFECTS, walk)
    penalties = 1 if model.shared_smoothing else arms
    smoothing = Smoothing(slice(2, columns), penalties) if model.basis.penalised else None
    free = model.basis.free or range(columns)
    top = Level(smoothing, arms, _fixed_effects(arms, columns, free, model.shared_baseline))
    levels = (Level(ANIMAL_EFFECTS, mice), top) if tumours > 1 else (top,)
    return MixedModel(curves, levels, rank=_rank(design, seen, top))


def arm_curves(fitted: Fit) -> tuple[Array, Array]:
    """The arms' coefficients, and the covariance of them all."""
    by_arm = fitted.coefficients(len(fitted.model.levels) - 1)
    count, arms, columns = by_arm.mean.shape
    loading = by_arm.loading.reshape(count, arms * columns, -1)
    covariance = loading @ fitted.solution.covariance @ loading.mT
    blocks = np.einsum("rgigj->rgij", covariance.reshape(count, arms, columns, arms, columns))
    blocks += by_arm.own
    return by_arm.mean, covariance


def _centre(y: Array) -> Array:
    return np.nanmean(y, axis=(1, 2, 3, 4), keepdims=True)


def _undersmoothed(fitted: Fit) -> Fit:
    """Smooth less than REML would: one parameter suits the average arm, and flattens a sharp bend."""
    x = fitted.optimum.x.copy()
    x[:, -1] = np.arcsinh(np.sqrt(UNDERSMOOTHING) * np.sinh(x[:, -1]))
    with np.errstate(all="ignore"):
        solution = fitted.model.solve(x, fitted.solution.scale, fitted.solution.ascent)
    return Fit(fitted.model, replace(fitted.optimum, x=x), solution)


def _weights(model: GrowthModel, time: Array) -> Array:
    return np.where(time == 0, model.first_day_weight, 1.0)


def _fixed_effects(arms: int, columns: int, free: Sequence[int], shared_baseline: bool) -> Array:
    """Give each arm its `free` columns, or all but the baseline if that is shared."""
    effect = np.arange(arms * len(free)).reshape(arms, -1)
    if shared_baseline:
        effect[:, 0] = 0
        effect = np.unique(effect, return_inverse=True)[1].reshape(arms, -1)
    design = np.zeros((arms, columns + 1, effect.max() + 2))
    design[np.arange(arms)[:, None], free, effect] = 1
    design[:, -1, -1] = 1
    return design


def _rank(design: Array, seen: Array, top: Level) -> Array:
    """How many fixed effects the data reach: an arm may end before a break point."""
    rows = (design * seen[..., None]).reshape(*seen.shape[:2], -1, design.shape[-1])
    cross = np.zeros((*rows.shape[:2], rows.shape[-1] + 1, rows.shape[-1] + 1))
    cross[..., :-1, :-1] = rows.mT @ rows
    return np.linalg.matrix_rank(top.pool(cross)[:, 0], hermitian=True)
