"""How much readings, mice and models vary, from a fitted mixed model."""

from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.trial.estimate.mixed import MixedFit
from preclin.core.arrays import Array
from preclin.inference.estimates import Estimates
from preclin.models.mixed.engine import RIDGE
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
