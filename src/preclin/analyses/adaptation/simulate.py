"""Experiments from the individual-based model."""

from collections.abc import Mapping

import numpy as np

from preclin.analyses.adaptation.estimate.model import continuous
from preclin.analyses.adaptation.options import Options, Scenario
from preclin.analyses.adaptation.prepare import prepare
from preclin.analyses.adaptation.prepare.labels import OFF, ON
from preclin.analyses.adaptation.prepare.study import LINES, AdaptationStudy
from preclin.core.arrays import Array
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.models.branching import simulator
from preclin.models.branching.cells import Continuous, TwoState
from preclin.models.branching.distribution import Founders
from preclin.models.branching.markers import add_noise
from preclin.models.branching.miscounting import miscount

Columns = dict[str, Array]
Cells = Continuous | TwoState


def simulate(
    scenario: Scenario, rng: np.random.Generator, replicates: int, cells: Cells | None = None
) -> list[AdaptationStudy]:
    """By default the cells are the scenario's."""
    make = {"events": _events, "marker": _markers}.get(scenario.readout, _counts)
    tables = (make(scenario, cells or continuous(vars(scenario)), rng) for _ in range(replicates))
    return [prepare(Dataset(table, _place), Options()) for table in tables]


def tabulate(studies: list[AdaptationStudy]) -> Mapping[str, Array]:
    return studies[0].dataset.columns


def _place(row: int, role: str) -> str:
    return f"Simulated row {row + 2}, column {role!r}"


def _labelled(start: int, drug: int, **columns: Array) -> Columns:
    size = len(columns["day"])
    labels = {"start": LINES[start], "drug": str(drug)}
    return {role: np.full(size, label, dtype=object) for role, label in labels.items()} | columns


def _stacked(parts: list[Columns]) -> Columns:
    return {role: np.concatenate([part[role] for part in parts]) for role in parts[0]}


def _counts(scenario: Scenario, cells: Cells, rng: np.random.Generator) -> Columns:
    days, parts = np.sort(scenario.days), []
    errors = scenario.miscount_share, scenario.miscount_base
    plates = [days] if scenario.readout == "time_series" else list(days[:, None])
    for start, drug in np.ndindex(2, 2):
        for plate in plates:
            founders = _founders(scenario, rng)
            run = simulator.simulate(cells, start, (OFF, ON)[drug], plate, founders, rng)
            count = miscount(run.counts.ravel(), *errors, rng)
            name = f"{LINES[start][0]}{drug}-" + (f"d{plate[0]:g}-" if len(plate) == 1 else "")
            wells = np.array([f"{name}{well + 1:02}" for well in range(scenario.wells)], object)
            day, well = np.tile(plate, scenario.wells), np.repeat(wells, len(plate))
            parts.append(_labelled(start, drug, day=day, well=well, count=count))
    return _stacked(parts)


def _founders(scenario: Scenario, rng: np.random.Generator) -> Array:
    seeded: Array | int = scenario.seeded_cells
    if scenario.seeding_cv > 1e-6:
        shape = scenario.seeding_cv**-2
        seeded = np.rint(seeded * rng.gamma(shape, 1 / shape, scenario.wells))
    in_view = Founders(seeded * scenario.view_fraction, scenario.view_fraction)
    return in_view.draw(rng, scenario.wells)


def _events(scenario: Scenario, cells: Cells, rng: np.random.Generator) -> Columns:
    first, end = np.array([scenario.founders or 10_000]), np.array([max(scenario.days)], float)
    run = simulator.simulate(cells, 0, ON, end, first, rng)
    times = [np.zeros(1), run.division_days.round(5), run.death_days.round(5), end]
    event = np.array(["start", "division", "death", "end"], object).repeat(list(map(len, times)))
    day = np.minimum(np.concatenate(times), end)
    number = np.concatenate([first, np.ones(len(day) - 2, int), run.counts[0]])
    order = np.argsort(day, kind="stable")
    return _labelled(0, 1, day=day[order], event=event[order], cells=number[order])


def _markers(scenario: Scenario, cells: Cells, rng: np.random.Generator) -> Columns:
    parts = []
    for day in np.sort(scenario.days):
        run = simulator.simulate(cells, 0, ON, day[None], np.array([scenario.founders or 192]), rng)
        marker = add_noise(run.phenotypes[0], scenario.marker_sd, scenario.marker_skewness, rng)
        parts.append(_labelled(0, 1, day=np.full(len(marker), float(day)), marker=marker.round(4)))
    if not any(len(part["day"]) for part in parts):
        raise InputError(f"No cell lived to be read. Raise {mention('founders')}.")
    return _stacked(parts)
