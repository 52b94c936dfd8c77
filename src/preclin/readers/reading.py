"""The way from files to a `Dataset`: sheets, tables, records."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from preclin.core.arrays import Array
from preclin.core.dataset import FLAG, Dataset, Outline, ReadError
from preclin.core.errors import InputError, refuse
from preclin.core.mentions import mention, mention_command
from preclin.core.result import Note
from preclin.core.vocabulary import ReadOptions, Vocabulary
from preclin.presentation.wording import listed
from preclin.readers.accounts import NOT_UNDERSTOOD
from preclin.readers.columns.draft import Draft, measure_name
from preclin.readers.columns.records import OTHER
from preclin.readers.columns.table import RawTable, ReadRequest, said_to_hold
from preclin.readers.contents import analysis_that_fits, best_draft, check_draft, outline
from preclin.readers.describe import days_from, describe, units_of
from preclin.readers.formats import File, open_file
from preclin.readers.formats.cells import MISSING, NOT_AVAILABLE, decimal_marks, kind_of, to_number
from preclin.readers.formats.sheet import Sheet, distinct, each
from preclin.readers.grids import cell_of, sheet_grids
from preclin.readers.layout.plates import wells_as_rows
from preclin.readers.rules import RECORD_RULES, find_tables
from preclin.readers.tumours.absent import absent_mice


def read_dataset(
    source: Any,
    vocabularies: tuple[Vocabulary, ...],
    options: ReadOptions,
    kinds: Callable[[], Mapping[str, tuple[Vocabulary, ...]]] = dict,
) -> Dataset:
    """Read a path, a list of paths or a DataFrame as the vocabulary that it fits best.

    `kinds()` gives each analysis's vocabularies. It is called only if the file fits none of
    `vocabularies`, to say what it looks like.

    Raises
    ------
    ReadError
        With every problem that was found, by cell.
    """
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise InputError("There is no file to read. Give at least one.")
    files = [open_file(one) for one in sources]
    sheets, draft = [sheet for file in files for sheet in file.sheets], None
    try:
        draft = best_draft(_chosen_sheets(sheets, options), vocabularies, options)
        draft.all_sheets = sheets
        check_draft(draft)
        extra = [open_file(path) for path in (options.fates, options.plate_map) if path is not None]
        draft.attached = [table for file in extra for table in _attached_tables(file, draft)]
        for rule in RECORD_RULES:
            rule(draft)
        refuse(draft.problems)
        return _dataset(draft, files, extra, _outline(sheets, draft))
    except InputError as error:
        text, other = error.message, analysis_that_fits(draft, kinds) if draft else ""
        if other:
            text = f"{files[0].name} looks like a file for {mention_command(other)}. {text}"
        raise ReadError(text, _outline(sheets, draft)) from None


def _outline(sheets: list[Sheet], draft: Draft | None) -> Outline:
    shown = list(dict.fromkeys([*sheets, *(t.sheet for t in (draft.attached if draft else ()))]))
    return replace(
        outline(draft) if draft else Outline(),
        sheets=tuple(sheet.title for sheet in sheets if sheet.title and not sheet.unread),
        grids=partial(sheet_grids, shown, draft),
        cell_of=partial(cell_of, shown),
    )


def _chosen_sheets(sheets: list[Sheet], options: ReadOptions) -> list[Sheet]:
    sheets = [sheet for sheet in sheets if not sheet.unread]
    for text in options.holds:
        if not any(said_to_hold(sheet, replace(options, holds=(text,))) for sheet in sheets):
            known = listed((repr(sheet.label) for sheet in sheets), 30)
            raise InputError(f"{mention('holds')}: {text!r} names no sheet. There are {known}.")
    sheets = [sheet for sheet in sheets if said_to_hold(sheet, options) != "nothing"]
    if not sheets:
        raise InputError(f"Every sheet is said to hold nothing. Change {mention('holds')}.")
    titles = [sheet.title for sheet in sheets if sheet.title]
    wanted = {name.strip().casefold() for name in options.sheet}
    for name in options.sheet:
        if name.strip().casefold() not in {title.strip().casefold() for title in titles}:
            choices = (
                f"The sheets are {listed(map(repr, titles), 30)}." if titles else "Leave it out."
            )
            raise InputError(f"{mention('sheet')}: there is no sheet named {name!r}. {choices}")
    if wanted:
        return [sheet for sheet in sheets if sheet.title.strip().casefold() in {"", *wanted}]
    return [sheet for sheet in sheets if not sheet.hidden or said_to_hold(sheet, options)] or sheets


def _dataset(draft: Draft, files: list[File], extra: list[File], shown: Outline) -> Dataset:
    records, roles = draft.records, [role.name for role in draft.vocabulary.roles]
    if draft.vocabulary.running:
        roles += ["date", *(name for name in records.values if name.startswith(FLAG))]
    units, measure = units_of(draft), measure_name(draft)
    digests = "".join(file.sha256 for file in (*files, *extra))
    return Dataset(
        columns={role: records[role] for role in roles if role in records},
        place=records.place,
        name=", ".join(file.name for file in files),
        sha256=hashlib.sha256(digests.encode()).hexdigest() if files[1:] or extra else digests,
        units=units,
        measure=measure,
        start_day=draft.options.start_day,
        days_from=days_from(draft),
        understood=describe(draft, measure, units.get(draft.vocabulary.value)),
        notes=(*_table_notes(draft), *draft.notes),
        others={header: _other(records[OTHER + header]) for header in records.others},
        outline=shown,
        arms_left_out=draft.arms_left_out,
        selected=tuple(draft.selected),
        absent=tuple(absent_mice(draft)) if draft.vocabulary.is_roll_call else (),
    )


def _attached_tables(file: File, draft: Draft) -> list[RawTable]:
    """The tables of the option `fates` or `plate_map`."""
    for name, role in (("fates", "fate"), ("plate_map", "well")):
        if getattr(draft.options, name) is not None and role not in draft.vocabulary:
            raise InputError(f"{mention(name)} has no use with this kind of table. Leave it out.")
    needed = ["animal", "fate"] if draft.options.fates else ["well"]
    options = replace(draft.options, value=None, column=(), layout="long")
    request = ReadRequest(draft.vocabulary, options, by_file_name=True)
    sheets = [wells_as_rows(sheet) if "well" in needed else sheet for sheet in file.sheets]
    tables = [t for s in sheets for t in find_tables(s, request) if set(needed) <= t.roles.keys()]
    if not tables:
        raise InputError(f"{file.name} needs columns named {listed(needed)}. Add or rename them.")
    return tables


def _table_notes(draft: Draft) -> Iterator[Note]:
    used = draft.used
    for sheet in dict.fromkeys(table.sheet for table in used):
        yield from sheet.notes
    for text in dict.fromkeys(text for table in used for text in table.warnings):
        yield Note("warning", "column_chosen", text)
    if used[0].derived:
        text = (
            f"The title {used[0].caption!r} suggests worked-out values. They are read as they are."
        )
        yield Note("warning", "derived_values", text)
    for table, reason in draft.passed_over.items():
        if reason == NOT_UNDERSTOOD and any(table.sheet is other.sheet for other in used):
            text = f"{table.shape.block.name}: these rows were not understood, and are left out."
            yield Note("warning", "rows_passed_over", text)


def _other(column: Array) -> Array:
    """A column without a role, as numbers if that is all it holds."""
    texts = distinct(column)
    mark = "," if "," in "".join(texts) and decimal_marks(texts) == {","} else "."
    numbers = each(lambda text: to_number(text, mark), column, np.float64)
    rest = distinct(column[np.isnan(numbers)])
    if len(rest) < len(texts) and all(kind_of(text) == MISSING for text in rest):
        return numbers
    return each(lambda text: "" if text in NOT_AVAILABLE else text, column)
