"""Fitting competition assays, freely or with one parameter held, many at a time."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from preclin.core.arrays import Array
from preclin.models.populations import (
    DIFFERENCE,
    NOISE,
    RATE,
    STARTS,
    Model,
    Point,
    evaluate,
    newton_step,
)

TOLERANCE = 1e-9  # in the deviance
FAR = 40.0  # a statistic beyond every threshold, which need not be exact
MOST_STEPS = 80
CHUNK = 12_000  # mice at a time, to stay in the processor's cache


@dataclass(frozen=True)
class PopulationFit:
    model: Model
    x: Array
    deviance: Array
    converged: Array

    def take(self, problems: Array | list[int]) -> Self:
        x, deviance = self.x.take(problems, -1), self.deviance[problems]
        model, converged = self.model.take(np.asarray(problems)), self.converged[problems]
        return replace(self, model=model, x=x, deviance=deviance, converged=converged)

    def statistic(self, rows: Array | int, values: Array, problems: Array) -> Array:
        """Twice the log-likelihood that each problem loses when its row is held at its value."""
        rows = np.broadcast_to(rows, values.shape)
        parts = _chunks(self.model, len(values))
        return np.concatenate([self.take(problems[i])._held(rows[i], values[i]) for i in parts])

    def _held(self, rows: Array, values: Array) -> Array:
        held = np.arange(len(self.x))[:, None] == rows
        x = np.where(held, values, self.x)
        for row, guess in ((DIFFERENCE, _for_difference), (RATE, _for_rate)):
            if len(which := np.flatnonzero(held[row])):
                x[:, which] = guess(self.model.take(which), x[:, which], self.x[:, which])
        return _descend(self.model, x, held, self.deviance + FAR)[1] - self.deviance


def fit(model: Model) -> PopulationFit:
    """The best fit of each assay, from several starts."""
    parts = [_fit(model.take(i)) for i in _chunks(model, model.day.shape[1], starts=3)]
    arrays = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
    return PopulationFit(model, *arrays)


def _chunks(model: Model, count: int, starts: int = 1) -> list[Array]:
    cost = len(model.day) * starts * (1 if model.marrow is None else 6)
    return np.array_split(np.arange(count), min(count, 1 + count * cost // CHUNK))


def _fit(model: Model) -> tuple[Array, ...]:
    count = model.day.shape[1]
    guesses = _exponential_guesses(model) if model.marrow is None else _logistic_guesses(model)
    tried = model.take(np.tile(np.arange(count), len(guesses)))
    x = np.concatenate(guesses, axis=1)
    held, ceiling = np.zeros(x.shape, bool), np.full(x.shape[1], np.inf)
    x, deviance, objective, converged = _descend(tried, x, held, ceiling)
    # On a flat ridge the starts tie, and rounding must not choose between them.
    ranked = objective.reshape(-1, count) + 1e-6 * np.arange(len(guesses))[:, None]
    best = ranked.argmin(axis=0) * count + np.arange(count)
    return x[:, best], deviance[best], converged[best] > 0


def _descend(model: Model, x: Array, held: Array, ceiling: Array) -> tuple[Array, ...]:
    """Newton's method. Gives x, deviance, objective and whether each converged."""
    ended, summary = x.copy(), np.zeros((3, x.shape[1]))
    going: Array = np.arange(x.shape[1])
    length: Array = np.ones(x.shape[1])
    at = evaluate(model, x, held)
    for left in reversed(range(MOST_STEPS)):
        step, gain = newton_step(model, at, held, length)
        more = (abs(gain) > TOLERANCE + 1e-2 * np.maximum(at.deviance - ceiling, 0)) & (left > 0)
        # Finished problems are carried along until dropping them saves more than it costs.
        if 2 * np.count_nonzero(more) <= len(more):
            ended[:, going] = at.x
            summary[:, going] = at.deviance, at.objective, abs(gain) < 1e-3
            if not len(keep := np.flatnonzero(more)):
                break
            model, at = model.take(keep), Point(*(a.take(keep, -1) for a in vars(at).values()))
            going, length, held, ceiling, step, gain, more = (
                a.take(keep, -1) for a in (going, length, held, ceiling, step, gain, more)
            )
        new = evaluate(model, at.x + more * step, held)
        fall = at.objective - new.objective
        if not (taken := (fall > 0) | ~more).all():
            pairs = zip(vars(new).values(), vars(at).values(), strict=True)
            new = Point(*(np.where(taken, tried, kept) for tried, kept in pairs))
        factor = np.where(fall > 0.25 * gain, np.where(fall > 0.6 * gain, 2, 1), 0.3 + 0.3 * taken)
        at, length = new, np.where(more, np.minimum(length * factor, 1), length)
    return ended, *summary


