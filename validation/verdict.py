"""The growth verdict on simulated studies: its errors and power, with cages, repeats and cures."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

import preclin
from preclin.analyses.growth.estimate.ratios import Ratios
from preclin.analyses.growth.options import Options, Scenario
from preclin.analyses.growth.plan import verdict_outcome, welch
from preclin.analyses.growth.simulate import population, simulate, tabulate, visit_days
from preclin.planning import tally
from validation._tables import print_table
from validation.growth import CONDITIONS, MICE, SHAPES

SHAPES = {"no effect": {"tgi": 0}, **SHAPES, "late effect": {"shape": "late"}}
WINDOWS = {"whole": None, "first half": (0, 14), "second half": (14, 28)}


@dataclass(frozen=True)
class Cell:
    """A scenario, and what is then done to its mice that no scenario describes."""

    scenario: Scenario
    thinned: int | None = None  # the arm that keeps a third of its mice
    start: float = 1.0  # the strongest arm's sizes, times this
    cages: int = 0
    cage_share: float = 0.0
    mixed: bool = False
    repeats: tuple[tuple[int, int], ...] = ()  # each experiment's controls, and mice of other arms

    def draw(self, rng, replicates):
        study = simulate(self.scenario, rng, replicates)
        arms, mice = study.day.shape[1:3]
        study.volume[:, 1] *= self.start
        if self.thinned is not None:
            study.day[:, self.thinned, mice // 3 :] = study.volume[:, self.thinned, mice // 3 :] = (
                np.nan
            )
        if self.cages:
            cage = np.arange(mice) * self.cages // mice + self.cages * np.arange(arms)[:, None] * (
                not self.mixed
            )
            study = replace(
                study, volume=study.volume * self._cage_effects(rng, replicates, cage), cage=cage
            )
        return self._repeated(study, rng) if self.repeats else study

    def _cage_effects(self, rng, replicates, cage):
        """Cages differ in every way that mice do, but for the error of a reading."""
        flat = replace(
            self.scenario, arms=2, tgi=0, noise_sd=1e-3, doubling_time=1e9, start_volume=11
        )
        drawn = population(flat).draw(rng, replicates, cage.max() + 1, visit_days(flat))[:, 0] / 11
        return drawn[:, cage, None] ** np.sqrt(self.cage_share / (1 - self.cage_share))

    def _repeated(self, study, rng):
        """Each experiment has its own first size, growth rate and spread."""
        counts = np.array(self.repeats).T[np.minimum(np.arange(len(study.arms)), 1)]
        experiment = np.array([np.repeat(np.arange(len(self.repeats)), own) for own in counts])
        size, rate = rng.normal(0, [[[0.4]], [[0.025]]], (2, len(study.day), len(self.repeats)))
        shift = size[:, experiment, None, None] + rate[:, experiment, None, None] * study.day
        spread = np.linspace(0.7, 1.4, len(self.repeats))[experiment, None, None]
        typical = np.exp(population(self.scenario).mean(visit_days(self.scenario)[None]))[
            :, None, None
        ]
        volume = typical * (study.volume / typical) ** spread * np.exp(shift)
        return replace(study, volume=volume, experiment=experiment)


TWISTS = {
    "a third of the controls": {"thinned": 0},
    "a third of one arm": {"thinned": 1},
    "an arm starts a fifth smaller": {"start": 0.8},
    "an arm starts half as large": {"start": 0.5},
}


def assess(cell, rng, replicates, methods):
    study = cell.draw(rng, replicates)
    found = {
        name: verdict_outcome(cell.scenario, Ratios.of(study, Options(window=WINDOWS[name])))
        for name in methods
        if name in WINDOWS
    }
    if "ignored" in methods:
        plain = replace(study, cage=None, experiment=None)
        found["ignored"] = verdict_outcome(cell.scenario, Ratios.of(plain, Options()))
    return found | ({"welch": welch(study)} if "welch" in methods else {})


def _scenario(mice, *changes):
    return Scenario(
        **{"animals": mice, "size_limit": 1e9} | {k: v for c in changes for k, v in c.items()}
    )


def _grid():
    cells = {}
    for mice, shape, condition in product(MICE, SHAPES, CONDITIONS):
        if not ("no effect" in shape and "tgi" in CONDITIONS[condition]):
            cells[mice, shape, condition] = Cell(
                _scenario(mice, SHAPES[shape], CONDITIONS[condition])
            )
    for shape, twist in product(SHAPES, TWISTS):
        uneven = "thinned" in TWISTS[twist]
        for mice, spread in product([12] if uneven else [4, 8], [0.5, 1, 2] if uneven else [1]):
            scenario = _scenario(mice, SHAPES[shape], {"spread": spread})
            cells[mice, shape, twist, spread] = Cell(scenario, **TWISTS[twist])
    return cells


def run(quick, workers, out):
    replicates = 200 if quick else 2000
    slack = 3.5 * 100 * np.sqrt(0.05 * 0.95 / replicates) if quick else 0
    checks = [
        *_errors(quick, replicates, workers),
        *_blocks(quick, replicates, workers),
    ]
    missed = [f"verdict: {name}, {rate:.1f}%" for name, rate, most in checks if rate > most + slack]
    studies = 10 if quick else 1500
    slack = 3.5 * 100 * np.sqrt(0.05 * 0.95 / studies) if quick else 0
    checks = [*_synergy(studies), *_uniform_arms(min(studies, 400))]
    return missed + [
        f"verdict: {name}, {rate:.1f}%" for name, rate, most in checks if rate > most + slack
    ]


def _errors(quick, replicates, workers):
    cells = dict(list(_grid().items())[5::19]) if quick else _grid()
    results = tally(
        assess,
        list(cells.values()),
        [*WINDOWS, "welch"],
        replicates=replicates,
        workers=workers,
        batch=250,
    )
    null = np.array(["no effect" in key[1] for key in cells])
    false = np.array([[100 * r[w].any_rejection().value for w in WINDOWS] for r in results])
    missing = np.array(
        [[100 - 100 * r[w].joint_coverage().value for w in WINDOWS] for r in results]
    )
    groups = {"**All**": np.ones(len(cells), bool)}
    for place in range(3):
        for value in dict.fromkeys(key[place] for key in cells):
            groups[f"{value} mice" if place == 0 else value] = np.array(
                [key[place] == value for key in cells]
            )

    def summary(rates):
        return f"{rates.mean():.1f} ({rates.max():.1f})" if rates.size else ""

    print(f"{len(cells)} designs × {len(WINDOWS)} windows, {replicates} studies each.\n")
    rows = [
        [name, summary(false[own & null]), summary(missing[own & ~null])]
        for name, own in groups.items()
    ]
    print_table(
        ["Cells", "False positives, no effect", "Any interval misses, with an effect"], rows
    )
    plain = [
        (key, r) for key, r in zip(cells, results, strict=True) if key[2] == "as the model assumes"
    ]
    rows = [
        [*key[:2], *(f"{100 * r[m].rejection(0).value:.0f}" for m in ("whole", "welch"))]
        for key, r in plain
        if "no effect" not in key[1]
    ]
    print_table(["Mice", "Power, %", "Verdict", "Welch"], rows)
    worst = np.where(null[:, None], false, missing)
    return [
        (f"{key}, {w}", worst[i, j], 6.5)
        for i, key in enumerate(cells)
        for j, w in enumerate(WINDOWS)
    ]


def _blocks(quick, replicates, workers):
    designs = {
        f"{cages} cages of {size}, {share:.0%} of the variance": (
            {"cages": cages, "cage_share": share},
            cages * size,
            7.5,
        )
        for (cages, size), share in product(
            [(2, 5), (3, 3), (4, 3)], [0.5] if quick else [0.1, 0.3, 0.5]
        )
    }
    designs["Arms mixed in 4 cages, 50%"] = ({"cages": 4, "cage_share": 0.5, "mixed": True}, 4, 6.5)
    designs["Repeats of 8 + 3 and 3 + 8"] = ({"repeats": ((8, 3), (3, 8))}, 11, 6.5)
    designs["Repeats of 10 + 4, 4 + 4 and 2 + 8"] = (
        {"repeats": ((10, 4), (4, 4), (2, 8))},
        16,
        6.5,
    )
    rows, checks = [], []
    for name, (twist, mice, most) in designs.items():
        cells = [
            Cell(_scenario(mice, {"arms": arms, "tgi": tgi}), **twist)
            for arms, tgi in ((2, 0), (4, 0), (2, 60))
        ]
        two, four, real = tally(
            assess, cells, ["whole", "ignored"], replicates=replicates, workers=workers, batch=250
        )
        rates = [
            100 * r.any_rejection().value
            for r in (two["whole"], four["whole"], two["ignored"], real["whole"])
        ]
        rows.append([name, *(f"{rate:.1f}" for rate in rates)])
        checks.append((name, max(rates[:2]), most))
    print_table(
        ["Design", "False, 2 arms", "False, 4 arms", "If ignored, 2 arms", "Power, T/C 40%"], rows
    )
    return checks


def _additive(rng, mice, effects, spread):
    """Each drug lowers the growth rate by its own amount, and the combination by their sum."""
    scenario = _scenario(mice, {"tgi": 0, "limit": 0, "spread": spread})
    table = pd.DataFrame(tabulate(simulate(scenario, rng, 1))).drop(columns="fate")
    arm = table.group.factorize()[0]
    volume = table.volume * np.exp(-np.array([0, sum(effects), *effects])[arm] * table.day)
    return table.assign(
        group=np.array(["Vehicle", "A+B", "A", "B"])[arm], volume=volume.where(volume >= 10, 0)
    )


def _synergy(studies):
    rng, rows, checks = np.random.default_rng(1), [], []
    designs = {
        "The combination cures": (8, (0.12, 0.12), 1),
        "The same with 4 mice": (4, (0.12, 0.12), 1),
        "One drug cures too": (6, (0.22, 0.05), 1),
        "All three cure, with twice the spread": (5, (0.2, 0.2), 2),
    }
    for name, design in designs.items():
        found = [preclin.growth(_additive(rng, *design)).estimates for _ in range(studies)]
        p = pd.concat(found).pivot_table(
            "p", None, "quantity", aggfunc=lambda p: 100 * (p < 0.05).sum() / studies
        )
        rates = [p[quantity].item() for quantity in ("bliss_ratio", "bliss")]
        rows.append([name, *(f"{rate:.1f}" for rate in rates)])
        checks.append((f"synergy, {name}", max(rates), 7))
    print_table(["Exactly additive design", "Verdict", "Fitted curves"], rows)
    return checks


def _uniform_arms(studies):
    """How often an arm near stasis, whose mice are all alike, is said to split into responders."""
    rows = []
    for mice in (6, 10):
        tables = (
            preclin.simulate("growth", animals=mice, arms=2, tgi=85, seed=seed)
            for seed in range(studies)
        )
        warned = [
            "split_response" in {note.code for note in preclin.growth(t).notes} for t in tables
        ]
        rows.append([mice, round(100 * np.mean(warned), 1)])
    print_table(["Mice", "Uniform arms said to split, %"], rows)
    return [(f"uniform arms of {mice}", rate, 5) for mice, rate in rows]
