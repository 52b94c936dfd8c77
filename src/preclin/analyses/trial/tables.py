"""The models' results as tables."""

import math
from itertools import pairwise
from typing import Any

from preclin.analyses.trial.choices import aic, likelihood_ratio, parameters, possible_structures
from preclin.analyses.trial.findings import NAMES, Findings
from preclin.analyses.trial.spreads import Spreads
from preclin.core.result import Estimate, Table
from preclin.models.trial_curves import WEEK
from preclin.presentation.wording import interval

STRUCTURES = {
    "one-level": "Mice differ",
    "nested": "Models differ too, but respond alike",
    "by-arm": "Each arm of a model has its own rates",
    "random-treatment": "Each treatment's effect varies in its own way",
}


def in_percent(row: Estimate | None) -> list[Any]:
    """A rate and its interval."""
    if row is None:
        return [None, ""]
    bounds = interval(100 * row.lower, 100 * row.upper, 2) if math.isfinite(row.se) else ""
    return [100 * row.estimate, bounds]


def overview(findings: Findings) -> Table:
    """Each arm's rate beside its difference from the control."""
    study, support, effects = findings.study, findings.mixed.support, findings.effects["mixed"]
    periods, models, rows = len(findings.periods) > 1, study.has_models, []
    for subgroup, period, arm in sorted(findings.own["mixed"], key=lambda place: place[1]):
        own = findings.own["mixed"][subgroup, period, arm]
        place, effect = (0, subgroup, period, arm), effects.get((subgroup, period, arm))
        row: list[Any] = [findings.label(subgroup, arm), *[findings.spans[period]] * periods]
        row += [*[int(support.models[place])] * models, int(support.mice[place]), *in_percent(own)]
        rows.append(row + [*in_percent(effect), effect and effect.p_adjusted] * bool(effects))
    columns = ["Arm", *["Days"] * periods, *["Models"] * models, "Mice", "Growth, % per day"]
    columns += ["95% interval", *["Less control", "Its 95% interval", "Adjusted p"] * bool(effects)]
    caption = "From the mixed model. Growth of 10% per day doubles a tumour in a week."
    caption += " The counts are of those with readings in the period." * periods
    formats = {"Growth, % per day": ".2f", "Less control": ".2f", "Adjusted p": "p"}
    return Table("rates", "Growth rates", columns, rows, caption, formats)


def by_method(findings: Findings) -> Table:
    methods = findings.main
    rows = [
        [findings.label(subgroup, arm), findings.spans[period]]
        + [_with_interval(found.get((subgroup, period, arm))) for found in methods.values()]
        for subgroup, period, arm in sorted(methods["mixed"], key=lambda place: place[1])
    ]
    what = "Growth against the control" if findings.effects["mixed"] else "Growth"
    caption = f"{what}, in % per day, with 95% intervals."
    if "mixed_one_level" in methods:
        paper = (
            "Both joint models have" if findings.options.published else "The classical model has"
        )
        caption += (
            f" {paper} no PDX effects, as in the paper: compare with the mixed model that has none."
        )
    if findings.options.hide_above:
        caption += f" Hidden readings are those above {findings.options.hide_above:g}."
    columns = ["Arm", "Days", *(NAMES[method] for method in methods)]
    return Table("methods", "The mixed and joint models side by side", columns, rows, caption)


def _with_interval(row: Estimate | None) -> str:
    value, bounds = in_percent(row)
    return "" if value is None else f"{value:.2f}".replace("-", "−") + f" ({bounds})" * bool(bounds)


def structures(findings: Findings) -> Table:
    """Each structure's ML fit, tested against the one before it."""
    names = possible_structures(findings.study)
    fits = [findings.estimates.by_ml(name).fit for name in names]
    tests = [(None, None, None), *(likelihood_ratio(*pair) for pair in pairwise(fits))]
    single = {"nested": "Models differ too; a model's response is in its one mouse's effects"}
    meanings = STRUCTURES | (single if findings.study.volume.shape[3] == 1 else {})
    rows = [
        [
            name + " (used)" * (name == findings.mixed.structure),
            meanings[name],
            parameters(fit),
            -float(fit.solution.criterion[0]) / 2,
            aic(fit),
            *test,
        ]
        for name, fit, test in zip(names, fits, tests, strict=True)
    ]
    columns = ["Structure", "Meaning", "Parameters", "Log-likelihood", "AIC", "χ²", "df", "p"]
    caption = (
        "Maximum-likelihood fits, each tested against the row above; such tests of variances are "
        "cautious. The default is not chosen by them: a difference in response that is too small to "
        "show here can still make false positives."
    )
    formats = {"Log-likelihood": ".2f", "AIC": ".1f", "χ²": ".1f", "p": "p"}
    return Table("structures", "Random structures compared", columns, rows, caption, formats)


def change_points(findings: Findings) -> Table:
    tried, origin = findings.estimates.tried, findings.study.origin
    best = min(tried.values())
    rows = [
        ["None" if week is None else f"Day {origin + WEEK * week:g}", value, value - best]
        for week, value in tried.items()
    ]
    structure = "nested" if findings.study.has_models else "one-level"
    caption = (
        f"The lowest AIC was used. Fits are by maximum likelihood, with the {structure} structure."
    )
    columns, formats = (
        ["Change point", "AIC", "Above the best"],
        {"AIC": ".1f", "Above the best": ".1f"},
    )
    return Table("change_points", "Change points compared", columns, rows, caption, formats)


def variation(findings: Findings) -> Table:
    spreads, arms = Spreads.of(findings.mixed), findings.study.arms
    sources = {"Tumours of a mouse": spreads.tumour, "Mice": spreads.mouse, "Models": spreads.model}
    for arm, sds in spreads.response.items():
        sources["Models' response" + ("" if arm is None else f" to {arms[arm]}")] = sds
    rows: list[list[Any]] = [["Readings", 100 * spreads.noise, *[None] * len(findings.periods)]]
    rows += [
        [name, 100 * sds[0] or None, *(100 * sds[1:]).tolist()]
        for name, sds in sources.items()
        if sds is not None
    ]
    columns = ["Between", "Size, %", *(f"Growth {p.lower()}, % per day" for p in findings.periods)]
    formats = dict.fromkeys(columns[2:], ".2f") | {"Size, %": ".0f"}
    caption = "Standard deviations on the log scale. Size is the baseline, or a reading's error."
    return Table("variation", "Sources of variation", columns, rows, caption, formats)
