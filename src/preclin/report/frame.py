"""One panel's place on a figure.

Artists go straight onto the figure. matplotlib's own axes build and measure many ticks and labels
that a report never shows, which takes several times longer than all the rest of the drawing.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox, TransformedBbox

from preclin.core.arrays import Array
from preclin.report.scales import AxisScale

GREY = "#4d5560"
TICK = 0.045  # inches


@dataclass(frozen=True)
class Frame:
    """`box` is in inches from the figure's lower left; `x` and `y` place data within it."""

    figure: Figure
    box: Bbox
    x: AxisScale
    y: AxisScale

    def inches(self, x: Any, y: Any) -> tuple[Array, Array]:
        box = self.box
        return box.x0 + box.width * self.x.share(x), box.y0 + box.height * self.y.share(y)

    def line(self, x: Any, y: Any, clip: bool = True, **style: Any) -> None:
        self._add(Line2D(*self.inches(x, y), **style), clip)

    def polygons(self, x: Array, y: Array, **style: Any) -> None:
        """With corners along the last axis."""
        corners = np.stack(self.inches(x, y), axis=-1)
        self._add(PolyCollection(list(corners), linewidth=0, **style), clip=True)

    def outline(self, label_y: bool) -> None:
        """The grid, the two axis lines and their ticks."""
        left, bottom = self.box.p0
        across, up = self.inches(self.x.ticks, self.y.ticks)
        strokes = [[(left, self.box.y1), (left, bottom)], [(left, bottom), (self.box.x1, bottom)]]
        strokes += [[(at, bottom), (at, bottom - TICK)] for at in across]
        strokes += [[(left, at), (left - TICK, at)] for at in up if label_y]
        grid = [[(left, at), (self.box.x1, at)] for at in up]
        for lines, colour, order in ((grid, "#eceff2", 0), (strokes, GREY, 2.5)):
            path = np.reshape([[*ends, (np.nan, np.nan)] for ends in lines], (-1, 2))
            self._add(Line2D(*path.T, color=colour, linewidth=0.8, zorder=order), clip=False)
        small = {"color": GREY, "size": 8.5}
        for at, label in zip(across, self.x.labels, strict=True):
            write(self.figure, at, bottom - 2 * TICK, label, ha="center", va="top", **small)
        for at, label in zip(up, self.y.labels if label_y else (), strict=False):
            write(self.figure, left - 2 * TICK, at, label, ha="right", va="center", **small)

    def _add(self, artist: Artist, clip: bool) -> None:
        artist.set_transform(self.figure.dpi_scale_trans)
        if clip:
            artist.set_clip_box(TransformedBbox(self.box, self.figure.dpi_scale_trans))
        self.figure.add_artist(artist)


def write(figure: Figure, left: Any, up: Any, text: str, **style: Any) -> None:
    """Text at a place in inches."""
    if text and np.isfinite(left + up):
        figure.text(left, up, text, transform=figure.dpi_scale_trans, **style)
