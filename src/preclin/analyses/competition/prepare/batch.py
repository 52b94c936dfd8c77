"""Assays as arrays: what `estimate` needs, whether they were read or simulated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preclin.core.arrays import Array

LEAST_MICE = 2
LEAST_MICE_LOGISTIC = 4
SAME_VISIT = 1.2  # a day of sacrifice under this multiple of the one before it goes with it


@dataclass(frozen=True)
class CompetitionBatch:
    """Assays with equally many mice. Arrays are (assays, mice), with the mice in order of day.

    Attributes
    ----------
    before, after
        The edited share of edited and control cells, at injection and on `day`.
    guide
        Each mouse's guide, numbered within its assay.
    injected
        The edited cells as a share of the capacity, if the logistic model is to be fitted.
    others
        (assays, mice, 2, populations): `before` and `after` of any further edited populations in
        the same mice, with NaN where a mouse has fewer.
    resolution
        The step to which the shares were rounded.
    mix
        Each mouse's input reading, numbered under `mice`, if any mice share one.
    """

    day: Array
    before: Array
    after: Array
    guide: Array
    injected: Array | None = None
    others: Array | None = None
    resolution: float = 0.0
    mix: Array | None = None

    @property
    def mice(self) -> int:
        return self.day.shape[1]

    @cached_property
    def visit(self) -> Array:
        """The days of sacrifice numbered from 0, with near days such as 68 and 69 as one."""
        later = self.day[:, 1:] > SAME_VISIT * self.day[:, :-1]
        return np.hstack([np.zeros((len(later), 1), int), later.cumsum(axis=1)])

    @cached_property
    def sharing(self) -> Array:
        """The share of each assay's pairs of mice that have one input reading between them."""
        if self.mix is None:
            return np.zeros(len(self.day))
        return (self.over_mix(np.ones(self.day.shape)) - 1).mean(axis=1) / (self.mice - 1)

    def over_mix(self, values: Array) -> Array:
        """For each mouse, the sum of (assays, mice, …) values over those with its input reading."""
        if self.mix is None:
            return values
        place, sums = (np.arange(len(values))[:, None], self.mix), np.zeros(values.shape)
        np.add.at(sums, place, values)
        return sums[place]
