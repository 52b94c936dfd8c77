"""The simulation study of Wäsche et al.: its detection figure, identifiability and pp-plots."""

from collections import Counter
from dataclasses import replace

import numpy as np

from preclin.analyses.competition.estimate.comparisons import paired_t_tests
from preclin.analyses.competition.estimate.growth_models import growth_model
from preclin.analyses.competition.estimate.log_odds import log_odds_test
from preclin.analyses.competition.estimate.parameters import QUANTITIES, bootstrap
from preclin.analyses.competition.options import Options
from preclin.analyses.competition.simulate import simulate
from preclin.core.chart import NEUTRAL, Axis, Chart, Mark, Panel
from preclin.inference.contrasts import ALPHA
from preclin.models.populations import DIFFERENCE, RATE, STARTS
from preclin.report.figures import draw
from validation._competition import paper_study, real_designs
from validation._tables import print_table

PUBLISHED, MODELS = Options(published=True), ("exponential", "logistic")
RULES = {"chi-square": "3.84", "cantelli": "7.16", "calibrated": "calibrated"}


def directions(batch, doubled, models):
    """What each method finds in each data set: 1 for slowed growth, −1 for faster, or 0."""
    tests = {}
    for suffix, own in (("", batch), (", twice the mice", doubled)):
        found = paired_t_tests(own)
        for visit, name in enumerate(("t-test day 14", "t-test day 40")):
            tests[name + suffix] = found.estimate[visit], found.p[visit]
    for name, model in zip(MODELS, models, strict=True):
        statistic = model.null_statistic()
        for rule, label in RULES.items():
            p = replace(model, rule=rule).null.p(statistic)
            tests[f"{name} {label}"] = model.x[DIFFERENCE], p
    default = log_odds_test(batch)
    tests["log odds (default)"] = default.estimate, default.p
    return {name: np.sign(value) * (p < ALPHA) for name, (value, p) in tests.items()}


def identified(exponential, logistic):
    """The share of data sets with bounded Cantelli sets, and of open sets of δ that exclude 0."""
    every = exponential.profiles(exponential.rows()).unlimited
    delta, rate = logistic.profiles([DIFFERENCE]), logistic.profiles([RATE])
    is_open = delta.unlimited.any(axis=1)
    return [
        np.mean(~every.reshape(len(is_open), -1).any(axis=1)),
        np.mean(~rate.unlimited.any(axis=1)),
        np.mean(~is_open),
        np.mean(is_open & (delta.lower > 0)),
    ]


def detection(quick, out):
    rng, sets, cells, bounded = np.random.default_rng(1), 20 if quick else 100, {}, {}
    for cell, scenario in paper_study().items():
        batch, doubled = (
            simulate(design, rng, sets).batch
            for design in (scenario, replace(scenario, animals=2 * scenario.animals))
        )
        models = [growth_model(name, batch, PUBLISHED) for name in MODELS]
        cells[cell] = directions(batch, doubled, models)
        if not quick:
            bounded[cell] = identified(*models)
    rates = {cell: {m: np.mean(d != 0) for m, d in own.items()} for cell, own in cells.items()}
    print(f"### The paper's study: % of {sets} data sets with an effect found, n = 8 / 16 / 32\n")
    print_by_effect(
        "Method", next(iter(rates.values())), {c: [*r.values()] for c, r in rates.items()}
    )
    if bounded:
        print("### % of data sets with bounded Cantelli sets\n")
        names = ["All exponential parameters", "λ1", "δ", "δ open, yet above 0"]
        print_by_effect("Parameter", names, bounded)
    out.mkdir(parents=True, exist_ok=True)
    (out / "competition_detection.svg").write_text(draw(figure(cells)), encoding="utf-8")
    return [] if quick else findings(rates, bounded)


