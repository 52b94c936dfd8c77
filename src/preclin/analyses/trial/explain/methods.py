"""A methods paragraph that says what was done, ready for a paper."""

from collections.abc import Iterator

from preclin.analyses.trial.explain.report import TrialReport
from preclin.presentation.wording import listed, paragraph

PDX_EFFECTS = {
    "one-level": "",
    "nested": " and for each PDX model",
    "by-arm": " and for each PDX model, and random rates for each arm of a model",
    "random-treatment": ", and for each PDX model a baseline and rates in every arm, all correlated",
}


def methods(report: TrialReport) -> str:
    return paragraph(*_mixed(report), *_tests(report), *_joint(report))


def _mixed(report: TrialReport) -> Iterator[str]:
    study, mixed, day = report.study, report.mixed, report.change_day
    shape = "linear in time" if day is None else f"piecewise linear with a change on day {day:g}"
    chosen = " (chosen by AIC)" if mixed.tried else ""
    within = " within each subgroup" if len(study.subgroups) > 1 else ""
    unit = "mouse and each of its tumours" if study.volume.shape[4] > 1 else "mouse"
    yield (
        f"The natural logarithm of {study.dataset.measure} was analysed with a mixed model fitted by "
        f"{'restricted ' if mixed.fit.model.reml else ''}maximum likelihood (after Savel et al., "
        f"Cancer Research Communications 2023). Growth was {shape}{chosen}, with a common baseline "
        f"and a rate for each arm{within}. There were correlated random baselines and rates for each "
        f"{unit}{PDX_EFFECTS[mixed.structure]}."
    )
    if mixed.limit[0]:
        yield f"Readings under the limit of measurement, {report.limit}, were set to it."


def _tests(report: TrialReport) -> Iterator[str]:
    study, mixed = report.study, report.mixed
    yield (
        "Errors were cluster-robust (CR2) by PDX model, with Bell and McCaffrey's degrees of freedom."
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
    yield f"Each arm was compared with {control} in two-sided tests, with {adjusted}."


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
            "The cause-specific model took the mixed model's degrees of freedom, and its errors were "
            "scaled by the ratio of the mixed model's to their maximum-likelihood values."
        )
