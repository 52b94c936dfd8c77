"""The joint likelihood and its exact gradient, on any structure of the mixed-model engine.

It is the mixed model's likelihood times each mouse's chance of its fate, given the readings. The
first level of the model is the mouse. With effects above the mouse, each chance is averaged over
that mouse's own distribution given all its model's readings, as if the mice were then independent.

The chances depend on the variance parameters only through the mice's second moments M, so to first
order their log is tr(nudge·M) for some matrix `nudge`. But M is the criterion's derivative in the
mouse's cross-product. So the gradient gains what the engine's own would gain if each cross-product
were nudged, and `_nudged` carries that change up and down the levels.
"""

from dataclasses import dataclass, replace

import numpy as np

from preclin.core.arrays import Array
from preclin.models.joint.hazard import Hazard, Survival
from preclin.models.mixed.engine import Ascent, Descent, MixedModel


@dataclass(frozen=True)
class CurvePosterior:
    """The mixed model at given fixed effects, and each mouse's coefficients given the readings."""

    ascent: Ascent
    descent: Descent
    contrast: Array  # [−fixed, 1]
    scale: Array
    mean: Array
    covariance: Array

    @classmethod
    def of(cls, model: MixedModel, fixed: Array, scale: Array, x: Array) -> "CurvePosterior":
        ascent, contrast = model.ascend(x), np.column_stack([-fixed, np.ones(len(x))])
        moment = contrast[:, :, None] * contrast[:, None] / scale[:, None, None]
        descent = model.descend(x, ascent, moment)
        mice = descent.moments[0] * scale[:, None, None, None]
        mean = -mice[..., :-1, -1]
        covariance = mice[..., :-1, :-1] - mean[..., None] * mean[..., None, :]
        return cls(ascent, descent, contrast, scale, mean, covariance)


@dataclass(frozen=True)
class JointModel:
    """Parameters: the fixed effects, the hazard's, the log error variance, then the engine's."""

    mixed: MixedModel
    hazard: Hazard
    fixed_effects: int

    def take(self, replicates: Array) -> "JointModel":
        return replace(self, mixed=self.mixed.take(replicates), hazard=self.hazard.take(replicates))

    def halves(self, parameters: Array) -> tuple[CurvePosterior, Survival]:
        """The curves given the readings, and the fates given those."""
        split = parameters.shape[1] - self.mixed.slices[-1].stop
        fixed, risks, log_scale, x = np.split(parameters, [self.fixed_effects, split - 1, split], 1)
        given = CurvePosterior.of(self.mixed, fixed, np.exp(log_scale[:, 0]), x)
        return given, self.hazard(risks, given.mean, given.covariance)

    def criterion(self, parameters: Array) -> tuple[Array, Array]:
        """−2 log-likelihood and its gradient."""
        given, survival = self.halves(parameters)
        scale, x = given.scale, parameters[:, -self.mixed.slices[-1].stop :]

        spread = -2 * scale[:, None, None, None] * survival.by_covariance
        nudge = np.zeros_like(given.descent.moments[0])
        nudge[..., :-1, :-1] = spread
        nudge[..., :-1, -1] = nudge[..., -1, :-1] = (
            np.einsum("...ij,...j->...i", spread, given.mean)
            + scale[:, None, None] * survival.by_mean
        )
        top, by_x = _nudged(self.mixed, x, given, nudge)

        readings, contrast = self.mixed.curves.readings, given.contrast[:, None]
        pushed = np.vecdot(given.ascent.cross, contrast)
        squares = np.vecdot(pushed, given.contrast) / scale
        value = given.ascent.logdet + readings * np.log(2 * np.pi * scale) + squares
        by_fixed = -2 * (pushed + np.vecdot(top, contrast))[:, :-1] / scale[:, None]
        by_scale = readings - squares + (spread * given.covariance).sum(axis=(1, 2, 3)) / scale
        gradient = np.column_stack([by_fixed, -2 * survival.scores.sum(axis=1), by_scale, by_x])
        return value - 2 * survival.loglik, gradient

    def fixed_curvature(self, parameters: Array) -> Array:
        """The criterion's second derivatives in the fixed effects, which move only the mice's means."""
        given, survival = self.halves(parameters)
        # A normal average's second derivative in its mean is twice its first in its covariance.
        tilt, nudge = survival.by_mean, np.zeros_like(given.descent.moments[0])
        nudge[..., :-1, :-1] = 2 * survival.by_covariance - tilt[..., None] * tilt[..., None, :]
        top = _nudged(self.mixed, parameters[:, -self.mixed.slices[-1].stop :], given, nudge)[0]
        return 2 * (given.ascent.cross / given.scale[:, None, None] - top)[:, :-1, :-1]


def _nudged(
    model: MixedModel, x: Array, given: CurvePosterior, nudge: Array
) -> tuple[Array, Array]:
    """The change in the study's cross-product, and the engine's gradient with its change added."""
    steps, strips = given.ascent.absorbed, {}
    for place, (level, step) in enumerate(zip(model.levels, steps, strict=True)):
        if level.effects and step:
            arrived = nudge[..., level.effects.columns, :]
            nudge = nudge - arrived.mT @ step.gain
            strips[place] = arrived, nudge[..., level.effects.columns, :]
            nudge = nudge - step.gain.mT @ strips[place][1]
        nudge = level.pool(nudge)

    gradient, change = given.descent.gradient.copy(), np.zeros_like(nudge)
    bottom = model.slices[0].stop > 0
    for place in reversed(range(len(steps))):
        level, step, own = model.levels[place], steps[place], model.slices[place + 1]
        change = level.hand_down(change, both_sides=True)
        pulled = given.descent.pulled[place]
        if level.effects is None or step is None or pulled is None:
            continue
        columns, (arrived, half_carried) = level.effects.columns, strips[place]
        rest = step.shrinkage @ half_carried
        crossed = rest @ pulled.mT
        by_covariance = (
            rest[..., columns] - crossed - crossed.mT - step.rest @ change @ step.rest.mT
        )
        gradient[:, own] += level.effects.gradient(x[:, own], by_covariance)
        if place or bottom:
            moment = given.descent.moments[place].copy()
            moment[..., columns, columns] -= step.variance / 2
            moved = step.variance @ arrived @ moment
            step.carry(change, columns)
            change[..., columns, :] -= moved
            change[..., columns] -= moved.mT
    if bottom:
        gradient[:, model.slices[0]] = given.ascent.backward(given.descent.moments[0] + change)
    return nudge[:, 0], gradient
