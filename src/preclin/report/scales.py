"""The range and the ticks of a chart's axis."""

import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes

from preclin.core.arrays import Array
from preclin.core.chart import Axis, Numbers, Panel
from preclin.presentation.wording import number


class RoundTicks(ticker.Locator):
    """At round numbers. It follows its axis, whose range or scale a user may change later."""

    def __init__(self, most: int, log: bool) -> None:
        self.most, self.log = most, log

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        places: Any = np.array(self.tick_values(*self.axis.get_view_interval()))
        return places

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        low, high = sorted((vmin, vmax))
        places = self._decades(low, high) if self.log and high > 6 * low else self._even(low, high)
        return [place for place in places if low <= place <= high]

    def _even(self, low: float, high: float) -> list[float]:
        places = ticker.MaxNLocator(self.most, steps=[1, 2, 5, 10]).tick_values(low, high)
        return [float(f"{p:.10g}") if abs(p) > 1e-9 * (high - low) else 0.0 for p in places]

    def _decades(self, low: float, high: float) -> list[float]:
        decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high))
        for steps in ((1, 2, 5), (1, 3), (1,)):
            places = [p for p in np.outer(decades, steps).ravel().tolist() if low <= p <= high]
            if len(places) <= self.most + 1:
                break
        return places[:: -(-len(places) // (self.most + 1))]


def _tick_label(value: float, _: int | None = None) -> str:
    return number(value, 6)


@dataclass(frozen=True)
class AxisScale:
    """`side` is "x" or "y". `most` counts the ticks, or the letters in a line of a category."""

    axis: Axis
    side: str
    limits: tuple[float, float]
    most: int

    @classmethod
    def of(cls, axis: Axis, panels: Sequence[Panel], side: str, most: int) -> "AxisScale":
        """The scale that shows these panels' marks."""
        if axis.categories:
            last = len(axis.categories) - 1
            return cls(axis, side, (-0.6, last + 0.6) if side == "x" else (last + 0.6, -0.6), most)
        values = _values(panels, side)
        values = np.log10(values[values > 0]) if axis.log else values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if values.size else (0.0, 1.0)
        margin = 0.05 * (high - low) or 0.5
        if axis.of_size and not axis.log:
            low = min(low, 0)
        marks = [mark for panel in panels for mark in panel.marks if side == "y"]
        counts = any(mark.kind == "counts" and not mark.label for mark in marks)
        low, high = low - margin * (4 if counts else 1), high + margin
        given = axis.limits if axis.limits and axis.limits[0] != axis.limits[1] else None
        return cls(axis, side, given or ((10**low, 10**high) if axis.log else (low, high)), most)

    @cached_property
    def labels(self) -> list[str]:
        if self.axis.categories:
            return [wrap(name, self.most) for name in self.axis.categories]
        places = (
            RoundTicks(self.most, self.axis.log).tick_values(*self.limits)
            if self.axis.ticks
            else []
        )
        return [*map(_tick_label, places)]

    def apply(self, axes: Axes) -> None:
        axis = getattr(axes, f"{self.side}axis")
        if self.axis.log:
            getattr(axes, f"set_{self.side}scale")("log")
            axis.set_minor_locator(ticker.NullLocator())
        if self.axis.categories or not self.axis.ticks:
            axis.set_ticks(range(len(self.labels)), self.labels)
        else:
            axis.set_major_locator(RoundTicks(self.most, self.axis.log))
            axis.set_major_formatter(ticker.FuncFormatter(_tick_label))
        getattr(axes, f"set_{self.side}lim")(self.limits)


def floats(values: Numbers) -> Array:
    array = np.array(values, dtype=float)
    return np.where(np.isfinite(array), array, np.nan)


def letters(text: str) -> float:
    """Its width, in ordinary letters."""
    wide = (unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + 0.15 * sum(map(str.isupper, text)) + 0.75 * sum(wide)


def wrap(text: str, width: int, lines: int = 3) -> str:
    """Break a name over lines. One that is too long loses its middle, as names differ at the end."""
    width = int(width * len(text) / (letters(text) or 1))
    room = max(width * lines - 2 * (lines - 1), 4)
    if len(text) > room:
        text = text[: room // 2] + "…" + text[-(room // 2 - 1) :]
    return textwrap.fill(text, max(width, 4))


def _values(panels: Sequence[Panel], side: str) -> Array:
    parts = [np.empty(0)]
    for mark in (mark for panel in panels for mark in panel.marks if mark.kind != "rug"):
        parts.append(floats(getattr(mark, side)))
        if (mark.kind in ("band", "errors")) == (side == "y"):
            parts += [floats(mark.lower), floats(mark.upper)]
        if mark.kind == "bars" and side == "y":
            parts.append(np.zeros(1))
    return np.concatenate(parts)
