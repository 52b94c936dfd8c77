"""The growth report's figures, as data."""

from collections.abc import Sequence

import numpy as np

from preclin.analyses.growth.effects import Effect
from preclin.analyses.growth.estimate import Estimates
from preclin.analyses.growth.study import RealStudy
from preclin.analyses.growth.tables import in_percent
from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.inference.contrasts import t_critical
from preclin.presentation.curves import Curves, arm_colour
from preclin.presentation.residuals import residual_chart

POINTS = 41


def fitted_lines(estimates: Estimates) -> list[tuple[Array, Array, Array, Array]]:
    """Each arm's days, fitted volumes and pointwise 95% band."""
    curves, lines = estimates.curves, []
    model, coverage = curves.fit.model, curves.coverage
    # Once most mice are gone, the curve would be the story of the last one or two.
    starts = np.minimum(
        coverage.covered[0, :, 0], coverage.window[0, 0] if coverage.fixed else np.inf
    )
    ends = np.maximum(
        coverage.covered[0, :, 1], coverage.window[0, 1] if coverage.fixed else -np.inf
    )
    read = coverage.read[0].clip(model.first_day, model.last_day)
    for arm, (first, last) in enumerate(np.c_[starts, ends].clip(read[:, :1], read[:, 1:])):
        days = np.linspace(first, last, POINTS)
        weights = np.tile(np.eye(len(read))[arm], (POINTS, 1))
        height, se, df = (values[0] for values in curves.linear(weights, model.at(days)[None]))
        margin = t_critical(df) * se
        with np.errstate(over="ignore"):
            middle, lower, upper = estimates.scale.back(height + margin * np.c_[[0, -1, 1]])
        lines.append((days, middle, lower, upper))
    return lines


def curve_charts(study: RealStudy, estimates: Estimates) -> tuple[Chart, Chart]:
    """Every animal under its arm's curve, and all the curves together."""
    limit, window = float(estimates.scale.limit[0]), estimates.curves.coverage.window[0]
    lines = fitted_lines(estimates)
    # A band may flare where few animals are left; the readings set the axis.
    least, most = max(np.nanmin(study.volume), limit) / 1.5, np.nanmax(study.volume) * 1.5
    stripe = []
    if np.ptp(window) < np.ptp(estimates.curves.coverage.read):
        stripe.append(Mark("span", lower=window[:1], upper=window[1:], label="Days compared"))
    panels, together = [], [*stripe]
    for arm, (name, (days, middle, *band)) in enumerate(zip(study.arms, lines, strict=True)):
        colour = arm_colour(arm, study.control)
        lower, upper = np.clip(band, least, most)
        middle = np.where((middle >= least) & (middle <= most), middle, np.nan)
        marks = [*stripe, *Curves(study.dataset, study.cohort, limit).tumours(arm, colour)]
        if arm != study.control:
            control_days, control, *_ = lines[study.control]
            control = np.where((control >= least) & (control <= most), control, np.nan)
            marks.append(
                Mark("line", control_days, control, style="dashed", label="Control's curve")
            )
        marks.append(Mark("band", days, lower=lower, upper=upper, colour=colour))
        panels.append(Panel([*marks, Mark("line", days, middle, colour=colour)], name))
        together.append(Mark("line", days, middle, colour=colour, label=name))
    caption = (
        "Thin lines are single tumours; the thick line is the arm's fitted curve with its 95% band, "
        "which ends when most mice have left. The numbers at the bottom are the mice on study."
    )
    x, y = Axis("Day"), Curves(study.dataset, study.cohort, limit).axis
    return (
        Chart("curves", "Every animal, under its arm's fitted curve", panels, x, y, caption),
        Chart("fitted_curves", "The fitted curves together", [Panel(together)], x, y),
    )


def forest(
    study: RealStudy, arms: Sequence[Effect], contrasts: Sequence[Effect], together: bool
) -> Chart:
    effects, control = contrasts or arms, study.arms[study.control]
    rows = [in_percent(effect.row) for effect in effects]
    labels = [r.group if r.versus in ("", control) else f"{r.group} − {r.versus}" for r in rows]
    marks = [Mark("rule", x=[0])]
    for place, (effect, row) in enumerate(zip(effects, rows, strict=True)):
        colour = arm_colour(effect.arm, study.control)
        marks.append(
            Mark("intervals", [row.estimate], [place], [row.lower], [row.upper], colour=colour)
        )
    if not contrasts:
        title, label, caption = "Growth of each arm", "Growth", "95% intervals."
    else:
        title, label = "Effects on growth", "Difference in growth"
        if all(row.versus == control for row in rows):
            label = f"Growth against {control}"
        scope = "all comparisons at once" if together else "one comparison at a time"
        caption = f"Left of the line is slower growth. The 95% intervals hold for {scope}."
    if any(np.isinf([row.lower, row.upper]).any() for row in rows):
        caption += " An arrow marks a bound: many tumours were too small to measure."
    x = Axis(f"{label}, {rows[0].unit}")
    return Chart("effects", title, [Panel(marks)], x, Axis(categories=tuple(labels)), caption)


def residuals(estimates: Estimates) -> Chart:
    fit, scale = estimates.curves.fit, estimates.scale
    seen = np.isfinite(fit.y[0])
    residual = estimates.curves.errors.animals.residual[0].reshape(seen.shape)[seen]
    fitted = scale.back((fit.y - fit.residual)[0][seen])
    meaning = "Each reading against what its arm's curve and its earlier readings predict, in SDs."
    return residual_chart(residual, fit.day[0][seen], fitted, scale.is_log, meaning)
