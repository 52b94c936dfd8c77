"""Adaptation against its rivals: cells that never change.

Some of them were resistant from the start, or else all paused after they were seeded.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit

from preclin.analyses.adaptation.estimate import parameters as named
from preclin.analyses.adaptation.estimate.maximum import BestFit, first_guesses
from preclin.analyses.adaptation.estimate.model import CellModel, Values, continuous, turnover
from preclin.analyses.adaptation.estimate.parameters import NOISE, RATES, SPEED, CellParameter
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare.labels import ON
from preclin.analyses.adaptation.prepare.study import AdaptationStudy, Condition
from preclin.core.arrays import Array
from preclin.inference.search import search
from preclin.models.branching.distribution import Flow
from preclin.models.branching.fluctuations import Fluctuations, Scatter
from preclin.models.branching.gaussian import Normal, time_course
from preclin.models.branching.likelihoods import EventTimes, Markers

# In log-likelihood. A true model seldom trails a rival by this much, however near or far that is.
LEAD = 2.0
DECISIVE = 4.0  # the subclone has more freedom, so it needs a longer lead
SHARE = CellParameter("subclone_share", "Resistant share of the sensitive line", -12, 0, log=True)
IMPURITY = CellParameter("impurity", "Sensitive share of the resistant line", 0, 0.5)
ADVANTAGE = CellParameter("advantage", "The subclone's growth on drug less that line's", -1, 1)
LAG = CellParameter("lag", "The pause in division after seeding", -1, 2)  # days; the least is none
WAKING = 0.05  # days, over which a pause ends
SCATTER = tuple(CellParameter(name, "", 0, 1) for name in Scatter._fields)
OWN = (SHARE, IMPURITY, ADVANTAGE, LAG)
# For a faster subclone, a slower one and none: the lower and upper limits of `OWN`, and two starts.
_MANY, _FEW = np.log([0.4, 0.03])
RIVALS = np.array(
    [
        [(-12, 0, 0, -1), (0, 0.5, 1, -1), (_MANY, 0.01, 0.02, -1), (_FEW, 0.01, 0.2, -1)],
        [(-12, 0, -1, -1), (0, 0.5, 0, -1), (_MANY, 0.01, -0.1, -1), (_FEW, 0.01, -0.02, -1)],
        [(-12, 0, 0, -1), (-12, 0, 0, 2), (-12, 0, 0, 0.3), (-12, 0, 0, 1.2)],
    ]
)


@dataclass(frozen=True)
class SubcloneTest:
    """Adaptation's leads in log-likelihood, and the share of the subclone that fits best."""

    lead: float  # over a subclone that grows on drug at least as fast as the resistant line
    lead_over_slower: float
    lead_over_steady: float  # over cells that are all alike, and may pause at first
    share: float  # NaN if no sensitive cells were seeded
    recovers: bool  # whether growth on drug rises with time, which is what all would explain
    survives: bool  # whether any sensitive cell that was kept on drug was left to show that

    @property
    def favours_adaptation(self) -> bool:
        """A subclone that hardly grows can mimic any slow recovery, so it must win to count."""
        leads = min(self.lead, self.lead_over_steady) > LEAD
        return self.recovers and self.survives and leads and not self.favours_subclone

    @property
    def favours_subclone(self) -> bool:
        least = min(self.lead, self.lead_over_slower)
        return self.recovers and least < min(-DECISIVE, self.lead_over_steady - LEAD)


def against_subclone(best: BestFit, options: Options) -> SubcloneTest | None:
    """None where no speed is estimated, and for the published method, which has no rival."""
    model, study = best.model, best.model.study
    if options.published or SPEED.name not in model.names:
        return None
    inside = dict.fromkeys(Scatter._fields, 0.01) | {"regular_cycles": 0.3}
    guess, rival = best.values | inside, partial(_of_cells, model)
    guesses, adapting = (guess, guess | first_guesses(study, options)[0]), best.log_likelihood
    if study.kind == "count":
        readings = study.condition, study.plate, study.well, study.day, study.value
        data, model = Fluctuations.of(model.data.course, *readings), _with_scatter(model)
        x = np.array([model.point(each | {NOISE.name: 0.05}) for each in guesses])
        adapting = _maxima(partial(_adapting, model, data), model, *model.box, x)[0][0]
        rival = partial(_of_wells, model, data)
    model = model.holding({SPEED.name: 1.0, NOISE.name: 0.0, named.MARKER_SKEWNESS.name: 0.0})
    selecting = [p for p in RATES if study.kind == "marker" and p.name not in model.fixed]
    model = replace(model, parameters=(*model.parameters, *selecting, *OWN))
    rows = np.tile([*model.box, *map(model.point, guesses)], (len(RIVALS), 1, 1))
    rows[..., -len(OWN) :] = RIVALS
    values, x = _maxima(rival, model, rows[:, 0], rows[:, 1], rows[:, 2:])
    faster, slower, steady = (adapting - values).tolist()
    if study.kind == "marker":
        steady = _lead_over_level(best)
    share = _share(model, x[values[:2].argmax()])
    return SubcloneTest(faster, slower, steady, share, _recovers(best), _survives(study))


