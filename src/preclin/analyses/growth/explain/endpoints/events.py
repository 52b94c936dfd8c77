"""Time until a tumour reaches a size: Kaplan-Meier curves, log-rank tests and growth delay."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preclin.analyses.growth.explain.endpoints.part import Endpoints
from preclin.analyses.growth.options import Options
from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Panel
from preclin.core.cohort import Fate
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Estimate, Note, Section, Table
from preclin.inference.adjust import adjust
from preclin.inference.estimates import Estimates
from preclin.models.survival import KaplanMeier, LogRank, kaplan_meier, log_rank
from preclin.presentation.kaplan_meier import step_marks
from preclin.presentation.wording import count, interval, listed, number, p_equals
from preclin.tumours.curves import last_reading
from preclin.tumours.events import time_to_multiple, time_to_size
from preclin.tumours.mice import Mice

FOLDS = (4.0, 2.0)  # the first that half of the controls reach, or else the last
METHOD = "kaplan_meier"


@dataclass(frozen=True)
class TimesToEvent:
    """`time` is in days from each mouse's first reading, and NaN for one that was never at risk."""

    mice: Mice
    target: str
    time: Array
    reached: Array

    @classmethod
    def of(cls, mice: Mice, options: Options, unit: str) -> "TimesToEvent":
        log = options.interpolation == "log"
        if options.event_volume is not None:
            if options.event_fold is not None:
                raise InputError(
                    f"{mention('event_fold')} and {mention('event_volume')} both set the event. "
                    "Give one."
                )
            target = f"{number(options.event_volume, 6)} {unit}".strip()
            return cls(mice, target, *time_to_size(mice, options.event_volume, log))
        for fold in (options.event_fold,) if options.event_fold else FOLDS:
            target = f"{fold:g} times the first reading"
            events = cls(mice, target, *time_to_multiple(mice, fold, log))
            controls = events.of_arm(mice.control)
            if 2 * events.reached[controls].sum() >= max(controls.sum(), 1):
                break
        return events

    def of_arm(self, *arms: int) -> Array:
        return np.isin(self.mice.arm, arms) & np.isfinite(self.time)

    @cached_property
    def curves(self) -> dict[int, KaplanMeier]:
        arms = ((arm, self.of_arm(arm)) for arm in range(len(self.mice.arms)))
        return {a: kaplan_meier(self.time[own], self.reached[own]) for a, own in arms if own.any()}

    def test(self, *arms: int) -> LogRank:
        own = self.of_arm(*arms)
        group = np.unique(self.mice.arm[own], return_inverse=True)[1]
        return log_rank(self.time[own], self.reached[own], group)


def time_to_event(mice: Mice, options: Options, unit: str) -> Endpoints:
    events = TimesToEvent.of(mice, options, unit)
    notes = list(_notes(events, options.event_volume is not None))
    if not events.reached.any():
        text = (
            f"There is no time to event, as no tumour was seen to reach {events.target}. "
            f"{mention('event_fold')} or {mention('event_volume')} sets another event."
        )
        return Endpoints(notes=[*notes, Note("info", "no_events", text)])
    estimates, table = _table(events)
    by_mouse = {
        "Days to event": events.time,
        "Event (1) or censored (0)": np.where(np.isfinite(events.time), events.reached, np.nan),
    }
    methods = (
        f"The time to {events.target} was interpolated on the {options.interpolation} scale, censored "
        "at the last reading, and compared by log-rank tests with Holm's adjustment."
    )
    section = Section("Time to event", [_chart(events), table])
    return Endpoints([section], estimates, notes, [_life_table(events)], methods, by_mouse)


