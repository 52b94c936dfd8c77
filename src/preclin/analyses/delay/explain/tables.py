"""The delay report's tables of treatments, doses and animals."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from preclin.analyses.delay.estimate import MISSING, DelayEstimates
from preclin.analyses.delay.explain.verdict import delay_of, factor_of, p_of
from preclin.analyses.delay.options import Options
from preclin.analyses.delay.prepare import DelayStudy
from preclin.analyses.delay.prepare.lines import SHARED
from preclin.core.arrays import Array
from preclin.core.result import Table
from preclin.inference.contrasts import ALPHA
from preclin.models.survival import kaplan_meier
from preclin.presentation.kaplan_meier import median_cell
from preclin.presentation.sections import of_rows

FORMATS = {"p": "p", "Adjusted p": "p", "Multiple": "g", "Delivered dose": ".4g", "At dose": ".4g"}


def study_groups(study: DelayStudy) -> list[tuple[int, str]]:
    """Each kind with its name, and then any controls that they share."""
    shared = [(SHARED, "Shared controls")] if SHARED in study.lines.kind else []
    return [*enumerate(study.kinds), *shared]


def _counts(study: DelayStudy, own: Array) -> dict[str, Any]:
    dose = study.animals.dose[own]
    cells = {"Delivered dose": (dose.min(), dose.max()), "Animals": len(dose)}
    cells["Reached the endpoint"] = int(study.animals.event[own].sum())
    return cells | ({"Cured": int(study.cured[own].sum())} if study.cured.any() else {})


def _table(key: str, title: str, rows: list[dict[str, Any]], caption: str) -> Table:
    """With the columns that any row has, in the order of the fullest."""
    columns = list(dict.fromkeys(c for row in sorted(rows, key=len, reverse=True) for c in row))
    cells = [[row.get(column) for column in columns] for row in rows]
    return of_rows(key, title, columns, cells, caption, FORMATS)


def _sizes(estimates: DelayEstimates, kind: int) -> dict[str, Any]:
    study, row, cells = estimates.study, delay_of(estimates, kind), dict[str, Any]()
    if row.quantity == "growth_delay":
        cells = {"At dose": float(row.subset.split()[0]), "Delay, days": row}
    elif row is not MISSING:
        size = "Log hazard" if row.method == "cox" else "Days of delay"
        cells[f"{size} {study.per_dose}" if study.lines.sloped else "Mean time, days"] = row
    if (factor := factor_of(estimates, kind)) is not MISSING:
        cells["Dose-modifying factor"] = factor
    return cells


def treatments(estimates: DelayEstimates) -> Table:
    study = estimates.study
    rows = [
        {"Treatment": name, **_counts(study, study.lines.kind == kind)}
        for kind, name in study_groups(study)
    ]
    for kind in range(len(study.kinds)) if estimates.fit else ():
        rows[kind] |= _sizes(estimates, kind)
        if math.isfinite(p := p_of(estimates, kind)):
            rows[kind]["Adjusted p" if len(study.kinds) > 2 else "p"] = p
    caption = "Delay is the extra time over untreated tumours." if study.lines.sloped else ""
    if estimates.counts_cures:
        caption += " Cured tumours do not enter the times."
    if any("Dose-modifying factor" in row for row in rows):
        caption += (
            f" At a dose-modifying factor of 1.5, {study.kinds[0]} needs 1.5 times the dose for the "
            "same delay."
        )
    title = f"Each treatment against {study.kinds[0]}" if study.kinds[1:] else "The effect of dose"
    return _table("treatments", title, rows, caption.strip())


def reached(study: DelayStudy, bins: Sequence[tuple[str, Array]]) -> Table:
    """How many animals reached the endpoint in each bin of dose, and their median time."""
    rows = []
    for kind, name in study_groups(study):
        members = study.lines.kind == kind
        for own in (members & which for _, which in bins if (members & which).any()):
            time, event = study.animals.time[own], study.animals.event[own]
            median, lower, upper = kaplan_meier(time, event).median()
            days = median_cell(median, lower, upper)
            cells = {"Median days": days, "Last day": time.max()}
            named = {"Treatment": name} if len(study.kinds) > 1 else {}
            rows.append({**named, **_counts(study, own), **cells})
    caption = "The median is the day by which half had reached it."
    return _table("reached", f"Days to {study.endpoint}", rows, caption)


def folds(estimates: DelayEstimates) -> list[Table]:
    study, rows = estimates.study, []
    subject = "difference" if len(study.kinds) > 1 else "effect of dose"
    for one in estimates.folds:
        row = {"Multiple": one.study.fold, "Reached it": int(one.study.animals.event.sum())}
        slope = "bends" if one.curved else one.find("dose_slope", "own_curve", 0)
        sizes: dict[str, Any] = {
            f"Factor of {name}": factor_of(one, k) for k, name in enumerate(study.kinds) if k
        } or {f"Days of delay {study.per_dose}": slope}
        conclusion = "no test" if one.study.enough_events else "too few reached it"
        if one.tested:
            conclusion = f"{'a' if one.p < ALPHA else 'no'} clear {subject}"
        rows.append(
            {**row, **(sizes if study.lines.sloped else {}), "p": one.p, "Conclusion": conclusion}
        )
    caption = "The default test again, with other multiples of the first volume as the endpoint."
    return [_table("folds", "Other endpoints", rows, caption)] if rows else []


def animal_sheet(estimates: DelayEstimates, options: Options) -> Table:
    study, animals, lines = estimates.study, estimates.study.animals, estimates.study.lines
    columns: dict[str, Array] = {
        "Animal": animals.name,
        "Group": animals.group,
        "Kind": np.array([*study.kinds, "Shared control"], dtype=object)[lines.kind],
        "Prescribed dose": animals.prescribed,
        "Delivered dose": animals.dose,
        "Days": animals.time,
        "Reached (1) or censored (0)": animals.event.astype(int),
    }
    if study.cured.any():
        columns["Cured"] = study.cured
    if any(animals.ending):
        columns["Ending"] = animals.ending
    caption = f"Days to {study.endpoint}."
    if estimates.fit and lines.sloped:
        fit = estimates.fit.fit
        untreated = np.where(fit.bounded[0], fit.coefficients[0], np.nan)[lines.baseline]
        columns["Growth delay, days"] = animals.time - untreated
        caption += (
            " Growth delay is the animal's time less the fitted time of its untreated controls; for a "
            "censored animal it is a lower bound."
        )
    if estimates.fit and study.levels.size:
        columns["Within tolerance"] = study.nearest_level(options.tolerance)[0] >= 0
    rows = list(zip(*(column.tolist() for column in columns.values()), strict=True))
    return Table("animals", "Each animal", list(columns), rows, caption)
