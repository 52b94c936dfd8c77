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
MOST_RANKED = 50
MOST_CURVES = 45
MOST_PROFILES = 12


def explain(study: CompetitionStudy, found: CompetitionEstimates, options: Options) -> Result:
    experiments = found.experiments

    def drawn(most: int) -> tuple[list[Experiment], str]:
        caption = f"The strongest {most} of {len(experiments):,} experiments."
        caption += f" {mention('show')} adds others."
        return strongest(experiments, most, options), caption if len(experiments) > most else ""

    ranked, caption = drawn(MOST_RANKED)
    effects: list[Chart | Table] = [tables.overview(experiments, study.mice.engrafted)]
    if len(experiments) > 1 or experiments[0].guides:
        effects.insert(0, charts.ranked_effects(ranked, caption))
    if len(experiments) > MOST_RANKED:
        effects.insert(0, charts.whole_screen(experiments))
    if study.skipped:
        effects.append(tables.skipped(study))
    curves = charts.readings(study.mice, *drawn(MOST_CURVES))
    sections = [Section("Effects", effects), Section("Readings", [curves])]
    if any(experiment.guides for experiment in experiments):
        sections.append(Section("Guides", [tables.guides(experiments)], folded=True))
    tests = [tables.methods(experiments), tables.t_tests(experiments)]
    sections += [
        Section("Other methods", [charts.grid(ranked)]),
        Section("All tests", tests, folded=True),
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
        sheets=[tables.parameters(found, starts=True), tables.readings(study)],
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
