"""The report's tables."""

import math
from collections.abc import Sequence

import numpy as np

from preclin.analyses.competition.estimate import CompetitionEstimates
from preclin.analyses.competition.estimate.experiments import SLOPE, Experiment
from preclin.analyses.competition.estimate.parameters import QUANTITIES, Parameter
from preclin.analyses.competition.explain.verdict import LABELS, NAMES
from preclin.analyses.competition.prepare import CompetitionStudy
from preclin.analyses.competition.prepare.mice import title
from preclin.core.result import Estimate, Table
from preclin.presentation.wording import capital, interval, listed

EFFECT = ("Difference per day", "95% interval", "p")
GUIDE_T = "p of paired t-test"
FORMATS = dict.fromkeys(["p", "Adjusted p", "p that guides agree", GUIDE_T], "p")
MEANING = "The difference is the control's growth rate less the edited cells'."


def _cells(row: Estimate) -> list[float | str]:
    return [row.estimate, interval(row.lower, row.upper), row.p]


def overview(experiments: Sequence[Experiment], engrafted: bool) -> Table:
    columns, caption = ["Experiment", "Mice", *EFFECT, "Verdict"], MEANING
    rows = [[e.name, len(e.mice), *_cells(e.verdict), _call(e)] for e in experiments]
    if len(experiments) > 1:
        columns.insert(-1, "Adjusted p")
        caption += " Intervals go with p; the verdict goes with the adjusted p."
        for row, experiment in zip(rows, experiments, strict=True):
            row.insert(-1, experiment.verdict.p_adjusted)
    if any(e.method == "log_odds" for e in experiments) and not engrafted:
        caption += " The log-odds test counts any difference in engraftment too."
    if by_slope := [e.name for e in experiments if e.method == SLOPE]:
        caption += f" The slope after engraftment is given for {listed(by_slope)}."
    method = " or ".join(dict.fromkeys(NAMES[e.method] for e in experiments))
    return Table("effects", f"Effects, by the {method}", columns, rows, caption, FORMATS)


def _call(experiment: Experiment) -> str:
    headline = LABELS[experiment.call]
    return f"{headline}; guides disagree" if experiment.guides_disagree else headline


def guides(experiments: Sequence[Experiment]) -> Table:
    columns = ["Experiment", "Guide", "Mice", *EFFECT, "p that guides agree", GUIDE_T]
    rows = []
    for e in sorted(experiments, key=lambda e: not e.guides_disagree):
        for guide in e.guides:
            about = [e.name, guide.verdict.group, len(guide.mice)]
            rows.append([*about, *_cells(guide.verdict), e.guides_p, guide.t_tests[0].p])
    caption = "Experiments whose guides disagree come first. A guide needs two mice for a row,"
    caption += " and two on its last day for the paired t-test."
    return Table("guides", "Each guide on its own", columns, rows, caption, FORMATS)


def methods(experiments: Sequence[Experiment]) -> Table:
    rows = []
    for e in experiments:
        for method, row in e.differences.items():
            name, cells = capital(NAMES[method]), _cells(row)
            if method in e.fits:
                cells[1] = _difference_set(row, e.fits[method].difference)
            rows.append([e.name, f"{name} (the verdict)" if row is e.verdict else name, *cells])
    columns = ["Experiment", "Method", *EFFECT]
    caption = (
        "The logistic model gives the difference before the marrow fills. The others average it, so "
        "they are smaller if growth stopped before the last day. Only the slope leaves out engraftment."
    )
    return Table("methods", "The growth difference by each method", columns, rows, caption, FORMATS)


def _difference_set(row: Estimate, sets: Parameter) -> str:
    if sets.verdict != "identified":
        return f"{_set(sets)} ({sets.verdict})"
    # Shares at the background may have opened an interval that the model itself closes.
    return interval(row.lower, row.upper) if math.isinf(row.upper - row.lower) else _set(sets)


def t_tests(experiments: Sequence[Experiment]) -> Table:
    rows = [
        [e.name, capital(row.group) or "All", round(row.df) + 1, row.estimate]
        + (["", None] if math.isnan(row.p) else _cells(row)[1:])
        for e in experiments
        for row in e.t_tests
        if not math.isnan(row.df) and (row.group or len(e.t_tests) > 2)
    ]
    columns = ["Experiment", "Sacrifice", "Mice", "Input less output share", "95% interval", "p"]
    caption = "Not adjusted. A test needs two mice whose changes differ."
    return Table("t_tests", "Paired t-tests", columns, rows, caption, FORMATS)


def _set(parameter: Parameter) -> str:
    return ", and ".join(interval(lower, upper) for lower, upper in parameter.pieces)


def parameters(found: CompetitionEstimates, starts: bool) -> Table:
    """The mice's own starts, or all the other parameters."""
    rows = []
    for p in (p for own in found.parameters.values() for p in own if bool(p.animal) == starts):
        name = ", ".join(filter(None, [QUANTITIES[p.kind][1], p.animal]))
        rows.append([p.experiment, capital(p.model), name, p.estimate, _set(p), capital(p.verdict)])
    columns = ["Experiment", "Model", "Parameter", "Estimate", "95% set", "Identifiability"]
    caption = "Where a set is open, other values fit about as well as the estimate."
    if starts:
        return Table("starts", "Starts", columns, rows, caption)
    caption += " The workbook has each mouse's start."
    return Table("parameters", "Parameters", columns, rows, caption)


def skipped(study: CompetitionStudy) -> Table:
    rows = [[title(name), capital(why)] for name, why in study.skipped.items()]
    return Table("not_fitted", "Experiments that were not fitted", ["Experiment", "Reason"], rows)


def readings(study: CompetitionStudy) -> Table:
    mice = study.mice
    mouse, _ = later = np.nonzero(mice.days > 0)
    names = [title(mice.names[i]) for i in mice.experiment[mouse].tolist()]
    day = mice.days[later] + mice.baseline[mouse]
    rest = mice.guide[mouse], mice.animal[mouse], day, mice.before[mouse], mice.shares[later]
    columns = ["Experiment", "Guide", "Mouse", "Day", "Input share", "Output share"]
    rows = list(zip(names, *(column.tolist() for column in rest), strict=True))
    return Table("mice", "The mice as analysed", columns, rows)
