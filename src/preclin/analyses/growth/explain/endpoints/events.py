"""Time until a tumour reaches a size: Kaplan-Meier curves, log-rank tests and growth delay."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from preclin.analyses.growth.explain.endpoints.part import Endpoints
from preclin.analyses.growth.explain.outline import OTHER, SURVIVAL
from preclin.analyses.growth.options import Options
from preclin.core.arrays import Array
from preclin.core.chart import Axis, Chart, Panel
from preclin.core.cohort import Fate
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Estimate, Note, Section, Table
from preclin.inference.adjust import adjust
from preclin.inference.estimates import Estimates
from preclin.models.cox import log_hazard_ratio
from preclin.models.survival import KaplanMeier, LogRank, kaplan_meier, log_rank
from preclin.presentation.kaplan_meier import at_risk_marks, median_cell, step_marks
from preclin.presentation.sections import Interval, of_rows
from preclin.presentation.wording import count, listed, number, p_equals, paragraph
from preclin.tumours import outcomes
from preclin.tumours.curves import last_reading
from preclin.tumours.events import time_to_endpoint
from preclin.tumours.mice import Mice

METHOD = "kaplan_meier"
COMPARED = (
    " Arms were compared by log-rank tests with Holm's adjustment, and by Cox's hazard ratios."
)
AGAINST_CONTROL = (
    "Delay is the arm's median less the control's. A hazard ratio under 1 is a lower daily risk than "
    "the control's. Intervals are for one arm at a time; p is the log-rank test's, adjusted by Holm."
)
NO_HAZARD = "A hazard ratio is 0 if the arm had no event while any control was left."
WITHIN = "Hazard ratios and tests compare mice of the same experiment."
QUANTITIES = {  # by the kind of event: its median, the gain in that, its test and its hazard ratio
    "time_to_event": ("median_time", "growth_delay", "log_rank", "hazard_ratio"),
    "survival": ("median_survival", "survival_gain", "survival_log_rank", "survival_hazard_ratio"),
}


@dataclass(frozen=True)
class TimesToEvent:
    """`time` is in days from each mouse's first reading, and NaN for one that was never at risk."""

    mice: Mice
    target: str
    time: Array
    reached: Array
    key: str = "time_to_event"

    @classmethod
    def of(cls, mice: Mice, options: Options, unit: str) -> "TimesToEvent":
        fold, volume = options.event_fold, options.event_volume
        if fold is not None and volume is not None:
            raise InputError(
                f"{mention('event_fold')} and {mention('event_volume')} both set the event. "
                "Give one."
            )
        fold, *times = time_to_endpoint(mice, fold, volume, options.interpolation == "log")
        target = f"{number(volume, 6)} {unit}" if volume else f"{fold:g} times the first reading"
        return cls(mice, target.strip(), times[0], times[1])

    @classmethod
    def of_leaving(cls, mice: Mice) -> "TimesToEvent":
        """Until a mouse was removed for its tumour or for toxicity, or died."""
        time = mice.last_day - mice.day[:, 0]
        left = mice.at_endpoint | outcomes.harmed(mice)
        return cls(mice, "removal for size or toxicity, or death", time, left, "survival")

    @property
    def usual_in_controls(self) -> bool:
        controls = self.of_arm(self.mice.control)
        return bool(2 * self.reached[controls].sum() >= max(controls.sum(), 1))

    def of_arm(self, *arms: int) -> Array:
        return np.isin(self.mice.arm, arms) & np.isfinite(self.time)

    @cached_property
    def curves(self) -> dict[int, KaplanMeier]:
        arms = ((arm, self.of_arm(arm)) for arm in range(len(self.mice.arms)))
        return {a: kaplan_meier(self.time[own], self.reached[own]) for a, own in arms if own.any()}

    def test(self, *arms: int) -> LogRank:
        own = self.of_arm(*arms)
        group = np.unique(self.mice.arm[own], return_inverse=True)[1]
        return log_rank(self.time[own], self.reached[own], group, self.mice.experiment[own])

    def hazard_ratio(self, arm: int) -> Estimates:
        own = self.of_arm(arm, self.mice.control)
        log, _, lower, upper = log_hazard_ratio(
            self.time[own], self.reached[own], self.mice.arm[own] == arm, self.mice.experiment[own]
        )
        return Estimates.of(log, lower=lower, upper=upper).transformed(np.exp)


def time_to_event(mice: Mice, options: Options, unit: str, folded: bool) -> Endpoints:
    """It is `folded` away if survival is shown, unless the user chose the event."""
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
        f"The time to {events.target} was interpolated on the {options.interpolation} scale, and "
        f"censored at the last reading.{COMPARED * bool(mice.treated)}"
    )
    folded &= options.event_fold is None and options.event_volume is None
    section = Section(OTHER if folded else SURVIVAL, [_chart(events), table])
    return Endpoints([section], estimates, notes, [_life_table(events)], methods, by_mouse)


def survival(mice: Mice) -> Endpoints:
    """Of a study that was run until its controls reached their endpoint; otherwise nothing."""
    events = TimesToEvent.of_leaving(mice)
    if not events.usual_in_controls:
        return Endpoints()
    estimates, table = _table(events)
    if guessed := int((events.reached & mice.unexplained).sum()):
        left = count(guessed, "mouse", "mice")
        text = f"{left} that left with a large tumour and no recorded reason count as "
        text += "removed for size."
        table = replace(table, caption=f"{table.caption} {text}")
    methods = f"Survival ran to the last reading before {events.target}."
    methods += COMPARED * bool(mice.treated)
    section = Section(SURVIVAL, [_chart(events), table])
    return Endpoints([section], estimates, sheets=[_life_table(events)], methods=methods)


