"""What the planner needs to know of an adaptation experiment. Designs are judged by precision."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from preclin.analyses.adaptation.estimate.fit import fit_model, planned_intervals
from preclin.analyses.adaptation.estimate.parameters import CELLS, RATES, SPEED, STARTS
from preclin.analyses.adaptation.options import Options, Scenario
from preclin.analyses.adaptation.prepare import prepare
from preclin.analyses.adaptation.simulate import simulate
from preclin.core.analysis import Method, Outcome, Planning
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Estimate
from preclin.models.branching.likelihoods import Means
from preclin.presentation.wording import count, listed, number

METHOD = Method(
    "maximum_likelihood",
    "A maximum-likelihood fit, with a profile interval for the speed of adaptation",
)
JUDGED = (SPEED, *RATES)  # the experiment is sized for the first


def options_for(scenario: Scenario) -> Options:
    """As the experimenter would run the analysis."""
    options = Options(miscounting=scenario.miscount_share > 0 or scenario.miscount_base > 0)
    if not scenario.known_start:
        return options
    cells, fraction = scenario.seeded_cells, scenario.view_fraction
    return replace(options, seeded_cells=cells, view_fraction=fraction)


def assess(
    scenario: Scenario, rng: np.random.Generator, replicates: int, methods: Sequence[str]
) -> Mapping[str, Outcome]:
    return {METHOD.name: outcome(scenario, [_one(scenario, rng) for _ in range(replicates)])}


def _one(scenario: Scenario, rng: np.random.Generator) -> dict[str, Estimate]:
    try:
        return planned_intervals(simulate(scenario, rng, 1)[0], options_for(scenario))
    except InputError:  # as when every well is empty
        return {}


def outcome(scenario: Scenario, fits: Sequence[Mapping[str, Estimate]]) -> Outcome:
    """A fit that failed has no rows."""
    rows = [fit.get(p.name, Estimate(p.name, "")) for fit in fits for p in JUDGED]
    ends = np.transpose([(row.estimate, row.lower, row.upper, row.p) for row in rows])
    middle, lower, upper, p = ends.reshape(4, len(fits), -1)
    truth = np.tile([getattr(scenario, parameter.name) for parameter in JUDGED], (len(fits), 1))
    return Outcome(truth, middle, lower, upper, p, np.array([not fit for fit in fits]))


def total(scenario: Scenario) -> int:
    if scenario.readout not in ("end_point", "time_series"):
        once, again = mention("readout", "end_point"), mention("readout", "time_series")
        raise InputError(f"A plan counts wells. Use {once} or {again}.")
    return 4 * scenario.wells * (len(scenario.days) if scenario.readout == "end_point" else 1)


def designs(scenario: Scenario) -> dict[str, Scenario]:
    """Other end days within the same time, and the same wells read again and again."""
    last, each = max(scenario.days), total(scenario) // 4
    found = {}
    for sevenths in ((1, 5), (0, 3, 7)):
        days = tuple(round(last * part / 7, 2) for part in sevenths)
        if each >= len(days) and days != scenario.days:
            other = replace(scenario, days=days, wells=each // len(days), readout="end_point")
            found[f"End days {listed(f'{day:g}' for day in days)}"] = other
    if scenario.readout == "end_point" and len(scenario.days) > 1:
        found["Every well read on each day"] = replace(scenario, wells=each, readout="time_series")
    return found


def from_pilot(
    dataset: Dataset, scenario: Scenario, options: Options, stated: Collection[str] = ()
) -> tuple[Scenario, Scenario, Scenario]:
    """The pilot's cells, and as many in view. Fewer mean more scatter, so that number is varied."""
    study = prepare(dataset, options)
    if study.kind != "count":
        raise InputError("A pilot must be a file of cell counts.")
    fit = fit_model(study, options)
    found = fit.rows(METHOD.name)
    known: dict[str, Any] = {
        p.name: float(np.clip(found[p.name].estimate, -5, 5))
        for p in CELLS
        if p.name in found and math.isfinite(found[p.name].upper - found[p.name].lower)
    }
    name = STARTS[study.conditions[0].start].name
    mean = fit.best.values[name]
    # The power turns a 95% interval into an 80% one.
    spread = (found[name].upper / found[name].lower) ** 0.327 if name in found else 1.0
    if not 1 <= spread < math.inf:
        raise InputError("The pilot does not show its starting count. It needs more days.")
    extra = fit.model.wells.variation**2 - 1 / mean if isinstance(fit.model.wells, Means) else 0
    uneven = min(max(extra, 0) ** 0.5, 1.0)
    pilot = replace(scenario, **known, seeding_cv=uneven)

    def showing(cells: float) -> Scenario:
        """Counts show only the product of the two, so the one that was not stated gives way."""
        if "seeded_cells" in stated:
            return replace(pilot, view_fraction=min(cells / pilot.seeded_cells, 1))
        return replace(pilot, seeded_cells=max(round(cells / pilot.view_fraction), 1))

    return showing(mean), showing(mean * spread), showing(mean / spread)


def describe(scenario: Scenario) -> str:
    days = listed(f"{day:g}" for day in sorted(scenario.days))
    wells = count(scenario.wells, "well of each is", "wells of each are")
    cells = count(round(scenario.seeded_cells * scenario.view_fraction), "cell")
    halfway = count(math.log(2) / scenario.adaptation_speed, "day", digits=2)
    reading = (
        f"{wells} counted on each of days {days}, and then discarded"
        if scenario.readout == "end_point"
        else f"the same {wells} counted on days {days}"
    )
    return (
        f"Sensitive and resistant cells are grown on and off the drug, with about "
        f"{cells} in view at the start; {reading}. "
        f"Cells are assumed to adapt at a speed of {number(scenario.adaptation_speed)} per day, "
        f"and so to be halfway adapted in {halfway}."
    )


PLANNING = Planning(
    assess=assess,
    unplannable={"readout": ("events", "marker")},
    methods=(METHOD,),
    simple=(),
    size="wells",
    sizes=range(4, 1001),
    unit="wells for each condition and day",
    total=total,
    without_effect=None,
    designs=designs,
    from_pilot=from_pilot,
    describe=describe,
    replicates=24,
    batch=1,
    total_unit="wells",
    paper="Browning et al. (2025)",
    from_paper=(
        "wells",
        "days",
        "readout",
        "seeded_cells",
        "view_fraction",
        *(p.name for p in CELLS),
    ),
    labels={
        **{p.name: p.label[0].lower() + p.label[1:] for p in CELLS},
        "wells": "number of wells for each condition and day",
        "days": "days of counting",
        "readout": "way of counting",
        "seeded_cells": "number of cells seeded",
        "view_fraction": "share of a well in view",
        "known_start": "knowledge of the starting count",
        "seeding_cv": "variation in seeding",
        "miscount_share": "counting error",
        "miscount_base": "counting error in an empty well",
    },
    topics={
        "design": ("wells", "days", "readout", "seeded_cells", "view_fraction"),
        "growth rates": [p.name for p in RATES],
    },
    unused=("founders", "marker_sd", "marker_skewness"),
    comparisons=lambda scenario: [
        f"{p.label}, {p.unit}{'' if p == SPEED else ' (approximate interval)'}" for p in JUDGED
    ],
)
