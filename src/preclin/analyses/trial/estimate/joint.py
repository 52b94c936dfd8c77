"""The two joint models of a batch of trials, each beside the mixed model that it extends."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from preclin.analyses.trial.estimate.mixed import MixedFit
from preclin.analyses.trial.estimate.rates import ArmRates, FixedEffects
from preclin.analyses.trial.options import Options
from preclin.core.arrays import Array
from preclin.core.cohort import Fate
from preclin.inference.estimates import Estimates
from preclin.models.joint.fitting import JointFit, fit_joint
from preclin.models.joint.hazard import SurvivalData
from preclin.models.trial_curves import WEEK

EVENTS = {"joint": (Fate.DEAD,), "joint_classical": (Fate.DEAD, Fate.SIZE)}
LEAST_EVENTS = 3
EVENTS_PER_PIECE, MOST_PIECES = 5, 6


@dataclass(frozen=True)
class JointEstimates:
    """Arrays lead with replicates. Without enough events in any, all but the first two are None.

    Attributes
    ----------
    fit
        Of the replicates with enough events.
    rates
        NaN unless the fit `converged`.
    beside
        The ML mixed model of the same structure.
    cuts
        Of a piecewise hazard, in weeks.
    """

    events: Array
    converged: Array
    fit: JointFit | None = None
    rates: ArmRates | None = None
    beside: MixedFit | None = None
    cuts: tuple[float, ...] | None = None


def joint(
    primary: MixedFit,
    options: Options,
    method: str,
    by_ml: Callable[[str], MixedFit] | None = None,
) -> JointEstimates:
    """The cause-specific model has the primary structure. The classical one is the paper's.

    `by_ml` may supply ML fits that were made already.
    """
    batch, count = primary.batch, len(primary.limit)
    event = np.isin(batch.fate, EVENTS[method]).reshape(count, -1)
    events, converged = event.sum(axis=1), np.zeros(count, bool)
    enough = np.flatnonzero((events >= LEAST_EVENTS) & primary.usable)
    if not enough.size:
        return JointEstimates(events, converged)
    papers = options.published or method == "joint_classical"
    beside = (by_ml or primary.by_ml)("one-level" if papers else primary.structure)
    time, cuts = batch.end.reshape(count, -1) / WEEK, None
    if options.baseline == "piecewise":
        cuts = _cuts(time[event], (np.array(options.cuts) - batch.origin) / WEEK)
    covariates = batch.covariates.reshape(time.shape[1], batch.covariates.shape[-1])
    fates = SurvivalData(time, event, covariates, primary.curves.change, cuts)
    mixed = beside.fit if len(enough) == count else beside.fit.take(enough)
    fit = fit_joint(mixed, beside.satterthwaite.hessian[enough], fates.take(enough))
    converged[enough], size = fit.converged, fit.model.fixed_effects
    fixed, covariance = np.full((count, size), np.nan), np.full((count, size, size), np.nan)
    fixed[converged] = fit.fixed[fit.converged]
    covariance[converged] = fit.covariance[fit.converged, :size, :size]
    rates = FixedEffects.wald(fixed, covariance).rates(batch, primary.sizes)
    if not papers:
        solution, wide = beside.fit.solution, primary.rates
        plain = FixedEffects.wald(solution.fixed, solution.covariance).rates(batch, primary.sizes)
        own = _widened(rates.own, plain.own, wide.own)
        rates = ArmRates(own, _widened(rates.effects, plain.effects, wide.effects), wide.covariance)
    return JointEstimates(events, converged, fit, rates, beside, cuts)


def _widened(joint: Estimates, plain: Estimates, primary: Estimates) -> Estimates:
    """Give the joint model the corrections that turn the ML mixed model into the primary one."""
    estimate = joint.estimate + primary.estimate - plain.estimate
    se = joint.se * primary.se / plain.se
    return Estimates.wald(estimate, se, np.where(np.isfinite(se), primary.df, np.nan))


def _cuts(events: Array, given: Array) -> tuple[float, ...]:
    """Those given, or else quantiles of the event times; but a piece without events is merged."""
    pieces = int(np.clip(len(events) // EVENTS_PER_PIECE, 1, MOST_PIECES))
    wanted = given if given.size else np.quantile(events, np.arange(1, pieces) / pieces)
    kept = [0.0]
    for cut in np.unique(wanted):
        if ((events > kept[-1]) & (events <= cut)).any() and (events > cut).any():
            kept.append(float(cut))
    return tuple(kept[1:])
