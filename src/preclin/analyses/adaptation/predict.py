"""What the fitted model expects of a well, with the parameters' uncertainty."""

from dataclasses import dataclass

import numpy as np

from preclin.analyses.adaptation import readings
from preclin.analyses.adaptation.conditions import parse_schedule
from preclin.analyses.adaptation.estimate import Fit
from preclin.analyses.adaptation.model import Model, Values, continuous
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.parameters import CELLS, STARTS, left_out, reached
from preclin.analyses.adaptation.study import Condition
from preclin.core.arrays import Array
from preclin.core.result import Note
from preclin.models.branching import law
from preclin.models.branching.forward import normal_course
from preclin.models.branching.law import Flow, Founders
from preclin.models.branching.likelihoods import Means
from preclin.models.branching.miscounting import miscount
from preclin.presentation.wording import listed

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
    fit: Fit, options: Options, rng: np.random.Generator
) -> tuple[list[Prediction], list[Note]]:
    """Under each of the user's schedules that the design informs, and notes on the others."""
    model, found, notes = fit.model, [], []
    if model.study.kind == "marker":
        return [], []
    values, missing = model.values(fit.draws(DRAWS, rng)), left_out(model.study, options)
    for label in dict.fromkeys(options.schedules):
        condition = Condition(model.study.conditions[0].start, parse_schedule(label))
        needed = reached(condition, options.horizon) & missing.keys()
        if needed:
            labels = [p.label[0].lower() + p.label[1:] for p in CELLS if p.name in needed]
            text = (
                f"{label!r} is not predicted, as this design does not reach the {listed(labels)}."
            )
            notes.append(Note("info", "schedule_not_predicted", text))
            continue
        switches = condition.schedule.switches(options.horizon)[:56]
        days = np.union1d(np.linspace(0, options.horizon, 29).round(9), switches)
        founders = _founders(model, values, condition.start, options)
        found.append(
            Prediction(
                label, condition, days, *_counts(model, values, founders, condition, days, rng)
            )
        )
    return found, notes


def recorded_counts(fit: Fit, condition: Condition, days: Array, rng: np.random.Generator) -> Array:
    """(draws, days) as they would be written down, at the maximum of the likelihood."""
    model, best = fit.model, fit.best.values
    founders = Founders(best[STARTS[condition.start].name], model.view_fraction)
    flow = normal_course(continuous(best), *condition, days)[1]
    flow = _bounded(Flow(*(np.repeat(part, 4 * DRAWS, axis=0) for part in flow)))
    wells = _wells(model, flow, founders, rng)
    if model.miscounts:
        return miscount(
            wells.clip(0, 1e6).astype(int), best["miscount_share"], best["miscount_base"], rng
        )
    return wells


def _founders(model: Model, values: Values, line: int, options: Options) -> Founders:
    if model.study.kind == "event":
        return Founders(readings.founders(model.study, 0, options), 1.0)
    return Founders(values[STARTS[line].name][:, None], model.view_fraction)


def _counts(
    model: Model,
    values: Values,
    founders: Founders,
    condition: Condition,
    days: Array,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    blocks = np.array_split(np.arange(DRAWS), 1 + len(condition.schedule.cut(days)[1]) // 20)
    flows = [
        normal_course(continuous({name: v[block] for name, v in values.items()}), *condition, days)[
            1
        ]
        for block in blocks
    ]
    flow = _bounded(Flow(*map(np.concatenate, zip(*flows, strict=True))))
    return law.moments(flow, founders)[0], _wells(model, flow, founders, rng)


def _bounded(flow: Flow) -> Flow:
    log_growth = np.fmin(flow.log_growth, np.log(LARGEST)).clip(-200)
    return Flow(log_growth, np.fmin(flow.births, LARGEST), np.fmin(flow.deaths, LARGEST))


def _wells(model: Model, flow: Flow, founders: Founders, rng: np.random.Generator) -> Array:
    if not isinstance(model.data, Means):
        return law.draw_counts(flow, founders, rng)
    mean, size = law.moments(flow, founders)[0], model.data.variation**-2
    return law.poisson(mean * rng.gamma(size, 1 / size, mean.shape), rng)
