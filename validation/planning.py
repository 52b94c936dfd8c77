"""The planner against the noncentral t, and against power tables that were computed independently."""

from dataclasses import replace

import numpy as np

from preclin.analyses.growth.estimate.curves import compare, fit_curves
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.plan import outcome
from preclin.analyses.growth.simulate import effect, simulate, visit_days
from preclin.api.catalog import find
from preclin.planning import tally
from preclin.planning.options import PlanOptions
from preclin.planning.request import PlanRequest
from preclin.planning.runner import Runner
from preclin.planning.simulations import estimate
from tests.planning import two_groups
from validation._tables import print_table

FAR = 3.5  # Monte Carlo errors; there are some seventy cells
LINES = Options(curve="linear", walk=False, errors="kenward-roger")
# The share rejected with the effect and without it, in 10,000 replicates.
DELAY = {
    "constant_cv": (0.872, 0.049),
    "linear": (0.922, 0.073),
    "cox": (0.861, 0.066),
    "welch": (0.385, 0.053),
    "welch_any": (0.498, 0.162),
    "monte_carlo": (0.53, 0.153),
}
FEWER = {"monte_carlo": 2000}
# With 4, 8 and 16 mice: the weak effect in 1,500 replicates, then no effect in 4,000.
COMPETITION = {
    "exponential": (0.40, 0.88, 1.00, 0.054, 0.048, 0.054),
    "exponential_cantelli": (0.68, 0.94, 1.00, 0.13, 0.089, 0.074),
    "exponential_chi_square": (0.88, 0.99, 1.00, 0.27, 0.21, 0.19),
    "logistic": (0.44, 0.90, 1.00, 0.050, 0.052, 0.055),
    "t_test": (0.14, 0.60, 0.98, 0.048, 0.044, 0.052),
    "t_test_pooled": (0.39, 0.87, 1.00, 0.052, 0.051, 0.054),
}


def run(quick, workers, out):
    return [
        *noncentral_t(300 if quick else 4000, workers),
        *searches(10 if quick else 200),
        *delay_table(200 if quick else 4000, workers),
        *competition_table(300 if quick else 4000, workers),
    ]


def straight_lines(scenario, rng, replicates, methods):
    study = simulate(scenario, rng, replicates)
    return {"linear": outcome(scenario, compare(fit_curves(study, LINES), study, LINES))}


def noncentral_t(replicates, workers):
    """With complete, straight curves the mixed model is Student's test of each mouse's own slope."""
    base = find("growth").scenario(arms=2, walk_sd=0, baseline_sd=0.3, size_limit=1e9, limit=0)
    scenarios = [replace(base, animals=n, tgi=tgi) for n in (4, 8, 16) for tgi in (0, 25, 40)]
    found = tally(straight_lines, scenarios, ["linear"], replicates=replicates, workers=workers)
    rows, missed = [], []
    for scenario, tallies in zip(scenarios, found, strict=True):
        days, (day, gap) = visit_days(scenario), effect(scenario)
        sd = np.sqrt(scenario.rate_sd**2 + scenario.noise_sd**2 / (days.var() * len(days)))
        exact = two_groups.exact_power(two_groups.Scenario(scenario.animals, gap / day, sd=sd))
        power = tallies["linear"].rejection().value
        z = (power - exact) / np.sqrt(exact * (1 - exact) / replicates)
        rows.append((scenario.animals, scenario.tgi, f"{exact:.3f}", f"{power:.3f}", f"{z:+.1f}"))
        missed += [f"planning: noncentral t, {rows[-1]}"] * bool(abs(z) > FAR)
    print_table(("Mice per arm", "TGI (%)", "Noncentral t", "Planner", "z"), rows)
    return missed


def searches(seeds):
    """The search for a size, on Student's test, with 1,000 replicates."""
    planning = replace(two_groups.PLANNING, methods=two_groups.PLANNING.methods[:1], simple=())
    rows, missed = [], []
    for gap, power in ((2.6, 0.8), (1.6, 0.8), (1, 0.8), (1, 0.95), (0.5, 0.8), (0.3, 0.8)):
        scenario = two_groups.Scenario(gap=gap)
        exact, options = two_groups.exact_size(scenario, power), PlanOptions(power, replicates=1000)
        request = PlanRequest(planning, scenario, options)
        answers = (estimate(request, Runner(planning.assess, seed)) for seed in range(seeds))
        needed = [found.curves["student"].needed for found in answers]
        sizes = np.array([n.size for n in needed])
        held = np.mean([n.lower <= exact <= n.upper for n in needed])
        rows.append((gap, power, exact, f"{sizes.mean():.1f} ± {sizes.std():.1f}", f"{held:.0%}"))
        if held < 0.95 - FAR * np.sqrt(0.95 * 0.05 / seeds):
            missed.append(f"planning: search, {rows[-1]}")
    print_table(("Effect (SD)", "Power", "Exact size", "Found (mean ± SD)", "Interval held"), rows)
    return missed


def delay_table(replicates, workers):
    scenarios = [find("delay").scenario(factor=factor) for factor in (1.5, 1)]
    cells = dict(zip(("Power", "False positives"), scenarios, strict=True))
    return _compare("delay", cells, DELAY, [10_000, 10_000], replicates, workers)


def competition_table(replicates, workers):
    cells = {
        f"{name}, {mice} mice": find("competition").scenario(animals=mice, effect=difference)
        for name, difference in (("Power", 0.02), ("False positives", 0.0))
        for mice in (4, 8, 16)
    }
    return _compare("competition", cells, COMPETITION, [1500] * 3 + [4000] * 3, replicates, workers)


def _compare(analysis, cells, table, theirs, replicates, workers):
    """Ours beside the table's, within the Monte Carlo error of both and the table's rounding."""
    assess, scenarios = find(analysis).planning.assess, list(cells.values())
    found = tally(assess, scenarios, list(table), replicates=replicates, workers=workers)
    rows, missed = [], []
    for method, expected in table.items():
        ours = np.array([tallies[method].rejection().value for tallies in found])
        counts = np.minimum(theirs, FEWER.get(method, np.inf))
        share = np.clip(expected, 0.005, 0.995)
        se = np.sqrt(share * (1 - share) * (1 / replicates + 1 / counts))
        rows.append((method, *(f"{a:.1%} / {b:.1%}" for a, b in zip(ours, expected, strict=True))))
        if (np.abs(ours - expected) > FAR * se + 0.002).any():
            missed.append(f"planning: {analysis} table, {rows[-1]}")
    print_table((f"{analysis}: ours / table", *cells), rows)
    return missed
