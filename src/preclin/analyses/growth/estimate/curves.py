"""Fit the arms' curves and compare them, in a batch of studies."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from preclin.analyses.growth.estimate.scale import Scale
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthBatch
from preclin.core.arrays import Array, distinct
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.inference.contrasts import Family
from preclin.inference.estimates import Estimates
from preclin.models.gompertz import fit_gompertz
from preclin.models.growth_curves import GrowthFit, GrowthModel, fit_growth
from preclin.models.mixed import small_sample
from preclin.numerics import bases
from preclin.presentation.wording import count
from preclin.tumours.coverage import Coverage

SMALL_SAMPLE: dict[str, Callable[[small_sample.Animals], Any]] = {
    "moderated": small_sample.Moderated.of,
    "kenward-roger": small_sample.KenwardRoger.of,
    "cr2": small_sample.ClusterRobust.of,
}


@dataclass(frozen=True)
class Summary:
    """Weighted sums of the arms' summaries. One that the data do not reach is NaN."""

    weights: Array  # (contrasts, arms)
    window: Array  # (replicates, contrasts, 2)
    values: Estimates


@dataclass(frozen=True)
class FittedCurves:
    """The arms' curves, and the days over which they are summarised.

    `errors` names the method for variances and df. `lines_on(start, end)` fits one study's straight
    lines again, to those days alone.
    """

    scale: Scale
    fit: GrowthFit
    curve: str
    errors: str
    coverage: Coverage
    lines_on: Callable[[float, float], "FittedCurves | None"] | None = None

    @cached_property
    def animals(self) -> small_sample.Animals:
        return self.fit.animals()

    @cached_property
    def _small_sample(self) -> Callable[[Array], tuple[Array, Array]]:
        return SMALL_SAMPLE[self.errors](self.animals)

    def linear(self, weights: Array, columns: Array) -> Array:
        """The estimate, SE and df of weighted sums over arms of columns·coefficients."""
        rows = weights[:, :, None] * columns[:, :, None]
        plain = small_sample.model_variance(self.fit.covariance, rows)
        variance, df = plain, np.full_like(plain, np.inf)
        if self.errors in SMALL_SAMPLE:
            with np.errstate(divide="ignore", invalid="ignore"):
                variance, df = self._small_sample(rows)
        size = self.fit.mixed.solution.scale[:, None] * np.vecdot(columns, columns)
        reached = (variance > 0) & (plain < 1e6 * size) & self.fit.usable[:, None]
        estimate = (rows * self.fit.coefficients[:, None]).sum(axis=(2, 3))
        estimate, variance, df = np.where(reached, [estimate, variance, df], np.nan)
        return np.array([estimate, np.sqrt(variance), df])

    def _columns(self, quantity: str, window: Array) -> Array:
        windows, which = distinct(window.reshape(-1, 2))
        start, end = windows.T
        columns = self.fit.model.summary(quantity, start, np.where(end > start, end, start + 1))
        return (columns * (end > start)[:, None])[which.reshape(window.shape[:2])]

    def rows(self, quantity: str, summary: Summary) -> Array:
        """(replicates, contrasts, arms, columns): a summary in terms of the coefficients."""
        return summary.weights[:, :, None] * self._columns(quantity, summary.window)[:, :, None]

    def summarise(self, quantity: str, weights: Array) -> Summary:
        window = self.coverage.windows(weights)
        values = self.linear(weights, self._columns(quantity, window))
        # A line has one slope, so over fewer days it would still be that of the whole window.
        shorter = (window[0] != self.coverage.window[0]).any(axis=1) & np.isfinite(values[0, 0])
        for i in np.flatnonzero(shorter) if self.lines_on else ():
            lines = self.lines_on and self.lines_on(*window[0, i])
            own = lines.summarise(quantity, weights[[i]]).values if lines else None
            values[..., [i]] = (own.estimate, own.se, own.df) if own else np.nan
        return Summary(weights, window, Estimates.wald(*values))

    def covariance(self, quantity: str, contrasts: Summary, arms: Summary) -> Array:
        """Of the contrasts: the model's, with each arm widened as its own SE was."""
        plain = small_sample.model_variance(self.fit.covariance, self.rows(quantity, arms))
        widening = np.nan_to_num(arms.values.se / np.sqrt(np.fmax(plain, 1e-300)), nan=1)
        rows = self.rows(quantity, contrasts) * widening[:, None, :, None]
        rows = rows.reshape(*rows.shape[:2], -1)
        covariance = np.nan_to_num(rows @ self.fit.covariance @ rows.mT)
        reached = np.isfinite(contrasts.values.se)[..., None]
        return np.where(reached & reached.mT, covariance, np.eye(len(contrasts.weights)))


