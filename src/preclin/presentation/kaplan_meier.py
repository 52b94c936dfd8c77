"""A Kaplan-Meier curve as marks, with its numbers at risk and its median."""

from collections.abc import Sequence

import numpy as np

from preclin.core.arrays import Array
from preclin.core.chart import Colour, Mark
from preclin.presentation.means import counts_beneath
from preclin.presentation.sections import Interval


def step_marks(
    time: Array, survival: Array, censored: Array, colour: Colour, label: str = ""
) -> list[Mark]:
    """The curve in percent from time 0, with a plus wherever `censored` counts an animal."""
    marks = [
        Mark(
            "step",
            np.r_[0, time],
            100 * np.r_[1, survival],
            colour=colour,
            label=label,
            symbol="arm",
        )
    ]
    if (lost := censored > 0).any():
        marks.append(Mark("points", time[lost], 100 * survival[lost], colour=colour, symbol="plus"))
    return marks


def at_risk_marks(
    heading: str, times: Sequence[Array], colours: Sequence[Colour], last: float
) -> list[Mark]:
    """A row for each arm's `times`, on round days up to `last`, as an axis has its ticks."""
    steps = np.outer(10.0 ** np.arange(-1, 4), [1, 2, 5]).ravel()
    days = np.arange(0, last + 1e-9, steps[(last / steps < 10).argmax()])
    at_risk = np.array([(time[:, None] >= days).sum(axis=0) for time in times])
    return counts_beneath(heading, days, at_risk, colours)


def median_cell(median: float, lower: float, upper: float) -> Interval:
    return Interval("not reached" if median == np.inf else median, lower, upper)
