"""Forward models of cells that adapt to a drug, as `preclin.cells`.

Each function takes the cells (`Continuous` or `TwoState`), the days, and then:

schedule
    "continuous", "off", days that repeat such as "7 on 7 off", or a `Schedule`.
start
    "sensitive", "resistant", or the founders' mean phenotype (0 and 1 for those two).
founders
    A known number of cells, `Founders.seeded(cells, view_fraction)`, or `Founders(mean)` for a
    Poisson number.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from preclin.analyses.adaptation.prepare.labels import parse_schedule
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.options import DEFAULT_SEED
from preclin.models.branching import density, miscounting, simulator
from preclin.models.branching.cells import Continuous, TwoState
from preclin.models.branching.density import Population
from preclin.models.branching.distribution import Flow, Founders, probabilities
from preclin.models.branching.exact import distribution as exact_distribution
from preclin.models.branching.markers import MarkerValues
from preclin.models.branching.schedule import Schedule
from preclin.models.branching.simulator import Simulation

__all__ = [
    "Continuous",
    "Founders",
    "Population",
    "Schedule",
    "Simulation",
    "TwoState",
    "count_distribution",
    "marker_density",
    "miscounted",
    "population",
    "simulate",
    "transition",
]

Days: TypeAlias = float | Sequence[float] | Array


def simulate(
    cells: Continuous | TwoState,
    days: Days,
    schedule: str | Schedule = "continuous",
    start: str | float = "sensitive",
    *,
    founders: int | Founders,
    wells: int = 1,
    seed: int = DEFAULT_SEED,
) -> Simulation:
    """Follow every cell: each well's counts, the phenotypes, and the times of all events."""
    rng = np.random.default_rng(seed)
    first = _founders(founders).draw(rng, wells)
    return simulator.simulate(cells, *_condition(cells, start, schedule, days), first, rng)


def population(
    cells: Continuous,
    days: Days,
    schedule: str | Schedule = "continuous",
    start: str | float = "sensitive",
) -> Population:
    """The phenotype's density, the rates of division and death, and the mean growth."""
    if isinstance(cells, TwoState):
        raise InputError(
            "Two-state cells have no density. `cells.matching()` has their mean growth."
        )
    return density.population(cells, *_condition(cells, start, schedule, days))


def count_distribution(
    cells: Continuous | TwoState,
    days: Days,
    schedule: str | Schedule = "continuous",
    start: str | float = "sensitive",
    *,
    founders: int | Founders,
    most: int = 100,
    exact: bool = False,
) -> Array:
    """(days, most + 1): the probability that a well holds 0, 1, ..., `most` cells.

    Continuous cells are taken to be independent, as in the likelihood; with `exact`, relatives
    resemble each other. The two-state distribution is always exact.
    """
    if exact or isinstance(cells, TwoState):
        condition = _condition(cells, start, schedule, days)
        return exact_distribution(cells, *condition, _founders(founders), most)
    return probabilities(population(cells, days, schedule, start).flow, _founders(founders), most)[
        0
    ]


def transition(
    cells: Continuous,
    days: tuple[float, float],
    schedule: str | Schedule = "continuous",
    start: str | float = "sensitive",
    *,
    count: int,
    most: int = 100,
) -> Array:
    """The probability of 0, 1, ..., `most` cells on the second day, given `count` on the first."""
    if len(days) != 2 or days[0] > days[1]:
        raise InputError("`days` needs two days, the earlier first.")
    log_growth, births, deaths = population(cells, days, schedule, start).flow
    gained = np.diff(log_growth)
    between = (np.maximum(part[1] - part[0] * np.exp(gained), 0) for part in (births, deaths))
    return probabilities(Flow(gained, *between), _founders(count), most)[0, 0]


def miscounted(distribution: Array, share: float = 0.1, base: float = 5.0) -> Array:
    """The distribution of the recorded count, whose error has variance (share × count)² + base / 4."""
    true = np.asarray(distribution, dtype=float)
    sizes = np.array([float(share)]), np.array([float(base)])
    return miscounting.recorded(true[None], *sizes, true.shape[-1] - 1).reshape(true.shape)


def marker_density(
    cells: Continuous,
    day: float,
    schedule: str | Schedule = "continuous",
    start: str | float = "sensitive",
    *,
    values: Sequence[float] | Array,
    sd: float = 0.25,
    skewness: float = 0.0,
) -> Array:
    """The density at `values` of a marker: the phenotype, plus noise of this SD and skewness."""
    if not cells.is_steady_normal or sd <= 0 or abs(skewness) > 1:
        raise InputError(
            "A marker needs the linear velocity, an SD above 0 and a skewness within ±1."
        )
    found = population(cells, day, schedule, start)
    points = MarkerValues.of(np.array(values, dtype=float), np.hypot(found.sd[0], sd), 24, 2048)
    return points.density(*np.atleast_2d(found.mean, found.sd**2, sd, skewness))[0]


def _condition(
    cells: Continuous | TwoState, start: str | float, schedule: str | Schedule, days: Days
) -> tuple[float, Schedule, Array]:
    times = np.atleast_1d(np.asarray(days, dtype=float))
    if not times.size or not ((times >= 0) & (times <= 3650)).all():
        raise InputError("`days` needs one or more days from 0 to 3,650.")
    if isinstance(cells, TwoState):
        if np.min(cells.switching()) < 0 or not np.isfinite(cells.settled_share()).all():
            raise InputError("Switching rates cannot be negative, and must give a settled mixture.")
    elif not (cells.adaptation_speed > 0 and cells.phenotypic_noise >= 0):
        raise InputError("The adaptation speed must be above 0, and the noise 0 or more.")
    if isinstance(start, str):
        if start not in ("sensitive", "resistant"):
            raise InputError(f"`start` is 'sensitive', 'resistant' or a phenotype, not {start!r}.")
        start = float(start == "resistant")
    return float(start), parse_schedule(schedule) if isinstance(schedule, str) else schedule, times


def _founders(founders: int | Founders) -> Founders:
    given = founders if isinstance(founders, Founders) else Founders(founders, 1.0)
    if given.mean < 0 or not 0 <= given.fraction <= 1 or (given.fraction == 1 and given.mean % 1):
        raise InputError("Founders are a whole number of cells, with a view fraction from 0 to 1.")
    return given
