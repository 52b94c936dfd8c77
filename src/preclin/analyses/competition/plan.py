"""What the planner needs to know of a competition assay."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from preclin.analyses.competition.assays import Study, Test
from preclin.analyses.competition.estimate import Estimates, estimate
from preclin.analyses.competition.options import Options, Scenario, Threshold
from preclin.analyses.competition.simulate import assays, final_shares, sacrifice_days, simulate
from preclin.analyses.competition.study import prepare
from preclin.analyses.competition.thresholds import reference
from preclin.core.analysis import Method, Outcome, Planning
from preclin.core.arrays import Array
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.models.populations import DIFFERENCE
from preclin.presentation.wording import count, listed, number

RULES: dict[str, Threshold] = {"": "calibrated", "cantelli": "cantelli", "chi_square": "chi-square"}
METHODS = (
    Method("log_odds", "The log-odds test, preclin's default"),
    Method("exponential", "The exponential model with the F threshold"),
    Method("logistic", "The logistic model with the tube threshold"),
    Method(
        "exponential_cantelli", "The exponential model with the Cantelli threshold, as published"
    ),
    Method("exponential_chi_square", "The exponential model with the chi-square threshold"),
    Method("t_test", "A paired t-test of the mice of the last day"),
    Method("t_test_pooled", "A paired t-test of all mice"),
)


def assess(
    scenario: Scenario, rng: np.random.Generator, replicates: int, methods: Sequence[str]
) -> Mapping[str, Outcome]:
    """Besides `METHODS`, it knows `t_test_first` and the logistic model with other thresholds."""
    scenario = replace(scenario, experiments=1)
    [found] = estimate(simulate(scenario, rng, replicates), Options())
    [ideal] = estimate(_without_noise(scenario), Options())
    return {method: _outcome(method, scenario, found, ideal) for method in methods}


def _without_noise(scenario: Scenario) -> Study:
    """Where growth stops early, a method's truth is the average that it would find without noise."""
    effect = np.full((1, scenario.animals), scenario.difference)
    steady = replace(scenario, process="deterministic")
    after = final_shares(steady, effect, 0 * effect, np.random.default_rng(0))
    return Study((assays(scenario, np.full_like(after, scenario.input_share), after),))


def _outcome(method: str, scenario: Scenario, found: Estimates, ideal: Estimates) -> Outcome:
    model, _, rule = method.partition("_")
    if model == "logistic":
        return _logistic(found, RULES[rule], scenario.difference)
    if model == "exponential":
        fitted = replace(found.exponential, rule=RULES[rule])
        truth = ideal.exponential.fit.x[DIFFERENCE] if scenario.difference else 0.0
        return _of(fitted.test, truth, ~fitted.fit.converged)
    if method == "log_odds":
        return _of(found.log_odds, ideal.log_odds.estimate)
    test, truth = (_t_test(method, estimates) for estimates in (found, ideal))
    return _of(test, truth.estimate)


def _t_test(method: str, estimates: Estimates) -> Test:
    if method == "t_test_pooled":
        return estimates.pooled
    visit = 0 if method == "t_test_first" else -1
    return Test(*(values[visit] for values in vars(estimates.by_visit).values()))


def _logistic(found: Estimates, rule: Threshold, truth: float) -> Outcome:
    """The test alone: the difference is seldom identified, and its profile is slow."""
    blank = np.full(len(found.assays.day), np.nan)
    if found.assays.injected is None:
        return _of(Test(*[blank] * 6), truth)
    fit = found.logistic.fit
    p = reference(fit.model, rule).p(found.logistic.statistic)
    return _of(Test(blank, blank, blank, blank, blank, p), truth, ~fit.converged)


def _of(test: Test, truth: Array | float, failed: Array | bool = False) -> Outcome:
    columns = np.broadcast_arrays(truth, test.estimate, test.lower, test.upper, test.p)
    truth, value, lower, upper, p = (column[:, None] for column in columns)
    return Outcome(truth, value, lower, upper, p, np.isnan(test.p) | failed)


