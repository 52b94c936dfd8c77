"""The items of a report's sections."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from preclin.core.chart import Chart
from preclin.core.result import Estimate, Table


@dataclass(frozen=True)
class Interval:
    """A cell with its 95% bounds. Words such as "not reached" may stand for the estimate."""

    estimate: Any
    lower: float = math.nan
    upper: float = math.nan


def filled(*items: Chart | Table) -> list[Chart | Table]:
    """Without the tables that have no rows, and the charts that have no panels."""
    return [item for item in items if (item.rows if isinstance(item, Table) else item.panels)]


def of_rows(
    key: str,
    title: str,
    columns: Sequence[str],
    rows: Sequence[Sequence[Any]],
    caption: str = "",
    formats: Mapping[str, str] | None = None,
) -> Table:
    """A table whose cells may also be an `Interval`, an `Estimate` or a range (first, last).

    Such a column becomes one for each of its numbers, which the report shows in one cell again.
    """
    spread: list[tuple[str, list[Any]]] = []
    styles, joined, unbounded = dict(formats or {}), {}, {}
    for place, name in enumerate(columns):
        cells = [row[place] for row in rows]
        if any(isinstance(cell, Interval | Estimate) for cell in cells):
            heading, names = f"{name} (95% CI)", [name, f"{name}: lower", f"{name}: upper"]
            held = (c if isinstance(c, Interval | Estimate) else Interval(c) for c in cells)
            parts = [(cell.estimate, cell.lower, cell.upper) for cell in held]
            if ends := [i for i, part in enumerate(parts) if part[1:] == (-math.inf, math.inf)]:
                unbounded[heading] = ends
        elif any(isinstance(cell, tuple) for cell in cells):
            heading, names = name, [f"{name}: from", f"{name}: to"]
            parts = [cell if isinstance(cell, tuple) else (cell, cell) for cell in cells]
        else:
            spread.append((name, cells))
            continue
        joined[heading] = names
        styles |= dict.fromkeys(names, styles.pop(name)) if name in styles else {}
        spread += zip(names, map(list, zip(*parts, strict=True)), strict=True)
    numbers = list(zip(*(cells for _, cells in spread), strict=True))
    headings = [name for name, _ in spread]
    return Table(key, title, headings, numbers, caption, styles, joined, unbounded=unbounded)


def of_columns(key: str, title: str, columns: Mapping[str, Sequence], caption: str = "") -> Table:
    return of_rows(key, title, list(columns), list(zip(*columns.values(), strict=True)), caption)
