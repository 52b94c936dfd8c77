"""The default method: lines whose scatter is a constant share of their height."""

from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.delay.estimate.comparison import CommonCurve, wide_doses, widened
from preclin.analyses.delay.estimate.cures import find_cures, regrowing
from preclin.analyses.delay.estimate.regression import Regression
from preclin.analyses.delay.prepare import SPARE_EVENTS, DelayBatch
from preclin.analyses.delay.prepare.lines import Lines
from preclin.core.arrays import Array
from preclin.inference.contrasts import ALPHA, two_sided_p
from preclin.inference.estimates import Estimates
from preclin.inference.profile import profile
from preclin.models.constant_cv import CVFit, best_log_likelihood, fit_constant_cv
from preclin.numerics.differences import Curve

FARTHEST = 1e4  # a slope or a ratio this many times its natural size counts as infinite


@dataclass(frozen=True)
class ConstantCV(Regression):
    """Censoring skews the likelihood, so slopes and their ratios then get profile intervals."""

    design: Array
    fit: CVFit

    @classmethod
    def of(cls, batch: DelayBatch, lines: Lines) -> "ConstantCV":
        design = lines.design(batch.dose)
        fit = fit_constant_cv(batch.times, design)
        df = np.where(fit.converged, fit.df, np.nan)
        return cls(batch, lines, fit.coefficients, fit.covariance, df, design, fit)

    def bounded(self, weights: Array) -> Array:
        return np.asarray(self.fit.bounded[:, weights != 0].all(axis=1))

    def against(self, smaller: Lines) -> Estimates:
        design = smaller.design(self.batch.dose)
        less = best_log_likelihood(self.batch.times, design, self.fit.cv, self.fit.means)
        return self._f_test(2 * (self.fit.log_likelihood - less), smaller)

    def contrast(self, weights: Array, simultaneous: bool = False) -> Estimates:
        wald, times = super().contrast(weights, simultaneous), self.batch.times
        found = replace(wald.where(self.bounded(weights)), df=self.df)
        if weights[: self.lines.intercepts].any() or self.lines.bent or times.event.all():
            return found

        def curve(values: Array, studies: Array) -> Array:
            return self._loss(np.tile(weights, (len(studies), 1)), values, studies)

        highest = self.batch.dose.max(axis=1)  # 0 if every dosed tumour was cured
        limit = FARTHEST * times.time.mean(axis=1) / np.where(highest > 0, highest, 1)
        start, scale = np.clip(wald.estimate, -limit, limit), np.fmin(wald.se, limit / 10)
        profiled = self._profiled(curve, start, scale, limit, 0.0, simultaneous)
        return self._where_censored(found, *profiled)

    def factor(self, kind: int) -> Estimates:
        """Searched as the angle between the two slopes, on which an infinite ratio is a point."""
        found = super().factor(kind)
        if self.batch.times.event.all():
            return found
        own, reference = self.lines.slope(kind), self.lines.slope(0)

        def curve(angles: Array, studies: Array) -> Array:
            return self._loss(own - np.tan(angles)[:, None] * reference, 0 * angles, studies)

        limit = np.full(len(self.df), np.arctan(FARTHEST))
        start = np.clip(np.arctan(np.nan_to_num(found.estimate)), -limit, limit)
        scale = np.fmax(np.arctan(found.upper) - np.arctan(found.lower), 1e-6) / 4
        *angles, p = self._profiled(curve, start, scale, limit, np.pi / 4, simultaneous=True)
        lower, upper = (np.where(np.isinf(a), a, np.tan(np.nan_to_num(a))) for a in angles)
        known = self.bounded(own + reference) | self.batch.times.event.all(axis=1)
        found = replace(found, estimate=np.where(known, found.estimate, np.nan))
        # A ratio to an infinite slope runs down to 0, and the search stops only close to it.
        lower[np.isnan(found.estimate) & (abs(lower) < 1 / FARTHEST)] = 0
        return self._where_censored(found, lower, upper, p)

    def _profiled(
        self, curve: Curve, start: Array, scale: Array, end: Array, null: float, simultaneous: bool
    ) -> tuple[Array, Array, Array]:
        """The bounds, sought as far as ±`end`, and the p-value of `null`."""
        cut, ends = np.nan_to_num(self.critical(simultaneous) ** 2, nan=1e9), (-end, end)
        found = profile(
            curve, start, scale=scale, limits=ends, threshold=cut, points=2, tolerance=1e-4
        )
        loss = curve(np.full(len(start), null), np.arange(len(start)))
        return found.lower, found.upper, two_sided_p(np.sqrt(loss), self.df)

    def _loss(self, weights: Array, values: Array, studies: Array) -> Array:
        """Twice the log-likelihood lost when a contrast, whose last weight is 1, is held at a value."""
        design, held = self.design[studies], np.flatnonzero(weights.any(axis=0))[-1]
        column = design[..., held]
        free = np.delete(design - column[..., None] * weights[:, None], held, axis=2)
        times, fit, offset = self.batch.times[studies], self.fit, column * values[:, None]
        less = best_log_likelihood(times, free, fit.cv[studies], fit.means[studies], offset)
        return np.maximum(2 * (fit.log_likelihood[studies] - less), 0)

    def _where_censored(self, wald: Estimates, *profiled: Array) -> Estimates:
        whole = self.batch.times.event.all(axis=1)
        lower, upper, p = np.where(whole, [wald.lower, wald.upper, wald.p], profiled)
        return replace(wald, lower=lower, upper=upper, p=p)

    def means(self, kind: int, doses: Array) -> Estimates:
        """A kind's mean times, (replicates, doses)."""
        return Estimates.wald(*self.fit.combined(self.lines.means(kind, doses)), self.df[:, None])

    def dose_ratio(self, kind: int) -> tuple[float, Estimates]:
        """For curves: a delay, and the reference's dose over this kind's to reach it. One study only.

        The delay is half of the lesser that the two kinds give at their highest doses.
        """
        lines, beta, pair = self.lines, self.coefficients[0], (0, kind)
        slopes = np.array([lines.slope(k) for k in pair])
        squares = np.array([lines.square(k) for k in pair])
        a, b = slopes @ beta, squares @ beta
        highest = np.array([self.batch.dose[0, lines.kind == k].max() for k in pair])
        delay = (a * highest + b * highest**2).min() / 2
        with np.errstate(all="ignore"):
            steepness = np.sqrt(a**2 + 4 * b * delay)
            doses = 2 * delay / (a + steepness)
            gradient = np.diff((slopes + doses[:, None] * squares) / steepness[:, None], axis=0)[0]
            margin = np.exp(self.critical(True) * np.sqrt(self._covariance(gradient, gradient)))
            known = (delay > 0) & self.bounded(slopes.sum(axis=0))
            ratio = np.where(known, doses[0] / doses[1], np.nan)
            lower, upper = ratio / margin, ratio * margin
        return delay, Estimates.of(ratio, df=self.df, lower=lower, upper=upper)


