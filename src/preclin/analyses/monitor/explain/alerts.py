"""What there is to see of each mouse, in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from enum import IntEnum

import numpy as np

from preclin.analyses.monitor.estimate import Check, Outlook, Readings
from preclin.analyses.monitor.options import Options
from preclin.analyses.monitor.prepare import WEEK, Curves, RunningStudy
from preclin.core.arrays import Array
from preclin.presentation.wording import capital, number, paragraph

NOUNS = {"volume": "size", "body_weight": "weight"}
# The reader's flags that are about a row, and those about the readings that it left out.
SLIPS = {
    "odd_day": "the day is out of order",
    "changed_arm": "this tag is also in another arm",
    "width_above_length": "the width is above the length",
    "no_volume": "there is a length but no volume, as a cell is empty",
}
HABITS = {"zeros_after_death": "zeros", "carried_forward": "copies of it"}


class Kind(IntEnum):
    """By urgency."""

    OVER = 0
    NEAR = 1
    WAS_OVER = 2
    MISSED = 3
    SLIP = 4
    GONE = 5


@dataclass(frozen=True)
class Alert:
    kind: Kind
    rank: float  # within its kind, lowest first
    mouse: int
    role: str
    text: str


@dataclass(frozen=True)
class Writer:
    study: RunningStudy
    options: Options

    def day(self, mouse: int, day: float) -> str:
        if self.study.dated:
            when = date.fromordinal(int(day))
            return f"{when:%a} {when.day} {when:%b}"
        return f"day {day:g}"

    def amount(self, role: str, value: float) -> str:
        text = number(value, decimals=1 if role == "body_weight" else None)
        return paragraph(text, self.study.dataset.units.get(role))

    def flank(self, role: str, curves: Curves, curve: int) -> str:
        if role != "volume" or not self.study.flanked:
            return ""
        name = self.study.dataset["tumor"][curves.row[curve, 0]]
        return f" ({name})" if curves is self.study.curves[role] else " in all"

    def subject(self, role: str, curves: Curves, curve: int) -> str:
        return NOUNS[role] + self.flank(role, curves, curve)

    def reading(self, role: str, check: Check, curve: int, place: int) -> str:
        curves = check.curves
        text = self.amount(role, curves.value[curve, place]) + self.flank(role, curves, curve)
        if role == "body_weight":
            # Rounded down, so that a loss under the limit never reads as the limit.
            loss = np.floor(10 * check.level[curve, place] + 1e-6) / 10
            text += f" ({abs(loss):g}% {'down' if loss >= 0 else 'up'})"
        return f"{text} on {self.day(curves.mouse[curve], curves.day[curve, place])}"

    def limits(self, role: str, check: Check) -> Iterator[Alert]:
        noun, mice, last = NOUNS[role], check.curves.mouse, check.curves.last[1]
        over, near = check.over, check.chance >= self.options.listed_from(role)
        earlier = (check.level >= check.limit) & ~check.slip
        for curve in np.flatnonzero(over | near | earlier.any(axis=1)).tolist():
            mouse, now = mice[curve], self.reading(role, check, curve, last[curve])
            if over[curve]:
                rank = -check.level[curve, last[curve]] / check.limit
                if np.isnan(check.chance[curve]):  # not read of late, so it may be gone
                    rank = -1 / rank
                yield Alert(Kind.OVER, rank, mouse, role, f"At the {noun} limit: {now}.")
                continue
            if near[curve]:
                chance, by = min(check.chance[curve], 0.99), self.day(mouse, check.next_day[curve])
                text = f"May reach the {noun} limit by {by} ({chance:.0%} chance): {now}."
                yield Alert(Kind.NEAR, -chance, mouse, role, text)
            if (places := np.flatnonzero(earlier[curve])).size:
                then = self.reading(role, check, curve, places[-1])
                text = f"Was at the {noun} limit: {then}{'' if near[curve] else f', then {now}'}."
                yield Alert(Kind.WAS_OVER, last[curve] - places[-1], mouse, role, text)

    def presumed(self, role: str, check: Check, taken: Array) -> Iterator[Alert]:
        mice, last = check.curves.mouse, check.curves.last[1]
        for curve in np.flatnonzero(check.over & taken[mice]).tolist():
            mouse, now = mice[curve], self.reading(role, check, curve, last[curve])
            text = f"Last read at the {NOUNS[role]} limit: {now}. Taken as removed."
            ago = self.study.today[mouse] - self.study.last_day[mouse]
            yield Alert(Kind.GONE, ago, mouse, role, text)

    def fate(self, mouse: int) -> str:
        """For a mouse that is listed in spite of one."""
        fate, day = self.study.fate[mouse].replace("_", " "), self.study.fate_day[mouse]
        when = f" on {self.day(mouse, day)}" if np.isfinite(day) else ""
        return f"The file gives its fate as {fate}{when}." if fate else ""

    def missed(self, role: str, read: Readings) -> Iterator[Alert]:
        curves, today = read.curves, self.study.today
        last_day, last = curves.last_day, curves.value[curves.last]
        habits = {what: self.study.dataset.flagged(code) for code, what in HABITS.items()}
        for curve in np.flatnonzero(read.missed).tolist():
            mouse, what = curves.mouse[curve], self.subject(role, curves, curve)
            text = f"No {what} since {self.day(mouse, last_day[curve])}"
            if role == "volume":
                after = (habit for habit, rows in habits.items() if rows[curves.row[curve, 0]])
                text += f": {self.amount(role, last[curve])}"
                text += "".join(f", then only {habit}, which were left out" for habit in after)
            yield Alert(Kind.MISSED, today[mouse] - last_day[curve], mouse, role, f"{text}.")
        for curve, day in zip(*read.gaps, strict=True):
            if day > today[mouse := curves.mouse[curve]] - WEEK:
                text = f"No {self.subject(role, curves, curve)} on {self.day(mouse, day)}."
                yield Alert(Kind.MISSED, np.inf, mouse, role, text)

    def slips(self, role: str, read: Readings) -> Iterator[Alert]:
        curves = read.curves
        for curve, place in zip(*np.nonzero(read.slip), strict=True):
            mouse, day, value = curves.mouse[curve], curves.day[curve, place], curves.value[curve]
            beside = f"after {number(value[place - 1])}" if place else "its first"
            what = f"{self.subject(role, curves, curve)} {self.amount(role, value[place])}"
            cell = self.study.dataset.place(curves.row[curve, place], role)
            text = f"A slip? {capital(what)} on {self.day(mouse, day)}, {beside} [{cell}]."
            yield Alert(Kind.SLIP, self.study.today[mouse] - day, mouse, role, text)

    def odd_rows(self) -> Iterator[Alert]:
        study, dataset = self.study, self.study.dataset
        for code, what in SLIPS.items():
            for row in np.flatnonzero(dataset.flagged(code)).tolist():
                mouse = study.mouse[row]
                day = self.day(mouse, dataset["day"][row] + study.origin[mouse])
                yield Alert(Kind.SLIP, 0, mouse, "", f"A slip? On {day} {what}.")
        for mouse in np.flatnonzero(study.astray).tolist():
            text = "A slip? Its last day is over a week after any other mouse's."
            yield Alert(Kind.SLIP, 0, mouse, "", text)


def alerts(writer: Writer, outlook: Outlook) -> list[Alert]:
    """Of the mice that may still be on study, the most urgent first."""
    found = list(writer.odd_rows())
    for role, read in outlook.readings.items():
        found += writer.limits(role, outlook.checks[role])
        found += [*writer.missed(role, read), *writer.slips(role, read)]
    gone = outlook.gone
    found = [alert for alert in found if not gone[alert.mouse]]
    for role, check in outlook.checks.items():
        found += writer.presumed(role, check, outlook.presumed)
    return sorted(found, key=lambda alert: (alert.kind, alert.rank))
