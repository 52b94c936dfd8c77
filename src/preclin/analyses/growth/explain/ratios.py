"""The verdict's T/C as tables, figures and rows of estimates."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from preclin.analyses.growth.estimate.verdict import METHOD, Ratio, RatioCourse
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.arrays import Array, positions
from preclin.core.chart import Axis, Chart, Colour, Mark, Panel
from preclin.core.result import Estimate, Table
from preclin.inference.estimates import Estimates, sample_moments
from preclin.presentation.curves import dosing_marks, size_axis
from preclin.presentation.forest import forest, intervals
from preclin.presentation.sections import Interval, of_rows
from preclin.presentation.wording import p_equals, paragraph

T_OVER_C = Axis("T/C, %", log=True)
MOST_BANDS = 4  # more would hide each other


def _percent(log_ratio: Array | float) -> Array:
    return 100 * np.exp(np.minimum(log_ratio, 30))


def in_percent_of_control(log_ratio: Estimate | Estimates) -> Interval:
    numbers = np.array([log_ratio.estimate, log_ratio.lower, log_ratio.upper], float)
    return Interval(*np.where(np.isinf(numbers), numbers, _percent(numbers)).tolist())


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


def ratio_forest(study: GrowthStudy, ratios: Sequence[Ratio], together: bool) -> Chart:
    marks, labels = [], []
    days = {ratio.day for ratio in ratios if not (study.read_once or np.isnan(ratio.day))}
    x = replace(T_OVER_C, label=f"T/C on day {min(days):g}, %") if len(days) == 1 else T_OVER_C
    for place, ratio in enumerate(ratios):
        colour = study.mice.colours[ratio.arm]
        marks.append(intervals([in_percent_of_control(ratio.stated)], [place], colour=colour))
        day = "" if len(days) < 2 or np.isnan(ratio.day) else f", day {ratio.day:g}"
        labels.append(_label(study, ratio) + day)
    scope = "all comparisons at once" if together else "one comparison at a time"
    caption = f"Left of the line is smaller than the control. The 95% intervals hold for {scope}."
    return forest("effects", "T/C of each arm", x, labels, [Panel(marks)], caption, guide=100)


def course_marks(course: RatioCourse, colour: Colour, label: str = "") -> tuple[Mark, Mark]:
    """Its band and its line."""
    found, days = course.contrast.transformed(_percent), np.r_[course.start, course.days]
    lower, upper = np.r_[100, found.lower], np.r_[100, found.upper]
    line = Mark("line", days, np.r_[100, found.estimate], colour=colour, label=label, symbol="arm")
    return Mark("band", days, lower=lower, upper=upper, colour=colour), line


def course_chart(study: GrowthStudy, ratios: Sequence[Ratio]) -> Chart:
    shown = [
        course_marks(ratio.course, study.mice.colours[ratio.arm], _label(study, ratio))
        for ratio in ratios
        if len(ratio.course.days) > 1 and np.isfinite(ratio.course.contrast.estimate).any()
    ]
    if len({line.colour for _, line in shown}) < len(shown):  # an arm in several comparisons
        shown = [
            (replace(band, colour=i), replace(line, colour=i))
            for i, (band, line) in enumerate(shown)
        ]
    bands = [band for band, _ in shown if len(shown) <= MOST_BANDS]
    marks = [Mark("rule", y=[100]), *bands, *(line for _, line in shown)]
    caption = paragraph(
        "At each visit that both arms cover, allowing for starting size.",
        "A 95% band is for one day at a time." if bands else "",
        "The verdict looks only halfway and at the end.",
    )
    panels = [Panel([*marks, *dosing_marks(study.dataset, study.arms)])] if shown else []
    return Chart("t_over_c", "T/C over time", panels, Axis("Day"), T_OVER_C, caption)


def experiment_table(study: GrowthStudy, ratios: Sequence[Ratio]) -> Table:
    """Empty if there is only one experiment."""
    rows = []
    for ratio, (block, name) in product(ratios, enumerate(study.experiments)):
        own = ratio.repeats[block]
        mice = (study.present & (study.blocks == block)).sum(axis=1)[[ratio.arm, ratio.versus]]
        if len(study.experiments) > 1 and np.isfinite(own.estimate):
            size = (
                in_percent_of_control(own) if np.isfinite(own.se) else float(_percent(own.estimate))
            )
            rows.append([_label(study, ratio), name, *mice.tolist(), size])
    tests = [
        f"{_label(study, r)}, {p_equals(r.repeats_p)}" for r in ratios if math.isfinite(r.repeats_p)
    ]
    caption = paragraph(
        "On the verdict's day, or the last of a shorter experiment, with intervals for one at a time.",
        f"Whether the experiments differ: {'; '.join(tests)}." if tests else "",
    )
    columns = ["Arm", "Experiment", "Mice", "Controls", "T/C, %"]
    return of_rows("experiments", "Each experiment's own effect", columns, rows, caption)


def single_readings(study: GrowthStudy) -> Chart:
    """Where each mouse was measured once: a dot for each tumour, over its arm's mean."""
    cohort, limit, marks = study.cohort, study.limit.size, []
    beside = (positions(cohort.arm) % 7 - 3) * 0.06
    for arm in range(len(study.arms)):
        own = cohort.arm == arm
        size = np.maximum(cohort.value[own, 0], limit)
        marks.append(Mark("points", size, arm + beside[own], colour=study.mice.colours[arm]))
        mean, variance, n = sample_moments(study.mice.written[None, study.mice.arm == arm, 0])
        sem = np.nan_to_num(np.sqrt(variance / n))
        mean, lower, upper = np.maximum([mean, mean - sem, mean + sem], limit)
        marks.append(Mark("intervals", mean, [arm + 0.36], lower, upper, "#000000", symbol="plus"))
    x, y = size_axis(study.dataset), Axis(categories=study.arms)
    return Chart("readings", "Every animal, and the mean ± SEM", [Panel(marks)], x, y)
