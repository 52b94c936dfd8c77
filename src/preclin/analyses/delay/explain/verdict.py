"""The comparison in plain words."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from preclin.analyses.delay.estimate import MISSING, DelayEstimates
from preclin.analyses.delay.prepare.lines import one_dose
from preclin.core.result import Estimate, Finding
from preclin.inference.contrasts import ALPHA
from preclin.presentation.wording import (
    bounds,
    count,
    interval,
    listed,
    number,
    p_equals,
    paragraph,
    with_interval,
)

# Indexed by a direction: 0 for none, 1 for more delay and −1 for less.
TONES: tuple[Literal["neutral", "benefit", "harm"], ...] = ("neutral", "benefit", "harm")
OF_DOSE = ("No clear effect of dose.", "Delayed growth.", "Grew sooner at higher doses.")
OF_TIMES = ("The times differ.", "Took longer to grow.", "Grew sooner.")
OF_SLOPES = (
    "The dose responses differ, but neither clearly gives more delay.",
    "More delay for the same dose.",
    "Less delay for the same dose.",
)
OF_CURES = (
    OF_SLOPES[0],
    "More delay or cure for the same dose.",
    "Less delay or cure for the same dose.",
)
TESTS = {
    "constant_cv": "a straight line",
    "common_curve": "a test that allows the response to bend",
    "linear": "the linear regression",
    "cox": "the Cox regression",
}


def findings(estimates: DelayEstimates) -> list[Finding]:
    """A slip that decides the default's verdict comes before it."""
    found, other = _findings(estimates), estimates.without_slips
    if not other or not other.rows or estimates.published:
        return found
    headlines = {finding.subject: finding.headline for finding in _findings(other)}
    changed = [f.subject for f in found if headlines.get(f.subject, f.headline) != f.headline]
    if not changed:
        return found
    names = listed(estimates.study.animals.name[list(estimates.study.slips)], 6)
    details = (f"Without {names}, for {subject}: {headlines[subject]}" for subject in changed)
    headline = "A likely slip in the file decides the verdict."
    return [Finding(names, headline, paragraph(*details), "doubt"), *found]


def _findings(estimates: DelayEstimates) -> list[Finding]:
    kinds = estimates.study.kinds
    if len(kinds) == 1:
        return [_dose_effect(estimates)]
    found = [_compared(estimates, kind) for kind in range(1, len(kinds))]
    if len(kinds) > 2 and estimates.tested:
        headline = "They differ." if estimates.p < ALPHA else "No clear difference."
        detail = f"One test that all have the same effect: {_test(estimates)}."
        found.insert(0, Finding(f"All {len(kinds)} treatments", headline, detail))
    for kind, name in enumerate(kinds):
        direction, size = _delay(estimates, kind)
        headline = OF_DOSE[direction] if estimates.study.lines.sloped else "One dose only."
        cures = _cures(estimates, kind)
        if cures and direction < 1:
            headline = "Some tumours were cured."
        if detail := paragraph(size, cures):
            found.append(Finding(name if kind else f"{name}, the reference", headline, detail))
    return found


def _sentence(opening: str, row: Estimate, unit: str = "") -> str:
    """An estimate with its interval, or only the bound if the estimate ran off to infinity."""
    if math.isfinite(row.estimate):
        shown = f"(95% interval {interval(row.lower, row.upper)})."
        size = (
            count(row.estimate, "day") if unit == "days" else paragraph(number(row.estimate), unit)
        )
        return paragraph(opening, size, shown)
    why = "(a 95% bound: the data say no more)."
    return paragraph(opening, bounds(row), unit, why) if bounds(row) else ""


def _side(row: Estimate, of: float = 0.0) -> int:
    """Whether the whole interval is above this value, under it, or neither."""
    return int(row.lower > of) - int(row.upper < of)


def _test(estimates: DelayEstimates) -> str:
    source = TESTS[estimates.method]
    if estimates.counts_cures:
        source = "the times and the cures together"
    elif estimates.method == "common_curve" and not estimates.study.lines.sloped:
        source = "a test of the mean times"
    return f"{p_equals(estimates.p)}, from {source}"


