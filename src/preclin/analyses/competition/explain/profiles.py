"""The report's sections on profile likelihoods and on the bootstrap."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from preclin.analyses.competition.estimate import CompetitionEstimates
from preclin.analyses.competition.estimate.experiments import Experiment
from preclin.analyses.competition.estimate.parameters import QUANTITIES, Bootstrap, Parameter
from preclin.analyses.competition.explain.charts import MODEL_COLOURS
from preclin.analyses.competition.explain.verdict import NAMES
from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.mentions import mention
from preclin.core.result import Section, Table
from preclin.inference.contrasts import ALPHA
from preclin.models.populations import DIFFERENCE, NOISE, STARTS
from preclin.presentation.wording import count, paragraph

HEIGHT = 2.2  # of a panel, in thresholds
STATISTIC = "Loss of fit"
READING = "A value is in the 95% interval where its curve is under the dashed line of its colour."
MOST_PP_LINES = 60
Bootstraps = Mapping[tuple[str, str], Bootstrap]


def _traced(parameter: Parameter) -> tuple[Array, Array]:
    """The scanned points and the set's ends, in order, with the root of the statistic."""
    found, i = parameter.profiles, parameter.problem
    ends = found.edges[i][np.isfinite(found.edges[i])]
    values = np.r_[found.values[i], ends]
    statistic = np.r_[found.statistic[i], np.full(len(ends), found.threshold[i])]
    order = np.argsort(values)
    return values[order], np.sqrt(statistic[order].clip(0))


def _window(parameter: Parameter) -> tuple[float, float]:
    """Somewhat more than the set. An open side shows a few times the other, or a few scan steps."""
    found, i = parameter.profiles, parameter.problem
    centre, middle = found.estimate[i], found.values.shape[1] // 2
    reach = abs(np.array([found.lower[i], found.upper[i]]) - centre)
    scanned = abs(found.values[i, [middle - 4, middle + 4]] - centre)
    fallback = 2 * reach.min() if np.isfinite(reach).any() else scanned
    below, above = 1.6 * np.where(np.isfinite(reach), reach, fallback) + 1e-9
    return centre - below, centre + above


def _panel(group: Sequence[Parameter], heading: str) -> Panel:
    """Profiles of one kind of parameter. Roots are nearly straight, so they are interpolated."""
    windows = np.array([_window(parameter) for parameter in group])
    shown = np.append(windows, 0) if group[0].row == DIFFERENCE else windows
    top = HEIGHT * max(p.profiles.threshold[p.problem] for p in group)
    marks, thresholds = [], {}
    for parameter, (low, high) in zip(group, windows, strict=True):
        at = np.union1d(np.linspace(low, high, 25), np.linspace(shown.min(), shown.max(), 25))
        height = np.interp(at, *_traced(parameter)) ** 2
        colour, label = MODEL_COLOURS[parameter.model], NAMES[parameter.model].capitalize()
        look: Any = {"style": "faint"} if parameter.animal else {"label": label}
        marks.append(Mark("line", parameter.natural(at), height, colour=colour, **look))
        thresholds[colour] = parameter.profiles.threshold[parameter.problem]
    for colour, y in thresholds.items():
        marks.append(Mark("rule", y=[y], colour=colour, style="dashed"))
    if group[0].row == DIFFERENCE:
        marks.append(Mark("rule", x=[0]))
    _, label, unit = QUANTITIES[group[0].kind]
    x = Axis(f"{label}, {unit}" if unit else label, log=group[0].row >= NOISE)
    return Panel(marks, heading, x, Axis(STATISTIC, limits=(-0.03 * top, top)))


def profile_section(found: CompetitionEstimates, drawn: list[Experiment], caption: str) -> Section:
    items: list[Chart | Table] = []
    text = (
        "A profile shows how much worse the best fit is (the likelihood-ratio statistic) with one "
        "parameter held at each value. The workbook has the estimates."
    )
    if len(found.detailed) < len(found.experiments):
        panels = [_panel([fit.difference for fit in e.fits.values()], e.name) for e in drawn]
        title = "Profiles of the growth difference"
        items.append(Chart("profiles", title, panels, caption=paragraph(READING, caption)))
        text += f" {mention('show')} draws all the profiles of any experiment."
    for place, name in enumerate(found.detailed, 1):
        own, title = found.parameters[name], f"Profiles of all parameters: {name}"
        kinds = sorted({parameter.kind for parameter in own})
        panels = [_panel([p for p in own if p.kind == kind], "") for kind in kinds]
        items.append(Chart(f"profiles_{place}", title, panels, caption=READING))
    return Section("How well the data fix the growth models", items, text, folded=True)


def bootstrap_section(checks: Bootstraps, simulations: int) -> Section:
    plots = [_pp_plots(model, checks) for model in sorted({model for _, model in checks})]
    text = f"Each fit was simulated {count(simulations, 'time')} and refitted."
    return Section("Are the thresholds right?", [_coverage(checks), *plots, _classes(checks)], text)


def _pp_plots(model: str, checks: Bootstraps) -> Chart:
    own = [check for (_, name), check in checks.items() if name == model]
    plots, grid = own[0].plots, np.linspace(0, 1, 41)
    kept = np.linspace(0, len(plots.empirical) - 1, 40).astype(int)
    margin = plots.tolerance(grid)
    band = Mark("band", grid, lower=grid - margin, upper=grid + margin, label="Agreement")
    panels = []
    for kind, (_, label, _) in QUANTITIES.items():
        lines = [
            np.r_[line[kept], np.nan]
            for check in own
            for row, line in zip(check.rows, check.plots.theoretical, strict=True)
            if min(row, STARTS) == kind
        ][:MOST_PP_LINES]
        if lines:
            heights = np.tile(np.r_[plots.empirical[kept], np.nan], len(lines))
            mark = Mark("line", np.concatenate(lines), heights, colour=MODEL_COLOURS[model])
            panels.append(Panel([band, replace(mark, style="faint") if lines[1:] else mark], label))
    x = Axis("Chi-square probability", limits=(0, 1))
    y = Axis("Share of simulations", limits=(0, 1))
    caption = "Under the band, chi-square intervals are too narrow."
    caption += f" At most {MOST_PP_LINES} lines a panel."
    return Chart(
        f"pp_{model}",
        f"Simulations against theory (pp-plots): {NAMES[model]}",
        panels,
        x,
        y,
        caption,
    )


def _classes(checks: Bootstraps) -> Table:
    rows = []
    for (name, model), check in checks.items():
        labels = [QUANTITIES[min(row, STARTS)][1] for row in check.rows]
        classes = check.plots.classes().tolist(), check.plots.classes(1 - ALPHA).tolist()
        tally = Counter(zip(labels, *classes, strict=True))
        rows += [[name, model.capitalize(), *alike, many] for alike, many in tally.items()]
    columns = ["Experiment", "Model", "Parameter", "Class", "Class at 95%", "How many"]
    caption = "Chi-square intervals are too narrow (anti-conservative), too wide (conservative),"
    caption += " right (consensus), or each in turn (alternating)."
    return Table("pp_classes", "Classes of the pp-plots", columns, rows, caption)


def _coverage(checks: Bootstraps) -> Table:
    rules = ["Chi-square", "Cantelli", "Calibrated"]
    rows = [[name, model.capitalize(), *check.coverage] for (name, model), check in checks.items()]
    title = "How often each threshold's interval held the true growth difference"
    caption = "In simulations from each fit. It should be 95%."
    formats = dict.fromkeys(rules, ".0%")
    return Table("coverage", title, ["Experiment", "Model", *rules], rows, caption, formats)
