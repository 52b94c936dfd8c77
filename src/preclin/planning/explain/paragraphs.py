"""The paragraphs to paste into an ethics application and a paper, and the notes."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from scipy import special

from preclin import __version__
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.inference.contrasts import ALPHA
from preclin.planning.counts import Measure
from preclin.planning.explain import wording
from preclin.planning.explain.verdict import saved, sizings
from preclin.planning.explain.wording import experiment, percents, size_needed
from preclin.planning.request import PlanRequest
from preclin.planning.simulations import PlanEstimates
from preclin.planning.sources import USER, Source
from preclin.presentation.wording import bounds, listed, number, paragraph, percent

MANY_FAILURES = 0.02
CHANCE = 0.002  # how often Monte Carlo error alone may raise a warning
UNCHOSEN = {"paper", "default"}
CREDITS = {
    "user": "We specified {values}.",
    "pilot": "A pilot study ({name}) gave {values}.",
    "paper": "From {name} we took {values}.",
    "unrecorded": "An earlier plan ({name}) gave {values}, with no record of the source.",
}


def described(request: PlanRequest, scenario: Any) -> str:
    text, name = request.planning.describe(scenario), request.planning.endpoint
    if name is None:
        return text
    volume, kind = number(getattr(scenario, name)), request.source(name).kind
    if kind == "user":
        return f"{text} A mouse is removed when its tumour reaches a volume of {volume}."
    return (
        f"{text} No humane endpoint {'is on record' if kind == 'unrecorded' else 'was specified'}; "
        f"the simulation assumes that readings stop at a volume of {volume}."
    )


def _credits(request: PlanRequest, computed: str) -> str:
    """Who answers for each value, but for a `computed` one. A topic with one source is named whole."""
    planning = request.planning
    topics = {"size of the effect": planning.effect, **planning.topics}
    source = {s.name: request.source(s.name)._replace(ends=()) for s in request.used()}
    source.pop(computed, None)
    words = {name: wording.setting(request, name) for name in source}
    for topic, names in topics.items():
        if len({source[name] for name in names if name in source}) == 1:
            words |= dict.fromkeys(names, topic)

    def of(one: Source, names: Iterable[str] = source) -> str:
        return listed(dict.fromkeys(f"the {words[n]}" for n in names if source.get(n) == one), 40)

    sentences = [
        CREDITS[kind].format(name=one.name, values=of(one))
        for kind in CREDITS
        for one in dict.fromkeys(source.values())
        if one.kind == kind
    ]
    weighty = of(Source("default"), [*planning.effect, *topics.get("variability", ())])
    among = f", including {weighty}" if weighty else ""
    rest = f"All {'other ' * bool(sentences)}values are preclin's defaults{among}."
    return paragraph(*sentences, rest)


def ethics(plan: PlanEstimates) -> str:
    request = plan.request
    size, computed = request.size, ""
    if not request.by_precision and (needed := plan.curves[request.method].needed).reached:
        size, computed = int(needed.size), request.planning.size
    analysis = wording.description(request, request.method)
    level = "" if request.by_precision else ", at the 5% level,"
    return paragraph(
        described(request, request.sized(size)),
        request.planning.assumptions(request.scenario),
        _credits(request, computed),
        f"The planned analysis{level} is {analysis[:1].lower()}{analysis[1:]}.",
        f"We simulated the experiment and ran that analysis on each simulation (preclin "
        f"{__version__}, seed {request.options.seed}).",
        *(_by_precision(plan) if request.by_precision else _by_power(plan)),
    )


def _by_power(plan: PlanEstimates) -> Iterator[str]:
    request = plan.request
    sizing, unit = plan.sizings[request.method], request.planning.unit
    curve, needed, target = sizing.curve, sizing.curve.needed, wording.target(request)
    if needed.reached:
        power, considered = curve.power(needed.size), needed.size == curve.sizes[0]
        yield (
            f"In this design, the smallest size {'that we considered ' * bool(considered)}with "
            f"{target} power is {experiment(request, needed.size)}: its power is "
            f"{percent(power.value)} (95% Monte Carlo interval {bounds(power, percent)})."
        )
    else:
        yield (
            f"With {experiment(request, request.size)} the power is "
            f"{percents(plan.figure(request.method))}; not even {curve.sizes[-1]:,} {unit} reach "
            f"{target}."
        )
    if plan.bound_curves:
        span = wording.size_span(plan.bound_curves)
        yield f"Over an 80% interval for the pilot's variability, {span} {unit} are needed."
    yield (
        f"In simulations of {sizing.null_size:,} {unit} with no true effect, the false-positive "
        f"rate was {percents(sizing.null.any_rejection(), 1)}."
    )
    if pair := sizings(plan):
        _, least, most = saved(plan, *pair)
        ours, theirs = (size_needed(sizing.size_adjusted) for sizing in pair)
        if least > 0 or most < 0:  # a committee is told of a cost as readily as of a saving
            yield (
                f"{wording.label(request, pair[1].curve.method)}, the best for this scenario of the "
                f"simple tests that we tried, would need {theirs} {unit} where the planned analysis "
                f"needs {ours}, with false positives held to 5%."
            )


def _by_precision(plan: PlanEstimates) -> Iterator[str]:
    request = plan.request
    tally = plan.effect[request.method]
    label, width = wording.labels(request, 1)[0].lower(), tally.median_width().value
    wide = (
        f"had a median width of {number(width, 2)}" if math.isfinite(width) else "was mostly open"
    )
    yield f"With {experiment(request, request.size)}, the 95% interval for the {label}, {wide}."
    if (coverage := tally.coverage()).n:
        yield (
            f"It held the true value in {tally.covered[0, 0]:,} of {coverage.n:,} simulations (95% "
            f"Monte Carlo interval {bounds(coverage, percent)})."
        )


def methods(plan: PlanEstimates) -> str:
    request = plan.request
    text = f"The experiment was simulated {request.replicates:,} times"
    if request.by_precision:
        return (
            f"{text}, and each simulation was fitted with the real experiment's model. Designs "
            "were compared by the median width of the 95% interval, counting an open interval as "
            "the widest. Ranges are 95% Monte Carlo intervals."
        )
    return (
        f"{text} with the effect and as often without it, and each simulation was analysed as the "
        "real experiment will be. Power is the share in which the main comparison had p ≤ 0.05, "
        "and the false-positive rate the share without an effect in which any comparison did. A "
        "fit that failed counted as finding nothing. Power and size were read from local probit "
        f"regressions of power on the square root of the size, through "
        f"{plan.curves[request.method].replicates:,} simulations, most of them near the answer. "
        "To compare tests, one whose false-positive rate exceeded 5% by more than Monte Carlo "
        "error had its threshold moved to make it 5%. Ranges are 95% Monte Carlo intervals."
    )


def notes(plan: PlanEstimates) -> list[Note]:
    request, found = plan.request, _assumed(plan.request)
    for method in request.methods:
        tally, planned = plan.effect[method], method == request.method
        label = wording.label(request, method)
        if tally.failed:
            serious = planned and tally.failures().value > MANY_FAILURES
            text = (
                f"{label} could not analyse {tally.failed:,} of {tally.replicates:,} "
                "simulated experiments. They count as finding nothing, and are left out of bias, "
                "coverage and width."
            )
            found.append(Note("warning" if serious else "info", "failed_fits", text))
        false = plan.null[method].any_rejection() if plan.null else Measure()
        if _too_often(false.value, false.n):
            text = (
                f"{label} reports an effect in {percents(false, 1)} of "
                "experiments that have none, not 5%. Its power is flattered by that."
            )
            found.append(Note("warning" if planned else "info", "false_positives", text))
        coverage = tally.coverage()
        if planned and _too_often(1 - coverage.value, coverage.n):
            text = f"The 95% interval holds the truth in only {percents(coverage)} of experiments."
            found.append(Note("warning", "low_coverage", text))
    if request.replicates < 100:
        text = f"{request.replicates} replicates give rough figures. Raise {mention('replicates')}."
        found.append(Note("warning", "few_replicates", text))
    return found


def _assumed(request: PlanRequest) -> list[Note]:
    """What the answer rests on most, if nobody chose it."""
    planning, found = request.planning, []
    kinds = {request.source(setting.name).kind for setting in request.used()}
    if kinds <= UNCHOSEN:
        text = (
            "This is an example, which may be unlike your experiment. Give your design and "
            f"effect as options or with {mention('scenario')}, and your variability with "
            f"{mention('pilot')}."
        )
        return [Note("warning", "paper_scenario", text)]
    if planning.effect and {request.source(name).kind for name in planning.effect} <= UNCHOSEN:
        text = f"You have not said what effect is to be found. Give {mention(planning.effect[0])}."
        found.append(Note("warning", "effect_assumed", text))
    if planning.endpoint and request.source(planning.endpoint) != USER:
        text = (
            f"Give your humane endpoint with {mention(planning.endpoint)}, as it changes the power."
        )
        found.append(Note("warning", "endpoint_assumed", text))
    return found


def _too_often(share: float, n: int) -> bool:
    return n > 0 and special.bdtrc(round(share * n) - 1, n, ALPHA) < CHANCE