def _cures(estimates: DelayEstimates, kind: int) -> str:
    study = estimates.study
    dosed = (study.lines.kind == kind) & (study.animals.dose > 0)
    if estimates.published or not study.cured[dosed].any():
        return ""
    days = count(np.median(study.animals.time[dosed & study.cured]), "day")
    share = f"{study.cured[dosed].sum()} of {count(dosed.sum(), 'dosed tumour')}"
    counted = f"{share} did not regrow, with a median follow-up of {days}."
    half = estimates.find("tcd50", "logistic", kind)
    return paragraph(counted, _sentence("The dose that controls half (TCD50):", half, study.unit))


def delay_of(estimates: DelayEstimates, kind: int) -> Estimate:
    """The size of a kind's own effect, as far as it was measured."""
    study, method = estimates.study, estimates.method
    if not study.lines.sloped:
        return estimates.find("mean_time", method if estimates.published else "constant_cv", kind)
    if estimates.curved and not estimates.published:
        row = estimates.find("growth_delay", "own_curve", kind)
        return estimates.find("growth_delay", "linear_quadratic", kind) if row is MISSING else row
    row = estimates.find("dose_slope", method if estimates.published else "own_curve", kind)
    unmeasured = method != "cox" and all(study.seen_up_to(kind)) and bounds(row)
    return replace(row, estimate=math.nan) if unmeasured else row


def factor_of(estimates: DelayEstimates, kind: int) -> Estimate:
    """The dose-modifying factor, which means nothing unless the reference itself delays growth."""
    method = estimates.method if estimates.published else "common_curve"
    row = estimates.find("dose_modifying_factor", method, kind, True)
    return row if _says_something(row) and _reference_acts(estimates) else MISSING


def p_of(estimates: DelayEstimates, kind: int) -> float:
    """Against the reference; or for a lone kind, against no effect of dose."""
    if len(estimates.study.kinds) == 1:
        return estimates.p
    own = estimates.find("joint_test", estimates.method, kind, True)
    return math.nan if own is MISSING else max(own.p_adjusted, estimates.p)


def _reference_acts(estimates: DelayEstimates) -> bool:
    straight = MISSING if estimates.published else estimates.find("dose_slope", "constant_cv", 0)
    return max(_delay(estimates, 0)[0], _side(straight)) > 0


def _delay(estimates: DelayEstimates, kind: int) -> tuple[int, str]:
    """Whether a kind's dose delays growth, and by how much."""
    study, row = estimates.study, delay_of(estimates, kind)
    which = ", in tumours that regrew," if estimates.counts_cures else ""
    if not study.lines.sloped:
        return 0, _sentence(f"The mean time to {study.endpoint}{which} was", row, "days")
    if estimates.curved and not estimates.published:
        if row is not MISSING:
            opening = f"The response bends; at a dose of {row.subset} the delay{which} was"
            return _side(row), _sentence(opening, row, "days")
        why = "too few tumours regrew at the higher doses to give the size of the delay"
        slope = estimates.find("dose_slope", "constant_cv", kind)
        return _side(slope), f"The response bends, and {why}."
    if estimates.method == "cox":
        return -_side(row), _sentence(f"Log hazard {study.per_dose} (under 0 is a delay):", row)
    highest, beyond = study.seen_up_to(kind)
    if beyond and highest and bounds(row):
        return _side(row), (
            f"No tumour reached the endpoint above a dose of {study.dose_text(highest)}, so the "
            "size of the delay was not measured. If it follows a straight line, it is "
            f"{interval(row.lower, row.upper, 2)} days {study.per_dose} (95% interval)."
        )
    return _side(row), _sentence(f"Delay {study.per_dose}{which.removesuffix(',')}:", row, "days")


