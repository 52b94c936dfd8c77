"""The balance of an allocation, and the growth verdict's false positives and power after one."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

import preclin
from preclin.analyses.allocate.estimate import candidates
from preclin.analyses.allocate.estimate.deal import acceptable
from preclin.analyses.allocate.options import Options
from preclin.analyses.allocate.prepare import prepare
from preclin.analyses.growth import options as growth
from preclin.analyses.growth.estimate.ratios import Ratios, leading_look
from preclin.analyses.growth.prepare import GrowthBatch
from preclin.analyses.growth.simulate import population, visit_days
from preclin.models.growth_simulator import record
from validation._tables import print_table
from validation.growth_splits import pool

ARMS = ("Vehicle", "A", "B", "C")
SCENARIO = growth.Scenario(baseline_sd=0.35, tgi=0.0)
BALANCE = {
    "Cages of 5": ({}, ()),
    "Cages of 4": ({"per_cage": 4}, ()),
    "No cages": ({"per_cage": 32}, ()),
    "Cages of 5, sizes vary more (log SD 0.6)": ({"volume_sd": 0.6}, ()),
    "Cages of 5, both sexes": ({"both_sexes": True}, ()),
    "Cages of 5, arms of 11, 7, 7 and 7": ({}, (11, 7, 7, 7)),
}
_pool = cache(pool)


@dataclass(frozen=True)
class Study:
    """`effect` is taken off one arm's growth rate. `cage_sd` is that of the cages' rates."""

    mice: int = 8
    arms: int = 4
    effect: float = 0.028
    correlation: float = 0.0
    cage_sd: float = 0.0
    whole_cages: bool = False
    real: str = ""
    enrolled: tuple[float, float] = (0, np.inf)  # of the real mice, the first sizes between these


STUDIES = {
    "Rate unrelated to first size": Study(),
    "The same, 5 mice an arm": Study(5, effect=0.038),
    "The same, 2 arms": Study(arms=2, effect=0.025),
    "Small tumours grow faster": Study(correlation=-0.9),
    "Large tumours grow faster": Study(correlation=0.9),
    "Cages differ, and are spread": Study(cage_sd=0.01),
    "Cages differ, and are kept whole": Study(12, cage_sd=0.01, whole_cages=True),
    "Real breast tumours, 2 arms": Study(arms=2, effect=0.03, real="breast"),
    "Real breast tumours": Study(effect=0.035, real="breast"),
    "Real lung tumours, 2 arms of 6": Study(6, 2, effect=0.06, real="lung"),
    "Real breast tumours of 70 to 260 mm³, 2 arms": Study(
        arms=2, effect=0.02, real="breast", enrolled=(70, 260)
    ),
}


def _dealt(table, rng, **chosen):
    options = Options(seed=0, **chosen)
    mice = prepare(preclin.read(table, "allocate").dataset, options)
    return mice, *candidates(mice, options, rng)


def _gaps(mice, arms):
    """The mean range across the arms of mean volume, SD of volume and mean weight."""
    inside = arms[:, None] == np.arange(len(ARMS))[:, None]
    volume, weight = (np.where(inside, x, np.nan) for x in (mice.volume, mice.weight))
    found = np.nanmean(volume, 2), np.nanstd(volume, 2, ddof=1), np.nanmean(weight, 2)
    return np.ptp(found, axis=2).mean(axis=1)


def _balance(cohorts, rng):
    rows, missed = [], []
    for name, (scenario, sizes) in BALANCE.items():
        ours, chance, logs = [], [], []
        for seed in range(cohorts):
            table = preclin.simulate("allocate", animals=32, seed=seed, **scenario)
            mice, arms, deck = _dealt(table, rng, arms=ARMS, per_arm=sizes)
            ours.append(_gaps(mice, arms))
            chance.append(_gaps(mice, rng.permuted(np.tile(arms, (5, 1)), axis=1)))
            logs.append(acceptable(deck))
        gains, least = np.mean(chance, 0) / np.mean(ours, 0), np.divide(chance, ours)[:, 0].min()
        cells = (f"{gain:.1f}" for gain in (gains[0], least, *gains[1:]))
        rows.append([name, *cells, f"10^{np.median(logs):.1f}"])
        if gains[0] < 5:
            missed.append(f"allocation: balance with {name}")
    print(f"Times closer than by simple randomisation, in {cohorts} sets of 32 mice in 4 arms.\n")
    print_table(
        ["Mice", "Mean volume", "In the worst set", "SD", "Mean weight", "Allocations"], rows
    )
    return missed


def _untreated(study, rng):
    """Days and volumes (mice, readings), and each mouse's cage."""
    mice = study.mice * study.arms
    cage = np.arange(mice) // (4 if study.whole_cages else 5)
    if study.real:
        day, volume = _pool(study.real, True)
        (least, most), first = study.enrolled, volume[:, 0]
        chosen = rng.permutation(np.flatnonzero((first > least) & (first < most)))[:mice]
        return day[chosen], volume[chosen], cage
    scenario = replace(SCENARIO, baseline_correlation=study.correlation)
    days = visit_days(scenario)
    volume = population(scenario).draw(rng, 1, mice, days)[0, 0]
    volume *= np.exp(rng.normal(0, study.cage_sd, mice)[cage, None] * days)
    return np.broadcast_to(days, volume.shape), volume, cage


