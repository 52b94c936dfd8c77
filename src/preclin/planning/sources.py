"""Where a scenario's values come from, and how the report says so."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from typing import Any

from preclin.core.analysis import Planning
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.options import build, changed
from preclin.core.result import Note
from preclin.planning.options import PlanOptions
from preclin.planning.request import PlanRequest
from preclin.presentation.wording import listed


def without_pilot(planning: Planning, scenario: Any, options: PlanOptions) -> PlanRequest:
    if changed(scenario):
        source = f"Values that were not specified follow {planning.paper}."
        return PlanRequest(planning, scenario, options, source=source)
    text = (
        "This is the paper's scenario, which may be unlike your experiment. Give your design and "
        f"effect as options or with {mention('scenario')}, and your variability with "
        f"{mention('pilot')}."
    )
    source, note = (
        f"The scenario follows {planning.paper}.",
        Note("warning", "paper_scenario", text),
    )
    return PlanRequest(planning, scenario, options, source=source, notes=(note,))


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
