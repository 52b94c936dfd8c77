"""What one comparison says of growth, before deaths and cures are added to it."""

import math
from dataclasses import dataclass, field

import numpy as np

from preclin.analyses.growth.estimate.effects import Effect
from preclin.analyses.growth.estimate.verdict import UNIT
from preclin.analyses.growth.explain.tables import in_percent, span, writer
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.result import Estimate
from preclin.inference.contrasts import ALPHA
from preclin.inference.estimates import Estimates
from preclin.presentation.wording import interval, number, p_equals


@dataclass(frozen=True)
class Statement:
    """`words` and `figure` make the headline. `direction` is −1, 0 or 1, by the row's own test."""

    row: Estimate
    words: str
    figure: str = ""
    details: list[str] = field(default_factory=list)
    doubtful: bool = False
    shrank: bool = False
    steady: bool = True  # whether one doubling time can describe the arm
    others_unmoved: bool = False  # whether the mice that are not tumour-free grew as controls do
    until: float = math.inf  # the last day compared

    @property
    def direction(self) -> int:
        return direction(self.row)


def direction(row: Estimate) -> int:
    return int(math.copysign(1, row.estimate)) if row.p_adjusted < ALPHA else 0


def as_percent(log_ratio: float) -> str:
    """Without its sign. A bound is never rounded onto 100, where it would belie its p-value."""
    value = 100 * math.exp(min(log_ratio, 30)) if log_ratio < math.inf else math.inf
    gap = abs(value - 100)
    decimals = 2 if 0 < gap < 0.05 else 1 if gap < 0.5 or value < 9.95 else 0
    return number(value, decimals=decimals) if value >= 0.095 else number(value, 1)


def ratio_interval(row: Estimate | Estimates) -> str:
    return interval(float(row.lower), float(row.upper), write=lambda bound: as_percent(bound) + "%")


def difference(row: Estimate) -> str:
    """A ratio or a rate with its interval and p-value, to end a sentence."""
    if row.unit == UNIT:
        figure, bounds = f"{as_percent(row.estimate)}%", ratio_interval(row)
    else:
        shown = in_percent(row)
        unit = "% a day" if shown.unit == "% per day" else f" {shown.unit}"
        figure, bounds = writer(shown)(shown.estimate) + unit, span(shown)
    return f"{figure} (95% interval {bounds}; {p_equals(row.p_adjusted)})."


def incomparable(row: Estimate) -> Statement:
    detail = "The two arms have too few mice that were read on the same days of one experiment."
    return Statement(row, "Cannot be compared", details=[detail], doubtful=True)


def growth_words(study: GrowthStudy, sign: int, shrank: bool, with_control: bool) -> str:
    if sign == 0:
        return "No clear difference"
    weight = study.dataset.measure == "body weight"
    if weight and shrank:
        less, more = "Lost weight", "Lost less weight"
    elif weight:
        less, more = "Gained less weight", "Gained more weight"
    elif shrank:
        less, more = "Shrank the tumours" if with_control else "Shrank more", "Shrank less"
    else:
        less, more = "Slowed growth", "Grew faster"
    return less if sign < 0 else more


def from_model(study: GrowthStudy, effect: Effect, own: Estimate, read: np.ndarray) -> Statement:
    """From a difference in the fitted curves' rates. `read` holds each arm's first and last day."""
    row = effect.row
    if not math.isfinite(row.estimate):
        return incomparable(row)
    with_control = row.versus == study.arms[study.control]
    details = [f"Growth against {'control' if with_control else row.versus}: {difference(row)}"]
    if row.subset:
        details.append(f"On {row.subset} only, which both arms cover.")
    first, last = read[effect.weights != 0].T
    if beyond := bool(effect.window[0] < first.max() or effect.window[1] > last.min()):
        details.append("This extrapolates a curve beyond its readings.")
    shrank = own.upper < 0 if direction(row) < 0 else own.estimate < 0
    words = growth_words(study, direction(row), shrank, with_control)
    return Statement(row, words, "", details, beyond, shrank)
