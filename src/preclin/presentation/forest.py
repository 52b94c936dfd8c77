"""The forest plot: estimates with their intervals, one to a row."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from preclin.core.chart import Axis, Chart, Mark, Numbers, Panel
from preclin.presentation.wording import Bounded


def intervals(
    estimates: Sequence[Bounded], rows: Numbers | None = None, scale: float = 1.0, **look: Any
) -> Mark:
    """One series of a forest plot, by default in the first rows. `look` is passed to its `Mark`."""
    numbers = [[one.estimate, one.lower, one.upper] for one in estimates]
    x, lower, upper = scale * np.array(numbers, float).reshape(-1, 3).T
    # To have no interval is not to have an open one.
    lower, upper = (np.where(np.isnan(bound), x, bound) for bound in (lower, upper))
    return Mark("intervals", x, np.arange(len(x)) if rows is None else rows, lower, upper, **look)


def forest(
    key: str,
    title: str,
    x: Axis,
    rows: Sequence[str],
    panels: Sequence[Panel],
    caption: str = "",
    guide: float = 0.0,
) -> Chart:
    """Panels of `intervals` beside the names of their `rows`, each with a line at `guide`."""
    rule = [Mark("rule", x=[guide])] if np.isfinite(guide) else []
    ruled = [replace(panel, marks=[*rule, *panel.marks]) for panel in panels]
    bounds = (np.r_[mark.lower, mark.upper] for panel in panels for mark in panel.marks)
    if any(np.isinf(ends).any() for ends in bounds):
        caption += " An arrow marks an interval that is open on that side."
    return Chart(key, title, ruled, x, Axis(categories=tuple(rows)), caption.strip())
