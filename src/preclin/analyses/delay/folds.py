"""With volume curves: whether the conclusion depends on the multiple that is the endpoint."""

import math
from collections.abc import Iterator

from preclin.analyses.delay.estimate import estimate
from preclin.analyses.delay.options import Options
from preclin.analyses.delay.regression import Value
from preclin.analyses.delay.study import RealStudy
from preclin.core.result import Note, Table
from preclin.inference.contrasts import ALPHA
from preclin.models.constant_cv import CV_RANGE
from preclin.presentation.wording import interval, listed, number

CHECKED = (3.0, 5.0, 10.0)
SMALLER = (7.0, 5.0, 4.0, 3.0, 2.5, 2.0, 1.75, 1.5, 1.25)


def fold_that_works(study: RealStudy) -> float | None:
    """The largest round multiple that enough tumours reached, with some to spare if possible."""
    working = [other for other in map(study.at_fold, SMALLER) if other.enough_events]
    return min(working, key=lambda other: other.few_events).fold if working else None


def sensitivity(study: RealStudy, options: Options) -> tuple[Table, list[Note]]:
    assert study.fold is not None
    folds = sorted({study.fold, fold_that_works(study) or study.fold, *CHECKED})
    compared = range(1, len(study.kinds)) if study.lines.sloped else ()
    alone = study.lines.sloped and not compared
    rows, significant = [], {}
    for fold in folds:
        other = study.at_fold(fold)
        reached = f"{other.animals.event.sum()} of {len(other.animals.event)}"
        estimates = estimate(other, options)
        usable = other.enough_events and estimates.straight.fit.cv[0] > 1.01 * CV_RANGE[0]
        if not usable or math.isnan(p := float(estimates.p()[0])):
            why = "no test" if other.enough_events else "too few reached it"
            rows.append([fold, reached, *[""] * (len(compared) + alone), None, why])
            continue
        fit, significant[fold] = estimates.straight, p < ALPHA
        values = [fit.value(fit.lines.slope(0))] if alone else [fit.factor(k) for k in compared]
        cells = ["bends" if estimates.curved[0] else _cell(value) for value in values]
        subject = "difference" if len(study.kinds) > 1 else "effect of dose"
        rows.append([fold, reached, *cells, p, f"{'a' if p < ALPHA else 'no'} clear {subject}"])
    columns = ["Multiple", "Reached it", *[f"Days {study.per_dose}"] * alone]
    columns += [*(f"Factor of {study.kinds[kind]}" for kind in compared), "p", "Conclusion"]
    caption = "The default test again, with other multiples of the first volume as the endpoint."
    formats = {"p": "p", "Multiple": "g"}
    table = Table("folds", "Other endpoints", columns, rows, caption, formats)
    return table, list(_notes(study.fold, significant))


def _cell(value: Value) -> str:
    bounds = interval(value.lower[0], value.upper[0])
    return f"{number(value.estimate[0])} ({bounds})" if math.isfinite(value.estimate[0]) else bounds


def _notes(chosen: float, significant: dict[float, bool]) -> Iterator[Note]:
    if chosen not in significant or len(significant) < 2:
        return
    others = [fold for fold in significant if fold != chosen]
    if differing := [f"{fold:g}" for fold in others if significant[fold] != significant[chosen]]:
        text = f"The conclusion is different at {listed(differing)} times the first volume."
        yield Note("warning", "depends_on_fold", text)
    else:
        same = listed(f"{fold:g}" for fold in others)
        yield Note(
            "info", "holds_at_folds", f"The conclusion holds at {same} times the first volume."
        )
