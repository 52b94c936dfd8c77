"""Did it come back, and how fast? The section on nadirs, regrowth and the end of dosing."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from preclin.analyses.growth.estimate.phases import Phase
from preclin.analyses.growth.estimate.regrowth import Regrowth, Relapse
from preclin.analyses.growth.explain.endpoints.part import OBSERVED, Endpoints
from preclin.analyses.growth.explain.outline import DOSING, REGROWTH
from preclin.analyses.growth.explain.tables import in_percent
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.chart import Axis, Chart, Panel
from preclin.core.mentions import mention
from preclin.core.result import Estimate, Note, Section, Table
from preclin.inference.estimates import Estimates
from preclin.presentation.kaplan_meier import median_cell, step_marks
from preclin.presentation.sections import Interval, filled, of_rows
from preclin.presentation.wording import capital, count, listed, paragraph

KAPLAN_MEIER, BY_MOUSE, RATE = "kaplan_meier", "mouse_rates", "log per day"
ALIKE = 1.5  # a rate that is surely within this factor of the control's is about the same
PACES = {"slower": "more slowly than", "alike": "about as fast as", "faster": "faster than"}
MEANINGS = {  # by when it regrew, and whether it was slower than the control
    ("during dosing", False): "Growth at full pace under the drug suggests resistance, or that "
    "too little drug reached the tumour.",
    ("during dosing", True): "The drug no longer held these tumours, but still slowed them.",
    ("after dosing", False): "That fits a pause, with no lasting brake on growth. Only dosing "
    "again can show whether these tumours are resistant.",
    ("after dosing", True): "Some effect outlasted the dosing.",
    ("", False): "That suggests resistance if dosing went on, and a pause if it had ended. "
    f"{mention('dosing_days')} tells which.",
    ("", True): "The drug still slowed them, or its effect outlasted the dosing.",
}


def regrowth_part(study: GrowthStudy, found: Regrowth, options: Options) -> Endpoints:
    notes = list(_dosed_outside(study))
    if not (found.relapses or found.phases):
        return Endpoints(notes=notes)
    control, unit = study.arms[study.control], study.dataset.units.get("volume", "")
    rows = [row for relapse in found.relapses for row in _relapse_rows(relapse, control)]
    rows += [row for phase in found.phases for row in _phase_rows(phase, control, unit)]
    kill = ""
    if found.doubling is not None:
        rows.append(found.doubling.row("doubling_time", BY_MOUSE, group=control, unit="days"))
        target = f"{options.event_volume or 0:g} {unit}".strip()
        target = f"{found.fold:g} times the first size" if found.fold else target
        kill = (
            f"Log cell kill is the delay in the whole arm's median time to {target}, over 3.32 times "
            f"the control's doubling time of {count(rows[-1].estimate, 'day', digits=2)}"
        )
    # A study that ended about when its controls reached the endpoint sets no useful bound.
    kill *= any(np.isfinite(one.kill.estimate) or one.kill.lower > 0 for one in found.relapses)
    items = filled(_relapses(found.relapses, kill), _rates(found.phases, unit))
    items += filled(_chart(study, found.relapses))
    text = paragraph(*_readings(found, control))
    section = Section(REGROWTH if found.relapses else DOSING, items, text)
    known = [row for row in rows if not math.isnan(row.estimate)]
    return Endpoints([section], known, notes, methods=_methods(found, kill))


def _dosed_outside(study: GrowthStudy) -> Iterator[Note]:
    """As when doses are counted from the start of treatment, and readings from implantation."""
    first, last = study.dataset["day"].min(), study.dataset["day"].max()
    dosing = {arm: study.dataset.dosing.get(arm) for arm in study.arms}
    if arms := [
        a for a, days in dosing.items() if days and (max(days) < first or min(days) > last)
    ]:
        text = (
            f"The dosing days of {listed(arms)} all lie outside the readings, which run from day "
            f"{first:g} to {last:g}. Check that {mention('dosing_days')} counts days as the file does."
        )
        yield Note("warning", "dosing_outside_readings", text)


def _relapse_rows(found: Relapse, control: str) -> Iterator[Estimate]:
    yield found.nadir.row("nadir", OBSERVED, group=found.arm, unit="% of first size")
    yield found.nadir_day.row("time_to_nadir", KAPLAN_MEIER, group=found.arm, unit="days")
    yield found.time.row("time_to_regrowth", KAPLAN_MEIER, group=found.arm, unit="days")
    for name, kill in (("log_cell_kill", found.kill), ("net_log_cell_kill", found.net_kill)):
        yield kill.row(name, KAPLAN_MEIER, "", found.arm, control, "log10")


def _phase_rows(phase: Phase, control: str, unit: str) -> Iterator[Estimate]:
    own, (first, last) = phase.own, phase.span
    if phase.same_size:
        sizes = (
            f"sizes {first:.3g} to {last:.3g}"
            if last < 1000
            else f"sizes {first:.0f} to {last:.0f}"
        )
        subset = ", ".join(filter(None, [phase.when, sizes]))
        ratio = phase.effect.transformed(np.exp)
        yield own.row("regrowth_rate", BY_MOUSE, subset, phase.arm, unit=RATE)
        yield ratio.row("regrowth_rate_ratio", BY_MOUSE, subset, phase.arm, control, "ratio")
    else:
        names = f"rate_{phase.when.replace(' ', '_')}", BY_MOUSE, f"days {first:g} to {last:g}"
        yield own.row(*names, phase.arm, unit=RATE)
        yield phase.effect.row(*names, phase.arm, control, RATE)


def _cell(found: Estimates) -> Interval | None:
    row = found.row("", "")
    if math.isnan(row.estimate):
        return None
    return median_cell(row.estimate, row.lower, row.upper)


def _table(
    key: str, title: str, columns: dict[str, list[Any]], caption: str, **formats: str
) -> Table:
    """Without the columns that are empty."""
    shown = {name: cells for name, cells in columns.items() if any(c is not None for c in cells)}
    rows = list(zip(*shown.values(), strict=True))
    styles = {name: style for name in shown for word, style in formats.items() if word in name}
    return of_rows(key, title, list(shown), rows, caption, styles)


def _relapses(relapses: list[Relapse], kill: str) -> Table:
    regrew = any(one.regrew for one in relapses)
    days = (_cell(one.nadir_day) for one in relapses)
    columns: dict[str, list[Any]] = {
        "Arm": [one.arm for one in relapses],
        "Mice": [one.mice for one in relapses],
        "Held": [one.held for one in relapses],
        "Nadir, %": [_cell(one.nadir) for one in relapses],
        "Days to nadir": [day and day.estimate for day in days],
        "Regrew": [one.regrew for one in relapses],
        "Out of": [one.could if one.regrew else None for one in relapses],
        "Days to regrowth": [_cell(one.time) if regrew else None for one in relapses],
        "Log cell kill": [_cell(one.kill) if kill else None for one in relapses],
        "Net kill": [_cell(one.net_kill) if kill else None for one in relapses],
    }
    net = "; net kill takes the dosing period off that delay" * any(columns["Net kill"])
    caption = paragraph(
        "Held counts the mice whose tumour shrank, or stalled while the controls tripled.",
        "Their nadir is their typical smallest size while held, in percent of the first.",
        "It may be lower where tumours became too small to measure, or were still shrinking."
        * any(one.nadir.lower == -math.inf for one in relapses),
        "Days are medians, from the first reading.",
        "A tumour regrew if it ended at twice its smallest size or more.",
        "That is out of those still read when the first one regrew. Mice that did not regrow "
        "are censored (Kaplan-Meier)." * regrew,
        kill and f"{kill}{net}.",
    )
    title = "How far tumours shrank, and when they came back"
    return _table("regrowth", title, columns, caption, Nadir=".0f", Days=".0f", kill=".1f")


def _rates(phases: list[Phase], unit: str) -> Table:
    def daily(rate: Estimates) -> Estimate:
        return in_percent(rate.row("", "", unit=RATE))

    def vanished(phase: Phase) -> bool:
        return bool(phase.own.estimate == 0 and np.isinf(phase.own.lower))

    def against(phase: Phase) -> Any:
        if phase.gone:
            return "no comparison"
        unknown = phase.same_size or vanished(phase) or np.isnan(phase.effect.estimate)
        return None if unknown else daily(phase.effect)

    sized = [p if p.same_size else None for p in phases]
    columns: dict[str, list[Any]] = {
        "Arm": [p.arm for p in phases],
        "When": [capital(f"{'regrowth ' * p.same_size}{p.when}".strip()) for p in phases],
        "Mice": [int(p.mice) for p in phases],
        "Days": [None if p.same_size else p.span for p in phases],
        f"Sizes, {unit}".strip(", "): [p and p.span for p in sized],
        "Growth, % a day": [
            "too small to measure" if vanished(p) else daily(p.own) for p in phases
        ],
        "Control, % a day": [100 * math.expm1(p.control) for p in phases],
        "Against control, % a day": [*map(against, phases)],
        "Rate over control's": [p and _cell(p.effect.transformed(np.exp)) for p in sized],
    }
    caption = paragraph(
        "During and after dosing, arm and control are compared on the same days. By then the "
        "controls may be larger, and large tumours grow more slowly." * (not all(sized)),
        "Regrowth is compared at the same size: over the sizes that the controls and the "
        "tumours that regrew both grew through. 1 is the control's rate." * any(sized),
        "Intervals are for one comparison at a time.",
    )
    title = "Growth rates beside the control's"
    return _table("phases", title, columns, caption, day=".1f", Days="g", Sizes="2", Rate=".2f")


def _chart(study: GrowthStudy, relapses: list[Relapse]) -> Chart:
    mice, marks = study.every_mouse, []
    for one in relapses:
        colour, curve = mice.colours[mice.arms.index(one.arm)], one.curve
        marks += step_marks(curve.time, curve.survival, curve.censored, colour, one.arm)
    panels = [Panel(marks)] if any(one.regrew for one in relapses) else []
    x, y = Axis("Days from the first reading"), Axis("Not yet regrown, %", limits=(-3, 103))
    caption = (
        "Of the tumours that shrank or stalled. A plus marks a mouse last read before regrowth."
    )
    return Chart("regrowth", "Time to regrowth", panels, x, y, caption)


def _pace(phase: Phase) -> str:
    lower, upper = np.exp([phase.effect.lower, phase.effect.upper])
    alike = "alike" if lower > 1 / ALIKE and upper < ALIKE else ""
    return "slower" if upper < 1 else "faster" if lower > 1 else alike


def _readings(found: Regrowth, control: str) -> Iterator[str]:
    """One sentence for the arms that tell the same story."""
    stories: dict[tuple[str, str], list[str]] = {}
    for phase in found.phases:
        if phase.same_size:
            stories.setdefault((phase.when, _pace(phase)), []).append(phase.arm)
    for (when, pace), arms in stories.items():
        regrew = f"In {listed(arms)}, tumours that came back grew"
        if pace:
            yield f"{regrew} {PACES[pace]} controls of the same size{when and ', ' + when}."
            yield MEANINGS[when, pace == "slower"]
        else:
            yield f"{regrew}{when and ' ' + when} at a pace too uncertain to tell from the control's."
    compared = {arm for arms in stories.values() for arm in arms}
    if unmatched := [one.arm for one in found.relapses if one.regrew and one.arm not in compared]:
        yield (
            f"In {listed(unmatched)}, too few tumours regrew through sizes at which {control} was "
            "seen to grow, so their pace cannot be compared."
        )
    if still := [one.arm for one in found.relapses if not one.regrew]:
        yield f"In {listed(still)}, no tumour that shrank or stalled had regrown by its last reading."
    for gone, when in dict.fromkeys((p.gone, p.when) for p in found.phases if p.gone):
        yield f"Too many mice of {gone} had left for a fair comparison on the same days {when}."


def _methods(found: Regrowth, kill: str) -> str:
    return paragraph(
        "Among tumours that shrank or stalled, regrowth was a lasting rise to twice the nadir, and "
        "its time was estimated by Kaplan-Meier." * bool(found.relapses),
        kill and f"{kill.replace(' is ', ' was ')}.",
        "Rates of regrowth were compared with the control's over the sizes that both grew through, "
        "by t tests on each mouse's log rate." * any(p.same_size for p in found.phases),
        "Each mouse's average growth rates during and after dosing were compared with the control's "
        "by t tests." * any(not p.same_size for p in found.phases),
    )
