"""The findings in plain words."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from preclin.analyses.adaptation.account import Account, is_identified
from preclin.analyses.adaptation.parameters import NOISE, SPEED, left_out, rate_name
from preclin.analyses.adaptation.study import LINES
from preclin.core.result import Estimate, Finding, Note
from preclin.presentation.wording import interval, number, p_equals

ALARMS = {
    "start_disagrees": ("Starting count", "The counts contradict the plate that was given."),
    "poor_fit": ("Fit", "The model does not describe these counts well."),
    "no_resistance": ("Resistance", "The change on drug is a decline, not a gain."),
    "not_converged": ("Posterior", "The sampler did not converge."),
}


def verdict(account: Account, notes: Sequence[Note]) -> list[Finding]:
    """A note that undermines the findings comes before them."""
    detail = "Read the warning before the findings."
    alarms = [Finding(*ALARMS[note.code], detail, "doubt") for note in notes if note.code in ALARMS]
    findings = [_line(account, line) for line in (0, 1)]
    findings += [_speed(account), _noise(account), _states(account), *_schedules(account)]
    return alarms + [finding for finding in findings if finding is not None]


def value(row: Estimate, unit: str = "") -> str:
    """An estimate with its interval, or a bound."""
    if is_identified(row):
        digits = 2 + (row.upper - row.lower < 0.3 * abs(row.estimate))
        bounds = interval(row.lower, row.upper, digits)
        return f"{number(row.estimate, digits)}{unit} (95% interval {bounds})"
    if math.isfinite(row.lower):
        return f"at least {number(row.lower, 2)}{unit}"
    return f"at most {number(row.upper, 2)}{unit}" if math.isfinite(row.upper) else "not identified"


def _line(account: Account, line: int) -> Finding | None:
    rows = {
        state: account.shown[rate_name(line, drug)]
        for drug, state in ((1, "on"), (0, "off"))
        if rate_name(line, drug) in account.shown
    }
    if not rows:
        return None
    trends = [
        f"{'grow' if row.lower > 0 else 'die' if row.upper < 0 else 'no clear trend'} {state} drug"
        for state, row in rows.items()
    ]
    detail = "; ".join(f"{state} drug, {value(row)}" for state, row in rows.items())
    headline = "; ".join(trends).capitalize() + "."
    seeded = line in account.fit.model.study.start
    subject = f"{LINES[line].capitalize()} cells" if seeded or not line else "Fully adapted cells"
    return Finding(subject, headline, f"Net growth per day: {detail}.")


def _speed(account: Account) -> Finding | None:
    model = account.fit.model
    if (row := account.shown.get(SPEED.name)) is None:
        reason = left_out(model.study, account.options).get(SPEED.name)
        return Finding("Adaptation", "Not measured.", reason, "doubt") if reason else None
    soonest, latest = (
        math.log(2) / b if math.isfinite(b) else math.nan for b in (row.upper, row.lower)
    )
    detail = f"Speed: {value(row, ' per day')}."
    if is_identified(row):
        headline = f"Cells are halfway adapted in {number(math.log(2) / row.estimate, 2)} days"
        return Finding("Adaptation", f"{headline} ({interval(soonest, latest, 2)}).", detail)
    if math.isfinite(latest):
        headline = f"Cells are halfway adapted within {number(latest, 2)} days."
        return Finding(
            "Adaptation", headline, f"{detail} Earlier readings would show how much sooner."
        )
    if math.isfinite(soonest):
        headline = f"If cells adapt, halfway takes at least {number(soonest, 2)} days."
        detail += " Cells may hardly adapt at all. More wells or later readings would say more."
        return Finding("Adaptation", headline, detail, "doubt")
    detail = "Slow and quick adaptation fit alike, as they also do when cells do not adapt at all."
    return Finding("Adaptation", "These data cannot tell its speed.", detail, "doubt")


def _noise(account: Account) -> Finding | None:
    if (row := account.shown.get(NOISE.name)) is None:
        return None
    subject, detail = "Differences between cells", f"Phenotypic noise: {value(row)}."
    test = account.heterogeneity
    if math.isfinite(row.lower):
        detail += f" Against cells that are all alike, {p_equals(test.p)}." if test else ""
        if account.fit.model.study.kind != "marker":
            detail += " Death that has nothing to do with the phenotype would look the same."
        return Finding(subject, "The cells differ in phenotype.", detail)
    if account.fit.model.study.kind != "event":
        detail += " Times of divisions and deaths can show it."
    return Finding(subject, "These data cannot tell them from none.", detail)


def _states(account: Account) -> Finding | None:
    states, subject = account.states, "A range of phenotypes, or two states"
    if states is None or account.fit.model.study.kind != "count":
        return None
    if states.obstacle:
        return Finding(subject, "These data cannot tell.", states.obstacle)
    better = "two-state" if states.gain > 0 else "continuous"
    detail = (
        f"The {better} model is ahead by {abs(states.gain):.1f} in log-likelihood; 3 would decide."
    )
    if states.favoured is None:
        return Finding(subject, "These data cannot tell.", detail)
    finding = Finding(
        subject, f"The counts favour the {better} model.", detail.replace("would decide", "decides")
    )
    if states.favoured == "continuous":
        return finding
    caution = " Uneven seeding can mimic this. The other results are for the continuous model."
    return replace(finding, detail=finding.detail + caution, tone="doubt")


def _schedules(account: Account) -> list[Finding]:
    """Each schedule against the first, on the last day."""
    findings = []
    for other in account.predictions[1:]:
        first = account.predictions[0]
        lower, middle, upper = np.quantile(
            other.mean[:, -1] / first.mean[:, -1], [0.025, 0.5, 0.975]
        )
        trend = (
            "More cells than"
            if lower > 1
            else "Fewer cells than"
            if upper < 1
            else "No clear difference from"
        )
        detail = f"On day {other.days[-1]:g}, {number(middle, 2)} times as many"
        if account.fit.posterior is None:
            trend, detail = (
                "Best fit against",
                detail + ", with no interval as no posterior was sampled.",
            )
        else:
            detail += f" (95% interval {interval(lower, upper, 2)})."
        last = account.fit.model.study.day.max()
        detail += f" This extrapolates from {last:g} days of readings." * bool(
            other.days[-1] > last
        )
        findings.append(Finding(f"Schedule {other.label!r}", f"{trend} {first.label!r}.", detail))
    return findings
