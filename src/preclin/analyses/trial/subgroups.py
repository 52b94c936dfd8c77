"""Does a treatment's effect differ between subgroups?"""

from dataclasses import replace

import numpy as np
from scipy import special

from preclin.analyses.trial.findings import Findings
from preclin.core.arrays import Array
from preclin.core.result import Estimate, Finding, Table
from preclin.inference.adjust import adjust
from preclin.inference.contrasts import ALPHA
from preclin.presentation.wording import count, listed, p_equals

Tests = dict[
    tuple[int, int], tuple[Estimate, int]
]  # by arm and period, with the subgroups compared


def interactions(findings: Findings) -> Tests:
    """An F test for each arm and period, with Holm's adjustment over all of them."""
    study, mixed = findings.study, findings.mixed
    effects, places = mixed.rates.effects, study.layout.rates(mixed.curves.periods)
    each, tests = np.eye(mixed.fit.solution.fixed.shape[1]), {}
    for arm, period in np.ndindex(len(study.arms), mixed.curves.periods):
        known = np.flatnonzero(np.isfinite(effects.se[0, :, period, arm]))
        if len(known) < 2:
            continue
        if mixed.robust:
            own = 0, known, period, arm
            f, df, p = _welch(effects.estimate[own], effects.se[own], effects.df[own])
        else:
            rows = each[places[known, arm, period]] - each[places[known, study.control, period]]
            f, df, p = (float(a[0]) for a in mixed.satterthwaite.f_test(rows[1:] - rows[0]))
        names = study.arms[arm], study.arms[study.control]
        quantity = findings.quantity("subgroup_by_treatment", period)
        tests[arm, period] = (
            Estimate(quantity, "mixed", "", *names, f, df=df, p=p, unit="F"),
            len(known),
        )
    adjusted = adjust(np.array([row.p for row, _ in tests.values()]), "holm")
    return {
        key: (replace(row, p_adjusted=p), compared)
        for (key, (row, compared)), p in zip(tests.items(), adjusted.tolist(), strict=True)
    }


def _welch(estimate: Array, se: Array, df: Array) -> tuple[float, float, float]:
    """Welch's (1951) test that independent estimates share one mean."""
    weight, k = se**-2, len(estimate)
    scatter = weight @ (estimate - np.average(estimate, weights=weight)) ** 2 / (k - 1)
    doubt = ((1 - weight / weight.sum()) ** 2 / df).sum() / (k**2 - 1)
    f, denominator = scatter / (1 + 2 * (k - 2) * doubt), 1 / (3 * doubt)
    return float(f), float(denominator), float(special.fdtrc(k - 1, denominator, f))


def table(findings: Findings, tests: Tests) -> Table:
    rows = [
        [row.group, findings.spans[period], compared, row.estimate, row.df, row.p, row.p_adjusted]
        for (_, period), (row, compared) in sorted(tests.items(), key=lambda test: test[1][0].p)
    ]
    return Table(
        "subgroups",
        "Does the effect differ between subgroups?",
        ["Arm", "Days", "Subgroups", "F", "df", "p", "Adjusted p"],
        rows,
        "An effect that is clear in one subgroup and not in another need not differ between them: "
        "this is the test of that. The adjustment is Holm's, over the whole table.",
        {"p": "p", "Adjusted p": "p", "df": ".1f"},
    )


def finding(findings: Findings, tests: Tests) -> Finding:
    ranked = sorted(tests, key=lambda key: tests[key][0].p)
    when = [f", {period.lower()}" * (len(findings.periods) > 1) for period in findings.periods]
    named = {
        key: f"{tests[key][0].group}{when[key[1]]} ({p_equals(tests[key][0].p_adjusted)})"
        for key in ranked
    }
    if clear := [named[key] for key in ranked if tests[key][0].p_adjusted < ALPHA]:
        return Finding("Subgroups", "They respond differently.", f"To {listed(clear, 4)}.")
    detail = f"The nearest of {count(len(tests), 'test')}: " * (len(tests) > 1)
    return Finding("Subgroups", "Not shown to respond differently.", f"{detail}{named[ranked[0]]}.")
