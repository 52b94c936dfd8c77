"""Each mouse's own growth rates and area, with no model."""

import math
from dataclasses import replace

import numpy as np

from preclin.analyses.growth.explain.endpoints.part import OBSERVED, Endpoints
from preclin.analyses.growth.explain.outline import FITTED
from preclin.analyses.growth.explain.tables import NAMES, in_percent
from preclin.core.result import Section
from preclin.inference.estimates import Estimates
from preclin.presentation.sections import of_rows
from preclin.tumours.curves import area, empirical_rates
from preclin.tumours.mice import Mice


def own_rates(mice: Mice, offset: float, unit: str) -> Endpoints:
    """On the log of the readings, plus `offset` if there is one; `unit` is the readings'."""
    y = np.log(mice.written + offset if offset else mice.floored)
    rates = [np.where(mice.value[:, 0] > 0, r, np.nan) for r in empirical_rates(mice.day, y)]
    # Areas compare only over the same days.
    end, area_unit = mice.whole_until.min(), f"{unit} × days" if unit else "× days"
    areas = mice.area_until(end, np.ones(len(mice.arm), bool))
    until, estimates, rows = f"to day {end:g}", [], []
    for arm, name in enumerate(mice.arms):
        own = mice.arm == arm
        means = [
            Estimates.mean(rate[own]).row(f"empirical_{key}", OBSERVED, "", name, "", "log per day")
            for key, rate in zip(NAMES, rates, strict=True)
        ]
        auc = Estimates.mean(areas[own]).row("auc", OBSERVED, until, name, unit=area_unit)
        estimates += [replace(r, p=math.nan) for r in (*means, auc) if math.isfinite(r.estimate)]
        cells = [*map(in_percent, means)]
        rows.append([name, int(np.isfinite(rates[0][own]).sum()), *cells, auc.estimate])
    area_heading = f"AUC {until}, {area_unit}" if unit else f"AUC {until}"
    columns = ["Arm", "Mice", *(f"{name}, % per day" for name in NAMES.values()), area_heading]
    caption = (
        "Means of the mice's own values, with 95% intervals; the workbook has each mouse's. Rates are "
        "over each mouse's own days, which may differ between arms, so compare arms by the model. "
        "The AUC ends on the last day before any arm lost a mouse for size."
    )
    formats = dict.fromkeys(columns[2:-1], ".1f")
    table = of_rows("own_rates", "Rates and areas of single mice", columns, rows, caption, formats)
    by_mouse = {f"{name}, log per day": r for name, r in zip(NAMES.values(), rates, strict=True)}
    by_mouse |= {area_heading: areas, "AUC over its own days": area(mice.day, mice.value)}
    section = Section(FITTED, [table])
    return Endpoints([section], estimates, by_mouse=by_mouse)
