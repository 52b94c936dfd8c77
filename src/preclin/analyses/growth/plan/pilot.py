"""A scenario with the growth and variability of an earlier study."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy import special

from preclin.analyses.growth.estimate.curves import fit_curves
from preclin.analyses.growth.options import Options, Scenario
from preclin.analyses.growth.prepare import prepare
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.mentions import mention


def from_pilot(
    dataset: Dataset, scenario: Scenario, options: Options, stated: Collection[str] = ()
) -> tuple[Scenario, Scenario, Scenario]:
    """The pilot's scenario; then with its SDs at either end of their 80% interval."""
    options = replace(options, published=False, walk=None, transform="log", offset=None)
    study = prepare(dataset, options)
    curves = fit_curves(study, options)
    fit, (start, end) = curves.fit, curves.coverage.window[0]
    first, last = fit.model.at(np.array([start, end])) @ fit.coefficients[0, study.control]
    if not (fit.usable[0] and last > first):
        raise InputError(
            "The pilot's control tumours did not grow, so it cannot describe a study. "
            f"Check {mention('control')}, or describe the study with the other options."
        )
    span, parts = fit.model.span, fit.variances()[0]
    walk = parts[4] if fit.model.walk else 0.0
    # The planned study has one tumour on a mouse, which then varies for both reasons.
    baseline, slope, link = parts[1:4] + (parts[-3:] if study.volume.shape[3] > 1 else 0)
    typical = replace(
        scenario,
        doubling_time=np.log(2) * (end - start) / (last - first),
        baseline_sd=np.sqrt(baseline),
        baseline_correlation=np.clip(link / np.sqrt(baseline * slope + 1e-300), -1, 1),
        rate_sd=np.sqrt(slope) / span,
        walk_sd=np.sqrt(walk / span),
        noise_sd=max(np.sqrt(parts[0]), 0.001),
    )
    df = study.cohort.animals.sum() - len(study.arms)
    low, high = (_scaled(typical, np.sqrt(df / special.chdtri(df, tail))) for tail in (0.1, 0.9))
    return typical, low, high


def _scaled(scenario: Scenario, factor: float) -> Scenario:
    names = ("baseline_sd", "rate_sd", "walk_sd", "noise_sd")
    return replace(scenario, **{name: getattr(scenario, name) * factor for name in names})
