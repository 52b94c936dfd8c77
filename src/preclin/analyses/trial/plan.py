"""What the planner needs to know of a trial."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from preclin.analyses.trial.estimate import Estimates, estimate
from preclin.analyses.trial.joint import EVENTS, LEAST_EVENTS, joint
from preclin.analyses.trial.options import Options, Scenario
from preclin.analyses.trial.pilot import from_pilot
from preclin.analyses.trial.rates import Rates
from preclin.analyses.trial.simulate import population, simulate, subgroup_names, true_rates
from preclin.analyses.trial.study import Study
from preclin.core.analysis import Method, Outcome, Planning
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.inference.contrasts import Family, t_critical
from preclin.models.trial_curves import WEEK
from preclin.presentation.wording import count, number


def assess(
    scenario: Scenario, rng: np.random.Generator, replicates: int, methods: Sequence[str]
) -> Mapping[str, Outcome]:
    study = simulate(scenario, rng, replicates)
    options, found, default = planned_options(scenario), {}, None
    for method in methods:
        if method == "paired_t":
            found[method] = paired_t(scenario, study)
        elif method == "published":
            found[method] = outcome(scenario, estimate(study, replace(options, published=True)))
        else:
            default = default or estimate(study, options)
            found[method] = outcome(scenario, default, method)
    return found


def planned_options(scenario: Scenario) -> Options:
    """The default analysis, with the change point fixed in advance."""
    change = population(scenario).change
    return Options(change_point="none" if change is None else str(scenario.change_point))


def outcome(scenario: Scenario, estimates: Estimates, method: str = "mixed") -> Outcome:
    """Each arm against the control by period, subgroup and arm; or a single group's own rate."""
    mixed = estimates.mixed
    truth = true_rates(scenario) / WEEK
    found = _columns(mixed.rates, truth, estimates.options.published)
    failed = ~mixed.fit.optimum.converged
    if method in EVENTS and (fitted := joint(estimates, method)).rates:
        # With too few events the analysis gives the mixed model.
        tried = fitted.events >= LEAST_EVENTS
        own = _columns(fitted.rates, truth, estimates.options.published)
        found, failed = (
            np.where(tried[:, None], own, found),
            np.where(tried, ~fitted.converged, failed),
        )
    true, value, lower, upper, p = found
    failed, family = failed | np.isnan(p[:, 0]), max(truth.shape[-1] - 1, 1)
    return Outcome(true, value, lower, upper, p, failed, family=family)


def _columns(rates: Rates, truth: Array, published: bool) -> Array:
    single = truth.shape[-1] == 1
    summary = rates.own if single else rates.effects
    truth = np.broadcast_to(truth if single else truth - truth[..., :1], summary.se.shape)
    p = summary.p if single or published else summary.adjusted[0]
    found = np.array([truth, summary.estimate, *summary.interval(), p])[..., (not single) :]
    return found.swapaxes(2, 3).reshape(*found.shape[:2], -1)


def paired_t(scenario: Scenario, study: Study) -> Outcome:
    """A t-test over the first subgroup's models of log fold change, Dunnett-adjusted.

    Each model is read on the last day up to the change point on which all its mice are left.
    """
    y = np.log(study.volume[:, study.layout.subgroup == 0][..., 0, :])
    days = study.day.ravel()
    last = (np.isfinite(y).all(axis=(2, 3)) & (days <= scenario.change_point)).sum(axis=2) - 1
    change = np.take_along_axis(y, last[..., None, None, None], axis=4)[..., 0] - y[..., 0]
    rate = change.mean(axis=3) / np.maximum(days[last], days[1])[..., None]
    differences, models = rate[..., 1:] - rate[..., :1], y.shape[1]
    mean = differences.mean(axis=1)
    if models < 2 or scenario.design != "trial":
        unknown = np.full((len(y), 1), np.nan)
        return Outcome(unknown, unknown, unknown, unknown, unknown, np.ones(len(y), bool))
    centred = differences - mean[:, None]
    covariance = centred.mT @ centred / (models * (models - 1))
    se, df = np.sqrt(np.einsum("rii->ri", covariance)), np.full(mean.shape, models - 1.0)
    p, margin = Family.dunnett(covariance).p_adjusted(mean / se, df), t_critical(df) * se
    truth = np.broadcast_to(np.diff(true_rates(scenario)[0, 0]).cumsum() / WEEK, mean.shape)
    return Outcome(truth, mean, mean - margin, mean + margin, p, np.isnan(p[:, 0]))


def without_effect(scenario: Scenario) -> Scenario:
    return replace(scenario, tgi=0.0, doubling_ratio=None)


def total(scenario: Scenario) -> int:
    if scenario.design != "trial":
        raise InputError(
            f"--design {scenario.design} has one arm, so there is no effect to plan for. It is for "
            "`preclin simulate trial`; leave it out here."
        )
    return scenario.models * scenario.arms * scenario.cell_size


def designs(scenario: Scenario) -> Mapping[str, Scenario]:
    """More models with fewer mice of each, and the reverse."""
    others = {mice: total(scenario) // (scenario.arms * mice) for mice in (1, 2, 3, 5)}
    found = {
        mice: replace(scenario, models=models, mice=mice)
        for mice, models in others.items()
        if 2 * scenario.subgroups < models <= 1000
    }
    found[scenario.cell_size] = scenario
    return {
        f"{design.models} models, {count(mice, 'mouse', 'mice')} an arm": design
        for mice, design in sorted(found.items())
    }


def comparisons(scenario: Scenario) -> list[str]:
    """Arm 1 is the strongest."""
    subgroups, periods, arms = true_rates(scenario).shape
    return [
        f"Arm {arm}" + f" in {name}" * (subgroups > 1) + period
        for period in ("", f", after day {scenario.change_point:g}")[:periods]
        for name in subgroup_names(subgroups)
        for arm in range(1, arms)
    ]


def describe(scenario: Scenario) -> str:
    total(scenario)
    rates, day = true_rates(scenario)[0, 0] / WEEK, min(scenario.change_point, scenario.length)
    tgi = -100 * np.expm1((rates[1] - rates[0]) * day)
    where = " in the strongest arm" * (scenario.arms > 2)
    where += f" in the first of {scenario.subgroups} subgroups" * (scenario.subgroups > 1)
    return (
        f"Each PDX model has {count(scenario.cell_size, 'mouse', 'mice')} in each of {scenario.arms} "
        f"arms, including the control. Tumours are measured twice a week for {scenario.length:g} days, "
        f"or until they reach a volume of {number(scenario.size_limit)}. The effect to be found{where} "
        f"is tumours {number(abs(tgi))}% {'smaller' if tgi >= 0 else 'larger'} than the control's on "
        f"day {day:g}, averaged over models that differ in their response, in a two-sided test at 5% "
        "that allows for the number of arms."
    )


PLANNING = Planning(
    assess=assess,
    methods=(
        Method("mixed", "The mixed model in which PDX models differ in their response"),
        Method("published", "The nested model of Savel et al. (--published)"),
        Method("paired_t", "A t-test over models of the change until a mouse is removed"),
    ),
    customary="paired_t",
    size="models",
    sizes=range(6, 201),
    unit="models",
    total=total,
    without_effect=without_effect,
    designs=designs,
    from_pilot=from_pilot,
    describe=describe,
    replicates=150,
    batch=10,
    published="published",
    paper="Savel et al. (2023)",
    comparisons=comparisons,
    effect=("tgi", "doubling_ratio"),
)