def _table(events: TimesToEvent) -> tuple[list[Estimate], Table]:
    mice, curves = events.mice, events.curves
    compared = [arm for arm in mice.treated if arm in curves and mice.control in curves]
    tests = {arm: events.test(arm, mice.control) for arm in compared}
    holm = dict(zip(compared, adjust(np.array([t.p for t in tests.values()]), "holm"), strict=True))
    estimates, rows = [], []
    for arm, curve in curves.items():
        name, (median, lower, upper) = mice.arms[arm], curve.median()
        found = Estimates.of(median, lower=lower, upper=upper)
        estimates.append(found.row("median_time", METHOD, group=name, unit="days"))
        row = [name, int(curve.at_risk[0]), int(curve.events.sum()), _days(median, "not reached")]
        row.append(interval(round(lower, 1), round(upper, 1), 5) if math.isfinite(lower) else "")
        if arm in tests:
            test, (delay, shown) = tests[arm], _delay(curve, curves[mice.control])
            names = METHOD, "", name, mice.arms[mice.control]
            estimates.append(Estimate("growth_delay", *names, delay, unit="days"))
            if test.df:
                tested = Estimates.of(test.chi2, df=1, p=test.p, p_adjusted=holm[arm])
                estimates.append(tested.row("log_rank", *names, "chi-squared"))
            row += [shown, test.p, holm[arm]]
        elif tests:
            row += [None, None, None]
        rows.append(row)
    columns = ["Arm", "Mice", "Events", "Median, days", "95% interval"]
    caption = "Days count from each mouse's first reading."
    if tests:
        columns += ["Growth delay, days", "Log-rank p", "Adjusted p"]
        caption += " Growth delay is the arm's median less the control's; p is adjusted by Holm."
    if len(curves) > 2 and (overall := events.test(*curves)).df:
        caption += f" All arms together: χ² = {overall.chi2:.1f} on {overall.df} df, "
        caption += f"{p_equals(overall.p)}."
        tested = Estimates.of(overall.chi2, df=overall.df, p=overall.p)
        estimates.append(tested.row("log_rank", METHOD, unit="chi-squared"))
    title, formats = f"Days to {events.target}", {"Log-rank p": "p", "Adjusted p": "p"}
    return estimates, Table("time_to_event", title, columns, rows, caption, formats)


def _days(value: float, otherwise: str) -> str:
    return number(round(value, 1), 5) if math.isfinite(value) else otherwise


def _delay(curve: KaplanMeier, control: KaplanMeier) -> tuple[float, str]:
    """A median that was not reached lies beyond its arm's follow-up, which bounds the delay."""
    own, usual = curve.median()[0], control.median()[0]
    if math.isfinite(own) and math.isfinite(usual):
        return own - usual, _days(own - usual, "")
    if math.isfinite(usual):
        return math.nan, f"over {_days(curve.time[-1] - usual, '')}"
    return math.nan, f"under {_days(own - control.time[-1], '')}" if math.isfinite(own) else ""


def _chart(events: TimesToEvent) -> Chart:
    marks, mice = [], events.mice
    for arm, curve in events.curves.items():
        colour = mice.colours[arm]
        marks += step_marks(curve.time, curve.survival, curve.censored, colour, mice.arms[arm])
    x, y = Axis("Days from the first reading"), Axis("Mice without the event, %", limits=(-3, 103))
    caption = "Kaplan-Meier curves. A plus marks a mouse whose readings ended before the event."
    return Chart("time_to_event", f"Time to {events.target}", [Panel(marks)], x, y, caption)


def _life_table(events: TimesToEvent) -> Table:
    rows = [
        [events.mice.arms[arm], *row]
        for arm, c in events.curves.items()
        for row in np.c_[c.time, c.at_risk, c.events, c.censored, c.survival, c.lower, c.upper]
    ]
    columns = ["Arm", "Days", "At risk", "Events", "Censored", "Without event", "Lower", "Upper"]
    return Table("kaplan_meier", "The Kaplan-Meier curves, with 95% limits", columns, rows)


def _notes(events: TimesToEvent, by_volume: bool) -> Iterator[Note]:
    mice = events.mice
    if by_volume and (began := np.isnan(events.time) & (mice.last_day > mice.day[:, 0])).any():
        text = (
            f"Left out of the time to event, as the first reading was already {events.target} or "
            f"more: {listed(mice.names(began), 6)}."
        )
        yield Note("warning", "began_over_event", text)
    # With no fates, only a tumour among the study's largest is taken to have been removed for size.
    large = last_reading(mice.value) >= 0.75 * np.nanmax(mice.value)
    removed = (mice.fate == Fate.SIZE) | (mice.unexplained & large)
    if (lost := removed & np.isfinite(events.time) & ~events.reached).any():
        text = (
            f"{count(int(lost.sum()), 'mouse', 'mice')} left with a large tumour before it reached "
            f"{events.target}: {listed(mice.names(lost), 6)}. Censoring them overstates their arms' "
            f"times; a smaller {mention('event_fold')} or {mention('event_volume')} avoids it."
        )
        many = lost.sum() > len(lost) / 10
        yield Note("warning" if many else "info", "removed_before_event", text)
