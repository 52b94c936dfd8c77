"""The trial's curves, forest plots and residuals, as data."""

from dataclasses import replace

import numpy as np

from preclin.analyses.trial.findings import NAMES, Findings, Rows
from preclin.analyses.trial.removals import arm_colours
from preclin.analyses.trial.study import RealStudy
from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.cohort import Cohort
from preclin.models.trial_curves import MOUSE, WEEK, basis
from preclin.models.trial_simulator import DIED, REMOVED, STAYED, UNKNOWN
from preclin.presentation.curves import MOST_PANELS, Curves
from preclin.presentation.residuals import residual_chart

MOST_ROWS = 16  # of one forest plot for all subgroups
MOST_RANKED, MOST_FORESTS = 40, 10
ROW = 5  # panels
FATES = {STAYED: "end_of_study", REMOVED: "tumor_burden", DIED: "other", UNKNOWN: ""}


def featured(findings: Findings) -> list[tuple[int, int]]:
    """The (subgroup, arm) pairs to draw: all, or each subgroup's control and strongest arms."""
    study, effects = findings.study, findings.mixed.rates.effects
    if study.layout.run.sum() <= MOST_PANELS:
        return [(subgroup, arm) for subgroup, arm in np.argwhere(study.layout.run).tolist()]
    strength = np.where(np.isfinite(effects.se), effects.estimate, np.nan)[0, :, 0]
    tested = np.flatnonzero(np.isfinite(strength).any(axis=1))[:ROW].tolist() or [0]
    strength = np.where(study.layout.run, np.nan_to_num(strength, nan=1e9), np.inf)
    strength[:, study.control] -= np.where(study.layout.run[:, study.control], 2e9, 0)
    each = ROW if len(tested) > 1 else 2 * ROW
    ranked = [(g, arm) for g in tested for arm in np.argsort(strength[g])[:each].tolist()]
    return [pair for pair in ranked if study.layout.run[pair]]


def _drawn(study: RealStudy) -> Cohort:
    """The curves with the endings to mark, cut short if a few run far longer than the rest."""
    cohort, ending = study.cohort, study.mice.ending
    if np.mean(ending == UNKNOWN) > 0.5:  # the marks would hide the curves
        ending = np.where(ending == UNKNOWN, STAYED, ending)
    guessed = np.array([FATES[way] for way in ending], dtype=object)[cohort.mouse]
    late = cohort.day > study.origin + 1.25 * np.quantile(study.mice.last, 0.95, method="higher")
    late[:, 0] = False
    fate = np.where(
        late.any(axis=1), FATES[STAYED], np.where(cohort.reason == "", guessed, cohort.fate)
    )
    day, value = np.where(late, np.nan, [cohort.day, cohort.value])
    return replace(cohort, fate=fate, day=day, value=value)


def curves(findings: Findings, shown: list[tuple[int, int]]) -> Chart:
    study, cohort = findings.study, _drawn(findings.study)
    end = np.nanmax(cohort.day)
    subgroup_of = study.layout.subgroup[study.mice.model[cohort.mouse]]
    whole = len(study.subgroups) == 1 and not study.aligned
    dataset = study.dataset if whole else replace(study.dataset, start_day=None)
    colours, limit, panels = arm_colours(study, shown), float(findings.estimates.limit[0]), []
    for subgroup, arm in shown:
        marks = Curves(dataset, cohort, limit).tumours(arm, colours[arm], subgroup_of == subgroup)
        if arm != study.control and study.layout.run[subgroup, study.control]:
            control = _line(findings, subgroup, study.control, end)
            marks.append(replace(control, style="dashed", label="Control's curve"))
        marks.append(replace(_line(findings, subgroup, arm, end), colour=colours[arm]))
        panels.append(Panel(marks, findings.label(subgroup, arm)))
    caption = (
        "Thin lines are single tumours. The thick line is the mixed model's typical tumour, which "
        "allows for the mice that left, and so can run above those that stayed. The numbers along "
        "the bottom are the mice still on study."
    )
    if len(shown) < study.layout.run.sum():
        caption += " Only the controls and the strongest arms are drawn."
    if end < np.nanmax(study.cohort.day):
        caption += f" A few curves go on after day {end:g}; they are fitted in full."
    return Curves(dataset, cohort, limit).chart(panels, caption)


