"""The report's tables."""

import math
from collections.abc import Sequence

import numpy as np

from preclin.analyses.competition.estimate import CompetitionEstimates
from preclin.analyses.competition.estimate.experiments import SLOPE, Experiment
from preclin.analyses.competition.estimate.parameters import QUANTITIES
from preclin.analyses.competition.explain.verdict import LABELS, NAMES
from preclin.analyses.competition.prepare import CompetitionStudy
from preclin.analyses.competition.prepare.mice import title
from preclin.core.result import Table
from preclin.presentation.sections import Interval, of_rows
from preclin.presentation.wording import capital, listed

EFFECT = ("Growth difference per day", "p")
GUIDE_T = "p of paired t-test"
FORMATS = dict.fromkeys(["p", "Adjusted p", "p that guides agree", GUIDE_T], "p")
FORMATS[EFFECT[0]] = "2"
BOUNDS = {
    "bounded on one side": "The data give one bound",
    "not identified": "The data give no bound",
}


def overview(experiments: Sequence[Experiment], engrafted: bool) -> Table:
    columns = ["Experiment", "Mice", *EFFECT, "Verdict"]
    rows = [[e.name, len(e.mice), e.verdict, e.verdict.p, _call(e)] for e in experiments]
    caption = (
        "The growth difference is the control cells' growth rate less the edited cells'. At 0.05, "
        "the ratio of edited to control cells halves every 14 days."
    )
    if any(e.method == "log_odds" for e in experiments) and not engrafted:
        caption += " It includes any difference in engraftment."
    if by_slope := [e.name for e in experiments if e.method == SLOPE]:
        caption += f" For {listed(by_slope)} it is of growth alone, after engraftment."
    if len(experiments) > 1:
        columns.insert(-1, "Adjusted p")
        caption += " The verdict follows the adjusted p, which allows for testing many experiments."
        for row, experiment in zip(rows, experiments, strict=True):
            row.insert(-1, experiment.verdict.p_adjusted)
    return of_rows("effects", "Edited against control cells", columns, rows, caption, FORMATS)


def _call(experiment: Experiment) -> str:
    headline = LABELS[experiment.call]
    return f"{headline}; guides disagree" if experiment.guides_disagree else headline


def guides(experiments: Sequence[Experiment]) -> Table:
    columns = ["Experiment", "Guide", "Mice", *EFFECT, "p that guides agree", GUIDE_T]
    rows = []
    for e in sorted(experiments, key=lambda e: not e.guides_disagree):
        for guide in e.guides:
            row, paired = guide.verdict, guide.t_tests[0]
            rows.append([e.name, row.group, len(guide.mice), row, row.p, e.guides_p, paired.p])
    caption = "Experiments whose guides disagree come first. A guide needs two mice for a row,"
    caption += " and two on its last day for the paired t-test."
    return of_rows("guides", "Each guide on its own", columns, rows, caption, FORMATS)


def methods(experiments: Sequence[Experiment]) -> Table:
    rows = []
    for e in experiments:
        for method, row in e.differences.items():
            name = capital(NAMES[method]) + (" (the verdict)" if row is e.verdict else "")
            remark = BOUNDS.get(e.fits[method].difference.verdict) if method in e.fits else None
            rows.append([e.name, name, row, row.p, remark])
    columns = ["Experiment", "Method", *EFFECT, "Remark"]
    caption = (
        "The log-odds test follows the ratio of edited to control cells in each mouse. The exponential "
        "model takes growth to be steady. The logistic model lets the marrow fill, and gives the "
        "difference before it does, which is larger. Only the slope leaves out engraftment."
    )
    return of_rows(
        "methods", "The growth difference by each method", columns, rows, caption, FORMATS
    )


def t_tests(experiments: Sequence[Experiment]) -> Table:
    rows = [
        [e.name, capital(row.group) or "All", round(row.df) + 1, row, row.p]
        for e in experiments
        for row in e.t_tests
        if not math.isnan(row.df) and (row.group or len(e.t_tests) > 2)
    ]
    columns = ["Experiment", "Sacrifice", "Mice", "Input less output share", "p"]
    caption = "Not adjusted. A test needs two mice whose changes differ."
    return of_rows("t_tests", "Paired t-tests", columns, rows, caption, FORMATS)


def parameters(found: CompetitionEstimates, starts: bool) -> Table:
    """The mice's own starts, or all the other parameters."""
    rows = []
    for p in (p for own in found.parameters.values() for p in own if bool(p.animal) == starts):
        name = ", ".join(filter(None, [QUANTITIES[p.kind][1], p.animal]))
        about = p.experiment, capital(p.model), name
        rows += [[*about, Interval(p.estimate, *ends), capital(p.verdict)] for ends in p.pieces]
    columns = ["Experiment", "Model", "Parameter", "Estimate", "Identifiability"]
    caption = (
        "A parameter is identified if the data bound it on both sides; a blank bound is open. If the "
        "values that fit lie in separate ranges, each has a row."
    )
    key = "starts" if starts else "parameters"
    return of_rows(key, f"The growth models' {key}", columns, rows, caption)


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
