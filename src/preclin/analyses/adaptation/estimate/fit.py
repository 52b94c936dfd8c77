"""The maximum of the likelihood, its profiles, and the posterior."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from preclin.analyses.adaptation.estimate import parameters as named
from preclin.analyses.adaptation.estimate.dispersion import Dispersion, dispersion
from preclin.analyses.adaptation.estimate.model import CellModel, continuous
from preclin.analyses.adaptation.estimate.parameters import NOISE, RATES, SPEED, STARTS
from preclin.analyses.adaptation.estimate.posterior import sample
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare import AdaptationStudy
from preclin.analyses.adaptation.prepare.labels import OFF, ON
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.progress import advance
from preclin.core.result import Estimate
from preclin.inference.mcmc import PosteriorSample
from preclin.inference.profile import CHI_SQUARE, Profiles, profile_parameters, with_gradient
from preclin.inference.search import curvature, one_problem, search
from preclin.models.branching.gaussian import Normal
from preclin.models.branching.likelihoods import Counts, Markers

RESTARTS = 3  # from the best points of a search of the whole prior
FASTEST_RATE = 9.0  # per day: the widest prior
ERRATIC = 1.2  # a variance ratio: single steps have heavier tails than Pearson's test allows
ABSURD = -25.0  # the log-probability of a change in count that can only be an error


@dataclass(frozen=True)
class BestFit:
    """A model's maximum, and the other local maxima that come near it."""

    model: CellModel
    x: Array
    log_likelihood: float
    maxima: Array  # (maxima, parameters), led by `x`

    @property
    def values(self) -> dict[str, float]:
        return self.model.values_at(self.x)

    def dispersion(self, groups: Array | None = None) -> Dispersion:
        return dispersion(self.model.residuals(self.x), len(self.x), groups)

    def scale(self) -> Array:
        """About each parameter's standard error."""
        bend = curvature(one_problem(self.model.log_likelihood), self.x[None], 1e-4)[0]
        lower, upper = self.model.box
        return np.fmin(2 / np.sqrt(bend + 1e-12), (upper - lower) / 8)

    def wald_intervals(self) -> Array:
        """(2, parameters) 95% limits from the curvature alone; open where they pass the prior's."""
        (lower, upper), size = self.model.box, len(self.x)
        width = upper - lower
        slope = with_gradient(one_problem(self.model.log_likelihood), 1e-4)
        moved = self.x + 1e-4 * np.vstack([np.eye(size), -np.eye(size)])
        up, down = np.split(slope(moved, np.zeros(2 * size, int))[1], 2)
        bend, axes = np.linalg.eigh(np.nan_to_num((down - up) / 2e-4 * np.outer(width, width)))
        # A direction that is flat, or curves upwards against a wall, is as wide as the prior.
        margin = width * np.sqrt(CHI_SQUARE * axes**2 @ (1 / np.maximum(bend, 1)))
        low, high = self.x - margin, self.x + margin
        return np.array([np.where(low > lower, low, -np.inf), np.where(high < upper, high, np.inf)])


@dataclass(frozen=True)
class AdaptationFit:
    best: BestFit
    profiles: Profiles
    posterior: PosteriorSample | None

    @property
    def model(self) -> CellModel:
        return self.best.model

    def draws(self, count: int, rng: np.random.Generator) -> Array:
        """From the posterior, or the maximum again and again if none was sampled."""
        pool = self.best.x[None] if self.posterior is None else self.posterior.draws
        return pool[rng.integers(len(pool), size=count)]

    def rows(self, method: str) -> dict[str, Estimate]:
        """A side where the likelihood does not fall is open, whatever the prior makes of it."""
        ends = np.array([self.best.x, self.profiles.lower, self.profiles.upper])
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
    rng = np.random.default_rng(options.seed)
    advance("Fitting", 0, 2)
    best = best_model(study, options, rng)
    advance("Fitting", 1, 2)
    best, profiles = _profiled(best, rng, range(len(best.x)))
    profiles = _with_selection(best, profiles, rng)
    advance("Fitting", 2, 2)
    if options.method != "posterior":
        return AdaptationFit(best, profiles, None)
    posterior = sample(best.model, best.maxima, best.scale(), options, rng)
    return AdaptationFit(best, profiles, posterior)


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
    return best.model.rows("maximum_likelihood", np.vstack([best.x, limits]))


def best_model(
    study: AdaptationStudy, options: Options, rng: np.random.Generator, restarts: int = RESTARTS
) -> BestFit:
    """The paper's likelihood where the readings bear it out, and otherwise one that claims less."""
    guesses = _guesses(study, options)
    revived = _revived(study)
    if options.published:
        if revived is not None:
            raise InputError(
                f"{study.place(revived, 'count')}: cells appear in a well that was empty, which the "
                f"published model rules out. Drop {mention('published')} to allow for miscounts."
            )
        return maximise(CellModel.of(study, options), guesses, rng, restarts)
    if revived is None and not (study.is_series and options.miscounting):
        best = _widened(maximise(CellModel.of(study, options), guesses, rng, restarts), rng)
        if not best.dispersion().excessive and not (study.is_series and _erratic(best)):
            return best
    if study.kind == "count":
        means = CellModel.of(study, options, means_only=True)
        best = _widened(maximise(means, guesses, rng, restarts), rng)
    inflation = max(best.dispersion().ratio, 1.0)
    model = replace(best.model, inflation=inflation)
    return replace(best, model=model, log_likelihood=best.log_likelihood / inflation)


