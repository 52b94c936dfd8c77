"""Body weight with its alerts, and why the mice left the study."""

import numpy as np

from preclin.analyses.growth.explain.endpoints.part import OBSERVED, Endpoints
from preclin.analyses.growth.explain.outline import LEAD, WELFARE
from preclin.core.dataset import Dataset
from preclin.core.result import Estimate, Section, Table
from preclin.presentation.curves import FATE_NAMES
from preclin.presentation.sections import of_rows
from preclin.tumours.mice import Mice
from preclin.tumours.weights import LOSSES, Weights


def body_weight(dataset: Dataset, mice: Mice) -> Endpoints:
    """`mice` holds weights."""
    weights = Weights(mice)
    nadir, weighed = weights.nadir, np.isfinite(weights.nadir)
    if not weighed.any():
        return Endpoints()
    estimates, rows, worst = [], [], {}
    for arm, name in enumerate(mice.arms):
        if not (own := nadir[(mice.arm == arm) & weighed]).size:
            continue
        worst[name] = max(-float(own.min()), 0.0)
        counts = [int((own <= -loss).sum()) for loss in LOSSES]
        rows.append([name, len(own), own.mean(), own.min(), *counts])
        estimates.append(Estimate("weight_nadir", OBSERVED, "", name, "", own.mean(), unit="%"))
        estimates += [
            Estimate(f"weight_loss_{loss}", OBSERVED, "", name, "", float(count), unit="mice")
            for loss, count in zip(LOSSES, counts, strict=True)
        ]
    columns = ["Arm", "Mice", "Mean nadir, %", "Worst nadir, %"]
    formats = dict.fromkeys(columns[2:], ".1f")
    columns += [f"Lost {loss}% or more" for loss in LOSSES]
    caption = "A mouse's nadir is its lowest weight, as a change from its first."
    table = Table("body_weight", "Weight loss", columns, rows, caption, formats)
    by_mouse = zip(mice.arm, mice.name, mice.value[:, 0], nadir, weights.lowest, strict=True)
    columns = ["Arm", "Mouse", "First weight", "Nadir, %", "Day of nadir"]
    rows = [[mice.arms[arm], *cells] for arm, *cells in by_mouse]
    sheet = Table("weight_by_mouse", "Each mouse's weight loss", columns, rows)
    sections = [
        Section(LEAD, [weights.chart(dataset)]),
        Section(WELFARE, [table]),
    ]
    notes = list(weights.alerts())
    return Endpoints(sections, estimates, notes, [sheet], weight_loss=worst)


def removals(mice: Mice) -> Endpoints:
    rows = []
    reasons = [*FATE_NAMES.values(), *sorted(set(mice.ending) - set(FATE_NAMES.values()))]
    for arm, name in enumerate(mice.arms):
        own = mice.arm == arm
        for reason in reasons:
            if (days := mice.last_day[own & (mice.ending == reason)]).size:
                share = len(days) / own.sum()
                rows.append([name, reason, len(days), share, (days.min(), days.max())])
    caption = ""
    if mice.unexplained.any():
        caption = (
            "Where no reason is recorded, a mouse that left with a large tumour, no smaller than its "
            "arm's median, is treated as removed for size. A recorded reason settles it."
        )
    columns = ["Arm", "Reason", "Mice", "Share of arm", "Last read on day"]
    table = of_rows(
        "removals", "Why the readings ended", columns, rows, caption, {columns[3]: ".0%"}
    )
    return Endpoints([Section(WELFARE, [table])])
