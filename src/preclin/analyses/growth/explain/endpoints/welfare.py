"""Body weight with its alerts, and why the mice left the study."""

from collections.abc import Iterator

import numpy as np

from preclin.analyses.growth.explain.endpoints.part import OBSERVED, Endpoints
from preclin.analyses.growth.explain.outline import LEAD, WELFARE
from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.dataset import Dataset
from preclin.core.result import Estimate, Note, Section, Table
from preclin.presentation.curves import FATE_NAMES, dosing_marks
from preclin.presentation.sections import of_rows
from preclin.presentation.wording import listed, paragraph
from preclin.tumours.curves import percent_change
from preclin.tumours.means import MeanLines
from preclin.tumours.mice import Mice

LOSSES = (10, 15, 20)  # percent of the first weight
ALERT = 15


def body_weight(dataset: Dataset, mice: Mice) -> Endpoints:
    """`mice` holds weights."""
    change = percent_change(mice.value)
    weighed = mice.last_day > mice.day[:, 0]
    if not weighed.any():
        return Endpoints()
    nadir = np.where(weighed, np.nanmin(change, axis=1), np.nan)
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
    lowest = mice.day[np.arange(len(nadir)), np.nanargmin(change, axis=1)]
    by_mouse = zip(mice.arm, mice.name, mice.value[:, 0], nadir, lowest, strict=True)
    columns = ["Arm", "Mouse", "First weight", "Nadir, %", "Day of nadir"]
    rows = [[mice.arms[arm], *cells] for arm, *cells in by_mouse]
    sheet = Table("weight_by_mouse", "Each mouse's weight loss", columns, rows)
    sections = [
        Section(LEAD, [_weight_chart(dataset, mice, nadir, lowest)]),
        Section(WELFARE, [table]),
    ]
    notes = list(_alerts(mice, nadir, lowest))
    return Endpoints(sections, estimates, notes, [sheet], weight_loss=worst)


def _weight_chart(dataset: Dataset, mice: Mice, nadir: Array, lowest: Array) -> Chart:
    means = MeanLines.of(mice, percent_change(mice.value))
    marks = [Mark("rule", y=[0], style="faint"), Mark("rule", y=[-ALERT], style="dashed")]
    marks += [*means.marks(), *dosing_marks(dataset, mice.arms)]
    thin = nadir <= -LOSSES[0]
    for arm in np.unique(mice.arm[thin]):
        own = thin & (mice.arm == arm)
        marks.append(
            Mark("points", lowest[own], nadir[own], colour=mice.colours[arm], symbol="cross")
        )
    crosses = f"A cross is the lowest weight of a mouse that lost {LOSSES[0]}% or more."
    caption = paragraph(f"The level line is a loss of {ALERT}%.", crosses if thin.any() else "")
    y, title = Axis("Change from the first weight, %"), "Mean change in body weight ± SEM"
    return Chart("body_weight", title, [Panel(marks)], Axis("Day"), y, caption)


def _alerts(mice: Mice, nadir: Array, lowest: Array) -> Iterator[Note]:
    arms = []
    for arm, name in enumerate(mice.arms):
        own = mice.arm == arm
        if (thin := np.flatnonzero(own & (nadir <= -ALERT))).size:
            thin = thin[np.argsort(nadir[thin])]
            each = (f"{mice.name[i]}, {-nadir[i]:.0f}% on day {lowest[i]:g}" for i in thin[:3])
            more = f"; and {len(thin) - 3} more" if len(thin) > 3 else ""
            arms.append(f"{len(thin)} of {own.sum()} in {name} ({'; '.join(each)}{more})")
    if arms:
        text = (
            f"Mice lost {ALERT}% or more of their weight: {listed(arms)}. Check how well the "
            "treatment was tolerated: weight loss can itself slow a tumour."
        )
        yield Note("warning", "weight_loss", text)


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
