"""The readings over the fit, and the fit's parts."""

import numpy as np

from preclin.analyses.adaptation.estimate import parameters as named
from preclin.analyses.adaptation.estimate.fit import AdaptationFit
from preclin.analyses.adaptation.estimate.model import continuous, turnover
from preclin.analyses.adaptation.estimate.predict import Prediction, recorded_counts
from preclin.analyses.adaptation.estimate.velocity import ZEROED, Shapes
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare import readings
from preclin.core.arrays import Array, encode
from preclin.core.chart import NEUTRAL, Axis, Chart, Mark, Panel
from preclin.core.dataset import Dataset
from preclin.inference.profile import CHI_SQUARE, Profiles
from preclin.models.branching.gaussian import time_course
from preclin.models.branching.likelihoods import EventTimes
from preclin.models.branching.markers import add_noise
from preclin.models.branching.schedule import Schedule

DAY = Axis("Day")
RESISTANCE = Axis("Resistance (1 is full)")
MOST_POINTS = 400  # in a panel
MOST_PANELS = 10
SIMPLE_SHAPES = {"acd": (0, "Slowing, as in this report"), "bcd": (1, "Steady pace")}


def preview(dataset: Dataset) -> Chart:
    role = next(role for role in ("count", "marker", "event") if role in dataset)
    group, first = encode(dataset.text("start"), dataset.text("drug"))
    panels = []
    for index, row in enumerate(first[:MOST_PANELS]):
        day, value = dataset["day"][group == index], dataset[role][group == index]
        if role == "event":
            value = np.argsort(np.argsort(day)) + 1.0
        labels = [f"{name}: {dataset[name][row]}" for name in ("start", "drug") if name in dataset]
        panels.append(Panel([_points(day, value)], ", ".join(labels)))
    label = {"count": "Cells", "marker": "Marker", "event": "Events so far"}[role]
    return Chart("readings", "The readings", panels, DAY, Axis(label))


def _points(day: Array, value: Array, label: str = "") -> Mark:
    pairs = np.unique(np.column_stack([day, value]), axis=0)
    shown = pairs[np.random.default_rng(0).permutation(len(pairs))[:MOST_POINTS]]
    return Mark("points", shown[:, 0], shown[:, 1], style="faint", label=label)


def _smoothed(counts: Array, rng: np.random.Generator) -> Array:
    """Each count spread over its unit, so that quantiles are curves and not staircases."""
    return (counts + rng.uniform(-0.5, 0.5, counts.shape)).clip(0)


def band(days: Array, draws: Array, colour: int, label: str = "", of: float = 0.95) -> list[Mark]:
    """The median of (draws, days), in a central band `of` that share."""
    lower, middle, upper = np.quantile(draws, [(1 - of) / 2, 0.5, (1 + of) / 2], axis=0)
    line = Mark("line", days, middle, colour=colour, label=label)
    return [Mark("band", days, lower=lower, upper=upper, colour=colour), line]


def on_drug(schedule: Schedule, last: float) -> Mark:
    knots, drug = schedule.cut(np.array([last]), np.inf)
    on = np.flatnonzero(drug)[:100]
    return Mark("span", lower=knots[on], upper=knots[on + 1], label="On drug" if len(on) else "")


