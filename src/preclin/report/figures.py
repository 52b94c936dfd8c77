"""A chart as a matplotlib figure on ordinary Axes, and as SVG, PNG or PDF."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from preclin.core.chart import Chart
from preclin.core.result import Result
from preclin.report.layout import COUNTS_ROW, WIDTH, Layout, counted_beneath, width_of
from preclin.report.marks import GREY, Pen

# DejaVu comes with matplotlib. The others have the Chinese, Japanese and Korean that it lacks.
FONTS = (
    *("DejaVu Sans", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Arial Unicode MS"),
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Micro Hei", "Droid Sans Fallback"),
)
STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # so that the text can be edited
    "text.parse_math": False,  # an arm may be named $x$
    "font.size": 8.5,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.titlepad": 4,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.facecolor": "none",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.borderaxespad": 0,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.7,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.4,
    **{
        f"{side}tick.{key}": value
        for side in "xy"
        for key, value in (("color", GREY), ("labelsize", 8))
    },
    **{f"{side}tick.major.{key}": 2.8 for side in "xy" for key in ("size", "pad")},
}
METADATA = {  # none that changes from run to run
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
    "pdf": {"CreationDate": None},
    "png": {},
}
_STYLE_LOCK = threading.Lock()  # matplotlib's settings are global


def draw_all(result: Result) -> dict[str, str]:
    return {chart.key: draw(chart) for chart in result.charts}


def draw(chart: Chart) -> str:
    return picture(chart, "svg").decode()


def picture(chart: Chart, kind: str) -> bytes:
    """A file of one of the kinds in `METADATA`."""
    file = io.BytesIO()
    with own_style(chart):
        _figure(chart).savefig(file, format=kind, dpi=300, metadata=METADATA[kind])
    return file.getvalue()


@cache
def _settings() -> dict[str, Any]:
    """Every setting, so that nothing of the user's own style is left."""
    defaults: Any = matplotlib.rcParamsDefault
    usual = {key: defaults[key] for key in defaults if key != "backend"}
    installed = {font.name for font in fontManager.ttflist}
    return {**usual, **STYLE, "font.family": [font for font in FONTS if font in installed]}


@contextmanager
def own_style(chart: Chart) -> Iterator[None]:
    with _STYLE_LOCK, warnings.catch_warnings():
        # A browser draws the text with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        held: Any = matplotlib.rcParams
        style: Any = {key: value for key, value in _settings().items() if held[key] != value}
        with matplotlib.rc_context({**style, "svg.hashsalt": chart.key}):
            yield


def _figure(chart: Chart) -> Figure:
    layout = Layout(chart)
    drawn = Figure((WIDTH, layout.total))
    draw_on(drawn, layout)
    for axes in drawn.axes:  # a label with a set place is not measured again
        axes.yaxis.set_label_coords(-layout.y_ticks / layout.width, 0.5)
        middle = axes.xaxis.label.get_position()[0]
        axes.xaxis.set_label_coords(middle, -layout.x_ticks / layout.height)
    return drawn


def draw_on(drawn: Figure, layout: Layout) -> list[Any]:
    """Draws the panels and the legend, and returns the artists of the counts beneath them."""
    chart, pen, counts = layout.chart, Pen.of(layout.chart), []
    for place, panel in enumerate(chart.panels):
        axes = drawn.add_axes(layout.box(place))
        _frame(axes, layout, place)
        for mark in panel.marks:
            pen.draw(axes, mark)
        texts, lines = len(axes.texts), len(axes.lines)
        _counts(axes, layout, place, pen)
        counts += [*axes.texts[texts:], *axes.lines[lines:]]
    if layout.keys:
        labels, columns = layout.legend
        keys = [*map(pen.legend_key, layout.keys.values())]
        # A lone panel owns its legend, so that `axes.legend()` replaces it.
        owner: Any = drawn.axes[0] if len(chart.panels) == 1 else drawn
        top = {"bbox_to_anchor": (0.5, 1), "bbox_transform": drawn.transFigure}
        owner.legend(keys, labels, ncols=columns, loc="upper center", **top)
    return counts


def _frame(axes: Axes, layout: Layout, place: int) -> None:
    """The scales, the title and the labels."""
    (rows, columns), x = layout.shape, layout.xs[place]
    first = layout.own_y or place % columns == 0
    if not first:
        axes.yaxis.set_visible(False)
    if layout.upright(x):
        axes.tick_params("x", labelrotation=90)
    x.apply(axes)
    layout.ys[place].apply(axes)
    axes.set_title(layout.titles[place], y=1)
    axes.set_ylabel(layout.y_labels[place])
    if layout.own_x:
        axes.set_xlabel(layout.x_labels[place])
    elif place == (rows - 1) * columns:
        middle = max(0.5, width_of(layout.x_labels) / 2 / layout.width)
        if len(layout.xs) == rows * columns:
            middle = (columns + (columns - 1) * layout.between / layout.width) / 2
        axes.set_xlabel(layout.x_labels[place], x=middle)


def _counts(axes: Axes, layout: Layout, place: int, pen: Pen) -> None:
    rows, depth = counted_beneath(layout.chart.panels[place]), layout.counts_top
    key_at = -(layout.y_ticks - 0.14) / layout.width
    if rows:
        at = -(layout.left - 0.06) / layout.width, -depth / layout.height
        axes.text(*at, rows[0].label, transform=axes.transAxes, va="bottom", size=7.5, color=GREY)
    for row, mark in enumerate(rows):
        pen.counts_row(axes, mark, -(depth + (row + 0.5) * COUNTS_ROW) / layout.height, key_at)
