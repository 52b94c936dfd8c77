"""What a plan is asked, where its values come from, and the jobs that simulate it."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from preclin.core.analysis import Planning
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.options import build, changed
from preclin.core.result import Note
from preclin.planning.options import DEFAULT_POWER, PlanOptions
from preclin.planning.runner import ScenarioJob
from preclin.presentation.wording import listed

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


def without_pilot(request: PlanRequest) -> PlanRequest:
    paper = request.planning.paper
    if changed(request.scenario):
        return replace(request, source=f"Values that were not specified follow {paper}.")
    text = (
        "This is the paper's scenario, which may be unlike your experiment. Give your design and "
        f"effect as options or with {mention('scenario')}, and your variability with "
        f"{mention('pilot')}."
    )
    note = Note("warning", "paper_scenario", text)
    return replace(request, source=f"The scenario follows {paper}.", notes=(note,))


def with_pilot(request: PlanRequest, stated: Collection[str], fitted: Sequence[Any]) -> PlanRequest:
    """The request with what `Planning.from_pilot` fitted, except where the user stated a value."""
    before, typical = asdict(request.scenario), asdict(fitted[0])
    found = [name for name in before if any(getattr(s, name) != before[name] for s in fitted)]
    taken = [name for name in found if name not in stated]
    kept = {name: before[name] for name in found if name in stated}
    if kept and not taken:
        raise InputError(
            f"The pilot would change nothing, as {listed(map(mention, kept))} are given too. "
            f"Remove those from the options or the scenario file, or leave out {mention('pilot')}."
        )
    try:
        scenario = build(type(request.scenario), typical | kept)
        bounds = tuple(replace(bound, **kept) for bound in fitted[1:])
    except InputError as error:
        raise InputError(f"With the values from the pilot: {error.message}") from error
    notes = [Note("info", "from_pilot", f"From the pilot: {listed(map(mention, taken), 30)}.")]
    if kept:
        text = f"Your own {listed(map(mention, kept), 30)} took the place of the pilot's."
        notes.append(Note("warning", "pilot_overridden", text))
    if len(set(bounds)) == 1:
        bounds = ()
    source = "The variability was estimated" if bounds else "Some values were taken"
    source += " from a pilot study."
    return replace(request, scenario=scenario, bounds=bounds, source=source, notes=tuple(notes))
