"""The range and the ticks of a chart's axis."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from preclin.core.arrays import Array
from preclin.core.chart import Axis, Numbers, Panel
from preclin.presentation.wording import number

LABEL_WIDTH = 34  # letters in one line of a category's label


@dataclass(frozen=True)
class AxisScale:
    axis: Axis
    limits: tuple[float, float]
    ticks: list[float]
    labels: list[str]

    @classmethod
    def of(cls, axis: Axis, panels: Sequence[Panel], side: str, ticks: int) -> "AxisScale":
        """The scale that shows these panels' marks along `side`, "x" or "y"."""
        if axis.categories:
            last = len(axis.categories) - 1
            limits = (-0.6, last + 0.6) if side == "x" else (last + 0.6, -0.6)
            labels = [wrap(name, LABEL_WIDTH if side == "y" else 16) for name in axis.categories]
            return cls(axis, limits, list(range(last + 1)), labels)
        values = _values(panels, side)
        values = np.log10(values[values > 0]) if axis.log else values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if values.size else (0.0, 1.0)
        margin = 0.05 * (high - low) or 0.5
        counts = side == "y" and any(m.kind == "counts" for p in panels for m in p.marks)
        low, high = low - margin * (3 if counts else 1), high + margin
        given = axis.limits if axis.limits and axis.limits[0] != axis.limits[1] else None
        low, high = given or ((10**low, 10**high) if axis.log else (low, high))
        places = _log_ticks(low, high, ticks) if axis.log else _linear_ticks(low, high, ticks)
        return cls(axis, (low, high), places, [number(place, 6) for place in places])

    def share(self, values: Numbers) -> Array:
        """How far along the axis each value lies. On a log axis 0 lies far off its lower end."""
        array = floats(values)
        places = np.append(self.limits, array)
        if self.axis.log:
            places = np.log(np.maximum(places, min(self.limits) * 1e-9))
        shares = (places[2:] - places[0]) / (places[1] - places[0])
        return shares.reshape(array.shape)


def floats(values: Numbers) -> Array:
    array = np.array(values, dtype=float)
    return np.where(np.isfinite(array), array, np.nan)


def wrap(text: str, width: int, lines: int = 3) -> str:
    """Break a name over lines. One that is too long loses its middle, as names differ at the end."""
    room = (width - 2) * lines
    if len(text) > room:
        text = text[: room // 2] + "…" + text[-(room // 2 - 1) :]
    return textwrap.fill(text, width)


def _values(panels: Sequence[Panel], side: str) -> Array:
    parts = [np.empty(0)]
    for mark in (mark for panel in panels for mark in panel.marks):
        parts.append(floats(getattr(mark, side)))
        if (mark.kind == "band") == (side == "y"):
            parts += [floats(mark.lower), floats(mark.upper)]
        if mark.kind == "bars" and side == "y":
            parts.append(np.zeros(1))
    return np.concatenate(parts)


def _linear_ticks(low: float, high: float, most: int) -> list[float]:
    places = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high)
    places = [float(f"{p:.10g}") if abs(p) > 1e-9 * abs(high - low) else 0.0 for p in places]
    return [place for place in places if min(low, high) <= place <= max(low, high)]


def _log_ticks(low: float, high: float, most: int) -> list[float]:
    if high / low < 6:
        return _linear_ticks(low, high, most)
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high))
    for steps in ((1, 2, 5), (1, 3), (1,)):
        places = [p for p in np.outer(decades, steps).ravel().tolist() if low <= p <= high]
        if len(places) <= most + 1:
            break
    return places[:: -(-len(places) // (most + 1))]
