"""The bottom of a mixed model: each tumour's readings, reduced once."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from preclin.core.arrays import Array, distinct, pieces
from preclin.models.mixed.effects import Absorbed, Correlated

# Errors have covariance (cos²φ + LEAST_NOISE)·I + sin²φ·WALK_SCALE·min(s, t). No walk and no noise
# are then both ordinary points of φ.
LEAST_NOISE = 1e-6
WALK_SCALE = 10.0
WALK_START = 0.6

Backward = Callable[[Array], Array]


@dataclass(frozen=True)
class Curves:
    """Curves with their own random effects, pooled into the units above them (arms, say).

    Without a walk, `rows` is each unit's cross-product and `strips` each curve's rows of its own.
    With one, the readings are rotated so that the walk is independent between them: `rows` holds
    them, `strips` their effect columns, and `walk` their variances.
    """

    effects: Correlated
    rows: Array
    strips: Array
    walk: Array | None
    readings: Array  # (replicates,)
    count: Array  # (replicates,) curves with a reading

    @classmethod
    def of(
        cls, rows: Array, seen: Array, effects: Correlated, walk: Array | None = None
    ) -> "Curves":
        """Reduce the readings.

        Parameters
        ----------
        rows : (replicates, units, curves, readings, columns + 1)
            The design, with the response last. Centre the response for accuracy.
        seen : (replicates, units, curves, readings)
            Which rows are real.
        walk : like `seen`
            The time since the start, on [0, 1], if each curve also takes a random walk.
        """
        rows = np.where(seen[..., None], rows, 0.0)
        if walk is not None:
            walk, rows = _on_walk_axes(np.where(walk.astype(bool) & seen, walk, 0.0), rows)
        strips = np.ascontiguousarray(rows[..., effects.columns].mT)
        if walk is None:
            strips, rows = strips @ rows, _stack(rows).mT @ _stack(rows)
        counts = seen.sum(axis=(1, 2, 3)), seen.any(axis=3).sum(axis=(1, 2))
        return cls(effects, rows, strips, walk, *counts)

    @property
    def start(self) -> Array:
        return np.append(self.effects.start, [] if self.walk is None else [WALK_START])

    def curvature(self) -> Array:
        """(replicates, parameters)"""
        each = np.append(self.effects.curvature(1), [] if self.walk is None else [8.0])
        return self.count[:, None] * each

    def take(self, replicates: Array) -> "Curves":
        fields = ("rows", "strips", "walk", "readings", "count")
        arrays = {name: getattr(self, name) for name in fields}
        return replace(self, **{k: a[replicates] for k, a in arrays.items() if a is not None})

    def error_variances(self, x: Array) -> tuple[Array, Array]:
        """Of the noise, and of the walk over one unit of time."""
        if self.walk is None:
            return np.ones(len(x)), np.zeros(len(x))
        share = np.sin(x[:, -1]) ** 2
        return 1 + LEAST_NOISE - share, WALK_SCALE * share

    def reduce(self, x: Array) -> tuple[Array, Array, Backward]:
        """Each unit's cross-product, the log determinant, and the way back to the gradient."""
        own = x if self.walk is None else x[:, :-1]
        columns = self.effects.columns
        if self.walk is None:
            strips, pooled, logdet = self.strips, self.rows, np.zeros(len(x))
        else:
            noise, step = self.error_variances(x)
            weight = 1 / (noise[:, None, None, None] + step[:, None, None, None] * self.walk)
            weighted = self.rows * weight[..., None]
            strips, pooled = self.strips @ weighted, _stack(self.rows).mT @ _stack(weighted)
            padding = weight[0].size - self.readings
            logdet = -np.log(weight).sum(axis=(1, 2, 3)) - padding * np.log(noise)
        each = strips.reshape(len(x), -1, *strips.shape[-2:])
        absorbed = Absorbed.of(each, columns, self.effects.covariance(own))
        gain = absorbed.gain.reshape(strips.shape)

        def backward(moment: Array) -> Array:
            pulled = (_stack(absorbed.rest.reshape(strips.shape)) @ moment).reshape(each.shape)
            gradient = self.effects.gradient(own, absorbed.by_covariance(columns, pulled))
            if self.walk is None:
                return gradient
            residual = self.rows - self.strips.mT @ gain
            squares = np.vecdot(_stack(residual) @ moment, _stack(residual)).reshape(weight.shape)
            variance = absorbed.variance.reshape(*strips.shape[:-1], -1)
            squares += np.einsum("...in,...in->...n", variance @ self.strips, self.strips)
            by_variance = weight * (1 - weight * squares)
            by_share = (by_variance * (WALK_SCALE * self.walk - 1)).sum(axis=(1, 2, 3))
            return np.column_stack([gradient, (by_share + padding / noise) * np.sin(2 * x[:, -1])])

        return pooled - _stack(strips).mT @ _stack(gain), logdet + absorbed.logdet, backward


def _stack(array: Array) -> Array:
    """The rows of all curves of a unit as one matrix."""
    return array.reshape(*array.shape[:2], -1, array.shape[-1])


def _on_walk_axes(time: Array, rows: Array) -> tuple[Array, Array]:
    """The eigenvalues of min(s, t), found once for each schedule of visits, and `rows` on their axes."""
    days, schedule = distinct(time.reshape(-1, time.shape[-1]))
    values, vectors = np.linalg.eigh(np.minimum(days[:, :, None], days[:, None, :]))
    each = rows.reshape(-1, *rows.shape[-2:])
    turned = [
        vectors[schedule[part]].mT @ each[part] for part in pieces(len(each), vectors[0].size)
    ]
    walk = np.maximum(values, 0)[schedule]
    return walk.reshape(time.shape), np.concatenate(turned).reshape(rows.shape)
