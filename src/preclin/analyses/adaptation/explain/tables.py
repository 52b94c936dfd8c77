"""The results as tables."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from preclin.analyses.adaptation.estimate import AdaptationEstimates
from preclin.analyses.adaptation.estimate.fit import AdaptationFit
from preclin.analyses.adaptation.estimate.parameters import ALL, NOISE, RATES, SPEED, STARTS
from preclin.analyses.adaptation.estimate.subclone import DECISIVE, LEAD
from preclin.analyses.adaptation.estimate.velocity import ZEROED, Shapes
from preclin.analyses.adaptation.explain.verdict import STATES
from preclin.analyses.adaptation.options import Options
from preclin.core.result import Estimate, Table
from preclin.inference.estimates import Estimates
from preclin.presentation.sections import of_rows
from preclin.presentation.wording import number, paragraph

LEVELS = (0.025, 0.25, 0.5, 0.75, 0.975)
STATUS = ("the data cannot tell", "only a bound is known", "")
MEANINGS = {
    RATES: "A growth of 0.1 per day doubles the cells in a week, and −0.1 halves them.",
    (SPEED,): "At a speed of 0.1 per day, cells get halfway to resistance in a week.",
    (NOISE,): "Phenotypic noise is how quickly cells come to differ in their resistance.",
}


def parameters(found: AdaptationEstimates) -> Table:
    """The starting counts are of no interest in themselves, and stand with the fit's details."""
    model, lines = found.fit.model, list[list[Any]]()
    for p in (p for p in ALL if p not in STARTS):
        if (row := found.shown.get(p.name)) is not None:
            status = STATUS[math.isfinite(row.lower) + math.isfinite(row.upper)]
            lines.append(
                [p.label, replace(row, estimate=math.nan) if status else row, p.unit, status]
            )
        elif p.name in model.fixed and p.name not in found.left_out:
            lines.append([p.label, model.fixed[p.name], p.unit, "given"])
    caption = (text for own, text in MEANINGS.items() if any(p.name in found.shown for p in own))
    columns = ["Parameter", "Estimate", "Unit", "Remark"][: 3 + any(line[3] for line in lines)]
    return of_rows("parameters", "Growth and adaptation", columns, lines, paragraph(*caption))


def likelihood(fit: AdaptationFit) -> Table:
    rows = zip(fit.model.parameters, fit.rows("maximum_likelihood").values(), strict=True)
    lines = [[p.label, row, (p.natural(p.lower), p.natural(p.upper))] for p, row in rows]
    columns = ["Parameter", "Best fit", "Range searched"]
    kind = "log-likelihood" if fit.model.trusts_scatter else "quasi-log-likelihood"
    caption = (
        "An interval is open where the data do not rule out that end of the range. "
        f"The {kind} of the best fit is {number(fit.best.log_likelihood, decimals=3)}."
    )
    return of_rows("likelihood", "The best fit", columns, lines, caption, {columns[2]: "2"})


def posterior(fit: AdaptationFit) -> list[Table]:
    if (found := fit.posterior) is None:
        return []
    quantiles = fit.model.natural(np.quantile(found.draws, LEVELS, axis=0))
    numbers = np.vstack([quantiles, found.r_hat, found.effective]).T
    lines = [[p.label, *line] for p, line in zip(fit.model.parameters, numbers, strict=True)]
    columns = ["Parameter", *(f"{100 * level:g}%" for level in LEVELS), "R-hat", "Effective draws"]
    caption = (
        f"{len(found.chains)} chains of {found.steps:,} steps. Where the data do not bound a "
        "parameter, its quantiles depend on the prior."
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
        lines.append(["Adaptation, against no change", rival.lead_over_steady, None, ""])
    if (test := found.heterogeneity) is not None:
        answer = "cells differ" if test.p < 0.05 else "these data cannot tell"
        lines.append(["Cells that differ, against cells all alike", test.estimate, test.p, answer])
    if (states := found.states) is not None:
        answer = STATES.get(states.favoured or "", "these data cannot tell")
        lines.append(["A jump, against a change by degrees", states.gain, None, answer])
    columns = ["Comparison", "Gain in log-likelihood", "p", "Answer"]
    caption = (
        "The gain is how much better the first explanation fits than the second. Adaptation needs "
        f"{LEAD:g} over a subclone and over no change, and a subclone {DECISIVE:g} over adaptation. "
        "A jump or a change by degrees needs 3."
    )
    if states is not None and states.obstacle:
        caption += f" {states.obstacle}"
    formats = {"p": "p", columns[1]: ".2f"}
    table = Table("model_choice", "Which explanation fits better", columns, lines, caption, formats)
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
        last.append([one.label, row, tuple(wells[:, -1])])
    table = of_rows(
        "schedules", f"Cells in view on {day}", ["Schedule", "Mean", "95% of wells"], last
    )
    columns = ["Schedule", "Day", "Mean", "Lower", "Upper", "Well, lower", "Well, upper"]
    return table, Table("predictions", "Predicted counts", columns, every), estimates
