"""The way from files to a `Dataset`: sheets, tables, records."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from preclin.core.arrays import Array
from preclin.core.dataset import Dataset, Outline, ReadError
from preclin.core.errors import InputError
from preclin.core.result import Note
from preclin.core.vocabulary import ReadOptions, Vocabulary
from preclin.presentation.wording import listed
from preclin.readers import names, plates
from preclin.readers.assembly import assemble
from preclin.readers.cells import (
    MISSING,
    NOT_AVAILABLE,
    NUMBER,
    decimal_marks,
    distinct,
    each,
    kind_of,
    to_number,
)
from preclin.readers.containers import File, open_file
from preclin.readers.describe import describe
from preclin.readers.layouts import LONG
from preclin.readers.records import OTHER, Records
from preclin.readers.sheet import Sheet
from preclin.readers.survey import Survey, check, outline, stands_in, survey
from preclin.readers.tables import Request, Table, find_tables
from preclin.readers.titles import measure_of


def read_dataset(
    source: Any, vocabularies: tuple[Vocabulary, ...], options: ReadOptions
) -> Dataset:
    """Read a path, a list of paths or a DataFrame as the vocabulary that it fits best.

    Raises
    ------
    ReadError
        With every problem that was found, by cell.
    """
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise InputError("There is no file to read. Give at least one.")
    files = [open_file(one) for one in sources]
    shown = Outline(sheets=tuple(s.title for file in files for s in file.sheets if s.title))
    try:
        found = survey(_chosen_sheets(files, options), vocabularies, options)
        shown = outline(found, shown.sheets)
        return _dataset(found, files, options, shown)
    except InputError as error:
        raise ReadError(error.message, shown) from None


def _chosen_sheets(files: Sequence[File], options: ReadOptions) -> list[Sheet]:
    sheets = [sheet for file in files for sheet in file.sheets]
    titles = [sheet.title for sheet in sheets if sheet.title]
    wanted = {name.strip().casefold() for name in options.sheet}
    for name in options.sheet:
        if name.strip().casefold() not in {title.strip().casefold() for title in titles}:
            choices = (
                f"The sheets are {listed(map(repr, titles), 30)}." if titles else "Leave it out."
            )
            raise InputError(f"--sheet: there is no sheet named {name!r}. {choices}")
    if wanted:
        return [sheet for sheet in sheets if sheet.title.strip().casefold() in {"", *wanted}]
    return [sheet for sheet in sheets if not sheet.hidden] or sheets


def _dataset(found: Survey, files: list[File], options: ReadOptions, shown: Outline) -> Dataset:
    vocabulary = found.vocabulary
    by_weight = stands_in(vocabulary, options)
    if by_weight and not any("body_weight" in table.roles for table in found.used):
        raise InputError(
            f"--value {options.value}: {files[0].name} has no body weights. Name their column "
            "body_weight or their sheet 'Body weight', or use --column 'body_weight=HEADER'."
        )
    if not (by_weight and found.weights and not found.readings):
        check(found, options)
    extra = [open_file(path) for path in (options.fates, options.plate_map) if path is not None]
    named = [table for file in extra for table in _named_tables(file, vocabulary, options)]
    records, findings = assemble(found, named, options, by_weight)
    units = _units(records, vocabulary, findings.formula, by_weight)
    measure = _measure(records.tables[0], vocabulary, options, by_weight)
    with_unit = measure + (f" in {units[vocabulary.value]}" if vocabulary.value in units else "")
    findings = replace(findings, formula="") if by_weight else findings
    digests = "".join(file.sha256 for file in (*files, *extra))
    several = len(files) + len(extra) > 1
    return Dataset(
        columns={
            role.name: records[role.name] for role in vocabulary.roles if role.name in records
        },
        place=records.place,
        name=", ".join(file.name for file in files),
        sha256=hashlib.sha256(digests.encode()).hexdigest() if several else digests,
        units=units,
        measure=measure,
        start_day=options.start_day,
        understood=describe(found, records, findings, options, with_unit),
        notes=(*_table_notes(found, records.tables), *_visits(records, options), *findings.notes),
        others={n[1:]: _other(c) for n, c in records.values.items() if n.startswith(OTHER)},
        outline=shown,
    )


def _named_tables(file: File, vocabulary: Vocabulary, options: ReadOptions) -> list[Table]:
    """The tables of --fates or --plate-map."""
    if options.fates is not None and "fate" not in vocabulary:
        raise InputError("--fates has no use with this kind of table. Leave it out.")
    if options.plate_map is not None and "well" not in vocabulary:
        raise InputError("--plate-map has no use with this kind of table. Leave it out.")
    flag, needed = ("--fates", ["animal", "fate"]) if options.fates else ("--plate-map", ["well"])
    request = Request(vocabulary, {}, LONG, by_file_name=True)
    sheets = [plates.as_list(sheet) if "well" in needed else sheet for sheet in file.sheets]
    tables = [table for sheet in sheets for table in find_tables(sheet, request)]
    tables = [table for table in tables if set(needed) <= table.roles.keys()]
    if not tables:
        raise InputError(
            f"{flag}: {file.name} needs columns named {listed(needed)}. Add or rename them."
        )
    return tables


def _units(
    records: Records, vocabulary: Vocabulary, formula: str, by_weight: bool
) -> dict[str, str]:
    units = {}
    for role in (role.name for role in names.all_roles(vocabulary) if role.kind == "number"):
        found = {
            unit: table
            for table in records.tables
            if role in table.roles and (unit := _unit(table, role, vocabulary))
        }
        if len(found) > 1:
            places = listed(f"{unit} in {table.block.name}" for unit, table in found.items())
            raise InputError(
                f"The {role.replace('_', ' ')} has different units: {places}. Use one."
            )
        units[role] = next(iter(found), "")
    if formula:
        sides = {units[side] for side in ("length", "width")} - {""}
        if len(sides) > 1:
            raise InputError("Length and width have different units. Give both in mm.")
        units["volume"] = next(iter(sides), "mm") + "³"
    if by_weight:
        units["volume"] = units.get("body_weight", "")
    return {role: unit for role, unit in units.items() if unit and role in vocabulary}


def _unit(table: Table, role: str, vocabulary: Vocabulary) -> str:
    own = names.unit(table.roles[role].header)
    titled = measure_of(table.caption, vocabulary) == role and names.unit(table.caption)
    # A title may also hold a dose, as in "Tumour volume, 10 mg/kg".
    return own or (titled if titled and titled in ("mm³", "cm³", "mm²", "mm", "cm", "g") else "")


def _measure(main: Table, vocabulary: Vocabulary, options: ReadOptions, by_weight: bool) -> str:
    if by_weight:
        return "body weight"
    column = main.roles.get(vocabulary.value)
    said = column.header or main.caption if column else ""
    if not vocabulary.follows_tumours:
        return (options.value or vocabulary.value).replace("_", " ")
    if options.value and not {"volume", "vol", "tv", "tumvol"} & set(names.words(options.value)):
        return options.value.replace("_", " ")
    if "area" in names.words(said):
        return "tumour area"
    return "luminescence" if names.LIGHT.intersection(names.words(said)) else "tumour volume"


def _table_notes(found: Survey, used: Sequence[Table]) -> Iterator[Note]:
    for sheet in dict.fromkeys(table.sheet for table in used):
        yield from sheet.notes
    for text in dict.fromkeys(text for table in used for text in table.choice.warnings):
        yield Note("warning", "column_chosen", text)
    if used[0].derived:
        text = (
            f"The title {used[0].caption!r} suggests worked-out values. They are read as they are."
        )
        yield Note("warning", "derived_values", text)
    for table in found.tables:
        kind = table.block.kind(table.block.body)
        beside = any(table.sheet is other.sheet for other in used)
        if beside and table not in used and not table.derived and (kind == NUMBER).sum() > 5:
            text = f"{table.block.name}: these rows were not understood, and are left out."
            yield Note("warning", "rows_passed_over", text)


def _visits(records: Records, options: ReadOptions) -> Iterator[Note]:
    """Times that rise by one, and that nothing calls days, may only number the visits."""
    column = records.tables[0].roles.get("day")
    if column is None or "volume" not in records or options.time_unit:
        return
    days = np.unique(records["day"])
    said = names.time_unit(f"{column.header} {column.text[-1]}")
    if not said and len(days) > 2 and days[0] in (0, 1) and (np.diff(days) == 1).all():
        text = (
            f"The times {days[0]:g} to {days[-1]:g} have no unit, and are read as days. If they are "
            "weeks, give --time-unit weeks; if they number the visits, write the days instead."
        )
        yield Note("warning", "times_without_unit", text)


def _other(text: Array) -> Array:
    """A column without a role, as numbers if that is all it holds."""
    values = distinct(text)
    kinds = set(map(kind_of, values))
    if NUMBER not in kinds or not kinds <= {NUMBER, MISSING}:
        return each(lambda value: "" if value in NOT_AVAILABLE else value, text)
    mark = "," if decimal_marks(values) == {","} else "."
    return each(lambda value: to_number(value, mark), text, np.float64)
