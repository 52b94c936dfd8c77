"""The settings of an adaptation analysis, and of a simulated experiment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.options import CommonOptions, option
from preclin.core.vocabulary import Role, Vocabulary

_CONDITION = (
    Role("start", "text", ("starting state", "initial state", "phenotype", "cell line", "line")),
    Role("drug", "text", ("treatment", "condition", "dose", "schedule", "group")),
    Role("day", "time", ("time", "elapsed"), required=True, signed=True),
    Role("plate", "text"),
    Role("well", "text", ("well id", "field")),
)
# Negative counts and confluence are let through, so that the analysis can say why they will not do.
_COUNT = Role(
    "count", "number", ("cell count", "cells", "nuclei", "confluence"), required=True, signed=True
)
COUNTS = Vocabulary((*_CONDITION, _COUNT), subject="well", value="count")
EVENTS = Vocabulary(
    (*_CONDITION, Role("event", "text", required=True), Role("cells", "number")),
    subject="well",
    value="event",
)
MARKERS = Vocabulary(
    (*_CONDITION, Role("marker", "number", ("expression",), required=True, signed=True)),
    subject="well",
    value="marker",
)
VOCABULARIES = (COUNTS, EVENTS, MARKERS)

PAPER_VIEW = 817 * 614 / (math.pi * 4500**2)  # one image in a 9 mm well, in micrometres


@dataclass(frozen=True)
class Options(CommonOptions):
    seeded_cells: int | None = option(
        None, "Cells seeded in each well. Without it, their mean is estimated.", least=1, most=1e8
    )
    view_fraction: float | None = option(
        None, "The share of the well that is counted; 1 for all of it.", above=0, most=1
    )
    control: str | None = option(None, "The drug-free condition, if none is plainly named so.")
    treated: str | None = option(None, "The condition on drug, if the file has several.")
    resistant: str | None = option(None, "The resistant line, if it is not plainly named so.")
    schedules: Sequence[str] = option(
        ("continuous", "7 on 7 off"),
        "Schedules to predict: 'continuous', 'off', or days that repeat, as in '7 on 7 off'.",
    )
    horizon: float = option(28.0, "The last day to predict.", above=0, most=365)
    miscounting: bool = option(False, "The counts have errors. Estimate their size too.")
    method: Literal["posterior", "maximum_likelihood"] = option(
        "posterior", "Sample the posterior, or stop at the likelihood's profiles.", rare=True
    )
    model_choice: bool = option(
        True, "Compare shapes of adaptation, and continuous with two-state cells.", rare=True
    )
    hold: Sequence[str] = option(
        (), "Parameters that are known, as in 'adaptation_speed=0.4'.", rare=True
    )
    marker_levels: tuple[float, float] | list[float] = option(
        (0.0, 1.0), "The marker's mean in sensitive and in resistant cells.", rare=True
    )
    marker_noise: Literal["normal", "skewed"] = option(
        "normal", "The shape of the marker's noise.", rare=True
    )
    steps: int = option(
        10_000, "The most steps of each Markov chain.", rare=True, least=100, most=200_000
    )

    def __post_init__(self) -> None:
        if (self.seeded_cells is None) != (self.view_fraction is None):
            raise InputError(
                f"{mention('seeded_cells')} and {mention('view_fraction')} go together. Give both "
                "(the fraction is 1 if the whole well is counted), or neither to have the starting "
                "count estimated."
            )
        if self.marker_levels[0] == self.marker_levels[1]:
            raise InputError(f"{mention('marker_levels')} needs two different levels.")
        if len(self.schedules) > 8:
            raise InputError(f"{mention('schedules')} takes at most 8 schedules.")


def _rate(default: float, cells: str) -> float:
    return option(default, f"Net growth per day of {cells}.", least=-5, most=5)


@dataclass(frozen=True)
class Scenario:
    """The defaults are the standard design of Browning et al. (2025)."""

    wells: int = option(48, "Wells for each start, drug state and end day.", least=1, most=10_000)
    days: Sequence[float] = option(
        (1.0, 3.0, 5.0, 7.0), "The days on which wells are read.", least=0, most=365
    )
    readout: Literal["end_point", "time_series", "events", "marker"] = option(
        "end_point",
        "Count each well once, or on every day; time each division and death; or read a marker "
        "in each cell. Events and markers follow sensitive cells on drug.",
    )
    seeded_cells: int = option(1000, "Cells seeded in each well.", least=1, most=1e8)
    view_fraction: float = option(PAPER_VIEW, "The share of a well in view.", above=0, most=1)
    rate_sensitive_off: float = _rate(0.15, "sensitive cells off drug")
    rate_sensitive_on: float = _rate(-0.3, "sensitive cells on drug")
    rate_resistant_off: float = _rate(0.1, "resistant cells off drug")
    rate_resistant_on: float = _rate(0.1, "resistant cells on drug")
    adaptation_speed: float = option(0.4, "Speed of adaptation, per day.", least=0.001, most=20)
    phenotypic_noise: float = option(0.05, "SD of a day's random change.", least=0, most=1)
    known_start: bool = option(
        False, "In a plan, give the analysis the seeded cells and the view fraction.", rare=True
    )
    seeding_cv: float = option(
        0.0, "SD of the cells seeded, as a share of their mean.", rare=True, least=0, most=1
    )
    miscount_share: float = option(
        0.0, "SD of a count's error, as a share of the count.", rare=True, least=0, most=1
    )
    miscount_base: float = option(
        0.0, "Four times the variance of the error at a count of 0.", rare=True, least=0, most=10
    )
    founders: int | None = option(
        None,
        "Cells at the start: 10,000 for events, and 192 for each day of a marker.",
        rare=True,
        least=1,
        most=1e6,
    )
    marker_sd: float = option(0.25, "SD of the marker's noise.", rare=True, above=0, most=1)
    marker_skewness: float = option(0.0, "Its skewness.", rare=True, least=-1, most=1)

    def __post_init__(self) -> None:
        if not self.days or max(self.days) == 0:
            raise InputError(f"{mention('days')} needs a day after day 0.")
        if len(set(self.days)) < len(self.days):
            raise InputError(f"{mention('days')} names a day twice.")
