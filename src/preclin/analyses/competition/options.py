"""The settings of a competition analysis, and of a simulated assay."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.options import CommonOptions, option
from preclin.core.vocabulary import Role, Vocabulary

Threshold = Literal["calibrated", "cantelli", "chi-square"]
SHARE = ("share", "fraction", "proportion", "percent", "percentage", "frequency", "concentration")
EDITED = ("edited", "ko", "knockout", "modified")
CONTROL = ("control", "ctrl", "unedited", "wt", "wild type")


def _counts(kinds: tuple[str, ...], when: str = "") -> tuple[str, ...]:
    names = [
        f"{kind} {noun}".strip() for kind in kinds for noun in ("", "cells", "count", "events")
    ]
    return tuple(a for n in names for a in {f"{when} {n}".strip(): 0, f"{n} {when}".strip(): 0})


def _shares(*when: str) -> tuple[str, ...]:
    return (*when, *(a for w in when for s in SHARE for a in (f"{w} {s}", f"{s} {w}")))


def _number(name: str, aliases: tuple[str, ...]) -> Role:
    # Signed, so that the analysis can name every value that is out of range in one message.
    return Role(name, "number", aliases, required=True, signed=True)


def _table(*readings: Role, days: tuple[str, ...] = ()) -> Vocabulary:
    roles = (
        Role("experiment", "text", ("assay", "dataset", "data set")),
        Role("sample", "text", ("model", "pdx", "cell line", "leukaemia", "leukemia")),
        Role("gene", "text", ("target", "target gene")),
        Role("guide", "text", ("sgrna", "grna", "guide rna", "shrna")),
        Role("population", "text", ("cell population", "cell type")),
        Role("animal", "text", ("mouse", "mouse id", "animal id"), required=True),
        Role("day", "time", ("days", "time", *days), required=True, signed=True),
        *readings,
        Role("input_cells", "number", ("injected cells", "cells injected")),
        Role("capacity", "number", ("carrying capacity", "max cells", "maximum cells")),
    )
    return Vocabulary(roles, subject="animal", value=readings[0].name)


_END = ("output day", "end day", "sacrifice day", "day of sacrifice", "harvest day")
_EDITED_SHARE = tuple(a for e in EDITED for s in SHARE for a in (f"{e} {s}", f"{s} {e}"))
VOCABULARIES = (
    _table(_number("share", (*SHARE[1:], *_EDITED_SHARE, "value"))),
    _table(
        _number("input_share", _shares("input", "initial", "injected")),
        _number("output_share", _shares("output", "final")),
        days=_END,
    ),
    _table(
        _number("input_edited", _counts(EDITED, "input")),
        _number("input_control", _counts(CONTROL, "input")),
        _number("output_edited", _counts(EDITED, "output")),
        _number("output_control", _counts(CONTROL, "output")),
        days=_END,
    ),
    _table(_number("edited", _counts(EDITED)), _number("control", _counts(CONTROL))),
    _table(_number("count", ("cells", "cell count", "events", "reads"))),
)


@dataclass(frozen=True)
class Options(CommonOptions):
    threshold: Threshold | None = option(
        None,
        "How a profile becomes an interval. By default calibrated, which holds its error rate; "
        f"with {mention('published', True)}, cantelli.",
    )
    model: Literal["exponential", "logistic", "both"] | None = option(
        None, "The growth models to fit. By default both, if capacity and input cells are known."
    )
    capacity: float | None = option(
        None, "The most cells that the marrow holds, for the logistic model.", above=0
    )
    input_cells: float | None = option(
        None, "Edited cells injected into each mouse, for the logistic model.", above=0
    )
    control: str | None = option(
        None, "The control cells in a population column, if none is plainly named so."
    )
    bootstrap: int = option(
        0, "Check the thresholds with pp-plots of this many simulations.", least=0, most=10_000
    )
    show: Sequence[str] = option(
        (), "The experiments to draw in full. By default the strongest few."
    )
    exact_input: bool = option(
        False, "An input share that is written for several mice has no error worth allowing for."
    )
    background: float | None = option(
        None,
        "The most that the assay reads where there are no edited cells, as a fraction. By default "
        "0.02, or a fifth of the input share if that is less.",
        least=0,
        most=0.2,
    )
    percent: bool | None = option(
        None, "Whether shares are percentages. By default it is seen from the file.", rare=True
    )
    errors: Literal["normal", "log-normal"] = option(
        "normal", "The error of a reading in the growth models.", rare=True
    )
    shared_start: bool = option(
        False, "In the growth models, all mice start from one ratio.", rare=True
    )
    penalty: bool = option(
        False, "Add the paper's weak penalty against runaway estimates.", rare=True
    )
    penalty_centre: float = option(
        0.0, "The growth difference that the penalty favours.", rare=True, least=-5, most=5
    )

    def __post_init__(self) -> None:
        if self.published and self.threshold == "calibrated":
            raise InputError(f"The paper has no calibrated threshold. Drop {mention('threshold')}.")
        if 0 < self.bootstrap < 100:
            raise InputError(f"{mention('bootstrap')} needs 100 or more. The paper used 500.")
        if self.penalty_centre and not self.penalty:
            raise InputError(f"{mention('penalty_centre')} needs {mention('penalty', True)}.")
        if self.background is not None and self.rule != "calibrated":
            raise InputError(f"The paper's thresholds take no {mention('background')}. Drop it.")
        if self.model == "exponential" and (self.capacity or self.input_cells):
            raise InputError(
                f"Only the logistic model takes {mention('capacity')} and {mention('input_cells')}. "
                f"Drop them, or {mention('model', 'exponential')}."
            )

    @property
    def rule(self) -> Threshold:
        return self.threshold or ("cantelli" if self.published else "calibrated")


@dataclass(frozen=True)
class Scenario:
    """The defaults are the weak effect in the simulation study of Wäsche et al."""

    animals: int = option(8, "Mice in an experiment.", least=2, most=1000)
    days: Sequence[float] = option(
        (14.0, 40.0), "Days of sacrifice. The mice are dealt out over them.", least=0.1, most=1000
    )
    effect: float | None = option(
        None,
        "The control cells' growth rate less the edited cells', per day. 0.02, unless "
        "a doubling ratio is given.",
        least=-2,
        most=2,
    )
    doubling_ratio: float | None = option(
        None, "The edited cells' doubling time over the control cells'.", least=0.2
    )
    noise_sd: float = option(0.05, "SD of a reading of a share.", least=0.0001, most=0.5)
    input_share: float = option(0.5, "The edited share at injection.", least=0.001, most=0.999)
    homing_sd: float = option(
        0.0, "SD of the log odds with which edited cells reach the marrow.", least=0, most=5
    )
    rate_sd: float = option(0.0, "SD of the effect from mouse to mouse.", least=0, most=0.5)
    growth_rate: float = option(
        0.4, "The control cells' net growth rate, per day.", rare=True, least=0.001, most=3
    )
    death_rate: float = option(
        0.1, "The control cells' death rate, per day.", rare=True, least=0, most=3
    )
    input_cells: float = option(5e4, "Edited cells injected.", rare=True, least=1, most=1e12)
    capacity: float = option(1e9, "Cells that the marrow holds.", rare=True, least=10, most=1e15)
    saturation: bool = option(True, "Growth stops as the marrow fills.", rare=True)
    process: Literal["deterministic", "tau-leaping", "gillespie"] = option(
        "deterministic", "Follow the mean, or draw births and deaths in leaps or singly.", rare=True
    )
    guides: int = option(1, "Guides that the mice are dealt out over.", rare=True, least=1, most=20)
    mixes: int | None = option(
        None,
        "Mixes that the mice are dealt out over, each read once. By default each mouse's input is "
        "read.",
        rare=True,
        least=1,
        most=1000,
    )
    experiments: int = option(
        1,
        "Experiments in a simulated screen. Their effects run evenly from the full one to none.",
        rare=True,
        least=1,
        most=100_000,
    )

    def __post_init__(self) -> None:
        if self.effect is not None and self.doubling_ratio is not None:
            raise InputError(f"Give {mention('effect')} or {mention('doubling_ratio')}, not both.")
        if not self.days:
            raise InputError(f"{mention('days')} needs at least one day of sacrifice.")
        if self.input_cells / self.input_share >= self.capacity / 2:
            raise InputError(f"{mention('capacity')} must be over twice all the cells injected.")
        if self.animals * self.experiments > 1e6:
            raise InputError(f"{mention('experiments')} can hold at most 1,000,000 mice in all.")
        if self.process != "deterministic" and not self.saturation:
            raise InputError(f"{mention('process', self.process)} needs a marrow that fills.")
        if self.process == "gillespie" and self.capacity > 1e4:
            raise InputError(
                f"{mention('process', 'gillespie')} draws every birth and death, so "
                f"{mention('capacity')} can be at most 10,000. Use tau-leaping for more."
            )

    @property
    def difference(self) -> float:
        if self.doubling_ratio is not None:
            return self.growth_rate * (1 - 1 / self.doubling_ratio)
        return 0.02 if self.effect is None else self.effect
