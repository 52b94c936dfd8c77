"""Responses that need not be straight: the default's comparison of kinds, and each kind's own curve."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from preclin.analyses.delay.estimate.cures import cure_test, regrowing
from preclin.analyses.delay.estimate.isoeffect import isoeffect_ratio, typical_dose
from preclin.analyses.delay.prepare import DelayBatch
from preclin.analyses.delay.prepare.lines import Lines
from preclin.core.arrays import Array
from preclin.inference.contrasts import ALPHA, t_critical
from preclin.inference.estimates import Estimates
from preclin.models.constant_cv import LEAST_DF, CVFit, best_log_likelihood, fit_constant_cv
from preclin.numerics.linalg import rank

ALIKE = 0.2  # ranges match if the kinds' means and SDs of dose agree to this share of the mean
WIDE = 10  # over doses that span this factor, kinds differ at the low ones as much as at the high


@dataclass(frozen=True)
class CommonCurve:
    """The tumours that regrew, as one curve for all kinds plus each kind's own line.

    Attributes
    ----------
    batch
        With its cures known.
    along : (replicates, animals)
        The dose, on the scale on which the kinds' lines are straight.
    bends : (replicates, animals, 2)
        The columns that all kinds share. One that a study does not need is 0.
    """

    batch: DelayBatch
    along: Array
    bends: Array
    fit: CVFit

    @classmethod
    def of(cls, batch: DelayBatch, curved: Array) -> "CommonCurve":
        """One bend does where the ranges match and no curvature shows. A second costs power."""
        regrown, lines = regrowing(batch), batch.lines
        terms = _terms_of_dose(batch, regrown.dose)
        along, bends = terms[..., 0], terms[..., 1:]
        if lines.kinds == 1:
            # A trend in log dose finds an early plateau and a late rise alike.
            log_dose = np.log1p(WIDE * regrown.dose / _low_dose(batch)[:, None])
            along = np.where(wide_doses(batch)[:, None], log_dose, along)
        if lines.kinds == 1 or not lines.sloped:
            bends *= 0
        # A second bend must leave the kinds' slopes something to be told apart by.
        room = rank(np.dstack([lines.design(along), bends])) == rank(lines.design(along)) + 2
        bends[..., 1] *= (room & (curved | ~_ranges_match(regrown)))[:, None]
        fit = fit_constant_cv(regrown.times, np.dstack([lines.design(along), bends]))
        return cls(batch, along, bends, fit)

    def test(self) -> Estimates:
        """The χ² of the times and the cures together; NaN if neither can be compared at one dose."""
        chi2, terms = self._against(self.batch.lines.null(self.batch.dose[0]))
        cures, cure_terms, _ = cure_test(self.batch)
        comparable = (self._terms(self._parallel) > 0) & (terms > 0) | (cure_terms > 0)
        chi2, terms = chi2 + cures, terms + cure_terms
        return Estimates.of(chi2, df=terms, p=special.chdtrc(terms, chi2)).where(comparable)

    def directions(self) -> Array:
        """For the times and the cures: 1 if clearly in favour of the second kind, or of dose; −1; 0."""
        lines = self.batch.lines
        pick = lines.slope if lines.sloped else lines.intercept
        weights = pick(1) - pick(0) if lines.kinds > 1 else pick(0)
        times = *self._against(self._parallel), np.sign(self.fit.coefficients[:, :-2] @ weights)
        chi2, terms, sign = np.stack([times, cure_test(self.batch)], axis=1)
        return np.where(special.chdtrc(terms, chi2) < ALPHA, sign * (terms > 0), 0).T

    def factor(self, alpha: float = ALPHA) -> Estimates:
        """Of the second of two kinds."""
        lines, fit, (scale, df) = self.batch.lines, self.fit, self._scatter(self._parallel)
        dose = regrowing(self.batch).dose
        intercepts = lines.design(dose)[..., : lines.intercepts]
        threshold = np.nan_to_num(scale * t_critical(df, alpha) ** 2, nan=1e9)
        ratio = isoeffect_ratio(fit, intercepts, dose, lines.kind == 1, threshold)
        known = fit.converged & (self._terms(self._parallel) > 0)
        return Estimates.of(ratio[0], df=df, lower=ratio[1], upper=ratio[2]).where(known)

    @property
    def _parallel(self) -> Lines:
        """With no difference in the effect of dose, though untreated times may differ."""
        lines = self.batch.lines
        if lines.kinds == 1 or not lines.sloped:
            return lines.null(self.batch.dose[0])
        return replace(lines, kind=np.minimum(lines.kind, 0))

    def _design(self, lines: Lines) -> Array:
        return np.dstack([lines.design(self.along), self.bends])

    def _terms(self, smaller: Lines) -> Array:
        kept = (self.batch.cure != 1)[..., None]
        return rank(self._design(self.batch.lines) * kept) - rank(self._design(smaller) * kept)

    def _against(self, smaller: Lines) -> tuple[Array, Array]:
        """The F-test as the χ² of the same p-value, and its df. Both are 0 where there is no test."""
        fit, terms, (scale, df) = self.fit, self._terms(smaller), self._scatter(smaller)
        times = regrowing(self.batch).times
        less = best_log_likelihood(times, self._design(smaller), fit.cv, fit.means)
        statistic = np.maximum(2 * (fit.log_likelihood - less), 0) / scale / np.maximum(terms, 1)
        chi2 = special.chdtri(terms, np.maximum(special.fdtrc(terms, df, statistic), 1e-300))
        tested = fit.converged & (terms > 0) & np.isfinite(chi2)
        return np.where(tested, chi2, 0), terms * tested

    def _scatter(self, smaller: Lines) -> tuple[Array, Array]:
        """Of the animals that carry a test, each by the leverage that the tested terms give it."""
        fit, design = self.fit, self._design(self.batch.lines)
        gained = np.maximum(fit.leverage(design) - fit.leverage(self._design(smaller)), 0)
        return fit.excess_scatter(design, gained / np.maximum(self._terms(smaller), 1)[:, None])


@dataclass(frozen=True)
class OwnCurve:
    """Of a `batch` of one kind, with as many of the terms of dose as its doses allow."""

    batch: DelayBatch
    design: Array
    fit: CVFit

    @classmethod
    def of(cls, batch: DelayBatch) -> "OwnCurve":
        regrown = regrowing(batch)
        design = _own_design(batch, regrown.dose)
        size = min(rank(design).min(), max(batch.times.event.sum(axis=1).min() // 3, 2))
        return cls(batch, design[..., :size], fit_constant_cv(regrown.times, design[..., :size]))

    def means(self, doses: Array) -> Estimates:
        """(replicates, doses)."""
        return self._combined(_own_design(self.batch, doses)[..., : self.design.shape[2]])

    def delay(self, dose: float) -> Estimates:
        ends = _own_design(self.batch, np.array([0, dose]))[..., : self.design.shape[2]]
        weights = np.diff(ends, axis=1)
        return widened(self._combined(weights)[:, 0], self.fit, self.design, weights[:, 0])

    def _combined(self, weights: Array) -> Estimates:
        found = Estimates.wald(*self.fit.combined(weights), self.fit.df[:, None])
        return found.where((self.fit.converged & self.fit.bounded.all(axis=1))[:, None])


def _own_design(batch: DelayBatch, doses: Array) -> Array:
    return np.insert(_terms_of_dose(batch, doses), 0, 1, axis=2)


def widened(found: Estimates, fit: CVFit, design: Array, weights: Array) -> Estimates:
    """A contrast's interval, stretched where the animals that carry it scatter more than the CV."""
    influence = ((design @ fit.covariance @ weights[..., None])[..., 0] * fit.precision) ** 2
    total = np.maximum(influence.sum(axis=1, keepdims=True), 1e-300)
    scale, df = fit.excess_scatter(design, influence / total)
    # As in Welch's test, the df are fewer where a few animals hold most of the variance.
    parts = influence * fit.residuals**2
    spread = 3 * parts.sum(axis=1) ** 2 / np.maximum(np.vecdot(parts, parts), 1e-300)
    df = np.clip(spread, LEAST_DF, df)
    stretch = np.sqrt(scale) * t_critical(df) / t_critical(fit.df) - 1
    # A bound on an infinite estimate has nothing to be stretched from.
    ends = np.stack([found.lower, found.upper])
    reach = np.nan_to_num(ends - found.estimate, posinf=0, neginf=0)
    lower, upper = ends + reach * np.nan_to_num(stretch)
    se = found.se * np.sqrt(scale)
    return Estimates.of(found.estimate, se=se, df=df, lower=lower, upper=upper)


def _terms_of_dose(batch: DelayBatch, doses: Array) -> Array:
    """(replicates, doses, 3): a straight, a square and a saturating term, the most telling first."""
    dose = doses / typical_dose(regrowing(batch).dose)
    terms = np.dstack([dose, dose**2, dose / (1 + dose)])
    return np.where(wide_doses(batch)[:, None, None], np.roll(terms, 1, axis=2), terms)


def wide_doses(batch: DelayBatch) -> Array:
    return batch.dose.max(axis=1) >= WIDE * _low_dose(batch)


def _low_dose(batch: DelayBatch) -> Array:
    return np.quantile(batch.dose[:, batch.dose[0] > 0], 0.2, axis=1)


def _ranges_match(batch: DelayBatch) -> Array:
    own = (batch.lines.kind == np.arange(batch.lines.kinds)[:, None, None]) & (batch.dose > 0)
    animals = np.maximum(own.sum(axis=2), 1)
    mean = np.vecdot(own, batch.dose) / animals
    sd = np.sqrt(np.vecdot(own, (batch.dose - mean[..., None]) ** 2) / animals)
    return np.maximum(np.ptp(mean, axis=0), np.ptp(sd, axis=0)) <= ALIKE * mean.mean(axis=0)
