"""T/C allowing for starting size, which is the test behind the verdict, in a batch of studies.

Each mouse gives its log size halfway through the days compared and on the last of them. The two
looks find effects that fade and effects that grow, and are tested as one.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from preclin.analyses.growth.estimate.sizes import Sizes
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthBatch
from preclin.core.arrays import Array
from preclin.inference.anova import Anova
from preclin.inference.contrasts import ALPHA, Family, pairs
from preclin.inference.estimates import Estimates, sample_moments
from preclin.inference.looks import as_one_test, normal_scores, single_level
from preclin.tumours.limit import MANY_AT_LIMIT, limits

# What a tumour's later size gains from its first, on the log scale: a prior mean and SD.
BASELINE_WEIGHT, BASELINE_WEIGHT_SD = 0.9, 0.4
UNEQUAL_START = 0.05  # a p-value under which the arms are not taken to have started alike
CATCHING_UP = 0.35  # the SD of the share of a gap at the start that closes by itself
DIFFERENCE = np.array([1.0, -1.0])


@dataclass(frozen=True)
class Ratios:
    """Contrasts of log size with `weights`, each among one row of `arms`."""

    study: GrowthBatch
    arms: Array
    weights: Array
    sizes: Sizes
    alike_at_start: bool | None  # None leaves it to the first readings

    @classmethod
    def of(
        cls,
        study: GrowthBatch,
        options: Options,
        arms: Array | None = None,
        weights: Array = DIFFERENCE,
    ) -> "Ratios":
        """By default each treated arm over the control."""
        if arms is None:
            arms = np.array(pairs("dunnett", len(study.arms), study.control))
        start, end = options.window or (-np.inf, np.inf)
        limit = limits(study.volume, options.limit)
        sizes = Sizes.of(study, arms, limit, (start, end))
        # Once treatment has begun, the arms are no longer alike.
        alike = False if start > np.nanmin(study.day) else options.randomised or None
        return cls(study, arms, weights, sizes, alike)

    def anova(self, values: Array) -> Anova:
        blocks, cages = self.study.blocks, self.study.cages
        return Anova.of(values, self.weights, blocks[self.arms], cages[self.arms])

    def contrast(self, values: Array) -> Estimates:
        """Of each mouse's `values`, with the spread of the other arms that cover the same days."""
        start, end = self.sizes.start[..., None], self.sizes.end[..., None]
        outside = (self.arms[:, None, :] != self.arms[None, :, :1]).all(axis=-1)
        once = np.isin(np.arange(len(self.arms)), np.unique(self.arms[:, 0], return_index=True)[1])
        lenders = (start == start.mT) & (end == end.mT) & outside & once
        # Experiments end on different days, so each outcome may have its own mice.
        parts = np.split(values, 1 if self.study.experiment is None else values.shape[-1], axis=-1)
        return Estimates.joined([self.anova(part).tested(lenders * 1.0) for part in parts])

    @cached_property
    def at_start(self) -> Estimates:
        return self.contrast(self.sizes.first[..., None])[..., 0]

    @cached_property
    def has_baseline(self) -> Array:
        """Whether most tumours of each arm had a size to start from. At implantation none has."""
        hidden = _many(self.sizes.curves[..., :1], self.sizes.unmeasured[..., :1], 0.5)
        return (hidden.sum(axis=(2, 3)) == 0) & (not self.study.read_once)

    @cached_property
    def _unequal_start(self) -> Array:
        unequal = self.at_start.p < UNEQUAL_START
        if self.alike_at_start is None:
            return unequal
        return np.full_like(unequal, not self.alike_at_start)

    def adjusted(self, later: Array) -> Array:
        """Log sizes less a share of the first, which is estimated without regard to the arms.

        A weight that never sees the arms leaves the t test exact (Läuter 1996), so it costs no df.
        Arms that did not start alike are compared by each tumour's change alone.
        """
        first = self.sizes.first[..., None]
        x, y = self._within_blocks(first + 0 * later), self._within_blocks(later)
        xx, xy = (np.nansum(x * other, axis=2) for other in (x, y))
        df = np.maximum(np.isfinite(x).sum(axis=2) - self.study.blocks.max() - 1, 1)
        scatter = np.nansum((y - BASELINE_WEIGHT * x) ** 2, axis=2) / df
        prior = scatter / BASELINE_WEIGHT_SD**2 + 1e-12
        weight = np.clip((xy + prior * BASELINE_WEIGHT) / (xx + prior), 0, 1)
        weight = np.where(self._unequal_start[..., None], 1, weight) * self.has_baseline[..., None]
        return later - weight[:, :, None, None] * first

    def _within_blocks(self, values: Array) -> Array:
        """(replicates, comparisons, mice of all arms, outcomes), less each block's mean."""
        values = values.reshape(*values.shape[:2], -1, values.shape[-1])
        blocks = self.study.blocks[self.arms].reshape(len(self.arms), -1)
        member = np.eye(blocks.max() + 1)[blocks]
        mice = np.maximum(member.mT @ np.isfinite(values), 1)
        return values - member @ (member.mT @ np.nan_to_num(values) / mice)

    @cached_property
    def days(self) -> Array:
        """(replicates, comparisons, 2): the visit nearest to halfway, and the last day."""
        start, end = self.sizes.start[..., None], self.sizes.end[..., None]
        visits = self.study.day[:, self.arms].reshape(*start.shape[:2], -1)
        away = np.where((visits > start) & (visits <= end), abs(visits - (start + end) / 2), np.inf)
        nearest = np.take_along_axis(visits, away.argmin(axis=-1, keepdims=True), -1)
        middle = np.where(np.isfinite(away).any(axis=-1, keepdims=True), nearest, end)
        return np.concatenate([middle, end], axis=-1)

    @cached_property
    def _on_days(self) -> tuple[Array, Array]:
        return self.sizes.on(self.days)

    @cached_property
    def values(self) -> Array:
        """Each mouse's adjusted log size on `days`."""
        return self.adjusted(self._on_days[0])

    @cached_property
    def _single_looks(self) -> tuple[Estimates, Array]:
        """Each look by itself, and the correlation of the two among mice of one arm and block."""
        early, late = np.moveaxis(self.values + 0 * self.values[..., ::-1], -1, 0)
        squares = self.anova(np.stack([early, late, early + late], axis=-1)).within.total
        a, b, both = np.moveaxis(squares.sum(axis=2), -1, 0)
        mice = np.maximum(np.isfinite(self.values).sum(axis=(2, 3)), 1)
        shared = np.isfinite(early).sum(axis=(2, 3)) / np.sqrt(mice.prod(axis=-1))
        correlation = shared * (both - a - b) / (2 * np.sqrt(a * b) + 1e-300)
        found, gap = self.contrast(self.values), self.at_start.estimate[..., None]
        # Small tumours grow faster, so an arm may close a gap at the start with no effect at all.
        doubtful = self._unequal_start & self.has_baseline & (self.alike_at_start is None)
        closing = doubtful[..., None] & (found.estimate * gap < 0)
        se = np.hypot(found.se, np.where(closing, CATCHING_UP * gap, 0))
        return Estimates.wald(found.estimate, se, found.df), correlation[..., None]

    def looks(self, alpha: Array | float = ALPHA) -> Estimates:
        """(replicates, comparisons, 2) on `days`, with the two looks as one test at level `alpha`."""
        return self._bounded(as_one_test(*self._single_looks, alpha))

    def last_look(self, alpha: float) -> Estimates:
        """(replicates, comparisons) on the last day alone."""
        found = self._single_looks[0]
        return self._bounded(Estimates.wald(found.estimate, found.se, found.df, alpha))[..., 1]

    def _bounded(self, found: Estimates) -> Estimates:
        hidden = _many(*self._on_days, MANY_AT_LIMIT)
        # Tumours that are too small to measure may be any smaller.
        top, bottom = hidden[:, :, self.weights > 0], hidden[:, :, self.weights < 0]
        return found.opened(np.any(top, axis=2), np.any(bottom, axis=2))

    def family(self, members: list[int] | slice = slice(None), seed: int = 0) -> Family:
        """Of the comparisons, which are linked by the arms that they share."""
        arms = self.arms[members]
        _, variance, mice = sample_moments(self.values[..., 1][:, members])
        loading = np.nan_to_num(np.sqrt(variance / np.maximum(mice, 1)))
        loading = loading / np.maximum(np.linalg.norm(loading, axis=-1, keepdims=True), 1e-300)
        each = np.eye(len(self.study.arms))[arms]
        rows = np.einsum("rpk,k,pka->rpa", loading, self.weights, each)
        correlation = np.where(np.eye(len(arms), dtype=bool), 1, rows @ rows.mT)
        if (arms[:, 1] == arms[0, 1]).all():
            return Family.dunnett(correlation)
        return Family.general(correlation, np.random.default_rng(seed))

    def simultaneous(self, seed: int = 0) -> Estimates:
        """The looks, with p-values and intervals that hold for all the comparisons at once."""
        family = self.family(seed=seed)
        looks = self.looks(single_level(family)[..., None])
        scores = normal_scores(looks.p.reshape(len(looks.p), -1)).tested_together(family)
        return replace(looks, p_adjusted=scores.p_adjusted.reshape(looks.p.shape))


def _many(values: Array, unmeasured: Array, share: float) -> Array:
    """(replicates, comparisons, arms, days): whether this share of an arm is too small to measure."""
    counted = np.isfinite(values)
    return (unmeasured & counted).sum(axis=3) >= share * np.maximum(counted.sum(axis=3), 1)


def leading_look(looks: Estimates) -> tuple[Array, ...]:
    """Indexes the look that a verdict states: the last day, unless only the earlier is significant."""
    early, late = np.moveaxis(looks.p_adjusted, -1, 0)
    earlier = ~(late < ALPHA) & ((early < ALPHA) | (np.isnan(late) & np.isfinite(early)))
    look = np.where(earlier, 0, 1)
    return *np.indices(look.shape), look
