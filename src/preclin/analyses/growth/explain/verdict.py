"""Each comparison in plain words."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from preclin.analyses.growth.estimate import GrowthEstimates
from preclin.analyses.growth.estimate.effects import Effect
from preclin.analyses.growth.explain.tables import in_percent, pace, span, writer
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.mentions import mention
from preclin.core.result import Estimate, Finding
from preclin.inference.contrasts import ALPHA
from preclin.presentation.wording import number, p_equals

Tone = Literal["benefit", "harm", "neutral", "doubt"]


def verdict(
    study: GrowthStudy,
    estimates: GrowthEstimates,
    arms: Sequence[Effect],
    contrasts: Sequence[Effect],
) -> list[Finding]:
    if not contrasts:
        return [_alone(study, effect) for effect in arms]
    control = arms[study.control]
    findings = [_compared(study, estimates, effect, arms[effect.arm].row) for effect in contrasts]
    return [Finding(control.row.group, "Control.", _rate(study, control.row)), *findings]


def combination_verdict(bliss: Effect, single: Effect) -> Finding:
    subject = f"{bliss.row.group} as a combination"
    if not math.isfinite(bliss.row.estimate):
        detail = "The four arms have too few readings on the same days."
        return Finding(subject, "Cannot be judged.", detail, "doubt")
    beats = _direction(single.row, single.row.p)
    synergy = _direction(bliss.row, bliss.row.p)
    headline = {
        -1: "Better than either drug alone",
        0: "Not shown to be better than both drugs alone",
        1: "Worse than one of its drugs alone",
    }[beats]
    headline += {
        -1: "; more than their effects add up to (synergy).",
        0: "; synergy is not shown.",
        1: "; less than their effects add up to.",
    }[synergy]
    detail = f"Against the better drug, {_difference(single.row, single.row.p)} "
    detail += f"Against Bliss independence, {_difference(bliss.row, bliss.row.p)}"
    if bliss.row.subset:
        detail += f" Synergy is judged on {bliss.row.subset} only, which all four arms cover."
    return Finding(subject, headline, detail, _tone(beats))


def _direction(row: Estimate, p: float) -> int:
    return int(math.copysign(1, row.estimate)) if p < ALPHA else 0


def _tone(direction: int) -> Tone:
    return "benefit" if direction < 0 else "harm" if direction > 0 else "neutral"


def _rate(study: GrowthStudy, row: Estimate) -> str:
    if not math.isfinite(row.estimate):
        return ""
    if not span(row):
        return "Too small to measure on these days."
    if study.dataset.measure == "body weight" and (shown := in_percent(row)) is not row:
        change = "gaining" if row.estimate > 0 else "losing"
        return f"On average {change} {number(abs(shown.estimate), decimals=2)}% a day."
    return f"On average {pace(row) or f'changing by {number(row.estimate)} {row.unit}'}."


def _difference(row: Estimate, p: float) -> str:
    shown = in_percent(row)
    unit = "% a day" if shown.unit == "% per day" else f" {shown.unit}"
    return f"{writer(shown)(shown.estimate)}{unit} (95% interval {span(shown)}; {p_equals(p)})."


def _alone(study: GrowthStudy, effect: Effect) -> Finding:
    row = effect.row
    if not math.isfinite(row.estimate):
        return Finding(row.group, "No estimate.", "It has too few readings on these days.", "doubt")
    if not span(row):
        return Finding(row.group, "No estimate.", _rate(study, row), "doubt")
    p = row.p_adjusted if math.isfinite(row.p_adjusted) else row.p
    headline = {-1: "Shrank.", 0: "No clear change.", 1: "Grew."}[_direction(row, p)]
    return Finding(row.group, headline, f"{_rate(study, row)} Growth: {_difference(row, p)}")


def _shrank(study: GrowthStudy, estimates: GrowthEstimates, effect: Effect) -> str:
    """From the window's start on. A tumour has regrown if it shrank, then ended at twice that size."""
    cohort = study.cohort
    read = cohort.day >= effect.window[0]
    own = (cohort.arm == effect.arm) & (read.sum(axis=1) > 1)
    volume = np.maximum(cohort.value, estimates.curves.scale.limit[0])
    first = volume[own, read[own].argmax(axis=1)]
    least = np.where(read, volume, np.inf)[own].min(axis=1)
    grown = volume[cohort.last][own] >= 2 * least
    counts = {"regrew": grown & (least < first), "grew instead": grown & (least == first)}
    others = (f"; {n.sum()} of {len(n)} {what}" for what, n in counts.items() if n.any())
    return f"Shrank the tumours{''.join(others)}."


def _compared(
    study: GrowthStudy, estimates: GrowthEstimates, effect: Effect, own: Estimate
) -> Finding:
    row = effect.row
    with_control = row.versus == study.arms[study.control]
    subject = row.group if with_control else f"{row.group} against {row.versus}"
    if not math.isfinite(row.estimate):
        detail = (
            f"The two arms have too few readings on the same days. Try another {mention('window')}."
        )
        return Finding(subject, "Cannot be compared.", detail, "doubt")
    direction = _direction(row, row.p_adjusted)
    headline = {-1: "Slowed growth.", 0: "No clear difference.", 1: "Grew faster."}[direction]
    tone = _tone(direction)
    if study.dataset.measure == "body weight":
        headline = {-1: "Gained less weight.", 0: headline, 1: "Gained more weight."}[direction]
        headline = "Lost weight." if direction < 0 and own.upper < 0 else headline
        headline = "Lost less weight." if direction > 0 and own.estimate < 0 else headline
        tone = "harm" if direction < 0 else "neutral"
    elif direction < 0 and own.upper < 0:
        headline = _shrank(study, estimates, effect) if with_control else "Shrank more."
    elif direction > 0 and own.estimate < 0:
        headline = "Shrank less."
    detail = f"{_rate(study, own)} Growth against {'control' if with_control else row.versus}: "
    detail += _difference(row, row.p_adjusted)
    if row.subset:
        detail += f" On {row.subset} only, which both arms cover."
    first, last = estimates.curves.coverage.read[0, effect.weights != 0].T
    if effect.window[0] < first.max() or effect.window[1] > last.min():
        detail += " This extrapolates a curve beyond its readings."
        tone = "doubt"
    return Finding(subject, headline, detail, tone)
