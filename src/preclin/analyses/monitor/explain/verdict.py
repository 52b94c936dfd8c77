"""The first lines: which cages to open, and what was and was not checked."""

from collections.abc import Container, Iterable, Iterator

import numpy as np

from preclin.analyses.monitor.estimate import Outlook
from preclin.analyses.monitor.explain.alerts import NOUNS, Alert, Kind, Writer
from preclin.analyses.monitor.prepare import RunningStudy, has_left, summed
from preclin.core.mentions import mention
from preclin.core.result import Finding, Tone
from preclin.presentation.wording import capital, count, listed, paragraph

NAMED = 8  # mice in a line
OPTIONS = {"volume": "size_limit", "body_weight": "weight_loss"}
CHORES = {
    Kind.MISSED: ("Missed readings", "Enter the reading, or the fate of a mouse that has left."),
    Kind.SLIP: ("Likely slips", "Check the cell, or measure again."),
    Kind.GONE: (
        "Taken as removed",
        "Last read at a limit. If a mouse has left, record when and why; if not, look now.",
    ),
}
FLANKS = {"each": "for each tumour", "sum": "for a mouse's tumours together"}
UNIT = 100  # times the largest reading, from which a limit must be in another unit


def mice(number: int) -> str:
    return count(number, "mouse", "mice")


def named(study: RunningStudy, which: Iterable[int]) -> str:
    parts = [*map(study.names, study.identity)]
    names = (" ".join(dict.fromkeys(part[m] for part in parts)) for m in dict.fromkeys(which))
    return listed(names, NAMED)


def verdict(writer: Writer, outlook: Outlook, found: list[Alert]) -> Iterator[Finding]:
    study = writer.study
    urgent = [alert.mouse for alert in found if alert.kind <= Kind.WAS_OVER]
    if cages := dict.fromkeys(filter(None, study.names("cage")[urgent])):
        yield Finding("Cages to open", f"{listed(cages, 5 * NAMED)}.", tone="harm")
    for role in NOUNS:
        yield _limit(writer, outlook, role, [alert for alert in found if alert.role == role])
    for kind, (subject, advice) in CHORES.items():
        if which := {alert.mouse: 0 for alert in found if alert.kind == kind}:
            yield Finding(subject, f"{mice(len(which))}: {named(study, which)}.", advice, "doubt")
    if unread := [mouse.animal for mouse in study.unread if not has_left(mouse)]:
        advice = CHORES[Kind.MISSED][1]
        yield Finding("No reading yet", f"{listed(unread, NAMED)}.", advice, "doubt")


def _limit(writer: Writer, outlook: Outlook, role: str, found: list[Alert]) -> Finding:
    study, options, subject = writer.study, writer.options, capital(NOUNS[role])
    if role not in outlook.checks:
        tone: Tone = "doubt" if getattr(options, OPTIONS[role]) else "neutral"
        return Finding(subject, f"Not checked: the file has no {NOUNS[role]}s.", tone=tone)
    check = outlook.checks[role]
    present = ~outlook.gone[check.curves.mouse]
    level = np.where(present, np.nan_to_num(check.level[check.curves.last]), -np.inf)
    worst, extreme = int(level.argmax()), ""
    if level[worst] > 0:
        reading = writer.reading(role, check, worst, check.curves.last[1][worst])
        most = "The largest is" if role == "volume" else "The most loss is in"
        extreme = f"{most} {named(study, [check.curves.mouse[worst]])}: {reading}."
    if np.isnan(check.limit):
        detail = paragraph(f"Give your protocol's with {mention(OPTIONS[role])}.", extreme)
        return Finding(subject, "Not checked: no limit was given.", detail, "doubt")
    if role == "volume" and check.limit > UNIT * np.nanmax(check.level):
        detail = paragraph(f"Give {mention('size_limit')} in the file's unit.", extreme)
        return Finding(subject, f"The limit is over {UNIT} times every reading.", detail, "doubt")
    over = dict.fromkeys(alert.mouse for alert in found if alert.kind == Kind.OVER)
    near, earlier = (
        [alert.mouse for alert in found if alert.kind == kind and alert.mouse not in over]
        for kind in (Kind.NEAR, Kind.WAS_OVER)
    )
    limit = f"{check.limit:g}% below the {options.weight_from} weight"
    if role == "volume":
        flanks = FLANKS[options.flanks] if study.flanked else ""
        limit = paragraph(f"{check.limit:,g}", study.dataset.units.get(role), flanks)
    headline = f"{mice(len(over)) if over else 'None'} at the limit of {limit}"
    headline += f": {named(study, over)}." if over else "."
    blind = present.any() and np.isnan(check.chance[present]).all()
    sums = _sums(writer, outlook, over) if role == "volume" else ""
    nobody = "No other" if over else "None"
    detail = paragraph(
        f"May reach it by the next visit: {named(study, near)}." if near else "",
        f"At it earlier, and still on study: {named(study, earlier)}." if earlier else "",
        "No forecast: it needs two recent visits." if blind else "",
        "" if blind or near else f"{nobody} is likely to reach it by the next visit.",
        sums,
        "" if over or near else extreme,
    )
    tone = "harm" if over else "doubt" if near or earlier or sums else "neutral"
    return Finding(subject, headline, detail, tone)


def _sums(writer: Writer, outlook: Outlook, over: Container[int]) -> str:
    """The default must not hide a mouse whose protocol limits the total."""
    study, check = writer.study, outlook.checks["volume"]
    if writer.options.flanks == "sum" or not study.flanked:
        return ""
    total = summed(check.curves)
    reached = total.mouse[total.value[total.last] >= check.limit]
    more = [m for m in reached if m not in over and not outlook.gone[m]]
    text = f"By the sum of their tumours, as with {mention('flanks', 'sum')}, these are at it"
    return f"{text}: {named(study, more)}." if more else ""
