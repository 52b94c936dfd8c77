"""From a plan's estimates to the result that every output shows."""

from collections.abc import Iterator
from dataclasses import replace

from preclin.core.result import Estimate, Result, Section
from preclin.planning.explain import charts, paragraphs, tables, wording
from preclin.planning.explain.verdict import saved, sizings, verdict
from preclin.planning.simulations import PlanEstimates


def explain(plan: PlanEstimates, title: str) -> Result:
    request = plan.request
    return Result(
        analysis="plan",
        title=f"{title}: the plan",
        summary=paragraphs.described(request, request.scenario),
        verdict=verdict(plan),
        estimates=[*_figures(plan), *_sizes(plan)],
        sections=list(_sections(plan)),
        methods=paragraphs.methods(plan),
        notes=[*request.notes, *paragraphs.notes(plan)],
        sheets=[tables.entries(plan), tables.simulations(plan)],
    )


def _sections(plan: PlanEstimates) -> Iterator[Section]:
    by_power = not plan.request.by_precision
    chart = charts.power_curves(plan) if by_power else charts.precision_curves(plan)
    yield Section("", [tables.advice(plan), chart])
    yield Section("For the ethics application", [], paragraphs.ethics(plan))
    yield Section("Where each value came from", [tables.scenario(plan)])
    if by_power:
        yield Section("Other tests", [tables.methods(plan)], folded=True)
    if plan.at_bounds:
        yield Section("The pilot's uncertainty", [tables.pilot(plan)], folded=True)
    if len(plan.designs) > 1:
        yield Section("Other designs", [tables.designs(plan)], folded=True)
    yield Section("Bias and precision", [tables.estimates(plan)], folded=by_power)


def _figures(plan: PlanEstimates) -> Iterator[Estimate]:
    """Each method at the scenario's own size: for the main comparison, or for every parameter."""
    request = plan.request
    for method in request.methods:
        tally = plan.effect[method]
        labels = wording.labels(request, tally.comparisons if request.by_precision else 1)
        figures = []
        if plan.null:
            figures.append(("power", labels[0], plan.figure(method), "share"))
            figures.append(("false_positive_rate", "", plan.null[method].any_rejection(), "share"))
        for place, label in enumerate(labels):
            figures.append(("bias", label, tally.bias(place), ""))
            figures.append(("coverage", label, tally.coverage(place), "share"))
            figures.append(("interval_width", label, tally.median_width(place), ""))
        figures.append(("failed_fits", "", tally.failures(), "share"))
        for quantity, group, found, unit in figures:
            if found.n:
                row = _row(quantity, method, unit, found.value, found.lower, found.upper)
                yield replace(row, group=group, se=found.se)


def _sizes(plan: PlanEstimates) -> Iterator[Estimate]:
    unit, total_unit = plan.request.planning.unit, plan.request.planning.total_unit
    for method, curve in plan.curves.items():
        yield _row("animals_needed", method, unit, *curve.needed)
    for method, sizing in plan.sizings.items():
        yield _row("animals_needed_at_true_level", method, unit, *sizing.size_adjusted.needed)
    if pair := sizings(plan):
        row = _row("animals_saved", plan.request.method, total_unit, *saved(plan, *pair))
        yield replace(row, versus=pair[1].curve.method)


def _row(name: str, method: str, unit: str, value: float, lower: float, upper: float) -> Estimate:
    return Estimate(name, method, estimate=value, lower=lower, upper=upper, unit=unit)
