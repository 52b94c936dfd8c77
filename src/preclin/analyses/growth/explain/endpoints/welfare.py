"""Body weight with its alerts, and why the mice left the study."""

from collections.abc import Iterator

import numpy as np

from preclin.analyses.growth.explain.endpoints.part import OBSERVED, Endpoints
from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.cohort import Fate
from preclin.core.result import Estimate, Note, Section, Table
from preclin.presentation.curves import FATE_NAMES
from preclin.presentation.wording import listed
from preclin.tumours.curves import percent_change
from preclin.tumours.mice import Mice

LOSSES = (10, 15, 20)  # percent of the first weight
ALERT = 15


def body_weight(mice: Mice) -> Endpoints:
    """`mice` holds weights."""
    change = percent_change(mice.value)
    weighed = mice.last_day > mice.day[:, 0]
    if not weighed.any():
        return Endpoints()
    nadir = np.where(weighed, np.nanmin(change, axis=1), np.nan)
    estimates, rows = [], []
    for arm, name in enumerate(mice.arms):
        if not (own := nadir[(mice.arm == arm) & weighed]).size:
            continue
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
    section = Section("Body weight", [_weight_chart(mice, change, nadir, lowest), table])
    return Endpoints([section], estimates, list(_alerts(mice, nadir)), [sheet])


def _weight_chart(mice: Mice, change: Array, nadir: Array, lowest: Array) -> Chart:
    marks = [Mark("rule", y=[0], style="faint"), Mark("rule", y=[-ALERT], style="dashed")]
    for arm, name in enumerate(mice.arms):
        own, colour = mice.arm == arm, mice.colours[arm]
        days = np.unique(mice.day[own][np.isfinite(mice.day[own])])
        changes = mice.on(days, change, own)
        enough = 2 * np.isfinite(changes).sum(axis=0) >= own.sum()
        mean = np.nanmean(changes[:, enough], axis=0)
        marks.append(Mark("line", days[enough], mean, colour=colour, label=name))
        if (thin := own & (nadir <= -LOSSES[0])).any():
            marks.append(Mark("points", lowest[thin], nadir[thin], colour=colour))
    caption = (
        "The mean of the mice on study, while at least half of an arm is. A dot is the nadir of a "
        f"mouse that lost {LOSSES[0]}% or more; the dashed line is a loss of {ALERT}%."
    )
    y = Axis("Change from the first weight, %")
    return Chart("body_weight", "Change in body weight", [Panel(marks)], Axis("Day"), y, caption)


def _alerts(mice: Mice, nadir: Array) -> Iterator[Note]:
    arms = []
    for arm, name in enumerate(mice.arms):
        own = nadir[mice.arm == arm]
        if lost := int((own <= -ALERT).sum()):
            arms.append(f"{name} ({lost} of {len(own)}, up to {-np.nanmin(own):.0f}%)")
    if arms:
        text = (
            f"Mice lost {ALERT}% or more of their weight in {listed(arms)}. Check how well the "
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
                when = " to ".join(f"{day:g}" for day in np.unique([days.min(), days.max()]))
                share = len(days) / own.sum()
                rows.append([name, reason, len(days), share, when])
    caption = ""
    if mice.unexplained.any():
        caption = (
            "Where no reason is recorded, a mouse that left with a large tumour, no smaller than its "
            "arm's median, is treated as removed for size. A recorded reason settles it."
        )
    columns = ["Arm", "Reason", "Mice", "Share of arm", "Last read on day"]
    table = Table("removals", "Why the readings ended", columns, rows, caption, {columns[3]: ".0%"})
    everyone_stayed = bool((mice.fate == Fate.END).all())
    return Endpoints([Section("Removals", [table], folded=everyone_stayed)])
