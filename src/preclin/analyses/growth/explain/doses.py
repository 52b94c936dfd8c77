"""How much drug: a line in the verdict for each drug, and the table and rows behind it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from preclin.analyses.growth.estimate.doses import LEAST_DOSES, DoseResponse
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
    capital,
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
_figures = partial(number, digits=2)


def dose_parts(study: GrowthStudy, found: Sequence[DoseResponse]) -> Endpoints:
    if not found:
        return Endpoints()
    understood = "; ".join(_understood(study, own.series) for own in found)
    text = (
        f"Read as doses: {understood}. If that is wrong, state them with {mention('doses')}, or "
        f"give {mention('doses', 'none')}."
    )
    methods = paragraph(
        "Doses of a drug were tested for a linear trend of log size on the rank of the dose, "
        "allowing for starting size"
        + (
            ", with Bonferroni's adjustment."
            if found[0].trend.p_adjusted > found[0].trend.p
            else "."
        ),
        "A four-parameter Hill curve was fitted to the arms' mean growth by weighted least squares, "
        "with profile intervals; that of the ED50 was calibrated by simulation."
        * any(own.curve for own in found),
    )
    return Endpoints(
        [Section(DOSES, filled(dose_chart(found), _table(study, found)))],
        [row for own in found for row in _rows(study, own)],
        [Note("info", "doses", text)],
        methods=methods,
    )


def _dose(series: Series, place: int) -> str:
    dose = series.doses[place]
    return (
        f"the {LEVELS[int(dose)].lower()} dose" if series.ranked else _a_dose(series, f"{dose:g}")
    )


def _amount(series: Series, figures: str) -> str:
    return f"{figures} {series.unit}".strip()


def _a_dose(series: Series, figures: str) -> str:
    return f"{figures} {series.unit}" if series.unit else f"a dose of {figures}"


def _understood(study: GrowthStudy, series: Series) -> str:
    doses = [LEVELS[int(d)].lower() if series.ranked else f"{d:g}" for d in series.doses[1:]]
    amounts = listed(doses, 30) if series.ranked else _amount(series, listed(doses, 30))
    return f"{series.name} at {amounts}, with {study.arms[series.arms[0]]} as dose 0"


def _rows(study: GrowthStudy, found: DoseResponse) -> list[Estimate]:
    series = found.series
    names = series.name, study.arms[series.arms[0]]
    rows = [
        found.trend.row("dose_trend", METHOD, f"day {found.day:g}", *names, "log ratio per step")
    ]
    if found.response and _may_have_curve(series):
        day = f"day {found.response.day:g}"
        rows.append(found.ed50.row("ed50", "hill", day, *names, series.unit))
        if np.isfinite(found.response.start):
            rows.append(found.stasis.row("stasis_dose", "hill", day, *names, series.unit))
    return rows


def _may_have_curve(series: Series) -> bool:
    return len(series.doses) > LEAST_DOSES and not series.ranked


def dose_findings(
    study: GrowthStudy, found: Sequence[DoseResponse], lines: Sequence[Line]
) -> list[Finding]:
    """One for each drug. It is about the drug alone, or else about its first series."""
    lost = {line.row.group for line in lines if line.fates.losses()[0]}
    return [_finding(study, first, others, lost) for first, *others in by_drug(found)]


def _finding(
    study: GrowthStudy, found: DoseResponse, others: Sequence[DoseResponse], lost: set[str]
) -> Finding:
    series, row = found.series, _rows(study, found)[0]
    subject = f"Doses of {series.name}"
    subject += " (trend)" * (subject in study.arms)
    if not np.isfinite(row.p):
        detail = "Its arms have too few mice that were read on the same days."
        return Finding(subject, "Cannot be judged.", detail, "doubt")
    sign, (words, curve) = direction(row), _shape(found)
    day = "" if study.read_once else f" on day {found.day:g}"
    harmful = [study.arms[arm] for arm in (*series.arms[1:], *found.left_out)]
    harmful = [arm for arm in harmful if arm in lost]
    left_out = listed(study.arms[arm] for arm in found.left_out)
    detail = paragraph(
        f"Each step up in dose, with {row.versus} as dose 0, left tumours on average "
        f"{as_percent(row.estimate)}% as large{day} (95% interval {ratio_interval(row)}; "
        f"{p_equals(row.p_adjusted)} for the trend).",
        curve,
        _stasis(found),
        left_out and f"Left out, for want of mice on the same days and experiment: {left_out}.",
        _design(study, series),
        f"More mice were lost than in the control with {listed(harmful)}." if harmful else "",
        *(f"On top of {o.series.partner}: {_in_brief(study, o)}." for o in others[:3]),
    )
    doubtful = found.reversal or (harmful and sign < 0)
    return Finding(subject, f"{words}.", detail, "doubt" if doubtful else TONES[sign])


def _in_brief(study: GrowthStudy, found: DoseResponse) -> str:
    row = _rows(study, found)[0]
    if not np.isfinite(row.p):
        return "cannot be judged"
    words = TRENDS[direction(row)].lower()
    if found.reversal or (found.level and direction(row)):
        words = "no steady trend" if found.reversal else "an effect, much the same at each dose"
    return f"{words} ({p_equals(row.p_adjusted)})"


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


def _shape(found: DoseResponse) -> tuple[str, str]:
    """The headline, and what there is to say of the ED50."""
    series, ed50 = found.series, found.ed50
    sign = direction(found.trend.row("", ""))
    words, bounds = TRENDS[sign], _bounds(series, ed50)
    if found.reversal:
        lower, higher = (_dose(series, place) for place in found.reversal)
        why = f"The effect at {higher} was clearly less than at {lower}"
        why = why if found.reversal[0] else f"The effect at {higher} was clearly the opposite"
        return "No steady change with the dose", f"{why}, so there is no ED50."
    if sign and found.level and not np.isfinite(ed50.lower):
        below = f" The ED50 is {bounds}." if np.isfinite(ed50.upper) else ""
        did = "Slowed growth" if sign < 0 else "Sped growth"
        return (
            f"{did}, but higher doses did not clearly do more than {_dose(series, 1)}",
            below.strip(),
        )
    if found.misfits:
        return words, "A dose-response curve fits these doses poorly, so there is no ED50."
    if not (sign and _may_have_curve(series)):
        return words, ""
    if not found.curve:
        return words, "There is no ED50, as too many tumours were too small to measure."
    if is_placed(ed50):
        half = _a_dose(series, _figures(float(ed50.estimate)))
        return (
            f"{words}: half of the greatest effect at {half}",
            f"The ED50's 95% interval is {bounds}.",
        )
    if np.isfinite(ed50.upper):
        words += f": half of the greatest effect by {_a_dose(series, _figures(float(ed50.upper)))}"
        return words, f"The ED50 is {bounds}; lower doses would be needed to place it."
    words += f", with no clear plateau by {_dose(series, -1)}"
    return words, f"The ED50 is {bounds}." if np.isfinite(ed50.lower) else "The ED50 is not known."


def _bounds(series: Series, dose: Estimates) -> str:
    lower, upper = float(dose.lower), float(dose.upper)
    if np.isfinite(lower + upper):
        return _amount(series, interval(lower, upper, write=_figures))
    return interval(lower, upper, write=lambda bound: _amount(series, _figures(bound)))


def _with_bounds(series: Series, dose: Estimates) -> str:
    best = _a_dose(series, _figures(float(dose.estimate)))
    return f"{best} (95% interval {_bounds(series, dose)})"


def _stasis(found: DoseResponse) -> str:
    series, dose, response = found.series, found.stasis, found.response
    day = response.day if response and found.curve else found.day
    days = (
        f" The curve is for growth up to day {day:g}, before tumours vanished."
        if day < found.day
        else ""
    )
    if np.isfinite(dose.estimate):
        return f"Growth stopped at {_with_bounds(series, dose)}.{days}"
    if dose.upper <= series.doses[1]:
        return f"The lowest dose already stopped growth.{days}"
    never = (
        f"Growth had not stopped at {_dose(series, -1)}." if dose.lower >= series.doses[-1] else ""
    )
    return (never + days).strip()


def _table(study: GrowthStudy, found: Sequence[DoseResponse]) -> Table:
    columns = {
        "Drug": [
            capital(own.series.name) if not own.series.drug else own.series.name for own in found
        ],
        "Doses": [len(own.series.doses) - 1 for own in found],
        "Size per step, %": [in_percent_of_control(own.trend) for own in found],
        "p for trend": [float(own.trend.p_adjusted) for own in found],
    }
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
    formats = dict.fromkeys(list(columns)[2:], "2") | {"p for trend": "p"}
    rows = list(zip(*columns.values(), strict=True))
    return of_rows("doses", "Each drug's doses", list(columns), rows, caption, formats)
