"""The measurements of an enrolment day."""

from collections.abc import Mapping

import numpy as np

from preclin.analyses.allocate.options import Scenario
from preclin.core.arrays import Array

Columns = Mapping[str, Array]


def simulate(scenario: Scenario, rng: np.random.Generator, replicates: int) -> Columns:
    mouse, shape = np.arange(scenario.animals), (replicates, scenario.animals)
    cage = mouse // scenario.per_cage
    male = scenario.both_sexes & (cage % 2 == 1)
    columns = {
        "cage": cage + 1,
        "animal": mouse + 101,
        "sex": np.where(male, "M", "F"),
        "volume": (scenario.volume * rng.lognormal(0, scenario.volume_sd, shape)).round(1),
        "body_weight": rng.normal(21 + 5 * male, 1.4, shape).round(1),
    }
    return {name: np.broadcast_to(column, shape) for name, column in columns.items()}


def tabulate(study: Columns) -> Columns:
    return {name: column[0] for name, column in study.items()}