def fitted(fit: AdaptationFit, options: Options, rng: np.random.Generator) -> Chart:
    """Counts or markers over the quantiles that the best fit predicts."""
    study, best, panels = fit.model.study, fit.best.values, []
    counted = study.kind == "count"
    value = study.value if counted else readings.marker_values(study, options)
    days = np.linspace(0, study.day.max(), 22)
    for index, condition in enumerate(study.conditions[:MOST_PANELS]):
        if counted:
            draws = _smoothed(recorded_counts(fit, condition, days, rng), rng)
        else:
            cells, skewness = continuous(best), best.get(named.MARKER_SKEWNESS.name, 0)
            own = rng.normal(0, cells.start_sd, 8000)
            noise = add_noise(own, best[named.MARKER_SD.name], skewness, rng)
            draws = time_course(cells, *condition, days).phenotype + noise[:, None]
        here, read = study.condition == index, study.days(index)
        read = read[:: 1 + len(read) // 30]
        samples = [value[here & (study.day == day)] for day in read]
        quartiles = np.array([np.quantile(sample, [0.25, 0.5, 0.75]) for sample in samples])
        gap = np.full(len(read), np.nan)
        whiskers = np.repeat(read, 3), np.column_stack([quartiles[:, ::2], gap]).ravel()
        marks = [
            band(days, draws, 0)[0],
            *band(days, draws, 0, "Model", 0.5),
            _points(study.day[here], value[here], "Readings"),
            Mark("line", *whiskers, colour=1),
            Mark("points", read, quartiles[:, 1], colour=1, label="Median and quartiles"),
        ]
        panels.append(Panel(marks, condition.name))
    title, each = ("Counts", "wells") if counted else ("Markers", "cells")
    caption = f"The line is the model's median. Its bands should hold 50% and 95% of the {each}."
    label = "Cells in view" if counted else "Marker (0 sensitive, 1 resistant)"
    return Chart("fit", f"{title}, and what the model expects", panels, DAY, Axis(label), caption)


def over_time(fit: AdaptationFit, rng: np.random.Generator) -> list[Chart]:
    """The rates of division and death, and the phenotype."""
    study, data = fit.model.study, fit.model.data
    values = fit.model.values(fit.draws(400, rng))
    cells, both = continuous(values), turnover(values)[:, None]
    days, rates, paths = np.linspace(0, study.day.max(), 43), list[Panel](), list[Mark]()
    for index, condition in enumerate(study.conditions[:MOST_PANELS]):
        phenotype, divisions, deaths, _ = time_course(cells, *condition, days)
        curves = {"Divisions": divisions + both, "Deaths": deaths + both}
        if isinstance(data, EventTimes) and data.net_variance is not None:
            curves = {"Divisions less deaths": divisions - deaths}
        marks = [m for i, name in enumerate(curves) for m in band(days, curves[name], i, name)]
        if isinstance(data, EventTimes):
            marks += observed_rates(data, index)
        rates.append(Panel(marks, condition.name))
        if named.SPEED.name in named.reached(condition, days[-1]):
            paths += band(days, phenotype, len(paths) // 2, condition.name)
    caption = "Bands are 95% intervals." if fit.posterior else "At the best fit."
    charts = []
    if study.kind != "marker":
        axis = Axis("Per cell and day")
        charts.append(Chart("rates", "Division and death over time", rates, DAY, axis, caption))
    if paths:
        title, axis = "The path of adaptation", RESISTANCE
        charts.append(Chart("phenotype", title, [Panel(paths)], DAY, axis, caption))
    return charts


def observed_rates(data: EventTimes, condition: int) -> list[Mark]:
    """In groups of five bins."""
    here = data.condition == condition
    group = np.arange(here.sum()) // 5
    day = np.bincount(group, data.day[here]) / np.bincount(group)
    lived = np.bincount(group, data.cell_days[here])
    lived[lived == 0] = np.nan
    return [
        Mark("points", day, np.bincount(group, events[here]) / lived, colour=kind, symbol="open")
        for kind, events in enumerate(data.fitted(data.observed))
    ]


def _axis(parameter: named.CellParameter, low: float, high: float) -> Axis:
    ends = float(parameter.natural(low)), float(parameter.natural(high))
    return Axis(parameter.unit.capitalize(), parameter.log, ends)


def posterior_panel(parameter: named.CellParameter, draws: Array, best: float) -> Panel:
    low, high = np.quantile(draws, [0.002, 0.998])
    margin = 0.3 * (high - low) + 1e-9
    low, high = max(low - margin, parameter.lower), min(high + margin, parameter.upper)
    heights, edges = np.histogram(draws, 36, (low, high), density=True)
    x, y = parameter.natural(np.repeat(edges, 2)[1:-1]), np.repeat(heights, 2) / heights.max()
    prior = 1 / (parameter.upper - parameter.lower) / heights.max()
    marks = [
        Mark("band", x, lower=0 * y, upper=y, colour=0, label="Posterior"),
        Mark("line", x, y, colour=0, style="faint"),
        Mark("line", x[[0, -1]], [prior, prior], colour=NEUTRAL, label="Prior"),
        Mark("rule", [parameter.natural(best)], colour=1, style="dashed", label="Best fit"),
    ]
    return Panel(marks, parameter.label, _axis(parameter, low, high))


def posteriors(fit: AdaptationFit) -> list[Chart]:
    if fit.posterior is None:
        return []
    panels = list(map(posterior_panel, fit.model.parameters, fit.posterior.draws.T, fit.best.x))
    caption = (
        "How plausible each value is before the data (the prior) and after them (the posterior). "
        "Where the posterior stays level to the edge, the data set no bound."
    )
    title = "Plausible values"
    chart = Chart("posteriors", title, panels, y=Axis("Plausibility"), caption=caption)
    if named.NOISE.name not in fit.model.names:
        return [chart]
    joint = joint_posterior(fit, fit.posterior.draws)
    return [chart, joint] if joint.panels else [chart]


def joint_posterior(fit: AdaptationFit, draws: Array) -> Chart:
    """The noise against each parameter that it could trade off with."""
    model, panels = fit.model, []
    shown = draws[np.linspace(0, len(draws) - 1, MOST_POINTS).astype(int)]
    values, best = model.values(shown), model.values(fit.best.x[None])
    for other in model.parameters:
        if other.name not in (named.NOISE.name, *(start.name for start in named.STARTS)):
            drawn, peak = ((x[named.NOISE.name], x[other.name]) for x in (values, best))
            marks = [
                Mark("points", *drawn, colour=0, style="faint", label="Plausible values"),
                Mark("points", *peak, colour=1, symbol="square", label="Best fit"),
            ]
            panels.append(Panel(marks, other.label, y=Axis(other.unit.capitalize(), other.log)))
    title, axis = "Plausible values, against phenotypic noise", Axis("Phenotypic noise", log=True)
    caption = "Where a cloud bends, that parameter's value depends on how much the cells differ."
    return Chart("joint_posterior", title, panels, axis, caption=caption)


def profile_line(found: Profiles, index: int) -> tuple[Array, Array]:
    """A profile's root, which is nearly straight, through the ends of its interval and just past."""
    ends = found.edges[index][np.isfinite(found.edges[index])]
    x = np.concatenate([found.values[index], ends])
    statistic = np.append(found.statistic[index], np.full(len(ends), CHI_SQUARE))[x.argsort()]
    near = np.flatnonzero(statistic <= CHI_SQUARE)
    shown = slice(max(near[0] - 1, 0), near[-1] + 2)
    return np.sort(x)[shown], np.sqrt(np.fmin(statistic[shown], 1e4).clip(0))


def profiles(fit: AdaptationFit) -> Chart:
    panels = []
    for index, parameter in enumerate(fit.model.parameters):
        x, root = profile_line(fit.profiles, index)
        line = Mark("line", parameter.natural(x), root, colour=0)
        marks = [line, Mark("rule", y=[CHI_SQUARE**0.5], style="dashed")]
        panels.append(Panel(marks, parameter.label, _axis(parameter, x[0], x[-1])))
    caption = "Values below the dashed line are in the 95% interval. The loss is the root of the"
    caption += " likelihood-ratio statistic."
    axis = Axis("Loss of fit", limits=(0, 3))
    return Chart(
        "profiles", "How the fit worsens away from the best", panels, y=axis, caption=caption
    )


def schedules(predictions: list[Prediction], rng: np.random.Generator) -> Chart:
    panels = []
    for found in predictions:
        lower, upper = np.quantile(_smoothed(found.wells, rng), [0.025, 0.975], axis=0).clip(0.5)
        wells = np.hstack([found.days, np.nan, found.days]), np.hstack([lower, np.nan, upper])
        marks = [
            on_drug(found.condition.schedule, found.days[-1]),
            *band(found.days, found.mean.clip(0.01), 0, "Mean, with 95% interval"),
            Mark("line", *wells, colour=0, style="dashed", label="95% of wells"),
        ]
        panels.append(Panel(marks, found.label))
    caption = "Growth is unchecked by crowding. An empty well is drawn at half a cell."
    axis = Axis("Cells in view", log=True)
    return Chart("schedules", "Predicted counts under each schedule", panels, DAY, axis, caption)


def shapes(found: Shapes) -> Chart:
    days = np.linspace(0, found.model.study.day.max(), 29)
    labels = RESISTANCE.label, "Cells for each one seeded"
    panels = [
        Panel(shape_marks(found, days, curves), y=Axis(label))
        for curves, label in zip(found.curves(days), labels, strict=True)
    ]
    caption = "Sensitive cells on drug. Different paths can give nearly the same counts."
    return Chart("velocities", "Shapes of adaptation that fit", panels, DAY, caption=caption)


def shape_marks(found: Shapes, x: Array, curves: Array) -> list[Mark]:
    marks = []
    for zeroed, y in zip(ZEROED, curves, strict=True):
        if zeroed in found.rejected:
            continue
        if zeroed in SIMPLE_SHAPES:
            colour, label = SIMPLE_SHAPES[zeroed]
            marks.append(Mark("line", x, y, colour=colour, label=label))
        else:
            marks.append(Mark("line", x, y, style="faint", label="Other shapes that fit"))
    return marks
