"""The model's results as tables, in a biologist's terms beside the paper's."""

import math
from collections.abc import Callable, Sequence, Set
from dataclasses import replace
from functools import partial
from typing import Any

from preclin.analyses.growth.estimate.curves import FittedCurves
from preclin.analyses.growth.estimate.effects import Effect
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.result import Estimate, Table
from preclin.presentation.sections import of_rows
from preclin.presentation.wording import bounds, count, number

NAMES = {"egait": "eGaIT", "edot": "eDOT", "slope": "Slope"}
TOGETHER = "Each summary's comparisons are one family, with simultaneous intervals."
EGAIT = (
    "Growth is eGaIT: the steady rate that would give the same area under the fitted curve, so that an "
    "early or lasting response counts for more than a late or brief one."
)
SINGLY = "Intervals and p-values are for one comparison at a time."
CONTRASTS = {
    "differences": ("Differences", ""),
    "custom": ("Your contrasts", ""),
    "combination": (
        "The combination",
        "Bliss below 0 means synergy. Highest single agent below 0 means that the combination beats "
        "both of its drugs.",
    ),
}


def in_percent(row: Estimate) -> Estimate:
    """A rate on the log scale as the percentage gained or lost in a day."""
    if row.unit != "log per day":
        return row
    estimate, lower, upper = (
        value if math.isinf(value) else 100 * math.expm1(min(value, 30))
        for value in (row.estimate, row.lower, row.upper)
    )
    return replace(row, estimate=estimate, lower=lower, upper=upper, unit="% per day")


def writer(row: Estimate) -> Callable[[float], str]:
    """Writes a row's numbers with as many digits as its unit deserves."""
    return partial(number, decimals={"% per day": _decimals(row), "%": 0, "days": 0}.get(row.unit))


def _decimals(row: Estimate) -> int:
    """Of a percentage a day. Body weight changes by too little to show in one."""
    return 2 if row.se < 1e-3 else 1


def span(row: Estimate) -> str:
    return bounds(row, writer(row))


def pace(row: Estimate) -> str:
    """Doubling or halving time."""
    if row.unit != "log per day" or not math.isfinite(row.estimate):
        return ""
    if math.isinf(row.lower) and math.isinf(row.upper):
        return "too small to measure"
    bounded = math.isinf(row.lower) or math.isinf(row.upper)
    if abs(row.estimate) < 1e-3:
        return "showing no measurable change" if bounded else "barely changing"
    days = count(math.log(2) / abs(row.estimate), "day", digits=2)
    faster = math.isinf(row.upper if row.estimate > 0 else row.lower)
    bound = (" or faster" if faster else " or slower") if bounded else ""
    return f"{'doubling' if row.estimate > 0 else 'halving'} every {days}{bound}"


def overview(
    study: GrowthStudy, arms: Sequence[Effect], differences: Sequence[Effect], together: bool
) -> Table:
    """Each arm's rate, beside its difference from the control."""
    control, unit = study.arms[study.control], in_percent(arms[0].row).unit
    against = {e.row.group: in_percent(e.row) for e in differences if e.row.versus == control}
    rows = []
    for effect, animals in zip(arms, study.cohort.animals.tolist(), strict=True):
        own, other = in_percent(effect.row), against.get(effect.row.group, Estimate("", ""))
        cells = [own.group, animals, effect.window, own]
        rows.append([*cells, other, other.p_adjusted] if against else cells)
    columns = ["Arm", "Mice", "Days", f"Growth, {unit}"]
    if against:
        columns += ["Less control", "Adjusted p" if together else "p"]
    name = NAMES[arms[0].row.quantity]
    caption = "Growth is the slope of the fitted line." if name == "Slope" else EGAIT
    style = f".{max(_decimals(effect.row) for effect in arms)}f" if unit == "% per day" else ""
    formats = {"Adjusted p": "p", "p": "p", columns[3]: style, "Less control": style}
    return of_rows("growth", "Growth of each arm", columns, rows, caption, formats)


def _statistics(effect: Effect) -> list[Any]:
    return [effect.window, effect.row, effect.row.se, effect.row.df]


