"""Gompertz curves with one rate of slowing for the study. Given that rate, the model is linear."""

from dataclasses import replace

import numpy as np

from preclin.core.arrays import Array
from preclin.models.growth_curves import GrowthFit, GrowthModel, arm_curves, fit_growth, mixed_model
from preclin.models.mixed import Level, fit
from preclin.numerics.bases import BY_SLOWING, GOMPERTZ, gompertz

# Over the whole study. Under 0 growth speeds up; at the top it is over by the second visit.
SLOWING = (-5.0, 30.0)
GRID, ZOOMS = 9, 5


def fit_gompertz(model: GrowthModel, day: Array, y: Array) -> GrowthFit:
    """Of a batch of one. The coefficients' covariance allows for the estimated rate of slowing."""
    day = np.where(np.isfinite(day), day, model.first_day)
    rate = _likeliest_slowing(model, day, y)
    found = fit_growth(replace(model, basis=gompertz(rate), slowing=rate), day, y)
    # A small change in the rate is one more fixed effect, which moves each arm by its own growth.
    *lower, top = found.mixed.model.levels
    assert isinstance(top, Level) and top.design is not None
    moved = np.insert(top.design, -1, 0, axis=-1)
    moved[:, BY_SLOWING, -2] = found.coefficients[0, :, GOMPERTZ]
    wider = replace(found.mixed.model, levels=(*lower, replace(top, design=moved)))
    with np.errstate(all="ignore"):
        solution = wider.solve(found.mixed.optimum.x, found.mixed.solution.scale)
    covariance = arm_curves(replace(found.mixed, model=wider, solution=solution))[1]
    return replace(found, covariance=covariance)


def _likeliest_slowing(model: GrowthModel, day: Array, y: Array) -> float:
    """By maximum likelihood: restricted likelihoods of different fixed designs do not compare."""
    ends, starts = np.arcsinh(SLOWING), None
    copies = np.repeat(y, GRID, axis=0)
    for _ in range(ZOOMS):
        grid = np.linspace(ends[0], ends[1], GRID)
        design = np.concatenate([gompertz(rate)(model.time(day)) for rate in np.sinh(grid)])
        mixed = replace(mixed_model(model, design, day, copies), reml=False)
        found = fit(mixed, starts).optimum
        deviance = np.nan_to_num(found.value, nan=np.inf, posinf=np.inf, neginf=-np.inf)
        middle = np.clip(deviance.argmin(), 1, GRID - 2)
        ends, starts = grid[[middle - 1, middle + 1]], found.x[[middle]]
    before, at, after = deviance[middle - 1 : middle + 2]
    if not (at < min(before, after) and np.isfinite(before + at + after)):
        return float(np.sinh(grid[deviance.argmin()]))
    step = (before - after) / (2 * (before + after - 2 * at))
    return float(np.sinh(grid[middle] + step * (grid[1] - grid[0])))
