"""A plan's figures as its report writes them."""

import math
from collections.abc import Iterable
from functools import partial

from preclin.planning.counts import Measure
from preclin.planning.curve import PowerCurve
from preclin.planning.request import PlanRequest
from preclin.presentation.wording import interval, number, percent, with_interval


def percents(measure: Measure, decimals: int = 0) -> str:
    """'68% (65% to 71%)', or nothing if there is no such figure."""
    return with_interval(measure, partial(percent, decimals=decimals))


def numbers(measure: Measure) -> str:
    """'0.0351 ± 0.0004', to the places that its Monte Carlo error allows."""
    if measure.n == 0:
        return ""
    if math.isinf(measure.value):
        return "open"
    margin = (measure.upper - measure.lower) / 2
    if not 1e-9 < margin < 1e7:
        return number(measure.value, 2)
    places = max(-math.floor(math.log10(margin / 2)), 0)
    return f"{number(measure.value, decimals=places)} ± {number(margin, decimals=places)}"


def size_needed(curve: PowerCurve) -> str:
    needed = curve.needed
    return f"{needed.size:,.0f}" if needed.reached else f"more than {curve.sizes[-1]:,}"


def size_range(curve: PowerCurve) -> str:
    """The size with its Monte Carlo interval, where that holds more than one size."""
    needed = curve.needed
    if not needed.reached or needed.lower == needed.upper:
        return size_needed(curve)
    return f"{size_needed(curve)} ({interval(needed.lower, needed.upper, digits=1)})"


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


def labels(request: PlanRequest, comparisons: int) -> list[str]:
    """A name for each column of the outcomes."""
    name = request.planning.comparisons
    named = list(name(request.scenario)) if name else []
    return [named[i] if i < len(named) else f"Comparison {i + 1}" for i in range(comparisons)]
