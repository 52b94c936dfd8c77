"""The growth report's figures, as data."""

from collections.abc import Sequence

import numpy as np

from preclin.analyses.growth.estimate.effects import Effect
from preclin.analyses.growth.estimate.model import CurveEstimates
from preclin.analyses.growth.explain.tables import in_percent
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.presentation.curves import CurveChart
from preclin.presentation.forest import forest, intervals
from preclin.presentation.residuals import residual_chart


def curve_chart(study: GrowthStudy, estimates: CurveEstimates) -> Chart:
    """Every animal under its arm's curve."""
    curves = CurveChart(study.dataset, study.cohort, float(estimates.curves.scale.limit[0]))
    coverage, lines, stripe = estimates.curves.coverage, estimates.lines, []
    if np.ptp(window := coverage.window[0]) < np.ptp(coverage.read):
        stripe.append(Mark("span", lower=window[:1], upper=window[1:], label="Days compared"))
    panels = []
    each = "mice" if study.dataset.measure == "body weight" else "tumours"
    for arm, name in enumerate(study.arms):
        colour = study.mice.colours[arm]
        control = None if arm == study.control else lines[study.control]
        marks = [*stripe, *curves.tumours(arm, colour), *curves.fitted(lines[arm], colour, control)]
        panels.append(Panel(marks, name))
    caption = (
        f"Thin lines are single {each}; the thick line is the arm's fitted curve with its 95% band, "
        "which ends when most mice have left. The numbers at the bottom are the mice on study."
    )
    return curves.chart(panels, caption)


def effects(
    study: GrowthStudy, arms: Sequence[Effect], contrasts: Sequence[Effect], together: bool
) -> Chart:
    shown, control = contrasts or arms, study.arms[study.control]
    rows = [in_percent(effect.row) for effect in shown]
    labels = [r.group if r.versus in ("", control) else f"{r.group} − {r.versus}" for r in rows]
    marks = [
        intervals([rows[place]], [place], colour=study.mice.colours[effect.arm])
        for place, effect in enumerate(shown)
    ]
    title, label, caption = "Growth of each arm", "Growth", "95% intervals."
    if contrasts:
        title, label = "Effects on growth", "Difference in growth"
        if all(row.versus == control for row in rows):
            label = f"Growth against {control}"
        scope = "all comparisons at once" if together else "one comparison at a time"
        caption = f"Left of the line is slower growth. The 95% intervals hold for {scope}."
    x = Axis(f"{label}, {rows[0].unit}")
    return forest("effects", title, x, labels, [Panel(marks)], caption)


def residuals(estimates: CurveEstimates) -> Chart:
    fit, scale = estimates.curves.fit, estimates.curves.scale
    seen = np.isfinite(fit.y[0])
    residual = estimates.curves.animals.residual[0].reshape(seen.shape)[seen]
    fitted = scale.back((fit.y - fit.residual)[0][seen])
    meaning = "Each reading against what its arm's curve and its earlier readings predict, in SDs."
    return residual_chart(residual, fit.day[0][seen], fitted, scale.is_log, meaning)
