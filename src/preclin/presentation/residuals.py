"""Residuals against time, against the fit and against the normal law."""

import numpy as np
from scipy import special

from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Mark, Panel

MOST_RESIDUALS = 600


def residual_chart(residual: Array, day: Array, fitted: Array, log: bool, meaning: str) -> Chart:
    """Of standardised residuals. `meaning` is a sentence that says what they are."""
    # In a large study, keep evenly spaced ranks: the extremes stay in.
    count = len(residual)
    ranks = np.linspace(0, count - 1, min(count, MOST_RESIDUALS)).round().astype(int)
    shown, expected = np.argsort(residual)[ranks], special.ndtri((ranks + 0.5) / count)
    level, ends = Mark("rule", y=[0]), expected[[0, -1]]
    views = [
        (Axis("Day"), day[shown], level),
        (Axis("Fitted value", log=log), fitted[shown], level),
        (Axis("Expected if normal"), expected, Mark("line", ends, ends, style="dashed")),
    ]
    panels = [
        Panel([guide, Mark("points", values, residual[shown], colour=0, style="faint")], x=axis)
        for axis, values, guide in views
    ]
    advice = "Look for a trend or a funnel in the first two panels, and far points in the third."
    y = Axis("Standardised residual")
    return Chart("residuals", "Residuals", panels, y=y, caption=f"{meaning} {advice}")
