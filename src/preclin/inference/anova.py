"""A contrast of arms' means, for mice in blocks and cages, when arms may differ in spread.

Blocks are fixed effects. Cages are random, with their variance from Henderson's method III, so a
balanced design with whole cages given to arms is tested against its cage means, and a cage that
holds every arm acts as a block.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from preclin.core.arrays import Array, distinct
from preclin.inference.estimates import Estimates

# The constants were chosen on real studies and on simulations with unequal arms, spreads and cages.
MOST_BORROWED = 2.0  # df that the arms outside a comparison may lend it
UNLIKE = 3.0  # a borrowed variance is kept within this factor of the comparison's own
EVEN_SPREAD = 5.0  # df that draw the arms' variances together when Welch's df are worked out
LEAN = 0.35  # and how far the df then lean toward the smaller arm's
CAGE_GAIN = 0.6  # the share of df that cages gain if they differ no more than their mice
LEAST_OWN_DF = 1.25  # an arm of two mice says too little of its own spread
TINY = 1e-12


@dataclass(frozen=True)
class Squares:
    """Each arm's sum of squares and its df: (replicates, comparisons, arms, outcomes or 1)."""

    total: Array
    df: Array

    @property
    def pooled(self) -> Array:
        return _ratio(self.total.sum(axis=2), self.df.sum(axis=2))

    def borrowed(self, lenders: Array) -> tuple[Array, Array]:
        """The mean square of the first arms of other comparisons, and the df that it counts for."""
        total, df = (lenders @ np.nan_to_num(part[:, :, 0]) for part in (self.total, self.df))
        return np.nan_to_num(_ratio(total, df)), np.minimum(df, MOST_BORROWED)


