"""The trial's curves, forest plots and residuals, as data."""

from dataclasses import replace

import numpy as np

from preclin.analyses.trial.estimate.joint import EVENTS
from preclin.analyses.trial.explain.report import METHODS, Pair, Rows, TrialReport
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.cohort import Cohort, Fate
from preclin.models.survival import kaplan_meier
from preclin.models.trial_curves import WEEK, TrialCurves
from preclin.presentation.curves import CurveChart, FittedLine
from preclin.presentation.forest import forest, intervals
from preclin.presentation.residuals import residual_chart

MOST_ROWS = 16  # of one forest plot for all subgroups
MOST_RANKED, MOST_FORESTS = 40, 10
WINDOWS = ("The first days", "All the days compared")


def _drawn(study: TrialStudy) -> Cohort:
    """The curves with the fates to mark, cut short if a few run far longer than the rest."""
    cohort, fate = study.cohort, study.follow_up.fate
    if np.mean(fate == Fate.NONE) > 0.5:  # the marks would hide the curves
        fate = np.where(fate == Fate.NONE, Fate.END, fate)
    guessed = np.where(fate == Fate.DEAD, Fate.OTHER, fate)[cohort.mouse]
    usual = np.quantile(study.follow_up.last, 0.95, method="higher")
    late = cohort.day > study.origin + 1.25 * usual
    late[:, 0] = False
    fate = np.where(late.any(axis=1), Fate.END, np.where(cohort.reason == "", guessed, cohort.fate))
    day, value = np.where(late, np.nan, [cohort.day, cohort.value])
    return replace(cohort, fate=fate, day=day, value=value)


def curves(report: TrialReport) -> Chart:
    study, cohort, shown = report.study, _drawn(report.study), report.pairs
    whole = len(study.subgroups) == 1 and not study.aligned
    dataset = study.dataset if whole else replace(study.dataset, start_day=None)
    drawing, end = CurveChart(dataset, cohort, float(report.mixed.limit[0])), np.nanmax(cohort.day)
    colours, panels = report.colours, []
    for subgroup, arm in shown:
        compared = arm != study.control and study.layout.run[subgroup, study.control]
        control = _line(report, subgroup, study.control, end) if compared else None
        marks = drawing.tumours(arm, colours[arm], study.subgroup[cohort.mouse] == subgroup)
        marks += drawing.fitted(_line(report, subgroup, arm, end), colours[arm], control)
        panels.append(Panel(marks, study.label(subgroup, arm)))
    caption = (
        "Thin lines are single tumours. The thick line is the mean of their fitted curves, which "
        "allows for the mice that left, and so can run above those that stayed. The numbers along "
        "the bottom are the mice still on study."
    )
    if len(shown) < len(study.pairs):
        caption += " Only the controls and the strongest arms are drawn."
    if end < np.nanmax(study.cohort.day):
        caption += f" A few curves go on after day {end:g}; they are fitted in full."
    return drawing.chart(panels, caption)


def _line(report: TrialReport, subgroup: int, arm: int, end: float) -> FittedLine:
    """The mean of an arm's fitted curves, while it has a quarter of its mice."""
    study, curves = report.study, report.mixed.curves
    own = (study.layout.subgroup[:, None] == subgroup) & (study.layout.arm == arm)
    mice = own[..., None] & np.isfinite(study.volume[0]).any(axis=(3, 4))
    last = np.quantile(study.follow_up.last[study.among(subgroup, arm)], 0.75, method="higher")
    days = np.linspace(0, min(last, end - study.origin), 60)
    height = curves.columns(days / WEEK) @ report.estimates.coefficients[mice].mean(axis=0)
    return FittedLine(days + study.origin, np.exp(height + curves.centre[0]))


def forests(report: TrialReport) -> tuple[list[Chart], list[Chart]]:
    """The verdict and the rates by method; in a large trial, each subgroup's verdict, ranked."""
    study, charts = report.study, []
    methods = {"paired": report.tests} if report.paired else report.main
    title = "Effects on growth" if report.effects["mixed"] else "Growth"
    if len(report.leading) <= MOST_ROWS:
        labels = {pair: study.label(*pair) for pair in report.leading}
        if report.paired:
            charts.append(_forest(report, "comparisons", title, methods, labels))
        return charts, [_forest(report, "effects", f"{title} by period", report.main, labels)]
    for subgroup, name in enumerate(study.subgroups[:MOST_FORESTS]):
        pairs = [pair for pair in report.ranked if pair[0] == subgroup]
        heading = f"{title} in {name}" if len(study.subgroups) > 1 else title
        if len(pairs) > MOST_RANKED:
            heading += f": the first {MOST_RANKED} arms"
        labels = {pair: study.arms[pair[1]] for pair in pairs[:MOST_RANKED]}
        charts.append(_forest(report, f"effects_{subgroup + 1}", heading, methods, labels))
    return charts, []


