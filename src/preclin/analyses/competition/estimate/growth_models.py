"""The exponential or the logistic model on a batch of assays: its fit, tests and profiles."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from preclin.analyses.competition.options import Options, Threshold
from preclin.analyses.competition.prepare.batch import CompetitionBatch
from preclin.core.arrays import Array
from preclin.inference.contrasts import ALPHA, t_critical, two_sided_p
from preclin.inference.estimates import Estimates
from preclin.inference.profile import CHI_SQUARE, Profiles, profile
from preclin.models.clock import single_clock
from preclin.models.population_fit import PopulationFit, fit
from preclin.models.populations import (
    DIFFERENCE,
    GUESS_FLOOR,
    NOISE,
    RATE,
    Marrow,
    Model,
    logit,
    rate_scale,
)

CANTELLI = 7.16  # 1 + √38, as the paper rounds it
# How far profiles are searched, in log units by the first day of sacrifice. No reading could tell
# a larger value from these.
REACH = 60.0
START_REACH = 20.0


@dataclass(frozen=True)
class NullDistribution:
    """The distribution of the statistic for one batch of assays.

    `arc` is the length of the tube's centre line for each assay, and 0 for a regular parameter.
    """

    rule: Threshold
    readings: int
    df: int
    arc: Array

    def p(self, statistic: Array) -> Array:
        statistic = np.maximum(statistic, 0)
        if self.rule == "chi-square":
            return special.erfc(np.sqrt(statistic / 2))
        if self.rule == "cantelli":
            excess = np.maximum(statistic - 1, 0) / (CANTELLI - 1)
            return 1 / (1 + (1 / ALPHA - 1) * excess**2)
        gain = np.minimum(statistic / self.readings, 600)
        regular = two_sided_p(np.sqrt(self.df * np.expm1(gain)), self.df)
        return np.minimum(regular + self.arc / np.pi * np.exp(-gain * (self.df - 1) / 2), 1)

    def threshold(self) -> Array:
        if self.rule != "calibrated":
            return np.full(len(self.arc), CANTELLI if self.rule == "cantelli" else CHI_SQUARE)
        regular = self.readings * np.log1p(t_critical(self.df) ** 2 / self.df)
        threshold = np.full(len(self.arc), regular)
        for _ in range(12 if self.arc.any() else 0):  # log p is nearly straight in the statistic
            threshold += np.log(self.p(threshold) / ALPHA) * 2 * self.readings / self.df
        return threshold


def _arc(model: Model) -> Array:
    """The angle through which the mice's clocks turn as the marrow fills ever later."""
    assert model.marrow is not None
    share = model.shares.mean(axis=(0, 1)).clip(0.01, 0.99)
    filled = np.minimum(np.exp(model.marrow.edited.mean(axis=0)) / share, 0.95)
    stops = np.geomspace(1e-2 * model.day.min(axis=0), 1e2 * model.day.max(axis=0), 48)
    path = single_clock(model.day, filled, -np.log(filled) / stops[:, None])
    if model.shared_start:  # the inputs then take part, with clocks of 0
        path = np.hstack([path, 0 * path]) - path.mean(axis=1, keepdims=True) / 2
    path /= np.linalg.norm(path, axis=1, keepdims=True)
    return 2 * np.arcsin(np.linalg.norm(np.diff(path, axis=0), axis=1) / 2).sum(axis=0)


