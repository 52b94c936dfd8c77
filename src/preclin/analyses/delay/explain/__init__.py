"""From estimates to the result that every output shows."""

import numpy as np

from preclin.analyses.delay.estimate import DelayEstimates
from preclin.analyses.delay.estimate.comparison import wide_doses
from preclin.analyses.delay.explain import charts, methods, tables
from preclin.analyses.delay.explain.diagnostics import diagnostics
from preclin.analyses.delay.explain.verdict import findings
from preclin.analyses.delay.options import Options
from preclin.analyses.delay.prepare import DelayStudy
from preclin.core.mentions import mention
from preclin.core.result import Finding, Note, Result, Section
from preclin.presentation.wording import count, paragraph


def explain(study: DelayStudy, estimates: DelayEstimates, options: Options) -> Result:
    study = estimates.study
    points = charts.dose_response(estimates, options.tolerance)
    bins = charts.dose_bins(study, options)
    lead = Section("", [tables.treatments(estimates), points, charts.survival(study, bins)])
    by_dose = Section("Each dose", [tables.reached(study, bins)])
    folds = Section("Does it depend on the endpoint?", tables.folds(estimates))
    sections, sheets = (
        [lead, by_dose, folds],
        [tables.animal_sheet(estimates, options)],
    )
    if estimates.fit:
        verdict, notes = findings(estimates), diagnostics(estimates, options)
        others = [methods.compared(estimates, options)]
        sections.append(Section("Other methods", others, methods.IN_THE_WORKBOOK, folded=True))
        sheets += methods.welch(estimates, options) + methods.coefficients(estimates, options)
    else:
        verdict, notes = _too_few(study)
    return Result(
        analysis="delay",
        title="Growth delay against dose",
        summary=_summary(study),
        verdict=verdict,
        estimates=estimates.rows,
        sections=[section for section in sections if section.items],
        methods=paragraph(_endpoint(study), _methods(estimates, options)),
        notes=[*study.notes, *notes],
        sheets=sheets,
    )


def _too_few(study: DelayStudy) -> tuple[list[Finding], list[Note]]:
    event, controls = study.animals.event, study.controls
    detail = f"{event.sum()} of {count(len(event), 'animal')} did"
    if not study.animals.dose.all():
        detail += f", and {event[controls].sum()} of the {controls.sum()} untreated"
    remedy = (
        "Nothing can be fitted without more animals, a longer follow-up or an earlier endpoint."
    )
    if study.fold is not None and (fold := study.fold_that_works()) and fold != study.fold:
        reached = study.at_fold(fold).animals.event.sum()
        remedy = f"Run again with {mention('fold', fold)}, which {reached} reached."
    headline = f"Too few tumours reached {study.endpoint}."
    finding = Finding("No verdict", headline, f"{detail}. {remedy}", "doubt")
    return [finding], [Note("info", "too_few_events", f"{headline} {remedy}")]


def _summary(study: DelayStudy) -> str:
    dose = np.unique(study.animals.dose)
    doses = f"doses from {dose[0]:.4g} to " if len(dose) > 1 else "a dose of "
    text = f"{count(len(study.animals.dose), 'animal')} with {doses}{study.dose_text(dose[-1])}"
    return f"{text}. Growth is judged by the days that a tumour takes to reach {study.endpoint}."


def _endpoint(study: DelayStudy) -> str | None:
    if study.fold is None:
        return None
    return (
        f"Each tumour's time to {study.endpoint} was interpolated on log volume, and censored at its "
        "last reading if it was not reached."
    )


def _methods(estimates: DelayEstimates, options: Options) -> str:
    if not estimates.fit:
        return "The times were described by Kaplan-Meier curves."
    study, method = estimates.study, estimates.method
    gamma = "a gamma model with an identity link, so that their SD is proportional to their mean"
    cox = f"a Cox model with {options.rule_for_ties.title()}'s rule for ties"
    model = {"linear": "least squares", "cox": cox}.get(method, gamma)
    fitted = "compared between the treatments" if len(study.kinds) > 1 else "averaged"
    fitted = "regressed on the delivered dose" if study.lines.sloped else fitted
    text = f"The times were {fitted} by {model}."
    if study.censored:
        text += " Censored times entered as lower bounds."
    if estimates.curved and not estimates.published:
        text += (
            " A test at 5% showed curvature, so each treatment's delay comes from a linear-quadratic "
            "fit, with a saturating term where its doses allow one."
        )
    text = paragraph(text, _comparison(estimates))
    if estimates.counts_cures:
        text += (
            " Cured tumours were left out of the times. Their share was regressed on dose by Firth's "
            "logistic regression, whose score test was added to the test of the times as a χ²."
        )
    return text


def _comparison(estimates: DelayEstimates) -> str:
    study, method = estimates.study, estimates.method
    test = "likelihood-ratio test" if method == "cox" else "F-test"
    if len(study.kinds) == 1:
        if method == "common_curve" and wide_doses(study)[0]:
            test += " of a trend in log dose, as the doses span a factor of 10"
        return f"The effect of dose was judged by one {test}." if study.lines.sloped else ""
    text = f"The treatments were compared with {study.kinds[0]} by one {test} of all their coefficients."
    if method == "common_curve":
        text += " Its variance was raised where the animals that carry it scattered more."
    if study.lines.sloped and method == "common_curve":
        text += (
            " The test was adjusted for curvature common to all of them. The dose-modifying factor is "
            "the ratio of the doses that give equal delays, on the best of linear-quadratic, "
            "saturating, sigmoid and threshold curves, with a profile interval."
        )
    elif study.lines.sloped and method == "linear":
        text += " The dose-modifying factor is the ratio of the slopes, with Fieller's interval."
    return text
