"""The dose-response figure: a panel for each drug."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from preclin.analyses.growth.estimate.doses import DoseResponse
from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.inference.contrasts import t_critical
from preclin.inference.estimates import Estimates
from preclin.presentation.wording import paragraph

LEVELS = ("None", "Low", "Middle", "High")


def by_drug(found: Sequence[DoseResponse]) -> list[list[DoseResponse]]:
    keys = [(own.series.drug.casefold(), own.series.unit) for own in found]
    return [
        [f for f, k in zip(found, keys, strict=True) if k == key] for key in dict.fromkeys(keys)
    ]


def is_placed(dose: Estimates) -> bool:
    return bool(np.isfinite([dose.estimate, dose.lower, dose.upper]).all())


def dose_chart(found: Sequence[DoseResponse]) -> Chart:
    drawn = [own for own in found if own.response]
    days = {own.response.day for own in drawn if own.response}
    by_rate = all(np.isfinite(own.response.start) for own in drawn if own.response)
    drawn = [own for own in drawn if own.response and np.isfinite(own.response.start) == by_rate]
    panels, colours = [], iter(range(len(drawn)))
    for drug in by_drug(drawn):
        series = drug[0].series
        marks = [mark for own in drug for mark in _marks(own, next(colours), len(drug) == 1, days)]
        x = Axis(", ".join(filter(None, ["Dose", series.unit])), log=True)
        x = Axis("Dose", categories=LEVELS[1:]) if series.ranked else x
        title = series.name if len(drug) == 1 else series.drug
        panels.append(Panel([Mark("rule", y=[0])] * by_rate + marks, title * bool(series.drug), x))
    until = f" up to day {max(days):g}" if by_rate and len(days) == 1 else ""
    caption = paragraph(
        f"Each arm's mean{until}, with its 95% interval. A dashed line is the arm without the drug.",
        "The fitted curve has a ring at the ED50, where that is known."
        * any(o.curve for o in drawn),
    )
    y = Axis("Growth, % a day") if by_rate else Axis("Size, % of dose 0", log=True)
    return Chart("dose_response", "Growth against dose", panels, Axis("Dose"), y, caption)


def _marks(found: DoseResponse, colour: int, alone: bool, days: set[float]) -> list[Mark]:
    series, curve = found.series, found.curve
    assert found.response
    rates, by_rate = found.response.rates, np.isfinite(found.response.start)

    def shown(values: Array) -> Array:
        return 100 * (np.exp(values) - by_rate)

    x, y = np.array(series.doses[1:]) - series.ranked, shown(rates.estimate)
    mark = partial(Mark, colour=colour)
    label = f"{series.name}, to day {found.response.day:g}"
    label = label if len(days) > 1 else "" if alone else series.name
    marks = [
        mark("rule", y=y[:1], style="dashed"),
        mark("errors", x, lower=shown(rates.lower[1:]), upper=shown(rates.upper[1:])),
        mark("points", x, y[1:], label=label, symbol="arm"),
    ]
    if curve is None:
        return [*marks, mark("line", x, y[1:], style="faint")]
    doses, critical = np.geomspace(x[0], x[-1], 50), float(t_critical(rates.df[0]))
    best, lower, upper = map(shown, curve.band(doses, critical))
    marks += [mark("line", doses, best)] + [mark("band", doses, lower=lower, upper=upper)] * alone
    if is_placed(found.ed50):
        half = np.atleast_1d(found.ed50.estimate)
        marks.append(mark("points", half, shown(curve.band(half, critical)[0]), symbol="open"))
    return marks
