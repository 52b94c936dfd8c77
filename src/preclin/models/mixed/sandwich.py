"""Errors from the scatter of the last level's units, whatever their true covariance.

This is Bell and McCaffrey's (2002) CR2, on cross-products: a PDX model has hundreds of readings but
few columns. With A a unit's information and C its part of the fixed effects' covariance, the
correction for its own leverage multiplies its score by (I − AC)^(−1/2).
"""

from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array
from preclin.models.mixed.engine import MixedModel, Solution
from preclin.models.mixed.levels import Selection

MOST_DENSE = 5e6  # cells of one replicate's leaks


@dataclass(frozen=True)
class Sandwich:
    """Arrays lead with replicates. `unscaled` has a last, empty column for places of −1."""

    places: Array  # (units, columns)
    unscaled: Array
    information: Array  # (replicates, units, columns, columns)
    correction: Array  # like `information`
    score: Array  # (replicates, units, columns)

    @classmethod
    def of(cls, model: MixedModel, x: Array, solution: Solution) -> "Sandwich":
        top = model.levels[-1]
        assert isinstance(top, Selection)
        places, shares = top.places[:, :-1], model.ascend(x).shares
        # LAPACK would stop the whole batch for one failed fit.
        shares = np.nan_to_num(shares, posinf=0, neginf=0)
        unscaled = np.pad(np.nan_to_num(solution.unscaled), ((0, 0), (0, 1), (0, 1)))
        fixed = np.pad(solution.fixed, ((0, 0), (0, 1)))[:, places]
        information = shares[..., :-1, :-1]
        score = shares[..., :-1, -1] - np.vecdot(information, fixed[:, :, None])

        used = np.einsum("...ii->...i", information) > 0
        own = unscaled[:, places[:, :, None], places[:, None, :]]
        own = own * used[..., None] * used[..., None, :]
        values, vectors = np.linalg.eigh(information)
        root = vectors * np.sqrt(np.maximum(values, 0))[..., None, :] * used[..., None]
        leverage, vectors = np.linalg.eigh(root.mT @ own @ root)
        root = root @ vectors
        left = np.sqrt(np.maximum(1 - leverage, 1e-6))
        # ((1 − h)^(−1/2) − 1) / h. Where a unit alone sets a direction, it has no residual there.
        gain = np.where(leverage < 1 - 1e-6, 1 / (left * (1 + left)), -1.0)
        correction = np.eye(places.shape[1]) + own @ (root * gain[..., None, :]) @ root.mT
        return cls(places, unscaled, information, correction, score)

    def __call__(self, rows: Array) -> tuple[Array, Array]:
        """The covariance of `rows` (contrasts, fixed), and the df of each."""
        places = self.places
        reached, local = np.unique(places, return_inverse=True)
        local = local.reshape(places.shape)
        influence = (self.unscaled[..., :-1] @ rows.T)[:, places]
        corrected = self.correction @ influence
        scores = (self.score[:, :, None] @ corrected)[:, :, 0]

        # The scores' own covariance is diag(own) − leak·C·leak'; the df follow from its spectrum.
        pushed = self.information @ corrected
        own = (pushed * corrected).sum(axis=2).mT
        covariance = self.unscaled[:, reached[:, None], reached]
        within = covariance[:, local[:, :, None], local[:, None, :]]
        lost = (pushed * (within @ pushed)).sum(axis=2).mT
        total = (own * (own - 2 * lost)).sum(axis=2) + _leaks(pushed, local, covariance)
        df = (own - lost).sum(axis=2) ** 2 / np.where(total > 0, total, np.inf)
        return scores.mT @ scores, df


def _leaks(pushed: Array, local: Array, covariance: Array) -> Array:
    """The sum of squares of leak·C·leak'. A unit's row of `leak` is `pushed`, in its `local` places."""
    (count, units, _, contrasts), size = pushed.shape, covariance.shape[-1]
    rows = np.broadcast_to(np.arange(units)[:, None], local.shape)
    if contrasts * units * size <= MOST_DENSE or units < size:
        leak = np.zeros((count, contrasts, units, size))
        leak[:, :, rows, local] = pushed.transpose(0, 3, 1, 2)
        leaked = leak @ covariance[:, None]
        square = leaked @ leak.mT if units < size else leak.mT @ leaked
        return np.einsum("...ij,...ji", square, square)
    from scipy import sparse

    total, places = np.empty((count, contrasts)), (rows.ravel(), local.ravel())
    for replicate, contrast in np.ndindex(total.shape):
        own = sparse.csr_array((pushed[replicate, ..., contrast].ravel(), places))
        square = (own.T @ own) @ covariance[replicate]
        total[replicate, contrast] = np.einsum("ij,ji", square, square)
    return total
