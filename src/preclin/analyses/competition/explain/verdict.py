"""The findings in plain words, and a methods paragraph that is ready for a paper."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

from preclin.analyses.competition.estimate.experiments import Call, Experiment, direction
from preclin.analyses.competition.options import Options
from preclin.analyses.competition.prepare import CompetitionStudy
from preclin.analyses.competition.prepare.mice import title
from preclin.core.result import Finding
from preclin.presentation.wording import (
    capital,
    count,
    interval,
    listed,
    number,
    p_equals,
    paragraph,
)

MOST_FINDINGS = 8
HEADLINES: dict[Call, tuple[str, Literal["benefit", "harm", "neutral", "doubt"]]] = {
    "slows": ("Slowed growth", "benefit"),
    "speeds": ("Sped up growth", "harm"),
    "suggestive": ("Suggestive only", "doubt"),
    "unclear": ("No clear effect", "neutral"),
}
NAMES = {
    "log_odds": "log-odds test",
    "exponential": "exponential model",
    "logistic": "logistic model",
}
THRESHOLDS = {
    "chi-square": "the chi-square threshold of 3.84",
    "cantelli": "the Cantelli threshold of 7.16",
    "calibrated": "an F threshold",
}
LOG_ODDS = (
    "For each mouse, the fall in the log odds of the edited share from injection to sacrifice was "
    "taken as the growth difference (control less edited) times the day. The difference was tested, "
    "and its 95% interval found, by two-sided t-tests of the remainders after an inverse hyperbolic "
    "sine transform, with the mouse as the unit."
)
SHARED_INPUT = (
    "Where mice shared one reading of their input, its error was taken to be common to them and as "
    "large as the scatter of their outputs."
)


def verdict(study: CompetitionStudy, experiments: Sequence[Experiment]) -> list[Finding]:
    if len(experiments) + len(study.skipped) > MOST_FINDINGS:
        return list(_by_call(study, experiments))
    return [_finding(experiment, len(experiments)) for experiment in experiments] + [
        Finding(title(name), "Not fitted.", capital(why), "doubt")
        for name, why in study.skipped.items()
    ]


def _finding(experiment: Experiment, tests: int) -> Finding:
    row, (headline, tone) = experiment.verdict, HEADLINES[experiment.call]
    p = p_equals(row.p)
    if tests > 1:
        p += f"; adjusted {p_equals(row.p_adjusted)}"
    detail = (
        f"Control less edited growth rate: {number(row.estimate, 2)} per day (95% interval "
        f"{interval(row.lower, row.upper, 2)}; {p})."
    )
    if experiment.call == "suggestive":
        detail += f" Clear on its own, but not as one of {tests} experiments."
    elif direction(row) and row.method != "logistic":
        days = math.log(2) / abs(row.estimate)
        change = "halved" if direction(row) > 0 else "doubled"
        detail += f" The ratio of edited to control cells {change} every {number(days, 2)} days."
    if experiment.guides_disagree:
        headline += ", but the guides disagree" if direction(row) else "; the guides disagree"
    return Finding(experiment.name, headline + ".", detail, tone)


def _by_call(study: CompetitionStudy, experiments: Sequence[Experiment]) -> Iterator[Finding]:
    for call, (headline, tone) in HEADLINES.items():
        names = [e.name for e in experiments if e.call == call][:: -1 if call == "speeds" else 1]
        detail = listed(names) + "."
        if call == "suggestive":
            detail = f"Clear on their own, but not as part of this screen: {detail}"
        if names:
            yield Finding(count(len(names), "experiment"), headline + ".", detail, tone)
    if study.skipped:
        names = [title(name) for name in study.skipped]
        yield Finding(count(len(names), "experiment"), "Not fitted.", listed(names) + ".", "doubt")


def summary(experiments: Sequence[Experiment], options: Options) -> str:
    mice = count(sum(len(e.mice) for e in experiments), "pair") + " of input and output readings"
    if len(experiments) > 1:
        mice += f" in {len(experiments):,} experiments"
    if options.rule == "calibrated":
        return f"{mice}. The verdict rests on the default method, the log-odds test."
    model = (
        "logistic" if any(e.verdict.method == "logistic" for e in experiments) else "exponential"
    )
    return f"{mice}. The verdict rests on the {NAMES[model]} with {THRESHOLDS[options.rule]}."


def methods(study: CompetitionStudy, experiments: Sequence[Experiment], options: Options) -> str:
    logistic = any("logistic" in experiment.fits for experiment in experiments)
    models = (
        "Exponential and logistic growth models were" if logistic else "An exponential model was"
    )
    start = "one starting ratio" if options.shared_start else "a starting ratio for each mouse"
    penalty = " with a weak quadratic penalty" if options.penalty else ""
    sentences, threshold = [], THRESHOLDS[options.rule]
    if options.rule == "calibrated":
        sentences += [LOG_ODDS, SHARED_INPUT if any(e.shares_inputs for e in experiments) else ""]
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
        sentences.append(f"Thresholds were checked with {options.bootstrap} parametric bootstraps.")
    return paragraph(*sentences)
