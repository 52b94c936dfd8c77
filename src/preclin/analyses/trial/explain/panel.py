"""Which models respond: the heat map, its table, and progression-free survival across models."""

import math
from collections.abc import Iterator

import numpy as np

from preclin.analyses.trial.estimate.panel import ModelResponses, middle
from preclin.analyses.trial.explain.report import MOST_SUBGROUPS, TrialReport
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.result import Estimate, Table
from preclin.inference.estimates import Estimates
from preclin.models.survival import kaplan_meier
from preclin.presentation.kaplan_meier import at_risk_marks, median_cell, step_marks
from preclin.presentation.sections import Interval, of_rows
from preclin.presentation.wording import paragraph
from preclin.tumours.responses import MRECIST

MOST_MODELS, MOST_ARMS = 45, 16  # that a heat map names
FEW_ARMS = 7  # whose tiles have room for a number
SHADES = {  # from this T/C up
    0: ("T/C under 10%", "#08306b"),
    10: ("10–25%", "#2171b5"),
    25: ("25–50%", "#9ecae1"),
    50: ("50–150%", "#e8eaed"),
    150: ("Over 150%", "#f4a582"),
}
RATIO = (
    "T/C is the treated tumours' size over their own controls', allowing for first sizes, on the "
    "verdict's last day or before either side lost half of its mice or one for size."
)
CLASSES = (
    "By mRECIST, CR is a complete response, PR a partial one, SD stable disease and PD progression."
)
PROGRESSION = (
    "A tumour progresses when it doubles or is removed for size, or its mouse dies. A model with "
    "several mice on an arm counts once, by their median."
)


def heat_maps(report: TrialReport, found: ModelResponses) -> Iterator[Chart]:
    """One of all the models, or else one of each subgroup."""
    study, subgroup = report.study, report.study.layout.subgroup
    known, title = np.isfinite(found.ratio).any(axis=1), "Each model's T/C and response"
    if len(study.models) <= MOST_MODELS:
        yield _heat_map(study, found, np.flatnonzero(known), "heat_map", title)
        return
    for place in range(min(len(study.subgroups), MOST_SUBGROUPS)):
        models, key = np.flatnonzero(known & (subgroup == place)), report.key("heat_map", place)
        yield _heat_map(study, found, models, key, study.titled(place, title))


def _heat_map(
    study: TrialStudy, found: ModelResponses, models: Array, key: str, title: str
) -> Chart:
    if not models.size:
        return Chart(key, title, [])
    ratio, subgroup = 100 * found.ratio[models], study.layout.subgroup[models]
    tried = np.isfinite(ratio).sum(axis=0)
    arms = np.lexsort((middle(ratio.T), tried < tried.max() / 4))[: np.count_nonzero(tried)]
    order = np.lexsort((middle(ratio[:, arms[:MOST_ARMS]]), subgroup))
    shown = np.ix_(models[order], arms[:MOST_ARMS])
    ratio, grade = 100 * found.ratio[shown], found.mrecist[shown]
    named, roomy, marks = len(models) <= MOST_MODELS, len(arms) <= FEW_ARMS, []
    words = [*MRECIST, ""] if roomy else [*MRECIST[:-1], "", ""]
    shade = np.where(np.isfinite(ratio), np.digitize(ratio, [*SHADES]) - 1, -1)
    for place, (label, colour) in enumerate(SHADES.values()):
        row, column = tiles = np.nonzero(shade == place)
        cells = zip(ratio[tiles], grade[tiles], strict=True) if named else ()
        text = [(f"{size:.0f} " * roomy + words[kind]).strip() for size, kind in cells]
        marks.append(
            Mark("tiles", column, row if named else -row, text=text, colour=colour, label=label)
        )
    names = [study.models[model] for model in models[order]]
    if len(set(subgroup)) > 1:
        names = [*map(study.titled, subgroup[order], names)]
    y = Axis(categories=(*names,)) if named else Axis("Models, ranked", ticks=False)
    x = Axis(categories=tuple(study.arms[arm] for arm in arms[:MOST_ARMS]))
    caption = paragraph(
        "" if roomy or not named else "Progressive disease has no letters.",
        f"The {MOST_ARMS} strongest arms; the workbook has all." if len(arms) > MOST_ARMS else "",
    )
    return Chart(key, title, [Panel(marks)], x, y, caption)


