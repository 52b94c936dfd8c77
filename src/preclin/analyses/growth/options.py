"""The settings of a growth analysis, and of a simulated study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.options import CommonOptions, option
from preclin.core.vocabulary import TUMOURS

VOCABULARIES = (TUMOURS,)
Adjustment = Literal[
    "single-step", "free", "shaffer", "westfall", "holm", "hochberg", "hommel", "bonferroni",
    "bh", "by", "none",
]  # fmt: skip


@dataclass(frozen=True)
class Options(CommonOptions):
    control: str | None = option(None, "The reference arm, if none is plainly named so.")
    window: tuple[float, float] | list[float] | None = option(
        None, "The first and last day to compare. By default, the days that the arms cover."
    )
    randomised: bool = option(
        False, "The mice were randomised on the first day, so the arms share their baseline."
    )
    limit: float | None = option(
        None, "The smallest measurable size. By default it is taken from the data.", above=0
    )
    combination: tuple[str, str, str] | list[str] | None = option(
        None,
        "A combination arm and its two single agents, unless their names show it, as A+B does.",
    )
    third_drug: str | None = option(
        None, "The third single agent of a triple combination.", rare=True
    )
    doses: Sequence[str] | Mapping[str, str | float] = option(
        (),
        "An arm's dose, unless its name or a dose column shows it: 'Low=3 mg/kg', "
        "'G4=AB-123 30 mg/kg'. With 'none', no arms are doses.",
    )
    curve: Literal["spline", "linear", "piecewise", "polynomial", "gompertz"] = option(
        "spline", "The shape of each arm's curve.", rare=True
    )
    contrasts: Literal["dunnett", "tukey", "sequential", "identity"] = option(
        "dunnett",
        "Compare each arm with the control, with every other, with the one before, or with 0.",
        rare=True,
    )
    custom: Sequence[str] = option(
        (), "Further contrasts, as weights: 'Low=0.5; High=0.5; Vehicle=-1'.", rare=True
    )
    adjust: Adjustment = option(
        "single-step", "How p-values allow for several comparisons.", rare=True
    )
    errors: Literal["moderated", "kenward-roger", "cr2", "model"] | None = option(
        None,
        f"Standard errors. By default moderated; with {mention('published', True)}, the model's.",
        rare=True,
    )
    walk: bool | None = option(
        None,
        f"Let each tumour wander from its own line. On, unless {mention('published', True)}.",
        rare=True,
    )
    smoothing: Literal["shared", "separate"] | None = option(
        None,
        f"One smoothing parameter for all arms, or one for each as with {mention('published', True)}.",
        rare=True,
    )
    transform: Literal["log", "sqrt", "cbrt", "none"] = option(
        "log", "The scale on which curves are fitted.", rare=True
    )
    offset: float | None = option(
        None,
        f"Add this before the transform, in place of a limit. {mention('published', True)} adds 1 "
        "before a log.",
        rare=True,
        least=0,
    )
    basis_size: int = option(10, "The most columns of a spline.", rare=True, least=3, most=30)
    breaks: Sequence[float] = option(
        (), "The days on which a piecewise curve bends. By default the median day.", rare=True
    )
    degree: int = option(2, "The degree of a polynomial curve.", rare=True, least=1, most=6)
    first_day_weight: float = option(
        1.0, "The weight of first-day readings in the fit.", rare=True, least=0.01, most=1e4
    )
    area: Literal["gain", "mean-gain", "total", "mean"] | None = option(
        None,
        "Also compare the area under the fitted curve, above its start (gain) or in total, "
        "or either of them per day.",
        rare=True,
    )
    days: tuple[float, float] | list[float] | None = option(
        None, "Fit only the readings between these days.", rare=True
    )
    control_days: bool = option(False, "Fit only the days that the control spans.", rare=True)
    least_animals: int = option(
        0, "Fit an arm only while it has this many animals.", rare=True, least=0
    )
    least_share: float = option(
        0.0, "Fit an arm only while it has this share of its animals.", rare=True, least=0, most=1
    )
    least_study_share: float = option(
        0.0, "Fit only while this share of all animals remains.", rare=True, least=0, most=1
    )
    endpoint_day: float | None = option(
        None,
        "The day of TGI and of the customary T/C, not the verdict's. By default the last before "
        "either arm lost a mouse for size.",
    )
    event_fold: float | None = option(
        None,
        "The event is this multiple of a tumour's first volume. By default 4, or 2 if most "
        "controls do not reach 4.",
        above=1,
    )
    event_volume: float | None = option(
        None, "The event is this volume, in place of a multiple.", above=0
    )
    interpolation: Literal["log", "linear"] = option(
        "log", "The scale on which the day of an event is placed between two readings.", rare=True
    )
    from_day: float | None = option(
        None, "Ignore earlier days for responses, progression and effect duration.", rare=True
    )

    def __post_init__(self) -> None:
        for name, days in (("window", self.window), ("days", self.days)):
            if days is not None and days[0] >= days[1]:
                raise InputError(f"{mention(name)} needs its first day before its last.")
        if self.published and self.randomised:
            raise InputError(
                "The published model has no shared baseline. Drop one of "
                f"{mention('published', True)} and {mention('randomised', True)}."
            )
        if self.curve == "gompertz" and self.transform != "log":
            raise InputError(
                f"A Gompertz curve describes log size. Drop one of {mention('curve', 'gompertz')} "
                f"and {mention('transform', self.transform)}."
            )
        if self.third_drug and not self.combination:
            raise InputError(
                f"{mention('third_drug')} adds to {mention('combination')}. Give both."
            )
        if self.limit is not None and self.offset is not None:
            raise InputError(
                f"{mention('limit')} and {mention('offset')} are two ways to treat zeros. Give one."
            )


@dataclass(frozen=True)
class Scenario:
    """The defaults are our own: Forrest et al. (2020) simulated no study."""

    animals: int = option(8, "Mice in each arm.", least=2, most=2000)
    arms: int = option(4, "Arms, with the control.", least=2, most=40)
    tgi: float | None = option(
        None,
        "Percent by which the strongest arm's tumours are smaller than the control's on "
        f"{mention('tgi_day')}. The other arms are evenly spaced. 50, unless "
        f"{mention('doubling_ratio')} is given.",
        least=-1000,
        most=99.9,
    )
    tgi_day: float | None = option(
        None, f"The day of {mention('tgi')}. By default the last.", above=0
    )
    doubling_ratio: float | None = option(
        None, "The strongest arm's doubling time over the control's.", least=0.1
    )
    trend: bool = option(
        False, "The arms are doses of one drug. Size the study for their trend, not for one arm."
    )
    doubling_time: float = option(9.0, "Days for a control tumour to double.", least=0.5)
    length: float = option(28.0, "Days from the first reading to the last.", least=2, most=365)
    visits: int = option(9, "Readings of each mouse, evenly spaced.", least=2, most=100)
    size_limit: float = option(2000.0, "The volume at which a mouse is removed.", above=0)
    mice_per_cage: int | None = option(
        None, "The most mice in a cage, which holds one arm.", least=2, most=5
    )
    cage_sd: float = option(
        0.0, "SD of the growth rate that cage mates share, per day.", least=0, most=0.5
    )
    shape: Literal["straight", "slowing", "dip", "late"] = option(
        "straight",
        "Steady growth; growth that slows in all arms; treated arms that dip and regrow; or an "
        "effect that begins halfway.",
        rare=True,
    )
    start_volume: float = option(200.0, "The typical first volume.", rare=True, above=0)
    baseline_sd: float = option(0.2, "SD of log volume at the start.", rare=True, least=0, most=3)
    rate_sd: float = option(0.012, "SD of the mice's growth rates.", rare=True, least=0, most=0.5)
    baseline_correlation: float = option(
        0.0, "Between a tumour's first size and its growth rate.", rare=True, least=-1, most=1
    )
    walk_sd: float = option(0.055, "SD of a day's random step.", rare=True, least=0, most=1)
    noise_sd: float = option(0.12, "SD of a reading's log error.", rare=True, least=0.001, most=3)
    wander_sd: float = option(
        0.0, "SD of a growth rate that drifts over about a week.", rare=True, least=0, most=0.5
    )
    spread: float = option(
        1.0,
        "How many times more the strongest arm varies than the control.",
        rare=True,
        above=0,
        most=10,
    )
    cures: float = option(
        0.0, "The share of tumours in every arm that shrink away.", rare=True, least=0, most=1
    )
    limit: float = option(10.0, "Smaller volumes are written as 0.", rare=True, least=0)

    def __post_init__(self) -> None:
        if self.tgi is not None and self.doubling_ratio is not None:
            raise InputError(
                f"{mention('tgi')} and {mention('doubling_ratio')} both set the effect. Give one."
            )
        if self.trend and self.arms < 3:
            raise InputError(
                f"{mention('trend', True)} needs a control and two doses. Raise {mention('arms')}."
            )
        if not self.limit < self.start_volume < self.size_limit:
            raise InputError(
                f"{mention('start_volume')} must lie between {mention('limit')} and "
                f"{mention('size_limit')}."
            )
        if self.cage_sd and not self.mice_per_cage:
            raise InputError(f"{mention('cage_sd')} needs {mention('mice_per_cage')} too.")
        if self.animals <= (self.mice_per_cage or 0):
            raise InputError(
                "Each arm needs two cages or more, or treatment and cage cannot be told apart. "
                f"Give fewer {mention('mice_per_cage')} than {mention('animals')}."
            )
        if self.visits > self.length + 1:
            raise InputError(
                f"{mention('visits')} allows at most one reading a day. Lengthen the study."
            )
