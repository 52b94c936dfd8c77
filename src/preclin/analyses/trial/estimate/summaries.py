"""What one trial's mixed model and its fates say of variation, subgroups and deaths."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from preclin.analyses.trial.estimate.mixed import MixedFit
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.arrays import Array
from preclin.core.cohort import Fate
from preclin.inference.estimates import Estimates
from preclin.models.survival import log_rank
from preclin.models.trial_curves import CELL, MODEL, MOUSE, WEEK, cell_design


@dataclass(frozen=True)
class Variation:
    """SDs of a curve's coefficients: the log baseline, then each period's rate per day.

    `model` is that of a model's control. `response` holds, by arm, that of its difference from the
    control; its key is None where all arms share one.
    """

    noise: float
    tumour: Array | None
    mouse: Array
    model: Array | None
    response: dict[int | None, Array]

    @classmethod
    def of(cls, mixed: MixedFit) -> "Variation":
        fit, batch, periods = mixed.fit, mixed.batch, mixed.curves.periods
        unit = np.array([1, *[WEEK] * periods])

        def sd(level: int | None, rows: Array) -> Array:
            covariance = fit.effect_covariance(level)[0, 0]
            return np.sqrt(np.maximum(np.vecdot(rows @ covariance, rows), 0)) / unit

        each, model = np.eye(periods + 1), None
        response: dict[int | None, Array] = {}
        if effects := fit.model.levels[MODEL].effects:
            design = cell_design(periods, batch.layout.arm.shape[1])[:, :-1, effects.columns]
            free = mixed.structure == "random-treatment"
            control = design[batch.control if free else 0]
            model = sd(MODEL, control)
            treated = [arm for arm in range(len(design)) if free and arm != batch.control]
            response = {arm: sd(MODEL, design[arm] - control) for arm in treated}
        if fit.model.levels[CELL].effects and model is not None:
            cell = sd(CELL, each[:, 1:])
            model, response = np.hypot(model, cell), {None: np.sqrt(2) * cell}
        tumour = sd(None, each) if batch.volume.shape[4] > 1 else None
        return cls(float(np.sqrt(fit.solution.scale[0])), tumour, sd(MOUSE, each), model, response)


def interactions(mixed: MixedFit) -> Estimates:
    """(arms · periods): F tests that an effect is alike in all subgroups, with Holm's adjustment."""
    batch, effects, periods = mixed.batch, mixed.rates.effects, mixed.curves.periods
    places, each = batch.layout.rates(periods), np.eye(mixed.fit.solution.fixed.shape[1])
    tests = np.full((len(batch.arms), periods, 3), np.nan)
    for arm, period in np.ndindex(tests.shape[:2]):
        known = np.flatnonzero(np.isfinite(effects.se[0, :, period, arm]))
        if len(known) > 1 and mixed.robust:
            tests[arm, period] = _welch(effects[0, known, period, arm])
        elif len(known) > 1:
            rows = each[places[known, arm, period]] - each[places[known, batch.control, period]]
            tests[arm, period] = np.ravel(mixed.satterthwaite.f_test(rows[1:] - rows[0]))
    f, df, p = tests.reshape(-1, 3).T
    return Estimates.of(f, df=df, p=p).adjusted("holm")


def _welch(found: Estimates) -> tuple[float, float, float]:
    """Welch's (1951) test that independent estimates share one mean."""
    weight, k = found.se**-2, len(found.se)
    scatter = weight @ (found.estimate - np.average(found.estimate, weights=weight)) ** 2 / (k - 1)
    correction = ((1 - weight / weight.sum()) ** 2 / found.df).sum() / (k**2 - 1)
    f, df = scatter / (1 + 2 * (k - 2) * correction), 1 / (3 * correction)
    return f, df, special.fdtrc(k - 1, df, f)


def mouse_coefficients(mixed: MixedFit) -> Array:
    """(models, slots, mice, columns): each mouse's own curve, less the centre."""
    return mixed.fit.coefficients(MOUSE).mean[0].reshape(*mixed.batch.end.shape[1:], -1)


def excess_deaths(study: TrialStudy) -> Array:
    """(subgroups, arms): the log-rank p-value where an arm had more deaths than the control."""
    p, follow_up = np.full(study.layout.run.shape, np.nan), study.follow_up
    died = follow_up.fate == Fate.DEAD
    for subgroup, arm in study.pairs:
        own, control = study.among(subgroup, arm), study.among(subgroup, study.control)
        if arm != study.control and control.any() and died[own].any():
            both = own | control
            test = log_rank(follow_up.end[both], died[both], own[both] * 1, follow_up.model[both])
            if test.observed[1] > test.expected[1]:
                p[subgroup, arm] = test.p
    return p


def baseline_test(mixed: MixedFit) -> float:
    """The p-value of an F test that the arms of a model start alike."""
    batch = mixed.batch
    first = np.log(np.maximum(batch.volume[0, ..., 0, 0], mixed.limit[0]))
    model, slot, _ = seen = np.nonzero(np.isfinite(first) & (batch.day[0, ..., 0, 0] == 0))
    arms = batch.layout.arm[model, slot, None] == np.arange(len(batch.arms))
    columns = np.column_stack([first[seen], arms])
    sums = np.zeros((len(batch.models), columns.shape[1]))
    np.add.at(sums, model, columns)
    y, *x = (columns - sums[model] / np.bincount(model)[model, None]).T
    coefficients, _, rank, _ = np.linalg.lstsq(np.transpose(x), y)
    left, df = np.sum((y - coefficients @ x) ** 2), len(y) - len(set(model)) - rank
    if not (rank and df > 0 and left > 1e-9):
        return np.nan
    return float(special.fdtrc(rank, df, (y @ y - left) / rank / (left / df)))
