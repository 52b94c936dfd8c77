"""The delay report's tables."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from preclin.analyses.delay.estimate import DelayEstimates
from preclin.analyses.delay.options import Options
from preclin.analyses.delay.prepare import DelayStudy
from preclin.core.arrays import Array
from preclin.core.result import Estimate, Table
from preclin.inference.contrasts import ALPHA
from preclin.models.survival import kaplan_meier
from preclin.presentation.wording import (
    bounds,
    count,
    interval,
    listed,
    number,
    p_equals,
    percent,
    with_interval,
)

NO_CENSORED = "Cannot take censored animals"
NO_LEVELS = "Needs the prescribed doses"
METHODS = {
    "common_curve": "Common curve",
    "constant_cv": "Constant-CV lines",
    "linear_quadratic": "Linear-quadratic curves",
    "linear": "Linear regression",
    "cox": "Cox regression",
    "welch": "Welch's tests",
    "monte_carlo": "Monte Carlo pairs",
}
TERMS = {
    "growth_delay": "Delay",
    "tcd50": "Dose that controls half (TCD50)",
    "tcd50_ratio": "Dose-modifying factor of the TCD50s",
    "r_squared": "R²",
    "r_squared_gain": "R² gained by telling the kinds apart",
    "r_squared_alone": "R², fitted alone",
    "intercept": "Intercept",
    "mean_time": "Mean",
    "dose_slope": "Slope",
    "dose_square": "Square of dose",
    "intercept_alone": "Intercept, fitted alone",
    "dose_slope_alone": "Slope, fitted alone",
    "dose_modifying_factor": "Dose-modifying factor",
    "isoeffect_ratio": "Ratio of doses for one delay",
}


def methods(estimates: DelayEstimates, options: Options) -> Table:
    study = estimates.study
    unfit = {"linear": NO_CENSORED if study.censored else "No test", "cox": "No finite estimate"}
    table: list[list[Any]] = []
    for method in ("common_curve", "constant_cv", "linear_quadratic", "linear", "cox"):
        name, test = METHODS[method], estimates.find("joint_test", method)
        name = f"{name} and cures" if method == "common_curve" and study.cured.any() else name
        name = f"{name} (the verdict)" if method == estimates.method else name
        if math.isfinite(test.p):
            statistic, terms = test.unit.replace("chi-squared", "χ²").split(" on ")
            shown = f"{statistic} = {test.estimate:.1f} on {terms}"
            times_only = method in ("constant_cv", "linear_quadratic")
            used = (~study.cured).sum() if times_only else len(study.cured)
            table.append([name, used, shown, test.p])
        elif method in ("constant_cv", "linear", "cox", estimates.method):
            table.append([name, None, unfit.get(method, "No test"), None])
    edges, dose = study.bin_edges(options.bins), study.animals.dose
    pairs = [test.pair[:, 0] for test in estimates.welch if np.isfinite(test.difference.p[0])]
    tested = np.vstack(pairs).any(axis=0).sum() if pairs else 0
    binned = None if study.censored else ((dose == 0) | (dose >= edges.min(initial=np.inf))).sum()
    table.append(_least_p(estimates, "welch", tested, study.levels))
    table.append(_least_p(estimates, "monte_carlo", binned, edges))
    question = "the kinds have the same effect" if len(study.kinds) > 1 else "dose has no effect"
    caption = (
        f"Each method tests whether {question}. The last four are the paper's. All but the default "
        "can find a difference too often: do not pick the smallest p."
    )
    columns = ["Method", "Animals used", "Test", "p"]
    return Table("methods", "The methods side by side", columns, table, caption, {"p": "p"})


def _least_p(estimates: DelayEstimates, method: str, used: int | None, doses: Array) -> list[Any]:
    """The cells of a method that makes several tests."""
    censored = estimates.study.censored
    if not (p := [row.p for row in estimates.of(method) if math.isfinite(row.p)]):
        why = NO_CENSORED if censored else "Too few doses or animals"
        return [METHODS[method], None, why if doses.size else NO_LEVELS, None]
    what = f"The least p of {count(len(p), 'test')}" if len(p) > 1 else "One test"
    what += "; doses with censored animals left out" if censored else ""
    return [METHODS[method], used, what, min(p)]


def effects(estimates: DelayEstimates) -> list[Table]:
    rows = [r for r in estimates.rows if r.method in ("common_curve", "own_curve", "logistic")]
    caption = "By the default, whose intervals allow for more scatter at some doses than at others."
    if len(estimates.study.kinds) > 1:
        caption += " A factor is the reference's dose over this kind's for the same effect."
    return _terms("effects", "The sizes of the effects", rows, caption)


def _coefficients(estimates: DelayEstimates, method: str, caption: str = "") -> list[Table]:
    key = {"constant_cv": "lines", "linear_quadratic": "quadratic"}.get(method, method)
    return _terms(key, METHODS[method], estimates.of(method), caption)


def _terms(key: str, title: str, rows: Sequence[Estimate], caption: str) -> list[Table]:
    table = [_term(row) for row in rows if row.quantity in TERMS]
    columns = ["Term", "Kind", "Estimate", "SE", "95% interval", "p", "Unit"]
    return [Table(key, title, columns, table, caption, {"p": "p"})] if table else []


def _term(row: Estimate) -> list[Any]:
    term = f"{TERMS[row.quantity]}, {row.subset}" if row.subset else TERMS[row.quantity]
    link = "over" if row.unit == "ratio" else "less"
    kind = f"{row.group} {link} {row.versus}" if row.versus else row.group
    tested = row.versus or not row.quantity.startswith(("intercept", "mean"))
    return [term, kind, row.estimate, row.se, bounds(row), row.p if tested else None, row.unit]


def default_lines(estimates: DelayEstimates) -> list[Table]:
    cv = estimates.find("cv", "constant_cv").estimate
    caption = f"Times scatter by {percent(cv)} of their mean."
    if estimates.study.lines.sloped:
        caption = (
            "The intercept is the time that an untreated tumour needs, and the slope the delay for "
            f"each unit of dose. {caption}"
        )
    if math.isfinite(p := estimates.find("curvature", "constant_cv").p):
        caption += f" Test for curvature: {p_equals(p)}."
    if len(estimates.study.kinds) > 2:
        caption += " Intervals against the reference hold for all kinds at once."
    bent = "Time = intercept + slope × dose + square × dose², with a constant CV."
    bent += " A response that levels off does not follow it."
    curves = _coefficients(estimates, "linear_quadratic", bent)
    return curves + _coefficients(estimates, "constant_cv", caption)


def papers(estimates: DelayEstimates, options: Options) -> list[Table]:
    hazards = estimates.find("proportional_hazards", "cox")
    cox = f"Ties by {options.rule_for_ties.title()}'s rule. A lower hazard is a longer delay."
    if math.isfinite(hazards.p):
        cox += f" Test of proportional hazards: {p_equals(hazards.p)}."
    pairs = (
        f"Lines through random pairs of animals from neighbouring bins of dose, in "
        f"{options.draws:,} draws. SE is the SD of the draws, and the interval their "
        "central 95%. Bins with censored animals cannot be used."
    )
    return [
        *_welch(estimates, options.tolerance),
        *_coefficients(estimates, "monte_carlo", pairs),
        *_coefficients(estimates, "linear"),
        *_coefficients(estimates, "cox", cox),
    ]


def _welch(estimates: DelayEstimates, tolerance: float) -> list[Table]:
    study, animals, table = estimates.study, estimates.study.animals, []
    for test in estimates.welch:
        row, sides = test.difference.row("", ""), test.pair[:, 0]
        sizes, whole = sides.sum(axis=1).tolist(), animals.event[sides.any(axis=0)].all()
        means = [animals.time[side].mean() if whole and side.sum() > 1 else None for side in sides]
        why = "Too few animals" if min(sizes) < 2 else "No scatter"
        result = bounds(row) or (why if whole else NO_CENSORED)
        table.append([test.level, study.kinds[test.kind], *sizes, *means, result, row.p])
    if not table:
        return []
    versus = study.kinds[0] if len(study.kinds) > 1 else f"dose {study.levels[0]:g}"
    columns = ["Dose", "Kind", "Animals", f"Animals of {versus}", "Mean, days", f"Mean of {versus}"]
    columns += ["95% interval of the difference", "p"]
    dropped = study.nearest_level(tolerance)[0] < 0
    caption = f"Only animals within {tolerance:g}% of a prescribed dose are kept."
    if dropped.any():
        caption += (
            f" That drops {dropped.sum()} of the {(animals.dose > 0).sum()} dosed animals: "
            f"{listed(animals.name[dropped], 40)}."
        )
    return [Table("welch", "Welch's tests", columns, table, caption, {"p": "p", "Dose": "g"})]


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


def reached(study: DelayStudy, bins: Sequence[tuple[str, Array]]) -> Table:
    """How many animals reached the endpoint in each bin of dose, and their median time."""
    rows = []
    for kind, name in enumerate(study.kinds):
        for label, which in bins:
            if (own := which & study.lines.members(kind)).any():
                time, event = study.animals.time[own], study.animals.event[own]
                median, lower, upper = kaplan_meier(time, event).median()
                shown = number(median) if math.isfinite(median) else f"over {number(time.max())}"
                limits = interval(lower, upper) if math.isfinite(lower) else ""
                cured = [int(study.cured[own].sum())] if study.cured.any() else []
                rows.append([name, label, len(time), int(event.sum()), *cured, shown, limits])
    columns = ["Kind", "Delivered dose", "Animals", "Reached", "Median, days", "95% interval"]
    if study.cured.any():
        columns.insert(4, "Cured")
    return Table("reached", f"Animals that reached {study.endpoint}", columns, rows)


def folds(estimates: DelayEstimates) -> list[Table]:
    study, table = estimates.study, []
    sizes: dict[str, tuple[str, str, int, bool]] = {
        f"Factor of {name}": ("dose_modifying_factor", "common_curve", kind, True)
        for kind, name in enumerate(study.kinds[1:], 1)
    } or {f"Days {study.per_dose}": ("dose_slope", "own_curve", 0, False)}
    sizes = sizes if study.lines.sloped else {}
    subject = "difference" if len(study.kinds) > 1 else "effect of dose"
    for one in estimates.folds:
        event = one.study.animals.event
        found = [one.find(*which) for which in sizes.values()]
        cells = [with_interval(row) or bounds(row) for row in found]
        if one.curved and len(study.kinds) == 1:
            cells = ["bends"]
        conclusion = "no test" if one.study.enough_events else "too few reached it"
        if one.tested:
            conclusion = f"{'a' if one.p < ALPHA else 'no'} clear {subject}"
        table.append([one.study.fold, f"{event.sum()} of {len(event)}", *cells, one.p, conclusion])
    columns = ["Multiple", "Reached it", *sizes, "p", "Conclusion"]
    caption = "The default test again, with other multiples of the first volume as the endpoint."
    formats = {"p": "p", "Multiple": "g"}
    return [Table("folds", "Other endpoints", columns, table, caption, formats)] if table else []
