"""Doses of one drug: the trend's errors and the mice that it saves, and the ED50's coverage."""

from dataclasses import replace
from itertools import product

import numpy as np

from preclin.analyses.growth.estimate.doses import DoseResponse, trend, trend_ratios, with_curve
from preclin.analyses.growth.estimate.ratios import Ratios
from preclin.analyses.growth.options import Options, Scenario
from preclin.analyses.growth.plan import trend_outcome, verdict_outcome
from preclin.core.analysis import Outcome
from preclin.models.growth_simulator import record
from preclin.planning import tally
from preclin.tumours.doses import Series
from validation._tables import print_table
from validation.verdict import Cell

CONDITIONS = {
    "Plain": ({}, {}),
    "4 mice an arm": ({"animals": 4}, {}),
    "Most mice removed for size": ({"size_limit": 900}, {}),
    "The top dose varies twice as much": ({"spread": 2}, {}),
    "A fifth of tumours vanish": ({"cures": 0.2}, {}),
    "The top dose starts a fifth smaller": ({}, {"start": 0.8}),
    "A third of the controls": ({"animals": 12}, {"thinned": 0}),
    "2 cages of 4, 30% of the variance": ({}, {"cages": 2, "cage_share": 0.3}),
    "Repeats of 8 + 3 and 3 + 8": ({"animals": 11}, {"repeats": ((8, 3), (3, 8))}),
}
LADDERS = {4: (1, 3, 10, 30), 6: (1, 2, 5, 10, 20, 50), 8: (1, 2, 4, 8, 16, 32, 64, 128)}
SLOPES = {"shallow": 0.7, "middling": 1.5, "steep": 3.0}
ED50S = {
    "A plateau": 0.4,
    "ED50 near the top dose": 0.85,
    "ED50 above it": 1.1,
}  # powers of that dose
TOP_EFFECT = 0.11  # per day, of the control's 0.077


def assess(cell, rng, replicates, methods):
    study = cell.draw(rng, replicates)
    found = {"trend": trend_outcome(cell.scenario, study)}
    if "dunnett" in methods:
        found["dunnett"] = verdict_outcome(cell.scenario, Ratios.of(study, Options()))
    return found


def assess_curve(design, rng, replicates, methods):
    """Growth rates on a Hill curve, with removals for size. The columns are ED50 and stasis."""
    cell, doses, slope, ed50 = design
    doses, scenario = np.array([0.0, *doses]), cell.scenario
    share = doses**slope / (doses**slope + ed50**slope)
    still = share[-1] * np.log(2) / scenario.doubling_time / TOP_EFFECT
    truth = np.array([ed50, ed50 * (still / (1 - still)) ** (1 / slope)])
    study = replace(cell, scenario=replace(scenario, size_limit=1e9)).draw(rng, replicates)
    slowed = np.exp(-TOP_EFFECT * (share / share[-1])[:, None, None, None] * study.day)
    volume = record(study.volume * slowed, scenario.size_limit, scenario.limit)
    day = np.where(np.isfinite(volume), study.day, np.nan)
    arms, rows = np.arange(len(doses)), []
    series = Series("Drug", "", tuple(arms), tuple(doses), "mg/kg")
    for one in np.arange(replicates)[:, None]:
        ratios = trend_ratios(replace(study, day=day[one], volume=volume[one]), Options(), arms)
        tested, last = trend(ratios)
        found = with_curve(
            DoseResponse(series, [], tested[0, 0], last.item()), ratios, Options().seed
        )
        rows.append([[d.estimate, d.lower, d.upper] for d in (found.ed50, found.stasis)])
    estimate, lower, upper = np.moveaxis(np.array(rows), -1, 0)
    return Outcome(truth, estimate, lower, upper, np.nan * lower, np.zeros(replicates, bool))


def run(quick, workers, out):
    return [*_false_trends(quick, workers), *_saving(quick, workers), *_coverage(quick)]


