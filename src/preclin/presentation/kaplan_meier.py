"""A Kaplan-Meier curve as marks, for every analysis that draws one."""

import numpy as np

from preclin.core.arrays import Array
from preclin.core.chart import Colour, Mark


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
