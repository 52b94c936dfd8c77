"""Every fit that a report needs. Experiments differ in their counts, so batches are of parameters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import chdtrc

from preclin.analyses.adaptation.estimate import alternatives, exact_noise, predict, velocity
from preclin.analyses.adaptation.estimate.changes import Change, plain_changes
from preclin.analyses.adaptation.estimate.dispersion import Dispersion
from preclin.analyses.adaptation.estimate.fit import AdaptationFit, with_intervals
from preclin.analyses.adaptation.estimate.maximum import BestFit, best_model, maximise
from preclin.analyses.adaptation.estimate.parameters import NOISE, SPEED, STARTS, left_out
from preclin.analyses.adaptation.estimate.subclone import against_subclone
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare.study import AdaptationStudy
from preclin.core.aside import aside
from preclin.core.progress import advance
from preclin.core.result import Estimate

FITTING, TASK = "Fitting", "Comparing models"
STRONG = 0.001  # the level of the checks that call the model or the user's settings wrong


@dataclass(frozen=True)
class AdaptationEstimates:
    fit: AdaptationFit
    shown: dict[str, Estimate]  # the row of each parameter that the verdict quotes
    changes: dict[tuple[int, int], Change]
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
    rng = np.random.default_rng(options.seed)
    rngs = rng.spawn(6)
    advance(FITTING, 0, 2)
    best = best_model(study, options, rng)
    compared = aside(partial(_compare_models, best, options, rngs[1:4]))
    advance(FITTING, 1, 2)
    fit = with_intervals(best, options)
    advance(FITTING, 2, 2)
    if fit.best is not best:
        best, compared = fit.best, aside(partial(_compare_models, fit.best, options, rngs[1:4]))
    rivalled = aside(partial(against_subclone, best, options))
    checked = None if options.published else aside(partial(exact_noise.check, fit, rngs[0]))
    fit = fit.sampled(options, rngs[5])
    predictions, unpredicted = predict.predictions(fit, options, rngs[4])
    exact, (alike, states, shapes) = checked() if checked else None, compared()
    fit = replace(fit, subclone=rivalled())
    shown = fit.rows(options.method if options.published else "maximum_likelihood")
    if exact is not None and exact.noise is not None:
        shown[NOISE.name] = exact.noise
    return AdaptationEstimates(
        fit=fit,
        shown=shown,
        changes=plain_changes(study),
        left_out=left_out(study, options),
        dispersion=best.model.dispersion(best.x),
        misses_means=best.lack_of_fit() < STRONG,
        contradicting_starts=_contradicting_starts(best, options),
        exact=exact,
        heterogeneity=alike,
        states=states,
        shapes=shapes,
        predictions=predictions,
        unpredicted=unpredicted,
    )


def _compare_models(
    best: BestFit, options: Options, rngs: Sequence[np.random.Generator]
) -> tuple[Estimate | None, alternatives.States | None, velocity.Shapes | None]:
    if not (options.model_choice and {SPEED.name, NOISE.name} & set(best.model.names)):
        return None, None, None
    advance(TASK, 0, 2)
    alike = alternatives.heterogeneity(best, rngs[0])
    states = alternatives.compare_states(best, rngs[1])
    advance(TASK, 1, 2)
    shapes = velocity.fit_shapes(best, options, rngs[2])
    advance(TASK, 2, 2)
    return alike, states, shapes


def _contradicting_starts(best: BestFit, options: Options) -> dict[str, float]:
    """The likelihood is chosen again without them, or it would put their misfit down to plates."""
    study, rng = best.model.study, np.random.default_rng(options.seed)
    if study.kind != "count" or options.seeded_cells is None:
        return {}
    free = best_model(study, replace(options, seeded_cells=None, view_fraction=None), rng, 1)
    given = {p.name: best.values[p.name] for p in STARTS if p.name in free.model.names}
    held = maximise(free.model.holding(given), [best.values, free.values], rng, restarts=0)
    p = chdtrc(len(given), 2 * max(free.log_likelihood - held.log_likelihood, 0))
    return {name: free.values[name] for name in given} if p < STRONG else {}
