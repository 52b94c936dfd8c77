"""The paper's two methods that group animals by dose. They give NaN where they meet a censored one."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from preclin.analyses.delay.options import Options
from preclin.analyses.delay.prepare import DelayBatch
from preclin.core.arrays import Array
from preclin.inference.estimates import Estimates
from preclin.models.dose_pairs import pair_lines

GAP_SHARE = 1 / 6  # of the step between prescribed doses: the paper's 0.5 Gy for steps of 3 Gy
Bin = tuple[float, float]  # the doses at which it begins and ends


@dataclass(frozen=True)
class WelchTest:
    """A kind against the reference at one dose; or, if there is one kind, a dose against the lowest.

    `pair` (2, replicates, animals) marks each side's animals, the reference last.
    """

    kind: int
    level: float
    pair: Array
    difference: Estimates


def welch_tests(batch: DelayBatch, tolerance: float) -> list[WelchTest]:
    place, lines, tests = batch.nearest_level(tolerance), batch.lines, []
    for at, level in enumerate(batch.levels.tolist()):
        here = place == at
        if lines.kinds == 1 and at:
            tests.append(_welch(batch, 0, level, np.stack([here, place == 0])))
        for kind in range(1, lines.kinds):
            if level > 0 or lines.start[kind] != lines.start[0]:
                pair = np.stack([here & lines.members(kind), here & lines.members(0)])
                tests.append(_welch(batch, kind, level, pair))
    return tests


def _welch(batch: DelayBatch, kind: int, level: float, pair: Array) -> WelchTest:
    used = np.flatnonzero(pair.any(axis=(0, 1)))
    times, sides = batch.times[:, used], pair[..., used]
    usable = (sides.sum(axis=2) > 1).all(axis=0) & (times.event | ~sides).all(axis=(0, 2))
    found = Estimates.welch(*np.where(sides & usable[:, None], times.time, np.nan))
    tested = found.where(found.se > 1e-9 * batch.times.time[:, 0])
    return WelchTest(kind, level, pair, replace(tested, estimate=found.estimate, df=found.df))


def monte_carlo(batch: DelayBatch, options: Options, replicate: int = 0) -> dict[tuple, Array]:
    """For each two neighbouring bins, the draws (kinds, 2, draws) of the mean intercept and slope."""
    dose, times = batch.dose[replicate], batch.times[replicate]
    edges, gap = batch.bin_edges(options.bins), options.least_gap
    if not edges.size:
        return {}
    if gap is None:
        steps = np.diff(np.union1d(batch.levels if batch.levels.size else edges, [0]))
        gap = GAP_SHARE * steps.min()
    bins: dict[Bin, Array] = {} if dose.all() else {(0.0, 0.0): dose == 0}
    for begin, end in pairwise([*edges.tolist(), np.inf]):
        bins[begin, end] = (dose > 0) & (dose >= begin) & (dose < end)
    rng = np.random.default_rng([options.seed, replicate])
    found = {two: np.full((batch.lines.kinds, 2, options.draws), np.nan) for two in pairwise(bins)}
    for two, draws in found.items():
        for kind in range(batch.lines.kinds):
            low, high = (bins[one] & batch.lines.members(kind) for one in two)
            if min(low.sum(), high.sum()) > 1 and times.event[low | high].all():
                animals = (dose[low], times.time[low]), (dose[high], times.time[high])
                draws[kind] = pair_lines(*animals, gap, options.draws, rng)
    return found


def monte_carlo_summary(draws: Array) -> Estimates:
    """The p-value is twice the smaller share of the draws on either side of 0."""
    kept = draws[np.isfinite(draws)]
    if len(kept) < len(draws) / 2:
        return Estimates.of(np.nan)
    lower, upper = np.percentile(kept, [2.5, 97.5])
    p = min(2 * max(min((kept <= 0).sum(), (kept >= 0).sum()), 1) / len(kept), 1.0)
    return Estimates.of(kept.mean(), se=kept.std(ddof=1), lower=lower, upper=upper, p=p)