def _blank(model: Model) -> Array:
    x = np.zeros((STARTS + model.starts, model.day.shape[1]))
    x[STARTS:] = model.by_start(model.odds[0]) * model.starts / len(model.day)
    return x


def _with_starts(model: Model, x: Array) -> tuple[Array, Array]:
    """`x` with a good start for each mouse, and the squares that are left.

    After a large shift, a start can fit the input or the output but not both: two minima.
    """
    shift, (before, after) = x[DIFFERENCE] * model.clock(x), model.odds
    ends = model.by_start(np.stack([before, after + shift])) * model.starts / len(model.day)
    x, least = x.copy(), np.full(x[STARTS:].shape, np.inf)
    for start in (*ends, ends.mean(axis=0)):
        residual = model.residuals(model.expected(start, shift))
        squares = model.by_start(residual[0] ** 2 + residual[1] ** 2)
        x[STARTS:], least = np.where(squares < least, start, x[STARTS:]), np.fmin(squares, least)
    return x, least.sum(axis=0)


def _matching_difference(model: Model, tau: Array) -> Array:
    before, after = model.odds
    return ((before - after) * tau).sum(axis=0) / (tau**2).sum(axis=0)


def _exponential_guesses(model: Model) -> list[Array]:
    """Early and late mice can each have their own minimum, when the late ones are near 0."""
    before, after = model.odds
    own, guesses = (before - after) / model.day, []
    for difference in (_matching_difference(model, model.day), own.min(axis=0), own.max(axis=0)):
        x = _blank(model)
        x[DIFFERENCE] = difference
        guesses.append(_with_starts(model, x)[0])
    return guesses


def _rate_to_fill(model: Model, x: Array, stop: Array) -> Array:
    """About the rate at which the marrow is full when the clock reads `stop`."""
    assert model.marrow is not None
    size = model.marrow.edited + np.logaddexp(0, x[DIFFERENCE] * stop - x[STARTS:])
    return -np.minimum(size.mean(axis=0), -0.05) / stop


def _logistic_guesses(model: Model) -> list[Array]:
    """A marrow that fills between the days of sacrifice, near the first, near the last, or never."""
    first, last = model.day.min(axis=0), model.day.max(axis=0)
    guesses = []
    for stop in (np.sqrt(first * last), 0.7 * first, last, 20 * last):
        x = _blank(model)
        x[DIFFERENCE] = _matching_difference(model, np.minimum(model.day, stop))
        x[RATE] = _rate_to_fill(model, x, stop)
        guesses.append(_with_starts(model, x)[0])
    return guesses


def _best_of(tried: list[tuple[Array, Array]]) -> Array:
    xs, squares = map(np.array, zip(*tried, strict=True))
    return np.take_along_axis(xs, squares.argmin(axis=0)[None, None], 0)[0]


def _for_difference(model: Model, x: Array, best: Array) -> Array:
    """A guess for a held difference. A clock that stops sooner can make up for a larger one."""
    tried = [_with_starts(model, x)]
    if model.marrow is not None:
        before, after = model.odds
        last, difference = model.day.max(axis=0), np.where(x[DIFFERENCE], x[DIFFERENCE], 1e-30)
        fitted = best[DIFFERENCE] * model.clock(best)
        shifts = (before - after).mean(axis=0), fitted.mean(axis=0), fitted.max(axis=0)
        for stop in (*(shift / difference for shift in shifts), 0.9 * last, 20 * last):
            x = x.copy()
            x[STARTS:] = best[STARTS:]
            x[RATE] = _rate_to_fill(model, x, np.clip(stop, 1e-8 * last, 20 * last))
            tried.append(_with_starts(model, x))
    return _best_of(tried)


def _for_rate(model: Model, x: Array, best: Array) -> Array:
    """A guess for a held rate: the control cells either fill the marrow, or shrink as well."""
    tried = []
    for difference in (0 * x[RATE], best[DIFFERENCE], best[DIFFERENCE] + best[RATE] - x[RATE]):
        x = x.copy()
        x[DIFFERENCE], x[NOISE] = difference, best[NOISE]
        for _ in range(2):
            x[DIFFERENCE] = _matching_difference(model, model.clock(x))
        tried.append(_with_starts(model, x))
    return _best_of(tried)
