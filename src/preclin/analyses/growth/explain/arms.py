"""The table of arms, which stands beside the verdict."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from preclin.analyses.growth.estimate.verdict import UNIT
from preclin.analyses.growth.explain.ratios import in_percent_of_control
from preclin.analyses.growth.explain.tables import EGAIT, in_percent
from preclin.analyses.growth.explain.verdict import Verdict
from preclin.core.arrays import Array, group_max
from preclin.core.result import Estimate, Table
from preclin.presentation.sections import of_rows
from preclin.tumours import outcomes
from preclin.tumours.mice import Mice


def arms_table(verdict: Verdict, weight_loss: Mapping[str, float]) -> Table:
    """`weight_loss` is the most that any mouse of an arm lost, in percent."""
    mice, study = verdict.mice, verdict.study
    order = [mice.control, *mice.treated]
    names, counts = [mice.arms[arm] for arm in order], [mice.arm == arm for arm in order]
    columns: dict[str, list[Any]] = {"Arm": names, "Mice": [int(own.sum()) for own in counts]}
    lines = {
        line.row.group: line.row
        for line in verdict.lines
        if line.row.versus in ("", verdict.control)
    }
    rows = [lines.get(name, Estimate("", "")) for name in names]
    effects, meaning = _ratios(rows, study.read_once) if verdict.estimates.ratios else _rates(rows)
    p = "p" if verdict.options.adjust == "none" else "Adjusted p"
    columns |= {**effects, p: [row.p_adjusted for row in rows]}
    counted = {"Tumour-free": outcomes.tumour_free(mice), "Died or toxicity": outcomes.harmed(mice)}
    if study.dataset.measure == "body weight":
        del counted["Tumour-free"]
        if mice.unexplained.any():  # weights cannot show which left for their tumours
            counted["Left, no reason recorded"] = mice.unexplained
    elif (lost := _lost(mice)).any():
        counted["Lost, cause unknown"] = lost
    for heading, which in counted.items():
        if which.any() or not study.read_once:
            columns[heading] = [int((which & own).sum()) for own in counts]
    if weight_loss:
        columns["Worst weight loss, %"] = [weight_loss.get(name) for name in names]
    formats = {p: "p", "Day": "g", "T/C, %": "2", "Worst weight loss, %": ".1f"}
    cells = list(zip(*columns.values(), strict=True))
    title = "Each arm against the control" if mice.treated else "The arm"
    return of_rows("arms", title, list(columns), cells, meaning, formats)


def _lost(mice: Mice) -> Array:
    """An arm that was ended with the controls, or after them, did not lose its last mice."""
    ends = group_max(mice.last_day, mice.arm)
    early = mice.last_day < np.maximum(ends[mice.arm], ends[mice.control])
    return early & outcomes.lost_unexplained(mice) & ~mice.at_endpoint


def _ratios(rows: list[Estimate], read_once: bool) -> tuple[dict[str, list[Any]], str]:
    known = [row if row.unit == UNIT and math.isfinite(row.p_adjusted) else None for row in rows]
    columns: dict[str, list[Any]] = {
        "T/C, %": [row and in_percent_of_control(row) for row in known]
    }
    meaning = "T/C is an arm's typical size over the control's"
    if read_once:
        return columns, f"{meaning}."
    days = [row and float(row.subset.removeprefix("day ")) for row in known]
    meaning += " on that day, allowing for each one's first reading."
    return {"Day": days, **columns}, meaning


def _rates(rows: list[Estimate]) -> tuple[dict[str, list[Any]], str]:
    rates = [in_percent(row) for row in rows]
    known = next((rate for rate in rates if math.isfinite(rate.estimate)), None)
    if known is None:
        return {}, ""
    return {f"Growth{' against control' if known.versus else ''}, {known.unit}": rates}, EGAIT
