"""A study that is still running, as its file stands today."""

import numpy as np

from preclin.analyses.monitor.options import Scenario
from preclin.core.arrays import Array
from preclin.models.growth_simulator import TumourPopulation, record

ARMS = np.array(["Vehicle", "Low dose", "Middle dose", "High dose"], dtype=object)
GROWTH = np.array([[0.085], [0.07], [0.05], [0.03]])  # of log volume, per day
GAIN = np.array([[0.002], [0.001], [-0.001], [-0.006]])  # of log weight


def simulate(scenario: Scenario, rng: np.random.Generator, replicates: int) -> dict[str, Array]:
    """One study, under the standard column names: nothing plans for the monitor."""
    days = np.flatnonzero(np.isin(np.arange(scenario.today + 1) % 7, (0, 3))).astype(float)

    def draw(start: float, rate: Array, sd: float, rate_sd: float, noise: float) -> Array:
        alike = np.ones(len(ARMS))
        scatter = sd, rate_sd, 0, noise / 2, 0, noise
        mice = TumourPopulation(lambda t: np.log(start) + rate * t, *scatter, alike, 0 * alike)
        return mice.draw(rng, 1, scenario.animals, days).reshape(-1, len(days))

    volume = record(draw(200, GROWTH, 0.2, 0.012, 0.1), scenario.size_limit, 0)
    weight = draw(23, GAIN, 0.06, 0.002, 0.015)
    mouse, visit = seen = np.nonzero(np.isfinite(volume))
    removed = (volume[seen] >= scenario.size_limit) & (visit < len(days) - 1)
    return {
        "group": ARMS[mouse // scenario.animals],
        "cage": np.array([f"C{n // 4 + 1}" for n in mouse], dtype=object),
        "animal": np.array([f"M{n + 1:02}" for n in mouse], dtype=object),
        "day": days[visit],
        "volume": volume[seen].round(),
        "body_weight": weight[seen].round(1),
        "fate": np.where(removed, "tumor_burden", "").astype(object),
    }
