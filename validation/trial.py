"""The verdict's error rate where its assumptions fail and on real mice; and the paper's Table 1."""

import sys
from dataclasses import replace
from functools import cache, partial

import numpy as np

import preclin
from preclin.analyses.trial import plan
from preclin.analyses.trial.estimate.mixed import fit_mixed
from preclin.analyses.trial.estimate.paired import WHOLE, paired_effects
from preclin.analyses.trial.options import Options, Scenario
from preclin.analyses.trial.prepare import TrialBatch, prepare
from preclin.core.analysis import Outcome
from preclin.core.cohort import Fate
from preclin.models.trial_curves import TrialLayout
from preclin.planning import tally
from validation._tables import DATA, print_table
from validation._trial_conditions import CONDITIONS

MODELS = {"mixed": "Mixed", "joint_classical": "Classical", "joint": "Cause-specific"}
# The paper's bias in percent of its joint model, from 50% found dead down to none.
PAPER = {
    300: (-0.4, -1.1, -13.2, -14.9, -17.2, -8.3),
    200: (-0.4, -1.1, -11.1, -17.6, -15.6, -6.8),
    100: (-0.6, -1.3, -9.9, -15.2, -12.1, -4.7),
}
assess = partial(plan.assess, change_known=True)
NULL = Scenario(tgi=0, response_sd=0.15 / 7)
SCENARIOS = {
    "No effect, and models respond alike": replace(NULL, response_sd=0),
    "No effect on average; responses scaled by dose": NULL,
    "No effect on average; responses drawn anew in each arm": replace(NULL, response="cell"),
    "The paper's effects": Scenario(),
    "Tumours 40% smaller": Scenario(tgi=40),
}
# The file, and the models and mice an arm that each trial draws from its untreated mice.
SPLITS = {
    "Breast, 4 mice an arm": ("untreated_breast.txt", 1, 4),
    "Breast, 8 mice an arm": ("untreated_breast.txt", 1, 8),
    "Lung, 8 mice an arm": ("untreated_lung.txt", 1, 8),
    "Gastric PDX, 6 models of 2 mice an arm": ("trial_27_pdx.csv", 6, 2),
    "Gastric PDX, 15 models of 1 mouse an arm": ("trial_27_pdx.csv", 15, 1),
}
CHANGE = "7"  # early, so that an arm that ends soon still has a second period
MOST_FALSE, LEAST_COVERED = 0.07, 0.92


def run(quick, workers, out):
    conditions = dict(list(CONDITIONS.items())[1:7]) if quick else CONDITIONS
    missed = robustness("Condition", conditions, simulated, quick, workers)
    splits = dict(list(SPLITS.items())[1::2]) if quick else SPLITS
    missed += robustness("Real mice, split at random", splits, split, quick, workers)
    return missed + paper(quick, workers) + table_1(quick, workers)


def outcomes(batch, effect):
    """The first columns are the first treated arm's. The verdict's hold its whole family."""
    verdict = paired_effects(batch, Options()).effects[:, :, [WHOLE, 1 - WHOLE], 1:]
    mixed = fit_mixed(batch, Options(change_point=CHANGE)).rates.effects[:, 0, :, 1]
    paper = fit_mixed(batch, Options(change_point=CHANGE, published=True)).rates.effects[:, 0, :, 1]
    found = {"verdict": replace(verdict, p=verdict.p_adjusted), "mixed": mixed, "paper": paper}
    for method, own in found.items():
        numbers = np.array([own.estimate, own.lower, own.upper, own.p]).reshape(4, len(own.p), -1)
        found[method] = Outcome(
            np.full_like(numbers[0], effect), *numbers, np.isnan(numbers[3, :, 0])
        )
    return found


def simulated(condition, rng, replicates, methods):
    return outcomes(condition.draw(rng, replicates), condition.effect)


@cache
def untreated(name):
    """Days and volumes (models, mice, readings) of the controls, each from its own first day."""
    study = prepare(preclin.read(DATA / "public" / name, "trial").dataset, Options())
    day, volume = (values[0, :, study.control, :, 0] for values in (study.day, study.volume))
    return day - day[..., :1], volume


