"""Cox regression on a batch of studies, with Efron's or Breslow's rule for ties."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from preclin.core.arrays import Array
from preclin.models.survival import kaplan_meier
from preclin.numerics.newton import FLAT, maximise


@dataclass(frozen=True)
class RiskSets:
    """Each study's animals from the latest time to the earliest, so that a risk set is a running sum.

    All arrays are (replicates, animals). The events of a tie stand together, from `first` to just
    before `end`; `removed` is the share of them that Efron's rule takes out of an event's risk set.
    """

    order: Array
    time: Array
    event: Array
    first: Array
    end: Array
    removed: Array
    tied: bool

    @classmethod
    def of(cls, time: Array, event: Array, efron: bool = True) -> "RiskSets":
        order = np.lexsort((event, -time))
        time, event = (np.take_along_axis(a, order, 1) for a in (time, event))
        count, place = time.shape[1], np.arange(time.shape[1])
        joined = (time[:, 1:] == time[:, :-1]) & event[:, :-1]
        first = np.maximum.accumulate(np.where(np.pad(joined, ((0, 0), (1, 0))), 0, place), axis=1)
        end = np.where(np.pad(joined, ((0, 0), (0, 1))), count, place + 1)
        end = np.minimum.accumulate(end[:, ::-1], axis=1)[:, ::-1]
        removed = efron * (place - first) / (end - first)
        return cls(order, time, event, first, end, removed, bool(joined.any()))

    def standardised(self, design: Array) -> tuple[Array, Array]:
        """The design as (replicates, columns, animals) in this order with unit SDs, and those SDs."""
        x = np.take_along_axis(design.mT, self.order[:, None], 2)
        x = np.ascontiguousarray(x - x.mean(axis=2, keepdims=True))
        scale = np.sqrt(np.vecdot(x, x) / x.shape[2])
        scale = np.where(scale > 0, scale, 1)
        return x / scale[..., None], scale

    def likelihood(
        self, x: Array, beta: Array, studies: Array, weight: Array | float = 1.0
    ) -> tuple[Array, Array, Array]:
        """The partial log-likelihood, score and information, with each event's terms weighted."""
        events = self.event[studies] * weight
        eta = (beta[:, None] @ x)[:, 0]
        eta -= eta.max(axis=1, keepdims=True)
        risk = np.exp(eta)
        total = self._at_risk(risk[:, None], studies)[:, 0]
        mean = self._at_risk(x * risk[:, None], studies) / total[:, None]
        expected = risk * self._while_at_risk(events / total, studies)
        information = (x * expected[:, None]) @ x.mT - (mean * events[:, None]) @ mean.mT
        score = (x @ (events - expected)[..., None])[..., 0]
        return np.vecdot(events, eta - np.log(total)), score, information

    def _at_risk(self, values: Array, studies: Array) -> Array:
        """Sums of `values` (studies, columns, animals) over each animal's risk set."""
        running = np.cumsum(values, axis=2)
        if not self.tied:
            return running
        running = np.pad(running, ((0, 0), (0, 0), (1, 0)))
        whole, rest = (
            np.take_along_axis(running, p[studies, None], 2) for p in (self.end, self.first)
        )
        return whole + self.removed[studies, None] * (rest - whole)

    def _while_at_risk(self, hazard: Array, studies: Array) -> Array:
        """Sums of `hazard` over the risk sets that hold each animal: the transpose of `_at_risk`."""
        if self.tied:
            rows, removed = np.arange(len(hazard))[:, None], self.removed[studies]
            spread = np.zeros((len(hazard), hazard.shape[1] + 1))
            np.add.at(spread, (rows, self.end[studies]), hazard * (1 - removed))
            np.add.at(spread, (rows, self.first[studies]), hazard * removed)
            hazard = spread[:, 1:]
        return np.cumsum(hazard[:, ::-1], axis=1)[:, ::-1]


