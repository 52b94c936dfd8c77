"""Logistic regression on a batch of studies, with Firth's penalty so that estimates stay finite.

`design` is (replicates, animals, columns), of order one. An animal whose row is 0 does not count.
"""

import numpy as np
from scipy import special

from preclin.core.arrays import Array
from preclin.numerics.linalg import orthonormal
from preclin.numerics.newton import Maximum, maximise


def fit_logistic(design: Array, outcome: Array) -> Maximum:
    def likelihood(beta: Array, studies: Array) -> tuple[Array, Array, Array]:
        x, y = design[studies], outcome[studies]
        odds = (x @ beta[..., None])[..., 0]
        chance = special.expit(odds)
        weighted = x * np.sqrt(chance * (1 - chance))[..., None]
        information = weighted.mT @ weighted
        leverage = (orthonormal(weighted) ** 2).sum(axis=2)
        penalty = np.linalg.slogdet(information + 1e-6 * np.eye(x.shape[2]))[1] / 2
        score = ((y - chance + leverage * (0.5 - chance))[:, None] @ x)[:, 0]
        return (y * odds - np.logaddexp(0, odds)).sum(axis=1) + penalty, score, information

    return maximise(likelihood, np.zeros(design.shape[::2]), tolerance=1e-10)


def score_test(design: Array, added: Array, outcome: Array) -> tuple[Array, Array]:
    """Rao's χ² for the `added` columns, and the score of the last of them."""
    chance = special.expit((design @ fit_logistic(design, outcome).x[..., None])[..., 0])
    sd = np.sqrt(np.maximum(chance * (1 - chance), 1e-12))[..., None]
    known, residual = orthonormal(design * sd), (outcome - chance)[..., None] / sd
    residual -= known @ (known.mT @ residual)
    both = orthonormal(np.concatenate([design, added], axis=2) * sd)
    chi2 = ((both.mT @ residual) ** 2).sum(axis=(1, 2))
    return chi2, (added * sd * residual)[..., -1].sum(axis=1)
