"""Variances and degrees of freedom of arm curves that hold their level with few animals.

Each class takes `rows` (replicates, summaries, arms, columns): linear summaries of the arms'
coefficients. The smoothing parameters are held fixed throughout.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array, pieces
from preclin.numerics.linalg import pseudo_inverse


@dataclass(frozen=True)
class Animals:
    """A fitted model, animal by animal, whitened by each animal's fitted covariance.

    Attributes
    ----------
    design : (replicates, arms, animals, readings, columns)
    residual : (replicates, arms, animals, readings)
    pushed : (replicates, arms, animals, readings, parameters, columns)
        The design times each kernel: a derivative of the covariance, which is linear in its parameters.
    traces : (replicates, parameters, parameters)
        Of the kernels' products, summed over the animals.
    covariance : (replicates, arms × columns, arms × columns)
        Of all coefficients.
    """

    design: Array
    residual: Array
    pushed: Array
    traces: Array
    covariance: Array

    @classmethod
    def whiten(
        cls,
        design: Array,
        residual: Array,
        kernels_of: Callable[[Array], Array],
        variances: Array,
        covariance: Array,
    ) -> "Animals":
        """From raw arrays that are 0 at missing readings, and `variances` (replicates, parameters).

        `kernels_of` takes some animals' designs, and gives (animals, parameters, readings, readings).
        """
        *shape, readings, columns = design.shape
        count, size = variances.shape
        design, residual = design.reshape(-1, readings, columns), residual.reshape(-1, 1, readings)
        replicate, parts = np.repeat(np.arange(count), len(design) // count), []
        for part in pieces(len(design), size * readings**2):
            distinct, which = _runs(design[part], replicate[part])
            own, weights = design[part][distinct], variances[replicate[part][distinct], None]
            kernels = kernels_of(own)
            total = (weights @ kernels.reshape(len(own), size, -1)).reshape(-1, readings, readings)
            diagonal = np.einsum("...ii->...i", total)
            diagonal[diagonal == 0] = 1
            white = np.linalg.inv(np.linalg.cholesky(total))
            own, kernels = white @ own, white[:, None] @ kernels @ white.mT[:, None]
            pushed, flat = (
                (kernels @ own[:, None]).swapaxes(1, 2),
                kernels.reshape(len(own), size, -1),
            )
            whitened = np.vecdot(white[which], residual[part])
            parts.append((own[which], whitened, pushed[which], (flat @ flat.mT)[which]))
        joined = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        design, residual, pushed, traces = (a.reshape(*shape, *a.shape[1:]) for a in joined)
        return cls(design, residual, pushed, traces.sum(axis=(1, 2)), covariance)

    @property
    def blocks(self) -> Array:
        """Each arm's own part of `covariance`."""
        count, arms, *_, columns = self.design.shape
        by_arm = self.covariance.reshape(count, arms, columns, arms, columns)
        return np.einsum("rgigj->rgij", by_arm)

    def influence(self, rows: Array) -> Array:
        """covariance·row for each row, as (replicates, arms, summaries, columns)."""
        return (_flat(rows) @ self.covariance).reshape(rows.shape).swapaxes(1, 2)


def _runs(design: Array, group: Array) -> tuple[Array, Array]:
    """Most animals have the visits of the one before. The first of each such run, and each one's run."""
    new = np.r_[True, (design[1:] != design[:-1]).any(axis=(1, 2)) | (group[1:] != group[:-1])]
    return np.flatnonzero(new), np.cumsum(new) - 1


def _flat(rows: Array) -> Array:
    return rows.reshape(*rows.shape[:2], -1)


def model_variance(covariance: Array, rows: Array) -> Array:
    return np.vecdot(_flat(rows) @ covariance, _flat(rows))


@dataclass(frozen=True)
class KenwardRoger:
    """Kenward and Roger (1997) for one summary at a time, from the expected information."""

    animals: Animals
    slopes: Array  # P: (replicates, arms, parameters, columns, columns)
    uncertainty: Array  # Ω, the covariance of the variance parameters
    adjusted: Array  # the coefficients' covariance, allowing for Ω

    @classmethod
    def of(cls, animals: Animals) -> "KenwardRoger":
        count, arms, _, _, size, columns = animals.pushed.shape
        pushed, covariance = (
            animals.pushed.reshape(count, arms, -1, size * columns),
            animals.covariance,
        )
        design = animals.design.reshape(count, arms, -1, columns)
        slopes = (pushed.mT @ design).reshape(count, arms, size, columns, columns)
        squares = (pushed.mT @ pushed).reshape(count, arms, size, columns, size, columns)
        squares = squares.transpose(0, 2, 4, 1, 3, 5).reshape(count, size * size, -1)

        chained = slopes.swapaxes(1, 2) @ covariance.reshape(count, 1, arms, columns, -1)
        chained = chained.reshape(count, size, *covariance.shape[1:])  # P·C
        information = 0.5 * (
            animals.traces
            - 2 * np.vecdot(squares, animals.blocks.reshape(count, 1, -1)).reshape(-1, size, size)
            + _flat(chained) @ _flat(chained.mT).mT
        )
        uncertainty = pseudo_inverse(information)

        within = (uncertainty.reshape(count, 1, -1) @ squares).reshape(count, arms, columns, -1)
        within = (within @ covariance.reshape(count, arms, columns, -1)).reshape(covariance.shape)
        mixed = (uncertainty @ _flat(chained)).reshape(chained.shape)
        across = (chained @ mixed).sum(axis=1)
        return cls(animals, slopes, uncertainty, covariance + 2 * covariance @ (within - across))

    def __call__(self, rows: Array) -> tuple[Array, Array]:
        """The variance and df of each row."""
        influence = self.animals.influence(rows)[:, :, None]
        sensitivity = np.vecdot(influence @ self.slopes, influence).sum(axis=1).mT
        spread = np.vecdot(sensitivity @ self.uncertainty, sensitivity)
        plain = model_variance(self.animals.covariance, rows)
        return model_variance(self.adjusted, rows), 2 * plain**2 / spread


