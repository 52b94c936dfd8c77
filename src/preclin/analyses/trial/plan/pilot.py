"""A scenario with the growth and variability of an earlier study."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy import special

from preclin.analyses.trial.estimate.mixed import fit_mixed
from preclin.analyses.trial.estimate.selection import usual_structure
from preclin.analyses.trial.estimate.summaries import Variation
from preclin.analyses.trial.options import Options, Scenario
from preclin.analyses.trial.prepare import TrialStudy, prepare
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.models.trial_curves import WEEK


def from_pilot(
    dataset: Dataset, scenario: Scenario, options: Options, stated: Collection[str] = ()
) -> tuple[Scenario, Scenario, Scenario]:
    """The pilot's scenario; then with its SDs at either end of their 80% interval.

    A pilot of one model says nothing of how models differ, so the scenario keeps its own SDs there.
    """
    study = prepare(dataset, options)
    mixed = fit_mixed(study, replace(options, published=False, structure=usual_structure(study)))
    # Growth up to the planned effect's day, which may lie beyond a bend in the pilot's curves.
    day = min(scenario.change_point, scenario.length, np.nanmax(study.day))
    early = min((mixed.curves.change or np.inf) * WEEK / day, 1)
    first, later = mixed.rates.own.estimate[0, :, [0, -1], study.control]
    rates = early * first + (1 - early) * np.where(np.isnan(later), first, later)
    weights = mixed.sizes.mice[0, :, 0, study.control]
    rate = np.nansum(rates * weights) / max(weights.sum(), 1)
    if not (mixed.usable[0] and rate > 0):
        raise InputError(
            "The pilot's control tumours did not grow, so it cannot describe a trial. "
            f"Check {mention('control')}, or give the scenario with options."
        )
    variation = Variation.of(mixed)
    found: dict = {"doubling_time": np.log(2) / rate, "noise_sd": max(variation.noise, 0.001)}
    sds = _rate_sds(study, variation)
    scenario = replace(scenario, response="cell") if study.has_models else scenario
    found |= {name: sd for name, (sd, _) in sds.items()}
    typical = replace(scenario, **found)
    low, high = (
        {name: sd * np.sqrt(df / special.chdtri(df, tail)) for name, (sd, df) in sds.items()}
        for tail in (0.1, 0.9)
    )
    return typical, replace(typical, **low), replace(typical, **high)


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
