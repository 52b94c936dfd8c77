"""A methods paragraph that says what was done, ready for a paper."""

from preclin.analyses.trial.findings import Findings
from preclin.presentation.wording import listed, number

PDX_EFFECTS = {
    "one-level": "",
    "nested": " and for each PDX model",
    "by-arm": " and for each PDX model, and random rates for each arm of a model",
    "random-treatment": ", and for each PDX model a baseline and rates in every arm, all correlated",
}


def methods(findings: Findings) -> str:
    return " ".join([*_mixed(findings), *_tests(findings), *_joint(findings)])


def _mixed(findings: Findings) -> list[str]:
    study, mixed, day = findings.study, findings.mixed, findings.change_day
    shape = "linear in time" if day is None else f"piecewise linear with a change on day {day:g}"
    shape += " (chosen by AIC)" * bool(findings.estimates.tried)
    within = " within each subgroup" * (len(study.subgroups) > 1)
    unit = "mouse" + " and each of its tumours" * (study.volume.shape[4] > 1)
    sentences = [
        f"The natural logarithm of {study.dataset.measure} was analysed with a mixed model fitted by "
        f"{'restricted ' * mixed.fit.model.reml}maximum likelihood (after Savel et al., Cancer Research "
        f"Communications 2023). Growth was {shape}, with a common baseline and a rate for each "
        f"arm{within}. There were correlated random baselines and rates for each "
        f"{unit}{PDX_EFFECTS[mixed.structure]}."
    ]
    if limit := findings.estimates.limit[0]:
        size = f"{number(limit)} {study.dataset.units.get('volume', '')}".strip()
        sentences.append(f"Readings under the limit of measurement, {size}, were set to it.")
    return sentences


def _tests(findings: Findings) -> list[str]:
    study, mixed = findings.study, findings.mixed
    sentences = [
        "Errors were cluster-robust (CR2) by PDX model, with Bell and McCaffrey's degrees of freedom."
        if mixed.robust
        else "Degrees of freedom were Satterthwaite's."
    ]
    if findings.effects["mixed"]:
        families = ["subgroup"] * (len(study.subgroups) > 1) + ["period"] * (
            len(findings.periods) > 1
        )
        adjusted = "Dunnett's adjustment over the arms" + f" of each {listed(families)}" * bool(
            families
        )
        if findings.options.published or len(study.arms) == 2:
            adjusted = "no adjustment for multiplicity"
        sentences.append(
            f"Each arm was compared with {study.arms[study.control]}{' within models' * mixed.within} "
            f"in two-sided tests, with {adjusted}."
        )
    return sentences


def _joint(findings: Findings) -> list[str]:
    options = findings.options
    level = "mouse-level random effects"
    kinds = {
        "joint": "with removal for size as censoring and other deaths as events, and "
        + (level if options.published else "the same random effects"),
        "joint_classical": f"with every death or removal as an event, and {level}",
    }
    fitted = [text for method, text in kinds.items() if method in findings.rates]
    if not fitted:
        return []
    baseline = "Weibull" if options.baseline == "weibull" else "piecewise-constant"
    covariates = f" and on {listed(options.hazard)}" * bool(options.hazard)
    sentences = [
        f"Sensitivity to deaths was checked by joint modelling, with a {baseline} baseline hazard that "
        f"depended on the current true log volume{covariates}: {'; and '.join(fitted)}."
    ]
    if "joint" in findings.rates and not options.published:
        sentences.append(
            "The cause-specific model took the mixed model's degrees of freedom, and its errors were "
            "scaled by the ratio of the mixed model's to their maximum-likelihood values."
        )
    return sentences
