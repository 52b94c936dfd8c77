"""Coverage, Dunnett error and power of the fitted curves' eGaIT over a grid of simulated studies."""

from dataclasses import replace
from itertools import product

import numpy as np

from preclin.analyses.growth.estimate.curves import compare, fit_curves
from preclin.analyses.growth.options import Scenario
from preclin.analyses.growth.plan import OPTIONS, outcome, welch
from preclin.analyses.growth.simulate import simulate
from preclin.planning import tally
from preclin.tumours.coverage import Coverage
from validation._tables import print_table

MICE = (4, 5, 8, 12)
SHAPES = {
    "no effect, slowing": {"shape": "slowing", "tgi": 0},
    "straight": {"shape": "straight"},
    "slowing": {"shape": "slowing"},
    "dip and regrow": {"shape": "dip", "tgi": 75},
}
CONDITIONS = {
    "as the model assumes": {},
    "smooth wander": {"wander_sd": 0.035, "walk_sd": 0},
    "removal for size": {"size_limit": 900},
    "spread 0.5×": {"spread": 0.5},
    "spread 2×": {"spread": 2},
    "a quarter cured": {"cures": 0.25},
    "an arm under the limit": {"tgi": 99.6},
}
WINDOWS = {"whole": (0, 1), "first half": (0, 0.5), "second half": (0.5, 1)}
NAMES = {"spline": "Default", "randomised": "`--randomised`", "published": "`--published`"}


def assess(scenario, rng, replicates, methods):
    """Each model is fitted once, and summarised over parts of the default window."""
    study = simulate(scenario, rng, replicates)
    covered = Coverage.of(study.day, study.control)
    outcomes = {"welch": welch(study)}
    for method in methods:
        fitted = fit_curves(study, OPTIONS[method])
        for name, shares in WINDOWS.items():
            window = covered.window[:, :1] + np.diff(covered.window) * shares
            curves = replace(fitted, coverage=replace(covered, window=window))
            compared = compare(curves, study, OPTIONS[method])
            outcomes[f"{method} {name}"] = outcome(scenario, compared)
    return outcomes


def run(quick, workers, out):
    cells = list(product(MICE, SHAPES, CONDITIONS))
    cells = [c for c in cells if not ("no effect" in c[1] and "tgi" in CONDITIONS[c[2]])]
    cells, replicates = (cells[3::15], 120) if quick else (cells, 2000)
    scenarios = [
        Scenario(animals=mice, **{"size_limit": 1e9, **SHAPES[shape], **CONDITIONS[condition]})
        for mice, shape, condition in cells
    ]
    results = tally(
        assess, scenarios, list(NAMES), replicates=replicates, workers=workers, batch=50
    )
    coverage, error = (
        {m: np.array([[f(r[f"{m} {w}"]) for w in WINDOWS] for r in results]) for m in NAMES}
        for f in (_coverage, lambda counts: 100 - 100 * counts.joint_coverage().value)
    )
    print(f"{len(cells)} designs × {len(WINDOWS)} windows, {replicates} studies each.\n")
    _print_levels(cells, coverage, error)
    _print_power(cells, results)

    # The quick form allows for its Monte Carlo error, over all its cells.
    slack = 3.5 * 100 * np.sqrt(0.05 * 0.95 / replicates) if quick else 0
    missed = []
    for method in ("spline", "randomised"):
        if coverage[method].min() < 92 - slack or not 94 <= coverage[method].mean() <= 97 + slack:
            missed.append(f"growth, {method}: coverage")
        for cell, window in np.argwhere(error[method] > 6.5 + slack):
            where = cells[cell], list(WINDOWS)[window]
            missed.append(f"growth, {method}: error {error[method][cell, window]:.2f}% in {where}")
    return missed


def _coverage(counts):
    """Of the strongest arm's difference from the control, and of the other two."""
    return [100 * counts.coverage(arm).value for arm in range(3)]


def _print_levels(cells, coverage, error):
    groups = {"**All**": np.ones((len(cells), len(WINDOWS)), bool)}
    for place, values in enumerate((MICE, SHAPES, CONDITIONS)):
        for value in values:
            chosen = np.array([[cell[place] == value] * len(WINDOWS) for cell in cells])
            groups[f"{value} mice" if place == 0 else value] = chosen
    for name in WINDOWS:
        groups[f"window: {name}"] = np.tile([w == name for w in WINDOWS], (len(cells), 1))
    print("Coverage, mean (worst) · Dunnett error, mean (worst); all in percent.\n")
    rows = [
        [name]
        + [
            f"{coverage[m][chosen].mean():.1f} ({coverage[m][chosen].min():.1f}) · "
            f"{error[m][chosen].mean():.1f} ({error[m][chosen].max():.1f})"
            for m in NAMES
        ]
        for name, chosen in groups.items()
        if chosen.any()
    ]
    print_table(["Cells", *NAMES.values()], rows)


def _print_power(cells, results):
    keys, rows = [*(f"{method} whole" for method in NAMES), "welch"], []
    for mice, shape in product(MICE, SHAPES):
        null = "no effect" in shape
        chosen = [
            result
            for cell, result in zip(cells, results, strict=True)
            if cell[:2] == (mice, shape) and "tgi" not in CONDITIONS[cell[2]]
        ]
        if chosen:
            rates = [
                [r[k].any_rejection() if null else r[k].rejection(0) for r in chosen] for k in keys
            ]
            means = [f"{100 * np.mean([rate.value for rate in each]):.1f}" for each in rates]
            rows.append([mice, "false positives" if null else f"power, {shape}", *means])
    print("Percent of studies with a significant result, averaged over the conditions.\n")
    print_table(["Mice", "", *NAMES.values(), "Welch"], rows)
