"""What a plan is asked, and the jobs that simulate it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from preclin.core.analysis import Planning
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.result import Note
from preclin.planning.options import DEFAULT_POWER, PlanOptions
from preclin.planning.runner import ScenarioJob

LARGE = 4  # times the default experiment; beyond it a chunk holds fewer replicates


@dataclass(frozen=True)
class PlanRequest:
    """A scenario to plan for.

    `bounds` is the same scenario with the least and the most variability that a pilot allows, and
    `source` says in a sentence where the scenario came from, and `notes` say more.
    """

    planning: Planning
    scenario: Any
    options: PlanOptions
    bounds: tuple[Any, ...] = ()
    source: str = ""
    notes: tuple[Note, ...] = ()

    @property
    def methods(self) -> tuple[str, ...]:
        return tuple(method.name for method in self.planning.methods)

    @property
    def method(self) -> str:
        """The method that the experiment is sized for."""
        return (self.options.published and self.planning.published) or self.methods[0]

    @property
    def customary(self) -> str | None:
        return None if self.planning.customary == self.method else self.planning.customary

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