def _forest(
    report: TrialReport, key: str, title: str, methods: dict[str, Rows], labels: dict[Pair, str]
) -> Chart:
    x, caption, panels = Axis("Growth, % per day"), "95% intervals.", []
    if report.effects["mixed"]:
        x = Axis(f"Growth against {report.study.arms[report.study.control]}, % per day")
        scope = "hold for all arms of a subgroup and period at once"
        if report.options.published or "paired" in methods:
            scope = "are those of the verdict"
        caption = f"Left of the line is slower growth. The 95% intervals {scope}."
    room = 2 if len(methods) > 2 else 1  # a blank row makes room for the methods, one under another
    offsets = (np.arange(len(methods)) - (len(methods) - 1) / 2) * room / (len(methods) + 1.5)
    for period, days in enumerate(WINDOWS if "paired" in methods else report.periods):
        places = [(subgroup, period, arm) for subgroup, arm in labels]
        marks: list[Mark] = []
        for (method, rows), offset in zip(methods.items(), offsets, strict=True):
            known = np.flatnonzero([place in rows for place in places])
            heights = room * known + room - 1 + offset
            look = {"colour": len(marks), "label": METHODS[method] if len(methods) > 1 else ""}
            marks.append(intervals([rows[places[i]] for i in known], heights, 100, **look))
        if any(len(mark.x) for mark in marks):
            panels.append(Panel(marks, days, x=x))
    names = [*labels.values()]
    if room > 1:
        names = ["", *(row for name in names for row in (name, ""))]
    return forest(key, title, x, names, panels, caption)


def residuals(report: TrialReport) -> list[Chart]:
    """The mixed model's, then each joint model's."""
    charts = [_readings(report, report.mixed.curves, report.estimates.coefficients)]
    end, curves = report.mixed.batch.end[0], report.mixed.straight
    for method, (coefficients, martingale) in report.estimates.joint_residuals.items():
        own = coefficients.reshape(*end.shape, -1)
        size = np.exp(np.vecdot(curves.columns(end / WEEK), own) + curves.centre[0])[end > 0]
        event = np.isin(report.mixed.batch.fate[0], EVENTS[method])[end > 0]
        panels = _fates(martingale.reshape(end.shape)[end > 0], event, size)
        caption = (
            "A martingale residual is a mouse's deaths, 0 or 1, less those expected: look for a "
            "trend. If the hazard fits, the last panel's steps follow its line."
        )
        if report.options.published:  # they differ little from the mixed model's
            chart = _readings(report, curves, own)
            panels[:0] = (replace(panel, y=chart.y) for panel in chart.panels)
            caption = f"{chart.caption} {caption}"
        title = f"Residuals: {METHODS[method].lower()}"
        charts.append(Chart(f"residuals_{method}", title, panels, caption=caption))
    return charts


def _readings(report: TrialReport, curves: TrialCurves, coefficients: Array) -> Chart:
    batch = report.mixed.batch
    seen = np.nonzero(np.isfinite(batch.volume[0]))
    day, meaning = batch.day[0][seen], "Each reading against its own mouse's fitted curve, in SDs."
    fitted = np.vecdot(curves.columns(day / WEEK), coefficients[seen[:3]]) + curves.centre
    left = np.log(np.maximum(batch.volume[0][seen], report.mixed.limit)) - fitted
    return residual_chart(left / left.std(), day + batch.origin, np.exp(fitted), True, meaning)


def _fates(martingale: Array, event: Array, size: Array) -> list[Panel]:
    """The martingale residuals, and the survival curve of the Cox-Snell residuals."""
    points = Mark("points", size, martingale, colour=0, style="faint")
    found = kaplan_meier(event - martingale, event)
    grid = np.linspace(0, found.time[-1], 40)
    steps = Mark("step", np.r_[0, found.time], np.r_[1, found.survival], colour=0)
    line = Mark("line", grid, np.exp(-grid), style="dashed")
    level = Mark("rule", y=[0])
    return [
        Panel([level, points], "", Axis("Last fitted value", True), Axis("Martingale")),
        Panel([line, steps], "", Axis("Cox-Snell residual"), Axis("Share surviving")),
    ]
