"""Where the parts of a figure go. matplotlib's automatic layout would double the time to draw.

Every figure is one column wide: two stand side by side on a screen or a page, and one fills a phone.
Lengths are in inches.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from preclin.core.chart import Chart, Mark, Panel
from preclin.report.scales import AxisScale, letters, wrap

WIDTH = 5.2
LETTER = 0.069
LINE = 0.15
RIGHT = 0.16
COUNTS_ROW = 0.135


def width_of(labels: Iterable[str]) -> float:
    return LETTER * max(
        (letters(line) for label in labels for line in label.split("\n")), default=0
    )


def height_of(labels: Iterable[str]) -> float:
    return LINE * max((label.count("\n") + 1 for label in labels if label), default=0)


def counted_beneath(panel: Panel) -> list[Mark]:
    return [mark for mark in panel.marks if mark.kind == "counts" and mark.label]


@dataclass(frozen=True)
class Layout:
    chart: Chart

    @cached_property
    def own_x(self) -> bool:
        return any(panel.x for panel in self.chart.panels)

    @cached_property
    def own_y(self) -> bool:
        return any(panel.y for panel in self.chart.panels)

    @cached_property
    def shape(self) -> tuple[int, int]:
        count, panels = max(len(self.chart.panels), 1), self.chart.panels
        most = 2 if self.own_y or self.chart.y.categories or count == 4 else 3
        if any(len((panel.x or self.chart.x).categories) > 6 for panel in panels):
            most = 1
        rows = math.ceil(count / most)
        return rows, math.ceil(count / rows)

    @cached_property
    def ys(self) -> list[AxisScale]:
        return self._scales("y", 6 if self.shape[1] == 1 else 5, 26 if self.shape[1] == 1 else 20)

    @cached_property
    def xs(self) -> list[AxisScale]:
        scales = self._scales("x", max(int(self.width / 0.42), 3), 0)
        return [self._fitted(x) for x in scales]

    def _scales(self, side: str, ticks: int, room: int) -> list[AxisScale]:
        def scale(owner: Chart | Panel, panels: list[Panel]) -> AxisScale:
            axis = getattr(owner, side)
            return AxisScale.of(axis, panels, side, room if axis.categories else ticks)

        panels = self.chart.panels
        shared = scale(self.chart, [panel for panel in panels if not getattr(panel, side)])
        return [scale(panel, [panel]) if getattr(panel, side) else shared for panel in panels]

    def _fitted(self, x: AxisScale) -> AxisScale:
        """With labels that do not touch."""
        if names := x.axis.categories:
            return replace(x, most=30 if self.upright(x) else int(self.width / len(names) / LETTER))
        while x.most > 1 and len(x.labels) * (width_of(x.labels) + 0.09) > self.width:
            x = replace(x, most=x.most - 1)
        return x

    def upright(self, x: AxisScale) -> bool:
        """Whether the names of categories are too long to lie side by side."""
        words = [word for name in x.axis.categories for word in name.split()]
        return len(x.axis.categories) * (width_of(words) + 0.04) > self.width

    @cached_property
    def y_labels(self) -> list[str]:
        return [wrap(y.axis.label, int((self.height + 0.2) / LETTER), lines=3) for y in self.ys]

    @cached_property
    def y_ticks(self) -> float:
        return 0.12 + max((width_of(y.labels) for y in self.ys), default=0)

    @cached_property
    def left(self) -> float:
        return self.y_ticks + height_of(self.y_labels) + 0.08

    @cached_property
    def between(self) -> float:
        return self.left + 0.06 if self.own_y else 0.2

    @cached_property
    def width(self) -> float:
        columns = self.shape[1]
        return (WIDTH - self.left - RIGHT - self.between * (columns - 1)) / columns

    @cached_property
    def height(self) -> float:
        rows, columns = self.shape
        usual = {1: 2.1, 2: 1.45 if rows > 1 else 1.9}.get(columns, 1.2 if rows > 1 else 1.6)
        tiled = any(mark.kind == "tiles" for panel in self.chart.panels for mark in panel.marks)
        heights = [
            (len(y.labels) + 0.2) * (height_of(y.labels) + (0.01 if tiled else 0.1))
            if y.axis.categories
            else usual
            for y in self.ys
        ]
        return max(heights, default=usual)

    @cached_property
    def titles(self) -> list[str]:
        room = int((self.width + 0.1) / LETTER)
        return [wrap(panel.title, room) for panel in self.chart.panels]

    @cached_property
    def x_labels(self) -> list[str]:
        """A shared one stands once, under the middle of the last row."""
        room = self.width + 0.15 if self.own_x else WIDTH - self.left
        return [wrap(x.axis.label, int(room / LETTER), lines=3) for x in self.xs]

    @cached_property
    def x_ticks(self) -> float:
        sizes = ((width_of if self.upright(x) else height_of)(x.labels) for x in self.xs)
        return 0.1 + max(sizes, default=0)

    @cached_property
    def keys(self) -> dict[str, Mark]:
        marks = (mark for panel in self.chart.panels for mark in panel.marks)
        return {mark.label: mark for mark in marks if mark.label and mark.kind != "counts"}

    @cached_property
    def legend(self) -> tuple[list[str], int]:
        """The labels, and the most columns that they fit in."""
        labels = [wrap(label, 62, lines=1) for label in self.keys]
        for rows in range(1, len(labels) + 1):
            columns = math.ceil(len(labels) / rows)
            # matplotlib fills the columns in turn, and the first take any that are left over.
            ends = [
                (len(labels) // columns) * i + min(i, len(labels) % columns)
                for i in range(columns + 1)
            ]
            widths = (width_of(labels[a:b]) * 0.94 + 0.42 for a, b in pairwise(ends))
            if sum(widths) < WIDTH:
                return labels, columns
        return labels, 1

    @cached_property
    def counts(self) -> float:
        rows = max((len(counted_beneath(panel)) for panel in self.chart.panels), default=0)
        return COUNTS_ROW * rows + 0.04 * (rows > 0)

    @cached_property
    def counts_top(self) -> float:
        return self.x_ticks + max(height_of(self.x_labels), LINE) + 0.03

    @cached_property
    def below(self) -> float:
        own = self.own_x or self.counts
        return self.x_ticks + (height_of(self.x_labels) + 0.03 if own else 0) + self.counts

    @cached_property
    def tops(self) -> list[float]:
        """Of each row of panels, down from the figure's top."""
        (labels, per_row), (rows, columns) = self.legend, self.shape
        top, tops = 0.175 * math.ceil(len(labels) / per_row) + 0.04, []
        for row in range(rows):
            tops.append(top + 0.08 + height_of(self.titles[row * columns : (row + 1) * columns]))
            top = tops[-1] + self.height + self.below
        return tops

    @cached_property
    def total(self) -> float:
        under = self.x_ticks + height_of(self.x_labels) + 0.03 + self.counts
        return self.tops[-1] + self.height + under + 0.03

    def box(self, place: int) -> tuple[float, float, float, float]:
        """A panel's left, bottom, width and height, as shares of the figure."""
        row, column = divmod(place, self.shape[1])
        left = self.left + column * (self.width + self.between)
        bottom = self.total - self.tops[row] - self.height
        return left / WIDTH, bottom / self.total, self.width / WIDTH, self.height / self.total
