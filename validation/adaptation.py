"""How often the 95% intervals of `preclin adaptation` hold the truth of the individual-based model."""

from dataclasses import replace

from scipy.stats import binom

from preclin.analyses.adaptation.estimate.fit import fit_model
from preclin.analyses.adaptation.options import Scenario
from preclin.analyses.adaptation.plan import JUDGED, options_for, outcome
from preclin.analyses.adaptation.simulate import simulate
from preclin.core.progress import listening
from preclin.planning import tally
from validation._tables import print_table

BOTH, QUICK = ("posterior", "maximum_likelihood"), ("maximum_likelihood",)
DESIGNS = {
    "Standard, starting count estimated": (Scenario(), BOTH),
    "Seeding with a CV of 40%": (Scenario(seeding_cv=0.4), QUICK),
    "Standard, plate known": (Scenario(known_start=True), QUICK),
    "Time series": (Scenario(readout="time_series"), QUICK),
}
TARGET = 0.90, 0.99


def run(quick, workers, out):
    replicates = 6 if quick else 100
    missed = []
    for name in list(DESIGNS)[2:3] if quick else DESIGNS:
        missed += coverage(name, replicates, workers)
    return missed


def assess(scenario, rng, replicates, methods):
    """The command's whole fit, where a plan takes only a sketch of it."""
    options = replace(options_for(scenario), method=methods[0])
    with listening(None):
        fits = [fit_model(study, options) for study in simulate(scenario, rng, replicates)]
    return {method: outcome(scenario, [_ends(fit, method) for fit in fits]) for method in methods}


def _ends(fit, method):
    if method == "posterior" and not fit.posterior.converged:
        return {}
    return fit.rows(method)


def coverage(name, replicates, workers):
    scenario, methods = DESIGNS[name]
    (found,) = tally(
        assess, [scenario], methods, replicates=replicates, seed=1, workers=workers, batch=1
    )
    parameters, table, missed = JUDGED, [], []
    for method in methods:
        shares = [found[method].coverage(index) for index in range(len(parameters))]
        table.append([method, *(f"{share.value:.0%}" for share in shares), found[method].failed])
        for parameter, share in zip(parameters, shares, strict=True):
            if _misses(share, strictly=replicates >= 100 and methods == BOTH):
                missed.append(f"{name}, {method}: {parameter.name} covered {share.value:.0%}")
    print(f"{name}: {replicates} experiments\n")
    print_table(["Method", *(parameter.name for parameter in parameters), "Failed"], table)
    return missed


def _misses(share, strictly):
    """The standard design is held to the target; the others only beyond Monte Carlo error."""
    if strictly or share.n == 0:
        return not TARGET[0] <= share.value <= TARGET[1]
    return binom.cdf(round(share.value * share.n), share.n, 0.95) < 0.002
