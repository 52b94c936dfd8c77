"""A plan's charts."""

import numpy as np

from preclin.core.arrays import Array
from preclin.core.chart import NEUTRAL, Axis, Chart, Mark, Panel
from preclin.planning.curve import PowerCurve
from preclin.planning.explain import wording
from preclin.planning.explain.verdict import sizings
from preclin.planning.simulations import PlanEstimates
from preclin.presentation.wording import capital

POWER = Axis("Power (%)", limits=(0, 102))
MOST_POINTS = 80


def power_curves(plan: PlanEstimates) -> Chart:
    request, own = plan.request, plan.curves[plan.request.method]
    x = own.sizes[(own.sizes >= min(own.points)) & (own.sizes <= max(own.points))]
    if len(x) > MOST_POINTS:
        spaced = x[np.geomspace(1, len(x), MOST_POINTS).round().astype(int) - 1]
        x = np.union1d(spaced, list(own.points))
    power, lower, upper = _percents(own, x)
    marked = np.isin(x, (request.size, own.needed.size))
    marks = [
        Mark("rule", y=[100 * request.target], style="dashed"),
        Mark("band", x, lower=lower, upper=upper, colour=0),
        Mark("line", x, power, colour=0, label="The planned analysis"),
        Mark("points", x[marked], power[marked], colour=0),
    ]
    others = [(c, "If mice vary more", 1) for c in plan.bound_curves[1:]]
    if pair := sizings(plan):
        others.append((pair[1].size_adjusted, "The best simple test", NEUTRAL))
    for curve, label, colour in others:
        tried = x[(x >= min(curve.points)) & (x <= max(curve.points))]
        marks.append(Mark("line", tried, _percents(curve, tried)[0], colour=colour, label=label))
    caption = f"The band is the simulation's own error. Dashes mark {wording.target(request)}."
    axis = Axis(capital(request.planning.unit), log=bool(x[-1] > 12 * x[0]))
    return Chart("power", "Power against size", [Panel(marks)], axis, POWER, caption)


def _percents(curve: PowerCurve, sizes: Array) -> Array:
    return np.round(100 * curve.band(sizes), 2)


def precision_curves(plan: PlanEstimates) -> Chart:
    request, tallies = plan.request, plan.by_size
    medians = (tally.median_width() for tally in tallies.values())
    sizes, columns = list(tallies), np.array([(m.value, m.lower, m.upper) for m in medians]).T
    width, lower, upper = np.where(np.isfinite(columns), columns, np.nan)
    top = np.nanmax(np.append(np.fmax(width, upper), 0)) * 1.05 or 1
    marks = [
        Mark("band", sizes, lower=lower, upper=upper, colour=0),
        Mark("line", sizes, width, colour=0),
        Mark("points", sizes, width, colour=0),
    ]
    if np.isnan(width).all():
        marks.append(Mark("text", [request.size], [top / 2], text=["Open at every size"]))
    panel = Panel(marks, capital(wording.labels(request, 1)[0]))
    caption = (
        "The band is the simulation's own error. Where most intervals were open there is no dot."
    )
    x, y = (
        Axis(capital(request.planning.unit)),
        Axis("Typical width of the 95% interval", limits=(0, top)),
    )
    return Chart("precision", "Precision against size", [panel], x, y, caption)
