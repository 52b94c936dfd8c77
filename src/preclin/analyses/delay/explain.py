"""From estimates to the result that every output shows."""

import math

import numpy as np

from preclin.analyses.delay import charts, tables
from preclin.analyses.delay.doubts import doubts
from preclin.analyses.delay.estimate import Estimates
from preclin.analyses.delay.folds import fold_that_works, sensitivity
from preclin.analyses.delay.options import Options
from preclin.analyses.delay.rows import Rows, all_rows
from preclin.analyses.delay.study import RealStudy
from preclin.analyses.delay.verdict import Verdict
from preclin.core.chart import Chart
from preclin.core.errors import InputError
from preclin.core.result import Finding, Note, Result, Section, Table
from preclin.models.constant_cv import CV_RANGE
from preclin.presentation.wording import count, listed

TITLE = "Growth delay against dose"


def explain(study: RealStudy, estimates: Estimates, options: Options) -> Result:
    if not study.enough_events or not estimates.straight.fit.converged[0]:
        return _too_few(study, options)
    if estimates.straight.fit.cv[0] < 1.01 * CV_RANGE[0]:
        raise InputError(
            "The times do not scatter around their lines, so no error can be estimated. Give each "
            "animal's own time, not means or copies of one animal."
        )
    rows = all_rows(study, estimates)
    deciding = _deciding(rows, estimates)
    drawn = estimates.quadratic if estimates.curved[0] else estimates.straight
    sized_by = "linear_quadratic" if estimates.curved[0] and not options.published else deciding
    main: list[Chart | Table] = [charts.dose_response(study, drawn, options.tolerance)]
    main += [tables.methods(rows, estimates, deciding), *tables.default_lines(rows)]
    checks, notes = _other_folds(study, options)
    details = Section("The paper's methods in full", tables.papers(rows, estimates), folded=True)
    return Result(
        analysis="delay",
        title=TITLE,
        summary=_summary(study),
        verdict=Verdict(rows, deciding, sized_by).findings(),
        estimates=rows.all,
        sections=[
            Section("Dose response", main),
            *checks,
            _by_dose(study, options),
            *[details] * bool(details.items),
        ],
        methods=_methods(study, estimates, deciding),
        notes=[*study.notes, *doubts(rows, estimates), *notes],
        sheets=[tables.animal_sheet(study, estimates)],
    )


def _deciding(rows: Rows, estimates: Estimates) -> str:
    """The method whose one test is the verdict."""
    papers = ["linear", "cox"] * estimates.options.published
    curves = ["linear_quadratic"] * (len(rows.study.kinds) > 1)
    tested = [m for m in papers + curves if math.isfinite(rows.find("joint_test", m).p)]
    if estimates.options.published and rows.study.lines.size > 1 and not set(papers) & set(tested):
        raise InputError(
            "The paper's methods give no verdict here: linear regression cannot take censored animals, "
            "and the Cox regression has no finite estimate. Leave out --published."
        )
    return tested[0] if tested else "constant_cv"


def _other_folds(study: RealStudy, options: Options) -> tuple[list[Section], list[Note]]:
    if study.fold is None:
        return [], []
    table, notes = sensitivity(study, options)
    return [Section("Does it depend on the endpoint?", [table])], notes


def _by_dose(study: RealStudy, options: Options) -> Section:
    bins = charts.dose_bins(study, options)
    return Section("Each dose", [charts.survival(study, bins), tables.reached(study, bins)])


def _too_few(study: RealStudy, options: Options) -> Result:
    """The times as they are, with no line and no test."""
    event, controls = study.animals.event, study.controls
    detail = f"{event.sum()} of {count(len(event), 'animal')} did"
    if not study.animals.dose.all():
        detail += f", and {event[controls].sum()} of the {controls.sum()} untreated"
    remedy = (
        "Nothing can be fitted without more animals, a longer follow-up or an earlier endpoint."
    )
    if study.fold is not None and (fold := fold_that_works(study)) and fold != study.fold:
        reached = study.at_fold(fold).animals.event.sum()
        remedy = f"Run again with --fold {fold:g}, which {reached} reached."
    headline = f"Too few tumours reached {study.endpoint}."
    finding = Finding("No verdict", headline, f"{detail}. {remedy}", "doubt")
    points = Section("Dose response", [charts.dose_response(study, None, options.tolerance)])
    return Result(
        analysis="delay",
        title=TITLE,
        summary=_summary(study),
        verdict=[finding],
        estimates=[],
        sections=[*_other_folds(study, options)[0], points, _by_dose(study, options)],
        methods=f"{_endpoint(study)}The times were described by Kaplan-Meier curves.",
        notes=[*study.notes, Note("info", "too_few_events", f"{headline} {remedy}")],
        sheets=[tables.animal_sheet(study, None)],
    )


def _summary(study: RealStudy) -> str:
    dose = np.unique(study.animals.dose)
    doses = f"doses from {dose[0]:.4g} to " if len(dose) > 1 else "a dose of "
    text = f"{count(len(study.animals.dose), 'animal')} with {doses}{study.dose_text(dose[-1])}"
    if len(study.kinds) > 1:
        text += f", of {listed(study.kinds)}. The reference is {study.kinds[0]}"
    return f"{text}. Growth is judged by the days to {study.endpoint}."


def _endpoint(study: RealStudy) -> str:
    return (
        f"Each tumour's time to {study.endpoint} was interpolated on log volume, and censored at its "
        "last reading if it was not reached. "
    ) * (study.fold is not None)


def _methods(study: RealStudy, estimates: Estimates, deciding: str) -> str:
    censored = not study.animals.event.all()
    model = {
        "linear": "least squares",
        "cox": f"a Cox model with {estimates.ties.title()}'s rule for ties",
    }.get(
        deciding,
        "a gamma model with an identity link, so that their SD is proportional to their mean",
    )
    terms = "the delivered dose" + " and its square" * (deciding == "linear_quadratic")
    test = "likelihood-ratio test" if deciding == "cox" else "F-test"
    fitted = "were compared between the kinds" if len(study.kinds) > 1 else "were averaged"
    fitted = f"were regressed on {terms}" if study.lines.sloped else fitted
    text = f"{_endpoint(study)}The times {fitted}"
    text += f" by {model}. " + "Censored times entered as lower bounds. " * censored
    if estimates.curved[0] and not estimates.options.published:
        text += "A test at 5% showed curvature, so the delays come from a linear-quadratic fit. "
    if len(study.kinds) == 1:
        return (text + f"The effect of dose was judged by one {test}." * study.lines.sloped).strip()
    text += (
        f"The kinds were compared with {study.kinds[0]} by one {test} of all their coefficients."
    )
    if study.lines.sloped and deciding in ("constant_cv", "linear"):
        kind = "a profile-likelihood" if censored else "Fieller's"
        text += f" The dose-modifying factor is the ratio of the slopes, with {kind} interval."
    if deciding == "linear_quadratic":
        text += (
            " The dose-modifying factor is the ratio of the doses that give one delay, with a "
            "delta-method interval on the log scale."
        )
    return text
