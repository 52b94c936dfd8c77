"""Random effects: their covariances, and how one is integrated out of a cross-product.

A covariance D is relative to the error variance. Its parameters are unbounded, so that a variance
of zero is an ordinary point; sinh makes them act as logarithms once they are large.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preclin.core.arrays import Array
from preclin.numerics.linalg import inverse_and_logdet


@dataclass(frozen=True)
class Correlated:
    """Freely correlated effects on some columns, with one covariance for all units of a level.

    `spread` is a rough guess at each effect's SD over the error SD: the start, and the scale.
    """

    columns: slice
    spread: tuple[float, ...]

    @cached_property
    def _entries(self) -> Array:
        """Maps the parameters to the flattened factor: `spread` times a symmetric matrix.

        A Cholesky factor has a flat valley where an early variance is near 0, and fits stop in it.
        """
        size = len(self.spread)
        row, column = np.tril_indices(size)
        lower = np.eye(size * size)[row * size + column].reshape(-1, size, size)
        both = (lower + lower.mT) * np.where(row == column, 0.5, 0.5**0.5)[:, None, None]
        return (both * np.array(self.spread)[:, None]).reshape(len(row), -1)

    @cached_property
    def start(self) -> Array:
        return np.equal(*np.tril_indices(len(self.spread))) * np.arcsinh(1.0)

    def curvature(self, units: float) -> Array:
        """A guess at the criterion's second derivatives, which starts the optimiser."""
        return np.full(len(self._entries), 2.0 * units)

    def factor(self, x: Array) -> Array:
        return (np.sinh(x) @ self._entries).reshape(len(x), len(self.spread), -1)

    def covariance(self, x: Array) -> Array:
        """(replicates, 1, effects, effects)"""
        factor = self.factor(x)
        return (factor @ factor.mT)[:, None]

    def gradient(self, x: Array, by_covariance: Array) -> Array:
        by_factor = 2 * by_covariance.sum(axis=1) @ self.factor(x)
        return by_factor.reshape(len(x), -1) @ self._entries.T * np.cosh(x)


@dataclass(frozen=True)
class Smoothing:
    """A spline penalty: independent effects on its columns, with one variance or one a unit."""

    columns: slice
    variances: int
    SCALE = 5.0  # with time on [0, 1], a smaller SD is hardly a bend

    @property
    def start(self) -> Array:
        return np.full(self.variances, 1.5)

    def curvature(self, units: float) -> Array:
        return np.full(self.variances, 3.0 * units / self.variances)

    def covariance(self, x: Array) -> Array:
        """(replicates, units, effects, effects)"""
        variance = (self.SCALE * np.sinh(x)) ** 2
        return variance[..., None, None] * np.eye(self.columns.stop - self.columns.start)

    def gradient(self, x: Array, by_covariance: Array) -> Array:
        by_variance = np.einsum("...ii", by_covariance).reshape(*x.shape, -1).sum(axis=2)
        return by_variance * (self.SCALE**2 * np.sinh(2 * x))


@dataclass(frozen=True)
class Absorbed:
    """An effect integrated out of each unit's cross-product S. Arrays are (replicates, units, …).

    With `strip` the effect's rows of S, what is left is S − strip' gain, and `rest` is the effect's
    rows of that. Given coefficients b of all columns, the effect has mean gain·[−b, 1].
    """

    covariance: Array
    shrinkage: Array  # (I + S_cc D)⁻¹
    rest: Array
    gain: Array
    logdet: Array  # (replicates,)

    @classmethod
    def of(cls, strip: Array, columns: slice, covariance: Array) -> "Absorbed":
        inner = strip[..., columns] @ covariance + np.eye(covariance.shape[-1])
        shrinkage, logdet = inverse_and_logdet(inner)
        rest = shrinkage @ strip
        return cls(covariance, shrinkage, rest, covariance @ rest, logdet.sum(axis=1))

    @cached_property
    def variance(self) -> Array:
        """Of the effect, given the coefficients above it and the data."""
        return self.covariance @ self.shrinkage

    def carry(self, moment: Array, columns: slice) -> None:
        """Add the effect's mean to both sides of a second moment of [−b, 1], in place."""
        moment[..., columns, :] -= self.gain @ moment
        moment[..., columns] -= moment @ self.gain.mT

    def by_covariance(self, columns: slice, rest_by_moment: Array) -> Array:
        """The criterion's derivative in D, from `rest` times its derivative in what is left."""
        return self.rest[..., columns] - rest_by_moment @ self.rest.mT
