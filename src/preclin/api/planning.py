"""Planning an experiment, for any analysis in the catalog."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, replace
from typing import Any

from preclin.api.catalog import Entry
from preclin.api.run import provenance, read_study
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.options import build, changed, reject_unknown
from preclin.core.result import Note, Result
from preclin.core.vocabulary import ReadOptions
from preclin.planning.checkpoint import Checkpoint, resumable
from preclin.planning.cluster import cluster
from preclin.planning.explain import explain
from preclin.planning.options import PlanOptions
from preclin.planning.processes import processes
from preclin.planning.request import PlanRequest
from preclin.planning.runner import Runner
from preclin.planning.scenarios import read_scenario, scenario_text
from preclin.planning.simulations import estimate
from preclin.planning.sources import USER, Stated, differ, from_pilot
from preclin.presentation.wording import listed


@contextmanager
def planned(entry: Entry, flags: Mapping[str, Any]) -> Iterator[Result]:
    """The plan. Its simulations are kept until the block ends well, so a failed save loses none."""
    reject_unknown(flags, entry.scenario, PlanOptions, ReadOptions)
    given = {name: value for name, value in flags.items() if value is not None}
    pilot = _read_pilot(entry, given)
    request = _request(entry, _stated(entry, given), pilot)
    options = request.options
    identity = (entry.name, request.scenario, request.bounds, *_settled(request).values())
    address = options.scheduler
    with resumable(*identity) if options.resume else nullcontext(Checkpoint()) as checkpoint:
        with processes(options.workers) if address is None else cluster(address) as executor:
            runner = Runner(request.planning.assess, options.seed, executor, checkpoint)
            result = explain(estimate(request, runner), entry.title)
        yield replace(result, provenance=_provenance(entry, request, pilot))


def _read_pilot(entry: Entry, given: Mapping[str, Any]) -> Dataset | None:
    if "pilot" in given:
        return read_study(given["pilot"], entry.vocabularies, given).dataset
    if idle := [*changed(build(ReadOptions, given)), *given.keys() & {"control"}]:
        raise InputError(
            f"{mention(idle[0])} says how to read a pilot. Give {mention('pilot')} too."
        )
    return None


def _stated(entry: Entry, given: Mapping[str, Any]) -> Stated:
    """All but the pilot. Flags win over a scenario file."""
    file = build(PlanOptions, {"scenario": given.get("scenario")}).scenario
    stored = read_scenario(file, entry.name, entry.scenario) if file else Stated()
    if given.keys() & (effect := entry.planning.effect):
        stored = stored.plus(Stated(dict.fromkeys(effect)))
    return stored.plus(Stated({**given, "pilot": None}))


def _request(entry: Entry, stated: Stated, pilot: Dataset | None) -> PlanRequest:
    """A pilot wins over every value but the user's own."""
    planning, options = entry.planning, build(PlanOptions, stated.values)
    if options.power is not None and planning.without_effect is None:
        raise InputError(f"This plan is judged by precision. Leave out {mention('power')}.")
    if options.published and planning.published is None:
        raise InputError(f"This plan has no published method. Leave out {mention('published')}.")
    notes: tuple[Note, ...] = ()
    if pilot is not None:
        stated, notes = _with_pilot(entry, stated, options, pilot)
    scenario = build(entry.scenario, stated.values)
    if options.published and (test := planning.chosen(scenario)):
        raise InputError(f"The paper has no {test} test. Leave out {mention('published')}.")
    named = (name for name in vars(scenario) if stated.values.get(name) is not None)
    sources = {name: stated.sources.get(name, USER) for name in named}
    return PlanRequest(planning, scenario, options, sources, notes)


def _with_pilot(
    entry: Entry, stated: Stated, options: PlanOptions, pilot: Dataset
) -> tuple[Stated, tuple[Note, ...]]:
    if options.control is not None:
        reject_unknown({"control": options.control}, entry.options)
    fitting = build(entry.options, {"control": options.control, "seed": options.seed})
    before, notes = build(entry.scenario, stated.values), tuple(pilot.notes)
    fitted = entry.planning.from_pilot(pilot, before, fitting, stated.own)
    if kept := [n for n in vars(before) if n in stated.own and differ(n, before, *fitted)]:
        text = f"Your own {listed(map(mention, kept), 30)} took the place of the pilot's."
        notes = (Note("warning", "pilot_overridden", text), *notes)
    return stated.plus(from_pilot(pilot.name, before, fitted, stated.own)), notes


def _settled(request: PlanRequest) -> dict[str, Any]:
    """The options that the answer depends on. Where it runs is not one of them."""
    power = None if request.by_precision else request.target
    chosen = {"power": power, "replicates": request.replicates}
    chosen |= {name: bool(getattr(request.options, name)) for name in ("published", "all_methods")}
    return {**chosen, "seed": request.options.seed}


def _provenance(entry: Entry, request: PlanRequest, pilot: Dataset | None) -> dict[str, Any]:
    # A power that nobody asked for stays unsaid: one that is asked for is refused if out of reach.
    options = replace(request.options, replicates=request.replicates)
    found = provenance(pilot, asdict(request.scenario) | _settled(request))
    sources = {name: request.source(name) for name in vars(request.scenario)}
    text = scenario_text(request.scenario, options, entry.name, sources)
    return {**found, "planned": entry.name, "scenario_toml": text}
