"""What a plan is asked, where its values come from, and the jobs that simulate it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from preclin.core.analysis import Planning
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.options import Setting, settings
from preclin.core.result import Note
from preclin.planning.options import DEFAULT_POWER, PlanOptions
from preclin.planning.runner import ScenarioJob
from preclin.planning.sources import Source

LARGE = 4  # times the default experiment; beyond it a chunk holds fewer replicates


@dataclass(frozen=True)
class PlanRequest:
    """A scenario to plan for. A value that is not among the `sources` was left at its default."""

    planning: Planning
    scenario: Any
    options: PlanOptions
    sources: Mapping[str, Source] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()

    def source(self, name: str) -> Source:
        published = name in self.planning.from_paper
        usual = Source("paper", self.planning.paper) if published else Source("default")
        return self.sources.get(name, usual)

    def used(self) -> list[Setting]:
        """The scenario's fields that play a part, each with its value as its `default`."""
        planning, scenario = self.planning, self.scenario
        given = {name: value for name, value in vars(scenario).items() if value is not None}
        values, out = {**planning.implied(scenario), **given}, {*planning.idle(scenario)}
        if given.keys() & planning.effect:
            out |= {*planning.effect} - given.keys()
        each = (s for s in settings(type(scenario)) if s.name in values.keys() - out)
        on = (s for s in each if values[s.name] or values[s.name] != s.default)
        return [replace(s, default=values[s.name]) for s in on if s.name not in planning.unused]

    @property
    def bounds(self) -> tuple[Any, ...]:
        """The scenario with the least and the most variability that its pilot allows."""
        ends = {name: source.ends for name, source in self.sources.items() if source.ends}
        each = (dict(zip(ends, end, strict=True)) for end in zip(*ends.values(), strict=True))
        return tuple(replace(self.scenario, **values) for values in each)

    @property
    def methods(self) -> tuple[str, ...]:
        """The planned one first."""
        others = (m.name for m in self.planning.methods if self.options.all_methods or not m.slow)
        return tuple(dict.fromkeys([self.method, *others]))

    @property
    def method(self) -> str:
        """The method that the experiment is sized for."""
        published = self.options.published and self.planning.published
        return published or self.planning.chosen(self.scenario) or self.planning.methods[0].name

    @property
    def simple(self) -> tuple[str, ...]:
        return tuple(name for name in self.planning.simple if name != self.method)

    @property
    def by_precision(self) -> bool:
        return self.planning.without_effect is None

    @property
    def replicates(self) -> int:
        return self.options.replicates or self.planning.replicates

    @property
    def target(self) -> float:
        return self.options.power or DEFAULT_POWER

    @property
    def size(self) -> int:
        return int(getattr(self.scenario, self.planning.size))

    def sized(self, size: float, scenario: Any = None) -> Any:
        return replace(scenario or self.scenario, **{self.planning.size: int(size)})

    def total(self, size: float) -> int:
        return self.planning.total(self.sized(size))

    def sizes(self) -> Array:
        """The sizes to search among: the analysis's range, stretched to reach the scenario's."""
        usual, possible = self.planning.sizes, []
        for size in range(usual.start, max(usual.stop, self.size + 1), usual.step):
            with suppress(InputError):
                self.sized(size)
                possible.append(size)
        return np.array(possible or [self.size])

    def job(
        self, scenario: Any, methods: Sequence[str], replicates: int, *stream: int
    ) -> ScenarioJob:
        planning = self.planning
        room = LARGE * planning.total(type(scenario)()) / planning.total(scenario)
        batch = max(int(planning.batch * min(room, 1)), 1)
        return ScenarioJob(scenario, tuple(methods), replicates, batch, stream)

    def brief_job(
        self, scenario: Any, methods: Sequence[str], replicates: int, *stream: int
    ) -> ScenarioJob:
        """A job of which only the tests are needed, if designs are judged by power."""
        return replace(self.job(scenario, methods, replicates, *stream), assess=self.planning.test)
