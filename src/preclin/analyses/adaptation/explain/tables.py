"""The results as tables."""

import math
from typing import Any

import numpy as np

from preclin.analyses.adaptation.estimate import AdaptationEstimates
from preclin.analyses.adaptation.estimate.fit import AdaptationFit
from preclin.analyses.adaptation.estimate.parameters import ALL
from preclin.analyses.adaptation.estimate.subclone import DECISIVE, LEAD
from preclin.analyses.adaptation.estimate.velocity import ZEROED, Shapes
from preclin.analyses.adaptation.options import Options
from preclin.core.result import Estimate, Table
from preclin.inference.estimates import Estimates
from preclin.presentation.wording import bounds, interval, number

LEVELS = (0.025, 0.25, 0.5, 0.75, 0.975)
STATUS = ("not identified", "bounded on one side", "identified")


def identifiability(row: Estimate) -> str:
    return STATUS[math.isfinite(row.lower) + math.isfinite(row.upper)]


def parameters(found: AdaptationEstimates) -> Table:
    model, lines = found.fit.model, list[list[Any]]()
    for p in ALL:
        if (row := found.shown.get(p.name)) is not None:
            status = identifiability(row)
            estimate = row.estimate if status == "identified" else None
            lines.append([p.label, estimate, bounds(row), p.unit, status])
        elif p.name in found.left_out:
            lines.append([p.label, None, "", "", "left out"])
        elif p.name in model.fixed:
            lines.append([p.label, model.fixed[p.name], "", p.unit, "given"])
    caption = "Estimates are by maximum likelihood, with profile intervals."
    if any(row.method == "posterior" for row in found.shown.values()):
        caption = "Estimates are posterior medians."
    if any(row.method == "exact_law" for row in found.shown.values()):
        caption += " The noise is profiled under the exact branching process."
    caption += " A parameter is identified if the data rule out both ends of its prior."
    columns = ["Parameter", "Estimate", "95% interval", "Unit", "Status"]
    return Table("parameters", "Parameters", columns, lines, caption)


def likelihood(fit: AdaptationFit) -> Table:
    lines = [
        [p.label, row.estimate, bounds(row), interval(p.natural(p.lower), p.natural(p.upper), 2)]
        for p, row in zip(
            fit.model.parameters, fit.rows("maximum_likelihood").values(), strict=True
        )
    ]
    columns = ["Parameter", "Maximum", "95% profile interval", "Range of the prior"]
    kind = "log-likelihood" if fit.model.trusts_scatter else "quasi-log-likelihood"
    caption = f"The {kind} at the maximum is {number(fit.best.log_likelihood, decimals=3)}."
    return Table("likelihood", "Maximum likelihood", columns, lines, caption)


def posterior(fit: AdaptationFit) -> list[Table]:
    if (found := fit.posterior) is None:
        return []
    quantiles = fit.model.natural(np.quantile(found.draws, LEVELS, axis=0))
    numbers = np.vstack([quantiles, found.r_hat, found.effective]).T
    lines = [[p.label, *line] for p, line in zip(fit.model.parameters, numbers, strict=True)]
    columns = ["Parameter", *(f"{100 * level:g}%" for level in LEVELS), "R-hat", "Effective draws"]
    caption = (
        f"{len(found.chains)} chains of {found.steps:,} steps. Where a parameter is not identified, "
        "its quantiles depend on the prior."
    )
    formats = {"R-hat": ".3f", "Effective draws": ",.0f"}
    return [Table("posterior", "Posterior quantiles", columns, lines, caption, formats)]


def choices(found: AdaptationEstimates) -> list[Table]:
    lines: list[list[Any]] = []
    if (rival := found.fit.subclone) is not None:
        answer = "a subclone" if rival.favours_subclone else "these data cannot tell"
        answer = "adaptation" if rival.favours_adaptation else answer
        lines.append(["Adaptation, against a resistant subclone", rival.lead, None, answer])
        lines.append(["Adaptation, against a slower subclone", rival.lead_over_slower, None, ""])
    if (test := found.heterogeneity) is not None:
        answer = "cells differ" if test.p < 0.05 else "these data cannot tell"
        lines.append(["Cells that differ, against cells all alike", test.estimate, test.p, answer])
    if (states := found.states) is not None:
        answer = states.favoured or "these data cannot tell"
        lines.append(["Two states, against a continuous range", states.gain, None, answer])
    columns = ["Comparison", "Gain in log-likelihood", "p", "Answer"]
    caption = (
        f"Models that are not nested have no p-value. Adaptation needs a gain of {LEAD:g} over a "
        f"subclone, which needs {DECISIVE:g} over it. Two states or a range need 3."
    )
    if states is not None and states.obstacle:
        caption += f" {states.obstacle}"
    formats = {"p": "p", columns[1]: ".2f"}
    table = Table("model_choice", "Kinds of cell", columns, lines, caption, formats)
    return [table] if lines else []


def shapes(found: Shapes) -> Table:
    lines = []
    for zeroed, x, value, p in zip(ZEROED, found.x, found.log_likelihood, found.p, strict=True):
        result = "rejected" if p < 0.05 else "fits" if zeroed else ""
        lines.append([", ".join(zeroed) or "none", *x[:4], value, p, result])
    columns = ["Set to 0", *"abcd", "Log-likelihood", "p", "Result"]
    caption = (
        "On drug, the phenotype x moves at a·sign(1 − x) + (1 − x)(b + c·x + d·x²). With a alone the "
        "pace is steady; b alone is the model of this report. With neither a nor b, cells do not adapt."
    )
    formats = {"p": "p"} | dict.fromkeys(columns[1:6], ".3f")
    title = "Tests of the shape of adaptation"
    return Table("velocity_tests", title, columns, lines, caption, formats)


def predicted(found: AdaptationEstimates, options: Options) -> tuple[Table, Table, list[Estimate]]:
    """The last day, every day, and the last day's estimates."""
    every, last, estimates, day = list[list[Any]](), [], [], f"day {options.horizon:g}"
    for one in found.predictions:
        means = np.quantile(one.mean, [0.5, 0.025, 0.975], axis=0)
        wells = np.quantile(one.wells, [0.025, 0.975], axis=0, method="inverted_cdf")
        if found.fit.posterior is None:
            means[1:] = math.nan
        every += [[one.label, *line] for line in np.vstack([one.days, means, wells]).T]
        mean = Estimates.of(means[0, -1], lower=means[1, -1], upper=means[2, -1])
        row = mean.row("predicted_count", options.method, day, one.label, unit="cells")
        estimates.append(row)
        last.append([one.label, row.estimate, bounds(row), interval(*wells[:, -1])])
    columns = ["Schedule", "Mean", "Its 95% interval", "95% of wells"]
    table = Table("schedules", f"Cells in view on {day}", columns, last)
    columns = ["Schedule", "Day", "Mean", "Lower", "Upper", "Well, lower", "Well, upper"]
    return table, Table("predictions", "Predicted counts", columns, every), estimates
