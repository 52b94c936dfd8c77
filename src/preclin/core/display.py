"""How a report shows a study. None of these options changes a number."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from preclin.core.options import option

Picture = Literal["png", "pdf"]
Scale = Literal["linear", "log"]


@dataclass(frozen=True)
class Display:
    """What every report offers."""

    settings: Path | str | None = option(
        None,
        "The settings.toml of an earlier run. Other options win over it, but exclusions add up.",
    )
    figures: Sequence[Picture] = option(
        (), "Also save each figure as png (300 dpi) or pdf, beside its SVG.", rare=True
    )


@dataclass(frozen=True)
class ArmsDisplay(Display):
    """For a study with arms. An option may call an arm by its name in the file or in the report."""

    names: Sequence[str] | Mapping[str, str] = option(
        (), "What the report calls an arm, as in 'G1=Vehicle'."
    )
    colours: Sequence[str] | Mapping[str, str] = option(
        (), "An arm's colour, by name or in hex: 'Vehicle=black', 'Drug A=#d55e00'."
    )


@dataclass(frozen=True)
class TumoursDisplay(ArmsDisplay):
    """For a study that follows tumours over days."""

    order: Sequence[str] = option((), "The arms in the order to show them. Any others follow.")
    dosing_days: Sequence[str] | str | Iterable[float] | Mapping[str, str | Iterable[float]] = (
        option((), "Days to mark as dosed: 0 3 7, each day of 0-21, or for one arm 'Drug A=0,3,7'.")
    )
    scale: Scale | None = option(
        None, "The scale of sizes in every figure. By default each figure has its own."
    )