def _dose_effect(estimates: DelayEstimates) -> Finding:
    name, (direction, size) = estimates.study.kinds[0], _delay(estimates, 0)
    size = paragraph(size, _cures(estimates, 0))
    if not estimates.study.lines.sloped:
        headline = "One dose only, so the effect of dose cannot be judged."
        return Finding(name, headline, size, "doubt")
    detail = paragraph(size, f"Against no effect of dose: {_test(estimates)}.")
    if not estimates.p < ALPHA:
        return Finding(name, OF_DOSE[0], detail)
    if estimates.method == "common_curve":
        if estimates.directions[0] > 0 and direction < 1 and estimates.counts_cures:
            return Finding(name, "More delay or cure at higher doses.", detail, "benefit")
        direction = estimates.directions[0]
    if not direction:
        return Finding(name, "The time depends on the dose, but not in one direction.", detail)
    return Finding(name, OF_DOSE[direction], detail, TONES[direction])


def _compared(estimates: DelayEstimates, kind: int) -> Finding:
    kinds, sloped = estimates.study.kinds, estimates.study.lines.sloped
    subject = f"{kinds[kind]} against {kinds[0]}"
    direction, size = (_advantage if estimates.published else _factor)(estimates, kind)
    if math.isnan(p := p_of(estimates, kind)):
        why = "Too few tumours regrew at like doses to tell a difference from a bend in a curve."
        return Finding(subject, "Cannot be compared at equal doses.", paragraph(why, size), "doubt")
    test = (
        _test(estimates) if len(kinds) == 2 else f"{p_equals(p)}, adjusted for the other treatments"
    )
    null = "no difference at any dose" if sloped else "no difference"
    detail = paragraph(size, f"Against {null}: {test}.")
    if p < ALPHA:
        if not estimates.published:
            if not sloped and not one_dose(estimates.study.with_reference(kind).dose):
                return Finding(subject, "The times differ, but so did the doses.", detail, "doubt")
            direction = estimates.directions[kind - 1]
        per_dose = OF_CURES if estimates.counts_cures else OF_SLOPES
        headlines = per_dose if sloped else OF_TIMES
        return Finding(subject, headlines[direction], detail, TONES[direction])
    if direction:
        detail += " That test decides, though this interval alone suggests a difference."
    return Finding(subject, "No clear difference.", detail)


def _advantage(estimates: DelayEstimates, kind: int) -> tuple[int, str]:
    """Whether straight lines make a kind more effective than the reference, and by how much."""
    study, method = estimates.study, estimates.method if estimates.published else "constant_cv"
    row = estimates.find("dose_slope" if study.lines.sloped else "mean_time", method, kind, True)
    if method == "cox":
        return -_side(row), _sentence(f"Difference in {row.unit}:", row)
    if not study.lines.sloped:
        return _side(row), _sentence("Difference in mean time:", row, "days")
    if _delay(estimates, 0)[0] < 1:
        return _side(row), (
            f"There is no useful dose-modifying factor, as {study.kinds[0]} itself did not "
            "clearly delay growth."
        )
    factor = estimates.find("dose_modifying_factor", method, kind, True)
    return _side(row), _sentence("Dose-modifying factor:", factor)


def _factor(estimates: DelayEstimates, kind: int) -> tuple[int, str]:
    """The same by the default, whose factor holds on a curve too."""
    ratio = estimates.find("tcd50_ratio", "logistic", kind, True)
    cures = _sentence("Ratio of the doses that control half:", ratio)
    if not _reference_acts(estimates):
        direction, size = _advantage(estimates, kind)
        return direction, paragraph(size, cures)
    factor = factor_of(estimates, kind)
    straight = estimates.find("dose_modifying_factor", "constant_cv", kind, True)
    opening = "Dose-modifying factor of the delay:" if cures else "Dose-modifying factor:"
    size = _sentence(opening, factor)
    if _says_something(straight) and not estimates.curved and not cures:
        shown = with_interval(straight) or bounds(straight)
        size = paragraph(size, f"If the response is straight, the factor is {shown}.")
    return _side(factor, 1), paragraph(size, cures)


def _says_something(ratio: Estimate) -> bool:
    return ratio.lower > 0 or math.isfinite(ratio.upper)
