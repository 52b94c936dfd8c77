"""A plan in plain words."""

import math

from preclin.core.result import Finding, Tone
from preclin.inference.contrasts import ALPHA
from preclin.planning.counts import Measure, Tally
from preclin.planning.explain import wording
from preclin.planning.explain.advice import of_design
from preclin.planning.explain.wording import experiment, percents, size_needed
from preclin.planning.simulations import PlanEstimates, Sizing
from preclin.presentation.wording import capital, count, interval, listed, number, percent


def verdict(plan: PlanEstimates) -> list[Finding]:
    if plan.request.by_precision:
        findings = [_precision(plan), _pilot_precision(plan)]
    else:
        findings = [_needed(plan), _as_planned(plan), _saving(plan), _pilot_power(plan)]
    return [finding for finding in (*findings, _best_design(plan)) if finding]


def _needed(plan: PlanEstimates) -> Finding:
    request = plan.request
    curve, subject = plan.curves[request.method], f"For {wording.target(request)} power"
    needed, unit, largest = curve.needed, request.planning.unit, curve.sizes[-1]
    if not needed.reached:
        detail = (
            f"Even {largest:,} {unit} give {percents(curve.power(largest))}. "
            "Plan for a larger effect, or for less variable animals."
        )
        return Finding(subject, "Out of reach.", detail, "harm")
    detail = f"The power is then {percents(curve.power(needed.size))}."
    if needed.size == curve.sizes[0]:
        detail += " No smaller experiment is considered."
    if needed.lower != needed.upper:
        sizes = interval(needed.lower, needed.upper, digits=1)
        detail += f" Within the simulation's error, the size is {sizes}."
    return Finding(subject, f"{experiment(request, needed.size)}.", detail, "benefit")


def _as_planned(plan: PlanEstimates) -> Finding:
    request = plan.request
    power = plan.figure(request.method)
    false = plan.null[request.method].any_rejection()
    return Finding(
        f"With {wording.planned(request)}",
        f"The power is {percents(power)}.",
        f"With no true effect, {percents(false, 1)} of experiments would report one.",
        "doubt" if power.upper < request.target or false.lower > ALPHA else "neutral",
    )


def sizings(plan: PlanEstimates) -> tuple[Sizing, Sizing] | None:
    """Of the planned method and the best simple test, if the first can reach the target."""
    ours = plan.sizings[plan.request.method] if plan.sizings else None
    simple = [plan.sizings[method] for method in plan.request.simple if method in plan.sizings]
    if not (ours and simple and ours.size_adjusted.needed.reached):
        return None

    def cost(sizing: Sizing) -> tuple[float, float]:
        curve = sizing.size_adjusted
        return curve.needed.size, -curve.power(min(curve.needed.size, curve.sizes[-1])).value

    return ours, min(simple, key=cost)


def saved(plan: PlanEstimates, ours: Sizing, theirs: Sizing) -> tuple[float, float, float]:
    """Animals saved in all with false positives held to 5%, with a Monte Carlo interval."""

    def totals(sizing: Sizing) -> list[float]:
        curve = sizing.size_adjusted
        return [plan.request.total(n) if n <= curve.sizes[-1] else math.inf for n in curve.needed]

    (own, own_least, own_most), (other, least, most) = totals(ours), totals(theirs)
    if math.isinf(other):
        least = min(least, plan.request.total(theirs.size_adjusted.sizes[-1]))
        return math.inf, least - own_most, math.inf
    down, up = math.hypot(other - least, own_most - own), math.hypot(most - other, own - own_least)
    return other - own, other - own - down, other - own + up


def _saving(plan: PlanEstimates) -> Finding | None:
    if not (pair := sizings(plan)):
        return None
    request, (ours, theirs) = plan.request, pair
    unit, animals = request.planning.unit, request.planning.total_unit
    saving, least, most = saved(plan, ours, theirs)
    detail = (
        f"{wording.label(request, theirs.curve.method)} needs {size_needed(theirs.size_adjusted)} "
        f"{unit}, and this analysis {size_needed(ours.size_adjusted)}, with false positives held to 5%."
    )
    subject = "Against the best simple test"
    if math.isinf(saving):
        return Finding(subject, "No simple test reaches the power.", detail, "benefit")
    if saving == 0:
        return Finding(subject, f"The same number of {animals}.", detail)
    if least <= 0 <= most:
        detail += " The difference is within the simulation's error."
    elif saving < 0:
        detail += " It was picked for this very scenario, and may do worse in another."
    share = percent(abs(saving) / request.total(theirs.size_adjusted.needed.size))
    way = "fewer" if saving > 0 else "more"
    headline = f"{count(abs(saving), f'{way} mouse', f'{way} {animals}')} ({share})."
    return Finding(subject, headline, detail, "benefit" if least > 0 else "neutral")


def _pilot_power(plan: PlanEstimates) -> Finding | None:
    if not plan.bound_curves:
        return None
    request, noisy = plan.request, plan.bound_curves[1]
    detail = "These are the ends of an 80% interval for the pilot's variability."
    needed = plan.curves[request.method].needed
    if needed.reached:
        detail += (
            f" At the upper end, {needed.size:,.0f} give about "
            f"{percent(noisy.power(needed.size).value)} power."
        )
    span = capital(wording.size_span(plan.bound_curves))
    return Finding("Allowing for the pilot", f"{span} {request.planning.unit}.", detail, "doubt")


def _best_design(plan: PlanEstimates) -> Finding | None:
    request, (own, *others) = plan.request, plan.designs
    subject = f"Designs with {request.planning.total(own.scenario):,} {request.planning.total_unit}"
    if not (best := plan.better):
        if len(others) < 2:
            return Finding(subject, "The other design is not clearly better.") if others else None
        how = "is clearly more precise" if request.by_precision else "has clearly more power"
        return Finding(subject, f"None of {len(others)} others {how}.")
    if request.by_precision:
        detail = f"Its interval is typically {_wide(best.figure)}; as planned, {_wide(own.figure)}."
    else:
        detail = f"It has {percents(best.figure)} power, against {percent(own.figure.value)}."
    detail += f" To plan it, keep the rest and enter {listed(of_design(plan, best).entries)}."
    return Finding(subject, f"Better: {best.name}.", detail)


def _wide(width: Measure) -> str:
    return f"{number(width.value, 2)} wide" if math.isfinite(width.value) else "open"


def _precision(plan: PlanEstimates) -> Finding:
    request = plan.request
    tally = plan.effect[request.method]
    detail = f"With {experiment(request, request.size)}"
    if tally.coverage().n:
        detail += f", it holds the truth in {percents(tally.coverage())} of experiments"
    if tally.open_intervals().value > 0:
        detail += f", and is open at one end in {percent(tally.open_intervals().value)}"
    subject, width = capital(wording.labels(request, 1)[0]), tally.median_width()
    tone: Tone = "neutral" if math.isfinite(width.value) else "doubt"
    return Finding(subject, f"The 95% interval is typically {_wide(width)}.", f"{detail}.", tone)


def _pilot_precision(plan: PlanEstimates) -> Finding | None:
    if not plan.at_bounds:
        return None
    low, high = sorted(map(Tally.median_width, plan.at_bounds), key=lambda width: width.value)
    detail = "These are the ends of an 80% interval for what the pilot shows."
    return Finding(
        "Allowing for the pilot", f"From {_wide(low)} to {_wide(high)}.", detail, "doubt"
    )
