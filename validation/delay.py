"""The growth-delay methods in the paper's scenario, and the default's verdict where its model fails."""

import math
from dataclasses import replace

import numpy as np

import preclin
from preclin.analyses.delay.estimate.comparison import OwnCurve
from preclin.analyses.delay.estimate.cures import control_doses
from preclin.analyses.delay.estimate.default import DefaultFit
from preclin.analyses.delay.options import Scenario
from preclin.analyses.delay.plan import PLANNING
from preclin.planning import tally
from validation._delay import CONDITIONS, FACTOR, as_table, straight
from validation._tables import print_table

PAPER = Scenario()
# Power in the paper; then power and false positives, with their replicates, as recomputed apart.
EXPECTED = {
    "welch": (0.42, 0.385, 0.053, 10_000),
    "welch_any": (None, 0.498, 0.162, 10_000),
    "monte_carlo": (0.75, 0.53, 0.153, 2000),
    "linear": (0.93, 0.922, 0.073, 10_000),
    "cox": (0.87, 0.861, 0.066, 10_000),
}
LEAST_POWER = 0.872 - 0.05  # of the default: five points under that of straight constant-CV lines
MOST_FALSE, LEAST_COVERAGE = 0.07, 0.92
SCENARIOS = {
    "The paper's": {},
    "20% lost at random": {"censoring": 0.2},
    "20% censored at the study's end": {"censoring": 0.2, "censored_by": "study-end"},
    "50% censored at the study's end": {"censoring": 0.5, "censored_by": "study-end"},
    "5 mice a dose": {"animals": 5},
    "α/β = 10 Gy": {"curvature": 0.1},
}
NO_FINDING = ("No clear", "Cannot be")


def run(quick, workers, out):
    return [*_papers_table(quick, workers), *_scenarios(quick, workers), *_conditions(quick)]


def _tally(scenario, methods, replicates, workers):
    pair = [scenario, PLANNING.without_effect(scenario)]
    return tally(PLANNING.assess, pair, methods, replicates=replicates, workers=workers)


def _papers_table(quick, workers):
    batched = [method for method in EXPECTED if method != "monte_carlo"]
    found = _tally(PAPER, batched, 1000 if quick else 10_000, workers)
    drawn = _tally(PAPER, ["monte_carlo"], 100 if quick else 2000, workers)
    rows, missed = [], []
    for method in PLANNING.methods[1:]:
        paper, *expected, replicates = EXPECTED[method.name]
        both = found if method.name in batched else drawn
        rates = [one[method.name].rejection() for one in both]
        for rate, wanted in zip(rates, expected, strict=True):
            if abs(rate.value - wanted) > 3 * math.hypot(rate.se, _se(wanted, replicates)):
                missed.append(f"{method.name} rejects {rate.value:.3f}, not {wanted}")
        rows.append([method.description, paper or "", *(f"{rate.value:.3f}" for rate in rates)])
    print_table(["Method", "Power in the paper", "Power", "False positives"], rows)
    return missed


def _scenarios(quick, workers):
    rows, missed = [], []
    for place, (name, changes) in enumerate(list(SCENARIOS.items())[: 1 if quick else None]):
        studies = 200 if quick else 1000 if place else 5000
        both = _tally(replace(PAPER, **changes), ["constant_cv"], studies, workers)
        effect, null = (one["constant_cv"] for one in both)
        errors, power, covers = null.rejection(), effect.rejection(), effect.coverage()
        rows.append([name, f"{studies:,}", *(f"{r.value:.1%}" for r in (errors, power, covers))])
        missed += _missed(name, errors.value, [covers.value], studies, quick)
        if not place and power.value < LEAST_POWER - _slack(LEAST_POWER, studies, quick):
            missed.append(f"{name}: power of {power.value:.3f}")
    print_table(["Scenario", "Studies", "False findings", "Power", "Factor covers"], rows)
    return missed


def _conditions(quick):
    studies, rows, missed = 100 if quick else 1000, [], []
    for place, (name, condition) in list(enumerate(CONDITIONS.items()))[:: 4 if quick else 1]:
        rng = np.random.default_rng(place)
        null, effect = (DefaultFit.of(condition.simulate(f, rng, studies)) for f in (1, FACTOR))
        errors, power = _findings(null), _findings(effect)
        for study in range(1 if quick else 10):
            if any(
                _reported(fit.batch, study) != found[study]
                for fit, found in ((null, errors), (effect, power))
            ):
                missed.append(f"{name}: the report of study {study} is not what was counted")
        covers = _coverage(condition, effect)
        shares = np.mean(null.straight.test().p < 0.05), errors.mean(), power.mean(), *covers
        rows.append([name, *("" if np.isnan(share) else f"{share:.1%}" for share in shares)])
        missed += _missed(name, errors.mean(), covers, studies, quick)
    columns = ["Condition", "False, straight lines", "False findings", "Power"]
    print_table([*columns, "Factor covers", "Delay covers", "TCD50 covers"], rows)
    return missed


def _findings(fit):
    """Whether each study's verdict says of any kind that it differs, or of one that dose acts."""
    return np.where(fit.tested_straight, fit.straight.test().p, fit.comparison().test().p) < 0.05


def _reported(batch, study):
    """The same from the words of a report, for the study given as a table."""
    verdict = preclin.delay(as_table(batch, study), draws=100).verdict
    first = next(finding for finding in verdict if "slip" not in finding.headline)
    return not first.headline.startswith(NO_FINDING)


def _coverage(condition, fit):
    """Of the intervals that a verdict gives: the factor, and the second kind's delay and TCD50."""
    batch, kind = fit.batch, min(fit.batch.lines.kinds - 1, 1)
    factor = (
        _covers(fit.comparison(1).factor(0.05 / (batch.lines.kinds - 1)), FACTOR)
        if kind
        else np.nan
    )
    if condition.delay is straight:
        delay = _covers(fit.delay_per_dose(kind), straight(FACTOR))
    else:
        top = max(condition.doses[kind])
        found = OwnCurve.of(batch.alone(kind)).delay(top)
        seen = (batch.times.event & (batch.lines.kind == kind) & (batch.dose >= top)).sum(
            axis=1
        ) > 2
        delay = _covers(found.where(seen), condition.delay(FACTOR * top))
    doses = np.linspace(0.1, 30, 3000)
    if not batch.cure.any() or condition.cure(doses)[-1] < 0.5:
        return factor, delay, np.nan
    half = np.interp(0.5, condition.cure(doses), doses) / FACTOR
    return factor, delay, _covers(control_doses(batch)[0][:, kind], half)


def _covers(found, truth):
    """The share of the intervals given that hold the truth; NaN if under a tenth are given."""
    given = np.isfinite(found.lower) | np.isfinite(found.upper)
    held = (found.lower <= truth) & (truth <= found.upper)
    return held[given].mean() if given.mean() > 0.1 else np.nan


def _missed(name, errors, covers, studies, quick):
    if errors > MOST_FALSE + _slack(MOST_FALSE, studies, quick):
        yield f"{name}: false findings of {errors:.3f}"
    for share in covers:
        if share < LEAST_COVERAGE - _slack(LEAST_COVERAGE, studies, quick):
            yield f"{name}: coverage of {share:.3f}"


def _slack(share, studies, quick):
    return 3 * _se(share, studies) if quick else 0


def _se(share, replicates):
    return math.sqrt(share * (1 - share) / replicates)
