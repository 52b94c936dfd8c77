"""The growth verdict's power and false positives on small draws from 51 real studies.

Each treated arm gives draws of its mice and of its controls. Each arm with enough mice is also split
in two. The rivals are Student's t on each mouse's last volume, and on its slope of log volume.
"""

import numpy as np
import pandas as pd
from scipy import stats

import preclin
from preclin.analyses.growth.estimate.ratios import Ratios, leading_look
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthBatch
from preclin.core.arrays import pad, positions
from preclin.tumours.cohort import gather
from preclin.tumours.curves import empirical_rates, last_reading
from validation._tables import DATA, print_table

LEAST_POWER, MOST_FALSE = 37, 6  # percent, with 4 mice an arm
TESTS = ["Verdict", "t on slopes", "t on last volumes", "Slopes, as read", "Last volumes, as read"]


def _studies():
    """Each study's arms; and its days and volumes as they stand in the file, and as preclin reads them.

    Many of the files fill the days after a removal with zeros, which preclin leaves out.
    """
    for _, table in pd.read_csv(DATA / "public/real_effects.csv").groupby("study", sort=False):
        table = table.drop(columns="study").sort_values(["group", "animal", "day"])
        mouse = table.groupby(["group", "animal"], sort=False).ngroup().to_numpy()
        written = np.array(
            [pad(table[name].to_numpy(), mouse, positions(mouse)) for name in ("day", "volume")]
        )
        cohort = gather(preclin.read(table, "growth").dataset)
        yield np.array(cohort.arms)[cohort.arm], written, np.array([cohort.day, cohort.value])


def _p_values(written, read, chosen):
    """`chosen` is (draws, 2, mice), with the controls first."""
    day, volume = read[:, chosen, None]
    looks = Ratios.of(GrowthBatch(("Control", "Treated"), 0, day, volume), Options()).simultaneous()
    found = [looks[leading_look(looks)].p_adjusted[:, 0]]
    for day, volume in (written[:, chosen], read[:, chosen]):
        volume = np.maximum(
            volume, 0.05 * np.median(volume[..., 0], axis=(1, 2))[:, None, None, None]
        )
        for values in (empirical_rates(day, np.log(volume))[2], last_reading(volume)):
            found.append(_student(values))
    return np.array(found)


def _student(values):
    mice = values.shape[2]
    se = np.sqrt(values.var(axis=2, ddof=1).sum(axis=1) / mice) + 1e-12
    return 2 * stats.t.sf(abs(np.diff(values.mean(axis=2))[:, 0]) / se, 2 * mice - 2)


def _shares(studies, mice, null, draws, rng):
    def drawn(own, size):
        return np.flatnonzero(own)[rng.random((draws, own.sum())).argsort()[:, :size]]

    found = []
    for arm, *readings in studies:
        for name in dict.fromkeys(arm):
            sizes = (arm == name).sum(), (arm == "Control").sum()
            if null and sizes[0] >= 2 * mice:
                found.append(
                    _p_values(*readings, drawn(arm == name, 2 * mice).reshape(-1, 2, mice))
                )
            elif not null and name != "Control" and min(sizes) >= mice:
                chosen = np.stack([drawn(arm == "Control", mice), drawn(arm == name, mice)], axis=1)
                found.append(_p_values(*readings, chosen))
    return len(found), 100 * (np.hstack(found) < 0.05).mean(axis=1)


def run(quick, workers, out):
    studies, rng, rows, missed = list(_studies()), np.random.default_rng(1), [], []
    draws = 20 if quick else 200
    for mice, null in (
        [(4, False), (4, True)]
        if quick
        else [(3, False), (4, False), (5, False), (3, True), (4, True)]
    ):
        arms, shares = _shares(studies, mice, null, draws, rng)
        rows.append(
            [f"{'Nulls' if null else 'Effects'}, {mice} mice", arms, *(f"{s:.1f}" for s in shares)]
        )
        slack = 300 * np.sqrt(0.05 * 0.95 / (arms * draws)) if quick else 0
        if null and shares[0] > MOST_FALSE + slack:
            missed.append(f"real_effects: {shares[0]:.1f}% of nulls with {mice} mice")
        if not null and shares[0] < max(*shares[1:3], LEAST_POWER if mice == 4 else 0):
            missed.append(f"real_effects: power of {shares[0]:.1f}% with {mice} mice")
    print(f"Percent significant, in {draws} draws from each arm.\n")
    print_table(["", "Arms", *TESTS], rows)
    if not quick:
        arms, six, three = _same_arms(studies, draws, rng)
        print(
            f"In the {arms} arms with six mice: last volumes with 6, {six:.1f}; the verdict with "
            f"3, {three:.1f}.\n"
        )
    return missed


def _same_arms(studies, draws, rng):
    """The customary test with six mice, and the verdict with three, on the arms that have six."""
    kept = []
    for arm, written, read in studies:
        own = np.array([(arm == name).sum() >= 6 for name in arm])
        kept.append((arm[own], written[:, own], read[:, own]))
    (arms, six), (_, three) = (_shares(kept, mice, False, draws, rng) for mice in (6, 3))
    return arms, six[2], three[0]
