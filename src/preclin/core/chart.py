"""Charts as data. `preclin.report` draws them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from preclin.core.arrays import Array

Numbers = Sequence[float | None] | Array
Colour = int | str  # a place in the report's palette, or "#rrggbb"
NEUTRAL = -1  # the colour of a control arm or a guide line


@dataclass(frozen=True)
class Axis:
    """With `categories`, position i is labelled with the i-th; on y they run downward.

    An axis `of_size` shows tumour sizes, and so is linear or log as its reader chooses.
    """

    label: str = ""
    log: bool = False
    limits: tuple[float, float] | None = None
    categories: tuple[str, ...] = ()
    of_size: bool = False
    ticks: bool = True


@dataclass(frozen=True)
class Mark:
    """One layer of a panel. A NaN or None is a gap.

    ========== ==================================================================
    line, step `x`, `y`; gaps split it, so one mark can hold every animal's curve
    points     `x`, `y`, drawn as `symbol`
    band       `x`, `lower`, `upper`
    bars       `x`, `y`, from zero
    errors     upright error bars at `x`, from `lower` to `upper`
    tiles      the cells `x`, `y` of a heat map, with any `text` in them
    intervals  a forest plot: estimate `x` from `lower` to `upper` in row `y`;
               a missing bound is open, and is drawn as an arrow
    rule       vertical lines at `x`, horizontal lines at `y`
    span       vertical stripes from `lower` to `upper`
    rug        ticks along the top of the panel at `x`, such as dosing days
    text       `text` at `x`, `y`
    counts     `text` at `x` along the foot of the panel, such as animals on study;
               with a `label`, which heads them, each has a row beneath the axis
    ========== ==================================================================

    Marks with a `label` enter the legend. Lines and points of the symbol "arm" take a shape that
    goes with their colour, so that arms differ in more than hue.
    """

    kind: Literal[
        "line", "step", "points", "band", "bars", "errors", "tiles", "intervals", "rule", "span",
        "rug", "text", "counts",
    ]  # fmt: skip
    x: Numbers = ()
    y: Numbers = ()
    lower: Numbers = ()
    upper: Numbers = ()
    text: Sequence[str] = ()
    colour: Colour = NEUTRAL
    label: str = ""
    style: Literal["solid", "faint", "dashed"] = "solid"
    symbol: Literal["dot", "open", "cross", "plus", "triangle", "square", "arm"] = "dot"


@dataclass(frozen=True)
class Panel:
    """A panel shares the chart's axes unless it has its own."""

    marks: Sequence[Mark]
    title: str = ""
    x: Axis | None = None
    y: Axis | None = None


@dataclass(frozen=True)
class Chart:
    key: str  # unique in a result; names the figure's file, so never a user's text
    title: str
    panels: Sequence[Panel]
    x: Axis = Axis()
    y: Axis = Axis()
    caption: str = ""

    def on_scale(self, scale: Literal["linear", "log"] | None) -> "Chart":
        """With its axes of size on the scale that a reader chose."""
        axes = {side: getattr(self, side) for side in "xy" if scale and getattr(self, side).of_size}
        return replace(
            self, **{side: replace(axis, log=scale == "log") for side, axis in axes.items()}
        )
