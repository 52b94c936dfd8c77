"""What stands beside the verdict: the table of arms, and their mean sizes and weights."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress, zip_longest
from typing import Any

import numpy as np

from preclin.analyses.trial.explain.report import MOST_LINES, TrialReport
from preclin.analyses.trial.explain.tables import in_percent
from preclin.core.arrays import Array
from preclin.core.chart import Chart, Mark, Panel
from preclin.core.result import Table
from preclin.presentation.sections import Interval, of_rows
from preclin.presentation.wording import paragraph
from preclin.tumours import outcomes
from preclin.tumours.means import means_chart, means_table
from preclin.tumours.mice import Mice
from preclin.tumours.responses import MRECIST, UNCLASSED
from preclin.tumours.weights import Weights

OUTLAST = 3  # times as long as the first arm lasts, at most, are the others drawn


def arms_table(report: TrialReport) -> Table:
    """With a row for each of the study's pairs."""
    study, panel, rows = report.study, report.estimates.panel, []
    counted = {
        "Tumour-free": outcomes.tumour_free(study.mice),
        "Died or toxicity": outcomes.harmed(study.mice),
    }
    for subgroup, arm in study.pairs:
        own, grades = study.among(subgroup, arm), study.responses.mrecist
        row: dict[str, Any] = {"Arm": study.label(subgroup, arm)}
        grades = panel.mrecist[study.layout.subgroup == subgroup, arm] if panel else grades[own]
        if panel:
            row["Models"] = len(set(study.follow_up.model[own]))
        if not panel or panel.mice.max() > 1:
            row["Mice"] = int(own.sum())
        row |= _effect(report, (subgroup, arm))
        row["CR or PR"] = int(((grades != UNCLASSED) & (grades <= MRECIST.index("PR"))).sum())
        row |= {name: int(which[own].sum()) for name, which in counted.items() if which.any()}
        if study.weights:
            nadir = study.weights.nadir[own[study.weighed]]
            row["Worst weight loss, %"] = 0 - np.fmin.reduce(nadir, initial=np.nan)
        rows.append(row)
    meaning = (
        "T/C is the treated size over the control's that their difference in growth makes by that day."
        if report.paired
        else "Growth of 10% per day doubles a tumour in a week."
    )
    responded = (
        f"CR or PR counts the {'models' if panel else 'mice'} whose tumours shrank by more than half: "
        "a complete or partial response by mRECIST."
    )
    formats = {
        "Day": "g",
        "T/C, %": "2",
        "p": "p",
        "Adjusted p": "p",
        "Worst weight loss, %": ".1f",
    }
    formats |= {name: ".2f" for name in row if name.endswith("per day")}
    cells = [[*row.values()] for row in rows]
    return of_rows("arms", "Each arm", [*row], cells, paragraph(meaning, responded), formats)


def _effect(report: TrialReport, pair: tuple[int, int]) -> dict[str, Any]:
    place = report.leading.get(pair)
    row = place and report.tests[place]
    p = {"Adjusted p" if report.paired else "p": row and report.p(row)}
    if report.paired is None:
        heading = f"Growth{' against control' if report.effects['mixed'] else ''}, % per day"
        return {"Days": place and report.days(place), heading: row and in_percent(row), **p}
    if not (place and row):
        return {"Day": None, "T/C, %": None, **p}
    first, last = report.days(place)
    logs = (last - first) * np.array([row.estimate, row.lower, row.upper])
    return {
        "Day": last,
        "T/C, %": Interval(*(100 * np.exp(np.where(logs > 15, math.inf, logs)))),
        **p,
    }


def mean_charts(report: TrialReport) -> Iterator[Chart]:
    study = report.study
    for subgroup, arms in report.shown.items():
        some, end = _some(report, study.mice, slice(None), arms, subgroup)
        chart = _until(means_chart(study.dataset, some), end)
        pooled = "Of all models' mice." if study.has_models else ""
        title = study.titled(subgroup, chart.title)
        caption = paragraph(pooled, report.cut(subgroup), chart.caption)
        yield replace(chart, key=report.key("means", subgroup), title=title, caption=caption)


def means_sheet(report: TrialReport) -> Table:
    """Of the arms that the report lists."""
    study, cohort = report.study, report.study.cohort
    places = np.full(study.layout.run.shape, -1)
    places[*np.transpose(report.pairs)] = np.arange(len(report.pairs))
    arm = places[study.subgroup[cohort.mouse], cohort.arm]
    names, day = (
        tuple(study.label(*p) for p in report.pairs),
        np.where(arm < 0, np.nan, cohort.day.T).T,
    )
    return means_table(study.dataset, replace(cohort, arms=names, arm=arm, day=day))


def weight_charts(report: TrialReport) -> Iterator[Chart]:
    if weights := (study := report.study).weights:
        tiers = zip_longest(*report.shown.values())
        arms = [arm for arm in dict.fromkeys(chain(*tiers)) if arm in weights.mice.arm]
        if arms:
            some, end = _some(report, weights.mice, study.weighed, arms[:MOST_LINES])
            chart = _until(Weights(some).chart(study.dataset), end)
            cut = "Only the strongest arms are drawn." if len(some.arms) < len(study.arms) else ""
            yield replace(chart, caption=paragraph(chart.caption, cut))


def _some(
    report: TrialReport,
    mice: Mice,
    place: Array | slice,
    arms: list[int],
    subgroup: int | None = None,
) -> tuple[Mice, float]:
    """Those of some arms, on the trial's days; and the last day on which any has a quarter of its mice.

    `place` picks these mice out of the study's.
    """
    study, left = report.study, report.study.follow_up
    day = mice.day + (left.last + study.origin - study.mice.last_day)[place, None]
    own = np.isin(mice.arm, arms) & (subgroup is None or study.subgroup[place] == subgroup)
    last = left.last[place]
    ends = [np.quantile(last[own & (mice.arm == arm)], 0.75, method="higher") for arm in arms]
    end = study.origin + min(max(ends), OUTLAST * (ends[0] or np.inf)) + 1e-9
    late = np.cumsum(day >= end - 2e-9, axis=1) > 1  # one more reading shows that a mouse stayed
    layers = {
        name: values
        for name, values in vars(replace(mice, day=day)).items()
        if isinstance(values, np.ndarray)
    }
    kept: dict[str, Any] = {
        name: (np.where(late, np.nan, values) if values.ndim == 2 else values)[own]
        for name, values in layers.items()
    }
    kept["arm"] = np.array([*map(arms.index, kept["arm"])])
    names, colours = tuple(study.arms[arm] for arm in arms), [report.colours[arm] for arm in arms]
    return replace(mice, arms=names, colours=colours, **kept), end


def _until(chart: Chart, end: float) -> Chart:
    def cut(mark: Mark) -> Mark:
        kept = np.asarray(mark.x) <= end
        parts = {name: getattr(mark, name) for name in ("x", "y", "lower", "upper", "text")}
        shorter: dict[str, Any] = {name: [*compress(part, kept)] for name, part in parts.items()}
        return mark if kept.all() else replace(mark, **shorter)

    return replace(chart, panels=[Panel([*map(cut, chart.panels[0].marks)])])
