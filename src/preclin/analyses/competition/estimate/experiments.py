"""A study's experiments with their estimates, and the call that the verdict makes on each."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from preclin.analyses.competition.estimate.growth_models import GrowthModel, growth_model
from preclin.analyses.competition.estimate.log_odds import guides_p, log_odds_test, paired_t_tests
from preclin.analyses.competition.estimate.parameters import Parameter
from preclin.analyses.competition.options import Options
from preclin.analyses.competition.prepare import Assay, CompetitionStudy
from preclin.analyses.competition.prepare.batch import CompetitionBatch
from preclin.analyses.competition.prepare.mice import title
from preclin.core.arrays import Array
from preclin.core.progress import advance
from preclin.core.result import Estimate
from preclin.inference.adjust import adjust
from preclin.inference.contrasts import ALPHA
from preclin.inference.estimates import Estimates
from preclin.models.populations import DIFFERENCE

Call = Literal["slows", "speeds", "suggestive", "unclear"]


class ModelFit(NamedTuple):
    """One assay's place in a fitted batch, and its likelihood ratio against no difference."""

    batch: GrowthModel
    place: int
    statistic: float
    difference: Parameter


@dataclass(frozen=True)
class Experiment:
    """An experiment, or one guide of it.

    `differences` are by method, with the one that decides first. `t_tests` are by day of
    sacrifice, and then for all days together.
    """

    name: str
    mice: Array
    differences: dict[str, Estimate]
    fits: dict[str, ModelFit]
    t_tests: list[Estimate]
    shares_inputs: bool
    guides_p: float
    guides: list["Experiment"] = field(default_factory=list)
    guides_disagree: bool = False

    @property
    def verdict(self) -> Estimate:
        return next(iter(self.differences.values()))

    @property
    def call(self) -> Call:
        if not direction(self.verdict):
            return "unclear"
        if self.verdict.p_adjusted >= ALPHA:
            return "suggestive"
        return "slows" if direction(self.verdict) > 0 else "speeds"


def direction(row: Estimate) -> int:
    """1 if the edit slows growth at the 5% level, −1 if it speeds it, and otherwise 0."""
    return int(np.sign(row.estimate)) if row.p < ALPHA else 0


def experiments_of(study: CompetitionStudy, options: Options) -> list[Experiment]:
    """From the most slowing to the most speeding, with the false discovery rate held by method."""
    pooled: list[Experiment] = []
    guides: dict[str, list[Experiment]] = defaultdict(list)
    for done, (assays, batch) in enumerate(study.batches):
        advance("Fitting", done, len(study.batches))
        for assay, found in zip(assays, _fitted(assays, batch, options), strict=True):
            (guides[found.name] if assay.guide else pooled).append(found)
    advance("Fitting", 1, 1)
    adjusted = {}
    for method in {method for e in pooled for method in e.differences}:
        p = [e.differences[method].p for e in pooled if method in e.differences]
        adjusted[method] = iter(adjust(np.array(p), "bh").tolist())
    experiments = []
    for e in pooled:
        rows = {m: replace(row, p_adjusted=next(adjusted[m])) for m, row in e.differences.items()}
        own = sorted(guides[e.name], key=lambda guide: guide.verdict.group)
        # The paper's rule, one guide significant and another not, is often met by chance.
        directions = {direction(guide.verdict) for guide in own}
        disagree = len(directions) > 1 if options.published else e.guides_p < ALPHA
        experiments.append(replace(e, differences=rows, guides=own, guides_disagree=disagree))
    return sorted(experiments, key=lambda e: (-e.verdict.estimate, e.name))


def _fitted(assays: list[Assay], batch: CompetitionBatch, options: Options) -> Iterator[Experiment]:
    names = ["exponential"] if batch.injected is None else ["exponential", "logistic"]
    tests = {"log_odds": _numbers(log_odds_test(batch))} if options.rule == "calibrated" else {}
    models = {name: growth_model(name, batch, options) for name in names}
    statistics, sets = {}, {}
    for name in names[::-1] if options.model == "logistic" else names:
        found, statistics[name], sets[name] = models[name].test()
        tests[name] = _numbers(found)
    t_tests, differ = _numbers(paired_t_tests(batch)), guides_p(batch).tolist()
    for i, (subset, guide, mice) in enumerate(assays):
        differences = {}
        for method, own in tests.items():
            numbers = own[i] + ["per day"]
            differences[method] = Estimate("growth_difference", method, subset, guide, "", *numbers)
        fits, paired = {}, []
        if not guide:
            for name, model in models.items():
                difference = Parameter(title(subset), name, DIFFERENCE, "", sets[name], i)
                fits[name] = ModelFit(model, i, statistics[name][i], difference)
            paired = [
                Estimate("share_difference", "t_test", subset, days, "", *t_tests[visit][i])
                for visit, days in [*enumerate(_visits(batch, i)), (-1, "")]
            ]
        shared = bool(batch.sharing[i])
        yield Experiment(title(subset), mice, differences, fits, paired, shared, differ[i])


def _numbers(found: Estimates) -> list:
    """Each estimate's numbers as a list. A screen has too many to index one at a time."""
    return np.stack(list(vars(found).values()), axis=-1).tolist()


def _visits(batch: CompetitionBatch, assay: int) -> list[str]:
    visits = defaultdict(list)
    for visit, day in zip(batch.visit[assay].tolist(), batch.day[assay].tolist(), strict=True):
        visits[visit].append(day)
    ends = ((days[0], days[-1]) for days in visits.values())
    return [f"day {a:g}" if a == b else f"days {a:g} to {b:g}" for a, b in ends]
