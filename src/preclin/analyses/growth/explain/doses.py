"""How much drug: a line in the verdict for each drug, and the table and rows behind it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from preclin.analyses.growth.estimate.doses import DoseResponse
from preclin.analyses.growth.estimate.verdict import METHOD
from preclin.analyses.growth.explain.dose_chart import LEVELS, by_drug, dose_chart, is_placed
from preclin.analyses.growth.explain.endpoints.part import Endpoints
from preclin.analyses.growth.explain.outline import DOSES
from preclin.analyses.growth.explain.ratios import in_percent_of_control
from preclin.analyses.growth.explain.statements import as_percent, direction, ratio_interval
from preclin.analyses.growth.explain.verdict import Line
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.mentions import mention
from preclin.core.result import Estimate, Finding, Note, Section, Table
from preclin.inference.estimates import Estimates
from preclin.presentation.sections import Interval, filled, of_rows
from preclin.presentation.wording import (
    TONES,
    interval,
    listed,
    number,
    p_equals,
    paragraph,
)
from preclin.tumours.doses import Series

TRENDS = {
    -1: "Growth fell with the dose",
    0: "No clear trend with the dose",
    1: "Growth rose with the dose",
}
EFFECTS = {-1: "slowed growth", 1: "sped growth"}
_figures = partial(number, digits=2)


def dose_parts(study: GrowthStudy, found: Sequence[DoseResponse]) -> Endpoints:
    if not found:
        return Endpoints()
    understood = "; ".join(_understood(study, own.series) for own in found)
    text = (
        f"Read as doses: {understood}. If that is wrong, state them with {mention('doses')}, or "
        f"give {mention('doses', 'none')}."
    )
    adjusted = any(own.trend.p_adjusted > own.trend.p for own in found)
    bonferroni = ", with Bonferroni's adjustment" if adjusted else ""
    methods = paragraph(
        "Doses of a drug were tested for a linear trend of log size on the rank of "
        f"the dose{bonferroni}.",
        "A four-parameter Hill curve was fitted to the arms' mean growth by weighted least squares, "
        "with profile intervals; that of the ED50 was calibrated by simulation."
        * any(own.curve for own in found),
    )
    return Endpoints(
        [Section(DOSES, filled(dose_chart(found), _table(found)))],
        [row for own in found for row in _rows(study, own)],
        [Note("info", "doses", text)],
        methods=methods,
    )


def _amount(series: Series, figures: str) -> str:
    return f"{figures} {series.unit}".strip()


def _a_dose(series: Series, figures: str) -> str:
    return _amount(series, figures) if series.unit else f"a dose of {figures}"


def _dose(series: Series, place: int) -> str:
    dose = series.doses[place]
    if series.ranked:
        return f"the {LEVELS[int(dose)].lower()} dose"
    return _a_dose(series, f"{dose:g}")


def _bounds(series: Series, dose: Estimates) -> str:
    lower, upper = float(dose.lower), float(dose.upper)
    if np.isfinite(lower) and np.isfinite(upper):
        return _amount(series, interval(lower, upper, write=_figures))
    return interval(lower, upper, write=lambda bound: _amount(series, _figures(bound)))


def _understood(study: GrowthStudy, series: Series) -> str:
    doses = [LEVELS[int(d)].lower() if series.ranked else f"{d:g}" for d in series.doses[1:]]
    amounts = listed(doses, 30) if series.ranked else _amount(series, listed(doses, 30))
    return f"{series.name} at {amounts}, with {study.arms[series.arms[0]]} as dose 0"


def _rows(study: GrowthStudy, found: DoseResponse) -> list[Estimate]:
    series, response = found.series, found.response
    names = series.name, study.arms[series.arms[0]]
    day = f"day {found.day:g}"
    rows = [found.trend.row("dose_trend", METHOD, day, *names, "log ratio per step")]
    if found.suits_curve:
        day = f"day {response.day:g}" if response else day
        rows.append(found.ed50.row("ed50", "hill", day, *names, series.unit))
        if response and np.isfinite(response.start):
            rows.append(found.stasis.row("stasis_dose", "hill", day, *names, series.unit))
    return rows


def dose_findings(
    study: GrowthStudy, found: Sequence[DoseResponse], lines: Sequence[Line]
) -> list[Finding]:
    """One for each drug. It is about the drug alone, or else about its first series."""
    return [_finding(study, first, others, lines) for first, *others in by_drug(found)]


def _finding(
    study: GrowthStudy, found: DoseResponse, others: Sequence[DoseResponse], lines: Sequence[Line]
) -> Finding:
    series, trend = found.series, _rows(study, found)[0]
    subject = f"Doses of {series.name}"
    subject += " (trend)" * (subject in study.arms)
    if not np.isfinite(trend.p):
        detail = "Its arms have too few mice that were read on the same days."
        return Finding(subject, f"{_course(found)}.", detail, "doubt")
    dosed = [study.arms[arm] for arm in (*series.arms[1:], *found.left_out)]
    lines = [line for line in lines if line.row.group in dosed]
    lost = listed(line.row.group for line in lines if line.fates.losses()[0])
    left_out = listed(study.arms[arm] for arm in found.left_out)
    apart = _apart(trend, lines)
    headline, curve = _shape(found)
    if opposed := -found.sign in apart and not found.reversal:
        headline = f"{TRENDS[found.sign]}, but not at every dose"
    day = "" if study.read_once else f" on day {found.day:g}"
    detail = paragraph(
        f"Each step up in dose, with {trend.versus} as dose 0, left tumours on average "
        f"{as_percent(trend.estimate)}% as large{day} (95% interval {ratio_interval(trend)}; "
        f"{p_equals(trend.p_adjusted)} for the trend).",
        *(f"Judged alone, {arms} {EFFECTS[sign]}." for sign, arms in apart.items()),
        curve,
        _stasis(found),
        _before_vanishing(found),
        left_out and f"Left out, for want of mice on the same days and experiment: {left_out}.",
        _design(study, series),
        lost and f"{lost} lost more mice than the control.",
        *_with_partners(others),
    )
    doubtful = found.reversal or opposed or (lost and found.sign < 0)
    return Finding(subject, f"{headline}.", detail, "doubt" if doubtful else TONES[found.sign])


def _apart(trend: Estimate, lines: Sequence[Line]) -> dict[int, str]:
    """The arms whose own lines show an effect that the trend does not, by its sign."""
    rows = [line.row for line in lines if line.row.versus == trend.versus]
    arms = {sign: listed(row.group for row in rows if direction(row) == sign) for sign in EFFECTS}
    return {sign: own for sign, own in arms.items() if own and sign != direction(trend)}


def _with_partners(others: Sequence[DoseResponse]) -> list[str]:
    """The drug's other series in brief, as the table has their figures."""
    partners = defaultdict(list)
    for other in others:
        course = _course(other)
        partners[course[0].lower() + course[1:]].append(other.series.partner)
    return [f"On top of {listed(own)}: {course}." for course, own in partners.items()]


