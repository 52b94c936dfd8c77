"""The likelihood of a competition assay, and one Newton step on it.

A mouse's edited share is expit(start) at injection and expit(start − difference × τ) at sacrifice.
τ is the day in the exponential model, and the shared clock in the logistic one.

Arrays here end with the axis of problems, so that sums over a few mice run along long rows.
Parameters are (3 + starts, problems), in the rows that are named below.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from preclin.core.arrays import Array
from preclin.models.clock import clock

DIFFERENCE, RATE, NOISE, STARTS = range(4)  # RATE is the edited cells'; NOISE is log sigma
NOISE_CENTRE = np.log(0.2)
LEAST_VARIANCE = 1e-16
GUESS_FLOOR = 1e-3  # of a share, where its log odds only give a first guess
NUDGE = 1e-6  # for the clock's derivatives


def expit(odds: Array) -> Array:
    return 1 / (1 + np.exp(np.minimum(-odds, 300)))


def logit(share: Array, floor: Array | float) -> Array:
    share = np.minimum(np.maximum(share, floor), 1 - floor)
    return np.log(share / (1 - share))


@dataclass(frozen=True)
class Marrow:
    """What the logistic model knows of each mouse. Sizes are logs of shares of the capacity.

    `edited` is (mice, problems). `others` and `pace` are (populations, mice, problems): the size of
    each further edited population, and its growth rate over the control's.
    """

    edited: Array
    others: Array
    pace: Array

    def take(self, problems: Array) -> "Marrow":
        return Marrow(*(a.take(problems, -1) for a in (self.edited, self.others, self.pace)))

    def clock(self, day: Array, difference: Array, rate: Array, start: Array) -> Array:
        # However far a start is pushed, the injected cells must fit into the marrow.
        room = 0.95 * (1 - np.exp(self.edited) - np.exp(self.others).sum(axis=0))
        control, control_rate = np.minimum(self.edited - start, np.log(room)), rate + difference
        rates = [rate, control_rate, *(pace * control_rate for pace in self.pace)]
        return clock(day, [self.edited, control, *self.others], rates)


@dataclass(frozen=True)
class Model:
    """Assays with equally many mice. `day` is (mice, problems) and `shares` (2, mice, problems).

    The model is logistic if it has a `marrow`. `penalty` is the difference at the centre of the
    weak quadratic penalty, if there is one.
    """

    day: Array
    shares: Array
    marrow: Marrow | None = None
    log_normal: bool = False
    shared_start: bool = False
    penalty: float | None = None

    def take(self, problems: Array) -> "Model":
        day, shares = self.day.take(problems, -1), self.shares.take(problems, -1)
        marrow = self.marrow and self.marrow.take(problems)
        return Model(day, shares, marrow, self.log_normal, self.shared_start, self.penalty)

    @property
    def readings(self) -> int:
        return 2 * len(self.day)

    @property
    def starts(self) -> int:
        return 1 if self.shared_start else len(self.day)

    @cached_property
    def observed(self) -> Array:
        return np.log(self.shares) if self.log_normal else self.shares

    @property
    def odds(self) -> Array:
        return logit(self.shares, GUESS_FLOOR)

    def by_start(self, values: Array) -> Array:
        """Add up (..., mice, problems) over the mice that share a start."""
        return values.sum(axis=-2, keepdims=True) if self.shared_start else values

    def clock(self, x: Array) -> Array:
        if self.marrow is None:
            return self.day
        return self.marrow.clock(self.day, x[DIFFERENCE], x[RATE], x[STARTS:])

    def expected(self, start: Array, shift: Array) -> Array:
        """(2, mice, problems) shares at injection and at sacrifice."""
        odds = np.empty((2, *shift.shape))
        odds[0], odds[1] = start, start - shift
        return expit(odds)

    def residuals(self, expected: Array) -> Array:
        return self.observed - (np.log(expected) if self.log_normal else expected)

    def draw(self, x: Array, rng: np.random.Generator) -> "Model":
        """New readings from the model itself, so they may lie outside 0 to 1."""
        expected = self.expected(x[STARTS:], x[DIFFERENCE] * self.clock(x))
        sigma = np.exp(x[NOISE])
        error = sigma * rng.standard_normal(expected.shape)
        shares = expected * np.exp(error - sigma**2 / 2) if self.log_normal else expected + error
        return replace(self, shares=shares)

    @cached_property
    def prior(self) -> tuple[Array, Array]:
        """The penalty's centre and its weight, 1/width², for each row of the parameters."""
        centre, weight = np.zeros((2, STARTS + self.starts, 1))
        if self.penalty is not None:
            centre[DIFFERENCE], centre[NOISE], weight[:] = self.penalty, NOISE_CENTRE, 5.0**-2
            if self.marrow is not None:
                weight[:STARTS] = 3.0**-2
        return centre, weight


@dataclass(frozen=True)
class Point:
    """The likelihood at `x`, whose noise has been set to its best value unless it is held."""

    x: Array
    deviance: Array  # −2 log-likelihood
    objective: Array  # with the penalty
    slope: Array  # of half the deviance in each reading's log odds, (2, mice, problems)
    curvature: Array
    moves: Array  # of the final log odds with the start, the difference and any rate


