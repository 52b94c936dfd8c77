"""A scenario with the growth, variability and losses of an earlier study."""

from dataclasses import replace

import numpy as np
from scipy import special

from preclin.analyses.trial.estimate import estimate
from preclin.analyses.trial.options import Options, Scenario
from preclin.analyses.trial.spreads import Spreads
from preclin.analyses.trial.study import RealStudy, prepare
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.models.trial_curves import WEEK
from preclin.models.trial_simulator import DIED, HAZARD_VOLUME, REMOVED, UNKNOWN
from preclin.tumours.curves import area


def from_pilot(
    dataset: Dataset, scenario: Scenario, options: Options
) -> tuple[Scenario, Scenario, Scenario]:
    """The pilot's scenario; then with its SDs at either end of their 80% interval.

    A pilot of one model says nothing of how models differ, so the scenario keeps its own SDs there.
    """
    study = prepare(dataset, options)
    mixed = estimate(study, replace(options, published=False)).mixed
    rates = mixed.rates.own.estimate[0, :, 0, study.control]
    weights = mixed.support.mice[0, :, 0, study.control]
    rate = np.nansum(rates * weights) / max(weights.sum(), 1)
    if not (mixed.usable[0] and rate > 0):
        raise InputError(
            "The pilot's control tumours did not grow, so it cannot describe a trial. "
            "Check --control, or give the scenario with options."
        )
    spreads, cohort = Spreads.of(mixed), study.cohort
    start = np.exp(
        mixed.curves.centre[0] + mixed.fit.solution.fixed[0, : len(study.subgroups)].mean()
    )
    length = np.clip(np.quantile(study.mice.last, 0.9, method="higher"), WEEK, 365)
    exposure = area(
        cohort.day, (cohort.value / HAZARD_VOLUME) ** max(scenario.association, 0)
    ).sum()
    found = {
        "doubling_time": np.log(2) / rate,
        "length": length,
        "change_point": length
        if mixed.curves.change is None
        else max(WEEK * mixed.curves.change, WEEK),
        "start_volume": start,
        "size_limit": max(_size_limit(study), 2 * start),
        "noise_sd": max(spreads.noise, 0.001),
        "death_rate": min((study.mice.ending == DIED).sum() / exposure, 1),
    }
    sds = _rate_sds(study, spreads)
    scenario = replace(scenario, response="cell") if study.has_models else scenario
    typical = _with(scenario, found | {name: sd for name, (sd, _) in sds.items()})
    low, high = (
        _with(
            typical, {k: sd * np.sqrt(df / special.chdtri(df, tail)) for k, (sd, df) in sds.items()}
        )
        for tail in (0.1, 0.9)
    )
    return typical, low, high


def _rate_sds(study: RealStudy, spreads: Spreads) -> dict[str, tuple[float, int]]:
    """The scenario's SDs of growth rates, each with its df."""
    cells = int((study.layout.arm >= 0).sum())
    mouse = np.hypot(spreads.mouse[1], 0 if spreads.tumour is None else spreads.tumour[1])
    found = {"rate_sd": (mouse, max(len(study.mice.arm) - cells, cells - len(study.models), 1))}
    if spreads.model is None:
        return found
    # With one mouse to a cell, the response's share is inside the mouse's.
    response = np.sqrt(np.mean([sds[1] ** 2 for sds in spreads.response.values()] or [0]))
    model = np.sqrt(max(spreads.model[1] ** 2 - response**2 / 2, 0))
    df = len(study.models) - len(study.subgroups)
    return found | {"response_sd": (response, df), "model_sd": (model, df)}


def _with(scenario: Scenario, values: dict) -> Scenario:
    rounded: dict = {name: float(f"{value:.3g}") for name, value in values.items()}
    return replace(scenario, **rounded)


def _size_limit(study: RealStudy) -> float:
    """A size that few of the mice removed for size, or perhaps for it, ended under."""
    mice = study.mice
    removed = (mice.ending == REMOVED) | (
        (mice.ending == UNKNOWN) & (mice.size > mice.size.max() / 3)
    )
    return float(np.quantile(mice.size[removed], 0.1) if removed.any() else 1.01 * mice.size.max())
