"""The report: one HTML file that needs no other, and runs no script."""

import re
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
HALF_WIDTH = 68  # letters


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
    def height(self) -> float:
        """About, in pixels."""
        points = re.search(r'height="([\d.]+)pt"', self.svg[:200])
        return 80 + (1.45 * float(points[1]) if points else 24 * (self.rows + 1))

    @property
    def letters(self) -> int:
        """About how wide a table is, if its headings wrap."""
        texts = ([*column.heading.split(), *column.cells] for column in self.columns)
        return sum(max(map(len, column), default=0) + 2 for column in texts)


def _rows(items: Iterable[Item]) -> list[list[list[Item]]]:
    """Rows of one or two stacks. Charts and narrow tables stand abreast, several beside a tall one."""
    rows: list[list[list[Item]]] = []
    for item in items:
        left, *right = rows[-1] if rows else [[]]
        narrow = bool(left) and max(left[0].letters, item.letters) <= HALF_WIDTH
        if narrow and not right:
            rows[-1].append([item])
        elif narrow and sum(one.height for one in (*right[0], item)) <= 1.2 * left[0].height:
            right[0].append(item)
        else:
            rows.append([[item]])
    return rows


@cache
def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader("preclin.report")
    pages = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return pages.get_template("report.html")


def to_html(result: Result, figures: Mapping[str, str]) -> str:
    items = [[Item.of(item, figures) for item in section.items] for section in result.sections]
    sections = list(zip(result.sections, items, strict=True))
    lead, beside = sections.pop(0) if sections and not sections[0][0].title else (None, [])
    return _template().render(
        result=result,
        lead=lead,
        lead_tables=[[[item]] for item in beside if not item.svg],
        lead_charts=_rows(item for item in beside if item.svg),
        sections=[(section, _rows(items)) for section, items in sections],
        provenance=plain(result.provenance),
    )
