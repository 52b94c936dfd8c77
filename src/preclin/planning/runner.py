"""Simulate, estimate and count, in seeded chunks that give the same answer on any executor."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, Protocol

import numpy as np
from threadpoolctl import ThreadpoolController

from preclin.core.analysis import Assess
from preclin.core.progress import advance
from preclin.planning.checkpoint import Checkpoint, Tallies, fingerprint
from preclin.planning.counts import Tally
from preclin.planning.processes import processes

TASK = "Simulating"
AHEAD = 512  # chunks handed to an executor at a time, so that memory is bounded
_thread_pools = cache(ThreadpoolController)


class Executor(Protocol):
    """As in `concurrent.futures`: `submit` returns something whose `result()` waits for the call."""

    def submit(self, call: Callable[[], Any], /) -> Any: ...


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
    """Replicates of one scenario. Jobs with different `stream`s are independent.

    `assess` takes the place of the runner's own.
    """

    scenario: Any
    methods: tuple[str, ...]
    replicates: int
    batch: int
    stream: tuple[int, ...]
    assess: Assess | None = field(default=None, repr=False)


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
        calls = (
            partial(_count, job.assess or self.assess, job, self.seed, first)
            for job, start in zip(jobs, starts, strict=True)
            for first in range(start, job.replicates, job.batch)
        )
        results = _in_order(calls, self.executor) if self.executor else (call() for call in calls)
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


def _count(assess: Assess, job: ScenarioJob, seed: int, first: int) -> Tallies:
    """The chunk that begins with replicate `first`. It has its own random numbers."""
    stream = (*job.stream, first // job.batch)
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))
    # More threads would be slower on small matrices, and could change the order of a sum.
    with _thread_pools().limit(limits=1):
        outcomes = assess(job.scenario, rng, min(job.batch, job.replicates - first), job.methods)
    return {method: Tally.of(outcome) for method, outcome in outcomes.items()}


def _in_order(calls: Iterable[Callable[[], Tallies]], executor: Executor) -> Iterator[Tallies]:
    """As `Executor.map`, so that a sum does not depend on the executor, but a few calls at a time."""
    waiting: deque[Any] = deque()
    for call in calls:
        waiting.append(executor.submit(call))
        if len(waiting) >= AHEAD:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
