"""The report's charts of effects and readings."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np

from preclin.analyses.competition.estimate.experiments import (
    SLOPE,
    Call,
    Experiment,
    ModelFit,
    direction,
)
from preclin.analyses.competition.estimate.growth_models import CANTELLI
from preclin.analyses.competition.explain.verdict import LABELS, NAMES
from preclin.analyses.competition.options import Options
from preclin.analyses.competition.prepare.mice import Pairs, pair, title
from preclin.core.arrays import Array
from preclin.core.chart import NEUTRAL, Axis, Chart, Mark, Panel
from preclin.core.dataset import Dataset
from preclin.inference.profile import CHI_SQUARE
from preclin.models.populations import DIFFERENCE, STARTS
from preclin.presentation.forest import forest, intervals
from preclin.presentation.waterfall import waterfall
from preclin.presentation.wording import paragraph

DIRECTIONS = {
    1: ("Edited cells lost", 0),
    -1: ("Edited cells gained", 1),
    0: ("Not clear", NEUTRAL),
}
CALL_COLOURS: dict[Call, int] = {
    "slows": 0,
    "depleted": 5,
    "early_loss": 2,
    "speeds": 1,
    "enriched": 3,
    "early_gain": 6,
    "suggestive": 4,
    "unclear": NEUTRAL,
}
MODEL_COLOURS = {"exponential": 0, "logistic": 1}
CURVES = {"exponential": "If growth is steady", "logistic": "If the marrow fills"}
GUIDE_SYMBOLS: tuple[Any, ...] = ("dot", "triangle", "square", "cross", "plus")
DIFFERENCE_AXIS = "Growth difference per day"
SHARE_AXIS = Axis("Edited share, %")
DAY_AXIS = Axis("Days after injection")
MOST_PREVIEWED = 10
MOST_BARS = 300


def ranked_effects(experiments: Sequence[Experiment], caption: str) -> Chart:
    marks = []
    for call, colour in CALL_COLOURS.items():
        if rows := [i for i, e in enumerate(experiments) if e.call == call]:
            own = [experiments[i].verdict for i in rows]
            marks.append(intervals(own, rows, colour=colour, label=LABELS[call]))
    # A guide has no slope of its own to set beside its experiment's.
    whole_run = [(i, e) for i, e in enumerate(experiments) if e.method != SLOPE]
    guides = [(guide.verdict.estimate, i + 0.28) for i, e in whole_run for guide in e.guides]
    if guides:
        x, y = zip(*guides, strict=True)
        marks.append(Mark("points", x, y, style="faint", label="One guide"))
    names = [f"{e.name} *" if e.guides_disagree else e.name for e in experiments]
    starred = "* The guides disagree." if any(e.guides_disagree for e in experiments) else ""
    caption = paragraph("With 95% intervals. Above 0, edited cells are lost.", caption, starred)
    axis = Axis(DIFFERENCE_AXIS, limits=_limits(experiments))
    return forest("forest", "Ranked effects", axis, names, [Panel(marks)], caption)


def _limits(experiments: Sequence[Experiment]) -> tuple[float, float]:
    """Room for every estimate. One experiment of two mice must not squeeze all the others."""
    points = [0, *(one.verdict.estimate for e in experiments for one in (e, *e.guides))]
    bounds = np.array([(e.verdict.lower, e.verdict.upper) for e in experiments])
    widths = np.diff(bounds)[np.isfinite(np.diff(bounds))]
    room = 2 * np.median(widths) if len(widths) else 0
    shown = np.r_[points, bounds[np.isfinite(bounds)].clip(min(points) - room, max(points) + room)]
    margin = 0.06 * np.ptp(shown) or 0.01
    return shown.min() - margin, shown.max() + margin


def whole_screen(experiments: Sequence[Experiment]) -> Chart:
    """Thinned where neighbouring bars would overlap anyway, with both ends kept."""
    ranks = np.linspace(0, len(experiments) - 1, min(len(experiments), MOST_BARS)).round()
    shown = [experiments[int(rank)] for rank in ranks]
    looks = {colour: (LABELS[call], colour) for call, colour in CALL_COLOURS.items()}
    heights = np.array([e.verdict.estimate for e in shown])
    marks = waterfall(heights, np.array([CALL_COLOURS[e.call] for e in shown]), looks)
    x = Axis("Rank" if len(shown) == len(experiments) else f"{MOST_BARS} evenly spaced ranks")
    y = Axis(DIFFERENCE_AXIS)
    return Chart(
        "screen", "The whole screen", [Panel(marks)], x, y, "Above 0, edited cells are lost."
    )


def _calls(experiment: Experiment) -> dict[tuple[str, str], int]:
    """The direction that each method finds, where it can be run, by family and variant."""
    calls, calibrated = {}, "log_odds" in experiment.differences
    for method, variant in (("log_odds", "whole run"), (SLOPE, "slope")):
        if method in experiment.differences:
            calls["Log-odds test", variant] = direction(experiment.differences[method])
    *visits, pooled = experiment.t_tests
    tests = {"first day": visits[0]} if len(visits) > 1 else {}
    for days, test in {**tests, "last day": visits[-1], "all days": pooled}.items():
        if not math.isnan(test.p):
            calls["Paired t-test", days] = direction(test)
    for name, fit in experiment.fits.items():
        row, family = experiment.differences[name], NAMES[name].capitalize()
        for rule, threshold in (("χ²", CHI_SQUARE), ("Cantelli", CANTELLI)):
            calls[family, rule] = np.sign(row.estimate) * (fit.statistic > threshold)
        if calibrated:
            calls[family, "default"] = direction(row)
    return calls


def _grid_panel(family: str, calls: Sequence[dict[tuple[str, str], int]]) -> Panel:
    fullest = sorted(calls, key=len, reverse=True)
    columns = list(dict.fromkeys(key[1] for own in fullest for key in own if key[0] == family))
    found = np.array([[own.get((family, column), np.nan) for column in columns] for own in calls])
    marks = []
    for sign, (label, colour) in DIRECTIONS.items():
        y, x = np.nonzero(found == sign)
        if len(x):
            mark = Mark("points", x, y, colour=colour, label=label)
            marks.append(replace(mark, symbol="square" if sign else "open"))
    return Panel(marks, family, Axis(categories=tuple(columns)))


def grid(experiments: Sequence[Experiment], caption: str) -> Chart:
    calls = [_calls(experiment) for experiment in experiments]
    families = dict.fromkeys(f for own in sorted(calls, key=len, reverse=True) for f, _ in own)
    return Chart(
        "methods_grid",
        "Which method found what",
        [_grid_panel(family, calls) for family in families],
        y=Axis(categories=tuple(e.name for e in experiments)),
        caption="At 5%, without adjustment. Each growth model is judged by three thresholds: the "
        "textbook's (χ²) and the published method's (Cantelli) both find too much. A gap means too "
        f"few mice or days. {caption}".strip(),
    )


def _paired(mice: Pairs, own: Array) -> list[Mark]:
    days, shares = mice.days[own] + mice.baseline[own, None], 100 * mice.shares[own]
    x, y = (np.pad(a, ((0, 0), (0, 1)), constant_values=np.nan).ravel() for a in (days, shares))
    marks = [Mark("line", x, y, style="faint")]
    for guide, symbol in zip(sorted(set(mice.guide[own])), cycle(GUIDE_SYMBOLS)):
        i = (mice.guide[own] == guide)[:, None] & ~np.isnan(days)
        marks.append(Mark("points", days[i], shares[i], symbol=symbol))
    return marks


def _curve(name: str, fit: ModelFit, baseline: float) -> Mark:
    """The mean of the mice's fitted shares."""
    each = fit.batch.take(np.full(30, fit.place))
    days = np.linspace(1e-3, 1, 30) * each.model.day.max()
    model = replace(each.model, day=np.broadcast_to(days, each.model.day.shape))
    share = model.expected(each.x[STARTS:], each.x[DIFFERENCE] * model.clock(each.x))[1]
    colour, label = MODEL_COLOURS[name], CURVES[name]
    return Mark("line", baseline + days, 100 * share.mean(axis=0), colour=colour, label=label)


def readings(mice: Pairs, experiments: Sequence[Experiment], caption: str) -> Chart:
    panels = []
    for e in experiments:
        curves = (_curve(name, fit, mice.baseline[e.mice].mean()) for name, fit in e.fits.items())
        panels.append(Panel([*_paired(mice, e.mice), *curves], e.name))
    symbols = "Each guide has its own symbol." if any(e.guides for e in experiments) else ""
    caption = paragraph("A thin line joins each mouse's readings.", symbols, caption)
    return Chart(
        "readings", "Each mouse, under the fitted curves", panels, DAY_AXIS, SHARE_AXIS, caption
    )


def preview(dataset: Dataset) -> Chart:
    mice = pair(dataset, Options())
    panels = [
        Panel(_paired(mice, np.flatnonzero(mice.experiment == i)), title(name))
        for i, name in enumerate(mice.names[:MOST_PREVIEWED])
    ]
    return Chart("readings", "The readings of each mouse", panels, DAY_AXIS, SHARE_AXIS)
