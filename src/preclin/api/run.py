"""Reading, analysing and simulating, for any analysis in the catalog."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from preclin import __version__
from preclin.api.catalog import Entry
from preclin.api.study import Study
from preclin.core.arrays import Array
from preclin.core.options import CommonOptions, build, changed, reject_unknown
from preclin.core.result import Result
from preclin.core.vocabulary import ReadOptions, Vocabulary
from preclin.readers import read_dataset


def read_study(
    source: Any, vocabularies: tuple[Vocabulary, ...], flags: Mapping[str, Any]
) -> Study:
    """Read a source, or read a `Study` again if these flags or vocabularies are new to it."""
    if isinstance(source, Study):
        reading = build(ReadOptions, {**changed(source.reading), **flags})
        if (reading, vocabularies) == (source.reading, source.vocabularies):
            return source
        source = source.source
    else:
        reading = build(ReadOptions, flags)
    return Study(read_dataset(source, vocabularies, reading), source, vocabularies, reading)


def analyse(entry: Entry, source: Any, flags: Mapping[str, Any]) -> Result:
    """The result, whose mentions of options are left for the interface to word."""
    reject_unknown(flags, entry.options, ReadOptions)
    options = build(entry.options, flags)
    study = read_study(source, entry.vocabularies, flags)
    analysis, dataset = entry.analysis, study.dataset
    prepared = analysis.prepare(dataset, options)
    result = analysis.explain(prepared, analysis.estimate(prepared, options), options)
    chosen = {**dataclasses.asdict(options), **changed(study.reading)}
    provenance = {
        "version": __version__,
        "input": dataset.name,
        "input_sha256": dataset.sha256,
        "understood": dict(dataset.understood),
        # A report is sent to others, who need not see the sender's folders.
        "options": {k: getattr(v, "name", v) for k, v in chosen.items()},
        "seed": options.seed,
    }
    notes = (*result.notes, *dataset.notes)
    return dataclasses.replace(result, notes=notes, provenance=provenance)


def simulate_columns(entry: Entry, flags: Mapping[str, Any]) -> Mapping[str, Array]:
    """One simulated experiment, under the standard column names."""
    reject_unknown({k: v for k, v in flags.items() if k != "seed"}, entry.scenario)
    rng = np.random.default_rng(build(CommonOptions, flags).seed)
    return entry.analysis.tabulate(entry.analysis.simulate(build(entry.scenario, flags), rng, 1))
