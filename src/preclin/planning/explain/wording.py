"""A plan's figures as its report writes them."""

from collections.abc import Iterable
from functools import partial

from preclin.planning.counts import Measure
from preclin.planning.curve import PowerCurve
from preclin.planning.request import PlanRequest
from preclin.presentation.wording import capital, percent, with_interval


def percents(measure: Measure, decimals: int = 0) -> str:
    """'68% (65% to 71%)', or nothing if there is no such figure."""
    return with_interval(measure, partial(percent, decimals=decimals))


def size_needed(curve: PowerCurve) -> str:
    needed = curve.needed
    return f"{needed.size:,.0f}" if needed.reached else f"more than {curve.sizes[-1]:,}"


def size_span(curves: Iterable[PowerCurve]) -> str:
    low, high = map(size_needed, curves)
    return low if low == high else f"from {low} to {high}"


def planned(request: PlanRequest) -> str:
    return f"{request.size:,} {request.planning.unit}"


def experiment(request: PlanRequest, size: float) -> str:
    """'8 mice per arm (32 mice in all)'."""
    planning, total = request.planning, request.total(size)
    in_all = "" if total == size else f" ({total:,} {planning.total_unit} in all)"
    return f"{size:,.0f} {planning.unit}{in_all}"


def target(request: PlanRequest) -> str:
    return f"{100 * request.target:g}%"


def description(request: PlanRequest, method: str) -> str:
    return next(m.description for m in request.planning.methods if m.name == method)


def label(request: PlanRequest, method: str) -> str:
    return next(
        m.label or capital(m.name.replace("_", " "))
        for m in request.planning.methods
        if m.name == method
    )


def setting(request: PlanRequest, name: str) -> str:
    """A field of the scenario in plain words."""
    planning = request.planning
    usual = planning.unit if name == planning.size else name.replace("_", " ")
    return planning.labels.get(name, usual)


def labels(request: PlanRequest, comparisons: int) -> list[str]:
    """A name for each column of the outcomes."""
    name = request.planning.comparisons
    named = list(name(request.scenario)) if name else []
    return [named[i] if i < len(named) else f"Comparison {i + 1}" for i in range(comparisons)]
