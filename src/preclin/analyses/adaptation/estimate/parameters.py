"""The model's parameters with their priors, and which of them a design can reach."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare.study import LINES, AdaptationStudy, Condition
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.presentation.wording import listed


@dataclass(frozen=True)
class CellParameter:
    """Its prior is flat from `lower` to `upper`, which are logarithms if `log`."""

    name: str
    label: str
    lower: float
    upper: float
    unit: str = ""
    log: bool = False

    def natural(self, x: Any) -> Any:
        return np.exp(x) if self.log else x

    def scaled(self, value: float) -> float:
        return math.log(max(value, 1e-300)) if self.log else value


def rate_name(start: int, drug: int) -> str:
    return f"rate_{LINES[start]}_{'on' if drug else 'off'}"


RATES = tuple(
    CellParameter(f"rate_{line}_{drug}", f"Growth of {line} cells {drug} drug", -1, 1, "per day")
    for line in LINES
    for drug in ("off", "on")
)
SPEED = CellParameter("adaptation_speed", "Speed of adaptation", -6, 1, "per day", log=True)
NOISE = CellParameter("phenotypic_noise", "Phenotypic noise", -6, -1, "per √day", log=True)
CELLS = (*RATES, SPEED, NOISE)
STARTS = tuple(
    CellParameter(f"starting_count_{x}", f"Starting count of {x} cells", 0, 0, "cells", log=True)
    for x in LINES
)
MISCOUNT_SHARE = CellParameter("miscount_share", "Counting error, as a share of the count", 0, 1)
MISCOUNT_BASE = CellParameter("miscount_base", "Counting error at low counts", 0, 10)
MARKER_SD = CellParameter("marker_sd", "SD of the marker's noise", -6, 0, log=True)
MARKER_SKEWNESS = CellParameter("marker_skewness", "Skewness of the marker's noise", -1, 1)
TURNOVER = CellParameter("cell_turnover", "Deaths that divisions make up for", 0, 3, "per day")
ALL = (*CELLS, *STARTS, TURNOVER, MISCOUNT_SHARE, MISCOUNT_BASE, MARKER_SD, MARKER_SKEWNESS)

_NO_SWITCH = "No cells had to adapt: that takes sensitive cells on drug, or resistant cells off it."
_UNREACHED = {
    "rate_sensitive_off": "No cells were followed off drug.",
    "rate_sensitive_on": "No sensitive cells were put on drug.",
    "rate_resistant_off": "No resistant cells were taken off drug.",
    "rate_resistant_on": "No cells were followed on drug.",
    SPEED.name: _NO_SWITCH,
    NOISE.name: _NO_SWITCH,
}
# A known value may lie outside the prior.
_HELD_RANGES = {SPEED: (1e-3, 20.0), NOISE: (0.0, 1.0)} | dict.fromkeys(RATES, (-9.0, 9.0))
_HELD_RANGES |= dict.fromkeys(STARTS, (0.01, 1e6))


def reached(condition: Condition, last_day: float) -> set[str]:
    """The parameters that shape a condition's growth up to this day."""
    names, before = set(), condition.start
    for drug in condition.schedule.cut(np.array([last_day]), math.inf)[1].tolist():
        names |= {rate_name(before, drug), rate_name(drug, drug)}
        if drug != before:
            names |= {SPEED.name, NOISE.name}
        before = drug
    return names


def left_out(study: AdaptationStudy, options: Options) -> dict[str, str]:
    """The reason for each parameter of the cells that is neither estimated nor held."""
    seen = {name for i, c in enumerate(study.conditions) for name in reached(c, study.days(i)[-1])}
    reasons = {name: reason for name, reason in _UNREACHED.items() if name not in seen}
    if study.kind == "marker":
        reasons |= {rate.name: "A marker shows the phenotype, not growth." for rate in RATES}
    held = held_values(options)
    return {p.name: reasons[p.name] for p in CELLS if p.name in reasons and p.name not in held}


def starting_counts(study: AdaptationStudy) -> list[CellParameter]:
    """One for each line, as each is pipetted from its own suspension."""
    found = []
    for line in np.unique(study.start):
        centre, day = first_count(study, line)
        middle, reach = math.log(centre), min(3 + day, 10)
        found.append(replace(STARTS[line], lower=middle - reach, upper=middle + reach))
    return found


def first_count(study: AdaptationStudy, line: int) -> tuple[float, float]:
    """The mean of a line's earliest counts, and their day."""
    own = study.start == line
    day = study.day[own].min()
    return max(study.value[own & (study.day == day)].mean(), 0.1), day


def held_values(options: Options) -> dict[str, float]:
    known, held = {parameter.name: parameter for parameter in ALL}, {}
    for rule in options.hold:
        name, _, text = (part.strip() for part in rule.partition("="))
        if (parameter := known.get(name.lower().replace("-", "_"))) is None:
            wanted = f"NAME=VALUE, not {rule!r}. The names: {listed(known, most=20)}"
            raise InputError(f"{mention('hold')} needs {wanted}.")
        prior = parameter.natural(parameter.lower), parameter.natural(parameter.upper)
        least, most = _HELD_RANGES.get(parameter, prior)
        try:
            held[parameter.name] = float(text)
        except ValueError:
            held[parameter.name] = math.nan
        if not least <= held[parameter.name] <= most:
            wanted = f"a number from {least:.3g} to {most:g}, not {text!r}"
            raise InputError(f"{mention('hold')}: {name} needs {wanted}.")
    return held


def check_held(study: AdaptationStudy, options: Options) -> None:
    used = list(CELLS)
    if study.kind == "count":
        used += [STARTS[line] for line in np.unique(study.start)]
    if options.miscounting and not study.is_series:
        used += [MISCOUNT_SHARE, MISCOUNT_BASE]
    if study.kind == "event" and not options.published:
        used.append(TURNOVER)
    if study.kind == "marker":
        used += [MARKER_SD, MARKER_SKEWNESS] if options.marker_noise == "skewed" else [MARKER_SD]
    names = [parameter.name for parameter in used]
    if unused := [name for name in held_values(options) if name not in names]:
        raise InputError(
            f"{mention('hold')}: the model of these readings has no {listed(unused)}. "
            f"It has {listed(names)}."
        )
