"""The mixed model of a batch of trials."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from preclin.analyses.trial.estimate.rates import ArmRates, FixedEffects, SampleSizes
from preclin.analyses.trial.estimate.selection import choose_change_point, choose_structure
from preclin.analyses.trial.options import Options
from preclin.analyses.trial.prepare import TrialBatch
from preclin.core.arrays import Array
from preclin.models.mixed import Fit
from preclin.models.mixed.sandwich import Sandwich
from preclin.models.mixed.satterthwaite import Satterthwaite
from preclin.models.trial_curves import TrialCurves, within_models
from preclin.tumours.limit import limits


@dataclass(frozen=True)
class MixedFit:
    """A fit of one random structure, with the method for its errors.

    `limit` (replicates,) is the limit of measurement, or 0; `tried` the change points' AIC.
    """

    batch: TrialBatch
    limit: Array
    curves: TrialCurves
    tried: dict[float | None, float]
    sizes: SampleSizes
    structure: str
    robust: bool
    fit: Fit

    @cached_property
    def satterthwaite(self) -> Satterthwaite:
        return Satterthwaite.of(self.fit)

    @property
    def within(self) -> bool:
        """Whether arms are compared within models, as some models lack some arms."""
        return self.robust and not self.batch.layout.complete

    @property
    def usable(self) -> Array:
        """False where the readings lie exactly on the curves, and so give no error."""
        return np.isfinite(self.fit.solution.criterion) & (self.fit.solution.scale > 1e-9)

    @cached_property
    def rates(self) -> ArmRates:
        model, x, solution = self.fit.model, self.fit.optimum.x, self.fit.solution
        if not self.robust:
            fixed = FixedEffects(solution.fixed, lambda rows, _: self.satterthwaite(rows))
            return fixed.rates(self.batch, self.sizes)
        fixed, within = FixedEffects(solution.fixed, Sandwich.of(model, x, solution), True), None
        if self.within:
            model = within_models(model)
            solution = model.solve(x)
            within = FixedEffects(solution.fixed, Sandwich.of(model, x, solution), True)
        return fixed.rates(self.batch, self.sizes, within)

    def by_ml(self, structure: str) -> "MixedFit":
        """The ML fit of a structure, which joint models start from and AIC compares."""
        fit = self.fit if structure == self.structure else None
        if fit is None or fit.model.reml:
            fit = self.curves.fit(structure, reml=False, near=fit)
        return replace(self, structure=structure, fit=fit, robust=False)


def fit_mixed(batch: TrialBatch, options: Options) -> MixedFit:
    limit = limits(batch.volume, options.limit)
    if options.published and options.limit is None:  # the paper takes plain logarithms if it can
        limit *= (batch.volume == 0).any(axis=(1, 2, 3, 4, 5))
    y = np.log(np.maximum(batch.volume, limit.reshape(-1, 1, 1, 1, 1, 1)))
    curves, tried = choose_change_point(batch, y, options)
    structure, robust = choose_structure(batch, curves.periods, options)
    reml = (options.likelihood or ("ml" if options.published else "reml")) == "reml"
    sizes, fit = SampleSizes.of(batch, curves.change, limit), curves.fit(structure, reml)
    return MixedFit(batch, limit, curves, tried, sizes, structure, robust, fit)
