"""A methods paragraph that says what was done, ready for a paper."""

from collections.abc import Iterator

import numpy as np

from preclin.analyses.trial.estimate.paired import EARLY
from preclin.analyses.trial.explain.report import TrialReport
from preclin.presentation.wording import listed, paragraph

PDX_EFFECTS = {
    "one-level": "",
    "nested": " and for each PDX model",
    "by-arm": " and for each PDX model, and random rates for each arm of a model",
    "random-treatment": ", and for each PDX model a baseline and rates in every arm, all correlated",
}


def methods(report: TrialReport) -> str:
    return paragraph(
        *_paired(report), *_mixed(report), *_tests(report), *_joint(report), _panel(report)
    )


def _panel(report: TrialReport) -> str:
    if report.estimates.panel is None:
        return ""
    return (
        "Each model's mRECIST class (Gao et al. 2015) and time to progression (doubling, removal for "
        "size or death) were those of the median of its mice. Hazard ratios were stratified by model, "
        "with exact sign tests and Holm's adjustment."
    )


def _paired(report: TrialReport) -> Iterator[str]:
    if report.paired is None:
        return
    study = report.study
    early = "its first half" if report.options.change_rule == "auto" else "the first period"
    two = np.isfinite(report.paired.end[:, :, EARLY]).any()
    yield (
        f"Each treated mouse was compared with each {study.arms[study.control]} mouse of its model by "
        f"the least-squares slope of the difference in log {study.dataset.measure}, on the days that "
        "both were measured while their arms each had half of their mice."
    )
    if two:
        yield f"That window and {early} were both tested, allowing for their correlation."
    yield (
        "The models' mean slopes were combined by Huber's robust mean and tested by a two-sided t test."
        if study.has_models
        else "The mean slope was tested by Welch's two-sided t test, with the mouse as the replicate."
    )
    if study.cage is not None:
        yield "Cages were a random effect in that test."
    if len(report.leading) > 1:
        yield "P-values were adjusted over all comparisons by Hommel's method."


def _mixed(report: TrialReport) -> Iterator[str]:
    study, mixed, day = report.study, report.mixed, report.change_day
    shape = "linear in time" if day is None else f"piecewise linear with a change on day {day:g}"
    chosen = " (chosen by AIC)" if mixed.tried else ""
    within = " within each subgroup" if len(study.subgroups) > 1 else ""
    unit = "mouse and each of its tumours" if study.volume.shape[4] > 1 else "mouse"
    baseline = "a baseline" if mixed.curves.flexible else "a common baseline"
    yield (
        f"The natural logarithm of {study.dataset.measure} was analysed with a mixed model fitted by "
        f"{'restricted ' if mixed.fit.model.reml else ''}maximum likelihood (after Savel et al., "
        f"Cancer Research Communications 2023). Growth was {shape}{chosen}, with {baseline} "
        f"and a rate for each arm{within}. There were correlated random baselines and rates for each "
        f"{unit}{PDX_EFFECTS[mixed.structure]}."
    )
    if mixed.curves.flexible:
        yield "Curves also bent smoothly, in a way that the arms of a model shared."
    if mixed.left_out.any():
        names = listed(np.compress(mixed.left_out[0], study.models), 30)
        yield f"Models whose control tumours vanished were left out of it: {names}."
    if (study.volume <= mixed.limit[0]).any():
        yield f"Readings under the limit of measurement, {report.limit}, were set to it."


def _tests(report: TrialReport) -> Iterator[str]:
    study, mixed = report.study, report.mixed
    unit = "PDX model" if study.has_models else "mouse"
    yield (
        f"Errors were cluster-robust (CR2) by {unit}, with Bell and McCaffrey's degrees of freedom."
        if mixed.robust
        else "Degrees of freedom were Satterthwaite's."
    )
    if not report.effects["mixed"]:
        return
    adjusted = "Dunnett's adjustment over the arms"
    families = {"subgroup": study.subgroups, "period": report.periods}
    if report.options.published or len(study.arms) == 2:
        adjusted = "no adjustment for multiplicity"
    elif several := [name for name, members in families.items() if len(members) > 1]:
        adjusted += f" of each {listed(several)}"
    control = study.arms[study.control] + (" within models" if mixed.within else "")
    yield f"Its rates were compared with those of {control} in two-sided tests, with {adjusted}."


def _joint(report: TrialReport) -> Iterator[str]:
    options, level = report.options, "mouse-level random effects"
    kinds = {
        "joint": "with removal for size as censoring and other deaths as events, and "
        + (level if options.published else "the same random effects"),
        "joint_classical": f"with every death or removal as an event, and {level}",
    }
    baseline = "Weibull" if options.baseline == "weibull" else "piecewise-constant"
    covariates = f" and on {listed(options.hazard)}" if options.hazard else ""
    if fitted := [text for method, text in kinds.items() if method in report.own]:
        yield (
            f"Sensitivity to deaths was checked by joint modelling, with a {baseline} baseline hazard "
            f"that depended on the current true log volume{covariates}: {'; and '.join(fitted)}."
        )
    if "joint" in report.own and not options.published:
        yield (
            "The cause-specific model had straight lines. Its difference from their maximum-likelihood "
            "mixed model was added to the rates above, whose errors were scaled likewise."
        )
