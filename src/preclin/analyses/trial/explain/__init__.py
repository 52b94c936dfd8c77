"""From estimates to the result that every output shows."""

from dataclasses import replace

import numpy as np

from preclin.analyses.trial.estimate import TrialEstimates
from preclin.analyses.trial.explain import arms, charts, panel, removals, responses, tables
from preclin.analyses.trial.explain.diagnostics import diagnostics
from preclin.analyses.trial.explain.markers import MarkerReport
from preclin.analyses.trial.explain.methods import methods
from preclin.analyses.trial.explain.report import Pair, TrialReport
from preclin.analyses.trial.explain.verdict import verdict
from preclin.analyses.trial.options import Options
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.chart import Chart
from preclin.core.result import Result, Section, Table
from preclin.presentation.sections import filled
from preclin.presentation.wording import count, paragraph

MOST_BESIDE = 2  # subgroups whose mean curves stand beside the verdict
MOST_ROWS = 12  # of the table beside the verdict
LONG_TABLE = 200  # rows, beyond which a table is for the workbook alone


def explain(study: TrialStudy, estimates: TrialEstimates, options: Options) -> Result:
    report, found, screen = TrialReport(study, estimates, options), estimates.panel, None
    if study.markers and estimates.markers:
        screen = MarkerReport(study, study.markers, estimates.markers)
    rows = [row for m in report.own for r in (report.own, report.effects) for row in r[m].values()]
    if report.paired:
        rows += [report.tests[place] for place in report.leading.values()]
    rates, classes = responses.rates(study)
    rows += [*report.interactions.values(), *report.hazards, *rates]
    sheets = [arms.means_sheet(report), responses.sheet(report), removals.sheet(study)]
    # A long table would push the figures off the first page.
    first = report.drawn if len(study.pairs) > MOST_ROWS else study.pairs
    every: list[Table] = []
    table, means = (
        _leading(study, first, arms.arms_table(report), every),
        [*arms.mean_charts(report)],
    )
    sections = [Section("", [table, *means[:MOST_BESIDE], *arms.weight_charts(report)])]
    if report.pairs == study.pairs:
        sections.append(Section("All the arms", [*every]))
    else:
        sheets += every
    if screen:
        sections.append(Section("Markers of response", screen.items()))
        rows += screen.estimates()
        sheets += screen.sheets()
    responding: list[Chart | Table] = [responses.waterfalls(report, screen)]
    if found:
        times, table = panel.survival(study, found)
        table = _leading(study, report.pairs, table, sheets)
        survival: list[Chart | Table] = [*panel.survival_charts(report, found), table]
        responding[:0] = panel.heat_maps(report, found)
        text = paragraph(panel.RATIO if study.compares else "", panel.CLASSES)
        sections.append(Section("Which models respond", responding, text))
        sections.append(Section("Progression-free survival", survival, panel.PROGRESSION))
        rows += times
    single = [*means[MOST_BESIDE:], charts.curves(report), *([] if found else responding)]
    sections += [Section("Growth curves", single), *_folded(report, classes)]
    return Result(
        analysis="trial",
        title="Mouse clinical trial" if study.has_models else "Tumour growth and deaths",
        summary=_summary(study),
        verdict=[*verdict(report, [screen.finding()] if screen else []), removals.advice(report)],
        estimates=rows,
        sections=[part for section in sections if (part := _shortened(section, sheets)).items],
        methods=paragraph(methods(report), screen.methods() if screen else ""),
        notes=[*study.notes, *(screen.notes() if screen else ()), *diagnostics(report)],
        sheets=[sheet for sheet in sheets if sheet.rows],
    )


def _folded(report: TrialReport, classes: Table) -> list[Section]:
    study, found, (verdicts, rates) = report.study, report.estimates.panel, charts.forests(report)
    own = filled(responses.models(report), panel.table(study, found)) if found else []
    parts: dict[str, list[Chart | Table]] = {
        "The size of the effect": [*verdicts, tables.comparisons(report), tables.subgroups(report)],
        "Responses in numbers": [classes, *own],
        "Deaths and removals": [*removals.overview(report), tables.hazards(report)],
        "Growth rates from the fitted curves": [
            *rates,
            tables.overview(report),
            tables.by_method(report),
        ],
        "Checks of the fit": [*charts.residuals(report), *tables.checks(report)],
    }
    return [Section(title, items, folded=True) for title, items in parts.items()]


def _leading(study: TrialStudy, pairs: list[Pair], table: Table, others: list[Table]) -> Table:
    """The rows of some arms. If those are not all, the whole joins the `others`."""
    if len(pairs) == len(table.rows):
        return table
    others.append(table)
    rows = dict(zip(study.pairs, table.rows, strict=True))
    title = f"{table.title} (the strongest; the workbook has all)"
    return replace(table, key=f"leading_{table.key}", title=title, rows=[rows[p] for p in pairs])


def _shortened(section: Section, sheets: list[Table]) -> Section:
    """Without its empty items. Its long tables join the `sheets`."""
    items = filled(*section.items)
    long = {i.key: i for i in items if isinstance(i, Table) and len(i.rows) > LONG_TABLE}
    sheets += long.values()
    moved = [f"{table.title}: see the workbook's sheet {key}." for key, table in long.items()]
    kept = [item for item in items if item.key not in long]
    return replace(section, items=kept, text=paragraph(section.text, *moved))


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
