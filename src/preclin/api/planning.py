"""Planning an experiment, for any analysis in the catalog."""

import dataclasses
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

from preclin import __version__
from preclin.api.catalog import Entry, find
from preclin.api.result import Result
from preclin.api.run import read_study
from preclin.core import result as core
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.mentions import in_python, mention
from preclin.core.options import build, reject_unknown, settings
from preclin.core.vocabulary import ReadOptions
from preclin.planning.checkpoint import Checkpoint, kept
from preclin.planning.cluster import cluster
from preclin.planning.explain import explain
from preclin.planning.options import PlanOptions
from preclin.planning.processes import processes
from preclin.planning.question import Question
from preclin.planning.runner import Runner
from preclin.planning.scenarios import read_scenario, scenario_text
from preclin.planning.simulations import answer
from preclin.planning.sources import with_pilot, without_pilot


def plan(analysis: str, **flags: Any) -> Result:
    """Power, false positives and the number of animals, by simulating the experiment.

    The keywords are the flags of `preclin plan ANALYSIS`, for example
    `plan("growth", tgi=40, power=0.9, pilot="earlier.xlsx")`. `pilot` may also be a DataFrame or a
    `Study`. Without keywords, the scenario is the source paper's.
    """
    with planned(find(analysis), flags) as result:
        return Result(result.worded(in_python))


@contextmanager
def planned(entry: Entry, flags: Mapping[str, Any]) -> Iterator[core.Result]:
    """The plan. Its simulations are kept until the block ends well, so a failed save loses none."""
    reject_unknown(flags, entry.scenario, PlanOptions, ReadOptions)
    given = {name: value for name, value in flags.items() if value is not None}
    options = build(PlanOptions, {k: v for k, v in given.items() if k != "pilot"})
    pilot = _read_pilot(entry, given)
    question = _question(entry, options, given, pilot)
    identity = (entry.name, question.scenario, question.bounds, *_settled(question).values())
    address = options.scheduler
    with kept(*identity) if options.resume else nullcontext(Checkpoint()) as checkpoint:
        with processes(options.workers) if address is None else cluster(address) as executor:
            runner = Runner(question.planning.assess, options.seed, executor, checkpoint)
            result = explain(answer(question, runner), entry.title)
        provenance = _provenance(entry, question, pilot)
        yield dataclasses.replace(result, provenance=provenance)


def _read_pilot(entry: Entry, given: Mapping[str, Any]) -> Dataset | None:
    if "pilot" in given:
        return read_study(given["pilot"], entry.vocabularies, given).dataset
    for setting in (*settings(ReadOptions), *settings(PlanOptions)):
        about_pilot = setting.name == "control" or hasattr(ReadOptions, setting.name)
        if about_pilot and setting.parse(given.get(setting.name)) != setting.default:
            raise InputError(
                f"{mention(setting.name)} says how to read a pilot. Give {mention('pilot')} too."
            )
    return None


def _question(
    entry: Entry, options: PlanOptions, given: Mapping[str, Any], pilot: Dataset | None
) -> Question:
    """Flags win over a scenario file. A pilot, or else the paper, gives what neither states."""
    planning = entry.planning
    if options.power is not None and planning.without_effect is None:
        raise InputError(f"This plan is judged by precision. Leave out {mention('power')}.")
    if options.published and planning.published is None:
        raise InputError(f"This plan has no published method. Leave out {mention('published')}.")
    own = {s.name: given[s.name] for s in settings(entry.scenario) if s.name in given}
    stored = read_scenario(options.scenario, entry.name, entry.scenario) if options.scenario else {}
    if own.keys() & set(planning.effect):
        stored = {name: value for name, value in stored.items() if name not in planning.effect}
    stated = stored | own
    scenario = build(entry.scenario, stated)
    if pilot is None:
        return without_pilot(planning, scenario, options)
    if options.control is not None:
        reject_unknown({"control": options.control}, entry.options)
    fitting = build(entry.options, {"control": options.control, "seed": options.seed})
    fitted = planning.from_pilot(pilot, scenario, fitting)
    question = with_pilot(Question(planning, scenario, options), stated, fitted)
    return dataclasses.replace(question, notes=(*question.notes, *pilot.notes))


def _settled(question: Question) -> dict[str, Any]:
    """The options that the answer depends on. Where it runs is not one of them."""
    power = None if question.by_precision else question.target
    chosen = {"power": power, "replicates": question.replicates}
    return {**chosen, "published": question.options.published, "seed": question.options.seed}


def _provenance(entry: Entry, question: Question, pilot: Dataset | None) -> dict[str, Any]:
    return {
        "version": __version__,
        "planned": entry.name,
        "input": pilot.name if pilot else "",
        "input_sha256": pilot.sha256 if pilot else "",
        "understood": dict(pilot.understood) if pilot else {},
        "options": {**dataclasses.asdict(question.scenario), **_settled(question)},
        "seed": question.options.seed,
        "scenario_toml": scenario_text(question.scenario, entry.name),
    }
