"""What a reader should know before relying on the result."""

from collections.abc import Iterator

from preclin.analyses.delay.estimate import MISSING, DelayEstimates
from preclin.analyses.delay.options import Options
from preclin.analyses.delay.prepare import DelayStudy
from preclin.analyses.delay.prepare.lines import SAME_DOSE
from preclin.core.arrays import Array
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.inference.contrasts import ALPHA
from preclin.presentation.wording import count, listed, p_equals

MOST_SLIPS = 10


def diagnostics(estimates: DelayEstimates, options: Options) -> list[Note]:
    study = estimates.study
    design = *_design(estimates), *_shared_start(study), *_censoring(study), *_cures(study)
    return [*_slips(estimates), *design, *_models(estimates, options), *_folds(estimates)]


def _named(study: DelayStudy, which: Array) -> str:
    """These animals, each with its last day."""
    own = study.animals[which]
    return listed(
        (f"{name} (day {day:.3g})" for name, day in zip(own.name, own.time, strict=True)), 6
    )


def _slips(estimates: DelayEstimates) -> Iterator[Note]:
    study, other = estimates.study, estimates.without_slips
    for place, odd in list(study.slips.items())[:MOST_SLIPS]:
        name = study.animals.name[place]
        exclude = mention("exclude", name)
        text = f"Animal {name} has {odd}. Correct it, or leave it out with {exclude}."
        if other and other.tested:
            which = "it" if len(study.slips) == 1 else f"the {len(study.slips)} such animals"
            text += f" Without {which}, the default test gives {p_equals(other.p)}."
        yield Note("warning", "possible_slip", text)


def _cures(study: DelayStudy) -> Iterator[Note]:
    if cured := study.cured.sum():
        text = (
            f"Counted as cured, and left out of the default's lines: {count(cured, 'tumour')} that "
            f"vanished or far outlasted those that regrew, in {_named(study, study.cured)}."
        )
        yield Note("info", "cures", text)


def _design(estimates: DelayEstimates) -> Iterator[Note]:
    study = estimates.study
    if not study.lines.sloped:
        text = (
            "No treatment was given more than one dose, and none has untreated controls. There is "
            "then no delay per dose and no dose-modifying factor."
        )
        if len(study.kinds) > 1:
            text += " They are compared at the doses that they had."
        yield Note("warning", "one_dose", text)
        return
    if len(study.kinds) > 1:
        text = f"{study.kinds[0]} is the reference; {mention('control')} names another."
        yield Note("info", "reference", text)
    for kind in range(1, len(study.kinds)):
        start = estimates.find("intercept", "constant_cv", kind, versus=True)
        if start.p_adjusted < ALPHA and not estimates.curved:
            text = (
                f"{start.group} and {start.versus} already differ at dose 0, by "
                f"{count(abs(start.estimate), 'day', digits=2)} ({p_equals(start.p_adjusted)}). The "
                "verdict counts that as a difference; the dose-modifying factor compares only slopes."
            )
            yield Note("warning", "differ_untreated", text)
    if not study.unit:
        text = f"The file gives no unit of dose; {mention('dose_unit')} names it."
        yield Note("info", "no_dose_unit", text)


def _shared_start(study: DelayStudy) -> Iterator[Note]:
    lines = study.lines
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
        text = f"With no untreated animals, {listed(lent)} must share another's time at dose 0."
        yield Note("info", "shared_intercept", text)


def _censoring(study: DelayStudy) -> Iterator[Note]:
    animals = study.animals
    events, short = int(animals.event.sum()), ~animals.event & ~study.cured
    if lost := short.sum():
        text = (
            f"{lost} of {count(len(animals.event), 'animal')} did not reach {study.endpoint}: "
            f"{_named(study, short)}. Each counts as taking longer than it was followed."
        )
        if heavy := lost > events or not study.controls_reached:
            text += (
                " With so many, the size of the delay rests on the model as much as on the data."
            )
        yield Note("warning" if heavy else "info", "censored", text)
    if study.few_events:
        text = (
            f"The estimates are rough, as only {count(events, 'animal')} reached the endpoint: "
            f"{_named(study, animals.event)}."
        )
        yield Note("warning", "few_events", text)
    for kind, name in enumerate(study.kinds if study.lines.sloped else ()):
        highest, beyond = study.seen_up_to(kind)
        if beyond:
            where = (
                f"above a dose of {study.dose_text(highest)}" if highest else "at any dose above 0"
            )
            own = (study.lines.kind == kind) & short & (animals.dose > (1 + SAME_DOSE) * highest)
            text = (
                f"With {name}, no tumour reached the endpoint {where}: {_named(study, own)}. "
                "The data say only that the delay there is longer than the follow-up: do not extend "
                "a line to those doses."
            )
            yield Note("warning", "no_events_at_high_doses", text)


def _models(estimates: DelayEstimates, options: Options) -> Iterator[Note]:
    if (curvature := estimates.find("curvature", "constant_cv").p) < ALPHA:
        text = (
            f"The time does not rise in a straight line with dose ({p_equals(curvature)}), so "
            "curves were fitted. Do not quote one delay for each unit of dose."
        )
        yield Note("warning", "curved", text)
    straight = estimates.find("joint_test", "constant_cv").p
    if straight < ALPHA <= estimates.p and estimates.method == "common_curve":
        text = (
            f"Straight lines would differ ({p_equals(straight)}). The verdict does not "
            "rely on them: a bend in one response, or more scatter at high doses, could do as much."
        )
        yield Note("info", "only_if_straight", text)
    if options.published:
        text = (
            "The verdict is by the published method, whose test finds a difference too often. Leave out "
            f"{mention('published', True)} for the default's."
        )
        yield Note("warning", "published", text)
    if estimates.study.lines.size > 1 and estimates.find("log_likelihood", "cox") is MISSING:
        text = (
            "The Cox regression has no finite estimate, so none is given. That happens when the doses "
            "or treatments put the animals' times in perfect order, or when one of them has no event."
        )
        yield Note("info", "cox_infinite", text)
    if (hazards := estimates.find("proportional_hazards", "cox").p) < ALPHA:
        text = (
            f"The Cox regression takes each effect to be steady over time, and it is not "
            f"({p_equals(hazards)}), so its coefficients are averages. The default is not affected."
        )
        yield Note("info", "hazards_not_proportional", text)


def _folds(estimates: DelayEstimates) -> Iterator[Note]:
    clear = {one.study.fold: one.p < ALPHA for one in estimates.folds if one.tested}
    chosen = clear.pop(estimates.study.fold, None)
    if chosen is None or not clear:
        return
    if differing := [f"{fold:g}" for fold in clear if clear[fold] != chosen]:
        text = f"The conclusion is different at {listed(differing)} times the first volume."
        yield Note("warning", "depends_on_fold", text)
    else:
        text = f"The conclusion holds at {listed(f'{x:g}' for x in clear)} times the first volume."
        yield Note("info", "holds_at_folds", text)
