"""A chart as SVG with real text. Margins are worked out here, as automatic layout doubles the time."""

import io
import math
import threading
import warnings
from typing import Any

import matplotlib
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from preclin.core.chart import Chart
from preclin.core.result import Result
from preclin.report.frame import Frame, write
from preclin.report.marks import draw_mark, legend_key
from preclin.report.scales import AxisScale, wrap

# Lengths are in inches.
WIDTH = 9.6
LETTER = 0.073
LINE = 0.16
STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # an arm may be named $x$
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "font.size": 9,
}
_STYLE_LOCK = threading.Lock()  # matplotlib's settings are global


def draw_all(result: Result) -> dict[str, str]:
    return {chart.key: draw(chart) for chart in result.charts}


def draw(chart: Chart) -> str:
    svg = io.StringIO()
    style = {**STYLE, "svg.hashsalt": chart.key}
    with _STYLE_LOCK, matplotlib.rc_context(style), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        FigureCanvasSVG(_figure(chart)).print_svg(svg, metadata=blank)
    return svg.getvalue()


def _figure(chart: Chart) -> Figure:
    count = max(len(chart.panels), 1)
    rows = math.ceil(count / (3 if any(panel.y for panel in chart.panels) else 5))
    columns = math.ceil(count / rows)
    xs = _scales(chart, "x", {1: 10, 2: 7, 3: 5}.get(columns, 4))
    ys = _scales(chart, "y", 6)
    own_x, own_y = (any(getattr(panel, side) for panel in chart.panels) for side in "xy")

    left = 0.25 + max((_width(y.labels) + (0.25 if y.axis.label else 0) for y in ys), default=0)
    between = left + 0.1 if own_y else 0.3 if own_x else 0.14
    width = (WIDTH - left - 0.2 - between * (columns - 1)) / columns
    height = max((_height(y, columns) for y in ys), default=2)
    titles = [wrap(panel.title, int(width / LETTER)) for panel in chart.panels]
    above = 0.12 + LINE * _lines(titles)
    ticks = 0.08 + LINE * _lines([label for x in xs for label in x.labels])
    below = ticks + 0.17 * own_x
    keys = {m.label: m for panel in chart.panels for m in panel.marks if m.label}
    labels = [wrap(label, 50, lines=1) for label in keys]
    fits = sum(_width([label]) + 0.6 for label in labels) < WIDTH
    per_line = max(len(labels) if fits else int(WIDTH / (_width(labels) + 0.6)), 1)
    legend = 0.21 * math.ceil(len(keys) / per_line) + 0.05
    total = legend + rows * (above + height + below) + 0.18 * (not own_x) + 0.06

    figure = Figure((WIDTH, total))
    for place, (panel, x, y, title) in enumerate(zip(chart.panels, xs, ys, titles, strict=True)):
        row, column = divmod(place, columns)
        bottom = total - legend - (row + 1) * (above + height) - row * below
        start = left + column * (width + between)
        frame = Frame(figure, Bbox.from_bounds(start, bottom, width, height), x, y)
        frame.outline(label_y=own_y or column == 0)
        write(figure, start, bottom + height + 0.06, title, va="bottom")
        if own_x:
            label = wrap(x.axis.label, int((width + between) / LETTER), lines=1)
            write(figure, start + width / 2, bottom - below, label, ha="center")
        if own_y or column == 0:
            label = wrap(y.axis.label, int((height + above + below) / LETTER), lines=2)
            middle = start - left + 0.17, bottom + height / 2
            write(figure, *middle, label, rotation=90, ha="center", va="center")
        for mark in panel.marks:
            draw_mark(frame, mark)
    if not own_x:
        write(figure, (left + WIDTH - 0.2) / 2, 0.08, chart.x.label, ha="center")
    if keys:
        handles = [legend_key(mark) for mark in keys.values()]
        figure.legend(handles, labels, loc="upper center", ncols=per_line, frameon=False)
    return figure


def _scales(chart: Chart, side: str, ticks: int) -> list[AxisScale]:
    sharing = [panel for panel in chart.panels if not getattr(panel, side)]
    shared = AxisScale.of(getattr(chart, side), sharing, side, ticks)
    return [
        AxisScale.of(own, [panel], side, ticks) if (own := getattr(panel, side)) else shared
        for panel in chart.panels
    ]


def _height(y: AxisScale, columns: int) -> float:
    if y.axis.categories:
        return (len(y.labels) + 0.2) * (0.12 + LINE * _lines(y.labels))
    return {1: 3.0, 2: 2.7, 3: 2.3}.get(columns, 2.0)


def _width(labels: list[str]) -> float:
    return LETTER * max((len(line) for label in labels for line in label.split("\n")), default=0)


def _lines(labels: list[str]) -> int:
    return max((label.count("\n") + 1 for label in labels if label), default=0)
