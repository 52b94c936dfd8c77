"""A plan in plain words."""

import math

from preclin.core.result import Finding
from preclin.inference.contrasts import ALPHA
from preclin.planning import wording
from preclin.planning.simulations import Answer, Sizing
from preclin.planning.wording import experiment, percent, percents, size_needed
from preclin.presentation.wording import number


def verdict(answer: Answer) -> list[Finding]:
    if answer.question.by_precision:
        findings = [_precision(answer), _pilot_precision(answer), _design_precision(answer)]
    else:
        findings = [_needed(answer), _as_planned(answer), _saving(answer)]
        findings += [_pilot_power(answer), _design_power(answer)]
    return [finding for finding in findings if finding]


def _needed(answer: Answer) -> Finding:
    question = answer.question
    curve, subject = answer.curves[question.method], f"For {wording.target(question)} power"
    needed, unit, largest = curve.needed, question.planning.unit, curve.sizes[-1]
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
        upper = f"to {needed.upper:,.0f}" if math.isfinite(needed.upper) else "upward"
        detail += f" Within the simulation's error, the size is from {needed.lower:,.0f} {upper}."
    headline = f"{experiment(question, needed.size)}."
    return Finding(subject, headline, detail, "benefit")


def _as_planned(answer: Answer) -> Finding:
    question = answer.question
    power = answer.effect[question.method].rejection()
    false = answer.null[question.method].any_rejection()
    return Finding(
        f"With {question.size:,} {question.planning.unit}",
        f"The power is {percents(power)}.",
        f"With no true effect, {percents(false, 1)} of experiments would report one.",
        "doubt" if power.upper < question.target or false.lower > ALPHA else "neutral",
    )


def sizings(answer: Answer) -> tuple[Sizing, Sizing] | None:
    """Of the planned method and the customary one, if the first can reach the target."""
    question = answer.question
    if question.rival is None or question.rival not in answer.sizings:
        return None
    ours, theirs = answer.sizings[question.method], answer.sizings[question.rival]
    return (ours, theirs) if ours.fair.needed.reached else None


def saved(answer: Answer, ours: Sizing, theirs: Sizing) -> tuple[float, float, float]:
    """Animals saved in all at the same true error rate, with a Monte Carlo interval."""

    def totals(sizing: Sizing) -> list[float]:
        largest = sizing.fair.sizes[-1]
        sizes = vars(sizing.fair.needed).values()
        return [answer.question.total(n) if n <= largest else math.inf for n in sizes]

    (own, own_least, own_most), (other, least, most) = totals(ours), totals(theirs)
    if math.isinf(other):
        least = min(least, answer.question.total(theirs.fair.sizes[-1]))
        return math.inf, least - own_most, math.inf
    down, up = math.hypot(other - least, own_most - own), math.hypot(most - other, own - own_least)
    return other - own, other - own - down, other - own + up


def _saving(answer: Answer) -> Finding | None:
    if not (pair := sizings(answer)):
        return None
    question, (ours, theirs) = answer.question, pair
    unit, animals = question.planning.unit, question.planning.total_unit
    saving, least, most = saved(answer, ours, theirs)
    detail = (
        f"With both held to a true false-positive rate of 5%, this method needs "
        f"{size_needed(ours.fair)} {unit} and the customary one {size_needed(theirs.fair)} "
        f"({wording.description(question, theirs.curve.method)})."
    )
    if size_needed(theirs.fair) != size_needed(theirs.curve):
        detail += (
            f" At p ≤ 0.05 that needs {size_needed(theirs.curve)}, with "
            f"{percent(theirs.null.any_rejection().value, 1)} false positives."
        )
    subject = "Against the customary test"
    if math.isinf(saving):
        return Finding(subject, "That test does not reach the power at all.", detail, "benefit")
    if saving == 0:
        return Finding(subject, f"The same number of {animals}.", detail)
    if least <= 0 <= most:
        detail += " The difference is within the simulation's error."
    share = percent(abs(saving) / question.total(theirs.fair.needed.size))
    headline = f"{abs(saving):,.0f} {'fewer' if saving > 0 else 'more'} {animals} ({share})."
    return Finding(subject, headline, detail, "benefit" if least > 0 else "neutral")


def _pilot_power(answer: Answer) -> Finding | None:
    if not answer.bound_curves:
        return None
    question, (calm, noisy) = answer.question, answer.bound_curves
    detail = "These are the ends of an 80% interval for the pilot's variability."
    needed = answer.curves[question.method].needed
    if needed.reached:
        detail += (
            f" At the upper end, {needed.size:,.0f} give about "
            f"{percent(noisy.power(needed.size).value)} power."
        )
    low, high = size_needed(calm), size_needed(noisy)
    span = f"{wording.capital(low)}" if low == high else f"From {low} to {high}"
    return Finding("Allowing for the pilot", f"{span} {question.planning.unit}.", detail, "doubt")


def _design_power(answer: Answer) -> Finding | None:
    own, *others = answer.designs
    others = [design for design in others if design.tally.rejection().n]
    if not others:
        return None
    best = max(others, key=lambda design: design.tally.rejection().value)
    power, planned = best.tally.rejection(), own.tally.rejection()
    if power.lower <= planned.upper:
        return _no_better_design(answer, "has clearly more power")
    detail = f"It has {percents(power)} power, against {percent(planned.value)} as planned."
    return Finding(_design_subject(answer), f"Better: {best.name}.", detail)


def _design_precision(answer: Answer) -> Finding | None:
    own, *others = answer.designs
    others = [design for design in others if design.tally.median_width().n]
    if not others:
        return None
    best = min(others, key=lambda design: design.tally.median_width().value)
    width, planned = best.tally.median_width(), own.tally.median_width()
    if not width.upper < planned.lower:
        return _no_better_design(answer, "is clearly more precise")
    detail = f"Its interval is typically {_wide(width.value)}; as planned, {_wide(planned.value)}."
    return Finding(_design_subject(answer), f"Better: {best.name}.", detail)


def _no_better_design(answer: Answer, how: str) -> Finding:
    others = len(answer.designs) - 1
    which = "The other design is no better." if others == 1 else f"None of {others} others {how}."
    return Finding(_design_subject(answer), which)


def _design_subject(answer: Answer) -> str:
    planning = answer.question.planning
    return f"Designs with {planning.total(answer.designs[0].scenario):,} {planning.total_unit}"


def _wide(width: float) -> str:
    return f"{number(width, 2)} wide" if math.isfinite(width) else "open"


def _precision(answer: Answer) -> Finding:
    question = answer.question
    tally = answer.effect[question.method]
    detail = f"With {experiment(question, question.size)}"
    if tally.coverage().n:
        detail += f", it holds the truth in {percents(tally.coverage())} of experiments"
    if tally.open_intervals().value > 0:
        detail += f", and is open at one end in {percent(tally.open_intervals().value)}"
    width = tally.median_width().value
    headline = f"The 95% interval is typically {_wide(width)}."
    subject = wording.capital(wording.labels(question, 1)[0])
    return Finding(subject, headline, f"{detail}.", "neutral" if math.isfinite(width) else "doubt")


def _pilot_precision(answer: Answer) -> Finding | None:
    if not answer.at_bounds:
        return None
    low, high = sorted(tally.median_width().value for tally in answer.at_bounds)
    detail = "These are the ends of an 80% interval for what the pilot shows."
    headline = f"From {_wide(low)} to {_wide(high)}."
    return Finding("Allowing for the pilot", headline, detail, "doubt")
