"""Choosing the likelihood that the readings bear out, and finding its maximum."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from preclin.analyses.adaptation.estimate import parameters as named
from preclin.analyses.adaptation.estimate.dispersion import lack_of_fit
from preclin.analyses.adaptation.estimate.model import CellModel, continuous
from preclin.analyses.adaptation.estimate.parameters import NOISE, RATES, SPEED, STARTS
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare.labels import OFF, ON
from preclin.analyses.adaptation.prepare.study import AdaptationStudy
from preclin.core.arrays import Array, encode
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.inference.profile import CHI_SQUARE
from preclin.inference.search import one_problem, search
from preclin.models.branching.gaussian import Normal
from preclin.models.branching.likelihoods import Counts, EventTimes, Markers
from preclin.models.branching.plates import Plates
from preclin.numerics.differences import hessian

RESTARTS = 3  # from the best points of a search of the whole prior
FASTEST_RATE = 9.0  # per day: the widest prior
BATCHED = 0.01  # the level at which means that miss are taken for plates that differ
TURNING_OVER = 0.05  # and at which events that miss are fitted only by their difference
ERRATIC = 1.2  # a variance ratio: single steps have heavier tails than Pearson's test allows
VAST = 4.0  # a model's variance, over the counts' squares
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

    def lack_of_fit(self) -> float:
        """The p-value of the means' distance from the model's, beyond that of named plates."""
        model, study = self.model, self.model.study
        if study.kind != "count":
            blocks = model.data.blocks() if isinstance(model.data, EventTimes) else None
            return model.dispersion(self.x, blocks).p
        if isinstance(model.data, Plates) and study.plate.any():
            df = max(len(model.data.total) - len(self.x), 1)
            return float(chdtrc(df, max(-2 * self.log_likelihood, 0)))
        group = encode(study.condition, study.day)[0]
        return lack_of_fit(model.residuals(self.x), len(self.x), group)

    @cached_property
    def information(self) -> Array:
        return -hessian(one_problem(self.model.log_likelihood), self.x[None], 1e-4)[0]

    def scale(self) -> Array:
        """About each parameter's standard error."""
        lower, upper = self.model.box
        return np.fmin(2 / np.sqrt(abs(self.information.diagonal()) + 1e-12), (upper - lower) / 8)

    def wald_intervals(self) -> Array:
        """(2, parameters) 95% limits from the curvature alone; open where they pass the prior's."""
        lower, upper = self.model.box
        width = upper - lower
        bend, axes = np.linalg.eigh(np.nan_to_num(self.information * np.outer(width, width)))
        # A direction that is flat, or curves upwards against a wall, is as wide as the prior.
        margin = width * np.sqrt(CHI_SQUARE * axes**2 @ (1 / np.maximum(bend, 1)))
        low, high = self.x - margin, self.x + margin
        return np.array([np.where(low > lower, low, -np.inf), np.where(high < upper, high, np.inf)])


def best_model(
    study: AdaptationStudy, options: Options, rng: np.random.Generator, restarts: int = RESTARTS
) -> BestFit:
    """The paper's likelihood where the readings bear it out, and otherwise one that claims less."""
    named.check_held(study, options)
    best = _within_plates(study, options, rng, restarts)
    plate = best.model.plate
    if (
        plate is None
        and study.kind == "count"
        and not (options.published or study.is_series)
        and best.lack_of_fit() < BATCHED
    ):
        plate = encode(study.condition, study.day)[0]  # wells that were read together
    if plate is None:
        return best
    guesses = [best.values, *first_guesses(study, options)]
    return maximise(best.model.with_plates(best.x, plate), guesses, rng, restarts=0)


def _within_plates(
    study: AdaptationStudy, options: Options, rng: np.random.Generator, restarts: int
) -> BestFit:
    guesses, revived = first_guesses(study, options), _revived(study)
    if options.published:
        if revived is not None:
            raise InputError(
                f"{study.place(revived, 'count')}: cells appear in a well that was empty, which the "
                f"published model rules out. Drop {mention('published')} to allow for miscounts."
            )
        return maximise(CellModel.of(study, options), guesses, rng, restarts)
    if revived is None and not (study.is_series and options.miscounting):
        best = _widened(maximise(CellModel.of(study, options), guesses, rng, restarts), rng)
        if _borne_out(best):
            return best
    if study.kind != "marker":
        means = CellModel.of(study, options, means_only=True)
        best = _widened(maximise(means, guesses, rng, restarts), rng)
    inflation = max(best.model.dispersion(best.x).ratio, 1.0)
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


def _revived(study: AdaptationStudy) -> int | None:
    """The first reading that has cells in a well that was empty before."""
    if not study.is_series:
        return None
    value = study.value
    found = np.flatnonzero((np.diff(study.well) == 0) & (value[:-1] == 0) & (value[1:] > 0))
    return int(found[0]) + 1 if len(found) else None


def _borne_out(best: BestFit) -> bool:
    """Whether the readings scatter as the paper's likelihood says."""
    model, study = best.model, best.model.study
    if study.kind == "count":
        # Large, uneven counts can drive a fit to variances so vast that no test rejects it.
        with np.errstate(all="ignore"):
            variance = model.residuals(best.x).variance.sum()
        if not variance < VAST * np.sum((study.value + 1.0) ** 2):
            return False
    if study.kind == "event" and best.lack_of_fit() < TURNING_OVER:
        return False
    return not model.dispersion(best.x).excessive and not (study.is_series and _erratic(best))


def _erratic(best: BestFit) -> bool:
    """Whether a series moves in ways that division and death cannot explain."""
    model, data, values = best.model, best.model.data, best.model.values(best.x[None])
    assert isinstance(data, Counts)
    logs = data.log_terms(Normal.of(continuous(values), data.course).flow(), model.start(values))
    steps = model.dispersion(best.x, np.arange(len(data.reading_term)))
    return logs.min() < ABSURD or (steps.excessive and steps.ratio > ERRATIC)


def first_guesses(study: AdaptationStudy, options: Options) -> list[dict[str, float]]:
    """Crude rates from the first and last counts, with slow and quick adaptation."""
    guess = {rate.name: value for rate, value in zip(RATES, (0.1, -0.2, 0.1, 0.1), strict=True)}
    guess |= {named.MISCOUNT_SHARE.name: 0.05, named.MISCOUNT_BASE.name: 2.0}
    guess[named.TURNOVER.name] = 0.02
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
