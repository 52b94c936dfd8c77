"""A plan's charts."""

from collections.abc import Iterable

import numpy as np

from preclin.core.chart import NEUTRAL, Axis, Chart, Mark, Panel
from preclin.planning.curve import PowerCurve
from preclin.planning.explain import wording
from preclin.planning.request import PlanRequest
from preclin.planning.simulations import PlanEstimates
from preclin.presentation.forest import forest, intervals
from preclin.presentation.wording import capital

POWER = Axis("Power (%)", limits=(0, 102))
MOST_POINTS = 80


def power_curves(plan: PlanEstimates) -> Chart:
    request, marks = plan.request, []
    for method, curve in plan.curves.items():
        colour = NEUTRAL if method == request.customary else request.methods.index(method)
        marks += _curve(curve, method, colour, banded=method in plan.sizings)
    caption = (
        "Power at p ≤ 0.05. Dots are simulations, large where there were many; bands are 95% Monte "
        f"Carlo intervals. The dashed line marks {wording.target(request)}."
    )
    panels, x = _against_size(request, marks, plan.curves.values())
    return Chart("power", "Power against size", panels, x, POWER, caption)


def pilot_curves(plan: PlanEstimates) -> Chart:
    own, (low, high) = plan.curves[plan.request.method], plan.bound_curves
    marks = _curve(own, "As in the pilot", 0)
    marks += _curve(low, "Lower end", 2) + _curve(high, "Upper end", 1)
    caption = "The planned method, over an 80% interval for the pilot's variability."
    panels, x = _against_size(plan.request, marks, (own, low, high))
    return Chart("pilot_power", "Power if the pilot misleads", panels, x, POWER, caption)


def _against_size(
    request: PlanRequest, marks: list[Mark], curves: Iterable[PowerCurve]
) -> tuple[list[Panel], Axis]:
    sizes = [size for curve in curves for size in curve.points]
    x = Axis(capital(request.planning.unit), log=max(sizes) > 12 * min(sizes))
    rule = Mark("rule", y=[100 * request.target], style="dashed")
    return [Panel([rule, *marks])], x


def _curve(curve: PowerCurve, label: str, colour: int, banded: bool = True) -> list[Mark]:
    x = curve.sizes[(curve.sizes >= min(curve.points)) & (curve.sizes <= max(curve.points))]
    if len(x) > MOST_POINTS:
        x = x[np.unique(np.geomspace(1, len(x), MOST_POINTS).round().astype(int)) - 1]
    power, lower, upper = np.round(100 * curve.band(x, smooth=True), 2)
    marks = [Mark("band", x, lower=lower, upper=upper, colour=colour)] if banded else []
    marks.append(Mark("line", x, power, colour=colour, label=label))
    sizes = np.array(list(curve.points))
    shares = np.array([100 * tally.rejection().value for tally in curve.points.values()])
    many = np.array([tally.replicates > 2 * curve.exploratory for tally in curve.points.values()])
    marks.append(Mark("points", sizes[many], shares[many], colour=colour))
    marks.append(Mark("points", sizes[~many], shares[~many], colour=colour, style="faint"))
    return marks


def precision_curves(plan: PlanEstimates) -> Chart:
    request, tallies = plan.request, plan.by_size
    sizes, panels = list(tallies), []
    for place, label in enumerate(wording.labels(request, tallies[request.size].comparisons)):
        medians = (tally.median_width(place) for tally in tallies.values())
        columns = np.array([(m.value, m.lower, m.upper) for m in medians]).T
        width, lower, upper = np.where(np.isfinite(columns), columns, np.nan)
        top = np.nanmax(np.append(np.fmax(width, upper), 0)) * 1.05 or 1
        marks = [
            Mark("band", sizes, lower=lower, upper=upper, colour=0),
            Mark("line", sizes, width, colour=0),
            Mark("points", sizes, width, colour=0),
        ]
        if np.isnan(width).all():
            marks.append(Mark("text", [request.size], [top / 2], text=["Open at every size"]))
        panels.append(Panel(marks, capital(label), y=Axis("Width", limits=(0, top))))
    caption = (
        "The median width of the 95% interval, with its Monte Carlo band. There is no dot where "
        "most intervals were open."
    )
    x = Axis(capital(request.planning.unit), log=True)
    return Chart("precision", "Precision against size", panels, x, caption=caption)


def designs(plan: PlanEstimates) -> Chart:
    request = plan.request
    if request.by_precision:
        figures, scale = [design.tally.median_width() for design in plan.designs], 1
        title, label = "Precision of each design", wording.labels(request, 1)[0]
        x = Axis(f"Median width of the 95% interval: {label}")
    else:
        figures, scale = [design.tally.rejection() for design in plan.designs], 100
        title, x = "Power of each design", POWER
    marks = [
        intervals(figures[:1], scale=scale),
        intervals(figures[1:], np.arange(1, len(figures)), scale, colour=0),
    ]
    names = [capital(design.name) for design in plan.designs]
    caption = "Lines are 95% Monte Carlo intervals. The upright line is the design as planned."
    planned = scale * figures[0].value
    return forest("design_chart", title, x, names, [Panel(marks)], caption, planned)
