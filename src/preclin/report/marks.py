"""How each kind of mark is drawn on a panel's Axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from preclin.core.arrays import Array
from preclin.core.chart import NEUTRAL, Chart, Colour, Mark
from preclin.report.scales import floats

GREY = "#4d5560"
# Okabe and Ito's six; then eight that lie as far from those and each other as the six do, in CIELAB
# and with each kind of colour blindness as Machado et al. (2009) simulate it.
PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#550055"),
    *("#AACCAA", "#CC1133", "#AA77FF", "#000088", "#CCAA66", "#550011", "#2244AA"),
)
SYMBOLS = {"dot": "o", "open": "o", "cross": "x", "plus": "+", "triangle": "^", "square": "s"}
SHAPES = (
    "os^Dv<>p*hPdH"  # of arms. Not as many as the colours, so that a pair recurs only after 182
)
DASHES: tuple[Any, ...] = ("-", (0, (5, 1.5)), (0, (1.5, 1.2)))  # of arms' steps, seven to each


def colour(chosen: Colour) -> str:
    if isinstance(chosen, str):
        return chosen
    return GREY if chosen == NEUTRAL else PALETTE[chosen % len(PALETTE)]


@dataclass(frozen=True)
class Pen:
    """Draws the marks of one chart, whose `arms` are known by their colours."""

    arms: list[Colour]

    @classmethod
    def of(cls, chart: Chart) -> "Pen":
        marks = (mark for panel in chart.panels for mark in panel.marks if mark.symbol == "arm")
        return cls(list(dict.fromkeys(mark.colour for mark in marks)))

    def line_style(self, mark: Mark) -> dict[str, Any]:
        width, alpha = {"solid": (1.6, 1), "faint": (0.7, 0.45), "dashed": (1.2, 1)}[mark.style]
        dashes: Any = (0, (4, 2.5)) if mark.style == "dashed" else "-"
        style = {"color": colour(mark.colour), "linewidth": width, "alpha": alpha}
        if mark.symbol == "arm" and mark.kind == "step":
            dashes = DASHES[self.arms.index(mark.colour) // 7 % len(DASHES)]
        elif mark.symbol == "arm" and mark.style == "solid":
            style |= {"marker": self.shape(mark), "markersize": 4.2, "markeredgewidth": 0.4}
        return {**style, "linestyle": dashes}

    def shape(self, mark: Mark) -> str:
        return SYMBOLS.get(mark.symbol) or SHAPES[self.arms.index(mark.colour) % len(SHAPES)]

    def point_style(self, mark: Mark) -> dict[str, Any]:
        faint = mark.style == "faint"
        return {
            "color": colour(mark.colour),
            "linestyle": "",
            "marker": "|" if mark.kind == "rug" else self.shape(mark),
            "markersize": 3 if faint else 4.6,
            "markeredgewidth": 0 if faint and mark.symbol == "dot" else 1,
            "markerfacecolor": "white" if mark.symbol == "open" else colour(mark.colour),
            "alpha": 0.45 if faint else 1,
        }

    def legend_key(self, mark: Mark) -> Line2D | Patch:
        if mark.kind in ("band", "span", "bars", "tiles"):
            alpha = 0.2 if mark.kind in ("band", "span") else 1
            return Patch(color=colour(mark.colour), alpha=alpha, linewidth=0)
        dotted = mark.kind in ("points", "intervals", "rug")
        return Line2D([], [], **(self.point_style if dotted else self.line_style)(mark))

    def draw(self, axes: Axes, mark: Mark) -> None:
        x, y, lower, upper = map(floats, (mark.x, mark.y, mark.lower, mark.upper))
        ink, named = colour(mark.colour), {"label": mark.label}
        across, up = axes.get_yaxis_transform(), axes.get_xaxis_transform()
        match mark.kind:
            case "line" | "step":
                steps = "steps-post" if mark.kind == "step" else "default"
                _line(axes, x, y, drawstyle=steps, **named, **self.line_style(mark))
            case "points":
                _line(axes, x, y, zorder=3, **named, **self.point_style(mark))
            case "band":
                _band(axes, x, lower, upper, facecolor=ink, alpha=0.2, **named)
            case "bars":
                _bars(axes, x, y, facecolor=ink, **named)
            case "errors":
                style = {"marker": "_", "markersize": 4, "markeredgewidth": 0.8, "linewidth": 0.8}
                _line(axes, _strokes(x, x), _strokes(lower, upper), color=ink, **style)
            case "tiles":
                left, low = 0.47 * np.array([[-1, -1, 1, 1], [-1, 1, 1, -1]])
                _polygons(axes, x[:, None] + left, y[:, None] + low, facecolor=ink, **named)
                dark = np.dot(to_rgb(ink), [0.3, 0.6, 0.1]) < 0.55
                _texts(axes, x, y, mark, color="white" if dark else "black", size=7)
            case "intervals":
                self._intervals(axes, mark, x, y, lower, upper)
            case "rule":
                style = {**self.line_style(mark), "linewidth": 0.8, "zorder": 1}
                if x.size:
                    _line(axes, _strokes(x, x), _strokes(0 * x, 0 * x + 1), transform=up, **style)
                if y.size:
                    ends = _strokes(0 * y, 0 * y + 1)
                    _line(axes, ends, _strokes(y, y), transform=across, **style)
            case "span":
                sides, ends = (
                    np.c_[lower, lower, upper, upper],
                    np.tile([0, 1, 1, 0], (len(lower), 1)),
                )
                _polygons(axes, sides, ends, transform=up, facecolor=ink, alpha=0.08, zorder=0)
            case "rug":
                _line(axes, x, 0 * x + 0.982, transform=up, **named, **self.point_style(mark))
            case "text":
                _texts(axes, x, y, mark, color=ink, size=8)
            case "counts" if not mark.label:
                _texts(axes, x, 0 * x + 0.06, mark, transform=up, color=GREY, size=7)

    def counts_row(self, axes: Axes, mark: Mark, height: float, key_at: float) -> None:
        """Beneath a panel, after its arm's symbol. The places are shares of the panel's sides."""
        x = floats(mark.x)
        _texts(axes, x, 0 * x + height, mark, transform=axes.get_xaxis_transform(), size=7.5)
        style = {**self.point_style(mark), "transform": axes.transAxes, "clip_on": False}
        _line(axes, [key_at], [height], **style)

    def _intervals(
        self, axes: Axes, mark: Mark, x: Array, y: Array, lower: Array, upper: Array
    ) -> None:
        left, right = axes.get_xlim()
        known = np.isfinite(x) | np.isfinite(lower) | np.isfinite(upper)
        x, y, lower, upper = (a[known] for a in (x, y, np.fmax(lower, left), np.fmin(upper, right)))
        style = {**self.line_style(mark), "marker": "", "solid_capstyle": "butt"}
        _line(axes, _strokes(lower, upper), _strokes(y, y), **style)
        for ends, edge, arrow in ((lower, left, "<"), (upper, right, ">")):
            if (beyond := ends == edge).any():
                style = {"color": colour(mark.colour), "markersize": 5, "linestyle": ""}
                _line(axes, ends[beyond], y[beyond], clip_on=False, marker=arrow, **style)
        _line(axes, x, y, zorder=3, label=mark.label, **self.point_style(mark))


def _line(axes: Axes, x: Any, y: Any, **style: Any) -> None:
    # The limits are set already, so `add_line` would only spend time in finding them again.
    axes.add_artist(Line2D(x, y, **style))


def _strokes(starts: Array, ends: Array) -> Array:
    return np.column_stack([starts, ends, np.full(len(starts), np.nan)]).ravel()


def _polygons(axes: Axes, x: Any, y: Any, **style: Any) -> None:
    corners = [np.column_stack(outline) for outline in zip(x, y, strict=True)]
    axes.add_collection(PolyCollection(corners, linewidth=0, **style), autolim=False)


def _texts(axes: Axes, x: Array, y: Array, mark: Mark, **style: Any) -> None:
    for left, height, text in zip(x, y, mark.text, strict=False):
        if text and np.isfinite(left + height):
            axes.text(left, height, text, ha="center", va="center_baseline", **style)


def _band(axes: Axes, x: Array, lower: Array, upper: Array, **style: Any) -> None:
    known = np.flatnonzero(np.isfinite(x + lower + upper))
    runs = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if known.size else []
    across = [np.r_[x[run], x[run[::-1]]] for run in runs]
    _polygons(axes, across, [np.r_[lower[run], upper[run[::-1]]] for run in runs], **style)


def _bars(axes: Axes, x: Array, y: Array, **style: Any) -> None:
    half = 0.42 * (np.diff(np.unique(x)).min() if len(np.unique(x)) > 1 else 1)
    half = min(half, 0.42) if (x == np.round(x)).all() else half
    x, y = x[np.isfinite(y), None], y[np.isfinite(y), None]
    _polygons(axes, x + half * np.array([-1, -1, 1, 1]), y * [0, 1, 1, 0], **style)