def _table(events: TimesToEvent) -> tuple[list[Estimate], Table]:
    mice, curves = events.mice, events.curves
    of_median, _, of_test, _ = QUANTITIES[events.key]
    medians = {arm: curve.median() for arm, curve in curves.items()}
    estimates = [
        Estimate(
            of_median, METHOD, "", mice.arms[arm], "", median, lower=lower, upper=upper, unit="days"
        )
        for arm, (median, lower, upper) in medians.items()
    ]
    columns: dict[str, list[Any]] = {
        "Arm": [mice.arms[arm] for arm in curves],
        "Mice": [int(curve.at_risk[0]) for curve in curves.values()],
        "Events": [int(curve.events.sum()) for curve in curves.values()],
        "Median, days": [median_cell(*median) for median in medians.values()],
    }
    caption = ""
    if mice.control in curves and len(curves) > 1:
        compared, cells = _against_control(events)
        estimates += compared
        columns |= {
            heading: [*map(by_arm.get, curves)] for heading, by_arm in cells.items() if by_arm
        }
        none = any(row.method == "cox" and row.estimate == 0 for row in compared)
        caption = paragraph(AGAINST_CONTROL, NO_HAZARD * none, WITHIN * bool(mice.experiment.any()))
    if len(curves) > 2 and (overall := events.test(*curves)).df:
        caption += f" All arms together: χ² = {overall.chi2:.1f} on {overall.df} df, "
        caption += f"{p_equals(overall.p)}."
        tested = Estimates.of(overall.chi2, df=overall.df, p=overall.p)
        estimates.append(tested.row(of_test, METHOD, unit="chi-squared"))
    formats = {name: ".1f" for name in columns if "days" in name} | {
        "Hazard ratio": "2",
        "Adjusted p": "p",
    }
    rows = list(zip(*columns.values(), strict=True))
    return estimates, of_rows(
        events.key, f"Days to {events.target}", [*columns], rows, caption, formats
    )


def _against_control(events: TimesToEvent) -> tuple[list[Estimate], dict[str, dict[int, Any]]]:
    """The rows of estimates, and each column's cells by arm."""
    mice, curves = events.mice, events.curves
    _, of_gain, of_test, of_ratio = QUANTITIES[events.key]
    tests = {arm: events.test(arm, mice.control) for arm in mice.treated if arm in curves}
    holm = dict(zip(tests, adjust(np.array([t.p for t in tests.values()]), "holm"), strict=True))
    usual, estimates = curves[mice.control].median()[0], []
    delays, least = {}, {}
    ratios: dict[int, Any] = {}
    for arm, test in tests.items():
        names, median = ("", mice.arms[arm], mice.arms[mice.control]), curves[arm].median()[0]
        delays[arm] = median - usual if math.isfinite(median + usual) else math.nan
        if math.isfinite(usual) and not math.isfinite(median):  # it lies beyond the arm's readings
            least[arm] = curves[arm].time[-1] - usual
        ratio = events.hazard_ratio(arm).row(of_ratio, "cox", *names)
        ratios[arm] = Interval("∞", ratio.lower) if ratio.estimate == math.inf else ratio
        estimates += [Estimate(of_gain, METHOD, *names, delays[arm], unit="days"), ratio]
        if test.df:
            tested = Estimates.of(test.chi2, df=1, p=test.p, p_adjusted=holm[arm])
            estimates.append(tested.row(of_test, METHOD, *names, "chi-squared"))
    cells = {"Delay, days": delays, "Or at least, days": least, "Hazard ratio": ratios}
    return estimates, {**cells, "Adjusted p": holm}


def _chart(events: TimesToEvent) -> Chart:
    marks, mice, arms = [], events.mice, list(events.curves)
    for arm, curve in events.curves.items():
        marks += step_marks(
            curve.time, curve.survival, curve.censored, mice.colours[arm], mice.arms[arm]
        )
    times, colours = (
        [events.time[events.of_arm(arm)] for arm in arms],
        [mice.colours[arm] for arm in arms],
    )
    marks += at_risk_marks("Mice at risk", times, colours, np.nanmax(events.time))
    title, label = f"Time to {events.target}", "Mice that had not reached it, %"
    if events.key == "survival":
        title, label = "Survival to the endpoint", "Survival, %"
    x, y = Axis("Days from the first reading"), Axis(label, limits=(-3, 103))
    caption = "Kaplan-Meier curves. A plus marks a mouse whose readings ended before the event."
    return Chart(events.key, title, [Panel(marks)], x, y, caption)


def _life_table(events: TimesToEvent) -> Table:
    rows = [
        [events.mice.arms[arm], *row]
        for arm, c in events.curves.items()
        for row in np.c_[c.time, c.at_risk, c.events, c.censored, c.survival, c.lower, c.upper]
    ]
    columns = ["Arm", "Days", "At risk", "Events", "Censored", "Without event", "Lower", "Upper"]
    key = "survival_curves" if events.key == "survival" else "kaplan_meier"
    return Table(key, f"Kaplan-Meier curves to {events.target}, with 95% limits", columns, rows)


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
            f"{events.target}: {listed(mice.names(lost, dated=True), 6)}. Censoring them "
            f"overstates their arms' times; a smaller {mention('event_fold')} or "
            f"{mention('event_volume')} avoids it."
        )
        many = lost.sum() > len(lost) / 10
        yield Note("warning" if many else "info", "removed_before_event", text)
