"""From a study to all its estimates: tests, growth models, profiles and bootstraps."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from preclin.analyses.competition.estimate.experiments import Experiment, fit_experiments, judge
from preclin.analyses.competition.estimate.parameters import (
    MOST_STARTS,
    Bootstrap,
    Parameter,
    bootstrap,
    profiled_rows,
)
from preclin.analyses.competition.options import Options
from preclin.analyses.competition.prepare import CompetitionStudy
from preclin.core.progress import advance
from preclin.models.populations import STARTS

MOST_DETAILED = 3  # experiments whose slowest profiles are made, and drawn, unasked
MOST_PROFILED = 200  # experiments, for all of whose other parameters sets are found unasked


@dataclass(frozen=True)
class CompetitionEstimates:
    """`parameters` are by experiment, and `bootstraps` by experiment and model."""

    experiments: list[Experiment]
    detailed: list[str]
    parameters: dict[str, list[Parameter]]
    bootstraps: dict[tuple[str, str], Bootstrap]


def estimate(study: CompetitionStudy, options: Options) -> CompetitionEstimates:
    experiments = judge(fit_experiments(study, options), study.mice.engrafted)
    detailed = [e for e in experiments if e.verdict.subset in options.show]
    detailed = detailed or strongest(experiments, MOST_DETAILED, options)
    shown = [experiment.name for experiment in detailed]
    profiled = experiments if len(experiments) <= MOST_PROFILED else detailed
    bootstraps = {}
    for done, e in enumerate(experiments if options.bootstrap else [], 1):
        for name, fit in e.fits.items():
            # Every fit takes the same draws, so its check does not depend on the rest of the file.
            own, rng = fit.batch.take([fit.place]), np.random.default_rng(options.seed)
            bootstraps[e.name, name] = bootstrap(own, options.bootstrap, rng)
        advance("Bootstrap", done, len(experiments))
    return CompetitionEstimates(experiments, shown, _parameters(study, profiled, shown), bootstraps)


def strongest(experiments: Sequence[Experiment], most: int, options: Options) -> list[Experiment]:
    """Those asked for, then the strongest of the clear effects, in their own order."""

    def interest(e: Experiment) -> tuple[bool, bool, float]:
        unclear = e.call in ("suggestive", "unclear")
        return e.verdict.subset not in options.show, unclear, -abs(e.verdict.estimate)

    kept = {e.name for e in sorted(experiments, key=interest)[:most]}
    return [e for e in experiments if e.name in kept]


def _parameters(
    study: CompetitionStudy, experiments: Sequence[Experiment], shown: list[str]
) -> dict[str, list[Parameter]]:
    together = defaultdict(list)
    for e in experiments:
        for name, fit in e.fits.items():
            most_starts = MOST_STARTS if name == "exponential" or e.name in shown else 1
            together[name, id(fit.batch), most_starts].append(e)
    found: dict[str, list[Parameter]] = {experiment.name: [] for experiment in experiments}
    for done, ((name, _, most_starts), group) in enumerate(sorted(together.items()), 1):
        model = group[0].fits[name].batch.take([e.fits[name].place for e in group])
        rows = profiled_rows(model, most_starts)[1:]
        profiles = model.profiles(rows)
        for place, e in enumerate(group):
            own = enumerate(study.mice.animal[e.mice], STARTS)
            animals = {} if model.model.shared_start else dict(own)
            found[e.name] += [e.fits[name].difference] + [
                Parameter(e.name, name, row, animals.get(row, ""), profiles, problem)
                for problem, row in enumerate(rows, place * len(rows))
            ]
        advance("Profiles", done, len(together))
    return found
