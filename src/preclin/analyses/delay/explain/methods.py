"""The other methods beside the verdict's, and every fit's coefficients for the workbook."""

import math
from typing import Any

import numpy as np

from preclin.analyses.delay.estimate import DelayEstimates
from preclin.analyses.delay.options import Options
from preclin.core.arrays import Array
from preclin.core.result import Estimate, Table
from preclin.presentation.sections import of_rows
from preclin.presentation.wording import count, listed, p_equals, percent

IN_THE_WORKBOOK = (
    "The workbook has Welch's t-tests at each dose, and the coefficients of every fit."
)
NO_CENSORED = "Needs every tumour to reach the endpoint"
NO_LEVELS = "Needs the prescribed doses"
# Each one's name, and what it does.
METHODS = {
    "common_curve": ("Common curve", "Lets the response bend"),
    "constant_cv": ("Straight lines", "Lets longer times scatter more"),
    "linear_quadratic": ("Parabolas", "Bends one way, and does not level off"),
    "linear": ("Linear regression", "Takes all times to scatter alike"),
    "cox": ("Cox regression", "Uses only the order of the times"),
    "welch": ("Welch's t-tests", "One prescribed dose at a time"),
    "monte_carlo": ("Random pairs", "Lines through two animals at a time"),
}
TERMS = {
    "growth_delay": "Delay",
    "tcd50": "Dose that controls half (TCD50)",
    "tcd50_ratio": "Dose-modifying factor of the TCD50s",
    "r_squared": "R²",
    "r_squared_gain": "R² gained by telling the treatments apart",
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


def compared(estimates: DelayEstimates, options: Options) -> Table:
    study = estimates.study
    unfit = {"linear": NO_CENSORED if study.censored else "No test", "cox": "No finite estimate"}
    table: list[list[Any]] = []
    for method in ("common_curve", "constant_cv", "linear_quadratic", "linear", "cox"):
        (name, remark), test = METHODS[method], estimates.find("joint_test", method)
        name = f"{name} and cures" if method == "common_curve" and study.cured.any() else name
        name = f"{name} (the verdict)" if method == estimates.method else name
        if math.isfinite(test.p):
            times_only = method in ("constant_cv", "linear_quadratic")
            used = (~study.cured).sum() if times_only else len(study.cured)
            table.append([name, used, 1, test.p, remark])
        elif method in ("constant_cv", "linear", "cox", estimates.method):
            table.append([name, None, None, None, unfit.get(method, "No test")])
    edges, dose = study.bin_edges(options.bins), study.animals.dose
    pairs = [test.pair[:, 0] for test in estimates.welch if np.isfinite(test.difference.p[0])]
    tested = np.vstack(pairs).any(axis=0).sum() if pairs else 0
    binned = None if study.censored else ((dose == 0) | (dose >= edges.min(initial=np.inf))).sum()
    table.append(_least_p(estimates, "welch", tested, study.levels))
    table.append(_least_p(estimates, "monte_carlo", binned, edges))
    question = "the treatments act alike" if len(study.kinds) > 1 else "dose has no effect"
    caption = (
        f"Each method tests whether {question}; of several tests, the smallest p is shown. All but "
        "the default can find a difference too often, so do not choose among them by their p."
    )
    columns = ["Method", "Animals used", "Tests", "p", "Remark"]
    return Table("methods", "The methods side by side", columns, table, caption, {"p": "p"})


def _least_p(estimates: DelayEstimates, method: str, used: int | None, doses: Array) -> list[Any]:
    """The cells of a method that makes several tests."""
    (name, remark), censored = METHODS[method], estimates.study.censored
    if not (p := [row.p for row in estimates.of(method) if math.isfinite(row.p)]):
        why = NO_CENSORED if censored else "Too few doses or animals"
        return [name, None, None, None, why if doses.size else NO_LEVELS]
    remark += ", where all reached the endpoint" if censored else ""
    return [name, used, len(p), min(p), remark]


def coefficients(estimates: DelayEstimates, options: Options) -> list[Table]:
    study = estimates.study
    lines = (
        f"Times scatter by {percent(estimates.find('cv', 'constant_cv').estimate)} of their mean."
    )
    if study.lines.sloped:
        lines += (
            " The intercept is the time at dose 0, and the slope the delay for each unit of dose."
        )
    if math.isfinite(p := estimates.find("curvature", "constant_cv").p):
        lines += f" Test for a bend: {p_equals(p)}."
    if len(study.kinds) > 2:
        lines += " Intervals against the reference hold for all treatments at once."
    cox = f"Ties by {options.rule_for_ties.title()}'s rule. A lower hazard is a longer delay."
    if math.isfinite(p := estimates.find("proportional_hazards", "cox").p):
        cox += f" Test of proportional hazards: {p_equals(p)}."
    pairs = (
        "Lines through random pairs of animals from neighbouring bins of dose, in "
        f"{count(options.draws, 'draw')}. SE is the SD of the draws, and the interval their central 95%."
    )
    own = [row for row in estimates.rows if row.method in ("common_curve", "own_curve", "logistic")]
    fits = [("effects", "The sizes of the effects", own, "By the default method.")]
    for key, method, caption in (
        ("quadratic", "linear_quadratic", "Time = intercept + slope × dose + square × dose²."),
        ("lines", "constant_cv", lines),
        ("linear", "linear", ""),
        ("cox", "cox", cox),
        ("monte_carlo", "monte_carlo", pairs),
    ):
        fits.append((key, METHODS[method][0], estimates.of(method), caption))
    columns = ["Term", "Treatment", "Estimate", "SE", "p", "Unit"]
    return [
        of_rows(key, title, columns, table, caption, {"p": "p"})
        for key, title, rows, caption in fits
        if (table := [_term(row) for row in rows if row.quantity in TERMS])
    ]


def _term(row: Estimate) -> list[Any]:
    term = f"{TERMS[row.quantity]}, {row.subset}" if row.subset else TERMS[row.quantity]
    link = "over" if row.unit == "ratio" else "less"
    kind = f"{row.group} {link} {row.versus}" if row.versus else row.group
    tested = row.versus or not row.quantity.startswith(("intercept", "mean"))
    return [term, kind, row, row.se, row.p if tested else None, row.unit]


def welch(estimates: DelayEstimates, options: Options) -> list[Table]:
    study, animals, table = estimates.study, estimates.study.animals, []
    for test in estimates.welch:
        row, sides = test.difference.row("", ""), test.pair[:, 0]
        sizes, whole = sides.sum(axis=1).tolist(), animals.event[sides.any(axis=0)].all()
        means = [animals.time[side].mean() if whole and side.sum() > 1 else None for side in sides]
        why = "Too few animals" if min(sizes) < 2 else "No scatter"
        result = row if math.isfinite(row.p) else why if whole else "Some did not reach it"
        table.append([test.level, study.kinds[test.kind], *sizes, *means, result, row.p])
    if not table:
        return []
    versus = study.kinds[0] if len(study.kinds) > 1 else f"dose {study.levels[0]:g}"
    columns = ["Dose", "Treatment", "Animals", f"Animals of {versus}", "Mean, days"]
    columns += [f"Mean of {versus}", "Difference, days", "p"]
    dropped = study.nearest_level(options.tolerance)[0] < 0
    caption = f"Only animals within {options.tolerance:g}% of a prescribed dose are kept."
    if dropped.any():
        caption += (
            f" That drops {dropped.sum()} of {count((animals.dose > 0).sum(), 'dosed animal')}: "
            f"{listed(animals.name[dropped], 8)}. The workbook marks them all."
        )
    title = f"Days to {study.endpoint} at each prescribed dose (Welch's t-tests)"
    return [of_rows("welch", title, columns, table, caption, {"p": "p", "Dose": "g"})]
