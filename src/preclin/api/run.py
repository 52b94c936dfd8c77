"""Reading, analysing and simulating, for any analysis in the catalog."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from preclin import __version__
from preclin.api.catalog import CATALOG, Entry, find
from preclin.api.study import Study
from preclin.core.arrays import Array
from preclin.core.dataset import Dataset
from preclin.core.options import SimulationOptions, build, changed, reject_unknown
from preclin.core.result import Result
from preclin.core.vocabulary import ReadOptions, Vocabulary
from preclin.readers import read_dataset, snapshot


def read_any(source: Any, analysis: str | None, flags: Mapping[str, Any]) -> Study:
    """As the named analysis would read it, or else as whichever its columns suit."""
    reject_unknown(flags, ReadOptions)
    entries = CATALOG if analysis is None else (find(analysis),)
    vocabularies = tuple(dict.fromkeys(v for entry in entries for v in entry.vocabularies))
    return read_study(source, vocabularies, flags)


def read_study(
    source: Any, vocabularies: tuple[Vocabulary, ...], flags: Mapping[str, Any]
) -> Study:
    """Read a source. A `Study` is read again, from its snapshot, if anything is asked anew."""
    if isinstance(source, Study):
        reading = build(ReadOptions, {**changed(source.reading), **flags})
        if (reading, vocabularies) == (source.reading, source.vocabularies):
            return source
        held = source.source
    else:
        reading, held = build(ReadOptions, flags), snapshot(source)
    files = {name: snapshot(path) for name, path in vars(reading).items() if isinstance(path, Path)}
    reading = dataclasses.replace(reading, **files)
    dataset = read_dataset(held, vocabularies, reading, _vocabularies_by_analysis)
    return Study(dataset, held, vocabularies, reading)


def _vocabularies_by_analysis() -> dict[str, tuple[Vocabulary, ...]]:
    return {entry.name: entry.vocabularies for entry in CATALOG}


def analyse(entry: Entry, source: Any, flags: Mapping[str, Any]) -> Result:
    """The result, whose mentions of options are left for the interface to word."""
    reject_unknown(flags, entry.options, ReadOptions)
    options = build(entry.options, flags)
    study = read_study(source, entry.vocabularies, flags)
    analysis, dataset = entry.analysis, study.dataset
    prepared = analysis.prepare(dataset, options)
    result = analysis.explain(prepared, analysis.estimate(prepared, options), options)
    chosen = {**dataclasses.asdict(options), **changed(study.reading)}
    # A report is sent to others, who need not see the sender's folders.
    chosen = {name: getattr(value, "name", value) for name, value in chosen.items()}
    notes = (*result.notes, *dataset.notes)
    return dataclasses.replace(result, notes=notes, provenance=provenance(dataset, chosen))


def provenance(dataset: Dataset | None, options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "version": __version__,
        "input": dataset.name if dataset else "",
        "input_sha256": dataset.sha256 if dataset else "",
        "understood": dict(dataset.understood) if dataset else {},
        "options": options,
        "seed": options["seed"],
    }


def simulate_columns(entry: Entry, flags: Mapping[str, Any]) -> Mapping[str, Array]:
    """One simulated experiment, under the standard column names."""
    reject_unknown(flags, entry.scenario, SimulationOptions)
    rng = np.random.default_rng(build(SimulationOptions, flags).seed)
    return entry.analysis.tabulate(entry.analysis.simulate(build(entry.scenario, flags), rng, 1))
