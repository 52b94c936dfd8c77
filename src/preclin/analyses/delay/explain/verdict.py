"""The comparison in plain words."""

import math
from typing import Literal

from preclin.analyses.delay.estimate import DelayEstimates
from preclin.core.result import Estimate, Finding
from preclin.inference.contrasts import ALPHA
from preclin.presentation.wording import bounds, interval, number, p_equals, paragraph

# Indexed by a direction: 0 for none, 1 for more delay and −1 for less.
TONES: tuple[Literal["neutral", "benefit", "harm"], ...] = ("neutral", "benefit", "harm")
OF_DOSE = ("No clear effect of dose.", "Delayed growth.", "Grew sooner at higher doses.")
OF_TIMES = ("The times differ.", "Took longer to grow.", "Grew sooner.")
OF_SLOPES = (
    "The dose responses differ, but neither clearly gives more delay.",
    "More delay for the same dose.",
    "Less delay for the same dose.",
)
TESTS = {
    "constant_cv": "the constant-CV lines",
    "linear_quadratic": "the linear-quadratic curves",
    "linear": "the linear regression",
    "cox": "the Cox regression",
}


def findings(estimates: DelayEstimates) -> list[Finding]:
    kinds = estimates.study.kinds
    if len(kinds) == 1:
        return [_dose_effect(estimates)]
    found = [_compared(estimates, kind) for kind in range(1, len(kinds))]
    if len(kinds) > 2:
        headline = "They differ." if estimates.p < ALPHA else "No clear difference."
        detail = f"One test that all have the same effect: {_test(estimates)}."
        found.insert(0, Finding(f"All {len(kinds)} kinds", headline, detail))
    for kind, name in enumerate(kinds):
        direction, size = _delay(estimates, kind)
        headline = OF_DOSE[direction] if estimates.study.lines.sloped else "One dose only."
        if size:
            found.append(Finding(name if kind else f"{name}, the reference", headline, size))
    return found


def _sentence(opening: str, row: Estimate, unit: str = "") -> str:
    """An estimate with its interval, or only the bound if the estimate ran off to infinity."""
    if math.isfinite(row.estimate):
        shown = f"(95% interval {interval(row.lower, row.upper)})."
        return paragraph(opening, number(row.estimate), unit, shown)
    why = "(a 95% bound: too few tumours reached the endpoint to say more)."
    return paragraph(opening, bounds(row), unit, why) if bounds(row) else ""


def _side(row: Estimate, of: float = 0.0) -> int:
    """Whether the whole interval is above this value, under it, or neither."""
    return int(row.lower > of) - int(row.upper < of)


def _test(estimates: DelayEstimates) -> str:
    return f"{p_equals(estimates.p)}, from {TESTS[estimates.method]}"


def _sized_by(estimates: DelayEstimates) -> str:
    """Of the sizes of the effects. One kind alone is tested on its line, even if it bends."""
    bends = estimates.curved and estimates.method == "constant_cv"
    return "linear_quadratic" if bends else estimates.method


def _delay(estimates: DelayEstimates, kind: int) -> tuple[int, str]:
    """Whether a kind's dose delays growth, and by how much."""
    study, method = estimates.study, _sized_by(estimates)
    if not study.lines.sloped:
        mean = estimates.find("mean_time", method, kind)
        return 0, _sentence(f"The mean time to {study.endpoint} was", mean, "days")
    if method == "linear_quadratic":
        row = estimates.find("growth_delay", method, kind)
        opening = f"The response bends; at a dose of {row.subset} the delay was"
        return _side(row), _sentence(opening, row, "days")
    row = estimates.find("dose_slope", method, kind)
    if method == "cox":
        return -_side(row), _sentence(f"Log hazard {study.per_dose}:", row)
    highest, beyond = study.seen_up_to(kind)
    if beyond and highest and bounds(row):
        return _side(row), (
            f"No tumour reached the endpoint above a dose of {study.dose_text(highest)}, so the "
            "size of the delay was not measured. If it follows a straight line, it is "
            f"{interval(row.lower, row.upper, 2)} days {study.per_dose} (95% interval)."
        )
    return _side(row), _sentence(f"Delay {study.per_dose}:", row, "days")


def _dose_effect(estimates: DelayEstimates) -> Finding:
    name, (direction, size) = estimates.study.kinds[0], _delay(estimates, 0)
    if not estimates.study.lines.sloped:
        return Finding(
            name, "One dose only, so the effect of dose cannot be judged.", size, "doubt"
        )
    detail = paragraph(size, f"Against no effect of dose: {_test(estimates)}.")
    if not estimates.p < ALPHA:
        return Finding(name, OF_DOSE[0], detail)
    if not direction:
        return Finding(name, "The time depends on the dose, but not in one direction.", detail)
    return Finding(name, OF_DOSE[direction], detail, TONES[direction])


def _compared(estimates: DelayEstimates, kind: int) -> Finding:
    kinds, sloped = estimates.study.kinds, estimates.study.lines.sloped
    subject = f"{kinds[kind]} against {kinds[0]}"
    p = max(estimates.find("joint_test", estimates.method, kind, True).p_adjusted, estimates.p)
    direction, size = _advantage(estimates, kind)
    test = _test(estimates) if len(kinds) == 2 else f"{p_equals(p)}, adjusted for the other kinds"
    null = "no difference at any dose" if sloped else "no difference"
    detail = paragraph(size, f"Against {null}: {test}.")
    if p < ALPHA:
        headlines = OF_SLOPES if sloped else OF_TIMES
        return Finding(subject, headlines[direction], detail, TONES[direction])
    if direction:
        detail += " That test decides, though this interval alone suggests a difference."
    return Finding(subject, "No clear difference.", detail)


def _advantage(estimates: DelayEstimates, kind: int) -> tuple[int, str]:
    """Whether a kind is more effective than the reference, and by how much."""
    study, method = estimates.study, _sized_by(estimates)
    row = estimates.find("dose_slope" if study.lines.sloped else "mean_time", method, kind, True)
    if method == "cox":
        return -_side(row), _sentence(f"Difference in {row.unit}:", row)
    if not study.lines.sloped:
        return _side(row), _sentence("Difference in mean time:", row, "days")
    if method == "linear_quadratic":
        ratio = estimates.find("isoeffect_ratio", method, kind, True)
        return _side(ratio, 1), _sentence(f"Dose-modifying factor for {ratio.subset}:", ratio)
    if _delay(estimates, 0)[0] < 1:
        return _side(row), (
            f"There is no useful dose-modifying factor, as {study.kinds[0]} itself did not "
            "clearly delay growth."
        )
    factor = estimates.find("dose_modifying_factor", method, kind, True)
    return _side(row), _sentence("Dose-modifying factor:", factor)
