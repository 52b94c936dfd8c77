"""What each endpoint adds to the report."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from preclin.core.arrays import Array
from preclin.core.result import Estimate, Note, Section, Table
from preclin.presentation.wording import interval, number

OBSERVED = "observed"  # the `method` of an estimate from the raw readings


@dataclass(frozen=True)
class Endpoints:
    """`by_mouse` holds columns for the sheet that has one row a mouse."""

    sections: Sequence[Section] = ()
    estimates: Sequence[Estimate] = ()
    notes: Sequence[Note] = ()
    sheets: Sequence[Table] = ()
    methods: str = ""
    by_mouse: Mapping[str, Array] = field(default_factory=dict)

    def __add__(self, other: "Endpoints") -> "Endpoints":
        return Endpoints(
            [*self.sections, *other.sections],
            [*self.estimates, *other.estimates],
            [*self.notes, *other.notes],
            [*self.sheets, *other.sheets],
            f"{self.methods} {other.methods}".strip(),
            {**self.by_mouse, **other.by_mouse},
        )


def with_interval(row: Estimate, decimals: int = 0, scale: float = 1.0) -> str:
    """An estimate and its interval in one cell."""
    values = (row.estimate, row.lower, row.upper)
    estimate, lower, upper = (round(scale * value, decimals) for value in values)
    if not math.isfinite(estimate):
        return ""
    if math.isnan(lower) and math.isnan(upper):
        return number(estimate, 4)
    return f"{number(estimate, 4)} ({interval(lower, upper, 4)})"
