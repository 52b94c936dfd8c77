"""Each arm's mean and SEM by day. The mouse is the unit, so its tumours count as their mean."""

from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.cohort import Cohort, Fate
from preclin.core.dataset import Dataset
from preclin.core.result import Table
from preclin.inference.estimates import sample_moments
from preclin.presentation.curves import dosing_marks, size_axis
from preclin.presentation.means import MeanLine, counts_beneath, spaced
from preclin.presentation.wording import paragraph
from preclin.tumours.mice import Mice

MOST_OF = 0.75  # of the mice on study are read on a day that is the arm's, and not a few mice's own
MOST_DAYS = 30  # of a line whose mice were read on days of their own


def means_table(dataset: Dataset, cohort: Cohort) -> Table:
    """Of the readings as they stand, on the days of the analysis. Nothing is interpolated."""
    curve, place = np.nonzero(np.isfinite(cohort.day))
    keys = np.c_[cohort.arm[curve], cohort.day[curve, place], cohort.mouse[curve]]
    visits, visit = np.unique(keys, axis=0, return_inverse=True)
    value = np.bincount(visit.ravel(), cohort.value[curve, place]) / np.bincount(visit.ravel())
    cells, cell = np.unique(visits[:, :2], axis=0, return_inverse=True)
    n = np.bincount(cell := cell.ravel())
    mean = np.bincount(cell, value) / n
    sem = np.sqrt(np.bincount(cell, (value - mean[cell]) ** 2) / np.where(n > 1, n - 1, np.nan) / n)
    groups = [cohort.arms[int(arm)] for arm in cells[:, 0]]
    rows = list(
        zip(groups, cells[:, 1].tolist(), n.tolist(), mean.tolist(), sem.tolist(), strict=True)
    )
    title, caption = f"Mean {dataset.measure}", "Of the n mice that were read on each day."
    return Table("means", title, ["group", "day", "n", "mean", "sem"], rows, caption, {"day": "g"})


@dataclass(frozen=True)
class MeanLines:
    """The arms' lines. They are `interpolated` if mice were read on days of their own."""

    lines: list[MeanLine]
    interpolated: bool

    @classmethod
    def of(cls, mice: Mice, curves: Array) -> "MeanLines":
        """`curves` is like `mice.value`."""
        lines, interpolated = [], False
        for arm, name in enumerate(mice.arms):
            if not (own := mice.arm == arm).any():
                continue
            days, shared = _visits(mice, own)
            values = mice.on(days, curves, own)
            if shared:
                values = np.where((mice.day[own, :, None] == days).any(axis=1), values, np.nan)
            mean, variance, n = sample_moments(values.T)
            last = _stayed_until(mice, own)
            lost = last[last < days[-1]].min(initial=np.inf)
            lines.append(MeanLine(name, mice.colours[arm], days, mean, np.sqrt(variance / n), lost))
            interpolated |= not shared
        return cls(lines, interpolated)

    def marks(self) -> list[Mark]:
        return [mark for line in self.lines for mark in line.marks()]

    def caption(self) -> str:
        lost = any(np.isfinite(line.whole_until) for line in self.lines)
        return paragraph(
            "Once an arm has lost a mouse, its line is dashed: the mean of those left."
            if lost
            else "",
            "Mice were read on different days, so each is interpolated."
            if self.interpolated
            else "",
        )


def _visits(mice: Mice, own: Array) -> tuple[Array, bool]:
    """The days of an arm's line, and whether its mice were read on them."""
    days, read = np.unique(mice.day[own][np.isfinite(mice.day[own])], return_counts=True)
    usual = read >= MOST_OF * on_study(mice, own, days)
    if read[usual].sum() >= MOST_OF * read.sum():
        return days[usual], True
    steps = int(np.clip(np.ptp(days) / mice.visit, 1, MOST_DAYS))
    last = mice.last_day[own]
    end = last[_stayed_until(mice, own) == days[-1]].min(initial=np.quantile(last, 0.75))
    return np.linspace(days[0], end, steps + 1).round(9), False


def _stayed_until(mice: Mice, own: Array) -> Array:
    """Each mouse's last day. One whose last visit merely came a day before its arm's was not lost."""
    last = mice.last_day[own]
    end = last.max(initial=-np.inf)
    return np.where((mice.fate[own] == Fate.END) & (last > end - mice.visit / 2), end, last)


def on_study(mice: Mice, own: Array, days: Array) -> Array:
    begun = np.searchsorted(np.sort(mice.day[own, 0]), days, "right")
    return begun - np.searchsorted(np.sort(_stayed_until(mice, own)), days)


def means_chart(dataset: Dataset, mice: Mice) -> Chart:
    found = MeanLines.of(mice, mice.written)
    days = spaced(np.unique(np.concatenate([line.day for line in found.lines])))
    counts = np.array([on_study(mice, mice.arm == arm, days) for arm in range(len(mice.arms))])
    marks = [*found.marks(), *dosing_marks(dataset, mice.arms)]
    marks += counts_beneath("Mice on study", days, counts, mice.colours)
    y, title = size_axis(dataset, log=False), f"Mean {dataset.measure} ± SEM"
    return Chart("means", title, [Panel(marks)], Axis("Day"), y, found.caption())