def split(design, rng, replicates, methods):
    name, models, mice = design
    day, volume = untreated(name)
    real = np.isfinite(volume[..., 0])
    enough = np.flatnonzero(real.sum(axis=1) >= 2 * mice)
    model = enough[rng.random((replicates, len(enough))).argsort()[:, :models]]
    mouse = (rng.random(real[model].shape) + ~real[model]).argsort()[..., : 2 * mice]
    chosen = model[..., None, None, None], mouse.reshape(replicates, models, 2, mice, 1)
    end = np.nanmax(day[chosen], axis=(4, 5))
    layout = TrialLayout(np.zeros(models, int), np.tile([0, 1], (models, 1)))
    names = ("A", "B"), 0, ("",), tuple(map(str, range(models)))
    ending = end, np.full(end.shape, Fate.END), np.empty((models, 2, mice, 0))
    return outcomes(TrialBatch(*names, layout, 0.0, day[chosen], volume[chosen], *ending), 0.0)


def _percent(measure):
    return f"{100 * measure.value:.1f}" if measure.n else "–"


def _too_many(false, quick):
    return (false.lower if quick else false.value) > MOST_FALSE


def robustness(title, cells, study, quick, workers):
    replicates, rows, missed = 60 if quick else 1000, [], []
    found = tally(
        study, [*cells.values()], ["verdict"], replicates=replicates, workers=workers, batch=20
    )
    for (name, cell), counts in zip(cells.items(), found, strict=True):
        false = {method: counts[method].any_rejection() for method in ("paper", "verdict")}
        covered = [counts["verdict"].coverage(), *map(counts["mixed"].coverage, (0, 1))]
        null = not getattr(cell, "effect", 0)
        rates = [_percent(rate) if null else "–" for rate in false.values()]
        rows.append([name, *rates, *map(_percent, covered)])
        if null and _too_many(false["verdict"], quick):
            missed.append(f"false findings: {name}")
        if any((share.upper if quick else share.value) < LEAST_COVERED for share in covered):
            missed.append(f"coverage: {name}")
    print(
        f"False findings, and coverage of unadjusted intervals, in percent of {replicates} trials.\n"
    )
    columns = [
        "False, published",
        "False, verdict",
        "Covered, verdict",
        "First rate",
        "Second rate",
    ]
    print_table([title, *columns], rows)
    return missed


def paper(quick, workers):
    cells, rows, missed = dict(list(SCENARIOS.items())[1::2]) if quick else SCENARIOS, [], []
    replicates, methods = 150 if quick else 1000, ["published", "mixed", "paired"]
    found = tally(
        assess, [*cells.values()], methods, replicates=replicates, workers=workers, batch=10
    )
    for (name, cell), counts in zip(cells.items(), found, strict=True):
        verdict = counts["paired"]
        doses = [
            f"{_percent(counts[m].rejection(0))}, {_percent(counts[m].rejection(1))}"
            for m in methods
        ]
        least = min(map(counts["mixed"].coverage, range(8)), key=lambda share: share.value)
        rows.append([name, *doses, _percent(verdict.any_rejection()), _percent(least)])
        if cell.tgi == 0 and _too_many(verdict.any_rejection(), quick):
            missed.append(f"false findings: {name}")
        lost = (counts["mixed"].rejection(k).value - verdict.rejection(k).value for k in range(4))
        if cell == Scenario() and max(lost) > 0.05:
            missed.append("power in the paper's scenario")
    print(
        f"Findings for the two doses in the smaller subgroup, in percent of {replicates} trials.\n"
    )
    columns = ["Published", "Mixed model", "Verdict", "Any in the verdict", "Least coverage, mixed"]
    print_table(["The paper's design", *columns], rows)
    return missed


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
        name = f"Strong, {cell.mice}" if cell.design == "strong" else cell.mice
        losses = f"{cell.found_dead}/{50 - cell.found_dead}"
        bias = PAPER[cell.mice][5 - cell.found_dead // 10]
        theirs = f"{bias:+.1f}" if cell.design == "single" else ""
        rows.append([name, losses, *(_performance(counts[method]) for method in MODELS), theirs])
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
