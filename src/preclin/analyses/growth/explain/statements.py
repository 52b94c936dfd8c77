"""What one comparison says of growth, before deaths and cures are added to it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from preclin.analyses.growth.estimate.effects import Effect
from preclin.analyses.growth.estimate.verdict import UNIT, Ratio, mean_change
from preclin.analyses.growth.explain.tables import in_percent, span, writer
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.result import Estimate
from preclin.inference.contrasts import ALPHA
from preclin.inference.estimates import Estimates
from preclin.presentation.wording import interval, number, p_equals

SMALLER = math.log(0.8)  # a start, or a fall, that is worth its own words
UNRESPONSIVE = math.log(2 / 3)  # mice above this T/C, with no clear effect, did not respond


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
    detail = "The two arms have too few readings on the same days, or none that differ."
    return Statement(row, "Cannot be compared", details=[detail], doubtful=True)


def _growth_words(study: GrowthStudy, sign: int, shrank: bool, with_control: bool) -> str:
    if sign == 0:
        return "No clear difference"
    if study.dataset.measure == "body weight":
        less, more = (
            ("Lost weight", "Lost less weight")
            if shrank
            else ("Gained less weight", "Gained more weight")
        )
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
    words = _growth_words(study, direction(row), shrank, with_control)
    return Statement(row, words, "", details, beyond, shrank)


@dataclass(frozen=True)
class FromRatio:
    """Words T/C. `comparisons` is how many the verdict makes."""

    study: GrowthStudy
    ratio: Ratio
    comparisons: int

    @cached_property
    def row(self) -> Estimate:
        return self.ratio.row(self.study.arms)

    @cached_property
    def has_baseline(self) -> bool:
        """Whether the tumours had sizes to start from, which they lack at implantation."""
        day, volume = (
            values[0, self.ratio.versus] for values in (self.study.day, self.study.volume)
        )
        first = volume[day == day[day >= self.ratio.course.start].min()]
        return not self.study.read_once and bool(np.median(first) > 0)

    def statement(self) -> Statement:
        ratio, row = self.ratio, self.row
        if not math.isfinite(row.p_adjusted):
            return incomparable(row)
        name = "T/C" if ratio.versus == self.study.control else "ratio"
        bound = " or less" if row.lower == -math.inf and row.upper < math.inf else ""
        day = "" if self.study.read_once else f" on day {ratio.day:g}"
        allowing = f", allowing for size on day {ratio.course.start:g}" if self.has_baseline else ""
        stated = f"95% interval {ratio_interval(row)}, {p_equals(row.p_adjusted)}{allowing}."
        qualifiers: list[Callable[[], str]] = [
            self._other_look,
            self._start,
            self._cages,
            self._repeats,
        ]
        return Statement(
            row,
            self._words(),
            f"{name} {as_percent(row.estimate)}%{bound}{day}",
            [stated, *(qualifier() for qualifier in qualifiers)],
            doubtful=self._lost_to_cages
            or self._few_cages
            or (self._unequal_start != 0 and self._unequal_start != direction(row)),
            shrank=self._shrinking is not None and direction(row) < 0,
            steady=not self._timing() and (self._shrinking is None or mean_change(ratio)[-1] < 0),
            others_unmoved=bool(
                ratio.uncured.estimate > UNRESPONSIVE and not ratio.uncured.p < ALPHA
            ),
        )

    def _words(self) -> str:
        sign, study = direction(self.row), self.study
        if self._lost_to_cages:
            words = "No clear difference once cages are allowed for"
        elif sign and not self.has_baseline and self._shrinking is None:
            words = (
                f"{'Smaller' if sign < 0 else 'Larger'} "
                f"{'mice' if study.dataset.measure == 'body weight' else 'tumours'}"
            )
        else:
            shrank = self._shrinking is not None if sign < 0 else mean_change(self.ratio)[-1] < 0
            words = (
                _growth_words(study, sign, shrank, self.ratio.versus == study.control)
                + self._timing()
            )
        if not self._unequal_start:
            return words
        when = (
            "the first reading"
            if self.ratio.course.start <= np.nanmin(study.day)
            else f"day {self.ratio.course.start:g} or before"
        )
        growth = words[0].lower() + words[1:] if sign else "no clear difference in growth"
        return (
            f"{'Smaller' if self._unequal_start < 0 else 'Larger'} from {when}; {growth} after that"
        )

    @cached_property
    def _unequal_start(self) -> int:
        start = self.ratio.at_start
        clear = start.p * self.comparisons < ALPHA and abs(start.estimate) > -SMALLER
        return int(np.sign(start.estimate)) if clear else 0

    @cached_property
    def _shrinking(self) -> float | None:
        """The day from which the arm's own tumours clearly fell, if they did."""
        course = self.ratio.course
        change = np.c_[0 * self.ratio.change[:, :1], self.ratio.change]
        mean = np.r_[0, mean_change(self.ratio)]
        trough = int((mean - np.maximum.accumulate(mean)).argmin())
        peak = int(mean[: trough + 1].argmax())
        fall = Estimates.mean(change[:, trough] - change[:, peak])
        least = 0 if self.study.dataset.measure == "body weight" else SMALLER
        if not (fall.upper < 0 and fall.estimate < least):
            return None
        # A first rise before the drug takes hold is not worth a date.
        day = float(np.r_[course.start, course.days][peak])
        return day if 3 * (day - course.start) >= course.days[-1] - course.start else course.start

    def _timing(self) -> str:
        ratio, sign = self.ratio, direction(self.row)
        early, late = sign * ratio.looks.estimate
        if not sign or ratio.versus != self.study.control:
            return ""
        if sign < 0 and self._shrinking is not None and self._shrinking > ratio.course.start:
            return f" from day {self._shrinking:g}"
        if not ratio.bend.p < ALPHA:
            return ""
        if late < 2 * early / 3 and ratio.looks.p_adjusted[0] < ALPHA:
            return " early, but the effect faded"
        if early < late / 5:
            apart = sign * ratio.course.contrast.estimate > late / 5
            return f" late, after day {ratio.course.days[~apart].max(initial=ratio.days[0]):g}"
        return ""

    def _other_look(self) -> str:
        """The last day, if the verdict states the earlier; or the earlier, if the effect was greater."""
        ratio, other = self.ratio, 1 - self.ratio.lead
        if ratio.lead and "faded" not in self._timing():
            return ""
        look = ratio.looks[other]
        return (
            f"On day {ratio.days[other]:g}: {as_percent(float(look.estimate))}% "
            f"({ratio_interval(look)})."
        )

    def _start(self) -> str:
        if not self._unequal_start:
            return ""
        ratio = self.ratio
        first, last = (as_percent(float(x.estimate)) for x in (ratio.at_start, ratio.unadjusted))
        return (
            f"Its sizes were {first}% of {self.study.arms[ratio.versus]}'s on day "
            f"{ratio.course.start:g}, and {last}% on day {ratio.day:g}."
        )

    @property
    def _lost_to_cages(self) -> bool:
        return direction(self.row) == 0 and bool(self.ratio.without_cages.p_adjusted < ALPHA)

    @property
    def _few_cages(self) -> bool:
        """Whether a finding is borderline, and rests on as few as two cages an arm."""
        caged = np.isfinite(self.ratio.without_cages.p_adjusted)
        return bool(caged and self.row.df < 3 and ALPHA / 5 < self.row.p_adjusted < ALPHA)

    def _cages(self) -> str:
        study, plain = self.study, self.ratio.without_cages
        if np.isfinite(plain.p_adjusted):
            text = f"Cages are allowed for; ignoring them would give {ratio_interval(plain)}."
            return f"{text} So few cages leave this in doubt." if self._few_cages else text
        if study.cage is None:
            return ""
        housed = np.isfinite(study.day[0, :, :, 0, 0])
        own, other = (
            {*study.cage[arm][housed[arm]]} for arm in (self.ratio.arm, self.ratio.versus)
        )
        return (
            ""
            if own & other
            else "Each arm had one cage, so treatment and cage cannot be told apart."
        )

    def _repeats(self) -> str:
        ratio = self.ratio
        known = ratio.repeats.estimate[np.isfinite(ratio.repeats.estimate)]
        if len(known) < 2:
            return ""
        spread = f"from {as_percent(known.min())}% to {as_percent(known.max())}%"
        differ = "; they clearly differ" if ratio.repeats_p < ALPHA else ""
        return f"Compared within {len(known)} experiments, whose own figures run {spread}{differ}."
