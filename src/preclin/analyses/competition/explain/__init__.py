"""From estimates to the result that every output shows."""

import math
from collections.abc import Iterator
from dataclasses import replace

from preclin.analyses.competition.estimate import CompetitionEstimates, strongest
from preclin.analyses.competition.estimate.experiments import Experiment
from preclin.analyses.competition.estimate.parameters import QUANTITIES
from preclin.analyses.competition.explain import charts, profiles, tables
from preclin.analyses.competition.explain.diagnostics import diagnostics
from preclin.analyses.competition.explain.verdict import methods, summary, verdict
from preclin.analyses.competition.options import Options
from preclin.analyses.competition.prepare import CompetitionStudy
from preclin.core.chart import Chart
from preclin.core.mentions import mention
from preclin.core.result import Estimate, Result, Section, Table
from preclin.models.populations import DIFFERENCE, RATE

# How many experiments each part draws, so that a large screen's report stays small.
MOST_LEADING = 12
MOST_RANKED = 50
MOST_CURVES = 24
MOST_IN_GRID = 20
MOST_PROFILES = 10


def explain(study: CompetitionStudy, found: CompetitionEstimates, options: Options) -> Result:
    experiments = found.experiments

    def drawn(most: int) -> tuple[list[Experiment], str]:
        caption = f"The strongest {most} of {len(experiments):,} experiments."
        caption += f" {mention('show')} adds others."
        return strongest(experiments, most, options), caption if len(experiments) > most else ""

    effects = tables.overview(experiments, study.mice.engrafted)
    lead: list[Chart | Table] = [effects, charts.readings(study.mice, *drawn(MOST_CURVES))]
    if len(experiments) > 1 or experiments[0].guides:
        lead.insert(1, charts.ranked_effects(*drawn(MOST_RANKED)))
    sections = [Section("", lead)]
    if len(experiments) > MOST_LEADING:
        first = tables.overview(drawn(MOST_LEADING)[0], study.mice.engrafted)
        first = replace(first, key="strongest", title=f"The {MOST_LEADING} strongest effects")
        sections = [
            Section("", [first, charts.whole_screen(experiments)]),
            Section("Every experiment", [*lead[1:], effects], folded=not options.show),
        ]
    if any(experiment.guides for experiment in experiments):
        agreed = not any(e.guides_disagree for e in experiments) or len(experiments) > MOST_LEADING
        sections.append(Section("Each guide", [tables.guides(experiments)], folded=agreed))
    others: list[Chart | Table] = [charts.grid(*drawn(MOST_IN_GRID)), tables.methods(experiments)]
    sections += [
        Section("Other methods", others, "The workbook has the paired t-tests.", folded=True),
        profiles.profile_section(found, *drawn(MOST_PROFILES)),
    ]
    if options.bootstrap:
        sections.append(profiles.bootstrap_section(found.bootstraps, options.bootstrap))
    return Result(
        analysis="competition",
        title="Competition of edited and control cells",
        summary=summary(study, experiments, options),
        verdict=verdict(study, experiments),
        estimates=[*_test_rows(experiments), *_parameter_rows(found)],
        sections=sections,
        methods=methods(study, experiments, options),
        notes=[*study.notes, *diagnostics(study, experiments, options)],
        sheets=[
            tables.t_tests(experiments),
            *(tables.parameters(found, starts) for starts in (False, True)),
            *([tables.skipped(study)] if study.skipped else []),
            tables.readings(study),
        ],
    )


def _test_rows(experiments: list[Experiment]) -> Iterator[Estimate]:
    yield from (replace(e.verdict, quantity="verdict") for e in experiments)
    yield from (row for e in experiments for row in e.differences.values())
    for e in experiments:
        t_tests = (row for one in (e, *e.guides) for row in one.t_tests)
        yield from (row for row in t_tests if not math.isnan(row.estimate))
        yield from (row for guide in e.guides for row in guide.differences.values())
        if not math.isnan(e.guides_p):
            yield Estimate("guides_differ", "log_odds", e.verdict.subset, p=e.guides_p)


def _parameter_rows(found: CompetitionEstimates) -> Iterator[Estimate]:
    """Those that were profiled, and then those that have no interval."""
    for e in found.experiments:
        for p in (p for p in found.parameters.get(e.name, ()) if p.row != DIFFERENCE):
            (quantity, _, unit), pieces = QUANTITIES[p.kind], p.pieces
            row = Estimate(quantity, p.model, e.verdict.subset, p.animal, unit=unit)
            yield replace(row, estimate=p.estimate, lower=pieces[0][0], upper=pieces[-1][1])
    for e in found.experiments:
        for name, fit in e.fits.items():
            x, row = fit.batch.x[:, fit.place], Estimate("", name, e.verdict.subset, unit="per day")
            if e.name not in found.parameters:
                noise = math.exp(fit.batch.noise[fit.place])
                yield replace(row, quantity="noise_sd", estimate=noise, unit="")
                if name == "logistic":
                    yield replace(row, quantity="edited_growth_rate", estimate=x[RATE])
            if name == "logistic":
                yield replace(row, quantity="control_growth_rate", estimate=x[RATE] + x[DIFFERENCE])
