"""False positives and power of the growth analysis on random splits of real untreated mice."""

from functools import cache
from itertools import product

import numpy as np

import preclin
from preclin.analyses.growth.estimate.curves import compare, fit_curves
from preclin.analyses.growth.estimate.ratios import Ratios, leading_look
from preclin.analyses.growth.plan import OPTIONS, welch
from preclin.analyses.growth.prepare import GrowthBatch
from preclin.core.analysis import Outcome
from preclin.planning import tally
from preclin.tumours.cohort import gather
from validation._tables import DATA, print_table
from validation.growth import NAMES

EFFECT = 0.04  # per day, taken off one arm's growth


@cache
def pool(name, aligned):
    """Days and volumes. The mice entered on different days; `aligned` starts each at day 0."""
    cohort = gather(preclin.read(DATA / f"public/untreated_{name}.txt", "growth").dataset)
    return cohort.day - aligned * cohort.day[:, :1], cohort.value


def assess(split, rng, replicates, methods):
    name, aligned, mice, effect = split
    day, volume = pool(name, aligned)
    chosen = rng.random((replicates, len(day))).argsort()[:, : 2 * mice].reshape(-1, 2, mice, 1)
    day, volume = day[chosen], volume[chosen]
    volume[:, 1] *= np.exp(-effect * day[:, 1])
    study, outcomes = GrowthBatch(("A", "B"), 0, day, volume), {}
    for method in methods:
        found = compare(fit_curves(study, OPTIONS[method]), study, OPTIONS[method]).tested
        p = found.p_adjusted
        truth = np.full_like(p, -effect)
        outcomes[method] = Outcome(
            truth, found.estimate, found.lower, found.upper, p, np.isnan(p[:, 0])
        )
    looks = Ratios.of(study, OPTIONS["verdict"]).simultaneous()
    stated = looks[leading_look(looks)]
    outcomes["verdict"] = Outcome(
        stated.se * np.nan,
        stated.estimate,
        stated.lower,
        stated.upper,
        stated.p_adjusted,
        np.isnan(stated.p[:, 0]),
    )
    return outcomes | {"welch": welch(_last_common_day(study))}


def _last_common_day(study):
    """Each mouse's first volume, and its volume on the last day that all of them reach."""
    ends = np.nanmax(study.day, axis=4).min(axis=(1, 2, 3))
    volume = np.repeat(study.volume[..., :1], 2, axis=4)
    for mouse in np.ndindex(study.day.shape[:4]):
        seen = np.isfinite(study.day[mouse])
        volume[mouse][1] = np.interp(
            ends[mouse[0]], study.day[mouse][seen], study.volume[mouse][seen]
        )
    return GrowthBatch(study.arms, 0, np.zeros_like(volume), volume)


def run(quick, workers, out):
    null = list(product(["breast", "lung"], [True, False], [6] if quick else [4, 6, 10], [0]))
    effects = [("breast", True, mice, EFFECT) for mice in ([6] if quick else [4, 6, 8, 12, 16])]
    replicates = 200 if quick else 2000
    results = tally(assess, null + effects, list(NAMES), replicates=replicates, workers=workers)
    most = 0.065 + quick * 3 * np.sqrt(0.05 * 0.95 / replicates)
    rows, missed = [], []
    for (name, aligned, mice, effect), result in zip(null + effects, results, strict=True):
        rates = {
            method: result[method].rejection(0).value for method in ["verdict", *NAMES, "welch"]
        }
        cells = [f"{100 * rate:.1f}" for rate in rates.values()]
        days = "from each mouse's first" if aligned else "as recorded"
        rows.append([name, days, mice, effect or "none", *cells[:-1], cells[-1] if aligned else ""])
        if not effect and max(rates["verdict"], rates["spline"], rates["randomised"]) > most:
            missed.append(f"growth_splits: false positives for {name}, {days}, {mice} mice")
    print(f"Percent significant in {replicates} splits.\n")
    tests = ["Verdict", "eGaIT", NAMES["randomised"], NAMES["published"], "Welch"]
    print_table(["Mice from", "Days", "Per arm", "Effect", *tests], rows)
    return missed
