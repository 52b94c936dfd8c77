"""The models' results as tables."""

from itertools import pairwise
from typing import Any

import numpy as np

from preclin.analyses.trial.estimate.selection import aic, likelihood_ratio, parameters
from preclin.analyses.trial.explain.report import METHODS, TrialReport
from preclin.core.result import Estimate, Table
from preclin.models.trial_curves import WEEK
from preclin.presentation.sections import Interval, of_rows
from preclin.presentation.wording import number

STRUCTURES = {
    "one-level": "Mice differ",
    "nested": "Models differ too, but respond alike",
    "by-arm": "Each arm of a model has its own rates",
    "random-treatment": "Each treatment's effect varies in its own way",
}


def percents(rate: float) -> str:
    return number(100 * rate, 2)


def in_percent(row: Estimate | None) -> Interval:
    return (
        Interval(*(100 * x for x in (row.estimate, row.lower, row.upper)))
        if row
        else Interval(None)
    )


def comparisons(report: TrialReport) -> Table:
    """Empty if the verdict is the mixed model's."""
    study, paired, rows = report.study, report.paired, []
    for place in sorted(report.tests if paired else (), key=lambda place: place[::2]):
        row, models = report.tests[place], int(paired.models[0][place]) if paired else 0
        numbers = in_percent(row), row.p, row.p_adjusted
        rows.append([study.label(*place[::2]), report.days(place), models, *numbers])
    effect = "Less control, % per day"
    columns = ["Arm", "Days", "Models", effect, "p", "Adjusted p"]
    caption = (
        "Each treated mouse against each control of its own model, on the days that both were "
        "measured. The longer window lasts while the arm and the control both have half of their "
        "mice. The adjusted p-values allow for every row at once, and the intervals are widened to "
        "agree with them."
    )
    formats = {effect: ".2f", "p": "p", "Adjusted p": "p"}
    return of_rows("comparisons", "Growth against the control", columns, rows, caption, formats)


def overview(report: TrialReport) -> Table:
    """Each arm's rate beside its difference from the control."""
    study, sizes, effects, rows = report.study, report.mixed.sizes, report.effects["mixed"], []
    for place, own in sorted(report.own["mixed"].items(), key=lambda item: item[0][1]):
        row: dict[str, Any] = {"Arm": study.label(place[0], place[2])}
        if report.change_day is not None:
            row["Days"] = report.spans[place[1]]
        if study.has_models:
            row["Models"] = int(sizes.models[0][place])
        row["Mice"] = int(sizes.mice[0][place])
        row["Growth, % per day"] = in_percent(own)
        if effects:
            less = effects.get(place, Estimate("", ""))
            row["Less control"] = in_percent(less)
            row["p" if report.options.published else "Adjusted p"] = report.p(less)
        rows.append(row)
    caption = "From the mixed model. Growth of 10% per day doubles a tumour in a week."
    if report.change_day is not None:
        caption += " The counts are of those with readings in the period."
    if report.paired:
        caption += (
            " Each subgroup and period is adjusted by itself here, so the verdict, which allows for "
            "them all, is the test to quote."
        )
    formats = {"Growth, % per day": ".2f", "Less control": ".2f", "p": "p", "Adjusted p": "p"}
    return of_rows("rates", "Growth rates", [*row], [[*r.values()] for r in rows], caption, formats)


def subgroups(report: TrialReport) -> Table:
    compared = np.isfinite(report.estimates.rates["mixed"].effects.se[0]).sum(axis=0).tolist()
    rows = [
        [row.group, report.spans[p], compared[p][arm], row.estimate, row.df, row.p, row.p_adjusted]
        for (arm, p), row in sorted(report.interactions.items(), key=lambda test: test[1].p)
    ]
    return of_rows(
        "subgroups",
        "Does the effect differ between subgroups?",
        ["Arm", "Days", "Subgroups", "F", "df", "p", "Adjusted p"],
        rows,
        "An effect that is clear in one subgroup and not in another need not differ between them: "
        "this is the test of that. The adjustment is Holm's, over the whole table.",
        {"p": "p", "Adjusted p": "p", "df": ".1f"},
    )


