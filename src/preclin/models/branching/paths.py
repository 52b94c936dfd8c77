"""Cells that are all alike, whose one phenotype follows a polynomial velocity."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from preclin.core.arrays import Array
from preclin.models.branching.cells import NetRates, TwoState
from preclin.models.branching.distribution import Flow
from preclin.models.branching.schedule import Course
from preclin.numerics.compiled import compiled

STEP = 0.05  # days


@dataclass(frozen=True)
class Paths:
    """The phenotype at the end of each stretch (sets, conditions, stretches), and the flow."""

    phenotype: Array
    flow: Flow


def general_velocity(coefficients: Array) -> Array:
    """(sets, drug, 5) terms for `follow`, from (sets, 4) coefficients a, b, c and d.

    On drug, v = a sign(1 - x) + (1 - x)(b + c x + d x^2). Off drug it is the mirror image.
    """
    a, b, c, d = coefficients.T
    on = [a, b, c - b, d - c, -d]
    off = [a, 0 * a, -(b + c + d), c + 2 * d, -d]
    return np.array([off, on]).transpose(2, 0, 1)


def follow(
    rates: NetRates, terms: Array, start: Array, course: Course, step: float = STEP
) -> Paths:
    """Solve x' = t0 sign(drug - x) + t1 + t2 x + t3 x^2 + t4 x^3 for (sets, drug, 5) terms t.

    A path that diverges gives NaN.
    """
    shape = len(terms), len(course.start)
    intercept, slope = (np.broadcast_to(part, (len(terms), 2)).copy() for part in rates.line())
    start = np.broadcast_to(start, shape).copy()
    arrays = np.ascontiguousarray(terms), intercept, slope, start, course.length, course.drug
    phenotype, log_growth = _follow(*arrays, step)
    with np.errstate(all="ignore"):
        return Paths(phenotype, Flow.one_way(log_growth))


def matching_paths(cells: TwoState, course: Course, step: float = STEP) -> Paths:
    """Cells that all have the two-state model's mean resistant share as their phenotype."""
    terms = np.pad(cells.share_polynomial().reshape(-1, 2, 3), ((0, 0), (0, 0), (1, 1)))
    return follow(cells, terms, cells.founder_share(course.start), course, step)


@compiled(error_model="numpy")
def _follow(
    terms: Array,
    intercept: Array,
    slope: Array,
    start: Array,
    length: Array,
    drug: Array,
    step: float,
) -> Any:
    """A path is monotone on a stretch, so its rate changes sign at most once: two pieces."""
    phenotype = np.empty((len(terms), *length.shape))
    log_growth = np.zeros((len(terms), *length.shape, 2))
    for s, condition in np.ndindex(start.shape):
        x: float = start[s, condition].item()
        for stretch in range(length.shape[1]):
            on, days = drug[condition, stretch], length[condition, stretch]
            a, b = intercept[s, on], slope[s, on]
            push, t1, t2, t3, t4 = terms[s, on]
            cubic = (t1 + push * np.sign(on - x), t2, t3, t4)
            first, total, before, turned = a + b * x, 0.0, 0.0, False
            steps = max(math.ceil(days / step - 1e-9), 1)
            for done in range(steps):
                h, rest = days / steps, 0.0
                new, area = _runge_kutta(x, h, cubic)
                if new == x or (push != 0 and (new - on) * (x - on) <= 0):  # at rest, or arrives
                    h = 0.0 if new == x else h * (on - x) / (new - x)
                    new, area = (x if new == x else float(on)), _runge_kutta(x, h, cubic)[1]
                    rest = days * (1 - done / steps) - h
                if not turned and first * (a + b * new) < 0:
                    part = h * (a + b * x) / (b * (x - new))
                    before, turned = total + a * part + b * _runge_kutta(x, part, cubic)[1], True
                total += a * h + b * area + (a + b * new) * rest
                x = new if abs(new) < 100 else np.nan
                if rest or math.isnan(x):
                    break
            phenotype[s, condition, stretch] = x
            log_growth[s, condition, stretch, 0] = before
            log_growth[s, condition, stretch, 1] = total - before + 0 * x
    return phenotype, log_growth


@compiled(inline="always")
def _runge_kutta(x: float, h: float, cubic: Any) -> tuple[float, float]:
    """The phenotype after one step, and its integral."""
    k1 = _velocity(x, cubic)
    k2 = _velocity(x + h / 2 * k1, cubic)
    k3 = _velocity(x + h / 2 * k2, cubic)
    k4 = _velocity(x + h * k3, cubic)
    return x + h / 6 * (k1 + 2 * (k2 + k3) + k4), h * (x + h / 6 * (k1 + k2 + k3))


@compiled(inline="always")
def _velocity(x: float, cubic: Any) -> float:
    return (cubic[0] + cubic[1] * x) + x * x * (cubic[2] + cubic[3] * x)
