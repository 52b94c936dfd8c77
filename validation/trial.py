"""The paper's Table 1 with all three models, and the false positives of a treatment effect."""

import sys
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from preclin.analyses.trial.estimate.mixed import fit_mixed
from preclin.analyses.trial.options import Scenario
from preclin.analyses.trial.plan import assess, outcome, planned_options
from preclin.analyses.trial.simulate import simulate
from preclin.core.cohort import Fate
from preclin.models.trial_curves import STRUCTURES, TrialLayout
from preclin.planning import tally
from validation._tables import print_table

MODELS = {"mixed": "Mixed", "joint_classical": "Classical", "joint": "Cause-specific"}
# The paper's bias in percent of its joint model, from 50% found dead down to none.
PAPER = {
    300: (-0.4, -1.1, -13.2, -14.9, -17.2, -8.3),
    200: (-0.4, -1.1, -11.1, -17.6, -15.6, -6.8),
    100: (-0.6, -1.3, -9.9, -15.2, -12.1, -4.7),
}
NULL = Scenario(tgi=0, response_sd=0.15 / 7)
RESPONSES = {
    "None": replace(NULL, response_sd=0),
    "Scaled by dose": NULL,
    "Drawn anew in each arm": replace(NULL, response="cell"),
}


@dataclass(frozen=True)
class Design:
    """With `selected`, the first drug is tried only in the half of the models that grow slowest."""

    scenario: Scenario
    selected: bool = False


UNEVEN = replace(NULL, response="uneven", response_sd=0.2 / 7)
DESIGNS = {
    "12 arms of 1 mouse": Design(replace(UNEVEN, arms=12, mice=1)),
    "24 arms of 1 mouse, 20 models": Design(
        replace(UNEVEN, arms=24, mice=1, models=20, subgroups=1)
    ),
    "2 arms of 1 mouse": Design(replace(UNEVEN, arms=2, mice=1)),
    "8 arms of 3 mice": Design(replace(UNEVEN, arms=8)),
    "3 arms of 3 mice, 4 models": Design(replace(UNEVEN, models=4, subgroups=1)),
    "3 arms of 3 mice, 8 models": Design(replace(UNEVEN, models=8, subgroups=1)),
    "4 arms of 1 mouse, one only in slow models": Design(replace(UNEVEN, arms=4, mice=1), True),
}


def run(quick, workers, out):
    missed = structures(quick, workers) + designs(quick, workers)
    return missed + table_1(quick, workers)


