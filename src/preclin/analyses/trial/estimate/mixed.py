"""The mixed model of a batch of trials."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from preclin.analyses.trial.estimate.rates import ArmRates, FixedEffects, SampleSizes
from preclin.analyses.trial.estimate.selection import choose_change_point, choose_structure
from preclin.analyses.trial.options import Options
from preclin.analyses.trial.prepare import TrialBatch
from preclin.core.arrays import Array
from preclin.core.cohort import Fate
from preclin.models.mixed import Fit, MixedModel
from preclin.models.mixed.sandwich import Sandwich
from preclin.models.mixed.satterthwaite import Satterthwaite
from preclin.models.trial_curves import MOUSE, WEEK, TrialCurves, within_models
from preclin.tumours.curves import last_reading

RARE = 0.2  # the largest share of the models whose loss of their controls is an accident


@dataclass(frozen=True)
class MixedFit:
    """A fit of one random structure, with the method for its errors.

    `batch` lacks the readings of the models that were `left_out` (replicates, models).
    `limit` (replicates,) is the limit of measurement, or 0; `tried` the change points' AIC.
    `straight` are the paper's curves, which `curves` are too unless they are flexible.
    """

    batch: TrialBatch
    left_out: Array
    limit: Array
    curves: TrialCurves
    straight: TrialCurves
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
        return self.robust and self.batch.has_models and not self.batch.layout.complete

    @property
    def usable(self) -> Array:
        """False where the readings lie exactly on the curves, and so give no error."""
        return np.isfinite(self.fit.solution.criterion) & (self.fit.solution.scale > 1e-9)

    @cached_property
    def rates(self) -> ArmRates:
        model, x, batch, sizes = self.fit.model, self.fit.optimum.x, self.batch, self.sizes
        if self.robust and batch.has_models:  # n models give at most n − 1 df
            own = _robust(model, x, sizes.models - 1)
            paired = _robust(within_models(model), x, np.inf) if self.within else own
            return own.rates(batch, sizes, replace(paired, most_df=sizes.shared - 1))
        own = FixedEffects(self.fit.solution.fixed, self.satterthwaite)
        if not self.robust:
            return own.rates(batch, sizes)
        fewest = np.minimum(sizes.mice, sizes.mice[..., [batch.control]])
        most_df, x = np.where(fewest > 1, np.inf, 0), x[:, : model.slices[1 + MOUSE].stop]
        return own.rates(batch, sizes, _robust(self.curves.by_mouse(), x, most_df))

    def by_ml(self, structure: str) -> "MixedFit":
        """The ML fit of straight lines, which joint models start from and AIC compares."""
        fit = self.fit if structure == self.structure and not self.curves.flexible else None
        if fit is None or fit.model.reml:
            fit = self.straight.fit(structure, reml=False, near=fit)
        return replace(self, curves=self.straight, structure=structure, fit=fit, robust=False)


def _robust(model: MixedModel, x: Array, most_df: Array | float) -> FixedEffects:
    solution = model.solve(x)
    return FixedEffects(solution.fixed, Sandwich.of(model, x, solution), most_df)


def fit_mixed(batch: TrialBatch, options: Options) -> MixedFit:
    limit, y = batch.log_volume(options)
    flexible = batch.compares and not options.published and options.structure is None
    left_out = _lost_controls(batch, limit) & flexible
    if left_out.any():
        cells = left_out[:, :, None, None]
        volume, y = np.where(cells[..., None, None], np.nan, [batch.volume, y])
        end, fate = np.where(cells, 0, batch.end), np.where(cells, Fate.END, batch.fate)
        batch = replace(batch, volume=volume, end=end, fate=fate)
    curves, tried = choose_change_point(batch, y, options)
    straight, (structure, robust) = curves, choose_structure(batch, options, flexible)
    if flexible:
        curves = TrialCurves.of(batch.layout, batch.day / WEEK, y, straight.change, flexible=True)
    reml = (options.likelihood or ("ml" if options.published else "reml")) == "reml"
    sizes, fit = SampleSizes.of(batch, curves.change, limit), curves.fit(structure, reml)
    return MixedFit(batch, left_out, limit, curves, straight, tried, sizes, structure, robust, fit)


def _lost_controls(batch: TrialBatch, limit: Array) -> Array:
    """(replicates, models): the few whose every control tumour vanished by itself.

    No drug can be judged there, and weeks of readings at the limit would outweigh other models.
    """
    control = (batch.layout.arm == batch.control)[..., None, None]
    last = np.where(control, last_reading(batch.volume), np.nan)
    largest = np.fmax.reduce(last, axis=(2, 3, 4))
    lost = largest <= limit[:, None]
    return lost & (lost.sum(axis=1) <= RARE * np.isfinite(largest).sum(axis=1))[:, None]
