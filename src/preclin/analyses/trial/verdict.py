"""Each treatment's effect in plain words."""

import math
from typing import Literal

import numpy as np

from preclin.analyses.trial.choices import likelihood_ratio, possible_structures
from preclin.analyses.trial.findings import Findings
from preclin.core.result import Estimate, Finding
from preclin.inference.contrasts import ALPHA
from preclin.presentation.wording import count, interval, listed, number, p_equals

MOST_FINDINGS = 12
Tone = Literal["benefit", "harm", "neutral", "doubt"]
TONES: dict[int, Tone] = {-1: "benefit", 0: "neutral", 1: "harm"}


def verdict(findings: Findings) -> list[Finding]:
    study = findings.study
    pairs = np.argwhere(study.layout.run).tolist()
    if not findings.effects["mixed"]:
        return [_alone(findings, *pair) for pair in pairs[:MOST_FINDINGS]]
    treated = [pair for pair in pairs if pair[1] != study.control]
    if len(treated) <= MOST_FINDINGS:
        return [_compared(findings, *pair) for pair in treated]
    return [_subgroup(findings, subgroup) for subgroup in range(len(study.subgroups))]


def heterogeneity(findings: Findings) -> list[Finding]:
    """A line if the models clearly differ in their response."""
    if "by-arm" not in possible_structures(findings.study):
        return []
    fits = (findings.estimates.by_ml(name).fit for name in ("nested", "by-arm"))
    if not (p := likelihood_ratio(*fits)[2]) < ALPHA:
        return []
    detail = f"The effects above are averages: see each model's own response ({p_equals(p)})."
    return [Finding("Models", "They differ in their response.", detail)]


def _p(findings: Findings, row: Estimate) -> float:
    return row.p_adjusted if row.versus and not findings.options.published else row.p


def _direction(findings: Findings, row: Estimate | None) -> int:
    return int(math.copysign(1, row.estimate)) if row and _p(findings, row) < ALPHA else 0


def _rate(findings: Findings, row: Estimate) -> str:
    text = f"{number(100 * row.estimate, 2)}% a day"
    if not math.isfinite(row.se):
        return f"{text} (no interval, as one model cannot speak for others)"
    bounds = interval(100 * row.lower, 100 * row.upper, 2)
    return f"{text} (95% interval {bounds}; {p_equals(_p(findings, row))})"


def _by_period(findings: Findings, rows: list[Estimate | None]) -> str:
    if len(rows) == 1 and rows[0]:
        return _rate(findings, rows[0])
    parts = [
        f"{_rate(findings, row) if row else 'no readings to compare'} {period.lower()}"
        for row, period in zip(rows, findings.periods, strict=True)
    ]
    return ", and ".join(parts)


def _alone(findings: Findings, subgroup: int, arm: int) -> Finding:
    rows = [findings.own["mixed"].get((subgroup, p, arm)) for p in range(len(findings.periods))]
    subject = findings.label(subgroup, arm)
    if not any(rows):
        return Finding(subject, "No estimate.", "It has too few readings.", "doubt")
    detail = f"Growth: {_by_period(findings, rows)}."
    if not any(row and math.isfinite(row.se) for row in rows):
        return Finding(subject, "Too few models to judge.", detail, "doubt")
    words = {-1: "shrank", 0: "no clear change", 1: "grew"}
    course = dict.fromkeys(words[_direction(findings, row)] for row in rows if row)
    return Finding(subject, f"{', then '.join(course).capitalize()}.", detail)


def _compared(findings: Findings, subgroup: int, arm: int) -> Finding:
    places = [(subgroup, period, arm) for period in range(len(findings.periods))]
    subject = findings.label(subgroup, arm)
    rows, joint = ([findings.effects.get(m, {}).get(p) for p in places] for m in ("mixed", "joint"))
    if not any(rows):
        detail = "It shares no readings or no model with the control."
        return Finding(subject, "Cannot be compared.", detail, "doubt")
    detail = f"Growth against control: {_by_period(findings, rows)}."
    if not any(row and math.isfinite(row.se) for row in rows):
        return Finding(subject, "Too few models to judge.", detail, "doubt")
    directions, with_deaths = ([_direction(findings, row) for row in r] for r in (rows, joint))
    tone = TONES[next(filter(None, directions), 0)]
    # The published joint models have another structure, so they differ for other reasons too.
    if any(joint) and with_deaths != directions and not findings.options.published:
        detail += f" Allowing for deaths changes this: {_by_period(findings, joint)}."
        tone = "doubt"
    own = [findings.own["mixed"].get(place) for place in places]
    return Finding(subject, _headline(findings, directions, own), detail, tone)


def _headline(findings: Findings, directions: list[int], own: list[Estimate | None]) -> str:
    words = []
    for direction, rate in zip(directions, own, strict=True):
        slower = "shrank the tumours" if rate and rate.upper < 0 else "slowed growth"
        words.append({-1: slower, 0: "", 1: "grew faster"}[direction])
    if len(set(words)) == 1:
        return f"{(words[0] or 'no clear difference').capitalize()}."
    timed = zip(words, findings.periods, strict=True)
    return f"{', and '.join(f'{word} {days}' for word, days in timed if word).capitalize()}."


def _subgroup(findings: Findings, subgroup: int) -> Finding:
    """One line for all the arms of a subgroup, in the first period."""
    subject = findings.study.subgroups[subgroup] or "All models"
    effects = findings.effects["mixed"].items()
    rows = {
        place: row for place, row in effects if place[:2] == (subgroup, 0) and math.isfinite(row.se)
    }
    if not rows:
        return Finding(
            subject,
            "No arm can be judged.",
            "Fewer than two models share one with the control.",
            "doubt",
        )
    ranked = sorted(rows, key=lambda place: rows[place].estimate)
    slowed, faster = (
        [p for p in ranked if _direction(findings, rows[p]) == way] for way in (-1, 1)
    )
    when = f" {findings.periods[0].lower()}" * (len(findings.periods) > 1)
    headline = (
        f"{len(slowed) or 'None'} of {count(len(rows), 'treatment')} clearly slowed growth{when}."
    )
    parts = {
        "Strongest": [
            f"{rows[p].group} ({number(100 * rows[p].estimate, 2)}% a day)" for p in slowed[:3]
        ],
        "Shrank the tumours": [rows[p].group for p in slowed if findings.own["mixed"][p].upper < 0],
        "Grew faster than the control": [rows[place].group for place in faster],
    }
    detail = " ".join(f"{label}: {listed(names, 5)}." for label, names in parts.items() if names)
    return Finding(subject, headline, detail, "benefit" if slowed else "neutral")
