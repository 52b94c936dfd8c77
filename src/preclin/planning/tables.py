"""A plan's tables. The report's hold text; the workbook's `simulations` sheet holds the numbers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from preclin.core.mentions import mention
from preclin.core.options import settings
from preclin.core.result import Table
from preclin.planning import wording
from preclin.planning.counts import Tally
from preclin.planning.simulations import Answer
from preclin.planning.wording import brief, capital, numbers

RANGES = "Ranges are 95% Monte Carlo intervals."


def _table(key: str, title: str, rows: Sequence[dict[str, Any]], caption: str = "") -> Table:
    """Without the columns that have nothing in them."""
    columns = [name for name in rows[0] if any(row[name] != "" for row in rows)]
    cells = [[row[name] for name in columns] for row in rows]
    counts = {name: ",d" for name in columns if all(isinstance(row[name], int) for row in rows)}
    return Table(key, title, columns, cells, caption, counts)


def _legend(answer: Answer) -> str:
    return " ".join(f"[{m.name}] {m.description}." for m in answer.question.planning.methods)


def methods(answer: Answer) -> Table:
    question, rows = answer.question, []
    for method in question.methods:
        tally, curve = answer.effect[method], answer.curves.get(method)
        rows.append(
            {
                "Method": method,
                "Power": brief(tally.rejection()),
                "False positives": brief(answer.null[method].any_rejection(), 1),
                "Coverage": brief(tally.coverage(), 1),
                "Failed fits": tally.failed,
                f"Needed for {wording.target(question)}": wording.size_range(curve)
                if curve
                else "",
            }
        )
    title = f"Each method with {question.size:,} {question.planning.unit}"
    caption = (
        f"{_legend(answer)} Coverage is how often the 95% interval held the truth. The last column "
        f"is in {question.planning.unit}, at p ≤ 0.05. {RANGES}"
    )
    return _table("methods", title, rows, caption)


def estimates(answer: Answer) -> Table:
    """Every comparison of every method."""
    question, rows = answer.question, []
    for method in question.methods:
        tally = answer.effect[method]
        for place, label in enumerate(wording.labels(question, tally.comparisons)):
            truth = tally.mean_truth(place)
            row = {"Method": method, "Estimate of": capital(label)}
            row |= {
                "Power": brief(tally.rejection(place)) if tally.tested[place] else "",
                "Truth": wording.number(truth.value) if truth.n else "",
                "Bias": numbers(tally.bias(place)),
                "Median width": numbers(tally.median_width(place)),
                "Coverage": brief(tally.coverage(place)),
            }
            rows.append(row | ({"Failed fits": tally.failed} if question.by_precision else {}))
    title = f"Each estimate with {question.size:,} {question.planning.unit}"
    legend = f"{_legend(answer)} " if question.by_precision else ""
    caption = (
        f"{legend}Bias is the mean estimate less the truth; width is that of the 95% interval. "
    )
    return _table("accuracy", title, rows, caption + RANGES)


def designs(answer: Answer) -> Table:
    question = answer.question
    rows = [
        {
            "Design": capital(design.name),
            capital(question.planning.total_unit): question.planning.total(design.scenario),
            **_performance(answer, design.tally),
            "Failed fits": design.tally.failed,
            "Replicates": design.tally.replicates,
        }
        for design in answer.designs
    ]
    caption = f"By method {question.method}. Widths are medians, of the 95% interval. {RANGES}"
    return _table("designs", "Each design", rows, caption)


def _performance(answer: Answer, tally: Tally) -> dict[str, str]:
    if not answer.question.by_precision:
        return {"Power": brief(tally.rejection()), "Median width": numbers(tally.median_width())}
    first, *others = wording.labels(answer.question, tally.comparisons)
    widths = {f"Width: {first}": numbers(tally.median_width())}
    for place, label in enumerate(others, 1):
        widths[capital(label)] = numbers(replace(tally.median_width(place), upper=math.inf))
    return widths


def pilot(answer: Answer) -> Table:
    question, (low, high) = answer.question, answer.at_bounds
    names = ("Lower end", "As in the pilot", "Upper end")
    tallies = (low, answer.effect[question.method], high)
    rows = [
        {"Variability": name, **_performance(answer, tally)}
        for name, tally in zip(names, tallies, strict=True)
    ]
    if answer.bound_curves:
        curves = (answer.bound_curves[0], answer.curves[question.method], answer.bound_curves[1])
        for row, curve in zip(rows, curves, strict=True):
            row[f"Needed for {wording.target(question)}"] = wording.size_range(curve)
    title = f"With {question.size:,} {question.planning.unit}, over the pilot's 80% interval"
    return _table("pilot", title, rows, RANGES)


def scenario(answer: Answer) -> Table:
    question, rows = answer.question, []
    for setting in settings(type(question.scenario)):
        value, *ends = (
            _shown(getattr(s, setting.name)) for s in (question.scenario, *question.bounds)
        )
        span = " to ".join(ends) if len(set(ends)) > 1 else ""
        rows.append(
            {
                "Setting": mention(setting.name),
                "Value": value,
                "Pilot's range": span,
                "Meaning": setting.help,
            }
        )
    return _table("scenario", "What was simulated", rows, "scenario.toml holds these values.")


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_shown, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def simulations(answer: Answer) -> Table:
    columns = ["part", "method", "size", "replicates", "failed"]
    figures = ("rejection", "any_rejection", "bias", "coverage", "median_width")
    columns += [name + end for name in figures for end in ("", "_lower", "_upper")]
    rows = []
    for part, method, size, tally in _everything(answer):
        measures = [getattr(tally, name)() for name in figures]
        cells = [cell for m in measures for cell in (m.value, m.lower, m.upper)]
        rows.append([part, method, size, tally.replicates, tally.failed, *cells])
    return Table("simulations", "Every simulation", columns, rows)


def _everything(answer: Answer) -> Iterator[tuple[str, str, int, Tally]]:
    question = answer.question
    method, size = question.method, question.size
    for part, tallies in (("scenario", answer.effect), ("no effect", answer.null)):
        yield from ((part, name, size, tallies[name]) for name in question.methods if tallies)
    by_size = {name: curve.points for name, curve in answer.curves.items()} or {
        method: answer.by_size
    }
    for name, points in by_size.items():
        yield from (("by size", name, n, points[n]) for n in sorted(points))
    for design in answer.designs:
        own = getattr(design.scenario, question.planning.size)
        yield f"design: {design.name}", method, own, design.tally
    for end, tally in zip(("lower", "upper"), answer.at_bounds, strict=False):
        yield f"pilot's {end} end", method, size, tally
