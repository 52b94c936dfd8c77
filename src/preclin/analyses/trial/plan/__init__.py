"""What the planner needs to know of a trial."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from preclin.analyses.trial.estimate.joint import EVENTS, LEAST_EVENTS, joint
from preclin.analyses.trial.estimate.mixed import MixedFit, fit_mixed
from preclin.analyses.trial.estimate.paired import EARLY, WHOLE, paired_effects
from preclin.analyses.trial.estimate.rates import ArmRates
from preclin.analyses.trial.options import Options, Scenario
from preclin.analyses.trial.plan.pilot import from_pilot
from preclin.analyses.trial.prepare import TrialBatch
from preclin.analyses.trial.simulate import population, simulate, subgroup_names, true_rates
from preclin.core.analysis import Method, Outcome, Planning
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention, mention_command
from preclin.inference.contrasts import Family
from preclin.inference.estimates import Estimates
from preclin.models.trial_curves import WEEK, basis
from preclin.presentation.wording import count, number
from preclin.tumours.curves import empirical_rates


def assess(
    scenario: Scenario, rng: np.random.Generator, replicates: int, methods: Sequence[str]
) -> Mapping[str, Outcome]:
    batch = simulate(scenario, rng, replicates)
    fitted, found = cache(partial(fit_mixed, batch)), {}
    for method in methods:
        options = replace(planned_options(scenario), published=method == "published")
        if method == "paired":
            found[method] = verdict(scenario, batch)
        elif method == "paired_t":
            found[method] = paired_t(scenario, batch)
        else:
            found[method] = outcome(scenario, fitted(options), options, method)
    return found


def planned_options(scenario: Scenario) -> Options:
    """For the mixed and joint models, with the change point fixed in advance."""
    change = population(scenario).change
    return Options(change_point="none" if change is None else str(scenario.change_point))


def verdict(scenario: Scenario, batch: TrialBatch) -> Outcome:
    """The default verdict, as it will be run. Its estimate is of the window that holds the effect."""
    paired, rates, days = paired_effects(batch, Options()), true_rates(scenario), batch.day.ravel()
    early = np.isfinite(paired.end[:, :, EARLY]) & (rates.shape[1] > 1)
    effects = paired.effects
    numbers = np.array([paired.end, effects.estimate, effects.lower, effects.upper])
    end, *found = np.where(early, numbers[..., EARLY, :], numbers[..., WHOLE, :])
    gaps = (rates - rates[..., :1]).mT @ basis(days / WEEK, population(scenario).change)[:, 1:].T
    inside = np.where(days <= end[..., None], 1.0, np.nan)
    truth = empirical_rates(days * inside, gaps * inside)[2]
    p = np.fmin.reduce(effects.p_adjusted, axis=2)
    truth, value, lower, upper, p = np.array([truth, *found, p])[..., 1:].reshape(5, len(p), -1)
    return Outcome(truth, value, lower, upper, p, np.isnan(p[:, 0]))


def outcome(
    scenario: Scenario, mixed: MixedFit, options: Options, method: str = "mixed"
) -> Outcome:
    """Each arm against the control by period, subgroup and arm; or a single group's own rate."""
    truth = true_rates(scenario) / WEEK
    found = _columns(mixed.rates, truth, options.published)
    failed = ~mixed.fit.optimum.converged
    if method in EVENTS and (fitted := joint(mixed, options, method)).rates:
        # With too few events the analysis gives the mixed model.
        tried = fitted.events >= LEAST_EVENTS
        own = _columns(fitted.rates, truth, options.published)
        found = np.where(tried[:, None], own, found)
        failed = np.where(tried, ~fitted.converged, failed)
    true, value, lower, upper, p = found
    failed, family = failed | np.isnan(p[:, 0]), max(truth.shape[-1] - 1, 1)
    return Outcome(true, value, lower, upper, p, failed, family=family)


def _columns(rates: ArmRates, truth: Array, published: bool) -> Array:
    single = truth.shape[-1] == 1
    shown = rates.own if single else rates.effects
    truth = np.broadcast_to(truth if single else truth - truth[..., :1], shown.se.shape)
    p = shown.p if single or published else rates.dunnett.p_adjusted
    found = np.array([truth, shown.estimate, shown.lower, shown.upper, p])[..., (not single) :]
    return found.swapaxes(2, 3).reshape(*found.shape[:2], -1)


def paired_t(scenario: Scenario, batch: TrialBatch) -> Outcome:
    """A t-test over the first subgroup's models of log fold change, Dunnett-adjusted.

    Each model is read on the last day up to the change point on which all its mice are left.
    """
    y = np.log(batch.volume[:, batch.layout.subgroup == 0][..., 0, :])
    days = batch.day.ravel()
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
    found = Estimates.mean(differences.mT).tested_together(Family.dunnett(covariance))
    truth = np.broadcast_to(np.diff(true_rates(scenario)[0, 0]).cumsum() / WEEK, mean.shape)
    return Outcome(truth, mean, found.lower, found.upper, found.p_adjusted, np.isnan(found.p[:, 0]))


def without_effect(scenario: Scenario) -> Scenario:
    return replace(scenario, tgi=0.0, doubling_ratio=None)


def total(scenario: Scenario) -> int:
    if scenario.design != "trial":
        raise InputError(
            f"{mention('design', scenario.design)} has one arm, so there is no effect to plan for. It "
            f"is for {mention_command('simulate')}; leave it out here."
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
        f"Arm {arm} in {name}{period}" if subgroups > 1 else f"Arm {arm}{period}"
        for period in ("", f", after day {scenario.change_point:g}")[:periods]
        for name in subgroup_names(subgroups)
        for arm in range(1, arms)
    ]


def describe(scenario: Scenario) -> str:
    total(scenario)
    rates, day = true_rates(scenario)[0, 0] / WEEK, min(scenario.change_point, scenario.length)
    tgi = -100 * np.expm1((rates[1] - rates[0]) * day)
    where = " in the strongest arm" if scenario.arms > 2 else ""
    if scenario.subgroups > 1:
        where += f" in the first of {scenario.subgroups} subgroups"
    return (
        f"Each PDX model has {count(scenario.cell_size, 'mouse', 'mice')} in each of {scenario.arms} "
        f"arms, including the control. Tumours are measured twice a week for {scenario.length:g} days, "
        f"or until they reach a volume of {number(scenario.size_limit)}. The effect to be found{where} "
        f"is tumours {number(abs(tgi))}% {'smaller' if tgi >= 0 else 'larger'} than the control's on "
        f"day {day:g}, averaged over models that differ in their response, in a two-sided test at 5% "
        "that allows for every arm and subgroup."
    )


PLANNING = Planning(
    assess=assess,
    unplannable={"design": ("single", "strong")},
    methods=(
        Method("paired", "The verdict: treated mice against the controls of their own model"),
        Method("mixed", "The mixed model's first period, in one subgroup taken by itself"),
        Method("published", "The nested model of Savel et al., as published"),
        Method("paired_t", "A t-test in one subgroup of the change until a mouse is removed"),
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
