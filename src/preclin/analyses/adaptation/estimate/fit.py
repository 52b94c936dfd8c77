"""The parameters' intervals: the likelihood's profiles, and the posterior."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from preclin.analyses.adaptation.estimate.maximum import BestFit, best_model, maximise
from preclin.analyses.adaptation.estimate.model import CellModel
from preclin.analyses.adaptation.estimate.parameters import NOISE, SPEED
from preclin.analyses.adaptation.estimate.posterior import sample
from preclin.analyses.adaptation.estimate.subclone import SubcloneTest, against_subclone
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare.study import AdaptationStudy
from preclin.core.arrays import Array
from preclin.core.result import Estimate
from preclin.inference.mcmc import PosteriorSample
from preclin.inference.profile import CHI_SQUARE, Profiles, profile_parameters
from preclin.inference.search import one_problem

# Selection among unlike cells can stand in for adaptation, so the likelihood may have several ridges.
RIDGES = ({NOISE.name: 0.02}, {NOISE.name: 0.3}, {NOISE.name: 0.3, SPEED.name: 0.03})


@dataclass(frozen=True)
class AdaptationFit:
    best: BestFit
    profiles: Profiles
    subclone: SubcloneTest | None = None
    posterior: PosteriorSample | None = None

    @property
    def model(self) -> CellModel:
        return self.best.model

    def sampled(self, options: Options, rng: np.random.Generator) -> "AdaptationFit":
        """With the posterior, if the options ask for it."""
        if options.method != "posterior":
            return self
        starts = self.best.maxima, self.best.scale()
        return replace(self, posterior=sample(self.model, *starts, options, rng))

    def draws(self, count: int, rng: np.random.Generator) -> Array:
        """From the posterior, or the maximum again and again if none was sampled."""
        pool = self.best.x[None] if self.posterior is None else self.posterior.draws
        return pool[rng.integers(len(pool), size=count)]

    def rows(self, method: str) -> dict[str, Estimate]:
        """A side where the likelihood does not fall is open, whatever the prior makes of it."""
        limits = np.array([self.profiles.lower, self.profiles.upper])
        ends = _ends(self.best, limits, self.subclone)
        if method != "posterior":
            return self.model.rows(method, ends)
        if self.posterior is None:
            return {}
        draws, identified = self.posterior.draws, np.isfinite(ends).all(axis=0)
        ends = np.where(np.isfinite(ends), np.quantile(draws, [0.5, 0.025, 0.975], axis=0), ends)
        ends[0, ~identified] = np.nan  # the middle of a flat posterior is the prior's
        se = np.where(identified, self.model.natural(draws).std(axis=0), np.nan)
        return self.model.rows(method, ends, se)


def fit_model(study: AdaptationStudy, options: Options) -> AdaptationFit:
    fit = with_intervals(best_model(study, options, np.random.default_rng(options.seed)), options)
    return replace(fit, subclone=against_subclone(fit.best, options))


def with_intervals(best: BestFit, options: Options) -> AdaptationFit:
    """The profiles may find a better maximum than this one."""
    rng = np.random.default_rng(options.seed)
    best, profiles = _profiled(best, rng, range(len(best.x)))
    return AdaptationFit(best, _with_selection(best, profiles, rng))


def planned_intervals(study: AdaptationStudy, options: Options) -> dict[str, Estimate]:
    """With no more of a fit than a plan needs.

    It starts from the data alone. Only the speed is profiled: its curvature would hide that an
    interval is open.
    """
    rng = np.random.default_rng(options.seed)
    best = best_model(study, options, rng, restarts=0)
    speed = best.model.names.index(SPEED.name)
    best, profile = _profiled(best, rng, [speed], points=2, tolerance=3e-2)
    limits = best.wald_intervals()
    limits[:, speed] = profile.lower[0], profile.upper[0]
    return best.model.rows(
        "maximum_likelihood", _ends(best, limits, against_subclone(best, options))
    )


def _ends(best: BestFit, limits: Array, subclone: SubcloneTest | None) -> Array:
    """Estimates over their limits. While a subclone fits too, the speed may be 0."""
    ends = np.vstack([best.x, limits])
    if subclone is not None and not subclone.favours_adaptation:
        ends[1, best.model.names.index(SPEED.name)] = -np.inf
    return ends


def _profiled(
    best: BestFit,
    rng: np.random.Generator,
    chosen: Sequence[int],
    points: int = 6,
    tolerance: float = 3e-3,
) -> tuple[BestFit, Profiles]:
    """A profile that rises above the maximum has found a better one, so the work is redone there."""
    model = best.model
    deviance = one_problem(lambda x: -2 * model.log_likelihood(x))
    settings: Any = {
        "limits": model.box,
        "parameters": chosen,
        "points": points,
        "tolerance": tolerance,
    }
    for attempt in range(3):
        others = np.array([model.point(best.values | ridge) for ridge in RIDGES])
        profiles = profile_parameters(
            deviance, best.x, scale=best.scale(), elsewhere=others, **settings
        )
        statistic = np.nan_to_num(profiles.statistic)
        index, point = np.unravel_index(statistic.argmin(), statistic.shape)
        if statistic[index, point] > -0.02 or attempt == 2:
            break
        parameter = model.parameters[chosen[int(index)]]
        held = model.holding({parameter.name: parameter.natural(profiles.values[index, point])})
        best = maximise(model, [maximise(held, [best.values], rng).values, best.values], rng, 0)
    return best, profiles


def _with_selection(best: BestFit, profiles: Profiles, rng: np.random.Generator) -> Profiles:
    """Widen the profiles if selection among cells that hardly adapt fits too.

    That is a separate ridge at the slowest speed, which a profile's refits can miss.
    """
    model = best.model
    if SPEED.name not in model.names or profiles.unlimited[model.names.index(SPEED.name), 0]:
        return profiles
    speed, still = model.names.index(SPEED.name), model.holding({SPEED.name: math.exp(SPEED.lower)})
    guesses = np.array([still.point(best.values | {NOISE.name: n}) for n in (0.01, 0.04)])
    if not still.parameters or not np.isfinite(still.log_likelihood(guesses)).any():
        return profiles
    other = maximise(still, [still.values_at(guess) for guess in guesses], rng, restarts=0)
    loss = 2 * (best.log_likelihood - other.log_likelihood)
    if loss > CHI_SQUARE:
        return profiles
    edges, unlimited = profiles.edges.copy(), profiles.unlimited.copy()
    statistic = profiles.statistic.copy()
    x, each = model.point(other.values), np.arange(len(edges))
    x[speed], unlimited[speed, 0], statistic[speed, 0] = -np.inf, True, loss
    edges[each, np.nanargmin(profiles.edges, axis=1)] = np.minimum(profiles.lower, x)
    edges[each, np.nanargmax(profiles.edges, axis=1)] = np.maximum(profiles.upper, x)
    return replace(profiles, edges=edges, unlimited=unlimited, statistic=statistic)
