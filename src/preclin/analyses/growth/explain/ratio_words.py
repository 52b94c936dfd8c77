"""T/C in words: what the arm's tumours did, when, and what the design leaves in doubt."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from preclin.analyses.growth.estimate.verdict import Ratio
from preclin.analyses.growth.explain.statements import (
    Statement,
    as_percent,
    direction,
    growth_words,
    incomparable,
    ratio_interval,
)
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.arrays import Array
from preclin.core.result import Estimate
from preclin.inference.contrasts import ALPHA
from preclin.inference.estimates import sample_moments
from preclin.presentation.wording import p_equals

FIFTH, THIRD = math.log(4 / 5), math.log(2 / 3)  # falls in log size that are worth words
MOST_MICE = 0.75

Remark = tuple[str, bool]  # a sentence or "", and whether it leaves the finding in doubt


@dataclass(frozen=True)
class FromRatio:
    """`comparisons` is how many the verdict makes."""

    study: GrowthStudy
    ratio: Ratio
    comparisons: int

    @cached_property
    def row(self) -> Estimate:
        return self.ratio.row(self.study.arms)

    @cached_property
    def sign(self) -> int:
        return direction(self.row)

    @cached_property
    def mean_change(self) -> Array:
        """Of the arm's own log size: 0 at the start, then at each visit."""
        return np.r_[0, sample_moments(self.ratio.change.T)[0]]

    def statement(self) -> Statement:
        ratio, row = self.ratio, self.row
        if not math.isfinite(row.p_adjusted):
            return incomparable(row)
        name = "T/C" if ratio.versus == self.study.control else "ratio"
        bound = " or less" if row.lower == -math.inf and self.sign < 0 else ""
        day = "" if self.study.read_once else f" on day {ratio.day:g}"
        start = ratio.course.start
        allowing = f", allowing for size on day {start:g}" if ratio.has_baseline else ""
        stated = f"95% interval {ratio_interval(row)}, {p_equals(row.p_adjusted)}{allowing}."
        figure = f"{name} {as_percent(row.estimate)}%{bound}{day}"
        remarks = self._other_days(), self._cages(), self._repeats()
        closing_gap = self._unequal_start not in (0, self.sign)
        return Statement(
            row,
            self._words(),
            f"{figure}, allowing for that" if self._unequal_start else figure,
            [stated, *(text for text, _ in remarks)],
            doubtful=closing_gap or any(doubt for _, doubt in remarks),
            shrank=self._shrinking is not None and self.sign < 0,
            steady=not self._timing() and (self._shrinking is None or self.mean_change[-1] < 0),
            others_unmoved=bool(ratio.uncured.estimate > THIRD and not ratio.uncured.p < ALPHA),
            until=float(ratio.days[1]),
        )

    def _words(self) -> str:
        sign, study, ratio = self.sign, self.study, self.ratio
        if self._lost_to_cages:
            words = "No clear difference once cages are allowed for"
        elif sign and not ratio.has_baseline and self._shrinking is None:
            subject = "mice" if study.dataset.measure == "body weight" else "tumours"
            words = f"Smaller {subject}" if sign < 0 else f"Larger {subject}"
        else:
            shrank = self._shrinking is not None if sign < 0 else self.mean_change[-1] < 0
            words = growth_words(study, sign, shrank, ratio.versus == study.control)
            words += self._timing()
        if self._repeats()[1]:
            words += " on average, but the experiments disagree"
        if not self._unequal_start:
            return words
        start = ratio.course.start
        first_read = np.nanmin(study.day[0, [ratio.arm, ratio.versus]], axis=(1, 2, 3))
        when = "the first reading" if start <= first_read.max() else f"day {start:g} or before"
        first, last = (as_percent(float(x.estimate)) for x in (ratio.at_start, ratio.unadjusted))
        growth = words[0].lower() + words[1:] if sign else "no clear difference in growth"
        return (
            f"{'Smaller' if self._unequal_start < 0 else 'Larger'} from {when} ({first}% of "
            f"{study.arms[ratio.versus]} then, {last}% on day {ratio.day:g}); {growth}"
        )

    @cached_property
    def _unequal_start(self) -> int:
        start = self.ratio.at_start
        clear = start.p * self.comparisons < ALPHA and abs(start.estimate) > -FIFTH
        return int(np.sign(start.estimate)) if clear and self.ratio.has_baseline else 0

    @cached_property
    def _shrinking(self) -> float | None:
        """The day from which most of the arm's tumours fell: under their first size, or from a peak."""
        course, mean = self.ratio.course, self.mean_change
        days = np.r_[course.start, course.days]
        change = np.c_[0 * self.ratio.change[:, :1], self.ratio.change]
        scale = 0.1 if self.study.dataset.measure == "body weight" else 1

        def fell(start: int, end: int, least: float) -> bool:
            falls = change[:, end] - change[:, start]
            most = (falls < 0).sum() >= MOST_MICE * np.isfinite(falls).sum()
            return most and mean[end] - mean[start] < scale * least

        peak, trough = int(np.nanargmax(mean)), int(np.nanargmin(mean))
        # A first rise before the drug takes hold is not worth a date, and may be one odd visit.
        if 3 * (days[peak] - days[0]) >= days[-1] - days[0] and fell(peak, -1, THIRD):
            return float(days[peak])
        return course.start if fell(0, trough, FIFTH) else None

    def _timing(self) -> str:
        ratio, sign = self.ratio, self.sign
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

    def _other_days(self) -> Remark:
        """The other look, if it tells another story; or a brief effect that both looks miss."""
        ratio, course = self.ratio, self.ratio.course
        if not ratio.lead or "faded" in self._timing():
            look = ratio.looks[1 - ratio.lead]
            figure = f"{as_percent(float(look.estimate))}% ({ratio_interval(look)})"
            text = f"On day {ratio.days[1 - ratio.lead]:g}: {figure}."
            return text if np.isfinite(look.p) else "", False
        p = np.nan_to_num(course.contrast.p, nan=1)
        if self.sign or p.min() * len(p) * self.comparisons > ALPHA / 5:
            return "", False
        figure, day = as_percent(course.contrast.estimate[p.argmin()]), course.days[p.argmin()]
        return f"The arms were briefly apart, though: {figure}% on day {day:g}.", True

    @property
    def _lost_to_cages(self) -> bool:
        return not self.sign and bool(self.ratio.without_cages.p_adjusted < ALPHA)

    def _cages(self) -> Remark:
        study, plain = self.study, self.ratio.without_cages
        if np.isfinite(plain.p_adjusted):
            text = f"Cages are allowed for; ignoring them would give {ratio_interval(plain)}."
            if self.row.df < 3 and ALPHA / 5 < self.row.p_adjusted < ALPHA:
                return f"{text} So few cages leave this in doubt.", True
            return text, self._lost_to_cages
        if study.cage is not None:
            arms = self.ratio.arm, self.ratio.versus
            own, other = ({*study.cage[arm, study.present[arm]]} for arm in arms)
            if not own & other:
                return "Each arm had one cage, so treatment and cage cannot be told apart.", False
        return "", False

    def _repeats(self) -> Remark:
        ratio, study = self.ratio, self.study
        known = ratio.repeats.estimate[np.isfinite(ratio.repeats.estimate)]
        held = len({*study.blocks[ratio.arm, study.present[ratio.arm]]})
        if held < 2:
            return "", False
        if len(known) < 2:
            return f"Only one of its {held} experiments covers that day.", False
        among = len(known) if len(known) == held else f"the {len(known)} of {held}"
        which = "experiments" if len(known) == held else "experiments that cover that day"
        spread = f"from {as_percent(known.min())}% to {as_percent(known.max())}%"
        opposed = (ratio.repeats.p < ALPHA) & (self.sign * ratio.repeats.estimate < 0)
        text = f"Compared within {among} {which}, whose own figures run {spread}"
        if ratio.repeats_p < ALPHA:
            return f"{text}; they clearly differ.", bool(opposed.any())
        return f"{text}.", False