def _line(findings: Findings, subgroup: int, arm: int, end: float) -> Mark:
    """An arm's fitted curve, while it has readings and stays in their range."""
    study, curves = findings.study, findings.mixed.curves
    fixed, mice = findings.mixed.fit.solution.fixed[0], study.mice
    own = (study.layout.subgroup[mice.model] == subgroup) & (mice.arm == arm)
    coefficients = fixed[[subgroup, *study.layout.rates(curves.periods)[subgroup, arm]]]
    days = np.linspace(0, min(mice.last[own].max(), end - study.origin), 60)
    height = basis(days / WEEK, curves.change) @ coefficients + curves.centre[0]
    least = max(np.nanmin(study.volume), findings.estimates.limit[0])
    inside = (height > np.log(least / 1.5)) & (height < np.log(np.nanmax(study.volume) * 1.5))
    return Mark("line", days + study.origin, np.exp(np.where(inside, height, np.nan)))


def forests(findings: Findings) -> list[Chart]:
    """The effects by method; in a large trial, one chart for each subgroup with its arms ranked."""
    study, rows = findings.study, findings.main["mixed"]
    first = {(subgroup, arm): row for (subgroup, period, arm), row in rows.items() if not period}
    title = "Effects on growth" if findings.effects["mixed"] else "Growth"
    if len(first) <= MOST_ROWS:
        return [
            _forest(findings, "effects", title, {pair: findings.label(*pair) for pair in first})
        ]
    tested = [pair for pair in first if np.isfinite(first[pair].se)]
    tested.sort(key=lambda pair: first[pair].estimate)
    charts = []
    for subgroup, name in enumerate(study.subgroups[:MOST_FORESTS]):
        pairs = [pair for pair in tested if pair[0] == subgroup]
        heading = title + f" in {name}" * (len(study.subgroups) > 1)
        heading += f": the first {MOST_RANKED} arms" * (len(pairs) > MOST_RANKED)
        labels = {pair: study.arms[pair[1]] for pair in pairs[:MOST_RANKED]}
        charts += [_forest(findings, f"effects_{subgroup + 1}", heading, labels)] if pairs else []
    return charts


def _intervals(rows: Rows, places: dict[tuple[int, int, int], float]) -> Mark:
    known = [key for key in places if key in rows]
    numbers = [[rows[key].estimate, rows[key].lower, rows[key].upper] for key in known]
    x, lower, upper = 100 * np.array(numbers).reshape(-1, 3).T
    # An estimate from one model has no interval, which is not an open one.
    lower, upper = (np.where(np.isnan(bound), x, bound) for bound in (lower, upper))
    return Mark("intervals", x, [places[key] for key in known], lower, upper)


def _axis(findings: Findings) -> tuple[Axis, str]:
    if not findings.effects["mixed"]:
        return Axis("Growth, % per day"), "95% intervals."
    scope = (
        "each on its own" if findings.options.published else "for all arms of a subgroup at once"
    )
    control = findings.study.arms[findings.study.control]
    caption = f"Left of the line is slower growth. The 95% intervals hold {scope}."
    if findings.floored.any():
        caption += " An arrow marks a bound: many tumours were too small to measure."
    return Axis(f"Growth against {control}, % per day"), caption


def _forest(findings: Findings, key: str, title: str, labels: dict[tuple[int, int], str]) -> Chart:
    methods, (x, caption), panels = findings.main, _axis(findings), []
    room = 2 if len(methods) > 2 else 1  # a blank row makes room for the methods, one under another
    offsets = (np.arange(len(methods)) - (len(methods) - 1) / 2) * room / (len(methods) + 1.5)
    for period, days in enumerate(findings.periods):
        marks = [Mark("rule", x=[0])]
        for (method, rows), offset in zip(methods.items(), offsets, strict=True):
            places = {
                (g, period, arm): room * i + room - 1 + offset for i, (g, arm) in enumerate(labels)
            }
            colour, label = list(NAMES).index(method), NAMES[method] * (len(methods) > 1)
            marks.append(replace(_intervals(rows, places), colour=colour, label=label))
        panels.append(Panel(marks, days * (len(findings.periods) > 1), x=x))
    blank = [""] * (room - 1)
    y = Axis(categories=(*(row for label in labels.values() for row in (*blank, label)), *blank))
    return Chart(key, title + ", by method" * (len(methods) > 1), panels, x, y, caption)


def residuals(findings: Findings) -> Chart:
    study, mixed = findings.study, findings.mixed
    own = mixed.fit.coefficients(MOUSE).mean[0].reshape(*study.end.shape[1:], -1)
    volume = study.volume[0]
    seen = np.nonzero(np.isfinite(volume))
    day = study.day[0][seen]
    fitted = np.vecdot(basis(day / WEEK, mixed.curves.change), own[seen[:3]]) + mixed.curves.centre
    residual = np.log(np.maximum(volume[seen], findings.estimates.limit)) - fitted
    meaning = "Each reading against its own mouse's fitted curve, in SDs."
    return residual_chart(
        residual / residual.std(), day + study.origin, np.exp(fitted), True, meaning
    )
