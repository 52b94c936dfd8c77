"""Fisher's exact test."""

from collections.abc import Iterable

import numpy as np
from scipy import special

from preclin.core.arrays import Array


def fisher(tables: Iterable[tuple[int, int, int, int]]) -> float:
    """Two-sided p for equal shares. Each table, one to a stratum, is (events, of, events, of)."""
    distribution, observed = np.ones(1), 0
    for events, size, other_events, other_size in tables:
        total, possible = events + other_events, np.arange(events + other_events + 1)
        logs = _log_choose(size, possible) + _log_choose(other_size, total - possible)
        distribution = np.convolve(distribution, special.softmax(logs))
        observed += events
    return min(float(distribution[distribution <= distribution[observed] * (1 + 1e-7)].sum()), 1.0)


def _log_choose(n: int, k: Array) -> Array:
    return (
        special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(np.maximum(n - k + 1, 0))
    )
