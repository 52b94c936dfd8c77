"""Sheets of the workbook: one row a mouse, and the readings as Prism takes them."""

from collections.abc import Mapping

import numpy as np

from preclin.core.arrays import Array, positions
from preclin.core.result import Table
from preclin.presentation.sections import of_columns
from preclin.tumours.curves import last_reading
from preclin.tumours.mice import Mice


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
    """An XY table: the day, then equally many columns for every arm."""
    read, place = np.isfinite(mice.day), positions(mice.arm)
    width = int(place.max()) + 1
    days, row = np.unique(mice.day[read], return_inverse=True)
    column = 1 + mice.arm * width + place
    grid = np.full((len(days), 1 + len(mice.arms) * width), np.nan)
    grid[:, 0] = days
    grid[row, column[np.nonzero(read)[0]]] = curves[read]
    headings = ["Day", *(f"{arm}: (empty {i + 1})" for arm in mice.arms for i in range(width))]
    for at, arm, name in zip(column, mice.arm, mice.name, strict=True):
        headings[at] = f"{mice.arms[arm]}: {name}"
    caption = f"Paste into a Prism XY table with {width} replicates in side-by-side subcolumns."
    return Table(key, title, headings, grid.tolist(), caption)
