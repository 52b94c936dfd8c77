"""How much weight each mouse lost, as a figure and as a warning."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.dataset import Dataset
from preclin.core.result import Note
from preclin.presentation.curves import dosing_marks
from preclin.presentation.wording import listed, paragraph
from preclin.tumours.curves import percent_change
from preclin.tumours.means import MeanLines
from preclin.tumours.mice import Mice

LOSSES = (10, 15, 20)  # percent of the first weight
ALERT = 15


@dataclass(frozen=True)
class Weights:
    """`mice` holds weights."""

    mice: Mice

    @cached_property
    def nadir(self) -> Array:
        """Each mouse's lowest, in percent from its first; NaN if it was weighed once."""
        weighed = self.mice.last_day > self.mice.day[:, 0]
        return np.where(weighed, np.nanmin(percent_change(self.mice.value), axis=1), np.nan)

    @cached_property
    def lowest(self) -> Array:
        """The day of that."""
        place = np.nanargmin(percent_change(self.mice.value), axis=1)
        return self.mice.day[np.arange(len(place)), place]

    def chart(self, dataset: Dataset) -> Chart:
        mice, nadir, lowest = self.mice, self.nadir, self.lowest
        means = MeanLines.of(mice, percent_change(mice.value))
        marks = [Mark("rule", y=[0], style="faint"), Mark("rule", y=[-ALERT], style="dashed")]
        marks += [*means.marks(), *dosing_marks(dataset, mice.arms)]
        thin = nadir <= -LOSSES[0]
        for arm in np.unique(mice.arm[thin]):
            own = thin & (mice.arm == arm)
            marks.append(
                Mark("points", lowest[own], nadir[own], colour=mice.colours[arm], symbol="cross")
            )
        crosses = f"A cross is the lowest weight of a mouse that lost {LOSSES[0]}% or more."
        caption = paragraph(f"The level line is a loss of {ALERT}%.", crosses if thin.any() else "")
        y, title = Axis("Change from the first weight, %"), "Mean change in body weight ± SEM"
        return Chart("body_weight", title, [Panel(marks)], Axis("Day"), y, caption)

    def alerts(self, most: int = 12) -> Iterator[Note]:
        """It names `most` arms, from that with the largest share of such mice."""
        mice, nadir, lowest, arms = self.mice, self.nadir, self.lowest, []
        share = np.bincount(mice.arm, nadir <= -ALERT) / np.maximum(np.bincount(mice.arm), 1)
        for arm in np.argsort(-share, kind="stable"):
            name, own = mice.arms[arm], mice.arm == arm
            if (thin := np.flatnonzero(own & (nadir <= -ALERT))).size:
                thin = thin[np.argsort(nadir[thin])]
                each = (f"{mice.name[i]}, {-nadir[i]:.0f}% on day {lowest[i]:g}" for i in thin[:3])
                more = f"; and {len(thin) - 3} more" if len(thin) > 3 else ""
                arms.append(f"{len(thin)} of {own.sum()} in {name} ({'; '.join(each)}{more})")
        if arms:
            text = (
                f"Mice lost {ALERT}% or more of their weight: {listed(arms, most)}. Check how well "
                "the treatment was tolerated: weight loss can itself slow a tumour."
            )
            yield Note("warning", "weight_loss", text)
