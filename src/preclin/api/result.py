"""A result as users hold it."""

import dataclasses
import html
import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from preclin.core import result as core
from preclin.core.display import Picture, Scale
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.report.stored import estimates_table, plain, to_json

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclasses.dataclass(frozen=True, repr=False)
class Result:
    """The estimates, tables and notes of an analysis. In a notebook it shows its report."""

    record: core.Result

    @property
    def estimates(self) -> "pd.DataFrame":
        """One row for each estimate. An open bound or a missing number is NaN."""
        return _frame(estimates_table(self.record))

    @property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """The other tables, by the name of their sheet or file."""
        return {table.key: _frame(table) for table in self.record.tables}

    @property
    def verdict(self) -> list[core.Finding]:
        """The verdict's lines, each with a `subject`, `headline`, `detail` and `tone`."""
        return list(self.record.verdict)

    @property
    def notes(self) -> list[core.Note]:
        """Warnings and choices, each with a `level`, a stable `code` and its `text`."""
        return list(self.record.notes)

    @property
    def provenance(self) -> dict[str, Any]:
        """The version, options and seed, and the input's name and SHA-256."""
        return dict(self.record.provenance)

    def figure(self, key: str, scale: Scale | None = None) -> "Figure":
        """A new matplotlib figure to restyle and save.

        `key` is the name of its file, such as "means", and `scale` is that of sizes.
        """
        from preclin.report.adjustable import adjustable

        charts = {chart.key: chart for chart in self.record.charts}
        if key not in charts:
            raise InputError(f"There is no figure {key!r}. The figures: {', '.join(charts)}.")
        if scale not in (None, "linear", "log"):
            raise InputError(f"{mention('scale')} needs one of linear, log, not {scale!r}.")
        return adjustable(charts[key].on_scale(scale))

    def to_json(self) -> str:
        """The text of `result.json`."""
        return to_json(self.record)

    def to_html(self) -> str:
        """The report, as one page that needs no other file."""
        from preclin.report.figures import draw_all
        from preclin.report.page import to_html

        return to_html(self.record, draw_all(self.record))

    def save(
        self,
        folder: str | PathLike[str],
        *,
        figures: Picture | Sequence[Picture] | None = None,
        scale: Scale | None = None,
    ) -> Path:
        """Write the report, workbook, JSON, settings and figures, and return the report's path.

        `figures` and `scale` take the place of those that the analysis was given.
        """
        from preclin.report.folder import save

        return save(self.record, Path(folder), figures=figures, scale=scale)

    def __repr__(self) -> str:
        from preclin.report.terminal import to_text

        return to_text(self.record)

    def _repr_html_(self) -> str:
        # A frame keeps the report's style apart from the notebook's.
        style = "width:100%;height:46rem;border:0;background:white"
        page = html.escape(self.to_html())
        return f'<iframe title="Report" sandbox style="{style}" srcdoc="{page}"></iframe>'


def _frame(table: core.Table) -> "pd.DataFrame":
    import pandas as pd

    rows = [[math.nan if cell is None else cell for cell in row] for row in plain(table.rows)]
    return pd.DataFrame(rows, columns=list(table.columns))
