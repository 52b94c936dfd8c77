"""How alike the arms are."""

from collections.abc import Sequence

import numpy as np

from preclin.analyses.allocate.options import Options
from preclin.analyses.allocate.prepare import Enrolment, natural, prepare
from preclin.core.arrays import Array, positions
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.dataset import Dataset
from preclin.core.result import Estimate, Table
from preclin.inference.estimates import sample_moments
from preclin.presentation.curves import arm_colours, size_axis
from preclin.presentation.sections import of_rows
from preclin.tumours.arms import plain_controls


def amounts(mice: Enrolment) -> dict[str, Array]:
    """The balanced columns that hold numbers, by their labels. The size comes first."""
    found = {size_axis(mice.dataset).label: mice.volume}
    if mice.dataset.measure != "body weight":
        unit = mice.dataset.units.get("body_weight")
        found[f"Weight, {unit}" if unit else "Weight"] = mice.weight
    found |= {name: column for name, column in mice.balanced.items() if column.dtype != object}
    return {name: column for name, column in found.items() if np.isfinite(column).any()}


def moments(values: Array, arm: Array) -> tuple[Array, Array, Array]:
    """Each arm's mean, SD and number."""
    mean, variance, n = sample_moments(
        np.where(arm == np.arange(arm.max() + 1)[:, None], values, np.nan)
    )
    return mean, np.sqrt(variance), n


def estimates(mice: Enrolment, arm: Array, names: Sequence[str]) -> list[Estimate]:
    unit = mice.dataset.units.get("volume", "")
    return [
        Estimate("mean_volume", "allocation", "", name, "", mean, sd / n**0.5, n - 1.0, unit=unit)
        for name, mean, sd, n in zip(names, *moments(mice.volume, arm), strict=True)
    ]


def arms_table(mice: Enrolment, arm: Array, names: Sequence[str]) -> Table:
    members = [arm == place for place in range(len(names))]
    columns: dict[str, Sequence] = {"Arm": names, "Mice": [int(own.sum()) for own in members]}
    for place, (label, values) in enumerate(amounts(mice).items()):
        mean, sd, _ = moments(values, arm)
        columns[label] = mean.tolist()
        if not place:
            columns["SD"] = sd.tolist()
            columns["Range"] = [(values[own].min(), values[own].max()) for own in members]
    if any(mice.cage):
        columns["Cages"] = [len(set(mice.cage[own]) - {""}) for own in members]
    rows = list(zip(*columns.values(), strict=True))
    return of_rows("arms", "The arms", list(columns), rows, "Means at enrolment.")


def kinds_table(mice: Enrolment, arm: Array, names: Sequence[str]) -> Table:
    rows = [
        [f"{name}: {kind}", *np.bincount(arm[(column == kind) & (arm >= 0)], None, len(names))]
        for name, column in {**mice.strata, **mice.balanced}.items()
        if column.dtype == object
        for kind in sorted(set(column[arm >= 0]), key=natural)
    ]
    return Table("kinds", "Mice of each kind", ["", *names], rows)


def balance_chart(mice: Enrolment, arm: Array, names: Sequence[str]) -> Chart:
    control = [names.index(name) for name in plain_controls(names)]
    colours = arm_colours(mice.dataset, names, control[0] if control else None)
    panels, height = [], arm + (positions(arm) % 5 - 2) * 0.07
    for label, values in list(amounts(mice).items())[:3]:
        marks = []
        for row, (mean, colour) in enumerate(zip(moments(values, arm)[0], colours, strict=True)):
            marks.append(Mark("points", values[arm == row], height[arm == row], colour=colour))
            marks.append(Mark("line", [mean] * 2, [row - 0.35, row + 0.35], colour="#000000"))
        panels.append(Panel(marks, x=Axis(label)))
    rows = Axis(categories=tuple(names))
    return Chart("balance", "Balance", panels, y=rows, caption="Each mouse, and its arm's mean.")


def preview(dataset: Dataset) -> Chart:
    mice = prepare(dataset, Options())
    sizes = np.sort(mice.volume[mice.reason == ""])
    marks = [Mark("points", np.arange(len(sizes)) + 1, sizes, colour=0)]
    across, up = Axis("Mice, from the smallest tumour to the largest"), size_axis(dataset, False)
    return Chart("readings", "The mice that can be enrolled", [Panel(marks)], across, up)
