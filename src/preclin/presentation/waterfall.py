"""The waterfall plot: one bar for each animal or experiment, from the highest down."""

from collections.abc import Mapping, Sequence

import numpy as np

from preclin.core.arrays import Array
from preclin.core.chart import Colour, Mark

TALLEST_BAR = 200.0  # percent: growth would otherwise dwarf every regression


def waterfall(
    heights: Array,
    series: Array,
    looks: Mapping[int, tuple[str, Colour]],
    guides: Sequence[float] = (),
    apart: bool = False,
    tallest: float = TALLEST_BAR,
) -> list[Mark]:
    """A panel's marks. `series` numbers each bar's key in `looks`, which holds a label and a colour.

    With `apart`, each series is ranked by itself, after a gap. A NaN height has no bar.
    """
    shown = np.flatnonzero(np.isfinite(heights))
    order = shown[np.lexsort((-heights[shown], series[shown] * apart))]
    places = 1 + np.arange(len(order)) + series[order] * apart
    marks = [Mark("rule", y=guides, style="dashed")] if guides else []
    for key, (label, colour) in looks.items():
        if (own := series[order] == key).any():
            bars = np.fmin(heights[order[own]], tallest)
            marks.append(Mark("bars", places[own], bars, colour=colour, label=label))
    return marks
