"""Sheets of the workbook: one row a mouse, and the readings as Prism takes them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from preclin.core.arrays import Array, positions
from preclin.core.cohort import Cohort
from preclin.core.dataset import Dataset
from preclin.core.result import Table
from preclin.presentation.sections import of_columns
from preclin.presentation.wording import capital
from preclin.tumours.curves import last_reading
from preclin.tumours.mice import Mice

MOST_CELLS = 5  # of a grid, for each reading


def mouse_sheet(mice: Mice, endpoints: Mapping[str, Array]) -> Table:
    columns = {
        "Arm": np.array(mice.arms, dtype=object)[mice.arm],
        "Mouse": mice.name,
        "Ending": mice.ending,
        "First day": mice.day[:, 0],
        "Last day": mice.last_day,
        "First reading": mice.value[:, 0],
        "Last reading": last_reading(mice.value),
        "Last over first": last_reading(mice.relative),
        **endpoints,
    }
    order = np.argsort(mice.arm, kind="stable")
    by_arm = {heading: column[order].tolist() for heading, column in columns.items()}
    return of_columns("mice", "Each mouse's endpoints", by_arm)


def prism_sheet(mice: Mice, key: str, title: str, curves: Array) -> Table:
    """The day, then equally many columns for every arm; or a list, if that would be mostly gaps."""
    read, place = np.isfinite(mice.day), positions(mice.arm)
    width = int(place.max()) + 1
    days, row = np.unique(mice.day[read], return_inverse=True)
    if len(days) * len(mice.arms) * width > MOST_CELLS * read.sum():
        caption = "A row for each reading, as few mice share their days."
        return of_columns(key, title, _rows(mice, mice.name, curves, "Value"), caption)
    column = 1 + mice.arm * width + place
    grid = np.full((len(days), 1 + len(mice.arms) * width), np.nan)
    grid[:, 0] = days
    grid[row, column[np.nonzero(read)[0]]] = curves[read]
    headings = ["Day", *(f"{arm}: (empty {i + 1})" for arm in mice.arms for i in range(width))]
    for at, arm, name in zip(column, mice.arm, mice.name, strict=True):
        headings[at] = f"{mice.arms[arm]}: {name}"
    caption = f"Paste into a Prism XY table with {width} replicates in side-by-side subcolumns."
    return Table(key, title, headings, grid.tolist(), caption)


def prism_file(dataset: Dataset, cohort: Cohort) -> Table:
    """Every tumour's analysed readings, as `volumes.pzfx`."""
    names, tumor = dataset["animal"][cohort.row], dataset.text("tumor")[cohort.row]
    if len(names) > cohort.mouse.max() + 1:
        names = names + " (tumour " + np.where(tumor == "", "1", tumor) + ")"
    if max(Counter(zip(cohort.arm, names, strict=True)).values()) > 1:  # tags were used again
        names = dataset.text("experiment")[cohort.row] + " " + names
    unit = dataset.units.get("volume")
    rows = _rows(cohort, names, cohort.value, capital(dataset.measure) + f" ({unit})" * bool(unit))
    return replace(of_columns("volumes", "The readings that were analysed", rows), file="pzfx")


def _rows(curves: Mice | Cohort, names: Array, values: Array, heading: str) -> dict[str, list]:
    order = np.argsort(curves.arm, kind="stable")
    place, visit = np.nonzero(np.isfinite(curves.day[order]))
    curve = order[place]
    arms = np.array(curves.arms, dtype=object)[curves.arm[curve]]
    columns = arms, names[curve], curves.day[curve, visit], values[curve, visit]
    return {h: c.tolist() for h, c in zip(("Arm", "Mouse", "Day", heading), columns, strict=True)}
