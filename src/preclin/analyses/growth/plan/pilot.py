"""A scenario with the growth, variability and removal rule of an earlier study."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from preclin.analyses.growth.estimate.curves import fit_curves
from preclin.analyses.growth.options import Options, Scenario
from preclin.analyses.growth.prepare import prepare
from preclin.core.cohort import Fate
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.tumours.curves import last_reading
from preclin.tumours.mice import Mice


def from_pilot(
    dataset: Dataset, scenario: Scenario, options: Options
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
    day = study.cohort.day
    visits = np.percentile(((day >= start) & (day <= end)).sum(axis=1), 75, method="higher")
    length = float(np.clip(end - start, 2, 365))
    typical = replace(
        scenario,
        doubling_time=np.log(2) * (end - start) / (last - first),
        length=length,
        visits=int(np.clip(visits, 2, min(length + 1, 100))),
        start_volume=np.exp(first),
        size_limit=max(_size_limit(study.mice), 2 * np.exp(first)),
        limit=min(curves.scale.limit[0], np.exp(first) / 2),
        baseline_sd=np.sqrt(baseline),
        baseline_correlation=np.clip(link / np.sqrt(baseline * slope + 1e-300), -1, 1),
        rate_sd=np.sqrt(slope) / span,
        walk_sd=np.sqrt(walk / span),
        noise_sd=max(np.sqrt(parts[0]), 0.001),
    )
    typical = replace(typical, **{k: _rounded(v) for k, v in vars(typical).items()})
    df = study.cohort.animals.sum() - len(study.arms)
    low, high = (_scaled(typical, np.sqrt(df / special.chdtri(df, tail))) for tail in (0.1, 0.9))
    return typical, low, high


def _size_limit(mice: Mice) -> float:
    """The size at which mice were removed: between their last two readings, as a rule."""
    removed = mice.for_size & (mice.fate != Fate.END)
    if not removed.any():
        return max(1.01 * np.nanmax(mice.value), 10 * np.median(mice.value[:, 0]))
    earlier = np.where(mice.day < mice.last_day[:, None], mice.value, np.nan)
    final, before = last_reading(mice.value)[removed], last_reading(earlier)[removed]
    return float(np.median(final + np.where(np.isfinite(before), before, final)) / 2)


def _rounded(value: Any) -> Any:
    return float(f"{value:.3g}") if isinstance(value, np.floating) else value


def _scaled(scenario: Scenario, factor: float) -> Scenario:
    names = ("baseline_sd", "rate_sd", "walk_sd", "noise_sd")
    return replace(scenario, **{name: getattr(scenario, name) * factor for name in names})
