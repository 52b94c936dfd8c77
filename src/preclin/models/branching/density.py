"""The phenotype's density under any velocity, by solving its partial differential equation."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from preclin.core.arrays import Array
from preclin.models.branching.cells import Continuous
from preclin.models.branching.distribution import Flow
from preclin.models.branching.gaussian import time_course
from preclin.models.branching.schedule import Schedule

POINTS = 128
GRID = np.linspace(-12, 12, POINTS, endpoint=False)  # in SDs from the mean
SPACING = GRID[1] - GRID[0]
STANDARD_NORMAL = np.exp(-(GRID**2) / 2) / np.sqrt(2 * np.pi)
_WAVES = 2j * np.pi * np.fft.rfftfreq(POINTS, SPACING)
_REFINE = 32  # the division rate has a kink, so it is averaged on a finer grid
_FINE = np.linspace(-12, 12, POINTS * _REFINE, endpoint=False)
_TAPER = 1 / (1 + (GRID / 10) ** 60)  # stills the flux where the periodic grid joins its ends


@dataclass(frozen=True)
class Population:
    """The expected population on some days. Every array leads with the day."""

    mean: Array  # of the phenotype
    sd: Array
    shape: Array  # (days, POINTS) the density of (phenotype - mean) / sd on GRID
    divisions: Array  # per cell and day
    deaths: Array
    flow: Flow  # since day 0

    @property
    def growth(self) -> Array:
        """The mean count for each founder."""
        return np.exp(self.flow.log_growth)

    @property
    def phenotype(self) -> Array:
        """(days, points): where `density` is given."""
        return self.mean[:, None] + self.sd[:, None] * GRID

    @property
    def density(self) -> Array:
        if not self.sd.all():
            raise ValueError("Cells that are all alike have no density. Their phenotype is `mean`.")
        return self.shape / self.sd[:, None]


def population(cells: Continuous, start: float, schedule: Schedule, days: Array) -> Population:
    """In closed form if the phenotype stays normal."""
    if not cells.is_steady_normal:
        return solve(cells, start, schedule, days)
    mean, divisions, deaths, flow = time_course(cells, start, schedule, days)
    sd, shape = np.full(len(days), cells.start_sd), np.tile(STANDARD_NORMAL, (len(days), 1))
    return Population(mean[0], sd, shape, divisions[0], deaths[0], Flow(*np.array(flow)[:, 0]))


def solve(cells: Continuous, start: float, schedule: Schedule, days: Array) -> Population:
    """u_t + (v u)_x = noise^2 u_xx / 2 + rate u, in a frame that keeps the mean at 0 and SD at 1.

    There the density changes slowly and stays smooth, and derivatives come from its spectrum.
    """
    from scipy.integrate import solve_ivp

    knots, drugs = schedule.cut(days, longest=np.inf)
    first_sd = max(cells.start_sd, cells.phenotypic_noise * 1e-4)
    states = [np.concatenate([[start, first_sd**2, 0, 0, 0], STANDARD_NORMAL])]
    for span, drug in zip(pairwise(knots), drugs, strict=True):
        budget = iter(range(200_000))
        solved = solve_ivp(
            _change, span, states[-1], "LSODA", args=(cells, drug, budget), rtol=1e-10, atol=1e-12
        )
        if not solved.success or not np.isfinite(solved.y[:, -1]).all():
            raise ValueError(_UNSOLVED)
        states.append(solved.y[:, -1])
    place = np.searchsorted(knots, days)
    found = np.array(states)[place]
    before = np.concatenate([schedule.drug(np.zeros(1)), drugs])[place]
    rates = [_event_rates(state, cells, drug) for state, drug in zip(found, before, strict=True)]
    mean, variance, *flow = found[:, :5].T
    divisions, deaths = np.transpose(rates)
    return Population(mean, np.sqrt(variance), found[:, 5:], divisions, deaths, Flow(*flow))


_UNSOLVED = (
    "The phenotype's density could not be followed: the velocity must be smooth, and must not "
    "send cells to infinity. The simulator takes any velocity."
)


def _event_rates(state: Array, cells: Continuous, drug: int) -> tuple[float, float]:
    shape = np.fft.irfft(np.fft.rfft(state[5:]), len(_FINE))
    rate = cells.rate(state[0] + np.sqrt(abs(state[1])) * _FINE, drug)
    return SPACING * np.maximum(rate, 0) @ shape, SPACING * np.maximum(-rate, 0) @ shape


def _change(_: float, state: Array, cells: Continuous, drug: int, budget: Iterator[int]) -> Array:
    if next(budget, None) is None:
        raise ValueError(_UNSOLVED)
    (mean, variance, _, births, deaths), shape = state[:5], state[5:]
    sd, mass = np.sqrt(abs(variance)), shape / shape.sum()
    velocity, rate = cells.drift(mean + sd * GRID, drug), cells.rate(mean + sd * GRID, drug)
    net = mass @ rate
    selected = mass * (rate - net)
    shift = mass @ velocity + sd * selected @ GRID
    widening = 2 * sd * (mass * GRID) @ (velocity - shift) + variance * selected @ GRID**2
    widening += cells.phenotypic_noise**2
    reshaping = np.zeros(POINTS)
    if variance:
        carried = ((velocity - shift) / sd - GRID * widening / (2 * variance)) * _TAPER * shape
        diffusion = cells.phenotypic_noise**2 / (2 * variance)
        spectrum = _WAVES * (diffusion * _WAVES * np.fft.rfft(shape) - np.fft.rfft(carried))
        reshaping = np.fft.irfft(spectrum) + (rate - net) * shape
    divide, die = _event_rates(state, cells, drug)
    totals = [shift, widening, net, divide + net * births, die + net * deaths]
    return np.concatenate([totals, reshaping])
