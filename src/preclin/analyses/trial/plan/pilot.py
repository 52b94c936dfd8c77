"""A scenario with the growth, variability and losses of an earlier study."""

from dataclasses import replace

import numpy as np
from scipy import special

from preclin.analyses.trial.estimate.mixed import fit_mixed
from preclin.analyses.trial.estimate.selection import usual_structure
from preclin.analyses.trial.estimate.summaries import Variation
from preclin.analyses.trial.options import Options, Scenario
from preclin.analyses.trial.prepare import TrialStudy, prepare
from preclin.core.cohort import Fate
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.models.trial_curves import WEEK
from preclin.models.trial_simulator import HAZARD_VOLUME
from preclin.tumours.curves import area


def from_pilot(
    dataset: Dataset, scenario: Scenario, options: Options
) -> tuple[Scenario, Scenario, Scenario]:
    """The pilot's scenario; then with its SDs at either end of their 80% interval.

    A pilot of one model says nothing of how models differ, so the scenario keeps its own SDs there.
    """
    study = prepare(dataset, options)
    mixed = fit_mixed(study, replace(options, published=False, structure=usual_structure(study)))
    rates = mixed.rates.own.estimate[0, :, 0, study.control]
    weights = mixed.sizes.mice[0, :, 0, study.control]
    rate = np.nansum(rates * weights) / max(weights.sum(), 1)
    if not (mixed.usable[0] and rate > 0):
        raise InputError(
            "The pilot's control tumours did not grow, so it cannot describe a trial. "
            f"Check {mention('control')}, or give the scenario with options."
        )
    variation, cohort = Variation.of(mixed), study.cohort
    baselines, change = mixed.fit.solution.fixed[0, : len(study.subgroups)], mixed.curves.change
    start = np.exp(mixed.curves.centre[0] + baselines.mean())
    length = np.clip(np.quantile(study.follow_up.last, 0.9, method="higher"), WEEK, 365)
    risk = (cohort.value / HAZARD_VOLUME) ** max(scenario.association, 0)
    deaths = (study.follow_up.fate == Fate.DEAD).sum()
    found = {
        "doubling_time": np.log(2) / rate,
        "length": length,
        "change_point": length if change is None else max(WEEK * change, WEEK),
        "start_volume": start,
        "size_limit": max(_size_limit(study), 2 * start),
        "noise_sd": max(variation.noise, 0.001),
        "death_rate": min(deaths / area(cohort.day, risk).sum(), 1),
    }
    sds = _rate_sds(study, variation)
    scenario = replace(scenario, response="cell") if study.has_models else scenario
    typical = _with(scenario, found | {name: sd for name, (sd, _) in sds.items()})
    low, high = (
        {name: sd * np.sqrt(df / special.chdtri(df, tail)) for name, (sd, df) in sds.items()}
        for tail in (0.1, 0.9)
    )
    return typical, _with(typical, low), _with(typical, high)


def _rate_sds(study: TrialStudy, variation: Variation) -> dict[str, tuple[float, int]]:
    """The scenario's SDs of growth rates, each with its df."""
    cells = int((study.layout.arm >= 0).sum())
    mouse = np.hypot(variation.mouse[1], 0 if variation.tumour is None else variation.tumour[1])
    found = {"rate_sd": (mouse, max(len(study.mice.arm) - cells, cells - len(study.models), 1))}
    if variation.model is None:
        return found
    # With one mouse to a cell, the response's share is inside the mouse's.
    response = np.sqrt(np.mean([sds[1] ** 2 for sds in variation.response.values()] or [0]))
    model = np.sqrt(max(variation.model[1] ** 2 - response**2 / 2, 0))
    df = len(study.models) - len(study.subgroups)
    return found | {"response_sd": (response, df), "model_sd": (model, df)}


def _with(scenario: Scenario, values: dict) -> Scenario:
    rounded: dict = {name: float(f"{value:.3g}") for name, value in values.items()}
    return replace(scenario, **rounded)


def _size_limit(study: TrialStudy) -> float:
    """A size that few of the mice removed for size, or perhaps for it, ended under."""
    mice = study.follow_up
    perhaps = (mice.fate == Fate.NONE) & (mice.size > mice.size.max() / 3)
    removed = (mice.fate == Fate.SIZE) | perhaps
    return float(np.quantile(mice.size[removed], 0.1) if removed.any() else 1.01 * mice.size.max())
