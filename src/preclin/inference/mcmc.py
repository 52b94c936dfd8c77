"""Posterior draws under a flat prior on a box, for any log-density that takes many points at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from preclin.core.arrays import Array
from preclin.core.progress import advance
from preclin.inference.convergence import diagnose
from preclin.inference.mixture import Mixture

LogDensity = Callable[[Array], Array]  # (sets, parameters) -> (sets,), never NaN
MOST_R_HAT = 1.01
LEAST_EFFECTIVE = 400
WALKERS = 24
WARM_UP = ((0.35, 100), (0.35, 150), (0.5, 150), (1.0, 200))  # the density's power, and steps
ROUND = 900  # steps before the first check
WIDE_SHARE = 0.25
LOCAL_EVERY = 5  # steps; one that stays near frees a chain where the mixture fits badly
BLOCK = 50  # steps whose fresh proposals are evaluated at once
TASK = "Sampling the posterior"


@dataclass(frozen=True)
class PosteriorSample:
    chains: Array  # (chains, kept steps, parameters)
    r_hat: Array  # rank-normalised and split, for each parameter
    effective: Array  # the lesser of the bulk and tail effective numbers of draws
    steps: int  # of each chain, with the warm-up

    @classmethod
    def of(cls, chains: Array, steps: int) -> "PosteriorSample":
        thinned = np.moveaxis(chains[:, :: 1 + chains.shape[1] // 2500], 2, 0)
        r_hat, effective = np.array([diagnose(draws) for draws in thinned]).T
        return cls(chains, r_hat, effective, steps)

    @property
    def draws(self) -> Array:
        return self.chains.reshape(-1, self.chains.shape[2])

    @property
    def converged(self) -> bool:
        return bool(self.r_hat.max() < MOST_R_HAT and self.effective.min() >= LEAST_EFFECTIVE)


def sample(
    log_density: LogDensity,
    lower: Array,
    upper: Array,
    starts: Array,
    rng: np.random.Generator,
    most_steps: int = 10_000,
    reported: Callable[[Array], Array] = lambda x: x,
) -> PosteriorSample:
    """Run an ensemble from the `starts` until it has converged, or for `most_steps`.

    `starts` is (WALKERS, parameters), all different. `reported` turns points into the quantities
    that are kept and judged.

    The chains move where the prior is standard normal.
    Proposals come from a mixture fitted to the earlier steps, so that a chain
    crosses ridges and funnels in one move. The warm-up is on a flattened density, and its mixture
    stays in the proposal: otherwise a chain that finds a tail late sticks there.
    """

    def target(power: float) -> LogDensity:
        return lambda u: (
            power * log_density(lower + (upper - lower) * ndtr(u)) - np.vecdot(u, u) / 2
        )

    state = ndtri(np.clip((starts - lower) / (upper - lower), 1e-9, 1 - 1e-9))
    proposal, wide, done = None, None, 0
    for power, steps in WARM_UP:
        advance(TASK, done, sum(steps for _, steps in WARM_UP) + ROUND)
        steps = steps * min(most_steps, 1000) // 1000
        if proposal is None:
            chain = _by_differences(target(power), state, steps, rng)
        else:
            chain = _by_mixture(target(power), state, steps, proposal, rng)
        state, done = _without_stragglers(chain[-1], target(power)(chain[-1]), rng), done + steps
        proposal = Mixture.fit(chain[steps // 4 :], rng).with_share(wide, WIDE_SHARE)
        wide = proposal if power < 1 else wide
    assert proposal is not None
    kept = np.empty((0, *state.shape))
    while True:
        steps = min(len(kept) // 2 or ROUND, most_steps - done)
        advance(TASK, done, done + steps)
        kept = np.concatenate([kept, _by_mixture(target(1), state, steps, proposal, rng)])
        state, done = kept[-1], done + steps
        settled = kept[len(kept) // 4 :] if len(kept) > ROUND else kept  # a longer warm-up
        draws = reported(lower + (upper - lower) * ndtr(settled.reshape(-1, len(lower))))
        posterior = PosteriorSample.of(draws.reshape(settled.shape).swapaxes(0, 1), done)
        if posterior.converged or done >= most_steps:
            advance(TASK, done, done)
            return posterior
        proposal = Mixture.fit(settled, rng).with_share(wide, WIDE_SHARE)


def _by_mixture(
    target: LogDensity, state: Array, steps: int, proposal: Mixture, rng: np.random.Generator
) -> Array:
    """(steps, walkers, parameters) of Metropolis-Hastings, by moves that keep the mixture."""

    def weight(x: Array) -> Array:
        return target(x) - proposal.log_density(x)

    chain, x, held = np.empty((steps, *state.shape)), state.copy(), weight(state)
    for first in range(0, steps, BLOCK):
        block = range(first, min(first + BLOCK, steps))
        # A fresh draw does not depend on where its chain is.
        points = proposal.draw(len(x) * sum(step % LOCAL_EVERY > 0 for step in block), rng)
        weights = weight(points).reshape(-1, len(x)) if len(points) else ()
        fresh = zip(points.reshape(-1, *x.shape), weights, strict=True)
        for step in block:
            if step % LOCAL_EVERY:
                _move(x, held, *next(fresh), rng)
            else:
                _move(x, held, near := proposal.near(x, rng), weight(near), rng)
            chain[step] = x
    return chain


def _by_differences(
    target: LogDensity, state: Array, steps: int, rng: np.random.Generator
) -> Array:
    """Likewise by differential evolution (ter Braak 2006): each half moves by the other's gaps."""
    chain, x, held = np.empty((steps, *state.shape)), state.copy(), target(state)
    half, stride = len(x) // 2, 2.38 / np.sqrt(2 * x.shape[1])
    for step in range(steps):
        for own, others in ((np.s_[:half], x[half:]), (np.s_[half:], x[:half])):
            first = rng.integers(half, size=half)
            second = (first + rng.integers(1, half, size=half)) % half
            new = x[own] + rng.normal(stride, 1e-5, (half, 1)) * (others[second] - others[first])
            _move(x[own], held[own], new, target(new), rng)
        chain[step] = x
    return chain


