"""The report's tables."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from preclin.analyses.competition.experiments import Answer, Experiment
from preclin.analyses.competition.methods import NAMES
from preclin.analyses.competition.mice import title
from preclin.analyses.competition.parameters import QUANTITIES, Check, Parameter, difference
from preclin.analyses.competition.study import Screen
from preclin.analyses.competition.verdict import HEADLINES
from preclin.core.result import Table
from preclin.inference.contrasts import ALPHA
from preclin.models.populations import STARTS
from preclin.presentation.wording import interval

DIFFERENCE = "Difference per day"
FORMATS = {"p": "p", "Adjusted p": "p", "p that guides agree": "p"}
MEANING = "The difference is the control's growth rate less the edited cells'."


def _cells(answer: Answer) -> list[float | str]:
    return [answer.estimate, interval(answer.lower, answer.upper), answer.p]


def overview(experiments: Sequence[Experiment]) -> Table:
    several = len(experiments) > 1
    columns = ["Experiment", "Mice", DIFFERENCE, "95% interval", "p", *["Adjusted p"] * several]
    rows = [
        [e.name, len(e.unit.mice), *_cells(e.answer), *[e.p_adjusted] * several, _call(e)]
        for e in experiments
    ]
    method = " or ".join(dict.fromkeys(NAMES[e.method] for e in experiments))
    caption = MEANING + several * " Intervals go with p; the verdict goes with the adjusted p."
    return Table(
        "effects", f"Effects, by the {method}", [*columns, "Verdict"], rows, caption, FORMATS
    )


def _call(experiment: Experiment) -> str:
    return HEADLINES[experiment.call][0] + "; guides disagree" * experiment.guides_disagree


def guides(experiments: Sequence[Experiment]) -> Table:
    columns = [
        "Experiment",
        "Guide",
        "Mice",
        DIFFERENCE,
        "95% interval",
        "p",
        "p that guides agree",
    ]
    rows = [
        [e.name, guide.unit.guide, len(guide.unit.mice), *_cells(guide.answer), e.guides_p]
        for e in sorted(experiments, key=lambda e: not e.guides_disagree)
        for guide in e.guides
    ]
    caption = "Experiments whose guides disagree come first. A guide needs two mice for a row."
    return Table("guides", "Each guide on its own", columns, rows, caption, FORMATS)


def methods(experiments: Sequence[Experiment]) -> Table:
    rows = []
    for e in experiments:
        for method, answer in e.answers.items():
            name = NAMES[method].capitalize() + " (the verdict)" * (method == e.method)
            cells = _cells(answer)
            if method != "log_odds":
                sets = difference(e, method)
                cells[1] = _set(sets) + f" ({sets.verdict})" * (sets.verdict != "identified")
            rows.append([e.name, name, *cells])
    columns = ["Experiment", "Method", DIFFERENCE, "95% interval", "p"]
    caption = (
        "The logistic model gives the difference before the marrow fills. The others average it "
        "over the whole run, so they are smaller if growth stopped before the last day."
    )
    return Table("methods", "The growth difference by each method", columns, rows, caption, FORMATS)


def t_tests(experiments: Sequence[Experiment]) -> Table:
    rows = [
        [e.name, days.capitalize() or "All", round(answer.df) + 1, answer.estimate]
        + (["", None] if math.isnan(answer.p) else _cells(answer)[1:])
        for e in experiments
        for days, answer in e.t_tests.items()
        if not math.isnan(answer.df) and (days or len(e.t_tests) > 2)
    ]
    columns = ["Experiment", "Sacrifice", "Mice", "Input less output share", "95% interval", "p"]
    caption = "Not adjusted. A test needs two mice whose changes differ."
    return Table("t_tests", "Paired t-tests", columns, rows, caption, FORMATS)


def _set(parameter: Parameter) -> str:
    return ", and ".join(interval(lower, upper) for lower, upper in parameter.pieces)


def parameters(key: str, heading: str, details: Sequence[Parameter]) -> Table:
    rows = [
        [
            p.experiment.name,
            p.model.capitalize(),
            QUANTITIES[p.kind][1] + f", {p.animal}" * bool(p.animal),
            p.estimate,
            _set(p),
            p.verdict.capitalize(),
        ]
        for p in details
    ]
    columns = ["Experiment", "Model", "Parameter", "Estimate", "95% set", "Identifiability"]
    caption = "Where a set is open, other values fit about as well as the estimate."
    caption += " The workbook has each mouse's start." * (key != "starts")
    return Table(key, heading, columns, rows, caption)


def classes(checks: Mapping[tuple[str, str], Check]) -> Table:
    rows = []
    for (name, model), check in checks.items():
        kinds = np.minimum(check.rows, STARTS)
        overall, at_level = check.plots.classes(), check.plots.classes(1 - ALPHA)
        rows += [
            [name, model.capitalize(), QUANTITIES[kind][1]]
            + [_tallied(found[kinds == kind].tolist()) for found in (overall, at_level)]
            for kind in np.unique(kinds).tolist()
        ]
    columns = ["Experiment", "Model", "Parameter", "Class", "Class at 95%"]
    caption = "Anti-conservative means that chi-square intervals are too narrow."
    return Table("pp_classes", "Classes of the pp-plots", columns, rows, caption)


def _tallied(found: list[str]) -> str:
    if len(set(found)) == 1:
        return found[0]
    return ", ".join(f"{found.count(name)} {name}" for name in sorted(set(found)))


def coverage(checks: Mapping[tuple[str, str], Check]) -> Table:
    rules = ["Chi-square", "Cantelli", "Calibrated"]
    rows = [[name, model.capitalize(), *check.coverage] for (name, model), check in checks.items()]
    return Table(
        "coverage",
        "How often each threshold's set held the true growth difference",
        ["Experiment", "Model", *rules],
        rows,
        "In simulations from each fit. It should be 95%.",
        dict.fromkeys(rules, ".0%"),
    )


def skipped(screen: Screen) -> Table:
    rows = [[title(name), why[0].upper() + why[1:]] for name, why in screen.skipped.items()]
    return Table("not_fitted", "Experiments that were not fitted", ["Experiment", "Reason"], rows)


def readings(screen: Screen) -> Table:
    mice = screen.mice
    names = [title(mice.names[i]) for i in mice.experiment.tolist()]
    rest = (a.tolist() for a in (mice.guide, mice.animal, mice.day, mice.before, mice.after))
    columns = ["Experiment", "Guide", "Mouse", "Day", "Input share", "Output share"]
    return Table("mice", "The mice as analysed", columns, list(zip(names, *rest, strict=True)))