def rates(effects: Sequence[Effect]) -> Table:
    rows = []
    for effect in effects:
        row, name = effect.row, NAMES.get(effect.row.quantity, effect.row.quantity)
        daily = in_percent(row).estimate if row.unit == "log per day" else None
        speed = "" if row.quantity == "egait" else pace(row)
        rows.append([name, row.group, *_statistics(effect), daily, speed])
    columns = ["Summary", "Arm", "Days", "Estimate", "SE", "df", "% per day", "Pace"]
    caption = (
        f"Rates are in {effects[0].row.unit}. eGaIT is the steady rate with the same area under the "
        "curve, and eDOT the average rate from the window's first day to its last. The slope comes "
        "from straight lines fitted to the window's readings alone."
    )
    return of_rows("rates", "Each arm's own rate", columns, rows, caption, {"df": ".1f"})


def contrasts(key: str, effects: Sequence[Effect], together: bool) -> Table:
    """A table of one of the kinds in `CONTRASTS`. `together`: as a family."""
    title, caption = CONTRASTS[key]
    labels = {**NAMES, "bliss": "Bliss", "hsa": "Highest single agent"}
    caption = caption or (TOGETHER if together else SINGLY)
    rows = []
    for effect in effects:
        row, name = effect.row, labels.get(effect.row.quantity, effect.row.quantity)
        p = row.p_adjusted if together else row.p
        rows.append([name, row.group, row.versus, *_statistics(effect), p])
    columns = ["Summary", "Arm", "Less", "Days", "Difference", "SE", "df"]
    columns.append("Adjusted p" if together else "p")
    return of_rows(key, title, columns, rows, caption, {"df": ".1f", columns[-1]: "p"})


def fitted(study: GrowthStudy, estimates: Sequence[Estimate], slowed: Set[str]) -> Table:
    headings = {
        "tgi_model": "TGI on the last day, %",
        "tgi_fitted": "TGI over the window, %",
        "tgi_fitted_change": "TGI of the gain, %",
        "effect_duration": "Effect duration, days",
        "time_to_2x": "Day of 2×",
        "time_to_5x": "Day of 5×",
    }
    cells: dict[tuple[str, str], Estimate | None] = {}
    for row in estimates:
        # A curve always lags the control's somewhere. That is an effect only if a test says so.
        untested = row.quantity == "effect_duration" and row.group not in slowed
        cells[row.group, row.quantity] = None if untested else row
    shown = [quantity for quantity in headings if any(key[1] == quantity for key in cells)]
    rows = [[arm, *(_bounded(cells.get((arm, name))) for name in shown)] for arm in study.arms]
    caption = (
        "From the fitted curves, which removals for size do not bias, with 95% intervals. "
        "TGI on the window's last day is 1 − (T/T0)/(C/C0). Over the window it is 1 − T/C with "
        "time-averaged volumes, and of the gain it is 1 − (T − T0)/(C − C0) with the same averages. "
        "Duration is shown for arms that clearly slowed growth. A blank was not reached, or is "
        "not defined."
    )
    columns = ["Arm", *(headings[quantity] for quantity in shown)]
    formats = {name: ".1f" if name.startswith("Day") else ".0f" for name in columns[1:]}
    return of_rows("fitted", "Inhibition and progression", columns, rows, caption, formats)


def _bounded(row: Estimate | None) -> Estimate | float | None:
    return row.estimate if row and not span(row) else row


def variation(curves: FittedCurves) -> Table:
    model, (noise, baseline, slope, _, *rest) = curves.fit.model, curves.fit.variances()[0]
    rows: list[list[Any]] = [["Error of a reading", noise], ["Tumours' baselines", baseline]]
    rows.append(["Tumours' rates, per day", slope / model.span**2])
    if model.walk:
        rows.append(["Random walk, over one day", rest.pop(0) / model.span])
    if rest:
        rows += [["Mice's baselines", rest[0]], ["Mice's rates, per day", rest[1] / model.span**2]]
    rows = [[source, round(math.sqrt(variance), 7)] for source, variance in rows]
    caption = f"On the fitted scale. REML criterion {curves.fit.criterion[0]:.3f}."
    columns = ["Source", "SD"]
    return Table("variation", "Sources of variation", columns, rows, caption, {"SD": ".4f"})
