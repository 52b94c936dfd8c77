"""What the planner needs to know of a competition assay."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import special

from preclin.analyses.competition.estimate.comparisons import paired_t_tests
from preclin.analyses.competition.estimate.growth_models import growth_model
from preclin.analyses.competition.estimate.log_odds import log_odds_test
from preclin.analyses.competition.estimate.slope import slope_decides, slope_test
from preclin.analyses.competition.options import Options, Scenario, Threshold
from preclin.analyses.competition.prepare import prepare
from preclin.analyses.competition.prepare.batch import CompetitionBatch
from preclin.analyses.competition.simulate import batch_of, final_shares, sacrifice_days, simulate
from preclin.core.analysis import Method, Outcome, Planning
from preclin.core.arrays import Array
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.inference.estimates import Estimates
from preclin.models.populations import DIFFERENCE
from preclin.presentation.wording import count, listed, number, percent

RULES: dict[str, Threshold] = {"": "calibrated", "cantelli": "cantelli", "chi_square": "chi-square"}
VISITS = {"t_test_first": 0, "t_test": -2, "t_test_pooled": -1}
METHODS = (
    Method(
        "log_odds",
        "A two-sided test of the change in the edited cells' log odds",
        "The log-odds test",
    ),
    Method(
        "log_odds_slope",
        "The slope of the log odds, which tells slower growth from poorer engraftment",
        "The log odds' slope",
    ),
    Method("exponential", "The exponential model with the F threshold", "The exponential model"),
    Method("logistic", "The logistic model with the tube threshold", "The logistic model"),
    Method(
        "exponential_cantelli",
        "The exponential model with the Cantelli threshold, as published",
        "The published model",
    ),
    Method(
        "exponential_chi_square",
        "The exponential model with the chi-square threshold",
        "The chi-square threshold",
    ),
    Method("t_test", "A paired t-test of the mice of the last day", "A t-test on the last day"),
    Method("t_test_pooled", "A paired t-test of all mice", "A t-test of all mice"),
)


def assess(
    scenario: Scenario, rng: np.random.Generator, replicates: int, methods: Sequence[str]
) -> Mapping[str, Outcome]:
    """Besides `METHODS`, it knows `t_test_first` and the logistic model with other thresholds."""
    scenario = replace(scenario, experiments=1)
    batch, ideal = simulate(scenario, rng, replicates).batch, _without_noise(scenario)
    fitted = cache(lambda name: growth_model(name, batch, Options()))

    def outcome(method: str) -> Outcome:
        name, _, rule = method.partition("_")
        if method == "log_odds":
            return _verdict(batch, ideal)
        if method == "log_odds_slope":
            slope = _outcome(slope_test(batch)[0], slope_test(ideal)[0].estimate)
            return replace(slope, failed=np.zeros(replicates, bool))  # one day has no such test
        if method in VISITS:
            found, truth = (paired_t_tests(own)[VISITS[method]] for own in (batch, ideal))
            return _outcome(found, truth.estimate)
        if name == "logistic" and batch.injected is None:
            return _outcome(Estimates.of(np.full(replicates, np.nan)), scenario.difference)
        model = replace(fitted(name), rule=RULES[rule])
        if name == "logistic":
            # The test alone: the difference is seldom identified, and its profile is slow.
            found = Estimates.of(np.nan, p=model.null.p(model.null_statistic()))
            return _outcome(found, scenario.difference, ~model.converged)
        average = growth_model(name, ideal, Options()).x[DIFFERENCE] if scenario.difference else 0
        return _outcome(model.test()[0], average, ~model.converged)

    return {method: outcome(method) for method in methods}


def _verdict(batch: CompetitionBatch, ideal: CompetitionBatch) -> Outcome:
    """The default's verdict row. Its power is that of finding a change, whatever the cause."""
    loss, (slope, levelled) = log_odds_test(batch), slope_test(batch)
    loss, slope = (replace(test, p_adjusted=test.p) for test in (loss, slope))
    by_slope = slope_decides(loss, slope, levelled, batch.serial)[1]
    found = Estimates(*np.where(by_slope, *([*vars(test).values()] for test in (slope, loss))))
    truths = slope_test(ideal)[0].estimate, log_odds_test(ideal).estimate
    return _outcome(found, np.where(by_slope, *truths))


