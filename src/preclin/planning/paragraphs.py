"""The paragraphs to paste into an ethics application and a paper, and the notes."""

import math
from typing import Literal

from scipy import special

from preclin import __version__
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.inference.contrasts import ALPHA
from preclin.planning import wording
from preclin.planning.counts import Measure
from preclin.planning.simulations import Answer
from preclin.planning.verdict import saved, sizings
from preclin.planning.wording import experiment, percent, percents, size_needed
from preclin.presentation.wording import number

MANY_FAILURES = 0.02
CHANCE = 0.002  # how often Monte Carlo error alone may raise a warning


def ethics(answer: Answer) -> str:
    question = answer.question
    size = question.size
    if not question.by_precision and (needed := answer.curves[question.method].needed).reached:
        size = int(needed.size)
    sentences = [
        question.planning.describe(question.sized(size)),
        f"Planned analysis: {wording.description(question, question.method)}.",
        question.source,
        f"We simulated the experiment and ran that analysis on each simulation (preclin "
        f"{__version__}, seed {question.options.seed}).",
        *(_by_precision(answer) if question.by_precision else _by_power(answer)),
    ]
    return " ".join(sentences)


def _by_power(answer: Answer) -> list[str]:
    question = answer.question
    sizing, unit = answer.sizings[question.method], question.planning.unit
    curve, needed = sizing.curve, sizing.curve.needed
    if needed.reached:
        power, smallest = curve.power(needed.size), bool(needed.size == curve.sizes[0])
        sentences = [
            f"The smallest experiment {'that we considered ' * smallest}with "
            f"{wording.target(question)} power has {experiment(question, needed.size)}: its power "
            f"is {percent(power.value)} (95% Monte Carlo interval {percent(power.lower)} to "
            f"{percent(power.upper)})."
        ]
    else:
        power = answer.effect[question.method].rejection()
        sentences = [
            f"With {experiment(question, question.size)} the power is {percent(power.value)}; not "
            f"even {curve.sizes[-1]:,} {unit} reach {wording.target(question)}."
        ]
    sentences.append(
        f"With no true effect and {sizing.null_size:,} {unit}, the false-positive rate was "
        f"{percent(sizing.null.any_rejection().value, 1)}."
    )
    if answer.bound_curves:
        low, high = map(size_needed, answer.bound_curves)
        span = low if low == high else f"from {low} to {high}"
        sentences.append(
            f"Over an 80% interval for the pilot's variability, {span} {unit} are needed."
        )
    pair = sizings(answer)
    if pair and saved(answer, *pair)[1] > 0:
        ours, theirs = (size_needed(sizing.fair) for sizing in pair)
        sentences.append(
            f"With both held to a true false-positive rate of 5%, the customary test would need "
            f"{theirs} {unit} where this analysis needs {ours}."
        )
    return sentences


def _by_precision(answer: Answer) -> list[str]:
    question = answer.question
    tally = answer.effect[question.method]
    label, width = wording.labels(question, 1)[0], tally.median_width().value
    wide = (
        f"had a median width of {number(width, 2)}" if math.isfinite(width) else "was mostly open"
    )
    held, judged = tally.covered[:, 0]
    coverage = f", and held the true value in {held:,} of {judged:,} simulations" * bool(judged)
    return [
        f"With {experiment(question, question.size)}, the 95% interval "
        f"({label[:1].lower()}{label[1:]}) {wide}{coverage}."
    ]


def methods(answer: Answer) -> str:
    question = answer.question
    text = f"The experiment was simulated {question.replicates:,} times"
    if question.by_precision:
        return (
            f"{text}, and each simulation was fitted with the real experiment's model. Designs "
            "were compared by the median width of the 95% interval, counting an open interval as "
            "the widest. Ranges are 95% Monte Carlo intervals."
        )
    return (
        f"{text} with the effect and as often without it, and each simulation was analysed as the "
        "real experiment will be. Power is the share in which the main comparison had p ≤ 0.05, "
        "and the false-positive rate the share without an effect in which any comparison did. A "
        "fit that failed counted as finding nothing. The size was read from local probit "
        f"regressions of power on its square root, through "
        f"{answer.curves[question.method].replicates:,} simulations, most of them near the answer. "
        "To compare tests, one whose false-positive rate differed from 5% by more than Monte Carlo "
        "error had its threshold moved to make it 5%. Ranges are 95% Monte Carlo "
        "intervals."
    )


def notes(answer: Answer) -> list[Note]:
    question, found = answer.question, []
    for method in question.methods:
        tally, planned = answer.effect[method], method == question.method
        level: Literal["warning", "info"] = "warning" if planned else "info"
        if tally.failed:
            serious = planned and tally.failures().value > MANY_FAILURES
            text = (
                f"Method {method} could not analyse {tally.failed:,} of {tally.replicates:,} "
                "simulated experiments. They count as finding nothing, and are left out of bias, "
                "coverage and width."
            )
            found.append(Note("warning" if serious else "info", "failed_fits", text))
        false = answer.null[method].any_rejection() if answer.null else Measure()
        if _too_often(false.value, false.n):
            text = (
                f"With no true effect, method {method} reports one in "
                f"{percents(false, 1)} of experiments, not 5%. "
                "Its power is flattered by that."
            )
            found.append(Note(level, "false_positives", text))
        coverage = tally.coverage()
        if planned and _too_often(1 - coverage.value, coverage.n):
            text = f"The 95% interval holds the truth in only {percents(coverage)} of experiments."
            found.append(Note("warning", "low_coverage", text))
    if question.replicates < 100:
        text = (
            f"{question.replicates} replicates give rough figures. Raise {mention('replicates')}."
        )
        found.append(Note("warning", "few_replicates", text))
    return found


def _too_often(share: float, n: int) -> bool:
    return n > 0 and special.bdtrc(round(share * n) - 1, n, ALPHA) < CHANCE
