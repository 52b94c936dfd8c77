"""The model's parameters with their priors, and which of them a design can reach."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.study import LINES, Condition, Study
from preclin.core.errors import InputError
from preclin.presentation.wording import listed


@dataclass(frozen=True)
class Parameter:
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
    Parameter(
        rate_name(start, drug), f"Growth of {LINES[start]} cells {state} drug", -1, 1, "per day"
    )
    for start in (0, 1)
    for drug, state in enumerate(("off", "on"))
)
SPEED = Parameter("adaptation_speed", "Speed of adaptation", -6, 1, "per day", log=True)
NOISE = Parameter("phenotypic_noise", "Phenotypic noise", -6, -1, "per √day", log=True)
CELLS = (*RATES, SPEED, NOISE)
STARTS = tuple(
    Parameter(f"starting_count_{line}", f"Starting count of {line} cells", 0, 0, "cells", log=True)
    for line in LINES
)
MISCOUNT_SHARE = Parameter("miscount_share", "Counting error, as a share of the count", 0, 1)
MISCOUNT_BASE = Parameter("miscount_base", "Counting error at low counts", 0, 10)
MARKER_SD = Parameter("marker_sd", "SD of the marker's noise", -6, 0, log=True)
MARKER_SKEWNESS = Parameter("marker_skewness", "Skewness of the marker's noise", -1, 1)
ALL = (*CELLS, *STARTS, MISCOUNT_SHARE, MISCOUNT_BASE, MARKER_SD, MARKER_SKEWNESS)

_UNREACHED = {
    "rate_sensitive_off": "No cells were followed off drug.",
    "rate_sensitive_on": "No sensitive cells were put on drug.",
    "rate_resistant_off": "No resistant cells were taken off drug.",
    "rate_resistant_on": "No cells were followed on drug.",
    **dict.fromkeys(
        (SPEED.name, NOISE.name),
        "No cells had to adapt: that takes sensitive cells on drug, or resistant cells off it.",
    ),
}


def reached(condition: Condition, last_day: float) -> set[str]:
    """The parameters that shape a condition's growth up to this day."""
    names, before = set(), condition.start
    for drug in condition.schedule.cut(np.array([last_day]), math.inf)[1].tolist():
        names |= {rate_name(before, drug), rate_name(drug, drug)}
        if drug != before:
            names |= {SPEED.name, NOISE.name}
        before = drug
    return names


def left_out(study: Study, options: Options) -> dict[str, str]:
    """The reason for each parameter of the cells that is neither estimated nor held."""
    seen = {name for i, c in enumerate(study.conditions) for name in reached(c, study.days(i)[-1])}
    reasons = {name: reason for name, reason in _UNREACHED.items() if name not in seen}
    if study.kind == "marker":
        reasons |= {rate.name: "A marker shows the phenotype, not growth." for rate in RATES}
    held = held_values(options)
    return {p.name: reasons[p.name] for p in CELLS if p.name in reasons and p.name not in held}


def starting_counts(study: Study) -> list[Parameter]:
    """One for each line, as each is pipetted from its own suspension."""
    found = []
    for line in np.unique(study.start):
        centre, day = first_count(study, line)
        reach = min(3 + day, 10)
        found.append(
            replace(STARTS[line], lower=math.log(centre) - reach, upper=math.log(centre) + reach)
        )
    return found


def first_count(study: Study, line: int) -> tuple[float, float]:
    """The mean of a line's earliest counts, and their day."""
    own = study.start == line
    day = study.day[own].min()
    return max(study.value[own & (study.day == day)].mean(), 0.1), day


def held_values(options: Options) -> dict[str, float]:
    known, held = {parameter.name: parameter for parameter in ALL}, {}
    for rule in options.hold:
        name, _, text = (part.strip() for part in rule.partition("="))
        if (parameter := known.get(name.lower().replace("-", "_"))) is None:
            raise InputError(f"--hold needs NAME=VALUE, not {rule!r}. The names: {listed(known)}.")
        least, most = parameter.natural(parameter.lower), parameter.natural(parameter.upper)
        wider = {SPEED: (1e-3, 20), NOISE: (0, 1)} | dict.fromkeys(RATES, (-9, 9))
        least, most = (wider | dict.fromkeys(STARTS, (0.01, 1e6))).get(parameter, (least, most))
        try:
            held[parameter.name] = float(text)
        except ValueError:
            held[parameter.name] = math.nan
        if not least <= held[parameter.name] <= most:
            raise InputError(
                f"--hold: {name} needs a number from {least:.3g} to {most:g}, not {text!r}."
            )
    return held
