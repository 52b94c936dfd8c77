"""Families of comparisons, with simultaneous intervals and single-step p-values."""

from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from preclin.core.arrays import Array

ALPHA = 0.05
REACH = 8.0  # beyond this many SDs the number of effective tests is taken as constant
NODES = chebyshev.chebpts1(32)
HEIGHTS = (NODES + 1) * REACH / 2
TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, len(NODES) - 1)).T
SMOOTH = 0.3  # the least SD beside the control's that the coarsest rule can follow
WORK = 2**20  # sampled statistics in all, for a family without a closed form
NORMAL_DF = 1e7  # a t with more df than this is normal


def pairs(family: str, arms: int, control: int) -> list[tuple[int, int]]:
    """The (arm, versus) comparisons of the Dunnett, Tukey or sequential family."""
    if family == "dunnett":
        return [(arm, control) for arm in range(arms) if arm != control]
    order = combinations(range(arms), 2) if family == "tukey" else pairwise(range(arms))
    return [(later, earlier) for earlier, later in order]


def two_sided_p(t: Array | float, df: Array | float) -> Array:
    return 2 * special.stdtr(np.minimum(df, NORMAL_DF), -np.abs(t))


def t_critical(df: Array | float, alpha: Array | float = ALPHA) -> Array:
    return -special.stdtrit(np.minimum(df, NORMAL_DF), alpha / 2)


@dataclass(frozen=True)
class Family:
    """The law of the largest |statistic| in a family of correlated comparisons.

    It is held as the effective number of tests, P(max|Z| > c) / P(|Z| > c). That runs smoothly
    from 1 to at most `size`, so a short series in c gives tiny p-values their relative accuracy.
    """

    series: Array  # (replicates, terms)
    size: int

    @classmethod
    def dunnett(cls, covariance: Array) -> "Family":
        """Comparisons with one control, from their `covariance` (replicates, size, size).

        They are independent given the control, which leaves one integral.
        """
        size = covariance.shape[-1]
        variance = np.einsum("rii->ri", covariance)
        common = (covariance.sum(axis=(1, 2)) - variance.sum(axis=1)) / max(size * (size - 1), 1)
        loading = np.sqrt(np.clip(common[:, None] / variance, 0, 0.995))
        # No step of the integrand is sharper than the least SD that is left, given the control.
        sharpest = np.fmin.reduce(np.sqrt(1 - loading**2), axis=1, initial=SMOOTH)
        halvings, tail = np.ceil(np.log2(SMOOTH / sharpest)), np.empty((len(loading), len(HEIGHTS)))
        coarsest = 0.4 if size < 5 else 0.25 if size < 20 else 0.15  # many steps make a sharper one
        for times in np.unique(halvings):
            step = max(coarsest / 2**times, 0.05)
            tail[halvings == times] = _tail_given_control(loading[halvings == times], step)
        return cls._of_tail(tail, size)

    @classmethod
    def general(cls, covariance: Array, rng: np.random.Generator) -> "Family":
        """Any comparisons, by importance sampling: critical values are good to about 0.002."""
        tails = []
        for matrix in covariance:
            scale = np.diag(matrix) ** -0.5
            values, vectors = np.linalg.eigh(matrix * scale * scale[:, None])
            # Rounding decides a vector's sign, and must not decide the sample.
            vectors *= np.where(np.sqrt(np.arange(len(values)) + 2) @ vectors < 0, -1, 1)
            kept = values > 1e-9
            root = vectors[:, kept] * np.sqrt(values[kept])
            tails.append(_sampled_tail(root, rng))
        return cls._of_tail(np.array(tails), covariance.shape[-1])

    @classmethod
    def _of_tail(cls, tail: Array, size: int) -> "Family":
        tests = np.clip(tail / (2 * special.ndtr(-HEIGHTS)), 1, size)
        return cls(np.log(tests) @ TO_SERIES, size)

    def _tests(self, t: Array, df: Array) -> Array:
        """The effective number of tests at |t|, averaged over the uncertainty of its SE."""
        df = np.minimum(df, NORMAL_DF)[..., None]
        # Nodes for log(χ²/df), tilted to where a |t| this large comes from.
        nodes = np.zeros(1) if (df == NORMAL_DF).all() else np.linspace(-12, 4, 33)
        log_square = nodes * np.sqrt(2 / df)
        z = abs(t)[..., None] * np.exp(log_square / 2) / np.sqrt(1 + t[..., None] ** 2 / df)
        weight = np.exp(df / 2 * (log_square - np.expm1(log_square))) * special.erfcx(z / 2**0.5)
        place = 2 * np.minimum(z, REACH) / REACH - 1
        tests = np.exp(chebyshev.chebval(place, self.series.T[..., None, None], tensor=False))
        return np.clip(np.vecdot(weight, tests) / weight.sum(axis=-1), 1, self.size)

    def p_adjusted(self, t: Array, df: Array) -> Array:
        """For statistics (replicates, comparisons), each with its own df."""
        return np.minimum(two_sided_p(t, df) * self._tests(t, df), 1)

    def critical(self, df: Array, alpha: float = ALPHA) -> Array:
        """How many SEs make simultaneous intervals."""
        critical = t_critical(df, alpha / self.size)
        for _ in range(6):  # the number of tests changes slowly, so this converges fast
            critical = t_critical(df, alpha / self._tests(critical, df))
        return critical


def _tail_given_control(loading: Array, step: float) -> Array:
    """P(max|Z| > c) at `HEIGHTS`. The integrand is even, so the trapezoid rule is near exact."""
    loading, control = loading[..., None, None], np.arange(step / 2, REACH + 3, step)
    rest = np.sqrt(1 - loading**2)
    shift, height = loading * control / rest, HEIGHTS[:, None] / rest
    outside = special.ndtr(shift - height) + special.ndtr(-shift - height)
    any_outside = np.zeros_like(outside[:, 0])
    for one in outside.swapaxes(0, 1):
        any_outside += one * (1 - any_outside)
    density = np.exp(-(control**2) / 2)
    return any_outside @ (density / density.sum())


def _sampled_tail(root: Array, rng: np.random.Generator) -> Array:
    """P(max|root·Z| > c) at `HEIGHTS`, by sampling where one comparison is known to exceed c.

    The mean of 1/(number that exceed c) turns Bonferroni's bound into the exact tail (Owen, Maximov
    and Chertkov 2019), with a relative error that stays small however far out c is.
    """
    from scipy.stats import qmc

    size, rank = root.shape
    draws = 2 ** int(np.log2(max(WORK / size**2, 8)))
    points = np.vstack([qmc.Sobol(rank + 1, seed=rng).random(min(draws, 2**15)) for _ in root])
    points = np.clip(points, 1e-12, 1 - 1e-12)
    chosen = np.repeat(np.arange(size), len(points) // size)
    depth, z = points[:, 0], special.ndtri(points[:, 1:]) @ root.T
    link = (root @ root.T)[chosen]
    others = z - link * z[np.arange(len(chosen)), chosen, None]
    others, link, tail = others.astype(np.float32), link.astype(np.float32), []
    for height in HEIGHTS.tolist():
        single = special.ndtr(-height)
        beyond = -special.ndtri(depth * single).astype(np.float32)
        exceeding = np.count_nonzero(abs(others + link * beyond[:, None]) > height, axis=1)
        tail.append(2 * single * size * np.mean(1 / np.maximum(exceeding, 1)))
    return np.array(tail)
