"""A batch of estimates, which tests, adjusts and turns itself into rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from preclin.core.arrays import Array
from preclin.core.result import Estimate
from preclin.inference.adjust import adjust
from preclin.inference.contrasts import ALPHA, Family, t_critical, two_sided_p
from preclin.inference.ratios import welch_df


@dataclass(frozen=True)
class Estimates:
    """Arrays of one shape, which leads with the replicates and ends with a family's comparisons.

    An unknown number is NaN, and an open bound is infinite.
    """

    estimate: Array
    se: Array
    df: Array
    lower: Array
    upper: Array
    p: Array
    p_adjusted: Array

    @classmethod
    def of(cls, estimate: Array | float, **known: Array | float) -> "Estimates":
        """From the numbers that a method gives, such as a profile's `lower`, `upper` and `p`."""
        unknown = {field.name: np.nan for field in fields(cls)}
        numbers = {**unknown, "estimate": estimate, **known}
        arrays = np.broadcast_arrays(*(np.asarray(value, float) for value in numbers.values()))
        return cls(**dict(zip(numbers, arrays, strict=True)))

    @classmethod
    def wald(
        cls,
        estimate: Array | float,
        se: Array | float,
        df: Array | float = np.inf,
        alpha: Array | float = ALPHA,
    ) -> "Estimates":
        """With Student's intervals and two-sided tests against 0."""
        margin = t_critical(df, alpha) * se
        with np.errstate(divide="ignore", invalid="ignore"):
            p = two_sided_p(np.divide(estimate, se), df)
        return cls.of(estimate, se=se, df=df, lower=estimate - margin, upper=estimate + margin, p=p)

    @classmethod
    def mean(cls, values: Array) -> "Estimates":
        """Of the values on the last axis that are not NaN, with the one-sample t test."""
        mean, variance, n = sample_moments(values)
        return cls.wald(mean, np.sqrt(variance / n), np.where(n > 1, n - 1, np.nan))

    @classmethod
    def welch(cls, first: Array, second: Array) -> "Estimates":
        """The first sample's mean less the second's. Samples lie on the last axis, with NaN for none."""
        (a, var_a, n_a), (b, var_b, n_b) = sample_moments(first), sample_moments(second)
        parts = var_a / n_a, var_b / n_b
        return cls.wald(a - b, np.sqrt(sum(parts)), welch_df(*parts, (n_a, n_b)))

    @classmethod
    def joined(cls, parts: Sequence["Estimates"]) -> "Estimates":
        """Side by side on the last axis."""
        numbers = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in numbers))

    def __getitem__(self, index: Any) -> "Estimates":
        return Estimates(*(np.asarray(array[index]) for array in vars(self).values()))

    def where(self, kept: Array) -> "Estimates":
        """With nothing known outside `kept`."""
        return Estimates(*(np.where(kept, array, np.nan) for array in vars(self).values()))

    def opened(self, below: Array | np.bool, above: Array | np.bool) -> "Estimates":
        """With no lower bound where the truth may lie any further `below` 0, and likewise `above`."""
        lower = np.where(below & (self.lower < 0), -np.inf, self.lower)
        upper = np.where(above & (self.upper > 0), np.inf, self.upper)
        return replace(self, lower=lower, upper=upper)

    def transformed(self, change: Callable[[Array], Array]) -> "Estimates":
        """On another scale, by a function that rises or falls throughout. The SE does not carry over."""
        with np.errstate(over="ignore"):
            ends = change(self.lower), change(self.upper)
            estimate = change(self.estimate)
        lower, upper = np.minimum(*ends), np.maximum(*ends)
        return replace(self, estimate=estimate, se=self.se * np.nan, lower=lower, upper=upper)

    def adjusted(self, method: str) -> "Estimates":
        """With p-values adjusted over the last axis, by a method of `adjust`."""
        return replace(self, p_adjusted=np.apply_along_axis(adjust, -1, self.p, method))

    def tested_together(self, family: Family) -> "Estimates":
        """With the single-step p-values of (replicates, comparisons); the intervals stay."""
        t = self.estimate / np.where(self.se > 0, self.se, np.nan)
        return replace(self, p_adjusted=family.p_adjusted(t, self.df))

    def simultaneous(self, family: Family) -> "Estimates":
        """With single-step p-values, and intervals that hold for all the comparisons at once."""
        margin = family.critical(self.df) * self.se
        tested = self.tested_together(family)
        return replace(tested, lower=self.estimate - margin, upper=self.estimate + margin)

    def row(
        self,
        quantity: str,
        method: str,
        subset: str = "",
        group: str = "",
        versus: str = "",
        unit: str = "",
    ) -> Estimate:
        """A batch that holds one estimate, as a row of the result."""
        numbers = {name: array.item() for name, array in vars(self).items()}
        return Estimate(quantity, method, subset, group, versus, unit=unit, **numbers)


def sample_moments(values: Array) -> tuple[Array, Array, Array]:
    """The mean, variance and size of samples on the last axis. Too few values give NaN."""
    n = np.isfinite(values).sum(axis=-1)
    mean = np.nansum(values, axis=-1) / np.where(n > 0, n, np.nan)
    squares = np.nansum((values - mean[..., None]) ** 2, axis=-1)
    return mean, squares / np.where(n > 1, n - 1, np.nan), n
