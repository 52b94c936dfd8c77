"""A study's experiments with their estimates, and the call that the verdict makes on each."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from preclin.analyses.competition.estimate.comparisons import guides_p, paired_t_tests
from preclin.analyses.competition.estimate.falls import bounded
from preclin.analyses.competition.estimate.growth_models import ProfiledFit, growth_model
from preclin.analyses.competition.estimate.log_odds import log_odds_test
from preclin.analyses.competition.estimate.parameters import Parameter
from preclin.analyses.competition.estimate.slope import slope_decides, slope_test
from preclin.analyses.competition.options import Options
from preclin.analyses.competition.prepare import Assay, CompetitionStudy
from preclin.analyses.competition.prepare.batch import CompetitionBatch
from preclin.analyses.competition.prepare.mice import Pairs, title
from preclin.core.arrays import Array
from preclin.core.progress import advance
from preclin.core.result import Estimate
from preclin.inference.adjust import adjust
from preclin.inference.contrasts import ALPHA
from preclin.inference.estimates import Estimates
from preclin.models.populations import DIFFERENCE

Call = Literal[
    "slows", "depleted", "early_loss", "speeds", "enriched", "early_gain", "suggestive", "unclear"
]
SLOPE = "log_odds_slope"


class ModelFit(NamedTuple):
    """One assay's place in a fitted batch, and its likelihood ratio against no difference."""

    batch: ProfiledFit
    place: int
    statistic: float
    difference: Parameter


@dataclass(frozen=True)
class Experiment:
    """An experiment, or one guide of it.

    `differences` are by method, and `method` is the one that decides. `t_tests` are by day of
    sacrifice, and then for all days together. `levelled` says that an early change stopped, and
    `serial` that the slope is within mice.
    """

    name: str
    mice: Array
    method: str
    differences: dict[str, Estimate]
    fits: dict[str, ModelFit]
    t_tests: list[Estimate]
    shares_inputs: bool
    guides_p: float
    levelled: bool
    serial: bool
    call: Call = "unclear"
    guides: list["Experiment"] = field(default_factory=list)
    guides_disagree: bool = False

    @property
    def verdict(self) -> Estimate:
        return self.differences[self.method]


def direction(row: Estimate) -> int:
    """1 if the edit slows growth at the 5% level, −1 if it speeds it, and otherwise 0."""
    return int(np.sign(row.estimate)) if row.p < ALPHA else 0


def fit_experiments(study: CompetitionStudy, options: Options) -> list[Experiment]:
    """Each by itself, with its guides, and as yet with no call."""
    pooled: list[Experiment] = []
    guides: dict[str, list[Experiment]] = defaultdict(list)
    for done, (assays, batch) in enumerate(study.batches):
        advance("Fitting", done, len(study.batches))
        for assay, found in zip(assays, _fitted(study.mice, assays, batch, options), strict=True):
            (guides[found.name] if assay.guide else pooled).append(found)
    advance("Fitting", 1, 1)
    experiments = []
    for e in pooled:
        own = sorted(guides[e.name], key=lambda guide: guide.verdict.group)
        # The paper's rule, one guide significant and another not, is often met by chance.
        directions = {direction(guide.verdict) for guide in own}
        disagree = len(directions) > 1 if options.published else e.guides_p < ALPHA
        experiments.append(replace(e, guides=own, guides_disagree=disagree))
    return experiments


def judge(experiments: list[Experiment], engrafted: bool) -> list[Experiment]:
    """With their calls, at a false discovery rate of 5%, from the most lost to the most gained."""
    adjusted = {}
    for method in {method for e in experiments for method in e.differences}:
        p = [e.differences[method].p for e in experiments if method in e.differences]
        adjusted[method] = iter(adjust(np.array(p), "bh").tolist())
    judged = []
    for e in experiments:
        rows = {m: replace(row, p_adjusted=next(adjusted[m])) for m, row in e.differences.items()}
        # The paper takes every change for one of growth. From a baseline in the mouse, it is.
        growth, by_slope = engrafted or e.method != "log_odds", False
        if SLOPE in rows:
            decided = slope_decides(rows[e.method], rows[SLOPE], e.levelled, e.serial)
            growth, by_slope = map(bool, decided)
        method = SLOPE if by_slope else e.method
        call = _call(rows[method], rows[e.method], growth, e.levelled)
        judged.append(replace(e, differences=rows, method=method, call=call))
    return sorted(judged, key=lambda e: (-e.verdict.estimate, e.name))


def _call(verdict: Estimate, average: Estimate, growth: bool, levelled: bool) -> Call:
    if growth and verdict.p_adjusted < ALPHA:
        return "slows" if verdict.estimate > 0 else "speeds"
    if average.p_adjusted >= ALPHA:
        return "suggestive" if direction(verdict) else "unclear"
    if levelled:
        return "early_loss" if average.estimate > 0 else "early_gain"
    return "depleted" if average.estimate > 0 else "enriched"


def _fitted(
    mice: Pairs, assays: list[Assay], batch: CompetitionBatch, options: Options
) -> Iterator[Experiment]:
    names = ["exponential"] if batch.injected is None else ["exponential", "logistic"]
    tests, levelled, default = {}, np.zeros(len(assays), bool), options.rule == "calibrated"
    if default:
        tests["log_odds"] = _numbers(log_odds_test(batch))
    if default and not assays[0].guide:
        slope, levelled = slope_test(batch)
        tests[SLOPE] = _numbers(slope)
    models = {name: growth_model(name, batch, options) for name in names}
    statistics, sets = {}, {}
    for name in names[::-1] if options.model == "logistic" else names:
        found, statistics[name], sets[name] = models[name].test()
        tests[name] = _numbers(bounded(found, batch) if default else found)
    t_tests, differ = _numbers(paired_t_tests(batch)), guides_p(batch).tolist()
    days = batch.day + mice.baseline[[assay.mice for assay in assays]]
    for i, (subset, guide, own) in enumerate(assays):
        differences, fits = {}, {}
        for method, rows in tests.items():
            if not math.isnan(rows[i][0]):
                cells: list = [method, subset, guide, "", *rows[i], "per day"]
                differences[method] = Estimate("growth_difference", *cells)
        for name in [] if guide else names:
            difference = Parameter(title(subset), name, DIFFERENCE, "", sets[name], i)
            fits[name] = ModelFit(models[name], i, statistics[name][i], difference)
        paired = [
            Estimate("share_difference", "t_test", subset, group, "", *t_tests[visit][i])
            for visit, group in _visits(guide, batch.visit[i], days[i])
        ]
        design = bool(batch.sharing[i]), differ[i], bool(levelled[i]), bool(batch.serial[i])
        yield Experiment(title(subset), own, next(iter(tests)), differences, fits, paired, *design)


def _numbers(found: Estimates) -> list:
    """Each estimate's numbers as a list. A screen has too many to index one at a time."""
    return np.stack(list(vars(found).values()), axis=-1).tolist()


def _visits(guide: str, visits: Array, days: Array) -> Iterator[tuple[int, str]]:
    """Each paired t-test's place and name. A guide has the paper's: that of its last day."""
    own = defaultdict(list)
    for visit, day in zip(visits.tolist(), days.tolist(), strict=True):
        own[visit].append(day)
    for visit in [max(own)] if guide else own:
        first, last = min(own[visit]), max(own[visit])
        name = f"day {first:g}" if first == last else f"days {first:g} to {last:g}"
        yield visit, f"{guide}, {name}" if guide else name
    if not guide:
        yield -1, ""
