"""What a reader should know before relying on the result."""

from collections.abc import Iterator

import numpy as np

from preclin.analyses.trial.estimate.joint import LEAST_EVENTS
from preclin.analyses.trial.explain.removals import kinds
from preclin.analyses.trial.explain.report import METHODS, TrialReport
from preclin.core.cohort import Fate
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.models.trial_curves import WEEK
from preclin.presentation.wording import count, listed, number


def diagnostics(report: TrialReport) -> list[Note]:
    checks = (_model, _design, _sample_sizes, _limit, _removals, _joint_models)
    thin = report.study.weights.alerts(3) if report.study.weights else ()
    return [*thin, *(note for check in checks for note in check(report))]


def _model(report: TrialReport) -> Iterator[Note]:
    mixed, study = report.mixed, report.study
    if not mixed.fit.optimum.converged[0]:
        plainer = mention("change_point", "none")
        text = f"The fit did not settle, so its intervals may be wrong. Compare with {plainer}."
        yield Note("warning", "not_converged", text)
    alike = mixed.structure in ("one-level", "nested") and not mixed.robust
    if alike and study.has_models and len(study.arms) > 1:
        chosen = ["published"] if report.options.published else ["structure", "errors"]
        text = (
            f"The {mixed.structure} model takes all PDX models to respond alike. If they do not, its "
            f"intervals can be far too narrow. They hold without {listed(map(mention, chosen))}."
        )
        yield Note("warning", "published" if report.options.published else "models_alike", text)
    if report.paired and not mixed.curves.flexible:
        text = (
            f"With {mention('structure')} the growth rates are the paper's straight lines from one "
            "baseline, which mislead if curves bend or arms start apart. The verdict is not affected."
        )
        yield Note("info", "straight_lines", text)
    if len(mixed.tried) > 1 and report.change_day is not None:
        text = (
            f"The change point, day {report.change_day:g}, was chosen from the data. If the protocol "
            f"fixes one, such as the end of dosing, give it with {mention('change_point')}."
        )
        yield Note("info", "change_point", text)


def _design(report: TrialReport) -> Iterator[Note]:
    study, mixed = report.study, report.mixed
    if study.aligned:
        text = "The models began on different days, so each counts from its own first reading."
        yield Note("warning", "days_aligned", text)
    if study.volume.shape[4] > 1:
        text = "Tumours on one mouse are nested in it: the mouse, not the tumour, is the replicate."
        yield Note("info", "tumours_nested", text)
    if not study.has_models:
        one = "one model in each subgroup" if len(study.subgroups) > 1 else "one model"
        text = f"There is {one}, so the mice are the replicates and the result holds for it alone."
        yield Note("info", "single_study", text)
    elif mixed.robust:
        text = "The models that share a comparison are its replicates, and set its interval."
        if mixed.within:
            text += " Arms are compared within models."
        yield Note("info", "robust", text)
    if study.cage is not None:
        text = "The mixed and joint models ignore cages, so their intervals can be far too narrow."
        if report.paired:
            text += " The verdict allows for cages."
        yield Note("warning", "blocks_ignored", text)
    if report.estimates.baseline_p < 0.001:
        harm = (
            "Each arm has its own baseline, but tumours of another size may grow at another rate."
            if mixed.curves.flexible
            else "The model takes them to start alike, so one that starts larger seems to grow faster."
        )
        text = (
            f"The arms' readings on day {study.origin:g} differ by more than chance "
            f"would allow. {harm} If the mice were randomised on a later day, give it with "
            f"{mention('start_day')}."
        )
        yield Note("warning", "baselines_differ", text)


