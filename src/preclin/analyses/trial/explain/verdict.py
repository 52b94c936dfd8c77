"""Each treatment's effect in plain words."""

import math
from typing import Literal

from preclin.analyses.trial.estimate.selection import likelihood_ratio
from preclin.analyses.trial.explain.report import TrialReport
from preclin.analyses.trial.explain.tables import percents
from preclin.core.result import Estimate, Finding
from preclin.inference.contrasts import ALPHA
from preclin.presentation.wording import bounds, count, listed, p_equals

MOST_FINDINGS = 12
Tone = Literal["benefit", "harm", "neutral", "doubt"]
TONES: dict[int, Tone] = {-1: "benefit", 0: "neutral", 1: "harm"}


def verdict(report: TrialReport) -> list[Finding]:
    study = report.study
    treated = [pair for pair in study.pairs if pair[1] != study.control]
    if not report.effects["mixed"]:
        found = [_arm(report, *pair) for pair in study.pairs[:MOST_FINDINGS]]
    elif len(treated) <= MOST_FINDINGS:
        found = [_arm(report, *pair) for pair in treated]
    else:
        found = [_subgroup(report, subgroup) for subgroup in range(len(study.subgroups))]
    if report.interactions:
        found.append(_interaction(report))
    fits = report.estimates.structures
    if "by-arm" in fits and (p := likelihood_ratio(fits["nested"], fits["by-arm"])[2]) < ALPHA:
        detail = f"The effects above are averages: see each model's own response ({p_equals(p)})."
        found.append(Finding("Models", "They differ in their response.", detail))
    return found


def _interaction(report: TrialReport) -> Finding:
    named, clear = [], []
    for (_, period), row in sorted(report.interactions.items(), key=lambda test: test[1].p):
        when = "" if report.change_day is None else f", {report.periods[period].lower()}"
        named.append(f"{row.group}{when} ({p_equals(row.p_adjusted)})")
        if row.p_adjusted < ALPHA:
            clear.append(named[-1])
    if clear:
        return Finding("Subgroups", "They respond differently.", f"To {listed(clear, 4)}.")
    detail = f"The nearest of {len(named)} tests: {named[0]}." if named[1:] else f"{named[0]}."
    return Finding("Subgroups", "Not shown to respond differently.", detail)


def _p(report: TrialReport, row: Estimate) -> float:
    return row.p_adjusted if row.versus and not report.options.published else row.p


def _direction(report: TrialReport, row: Estimate | None) -> int:
    return int(math.copysign(1, row.estimate)) if row and _p(report, row) < ALPHA else 0


def _rate(report: TrialReport, row: Estimate) -> str:
    text = f"{percents(row.estimate)}% a day"
    if not math.isfinite(row.se):
        return f"{text} (no interval, as one model cannot speak for others)"
    return f"{text} (95% interval {bounds(row, percents)}; {p_equals(_p(report, row))})"


def _by_period(report: TrialReport, rows: list[Estimate | None]) -> str:
    if len(rows) == 1 and rows[0]:
        return _rate(report, rows[0])
    parts = [
        f"{_rate(report, row) if row else 'no readings to compare'} {period.lower()}"
        for row, period in zip(rows, report.periods, strict=True)
    ]
    return ", and ".join(parts)


def _arm(report: TrialReport, subgroup: int, arm: int) -> Finding:
    """Its effect, or its own growth if the trial has nothing to compare."""
    places = [(subgroup, period, arm) for period in range(len(report.periods))]
    subject, compared = report.study.label(subgroup, arm), bool(report.effects["mixed"])
    rows, joint = ([report.main.get(m, {}).get(p) for p in places] for m in ("mixed", "joint"))
    if not any(rows):
        detail = "It has too few readings, or shares no model with the control."
        return Finding(subject, "No estimate.", detail, "doubt")
    detail = f"{'Growth against control' if compared else 'Growth'}: {_by_period(report, rows)}."
    if not any(row and math.isfinite(row.se) for row in rows):
        return Finding(subject, "Too few models to judge.", detail, "doubt")
    directions, with_deaths = ([_direction(report, row) for row in r] for r in (rows, joint))
    if not compared:
        words = {-1: "shrank", 0: "no clear change", 1: "grew"}
        course = dict.fromkeys(words[_direction(report, row)] for row in rows if row)
        return Finding(subject, f"{', then '.join(course).capitalize()}.", detail)
    tone = TONES[next(filter(None, directions), 0)]
    # The published joint models have another structure, so they differ for other reasons too.
    if any(joint) and with_deaths != directions and not report.options.published:
        detail += f" Allowing for deaths changes this: {_by_period(report, joint)}."
        tone = "doubt"
    own = [report.own["mixed"].get(place) for place in places]
    return Finding(subject, _headline(report, directions, own), detail, tone)


def _headline(report: TrialReport, directions: list[int], own: list[Estimate | None]) -> str:
    words = []
    for direction, rate in zip(directions, own, strict=True):
        slower = "shrank the tumours" if rate and rate.upper < 0 else "slowed growth"
        words.append({-1: slower, 0: "", 1: "grew faster"}[direction])
    if len(set(words)) == 1:
        return f"{(words[0] or 'no clear difference').capitalize()}."
    timed = zip(words, report.periods, strict=True)
    return f"{', and '.join(f'{word} {days}' for word, days in timed if word).capitalize()}."


def _subgroup(report: TrialReport, subgroup: int) -> Finding:
    """One line for all the arms of a subgroup, in the first period."""
    subject, effects = report.study.subgroups[subgroup] or "All models", report.effects["mixed"]
    rows = {
        p: row for p, row in effects.items() if p[:2] == (subgroup, 0) and math.isfinite(row.se)
    }
    if not rows:
        detail = "Fewer than two models share one with the control."
        return Finding(subject, "No arm can be judged.", detail, "doubt")
    ranked = sorted(rows, key=lambda place: rows[place].estimate)
    slowed, faster = ([p for p in ranked if _direction(report, rows[p]) == way] for way in (-1, 1))
    when = "" if report.change_day is None else f" {report.periods[0].lower()}"
    share = f"{len(slowed) or 'None'} of {count(len(rows), 'treatment')}"
    parts = {
        "Strongest": [f"{rows[p].group} ({percents(rows[p].estimate)}% a day)" for p in slowed[:3]],
        "Shrank the tumours": [rows[p].group for p in slowed if report.own["mixed"][p].upper < 0],
        "Grew faster than the control": [rows[place].group for place in faster],
    }
    detail = " ".join(f"{label}: {listed(names, 5)}." for label, names in parts.items() if names)
    tone = TONES[-1 if slowed else 0]
    return Finding(subject, f"{share} clearly slowed growth{when}.", detail, tone)
