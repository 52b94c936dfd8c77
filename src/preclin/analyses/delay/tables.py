"""The delay report's tables."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from preclin.analyses.delay.estimate import Estimates
from preclin.analyses.delay.paper import bin_edges, within_tolerance
from preclin.analyses.delay.rows import Rows
from preclin.analyses.delay.study import RealStudy
from preclin.core.arrays import Array
from preclin.core.result import Estimate, Table
from preclin.models.survival import kaplan_meier
from preclin.presentation.wording import count, interval, listed, number, p_equals

NO_CENSORED = "Cannot take censored animals"
NO_LEVELS = "Needs the prescribed doses (--prescribed)"
METHODS = {
    "constant_cv": "Constant-CV lines",
    "linear_quadratic": "Linear-quadratic curves",
    "linear": "Linear regression",
    "cox": "Cox regression",
}
TERMS = {
    "intercept": "Intercept",
    "mean_time": "Mean",
    "dose_slope": "Slope",
    "dose_square": "Square of dose",
    "intercept_alone": "Intercept, fitted alone",
    "dose_slope_alone": "Slope, fitted alone",
    "dose_modifying_factor": "Dose-modifying factor",
    "isoeffect_ratio": "Ratio of doses for one delay",
}


def methods(rows: Rows, estimates: Estimates, deciding: str) -> Table:
    study, everyone = rows.study, len(rows.study.animals.time)
    censored = not study.animals.event.all()
    unfit = {
        "linear": NO_CENSORED if censored else "No test",
        "cox": "No finite estimate",
    }
    table: list[list[Any]] = []
    for method, name in METHODS.items():
        test, name = rows.find("joint_test", method), name + " (the verdict)" * (method == deciding)
        if math.isfinite(test.p):
            statistic = test.unit.replace("chi-squared", "χ²").replace(
                " on", f" = {test.estimate:.1f} on"
            )
            table.append([name, everyone, statistic, test.p])
        elif method != "linear_quadratic":
            table.append([name, None, unfit.get(method, "No test"), None])
    edges, dose = bin_edges(study, estimates.options), study.animals.dose
    used = {
        "welch": sum(tested(estimates)),
        "monte_carlo": ((dose == 0) | (dose >= edges.min(initial=np.inf))).sum(),
    }
    for method, name, known in (
        ("welch", "Welch's tests", study.levels.size),
        ("monte_carlo", "Monte Carlo pairs", edges.size),
    ):
        if p := [row.p for row in rows.of(method) if math.isfinite(row.p)]:
            what = f"The least p of {count(len(p), 'test')}" if len(p) > 1 else "One test"
            part = censored and method == "monte_carlo"
            what += "; doses with censored animals left out" * censored
            table.append([name, None if part else int(used[method]), what, min(p)])
        else:
            why = (
                NO_LEVELS if not known else NO_CENSORED if censored else "Too few doses or animals"
            )
            table.append([name, None, why, None])
    question = "the kinds have the same effect" if len(study.kinds) > 1 else "dose has no effect"
    caption = (
        f"Each method tests whether {question}. The last four are the paper's, which find a "
        "difference too often: do not pick the smallest p."
    )
    columns = ["Method", "Animals used", "Test", "p"]
    return Table("methods", "The methods side by side", columns, table, caption, {"p": "p"})


def tested(estimates: Estimates) -> Array:
    """The animals that entered a Welch test."""
    done = [
        test.pair[:, 0].any(axis=0) for test in estimates.welch if np.isfinite(test.difference.p[0])
    ]
    return np.any(done, axis=0) if done else np.zeros(estimates.study.dose.shape[1], bool)


def coefficients(key: str, title: str, rows: Sequence[Estimate], caption: str = "") -> list[Table]:
    table = [
        [
            TERMS[row.quantity] + f", {row.subset}" * bool(row.subset),
            row.group
            + f" {'over' if row.unit == 'ratio' else 'less'} {row.versus}" * bool(row.versus),
            *(row.estimate, row.se, interval(row.lower, row.upper)),
            None if row.quantity.startswith(("intercept", "mean")) and not row.versus else row.p,
            row.unit,
        ]
        for row in rows
        if row.quantity in TERMS
    ]
    columns = ["Term", "Kind", "Estimate", "SE", "95% interval", "p", "Unit"]
    return [Table(key, title, columns, table, caption, {"p": "p"})] if table else []


def default_lines(rows: Rows) -> list[Table]:
    caption = (
        "The intercept is the time that an untreated tumour needs, and the slope the delay for each "
        "unit of dose. "
    ) * rows.study.lines.sloped
    caption += f"Times scatter by {rows.find('cv', 'constant_cv').estimate:.0%} of their mean."
    if math.isfinite(p := rows.find("curvature", "constant_cv").p):
        caption += f" Test for curvature: {p_equals(p)}."
    if len(rows.study.kinds) > 2:
        caption += " Intervals against the reference hold for all kinds at once."
    bent = "Time = intercept + slope × dose + square × dose², with a constant CV."
    return [
        *coefficients("quadratic", "Linear-quadratic curves", rows.of("linear_quadratic"), bent),
        *coefficients("lines", "Constant-CV lines", rows.of("constant_cv"), caption),
    ]


def papers(rows: Rows, estimates: Estimates) -> list[Table]:
    hazards = rows.find("proportional_hazards", "cox")
    cox = f"Ties by {estimates.ties.title()}'s rule. A lower hazard is a longer delay."
    if math.isfinite(hazards.p):
        cox += f" Test of proportional hazards: {p_equals(hazards.p)}."
    pairs = (
        f"Lines through random pairs of animals from neighbouring bins of dose, in "
        f"{estimates.options.draws:,} draws. SE is the SD of the draws, and the interval their "
        "central 95%. Bins with censored animals cannot be used."
    )
    return [
        *_welch(rows.study, estimates),
        *coefficients("monte_carlo", "Monte Carlo pairs", rows.of("monte_carlo"), pairs),
        *coefficients("linear", "Linear regression", rows.of("linear")),
        *coefficients("cox", "Cox regression", rows.of("cox"), cox),
    ]


def _welch(study: RealStudy, estimates: Estimates) -> list[Table]:
    table = []
    for test in estimates.welch:
        value, (reference, own) = test.difference, test.animals[:, 0].tolist()
        result = interval(value.lower[0], value.upper[0])
        if test.censored[0]:
            result = NO_CENSORED
        elif np.isnan(value.p[0]):
            result = "Too few animals" if min(own, reference) < 2 else "No scatter"
        means = test.means[::-1, 0].tolist()
        table.append(
            [test.level, study.kinds[test.kind], own, reference, *means, result, value.p[0]]
        )
    if not table:
        return []
    versus = study.kinds[0] if len(study.kinds) > 1 else f"dose {study.levels[0]:g}"
    columns = ["Dose", "Kind", "Animals", f"Animals of {versus}", "Mean, days", f"Mean of {versus}"]
    columns += ["95% interval of the difference", "p"]
    tolerance, animals = estimates.options.tolerance, study.animals
    dropped = within_tolerance(study, tolerance)[0] < 0
    caption = f"Only animals within {tolerance:g}% of a prescribed dose are kept."
    if dropped.any():
        caption += (
            f" That drops {dropped.sum()} of the {(animals.dose > 0).sum()} dosed animals: "
            f"{listed(animals.name[dropped], 40)}."
        )
    return [Table("welch", "Welch's tests", columns, table, caption, {"p": "p", "Dose": "g"})]


def animal_sheet(study: RealStudy, estimates: Estimates | None) -> Table:
    animals, lines = study.animals, study.lines
    columns: dict[str, Array] = {
        "Animal": animals.name,
        "Group": animals.group,
        "Kind": np.array([*study.kinds, "Shared control"], dtype=object)[lines.kind],
        "Prescribed dose": animals.prescribed,
        "Delivered dose": animals.dose,
        "Days": animals.time,
        "Reached (1) or censored (0)": animals.event.astype(int),
    }
    caption = f"Days to {study.endpoint}."
    if estimates and lines.sloped:
        fit = (estimates.quadratic if estimates.curved[0] else estimates.straight).fit
        untreated = np.where(fit.bounded[0], fit.coefficients[0], np.nan)[lines.baseline]
        columns["Growth delay, days"] = animals.time - untreated
        caption += (
            " Growth delay is the animal's time less the fitted time of its untreated controls; for a "
            "censored animal it is a lower bound."
        )
    if estimates and study.levels.size:
        columns["Within tolerance"] = within_tolerance(study, estimates.options.tolerance)[0] >= 0
    rows = list(zip(*(column.tolist() for column in columns.values()), strict=True))
    return Table("animals", "Each animal", list(columns), rows, caption)


def reached(study: RealStudy, bins: Sequence[tuple[str, Array]]) -> Table:
    """How many animals reached the endpoint in each bin of dose, and their median time."""
    rows = []
    for kind, name in enumerate(study.kinds):
        for label, which in bins:
            if (own := which & study.lines.members(kind)).any():
                time, event = study.animals.time[own], study.animals.event[own]
                median, lower, upper = kaplan_meier(time, event).median()
                shown = number(median) if math.isfinite(median) else f"over {number(time.max())}"
                bounds = interval(lower, upper) * math.isfinite(lower)
                rows.append([name, label, len(time), int(event.sum()), shown, bounds])
    columns = ["Kind", "Delivered dose", "Animals", "Reached", "Median, days", "95% interval"]
    return Table("reached", f"Animals that reached {study.endpoint}", columns, rows)
