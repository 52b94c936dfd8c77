import io
import itertools
import pickle
from dataclasses import replace

import matplotlib.style
import numpy as np
import pytest
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from matplotlib.text import Text

import preclin
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.report.figures import _figure, own_style, picture
from preclin.report.marks import GREY, PALETTE

# Machado, Oliveira and Fernandes (2009), on linear RGB.
VISIONS = {
    "usual": np.eye(3),
    "protan": [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.052]],
    "deutan": [[0.3673, 0.8606, -0.228], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
    "tritan": [[1.2555, -0.0767, -0.1788], [-0.0784, 0.9308, 0.1476], [0.0047, 0.6914, 0.3039]],
}


@pytest.fixture(scope="module")
def study():
    return preclin.simulate("growth", animals=4, visits=5)


@pytest.fixture(scope="module")
def result(study):
    return preclin.growth(study)


def test_a_figure_holds_its_data_on_ordinary_axes(result, study):
    (axes,) = result.figure("means").axes
    assert type(axes) is Axes and axes.get_xlabel() == "Day"
    lines = dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
    expected = study[study.group == "Vehicle"].groupby("day").volume.mean()
    np.testing.assert_allclose(lines["Vehicle"].get_xydata(), expected.reset_index())


RESTYLED = {
    "as it comes": lambda drawn, axes: None,
    "log": lambda drawn, axes: axes.set_yscale("log"),
    "tight": lambda drawn, axes: drawn.tight_layout(),
    "small": lambda drawn, axes: drawn.set_size_inches(4.6, 2.4),
    "title": lambda drawn, axes: axes.set_title("My study"),
    "legend": lambda drawn, axes: axes.legend(),
    "first days": lambda drawn, axes: axes.set_xlim(-1, 8),
    "large ticks": lambda drawn, axes: axes.tick_params(labelsize=18),
}


@pytest.mark.parametrize("change", RESTYLED)
def test_a_restyled_figure_keeps_its_texts_apart(result, change):
    drawn = pickle.loads(pickle.dumps(result.figure("means")))
    RESTYLED[change](drawn, drawn.axes[0])
    assert not faults(drawn)
    assert drawn.axes[0].get_position().width > 0.7


def test_ranges_follow_the_data_and_what_the_user_draws(result):
    (axes,), means = result.figure("means").axes, result.tables["means"]["mean"]
    axes.set_yscale("log")
    assert means.min() / 2 < axes.get_ylim()[0] < means.min()
    assert all(label.get_parse_math() for label in axes.get_yticklabels())
    axes.plot([90], [1e5])
    assert axes.get_xlim()[1] > 90 and axes.get_ylim()[1] > 1e5
    (bars,) = result.figure("waterfall").axes
    before = bars.get_ylim()
    bars.autoscale()
    assert bars.get_ylim() == pytest.approx(before, abs=10)


def test_panels_with_one_axis_keep_one_range(result):
    first, *others = result.figure("curves").axes
    first.set_ylim(10, 5000)
    assert {axes.get_ylim() for axes in others} == {(10, 5000)}


def test_a_notebook_shows_a_figure_without_pyplot(result):
    assert imread(io.BytesIO(result.figure("curves")._repr_png_())).std() > 0


def test_ticks_follow_a_range_that_the_user_sets(result):
    (axes,) = result.figure("means").axes
    axes.set_ylim(0, 50_000)
    assert axes.get_yticks().max() == 50_000


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_the_scale_of_sizes_is_the_readers_choice(result, scale):
    assert result.figure("means", scale).axes[0].get_yscale() == scale
    assert result.figure("curves", scale).axes[0].get_yscale() == scale
    assert result.figure("t_over_c", scale).axes[0].get_yscale() == "log"


def test_an_unknown_figure_lists_those_that_there_are(result):
    with pytest.raises(preclin.InputError, match="The figures: means, "):
        result.figure("mean")


@pytest.mark.parametrize("kind", ["svg", "png", "pdf"])
def test_a_users_style_stays_out_of_the_report_and_stays_theirs(result, kind):
    chart = result.record.charts[0]
    plain = picture(chart, kind)
    theirs = {"savefig.bbox": "tight", "text.usetex": True, "figure.autolayout": True}
    with matplotlib.style.context(["dark_background", "ggplot", theirs]):
        before = dict.copy(matplotlib.rcParams)
        assert picture(chart, kind) == plain
        assert dict.copy(matplotlib.rcParams) == before


def test_a_png_has_300_dots_to_the_inch(result):
    assert imread(io.BytesIO(picture(result.record.charts[0], "png"))).shape[1] == 5.2 * 300


@pytest.mark.parametrize("vision", VISIONS)
def test_no_two_of_fifteen_arms_look_alike(vision):
    rgb = np.array([to_rgb(colour) for colour in (GREY, *PALETTE)])
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    to_xyz = [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
    xyz = (linear @ np.transpose(VISIONS[vision])).clip(0, 1) @ np.transpose(to_xyz)
    x, y, z = np.cbrt(np.maximum(xyz / [0.9505, 1, 1.089], 0.008856)).T
    lab = np.c_[116 * y, 500 * (x - y), 200 * (y - z)]
    assert len(lab) == 15
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(lab, 2)) > 15


def figure(chart):
    """As the report has it."""
    with own_style(chart):
        return _figure(chart)


def faults(drawn):
    """The texts that leave the figure or touch another."""
    renderer = FigureCanvasAgg(drawn).get_renderer()
    seen, draw = [], Text.draw
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", lambda text, on: (seen.append(text), draw(text, on)))
        drawn.draw(renderer)
    shown = [t for t in dict.fromkeys(seen) if t.get_visible() and t.get_text().strip()]
    boxes = [(t.get_text(), t.get_window_extent(renderer).padded(-1)) for t in shown]
    outside = [text for text, box in boxes if drawn.bbox.count_contains(box.corners()) < 4]
    pairs = itertools.combinations(boxes, 2)
    return outside + [(a, b) for (a, one), (b, other) in pairs if one.overlaps(other)]


@pytest.mark.parametrize(
    ("arms", "name"),
    [
        (2, "{}"),
        (5, "MK-{} 100 mg/kg BID + ANTI-PD-1 (RMP1-14) 10 mg/kg"),
        (9, "{} MMAE-ADC WWM MAX DOSE"),
        (14, "Arm {}"),
    ],
)
def test_no_text_is_clipped_or_overlaps(arms, name):
    study = preclin.simulate("growth", arms=arms, animals=4, length=70, visits=21, start_volume=1e6,
                             size_limit=2e7, doubling_time=12)  # fmt: skip
    names = {arm: name.format(i) for i, arm in enumerate(study.group.unique())}
    study = study.assign(group=study.group.map(names), body_weight=22 - study.day / 20)
    result = preclin.growth(study, control=name.format(0))
    assert {c.key: found for c in result.record.charts if (found := faults(figure(c)))} == {}


def test_long_names_of_many_columns_stand_upright():
    names = tuple(f"Drug number {i}" for i in range(20))
    tiles = Mark("tiles", np.arange(20), np.zeros(20), text=["PD"] * 20, colour="#000088")
    chart = Chart("map", "", [Panel([tiles])], Axis(categories=names), Axis(categories=("X-1004",)))
    assert not faults(figure(chart))
    assert not faults(figure(replace(chart, panels=chart.panels * 2)))
