"""What a reader should know before relying on the result."""

from collections.abc import Iterator

import numpy as np

from preclin.analyses.growth.estimate.effects import Effects
from preclin.analyses.growth.estimate.model import CurveEstimates
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.arrays import Array
from preclin.core.cohort import Fate
from preclin.core.mentions import mention, mention_command
from preclin.core.result import Note
from preclin.inference.contrasts import two_sided_p
from preclin.presentation.wording import count, listed, number
from preclin.tumours import outcomes
from preclin.tumours.curves import last_reading
from preclin.tumours.mice import Mice

SPLIT_LEVEL = 0.02  # how often a uniform arm may look like two clusters


def diagnostics(study: GrowthStudy, estimates: CurveEstimates, options: Options) -> list[Note]:
    effects = Effects(study, estimates.curves, options)
    checks = (_model, _blocks, _window, _limit, _responders, _removals, _baseline, _few_animals)
    return [note for check in checks for note in check(study, effects)]


def _blocks(study: GrowthStudy, effects: Effects) -> Iterator[Note]:
    blocks = {"experiments": study.experiment, "cages": study.cage}
    ignored = [name for name, codes in blocks.items() if codes is not None]
    if ignored and effects.options.published:
        text = f"The published model ignores {listed(ignored)}, which can give false findings."
        yield Note("warning", "blocks_ignored", text)
    elif ignored:
        text = (
            f"The verdict and its T/C allow for {listed(ignored)}. The fitted curves and "
            "the customary endpoints pool the mice, so do not rely on their intervals or p-values."
        )
        yield Note("warning", "blocks_ignored", text)


def _model(study: GrowthStudy, effects: Effects) -> Iterator[Note]:
    curves, options = effects.curves, effects.options
    if curves.curve != options.curve:
        days = len(np.unique(study.cohort.day[np.isfinite(study.cohort.day)]))
        text = f"With only {days} distinct days the curves are {curves.curve}, not {options.curve}."
        yield Note("info", "few_days", text)
    if not curves.fit.mixed.optimum.converged[0]:
        plainer = mention("curve", "linear")
        text = f"The fit did not settle, so its intervals may be wrong. Try {plainer}."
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
                f"{'The other curves' if thin else 'The curves'} are summarised on days {start:g} "
                f"to {end:g}, when each had at least half of its mice. {used}. "
                f"{mention('window')} sets other days."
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
    bounded = []
    for arm, window in enumerate(windows):
        if effects.hidden_by_limit(arm, window):
            own = study.mice.arm == arm
            hidden = (study.mice.floored[own] <= limit) & (study.mice.day[own] <= window[1])
            days = study.mice.day[own][hidden]
            when = f", days {days.min():g} to {days.max():g}" if days.size else ""
            mice = count(own.sum(), "mouse", "mice")
            bounded.append(f"{study.arms[arm]} ({hidden.any(axis=1).sum()} of {mice}{when})")
    if bounded:
        text = (
            f"Many readings were too small to measure in {listed(bounded)}. Their rates are bounds: "
            "the tumours may have changed faster than can be seen."
        )
        yield Note("warning", "rate_is_bound", text)


def _responders(study: GrowthStudy, effects: Effects) -> Iterator[Note]:
    if study.dataset.measure == "body weight":
        return
    mice = study.mice
    days, change = mice.last_day - mice.day[:, 0], last_reading(mice.floored) / mice.floored[:, 0]
    rate, split = np.log(change) / np.where(days > 0, days, np.nan), []
    gone, (regrew, _, grew) = outcomes.tumour_free(mice), outcomes.regrowth(mice)
    lost = _left_for_other_reason(mice) | outcomes.lost_unexplained(mice)
    for place, arm in enumerate(study.arms):
        own = mice.arm == place
        # A tumour that was followed only briefly has a rate too noisy to class.
        timed = own & (days >= np.median(days[own]) / 4) & (days > 0)
        # One that was lost early missed any later turn, which would set it apart from the rest.
        timed &= ~lost | (days >= 0.75 * days[own].max(initial=0))
        if responders := _lower_cluster(rate[timed]):
            who = listed(mice.name[timed][np.argsort(rate[timed])[:responders]], 4)
            split.append(
                f"{arm} ({responders} of {timed.sum()} grew far less than the rest: {who})"
            )
        elif gone[own].any() and (change[own] >= 2).any():
            counts = {"vanished": gone, "regrew": regrew, "grew throughout": grew}
            parts = (f"{n} {what}" for what, which in counts.items() if (n := which[own].sum()))
            split.append(f"{arm} (of {own.sum()}, {listed(parts)})")
    if split:
        text = (
            f"Tumours split into responders and non-responders or relapses in {listed(split)}. An "
            "arm's curve is then an average that may describe none of them: see the single tumours."
        )
        yield Note("warning", "split_response", text)


def _lower_cluster(rates: Array) -> int:
    """How many rates lie far under the rest and at most a third as high; 0 if there is no split."""
    if len(rates) < 6:
        return 0
    uniform = np.random.default_rng(0).standard_normal((2000, len(rates)))
    shares = _split_shares(np.sort(np.vstack([rates, uniform])))
    cut = int(shares[0].argmax()) + 2
    low, high = np.split(np.sort(rates), [cut])
    apart = np.mean(shares[1:].max(axis=1) >= shares[0].max()) < SPLIT_LEVEL
    return cut if apart and high.min() > 0 and low.max() < high.mean() / 3 else 0


def _split_shares(rising: Array) -> Array:
    """The share of a sample's variance between its lowest 2, 3, … and the two or more others."""
    size, centred = rising.shape[1], rising - rising.mean(axis=1, keepdims=True)
    low = np.arange(2, size - 1)
    between = centred.cumsum(axis=1)[:, low - 1] ** 2 * size / (low * (size - low))
    return between / ((centred**2).sum(axis=1, keepdims=True) + 1e-300)


def _left_for_other_reason(mice: Mice) -> Array:
    return ~np.isin(mice.fate, [Fate.NONE, Fate.END, Fate.SIZE, Fate.CURED])


def _removals(study: GrowthStudy, effects: Effects) -> Iterator[Note]:
    other = _left_for_other_reason(study.mice)
    if mice := int(other.sum()):
        text = (
            f"{count(mice, 'mouse', 'mice')} died or left for a reason that is not recorded as "
            f"tumour size: {listed(study.mice.names(other, dated=True), 5)}. If that was linked to "
            "the tumour, the curves can be biased: run "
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
