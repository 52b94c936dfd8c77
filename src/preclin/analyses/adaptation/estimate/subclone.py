"""Adaptation against its rival: cells that never change, some of them resistant from the start."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from preclin.analyses.adaptation.estimate import parameters as named
from preclin.analyses.adaptation.estimate.maximum import BestFit, first_guesses
from preclin.analyses.adaptation.estimate.model import CellModel, Values, continuous
from preclin.analyses.adaptation.estimate.parameters import NOISE, RATES, SPEED, CellParameter
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare.labels import ON
from preclin.core.arrays import Array
from preclin.inference.search import search
from preclin.models.branching.distribution import Flow
from preclin.models.branching.fluctuations import Fluctuations, Scatter
from preclin.models.branching.gaussian import Normal, time_course
from preclin.models.branching.likelihoods import EventTimes, Markers

# In log-likelihood. A true model seldom trails a rival by this much, however near or far that is.
LEAD = 2.0
DECISIVE = 4.0  # the subclone has more freedom, so it needs a longer lead
SHARES, ADVANTAGES = (0.4, 0.03), ((0.02, 0.2), (-0.1, -0.02))  # where the rival's fits start
SHARE = CellParameter("subclone_share", "Resistant share of the sensitive line", -12, 0, log=True)
IMPURITY = CellParameter("impurity", "Sensitive share of the resistant line", 0, 0.5)
ADVANTAGE = CellParameter("advantage", "The subclone's growth on drug less that line's", -1, 1)
SCATTER = tuple(CellParameter(name, "", 0, 1) for name in Scatter._fields)


@dataclass(frozen=True)
class SubcloneTest:
    """Adaptation's leads in log-likelihood, and the share of the subclone that fits best."""

    lead: float  # over a subclone that grows on drug at least as fast as the resistant line
    lead_over_slower: float
    share: float  # NaN if no sensitive cells were seeded
    recovers: bool  # whether growth on drug rises with time, which is what both would explain

    @property
    def favours_adaptation(self) -> bool:
        """A subclone that hardly grows can mimic any slow recovery, so it must win to count."""
        return self.recovers and self.lead > LEAD and not self.favours_subclone

    @property
    def favours_subclone(self) -> bool:
        return self.recovers and min(self.lead, self.lead_over_slower) < -DECISIVE


def against_subclone(best: BestFit, options: Options) -> SubcloneTest | None:
    """None where no speed is estimated, and for the published method, which has no rival."""
    model, study = best.model, best.model.study
    if options.published or SPEED.name not in model.names:
        return None
    inside = dict.fromkeys([*Scatter._fields, IMPURITY.name], 0.01) | {"regular_cycles": 0.3}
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
    model = replace(model, parameters=(*model.parameters, *selecting, SHARE, IMPURITY, ADVANTAGE))
    starts = np.array([[model.point(each) for each in guesses]] * 2)
    lower, upper = (np.tile(limit, (2, 1)) for limit in model.box)
    lower[0, -1] = upper[1, -1] = 0  # a faster subclone, then a slower one
    starts[..., -3], starts[..., -1] = np.log(SHARES), ADVANTAGES
    values, x = _maxima(rival, model, lower, upper, starts)
    lead, over_slower = (adapting - values).tolist()
    return SubcloneTest(lead, over_slower, _share(model, x[values.argmax()]), _recovers(best))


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
    log_growth = np.where(course.drug, rates[..., 1:], rates[..., :1]) * course.length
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
    return data.log_likelihood(np.stack(events, axis=1))
