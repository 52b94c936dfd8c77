"""What a reader should know before relying on the result."""

from collections.abc import Iterator, Sequence

import numpy as np

from preclin.analyses.growth.estimate import GrowthEstimates
from preclin.analyses.growth.estimate.effects import Effect, Effects
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.arrays import Array
from preclin.core.cohort import Fate
from preclin.core.mentions import mention, mention_command
from preclin.core.result import Note
from preclin.inference.contrasts import ALPHA, two_sided_p
from preclin.presentation.wording import count, listed, number

SPLIT = 5.0  # SDs between two clusters of mice that make them responders and non-responders


def diagnostics(study: GrowthStudy, estimates: GrowthEstimates, options: Options) -> list[Note]:
    effects = Effects(study, estimates.curves, options)
    checks = (_model, _window, _limit, _padding, _responders, _removals, _baseline, _few_animals)
    return [note for check in checks for note in check(study, effects)]


def late_effects(contrasts: Sequence[Effect]) -> Iterator[Note]:
    """eGaIT weights the early days, so it can miss curves that part only late."""
    p = {(e.row.quantity, e.row.group, e.row.versus): e.row.p_adjusted for e in contrasts}
    late = [
        f"{group} and {versus}"
        for (quantity, group, versus), own in p.items()
        if quantity == "edot" and own < ALPHA / 5 and p["egait", group, versus] >= ALPHA
    ]
    if late:
        text = (
            f"The curves of {'; '.join(late[:12])} are clearly apart by the end of the window (eDOT). "
            "The verdict weights early days most, and so can miss an effect that comes late."
        )
        yield Note("warning", "late_effect", text)


def _model(study: GrowthStudy, effects: Effects) -> Iterator[Note]:
    curves, options = effects.curves, effects.options
    if curves.curve != options.curve:
        days = len(np.unique(study.cohort.day[np.isfinite(study.cohort.day)]))
        text = f"With only {days} distinct days the curves are {curves.curve}, not {options.curve}."
        yield Note("info", "few_days", text)
    if not curves.fit.mixed.optimum.converged[0]:
        text = (
            "The fit did not settle, so its intervals may be wrong. Try "
            f"{mention('curve', 'linear')}."
        )
        yield Note("warning", "not_converged", text)
    if options.published:
        text = (
            "This is the published model. Its intervals are too narrow with few mice, on part of a "
            f"study, or when arms differ in spread. Leave out {mention('published', True)} for "
            "ones that hold."
        )
        yield Note("warning", "published", text)
    if study.volume.shape[3] > 1:
        text = "Tumours on one mouse are nested in it: the mouse, not the tumour, is the replicate."
        yield Note("info", "tumours_nested", text)


def _window(study: GrowthStudy, effects: Effects) -> Iterator[Note]:
    coverage = effects.curves.coverage
    start, end = coverage.window[0]

    def short(ranges: Array) -> dict[str, str]:
        return {
            arm: f"{arm} (days {first:g} to {last:g})"
            for arm, (first, last) in zip(study.arms, ranges[0], strict=True)
            if first > start or last < end
        }

    unread, thin = short(coverage.read), short(coverage.covered)
    if not coverage.fixed:
        if thin:
            text = (
                "Lost early or begun late, and so compared on its own days only: "
                f"{listed(thin.values())}."
            )
            yield Note("warning", "arm_lost_early", text)
        if start > coverage.read[0].min() or end < coverage.read[0].max():
            lines = effects.options.curve == "linear"
            used = "The lines use only those days" if lines else "All readings inform the curves"
            text = (
                f"{'The other arms' if thin else 'Arms'} are compared on days {start:g} to {end:g}, "
                f"when each had at least half of its mice. {used}. {mention('window')} sets other days."
            )
            yield Note("info", "window", text)
        return
    if unread:
        text = (
            f"The window, days {start:g} to {end:g}, extrapolates beyond the readings of "
            f"{listed(unread.values())}. Choose a shorter {mention('window')}."
        )
        yield Note("warning", "extrapolated", text)
    if few := [days for arm, days in thin.items() if arm not in unread]:
        text = f"For part of the window under half of the mice were left in {listed(few)}."
        yield Note("warning", "few_left", text)


def _limit(study: GrowthStudy, effects: Effects) -> Iterator[Note]:
    scale = effects.curves.scale
    limit = scale.limit[0]
    if not (low := int((study.volume <= limit).sum())):
        return
    size = f"{number(limit)} {study.dataset.units.get('volume', '')}".strip()
    if not scale.floored:
        text = (
            f"{count(low, 'reading')} at or under {size}: zeros or a floor value. They are fitted as "
            "they stand, so a few can drive the result. Read the response counts as well."
        )
        yield Note("warning", "zeros", text)
        return
    source = "as given" if effects.options.limit else "taken from the smallest readings"
    text = (
        f"The limit of measurement is {size} ({source}; {mention('limit')} sets it). "
        f"{count(low, 'reading')} at or under it count as the limit, so rates describe the "
        "measurable tumour."
    )
    yield Note("info", "limit", text)
    windows = effects.curves.coverage.windows(np.eye(len(study.arms)))[0]
    bounded = [
        f"{arm} ({_unmeasured(*effects.share_at_limit(place, window))})"
        for place, (arm, window) in enumerate(zip(study.arms, windows, strict=True))
        if effects.hidden_by_limit(place, window)
    ]
    if bounded:
        text = (
            f"Many readings were too small to measure in {listed(bounded)}. Their rates are bounds: "
            "the tumours may have changed faster than can be seen."
        )
        yield Note("warning", "rate_is_bound", text)