@dataclass(frozen=True)
class Anova:
    """Arrays lead with (replicates, comparisons), and end with the outcomes or 1.

    The estimate's variance is each arm's `by_arm` times its variance within cages, plus `by_cage`
    times the excess of the mean square between cages over that within them.
    """

    estimate: Array
    by_arm: Array
    by_cage: Array
    within: Squares
    between: Squares

    @classmethod
    def of(cls, values: Array, weights: Array, block: Array, cage: Array) -> "Anova":
        """`values` is (replicates, comparisons, arms, mice, outcomes), with NaN for no mouse.

        `weights` (arms,) sum to 0. `block` and `cage` are codes (comparisons, arms, mice), and each
        cage lies in one block. Without cages, `cage` is `block`.
        """
        *lead, arms, mice, outcomes = values.shape
        y = values.reshape(*lead, arms * mice, outcomes)
        seen = np.isfinite(y[..., :1]) * 1.0
        y, arm = np.nan_to_num(y), np.repeat(np.eye(arms), mice, axis=0) * seen
        blocks, cages = _indicators(block) * seen, _indicators(cage) * seen
        cells = _indicators(block * arms + np.arange(arms)[:, None]) * seen
        additive = _Projection.of(arm, blocks)
        full = _Projection.of(cells, cages)
        share = weights @ additive.inverse[..., :arms, :]  # of each mouse in the estimate
        reached = np.isclose(share[..., None, :] @ arm, weights).sum(axis=-1) == arms
        estimate = np.where(reached, (share[..., None, :] @ y)[..., 0, :], np.nan)
        fitted, cage_fitted = additive(y), full(y)
        within = Squares(arm.mT @ (y - cage_fitted) ** 2, arm.mT @ (1 - full.leverage))
        extra_df = arm.mT @ (full.leverage - additive.leverage)
        between = Squares(arm.mT @ (cage_fitted - fitted) ** 2, extra_df)
        cage_size = _ratio(
            ((cages - additive(cages)) ** 2).sum(axis=(2, 3)), extra_df.sum(axis=(2, 3))
        )
        by_cage = _ratio(((share[..., None, :] @ cages) ** 2).sum(axis=(2, 3)), cage_size)
        by_arm = arm.mT @ share[..., None] ** 2
        return cls(estimate, by_arm, np.nan_to_num(by_cage)[..., None], within, between)

    def tested(self, lenders: Array) -> Estimates:
        """With Satterthwaite's df. `lenders` (replicates, comparisons, comparisons) marks the
        comparisons whose first arm shows more of the spread of each."""
        within, pooled = self.within, self.within.pooled
        own = np.where(
            within.df > LEAST_OWN_DF, _ratio(within.total, within.df), pooled[:, :, None]
        )
        lent, lent_df = within.borrowed(lenders)
        own_df = np.maximum(within.df.sum(axis=2), 1)
        # Very few mice may be far more alike than their kind, by chance alone.
        most = np.maximum(UNLIKE, own_df / special.chdtri(own_df, 0.95))
        lent, kept = np.clip(lent, pooled / UNLIKE, pooled * most), own_df / (own_df + lent_df)
        lent = (1 - kept) * self.by_arm.sum(axis=2) * lent
        variance = kept * (self.by_arm * own).sum(axis=2) + lent
        df = self._welch_df(kept[:, :, None] * self.by_arm, own, lent, lent_df)
        variance, df = self._with_cages(variance, df, lenders)
        se = np.sqrt(np.where(variance > 1e-20, variance, np.nan))
        return Estimates.wald(self.estimate, se, df)

    def _welch_df(self, by_arm: Array, own: Array, lent: Array, lent_df: Array) -> Array:
        """Steadied, since with a handful of mice they swing with the noise in the arms' variances."""
        within, total_df = self.within, self.within.df.sum(axis=2, keepdims=True)
        arm_df = np.where(within.df > LEAST_OWN_DF, within.df, np.maximum(total_df, 1))
        even = (
            by_arm
            * (arm_df * own + EVEN_SPREAD * within.pooled[:, :, None])
            / (arm_df + EVEN_SPREAD)
        )
        leaning, variance = even * arm_df**-LEAN, even.sum(axis=2)
        parts = leaning * _ratio(variance, leaning.sum(axis=2))[:, :, None]
        noise = (parts**2 / arm_df).sum(axis=2) + np.nan_to_num(_ratio(lent**2, lent_df))
        return np.fmin((variance + lent) ** 2 / (noise + 1e-300), total_df[:, :, 0] + lent_df)

    def _with_cages(self, variance: Array, df: Array, lenders: Array) -> tuple[Array, Array]:
        within, own_df = self.within.pooled, self.between.df.sum(axis=2)
        lent, lent_df = self.between.borrowed(lenders)
        cage_df = own_df + lent_df
        between = np.fmax(_ratio(self.between.total.sum(axis=2) + lent * lent_df, cage_df), within)
        cage_df = cage_df * (1 + CAGE_GAIN * _ratio(within, between))
        rest, cages = np.maximum(variance - self.by_cage * within, 0), self.by_cage * between
        caged_df = _ratio((rest + cages) ** 2, _ratio(rest**2, df) + _ratio(cages**2, cage_df))
        caged = self.by_cage > 1e-9
        return np.where(caged, rest + cages, variance), np.where(caged, np.fmin(caged_df, df), df)

    @property
    def has_cage_error(self) -> Array:
        """Whether cages add to the error. They cannot if each arm has one, or each holds all arms."""
        return self.by_cage[..., 0] > 1e-9


@dataclass(frozen=True)
class _Projection:
    """Least squares on columns that need not be independent."""

    design: Array
    inverse: Array

    @classmethod
    def of(cls, *columns: Array) -> "_Projection":
        design = np.concatenate(columns, axis=-1)
        counts = design.mT @ design  # of mice, so most studies of a batch have the same
        kinds, kind = distinct(counts.reshape(-1, *counts.shape[-2:]))
        inverse = np.linalg.pinv(kinds, 1e-10, hermitian=True)[kind].reshape(counts.shape)
        return cls(design, inverse @ design.mT)

    def __call__(self, y: Array) -> Array:
        return self.design @ (self.inverse @ y)

    @property
    def leverage(self) -> Array:
        return np.vecdot(self.design, self.inverse.mT)[..., None]


def _indicators(codes: Array) -> Array:
    """(comparisons, arms × mice, levels), with each comparison's own levels."""
    ranks = np.array([np.unique(own.ravel(), return_inverse=True)[1] for own in codes])
    return np.eye(ranks.max() + 1)[ranks]


def _ratio(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom > TINY, bottom, np.nan)
