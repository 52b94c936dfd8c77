"""Whether Markov chains have converged, after Vehtari et al. (2021). Draws are (chains, steps)."""

import numpy as np
from scipy.special import ndtri

from preclin.core.arrays import Array


def diagnose(draws: Array) -> tuple[float, float]:
    """The split, rank-normalised R-hat; and the lesser of the bulk and tail effective draws."""
    half = draws.shape[1] // 2
    split = np.vstack([draws[:, :half], draws[:, -half:]])
    bulk, folded = _normal_scores(split), _normal_scores(abs(split - np.median(split)))
    tails = [1.0 * (split <= end) for end in np.quantile(draws, [0.05, 0.95])]
    with np.errstate(all="ignore"):  # a chain that never moved has no variance
        r_hat = np.max([_r_hat(bulk), _r_hat(folded)])
        effective = np.min([_effective(values) for values in (bulk, *tails)])
    return np.nan_to_num(r_hat, nan=np.inf, posinf=np.inf), np.nan_to_num(effective)


def _normal_scores(draws: Array) -> Array:
    _, place, ties = np.unique(draws.ravel(), return_inverse=True, return_counts=True)
    rank = ties.cumsum() - (ties - 1) / 2
    return ndtri((rank - 3 / 8) / (draws.size + 1 / 4))[place].reshape(draws.shape)


def _variances(draws: Array) -> tuple[float, float]:
    """Within the chains, and overall."""
    within = draws.var(axis=1, ddof=1).mean()
    return within, within * (1 - 1 / draws.shape[1]) + draws.mean(axis=1).var(ddof=1)


def _r_hat(draws: Array) -> float:
    within, overall = _variances(draws)
    return np.sqrt(overall / within)


def _effective(draws: Array) -> float:
    """Autocorrelations are summed in pairs, while those are positive and falling (Geyer 1992)."""
    steps, (within, overall) = draws.shape[1], _variances(draws)
    power = abs(np.fft.rfft(draws - draws.mean(axis=1, keepdims=True), 2 * steps)) ** 2
    correlation = 1 - (within - np.fft.irfft(power.mean(axis=0))[:steps] / steps) / overall
    correlation[0] = 1
    pairs = np.minimum.accumulate(correlation[: steps - steps % 2].reshape(-1, 2).sum(axis=1))
    return draws.size / np.maximum(2 * pairs.clip(0).sum() - 1, 1 / np.log10(draws.size))
