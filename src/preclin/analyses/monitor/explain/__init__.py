"""The morning's list. It holds no estimate and compares no arms."""

from typing import Any

import numpy as np

from preclin.analyses.monitor.estimate import Outlook
from preclin.analyses.monitor.explain.alerts import NOUNS, Kind, Writer, alerts
from preclin.analyses.monitor.explain.charts import curves_chart
from preclin.analyses.monitor.explain.verdict import mice, verdict
from preclin.analyses.monitor.options import Options
from preclin.analyses.monitor.prepare import WEEK, RunningStudy, has_left
from preclin.core.arrays import Array
from preclin.core.result import Result, Section, Table
from preclin.presentation.sections import filled, of_columns
from preclin.presentation.wording import paragraph

ROLES = {"cage": "Cage", "experiment": "Experiment", "model": "Model", "group": "Arm"}
METHODS = (
    "Each mouse's latest readings were set against the limits that were given. The chance of reaching "
    "one by the next visit comes from a line through its recent readings, whose slope is drawn towards "
    "its arm's, and from how far such lines missed at this study's last visits. A mouse is listed from "
    "a chance of {:.0%} for size, or {:.0%} for weight. The list does not replace looking at the "
    "animals."
)


def explain(study: RunningStudy, outlook: Outlook, options: Options) -> Result:
    writer = Writer(study, options)
    found = alerts(writer, outlook)
    said: dict[int, list[str]] = {}
    for alert in found:
        said.setdefault(alert.mouse, []).append(alert.text)
    texts = np.full(len(study.row), "", object)
    texts[list(said)] = [paragraph(*own, writer.fate(mouse)) for mouse, own in said.items()]
    # Where no fates are kept, the mice of weeks ago would crowd out today's.
    urgent = list(dict.fromkeys(a.mouse for a in found if a.kind != Kind.GONE or a.rank <= WEEK))
    roles = ["animal", *(role for role in ROLES if any(study.names(role)))]
    # Arms stay off the list where the cage and the tag will do.
    shown = [r for r in roles if r != "group" or r in study.identity or "cage" not in roles]
    columns: dict[str, Any] = {ROLES.get(r, "Mouse"): study.names(r)[urgent] for r in shown}
    columns["Alert"] = texts[urgent]
    look = of_columns("look", "Mice to look at, the most urgent first", columns)
    charts = [curves_chart(writer, outlook, role, found) for role in outlook.checks]
    sections = [
        Section("", filled(look, *charts)),
        Section("Every mouse", [_animals(study, outlook, roles, texts)], folded=True),
    ]
    findings = list(verdict(writer, outlook, found))
    summary = _summary(writer, outlook, len(urgent))
    methods = METHODS.format(*map(options.listed_from, NOUNS))
    return Result("monitor", "Mice that need a look", summary, findings, [], sections, methods)


def _summary(writer: Writer, outlook: Outlook, urgent: int) -> str:
    study, present = writer.study, ~outlook.gone
    latest = "Each model or experiment stands at its own latest visit."
    coming = ""
    if np.ptp(study.today) == 0:
        latest = f"The latest visit was on {writer.day(0, study.today[0])}."
        check = next(iter(outlook.checks.values()))
        days = check.next_day[present[check.curves.mouse] & (check.next_day > study.today[0])]
        coming = f"The next is taken to be on {writer.day(0, days.min())}." if days.size else ""
    left = f", and {(~present).sum():,} removed" if not present.all() else ""
    return paragraph(
        f"{mice(present.sum())} on study{left}; {urgent or 'none'} listed.", latest, coming
    )


def _animals(study: RunningStudy, outlook: Outlook, roles: list[str], texts: Array) -> Table:
    status = np.select(
        [outlook.removed, outlook.presumed], ["removed", "taken as removed"], "on study"
    )
    columns: dict[str, Any] = {role: study.names(role) for role in roles}
    columns["status"] = status.tolist()
    formats = {"body_weight": ".1f", "weight_loss": ".1f"}
    for role, check in outlook.checks.items():
        curves, name = check.curves, "size" if role == "volume" else "weight"
        mouse, level = curves.mouse, check.level[curves.last]
        origin, present = study.origin[mouse], status[mouse] == "on study"
        parts = {f"{name}_day": curves.last_day - origin, role: curves.value[curves.last]}
        if role == "body_weight":
            parts["weight_loss"] = level
        parts[f"{name}_chance"] = np.where(present, check.chance, np.nan)
        formats |= {f"{name}_day": "g", f"{name}_chance": ".0%"}
        for heading, values in parts.items():
            columns[heading] = np.full(len(status), np.nan)
            np.fmax.at(columns[heading], mouse, values)
    columns["alert"] = texts
    caption = (
        "The last readings, the percent of weight lost, and the chance of being at each limit at the "
        "next visit. Of several tumours, the largest."
    )
    rows = list(zip(*columns.values(), strict=True))
    for absent in study.unread:
        cells = {"animal": absent.animal, "cage": absent.cage, "model": absent.model}
        cells["status"] = "removed" if has_left(absent) else "not read"
        cells["alert"] = "" if has_left(absent) else "No reading yet."
        rows.append(tuple(map(cells.get, columns)))
    return Table("animals", "Last readings and chances", list(columns), rows, caption, formats)
