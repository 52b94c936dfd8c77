"""A plan's tables. The report's hold text; the workbook's `simulations` sheet holds the numbers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from preclin.core.mentions import mention
from preclin.core.options import settings
from preclin.core.result import Table
from preclin.planning.counts import Tally
from preclin.planning.explain import wording
from preclin.planning.explain.wording import numbers, percents
from preclin.planning.simulations import PlanEstimates
from preclin.presentation.wording import capital, number

RANGES = "Ranges are 95% Monte Carlo intervals."


def _table(key: str, title: str, rows: Sequence[dict[str, Any]], caption: str = "") -> Table:
    """Without the columns that have nothing in them."""
    columns = [name for name in rows[0] if any(row[name] != "" for row in rows)]
    cells = [[row[name] for name in columns] for row in rows]
    counts = {name: ",d" for name in columns if all(isinstance(row[name], int) for row in rows)}
    return Table(key, title, columns, cells, caption, counts)


def _legend(plan: PlanEstimates) -> str:
    return " ".join(
        f"[{m.name}] {m.description.removesuffix('.')}." for m in plan.request.planning.methods
    )


def methods(plan: PlanEstimates) -> Table:
    request, rows = plan.request, []
    needed = f"Needed for {wording.target(request)}"
    for method in request.methods:
        tally, curve = plan.effect[method], plan.curves.get(method)
        row = {
            "Method": method,
            "Power": percents(tally.rejection()),
            "False positives": percents(plan.null[method].any_rejection(), 1),
            "Coverage": percents(tally.coverage(), 1),
            "Failed fits": tally.failed,
            needed: wording.size_range(curve) if curve else "",
        }
        rows.append(row)
    title = f"Each method with {wording.planned(request)}"
    caption = (
        f"{_legend(plan)} Coverage is how often the 95% interval held the truth. The last column "
        f"is in {request.planning.unit}, at p ≤ 0.05. {RANGES}"
    )
    return _table("methods", title, rows, caption)


def estimates(plan: PlanEstimates) -> Table:
    """Every comparison of every method."""
    request, rows = plan.request, []
    for method in request.methods:
        tally = plan.effect[method]
        for place, label in enumerate(wording.labels(request, tally.comparisons)):
            truth = tally.mean_truth(place)
            row = {"Method": method, "Estimate of": capital(label)}
            row |= {
                "Power": percents(tally.rejection(place)) if tally.tested[place] else "",
                "Truth": number(truth.value) if truth.n else "",
                "Bias": numbers(tally.bias(place)),
                "Median width": numbers(tally.median_width(place)),
                "Coverage": percents(tally.coverage(place)),
            }
            rows.append(row | ({"Failed fits": tally.failed} if request.by_precision else {}))
    title = f"Each estimate with {wording.planned(request)}"
    legend = f"{_legend(plan)} " if request.by_precision else ""
    caption = (
        f"{legend}Bias is the mean estimate less the truth; width is that of the 95% interval. "
    )
    return _table("accuracy", title, rows, caption + RANGES)


def designs(plan: PlanEstimates) -> Table:
    request = plan.request
    rows = [
        {
            "Design": capital(design.name),
            capital(request.planning.total_unit): request.planning.total(design.scenario),
            **_performance(plan, design.tally),
            "Failed fits": design.tally.failed,
            "Replicates": design.tally.replicates,
        }
        for design in plan.designs
    ]
    caption = f"By method {request.method}. Widths are medians, of the 95% interval. {RANGES}"
    return _table("designs", "Each design", rows, caption)


def _performance(plan: PlanEstimates, tally: Tally) -> dict[str, str]:
    if not plan.request.by_precision:
        return {"Power": percents(tally.rejection()), "Median width": numbers(tally.median_width())}
    first, *others = wording.labels(plan.request, tally.comparisons)
    widths = {f"Width: {first}": numbers(tally.median_width())}
    for place, label in enumerate(others, 1):
        widths[capital(label)] = numbers(replace(tally.median_width(place), upper=math.inf))
    return widths


def pilot(plan: PlanEstimates) -> Table:
    request, (low, high) = plan.request, plan.at_bounds
    names = ("Lower end", "As in the pilot", "Upper end")
    tallies = (low, plan.effect[request.method], high)
    rows = [
        {"Variability": name, **_performance(plan, tally)}
        for name, tally in zip(names, tallies, strict=True)
    ]
    if plan.bound_curves:
        curves = (plan.bound_curves[0], plan.curves[request.method], plan.bound_curves[1])
        for row, curve in zip(rows, curves, strict=True):
            row[f"Needed for {wording.target(request)}"] = wording.size_range(curve)
    title = f"With {wording.planned(request)}, over the pilot's 80% interval"
    return _table("pilot", title, rows, RANGES)


def scenario(plan: PlanEstimates) -> Table:
    request, rows = plan.request, []
    for setting in settings(type(request.scenario)):
        value = _shown(getattr(request.scenario, setting.name))
        ends = [_shown(getattr(bound, setting.name)) for bound in request.bounds]
        span = " to ".join(ends) if len(set(ends)) > 1 else ""
        row = {"Setting": mention(setting.name), "Value": value, "Pilot's range": span}
        rows.append(row | {"Meaning": setting.help})
    return _table("scenario", "What was simulated", rows, "scenario.toml holds these values.")


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_shown, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else number(value, 4) if isinstance(value, float) else str(value)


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
        yield from (("by size", name, n, points[n]) for n in sorted(points))
    for design in plan.designs:
        own = getattr(design.scenario, request.planning.size)
        yield f"design: {design.name}", method, own, design.tally
    for end, tally in zip(("lower", "upper"), plan.at_bounds, strict=False):
        yield f"pilot's {end} end", method, size, tally
