"""The levels of a nested model, and how each one's units join their parents."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from preclin.core.arrays import Array
from preclin.models.mixed.effects import Correlated, Smoothing

WIDE = 100  # columns of a parent, from which a sparse product is faster


@dataclass(frozen=True)
class Level:
    """Units, such as mice, arms or PDX models, of which each run of `siblings` has one parent.

    Units without data are padding and change nothing. `design` (siblings, columns + 1, the parent's
    columns + 1) gives a unit's coefficients from its parent's, and passes the response on in its
    last entry; it may have a leading axis of parents. Without it they are the parent's own. The
    parent of the last level is the study, whose columns are the fixed effects.
    """

    effects: Correlated | Smoothing | None
    siblings: int
    design: Array | None = None

    @cached_property
    def _sparse(self) -> Any:
        """For a wide design, such as a trial's of many arms: from a parent's products to its units'."""
        if self.design is None or self.design.ndim > 3 or self.design.shape[-1] < WIDE:
            return None
        from scipy import sparse

        return sparse.vstack([sparse.kron(unit, unit, "csr") for unit in self.design], "csr")

    def pool(self, cross: Array) -> Array:
        cross = cross.reshape(len(cross), -1, self.siblings, *cross.shape[-2:])
        if self.design is None:
            return cross.sum(axis=2)
        if self._sparse is not None:
            pooled = [self._sparse.T @ own for own in cross.reshape(-1, self._sparse.shape[0])]
            return np.reshape(pooled, (*cross.shape[:2], *self.design.shape[-1:] * 2))
        stacked = self.design.reshape(*self.design.shape[:-3], -1, self.design.shape[-1])
        return stacked.mT @ (cross @ self.design).reshape(*cross.shape[:2], *stacked.shape[-2:])

    def hand_down(self, parents: Array, both_sides: bool = False) -> Array:
        """Each unit's design·parent, or design·parent·design'."""
        if self.design is None:
            return np.repeat(parents, self.siblings, axis=1)
        if both_sides and self._sparse is not None:
            handed = [self._sparse @ own for own in parents.reshape(-1, self._sparse.shape[1])]
            return np.reshape(handed, (len(parents), -1, *self.design.shape[1:2] * 2))
        units = self.design @ parents[:, :, None]
        if both_sides:
            units = units @ self.design.mT
        return units.reshape(len(units), -1, *units.shape[-2:])


@dataclass(frozen=True)
class Selection:
    """A last level whose units each use a few of many fixed effects, as a PDX model does.

    It is a `Level` whose design only picks columns, at a cost that does not grow with their number.
    `places` (units, columns + 1) says which of the study's columns each is, or −1 for none. The
    response has the highest place.
    """

    effects: Correlated | Smoothing | None
    places: Array

    @property
    def siblings(self) -> int:
        return len(self.places)

    @cached_property
    def _size(self) -> int:
        """The study's columns, and a spare one that stands for none."""
        return int(self.places.max()) + 2

    @cached_property
    def _pairs(self) -> Array:
        places = self.places % self._size
        return places[:, :, None] * self._size + places[:, None, :]

    def pool(self, cross: Array) -> Array:
        count, cells = len(cross), self._size**2
        index = self._pairs.ravel() + cells * np.arange(count)[:, None]
        pooled = np.bincount(index.ravel(), cross.ravel(), count * cells)
        return pooled.reshape(count, 1, self._size, self._size)[..., :-1, :-1]

    def hand_down(self, parents: Array, both_sides: bool = False) -> Array:
        count, _, rows, columns = parents.shape
        spared = np.zeros((count, self._size, self._size if both_sides else columns))
        spared[:, :rows, :columns] = parents[:, 0]
        if both_sides:
            return np.take(spared.reshape(count, -1), self._pairs, axis=1)
        return spared[:, self.places]
