"""The regressions on dose: what all three share, and the paper's two."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from preclin.analyses.delay.prepare import DelayBatch
from preclin.analyses.delay.prepare.lines import Lines
from preclin.core.arrays import Array
from preclin.inference.contrasts import Family, t_critical
from preclin.inference.estimates import Estimates
from preclin.inference.ratios import fieller
from preclin.models.cox import CoxFit, RiskSets, fit_cox
from preclin.numerics.linalg import inverse_and_logdet


@dataclass(frozen=True)
class Regression(ABC):
    """`coefficients` are (replicates, columns) in the order of `lines`; `df` is (replicates,)."""

    batch: DelayBatch
    lines: Lines
    coefficients: Array
    covariance: Array
    df: Array

    @abstractmethod
    def against(self, smaller: Lines) -> Estimates:
        """The F or χ² of the terms that a smaller model lacks."""

    def test(self) -> Estimates:
        """That every kind lies on the reference's line; for one kind, of no effect."""
        return self.against(self.lines.null(self.batch.dose[0]))

    def _f_test(self, gain: Array, smaller: Lines) -> Estimates:
        terms = self.lines.size - smaller.size or np.nan
        statistic = np.maximum(gain, 0) / terms
        return Estimates.of(statistic, df=self.df, p=special.fdtrc(terms, self.df, statistic))

    def _covariance(self, first: Array, second: Array) -> Array:
        return self.covariance @ first @ second

    def critical(self, simultaneous: bool = False) -> Array:
        """SEs to a 95% limit: of one value, or of all the kinds against the reference at once."""
        lines = self.lines
        if not simultaneous or lines.kinds < 3:
            return t_critical(self.df)
        pick = lines.slope if lines.sloped else lines.intercept
        weights = np.array([pick(kind) - pick(0) for kind in range(1, lines.kinds)])
        covariance = weights @ self.covariance @ weights.T
        usable = (np.einsum("rii->ri", covariance) > 0).all(axis=1)[:, None, None]
        family = Family.dunnett(np.where(usable, covariance, np.eye(len(weights))))
        return family.critical(self.df[:, None])[:, 0]

    def contrast(self, weights: Array, simultaneous: bool = False) -> Estimates:
        estimate, variance = self.coefficients @ weights, self._covariance(weights, weights)
        se = np.sqrt(np.where(variance > 0, variance, np.nan))
        found, margin = Estimates.wald(estimate, se, self.df), self.critical(simultaneous) * se
        return replace(found, lower=estimate - margin, upper=estimate + margin)

    def factor(self, kind: int) -> Estimates:
        """A kind's slope over the reference's, with Fieller's interval and the p-value for 1."""
        own, reference = self.lines.slope(kind), self.lines.slope(0)
        top, bottom = self.coefficients @ own, self.coefficients @ reference
        cross = self._covariance(own, reference)
        variances = self._covariance(own, own), cross, self._covariance(reference, reference)
        lower, upper = fieller(top, bottom, variances, self.critical(simultaneous=True))
        ratio = top / np.where(bottom != 0, bottom, np.nan)
        p = Regression.contrast(self, own - reference).p
        return Estimates.of(ratio, df=self.df, lower=lower, upper=upper, p=p)


@dataclass(frozen=True)
class LeastSquares(Regression):
    """NaN for a study with a censored animal. `squares` is the residual sum of squares."""

    squares: Array

    @classmethod
    def of(cls, batch: DelayBatch) -> "LeastSquares":
        lines, times, design = batch.lines, batch.times, batch.lines.design(batch.dose)
        time = np.where(times.event.all(axis=1, keepdims=True), times.time, np.nan)
        with np.errstate(all="ignore"):
            inverse = inverse_and_logdet(design.mT @ design)[0]
        coefficients = (inverse @ (design.mT @ time[..., None]))[..., 0]
        residual = time - (design @ coefficients[..., None])[..., 0]
        squares, spare = np.vecdot(residual, residual), time.shape[1] - lines.size
        df = np.full(len(time), spare if spare > 0 else np.nan)
        return cls(batch, lines, coefficients, inverse * (squares / df)[:, None, None], df, squares)

    @property
    def r_squared(self) -> Estimates:
        time = self.batch.times.time
        total = time.shape[1] * time.var(axis=1)
        return Estimates.of(1 - self.squares / np.where(total > 0, total, np.nan))

    def against(self, smaller: Lines) -> Estimates:
        with np.errstate(all="ignore"):
            gain = (
                self.of(replace(self.batch, lines=smaller)).squares / self.squares - 1
            ) * self.df
        return self._f_test(gain, smaller)


@dataclass(frozen=True)
class Cox(Regression):
    """The reference's intercept is the baseline hazard, so its coefficient is fixed at 0."""

    sets: RiskSets
    fit: CoxFit

    @classmethod
    def of(cls, batch: DelayBatch, ties: str = "efron") -> "Cox":
        sets = RiskSets.of(batch.times.time, batch.times.event, ties == "efron")
        fit = fit_cox(sets, batch.lines.design(batch.dose)[..., 1:])
        coefficients = np.pad(fit.coefficients, ((0, 0), (1, 0)))
        covariance = np.pad(fit.covariance, ((0, 0), (1, 0), (1, 0)))
        df = np.full(len(batch.dose), np.inf)
        return cls(batch, batch.lines, coefficients, covariance, df, sets, fit)

    def contrast(self, weights: Array, simultaneous: bool = False) -> Estimates:
        found = super().contrast(weights, simultaneous)
        return replace(found, p=2 * special.ndtr(-abs(found.estimate / found.se)))

    def against(self, smaller: Lines) -> Estimates:
        less = fit_cox(self.sets, smaller.design(self.batch.dose)[..., 1:])
        statistic = np.maximum(2 * (self.fit.log_likelihood - less.log_likelihood), 0)
        p = special.chdtrc(self.lines.size - smaller.size, statistic)
        return Estimates.of(statistic, df=self.df, p=p)
