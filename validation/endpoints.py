"""The customary endpoints on random splits of real untreated mice, where every true effect is 0."""

from dataclasses import replace

import numpy as np

from preclin.analyses.growth.explain.endpoints.events import TimesToEvent
from preclin.analyses.growth.explain.endpoints.inhibition import HEADINGS, DayComparison, Sample
from preclin.analyses.growth.options import Options
from preclin.api.functions import read
from preclin.models.survival import kaplan_meier
from preclin.tumours.cohort import gather
from preclin.tumours.limit import Limit
from preclin.tumours.mice import Mice
from validation._tables import DATA, print_table

LEAST_COVERAGE = 0.92


def run(quick, workers, out):
    dataset = read(DATA / "public/untreated_breast.txt", "growth").dataset
    cohort = gather(dataset)
    pool = Mice.of(dataset, cohort, Limit())
    everyone = TimesToEvent.of(pool, Options(), "")
    at_risk = everyone.of_arm(0)
    median = kaplan_meier(everyone.time[at_risk], everyone.reached[at_risk]).median()[0]
    rng, splits, rows, missed = np.random.default_rng(1), 200 if quick else 2000, [], []
    for size in (5, 8, 12):
        found = np.array([_split(pool, size, median, rng) for _ in range(splits)], float)
        shares = np.nanmean(found, axis=0)
        rows.append([size, *(f"{share:.1%}" for share in shares)])
        slack = 3 * np.sqrt(0.08 * 0.92 / splits) * quick
        if shares[:-1].min() < LEAST_COVERAGE - slack:
            missed.append(f"an endpoint covers {shares[:-1].min():.1%} with {size} mice")
    covered = [f"{heading.removesuffix(', %')}" for heading in HEADINGS.values()]
    print_table(["Mice an arm", *covered, "Median time", "Log-rank false positives"], rows)
    return missed


def _split(pool, size, median, rng):
    """Whether each interval holds its truth, and whether the log-rank test errs."""
    chosen = rng.choice(len(pool.arm), 2 * size, replace=False)
    names = "name", "reason", "fate", "day", "written", "value", "floored", "experiment"
    own = {name: getattr(pool, name)[chosen] for name in names}
    mice = replace(pool, arms=("A", "B"), arm=np.repeat([0, 1], size), **own)
    day = mice.whole_until.min()
    ratios = (
        DayComparison("B", day, Sample.of(mice, 1, day), Sample.of(mice, 0, day)).ratios().values()
    )
    events = TimesToEvent.of(mice, Options(event_fold=4.0), "")
    _, lower, upper = events.curves[1].median()
    return [
        *(np.nan if isinstance(ratio, str) else ratio[1] <= 1 <= ratio[2] for ratio in ratios),
        lower <= median <= upper if np.isfinite(lower) else np.nan,
        events.test(0, 1).p < 0.05,
    ]
