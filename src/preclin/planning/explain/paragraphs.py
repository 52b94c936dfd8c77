"""The paragraphs to paste into an ethics application and a paper, and the notes."""

import math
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
from preclin.presentation.wording import listed, number, paragraph, percent

MANY_FAILURES = 0.02
CHANCE = 0.002  # how often Monte Carlo error alone may raise a warning


CREDITS = {
    "user": "We specified the {values}.",
    "pilot": "A pilot study ({name}) gave the {values}.",
    "paper": "From {name} we took the {values}.",
    "unrecorded": "An earlier plan ({name}) gave the {values}, with no record of the source.",
}


def described(request: PlanRequest, scenario: Any) -> str:
    text, name = request.planning.describe(scenario), request.planning.endpoint
    if name is None:
        return text
    volume = number(getattr(scenario, name))
    if request.source(name) == USER:
        return f"{text} A mouse is removed when its tumour reaches a volume of {volume}."
    return (
        f"{text} No humane endpoint was specified; the simulation assumes that readings stop at "
        f"a volume of {volume}."
    )


def _credits(request: PlanRequest, computed: str) -> str:
    """Who answers for each value, but for a `computed` one."""
    groups: dict[Source, list[str]] = {}
    for setting in request.used():
        source = request.source(setting.name)._replace(ends=())
        if setting.name != computed:
            named = [] if setting.rare and source.kind == "default" else [setting.name]
            groups.setdefault(source, []).extend(wording.setting(request, name) for name in named)
    sentences = [
        CREDITS[kind].format(name=source.name, values=listed(names, 40))
        for kind in CREDITS
        for source, names in groups.items()
        if source.kind == kind
    ]
    if (ours := groups.get(Source("default"))) is not None:
        among = f", among them the {listed(ours, 40)}," if ours else ""
        every = "All other values" if sentences else "All values"
        sentences.append(f"{every}{among} are preclin's defaults.")
    return paragraph(*sentences)


def ethics(plan: PlanEstimates) -> str:
    request = plan.request
    size, computed = request.size, ""
    if not request.by_precision and (needed := plan.curves[request.method].needed).reached:
        size, computed = int(needed.size), request.planning.size
    return paragraph(
        described(request, request.sized(size)),
        f"Planned analysis: {wording.description(request, request.method).removesuffix('.')}.",
        _credits(request, computed),
        f"We simulated the experiment and ran that analysis on each simulation (preclin "
        f"{__version__}, seed {request.options.seed}).",
        *(_by_precision(plan) if request.by_precision else _by_power(plan)),
    )


def _by_power(plan: PlanEstimates) -> list[str]:
    request = plan.request
    sizing, unit = plan.sizings[request.method], request.planning.unit
    curve, needed = sizing.curve, sizing.curve.needed
    if needed.reached:
        power, smallest = curve.power(needed.size), "smallest experiment"
        if needed.size == curve.sizes[0]:
            smallest += " that we considered"
        sentences = [
            f"The {smallest} with {wording.target(request)} power has "
            f"{experiment(request, needed.size)}: its power is {percent(power.value)} (95% Monte "
            f"Carlo interval {percent(power.lower)} to {percent(power.upper)})."
        ]
    else:
        power = plan.figure(request.method)
        sentences = [
            f"With {experiment(request, request.size)} the power is {percent(power.value)}; not "
            f"even {curve.sizes[-1]:,} {unit} reach {wording.target(request)}."
        ]
    sentences.append(
        f"With no true effect and {sizing.null_size:,} {unit}, the false-positive rate was "
        f"{percent(sizing.null.any_rejection().value, 1)}."
    )
    if plan.bound_curves:
        span = wording.size_span(plan.bound_curves)
        sentences.append(
            f"Over an 80% interval for the pilot's variability, {span} {unit} are needed."
        )
    pair = sizings(plan)
    if pair and saved(plan, *pair)[1] > 0:
        ours, theirs = (size_needed(sizing.size_adjusted) for sizing in pair)
        sentences.append(
            f"With false positives held to 5%, the best of the simple tests that we simulated would "
            f"need {theirs} {unit} where this analysis needs {ours}."
        )
    return sentences


def _by_precision(plan: PlanEstimates) -> list[str]:
    request = plan.request
    tally = plan.effect[request.method]
    label, width = wording.labels(request, 1)[0], tally.median_width().value
    wide = (
        f"had a median width of {number(width, 2)}" if math.isfinite(width) else "was mostly open"
    )
    held, judged = tally.covered[:, 0]
    coverage = f", and held the true value in {held:,} of {judged:,} simulations" if judged else ""
    return [
        f"With {experiment(request, request.size)}, the 95% interval "
        f"({label[:1].lower()}{label[1:]}) {wide}{coverage}."
    ]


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
        f"regressions of power on its square root, through "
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
    if kinds <= {"paper", "default"}:
        text = (
            "This is an example, which may be unlike your experiment. Give your design and "
            f"effect as options or with {mention('scenario')}, and your variability with "
            f"{mention('pilot')}."
        )
        return [Note("warning", "paper_scenario", text)]
    if planning.effect and USER not in map(request.source, planning.effect):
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