@dataclass(frozen=True)
class DefaultFit:
    """The `batch` with its cures found, and straight lines through the other tumours.

    `curvature` tests one square for all kinds. A square for each would also respond to chance
    differences between the kinds.
    """

    batch: DelayBatch
    straight: ConstantCV
    curvature: Estimates

    @classmethod
    def of(cls, batch: DelayBatch) -> "DefaultFit":
        batch = replace(batch, cure=1.0 * find_cures(batch))
        regrown, curves = regrowing(batch), batch.lines.curved(batch.dose[0])
        straight = ConstantCV.of(regrown, batch.lines)
        if not curves.bent:
            return cls(batch, straight, Estimates.of(straight.df * np.nan))
        test = ConstantCV.of(regrown, replace(curves, one_bend=True)).against(batch.lines)
        enough = batch.times.event.sum(axis=1) >= curves.size + SPARE_EVENTS
        return cls(batch, straight, test.where(enough))

    @property
    def curved(self) -> Array:
        return self.curvature.p < ALPHA

    @property
    def tested_straight(self) -> Array:
        """One kind with no cures is tested on its line, unless that would miss an early plateau."""
        batch = self.batch
        return (batch.lines.kinds == 1) & ~batch.cure.any(axis=1) & ~wide_doses(batch)

    def delay_per_dose(self, kind: int) -> Estimates:
        line, slope = self.straight, self.batch.lines.slope(kind)
        return widened(line.contrast(slope), line.fit, line.design, slope)

    def quadratic(self) -> ConstantCV:
        regrown = self.straight.batch
        return ConstantCV.of(regrown, regrown.lines.curved(regrown.dose[0]))

    def comparison(self, kind: int | None = None) -> CommonCurve:
        """Of all kinds, or of one with the reference alone, so that a third cannot bend their curve."""
        return CommonCurve.of(self.batch.with_reference(kind) if kind else self.batch, self.curved)