def _lead_over_level(best: BestFit) -> float:
    """Over a marker that stays at a level of its own in each condition, as if miscalibrated."""
    data, (error, variance, _) = best.model.data, best.model.residuals(best.x)
    assert isinstance(data, Markers)
    total, cells = (np.bincount(data.condition, data.size * each) for each in (data.mean, 1))
    squares = data.size @ (data.mean - (total / cells)[data.condition]) ** 2
    steady = squares / np.average(data.variance, weights=data.size)
    return (steady - error**2 @ (1 / variance)) / 2 / best.model.inflation


def _survives(study: AdaptationStudy) -> bool:
    if study.kind != "count" or Condition(0, ON) not in study.conditions:
        return True
    own = study.condition == study.conditions.index(Condition(0, ON))
    return bool(study.value[own & (study.day == study.day[own].max())].any())


def _recovers(best: BestFit) -> bool:
    days = np.array([0, best.model.study.day.max()])
    _, divisions, deaths, _ = time_course(continuous(best.values), 0, ON, days)
    return bool(np.diff(divisions - deaths).item() > -1e-9)


def _share(model: CellModel, x: Array) -> float:
    """Of whichever clone of the sensitive line does better on drug, as a fit may swap them."""
    if model.study.start.all():
        return np.nan
    shares, rates = _clones(model.values(x[None]), np.zeros(1))
    return shares[1 if model.study.kind == "marker" else rates[:, 0, 0, 1].argmax()].item()


def _with_scatter(model: CellModel) -> CellModel:
    """Both sides may put scatter down to the laboratory, and both estimate the starting counts."""
    starts = named.starting_counts(model.study)
    cells = [p for p in model.parameters if p.name in {q.name for q in named.CELLS}]
    return replace(model, parameters=(*cells, *starts, *SCATTER), inflation=1.0)


def _maxima(
    function: Callable[[Values], Array], model: CellModel, lower: Array, upper: Array, starts: Array
) -> tuple[Array, Array]:
    """The highest log-likelihood within each pair of limits, and where it lies."""

    def log_likelihood(x: Array, _: Array) -> Array:
        with np.errstate(all="ignore"):
            return model.finished(function(model.values(x)))

    rng = np.random.default_rng(0)  # unused, as no start is random
    found = search(log_likelihood, lower, upper, starts, rng, restarts=0, tolerance=1e-5)
    return found.log_likelihood[:, 0], found.x[:, 0]


def _clones(values: Values, start: Array) -> tuple[Array, Array]:
    """Of the sensitive and the resistant clone: shares (2, sets, conditions), and rates by drug."""
    resistant = np.where(start, 1 - values[IMPURITY.name][:, None], values[SHARE.name][:, None])
    rates = np.reshape([values[rate.name] for rate in RATES], (2, 2, -1, 1)).repeat(len(start), 3)
    rates[1, 1] += np.outer(values[ADVANTAGE.name], start == 0)
    return np.array([1 - resistant, resistant]), np.moveaxis(rates, 1, 3)


def _scatter(values: Values) -> Scatter:
    return Scatter(*(values[name][:, None] for name in Scatter._fields))


def _adapting(model: CellModel, data: Fluctuations, values: Values) -> Array:
    flow = Normal.of(continuous(values), data.course).flow()
    return data.log_likelihood(model.start(values).mean[None], flow, _scatter(values))


def _of_wells(model: CellModel, data: Fluctuations, values: Values) -> Array:
    course = data.course
    shares, rates = _clones(values, course.start)
    rates = np.where(course.drug, rates[..., 1:], rates[..., :1])
    awake = WAKING * np.logaddexp(0, (course.knots - values[LAG.name][:, None, None]) / WAKING)
    log_growth = rates * np.where(rates > 0, np.diff(awake), course.length)
    flow = Flow.one_way(log_growth.reshape(-1, *course.length.shape, 1))
    return data.log_likelihood(shares * model.start(values).mean, flow, _scatter(values))


def _of_cells(model: CellModel, values: Values) -> Array:
    """Events and markers show the mixture that selection has made by each day."""
    data = model.data
    assert isinstance(data, EventTimes | Markers)
    shares, rates = (part[:, :, data.condition] for part in _clones(values, data.course.start))
    shares = shares * np.exp(np.vecdot(rates, data.course.exposure(data.condition, data.day)))
    shares /= shares.sum(axis=0)
    if isinstance(data, Markers):
        return data.of_two_kinds(shares[1], values[named.MARKER_SD.name])
    stretch = data.course.knot(data.condition, data.day) - 1
    now = np.where(data.course.drug[data.condition, stretch], rates[..., 1], rates[..., 0])
    events = [(shares * np.maximum(sign * now, 0)).sum(axis=0) for sign in (1, -1)]
    divisions, deaths = (rate + turnover(values)[:, None] for rate in events)
    awake = expit((data.day - values[LAG.name][:, None]) / WAKING)
    return data.log_likelihood(np.stack([divisions * awake, deaths], axis=1))
