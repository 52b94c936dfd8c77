"""The survival half of a joint model: h(t) = h₀(t)·exp(γ'x + α·m(t))."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from preclin.core.arrays import Array
from preclin.models.trial_curves import basis
from preclin.numerics.quadrature import normal_rule, product_rule, unit_rule


@dataclass(frozen=True)
class Nodes:
    """Nodes for the curve's height at the end, for each of its rates, and for each span of time."""

    height: int
    rate: int
    time: int

    def grid(self, rates: int) -> tuple[Array, ...]:
        points, weights = normal_rule(self.height)
        index, others = product_rule(self.rate, rates)
        return points, np.log(weights), normal_rule(self.rate)[0], index, np.log(others)


@dataclass(frozen=True)
class SurvivalData:
    """How each mouse's follow-up ended.

    Attributes
    ----------
    time, event : (replicates, mice)
        A time of 0 marks padding.
    covariates : (mice, covariates)
    cuts
        Where a piecewise-constant baseline steps, or None for a Weibull one.

    The parameters are α, then the baseline's (log scale and log shape, or each piece's log rate),
    then the covariates'.
    """

    time: Array
    event: Array
    covariates: Array
    change: float | None
    cuts: tuple[float, ...] | None = None

    def take(self, replicates: Array) -> "SurvivalData":
        return replace(self, time=self.time[replicates], event=self.event[replicates])

    @property
    def baseline_size(self) -> int:
        return 2 if self.cuts is None else len(self.cuts) + 1

    @property
    def start(self) -> Array:
        """No association, and the crude rate."""
        start = np.zeros((len(self.time), 1 + self.baseline_size + self.covariates.shape[1]))
        rate = np.log(np.maximum(self.event.sum(axis=1), 0.5) / self.time.sum(axis=1))
        start[:, 1 : 2 if self.cuts is None else 1 + self.baseline_size] = rate[:, None]
        return start

    def on(self, rule: Nodes) -> "Hazard":
        breaks = np.unique([0, *(self.cuts or ()), *filter(None, [self.change]), np.inf])
        edges = np.minimum(breaks, self.time[..., None])
        points, weights = unit_rule(rule.time if self.cuts is None else (rule.time + 2) // 2)
        place, width = (np.tile(a, (len(breaks) - 1, 1)) for a in (points, weights))
        if self.cuts is None:  # t = v² smooths the power of t near 0
            place[0], width[0] = points**2, 2 * points * weights
        length = np.diff(edges)[..., None]
        time = (edges[..., :-1, None] + length * place).reshape(*self.time.shape, -1)
        ends = basis(self.time, self.change)
        columns = np.ascontiguousarray(basis(time, self.change).mT) - ends[..., None]
        columns[..., 0, :] = 1
        course = self.event * 1.0, len(points) * (length > 0).sum(axis=(2, 3)), ends, columns
        widths = (length * width).reshape(time.shape)
        baseline: Weibull | Piecewise
        if self.cuts is None:
            logs = (np.log(np.where(t > 0, t, 1)) for t in (time, edges[..., 1], self.time))
            baseline = Weibull(len(points), widths, *logs)
        else:
            piece = np.repeat(np.searchsorted(self.cuts, breaks[:-1], "right"), len(points))
            baseline = Piecewise(piece, widths, np.searchsorted(self.cuts, self.time))
        return Hazard(baseline, course, self.covariates, rule.grid(ends.shape[-1] - 1))


Scores = Callable[[Array, Array], Array]  # from derivatives in the weights, and the events


@dataclass(frozen=True)
class Weibull:
    """h₀ = ρ·t^(ρ−1)·exp(γ₀). Arrays are (replicates, mice[, times])."""

    first_span: int  # its number of nodes
    widths: Array
    log_time: Array
    log_span: Array
    log_end: Array

    def take(self, replicates: Array) -> "Weibull":
        arrays = self.widths, self.log_time, self.log_span, self.log_end
        return Weibull(self.first_span, *(array[replicates] for array in arrays))

    def __call__(self, x: Array) -> tuple[Array, Array, Scores]:
        """The weights of the time nodes, log h₀ at the end, and the way back to each mouse's score."""
        level, shape, first = x[:, :1] + x[:, 1:], np.exp(x[:, 1:]), slice(self.first_span)
        weights = self.widths * np.exp(level[..., None] + (shape[..., None] - 1) * self.log_time)
        by_shape = weights * (1 + shape[..., None] * self.log_time)
        # A small shape puts a spike at 0 that no rule resolves. Its area is known, so the first node
        # takes what the rule misses.
        area = np.exp(x[:, :1] + shape * self.log_span)
        weights[..., 0] += area - weights[..., first].sum(axis=2)
        by_shape[..., 0] += area * shape * self.log_span - by_shape[..., first].sum(axis=2)

        def scores(by_weights: Array, event: Array) -> Array:
            of_scale = np.vecdot(by_weights, weights) + event
            of_shape = np.vecdot(by_weights, by_shape) + event * (1 + shape * self.log_end)
            return np.stack([of_scale, of_shape], axis=2)

        return weights, level + (shape - 1) * self.log_end, scores


@dataclass(frozen=True)
class Piecewise:
    """h₀ is constant on right-closed pieces."""

    piece: Array  # (times,)
    widths: Array
    last_piece: Array

    def take(self, replicates: Array) -> "Piecewise":
        return Piecewise(self.piece, self.widths[replicates], self.last_piece[replicates])

    def __call__(self, x: Array) -> tuple[Array, Array, Scores]:
        weights, each = self.widths * np.exp(x)[:, None, self.piece], np.eye(x.shape[1])

        def scores(by_weights: Array, event: Array) -> Array:
            at_end = event[..., None] * each[self.last_piece]
            return (by_weights * weights) @ each[self.piece] + at_end

        return weights, np.take_along_axis(x, self.last_piece, axis=1), scores


@dataclass(frozen=True)
class Survival:
    """The log-likelihood of the fates given the readings, with each mouse's derivatives."""

    loglik: Array
    scores: Array
    by_mean: Array
    by_covariance: Array
    martingale: Array  # events less the expected cumulative hazard: the score of the hazard's level


@dataclass(frozen=True)
class Hazard:
    """SurvivalData on one quadrature rule."""

    baseline: Weibull | Piecewise
    course: tuple[Array, ...]
    covariates: Array
    grid: tuple[Array, ...]

    def take(self, replicates: Array) -> "Hazard":
        course = tuple(array[replicates] for array in self.course)
        return replace(self, baseline=self.baseline.take(replicates), course=course)

    def __call__(self, x: Array, mean: Array, covariance: Array) -> Survival:
        """Given the `mean` and `covariance` (replicates, mice, …) of each curve's coefficients."""
        from preclin.models.joint.kernel import fate_terms  # numba is slow to load

        event, split = self.course[0], x.shape[1] - self.covariates.shape[1]
        weights, at_end, baseline_scores = self.baseline(x[:, 1:split])
        shift = x[:, split:] @ self.covariates.T
        risk = np.exp(shift)[..., None]
        alpha = np.repeat(x[:, 0], event.shape[1])
        course = tuple(map(_flat, self.course))
        flat = fate_terms(
            _flat(mean), _flat(covariance), alpha, _flat(weights * risk), course, self.grid
        )
        terms, by_mean, by_covariance, by_alpha, by_weights = (
            array.reshape(*event.shape, *array.shape[1:]) for array in flat
        )
        by_weights *= risk
        by_shift = np.vecdot(by_weights, weights) + event
        scores = by_alpha[..., None], baseline_scores(by_weights, event)
        every = np.concatenate([*scores, by_shift[..., None] * self.covariates], axis=2)
        loglik = (terms + event * (at_end + shift)).sum(axis=1)
        return Survival(loglik, every, by_mean, by_covariance, by_shift)


def _flat(array: Array) -> Array:
    return np.ascontiguousarray(array).reshape(-1, *array.shape[2:])