def _padding(study: GrowthStudy, effects: Effects) -> Iterator[Note]:
    """A cure shrinks first. Zeros straight after a full-sized tumour often fill a dead mouse's cells."""
    value, limit = study.cohort.value, effects.curves.scale.limit[0]
    final = value.shape[1] - 1 - (value[:, ::-1] > 0).argmax(axis=1)
    size = value[np.arange(len(value)), final]
    large = (size >= np.nanmax(value, axis=1) / 2) & (size >= value[:, 0]) & (size > 2 * limit)
    if (sudden := large & (value[study.cohort.last] == 0) & (final > 0)).any():
        pairs = zip(study.cohort.label[sudden], study.cohort.arm[sudden], strict=True)
        names = listed((f"{label} ({study.arms[arm]})" for label, arm in pairs), 6)
        text = (
            f"Readings drop from near their largest straight to 0, and end there, in {names}. These "
            "count as cures. If the zeros only fill the days after a death, leave those cells blank."
        )
        yield Note("warning", "sudden_zeros", text)


def _unmeasured(early: float, late: float) -> str:
    return f"{late:.0%} of those after the first" if late > early else f"{early:.0%} of the first"


def _responders(study: GrowthStudy, effects: Effects) -> Iterator[Note]:
    if study.dataset.measure == "body weight":
        return
    cohort, limit = study.cohort, effects.curves.scale.limit[0]
    first, last = (
        np.maximum(cohort.value[:, 0], limit),
        np.maximum(cohort.value[cohort.last], limit),
    )
    days = cohort.day[cohort.last] - cohort.day[:, 0]
    rate = np.log(last / first) / np.where(days > 0, days, np.nan)
    split = []
    for place, arm in enumerate(study.arms):
        own = cohort.arm == place
        # A tumour that was followed only briefly has a rate too noisy to class.
        own &= days >= np.median(days[own]) / 4
        gone = (last[own] <= limit) & (first[own] > limit)
        grown = last[own] >= 2 * first[own]
        relapsed = (grown & (np.nanmin(cohort.value[own], axis=1) <= first[own] / 2)).sum()
        if responders := _lower_cluster(rate[own & (days > 0)]):
            split.append(f"{arm} ({responders} of {own.sum()} grew far less than the rest)")
        elif gone.any() and grown.any():
            doubled = f"{grown.sum()} at least doubled"
            doubled += f", {relapsed} of them after halving" if relapsed else ""
            split.append(f"{arm} ({gone.sum()} of {own.sum()} vanished, {doubled})")
    if split:
        text = (
            f"Tumours split into responders and non-responders or relapses in {listed(split)}. An "
            "arm's curve is then an average that may describe none of them: see the single tumours."
        )
        yield Note("warning", "split_response", text)


def _lower_cluster(rates: Array) -> int:
    """How many rates lie far under the rest and at most a third as high; 0 if there is no split."""
    rates = np.sort(rates)
    if len(rates) < 6:
        return 0
    cut = int(np.diff(rates)[1:-1].argmax()) + 2
    low, high = rates[:cut], rates[cut:]
    within = np.sqrt((low.var() * len(low) + high.var() * len(high)) / (len(rates) - 2))
    apart = high.mean() - low.mean() > SPLIT * within
    return cut if apart and high.min() > 0 and low.max() < high.mean() / 3 else 0


def _removals(study: GrowthStudy, effects: Effects) -> Iterator[Note]:
    other = ~np.isin(study.cohort.fate, [Fate.NONE, Fate.END, Fate.SIZE, Fate.CURED])
    if mice := len(set(study.cohort.mouse[other])):
        text = (
            f"{count(mice, 'mouse', 'mice')} died or left for a reason that is not recorded as "
            "tumour size. If that was linked to the tumour, the curves can be biased: run "
            f"{mention_command('trial')} on this file to check with a joint model."
        )
        many = mice > study.cohort.animals.sum() / 10
        yield Note("warning" if many else "info", "deaths_not_for_size", text)


def _baseline(study: GrowthStudy, effects: Effects) -> Iterator[Note]:
    """That mice were randomised is the user's word. Say so if the first readings speak against it."""
    if not effects.options.randomised or len(study.arms) < 2:
        return
    if not effects.curves.fit.model.shared_baseline:
        text = (
            f"{mention('randomised', True)} has no effect here: straight lines use only the "
            "window's readings, and the arms need no longer be alike on its first day."
        )
        yield Note("info", "baseline_not_shared", text)
        return
    first = effects.curves.scale.forward(study.volume)[0, :, :, 0, 0]
    mice, means = np.isfinite(first).sum(axis=1), np.nanmean(first, axis=1)
    df = mice.sum() - len(mice)
    variance = max(np.nansum((first - means[:, None]) ** 2) / df, 1e-12)
    t = (means - means[study.control]) / np.sqrt(variance * (1 / mice + 1 / mice[study.control]))
    if two_sided_p(t, df).min() * (len(mice) - 1) < 0.01:
        text = (
            "The arms' first readings differ by more than chance would allow, which speaks against "
            f"{mention('randomised', True)}. Use it only if mice were randomised on the first "
            "analysed day."
        )
        yield Note("warning", "baselines_differ", text)


def _few_animals(study: GrowthStudy, effects: Effects) -> Iterator[Note]:
    if few := [arm for arm, n in zip(study.arms, study.cohort.animals, strict=True) if n < 3]:
        text = f"Fewer than three mice in {listed(few)}: intervals lean on the other arms' spread."
        yield Note("warning", "few_animals", text)
