"""What each endpoint adds to the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from preclin.core.arrays import Array
from preclin.core.result import Estimate, Note, Section, Table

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
    weight_loss: Mapping[str, float] = field(
        default_factory=dict
    )  # the worst of each arm, in percent

    def __add__(self, other: "Endpoints") -> "Endpoints":
        return Endpoints(
            [*self.sections, *other.sections],
            [*self.estimates, *other.estimates],
            [*self.notes, *other.notes],
            [*self.sheets, *other.sheets],
            f"{self.methods} {other.methods}".strip(),
            {**self.by_mouse, **other.by_mouse},
            {**self.weight_loss, **other.weight_loss},
        )
