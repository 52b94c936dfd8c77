"""From estimates to the result that every output shows."""

import numpy as np

from preclin.analyses.growth.estimate import GrowthEstimates
from preclin.analyses.growth.estimate.effects import Effect
from preclin.analyses.growth.explain import charts, tables
from preclin.analyses.growth.explain.diagnostics import diagnostics, late_effects
from preclin.analyses.growth.explain.endpoints import customary
from preclin.analyses.growth.explain.methods import methods
from preclin.analyses.growth.explain.verdict import combination_verdict, verdict
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.result import Result, Section
from preclin.presentation.wording import count

MOST_PAIRS = 28  # those of eight arms


def explain(study: GrowthStudy, estimates: GrowthEstimates, options: Options) -> Result:
    arms, contrasts = estimates.arms, estimates.differences
    all_arms, all_contrasts = ([e for part in parts for e in part] for parts in (arms, contrasts))
    custom, combination, fitted = estimates.custom, estimates.combination, estimates.from_curves
    start, end = estimates.curves.coverage.window[0]
    endpoints = customary(study, options, estimates.curves.scale.first_limit, (start, end))
    control, together = study.arms[study.control], options.adjust != "none"
    leading = _leading(contrasts[0], control, options)
    findings = verdict(study, estimates, arms[0], leading)
    findings += [combination_verdict(*combination)] if combination else []
    by_arm, all_curves = charts.curve_charts(study, estimates)
    forest = charts.effects(study, arms[0], leading, together)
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
            *diagnostics(study, estimates, options),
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


def _summary(study: GrowthStudy, estimates: GrowthEstimates) -> str:
    cohort, (start, end) = study.cohort, estimates.curves.coverage.window[0]
    mice = count(int(cohort.animals.sum()), "mouse", "mice")
    if len(cohort.arm) > cohort.animals.sum():
        mice += f" with {len(cohort.arm)} tumours"
    return (
        f"{mice} in {count(len(study.arms), 'arm')}, read from day {np.nanmin(cohort.day):g} to "
        f"{np.nanmax(cohort.day):g}. Growth is judged over days {start:g} to {end:g}."
    )
