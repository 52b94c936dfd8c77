"""The trial's curves, forest plots and residuals, as data."""

from dataclasses import replace

import numpy as np

from preclin.analyses.trial.explain.report import METHODS, TrialReport
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.chart import Axis, Chart, Panel
from preclin.core.cohort import Cohort, Fate
from preclin.models.trial_curves import WEEK, basis
from preclin.presentation.curves import MOST_PANELS, Curves, FittedLine, arm_colour
from preclin.presentation.forest import forest, intervals
from preclin.presentation.residuals import residual_chart

MOST_ROWS = 16  # of one forest plot for all subgroups
MOST_RANKED, MOST_FORESTS = 40, 10
ROW = 5  # panels
Pairs = list[tuple[int, int]]  # of subgroup and arm


def featured(report: TrialReport) -> Pairs:
    """The pairs to draw: all, or each subgroup's control and strongest arms."""
    study, effects = report.study, report.estimates.rates["mixed"].effects
    if len(study.pairs) <= MOST_PANELS:
        return study.pairs
    strength = np.where(np.isfinite(effects.se), effects.estimate, np.nan)[0, :, 0]
    tested = np.flatnonzero(np.isfinite(strength).any(axis=1))[:ROW].tolist() or [0]
    strength = np.where(study.layout.run, np.nan_to_num(strength, nan=1e9), np.inf)
    strength[:, study.control] -= np.where(study.layout.run[:, study.control], 2e9, 0)
    each = ROW if len(tested) > 1 else 2 * ROW
    ranked = [(g, arm) for g in tested for arm in np.argsort(strength[g])[:each].tolist()]
    return [pair for pair in ranked if study.layout.run[pair]]


def arm_colours(study: TrialStudy, shown: Pairs) -> dict[int, int]:
    """The palette in order over the arms that are drawn."""
    arms = sorted({study.control, *(arm for _, arm in shown)})
    return {arm: arm_colour(place, arms.index(study.control)) for place, arm in enumerate(arms)}


def _drawn(study: TrialStudy) -> Cohort:
    """The curves with the fates to mark, cut short if a few run far longer than the rest."""
    cohort, fate = study.cohort, study.follow_up.fate
    if np.mean(fate == Fate.NONE) > 0.5:  # the marks would hide the curves
        fate = np.where(fate == Fate.NONE, Fate.END, fate)
    guessed = np.where(fate == Fate.DEAD, Fate.OTHER, fate)[cohort.mouse]
    usual = np.quantile(study.follow_up.last, 0.95, method="higher")
    late = cohort.day > study.origin + 1.25 * usual
    late[:, 0] = False
    fate = np.where(late.any(axis=1), Fate.END, np.where(cohort.reason == "", guessed, cohort.fate))
    day, value = np.where(late, np.nan, [cohort.day, cohort.value])
    return replace(cohort, fate=fate, day=day, value=value)


def curves(report: TrialReport, shown: Pairs) -> Chart:
    study, cohort = report.study, _drawn(report.study)
    whole = len(study.subgroups) == 1 and not study.aligned
    dataset = study.dataset if whole else replace(study.dataset, start_day=None)
    drawing, end = Curves(dataset, cohort, float(report.mixed.limit[0])), np.nanmax(cohort.day)
    colours, panels = arm_colours(study, shown), []
    for subgroup, arm in shown:
        compared = arm != study.control and study.layout.run[subgroup, study.control]
        control = _line(report, subgroup, study.control, end) if compared else None
        marks = drawing.tumours(arm, colours[arm], study.subgroup[cohort.mouse] == subgroup)
        marks += drawing.fitted(_line(report, subgroup, arm, end), colours[arm], control)
        panels.append(Panel(marks, study.label(subgroup, arm)))
    caption = (
        "Thin lines are single tumours. The thick line is the mixed model's typical tumour, which "
        "allows for the mice that left, and so can run above those that stayed. The numbers along "
        "the bottom are the mice still on study."
    )
    if len(shown) < len(study.pairs):
        caption += " Only the controls and the strongest arms are drawn."
    if end < np.nanmax(study.cohort.day):
        caption += f" A few curves go on after day {end:g}; they are fitted in full."
    return drawing.chart(panels, caption)


