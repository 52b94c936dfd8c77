"""Every parameter of a growth model with its confidence set, and the bootstrap's check of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from preclin.analyses.competition.estimate.growth_models import ProfiledFit
from preclin.analyses.competition.options import Threshold
from preclin.core.arrays import Array
from preclin.inference.bootstrap import PPPlots
from preclin.inference.contrasts import ALPHA
from preclin.inference.profile import Profiles
from preclin.models.population_fit import fit
from preclin.models.populations import DIFFERENCE, NOISE, RATE, STARTS

MOST_STARTS = 40  # each start's profile refits all the others
LARGEST_LOG = 60.0  # of a ratio of cells; a start that no reading bounds can run further
RULES: tuple[Threshold, ...] = ("chi-square", "cantelli", "calibrated")
QUANTITIES = {
    DIFFERENCE: ("growth_difference", "Growth difference", "per day"),
    RATE: ("edited_growth_rate", "Edited cells' growth rate", "per day"),
    NOISE: ("noise_sd", "SD of a reading", ""),
    STARTS: ("start_ratio", "Control to edited at the start", ""),
}


class Parameter(NamedTuple):
    """One profile. `animal` names the mouse of a start that is its own."""

    experiment: str
    model: str
    row: int
    animal: str
    profiles: Profiles
    problem: int

    @property
    def kind(self) -> int:
        return min(self.row, STARTS)

    def natural(self, values: Array | Sequence[float]) -> Array:
        """Values as they are reported: the noise as an SD, and a start as a ratio of cells."""
        values = np.asarray(values)
        if self.row < NOISE:
            return values
        logs = np.where(np.isinf(values), values, values.clip(-LARGEST_LOG, LARGEST_LOG))
        return np.exp(logs if self.row == NOISE else -logs)

    @property
    def estimate(self) -> float:
        return float(self.natural(self.profiles.estimate[self.problem]))

    @property
    def verdict(self) -> str:
        return self.profiles.verdict(self.problem)

    @property
    def pieces(self) -> list[list[float]]:
        return sorted(sorted(self.natural(p).tolist()) for p in self.profiles.pieces(self.problem))


def profiled_rows(model: ProfiledFit, most_starts: int = MOST_STARTS) -> list[int]:
    return [row for row in model.rows() if row < STARTS or model.model.starts <= most_starts]


@dataclass(frozen=True)
class Bootstrap:
    """A bootstrap of one fit. `coverage` is of the growth difference, for each of `RULES`."""

    rows: list[int]
    plots: PPPlots
    coverage: list[float]


def bootstrap(model: ProfiledFit, simulations: int, rng: np.random.Generator) -> Bootstrap:
    """Simulate from the fit of one assay, refit, and hold each parameter at its true value."""
    truth, rows = model.take(np.zeros(simulations, int)), profiled_rows(model)
    refits = fit(truth.model.draw(truth.x, rng))
    row, problem = np.repeat(rows, simulations), np.tile(np.arange(simulations), len(rows))
    statistics = refits.statistic(row, truth.x[row, problem], problem).reshape(len(rows), -1)
    p = (replace(model, rule=rule).null.p(statistics[0]) for rule in RULES)
    return Bootstrap(rows, PPPlots.of(statistics), [(own >= ALPHA).mean() for own in p])
