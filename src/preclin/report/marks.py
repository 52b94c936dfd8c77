"""How each kind of mark is drawn on a panel."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from preclin.core.arrays import Array
from preclin.core.chart import NEUTRAL, Mark
from preclin.report.frame import GREY, Frame, write
from preclin.report.scales import floats

# Okabe and Ito's colours, then Tol's: both sets can be told apart with colour blindness.
PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#882255", "#999933", "#44AA99", "#AA4499", "#117733"),
)
SYMBOLS = {"dot": "o", "open": "o", "cross": "x", "plus": "+", "triangle": "^", "square": "s"}


def colour(mark: Mark) -> str:
    if isinstance(mark.colour, str):
        return mark.colour
    return GREY if mark.colour == NEUTRAL else PALETTE[mark.colour % len(PALETTE)]


def _line_style(mark: Mark) -> dict[str, Any]:
    width, alpha = {"solid": (1.9, 1), "faint": (0.7, 0.45), "dashed": (1.3, 1)}[mark.style]
    dashes = (0, (4, 2.5)) if mark.style == "dashed" else "-"
    return {"color": colour(mark), "linewidth": width, "alpha": alpha, "linestyle": dashes}


def _point_style(mark: Mark) -> dict[str, Any]:
    faint = mark.style == "faint"
    return {
        "color": colour(mark),
        "linestyle": "",
        "marker": SYMBOLS[mark.symbol],
        "markersize": 3 if faint else 5,
        "markeredgewidth": 0 if faint and mark.symbol == "dot" else 1.1,
        "markerfacecolor": "white" if mark.symbol == "open" else colour(mark),
        "alpha": 0.45 if faint else 1,
    }


def legend_key(mark: Mark) -> Line2D | Patch:
    if mark.kind in ("band", "span", "bars"):
        return Patch(color=colour(mark), alpha=1 if mark.kind == "bars" else 0.2, linewidth=0)
    style = _point_style if mark.kind in ("points", "intervals") else _line_style
    return Line2D([], [], **style(mark))


def draw_mark(frame: Frame, mark: Mark) -> None:
    x, y, lower, upper = map(floats, (mark.x, mark.y, mark.lower, mark.upper))
    match mark.kind:
        case "line" | "step":
            steps = "steps-post" if mark.kind == "step" else "default"
            frame.line(x, y, drawstyle=steps, **_line_style(mark))
        case "points":
            frame.line(x, y, zorder=3, **_point_style(mark))
        case "band":
            _band(frame, mark, x, lower, upper)
        case "bars":
            _bars(frame, mark, x, y)
        case "intervals":
            _intervals(frame, mark, x, y, lower, upper)
        case "rule":
            style = {**_line_style(mark), "linewidth": 0.8, "zorder": 1}
            for place in x:
                frame.line([place, place], frame.y.limits, **style)
            for place in y:
                frame.line(frame.x.limits, [place, place], **style)
        case "span":
            across = np.column_stack([lower, lower, upper, upper])
            up = np.tile(np.take(frame.y.limits, [0, 1, 1, 0]), (len(lower), 1))
            frame.polygons(across, up, facecolor=colour(mark), alpha=0.08, zorder=0)
        case "text":
            style = {"color": colour(mark), "ha": "center", "va": "center", "size": 8}
            for left, height, text in zip(*frame.inches(x, y), mark.text, strict=True):
                write(frame.figure, left, height, text, **style)
        case "counts":
            style = {"color": GREY, "ha": "center", "size": 7.5}
            for left, text in zip(frame.inches(x, ())[0], mark.text, strict=True):
                write(frame.figure, left, frame.box.y0 + 0.04, text, **style)


def _band(frame: Frame, mark: Mark, x: Array, lower: Array, upper: Array) -> None:
    known = np.flatnonzero(np.isfinite(x + lower + upper))
    for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if known.size else ():
        outline = np.r_[x[run], x[run[::-1]]], np.r_[lower[run], upper[run[::-1]]]
        frame.polygons(outline[0][None], outline[1][None], facecolor=colour(mark), alpha=0.2)


def _bars(frame: Frame, mark: Mark, x: Array, y: Array) -> None:
    half = 0.42 * (np.diff(np.unique(x)).min() if len(np.unique(x)) > 1 else 1)
    half = min(half, 0.42) if (x == np.round(x)).all() else half
    x, y = x[np.isfinite(y), None], y[np.isfinite(y), None]
    frame.polygons(x + half * np.array([-1, -1, 1, 1]), y * [0, 1, 1, 0], facecolor=colour(mark))


def _intervals(frame: Frame, mark: Mark, x: Array, y: Array, lower: Array, upper: Array) -> None:
    left, right = frame.x.limits
    known = np.isfinite(x) | np.isfinite(lower) | np.isfinite(upper)
    x, y, lower, upper = (a[known] for a in (x, y, np.fmax(lower, left), np.fmin(upper, right)))
    across = np.column_stack([lower, upper, np.full(len(y), np.nan)]).ravel()
    frame.line(across, np.repeat(y, 3), solid_capstyle="butt", **_line_style(mark))
    for ends, edge, arrow in ((lower, left, "<"), (upper, right, ">")):
        if (beyond := ends == edge).any():
            style = {"color": colour(mark), "markersize": 5, "marker": arrow, "linestyle": ""}
            frame.line(ends[beyond], y[beyond], False, **style)
    frame.line(x, y, zorder=3, **_point_style(mark))
