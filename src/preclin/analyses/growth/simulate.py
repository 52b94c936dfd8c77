"""A scenario as a population of tumours, and studies drawn from it."""

from collections.abc import Mapping

import numpy as np

from preclin.analyses.growth.options import Scenario
from preclin.analyses.growth.prepare import GrowthBatch
from preclin.core.arrays import Array
from preclin.models.growth_simulator import TumourPopulation, record
from preclin.tumours.cages import cage_names, deal_cages

DEFAULT_TGI = 50.0
SLOWING_DAYS = 14.0
DIP_DAYS = 9.0


def visit_days(scenario: Scenario) -> Array:
    return np.floor(np.linspace(0, scenario.length, scenario.visits) + 1e-9)


def effect(scenario: Scenario) -> tuple[float, float]:
    """A day, and how much lower the strongest arm's log volume is than the control's then."""
    day = scenario.tgi_day or scenario.length
    if scenario.doubling_ratio is not None:
        return day, float(_growth(scenario, np.array(day))) * (1 - 1 / scenario.doubling_ratio)
    return day, -np.log1p(-(DEFAULT_TGI if scenario.tgi is None else scenario.tgi) / 100)


def _growth(scenario: Scenario, days: Array) -> Array:
    """The control's log fold change. Slowing growth has the same average over four weeks."""
    rate = np.log(2) / scenario.doubling_time
    if scenario.shape == "slowing":
        return rate * 28 * np.expm1(-days / SLOWING_DAYS) / np.expm1(-28 / SLOWING_DAYS)
    return rate * days


def _response(scenario: Scenario, days: Array) -> Array:
    """How the effect builds up: in step with growth, all in the first two weeks, or late."""
    if scenario.shape == "late":
        return np.maximum(days - (scenario.tgi_day or scenario.length) / 2, 0)
    if scenario.shape == "dip":
        return -np.expm1(-((days / DIP_DAYS) ** 2))
    return _growth(scenario, days)


def population(scenario: Scenario) -> TumourPopulation:
    # The strongest arm comes first after the control, as the one that a study is sized for.
    strength = np.append(0, np.linspace(1, 0, scenario.arms)[:-1])
    day, gap = effect(scenario)
    gaps = strength[:, None] * gap / _response(scenario, np.array(day))

    def mean(days: Array) -> Array:
        untreated = np.log(scenario.start_volume) + _growth(scenario, days)
        return untreated - gaps * _response(scenario, days)

    return TumourPopulation(
        mean,
        scenario.baseline_sd,
        scenario.rate_sd,
        scenario.baseline_correlation,
        scenario.walk_sd,
        scenario.wander_sd,
        spread=scenario.spread**strength,
        noise_sd=scenario.noise_sd,
        cured=np.full(scenario.arms, scenario.cures),
    )


def simulate(scenario: Scenario, rng: np.random.Generator, replicates: int) -> GrowthBatch:
    days = visit_days(scenario)
    grown = population(scenario).draw(rng, replicates, scenario.animals, days)
    cage = None
    if scenario.mice_per_cage:
        within = deal_cages(scenario.animals, scenario.mice_per_cage)
        cage = within + (within[-1] + 1) * np.arange(scenario.arms)[:, None]
        rates = rng.normal(0, scenario.cage_sd, (replicates, cage.max() + 1))
        grown *= np.exp(rates[:, cage, None] * days)
    volume = record(grown, scenario.size_limit, scenario.limit)[:, :, :, None]
    doses = [f"Drug {10 * dose} mg/kg" for dose in range(scenario.arms - 1, 0, -1)]
    day = np.where(np.isfinite(volume), days, np.nan)
    return GrowthBatch(("Vehicle", *doses), 0, day, volume, cage=cage)


def tabulate(study: GrowthBatch) -> Mapping[str, Array]:
    day, volume = study.day[0, :, :, 0], study.volume[0, :, :, 0]
    arm, mouse, _ = seen = np.nonzero(np.isfinite(volume))
    early = np.isnan(volume[..., -1])[arm, mouse]
    cages = {} if study.cage is None else {"cage": cage_names(study.cage[arm, mouse])}
    return {
        "group": np.array(study.arms, dtype=object)[arm],
        "animal": np.array([f"M{n + 1:02}" for n in arm * volume.shape[1] + mouse], dtype=object),
        "day": day[seen],
        "volume": np.array([float(f"{value:.4g}") for value in volume[seen]]),
        "fate": np.where(early, "tumor_burden", "end_of_study").astype(object),
        **cages,
    }
