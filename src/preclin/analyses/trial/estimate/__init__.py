"""Every fit of one real trial. The planner calls `fit_mixed` and `joint`, which take batches."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from preclin.analyses.trial.estimate import summaries
from preclin.analyses.trial.estimate.joint import EVENTS, JointEstimates, joint
from preclin.analyses.trial.estimate.mixed import MixedFit, fit_mixed
from preclin.analyses.trial.estimate.rates import ArmRates
from preclin.analyses.trial.estimate.selection import possible_structures
from preclin.analyses.trial.options import Options
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.progress import advance
from preclin.inference.estimates import Estimates
from preclin.models.mixed import Fit
from preclin.models.trial_curves import WEEK


@dataclass(frozen=True)
class TrialEstimates:
    """Each part is described where it is made.

    `rates` are by method, of the fits that converged; `structures` are ML fits, from the plainest.
    """

    mixed: MixedFit
    joints: dict[str, JointEstimates]
    rates: dict[str, ArmRates]
    structures: dict[str, Fit]
    interactions: Estimates
    model_effects: Estimates
    variation: summaries.Variation
    fitted: Array
    baseline_p: float


def estimate(study: TrialStudy, options: Options) -> TrialEstimates:
    mixed = fit_mixed(study, options)
    if not mixed.usable[0]:
        raise InputError(
            "The readings lie exactly on their curves, so no error can be estimated. Give each "
            "animal's own readings, on at least three days."
        )
    by_ml, rates = cache(mixed.by_ml), {"mixed": mixed.rates}
    joints: dict[str, JointEstimates] = {}
    for method in EVENTS if options.joint else ():
        advance("Fitting the joint models", len(joints), len(EVENTS))
        joints[method] = found = joint(mixed, options, method, by_ml)
        if found.rates and found.beside and found.converged[0]:
            rates[method] = found.rates
            if found.beside.structure != mixed.structure:
                rates["mixed_one_level"] = found.beside.rates
    if options.hide_above is not None:
        rates |= _hidden(mixed, options, options.hide_above)
    return TrialEstimates(
        mixed,
        joints,
        rates,
        {name: by_ml(name).fit for name in possible_structures(study)} if study.has_models else {},
        summaries.interactions(mixed),
        summaries.model_effects(mixed, len(study.mice.arm)),
        summaries.Variation.of(mixed),
        summaries.fitted_values(mixed),
        summaries.baseline_test(mixed),
    )


def _hidden(mixed: MixedFit, options: Options, threshold: float) -> dict[str, ArmRates]:
    """The paper's perturbation. Each tumour keeps its first reading, and each mouse its fate."""
    batch, volume, change = mixed.batch, mixed.batch.volume.copy(), mixed.curves.change
    later = volume[..., 1:]
    later[later > threshold] = np.nan
    if np.isnan(later).all():
        hiding = mention("hide_above", threshold)
        raise InputError(f"{hiding} hides every reading but the first. Raise it.")
    day = "none" if change is None else str(batch.origin + WEEK * change)
    options = replace(options, limit=float(mixed.limit[0]) or None, change_point=day)
    hidden = fit_mixed(replace(batch, volume=volume), options)
    found = {"mixed_hidden": hidden.rates} if hidden.usable[0] else {}
    fitted = joint(hidden, options, "joint_classical") if options.joint else None
    if fitted and fitted.rates and fitted.converged[0]:
        found["joint_classical_hidden"] = fitted.rates
    return found
