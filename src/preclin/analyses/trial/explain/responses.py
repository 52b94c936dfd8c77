"""Each model's own response, and each mouse's mRECIST class."""

import numpy as np

from preclin.analyses.trial.estimate.paired import WHOLE
from preclin.analyses.trial.explain.charts import Pairs
from preclin.analyses.trial.explain.report import TrialReport
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.result import Estimate, Table
from preclin.inference.estimates import Estimates
from preclin.presentation.forest import forest, intervals
from preclin.presentation.waterfall import TALLEST_BAR, waterfall
from preclin.tumours.responses import MRECIST, UNCLASSED

MOST_ARMS = 6  # that get a panel
MOST_NAMED = 30  # models that a figure names
DAYS = "Against the same model's controls, over all the days that were compared."
TITLE = "Each model's own response"


def charts(report: TrialReport, shown: Pairs) -> list[Chart]:
    study, weight = report.study, np.zeros(len(report.study.arms))
    for (_, arm), place in report.leading.items():
        weight[arm] += np.nan_to_num(report.tests[place].estimate / report.tests[place].se)
    arms = [arm for arm in dict.fromkeys(arm for _, arm in shown) if arm != study.control]
    if len(arms) > MOST_ARMS:
        arms = sorted(arms, key=lambda arm: weight[arm])[:MOST_ARMS]
    return [_models(report, arms), _waterfall(study, [study.control, *arms[: MOST_ARMS - 1]])]


def _model_effects(report: TrialReport) -> Estimates:
    """(models, arms); unknown in a single study."""
    study, paired = report.study, report.estimates.paired
    if paired and study.has_models:
        return paired.by_model[0, :, WHOLE]
    return Estimates.of(np.full((1, len(study.arms)), np.nan))


def _looks(study: TrialStudy) -> dict[int, tuple[str, int]]:
    """Each subgroup's label and colour."""
    names = study.subgroups if len(study.subgroups) > 1 else [""]
    return {place: (name, place) for place, name in enumerate(names)}


def _ranked(report: TrialReport, arm: int) -> list[int]:
    """The models that have an effect of the arm, from the strongest."""
    effect = _model_effects(report).estimate[:, arm]
    return np.argsort(effect)[: np.isfinite(effect).sum()].tolist()


def _models(report: TrialReport, arms: list[int]) -> Chart:
    study, effects, panels = report.study, _model_effects(report), []
    ranked = {arm: models for arm in arms if (models := _ranked(report, arm))}
    named = all(len(models) <= MOST_NAMED for models in ranked.values())
    for arm, models in ranked.items():
        rows = np.arange(len(models)) if named else np.arange(len(models), 0, -1)
        marks: list[Mark] = []
        for subgroup, (label, colour) in _looks(study).items():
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


def _waterfall(study: TrialStudy, arms: list[int]) -> Chart:
    classed, panels = study.responses.mrecist != UNCLASSED, []
    for arm in arms:
        if (own := classed & (study.mice.arm == arm)).any():
            heights = study.responses.average[own]
            marks = waterfall(heights, study.subgroup[own], _looks(study), guides=[-20, 30])
            panels.append(Panel(marks, study.arms[arm], x=Axis("Mice, ranked")))
    caption = (
        "The least running mean of a mouse's changes from its first reading, after its tenth day; "
        f"cut at {TALLEST_BAR:g}%. The lines are mRECIST's bounds for stable disease and response."
    )
    y = Axis("Best average response, %")
    return Chart("waterfall", "Best response of each mouse", panels, y=y, caption=caption)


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
