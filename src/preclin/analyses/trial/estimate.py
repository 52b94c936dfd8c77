"""Fit the mixed model, and on demand the joint models, to a batch of trials."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from preclin.analyses.trial import choices
from preclin.analyses.trial.options import Options
from preclin.analyses.trial.rates import Errors, Rates, Summary, Support, wald
from preclin.analyses.trial.study import Study
from preclin.core.arrays import Array
from preclin.models.mixed import Fit
from preclin.models.mixed.sandwich import Sandwich
from preclin.models.mixed.satterthwaite import Satterthwaite
from preclin.models.trial_curves import WEEK, TrialCurves, within_models
from preclin.tumours.limit import limits


@dataclass(frozen=True)
class Mixed:
    """A mixed model of one structure, with the method for its errors."""

    study: Study
    curves: TrialCurves
    support: Support
    structure: str
    fit: Fit
    robust: bool = False

    @cached_property
    def satterthwaite(self) -> Satterthwaite:
        return Satterthwaite.of(self.fit)

    @cached_property
    def plain(self) -> Rates:
        """With the variances taken as known."""
        solution = self.fit.solution
        return Rates.of(self.study, self.support, solution.fixed, wald(solution.covariance))

    @property
    def within(self) -> bool:
        return self.robust and not self.study.layout.complete

    @cached_property
    def rates(self) -> Rates:
        model, x, solution = self.fit.model, self.fit.optimum.x, self.fit.solution
        if not self.robust:
            errors: Errors = lambda rows, _: self.satterthwaite(rows)  # noqa: E731
            return Rates.of(self.study, self.support, solution.fixed, errors)
        found = Rates.of(self.study, self.support, solution.fixed, Sandwich.of(model, x, solution))
        effects = found.effects
        if self.within:
            model = within_models(model)
            solution = model.solve(x)
            sandwich = Sandwich.of(model, x, solution)
            effects = Summary.of(self.study, self.curves.periods, solution.fixed, sandwich, True)
        return Rates(_by(found.own, self.support.models), _by(effects, self.support.shared))

    @property
    def usable(self) -> Array:
        """False where the readings lie exactly on the curves, and so give no error."""
        return np.isfinite(self.fit.solution.criterion) & (self.fit.solution.scale > 1e-9)


def _by(summary: Summary, models: Array) -> Summary:
    """The models are the replicates: one gives no error, and n give at most n − 1 df."""
    capped = replace(summary, df=np.minimum(summary.df, models - 1))
    return capped.only(models > 0, models > 1)


@dataclass(frozen=True)
class Estimates:
    """`limit` (replicates,) is the limit of measurement, or 0; `tried` the change points' AIC."""

    options: Options
    limit: Array
    tried: dict[float | None, float]
    mixed: Mixed
    _by_ml: dict[str, Mixed] = field(default_factory=dict)

    def by_ml(self, structure: str) -> Mixed:
        """The ML fit of a structure, which joint models start from and AIC compares."""
        mixed = self.mixed
        if structure not in self._by_ml:
            fit = mixed.fit if structure == mixed.structure else None
            if fit is None or fit.model.reml:
                fit = mixed.curves.fit(structure, reml=False, near=fit)
            self._by_ml[structure] = replace(mixed, structure=structure, fit=fit, robust=False)
        return self._by_ml[structure]


def estimate(study: Study, options: Options, like: Mixed | None = None) -> Estimates:
    """With the change point of `like`, if that is given."""
    limit, y = log_volume(study, options)
    if like is None:
        curves, tried = choices.change_point(study, y, options)
    else:
        curves, tried = TrialCurves.of(study.layout, study.day / WEEK, y, like.curves.change), {}
    structure, robust = choices.structure(study, curves.periods, options)
    reml = (options.likelihood or ("ml" if options.published else "reml")) == "reml"
    support = Support.of(study, curves.change)
    mixed = Mixed(study, curves, support, structure, curves.fit(structure, reml), robust)
    return Estimates(options, limit, tried, mixed)


def log_volume(study: Study, options: Options) -> tuple[Array, Array]:
    """The limit of measurement, and the log volumes with smaller readings set to it."""
    volume, given = study.volume, options.limit
    limit = limits(volume, given)
    if options.published and given is None:  # the paper takes plain logarithms, wherever it can
        limit *= (volume == 0).any(axis=(1, 2, 3, 4, 5))
    return limit, np.log(np.maximum(volume, limit.reshape(-1, 1, 1, 1, 1, 1)))