def maximise(
    model: CellModel,
    guesses: Sequence[Mapping[str, float]],
    rng: np.random.Generator,
    restarts: int = RESTARTS,
) -> BestFit:
    """From the guesses, and from the best `restarts` points of a search of the whole prior."""
    x = np.array([model.point(guess) for guess in guesses])
    if not model.parameters:
        return BestFit(model, x[0], model.log_likelihood(x)[0], x)
    found = search(one_problem(model.log_likelihood), *model.box, x, rng, restarts=restarts)
    x, values = found.x[0], found.log_likelihood[0]
    if not np.isfinite(values[0]):
        raise InputError(f"No parameters can give these readings. Check {mention('hold')}.")
    return BestFit(model, x[0], float(values[0]), x[values > values[0] - 5])


def _widened(best: BestFit, rng: np.random.Generator) -> BestFit:
    """The paper's prior stops at 1 per day, which fast lines and strong drugs pass."""
    model, rates = best.model, {rate.name for rate in RATES}
    is_rate, limit = np.array([name in rates for name in model.names]), model.box[1]
    at_wall = is_rate & (abs(best.x) > 0.9 * limit) & (limit < FASTEST_RATE)
    if not at_wall.any():
        return best
    wider = tuple(
        replace(p, lower=3 * p.lower, upper=3 * p.upper) if p.name in rates else p
        for p in model.parameters
    )
    other = maximise(replace(model, parameters=wider), [best.values], rng)
    # A rate that cells pass through may drift to the wall for want of data. A steady one does not.
    steady = np.isin(model.names, (RATES[0].name, RATES[3].name)) & (best.scale() < 0.1 * limit)
    needed = other.log_likelihood > best.log_likelihood + 2 or (at_wall & steady).any()
    return _widened(other, rng) if needed else best


def _profiled(
    best: BestFit,
    rng: np.random.Generator,
    chosen: Sequence[int],
    points: int = 6,
    tolerance: float = 3e-3,
) -> tuple[BestFit, Profiles]:
    """A profile that rises above the maximum has found a better one, so the work is redone there."""
    model = best.model
    deviance = with_gradient(one_problem(lambda x: -2 * model.log_likelihood(x)))
    settings: Any = {
        "limits": model.box,
        "parameters": chosen,
        "points": points,
        "tolerance": tolerance,
    }
    for attempt in range(3):
        profiles = profile_parameters(deviance, best.x, scale=best.scale(), **settings)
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


def _revived(study: AdaptationStudy) -> int | None:
    """The first reading that has cells in a well that was empty before."""
    if not study.is_series:
        return None
    value = study.value
    found = np.flatnonzero((np.diff(study.well) == 0) & (value[:-1] == 0) & (value[1:] > 0))
    return int(found[0]) + 1 if len(found) else None


def _erratic(best: BestFit) -> bool:
    """Whether a series moves in ways that division and death cannot explain."""
    model, data, values = best.model, best.model.data, best.model.values(best.x[None])
    assert isinstance(data, Counts)
    logs = data.log_terms(Normal.of(continuous(values), data.course).flow(), model.start(values))
    steps = best.dispersion(np.arange(len(data.reading_term)))
    return logs.min() < ABSURD or (steps.excessive and steps.ratio > ERRATIC)


def _guesses(study: AdaptationStudy, options: Options) -> list[dict[str, float]]:
    """Crude rates from the first and last counts, with slow and quick adaptation."""
    guess = {rate.name: value for rate, value in zip(RATES, (0.1, -0.2, 0.1, 0.1), strict=True)}
    guess |= {named.MISCOUNT_SHARE.name: 0.05, named.MISCOUNT_BASE.name: 2.0}
    for index, (line, schedule) in enumerate(study.conditions if study.kind == "count" else ()):
        guess[STARTS[line].name] = named.first_count(study, line)[0]
        days = study.days(index)[[0, -1]]
        if schedule in (OFF, ON) and days[0] < days[1]:
            here, drug = study.condition == index, int(schedule == ON)
            first, last = (study.value[here & (study.day == day)].mean() + 0.1 for day in days)
            guess[named.rate_name(line, drug)] = math.log(last / first) / (days[1] - days[0])
    if study.kind == "marker":
        data = CellModel.of(study, options).data
        assert isinstance(data, Markers)
        guess[named.MARKER_SD.name] = math.sqrt(data.variance.mean())
    return [guess | {SPEED.name: 0.2, NOISE.name: 0.1}, guess | {SPEED.name: 0.8, NOISE.name: 0.2}]
