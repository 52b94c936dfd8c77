"""From estimates to the result that every output shows."""

import numpy as np

from preclin.analyses.trial.estimate import TrialEstimates
from preclin.analyses.trial.explain import charts, removals, responses, tables
from preclin.analyses.trial.explain.diagnostics import diagnostics
from preclin.analyses.trial.explain.methods import methods
from preclin.analyses.trial.explain.report import TrialReport
from preclin.analyses.trial.explain.verdict import verdict
from preclin.analyses.trial.options import Options
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.chart import Chart
from preclin.core.result import Result, Section, Table
from preclin.presentation.sections import filled
from preclin.presentation.wording import count

LONG_TABLE = 30


def explain(study: TrialStudy, estimates: TrialEstimates, options: Options) -> Result:
    report = TrialReport(study, estimates, options)
    shown, (rates, classes) = charts.featured(report), responses.rates(study)
    rows = [row for m in report.own for r in (report.own, report.effects) for row in r[m].values()]
    if report.paired:
        rows += [report.tests[place] for place in report.leading.values()]
    parts: dict[str, list[Chart | Table]] = {
        "Growth curves": [charts.curves(report, shown)],
        "Effects": [tables.comparisons(report), *charts.forests(report), tables.overview(report)],
        "Subgroups": [tables.subgroups(report)],
        "Responses": [*responses.charts(report, shown), classes],
        "Deaths and removals": [
            *removals.overview(study, shown),
            tables.by_method(report),
            tables.hazards(report),
        ],
        "Checks of the model": [*charts.residuals(report), *tables.checks(report)],
    }
    return Result(
        analysis="trial",
        title="Mouse clinical trial" if study.has_models else "Tumour growth and deaths",
        summary=_summary(study),
        verdict=[*verdict(report), removals.advice(report)],
        estimates=[*rows, *report.interactions.values(), *report.hazards, *rates],
        sections=[section for title, items in parts.items() for section in _sections(title, items)],
        methods=methods(report),
        notes=[*study.notes, *diagnostics(report)],
        sheets=[sheet for sheet in (responses.sheet(report), removals.sheet(study)) if sheet.rows],
    )


def _sections(title: str, items: list[Chart | Table]) -> list[Section]:
    """Empty items are dropped. A long table gets a section of its own, closed at first."""
    short, folded = [], []
    for item in filled(*items):
        if isinstance(item, Table) and len(item.rows) > LONG_TABLE:
            folded.append(Section(item.title, [item], folded=True))
        else:
            short.append(item)
    return [Section(title, short), *folded] if short else folded


def _summary(study: TrialStudy) -> str:
    mice, day = len(study.mice.arm), study.cohort.day
    text = count(mice, "mouse", "mice")
    if len(day) > mice:
        text += f" with {len(day):,} tumours"
    if study.has_models:
        text += f" of {count(len(study.models), 'model')}"
    text += f" in {count(len(study.arms), 'arm')}"
    if len(study.subgroups) > 1:
        text += f" and {len(study.subgroups)} subgroups"
    return f"{text}, read from day {np.nanmin(day):g} to {np.nanmax(day):g}."
