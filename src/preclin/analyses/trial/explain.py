"""From estimates to the result that every output shows."""

import numpy as np

from preclin.analyses.trial import charts, removals, subgroups, tables
from preclin.analyses.trial.doubts import doubts
from preclin.analyses.trial.estimate import Estimates
from preclin.analyses.trial.findings import Findings
from preclin.analyses.trial.methods import methods
from preclin.analyses.trial.options import Options
from preclin.analyses.trial.responses import Classes, ModelResponses
from preclin.analyses.trial.study import RealStudy
from preclin.analyses.trial.verdict import heterogeneity, verdict
from preclin.core.chart import Chart
from preclin.core.errors import InputError
from preclin.core.result import Estimate, Result, Section, Table
from preclin.presentation.wording import count

MOST_ARMS = 6  # that get a panel of single models or mice
LONG_TABLE = 30


def explain(study: RealStudy, estimates: Estimates, options: Options) -> Result:
    if not estimates.mixed.usable[0]:
        raise InputError(
            "The readings lie exactly on their curves, so no error can be estimated. Give each "
            "animal's own readings, on at least three days."
        )
    findings = Findings(study, estimates)
    shown, tests = charts.featured(findings), subgroups.interactions(findings)
    rows = [
        row
        for method in findings.rates
        for found in (findings.own, findings.effects)
        for row in found[method].values()
    ]
    rows += [row for row, _ in tests.values()] + findings.hazard_rows
    effects: list[Chart | Table] = [*charts.forests(findings), tables.overview(findings)]
    responses, response_rates, sheets = _responses(findings, shown)
    sections = [
        Section("Growth curves", [charts.curves(findings, shown)]),
        Section("Effects", effects),
        Section("Subgroups", [subgroups.table(findings, tests)] if tests else []),
        Section("Responses", responses),
        Section("Deaths and removals", _losses(findings, shown)),
        Section("Checks of the model", _checks(findings)),
    ]
    compared = [subgroups.finding(findings, tests)] if tests else []
    return Result(
        analysis="trial",
        title="Mouse clinical trial" if study.has_models else "Tumour growth and deaths",
        summary=_summary(study),
        verdict=[
            *verdict(findings),
            *compared,
            *heterogeneity(findings),
            removals.advice(findings),
        ],
        estimates=rows + response_rates,
        sections=[part for section in sections if section.items for part in _fold_long(section)],
        methods=methods(findings),
        notes=[*study.notes, *doubts(findings)],
        sheets=[*sheets, removals.sheet(study)],
    )


def _responses(
    findings: Findings, shown: list[tuple[int, int]]
) -> tuple[list[Chart | Table], list[Estimate], list[Table]]:
    study, sheets = findings.study, []
    arms = [arm for arm in dict.fromkeys(arm for _, arm in shown) if arm != study.control]
    if len(arms) > MOST_ARMS:
        effects = findings.mixed.rates.effects
        weight = np.nansum(effects.estimate[0, :, 0] / effects.se[0, :, 0], axis=0)
        arms = sorted(arms, key=lambda arm: weight[arm])[:MOST_ARMS]
    items: list[Chart | Table] = []
    if study.has_models and (own := ModelResponses.of(findings)).arm.size:
        items.append(own.chart(findings, arms))
        sheets.append(own.sheet(findings))
    classes = Classes.of(findings)
    estimates, table = classes.rates(findings)
    if estimates:
        items += [classes.waterfall(findings, [study.control, *arms[: MOST_ARMS - 1]]), table]
    return [item for item in items if isinstance(item, Table) or item.panels], estimates, sheets


def _losses(findings: Findings, shown: list[tuple[int, int]]) -> list[Chart | Table]:
    items: list[Chart | Table] = []
    if removals.Losses.of(findings.study).total:
        items += [removals.incidence(findings, shown), removals.table(findings)]
    if len(findings.rates) > 1:
        items.append(tables.by_method(findings))
    if findings.hazard_rows:
        items.append(removals.hazards(findings))
    return items


def _checks(findings: Findings) -> list[Chart | Table]:
    items: list[Chart | Table] = [charts.residuals(findings), tables.variation(findings)]
    if findings.study.has_models:
        items.append(tables.structures(findings))
    if findings.estimates.tried:
        items.append(tables.change_points(findings))
    return items


def _fold_long(section: Section) -> list[Section]:
    """A large trial's long tables each get a section of their own, closed at first."""
    long = [
        item for item in section.items if isinstance(item, Table) and len(item.rows) > LONG_TABLE
    ]
    rest = [item for item in section.items if not any(item is table for table in long)]
    folded = [Section(table.title, [table], folded=True) for table in long]
    return [Section(section.title, rest)] * bool(rest) + folded


def _summary(study: RealStudy) -> str:
    mice, day = study.mice, study.cohort.day
    text = count(len(mice.arm), "mouse", "mice")
    if len(day) > len(mice.arm):
        text += f" with {len(day):,} tumours"
    if study.has_models:
        text += f" of {count(len(study.models), 'model')}"
    text += f" in {count(len(study.arms), 'arm')}"
    if len(study.subgroups) > 1:
        text += f" and {len(study.subgroups)} subgroups"
    return f"{text}, read from day {np.nanmin(day):g} to {np.nanmax(day):g}."