def designs(scenario: Scenario) -> Mapping[str, Scenario]:
    first, last = min(scenario.days), max(scenario.days)
    early = first if first < last else max(round(last / 3), 0.1)
    middle = max(round((early + last) / 2), 0.1)
    choices = [(last,), (early, last), (early, last, last, last), (middle,), (early,)]
    schedules = (replace(scenario, days=days) for days in choices)
    return {_schedule(design).capitalize(): design for design in schedules}


def _schedule(scenario: Scenario) -> str:
    days, mice = np.unique(sacrifice_days(scenario), return_counts=True)
    if len(days) == 1:
        return f"all on day {days[0]:g}"
    return listed(f"{n} on day {day:g}" for n, day in zip(mice, days, strict=True))


def from_pilot(
    dataset: Dataset, scenario: Scenario, options: Options
) -> tuple[Scenario, Scenario, Scenario]:
    """All scatter among mice of one experiment and day is counted as noise in the readings."""
    screen = prepare(dataset, replace(options, model="exponential"))
    estimates, squares, df = estimate(screen, options), 0.0, 0.0
    experiments = [unit for unit in screen.units if not unit.guide]
    for batch in {unit.batch for unit in experiments}:
        test = estimates[batch].by_visit
        # The error of an input that two mice share is no part of their difference.
        readings = 2 - screen.batches[batch].sharing
        squares += np.nansum(test.se**2 * test.df * (test.df + 1) / readings)
        df += np.nansum(test.df)
    if not squares:
        raise InputError(
            f"{dataset.name} shows no scatter. A pilot needs two mice of one experiment that were "
            "killed on the same day."
        )
    largest, mice = max(experiments, key=lambda unit: len(unit.mice)), screen.mice
    visit = screen.batches[largest.batch].visit[largest.index]
    days = np.bincount(visit, mice.day[largest.mice]) / np.bincount(visit)
    sizes = {"input_cells": mice.input_cells, "capacity": mice.capacity}
    known: dict[str, Any] = {
        k: float(np.nanmedian(v)) for k, v in sizes.items() if not np.isnan(v).all()
    }
    if (assays := screen.batches[largest.batch]).sharing[largest.index]:
        known["mixes"] = len(set(assays.before[largest.index]))
    share = float(np.median(mice.before).clip(0.001, 0.999))
    scenario = replace(scenario, days=tuple(days.round(1).tolist()), input_share=share, **known)
    variances = squares / np.array([df, *special.chdtri(df, [0.1, 0.9])])
    best, low, high = (
        replace(scenario, noise_sd=float(sd)) for sd in np.sqrt(variances).clip(1e-4, 0.5)
    )
    return best, low, high


def describe(scenario: Scenario) -> str:
    effect = scenario.difference
    change = f"{number(abs(effect))} per day {'slower' if effect >= 0 else 'faster'}"
    mixes = ""
    if scenario.mixes:
        mixes = f" The mice share {count(scenario.mixes, 'reading')} of the input."
    return (
        f"Each of {scenario.animals} mice receives edited and control cells "
        f"({scenario.input_share:.0%} edited), whose shares are read at injection and at sacrifice "
        f"({_schedule(scenario)}) with an SD of {number(100 * scenario.noise_sd, 2)} percentage "
        f"points. The edited cells grow {change} than the controls' {number(scenario.growth_rate)} "
        f"per day{', until the marrow is full' * scenario.saturation}.{mixes}"
    )


PLANNING = Planning(
    assess=assess,
    methods=METHODS,
    customary="t_test",
    size="animals",
    sizes=range(2, 201),
    unit="mice",
    total=lambda scenario: scenario.animals,
    without_effect=lambda scenario: replace(scenario, effect=0.0, doubling_ratio=None),
    designs=designs,
    from_pilot=from_pilot,
    describe=describe,
    replicates=2000,
    batch=500,
    published="exponential_cantelli",
    paper="Wäsche and colleagues",
    comparisons=lambda _: ["Control less edited growth rate, per day"],
    effect=("effect", "doubling_ratio"),
)