def _found(study, day, volume, cage, arms):
    """The shares of the allocations with any false finding, and that find an effect in one arm."""
    if study.cage_sd and len(arms) > 1:  # a batch has one layout of cages
        return np.mean([_found(study, day, volume, cage, arm[None]) for arm in arms[:6]], axis=0)
    mouse = arms.argsort(kind="stable").reshape(len(arms), study.arms, study.mice, 1)
    day, volume = (np.concatenate([x[mouse]] * 2) for x in (day, volume))
    volume[len(arms) :, 1] *= np.exp(-study.effect * day[len(arms) :, 1])
    if not study.real:
        volume = record(volume, SCENARIO.size_limit, SCENARIO.limit)
    cages = cage[mouse[0, ..., 0]] if study.cage_sd else None
    day = np.where(np.isfinite(volume), day, np.nan)
    looks = Ratios.of(GrowthBatch(ARMS[: study.arms], 0, day, volume, cage=cages), growth.Options())
    looks = looks.simultaneous()
    without, with_effect = np.split(looks[leading_look(looks)].p_adjusted < 0.05, 2)
    return without.any(axis=1).mean(), with_effect[:, 0].mean()


def _compared(study, rng):
    day, volume, cage = _untreated(study, rng)
    table = pd.DataFrame({"animal": range(len(cage)), "cage": cage, "volume": volume[:, 0]})
    table["body_weight"] = rng.normal(21, 1.4, len(cage))
    arms = _dealt(table, rng, arms=ARMS[: study.arms], whole_cages=study.whole_cages)[1]
    assert (arms >= 0).all(), "a mouse that is left out would be counted in the control"
    arms = rng.permutation(arms)
    each = 4 if study.whole_cages else 1
    simple = rng.permuted(arms[:, ::each], axis=1).repeat(each, axis=1)
    return [_found(study, day, volume, cage, drawn) for drawn in (simple, arms)]


def _verdict(studies, cohorts, quick):
    rows, missed = [], []
    for name in studies:
        rng = np.random.default_rng(list(STUDIES).index(name))
        found = 100 * np.array([_compared(STUDIES[name], rng) for _ in range(cohorts)])
        # Each set of mice is allocated many times, so the errors are those between sets.
        false, gain = (
            (x.mean(), x.std(ddof=1) / np.sqrt(cohorts))
            for x in (found[:, 1, 0], found[:, 1, 1] - found[:, 0, 1])
        )
        (simple_false, simple_power), (_, power) = found.mean(axis=0)
        errors = f"{simple_false:.1f}", "{:.1f} ± {:.1f}".format(*false)
        powers = f"{simple_power:.0f}", f"{power:.0f}", "{:+.1f} ± {:.1f}".format(*gain)
        rows.append([name, *errors, *powers])
        if false[0] > 6.5 + quick * 3 * false[1]:
            missed.append(f"allocation: false positives with {name}")
    print(f"Percent of verdicts, ± a standard error, in {cohorts} sets of mice.\n")
    headers = ["False, simple", "False, allocated", "Power, simple", "Power, allocated", "Gain"]
    print_table(["Study", *headers], rows)
    return missed


def run(quick, workers, out):
    rng, studies = np.random.default_rng(0), list(STUDIES)[:6:5] if quick else list(STUDIES)
    return _balance(3 if quick else 40, rng) + _verdict(studies, 12 if quick else 200, quick)
