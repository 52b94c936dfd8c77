"""From estimates to the result that every output shows."""

from itertools import chain

import numpy as np

from preclin.analyses.growth.estimate import GrowthEstimates
from preclin.analyses.growth.estimate.model import CurveEstimates
from preclin.analyses.growth.explain import charts, ratios, tables
from preclin.analyses.growth.explain.arms import arms_table
from preclin.analyses.growth.explain.combination import combination_finding, synergy_chart
from preclin.analyses.growth.explain.diagnostics import diagnostics
from preclin.analyses.growth.explain.doses import dose_findings, dose_parts
from preclin.analyses.growth.explain.endpoints import customary
from preclin.analyses.growth.explain.endpoints.part import Endpoints
from preclin.analyses.growth.explain.endpoints.sheets import prism_file
from preclin.analyses.growth.explain.methods import model_methods, verdict_methods
from preclin.analyses.growth.explain.outline import CHECKS, EFFECTS, FITTED, LEAD, MICE, arranged
from preclin.analyses.growth.explain.plateau import gompertz_part
from preclin.analyses.growth.explain.regrowth import regrowth_part
from preclin.analyses.growth.explain.verdict import Verdict
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthStudy, usable_rows
from preclin.core.chart import Chart
from preclin.core.result import Result, Section, Table
from preclin.presentation.sections import filled
from preclin.presentation.wording import capital, count, paragraph
from preclin.tumours.cohort import gather
from preclin.tumours.means import means_chart, means_table
from preclin.tumours.mice import Mice


def explain(study: GrowthStudy, estimates: GrowthEstimates, options: Options) -> Result:
    verdict, combinations = Verdict(study, estimates, options), estimates.combinations
    rows = [*(line.row for line in verdict.lines), *ratios.ratio_rows(study, estimates.ratios)]
    if not options.published:
        rows += [row for found in combinations for row in (found.bliss, found.single)]
    combined = [combination_finding(found, verdict.lines) for found in combinations]
    readings = gather(study.dataset, keep=usable_rows(study.dataset))
    means, measure = means_table(study.dataset, readings), study.dataset.measure
    parts = Endpoints(
        [Section(EFFECTS, _effects(verdict))],
        sheets=[means, prism_file(study.dataset, study.cohort)],
    )
    if estimates.model is None:
        first = ratios.single_readings(study)
    else:
        mice = Mice.of(study.dataset, readings, study.limit, readings.arms.index(verdict.control))
        first = means_chart(study.dataset, mice)
        parts += _curves(verdict, estimates.model) + gompertz_part(estimates.model.slowing)
        parts += customary(study, verdict.mice, options)
        parts += regrowth_part(study, estimates.regrowth, options)
    parts += dose_parts(study, estimates.doses)
    lead = Section(LEAD, [arms_table(verdict, parts.weight_loss), first])
    changing = "Tumour growth" if measure == "tumour volume" else f"Change in {measure}"
    return Result(
        analysis="growth",
        title=capital(measure) if estimates.model is None else changing,
        summary=_summary(verdict),
        verdict=[
            *verdict.findings(),
            *dose_findings(study, estimates.doses, verdict.lines),
            *combined,
        ],
        estimates=[*rows, *parts.estimates],
        sections=arranged([lead, *parts.sections]),
        methods=paragraph(verdict_methods(study, estimates, options), parts.methods),
        notes=[*study.notes, *parts.notes],
        sheets=parts.sheets,
    )


def _effects(verdict: Verdict) -> list[Chart | Table]:
    study, found = verdict.study, verdict.estimates.ratios
    if not found:
        return []
    return filled(
        ratios.ratio_forest(study, found, verdict.options.adjust != "none"),
        ratios.course_chart(study, found),
        synergy_chart(verdict.estimates.combinations),
        ratios.experiment_table(study, found),
    )


def _curves(verdict: Verdict, model: CurveEstimates) -> Endpoints:
    study, options, control = verdict.study, verdict.options, verdict.control
    together = options.adjust != "none"
    arms, contrasts = [*chain(*model.arms)], [*chain(*model.differences)]
    first = verdict.leading(model.differences[0])
    combined = [rate for found in verdict.estimates.combinations for rate in found.rates]
    turned = (effect.against(control).row for effect in contrasts)
    slowed = {row.group for row in turned if row.versus == control and row.upper < 0}
    effects = filled(tables.contrasts("custom", model.custom, together))
    if not verdict.estimates.ratios:
        effects.insert(0, charts.effects(study, model.arms[0], first, together))
    fitted = filled(
        tables.overview(study, model.arms[0], first, together),
        tables.fitted(study, model.from_curves, slowed),
        tables.rates(arms),
        tables.contrasts("differences", contrasts, together),
        tables.contrasts("combination", combined, False),
    )
    sections = [
        Section(MICE, [charts.curve_chart(study, model)]),
        Section(EFFECTS, effects),
        Section(FITTED, fitted),
        Section(CHECKS, [charts.residuals(model), tables.variation(model.curves)]),
    ]
    modelled = [effect.row for effect in arms + contrasts + model.custom + combined]
    notes, methods = diagnostics(study, model, options), model_methods(study, model, options)
    return Endpoints(sections, [*modelled, *model.from_curves], notes, methods=methods)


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
