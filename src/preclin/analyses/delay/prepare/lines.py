"""Which animals share an intercept and a slope: the design of every regression on dose."""

from dataclasses import dataclass, replace

import numpy as np

from preclin.core.arrays import Array

SHARED = -1  # the kind of an untreated animal that serves several kinds
SAME_DOSE = 0.25  # doses within this share of the largest are one dose, delivered with error


def one_dose(doses: Array) -> bool:
    return bool(np.ptp(doses) <= SAME_DOSE * doses.max())


@dataclass(frozen=True)
class Lines:
    """The columns are the intercepts, then each kind's slope, then the squares of `bent` kinds.

    Attributes
    ----------
    kind, baseline : (animals,)
        Each animal's kind (0 is the reference), and the number of its intercept.
    start : (kinds,)
        The number of each kind's intercept. The reference's is 0.
    sloped
        False if the doses cannot tell a slope from a difference between the kinds.
    one_bend
        Whether the `bent` kinds share one square.
    """

    kind: Array
    baseline: Array
    start: Array
    sloped: bool = True
    bent: tuple[int, ...] = ()
    one_bend: bool = False

    @classmethod
    def of(cls, kind: Array, dose: Array) -> "Lines":
        """A kind without its own controls starts from the shared ones, or if need be another kind's."""
        kinds, shared = np.arange(kind.max() + 1), (kind == SHARED).any()
        controlled = np.array([not dose[kind == k].all() for k in kinds])
        spread = np.array([not one_dose(dose[kind == k]) for k in kinds])
        if shared:
            labels = np.where(controlled, kinds, SHARED)
        elif spread.any():
            lender = (controlled if controlled.any() else spread).argmax()
            labels = np.where(spread, kinds, lender)
        else:
            labels = kinds
        number = {label: place for place, label in enumerate(dict.fromkeys(labels.tolist()))}
        start = np.array([number[label] for label in labels.tolist()])
        baseline = np.where(kind == SHARED, number.get(SHARED, 0), start[kind])
        return cls(kind, baseline, start, sloped=bool(shared or spread.any()))

    @property
    def kinds(self) -> int:
        return len(self.start)

    @property
    def intercepts(self) -> int:
        return int(self.start.max()) + 1

    @property
    def size(self) -> int:
        return self.intercepts + self.sloped * self.kinds + (self.one_bend or len(self.bent))

    def design(self, dose: Array) -> Array:
        """(replicates, animals, columns) for `dose` (replicates, animals)."""
        columns = [np.broadcast_to(self.baseline == b, dose.shape) for b in range(self.intercepts)]
        columns += [dose * (self.kind == k) for k in range(self.kinds * self.sloped)]
        together = [self.bent] if self.one_bend else [(k,) for k in self.bent]
        columns += [dose**2 * np.isin(self.kind, kinds) for kinds in together]
        return np.stack(columns, axis=1, dtype=float).mT

    def pair(self, kind: int, dose: Array) -> tuple[Array, "Lines"]:
        """The animals of the reference and of one kind, with their controls; and their two lines."""
        start, sides = self.start[[0, kind]], [self.kind == 0, self.kind == kind]
        own = sides[0] | sides[1] | (np.isin(self.baseline, start) & (dose == 0))
        second = int(start[1] != start[0])
        baseline = np.where(self.baseline[own] == start[0], 0, second)
        kinds = np.select(sides, [0, 1], SHARED)[own]
        return own, Lines(kinds, baseline, np.array([0, second]), self.sloped)

    def members(self, kind: int) -> Array:
        """The animals of a kind, with any controls that it shares."""
        return (self.kind == kind) | ((self.kind == SHARED) & (self.baseline == self.start[kind]))

    def intercept(self, kind: int) -> Array:
        """The weights that pick this coefficient; likewise `slope` and `square`."""
        return np.eye(self.size)[self.start[kind]]

    def slope(self, kind: int) -> Array:
        return np.eye(self.size)[self.intercepts + kind]

    def square(self, kind: int) -> Array:
        if kind not in self.bent:
            return np.zeros(self.size)
        return np.eye(self.size)[self.intercepts + self.kinds + self.bent.index(kind)]

    def means(self, kind: int, doses: Array) -> Array:
        """The weights (doses, columns) of a kind's mean time at these doses."""
        rise = np.outer(doses, self.slope(kind)) + np.outer(doses**2, self.square(kind))
        return self.intercept(kind) + rise

    def curved(self, dose: Array) -> "Lines":
        """With a square for each kind that has three doses. `dose` is (animals,)."""
        levels = [
            len(np.unique(dose[(self.kind == k) | (self.baseline == self.start[k]) & (dose == 0)]))
            for k in range(self.kinds * self.sloped)
        ]
        return replace(self, bent=tuple(k for k, count in enumerate(levels) if count > 2))

    def null(self, dose: Array, kind: int | None = None) -> "Lines":
        """The model in which this kind, or every kind, is the reference; for one kind, a flat line."""
        if self.kinds == 1:
            return replace(self, sloped=False, bent=())
        same = np.arange(self.kinds) == kind if kind else np.ones(self.kinds, bool)
        kinds = np.unique(np.where(same, 0, np.arange(self.kinds)), return_inverse=True)[1]
        joined = np.isin(np.arange(self.intercepts), self.start[same])
        bases = np.unique(np.where(joined, 0, np.arange(self.intercepts)), return_inverse=True)[1]
        start = bases[self.start[np.unique(kinds, return_index=True)[1]]]
        merged = np.where(self.kind == SHARED, SHARED, kinds[self.kind])
        lines = Lines(merged, bases[self.baseline], start, self.sloped)
        return lines.curved(dose) if self.bent else lines
