"""Regression of positive times whose SD is a constant share of their mean, with censoring.

The coefficients maximise a gamma likelihood with an identity link. The CV is Pearson's estimate,
with a censored time's squared residual replaced by its expectation. Without censoring this is R's
`glm(family = Gamma("identity"))`, which holds its level for any distribution with a constant CV.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from preclin.core.arrays import Array
from preclin.numerics.linalg import orthonormal, rank
from preclin.numerics.newton import FLAT, Maximum, maximise, solve

CV_RANGE = (1e-3, 5.0)
LEAST_DF = 5  # one or two animals cannot show their own scatter, and lean on the CV of all


@dataclass(frozen=True)
class Times:
    """`time` and `event` are (replicates, animals); `event` is false for a censored time."""

    time: Array
    event: Array

    def __getitem__(self, index: Any) -> "Times":
        return Times(self.time[index], self.event[index])


@dataclass(frozen=True)
class CVFit:
    """One value, vector or matrix for each replicate.

    `log_likelihood` leaves out terms that depend only on the CV, and so compares fits that share it.
    `bounded` is false for a coefficient that censored times push towards infinity.
    `precision` is the root of each animal's information about its mean, and `residuals` are its
    score over that: without censoring, its distance from the mean in SDs.
    """

    coefficients: Array
    covariance: Array
    means: Array
    precision: Array
    residuals: Array
    cv: Array
    df: Array
    log_likelihood: Array
    bounded: Array
    converged: Array

    def combined(self, weights: Array) -> tuple[Array, Array]:
        """Sums of the coefficients, and their SEs. `weights` end with (sums, columns)."""
        variance = np.vecdot(weights @ self.covariance, weights)
        return np.vecdot(weights, self.coefficients[:, None]), np.sqrt(abs(variance))

    def leverage(self, design: Array) -> Array:
        return (orthonormal(design * self.precision[..., None]) ** 2).sum(axis=2)

    def excess_scatter(self, design: Array, influence: Array) -> tuple[Array, Array]:
        """How many times more variance than the CV says some animals show, at least 1; and its df.

        `influence` (replicates, animals) is each one's share in an estimate or a test. This is the
        sandwich variance, corrected for leverage, with Satterthwaite's df.
        """
        corrected = influence / np.maximum(1 - self.leverage(design), 0.25)
        df = 1 / np.maximum(np.vecdot(corrected, influence), 1e-9)
        excess = np.maximum(np.vecdot(corrected, self.residuals**2), 1)
        return excess, np.clip(df, LEAST_DF, self.df)


def fit_constant_cv(times: Times, design: Array) -> CVFit:
    """`design` is (replicates, animals, columns), and its columns can make a constant."""
    x, unit, scaled = _standardised(times, design)
    columns, usual = rank(x), times.time.mean(axis=1, keepdims=True)
    df = times.event.sum(axis=1) - columns
    log_cv, best, settled = _settle(scaled, x, np.maximum(x.shape[1] - columns, 1))
    shape = np.exp(-2 * log_cv)
    mean = (x @ best.x[..., None])[..., 0]
    value, score, weight = _terms(scaled, mean, shape)
    # Censoring keeps the events short of their means, so their observed information is then used.
    censored = ~times.event.all(axis=1, keepdims=True)
    observed = np.where(times.event & censored, 2 * scaled.time / mean - 1, 1)
    # A censored time that the fit has left far behind no longer holds any coefficient.
    passed = ~times.event & (value * shape[:, None] > -1e-6)
    covariance, bounded = _covariance(x, np.where(passed, 0, weight), observed)
    # The floor gives an early event, whose observed information may be negative, a finite residual.
    precision = np.sqrt(shape[:, None] * np.fmax(weight * np.maximum(observed, 0.25), 0))
    return CVFit(
        coefficients=best.x * unit,
        covariance=covariance * unit[:, None] * unit[..., None] / shape[:, None, None],
        means=mean * usual,
        precision=precision / usual,
        residuals=np.nan_to_num(shape[:, None] * score) / np.maximum(precision, 1e-12),
        cv=np.exp(log_cv),
        df=np.where(df > 0, df, np.nan),
        log_likelihood=best.value * shape,
        bounded=bounded,
        converged=best.converged & settled & (df > 0),
    )


def _covariance(x: Array, weight: Array, observed: Array) -> tuple[Array, Array]:
    """Times the shape; and which coefficients the data bound. `observed` multiplies `weight`."""
    expected = solve((x.mT * weight[:, None]) @ x, np.eye(x.shape[2]))
    information = (x.mT * (weight * observed)[:, None]) @ x
    usable = np.linalg.eigvalsh(information)[:, :1, None] > 1 / FLAT
    covariance = np.where(usable, solve(information, np.eye(x.shape[2])), expected)
    return covariance, np.einsum("rii->ri", expected) < FLAT


def best_log_likelihood(
    times: Times, design: Array, cv: Array, near: Array, offset: Array | float = 0.0
) -> Array:
    """Of a smaller model, at the CV of a larger one whose means are `near` (replicates, animals).

    `offset` is added to the smaller model's means.
    """
    x, _, scaled = _standardised(times, design)
    usual = times.time.mean(axis=1, keepdims=True)
    shift, near = np.broadcast_to(offset / usual, near.shape), near / usual
    start = least_squares(x / near[..., None], 1 - shift / near)
    positive = ((x @ start[..., None])[..., 0] + shift > near / 4).all(axis=1)
    lift = 1 - shift[~positive].min(axis=1, keepdims=True, initial=0)
    start[~positive] = least_squares(x[~positive], lift * np.ones(x.shape[1]))
    return _at_shape(scaled, x, cv**-2, start, shift, 1e-9).value / cv**2


def _standardised(times: Times, design: Array) -> tuple[Array, Array, Times]:
    """The design and times at sizes near 1, and the unit of each coefficient on that scale."""
    size, usual = abs(design).max(axis=1), times.time.mean(axis=1, keepdims=True)
    size = np.where(size > 0, size, 1)
    return design / size[:, None], usual / size, Times(times.time / usual, times.event)


def least_squares(x: Array, target: Array) -> Array:
    return solve(x.mT @ x, x.mT @ target[..., None])[..., 0]


def _settle(times: Times, x: Array, spare: Array) -> tuple[Array, Maximum, Array]:
    """The log CV that its own fit reproduces, by the secant method; that fit; and if it was found."""
    limits, log_cv = np.log(CV_RANGE), np.full(len(x), np.log(0.3))
    best = _at_shape(times, x, np.exp(-2 * log_cv), least_squares(x, np.ones(x.shape[:2])))
    gap = np.clip(_pearson(times, x, best.x, np.exp(-2 * log_cv), spare), *limits) - log_cv
    if times.event.all():  # the coefficients then do not depend on the CV
        return log_cv + gap, best, np.ones(len(x), bool)
    speed, coefficients = np.ones(len(x)), best.x
    for _ in range(40):
        if not (going := np.flatnonzero(abs(gap) > 1e-7)).size:
            break
        tried = np.clip(log_cv[going] + np.clip(speed[going] * gap[going], -1, 1), *limits)
        own, shape = (times[going], x[going]), np.exp(-2 * tried)
        coefficients[going] = _at_shape(*own, shape, coefficients[going], tolerance=1e-12).x
        left = np.clip(_pearson(*own, coefficients[going], shape, spare[going]), *limits) - tried
        with np.errstate(all="ignore"):
            secant = (tried - log_cv[going]) / (gap[going] - left)
        speed[going] = np.where(secant > 0, np.minimum(secant, 50), 1)
        log_cv[going], gap[going] = tried, left
    return log_cv, _at_shape(times, x, np.exp(-2 * log_cv), coefficients), abs(gap) < 1e-4


def _pearson(times: Times, x: Array, coefficients: Array, shape: Array, spare: Array) -> Array:
    """The log CV from the residuals, which have `spare` df."""
    ratio = times.time / (x @ coefficients[..., None])[..., 0]
    squares, lost = (ratio - 1) ** 2, ~times.event
    own = np.broadcast_to(shape[:, None], ratio.shape)[lost]
    squares[lost] = (1 + _tail(own, ratio[lost])[1] * (ratio[lost] - 1 + 1 / own)) / own
    return np.log(squares.sum(axis=1) / spare + 1e-300) / 2


def _at_shape(
    times: Times,
    x: Array,
    shape: Array,
    start: Array,
    offset: Array | None = None,
    tolerance: float = 1e-15,
) -> Maximum:
    def likelihood(beta: Array, studies: Array) -> tuple[Array, Array, Array]:
        own = x[studies]
        mean = (own @ beta[..., None])[..., 0] + (0 if offset is None else offset[studies])
        value, score, weight = _terms(times[studies], mean, shape[studies])
        return value.sum(axis=1), (score[:, None] @ own)[:, 0], (own.mT * weight[:, None]) @ own

    return maximise(likelihood, start, tolerance)


def _terms(times: Times, mean: Array, shape: Array) -> tuple[Array, Array, Array]:
    """Each animal's log-likelihood, score and information for its mean, all over the shape."""
    mean = np.where(mean > 0, mean, np.nan)
    ratio = times.time / mean
    value, score, weight = 1 - ratio + np.log(ratio), ratio - 1, np.ones_like(ratio)
    if (lost := ~times.event).any():
        own, reached = np.broadcast_to(shape[:, None], ratio.shape)[lost], ratio[lost]
        log_tail, hazard = _tail(own, reached)
        value[lost], score[lost] = log_tail / own, hazard / own
        weight[lost] = hazard / own * (1 + own * (1 - reached) + hazard)
    return value, score / mean, weight / mean**2


def _tail(shape: Array, ratio: Array) -> tuple[Array, Array]:
    """For a gamma of mean 1: the log chance of passing `ratio`, and `ratio` times the hazard there."""
    x = shape * ratio
    log_density = shape * np.log(x) - x - special.gammaln(shape)
    tail = special.gammaincc(shape, x)
    far = tail < 1e-250  # where the first term of the continued fraction takes over
    log_tail = np.log(np.where(far, x - shape + 1, tail))
    log_tail = np.where(far, log_density - log_tail, log_tail)
    return log_tail, np.exp(log_density - log_tail)