def evaluate(model: Model, x: Array, held: Array) -> Point:
    tau, moves = _clock_and_moves(model, x)
    share = model.expected(x[STARTS:], x[DIFFERENCE] * tau)
    residual, rest = model.residuals(share), 1 - share
    squares = np.einsum("ijk,ijk->k", residual, residual)
    x = x.copy()
    x[NOISE] = np.where(held[NOISE], x[NOISE], _best_noise(model, squares))
    variance = np.exp(2 * x[NOISE])
    if model.log_normal:
        residual, first, bend = residual + variance / 2, rest, -share
        misfit = np.einsum("ijk,ijk->k", residual, residual)
    else:
        first, bend, misfit = share * rest, rest - share, squares
    deviance = objective = model.readings * np.log(2 * np.pi * variance) + misfit / variance
    if model.penalty is not None:
        centre, weight = model.prior
        objective = deviance + (weight * (x - centre) ** 2).sum(axis=0)
    scaled = first / variance
    curvature = scaled * np.maximum(first - residual * bend, 0.2 * first)
    return Point(x, deviance, objective, -residual * scaled, curvature, moves)


def rate_scale(model: Model, x: Array) -> Array:
    """A change in the growth rate that would matter."""
    return np.maximum(abs(x[RATE] + x[DIFFERENCE].clip(0)), 3 / model.day.max(axis=0))


def _clock_and_moves(model: Model, x: Array) -> tuple[Array, Array]:
    if model.marrow is None:
        moves = np.ones((2, *model.day.shape))
        moves[1] = -model.day
        return model.day, moves
    nudge, unit = NUDGE * rate_scale(model, x), np.eye(4)[..., None, None]
    tau, *nudged = model.marrow.clock(
        model.day,
        x[DIFFERENCE] + nudge * unit[2],
        x[RATE] + nudge * unit[3],
        x[STARTS:] + NUDGE * unit[1],
    )
    by_start, by_difference, by_rate = x[DIFFERENCE] * (tau - np.array(nudged))
    return tau, np.stack([1 + by_start / NUDGE, by_difference / nudge - tau, by_rate / nudge])


def _best_noise(model: Model, squares: Array) -> Array:
    n = model.readings
    mean = squares / n + LEAST_VARIANCE
    noise = np.log(2 * mean / (np.sqrt(1 + mean) + 1) if model.log_normal else mean) / 2
    if model.penalty is not None:
        weight = model.prior[1][NOISE]
        for _ in range(2):
            variance = np.exp(2 * noise)
            misfit, drift = n * mean / variance, model.log_normal * n * variance / 4
            slope = n - misfit + drift + weight * (noise - NOISE_CENTRE)
            noise = noise - slope / (2 * misfit + 2 * drift + weight)
    return noise


def newton_step(model: Model, at: Point, held: Array, length: Array) -> tuple[Array, Array]:
    """A step, and the fall in the objective that its slope promises.

    The starts meet only through the rates, so they are eliminated first, and the work grows only
    in step with the mice. Each part of the step is limited before the next is solved for, which
    keeps a limited step in the floor of a narrow valley.
    """
    centre, weight = model.prior
    gradient = weight * (at.x - centre)
    own, shared = at.moves[0], at.moves[1:]
    size, pulled = len(shared), at.curvature[1] * shared
    gradient[STARTS:] += model.by_start(at.slope[0] + at.slope[1] * own)
    gradient[:size] += np.einsum("mp,kmp->kp", at.slope[1], shared)
    stiffness = model.by_start(at.curvature[0] + at.curvature[1] * own**2) + weight[STARTS:]
    give, link = ~held[STARTS:] / (stiffness + 1e-12), model.by_start(pulled * own)
    slope = gradient[:size] - np.einsum("kmp,mp->kp", link, give * gradient[STARTS:])
    bend = np.einsum("kmp,lmp->klp", pulled, shared) - np.einsum("kmp,lmp->klp", link * give, link)

    step, push = np.zeros_like(at.x), length * slope[0]
    ease = ~held[DIFFERENCE] / (abs(bend[0, 0]) + weight[DIFFERENCE] + 1e-12)
    reach = 2 / (abs(shared[0]).max(axis=0) + 1e-12) + abs(at.x[DIFFERENCE])
    if size == 2:
        left = abs(bend[1, 1] - ease * bend[0, 1] ** 2) + weight[RATE] + 1e-12
        wanted = ~held[RATE] * (ease * bend[0, 1] * slope[0] - slope[1]) / left
        step[RATE] = length * _within(wanted, 0.3 * rate_scale(model, at.x))
        push = push + bend[0, 1] * step[RATE]
    step[DIFFERENCE] = _within(-ease * push, length * reach)
    push = length * gradient[STARTS:] + np.einsum("kmp,kp->mp", link, step[:size])
    step[STARTS:] = _within(-give * push, 2 * length)
    return step, -2 * np.einsum("kp,kp->p", gradient, step)


def _within(step: Array, reach: Array) -> Array:
    return np.minimum(np.maximum(step, -reach), reach)
