"""Each model's own response, and each mouse's mRECIST class."""

import numpy as np

from preclin.analyses.trial.estimate.paired import WHOLE
from preclin.analyses.trial.explain.markers import MarkerReport
from preclin.analyses.trial.explain.report import TrialReport, looks
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.result import Estimate, Table
from preclin.inference.estimates import Estimates
from preclin.presentation.forest import forest, intervals
from preclin.presentation.waterfall import TALLEST_BAR, waterfall
from preclin.presentation.wording import paragraph
from preclin.tumours.responses import MRECIST, UNCLASSED

MOST_ARMS, MOST_WATERFALLS = 4, 18  # that get a panel
MOST_NAMED = 30  # models that a figure names
DAYS = "Against the same model's controls, over all the days that were compared."
TITLE = "Each model's own response"


def _strongest(report: TrialReport) -> list[int]:
    """The treated arms, from the clearest benefit over all subgroups."""
    weight = np.zeros(len(report.study.arms))
    for (_, arm), place in report.leading.items():
        weight[arm] += np.nan_to_num(report.tests[place].estimate / report.tests[place].se)
    return sorted(report.study.mice.treated, key=lambda arm: weight[arm])


def _model_effects(report: TrialReport) -> Estimates:
    """(models, arms); unknown in a single study."""
    study, paired = report.study, report.estimates.paired
    if paired and study.has_models:
        return paired.by_model[0, :, WHOLE]
    return Estimates.of(np.full((1, len(study.arms)), np.nan))


def _ranked(report: TrialReport, arm: int) -> list[int]:
    """The models that have an effect of the arm, from the strongest."""
    effect = _model_effects(report).estimate[:, arm]
    return np.argsort(effect)[: np.isfinite(effect).sum()].tolist()


def models(report: TrialReport) -> Chart:
    arms = sorted(_strongest(report)[:MOST_ARMS])
    study, effects, panels = report.study, _model_effects(report), []
    ranked = {arm: models for arm in arms if (models := _ranked(report, arm))}
    named = all(len(models) <= MOST_NAMED for models in ranked.values())
    for arm, models in ranked.items():
        rows = np.arange(len(models)) if named else np.arange(len(models), 0, -1)
        marks: list[Mark] = []
        for subgroup, (label, colour) in looks(study).items():
            if (inside := study.layout.subgroup[models] == subgroup).any():
                own = [effects[model, arm].row("", "") for model in np.compress(inside, models)]
                look = {"colour": colour, "label": label, "style": "solid" if named else "faint"}
                marks.append(intervals(own, rows[inside], 100, **look))
        y = Axis(categories=tuple(study.models[model] for model in models))
        panels.append(Panel(marks, study.arms[arm], y=y if named else Axis("Models, ranked")))
    caption = (
        f"{DAYS} Each model stands alone, so the extremes are partly luck. The 95% intervals come "
        "from the scatter of mice within arms, so single mice have none."
    )
    x = Axis("Growth against control, % per day")
    return forest("model_responses", TITLE, x, (), panels, caption)


def sheet(report: TrialReport) -> Table:
    study, effects = report.study, _model_effects(report)
    numbers = 100 * np.dstack([effects.estimate, effects.lower, effects.upper])
    subgroups = [study.subgroups[subgroup] for subgroup in study.layout.subgroup]
    rows = [
        [name, study.models[model], subgroups[model], *numbers[model, arm].tolist()]
        for arm, name in enumerate(study.arms)
        for model in _ranked(report, arm)
    ]
    columns = ["Arm", "Model", "Subgroup", "Less control, % per day", "From", "To"]
    return Table("model_responses", TITLE, columns, rows, DAYS)


def waterfalls(report: TrialReport, screen: MarkerReport | None) -> Chart:
    """A bar for each model, or for each mouse of a single study."""
    study, found, panels = report.study, report.estimates.panel, []
    arms = [*screen.leading] if screen else [study.control, *_strongest(report)]
    cut = len(arms) > MOST_WATERFALLS
    for arm in (
        arms[: MOST_WATERFALLS // 2] if cut else sorted(arms, key=lambda a: (a != study.control, a))
    ):
        own = (study.responses.mrecist != UNCLASSED) & (study.mice.arm == arm)
        heights = found.average[:, arm] if found else study.responses.average[own]
        series = study.layout.subgroup if found else study.subgroup[own]
        title, kinds = study.arms[arm], looks(study)
        if screen:
            marker = screen.leading[arm] if study.colour_by is None else study.colour_by
            title, (series, kinds) = screen.title(arm, marker), screen.classes(marker)
        if np.isfinite(heights).any():
            panels.append(Panel(waterfall(heights, series, kinds, guides=[-20, 30]), title))
    caption = paragraph(
        "The least running mean of a mouse's changes from its first reading, after its tenth day, "
        f"cut at {TALLEST_BAR:g}%. The lines are mRECIST's bounds for stable disease and response.",
        "A model's bar is the median of its mice." if found and found.mice.max() > 1 else "",
        "Each drug's marker is the best of many, so it would seem to divide the bars even by chance."
        if screen and study.colour_by is None
        else "",
        "Only the leading arms are drawn." if cut else "",
    )
    unit, units = ("model", "Models") if found else ("mouse", "Mice")
    axes = Axis(f"{units}, ranked", ticks=False), Axis("Best average response, %")
    return Chart("waterfall", f"Best response of each {unit}", panels, *axes, caption)


def rates(study: TrialStudy) -> tuple[list[Estimate], Table]:
    grade, estimates, rows = study.responses.mrecist, [], []
    for subgroup, arm in study.pairs:
        own = grade[study.among(subgroup, arm) & (grade != UNCLASSED)]
        if own.size:
            counts = np.bincount(own, minlength=len(MRECIST)).tolist()
            response, held = 100 * sum(counts[:2]) / own.size, 100 * sum(counts[:3]) / own.size
            rows.append([study.label(subgroup, arm), own.size, *counts, response, held])
            names = study.subgroups[subgroup], study.arms[arm], ""
            estimates.append(Estimate("response_rate", "observed", *names, response, unit="%"))
    shares = ["CR or PR, %", "CR, PR or SD, %"]
    caption = (
        "Complete response, partial response, stable and progressive disease by mRECIST (Gao et "
        "al. 2015). A mouse that left within ten days without progressing has no class. A tumour "
        "that is still small on its first reading after day 10 is stable, however it grows later. "
        "Gao et al.'s own table often takes the best response from a later reading than their rule "
        "gives, and so calls some such tumours progressive."
    )
    columns, formats = ["Arm", "Mice classed", *MRECIST, *shares], dict.fromkeys(shares, ".0f")
    return estimates, Table("responses", "Response rates", columns, rows, caption, formats)
