"""Assays as arrays: what `estimate` needs, whether they were read or simulated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preclin.core.arrays import Array

LEAST_MICE = 2
LEAST_MICE_LOGISTIC = 4
BACKGROUND = 0.02  # the most that an assay is taken to read where there are no such cells
SAME_VISIT = 1.2  # a day of sacrifice under this multiple of the one before it goes with it


@dataclass(frozen=True)
class CompetitionBatch:
    """Assays with equally many mice. Arrays are (assays, mice), with the mice in order of day.

    Attributes
    ----------
    before
        The edited share of edited and control cells at the baseline.
    days, shares
        (assays, mice, readings): the later readings, which end with each mouse's last. One that
        has fewer begins with its baseline again, on day 0.
    background
        (assays,): what may be read of a kind of cell that is not there.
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
    engrafted
        Whether the baseline was read in the mice, so that engraftment has no part in a change.
    """

    before: Array
    days: Array
    shares: Array
    background: Array
    guide: Array
    injected: Array | None = None
    others: Array | None = None
    resolution: float = 0.0
    mix: Array | None = None
    engrafted: bool = False

    @property
    def day(self) -> Array:
        return self.days[..., -1]

    @property
    def after(self) -> Array:
        return self.shares[..., -1]

    @property
    def mice(self) -> int:
        return self.day.shape[1]

    @cached_property
    def visit(self) -> Array:
        """The days of sacrifice numbered from 0, with near days such as 68 and 69 as one."""
        later = self.day[:, 1:] > SAME_VISIT * self.day[:, :-1]
        return np.hstack([np.zeros((len(later), 1), int), later.cumsum(axis=1)])

    @cached_property
    def followed(self) -> Array:
        """Which mice were read on two days after the baseline that are not near each other."""
        earlier = (self.days > 0) & (SAME_VISIT * self.days < self.day[..., None])
        return earlier.sum(axis=2) > 0

    @cached_property
    def serial(self) -> Array:
        """Which assays show growth within their mice, apart from engraftment."""
        enough = self.followed.sum(axis=1) >= max(LEAST_MICE, self.mice / 2)
        return enough & (not self.engrafted)

    def over_readings(self, values: Array, assays: Array | slice = slice(None)) -> Array:
        """Each mouse's mean of (assays, mice, readings) values. Later readings say more of growth."""
        if values.shape[2] == 1:
            return values[..., 0]
        return np.average(values, axis=2, weights=self.days[assays])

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


def usual_background(injected: Array) -> Array:
    """For a mean share at injection. An assay that is given few such cells must be able to see few."""
    return np.minimum(BACKGROUND, np.minimum(injected, 1 - injected) / 5)


def at_background(shares: Array, background: Array) -> Array:
    """Whether half or more of what was read of one kind of cell could be background."""
    return np.minimum(shares, 1 - shares) <= 2 * background + 1e-12
