"""The settings of a growth-delay analysis, and of a simulated experiment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.options import CommonOptions, option
from preclin.core.vocabulary import TUMOURS, Role, Vocabulary

# Doses and times are signed so that the analysis, which can name the animal, refuses a negative one.
DOSES = (
    Role(
        "dose",
        "number",
        ("delivered dose", "dose delivered", "applied dose", "actual dose", "measured dose", "gy"),
        required=True,
        signed=True,
    ),
    Role(
        "prescribed_dose",
        "number",
        ("prescribed", "dose prescribed", "planned dose", "nominal dose", "target dose"),
        signed=True,
    ),
)
FOLD_HEADERS = ("tv{}", "t{}x", "days to {}x", "time to {}x", "days to {}-fold", "time to {}-fold")
EVENT_HEADERS = (
    *("reached", "reached endpoint", "endpoint reached", "status"),
    *("regrew", "regrown", "regrowth", "recurred", "recurrence", "relapsed", "relapse"),
)
TIMES = Vocabulary(
    roles=(
        Role("group", "text", ("radiation", "radiation quality", "beam", "modality", "kind")),
        Role("animal", "text", required=True),
        *DOSES,
        Role(
            "time",
            "time",
            (
                *("time to endpoint", "days to endpoint", "time to event", "growth time"),
                *(name.format(fold) for name in FOLD_HEADERS for fold in range(2, 11)),
            ),
            required=True,
            signed=True,
        ),
        Role("event", "text", EVENT_HEADERS),
        Role("censored", "text", ("censor", "is censored")),
        Role("fate", "text", ("outcome",)),
    ),
    subject="animal",
    value="time",
)
CURVES = replace(TUMOURS, roles=(*(r for r in TUMOURS.roles if r.name != "dose"), *DOSES))
VOCABULARIES = (CURVES, TIMES)


@dataclass(frozen=True)
class Options(CommonOptions):
    control: str | None = option(
        None, "The reference kind of radiation or drug. By default the conventional beam."
    )
    fold: float = option(
        7.0, "With volume curves: the multiple of the first volume that is the endpoint.", above=1
    )
    one_kind: bool = option(False, "The groups are doses of one treatment, whatever their names.")
    dose_unit: str | None = option(None, "The unit of dose, such as Gy, if the file has none.")
    tolerance: float = option(
        10.0,
        "The Welch tests keep animals within this percentage of a prescribed dose.",
        least=0,
        most=100,
    )
    prescribed: Sequence[float] = option(
        (), "The prescribed doses, if the file has no column of them.", rare=True, least=0
    )
    bins: Sequence[float] = option(
        (),
        "The doses at which the Monte Carlo bins begin. By default, midway between prescribed doses.",
        rare=True,
        above=0,
    )
    least_gap: float | None = option(
        None,
        "Monte Carlo pairs differ by at least this dose. By default a sixth of the smallest step "
        "between prescribed doses: 0.5 Gy for 0, 3 and 6 Gy.",
        rare=True,
        least=0,
    )
    draws: int = option(10_000, "Monte Carlo draws.", rare=True, least=100, most=100_000)
    ties: Literal["efron", "breslow"] | None = option(
        None,
        "Tied times in the Cox fit. By default Efron; for the paper's method, Breslow.",
        rare=True,
    )

    @property
    def rule_for_ties(self) -> str:
        return self.ties or ("breslow" if self.published else "efron")


@dataclass(frozen=True)
class Scenario:
    """The defaults are the paper's simulation: a laser-driven beam against a clinical linac."""

    animals: int = option(20, "Mice of each kind at each dose, and at none.", least=2, most=5000)
    doses: Sequence[float] = option((3.0, 6.0), "The prescribed doses, apart from 0.", above=0)
    factor: float = option(
        1.5, "The dose-modifying factor: the test beam's slope over the reference's.", above=0
    )
    slope: float = option(2.0, "Days of delay per gray of the reference beam.", above=0)
    control_time: float = option(9.0, "Days that an untreated tumour needs.", above=0)
    cv: float = option(0.28, "SD of the times over their mean.", least=0.01, most=1)
    dose_error: float | None = option(
        None,
        "SD of the test beam's dose, in percent of the prescribed one. By default its doses are "
        "spread evenly from a third of the lowest to four thirds of the highest.",
        least=0,
        most=100,
    )
    censoring: float = option(
        0.0, "The share of mice that leave before the endpoint.", least=0, most=0.9
    )
    censored_by: Literal["loss", "study-end"] = option(
        "loss", "Mice are lost at random times, or the study ends on one day for all.", rare=True
    )
    curvature: float = option(
        0.0, "β/α, per gray, of a linear-quadratic delay.", rare=True, least=0, most=10
    )
    scatter: Literal["normal", "gamma", "lognormal"] = option(
        "normal", "The distribution of the times around their mean.", rare=True
    )

    def __post_init__(self) -> None:
        if not 1 <= len(set(self.doses)) == len(self.doses) <= 20:
            raise InputError(f"{mention('doses')} needs from 1 to 20 different doses above 0.")