@dataclass(frozen=True)
class ProfiledFit(PopulationFit):
    """A fit, with the rule that turns its likelihood ratios into tests and sets."""

    rule: Threshold

    @cached_property
    def null(self) -> NullDistribution:
        """For the growth difference. Each start uses up a reading, which chi-square overlooks."""
        model, rule = self.model, self.rule
        tube = model.marrow is not None and rule == "calibrated"
        arc = _arc(model) if tube else np.zeros(model.day.shape[1])
        return NullDistribution(rule, model.readings, model.readings - model.starts - 1, arc)

    def null_statistic(self) -> Array:
        """The likelihood ratio against no growth difference."""
        every = np.arange(len(self.deviance))
        return self.statistic(DIFFERENCE, np.zeros(len(every)), every)

    def test(self) -> tuple[Estimates, Array, Profiles]:
        """The growth difference, with the statistic and the profile that it rests on."""
        statistic, sets = self.null_statistic(), self.profiles([DIFFERENCE])
        df, p = self.null.df if self.rule == "calibrated" else np.nan, self.null.p(statistic)
        found = Estimates.of(sets.estimate, df=df, lower=sets.lower, upper=sets.upper, p=p)
        return found, statistic, sets

    @property
    def residual_df(self) -> int:
        return self.model.readings - (len(self.rows()) - 1)

    @cached_property
    def noise(self) -> Array:
        """Log sigma. Maximum likelihood finds under half the variance when each mouse has a start."""
        if self.rule != "calibrated":
            return self.x[NOISE]
        return self.x[NOISE] + np.log(self.model.readings / self.residual_df) / 2

    def rows(self) -> list[int]:
        """The rows of the parameters that this model has."""
        return [row for row in range(len(self.x)) if row != RATE or self.model.marrow is not None]

    def profiles(self, rows: list[int]) -> Profiles:
        """Of these parameters in the first assay, then in the second, and so on."""
        model, x = self.model, self.x.copy()
        x[NOISE] = self.noise
        scale, reach, threshold = (np.empty_like(x) for _ in range(3))
        scale[:] = np.maximum(np.exp(self.noise) * (1 if model.log_normal else 2), 1e-7)
        scale[DIFFERENCE] /= np.linalg.norm(model.day, axis=0)
        scale[RATE], scale[NOISE] = 0.2 * rate_scale(model, x), 0.1
        reach[:], reach[:NOISE], reach[NOISE] = START_REACH, REACH / model.day.min(axis=0), 8
        threshold[:] = replace(self.null, arc=0 * self.null.arc).threshold()
        threshold[DIFFERENCE] = self.null.threshold()
        if self.rule == "calibrated":
            threshold[NOISE] = CHI_SQUARE * (1 + 1 / (3 * self.residual_df))  # Bartlett's factor
        assay, row = np.repeat(np.arange(x.shape[1]), len(rows)), np.tile(rows, x.shape[1])
        estimate, reach = x[row, assay], reach[row, assay]
        return profile(
            lambda values, i: self.curve(row[i], values, assay[i]),
            estimate,
            scale=scale[row, assay],
            limits=(np.minimum(estimate, 0) - reach, np.maximum(estimate, 0) + reach),
            threshold=threshold[row, assay],
        )

    def curve(self, rows: Array, values: Array, assays: Array) -> Array:
        """The profile statistic. A calibrated noise has that of the residuals' own df."""
        restricted = (rows == NOISE) & (self.rule == "calibrated")
        gap = 2 * (self.noise[assays] - values) * restricted
        statistic = self.residual_df * (np.expm1(gap) - gap)
        if len(i := np.flatnonzero(~restricted)):
            statistic[i] = self.statistic(rows[i], values[i], assays[i])
        return statistic


def growth_model(name: str, batch: CompetitionBatch, options: Options) -> ProfiledFit:
    model = Model(
        np.ascontiguousarray(batch.day.T),
        np.array([batch.before.T, batch.after.T], order="C"),
        log_normal=options.errors == "log-normal",
        shared_start=options.shared_start,
        penalty=options.penalty_centre if options.penalty else None,
    )
    found = _fit_logistic(model, batch) if name == "logistic" else fit(model)
    return ProfiledFit(**vars(found), rule=options.rule)


def _fit_logistic(model: Model, batch: CompetitionBatch) -> PopulationFit:
    """Any further populations fill the marrow too. Their rates and the clock are found in turn.

    Each is held at a pace relative to the control, which is what its readings fix even when the
    speed of growth is unknown.
    """
    assert batch.injected is not None
    edited = np.log(batch.injected.T)
    if batch.others is None:
        return fit(replace(model, marrow=Marrow(edited, *np.zeros((2, 0, *edited.shape)))))
    others = batch.others.T
    present = ~np.isnan(others[:, 0])
    before, after = np.moveaxis(logit(np.nan_to_num(others, nan=0.5), GUESS_FLOOR), 1, 0)
    control = edited - model.odds[0]
    sizes, pace = np.where(present, control + before, -200), np.ones_like(before)
    for _ in range(4):
        found = fit(replace(model, marrow=Marrow(edited, sizes, pace)))
        grown = np.maximum((found.x[RATE] + found.x[DIFFERENCE]) * found.model.clock(found.x), 1)
        lost, total = ((a * present).sum(axis=1, keepdims=True) for a in (before - after, grown))
        pace = np.broadcast_to(1 - lost / np.maximum(total, 1), before.shape)
    return found
