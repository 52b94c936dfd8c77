"""Error rates of the competition analysis, and the findings of Wäsche et al."""

from dataclasses import replace

import numpy as np

from preclin.analyses.competition.options import Scenario
from preclin.analyses.competition.plan import assess
from preclin.planning import tally
from validation._competition import MICE, real_designs
from validation._competition_conditions import conditions
from validation._competition_paper import detection, pp_plots
from validation._competition_structure import CASES, flat_parameters
from validation._tables import print_table

REPLICATES, QUICK_REPLICATES = 4000, 500
NULL = Scenario(effect=0)
NULLS = {
    "The paper's design": NULL,
    "Homing SD 0.4": replace(NULL, homing_sd=0.4),
    "Input 20%, homing SD 0.4, noise 0.02": replace(
        NULL, input_share=0.2, homing_sd=0.4, noise_sd=0.02
    ),
    "Input 20%, homing SD 0.8, noise 0.02": replace(
        NULL, input_share=0.2, homing_sd=0.8, noise_sd=0.02
    ),
    "Rates differ, SD 0.02": replace(NULL, rate_sd=0.02),
    "The same without saturation": replace(NULL, rate_sd=0.02, saturation=False),
}
EFFECTS = {
    "Weak effect": Scenario(),
    "Medium effect": Scenario(effect=0.05),
    "Strong effect": Scenario(effect=0.1),
    "Weak, without saturation": Scenario(saturation=False),
}
SHARED_INPUTS = {
    "No effect, one reading": replace(NULL, mixes=1),
    "No effect, two readings": replace(NULL, mixes=2),
    "No effect, one reading of 20%": replace(NULL, mixes=1, input_share=0.2),
    "Weak effect, one reading": Scenario(mixes=1),
    "Medium effect, one reading": Scenario(effect=0.05, mixes=1),
}
WEAK_POWER = (0.40, 0.88, 1.0)
METHODS = {
    "log_odds": "Default",
    "exponential": "Exponential, F",
    "exponential_cantelli": "Cantelli",
    "exponential_chi_square": "Chi-square",
    "t_test": "t-test, day 40",
}
TUBE_DESIGNS = {
    "4 mice, days 14 and 40": replace(NULL, animals=4),
    "8 mice, days 14 and 40": NULL,
    "16 mice, days 14 and 40": replace(NULL, animals=16),
    "3 on day 13, 6 on day 69": replace(NULL, animals=9, days=(13, 69, 69)),
    "5 on day 14, 1 on day 60": replace(NULL, animals=6, days=(14,) * 5 + (60,)),
    "6 mice on 6 days": replace(NULL, animals=6, days=(7, 14, 21, 30, 45, 70)),
}


def count(scenarios, methods, replicates, workers):
    return tally(assess, scenarios, methods, replicates=replicates, workers=workers, batch=1000)


def off_level(rate, quick, least=0.035):
    slack = 2 * rate.se * quick
    return not least - slack <= rate.value <= 0.065 + slack


def least_level(case):
    """Away from an even mix the default is cautious by design, since two tests must agree."""
    return 0.035 if case.input_share == 0.5 else 0.02


def percents(measures):
    return " / ".join(f"{100 * measure.value:.1f}" for measure in measures)


def by_size(quick, workers):
    methods, cases = [*METHODS][: 1 if quick else None], NULLS | EFFECTS
    scenarios = [replace(case, animals=mice) for case in cases.values() for mice in MICE]
    replicates = QUICK_REPLICATES if quick else REPLICATES
    found = iter(count(scenarios, methods, replicates, workers))
    cells = {name: [next(found) for _ in MICE] for name in cases}
    print(f"### % of {replicates:,} assays with an effect found, at n = 8 / 16 / 32 readings\n")
    print_table(
        ["Case", *(METHODS[method] for method in methods), "Default's coverage"],
        [
            [name]
            + [percents(size[method].rejection() for size in own) for method in methods]
            + [percents(size["log_odds"].coverage() for size in own)]
            for name, own in cells.items()
        ],
    )
    rates = {name: [size["log_odds"].rejection() for size in own] for name, own in cells.items()}
    missed = [
        name
        for name, case in NULLS.items()
        if any(off_level(rate, quick, least_level(case)) for rate in rates[name])
    ]
    for rate, power in zip(rates["Weak effect"], WEAK_POWER, strict=True):
        if rate.value + 2 * rate.se * quick < power - 0.04:
            missed.append("power")
    if any(
        size["log_odds"].coverage().value < 0.92 - 0.02 * quick
        for own in cells.values()
        for size in own
    ):
        missed.append("coverage")
    return [f"competition: {name}" for name in missed]


def shared_inputs(quick, workers):
    methods, rows, missed = ["log_odds", "exponential"][: 1 if quick else None], [], []
    scenarios = [replace(case, animals=mice) for case in SHARED_INPUTS.values() for mice in MICE]
    found = iter(count(scenarios, methods, QUICK_REPLICATES if quick else REPLICATES, workers))
    for name, case in SHARED_INPUTS.items():
        sizes = [next(found) for _ in MICE]
        rates = [[size[method].rejection() for size in sizes] for method in methods]
        rows.append([name, *map(percents, rates)])
        if not case.difference and any(off_level(r, quick, least_level(case)) for r in rates[0]):
            missed.append(f"competition: {name}")
    print("### % with an effect found when 4 / 8 / 16 mice share readings of their input\n")
    print_table(["Case", *(METHODS[method] for method in methods)], rows)
    return missed


def on_real_designs(quick, workers):
    designs = real_designs(0)[:: 5 if quick else 1]
    found = count(designs, ["log_odds"], QUICK_REPLICATES if quick else REPLICATES, workers)
    rates = [own["log_odds"].rejection() for own in found]
    values = 100 * np.array([rate.value for rate in rates])
    print(
        f"On {len(designs)} real designs the default's false positives run from {values.min():.1f} "
        f"to {values.max():.1f}%, with a mean of {values.mean():.1f}%.\n"
    )
    return ["competition: real designs"] if any(off_level(rate, quick) for rate in rates) else []


def tube(quick, workers):
    replicates, designs = 200 if quick else 2000, TUBE_DESIGNS
    found = count([*designs.values()], ["logistic"], replicates, workers)
    rates = [own["logistic"].rejection() for own in found]
    print(f"### False positives of the logistic model's tube threshold, % of {replicates:,}\n")
    failures = [own["logistic"].failures() for own in found]
    rows = [
        [n, percents([r]), percents([f])] for n, r, f in zip(designs, rates, failures, strict=True)
    ]
    print_table(["Design", "False positives", "Fits that failed"], rows)
    return ["competition: tube threshold"] if any(off_level(rate, quick) for rate in rates) else []


def structure():
    found = {name: flat_parameters(share, truth) for name, (share, truth, _) in CASES.items()}
    print("### Structural identifiability\n")
    rows = [[name, ", ".join(sorted(flat)) or "none"] for name, flat in found.items()]
    print_table(["Model", "Flat profiles"], rows)
    return [
        f"competition: structure, {name}" for name, flat in found.items() if flat != CASES[name][2]
    ]


def run(quick, workers, out):
    missed = by_size(quick, workers) + on_real_designs(quick, workers) + tube(quick, workers)
    missed += shared_inputs(quick, workers) + conditions(quick)
    return missed + detection(quick, out) + pp_plots(quick) + structure()