def _design(study: GrowthStudy, series: Series) -> str:
    blocks, cages = (
        [set(codes[arm][study.present[arm]].tolist()) for arm in series.arms]
        for codes in (study.blocks, study.cages)
    )
    uneven = set.union(*blocks[1:]) - set.intersection(*blocks)
    alone = study.cage is not None and sum(map(len, cages)) == len(set.union(*cages)) == len(cages)
    return paragraph(
        "Only experiments that had all of these doses count." if uneven else "",
        "Each dose had one cage, so dose and cage cannot be told apart." if alone else "",
    )


def _course(found: DoseResponse) -> str:
    """How the effect went with the dose."""
    if not np.isfinite(found.trend.p):
        return "Cannot be judged"
    if found.reversal:
        return "No steady change with the dose"
    if found.sign and found.level and not np.isfinite(found.ed50.lower):
        effect, lowest = EFFECTS[found.sign].capitalize(), _dose(found.series, 1)
        return f"{effect}, but higher doses did not clearly do more than {lowest}"
    return TRENDS[found.sign]


def _shape(found: DoseResponse) -> tuple[str, str]:
    """The headline, and what there is to say of the ED50."""
    series, ed50, course = found.series, found.ed50, _course(found)
    if found.curve is None:
        why = _why_no_curve(found)
        return course, why and f"{why}{', so there is no ED50' * found.suits_curve}."
    bounds = _bounds(series, ed50)
    known = f"The ED50 is {bounds}." if np.isfinite([ed50.lower, ed50.upper]).any() else ""
    if course not in TRENDS.values():
        return course, known
    if not np.isfinite(ed50.upper):
        no_plateau = f"{course}, with no clear plateau by {_dose(series, -1)}"
        return no_plateau, known or "The ED50 is not known."
    if is_placed(ed50):
        half = f"at {_a_dose(series, 'about ' + _figures(float(ed50.estimate)))}"
        known = f"The ED50's 95% interval is {bounds}."
    else:
        half = f"by {_a_dose(series, _figures(float(ed50.upper)))}"
        known = f"The ED50 is {bounds}; lower doses would be needed to place it."
    return f"{course}: half of the greatest effect {half}", known


