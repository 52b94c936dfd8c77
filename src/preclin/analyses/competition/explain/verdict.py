"""The findings in plain words, and a methods paragraph that is ready for a paper."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from preclin.analyses.competition.estimate.experiments import SLOPE, Call, Experiment, direction
from preclin.analyses.competition.options import Options
from preclin.analyses.competition.prepare import CompetitionStudy
from preclin.analyses.competition.prepare.batch import SAME_VISIT
from preclin.analyses.competition.prepare.mice import Pairs, title
from preclin.core.result import Estimate, Finding, Tone
from preclin.inference.contrasts import ALPHA
from preclin.presentation.wording import (
    capital,
    count,
    interval,
    listed,
    number,
    p_equals,
    paragraph,
    percent,
)

MOST_FINDINGS = 8
HEADLINES: dict[Call, tuple[str, Tone]] = {
    "slows": ("Slowed growth", "benefit"),
    "depleted": ("Depleted", "benefit"),
    "early_loss": ("Depleted early, then no clear difference in growth", "neutral"),
    "speeds": ("Sped up growth", "harm"),
    "enriched": ("Enriched", "harm"),
    "early_gain": ("Enriched early, then no clear difference in growth", "neutral"),
    "suggestive": ("Suggestive only", "doubt"),
    "unclear": ("No clear effect", "neutral"),
}
LABELS = {call: headline.partition(",")[0] for call, (headline, _) in HEADLINES.items()}
# What the data leave open.
CAUSES: dict[Call, str] = {
    "depleted": "Slower growth cannot be told from poorer engraftment here.",
    "enriched": "Faster growth cannot be told from better engraftment here.",
    "early_loss": "Poorer engraftment would do this, as would an effect that had ended by then.",
    "early_gain": "Better engraftment would do this, as would an effect that had ended by then.",
}
NAMES = {
    "log_odds": "log-odds test",
    SLOPE: "slope after engraftment",
    "exponential": "exponential model",
    "logistic": "logistic model",
}
THRESHOLDS = {
    "chi-square": "the chi-square threshold of 3.84",
    "cantelli": "the Cantelli threshold of 7.16",
    "calibrated": "an F threshold",
}
LOG_ODDS = (
    "The fall in the log odds of each mouse's edited share from {} on was divided by the time, to "
    "give the control cells' gain per day. This rate was tested, and its 95% interval found, with "
    "the mouse as the unit: a value was rejected only if two-sided t-tests rejected it both for the "
    "log odds (after an inverse hyperbolic sine transform) and for the shares, whose mean is not "
    "biased by drift. Shares within twice the assay's background (taken as at most {}) were bounds."
)
BETWEEN_MICE = (
    "A clear change was ascribed to growth, and not to engraftment, only if late mice had changed "
    "more than early ones (Welch's test)."
)
WITHIN_MICE = (
    "Where mice were read repeatedly, growth was told from engraftment by their own slopes after "
    "the injection; p-values and intervals allow for the two tests (Bonferroni)."
)
SHARED_INPUT = (
    "Where mice shared one reading of their input, its error was taken to be common to them and as "
    "large as the scatter of their outputs."
)


def verdict(study: CompetitionStudy, experiments: Sequence[Experiment]) -> list[Finding]:
    if len(experiments) + len(study.skipped) > MOST_FINDINGS:
        return list(_by_call(study, experiments))
    return [_finding(experiment, study.mice, len(experiments)) for experiment in experiments] + [
        Finding(title(name), "Not fitted.", capital(why), "doubt")
        for name, why in study.skipped.items()
    ]


def _finding(experiment: Experiment, mice: Pairs, tests: int) -> Finding:
    call, (headline, tone) = experiment.call, HEADLINES[experiment.call]
    sentences = _rates(experiment, mice, tests)
    if call == "suggestive":
        sentences.append(f"Clear on its own, but not as one of {tests} experiments.")
    elif call != "unclear":
        sentences = [_shares(mice, experiment), *sentences, CAUSES.get(call, "")]
    steady = mice.engrafted or experiment.method in (SLOPE, "exponential")
    if call in ("slows", "speeds") and steady:
        days = count(math.log(2) / abs(experiment.verdict.estimate), "day", digits=2)
        change = "halves" if call == "slows" else "doubles"
        sentences.append(f"At that rate the ratio of edited to control cells {change} in {days}.")
    if experiment.guides_disagree:
        headline += "; the guides disagree" if call == "unclear" else ", but the guides disagree"
    return Finding(experiment.name, headline + ".", paragraph(*sentences), tone)


def _rates(experiment: Experiment, mice: Pairs, tests: int) -> list[str]:
    rows, own = experiment.differences, experiment.mice
    if mice.engrafted or "log_odds" not in rows:
        since = f" after day {mice.baseline[own].min():g}" if mice.engrafted else ""
        return [f"Growth difference{since}: {_rate(experiment.verdict, tests)}."]
    average = f"Growth difference: {_rate(rows['log_odds'], tests)}."
    asked = experiment.serial or experiment.call not in ("suggestive", "unclear")
    if SLOPE not in rows or not asked:
        return [average]
    first = mice.days[own][mice.days[own] > 0].min()
    return [average, f"Growth alone, after day {first:g}: {_rate(rows[SLOPE], tests)}."]


def _rate(row: Estimate, tests: int) -> str:
    p = p_equals(row.p) if tests == 1 else f"adjusted {p_equals(row.p_adjusted)}"
    if tests > 1 and row.p < ALPHA <= row.p_adjusted:  # the interval then leaves out 0
        p = f"{p_equals(row.p)}; {p}"
    size = f"{number(row.estimate, 2)} per day"
    if direction(row) and math.isinf(row.upper - row.lower):
        size += " or more" if row.estimate > 0 else " or less"
    return f"{size} (95% interval {interval(row.lower, row.upper, 2)}; {p})"


def _shares(mice: Pairs, experiment: Experiment) -> str:
    own = experiment.mice
    last = own[SAME_VISIT * mice.day[own] >= mice.day[own].max()]
    before, after = (percent(shares[last].mean()) for shares in (mice.before, mice.after))
    day = np.max(mice.day[last] + mice.baseline[last])
    return f"The edited share went from {before} to {after} by day {day:g}."


def _by_call(study: CompetitionStudy, experiments: Sequence[Experiment]) -> Iterator[Finding]:
    for call, (headline, tone) in HEADLINES.items():
        names = [e.name for e in experiments if e.call == call][:: -1 if tone == "harm" else 1]
        detail = paragraph(listed(names) + ".", CAUSES.get(call))
        if call == "suggestive":
            detail = f"Clear on their own, but not as part of this screen: {detail}"
        if names:
            yield Finding(count(len(names), "experiment"), headline + ".", detail, tone)
    if study.skipped:
        names = [title(name) for name in study.skipped]
        yield Finding(count(len(names), "experiment"), "Not fitted.", listed(names) + ".", "doubt")


def summary(study: CompetitionStudy, experiments: Sequence[Experiment], options: Options) -> str:
    own = np.concatenate([e.mice for e in experiments])
    days = (study.mice.days + study.mice.baseline[:, None])[own][study.mice.days[own] > 0]
    first, last = days.min(), days.max()
    mice = count(len(days), "reading") + " of mice, "
    mice += f"on day {last:g}" if first == last else f"from day {first:g} to {last:g}"
    if len(experiments) > 1:
        mice += f", in {len(experiments):,} experiments"
    start = f"day {study.mice.baseline.min():g}" if study.mice.engrafted else "the injected mix"
    mice += f". Each mouse's share of edited cells is compared with that of {start}"
    if options.rule == "calibrated":
        return f"{mice}."
    model = "logistic" if any(e.method == "logistic" for e in experiments) else "exponential"
    return f"{mice}. The verdict rests on the {NAMES[model]} with {THRESHOLDS[options.rule]}."


def _default_method(study: CompetitionStudy, experiments: Sequence[Experiment]) -> Iterator[str]:
    since = f"day {study.mice.baseline.min():g}" if study.mice.engrafted else "the injection"
    background = max(batch.background.max() for _, batch in study.batches)
    yield LOG_ODDS.format(since, f"{number(100 * background, 2)}%")
    if any(e.shares_inputs for e in experiments):
        yield SHARED_INPUT
    for serial in sorted({e.serial for e in experiments if SLOPE in e.differences}):
        yield WITHIN_MICE if serial else BETWEEN_MICE


def methods(study: CompetitionStudy, experiments: Sequence[Experiment], options: Options) -> str:
    logistic = any("logistic" in experiment.fits for experiment in experiments)
    models = (
        "Exponential and logistic growth models were" if logistic else "An exponential model was"
    )
    start = "one starting ratio" if options.shared_start else "a starting ratio for each mouse"
    penalty = " with a weak quadratic penalty" if options.penalty else ""
    sentences: list[str] = []
    threshold = THRESHOLDS[options.rule]
    if options.rule == "calibrated":
        sentences += _default_method(study, experiments)
        models += " also"
        threshold += " (for the logistic model, Hotelling's tube formula)" if logistic else ""
    sentences.append(
        f"{models} fitted to the shares by maximum likelihood{penalty}, with {options.errors} errors "
        f"and {start} (after Wäsche et al.); profile-likelihood intervals used {threshold}."
    )
    if logistic:
        sentences.append("The capacity and the number of edited cells injected were held fixed.")
    if any(batch.others is not None for _, batch in study.batches):
        sentences.append("Edits that shared a mouse were each compared with its control cells.")
    if any(experiment.guides for experiment in experiments):
        compared = "" if options.published else ", and compared by an F-test"
        sentences.append(f"Guides were pooled, then analysed one by one{compared}.")
    if len(experiments) > 1:
        sentences.append(
            f"The false discovery rate over {len(experiments):,} experiments was held at 5% "
            "(Benjamini and Hochberg); intervals are not adjusted."
        )
    if options.bootstrap:
        sentences.append(
            f"Thresholds were checked with {count(options.bootstrap, 'parametric bootstrap')}."
        )
    return paragraph(*sentences)
