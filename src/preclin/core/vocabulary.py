"""What an analysis wants from a file, and how a user overrides the reader's guesses."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from preclin.core.options import option


@dataclass(frozen=True)
class Role:
    """A standard column, and the other headers that it goes by.

    Letter case, punctuation and units do not count in a header. A role with a common name, such
    as `animal`, `group` or `day`, also has the aliases in `readers.layout.names`.
    """

    name: str
    kind: Literal["text", "number", "time"]
    aliases: tuple[str, ...] = ()
    required: bool = False
    signed: bool = False  # whether a number may be negative


@dataclass(frozen=True)
class Vocabulary:
    """The roles of one kind of table.

    In a wide table the cells hold `value`, and each row or column of them is one `subject`.
    The dataset of a `running` study also has any `date`, as an ordinal, and the reader's flags.
    """

    roles: tuple[Role, ...]
    subject: str
    value: str
    running: bool = False

    @property
    def time(self) -> str | None:
        """The role that a wide table's headers hold."""
        times = (role.name for role in self.roles if role.kind == "time")
        return next((name for name in times if name != self.value), None)

    @property
    def arm(self) -> str:
        """The role whose values are compared, or "" if there is none."""
        return next((name for name in ("group", "drug", "gene") if name in self), "")

    @property
    def follows_tumours(self) -> bool:
        """Whether rows are gathered into one for each tumour and day, with the animal's fate."""
        return self.value == TUMOURS.value

    @property
    def enrols(self) -> bool:
        """Whether the mice have yet to be given their arms, so that each is to be accounted for."""
        return self.follows_tumours and not self.arm

    @property
    def is_roll_call(self) -> bool:
        """Whether every mouse counts, read or not, and no arms are compared."""
        return self.enrols or self.running

    @property
    def needs_doses(self) -> bool:
        """Whether each subject has a dose of its own, and not just that of its arm."""
        return any(role.name == "dose" and role.required for role in self.roles)

    def __hash__(self) -> int:
        # It keys the reader's caches, and hashing every alias each time would undo them.
        return hash((self.subject, self.value, len(self.roles)))

    def __contains__(self, name: str) -> bool:
        return any(role.name == name for role in self.roles)


TUMOURS = Vocabulary(
    roles=(
        Role(
            "experiment", "text", ("exp", "expt", "study", "study id", "fig", "figure", "versuch")
        ),
        Role("model", "text"),
        Role("subgroup", "text"),
        Role("group", "text"),
        Role("cage", "text", ("box", "cage card", "kafig", "jaula", "笼号")),
        Role("animal", "text", required=True),
        Role("tumor", "text"),
        Role("day", "time", required=True, signed=True),
        Role("volume", "number", required=True),
        Role("body_weight", "number"),
        Role("fate", "text"),
        Role("fate_day", "time", signed=True),
        Role("dose", "text"),  # text, as in "10 mg/kg" or "vehicle"
    ),
    subject="animal",
    value="volume",
)


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file, where the reader's own guess will not do."""

    value: str | None = option(
        None, "The column to analyse in place of volume, such as body_weight or luminescence."
    )
    start_day: float | None = option(
        None, "The baseline day. Earlier readings are shown but not analysed."
    )
    exclude: Sequence[str] = option(
        (),
        "Leave out an animal (104), a reading (104@14) or any rows ('group=Drug B,day=35'). "
        "A reason for the Methods follows a colon: '104: ulcerated'.",
    )
    only: Sequence[str] = option((), "Keep only these rows, as in 'model=X-1004'.")
    fates: Path | str | None = option(None, "A table of removals: animal, day and fate.")
    fate_meaning: Sequence[str] = option(
        (), "What a code or a word for a fate means, as in 'B=found dead'.", rare=True
    )
    plate_map: Path | str | None = option(None, "A table or a grid that says what each well holds.")
    sheet: Sequence[str] = option((), "The sheets or Prism tables to read.", rare=True)
    holds: Sequence[str] = option(
        (),
        "What a sheet holds, as in 'Sheet2=weights': volumes, weights, fates or nothing.",
        rare=True,
    )
    column: Sequence[str] = option(
        (), "A role's column, by header or letter: 'animal=Ear tag', day=C, model=none.", rare=True
    )
    pool: Sequence[str] = option(
        (),
        "Columns whose values make no difference between animals; or 'sheet' or 'file'.",
        rare=True,
    )
    layout: Literal["long", "animals_in_rows", "animals_in_columns"] | None = option(
        None, "A row for each reading, a row for each animal, or a column for each.", rare=True
    )
    volume_formula: Literal["half", "ellipsoid", "height", "sphere"] | None = option(
        None,
        "Volume from calipers: half is L×W²/2 (used if the file has no volumes), ellipsoid "
        "π/6×L×W², height π/6×L×W×H and sphere π/6×((L+W)/2)³.",
        rare=True,
    )
    average_repeats: bool = option(
        False, "Take the mean where a tumour was measured more than once in a day.", rare=True
    )
    as_written: bool = option(
        False,
        "Keep what looks like a habit: zeros or copies that end a curve, and a change of unit.",
        rare=True,
    )
    date_order: Literal["dmy", "mdy"] | None = option(
        None, "Whether 03/04/2025 has the day or the month first.", rare=True
    )
    time_unit: Literal["hours", "days", "weeks"] | None = option(
        None, "What the file's times count. Results are always per day.", rare=True
    )
    decimal: Literal["point", "comma"] | None = option(None, "The decimal mark.", rare=True)
