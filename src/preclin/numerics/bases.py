"""Bases for a curve in time, with time on [0, 1].

The first two columns of each are 1 and t, and all but the first are 0 at t = 0, so the first
coefficient is the baseline.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

MOST_KNOTS = 300  # more make the eigenproblem slow and the curve no different
GOMPERTZ, BY_SLOWING = 2, 3  # the columns of a Gompertz curve, and of its derivative in the rate


@dataclass(frozen=True)
class Basis:
    """A line plus `bends(t)`. If `penalised`, their squared coefficients sum to ∫f″².

    Only the `free` columns have fixed effects; by default all do.
    """

    bends: Callable[[NDArray], NDArray]
    penalised: bool = False
    free: tuple[int, ...] = ()

    def __call__(self, t: NDArray) -> NDArray:
        """The columns at `t`, along a new last axis."""
        t = np.asarray(t, dtype=float)[..., None]
        return np.concatenate([np.ones_like(t), t, self.bends(t)], axis=-1)


def polynomial(degree: int) -> Basis:
    return Basis(lambda t: t ** np.arange(2, degree + 1))


def piecewise(inner_breaks: NDArray) -> Basis:
    return Basis(lambda t: np.maximum(t - inner_breaks, 0))


def gompertz(slowing: float) -> Basis:
    """(1 − exp(−slowing·t)) / slowing, which is t at 0. The line is left to the random effects."""

    def bends(t: NDArray) -> NDArray:
        by_slowing = -t * t / 2 * special.hyp1f1(2, 3, -slowing * t)
        return np.concatenate([t * special.exprel(-slowing * t), by_slowing], axis=-1)

    return Basis(bends, free=(0, GOMPERTZ))


def thin_plate(knots: NDArray, size: int) -> Basis:
    """Wood's (2003) thin-plate regression spline of `size` columns, on increasing knots."""
    if len(knots) > MOST_KNOTS:
        knots = np.quantile(knots, np.linspace(0, 1, MOST_KNOTS))
    distance = abs(knots[:, None] - knots)
    radial = distance * distance * distance / 12
    values, vectors = np.linalg.eigh(radial)
    largest = np.argsort(-abs(values))[:size]
    values, vectors = values[largest], vectors[:, largest]
    line = np.column_stack([np.ones_like(knots), knots])
    free = np.linalg.qr(vectors.T @ line, mode="complete").Q[:, 2:]
    roughness, rotation = np.linalg.eigh(free.T * values @ free)
    weights = vectors @ free @ rotation / np.sqrt(roughness)
    # Between two knots each column is one cubic, so a reading costs the same however many there are.
    powers = np.vander(-knots, 4) * [1 / 12, 3 / 12, 3 / 12, 1 / 12]
    passed = np.cumsum(powers.T[..., None] * weights, axis=1)
    cubics = np.concatenate([-passed[:, -1:], 2 * passed - passed[:, -1:]], axis=1)
    # Taking a line out of each column changes no fit and conditions it better.
    cubics[0] -= cubics[0, np.searchsorted(knots, 0)].copy()
    cubics[1] -= np.linalg.lstsq(line, radial @ weights)[0][1]

    def bends(t: NDArray) -> NDArray:
        a, b, c, d = cubics[:, np.searchsorted(knots, t[..., 0])]
        return a + t * (b + t * (c + t * d))

    return Basis(bends, penalised=True, free=(0, 1))