def print_by_effect(heading, names, cells):
    effects = dict.fromkeys(effect for effect, _ in cells)
    rows = [
        [name]
        + [
            " / ".join(f"{100 * values[i]:.0f}" for (e, _), values in cells.items() if e == effect)
            for effect in effects
        ]
        for i, name in enumerate(names)
    ]
    print_table([heading, *effects], rows)


def findings(rates, bounded):
    def mean(method, *effects, mice=(4, 8, 16)):
        return np.mean([rates[effect, m][method] for effect in effects for m in mice])

    days = ("t-test day 14", "t-test day 40")
    models = [f"{model} {c}" for model in ("exponential", "logistic") for c in ("3.84", "7.16")]
    alarms, weak = ({m: mean(m, e) for m in (*days, *models)} for e in ("None", "Weak"))
    held = {
        "logistic 3.84 raises most false alarms": max(alarms, key=alarms.get) == "logistic 3.84",
        "at 7.16, the exponential raises fewer": alarms[models[1]] < alarms[models[3]],
        "the t-tests raise fewest": max(map(alarms.get, days)) < min(map(alarms.get, models)),
        "logistic 3.84 finds most weak effects": max(weak, key=weak.get) == "logistic 3.84",
        "the day-14 test is weakest": min(weak, key=weak.get) == days[0],
        "the models find all at n = 32": min(mean(m, "Weak", mice=[16]) for m in models) > 0.97,
        "the models find larger effects": min(mean(m, "Medium", "Strong") for m in models) > 0.97,
        "t-tests find under half at n = 8": all(
            mean(m, "Medium", "Strong", mice=[4]) < 0.55 for m in days
        ),
        "exponential parameters are identified": np.mean([b[0] for b in bounded.values()]) > 0.97,
        "λ1 is mostly not identified": np.mean([b[1] for b in bounded.values()]) < 0.5,
    }
    return [f"competition: {finding}" for finding, holds in held.items() if not holds]


def figure(cells):
    panels, effects = [], [effect for effect, _ in cells]
    for (effect, mice), own in sorted(cells.items(), key=lambda cell: effects.index(cell[0][0])):
        marks = []
        for place, (method, found) in enumerate(own.items()):
            marks.append(
                Mark("bars", [place], [100 * np.mean(found != 0)], colour=place, label=method)
            )
        faster = [100 * np.mean(found < 0) for found in own.values()]
        marks.append(
            Mark("bars", range(len(own)), faster, colour=NEUTRAL, label="of which faster growth")
        )
        marks.append(Mark("rule", y=[100 * ALPHA], style="dashed"))
        panels.append(Panel(marks, f"{effect}, n = {2 * mice}"))
    axes = Axis(limits=(-0.7, len(own) - 0.3), ticks=False), Axis("Found, %", limits=(0, 102))
    return Chart("competition_detection", "Detection", panels, *axes)


def pp_plots(quick):
    """On simulated readings with the real designs. The logistic model takes every sixth design."""
    rng, counts = np.random.default_rng(1), {}
    for place, design in enumerate(real_designs(0.05)[:: 8 if quick else 1]):
        batch = simulate(design, rng, 1).batch
        both = place % 6 == 0 and not quick and batch.injected is not None
        for name in MODELS if both else MODELS[:1]:
            check = bootstrap(growth_model(name, batch, PUBLISHED), 500, rng)
            for row, kind in zip(check.rows, check.plots.classes().tolist(), strict=True):
                counts.setdefault((name, min(row, STARTS)), Counter())[kind] += 1
    print("### Classes of pp-plots on the real designs\n")
    print_table(
        ["Model", "Parameter", "Classes"],
        [
            [name, QUANTITIES[row][1], ", ".join(f"{n} {kind}" for kind, n in own.most_common())]
            for (name, row), own in sorted(counts.items())
        ],
    )
    classes = {kind for (name, _), own in counts.items() if name == "exponential" for kind in own}
    return [] if classes == {"anti-conservative"} else ["competition: exponential pp-plots"]
