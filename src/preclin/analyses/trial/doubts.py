"""What a reader should know before relying on the result."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from preclin.analyses.trial.findings import NAMES, Findings
from preclin.analyses.trial.joint import LEAST_EVENTS
from preclin.analyses.trial.removals import Losses
from preclin.core.result import Note
from preclin.models.trial_curves import WEEK
from preclin.presentation.wording import count, listed, number


def doubts(findings: Findings) -> list[Note]:
    checks = (_model, _design, _baseline, _support, _limit, _removals, _joint_models)
    return [note for check in checks for note in check(findings)]


def _model(findings: Findings) -> Iterator[Note]:
    mixed, study = findings.mixed, findings.study
    if not mixed.fit.optimum.converged[0]:
        text = "The fit did not settle, so its intervals may be wrong. Compare with --change-point none."
        yield Note("warning", "not_converged", text)
    alike = mixed.structure in ("one-level", "nested") and not mixed.robust
    if alike and study.has_models and len(study.arms) > 1:
        flag = "--published" if findings.options.published else "--structure and --errors"
        text = (
            f"The {mixed.structure} model takes all PDX models to respond alike. If they do not, its "
            f"intervals can be far too narrow. Leave out {flag} for ones that hold."
        )
        yield Note("warning", "published" if findings.options.published else "models_alike", text)
    if len(findings.estimates.tried) > 1 and findings.change_day is not None:
        text = (
            f"The change point, day {findings.change_day:g}, was chosen from the data. If the protocol "
            "fixes one, such as the end of dosing, give it with --change-point."
        )
        yield Note("info", "change_point", text)


def _design(findings: Findings) -> Iterator[Note]:
    study, mixed = findings.study, findings.mixed
    if study.aligned:
        text = (
            "The models began on different days, so each model's days count from its first reading."
        )
        yield Note("warning", "days_aligned", text)
    if study.volume.shape[4] > 1:
        text = "Tumours on one mouse are nested in it: the mouse, not the tumour, is the replicate."
        yield Note("info", "tumours_nested", text)
    if not study.has_models:
        text = "There is one model" + " in each subgroup" * (len(study.subgroups) > 1)
        yield Note(
            "info",
            "single_study",
            f"{text}, so the mice are the replicates and the result holds for it alone.",
        )
    elif mixed.robust:
        text = "The models that share a comparison are its replicates: their scatter sets its interval."
        yield Note("info", "robust", text + " Arms are compared within models." * mixed.within)


def _baseline(findings: Findings) -> Iterator[Note]:
    """The arms of a model share their baseline. Say so if the first readings speak against that."""
    study = findings.study
    first = np.log(np.maximum(study.volume[0, ..., 0, 0], findings.estimates.limit[0]))
    model, slot, _ = seen = np.nonzero(np.isfinite(first) & (study.day[0, ..., 0, 0] == 0))
    arms = study.layout.arm[model, slot, None] == np.arange(len(study.arms))
    columns = np.column_stack([first[seen], arms])
    sums = np.zeros((len(study.models), columns.shape[1]))
    np.add.at(sums, model, columns)
    y, *x = (columns - sums[model] / np.bincount(model)[model, None]).T
    coefficients, _, rank, _ = np.linalg.lstsq(np.transpose(x), y)
    left, df = np.sum((y - coefficients @ x) ** 2), len(y) - len(set(model)) - rank
    if rank and df > 0 and left > 1e-9:
        f = (y @ y - left) / rank / (left / df)
        if special.fdtrc(rank, df, f) < 0.001:
            text = (
                "The arms' first readings differ by more than chance would allow, but the model takes "
                "them to start alike. That biases the effects: an arm that starts larger seems to grow "
                "faster. Give the day of randomisation with --start-day."
            )
            yield Note("warning", "baselines_differ", text)


def _support(findings: Findings) -> Iterator[Note]:
    study, support = findings.study, findings.mixed.support
    treated = study.layout.run & (np.arange(len(study.arms)) != study.control)
    untested = treated & ~np.isfinite(findings.mixed.rates.effects.se[0, :, 0])
    if names := [findings.label(*pair) for pair in np.argwhere(untested).tolist()]:
        why = (
            "fewer than two models share them"
            if findings.mixed.robust
            else "they share no readings"
        )
        text = f"Not tested, as {why} with the control: {listed(names, 6)}."
        yield Note("warning", "not_tested", text)
    if findings.change_day is None:
        return
    before, after = support.mice[0, :, 0], support.mice[0, :, 1]
    if thin := [findings.label(*pair) for pair in np.argwhere(after < before / 2).tolist()]:
        text = (
            f"Fewer than half of the mice were read after day {findings.change_day:g} in "
            f"{listed(thin, 6)}. Those later rates lean on the model, and on the slower tumours."
        )
        yield Note("warning", "few_in_second_period", text)


def _limit(findings: Findings) -> Iterator[Note]:
    study, limit = findings.study, findings.estimates.limit[0]
    if not (low := int((study.volume <= limit).sum())):
        return
    size = f"{number(limit)} {study.dataset.units.get('volume', '')}".strip()
    text = (
        f"{count(low, 'reading')} at or under the limit of measurement, {size}, count as that limit. "
        "The rates are those of the measurable tumour."
    )
    if findings.options.limit is None:
        text += " The limit was taken from the smallest readings; --limit sets another."
    yield Note("info", "limit", text)
    if bounded := [findings.label(*p) for p in np.argwhere(findings.floored.any(axis=1)).tolist()]:
        text = (
            f"So many tumours of {listed(bounded, 6)} were too small to measure that a rate there is "
            "only a bound. Read the response rates as well."
        )
        yield Note("warning", "rate_is_bound", text)


def _removals(findings: Findings) -> Iterator[Note]:
    mice, limit = findings.study.mice, findings.options.size_limit
    if limit is not None and mice.size.max() < limit:
        text = (
            f"No mouse's last volume reached --size-limit {limit:g} (the largest is "
            f"{number(mice.size.max())}), so a mouse that left early with no fate counts as a death. "
            "Check the limit's unit, and that the readings that led to removals are in the file."
        )
        yield Note("warning", "size_limit_not_reached", text)
    if mice.untriggered.any():
        text = (
            f"The reading that triggered a removal for size seems to be missing for "
            f"{listed(mice.name[mice.untriggered], 8)}. Add it: without it, growth is underestimated."
        )
        yield Note("warning", "trigger_missing", text)
    if unknown := Losses.of(findings.study).unknown:
        text = (
            f"{count(unknown, 'mouse', 'mice')} left early with no reason recorded, and no joint model "
            "counts them as deaths. Give --fates, or --size-limit to class them by their last volume."
        )
        yield Note("info", "reasons_unknown", text)


def _joint_models(findings: Findings) -> Iterator[Note]:
    if findings.joints and all(f.events[0] < LEAST_EVENTS for f in findings.joints.values()):
        text = (
            f"A joint model needs {LEAST_EVENTS} recorded deaths or removals, so none was fitted."
        )
        yield Note("info", "too_few_events", text)
        return
    for method, fitted in findings.joints.items():
        kind, events = NAMES[method].removeprefix("Joint, "), int(fitted.events[0])
        if events < LEAST_EVENTS:
            text = (
                f"The {kind} joint model needs {LEAST_EVENTS} events and there "
                f"{'is 1' if events == 1 else f'are {events}'}, so the mixed model stands alone."
            )
            yield Note("info", "too_few_events", text)
        elif not fitted.converged[0]:
            text = f"The {kind} joint model has no stable optimum here, so it gives no estimates."
            if method == "joint_classical" and Losses.of(findings.study).explained > events / 2:
                text += " That is usual when most events are removals at a size limit."
            yield Note("warning" if method == "joint" else "info", "joint_not_converged", text)
        elif fitted.cuts is not None and len(fitted.cuts) < len(set(findings.options.cuts)):
            days = (
                listed(f"{findings.study.origin + WEEK * cut:g}" for cut in fitted.cuts) or "none"
            )
            text = (
                f"Pieces of the {kind} hazard without an event were merged. The cuts left: {days}."
            )
            yield Note("info", "cuts_merged", text)
