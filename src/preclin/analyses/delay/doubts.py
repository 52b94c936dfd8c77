"""What a reader should know before relying on the result."""

import math
from collections.abc import Iterator

import numpy as np

from preclin.analyses.delay.estimate import Estimates
from preclin.analyses.delay.rows import Rows
from preclin.core.result import Note
from preclin.inference.contrasts import ALPHA
from preclin.presentation.wording import count, listed, p_equals


def doubts(rows: Rows, estimates: Estimates) -> list[Note]:
    checks = _design, _shared_start, _censoring, _models
    return [note for check in checks for note in check(rows, estimates)]


def _design(rows: Rows, estimates: Estimates) -> Iterator[Note]:
    study, lines = rows.study, rows.study.lines
    if not lines.sloped:
        text = (
            "No kind was given more than one dose, and none has untreated controls. There is then no "
            "delay per dose and no dose-modifying factor."
        )
        if len(study.kinds) > 1:
            text += " The kinds are compared at the doses that they had."
        yield Note("warning", "one_dose", text)
        return
    if len(study.kinds) > 1:
        text = f"{study.kinds[0]} is the reference; --control names another kind."
        yield Note("info", "reference", text)
    for kind in range(1, len(study.kinds)):
        start = rows.find("intercept", "constant_cv", kind, versus=True)
        if start.p_adjusted < ALPHA and not estimates.curved[0]:
            text = (
                f"{start.group} and {start.versus} already differ at dose 0, by "
                f"{abs(start.estimate):.1f} days ({p_equals(start.p_adjusted)}). The verdict counts "
                "that as a difference; the dose-modifying factor compares only the slopes."
            )
            yield Note("warning", "differ_untreated", text)
    if not study.unit:
        yield Note("info", "no_dose_unit", "The file gives no unit of dose; --dose-unit names it.")


def _shared_start(rows: Rows, estimates: Estimates) -> Iterator[Note]:
    study, lines = rows.study, rows.study.lines
    lent = [
        name
        for kind, name in enumerate(study.kinds)
        if (lines.start == lines.start[kind]).sum() > 1
        and study.animals.dose[lines.members(kind)].all()
    ]
    if lent and study.animals.dose.all():
        text = (
            f"No animal was untreated, so the time at dose 0 that {listed(lent)} share is extrapolated "
            "from the spread of doses. Their slopes and the dose-modifying factor rest on that."
        )
        yield Note("warning", "shared_intercept", text)
    elif lent:
        text = (
            f"With no untreated animals, {listed(lent)} must share another kind's time at dose 0."
        )
        yield Note("info", "shared_intercept", text)


def _censoring(rows: Rows, estimates: Estimates) -> Iterator[Note]:
    study, animals = rows.study, rows.study.animals
    events, lost = int(animals.event.sum()), int((~animals.event).sum())
    if lost:
        text = (
            f"{lost} of {count(len(animals.event), 'animal')} did not reach {study.endpoint}, and "
            "count as taking longer than they were followed. Welch's tests, the Monte Carlo pairs "
            "and linear regression cannot take such animals."
        )
        if heavy := lost > events or not study.controls_reached:
            text += (
                " With so many, the size of the delay rests on the model as much as on the data."
            )
        yield Note("warning" if heavy else "info", "censored", text)
    if study.few_events:
        text = f"Only {count(events, 'animal')} reached the endpoint, so the estimates are rough."
        yield Note("warning", "few_events", text)
    for kind, name in enumerate(study.kinds if study.lines.sloped else ()):
        highest, beyond = study.seen_up_to(kind)
        if beyond:
            where = (
                f"above a dose of {study.dose_text(highest)}" if highest else "at any dose above 0"
            )
            text = (
                f"With {name}, no tumour reached the endpoint {where} ({count(beyond, 'animal')}). "
                "The data say only that the delay there is longer than the follow-up: do not extend "
                "a line to those doses."
            )
            yield Note("warning", "no_events_at_high_doses", text)


def _models(rows: Rows, estimates: Estimates) -> Iterator[Note]:
    if estimates.curved[0]:
        text = (
            f"The time does not rise in a straight line with dose "
            f"({p_equals(rows.find('curvature', 'constant_cv').p)}), so linear-quadratic curves were "
            "fitted. The straight lines' slopes and their ratio are only averages over these doses."
        )
        yield Note("warning", "curved", text)
    if estimates.options.published:
        text = (
            "The verdict is the paper's, whose test finds a difference too often. Leave out "
            "--published for one that holds 5%."
        )
        yield Note("warning", "published", text)
    if rows.study.lines.size > 1 and np.isnan(estimates.cox.fit.log_likelihood[0]):
        text = (
            "The Cox regression has no finite estimate, so none is given. That happens when the doses "
            "or kinds put the animals' times in perfect order, or when one of them has no event."
        )
        yield Note("info", "cox_infinite", text)
    hazards = rows.find("proportional_hazards", "cox").p
    if math.isfinite(hazards) and hazards < ALPHA:
        text = (
            f"The hazards are not proportional ({p_equals(hazards)}), so the Cox coefficients are "
            "averages over time. The constant-CV lines do not assume that they are."
        )
        yield Note("info", "hazards_not_proportional", text)
