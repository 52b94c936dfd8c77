"""The report: one HTML file that needs no other, and runs no script."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import jinja2

from preclin.core.chart import Chart
from preclin.core.result import Result, Table
from preclin.presentation.wording import paragraph
from preclin.report.cells import Column, shown_columns
from preclin.report.stored import plain

MOST_ROWS = 200
HALF_WIDTH = 76  # letters


@dataclass(frozen=True)
class Item:
    """A chart's SVG, or a table's columns."""

    title: str
    caption: str
    svg: str = ""
    columns: Sequence[Column] = ()

    @classmethod
    def of(cls, item: Chart | Table, figures: Mapping[str, str]) -> "Item":
        if isinstance(item, Chart):
            svg = figures[item.key]
            return cls(item.title, item.caption, svg[svg.index("<svg") :])
        cut = f"The first {MOST_ROWS} of {len(item.rows):,} rows; the workbook has them all."
        caption = paragraph(cut if len(item.rows) > MOST_ROWS else "", item.caption)
        return cls(item.title, caption, columns=shown_columns(item, MOST_ROWS))

    @property
    def rows(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0

    @property
    def letters(self) -> int:
        """About how wide a table is, if its headings wrap."""
        texts = ([*column.heading.split(), *column.cells] for column in self.columns)
        return sum(max(map(len, column), default=0) + 2 for column in texts)


def _rows(items: Iterable[Item]) -> list[list[Item]]:
    """Charts and narrow tables stand two abreast."""
    rows: list[list[Item]] = []
    for item in items:
        if rows and len(rows[-1]) == 1 and max(rows[-1][0].letters, item.letters) <= HALF_WIDTH:
            rows[-1].append(item)
        else:
            rows.append([item])
    return rows


@cache
def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader("preclin.report")
    pages = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return pages.get_template("report.html")


def to_html(result: Result, figures: Mapping[str, str]) -> str:
    sections = []
    for section in result.sections:
        items = [Item.of(item, figures) for item in section.items]
        # Beside the verdict, the tables and the charts each have their own side.
        sides = [items] if section.title else [*([t] for t in items if not t.svg), [c for c in items if c.svg]]
        sections.append((section, [row for side in sides for row in _rows(side)]))
    return _template().render(result=result, sections=sections, provenance=plain(result.provenance))
