"""Every fit of one real trial. The planner calls the parts that take batches."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from preclin.analyses.trial.estimate import summaries
from preclin.analyses.trial.estimate.joint import EVENTS, LEAST_EVENTS, JointEstimates, joint
from preclin.analyses.trial.estimate.markers import MarkerEffects, screened
from preclin.analyses.trial.estimate.mixed import MixedFit, fit_mixed
from preclin.analyses.trial.estimate.paired import PairedEffects, paired_effects
from preclin.analyses.trial.estimate.panel import ModelResponses
from preclin.analyses.trial.estimate.rates import ArmRates
from preclin.analyses.trial.estimate.selection import possible_structures
from preclin.analyses.trial.options import Options
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.arrays import Array
from preclin.core.aside import aside
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.progress import advance
from preclin.inference.estimates import Estimates
from preclin.models.mixed import Fit
from preclin.models.trial_curves import WEEK

TASK = "Fitting the models"


@dataclass(frozen=True)
class TrialEstimates:
    """Each part is described where it is made.

    `rates` are by method, of the fits that converged; `structures` are ML fits, from the plainest.
    """

    paired: PairedEffects | None
    mixed: MixedFit
    structures: dict[str, Fit]
    interactions: Estimates
    variation: summaries.Variation
    coefficients: Array
    excess_deaths: Array
    baseline_p: float
    panel: ModelResponses | None
    markers: MarkerEffects | None
    joints: dict[str, JointEstimates]
    joint_residuals: dict[str, tuple[Array, Array]]
    rates: dict[str, ArmRates]


def estimate(study: TrialStudy, options: Options) -> TrialEstimates:
    mixed = fit_mixed(study, options)
    if not mixed.usable[0]:
        raise InputError(
            "The readings lie exactly on their curves, so no error can be estimated. Give each "
            "animal's own readings, on at least three days."
        )
    structures = possible_structures(study) if study.has_models else ()
    by_ml = {name: mixed.by_ml(name) for name in structures}
    advance(TASK, 0, 1)
    jointly = aside(partial(_joint_models, mixed, options, by_ml))
    paired = paired_effects(study, options) if study.compares else None
    found = TrialEstimates(
        paired,
        mixed,
        {name: one.fit for name, one in by_ml.items()},
        summaries.interactions(mixed),
        summaries.Variation.of(mixed),
        summaries.mouse_coefficients(mixed),
        summaries.excess_deaths(study),
        summaries.baseline_test(mixed),
        ModelResponses.of(study, paired) if study.has_models else None,
        screened(study, options, mixed.left_out[0]),
        *jointly(),
    )
    advance(TASK, 1, 1)
    return found


def _joint_models(
    mixed: MixedFit, options: Options, fitted: dict[str, MixedFit]
) -> tuple[dict[str, JointEstimates], dict[str, tuple[Array, Array]], dict[str, ArmRates]]:
    """With their residuals, and every method's rates. Some ML fits are `fitted` already."""
    by_ml = cache(lambda structure: fitted.get(structure) or mixed.by_ml(structure))
    rates = {"mixed": mixed.rates}
    joints: dict[str, JointEstimates] = {}
    for method in EVENTS if options.joint else ():
        joints[method] = found = joint(mixed, options, method, by_ml)
        if found.rates and found.beside and found.converged[0]:
            rates[method] = found.rates
            if found.beside.structure != mixed.structure:
                rates["mixed_one_level"] = found.beside.rates
    if options.joint_settings and not any(found.fit for found in joints.values()):
        raise InputError(
            f"{options.joint_settings} is for the joint models, which need {LEAST_EVENTS} recorded "
            f"deaths or removals. Leave it out, or give {mention('fates')} or {mention('size_limit')}."
        )
    if options.hide_above is not None:
        rates |= _hidden(mixed, options, options.hide_above)
    residuals = {name: f.fit.residuals() for name, f in joints.items() if f.fit and name in rates}
    return joints, residuals, rates


def _hidden(mixed: MixedFit, options: Options, threshold: float) -> dict[str, ArmRates]:
    """The paper's perturbation. Each tumour keeps its first reading, and each mouse its fate."""
    batch, volume, change = mixed.batch, mixed.batch.volume.copy(), mixed.curves.change
    later = volume[..., 1:]
    if not np.nanmin(later) <= threshold < np.nanmax(later):
        raise InputError(
            f"{mention('hide_above', threshold)} would hide all of the later readings, or none. Give "
            f"a volume from {np.nanmin(later):g} to under {np.nanmax(later):g}."
        )
    later[later > threshold] = np.nan
    day = "none" if change is None else str(batch.origin + WEEK * change)
    options = replace(options, limit=float(mixed.limit[0]) or None, change_point=day)
    hidden = fit_mixed(replace(batch, volume=volume), options)
    found = {"mixed_hidden": hidden.rates} if hidden.usable[0] else {}
    fitted = joint(hidden, options, "joint_classical") if options.joint else None
    if fitted and fitted.rates and fitted.converged[0]:
        found["joint_classical_hidden"] = fitted.rates
    return found
