"""Simulated experiments: a reference beam that delivers its dose, and a test beam that may not."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from preclin.analyses.delay.options import Scenario
from preclin.analyses.delay.prepare import DelayBatch
from preclin.analyses.delay.prepare.lines import Lines
from preclin.core.arrays import Array
from preclin.models.constant_cv import Times

KINDS = ("Linac", "Laser")
POPULATION = 20_000  # mice from which the follow-up that gives the asked censoring is found
QUICKEST = 0.25  # of the mean time: a normal tail would have tumours grow sevenfold overnight


def simulate(scenario: Scenario, rng: np.random.Generator, replicates: int) -> DelayBatch:
    kind, dose, time = _uncensored(scenario, rng, replicates)
    followed = np.full(time.shape, _longest_follow_up(scenario) if scenario.censoring else np.inf)
    if scenario.censoring and scenario.censored_by == "loss":
        followed *= 1 - rng.random(time.shape)
    times = Times(np.minimum(time, followed), time <= followed)
    levels, unknown = np.r_[0, sorted(scenario.doses)], np.full(time.shape, np.nan)
    return DelayBatch(KINDS, Lines.of(kind, dose[0]), levels, dose, times, unknown)


def _uncensored(
    scenario: Scenario, rng: np.random.Generator, replicates: int
) -> tuple[Array, Array, Array]:
    prescribed = np.repeat(np.r_[0, sorted(scenario.doses)], scenario.animals)
    shape = replicates, len(prescribed)
    if scenario.dose_error is None:
        low, high = min(scenario.doses) / 3, max(scenario.doses) * 4 / 3
        delivered = rng.uniform(low, high, shape) * (prescribed > 0)
    else:
        delivered = prescribed * _around_one(scenario.dose_error / 100, "normal", rng, shape)
    kind = np.repeat([0, 1], len(prescribed))
    dose = np.hstack([np.broadcast_to(prescribed, shape), delivered])
    effective = dose * np.where(kind, scenario.factor, 1)
    mean = scenario.control_time + scenario.slope * effective * (1 + scenario.curvature * effective)
    scatter = _around_one(scenario.cv, scenario.scatter, rng, mean.shape)
    floor = QUICKEST if scenario.scatter == "normal" else 0
    return kind, dose, mean * np.maximum(scatter, floor)


def _around_one(
    cv: float, distribution: str, rng: np.random.Generator, shape: tuple[int, ...]
) -> Array:
    """Positive numbers with mean 1. A normal draw that is not positive is drawn again."""
    if distribution == "gamma":
        return rng.gamma(cv**-2, cv**2, shape)
    if distribution == "lognormal":
        variance = np.log1p(cv**2)
        return rng.lognormal(-variance / 2, np.sqrt(variance), shape)
    values = rng.normal(1, cv, shape)
    while (again := values <= 0).any():
        values[again] = rng.normal(1, cv, again.sum())
    return values


@lru_cache(maxsize=64)
def _longest_follow_up(scenario: Scenario) -> float:
    """The day on which the study ends, or by which every mouse would be lost."""
    studies = -(-POPULATION // (2 * scenario.animals * (len(scenario.doses) + 1)))
    time = _uncensored(scenario, np.random.default_rng(0), studies)[2].ravel()
    if scenario.censored_by == "study-end":
        return float(np.quantile(time, 1 - scenario.censoring))
    ends = time.mean() / scenario.censoring * np.geomspace(1, 0.01, 60)
    lost = [np.minimum(time / end, 1).mean() for end in ends]
    return float(np.interp(scenario.censoring, lost, ends))


def tabulate(batch: DelayBatch) -> Mapping[str, Array]:
    dose, kind, levels = batch.dose[0], batch.lines.kind, batch.levels
    # Doses that were spread evenly have no prescription of their own, so take the nearest.
    nearest = levels[1:][abs(dose[:, None] - levels[1:]).argmin(axis=1)]
    return {
        "animal": np.array([f"M{number + 1:03d}" for number in range(len(dose))], dtype=object),
        "group": np.array(batch.kinds, dtype=object)[kind],
        "prescribed_dose": np.where(dose > 0, nearest, 0),
        "dose": np.char.mod("%.3g", dose).astype(float),
        "time": np.char.mod("%.3g", batch.times.time[0]).astype(float),
        "event": batch.times.event[0].astype(int),
    }