def _line(report: TrialReport, subgroup: int, arm: int, end: float) -> FittedLine:
    """An arm's fitted curve, while it has readings."""
    study, curves, fixed = report.study, report.mixed.curves, report.mixed.fit.solution.fixed[0]
    coefficients = fixed[[subgroup, *study.layout.rates(curves.periods)[subgroup, arm]]]
    last = study.follow_up.last[study.among(subgroup, arm)].max()
    days = np.linspace(0, min(last, end - study.origin), 60)
    height = basis(days / WEEK, curves.change) @ coefficients + curves.centre[0]
    return FittedLine(days + study.origin, np.exp(height))


def forests(report: TrialReport) -> list[Chart]:
    """The effects by method; in a large trial, one chart for each subgroup with its arms ranked."""
    study, rows = report.study, report.main["mixed"]
    first = {(subgroup, arm): row for (subgroup, period, arm), row in rows.items() if not period}
    title = "Effects on growth" if report.effects["mixed"] else "Growth"
    if len(first) <= MOST_ROWS:
        return [_forest(report, "effects", title, {pair: study.label(*pair) for pair in first})]
    tested = [pair for pair in first if np.isfinite(first[pair].se)]
    tested.sort(key=lambda pair: first[pair].estimate)
    charts = []
    for subgroup, name in enumerate(study.subgroups[:MOST_FORESTS]):
        pairs = [pair for pair in tested if pair[0] == subgroup]
        heading = f"{title} in {name}" if len(study.subgroups) > 1 else title
        if len(pairs) > MOST_RANKED:
            heading += f": the first {MOST_RANKED} arms"
        if labels := {pair: study.arms[pair[1]] for pair in pairs[:MOST_RANKED]}:
            charts.append(_forest(report, f"effects_{subgroup + 1}", heading, labels))
    return charts


def _forest(report: TrialReport, key: str, title: str, labels: dict[tuple[int, int], str]) -> Chart:
    methods, panels = report.main, []
    x, caption = Axis("Growth, % per day"), "95% intervals."
    if report.effects["mixed"]:
        x = Axis(f"Growth against {report.study.arms[report.study.control]}, % per day")
        scope = (
            "each on its own" if report.options.published else "for all arms of a subgroup at once"
        )
        caption = f"Left of the line is slower growth. The 95% intervals hold {scope}."
    room = 2 if len(methods) > 2 else 1  # a blank row makes room for the methods, one under another
    offsets = (np.arange(len(methods)) - (len(methods) - 1) / 2) * room / (len(methods) + 1.5)
    for period, days in enumerate(report.periods):
        places, marks = [(subgroup, period, arm) for subgroup, arm in labels], []
        for (method, rows), offset in zip(methods.items(), offsets, strict=True):
            known = np.flatnonzero([place in rows for place in places])
            mark = intervals(
                [rows[places[i]] for i in known], room * known + room - 1 + offset, 100
            )
            label = METHODS[method] if len(methods) > 1 else ""
            marks.append(replace(mark, colour=list(METHODS).index(method), label=label))
        panels.append(Panel(marks, days if report.change_day is not None else "", x=x))
    names = [*labels.values()]
    if room > 1:
        names = ["", *(row for name in names for row in (name, ""))]
    return forest(
        key, f"{title}, by method" if len(methods) > 1 else title, x, names, panels, caption
    )


def residuals(report: TrialReport) -> Chart:
    study, fitted = report.study, report.estimates.fitted
    seen = np.isfinite(study.volume)
    residual = np.log(np.maximum(study.volume[seen], report.mixed.limit)) - fitted
    day, meaning = study.day[seen], "Each reading against its own mouse's fitted curve, in SDs."
    return residual_chart(
        residual / residual.std(), day + study.origin, np.exp(fitted), True, meaning
    )
