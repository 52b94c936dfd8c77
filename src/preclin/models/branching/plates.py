"""Plates that differ at random, in the cells seeded and in their growth."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import kl_div

from preclin.core.arrays import Array, encode
from preclin.models.branching.distribution import Flow, Founders
from preclin.models.branching.likelihoods import Counts, Means, Residuals
from preclin.models.branching.schedule import Course

TYPICAL_SD = np.array([0.15, 0.015])  # means of exponential priors: log seeding, and growth per day
_GRID = np.geomspace(0.02, 10, 22)  # in units of those


@dataclass(frozen=True)
class Plates:
    """A quasi-likelihood of each plate's total count in each condition and span.

    The totals' deviance residuals are independent standard normals, plus the plates' effects.
    """

    within: Counts | Means  # the model of one plate's wells
    counts: Counts
    case: Array  # (totals,) one of its cases
    founders: Array  # cells known at the span's beginning, or wells if those are not known
    total: Array
    dispersion: Array  # variance over mean
    effects: Array  # (2, totals, plates): the residuals' slopes in seeding and in growth
    sd: Array  # of those two between plates
    shared: Array  # (totals, directions): what the plates' effects take from the residuals

    @classmethod
    def of(
        cls, within: Counts | Means, plate: Array, fitted: Residuals, inflation: float
    ) -> "Plates":
        """With no differences yet. `fitted` is of a first fit, which gives the wells' variances."""
        counts = within.counts if isinstance(within, Means) else within
        kept = fitted.variance > 0
        term = counts.reading_term[kept]
        case, count, plate = counts.term_case[term], counts.term_count[term], plate[kept]
        known = counts.case_known[case]
        group, one = encode(plate, counts.case_span[case], known < 0)
        parts = abs(known), count, count - fitted.error[kept], inflation * fitted.variance[kept]
        founders, total, mean, variance = (np.bincount(group, part) for part in parts)
        condition, first, last = counts.spans[counts.case_span[case[one]]].T
        days = counts.course.knots[condition, last] - counts.course.knots[condition, first]
        dispersion = variance / mean
        slopes = np.array([known[one] < 0, days]) * np.sqrt((total + mean) / 2 / dispersion)
        effects = slopes[..., None] * (plate[one, None] == np.unique(plate))
        nothing = np.zeros(2), np.zeros((len(one), 0))
        return cls(within, counts, case[one], founders, total, dispersion, effects, *nothing)

    @property
    def course(self) -> Course:
        return self.counts.course

    def with_sd(self, sd: Array) -> "Plates":
        axes, sizes, _ = np.linalg.svd(np.hstack([*sd[:, None, None] * self.effects]), False)
        return replace(self, sd=sd, shared=axes * sizes / np.hypot(1, sizes))

    def deviance_residuals(self, stretches: Flow, start: Founders) -> Array:
        flow, founders = self.counts.cases(stretches, start)
        each = np.where(self.counts.case_known < 0, founders.mean, 1) * np.exp(flow.log_growth)
        mean = self.founders * each[:, self.case]
        deviance = 2 * abs(kl_div(self.total, mean)) / self.dispersion
        return np.sign(self.total - mean) * np.sqrt(deviance)

    def log_likelihood(self, stretches: Flow, start: Founders) -> Array:
        residuals = self.deviance_residuals(stretches, start)
        shared = residuals @ self.shared
        return (np.vecdot(shared, shared) - np.vecdot(residuals, residuals)) / 2

    def estimated_sd(self, residuals: Array, slopes: Array) -> Array:
        """The roots of the two variances' posterior means, under the restricted likelihood.

        `slopes` (totals, parameters) are the residuals' changes over each parameter's whole range.
        A few plates leave the variances in doubt, and their means then widen an interval about as
        Student's t would.
        """
        basis = np.linalg.qr(np.hstack([*self.effects, slopes]))[0]
        seeding, growth = (z @ z.T for z in basis.T @ (TYPICAL_SD[:, None, None] * self.effects))
        residuals, slopes = residuals @ basis, basis.T @ slopes
        fixed = np.eye(len(slopes)) + slopes @ slopes.T + _GRID[:, None, None] ** 2 * growth
        prior, logs = np.log(_GRID) - _GRID, np.empty((len(_GRID), len(_GRID)))
        for index, size in enumerate(_GRID):
            covariance = fixed + size**2 * seeding
            squares = np.linalg.solve(covariance, residuals) @ residuals
            logs[index] = prior[index] + prior - (squares + np.linalg.slogdet(covariance)[1]) / 2
        weights = np.exp(logs - logs.max())
        margins = np.array([weights.sum(axis=1), weights.sum(axis=0)]) / weights.sum()
        return TYPICAL_SD * np.sqrt(margins @ _GRID**2)
