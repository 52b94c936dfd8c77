"""What the planner needs to know of a trial."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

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
from preclin.inference.estimates import Estimates, sample_moments
from preclin.models.trial_curves import WEEK, basis
from preclin.presentation.wording import count, listed, number
from preclin.tumours.curves import empirical_rates

SIMPLE = ("paired_t", "paired_slopes")


def assess(
    scenario: Scenario,
    rng: np.random.Generator,
    replicates: int,
    methods: Sequence[str],
    change_known: bool = False,
) -> Mapping[str, Outcome]:
    """As in the analysis, each trial has its change point searched for, unless it is known."""
    batch = simulate(scenario, rng, replicates)
    fitted, found = cache(partial(fit_mixed, batch)), {}
    batch = replace(batch, cage=None) if batch.has_models else batch  # as `prepare` has it
    known = "none" if population(scenario).change is None else str(scenario.change_point)
    for method in methods:
        options = Options(published=method == "published")
        if method == "paired":
            found[method] = verdict(scenario, batch)
        elif method in SIMPLE:
            found[method] = paired_t(scenario, batch, by_slopes=method == "paired_slopes")
        elif change_known:
            options = replace(options, change_point=known)
            found[method] = outcome(scenario, fitted(options), options, method)
        else:
            found[method] = _searched(scenario, batch, options, method)
    return found


def _searched(scenario: Scenario, batch: TrialBatch, options: Options, method: str) -> Outcome:
    """The first period's effects. Trials are fitted singly, as a batch shares one change point."""
    each = []
    for place in range(len(batch.volume)):
        arrays = {name: getattr(batch, name)[[place]] for name in ("volume", "end", "fate")}
        mixed = fit_mixed(replace(batch, **arrays), options)
        each.append(outcome(scenario, mixed, options, method, periods=1))
    names = ("truth", "estimate", "lower", "upper", "p", "failed")
    joined: dict = {name: np.concatenate([getattr(one, name) for one in each]) for name in names}
    return replace(each[0], **joined)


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
    scenario: Scenario, mixed: MixedFit, options: Options, method: str = "mixed", periods: int = 2
) -> Outcome:
    """Each arm against the control by period, subgroup and arm; or a single group's own rate."""
    truth = true_rates(scenario)[:, :periods] / WEEK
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
    periods = np.s_[:, :, : truth.shape[1]]
    shown = (rates.own if single else rates.effects)[periods]
    truth = np.broadcast_to(truth if single else truth - truth[..., :1], shown.se.shape)
    p = shown.p if single or published else rates.dunnett.p_adjusted[periods]
    found = np.array([truth, shown.estimate, shown.lower, shown.upper, p])[..., (not single) :]
    return found.swapaxes(2, 3).reshape(*found.shape[:2], -1)


def paired_t(scenario: Scenario, batch: TrialBatch, by_slopes: bool) -> Outcome:
    """A t-test over each subgroup's models, with the verdict's allowance for arms and subgroups.

    It is of growth up to the day of the effect: each mouse's slope of log volume, or its log fold
    change until its model lost a mouse.
    """
    y, days = batch.log_volume(Options())[1][..., 0, :], batch.day.ravel()
    seen = np.isfinite(y) if by_slopes else np.isfinite(y).all(axis=(2, 3), keepdims=True)
    inside = np.where(seen & (days <= scenario.change_point), 1.0, np.nan)
    rates = empirical_rates(*np.broadcast_arrays(days * inside, y * inside))[2 if by_slopes else 1]
    rate = sample_moments(rates)[0].mT
    member = batch.layout.subgroup == np.arange(len(batch.subgroups))[:, None, None]
    found = Estimates.mean(np.where(member, (rate[:, 1:] - rate[:, :1])[:, None], np.nan))
    found = Estimates(*(a.reshape(len(y), -1) for a in vars(found).values())).adjusted("hommel")
    first = true_rates(scenario)[:, 0] / WEEK
    p = found.p_adjusted
    truth = np.broadcast_to((first[:, 1:] - first[:, :1]).ravel(), p.shape)
    return Outcome(truth, found.estimate, found.lower, found.upper, p, np.isnan(p[:, 0]))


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
    return [
        f"Arm {arm} in {name}" if scenario.subgroups > 1 else f"Arm {arm}"
        for name in subgroup_names(scenario.subgroups)
        for arm in range(1, scenario.arms)
    ]


def _effect(scenario: Scenario) -> tuple[float, float]:
    """A day, and the percent by which the strongest arm's tumours are smaller then."""
    rates, day = true_rates(scenario)[0, 0] / WEEK, min(scenario.change_point, scenario.length)
    return day, float(f"{-100 * np.expm1((rates[1] - rates[0]) * day):.3g}")


