"""The readings as one curve per mouse, which is the replicate of every endpoint."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preclin.core.arrays import Array, encode, group_max, positions
from preclin.core.chart import Colour
from preclin.core.cohort import Cohort, Fate
from preclin.core.dataset import Dataset
from preclin.presentation.curves import FATE_NAMES, arm_colours
from preclin.tumours.curves import area, last_reading, mouse_curves, value_on
from preclin.tumours.limit import Limit


@dataclass(frozen=True)
class Mice:
    """Curves are (mice, readings), in order and then NaN. Several tumours give their mean.

    Attributes
    ----------
    row, reason, fate : (mice,)
        As in `Cohort`.
    written
        The readings as the file has them.
    value, floored
        The same with 0, or with the limit, for a tumour that was too small to measure.
    visit
        The usual days between readings.
    experiment : (mice,)
        A number that the mice of one experiment share.
    """

    arms: tuple[str, ...]
    control: int
    arm: Array
    name: Array
    row: Array
    reason: Array
    fate: Array
    day: Array
    written: Array
    value: Array
    floored: Array
    visit: float
    colours: list[Colour]
    experiment: Array

    @classmethod
    def of(cls, dataset: Dataset, cohort: Cohort, limit: Limit, control: int = 0) -> "Mice":
        measured = np.where(limit.hides(cohort.value), 0, cohort.value)
        layers = [cohort.day, cohort.value, measured, np.maximum(cohort.value, limit.size)]
        day, written, value, floored = mouse_curves(np.stack(layers), cohort.mouse)
        order = np.lexsort((-cohort.day[cohort.last], cohort.mouse))
        longest = order[positions(cohort.mouse[order]) == 0]
        arm, row, reason, fate = (
            a[longest] for a in (cohort.arm, cohort.row, cohort.reason, cohort.fate)
        )
        identity = cohort.arms, control, arm, dataset["animal"][row], row, reason, fate
        experiment = encode(dataset.text("experiment")[row])[0]
        colours = arm_colours(dataset, cohort.arms, control)
        return cls(*identity, day, written, value, floored, cohort.visit, colours, experiment)

    @property
    def treated(self) -> list[int]:
        return [arm for arm in range(len(self.arms)) if arm != self.control]

    @cached_property
    def ending(self) -> Array:
        """Each mouse's fate as a report words it."""
        return np.array(
            [FATE_NAMES.get(*pair) for pair in zip(self.fate, self.reason, strict=True)]
        )

    @cached_property
    def last_day(self) -> Array:
        return last_reading(self.day)

    @cached_property
    def relative(self) -> Array:
        """Each reading over the mouse's first; NaN if that was too small to measure."""
        return self.value / np.where(self.value[:, :1] > 0, self.value[:, :1], np.nan)

    @cached_property
    def unexplained(self) -> Array:
        """Whether a mouse left with no reason, or one that may well be its tumour's size."""
        return np.isin(self.fate, [Fate.NONE, Fate.SACRIFICED])

    @cached_property
    def for_size(self) -> Array:
        """Whether a mouse's readings ended, or may have ended, because of its tumour's size.

        With no reason recorded, that is a tumour that had doubled, was then at least its arm's
        median, and was over half of the size at which the controls typically ended.
        """
        suspect = np.zeros(len(self.arm), bool)
        final = last_reading(self.value)
        for arm in range(len(self.arms)):
            own = np.flatnonzero(self.arm == arm)
            for day in np.unique(self.last_day[own]):
                leaving = own[self.last_day[own] == day]
                usual = np.nanmedian(self.on([day], self.value, own))
                suspect[leaving] = final[leaving] >= usual
        suspect &= final > np.median(final[self.arm == self.control]) / 2
        suspect &= final >= 2 * self.value[:, 0]
        unexplained = self.unexplained | (self.fate == Fate.END)
        return (self.fate == Fate.SIZE) | (unexplained & suspect)

    @cached_property
    def at_endpoint(self) -> Array:
        """Whether a mouse was removed for its tumour's size, as far as the file shows.

        With no reason recorded, the mice that left their arms one by one show the laboratory's limit.
        An arm's last mice may have been taken together, and count only if they had reached that.
        """
        final, guessed = last_reading(self.value), self.unexplained & self.for_size
        singly = self.last_day < group_max(self.last_day, self.arm)[self.arm]
        known = (self.fate == Fate.SIZE) | (guessed & singly)
        limit = np.quantile(final[known], 0.25) if known.any() else np.inf
        return known | (self.unexplained & (final >= limit))

    @cached_property
    def whole_until(self) -> Array:
        """Each arm's last day before it lost a mouse for size, or half of its mice for any reason."""
        days, read = [], np.isfinite(self.day).sum(axis=1) > 1
        for arm in range(len(self.arms)):
            own = (self.arm == arm) & (read if read[self.arm == arm].any() else True)
            half = np.sort(self.last_day[own])[own.sum() // 2]
            days.append(self.last_day[own & self.for_size].min(initial=half))
        return np.array(days)

    def on(self, days: Array | list[float], curves: Array, which: Array) -> Array:
        """(mice, days) of `curves`, interpolated between a mouse's readings and NaN outside them."""
        day = self.day[which]
        return value_on(day, curves[which], np.broadcast_to(days, (len(day), len(days))))

    def area_until(self, end: float, which: Array) -> Array:
        """Under each curve from its first reading to day `end`; NaN for one that stops sooner."""
        final = self.on([end], self.value, which)
        early = self.day[which] < end
        total = area(
            np.where(early, self.day[which], end), np.where(early, self.value[which], final)
        )
        return np.where(np.isfinite(final[:, 0]) & early[:, 0], total, np.nan)

    def names(self, which: Array, dated: bool = False) -> list[str]:
        """With their arms; and if `dated`, with the days of their last readings."""
        days = [f", day {day:g}" if dated else "" for day in self.last_day[which]]
        mice = zip(self.name[which], self.arm[which], days, strict=True)
        return [f"{name} ({self.arms[arm]}{day})" for name, arm, day in mice]