def by_method(report: TrialReport) -> Table:
    """Empty if there is only the mixed model."""
    methods, rows = report.main, []
    for subgroup, period, arm in sorted(methods["mixed"], key=lambda place: place[1]):
        cells = [in_percent(own.get((subgroup, period, arm))) for own in methods.values()]
        if len(cells) > 1:
            rows.append([report.study.label(subgroup, arm), report.spans[period], *cells])
    what = "Growth against the control" if report.effects["mixed"] else "Growth"
    caption = f"{what}, in % per day."
    if "mixed_one_level" in methods:
        paper = "Both joint models have" if report.options.published else "The classical model has"
        caption += (
            f" {paper} no PDX effects, as in the paper: compare with the mixed model that has none."
        )
    if report.options.hide_above:
        caption += f" Hidden readings are those above {report.options.hide_above:g}."
    columns = ["Arm", "Days", *(METHODS[method] for method in methods)]
    title, formats = "The mixed and joint models side by side", dict.fromkeys(columns[2:], ".2f")
    return of_rows("methods", title, columns, rows, caption, formats)


def hazards(report: TrialReport) -> Table:
    """Each joint model's association and covariates, as hazard ratios."""
    rows = []
    for row in report.hazards:
        logs = np.array([row.estimate, row.lower, row.upper]) * (1 if row.group else np.log(2))
        # A covariate with no deaths on one side has no finite ratio.
        ratios = [float(np.exp(log)) if abs(log) < 15 else np.nan for log in logs]
        events = int(report.estimates.joints[row.method].events[0])
        factor = row.group or "A tumour twice as large"
        rows.append([METHODS[row.method], events, factor, Interval(*ratios), row.p])
    columns = ["Model", "Events", "Risk factor", "Hazard ratio", "p"]
    caption = "Above 1 for size, mice with larger tumours were lost sooner."
    return of_rows("hazards", "What drove the deaths", columns, rows, caption, {"p": "p"})


def checks(report: TrialReport) -> list[Table]:
    return [_variation(report), _structures(report), _change_points(report)]


def _structures(report: TrialReport) -> Table:
    """Each structure's ML fit, tested against the one before it."""
    fits, rows = report.estimates.structures, []
    single = {"nested": "Models differ too; a model's response is in its one mouse's effects"}
    meanings = STRUCTURES | (single if report.study.volume.shape[3] == 1 else {})
    for plainer, name in pairwise(["", *fits]):
        fit, label = fits[name], f"{name} (used)" if name == report.mixed.structure else name
        test = likelihood_ratio(fits[plainer], fit) if plainer else (None, None, None)
        loglik = -float(fit.solution.criterion[0]) / 2
        rows.append([label, meanings[name], parameters(fit), loglik, aic(fit), *test])
    columns = ["Structure", "Meaning", "Parameters", "Log-likelihood", "AIC", "χ²", "df", "p"]
    caption = (
        "Maximum-likelihood fits of straight lines, each tested against the row above; such tests "
        "of variances are cautious. The default is not chosen by them: a difference in response "
        "that is too small to show here can still make false positives."
    )
    formats = {"Log-likelihood": ".2f", "AIC": ".1f", "χ²": ".1f", "p": "p"}
    return Table("structures", "Random structures compared", columns, rows, caption, formats)


def _change_points(report: TrialReport) -> Table:
    tried, origin = report.mixed.tried, report.study.origin
    best = min(tried.values(), default=0)
    rows = [
        ["None" if week is None else origin + WEEK * week, value, value - best]
        for week, value in tried.items()
    ]
    structure = "nested" if report.study.has_models else "one-level"
    caption = (
        f"The lowest AIC was used. Fits are by maximum likelihood, with the {structure} structure."
    )
    columns = ["Day of change", "AIC", "Above the best"]
    formats = dict.fromkeys(columns[1:], ".1f")
    return Table("change_points", "Change points compared", columns, rows, caption, formats)


def _variation(report: TrialReport) -> Table:
    found, arms = report.estimates.variation, report.study.arms
    sources = {"Tumours of a mouse": found.tumour, "Mice": found.mouse, "Models": found.model}
    for arm, sds in found.response.items():
        sources["Models' response" + ("" if arm is None else f" to {arms[arm]}")] = sds
    rows: list[list[Any]] = [["Readings", 100 * found.noise, *[None] * len(report.periods)]]
    rows += [
        [name, 100 * sds[0] or None, *(100 * sds[1:]).tolist()]
        for name, sds in sources.items()
        if sds is not None
    ]
    columns = ["Between", "Size, %", *(f"Growth {p.lower()}, % per day" for p in report.periods)]
    formats = dict.fromkeys(columns[2:], ".2f") | {"Size, %": ".0f"}
    caption = "Standard deviations on the log scale. Size is the baseline, or a reading's error."
    return Table("variation", "Sources of variation", columns, rows, caption, formats)
