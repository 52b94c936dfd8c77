"""What one trial's mixed model says of its variation, models, subgroups and residuals."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from preclin.analyses.trial.estimate.mixed import MixedFit
from preclin.core.arrays import Array
from preclin.inference.estimates import Estimates
from preclin.models.mixed.engine import RIDGE
from preclin.models.trial_curves import CELL, MODEL, MOUSE, WEEK, basis, cell_design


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


def model_effects(mixed: MixedFit, mice: int) -> Estimates:
    """(models, arms): each treated arm's first rate less its own model's control's.

    Each model is fitted alone, with the whole trial's variation between mice.
    """
    batch, fit, periods, arms = mixed.batch, mixed.fit, mixed.curves.periods, mixed.batch.layout.arm
    levels = fit.model.levels
    alone = (levels[MOUSE], *(replace(level, effects=None) for level in levels[MOUSE + 1 :]))
    cross = replace(fit.model, levels=alone).ascend(fit.optimum.x).shares[0, :, periods:, periods:]
    unscaled = np.linalg.inv(cross[:, :-1, :-1] + RIDGE * np.eye(cross.shape[1] - 1))
    rates, is_control = np.vecdot(unscaled, cross[:, None, :-1, -1]), arms == batch.control
    model, slot = np.nonzero((arms >= 0) & ~is_control & is_control.any(axis=1, keepdims=True))
    a, b = 1 + periods * slot, 1 + periods * is_control.argmax(axis=1)[model]
    effect, variance = np.full((2, len(arms), len(batch.arms)), np.nan)
    place = model, arms[model, slot]
    effect[place] = rates[model, a] - rates[model, b]
    variance[place] = unscaled[model, a, a] + unscaled[model, b, b] - 2 * unscaled[model, a, b]
    se, df = np.sqrt(fit.solution.scale * variance), max(mice - (arms >= 0).sum(), len(arms))
    known = (variance < 1e-4 / RIDGE) & batch.has_models
    return Estimates.wald(effect / WEEK, se / WEEK, df).where(known)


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


def fitted_values(mixed: MixedFit) -> Array:
    """The log volume on its own mouse's curve, for each reading of the trial."""
    batch = mixed.batch
    own = mixed.fit.coefficients(MOUSE).mean[0].reshape(*batch.end.shape[1:], -1)
    seen = np.nonzero(np.isfinite(batch.volume[0]))
    columns = basis(batch.day[0][seen] / WEEK, mixed.curves.change)
    return np.vecdot(columns, own[seen[:3]]) + mixed.curves.centre


def baseline_test(mixed: MixedFit) -> float:
    """The p-value of an F test that the arms of a model start alike, as the model takes them to."""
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
