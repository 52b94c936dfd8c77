"""Simulate, estimate and count."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from preclin.core.analysis import Outcome
from preclin.core.progress import advance
from preclin.inference.replicates import Chunk, Executor, chunks, in_order
from preclin.planning.checkpoint import Checkpoint, Tallies, fingerprint
from preclin.planning.counts import Tally
from preclin.planning.processes import processes

Assess = Callable[[Any, np.random.Generator, int, Sequence[str]], Mapping[str, Outcome]]
TASK = "Simulating"


def tally(
    assess: Assess,
    scenarios: Sequence[Any],
    methods: Sequence[str],
    *,
    replicates: int,
    seed: int = 1,
    workers: int | None = 1,
    batch: int = 100,
) -> list[Tallies]:
    """Simulate each scenario `replicates` times, and count how each method did.

    Parameters
    ----------
    assess
        `assess(scenario, rng, replicates, methods)` gives an `Outcome` by method, as in
        `Planning`. It is given `batch` replicates at a time. Every key that it returns is counted,
        whether it was asked for or not.
    scenarios
        Anything that `assess` takes. Each place in the list has its own random numbers.
    workers
        Processes; None for all cores. The answer depends on `seed` and `batch`, never on this.

    Returns
    -------
    For each scenario, a `Tally` by method: `found[0]["spline"].rejection().value` is a power.
    """
    jobs = [
        ScenarioJob(scenario, tuple(methods), replicates, batch, stream=(place,))
        for place, scenario in enumerate(scenarios)
    ]
    with processes(workers) as executor:
        return Runner(assess, seed, executor).run(jobs)


@dataclass(frozen=True)
class ScenarioJob:
    """Replicates of one scenario. Jobs with different `stream`s are independent."""

    scenario: Any
    methods: tuple[str, ...]
    replicates: int
    batch: int
    stream: tuple[int, ...]


@dataclass
class Runner:
    """Runs jobs, round after round, under one progress bar.

    Progress is counted in fits. `expected` is a forecast of them all, if more rounds will follow.
    """

    assess: Assess
    seed: int
    executor: Executor | None = None
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    expected: float = 0
    done: int = 0

    def run(self, jobs: Sequence[ScenarioJob]) -> list[Tallies]:
        """Each job's tallies."""
        keys = [fingerprint(self.seed, self.done, place, job) for place, job in enumerate(jobs)]
        starts = [self.checkpoint.done(key) for key in keys]
        calls = chain.from_iterable(map(self._chunks, jobs, starts))
        results = in_order(calls, self.executor)
        end = self.done + sum(job.replicates * len(job.methods) for job in jobs)
        total = max(self.expected, 1.02 * end) if self.expected else end
        self.done += sum(start * len(job.methods) for job, start in zip(jobs, starts, strict=True))
        advance(TASK, self.done, total)
        for job, key, start in zip(jobs, keys, starts, strict=True):
            for first in range(start, job.replicates, job.batch):
                self.checkpoint.add(key, next(results))
                self.done += min(job.batch, job.replicates - first) * len(job.methods)
                advance(TASK, self.done, total)
        return [self.checkpoint.sums[key] for key in keys]

    def finish(self) -> None:
        advance(TASK, self.done, self.done)

    def _chunks(self, job: ScenarioJob, done: int) -> Iterator[Chunk[Tallies]]:
        work = partial(_count, self.assess, job.scenario, job.methods)
        return chunks(work, job.replicates, job.batch, self.seed, job.stream, done)


def _count(
    assess: Assess, scenario: Any, methods: Sequence[str], rng: np.random.Generator, size: int
) -> Tallies:
    outcomes = assess(scenario, rng, size, methods)
    return {method: Tally.of(outcome) for method, outcome in outcomes.items()}