@dataclass(frozen=True)
class Comparison:
    """One quantity: each arm's own value, and a family of contrasts if there are two arms."""

    quantity: str
    curves: FittedCurves
    arms: Summary
    contrasts: Summary | None
    family_name: str
    seed: int

    @cached_property
    def covariance(self) -> Array:
        assert self.contrasts is not None
        return self.curves.covariance(self.quantity, self.contrasts, self.arms)

    def family_of(self, members: list[int] | slice) -> Family:
        covariance = self.covariance[:, members][:, :, members]
        independent = self.family_name == "identity" and not self.curves.fit.model.shared_baseline
        if self.family_name == "dunnett" or independent or covariance.shape[-1] == 1:
            return Family.dunnett(covariance)
        return Family.general(covariance, np.random.default_rng(self.seed))

    @cached_property
    def family(self) -> Family:
        return self.family_of(slice(None))

    @property
    def tested(self) -> Estimates:
        """The contrasts with their single-step p-values, and intervals for one at a time."""
        assert self.contrasts is not None
        return self.contrasts.values.tested_together(self.family)


def compare(
    curves: FittedCurves, study: GrowthBatch, options: Options, quantity: str | None = None
) -> Comparison:
    """By default eGaIT, or the slope of straight lines."""
    quantity = quantity or ("slope" if curves.curve == "linear" else "egait")
    each = np.eye(len(study.arms))
    arms = curves.summarise(quantity, each)
    contrasts: Summary | None = arms
    if options.contrasts != "identity":
        compared = study.compared(options.contrasts)
        weights = np.array([each[arm] - each[versus] for arm, versus in compared])
        contrasts = curves.summarise(quantity, weights) if compared else None
    return Comparison(quantity, curves, arms, contrasts, options.contrasts, options.seed)


def fit_curves(study: GrowthBatch, options: Options) -> FittedCurves:
    scale = Scale.of(study.volume, options)
    coverage, y = Coverage.of(study.day, study.control, options.window), scale.forward(study.volume)
    if options.published and not options.window:
        coverage = coverage.whole()
    if options.curve == "linear":  # a line takes no notice of the window, so it sees no other days
        start, end = coverage.window.T.reshape(2, -1, 1, 1, 1, 1)
        y = np.where((study.day >= start) & (study.day <= end), y, np.nan)
    days = np.unique(study.day[np.isfinite(y)])
    if len(days) < 2:
        raise InputError(f"{mention('window')} holds readings of fewer than two days. Widen it.")
    curve, basis = _basis(days, options)
    plain = options.published
    # The arms are alike on the first day alone, which straight lines may not see.
    sees_start = options.curve != "linear" or bool(days[0] == np.nanmin(study.day))
    model = GrowthModel(
        basis,
        days[0],
        days[-1],
        walk=len(days) > 2 and (not plain if options.walk is None else options.walk),
        shared_baseline=options.randomised and sees_start,
        shared_smoothing=(options.smoothing or ("separate" if plain else "shared")) == "shared",
        first_day_weight=options.first_day_weight,
    )
    fit = (fit_gompertz if curve == "gompertz" else fit_growth)(model, study.day, y)
    errors = options.errors or ("model" if plain else "moderated")

    @cache
    def lines_on(start: float, end: float) -> FittedCurves | None:
        if ((days >= start) & (days <= end)).sum() < 2:
            return None
        return fit_curves(study, replace(options, window=(start, end)))

    refit = lines_on if options.curve == "linear" and len(y) == 1 else None
    return FittedCurves(scale, fit, curve, errors, coverage, refit)


def _basis(days: Array, options: Options) -> tuple[str, bases.Basis]:
    """The chosen curve, or the nearest that so few days can carry."""
    span = days[-1] - days[0]
    if options.curve == "linear" or len(days) == 2:
        return "linear", bases.polynomial(1)
    if options.curve == "gompertz":
        return "gompertz", bases.gompertz(0)  # the fit finds the rate
    if options.curve == "polynomial":
        return "polynomial", bases.polynomial(min(options.degree, len(days) - 1))
    if options.curve == "spline" and len(days) > 3:
        size = min(options.basis_size, len(days))
        return "spline", bases.thin_plate((days - days[0]) / span, size)
    breaks = np.unique(options.breaks or np.median(days))
    inner = breaks[(breaks > days[0]) & (breaks < days[-1])]
    if not inner.size or len(inner) > len(days) - 2:
        raise InputError(
            f"{mention('breaks')} needs up to {count(len(days) - 2, 'day')} between day {days[0]:g} "
            f"and {days[-1]:g}."
        )
    return "piecewise", bases.piecewise((inner - days[0]) / span)
