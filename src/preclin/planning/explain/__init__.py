"""From a plan's estimates to the result that every output shows."""

from collections.abc import Iterator
from dataclasses import replace

from preclin.core.result import Estimate, Result, Section
from preclin.planning.counts import Measure
from preclin.planning.explain import charts, paragraphs, tables, wording
from preclin.planning.explain.verdict import saved, sizings, verdict
from preclin.planning.simulations import PlanEstimates


def explain(plan: PlanEstimates, title: str) -> Result:
    request = plan.request
    return Result(
        analysis="plan",
        title=f"{title}: the plan",
        summary=f"{request.planning.describe(request.scenario)} {request.source}",
        verdict=verdict(plan),
        estimates=[*_figures(plan), *_sizes(plan)],
        sections=list(_sections(plan)),
        methods=paragraphs.methods(plan),
        notes=[*request.notes, *paragraphs.notes(plan)],
        sheets=[tables.simulations(plan)],
    )


def _sections(plan: PlanEstimates) -> Iterator[Section]:
    by_power = not plan.request.by_precision
    if by_power:
        yield Section("Power", [charts.power_curves(plan), tables.methods(plan)])
    else:
        yield Section("Precision", [charts.precision_curves(plan), tables.estimates(plan)])
    yield Section("For the ethics application", [], paragraphs.ethics(plan))
    if plan.at_bounds:
        curves = [charts.pilot_curves(plan)] if by_power else []
        yield Section("The pilot's uncertainty", [*curves, tables.pilot(plan)])
    if len(plan.designs) > 1:
        yield Section("Other designs", [charts.designs(plan), tables.designs(plan)])
    if by_power:
        yield Section("Bias and precision", [tables.estimates(plan)])
    yield Section("The scenario", [tables.scenario(plan)], folded=True)


def _figures(plan: PlanEstimates) -> Iterator[Estimate]:
    """Each method at the scenario's own size: for the main comparison, or for every parameter."""
    request = plan.request
    for method in request.methods:
        tally = plan.effect[method]
        labels = wording.labels(request, tally.comparisons if request.by_precision else 1)
        if plan.null:
            yield from _row("power", method, tally.rejection(), "share", labels[0])
            false = plan.null[method].any_rejection()
            yield from _row("false_positive_rate", method, false, "share")
        for place, label in enumerate(labels):
            yield from _row("bias", method, tally.bias(place), "", label)
            yield from _row("coverage", method, tally.coverage(place), "share", label)
            yield from _row("interval_width", method, tally.median_width(place), "", label)
        yield from _row("failed_fits", method, tally.failures(), "share")


def _row(quantity: str, method: str, found: Measure, unit: str, group: str = "") -> list[Estimate]:
    row = Estimate(quantity, method, group=group, estimate=found.value, se=found.se, unit=unit)
    return [replace(row, lower=found.lower, upper=found.upper)] if found.n else []


def _sizes(plan: PlanEstimates) -> Iterator[Estimate]:
    planning = plan.request.planning

    def row(quantity: str, method: str, unit: str, *values: float, versus: str = "") -> Estimate:
        value, lower, upper = values
        return Estimate(
            quantity, method, "", "", versus, value, lower=lower, upper=upper, unit=unit
        )

    for method, curve in plan.curves.items():
        yield row("animals_needed", method, planning.unit, *vars(curve.needed).values())
    for method, sizing in plan.sizings.items():
        needed = vars(sizing.size_adjusted.needed).values()
        yield row("animals_needed_at_true_level", method, planning.unit, *needed)
    if pair := sizings(plan):
        ours, theirs = (sizing.curve.method for sizing in pair)
        yield row("animals_saved", ours, planning.total_unit, *saved(plan, *pair), versus=theirs)