def table(study: TrialStudy, found: ModelResponses) -> Table:
    model, arm = cells = np.nonzero(found.mice)
    columns = {
        "Model": np.array(study.models)[model],
        "Subgroup": np.array(study.subgroups)[study.layout.subgroup[model]],
        "Arm": np.array(study.arms)[arm],
        "Mice": found.mice[cells],
        "Day": study.origin + found.day[cells],
        "T/C, %": 100 * found.ratio[cells],
        "Best average response, %": found.average[cells],
        "mRECIST": np.array([*MRECIST, ""])[found.mrecist[cells]],
        "Days free of progression": found.time[cells],
        "Progressed": found.progressed[cells],
    }
    if len(study.subgroups) == 1:
        del columns["Subgroup"]
    rows = list(zip(*(column.tolist() for column in columns.values()), strict=True))
    formats = {name: ".0f" for name in columns if name.endswith(("%", "progression"))}
    caption = paragraph(RATIO, CLASSES, PROGRESSION)
    return Table("models", "Each model on each arm", [*columns], rows, caption, formats)


def _times(
    study: TrialStudy, found: ModelResponses, subgroup: int, arm: int
) -> tuple[Array, Array]:
    own = (study.layout.subgroup == subgroup) & np.isfinite(found.time[:, arm])
    return found.time[own, arm], found.progressed[own, arm]


def survival_charts(report: TrialReport, found: ModelResponses) -> Iterator[Chart]:
    study = report.study
    for subgroup, arms in report.shown.items():
        times = {arm: own for arm in arms if (own := _times(study, found, subgroup, arm))[0].size}
        if not times:
            continue
        every, marks = np.concatenate([time for time, _ in times.values()]), []
        last = min(every.max(), 1.5 * np.quantile(every, 0.9))
        for arm, own in times.items():
            curve, look = kaplan_meier(*own), (report.colours[arm], study.arms[arm])
            marks += step_marks(curve.time, curve.survival, curve.censored, *look)
        colours = [report.colours[arm] for arm in times]
        marks += at_risk_marks(
            "Models at risk", [time for time, _ in times.values()], colours, last
        )
        x = Axis("Days from the first reading", limits=(-0.05 * last, 1.05 * last))
        y = Axis("Models free of progression, %", limits=(-3, 103))
        title = study.titled(subgroup, "Progression-free survival")
        caption = paragraph(
            "A plus marks a model whose readings ended first.", report.cut(subgroup)
        )
        yield Chart(report.key("progression", subgroup), title, [Panel(marks)], x, y, caption)


def survival(study: TrialStudy, found: ModelResponses) -> tuple[list[Estimate], Table]:
    """The table has a row for each of the study's pairs."""
    estimates, rows = [], []
    for subgroup, arm in study.pairs:
        (time, event), names = (
            _times(study, found, subgroup, arm),
            (study.subgroups[subgroup], study.arms[arm]),
        )
        median, lower, upper = kaplan_meier(time, event).median() if time.size else (math.nan,) * 3
        days = Estimates.of(median, lower=lower, upper=upper)
        ratio = found.hazard[subgroup, arm].row(
            "hazard_ratio", "paired", *names, study.arms[study.control]
        )
        estimates += (
            [days.row("median_time", "kaplan_meier", *names, unit="days")] if time.size else []
        )
        estimates += [ratio] if math.isfinite(ratio.p) else []
        shown = median_cell(median, lower, upper)
        risk = Interval(
            "∞" if ratio.estimate == math.inf else ratio.estimate, ratio.lower, ratio.upper
        )
        rows.append(
            [study.label(subgroup, arm), len(time), int(event.sum()), shown, risk, ratio.p_adjusted]
        )
    columns = ["Arm", "Models", "Progressed", "Median, days", "Hazard ratio", "Adjusted p"]
    caption = (
        "The hazard ratio is the number of models in which the arm progressed before the control, "
        "over the number in which it did so after. Each interval stands alone; p is adjusted by Holm."
    )
    formats = {"Median, days": ".1f", "Hazard ratio": "2", "Adjusted p": "p"}
    return estimates, of_rows(
        "progression_free", "Days to progression", columns, rows, caption, formats
    )
