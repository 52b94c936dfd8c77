"""The results as tables."""

import math
from typing import Any

import numpy as np

from preclin.analyses.adaptation.account import Account, identifiability, is_identified, rows
from preclin.analyses.adaptation.parameters import ALL, left_out
from preclin.analyses.adaptation.velocity import ZEROED, Shapes
from preclin.core.result import Estimate, Table
from preclin.presentation.wording import interval

LEVELS = (0.025, 0.25, 0.5, 0.75, 0.975)
METHODS = {
    "posterior": "Estimates are posterior medians.",
    "maximum_likelihood": "Estimates are by maximum likelihood, with profile intervals.",
}


def _span(row: Estimate) -> str:
    return interval(row.lower, row.upper) if np.isfinite([row.lower, row.upper]).any() else ""


def parameters(account: Account) -> Table:
    model, lines = account.fit.model, list[list[Any]]()
    unreached = left_out(model.study, account.options)
    for p in ALL:
        if (row := account.shown.get(p.name)) is not None:
            estimate = row.estimate if is_identified(row) else None
            lines.append([p.label, estimate, _span(row), p.unit, identifiability(row)])
        elif p.name in unreached:
            lines.append([p.label, None, "", "", "left out"])
        elif p.name in model.fixed:
            lines.append([p.label, model.fixed[p.name], "", p.unit, "given"])
    caption = METHODS[account.options.method]
    if any(row.method == "exact_law" for row in account.shown.values()):
        caption += " The noise is profiled under the exact branching law."
    caption += " A parameter is identified if the data rule out both ends of its prior."
    columns = ["Parameter", "Estimate", "95% interval", "Unit", "Status"]
    return Table("parameters", "Parameters", columns, lines, caption)


def likelihood(account: Account) -> Table:
    fit = account.fit
    lines = [
        [p.label, row.estimate, _span(row), interval(p.natural(p.lower), p.natural(p.upper), 2)]
        for p, row in zip(fit.model.parameters, rows(fit, "maximum_likelihood"), strict=True)
    ]
    columns = ["Parameter", "Maximum", "95% profile interval", "Range of the prior"]
    kind = "log-likelihood" if fit.model.trusts_scatter else "quasi-log-likelihood"
    caption = f"The {kind} at the maximum is {fit.best.height:.3f}.".replace(" -", " −")
    return Table("likelihood", "Maximum likelihood", columns, lines, caption)


def posterior(account: Account) -> list[Table]:
    if (found := account.fit.posterior) is None:
        return []
    quantiles = np.quantile(found.draws, LEVELS, axis=0).T
    lines = [
        [p.label, *p.natural(levels), r_hat, effective]
        for p, levels, r_hat, effective in zip(
            account.fit.model.parameters, quantiles, found.r_hat, found.effective, strict=True
        )
    ]
    columns = ["Parameter", *(f"{100 * level:g}%" for level in LEVELS), "R-hat", "Effective draws"]
    caption = (
        f"{len(found.chains)} chains of {found.steps:,} steps. Where a parameter is not identified, "
        "its quantiles depend on the prior."
    )
    formats = {"R-hat": ".3f", "Effective draws": ",.0f"}
    return [Table("posterior", "Posterior quantiles", columns, lines, caption, formats)]


def choices(account: Account) -> list[Table]:
    lines: list[list[Any]] = []
    if (test := account.heterogeneity) is not None:
        answer = "cells differ" if test.p < 0.05 else "these data cannot tell"
        lines.append(["Cells that differ, against cells all alike", test.gain, test.p, answer])
    if (states := account.states) is not None:
        answer = states.favoured or "these data cannot tell"
        lines.append(["Two states, against a continuous range", states.gain, None, answer])
    columns = ["Comparison", "Gain in log-likelihood", "p", "Answer"]
    caption = "The second pair is not nested and has no p-value; a gain or loss of 3 decides."
    caption = f"{states.obstacle}" if states is not None and states.obstacle else caption
    formats = {"p": "p", columns[1]: ".2f"}
    return (
        [Table("model_choice", "Kinds of cell", columns, lines, caption, formats)] if lines else []
    )


def shapes(found: Shapes) -> Table:
    lines = [
        [
            ", ".join(zeroed) or "none",
            *x[:4],
            height,
            p,
            "" if not zeroed else "rejected" if p < 0.05 else "fits",
        ]
        for zeroed, x, height, p in zip(ZEROED, found.x, found.log_likelihood, found.p, strict=True)
    ]
    columns = ["Set to 0", *"abcd", "Log-likelihood", "p", "Result"]
    caption = (
        "On drug, the phenotype x moves at a·sign(1 − x) + (1 − x)(b + c·x + d·x²). With a alone the "
        "pace is steady; b alone is the model of this report. With neither a nor b, cells do not adapt."
    )
    formats = {"p": "p"} | dict.fromkeys(columns[1:6], ".3f")
    return Table(
        "velocity_tests", "Tests of the shape of adaptation", columns, lines, caption, formats
    )


def predicted(account: Account) -> tuple[Table, Table, list[Estimate]]:
    """The last day, every day, and the last day's estimates."""
    every: list[list[Any]] = []
    last, estimates, method = [], [], account.options.method
    for prediction in account.predictions:
        means = np.quantile(prediction.mean, [0.5, 0.025, 0.975], axis=0)
        wells = np.quantile(prediction.wells, [0.025, 0.975], axis=0, method="inverted_cdf")
        if account.fit.posterior is None:
            means[1:] = math.nan
        every += [
            [prediction.label, *line] for line in np.vstack([prediction.days, means, wells]).T
        ]
        (mean, lower, upper), day = means[:, -1].tolist(), f"day {prediction.days[-1]:g}"
        row = Estimate(
            "predicted_count",
            method,
            day,
            prediction.label,
            "",
            mean,
            lower=lower,
            upper=upper,
            unit="cells",
        )
        estimates.append(row)
        last.append([prediction.label, mean, _span(row), interval(wells[0, -1], wells[1, -1], 3)])
    title = f"Cells in view on day {account.options.horizon:g}"
    columns = ["Schedule", "Day", "Mean", "Lower", "Upper", "Well, lower", "Well, upper"]
    return (
        Table("schedules", title, ["Schedule", "Mean", "Its 95% interval", "95% of wells"], last),
        Table("predictions", "Predicted counts", columns, every),
        estimates,
    )
