"""What stands beside the verdict: the table of arms, and their mean sizes and weights."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from preclin.analyses.trial.explain.report import TrialReport
from preclin.analyses.trial.explain.tables import in_percent
from preclin.core.arrays import Array
from preclin.core.chart import Chart
from preclin.core.result import Table
from preclin.presentation.sections import Interval, of_rows
from preclin.presentation.wording import paragraph
from preclin.tumours import outcomes
from preclin.tumours.means import means_chart
from preclin.tumours.mice import Mice
from preclin.tumours.responses import MRECIST, UNCLASSED
from preclin.tumours.weights import Weights

MOST_WEIGHED = 8  # arms in the figure of weights


def arms_table(report: TrialReport) -> Table:
    """With a row for each of the study's pairs."""
    study, panel, rows = report.study, report.estimates.panel, []
    free, harmed = outcomes.tumour_free(study.mice), outcomes.harmed(study.mice)
    for subgroup, arm in study.pairs:
        own, grades = study.among(subgroup, arm), study.responses.mrecist
        row: dict[str, Any] = {"Arm": study.label(subgroup, arm)}
        grades = panel.mrecist[study.layout.subgroup == subgroup, arm] if panel else grades[own]
        if panel:
            row["Models"] = len(set(study.follow_up.model[own]))
        row |= {"Mice": int(own.sum()), **_effect(report, (subgroup, arm))}
        row["Responded"] = int(((grades != UNCLASSED) & (grades <= MRECIST.index("PR"))).sum())
        row |= {"Tumour-free": int(free[own].sum()), "Died or toxicity": int(harmed[own].sum())}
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
        f"Responded counts the {'models' if panel else 'mice'} with a complete or partial response "
        "by mRECIST: the tumour shrank by more than half."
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
        chart = means_chart(study.dataset, _some(report, study.mice, slice(None), arms, subgroup))
        pooled = "Of the mice of all models together." if study.has_models else ""
        title, caption = study.titled(subgroup, chart.title), paragraph(pooled, chart.caption)
        yield replace(chart, key=report.key("means", subgroup), title=title, caption=caption)


def weight_charts(report: TrialReport) -> Iterator[Chart]:
    if weights := (study := report.study).weights:
        tiers = zip_longest(*report.shown.values())
        arms = [arm for arm in dict.fromkeys(chain(*tiers)) if arm in weights.mice.arm]
        if arms:
            some = _some(report, weights.mice, study.weighed, arms[:MOST_WEIGHED])
            yield Weights(some).chart(study.dataset)


def _some(
    report: TrialReport,
    mice: Mice,
    place: Array | slice,
    arms: list[int],
    subgroup: int | None = None,
) -> Mice:
    """Those of some arms, on the trial's days, until no arm has a quarter of its mice.

    `place` picks these mice out of the study's.
    """
    study, left = report.study, report.study.follow_up
    day = mice.day + (left.last + study.origin - study.mice.last_day)[place, None]
    own = np.isin(mice.arm, arms) & (subgroup is None or study.subgroup[place] == subgroup)
    last = left.last[place]
    end = max(np.quantile(last[own & (mice.arm == arm)], 0.75, method="higher") for arm in arms)
    late = day > study.origin + end + mice.visit / 2
    late[:, 0] = False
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
    return replace(mice, arms=names, colours=colours, **kept)