def _without_noise(scenario: Scenario) -> CompetitionBatch:
    """Where growth stops early, a method's truth is the average that it would find without noise."""
    effect = np.full((1, scenario.animals), scenario.difference)
    steady = replace(scenario, process="deterministic")
    after = final_shares(steady, effect, 0 * effect, np.random.default_rng(0))
    return batch_of(scenario, np.full_like(after, scenario.input_share), after)


def _outcome(test: Estimates, truth: Array | float, failed: Array | bool = False) -> Outcome:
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
    dataset: Dataset, scenario: Scenario, options: Options, stated: Collection[str] = ()
) -> tuple[Scenario, Scenario, Scenario]:
    """All scatter among mice of one experiment and day is counted as noise in the readings."""
    study = prepare(dataset, options)
    batches = [(assays, batch) for assays, batch in study.batches if not assays[0].guide]
    squares, df = 0.0, 0.0
    for _, batch in batches:
        test = paired_t_tests(batch)[:-1]
        # The error of an input that two mice share is no part of their difference.
        squares += np.nansum(test.se**2 * test.df * (test.df + 1) / (2 - batch.sharing))
        df += np.nansum(test.df)
    if not squares:
        raise InputError(
            f"{dataset.name} shows no scatter. A pilot needs two mice of one experiment that were "
            "killed on the same day."
        )
    sds = np.sqrt(squares / np.array([df, *special.chdtri(df, [0.1, 0.9])])).clip(1e-4, 0.5)
    best, low, high = (replace(scenario, noise_sd=sd) for sd in sds.tolist())
    return best, low, high


def describe(scenario: Scenario) -> str:
    effect = scenario.difference
    change = f"{number(abs(effect))} per day {'slower' if effect >= 0 else 'faster'}"
    mixes = (
        f" The mice share {count(scenario.mixes, 'reading')} of the input."
        if scenario.mixes
        else ""
    )
    return (
        f"Each of {scenario.animals} mice receives edited and control cells "
        f"({percent(scenario.input_share)} edited), whose shares are read at injection and at sacrifice "
        f"({_schedule(scenario)}) with an SD of {number(100 * scenario.noise_sd, 2)} percentage "
        f"points.{mixes} The effect to be found is that edited cells grow {change} than the controls' "
        f"{number(scenario.growth_rate)} per day{', until the marrow is full' * scenario.saturation}."
    )


def assumptions(scenario: Scenario) -> str:
    """The defaults have mice that do not differ at all, which a committee must be told."""
    homing, rate = map(number, (scenario.homing_sd, scenario.rate_sd))
    if not (scenario.homing_sd or scenario.rate_sd):
        return "We assumed that mice differ in neither engraftment nor effect."
    return (
        f"Between mice, engraftment has an SD of {homing} in log odds, and the effect {rate} a day."
    )


def idle(scenario: Scenario) -> list[str]:
    unused = ["guides"] * (scenario.guides == 1)
    unused += ["process", "death_rate"] * (scenario.process == "deterministic")
    return unused + ["input_cells", "capacity"] * (not scenario.saturation)


PLANNING = Planning(
    assess=assess,
    methods=METHODS,
    simple=("t_test", "t_test_pooled"),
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
    paper="Wäsche et al.",
    from_paper=(
        *("animals", "days", "effect", "noise_sd", "input_share", "growth_rate", "death_rate"),
        *("input_cells", "capacity", "saturation"),
    ),
    labels={
        "animals": "number of mice",
        "days": "days of sacrifice",
        "effect": "difference in growth rate",
        "doubling_ratio": "ratio of doubling times",
        "noise_sd": "measurement error",
        "input_share": "edited share at injection",
        "homing_sd": "variation in engraftment",
        "rate_sd": "variation in the effect",
        "input_cells": "number of edited cells injected",
        "capacity": "capacity of the marrow",
        "saturation": "end of growth in a full marrow",
        "process": "way in which growth is simulated",
        "guides": "number of guides",
        "mixes": "number of mixes",
    },
    topics={
        "design": ("animals", "days", "input_share"),
        "cells' growth": ("growth_rate", "death_rate", "input_cells", "capacity", "saturation"),
    },
    assumptions=assumptions,
    idle=idle,
    unplannable={"process": ("gillespie",)},  # it needs a marrow of a few thousand cells
    implied=lambda scenario: {"effect": scenario.difference},
    unused=("experiments",),
    comparisons=lambda _: ["Control less edited growth rate, per day (for t-tests, share lost)"],
    effect=("effect", "doubling_ratio"),
)