def _move(x: Array, held: Array, new: Array, offered: Array, rng: np.random.Generator) -> None:
    """Metropolis's rule on the log weights, in place. A walker may start where the density is 0."""
    taken = offered > held - rng.standard_exponential(len(x))
    x[taken], held[taken] = new[taken], offered[taken]


def _without_stragglers(state: Array, density: Array, rng: np.random.Generator) -> Array:
    """During the warm-up, walkers far below the rest join them."""
    lost = density < density.max() - 15 - state.shape[1]
    moved = rng.choice(state[~lost], len(state)) + 1e-6 * rng.standard_normal(state.shape)
    return np.where(lost[:, None], moved, state)


def adaptive_metropolis(
    log_density: LogDensity,
    lower: Array,
    upper: Array,
    start: Array,
    scale: Array,
    rng: np.random.Generator,
    steps: int = 10_000,
    chains: int = 4,
) -> PosteriorSample:
    """Adaptive scaling within adaptive Metropolis (Andrieu and Thoms 2008, algorithm 4).

    The chains are independent, and lose their first fifth.
    """
    x = np.tile(start, (chains, 1))
    density, mean, path = log_density(x), x.copy(), np.empty((chains, steps, len(start)))
    covariance = np.tile(np.diag(scale**2), (chains, 1, 1))
    stride = np.full((chains, 1), 2.38 / np.sqrt(len(start)))
    for step in range(steps):
        if step % 200 == 0:
            advance(TASK, step, steps)
        root = np.linalg.cholesky(covariance + np.diag(1e-10 * scale**2))
        proposed = x + stride * (root @ rng.standard_normal((*x.shape, 1)))[..., 0]
        inside = ((proposed >= lower) & (proposed <= upper)).all(axis=1)
        new = np.where(inside, log_density(np.clip(proposed, lower, upper)), -np.inf)
        chance = np.exp(np.minimum(new - density, 0))
        taken = rng.random(chains) < chance
        x, density = np.where(taken[:, None], proposed, x), np.where(taken, new, density)
        path[:, step], gain, away = x, (step + 2) ** -0.66, x - mean
        stride *= np.exp(gain * (chance[:, None] - 0.234))
        mean += away / (step + 2)
        covariance += (away[:, :, None] * away[:, None] - covariance) / (step + 2)
    advance(TASK, steps, steps)
    return PosteriorSample.of(path[:, steps // 5 :], steps)