def table_1(quick, workers):
    sizes, shares = ((100,), (30,)) if quick else (PAPER, range(50, -1, -10))
    cells = [Scenario(design="single", mice=n, found_dead=dead) for n in sizes for dead in shares]
    strong = (50,) if quick else (50, 30, 10)
    cells += [Scenario(design="strong", mice=200, found_dead=dead) for dead in strong]
    replicates = 60 if quick else 1000
    rows, missed = [], []
    for seed, cell in enumerate(cells, 1):
        count = partial(tally, assess, [cell], seed=seed, workers=workers, batch=10)
        counts = count(["mixed", "joint"], replicates=replicates)[0]
        # The classical model's faults are large, and its failures slow.
        counts = {**counts, **count(["joint_classical"], replicates=replicates // 5)[0]}
        name = f"{'Strong, ' * (cell.design == 'strong')}{cell.mice}"
        losses = f"{cell.found_dead}/{50 - cell.found_dead}"
        paper = f"{PAPER[cell.mice][5 - cell.found_dead // 10]:+.1f}" * (cell.design == "single")
        rows.append([name, losses, *(_performance(counts[method]) for method in MODELS), paper])
        print(*rows[-1], sep=" | ", file=sys.stderr)
        missed += [f"{name} mice, {losses}: {what}" for what in _faults(counts["joint"], quick)]
    print(
        f"Bias of the growth rate, coverage and convergence, in percent of {replicates} studies "
        f"({replicates // 5} for the classical model).\n"
    )
    print_table(["Mice", "Died/removed", *MODELS.values(), "Paper's classical bias"], rows)
    return missed


def _performance(counts):
    converged = 100 * (1 - counts.failures().value)
    if converged < 5:
        return f"–, –, {converged:.1f}"
    bias = 100 * counts.bias().value / counts.mean_truth().value
    return f"{bias:+.1f}, {100 * counts.coverage().value:.1f}, {converged:.1f}"


def _faults(counts, quick):
    bias, coverage, failures = counts.bias(), counts.coverage(), counts.failures()
    if abs(bias.value) - 3 * quick * bias.se > 0.015 * counts.mean_truth().value:
        yield "bias over 1.5%"
    low, high = (coverage.lower, coverage.upper) if quick else (coverage.value,) * 2
    if high < 0.925 or low > 0.97:
        yield f"coverage {coverage.value:.1%}"
    if (failures.lower if quick else failures.value) > 0.01:
        yield f"{failures.value:.1%} did not converge"


def by_structure(scenario, rng, replicates, methods):
    study, options = simulate(scenario, rng, replicates), planned_options(scenario)
    chosen = {m: options if m == "default" else replace(options, structure=m) for m in methods}
    return {method: outcome(scenario, fit_mixed(study, own), own) for method, own in chosen.items()}


def _false_positives(counts, comparison=0):
    """Of one comparison's unadjusted test."""
    return f"{100 * (1 - counts.coverage(comparison).value):.1f}"


def _too_many(counts, quick):
    coverage = counts.coverage()
    return bool((coverage.upper if quick else coverage.value) < 0.93)


def structures(quick, workers):
    methods = ["nested", "default"] if quick else [*STRUCTURES[:3], "default"]
    cells = {"Scaled by dose": NULL} if quick else RESPONSES
    replicates = 40 if quick else 1000
    found = tally(
        by_structure,
        list(cells.values()),
        methods,
        replicates=replicates,
        workers=workers,
        batch=20,
    )
    rows = [
        [
            name,
            *(_false_positives(counts[m]) for m in methods),
            _false_positives(counts["default"], 4),
        ]
        for name, counts in zip(cells, found, strict=True)
    ]
    print(
        f"False positives for the high dose in the first period, in percent of {replicates} trials.\n"
    )
    print_table(["Models' own response", *methods, "default, second period"], rows)
    return [
        f"false positives with response: {name}"
        for name, counts in zip(cells, found, strict=True)
        if _too_many(counts["default"], quick)
    ]


def by_design(design, rng, replicates, methods):
    scenario = design.scenario
    study, options = simulate(scenario, rng, replicates), planned_options(scenario)
    if design.selected:
        study = _only_in_slow_models(study)
    chosen = {"default": options, "nested": replace(options, structure="nested")}
    return {
        method: outcome(scenario, fit_mixed(study, chosen[method]), options) for method in methods
    }


def _only_in_slow_models(study):
    """Order each subgroup's models by the last arm's growth, then drop the first drug from half."""
    y = np.log(study.volume[:, :, -1, 0, 0])
    growth = np.nan_to_num(y[..., 4] - y[..., 0], nan=2)
    order = np.argsort(growth + 100 * study.layout.subgroup, axis=1)
    picked = np.arange(len(order))[:, None], order
    volume, end, fate = study.volume[picked], study.end[picked], study.fate[picked]
    subgroup, arm = study.layout.subgroup, study.layout.arm.copy()
    rank = np.arange(len(subgroup)) - np.searchsorted(subgroup, subgroup)
    fast = rank >= np.bincount(subgroup)[subgroup] / 2
    volume[:, fast, 1], end[:, fast, 1], fate[:, fast, 1], arm[fast, 1] = np.nan, 0, Fate.END, -1
    return replace(study, volume=volume, end=end, fate=fate, layout=TrialLayout(subgroup, arm))


def designs(quick, workers):
    cells = dict(list(DESIGNS.items())[:1]) if quick else DESIGNS
    replicates, methods = (40 if quick else 600), ["nested", "default"]
    found = tally(
        by_design, list(cells.values()), methods, replicates=replicates, workers=workers, batch=10
    )
    rows, missed = [], []
    for (name, design), counts in zip(cells.items(), found, strict=True):
        second = design.scenario.subgroups * (design.scenario.arms - 1)
        default = counts["default"]
        rates = [_false_positives(counts["nested"]), _false_positives(default)]
        rows.append([name, *rates, _false_positives(default, second)])
        missed += [f"false positives with {name}"] * _too_many(default, quick)
    print(
        "False positives for the arm whose response varies most between models, in percent of "
        f"{replicates} trials of 25 models unless stated.\n"
    )
    print_table(["Design", "nested", "default", "default, second period"], rows)
    return missed