def implied(scenario: Scenario) -> dict[str, Any]:
    doubling = np.log(2) * WEEK / true_rates(scenario)[:, 0, 0]
    usual = {"mice": scenario.cell_size, "doubling_time": tuple(doubling.round(1).tolist())}
    return usual | {"tgi": _effect(scenario)[1]}


def describe(scenario: Scenario) -> str:
    total(scenario)
    day, tgi = _effect(scenario)
    cages = f", in cages of up to {scenario.mice_per_cage}" if scenario.mice_per_cage else ""
    whose = "treated tumours" if scenario.arms == 2 else "tumours in the strongest arm"
    where = f" in the first of {scenario.subgroups} subgroups" if scenario.subgroups > 1 else ""
    return (
        f"Each PDX model has {count(scenario.cell_size, 'mouse', 'mice')} in each of {scenario.arms} "
        f"arms, including the control{cages}. Tumours are measured twice a week for "
        f"{scenario.length:g} days. The effect to be found{where} is that {whose} are "
        f"{number(abs(tgi))}% {'smaller' if tgi >= 0 else 'larger'} than the control's on "
        f"day {day:g}, on average over the models."
    )


def assumptions(scenario: Scenario) -> str:
    doubling = " or ".join(dict.fromkeys(map(number, implied(scenario)["doubling_time"])))
    also = {
        f"control tumours double every {doubling} days": True,
        "some mice die early": scenario.death_rate,
        "the drug works in every subgroup": scenario.subgroups > 1,
        f"after day {scenario.change_point:g} growth slows, with little or no further effect": (
            scenario.change_point < scenario.length
        ),
        "cage mates are no more alike than others": scenario.mice_per_cage and not scenario.cage_sd,
    }
    cages = f", {number(scenario.cage_sd)} between cages" if scenario.cage_sd else ""
    return (
        f"We assumed {listed(f'that {text}' for text in filter(also.get, also))}. On the scale of "
        f"log volume, daily growth rates have SDs of {number(scenario.model_sd)} between models"
        f"{cages} and {number(scenario.rate_sd)} between mice; the effect on them has one of "
        f"{number(scenario.response_sd)} between models, and measurement error one of "
        f"{number(scenario.noise_sd)}."
    )


PLANNING = Planning(
    assess=assess,
    methods=(
        Method(
            "paired",
            "A two-sided comparison of treated mice with the controls of their own model, allowing "
            "for every arm and subgroup",
            "Pairs within models",
        ),
        Method(
            "mixed",
            "The mixed model's growth rate before its change point, in one subgroup taken by itself",
            "The mixed model",
            slow=True,
        ),
        Method(
            "published",
            "A two-sided test in the nested model of Savel et al. (2023), with no allowance for "
            "multiple comparisons",
            "The published model",
            slow=True,
        ),
        Method(
            "paired_t",
            "A paired t-test over models of the fold change until a mouse is lost",
            "A t-test of fold change",
        ),
        Method(
            "paired_slopes",
            "A paired t-test over models of each mouse's slope of log volume",
            "A t-test of slopes",
        ),
    ),
    simple=SIMPLE,
    size="models",
    sizes=range(6, 201),
    unit="models",
    total=total,
    without_effect=without_effect,
    designs=designs,
    from_pilot=from_pilot,
    describe=describe,
    replicates=150,
    batch=25,
    published="published",
    paper="Savel et al. (2023)",
    from_paper=("models", "mice", "arms", "subgroups", "change_point"),
    labels={
        "models": "number of models",
        "mice": "number of mice of each model in an arm",
        "mice_per_cage": "number of mice in a cage",
        "arms": "number of arms",
        "subgroups": "number of subgroups",
        "tgi": "growth inhibition in percent",
        "doubling_ratio": "ratio of doubling times",
        "response_sd": "variation in response between models",
        "length": "length of the trial",
        "change_point": "day on which growth changes",
        "size_limit": "volume at removal",
        "cage_sd": "variation between cages",
        "response": "pattern of the models' responses",
        "start_volume": "starting volume",
        "model_sd": "variation in growth between models",
        "rate_sd": "variation in growth between mice",
        "noise_sd": "measurement error",
        "association": "link of death with size",
    },
    topics={
        "design": ("models", "mice", "arms", "subgroups"),
        "variability": ("response_sd", "response", "model_sd", "rate_sd", "noise_sd"),
    },
    assumptions=assumptions,
    implied=implied,
    idle=lambda scenario: ["change_point"] * (scenario.change_point >= scenario.length),
    unused=("design", "found_dead"),
    endpoint="size_limit",
    comparisons=comparisons,
    effect=("tgi", "doubling_ratio"),
)
