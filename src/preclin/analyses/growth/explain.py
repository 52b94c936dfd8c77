"""From estimates to the result that every output shows."""

import math
from dataclasses import replace

import numpy as np

from preclin.analyses.growth import charts, tables
from preclin.analyses.growth.doubts import doubts, late_effects
from preclin.analyses.growth.effects import Effect, Effects
from preclin.analyses.growth.endpoints.customary import customary
from preclin.analyses.growth.estimate import Comparison, Estimates, compare, fit_curves
from preclin.analyses.growth.fitted import FittedSummaries
from preclin.analyses.growth.methods import methods
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.study import RealStudy
from preclin.analyses.growth.verdict import combination_verdict, verdict
from preclin.core.errors import InputError
from preclin.core.result import Estimate, Result, Section
from preclin.presentation.wording import count

MOST_PAIRS = 28  # those of eight arms


def explain(study: RealStudy, estimates: Estimates, options: Options) -> Result:
    if not estimates.curves.fit.usable[0] or np.isnan(estimates.primary.arms.se).all():
        raise InputError(
            "The readings do not scatter around the arms' curves, so no error can be estimated. "
            "Give each animal's own readings, not means or copies of one animal."
        )
    effects = Effects(study, estimates, options)
    comparisons = _comparisons(study, estimates, options)
    arms = [effects.arms(comparison) for comparison in comparisons]
    contrasts = [effects.differences(comparison) for comparison in comparisons]
    all_arms, all_contrasts = ([e for part in parts for e in part] for parts in (arms, contrasts))
    custom = [effect for comparison in comparisons for effect in effects.custom(comparison)]
    combination = effects.combination()
    fitted = _tgi_from_model(effects) + FittedSummaries(study, estimates, options).rows()
    start, end = estimates.curves.coverage.window[0]
    endpoints = customary(study, options, float(estimates.scale.limit[0]), (start, end))

    control, together = study.arms[study.control], options.adjust != "none"
    leading = _leading(contrasts[0], control, options)
    findings = verdict(study, estimates, arms[0], leading)
    findings += [combination_verdict(*combination)] if combination else []
    by_arm, all_curves = charts.curve_charts(study, estimates)
    forest = charts.forest(study, arms[0], leading, together)
    overview = tables.overview(study, arms[0], leading, together)
    further = tables.contrasts("combination", combination, False)
    further += tables.contrasts("custom", custom, together)
    details = [tables.rates(all_arms), *tables.contrasts("differences", all_contrasts, together)]
    turned = (effect.against(control).row for effect in all_contrasts)
    slowed = {row.group for row in turned if row.versus == control and row.upper < 0}
    residuals = charts.residuals(estimates)
    sections = [
        Section("Growth curves", [by_arm]),
        Section("Effects", [forest, overview, *further]),
        Section("What the fitted curves show", [all_curves, tables.fitted(study, fitted, slowed)]),
        *endpoints.sections,
        Section("All rates and comparisons", details, folded=True),
        Section("Checks of the model", [residuals, tables.variation(estimates.curves)]),
    ]
    modelled = [effect.row for effect in all_arms + all_contrasts + custom + combination]
    measure = study.dataset.measure
    return Result(
        analysis="growth",
        title="Tumour growth" if measure == "tumour volume" else f"Change in {measure}",
        summary=_summary(study, estimates),
        verdict=findings,
        estimates=[*modelled, *fitted, *endpoints.estimates],
        sections=sections,
        methods=f"{methods(study, estimates, options)} {endpoints.methods}".strip(),
        notes=[
            *study.notes,
            *late_effects(all_contrasts),
            *doubts(study, effects),
            *endpoints.notes,
        ],
        sheets=endpoints.sheets,
    )


def _leading(contrasts: list[Effect], control: str, options: Options) -> list[Effect]:
    """The comparisons for the first screen: of very many pairs, only those with the control."""
    turned = [effect.against(control) for effect in contrasts]
    turned.sort(key=lambda effect: options.contrasts == "tukey" and effect.row.versus != control)
    crowded = options.contrasts == "tukey" and len(turned) > MOST_PAIRS
    return [effect for effect in turned if effect.row.versus == control or not crowded]


def _comparisons(study: RealStudy, estimates: Estimates, options: Options) -> list[Comparison]:
    """The primary comparison, then the other summaries."""
    curves, primary = estimates.curves, estimates.primary
    quantities = ["egait", "edot"] + [f"area_{options.area}".replace("-", "_")] * bool(options.area)
    others = [compare(curves, q, study, options) for q in quantities if q != primary.quantity]
    start, end = curves.coverage.window[0]
    days = np.unique(study.day[(study.day >= start) & (study.day <= end)])
    if primary.quantity != "slope" and len(days) > 1:
        lines = fit_curves(study, estimates.scale, replace(options, curve="linear"))
        if lines.fit.usable[0]:
            others.append(compare(lines, "slope", study, options))
    return [primary, *others]


def _tgi_from_model(effects: Effects) -> list[Estimate]:
    """1 − (T/T0)/(C/C0) on the fitted curves, which is the difference in eDOT in other words."""
    if not effects.estimates.scale.is_log:
        return []
    options = replace(effects.options, contrasts="dunnett")
    edot = compare(effects.estimates.curves, "edot", effects.study, options)
    return [_as_inhibition(effect) for effect in effects.contrasts(edot)]


def _as_inhibition(effect: Effect) -> Estimate:
    row, days = effect.row, effect.window[1] - effect.window[0]
    value, lower, upper = -100 * np.expm1(
        np.minimum(days * np.array([row.estimate, row.upper, row.lower]), 700)
    )
    lower = -math.inf if row.upper == math.inf else lower
    return replace(
        row, quantity="tgi_model", estimate=value, se=math.nan, lower=lower, upper=upper, unit="%"
    )


def _summary(study: RealStudy, estimates: Estimates) -> str:
    cohort, (start, end) = study.cohort, estimates.curves.coverage.window[0]
    mice = count(int(cohort.animals.sum()), "mouse", "mice")
    if len(cohort.arm) > cohort.animals.sum():
        mice += f" with {len(cohort.arm)} tumours"
    return (
        f"{mice} in {count(len(study.arms), 'arm')}, read from day {np.nanmin(cohort.day):g} to "
        f"{np.nanmax(cohort.day):g}. Growth is judged over days {start:g} to {end:g}."
    )
