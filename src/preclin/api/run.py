"""Reading, analysing and simulating, for any analysis in the catalog."""

import dataclasses
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from preclin import __version__
from preclin.api.arms import Arms
from preclin.api.catalog import CATALOG, Entry, find
from preclin.api.settings import ADDED_TO, SettingsFile, settings_text
from preclin.api.study import Study
from preclin.core.arrays import Array
from preclin.core.dataset import Dataset, Selection
from preclin.core.display import ArmsDisplay, Display
from preclin.core.errors import InputError
from preclin.core.files import HeldFile
from preclin.core.options import SimulationOptions, build, changed, reject_unknown
from preclin.core.result import Result
from preclin.core.vocabulary import ReadOptions, Vocabulary
from preclin.presentation.wording import paragraph
from preclin.readers import read_dataset, snapshot
from preclin.readers.columns.selection import with_written_arms
from preclin.readers.markers import with_markers
from preclin.tumours.arms import plain_name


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
    is_read = isinstance(source, Study)
    reading = build(ReadOptions, {**changed(source.reading), **flags} if is_read else flags)
    if names := tuple(build(ArmsDisplay, flags).names):
        rules: dict[str, Any] = {
            name: tuple(with_written_arms(rule, names) for rule in getattr(reading, name))
            for name in ("only", "exclude")
        }
        reading = dataclasses.replace(reading, **rules)
    if is_read and (reading, vocabularies) == (source.reading, source.vocabularies):
        return source
    held = source.source if is_read else snapshot(source)
    files = {name: snapshot(path) for name, path in vars(reading).items() if isinstance(path, Path)}
    reading = dataclasses.replace(reading, **files)
    dataset = read_dataset(held, vocabularies, reading, _vocabularies_by_analysis)
    return Study(dataset, held, vocabularies, reading)


def _vocabularies_by_analysis() -> dict[str, tuple[Vocabulary, ...]]:
    return {entry.name: entry.vocabularies for entry in CATALOG}


def analyse(entry: Entry, source: Any, flags: Mapping[str, Any]) -> Result:
    """The result, whose mentions of options are left for the interface to word."""
    reject_unknown(flags, entry.options, entry.display, ReadOptions)
    data = _folder_of(source)
    if (file := build(Display, flags).settings) is None:
        return _analyse(entry, source, flags, data)[0]
    flags = {name: value for name, value in flags.items() if value is not None}
    given = SettingsFile.read(file, entry)
    read_with = changed(source.reading) if isinstance(source, Study) else {}
    held = {n: v for n, v in read_with.items() if isinstance(v, HeldFile) or n in ADDED_TO}
    joined = given.under({**held, **flags}, data)
    try:
        result, stored = _analyse(entry, source, joined, data)
    except InputError as error:
        raise InputError(given.with_lines(error.message, flags)) from None
    texts = {**result.own_settings, "given": given.text, "revised": given.revised(stored, flags)}
    return dataclasses.replace(result, own_settings=texts)


def _analyse(
    entry: Entry, source: Any, flags: Mapping[str, Any], data: Path | None
) -> tuple[Result, dict[str, Any]]:
    """The result, and the options that its settings file has."""
    options, display = build(entry.options, flags), build(entry.display, flags)
    study = read_study(source, entry.vocabularies, flags)
    analysis, arms = entry.analysis, Arms.of(entry, study.dataset, options, display)
    dataset = arms.put_into(study.dataset)
    if markers := getattr(options, "markers", None):
        dataset = with_markers(dataset, markers)
    prepared = analysis.prepare(dataset, options)
    result = analysis.explain(prepared, analysis.estimate(prepared, options), options)
    shown = {name: value for name, value in {**vars(display), **arms.chosen}.items() if value}
    shown.pop("settings", None)
    stored = {**shown, **changed(options), **changed(study.reading)}
    files = {name: file for name, file in stored.items() if hasattr(file, "read_bytes")}
    files |= {name: flags[name] for name in files if isinstance(flags.get(name), str | PathLike)}
    # A report is sent to others, who need not see the sender's folders.
    sent = stored | {name: _file_name(file, None) for name, file in files.items()}
    stored |= {name: _file_name(file, data) for name, file in files.items()}
    recorded = provenance(dataset, {**vars(options), **sent})
    result = dataclasses.replace(
        result.on_scale(stored.get("scale")),
        methods=paragraph(result.methods, *_selection_in_words(dataset)),
        notes=(*result.notes, *dataset.notes),
        provenance=recorded | {"settings_toml": settings_text(entry, sent, arms.known)},
        own_settings={"new": settings_text(entry, stored, arms.known)},
    )
    return result, stored


def _folder_of(source: Any) -> Path | None:
    first = source[0] if isinstance(source, list | tuple) and source else source
    return Path(first).parent if isinstance(first, str | PathLike) else None


def _file_name(file: Any, data: Path | None) -> str:
    """Its path from the data's folder, if it lies in or below that; else its name alone."""
    if not isinstance(file, str | PathLike):
        return file.name
    if data and data.resolve() in Path(file).resolve().parents:
        return Path(file).resolve().relative_to(data.resolve()).as_posix()
    return Path(file).name


def _selection_in_words(dataset: Dataset) -> Iterator[str]:
    shown = {plain_name(arm): name for name, arm in dataset.written.items()}

    def said(rule: Selection) -> str:
        values = dict(rule.values)
        if "group" in values:
            values["group"] = shown.get(plain_name(values["group"]), values["group"])
        rows = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in values.items())
        return rows if rule.kept else f"{rows} ({rule.reason.rstrip('.') or 'no reason recorded'})"

    for kept, opening in ((True, "The data were limited to"), (False, "Excluded:")):
        if rules := [said(rule) for rule in dataset.selected if rule.kept == kept]:
            yield f"{opening} {'; '.join(rules)}."


def provenance(dataset: Dataset | None, options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "version": __version__,
        "input": dataset.name if dataset else "",
        "input_sha256": dataset.sha256 if dataset else "",
        "understood": dict(dataset.understood) if dataset else {},
        "options": options,
        "seed": options.get("seed"),
    }


def simulate_columns(entry: Entry, flags: Mapping[str, Any]) -> Mapping[str, Array]:
    """One simulated experiment, under the standard column names."""
    reject_unknown(flags, entry.scenario, SimulationOptions)
    rng = np.random.default_rng(build(SimulationOptions, flags).seed)
    return entry.analysis.tabulate(entry.analysis.simulate(build(entry.scenario, flags), rng, 1))