def _false_trends(quick, workers):
    replicates, sizes = (200, [4]) if quick else (2000, [4, 6, 8])
    cells = [
        Cell(Scenario(tgi=0, arms=doses + 1, **changes), **twist)
        for (changes, twist), doses in product(CONDITIONS.values(), sizes)
    ]
    found = tally(assess, cells, ["trend"], replicates=replicates, workers=workers, batch=100)
    rates = np.reshape([100 * r["trend"].any_rejection().value for r in found], (-1, len(sizes)))
    rows = [[name, *own.round(1)] for name, own in zip(CONDITIONS, rates, strict=True)]
    print_table([f"False trends in {replicates} studies, %", *(f"{n} doses" for n in sizes)], rows)
    most = 6.5 + quick * 350 * np.sqrt(0.05 * 0.95 / replicates)
    return [f"doses: false trends, {name}" for name, *own in rows if max(own) > most]


def _saving(quick, workers):
    """Four arms with evenly spaced effects. Probit power is near a line in the root of the mice."""
    rows, missed = [], []
    for tgi, sizes in {50: (6, 8, 10, 12, 14), 40: (11, 14, 17, 20, 23)}.items():
        cells = [Cell(Scenario(tgi=tgi, animals=mice)) for mice in sizes]
        methods, replicates = ["trend", "dunnett"], 100 if quick else 1500
        found = tally(assess, cells, methods, replicates=replicates, workers=workers, batch=100)
        powers = [[r["trend"].rejection().value for r in found]]
        powers += [[r["dunnett"].rejection().value for r in found]]
        powers += [[r["dunnett"].any_rejection().value for r in found]]
        needed = [_mice_for(0.8, sizes, own) for own in powers]
        saved = [100 * (1 - needed[0] / other) for other in needed[1:]]
        rows.append([100 - tgi, *np.round(needed, 1), *(f"{share:.0f}" for share in saved)])
        missed += [f"doses: the trend saves {saved[0]:.0f}%"] * bool(
            saved[0] < (0 if quick else 20)
        )
        if quick:
            break
    columns = ["Top dose's T/C, %", "Mice an arm: trend", "Dunnett, top dose", "Dunnett, any dose"]
    print_table([*columns, "Saved on the first, %", "On the second, %"], rows)
    return missed


def _mice_for(power, sizes, powers):
    from scipy.special import ndtri

    slope, level = np.polyfit(np.sqrt(sizes), ndtri(np.clip(powers, 0.01, 0.99)), 1)
    return ((ndtri(power) - level) / slope) ** 2


def _coverage(quick, replicates=500):
    replicates = 40 if quick else replicates
    designs = {
        (place, f"{n} doses", shape): (
            Cell(Scenario(tgi=0, arms=n + 1)),
            doses,
            slope,
            doses[-1] ** power,
        )
        for (place, power), (n, doses), (shape, slope) in product(
            ED50S.items(), LADDERS.items(), SLOPES.items()
        )
    }
    for name, (changes, twist) in list(CONDITIONS.items())[1:]:
        if "cures" not in changes:  # they leave no one true curve
            cell = Cell(Scenario(tgi=0, arms=7, **changes), **twist)
            designs[name, "6 doses", "middling"] = cell, LADDERS[6], 1.5, 5.0
    rows, missed = [], []
    slack = 350 * np.sqrt(0.05 * 0.95 / replicates) * quick
    for stream, (key, design) in list(enumerate(designs.items()))[:: 9 if quick else 1]:
        found = assess_curve(design, np.random.default_rng(stream), replicates, ())
        held = 100 * ((found.lower <= found.truth) & (found.truth <= found.upper)).mean(axis=0)
        opened = 100 * np.isinf(found.upper[:, 0]).mean()
        # Each simulated experiment has its own growth rate, and so its own dose for stasis.
        stasis = "" if design[0].repeats else f"{held[1]:.1f}"
        rows.append([*key, f"{held[0]:.1f}", f"{opened:.0f}", stasis])
        missed += [f"doses: ED50 covers {held[0]:.1f}%, {key}"] * bool(
            abs(held[0] - 95) > 3 + slack
        )
    print_table(["Curve", "", "", "ED50 covered, %", "Open above, %", "Stasis covered, %"], rows)
    return missed
