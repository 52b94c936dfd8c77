"""Charts as data. `preclin.report` draws them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from preclin.core.arrays import Array

Numbers = Sequence[float | None] | Array
NEUTRAL = -1  # the colour of a control arm or a guide line


@dataclass(frozen=True)
class Axis:
    """With `categories`, position i is labelled with the i-th; on y they run downward."""

    label: str = ""
    log: bool = False
    limits: tuple[float, float] | None = None
    categories: tuple[str, ...] = ()


@dataclass(frozen=True)
class Mark:
    """One layer of a panel. A NaN or None is a gap.

    ========== ==================================================================
    line, step `x`, `y`; gaps split it, so one mark can hold every animal's curve
    points     `x`, `y`, drawn as `symbol`
    band       `x`, `lower`, `upper`
    bars       `x`, `y`, from zero
    intervals  a forest plot: estimate `x` from `lower` to `upper` in row `y`;
               a missing bound is open, and is drawn as an arrow
    rule       vertical lines at `x`, horizontal lines at `y`
    span       vertical stripes from `lower` to `upper`
    text       `text` at `x`, `y`
    counts     `text` at `x` in a row under the panel, such as animals on study
    ========== ==================================================================

    `colour` is a place in the report's palette. Marks with a `label` enter the legend.
    """

    kind: Literal[
        "line", "step", "points", "band", "bars", "intervals", "rule", "span", "text", "counts"
    ]
    x: Numbers = ()
    y: Numbers = ()
    lower: Numbers = ()
    upper: Numbers = ()
    text: Sequence[str] = ()
    colour: int = NEUTRAL
    label: str = ""
    style: Literal["solid", "faint", "dashed"] = "solid"
    symbol: Literal["dot", "open", "cross", "plus", "triangle", "square"] = "dot"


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