def _sample_sizes(report: TrialReport) -> Iterator[Note]:
    study, mice = report.study, report.mixed.sizes.mice[0]
    treated = study.layout.run & (np.arange(len(study.arms)) != study.control)
    untested = treated & ~np.isfinite(report.estimates.rates["mixed"].effects.se[0, :, 0])
    if names := study.labels(untested):
        why = f"too few {'models' if study.has_models else 'mice'} share readings"
        text = f"Not tested, as {why} with the control: {listed(names, 6)}."
        yield Note("warning", "not_tested", text)
    if report.change_day is None:
        return
    if thin := study.labels(mice[:, 1] < mice[:, 0] / 2):
        text = (
            f"Fewer than half of the mice were read after day {report.change_day:g} in "
            f"{listed(thin, 6)}. Those later rates lean on the model, and on the slower tumours."
        )
        yield Note("info" if report.paired else "warning", "few_in_second_period", text)


def _limit(report: TrialReport) -> Iterator[Note]:
    study, limit = report.study, report.mixed.limit[0]
    if not (low := int((study.volume <= limit).sum())):
        return
    text = (
        f"{count(low, 'reading')} at or under the limit of measurement, {report.limit}, count as "
        "that limit. The rates are those of the measurable tumour."
    )
    if report.options.limit is None:
        text += f" The limit was taken from the smallest readings; {mention('limit')} sets another."
    yield Note("info", "limit", text)
    if bounded := study.labels(report.mixed.sizes.floored[0].any(axis=1)):
        text = (
            f"So many tumours of {listed(bounded, 6)} were too small to measure that a rate there is "
            "only a bound. Read the response rates as well."
        )
        yield Note("warning", "rate_is_bound", text)


def _removals(report: TrialReport) -> Iterator[Note]:
    mice, limit = report.study.follow_up, report.options.size_limit
    if limit is not None and mice.size.max() < limit:
        text = (
            f"No mouse's last volume reached {mention('size_limit', limit)} (the largest is "
            f"{number(mice.size.max())}), so a mouse that left early with no fate counts as a death. "
            "Check the limit's unit, and that the readings that led to removals are in the file."
        )
        yield Note("warning", "size_limit_not_reached", text)
    if mice.untriggered.any():
        text = (
            f"The reading that triggered a removal for size seems to be missing for "
            f"{listed(report.study.dated(mice.untriggered), 6)}. Add it: without it, growth is "
            "underestimated."
        )
        yield Note("warning", "trigger_missing", text)
    if unknown := int((mice.fate == Fate.NONE).sum()):
        text = (
            f"{count(unknown, 'mouse', 'mice')} left early with no reason recorded: "
            f"{listed(report.study.dated(mice.fate == Fate.NONE), 3)}. No joint model counts them as "
            f"deaths. Give {mention('fates')}, or {mention('size_limit')} to class them by their "
            "last volume."
        )
        yield Note("info", "reasons_unknown", text)


def _joint_models(report: TrialReport) -> Iterator[Note]:
    study, joints = report.study, report.estimates.joints
    if few := [METHODS[m] for m, fitted in joints.items() if fitted.events[0] < LEAST_EVENTS]:
        kind = "A" if few[1:] else few[0].replace("Joint,", "The")
        text = f"{kind} joint model needs {LEAST_EVENTS} recorded events, so none was fitted."
        yield Note("info", "too_few_events", text)
    for method, fitted in joints.items():
        kind, events = METHODS[method].removeprefix("Joint, "), int(fitted.events[0])
        if fitted.fit and not fitted.converged[0]:
            text = f"The {kind} joint model has no stable optimum here, so it gives no estimates."
            if method == "joint_classical" and (kinds(study) == Fate.SIZE).sum() > events / 2:
                text += " That is usual when most events are removals at a size limit."
            yield Note("warning" if method == "joint" else "info", "joint_not_converged", text)
        elif fitted.cuts is not None and len(fitted.cuts) < len(set(report.options.cuts)):
            days = listed(f"{study.origin + WEEK * cut:g}" for cut in fitted.cuts) or "none"
            text = f"Pieces of the {kind} hazard with no event were merged. The cuts left: {days}."
            yield Note("info", "cuts_merged", text)
