"""The findings in plain words."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from preclin.analyses.adaptation.estimate import AdaptationEstimates
from preclin.analyses.adaptation.estimate.fit import AdaptationFit
from preclin.analyses.adaptation.estimate.parameters import NOISE, SPEED, TURNOVER, rate_name
from preclin.analyses.adaptation.estimate.predict import Prediction
from preclin.analyses.adaptation.estimate.subclone import LEAD
from preclin.analyses.adaptation.prepare.study import LINES
from preclin.core.mentions import mention
from preclin.core.result import Estimate, Finding, Note
from preclin.presentation.wording import count, interval, number, p_equals, paragraph, percent

ALARMS = {
    "start_disagrees": ("Starting count", "The counts contradict the plate that was given."),
    "poor_fit": ("Fit", "The model does not describe these readings well."),
    "no_resistance": ("Resistance", "The change on drug is a decline, not a gain."),
    "not_converged": ("Predictions", "Their calculation did not settle."),
}
STEADY = (
    "Steady rates fit about as well, if division paused after seeding or even without that.",
    "A marker that stays at one level fits about as well. A reading on day 0 would show its start.",
)
STATES = {"continuous": "a change by degrees", "two-state": "a jump between two states"}


def verdict(found: AdaptationEstimates, notes: Sequence[Note]) -> list[Finding]:
    """A note that undermines the findings comes before them."""
    detail = "Read the warning before the findings."
    alarms = [Finding(*ALARMS[note.code], detail, "doubt") for note in notes if note.code in ALARMS]
    findings, test = [_line(found, line) for line in (0, 1)], found.fit.subclone
    if test is not None and test.favours_subclone:  # all else presumes cells that adapt
        findings.insert(0, adaptation(found.fit, found.shown))
    else:
        findings.append(adaptation(found.fit, found.shown) or _unmeasured(found))
        findings += [_schedule(found, other) for other in found.predictions[1:]]
        if test is None or test.favours_adaptation:  # these are about cells that adapt
            findings += [_noise(found), _states(found)]
    return alarms + [finding for finding in findings if finding is not None]


def is_identified(row: Estimate) -> bool:
    return math.isfinite(row.lower) and math.isfinite(row.upper)


def value(row: Estimate, unit: str = "") -> str:
    """An estimate with its interval, or a bound."""
    if is_identified(row):
        digits = 2 + (row.upper - row.lower < 0.3 * abs(row.estimate))
        bounds = interval(row.lower, row.upper, digits)
        return f"{number(row.estimate, digits)}{unit} (95% interval {bounds})"
    if math.isfinite(row.lower):
        return f"at least {number(row.lower, 2)}{unit}"
    return f"at most {number(row.upper, 2)}{unit}" if math.isfinite(row.upper) else "unknown"


def _line(found: AdaptationEstimates, line: int) -> Finding | None:
    names = {"on": rate_name(line, 1), "off": rate_name(line, 0)}
    rows = {state: found.shown[name] for state, name in names.items() if name in found.shown}
    if not rows:
        return None
    study, test, trends, details = found.fit.model.study, found.fit.subclone, [], []
    for state, row in rows.items():
        drug = int(state == "on")
        # Cells that are switched start to adapt, so their rate holds only at first.
        details.append(f"{state.title()} drug{' at first' * (drug != line)}, {_pace(row)}.")
        trend = _trend(row.lower, row.upper)
        if not trend and (line, drug) == (0, 1) and test and not test.survives:
            trend = "die"
        if not trend and (change := found.changes.get((line, drug))):
            trend = "grow overall" if change.last > change.first else "die overall"
            details.append(
                f"The mean count went from {number(change.first, 2)} on day {change.since:.3g} "
                f"to {number(change.last, 2)} on day {change.until:.3g}."
            )
        trends.append(f"{trend or 'no clear trend'} {state} drug")
    subject, headline = f"{LINES[line].capitalize()} cells", "; ".join(trends).capitalize() + "."
    if line and line not in study.start:
        subject = "Cells long on drug"
        if not any(_trend(row.lower, row.upper) for row in rows.values()):
            headline = "These data cannot tell."
    return Finding(subject, headline, paragraph(*details))


def _trend(lower: float, upper: float) -> str:
    return "grow" if lower > 0 else "die" if upper < 0 else ""


def _pace(row: Estimate) -> str:
    if not is_identified(row) or row.lower <= 0 <= row.upper:
        return f"net growth {value(row, ' per day')}"
    return f"{'doubling' if row.estimate > 0 else 'halving'} every {_half_time(row)}"


def _half_time(row: Estimate) -> str:
    soonest, latest = sorted(math.log(2) / abs(end) for end in (row.lower, row.upper))
    days = count(math.log(2) / abs(row.estimate), "day", digits=2)
    return f"{days} (95% interval {interval(soonest, latest, 2)})"


def _unmeasured(found: AdaptationEstimates) -> Finding | None:
    reason = found.left_out.get(SPEED.name)
    return Finding("Adaptation", "Not measured.", reason, "doubt") if reason else None


def adaptation(fit: AdaptationFit, shown: Mapping[str, Estimate]) -> Finding | None:
    """Cells are said to adapt only where cells that never change fit worse."""
    if SPEED.name not in shown:
        return None
    if (test := fit.subclone) is None:
        return _speed(shown[SPEED.name])
    if test.favours_subclone:
        share = f"It is about {percent(test.share)} of the line." if test.share > 0 else ""
        detail = paragraph(
            share,
            "Single cells that turn resistant at once can look the same. The rest of this report "
            "takes all cells to adapt, so do not rely on its speed or its schedules.",
        )
        return _not_shown("a subclone that was resistant from the start fits better", detail)
    if not test.survives:
        detail = "Their wells were all empty at the last reading. A lower dose would show more."
        return _not_shown("no sensitive cell outlived the drug", detail)
    if_adapting = replace(fit, subclone=None).rows("maximum_likelihood")[SPEED.name]
    if not math.isfinite(if_adapting.lower):
        return _speed(if_adapting)
    if not test.recovers:
        return _not_shown("growth on drug does not rise", "It falls.")
    speed = f"If cells adapt, their speed is {value(if_adapting, ' per day')}."
    if test.lead_over_steady <= LEAD:
        detail = paragraph(STEADY[fit.model.study.kind == "marker"], speed)
        headline = "These data cannot tell it from cells that never change."
        return Finding("Adaptation", headline, detail, "doubt")
    if not test.favours_adaptation:
        detail = f"{speed} More wells of few cells, read again and again, would part the two."
        headline = "These data cannot tell it from a subclone that was resistant from the start."
        return Finding("Adaptation", headline, detail, "doubt")
    finding = _speed(if_adapting)
    detail = paragraph(finding.detail, "A subclone that was resistant from the start fits worse")
    if test.lead_over_slower <= LEAD:
        detail += ", unless it grows more slowly on drug than the resistant line"
    return replace(finding, detail=detail + ".")


def _not_shown(reason: str, detail: str) -> Finding:
    return Finding("Adaptation", f"Not shown: {reason}.", detail, "doubt")


def _speed(row: Estimate) -> Finding:
    soonest, latest = (math.log(2) / end for end in (row.upper, row.lower))
    detail = f"Speed: {value(row, ' per day')}."
    if is_identified(row):
        return Finding("Adaptation", f"Cells are halfway adapted in {_half_time(row)}.")
    if math.isfinite(row.lower):
        headline = f"Cells are halfway adapted within {count(latest, 'day', digits=2)}."
        detail += " Earlier readings would show how much sooner."
        return Finding("Adaptation", headline, detail)
    if math.isfinite(row.upper):
        headline = f"If cells adapt, halfway takes at least {count(soonest, 'day', digits=2)}."
        detail += " Cells may hardly adapt at all. More wells or later readings would say more."
        return Finding("Adaptation", headline, detail, "doubt")
    detail = "Slow and quick adaptation fit alike, as they also do when cells do not adapt at all."
    return Finding("Adaptation", "These data cannot tell its speed.", detail, "doubt")


def _noise(found: AdaptationEstimates) -> Finding | None:
    if (row := found.shown.get(NOISE.name)) is None:
        return None
    subject, detail = "Differences between cells", ""
    test = found.heterogeneity
    if math.isfinite(row.lower):
        detail += f" Against cells that are all alike, {p_equals(test.p)}." if test else ""
        if found.fit.model.study.kind != "marker" and TURNOVER.name not in found.shown:
            detail += " Death that has nothing to do with resistance would look the same."
        return Finding(subject, "Cells differ in their resistance.", detail.strip())
    if found.fit.model.study.kind != "event":
        detail += "Times of divisions and deaths can show them."
    return Finding(subject, "These data cannot tell.", detail)


def _states(found: AdaptationEstimates) -> Finding | None:
    states, subject = found.states, "By degrees, or in a jump"
    if states is None or found.fit.model.study.kind != "count":
        return None
    if states.obstacle:
        return Finding(subject, "These data cannot tell.", states.obstacle)
    if states.favoured is None:
        return Finding(subject, "These data cannot tell.", "Both fit about as well.")
    headline = f"The counts favour {STATES[states.favoured]}."
    if states.favoured == "continuous":
        return Finding(subject, headline, "Cells that turn resistant all at once fit worse.")
    detail = "Uneven seeding can mimic this. The other results take cells to adapt by degrees."
    return Finding(subject, headline, detail, "doubt")


def _schedule(found: AdaptationEstimates, other: Prediction) -> Finding:
    """Against the first schedule, on the last day."""
    first, last_read = found.predictions[0], found.fit.model.study.day.max()
    lower, middle, upper = np.quantile(other.mean[:, -1] / first.mean[:, -1], [0.025, 0.5, 0.975])
    detail = f"On day {other.days[-1]:g}, {number(middle, 2)} times as many cells"
    if found.fit.posterior is None:
        trend = "Best fit against"
        detail += f". Leave out {mention('method', 'maximum-likelihood')} for an interval."
    else:
        clear = "More cells than" if lower > 1 else "Fewer cells than"
        trend = "No clear difference from" if lower <= 1 <= upper else clear
        detail += f" (95% interval {interval(lower, upper, 2)})."
    if other.days[-1] > last_read:
        detail += f" This extrapolates from {count(last_read, 'day')} of readings."
    finding = Finding(f"Schedule {other.label!r}", f"{trend} {first.label!r}.", detail)
    if found.fit.subclone is None or found.fit.subclone.favours_adaptation:
        return finding
    headline = f"If cells adapt: {trend.lower()} {first.label!r}."
    return replace(finding, headline=headline, tone="doubt")