def _why_no_curve(found: DoseResponse) -> str:
    if found.reversal and found.response:
        (lower, higher), rates = found.reversal, found.response.rates.estimate
        pace = "faster" if rates[higher] > rates[lower] else "slower"
        than = f"at {_dose(found.series, lower)}" if lower else "without the drug"
        return f"Growth was clearly {pace} at {_dose(found.series, higher)} than {than}"
    if found.misfits:
        return "A dose-response curve fits these doses poorly"
    return "Too many tumours were too small to measure" if found.sign and found.suits_curve else ""


def _stasis(found: DoseResponse) -> str:
    series, dose = found.series, found.stasis
    if np.isfinite(dose.estimate):
        stopped = "stopped" if np.isfinite(dose.upper) else "may have stopped"
        best = _a_dose(series, _figures(float(dose.estimate)))
        return f"Growth {stopped} at {best} (95% interval {_bounds(series, dose)})."
    if dose.upper <= series.doses[1]:
        return "The lowest dose already stopped growth."
    if dose.lower >= series.doses[-1]:
        return f"Growth had not stopped at {_dose(series, -1)}."
    return ""


def _before_vanishing(found: DoseResponse) -> str:
    if found.curve and found.response and found.response.day < found.day:
        return f"The curve is for growth up to day {found.response.day:g}, before tumours vanished."
    return ""


def _table(found: Sequence[DoseResponse]) -> Table:
    columns = {
        "Drug": [own.series.name for own in found],
        "Doses": [len(own.series.doses) - 1 for own in found],
        "Day": [own.day for own in found],
        "Size per step, %": [in_percent_of_control(own.trend) for own in found],
        "p for trend": [float(own.trend.p_adjusted) for own in found],
    }
    if len({own.day for own in found}) == 1:
        del columns["Day"]
    units = {own.series.unit for own in found if own.curve}
    unit = f", {listed(units)}" if len(units) == 1 and all(units) else ""
    for heading, name in (("ED50", "ed50"), ("Stasis", "stasis")):
        doses = [getattr(own, name) for own in found]
        cells = [Interval(*map(float, (d.estimate, d.lower, d.upper))) for d in doses]
        if any(np.isfinite([cell.lower, cell.upper]).any() for cell in cells):
            columns[heading + unit] = cells
    if len(units) > 1:
        columns["Unit"] = [own.series.unit if own.curve else "" for own in found]
    caption = paragraph(
        "Size per step is a typical tumour over one at the dose below.",
        "The ED50 gives half of the drug's greatest effect on growth, and stasis is the dose that "
        "stops growth. An interval is open where it goes beyond the doses." * bool(units),
    )
    formats = {head: "2" for head in list(columns)[2:] if head != "Day"} | {"p for trend": "p"}
    rows = list(zip(*columns.values(), strict=True))
    return of_rows("doses", "Each drug's doses", list(columns), rows, caption, formats)