@dataclass(frozen=True)
class CoxFit:
    """A study whose coefficients run off to infinity, or are not identified, holds NaN throughout."""

    coefficients: Array
    covariance: Array
    log_likelihood: Array


def fit_cox(sets: RiskSets, design: Array) -> CoxFit:
    """`design` is (replicates, animals, columns), with no intercept; it may have no columns."""
    x, scale = sets.standardised(design)

    def likelihood(beta: Array, studies: Array) -> tuple[Array, Array, Array]:
        return sets.likelihood(x if len(studies) == len(x) else x[studies], beta, studies)

    best = maximise(likelihood, np.zeros(scale.shape))
    variance = np.einsum("rii->ri", best.covariance)
    finite = best.converged & ((variance > 0) & (variance < FLAT)).all(axis=1)
    blank = np.where(finite, 1, np.nan)
    scale = scale * blank[:, None]
    covariance = best.covariance / scale[:, None] / scale[..., None]
    return CoxFit(best.x / scale, covariance, best.value * blank)


def log_hazard_ratio(
    time: Array, event: Array, treated: Array, strata: Array | None = None
) -> tuple[float, float, float, float]:
    """Of one study's treated animals to its others, with the SE and Wald's 95% limits.

    If one group's events all come before the other's, the estimate is infinite. Its one finite limit
    is then the profile likelihood's.
    """
    strata = np.zeros(len(time), int) if strata is None else strata
    parts = [strata == stratum for stratum in np.unique(strata)]
    sets = [RiskSets.of(time[None, own], event[None, own]) for own in parts]
    xs = [treated[own][one.order][None] * 1.0 for own, one in zip(parts, sets, strict=True)]

    def likelihood(beta: Array, _: Array | None = None) -> tuple[Array, Array, Array]:
        each = (
            one.likelihood(x, beta, np.zeros(len(beta), int))
            for one, x in zip(sets, xs, strict=True)
        )
        value, score, information = (np.sum(part, axis=0) for part in zip(*each, strict=True))
        return value, score, information

    grid, z = np.linspace(-20, 20, 321), special.ndtri(0.975)
    profile = likelihood(grid[:, None])[0]
    drop = profile.max() - profile
    if drop[[0, -1]].min() > 1e-6:
        best = maximise(likelihood, grid[None, [drop.argmin()]])
        estimate, se = best.x.item(), np.sqrt(best.covariance.item())
        return estimate, se, estimate - z * se, estimate + z * se
    if drop.max() < 1e-6:
        return np.nan, np.nan, np.nan, np.nan
    side = 1 if drop[0] < drop[-1] else -1
    limit = float(np.interp(z, np.sqrt(2 * np.maximum.accumulate(drop[::side])), grid[::side]))
    return -side * np.inf, np.nan, *((-np.inf, limit) if side > 0 else (limit, np.inf))


def proportional_hazards(sets: RiskSets, design: Array, fit: CoxFit) -> tuple[float, float]:
    """For the first study, the χ² and p-value of a test that no coefficient drifts with time.

    It is Grambsch and Therneau's global score test on Kaplan-Meier time, as in R's `cox.zph`.
    """
    x, scale = sets.standardised(design)
    time, event = sets.time[0], sets.event[0]
    curve = kaplan_meier(time, event)
    clock = 1 - np.r_[1, curve.survival][np.searchsorted(curve.time, time)]
    clock -= clock[event].mean()
    beta, first = (fit.coefficients * scale)[:1], np.zeros(1, int)
    plain, once, twice = (sets.likelihood(x[:1], beta, first, clock**power) for power in range(3))
    score, link = once[1][0], once[2][0]
    variance = twice[2][0] - link @ np.linalg.solve(plain[2][0], link)
    if np.linalg.eigvalsh(variance)[0] < 1e-8:
        return np.nan, np.nan
    chi2 = float(score @ np.linalg.solve(variance, score))
    return chi2, float(special.chdtrc(len(score), chi2))
