"""A plan's tables."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from preclin.core.mentions import mention
from preclin.core.result import Table
from preclin.planning.counts import Measure, Tally
from preclin.planning.curve import PowerCurve
from preclin.planning.explain import wording
from preclin.planning.explain.advice import Advice, leading, of_design
from preclin.planning.simulations import PlanEstimates
from preclin.planning.sources import USER
from preclin.presentation.sections import Interval, of_rows
from preclin.presentation.wording import capital

RANGES = "Ranges are the simulation's own error."
FORMATS = {"Power": "%", "Coverage": "%", "False positives": ".1%", "Bias": "2", "Width": "2"}
SOURCES = {
    "user": "You",
    "pilot": "The pilot {}",
    "paper": "{}",
    "default": "preclin's default",
    "unrecorded": "The earlier plan {}",
}


def _table(key: str, title: str, rows: Sequence[dict[str, Any]], caption: str = "") -> Table:
    """Without the columns that have nothing in them."""
    columns = [name for name in rows[0] if any(row[name] not in ("", None) for row in rows)]
    cells = [[row[name] for name in columns] for row in rows]
    formats = {name: ",d" for name in columns if all(isinstance(row[name], int) for row in rows)}
    formats |= {name: FORMATS[name] for name in columns if name in FORMATS}
    return of_rows(key, title, columns, cells, caption, formats)


def _cell(found: Measure) -> Interval | None:
    if math.isinf(found.value):
        return Interval("open")
    return Interval(found.value, found.lower, found.upper) if found.n else None


def _needed(plan: PlanEstimates, curve: PowerCurve | None) -> dict[str, Any]:
    cell = curve and (Interval(*curve.needed) if curve.needed.reached else Interval("out of reach"))
    return {f"Needed for {wording.target(plan.request)}": cell}


def _figure(plan: PlanEstimates, found: Measure) -> dict[str, Any]:
    return {"Width" if plan.request.by_precision else "Power": _cell(found)}


def _designs(plan: PlanEstimates, key: str, title: str, each: Sequence[Advice]) -> Table:
    total = f"{capital(plan.request.planning.total_unit)} in all"
    rows = [
        {
            "Design": one.name,
            total: one.total,
            **_figure(plan, one.figure),
            "Enter": " ".join(one.entries),
        }
        for one in each
    ]
    width = "Width is the median width of the 95% interval. " if plan.request.by_precision else ""
    return _table(key, title, rows, f"{width}{RANGES} What is not entered stays as in this plan.")


def advice(plan: PlanEstimates) -> Table:
    return _designs(plan, "advice", "Your choices", leading(plan))


def designs(plan: PlanEstimates) -> Table:
    return _designs(plan, "designs", "Each design", [of_design(plan, d) for d in plan.designs])


def entries(plan: PlanEstimates) -> Table:
    """For programs: a row for each value that a design needs, and for each item of a list."""
    each = {one.name: one for one in (*leading(plan), *(of_design(plan, d) for d in plan.designs))}
    figure = "width" if plan.request.by_precision else "power"
    rows = [
        [one.name, name, value, one.figure.value, one.figure.lower, one.figure.upper]
        for one in each.values()
        for name, values in one.changes.items()
        for value in values
    ]
    columns = ["design", "setting", "value", figure, "lower", "upper"]
    return Table("entries", "What to enter for each design", columns, rows)


def methods(plan: PlanEstimates) -> Table:
    request = plan.request
    rows = [
        {
            "Method": wording.label(request, method),
            "Power": _cell(plan.figure(method)),
            "False positives": _cell(plan.null[method].any_rejection()),
            **_needed(plan, plan.curves.get(method)),
            "Failed fits": plan.effect[method].failed or None,
            "What it is": wording.description(request, method),
        }
        for method in request.methods
    ]
    caption = f"The size needed is in {request.planning.unit}, at p ≤ 0.05. {RANGES}"
    if len(rows) < len(request.planning.methods):
        caption += f" Add the slower methods with {mention('all_methods', True)}."
    return _table("methods", f"Each method with {wording.planned(request)}", rows, caption)


def estimates(plan: PlanEstimates) -> Table:
    """Every comparison of every method whose estimate has a truth."""
    request, rows = plan.request, []
    for method in request.methods:
        tally = plan.effect[method]
        for place, label in enumerate(wording.labels(request, tally.comparisons)):
            power = tally.rejection(place) if place else plan.figure(method)
            row = {
                "Method": wording.label(request, method) if len(request.methods) > 1 else "",
                "Estimate of": capital(label),
                "Power": _cell(power) if tally.tested[place] else None,
                "Truth": tally.mean_truth(place).value,
                "Bias": _cell(tally.bias(place)),
                "Width": _cell(tally.median_width(place)),
                "Coverage": _cell(tally.coverage(place)),
            }
            rows += [row] if method == request.method or tally.mean_truth(place).n else []
    caption = (
        "Bias is the mean estimate less the truth. Width is the median width of the 95% interval, "
        f"and coverage how often it held the truth. {RANGES}"
    )
    return _table("accuracy", f"Each estimate with {wording.planned(request)}", rows, caption)


def pilot(plan: PlanEstimates) -> Table:
    request, rows = plan.request, []
    curves: Sequence[PowerCurve | None] = plan.bound_curves or [None, None]
    for name, tally, curve in zip(("Lower", "Upper"), plan.at_bounds, curves, strict=True):
        figure = curve.power(request.size) if curve else tally.median_width()
        rows.append({"Variability": f"{name} end", **_figure(plan, figure), **_needed(plan, curve)})
    own = _figure(plan, plan.figure(request.method)) | _needed(
        plan, plan.curves.get(request.method)
    )
    rows.insert(1, {"Variability": "As in the pilot", **own})
    title = f"With {wording.planned(request)}, over the pilot's 80% interval"
    return _table("pilot", title, rows, RANGES)


def scenario(plan: PlanEstimates) -> Table:
    """A list has a row for each of its items, so that they stay numbers."""
    request, rows = plan.request, []
    for setting in request.used():
        source, value = request.source(setting.name), setting.default
        rows += [
            {
                "What": capital(wording.setting(request, setting.name)),
                "Value": _plain(item, digits=10 if source == USER else 4),
                "From": SOURCES[source.kind].format(source.name),
                "Pilot's range": tuple(sorted(source.ends)) or None,
                "Setting": mention(setting.name),
            }
            for item in (value if isinstance(value, tuple) else [value])
        ]
    caption = "scenario.toml holds these values, and says what each one means."
    return replace(
        _table("scenario", "What was simulated", rows, caption), formats={"Value": ",.10g"}
    )


def _plain(value: Any, digits: int) -> Any:
    if isinstance(value, float):
        return float(f"{value:.{digits}g}")
    return value.replace("_", " ") if isinstance(value, str) else value


def simulations(plan: PlanEstimates) -> Table:
    columns = ["part", "method", "size", "replicates", "failed"]
    figures = ("rejection", "any_rejection", "bias", "coverage", "median_width")
    columns += [name + end for name in figures for end in ("", "_lower", "_upper")]
    rows = []
    for part, method, size, tally in _everything(plan):
        measures = [getattr(tally, name)() for name in figures]
        cells = [cell for m in measures for cell in (m.value, m.lower, m.upper)]
        rows.append([part, method, size, tally.replicates, tally.failed, *cells])
    return Table("simulations", "Every simulation", columns, rows)


def _everything(plan: PlanEstimates) -> Iterator[tuple[str, str, int, Tally]]:
    request = plan.request
    method, size = request.method, request.size
    for part, tallies in (("scenario", plan.effect), ("no effect", plan.null)):
        yield from ((part, name, size, tallies[name]) for name in request.methods if tallies)
    by_size = {name: curve.points for name, curve in plan.curves.items()} or {method: plan.by_size}
    for name, points in by_size.items():
        yield from (("by size", name, n, points[n]) for n in sorted(points) if n != size)
    for design in plan.designs[1:]:
        own = getattr(design.scenario, request.planning.size)
        yield f"design: {design.name}", method, own, design.tally
    for end, tally in zip(("lower", "upper"), plan.at_bounds, strict=False):
        yield f"pilot's {end} end", method, size, tally
