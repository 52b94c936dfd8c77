"""Assays drawn from a scenario."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from preclin.analyses.competition.options import Scenario
from preclin.analyses.competition.prepare.batch import (
    LEAST_MICE_LOGISTIC,
    CompetitionBatch,
    usual_background,
)
from preclin.core.arrays import Array
from preclin.models.birth_death import BirthDeath
from preclin.models.clock import clock
from preclin.models.populations import expit


class SimulatedAssays(NamedTuple):
    batch: CompetitionBatch
    scenario: Scenario


def sacrifice_days(scenario: Scenario) -> Array:
    """Mice that do not divide evenly go to the later days."""
    days, mice = np.sort(scenario.days)[::-1], scenario.animals
    return days[np.arange(mice) * len(days) // mice][::-1].astype(float)


def final_shares(
    scenario: Scenario, effect: Array, homing: Array, rng: np.random.Generator
) -> Array:
    """The true edited share of each mouse at sacrifice. Arrays are (assays, mice)."""
    day = np.broadcast_to(sacrifice_days(scenario), effect.shape)
    start = np.log(scenario.input_share / (1 - scenario.input_share)) + homing
    if not scenario.saturation:
        return expit(start - effect * day)
    cells = scenario.input_cells / scenario.input_share * expit(np.stack([start, -start]))
    rates = np.stack([scenario.growth_rate - effect, np.full(effect.shape, scenario.growth_rate)])
    if scenario.process == "deterministic":
        tau = clock(day, list(np.log(cells / scenario.capacity)), list(rates))
        return expit(start - effect * tau)
    rates = rates.reshape(2, -1)
    birth = np.maximum(scenario.growth_rate + scenario.death_rate, rates)
    process = BirthDeath(birth, birth - rates, scenario.capacity)
    grow = process.gillespie if scenario.process == "gillespie" else process.tau_leaping
    edited, control = grow(cells.reshape(2, -1).round(), day.ravel(), rng)
    return (edited / np.maximum(edited + control, 1)).reshape(day.shape)


def batch_of(scenario: Scenario, before: Array, after: Array) -> CompetitionBatch:
    day = np.broadcast_to(sacrifice_days(scenario), after.shape)
    guide = np.broadcast_to(np.arange(scenario.animals) % scenario.guides, after.shape)
    injected = np.full(after.shape, scenario.input_cells / scenario.capacity)
    logistic, mix = day.shape[1] >= LEAST_MICE_LOGISTIC, None
    if scenario.mixes:
        mix = np.broadcast_to(np.arange(scenario.animals) % scenario.mixes, after.shape)
        before = before[:, mix[0]]
    readings = before, day[..., None], after[..., None], usual_background(before.mean(axis=1))
    return CompetitionBatch(*readings, guide, injected if logistic else None, mix=mix)


def simulate(scenario: Scenario, rng: np.random.Generator, replicates: int) -> SimulatedAssays:
    """One batch: the first replicate's experiments, then the second's, and so on."""
    strength = np.tile(np.linspace(1, 0, scenario.experiments), replicates)[:, None]
    mouse, homing, *noise = rng.standard_normal((4, len(strength), scenario.animals))
    effect = scenario.difference * strength + scenario.rate_sd * mouse
    after = final_shares(scenario, effect, scenario.homing_sd * homing, rng)
    true = np.stack([np.full_like(after, scenario.input_share), after])
    read = (true + scenario.noise_sd * np.array(noise)).clip(0, 1)
    return SimulatedAssays(batch_of(scenario, *read), scenario)


def tabulate(study: SimulatedAssays) -> Mapping[str, Array]:
    batch, scenario = study
    experiment, mouse, when = np.indices((scenario.experiments, scenario.animals, 2)).reshape(3, -1)

    def names(prefix: str, codes: Array) -> Array:
        width = len(str(codes.max() + 1))
        return np.array([f"{prefix}{code + 1:0{width}}" for code in codes.tolist()], dtype=object)

    columns = {}
    if scenario.experiments > 1:
        columns["experiment"] = names("Gene ", experiment)
    if scenario.guides > 1:
        columns["guide"] = names("sg", batch.guide[experiment, mouse])
    columns["animal"] = names("M", experiment * scenario.animals + mouse)
    columns["day"] = batch.day[experiment, mouse] * when
    columns["share"] = np.stack([batch.before, batch.after])[when, experiment, mouse].round(4)
    if scenario.saturation:
        columns["input_cells"] = np.full(len(when), scenario.input_cells)
        columns["capacity"] = np.full(len(when), scenario.capacity)
    return columns
