"""Every fit that a report needs. Experiments differ in their counts, so batches are of parameters."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from preclin.analyses.adaptation.estimate import alternatives, exact_noise, predict, velocity
from preclin.analyses.adaptation.estimate.dispersion import Dispersion, lack_of_fit
from preclin.analyses.adaptation.estimate.fit import AdaptationFit, BestFit, fit_model, maximise
from preclin.analyses.adaptation.estimate.parameters import NOISE, SPEED, left_out, starting_counts
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare import AdaptationStudy
from preclin.core.arrays import encode
from preclin.core.progress import advance
from preclin.core.result import Estimate

TASK = "Comparing models"
STRONG = 0.001  # the level of the checks that call the model or the user's settings wrong


@dataclass(frozen=True)
class AdaptationEstimates:
    fit: AdaptationFit
    shown: dict[str, Estimate]  # the row of each parameter that the verdict quotes
    left_out: dict[str, str]  # why a parameter is out of the design's reach
    dispersion: Dispersion
    misses_means: bool
    contradicting_starts: dict[str, float]  # by the counts, if these rule out the user's
    exact: exact_noise.ExactCheck | None
    heterogeneity: Estimate | None
    states: alternatives.States | None
    shapes: velocity.Shapes | None
    predictions: list[predict.Prediction]
    unpredicted: dict[str, set[str]]  # the parameters that a schedule lacks


def estimate(study: AdaptationStudy, options: Options) -> AdaptationEstimates:
    fit, rngs = fit_model(study, options), np.random.default_rng(options.seed).spawn(5)
    best = fit.best
    choosing = options.model_choice and {SPEED.name, NOISE.name} & set(fit.model.names)
    advance(TASK, 0, 3)
    exact = None if options.published else exact_noise.check(fit, rngs[0])
    alike = alternatives.heterogeneity(best, rngs[1]) if choosing else None
    advance(TASK, 1, 3)
    states = alternatives.compare_states(best, rngs[2]) if choosing else None
    advance(TASK, 2, 3)
    shapes = velocity.fit_shapes(best, options, rngs[3]) if choosing else None
    advance(TASK, 3, 3)
    shown = fit.rows(options.method)
    if exact is not None and exact.noise is not None:
        shown[NOISE.name] = exact.noise
    predictions, unpredicted = predict.predictions(fit, options, rngs[4])
    return AdaptationEstimates(
        fit=fit,
        shown=shown,
        left_out=left_out(study, options),
        dispersion=best.dispersion(),
        misses_means=_misses_means(best),
        contradicting_starts=_contradicting_starts(best, options),
        exact=exact,
        heterogeneity=alike,
        states=states,
        shapes=shapes,
        predictions=predictions,
        unpredicted=unpredicted,
    )


def _misses_means(best: BestFit) -> bool:
    study = best.model.study
    if study.kind != "count":
        return False
    group = encode(study.condition, study.day)[0]
    return lack_of_fit(best.model.residuals(best.x), len(best.x), group) < STRONG


def _contradicting_starts(best: BestFit, options: Options) -> dict[str, float]:
    model = best.model
    if model.study.kind != "count" or options.seeded_cells is None:
        return {}
    starts = starting_counts(model.study)
    fixed = {name: v for name, v in model.fixed.items() if name not in [p.name for p in starts]}
    free = replace(model, parameters=(*model.parameters, *starts), fixed=fixed, view_fraction=0.0)
    found = maximise(free, [best.values], np.random.default_rng(options.seed), restarts=1)
    p = chdtrc(len(starts), 2 * max(found.log_likelihood - best.log_likelihood, 0))
    return {start.name: found.values[start.name] for start in starts} if p < STRONG else {}
