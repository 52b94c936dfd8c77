"""From estimates to the result that every output shows."""

from collections.abc import Sequence

from preclin.analyses.competition import charts, profile_charts, tables
from preclin.analyses.competition.estimate import Estimates
from preclin.analyses.competition.experiments import Experiment, gather
from preclin.analyses.competition.methods import NAMES, THRESHOLDS, methods
from preclin.analyses.competition.options import Options
from preclin.analyses.competition.parameters import Parameter, checks, parameters
from preclin.analyses.competition.rows import estimate_rows
from preclin.analyses.competition.study import Screen
from preclin.analyses.competition.verdict import doubts, verdict
from preclin.core.chart import Chart
from preclin.core.result import Result, Section, Table
from preclin.presentation.wording import count

# How many experiments each part draws, so that a large screen's report stays small.
MOST_RANKED = 50
MOST_CURVES = 45
MOST_PROFILES = 12
MOST_DETAILED = 3


def explain(screen: Screen, estimates: list[Estimates], options: Options) -> Result:
    experiments = gather(screen, estimates, options)
    ranked, ranked_caption = _chosen(experiments, MOST_RANKED, options)
    detailed = [e for e in experiments if e.unit.experiment in options.show]
    detailed = detailed or _chosen(experiments, MOST_DETAILED, options)[0]
    profiled = parameters(screen, experiments, detailed)
    every = [parameter for own in profiled.values() for parameter in own]
    effects: list[Chart | Table] = [tables.overview(experiments)]
    if len(experiments) > 1 or experiments[0].guides:
        effects.insert(0, charts.forest(ranked, f"With 95% intervals. {ranked_caption}".strip()))
    if len(experiments) > MOST_RANKED:
        effects.insert(0, charts.waterfall(experiments))
    if screen.skipped:
        effects.append(tables.skipped(screen))
    curves = charts.readings(screen.mice, *_chosen(experiments, MOST_CURVES, options))
    sections = [Section("Effects", effects), Section("Readings", [curves])]
    if any(experiment.guides for experiment in experiments):
        sections.append(Section("Guides", [tables.guides(experiments)], folded=True))
    sections += [
        Section("Other methods", [charts.grid(ranked)]),
        Section(
            "All tests", [tables.methods(experiments), tables.t_tests(experiments)], folded=True
        ),
        _profiles(experiments, [profiled[e.name] for e in detailed], every, options),
    ]
    if options.bootstrap:
        sections.append(_bootstrap(experiments, options))
    return Result(
        analysis="competition",
        title="Competition of edited and control cells",
        summary=_summary(experiments, options),
        verdict=verdict(screen, experiments),
        estimates=estimate_rows(experiments, every),
        sections=sections,
        methods=methods(experiments, options),
        notes=[*screen.notes, *doubts(screen, experiments, options)],
        sheets=[
            tables.parameters("starts", "Starts", [p for p in every if p.animal]),
            tables.readings(screen),
        ],
    )


def _chosen(
    experiments: Sequence[Experiment], most: int, options: Options
) -> tuple[list[Experiment], str]:
    """Those asked for, then the strongest of the clear effects; and a caption if any are left out."""
    if len(experiments) <= most:
        return list(experiments), ""

    def interest(e: Experiment) -> tuple[bool, bool, float]:
        clear = e.call in ("slows", "speeds")
        return e.unit.experiment not in options.show, not clear, -abs(e.answer.estimate)

    kept = {e.name for e in sorted(experiments, key=interest)[:most]}
    caption = f"The strongest {most} of {len(experiments):,} experiments; --show NAME adds others."
    return [e for e in experiments if e.name in kept], caption


def _profiles(
    experiments: Sequence[Experiment],
    details: list[list[Parameter]],
    every: list[Parameter],
    options: Options,
) -> Section:
    items: list[Chart | Table] = [
        profile_charts.all_parameters(f"profiles_{place}", own)
        for place, own in enumerate(details, 1)
    ]
    text = "A profile shows how much worse the best fit is with one parameter held at each value."
    if len(details) < len(experiments):
        items.insert(0, profile_charts.differences(*_chosen(experiments, MOST_PROFILES, options)))
        text += " --show NAME draws all the profiles of any experiment."
    items.append(tables.parameters("parameters", "Parameters", [p for p in every if not p.animal]))
    return Section("Profile likelihoods", items, text, folded=len(experiments) > 1)


def _bootstrap(experiments: Sequence[Experiment], options: Options) -> Section:
    found = checks(experiments, options)
    plots = [profile_charts.pp_plots(model, found) for model in sorted({m for _, m in found})]
    text = f"Each fit was simulated {options.bootstrap} times and refitted."
    return Section(
        "Are the thresholds right?", [*plots, tables.coverage(found), tables.classes(found)], text
    )


def _summary(experiments: Sequence[Experiment], options: Options) -> str:
    mice = (
        count(sum(len(e.unit.mice) for e in experiments), "pair") + " of input and output readings"
    )
    if len(experiments) > 1:
        mice += f" in {len(experiments):,} experiments"
    if options.rule == "calibrated":
        return f"{mice}. The verdict rests on the default method, the log-odds test."
    method = NAMES[
        "logistic" if any(e.method == "logistic" for e in experiments) else "exponential"
    ]
    return f"{mice}. The verdict rests on the {method} with {THRESHOLDS[options.rule]}."
