"""The findings in plain words, and the doubts that go with them."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from preclin.analyses.competition.experiments import Call, Experiment
from preclin.analyses.competition.log_odds import VANISHED
from preclin.analyses.competition.mice import title
from preclin.analyses.competition.options import Options
from preclin.analyses.competition.study import Screen
from preclin.core.arrays import encode
from preclin.core.result import Finding, Note
from preclin.presentation.wording import count, interval, listed, number, p_equals

MOST_FINDINGS = 8
HEADLINES: dict[Call, tuple[str, Literal["benefit", "harm", "neutral", "doubt"]]] = {
    "slows": ("Slowed growth", "benefit"),
    "speeds": ("Sped up growth", "harm"),
    "suggestive": ("Suggestive only", "doubt"),
    "unclear": ("No clear effect", "neutral"),
}
FALSE_ALARMS = {"chi-square": "19 to 27%", "cantelli": "7 to 13%"}


def verdict(screen: Screen, experiments: Sequence[Experiment]) -> list[Finding]:
    if len(experiments) + len(screen.skipped) > MOST_FINDINGS:
        return list(_by_call(screen, experiments))
    return [_finding(experiment, len(experiments)) for experiment in experiments] + [
        Finding(title(name), "Not fitted.", why[0].upper() + why[1:], "doubt")
        for name, why in screen.skipped.items()
    ]


def _finding(experiment: Experiment, tests: int) -> Finding:
    answer, (headline, tone) = experiment.answer, HEADLINES[experiment.call]
    p = p_equals(answer.p)
    if tests > 1:
        p += f"; adjusted {p_equals(experiment.p_adjusted)}"
    detail = (
        f"Control less edited growth rate: {number(answer.estimate, 2)} per day (95% interval "
        f"{interval(answer.lower, answer.upper, 2)}; {p})."
    )
    if experiment.call == "suggestive":
        detail += f" Clear on its own, but not as one of {tests} experiments."
    elif answer.direction and experiment.method != "logistic":
        days = math.log(2) / abs(answer.estimate)
        change = "halved" if answer.direction > 0 else "doubled"
        detail += f" The ratio of edited to control cells {change} every {number(days, 2)} days."
    if experiment.guides_disagree:
        headline += ", but the guides disagree" if answer.direction else "; the guides disagree"
    return Finding(experiment.name, headline + ".", detail, tone)


def _by_call(screen: Screen, experiments: Sequence[Experiment]) -> Iterator[Finding]:
    for call, (headline, tone) in HEADLINES.items():
        names = [e.name for e in experiments if e.call == call][:: -1 if call == "speeds" else 1]
        detail = listed(names) + "."
        if call == "suggestive":
            detail = f"Clear on their own, but not as part of this screen: {detail}"
        if names:
            yield Finding(count(len(names), "experiment"), headline + ".", detail, tone)
    if screen.skipped:
        names = [title(name) for name in screen.skipped]
        yield Finding(count(len(names), "experiment"), "Not fitted.", listed(names) + ".", "doubt")


def doubts(screen: Screen, experiments: Sequence[Experiment], options: Options) -> Iterator[Note]:
    mice = screen.mice
    if options.rule != "calibrated":
        yield Note(
            "warning",
            "threshold",
            f"With a start for each mouse, the {options.rule.title()} threshold finds an effect in "
            f"{FALSE_ALARMS[options.rule]} of experiments of 4 to 16 mice that have none, and more "
            "with the logistic model. The default holds 5%.",
        )
    if names := [e.name for e in experiments if e.guides_disagree]:
        text = (
            f"The guides disagree in {listed(names)}. One may cut poorly or off target, and the "
            "pooled effect is their average."
        )
        if len(experiments) > MOST_FINDINGS and not options.published:
            text += " About one experiment in twenty is flagged by chance."
        yield Note("warning", "guides_disagree", text)
    if names := [e.name for e in experiments if e.shares_inputs]:
        yield _shared_inputs(names, options)
    gone = np.bincount(mice.experiment, (mice.after == 0) | (mice.after == 1))
    if names := [
        e.name
        for e in experiments
        if gone[mice.experiment[e.unit.mice[0]]] >= VANISHED * len(e.unit.mice)
    ]:
        text = (
            f"One kind of cell vanished from some mice of {listed(names)}, so the effect may be "
            "larger than its estimate. An earlier day of sacrifice would measure it."
        )
        yield Note("warning", "vanished", text)
    if screen.skipped:
        reasons = [f"{title(name)}, as {why[:-1]}" for name, why in screen.skipped.items()]
        yield Note("warning", "not_fitted", f"Not fitted: {'; '.join(reasons[:12])}.")
    if names := [e.name for e in experiments if not _converged(e)]:
        text = f"A growth model did not settle for {listed(names)}. Treat its estimates as rough."
        yield Note("warning", "not_converged", text)
    yield from _odd_inputs(screen)
    text = "Edited cells that reach the marrow less well look like cells that grow more slowly."
    yield Note("info", "homing", f"{text} A fall that deepens with time points to growth.")


def _shared_inputs(names: list[str], options: Options) -> Note:
    text = (
        f"Mice of {listed(names)} have the very same input share, so it was taken as one reading "
        "of their mix, whose error does not average out. "
    )
    if options.rule == "calibrated":
        text += (
            "The verdict allows for an error as large as the mice's own scatter, which costs power: "
            "read the mix once for each mouse, or give --exact-input if it is known far better. "
        )
    text += "The growth models and paired t-tests make no allowance, and find too many effects."
    return Note("warning", "shared_input", text)


def _converged(experiment: Experiment) -> bool:
    return all(m.fit.converged[experiment.unit.index] for m in experiment.source.models.values())


def _odd_inputs(screen: Screen) -> Iterator[Note]:
    mice, dataset = screen.mice, screen.dataset
    if (empty := (mice.before == 0) | (mice.before == 1)).any():
        text = (
            f"The input of {listed(mice.animal[empty])} holds only one kind of cell. Such a mouse "
            "says little about growth and dilutes the others; check the reading."
        )
        yield Note("warning", "one_kind_injected", text)
    shares = [role for role in dataset.columns if role.endswith("share")]
    if any(dataset.units.get(role) == "%" and not (dataset[role] > 1).any() for role in shares):
        text = "The shares are headed % but none is over 1. Without --percent, 0.5 is read as half."
        yield Note("info", "fractions", text)
    if "population" in dataset:
        return
    mouse, _ = encode(dataset.text("sample")[mice.row], mice.animal, mice.day)
    totals = np.bincount(mouse, mice.before)[np.bincount(mouse) > 1]
    if len(totals) and np.median(totals) < 0.85:
        text = (
            "Several experiments name the same mice. If their shares are of all the cells in those "
            "mice, one edit's loss looks like another's gain: name the edits in a column called "
            "population, so that each is compared with the control alone."
        )
        yield Note("warning", "shared_mice", text)