@dataclass(frozen=True)
class ArmShares:
    """What each arm's animals add to a summary's variance: (replicates, arms, summaries)."""

    expected: Array  # if the model is right
    observed: Array  # from the scatter of these animals alone
    df: Array  # of `observed`; 0 where the arm cannot tell


@dataclass(frozen=True)
class ClusterRobust:
    """Bell and McCaffrey's (2002) CR2, which lets every animal have its own variance."""

    animals: Animals
    corrected: Array  # (I − H)^(−1/2)·design, with H the animal's own leverage

    @classmethod
    def of(cls, animals: Animals) -> "ClusterRobust":
        *_, mice, readings, columns = shape = animals.design.shape
        design = animals.design.reshape(-1, readings, columns)
        blocks, arm = animals.blocks.reshape(-1, columns, columns), np.arange(len(design)) // mice
        distinct, which = _runs(design, arm)
        design, arm = design[distinct], arm[distinct]
        for part in pieces(len(design), readings**2):
            own = design[part]
            values, vectors = np.linalg.eigh(own @ blocks[arm[part]] @ own.mT)
            root = np.where(values < 1 - 1e-6, 1 - values, np.inf) ** -0.5
            design[part] = (vectors * root[..., None, :]) @ (vectors.mT @ own)
        return cls(animals, design[which].reshape(shape))

    def shares(self, rows: Array) -> ArmShares:
        animals = self.animals
        influence = animals.influence(rows).mT[:, :, None]
        plain, weights = animals.design @ influence, self.corrected @ influence
        scores = (animals.residual[..., None, :] @ weights)[..., 0, :]
        # Γ = diag(own) − leak·C·leak', of which only the trace and the sum of squares are needed.
        own = np.einsum("rgjns,rgjns->rgsj", weights, weights)
        leak = (weights.mT @ animals.design).swapaxes(2, 3)
        leaked = leak @ animals.blocks[:, :, None]
        lost, square = np.vecdot(leaked, leak), leak.mT @ leaked
        total = (own * (own - 2 * lost)).sum(axis=3) + np.einsum("...ij,...ji", square, square)
        trace = (own - lost).sum(axis=3)
        df = trace**2 / np.where(total > 0, total, np.inf)
        expected = np.einsum("rgjns,rgjns->rgs", plain, plain)
        return ArmShares(expected, (scores**2).sum(axis=2), df)

    def __call__(self, rows: Array) -> tuple[Array, Array]:
        """The variance and Welch's df of each row."""
        shares = self.shares(rows)
        # Each arm's rest of the model's variance allows for the bias of smoothing.
        whole = np.vecdot(self.animals.influence(rows), rows.swapaxes(1, 2))
        by_arm = shares.observed + whole - shares.expected
        spread = by_arm**2 / np.where(shares.df > 0, shares.df, np.inf)
        return by_arm.sum(axis=1), by_arm.sum(axis=1) ** 2 / spread.sum(axis=1)


@dataclass(frozen=True)
class Moderated:
    """Each arm's CR2 variance, shrunk toward what the model expects of it.

    The model's variance is right only if the arms vary alike, and CR2 alone has hardly any df. The
    model counts as `PRIOR_ANIMALS` more animals in each arm, but adds only `PRIOR_DF` df, because
    it was estimated from the same animals and may not suit this arm. The two numbers were chosen
    by simulation, as the most powerful that kept the error rates (docs/methods/growth.md).
    """

    robust: ClusterRobust
    kenward_roger: KenwardRoger
    PRIOR_ANIMALS = 1.5
    PRIOR_DF = 0.6

    @classmethod
    def of(cls, animals: Animals) -> "Moderated":
        return cls(ClusterRobust.of(animals), KenwardRoger.of(animals))

    def __call__(self, rows: Array) -> tuple[Array, Array]:
        """The variance and df of each row."""
        shares = self.robust.shares(rows)
        plain = model_variance(self.robust.animals.covariance, rows)
        adjusted, model_df = self.kenward_roger(rows)
        trust = shares.df / (shares.df + self.PRIOR_ANIMALS)
        by_arm = shares.expected + trust * (shares.observed - shares.expected)
        variance = plain + (by_arm - shares.expected).sum(axis=1)
        df = variance**2 / (by_arm**2 / (shares.df + self.PRIOR_DF)).sum(axis=1)
        return variance * np.maximum(adjusted / plain, 1), np.maximum(np.fmin(df, model_df), 1)
