"""A figure for users to restyle. Its margins and ranges follow their changes, as the report's do not."""

import io
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text

from preclin.core.chart import Chart
from preclin.report.figures import draw_on, own_style
from preclin.report.layout import WIDTH, Layout

PAD = 0.5  # in letters


class AdjustableFigure(Figure):
    """`counts` are the texts and symbols beneath its panels."""

    counts: list["Count"]

    def tight_layout(self, *, pad: float = PAD, **others: Any) -> None:
        self.set_layout_engine(margins := Margins(pad=pad, **others))
        margins.execute(self)

    def _repr_png_(self) -> bytes:
        """A notebook draws a plain Figure only once pyplot has been used."""
        self.savefig(file := io.BytesIO(), format="png", dpi=130)
        return file.getvalue()


class Margins(TightLayoutEngine):
    """Also leaves room for the legend at the top, and keeps the counts under their axis's label."""

    def execute(self, fig: Any) -> None:
        ours = (one for one in _legends(fig) if one.get_visible() and not one.get_in_layout())
        top = min((one.get_window_extent().y0 / fig.bbox.height for one in ours), default=1)
        options = self.get()
        *others, ceiling = options["rect"] or (0, 0, 1, 1)
        options["rect"] = (*others, min(top, ceiling))
        _place(fig.counts)
        TightLayoutEngine(**options).execute(fig)
        _place(fig.counts)


class Count:
    """A text or symbol, `down` inches under the x axis. It is at a day, or `left` inches along."""

    def __init__(self, artist: Text | Line2D, axes: Axes, layout: Layout) -> None:
        self.artist, self.text = artist, artist.get_text() if isinstance(artist, Text) else ""
        self.x, y = _position(artist)
        self.left = self.x * layout.width if artist.get_transform() is axes.transAxes else None
        self.down = -y * layout.height - layout.counts_top

    def place(self, axes: Any, top: float) -> None:
        dpi, box = axes.figure.dpi, axes.bbox
        x = self.x if self.left is None else self.left * dpi / box.width
        y = (top - self.down * dpi - box.y0) / box.height
        if isinstance(self.artist, Line2D):
            self.artist.set_data([x], [y])
            return
        self.artist.set_position((x, y))
        if self.left is None:
            low, high = axes.get_xbound()
            self.artist.set_text(self.text * bool(low <= x <= high))


def _place(counts: list[Count]) -> None:
    tops: dict[Any, float] = {}
    for count in counts:
        if axes := count.artist.axes:  # unless the user removed it
            if axes not in tops:
                tops[axes] = (axes.xaxis.get_tightbbox() or axes.bbox).y0
            count.place(axes, tops[axes])


def _position(artist: Any) -> Any:
    return artist.get_position() if isinstance(artist, Text) else artist.get_xydata()[0]


def adjustable(chart: Chart) -> Figure:
    with own_style(chart):
        layout = Layout(chart)
        drawn = AdjustableFigure((WIDTH, layout.total), layout=Margins(pad=PAD))
        drawn.counts = [Count(one, one.axes, layout) for one in draw_on(drawn, layout)]
        grid = drawn.add_gridspec(*layout.shape)
        for place, axes in enumerate(drawn.axes):
            axes.set_subplotspec(grid[place])
            _follow_data(axes, layout, place)
        if len(drawn.axes) > 1:
            _share(drawn, layout)
    for legend in _legends(drawn):
        legend.set_in_layout(False)
    return drawn


def _follow_data(axes: Axes, layout: Layout, place: int) -> None:
    """The ranges stay until the user draws more, or changes a scale."""
    artists: list[Any] = [*axes.lines, *axes.collections]
    for artist in artists:  # the report adds them without their extents
        artist.remove()
        axes.add_line(artist) if isinstance(artist, Line2D) else axes.add_collection(artist)
    for scale in (layout.xs[place], layout.ys[place]):
        if not scale.axis.categories:
            getattr(axes, f"set_{scale.side}lim")(scale.limits, auto=not scale.axis.limits)
            axis = getattr(axes, f"{scale.side}axis")
            for tick in (*axis.majorTicks, *axis.minorTicks):
                tick.label1.set_parse_math(True)  # as matplotlib's own log scale needs


def _share(drawn: Figure, layout: Layout) -> None:
    """Only the first of a row shows its numbers, so a new range must be every panel's."""
    first, *others = drawn.axes
    for axes in others:
        if not layout.own_y:
            axes.sharey(first)
        if not layout.own_x:
            axes.sharex(first)
    if not layout.own_x:
        drawn.supxlabel(layout.x_labels[0], size="medium")
        for axes in drawn.axes:
            axes.set_xlabel("")


def _legends(drawn: Figure) -> list[Legend]:
    return [*drawn.legends, *filter(None, (axes.get_legend() for axes in drawn.axes))]
