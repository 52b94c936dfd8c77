"""The verdict's T/C as tables, figures and rows of estimates."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from preclin.analyses.growth.estimate.verdict import METHOD, UNIT, Ratio, RatioCourse
from preclin.analyses.growth.explain.statements import ratio_interval
from preclin.analyses.growth.explain.verdict import Verdict
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.arrays import Array, positions
from preclin.core.chart import Axis, Chart, Colour, Mark, Panel
from preclin.core.result import Estimate, Table
from preclin.presentation.curves import MOST_PANELS, CurveChart
from preclin.presentation.forest import forest, intervals
from preclin.presentation.wording import p_equals, paragraph
from preclin.tumours import outcomes

T_OVER_C = Axis("T/C, %", log=True)


def _percent(log_ratio: Array | float) -> Array:
    return 100 * np.exp(np.minimum(log_ratio, 30))


def _label(study: GrowthStudy, ratio: Ratio) -> str:
    name = study.arms[ratio.arm]
    return name if ratio.versus == study.control else f"{name} / {study.arms[ratio.versus]}"


def ratio_rows(study: GrowthStudy, ratios: Sequence[Ratio]) -> list[Estimate]:
    """Both looks of each comparison in percent, then each experiment's own."""
    rows = []
    for ratio in ratios:
        names = study.arms[ratio.arm], study.arms[ratio.versus]
        looks = zip(("size_ratio_halfway", "size_ratio"), ratio.days, strict=True)
        found = {(name, f"day {day:g}"): ratio.looks[i] for i, (name, day) in enumerate(looks)}
        if len(study.experiments) > 1:
            for block, name in enumerate(study.experiments):
                found["experiment_ratio", name] = ratio.repeats[block]
        rows += [
            values.transformed(_percent).row(quantity, METHOD, subset, *names, "%")
            for (quantity, subset), values in found.items()
            if np.isfinite(values.estimate)
        ]
        if math.isfinite(ratio.repeats_p):
            rows.append(Estimate("experiments_differ", METHOD, "", *names, p=ratio.repeats_p))
    return rows


def verdict_table(verdict: Verdict) -> Table:
    mice, control = verdict.mice, verdict.control
    rows = {line.row.group: line.row for line in verdict.lines if line.row.versus == control}
    counted = {"Tumour-free": outcomes.tumour_free(mice), "Died or toxicity": outcomes.harmed(mice)}
    counted = {heading: which for heading, which in counted.items() if which.any()}
    cells = []
    for arm in [mice.control, *mice.treated]:
        row, own = rows.get(mice.arms[arm], Estimate("", "")), mice.arm == arm
        ratio: list[str | float | None] = [None] * 3
        if row.unit == UNIT and math.isfinite(row.p_adjusted):
            day = None if verdict.study.read_once else row.subset.removeprefix("day ")
            ratio = [day, float(_percent(row.estimate)), ratio_interval(row)]
        counts = [int((which & own).sum()) for which in counted.values()]
        cells.append([mice.arms[arm], int(own.sum()), *ratio, row.p_adjusted, *counts])
    p = "p" if verdict.options.adjust == "none" else "Adjusted p"
    columns = ["Arm", "Mice", "Day", "T/C, %", "95% interval", p, *counted]
    caption = "T/C is an arm's typical size over the control's"
    caption += "." if verdict.study.read_once else ", allowing for each tumour's starting size."
    return Table("arms", "Each arm against the control", columns, cells, caption, {p: "p"})


def ratio_forest(study: GrowthStudy, ratios: Sequence[Ratio], together: bool) -> Chart:
    marks, labels = [], []
    for place, ratio in enumerate(ratios):
        shown = ratio.stated.transformed(lambda x: np.where(np.isinf(x), x, _percent(x)))
        colour = study.mice.colours[ratio.arm]
        marks.append(intervals([shown.row("", "")], [place], colour=colour))
        day = "" if study.read_once or np.isnan(ratio.day) else f", day {ratio.day:g}"
        labels.append(_label(study, ratio) + day)
    scope = "all comparisons at once" if together else "one comparison at a time"
    caption = f"Left of the line is smaller than the control. The 95% intervals hold for {scope}."
    return forest("effects", "T/C", T_OVER_C, labels, [Panel(marks)], caption, guide=100)


def course_panel(course: RatioCourse, colour: Colour, title: str) -> Panel:
    found, days = course.contrast.transformed(_percent), np.r_[course.start, course.days]
    lower, upper = np.r_[100, found.lower], np.r_[100, found.upper]
    band = Mark("band", days, lower=lower, upper=upper, colour=colour)
    line = Mark("line", days, np.r_[100, found.estimate], colour=colour)
    return Panel([Mark("rule", y=[100]), band, line], title)


def course_chart(study: GrowthStudy, ratios: Sequence[Ratio]) -> Chart:
    panels = [
        course_panel(ratio.course, study.mice.colours[ratio.arm], _label(study, ratio))
        for ratio in ratios[:MOST_PANELS]
        if len(ratio.course.days) > 1 and np.isfinite(ratio.course.contrast.estimate).any()
    ]
    caption = (
        "At each visit that both arms cover, allowing for starting size. The 95% band is for one day "
        "at a time; the verdict looks only halfway and at the end."
    )
    return Chart("t_over_c", "T/C over time", panels, Axis("Day"), T_OVER_C, caption)


def experiment_table(study: GrowthStudy, ratios: Sequence[Ratio]) -> Table:
    """Empty if there is only one experiment."""
    rows = []
    for ratio, (block, name) in product(ratios, enumerate(study.experiments)):
        own = ratio.repeats[block]
        mice = (study.present & (study.blocks == block)).sum(axis=1)[[ratio.arm, ratio.versus]]
        if len(study.experiments) > 1 and np.isfinite(own.estimate):
            size = float(_percent(own.estimate))
            bounds = ratio_interval(own) if np.isfinite(own.se) else ""
            rows.append([_label(study, ratio), name, *mice.tolist(), size, bounds])
    tests = [
        f"{_label(study, r)}, {p_equals(r.repeats_p)}" for r in ratios if math.isfinite(r.repeats_p)
    ]
    caption = paragraph(
        "On the verdict's day, or the last of a shorter experiment, with intervals for one at a time.",
        f"Whether the experiments differ: {'; '.join(tests)}." if tests else "",
    )
    columns = ["Arm", "Experiment", "Mice", "Controls", "T/C, %", "95% interval"]
    return Table("experiments", "Each experiment's own effect", columns, rows, caption)


def single_readings(study: GrowthStudy) -> Chart:
    """Where each mouse was measured once: a dot for each tumour."""
    cohort, limit, marks = study.cohort, study.limit.size, []
    beside = (positions(cohort.arm) % 7 - 3) * 0.06
    for arm in range(len(study.arms)):
        own = cohort.arm == arm
        size = np.maximum(cohort.value[own, 0], limit)
        marks.append(Mark("points", size, arm + beside[own], colour=study.mice.colours[arm]))
    x = CurveChart(study.dataset, cohort, limit).axis
    return Chart("readings", "Every animal", [Panel(marks)], x, Axis(categories=study.arms))
