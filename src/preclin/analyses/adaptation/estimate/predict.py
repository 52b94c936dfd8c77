"""What the fitted model expects of a well, with the parameters' uncertainty."""

from dataclasses import dataclass

import numpy as np

from preclin.analyses.adaptation.estimate.fit import AdaptationFit
from preclin.analyses.adaptation.estimate.model import CellModel, Values, continuous
from preclin.analyses.adaptation.estimate.parameters import STARTS, left_out, reached
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare import readings
from preclin.analyses.adaptation.prepare.labels import parse_schedule
from preclin.analyses.adaptation.prepare.study import Condition
from preclin.core.arrays import Array
from preclin.models.branching.distribution import Flow, Founders, draw_counts, moments, poisson
from preclin.models.branching.gaussian import time_course
from preclin.models.branching.likelihoods import Means
from preclin.models.branching.miscounting import miscount

DRAWS = 2000
LARGEST = 1e15  # cells: unchecked growth is cut off here


@dataclass(frozen=True)
class Prediction:
    """Arrays are (draws, days)."""

    label: str
    condition: Condition
    days: Array
    mean: Array
    wells: Array


def predictions(
    fit: AdaptationFit, options: Options, rng: np.random.Generator
) -> tuple[list[Prediction], dict[str, set[str]]]:
    """Under each of the user's schedules that the design informs; and what the others lack."""
    model, study, found, lacking = fit.model, fit.model.study, [], {}
    if study.kind == "marker":
        return [], {}
    values, missing = model.values(fit.draws(DRAWS, rng)), left_out(study, options)
    line = study.conditions[0].start
    if study.kind == "event":
        founders = Founders(readings.founders(study, 0, options), 1.0)
    else:
        founders = Founders(values[STARTS[line].name][:, None], model.view_fraction)
    for label in dict.fromkeys(options.schedules):
        condition = Condition(line, parse_schedule(label))
        if needed := reached(condition, options.horizon) & missing.keys():
            lacking[label] = needed
            continue
        switches = condition.schedule.switches(options.horizon)[:56]
        days = np.union1d(np.linspace(0, options.horizon, 29).round(9), switches)
        flow = _flow(values, condition, days)
        mean, wells = moments(flow, founders)[0], _wells(model, flow, founders, rng)
        found.append(Prediction(label, condition, days, mean, wells))
    return found, lacking


def recorded_counts(
    fit: AdaptationFit, condition: Condition, days: Array, rng: np.random.Generator
) -> Array:
    """(draws, days) as they would be written down, at the maximum of the likelihood."""
    model, best = fit.model, fit.best.values
    founders = Founders(best[STARTS[condition.start].name], model.view_fraction)
    flow = _flow(model.values(fit.best.x[None]), condition, days)
    wells = _wells(model, Flow(*np.repeat(flow, 2 * DRAWS, axis=1)), founders, rng)
    if not model.miscounts:
        return wells
    errors = best["miscount_share"], best["miscount_base"]
    return miscount(wells.clip(0, 1e6).astype(int), *errors, rng)


def _flow(values: Values, condition: Condition, days: Array) -> Flow:
    """In blocks of parameter sets, which bound the memory."""
    size, flows = DRAWS // (1 + len(condition.schedule.cut(days)[1]) // 20), []
    for first in range(0, len(values["adaptation_speed"]), size):
        block = {name: value[first : first + size] for name, value in values.items()}
        flows.append(time_course(continuous(block), *condition, days).flow)
    log_growth, births, deaths = np.concatenate(flows, axis=1)
    log_growth = np.fmin(log_growth, np.log(LARGEST)).clip(-200)
    return Flow(log_growth, np.fmin(births, LARGEST), np.fmin(deaths, LARGEST))


def _wells(model: CellModel, flow: Flow, founders: Founders, rng: np.random.Generator) -> Array:
    if not isinstance(model.wells, Means):
        return draw_counts(flow, founders, rng)
    mean, size = moments(flow, founders)[0], model.wells.variation**-2
    return poisson(mean * rng.gamma(size, 1 / size, mean.shape), rng)
