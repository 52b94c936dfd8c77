"""From estimates to the result that every output shows."""

from dataclasses import replace
from itertools import chain

import numpy as np

from preclin.analyses.growth.estimate import GrowthEstimates
from preclin.analyses.growth.estimate.model import CurveEstimates
from preclin.analyses.growth.explain import charts, ratios, tables
from preclin.analyses.growth.explain.combination import combination_finding, synergy_chart
from preclin.analyses.growth.explain.diagnostics import diagnostics
from preclin.analyses.growth.explain.endpoints import customary
from preclin.analyses.growth.explain.methods import model_methods, verdict_methods
from preclin.analyses.growth.explain.verdict import Verdict
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.chart import Chart
from preclin.core.result import Result, Section, Table
from preclin.presentation.sections import filled
from preclin.presentation.wording import capital, count, paragraph


def explain(study: GrowthStudy, estimates: GrowthEstimates, options: Options) -> Result:
    verdict, combinations = Verdict(study, estimates, options), estimates.combinations
    rows = [*(line.row for line in verdict.lines), *ratios.ratio_rows(study, estimates.ratios)]
    if not options.published:
        rows += [row for found in combinations for row in (found.bliss, found.single)]
    combined = [combination_finding(found, verdict.lines) for found in combinations]
    result = Result(
        analysis="growth",
        title=capital(study.dataset.measure),
        summary=_summary(verdict),
        verdict=[*verdict.findings(), *combined],
        estimates=rows,
        sections=[Section("Effects", _effects(verdict))] if estimates.ratios else [],
        methods=verdict_methods(study, estimates, options),
        notes=study.notes,
    )
    if estimates.model is None:
        dots = Section("The readings", [ratios.single_readings(study)])
        return replace(result, sections=[dots, *result.sections])
    return _with_curves(result, verdict, estimates.model)


def _effects(verdict: Verdict) -> list[Chart | Table]:
    study, found = verdict.study, verdict.estimates.ratios
    return filled(
        ratios.verdict_table(verdict),
        ratios.ratio_forest(study, found, verdict.options.adjust != "none"),
        ratios.course_chart(study, found),
        synergy_chart(verdict.estimates.combinations),
        ratios.experiment_table(study, found),
    )


def _with_curves(result: Result, verdict: Verdict, model: CurveEstimates) -> Result:
    """Adds the fitted curves and the customary endpoints."""
    study, options, control = verdict.study, verdict.options, verdict.control
    together = options.adjust != "none"
    arms, contrasts = [*chain(*model.arms)], [*chain(*model.differences)]
    first = verdict.leading(model.differences[0])
    combined = [rate for found in verdict.estimates.combinations for rate in found.rates]
    turned = (effect.against(control).row for effect in contrasts)
    slowed = {row.group for row in turned if row.versus == control and row.upper < 0}
    by_arm, all_curves = charts.curve_charts(study, model)
    overview = tables.overview(study, model.arms[0], first, together)
    rates = filled(overview, tables.contrasts("custom", model.custom, together))
    details = filled(
        tables.rates(arms),
        tables.contrasts("differences", contrasts, together),
        tables.contrasts("combination", combined, False),
    )
    fitted: list[Chart | Table] = [all_curves, tables.fitted(study, model.from_curves, slowed)]
    if effects := result.sections:
        fitted += rates
    else:
        forest = charts.effects(study, model.arms[0], first, together)
        effects = [Section("Effects", [forest, *rates])]
    endpoints = customary(study, verdict.mice, options)
    sections = [
        Section("Growth curves", [by_arm]),
        *effects,
        Section("What the fitted curves show", fitted),
        *endpoints.sections,
        Section("All rates and comparisons", details, folded=True),
        Section("Checks of the model", [charts.residuals(model), tables.variation(model.curves)]),
    ]
    modelled = [effect.row for effect in arms + contrasts + model.custom + combined]
    measure = study.dataset.measure
    return replace(
        result,
        title="Tumour growth" if measure == "tumour volume" else f"Change in {measure}",
        estimates=[*result.estimates, *modelled, *model.from_curves, *endpoints.estimates],
        sections=sections,
        methods=paragraph(result.methods, model_methods(study, model, options), endpoints.methods),
        notes=[*study.notes, *diagnostics(study, model, options), *endpoints.notes],
        sheets=endpoints.sheets,
    )


def _summary(verdict: Verdict) -> str:
    study, model = verdict.study, verdict.estimates.model
    cohort = study.everyone
    text = count(int(cohort.animals.sum()), "mouse", "mice")
    if len(cohort.arm) > cohort.animals.sum():
        text += f" with {len(cohort.arm)} tumours"
    text += f" in {count(len(cohort.arms), 'arm')}"
    if model is None:
        return f"{text}, each measured once."
    if len(study.experiments) > 1:
        text += f" and {len(study.experiments)} experiments"
    found = verdict.estimates.ratios
    spans = [(ratio.course.start, ratio.days[1]) for ratio in found if np.isfinite(ratio.days[1])]
    starts, ends = np.array(spans or model.curves.coverage.window).T
    return (
        f"{text}, read from day {np.nanmin(cohort.day):g} to {np.nanmax(cohort.day):g}. "
        f"Growth is judged over days {starts.min():g} to {ends.max():g}."
    )
