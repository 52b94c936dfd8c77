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
from preclin.core.result import Result
from preclin.core.vocabulary import ReadOptions
from preclin.planning.checkpoint import Checkpoint, resumable
from preclin.planning.cluster import cluster
from preclin.planning.explain import explain
from preclin.planning.options import PlanOptions
from preclin.planning.processes import processes
from preclin.planning.request import PlanRequest, with_pilot, without_pilot
from preclin.planning.runner import Runner
from preclin.planning.scenarios import read_scenario, scenario_text
from preclin.planning.simulations import estimate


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


def _stated(entry: Entry, given: Mapping[str, Any]) -> dict[str, Any]:
    """What the user states, but for the pilot. Flags win over a scenario file."""
    file = build(PlanOptions, {"scenario": given.get("scenario")}).scenario
    stored = read_scenario(file, entry.name, entry.scenario) if file else {}
    effect = set(entry.planning.effect)
    if given.keys() & effect:
        stored = {name: value for name, value in stored.items() if name not in effect}
    return {**stored, **given, "pilot": None}


def _request(entry: Entry, stated: Mapping[str, Any], pilot: Dataset | None) -> PlanRequest:
    """A pilot, or else the paper, gives what is not stated."""
    planning, options = entry.planning, build(PlanOptions, stated)
    if options.power is not None and planning.without_effect is None:
        raise InputError(f"This plan is judged by precision. Leave out {mention('power')}.")
    if options.published and planning.published is None:
        raise InputError(f"This plan has no published method. Leave out {mention('published')}.")
    request = PlanRequest(planning, build(entry.scenario, stated), options)
    if pilot is None:
        return without_pilot(request)
    if options.control is not None:
        reject_unknown({"control": options.control}, entry.options)
    fitting = build(entry.options, {"control": options.control, "seed": options.seed})
    request = with_pilot(request, stated, planning.from_pilot(pilot, request.scenario, fitting))
    return replace(request, notes=(*request.notes, *pilot.notes))


def _settled(request: PlanRequest) -> dict[str, Any]:
    """The options that the answer depends on. Where it runs is not one of them."""
    power = None if request.by_precision else request.target
    chosen = {"power": power, "replicates": request.replicates}
    return {**chosen, "published": bool(request.options.published), "seed": request.options.seed}


def _provenance(entry: Entry, request: PlanRequest, pilot: Dataset | None) -> dict[str, Any]:
    # A power that nobody asked for stays unsaid: one that is asked for is refused if out of reach.
    options = replace(request.options, replicates=request.replicates)
    found = provenance(pilot, asdict(request.scenario) | _settled(request))
    text = scenario_text(request.scenario, options, entry.name)
    return {**found, "planned": entry.name, "scenario_toml": text}
