"""The items of a report's sections."""

from collections.abc import Mapping, Sequence

from preclin.core.chart import Chart
from preclin.core.result import Table


def filled(*items: Chart | Table) -> list[Chart | Table]:
    """Without the tables that have no rows, and the charts that have no panels."""
    return [item for item in items if (item.rows if isinstance(item, Table) else item.panels)]


def of_columns(key: str, title: str, columns: Mapping[str, Sequence], caption: str = "") -> Table:
    return Table(key, title, list(columns), list(zip(*columns.values(), strict=True)), caption)
