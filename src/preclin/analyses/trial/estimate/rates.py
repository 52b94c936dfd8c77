"""Growth rates by subgroup, period and arm, and their differences from the control's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from preclin.analyses.trial.prepare import TrialBatch
from preclin.core.arrays import Array
from preclin.inference.contrasts import Family
from preclin.inference.estimates import Estimates
from preclin.models.trial_curves import WEEK
from preclin.tumours.limit import MANY_AT_LIMIT

# From contrasts of the fixed effects to their covariance and df.
Errors = Callable[[Array], tuple[Array, Array]]


@dataclass(frozen=True)
class ArmRates:
    """Per day, as (replicates, subgroups, periods, arms). `effects` are less the control's.

    Their `covariance` has a further axis of arms.
    """

    own: Estimates
    effects: Estimates
    covariance: Array

    @cached_property
    def dunnett(self) -> Estimates:
        """The effects, adjusted over the arms of each subgroup and period."""
        effects = self.effects
        p, lower, upper = np.full((3, *effects.se.shape), np.nan)
        for subgroup, period in np.ndindex(p.shape[1:3]):
            arms = np.flatnonzero(np.isfinite(effects.se[:, subgroup, period]).any(axis=0))
            if not arms.size:
                continue
            own = (slice(None), subgroup, period, arms)
            known = np.isfinite(effects.se[own])[..., None]
            covariance = self.covariance[:, subgroup, period, arms[:, None], arms]
            family = Family.dunnett(np.where(known & known.mT, covariance, np.eye(len(arms))))
            found = effects[own].simultaneous(family)
            p[own], lower[own], upper[own] = found.p_adjusted, found.lower, found.upper
        return replace(effects, p_adjusted=p, lower=lower, upper=upper)


@dataclass(frozen=True)
class SampleSizes:
    """What has readings in each period: (replicates, subgroups, periods, arms).

    `shared` counts the models in which the control has them too. A rate is `floored`, and so only a
    bound, where many of the readings are too small to measure.
    """

    mice: Array
    models: Array
    shared: Array
    floored: Array

    @classmethod
    def of(cls, batch: TrialBatch, change: float | None, limit: Array) -> "SampleSizes":
        starts = np.array([0.0] if change is None else [0.0, change * WEEK]) + 1e-9
        after = (batch.day > starts.reshape(-1, 1, 1, 1, 1, 1, 1)) & np.isfinite(batch.volume)
        within = after & ~np.concatenate([after[1:], np.zeros_like(after[:1])])
        small = within & (limit >= batch.volume.T).T
        counts = (
            after.any(axis=(5, 6)).sum(axis=4),
            *(n.sum(axis=(4, 5, 6)) for n in (within, small)),
        )
        arms = batch.layout.arm[:, :, None] == np.arange(len(batch.arms))
        mice, readings, low = (np.moveaxis(n, 0, 2) @ (arms * 1.0) for n in counts)
        member = batch.layout.subgroup == np.arange(len(batch.subgroups))[:, None]
        by_model = mice, mice > 0, (mice > 0) & (mice[..., [batch.control]] > 0), readings, low
        mice, models, shared, readings, low = np.einsum(
            "gm,krmpa->krgpa", member * 1, np.array(by_model, int)
        )
        return cls(mice, models, shared, low >= np.maximum(MANY_AT_LIMIT * readings, 1))


@dataclass(frozen=True)
class FixedEffects:
    """A fit's fixed effects, with the method for their errors.

    Robust errors have `most_df`: 0 where one replicate gives no error, and −1 where there is none.
    """

    values: Array
    errors: Errors
    most_df: Array | float = np.inf

    @classmethod
    def wald(cls, values: Array, covariance: Array) -> "FixedEffects":
        """With a covariance that is taken as known."""
        return cls(values, lambda rows: (rows @ covariance @ rows.T, np.array(np.inf)))

    def rates(
        self, batch: TrialBatch, sizes: SampleSizes, effects: "FixedEffects | None" = None
    ) -> ArmRates:
        """The `effects` may come from another fit."""
        own = self._contrasts(batch, sizes, versus=False)[0]
        return ArmRates(own, *(effects or self)._contrasts(batch, sizes, versus=True))

    def _contrasts(
        self, batch: TrialBatch, sizes: SampleSizes, versus: bool
    ) -> tuple[Estimates, Array]:
        shape, control = sizes.mice.shape, batch.control
        places, each = batch.layout.rates(shape[2]), np.eye(self.values.shape[1]) / WEEK
        estimate, df = np.full((2, *shape), np.nan)
        covariance = np.full((*shape, shape[-1]), np.nan)
        for subgroup, run in enumerate(batch.layout.run):
            arms = np.flatnonzero(run & ((np.arange(len(run)) != control) | (not versus)))
            if not arms.size or (versus and not run[control]):
                continue
            for period, own in enumerate(places[subgroup].T):
                rows = each[own[arms]] - versus * each[own[control]]
                estimate[:, subgroup, period, arms] = self.values @ rows.T
                with np.errstate(all="ignore"):
                    found = self.errors(rows)
                covariance[:, subgroup, period, arms[:, None], arms] = found[0]
                df[:, subgroup, period, arms] = found[1]
        known = (sizes.mice > 0) & ((sizes.mice[..., [control]] > 0) | (not versus))
        known, df = known & (self.most_df >= 0), np.minimum(df, self.most_df)
        variance = np.einsum("...ii->...i", covariance)
        tested = known & np.isfinite(variance) & (variance > 0) & (df > 0)
        variance, df = np.where(tested, [variance, np.maximum(df, 1)], np.nan)
        return Estimates.wald(np.where(known, estimate, np.nan), np.sqrt(variance), df), covariance
