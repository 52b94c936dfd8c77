"""The verdict: one line for each arm, with its row of estimates."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from preclin.analyses.growth.estimate import GrowthEstimates
from preclin.analyses.growth.estimate.effects import Effect
from preclin.analyses.growth.estimate.verdict import verdict_pairs
from preclin.analyses.growth.explain.fates import Fates
from preclin.analyses.growth.explain.ratio_words import FromRatio
from preclin.analyses.growth.explain.statements import Statement, difference, direction, from_model
from preclin.analyses.growth.explain.tables import in_percent, pace
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.mentions import mention
from preclin.core.result import Estimate, Finding
from preclin.inference.contrasts import ALPHA
from preclin.presentation.wording import TONES, number, p_equals, paragraph
from preclin.tumours import outcomes
from preclin.tumours.mice import Mice

TAKES = {-1: "Fewer tumours took", 0: "No clear difference in takes", 1: "More tumours took"}


@dataclass(frozen=True)
class Line:
    finding: Finding
    row: Estimate
    fates: Fates


@dataclass(frozen=True)
class Verdict:
    study: GrowthStudy
    estimates: GrowthEstimates
    options: Options

    @property
    def mice(self) -> Mice:
        return self.study.every_mouse

    @property
    def control(self) -> str:
        return self.study.arms[self.study.control]

    @cached_property
    def lines(self) -> list[Line]:
        statements = list(self._statements())
        for arm in self.mice.arms:
            if arm not in self.study.arms:
                row = Estimate("verdict", "observed", group=arm, versus=self.control)
                detail = "No mouse has readings on two of the analysed days."
                statements.append(Statement(row, "Growth cannot be judged", "", [detail], True))
        return [self._line(statement, len(statements)) for statement in statements]

    def findings(self) -> list[Finding]:
        found = [line.finding for line in self.lines]
        if any(finding.subject == self.control for finding in found):
            return found
        own = self.mice.arm == self.mice.control
        free = int((outcomes.tumour_free(self.mice) & own).sum())
        cured = f"{free} of {own.sum()} became tumour-free." if free else ""
        detail = paragraph(self._pace(self.control), cured)
        return [Finding(self.control, "Control.", detail), *found]

    def leading(self, differences: list[Effect]) -> list[Effect]:
        """Those of the curves' differences that the verdict's comparisons stand for."""
        turned = (effect.against(self.control) for effect in differences)
        by_pair = {(effect.arm, int(effect.weights.argmin())): effect for effect in turned}
        return [by_pair[pair] for pair in verdict_pairs(self.study, self.options) if by_pair]

    def _statements(self) -> Iterator[Statement]:
        study, model, ratios = self.study, self.estimates.model, self.estimates.ratios
        if ratios or model is None:
            yield from (FromRatio(study, ratio, len(ratios)).statement() for ratio in ratios)
        elif not model.differences[0]:
            yield from map(self._alone, model.arms[0])
        else:
            read = model.curves.coverage.read[0]
            for effect in self.leading(model.differences[0]):
                yield from_model(study, effect, model.arms[0][effect.arm].row, read)

    def _alone(self, effect: Effect) -> Statement:
        row = effect.row
        row = row if math.isfinite(row.p_adjusted) else replace(row, p_adjusted=row.p)
        if not math.isfinite(row.estimate) or np.isinf([row.lower, row.upper]).all():
            return Statement(row, "No estimate", "", ["It has too few readings to measure."], True)
        words = {-1: "Shrank", 0: "No clear change", 1: "Grew"}[direction(row)]
        return Statement(row, words, details=[f"Growth: {difference(row)}"])

    def _line(self, growth: Statement, comparisons: int) -> Line:
        mice, row = self.mice, growth.row
        fates = Fates(mice, *map(mice.arms.index, (row.group, row.versus or row.group)))
        if row.versus and fates.few_took and not self.options.published:
            growth = self._by_takes(growth, fates, comparisons)
        lost, lost_detail, clear = fates.losses()
        counts = fates.sentences(growth.row.method != "takes") if row.versus else []
        later = [] if growth.shrank else fates.later_shrinking(growth.until)
        speed = self._pace(row.group) if growth.steady and not later else ""
        detail = paragraph(*growth.details, lost_detail, *counts, speed, self._baseline(fates.arm))
        usual = row.versus in ("", self.control)
        subject = row.group if usual else f"{row.group} against {row.versus}"
        tone = TONES[growth.direction] if row.versus else "neutral"
        if self.study.dataset.measure == "body weight":
            tone = "harm" if tone == "benefit" else "neutral"
        cures_alone = tone != "benefit" and (fates.tumour_free.excess > 0 or bool(later))
        if clear or (lost and tone == "harm"):
            tone = "harm"
        elif lost or growth.doubtful or cures_alone:
            tone = "doubt"
        finding = Finding(subject, paragraph(lost, _headline(growth, fates, later)), detail, tone)
        return Line(finding, replace(growth.row, quantity="verdict"), fates)

    def _by_takes(self, sizes: Statement, fates: Fates, comparisons: int) -> Statement:
        """Takes are the verdict if sizes cannot be compared, or if they say more than sizes do."""
        takes, has_sizes = fates.takes, math.isfinite(sizes.row.p_adjusted)
        chances = (1 if self.options.adjust == "none" else comparisons) * (1 + has_sizes)
        p, names = min(takes.p * chances, 1.0), (sizes.row.group, sizes.row.versus)
        if has_sizes and (p >= ALPHA or sizes.direction):
            return sizes
        row = Estimate("verdict", "takes", "", *names, 100 * takes.gap, unit="% of mice")
        row = replace(row, p=takes.p, p_adjusted=p)
        allowing = f", allowing for {chances} comparisons" if p > takes.p else ""
        detail = f"Fisher's {p_equals(p)}{allowing}."
        return Statement(row, TAKES[direction(row)], takes.both, [detail])

    def _pace(self, arm: str) -> str:
        """The doubling time from the first day compared to the last, where one describes the arm."""
        model, mice = self.estimates.model, self.mice
        effects = chain(*model.arms) if model else ()
        rate = {e.row.group: e for e in effects if e.row.quantity == "edot"}.get(arm)
        if rate is None or rate.row.unit != "log per day" or math.isnan(rate.row.estimate):
            return ""
        own = mice.arm == mice.arms.index(arm)
        if self.study.dataset.measure == "body weight":
            change = number(abs(in_percent(rate.row).estimate), decimals=2)
            return f"On average {'gaining' if rate.row.estimate > 0 else 'losing'} {change}% a day."
        unmeasured = (mice.value[own] == 0) & (mice.day[own] <= rate.window[1])
        turned = outcomes.regrowth(mice)[0][own].mean() >= 0.5
        if unmeasured.any(axis=1).mean() > 0.1 or turned or not rate.row.p < 0.05:
            return ""
        return f"On average {pace(rate.row)}."

    def _baseline(self, arm: int) -> str:
        """Where days count from implantation, the first reading need not be the start of treatment."""
        dataset = self.study.dataset
        chosen = dataset.start_day is not None or self.options.window or self.study.read_once
        if chosen or not dataset.days_from:
            return ""
        first = self.mice.day[self.mice.arm == arm, 0]
        return (
            f"Days count from {dataset.days_from}, and the baseline is the first reading, day "
            f"{np.quantile(first, 0.5, method='lower'):g}. If treatment began later, give that day with "
            f"{mention('start_day')}."
        )


def _headline(growth: Statement, fates: Fates, later: list[str]) -> str:
    free = fates.tumour_free
    cures = [f"{free.own} tumour-free"] if free.excess > 0 else []
    said = f"{growth.words}: {growth.figure}" if growth.figure else growth.words
    # Where a good share is cured and the rest are untouched, the arm's mean describes no mouse.
    if cures and growth.others_unmoved and 5 * free.events > free.mice:
        overall = growth.figure if growth.direction else said[0].lower() + said[1:]
        return f"{cures[0]}; the others did not respond. Over all mice, {overall}."
    return "; ".join([said, *cures, *(fates.regrowth() if growth.shrank else later)]) + "."
