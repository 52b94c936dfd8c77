"""A table of the models' features, with a row or a column for each model."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from preclin.core.arrays import Array
from preclin.core.dataset import Dataset, Markers
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.presentation.wording import listed
from preclin.readers.formats import open_file
from preclin.readers.formats.cells import UNMEASURED, WORD, decimal_marks, kind_of, to_number
from preclin.readers.formats.sheet import Remembered, Sheet, distinct, each

SEARCHED, REACH = 12, 3000  # the first rows and columns, and how far along each, for models' names
NO, YES = "no", "yes"
_NO = re.compile(
    r"0|n|no|none|false|wt|wild[ _-]?type|neg(ative)?|absent|normal|neutral|diploid"
    r"|(no|not|non|un)[ _-]?(mut|amp|del|alter|detect).*"
)
_YES = re.compile(r"[1yx+]|yes|true|mt|pos(itive)?|present|altered")
_VARIANT = re.compile(
    r"\b([pc]\.\S|[A-Z]([a-z]{2})?\d+([A-Z*?=_]|fs|del|dup|ins))"
    r"|(?i:mut|missense|nonsense|frame[ _]?shift|in[ _]?frame|splice|truncat|fusion|exon)"
)
_UNKNOWN = re.compile(r"unk(nown)?|n\.?t\.?|not (tested|sequenced|assessed)|fail(ed)?|pending|tbd")
_MODEL = re.compile(r"model|pdx|sample", re.I)
_NAME = re.compile(r"symbol|name|marker|feature|^genes?$", re.I)


class Row(NamedTuple):
    """`blank` is None unless the marker is a yes or a no."""

    name: str
    values: Array
    blank: Array | None


def with_markers(dataset: Dataset, source: Any) -> Dataset:
    models, file = distinct(dataset.text("model")), open_file(source)
    if len(models) < 2:
        raise InputError(
            f"{mention('markers')} compares PDX models, and {dataset.name} has no column that names "
            f"several. Give it with {mention('column', 'model=HEADER')}, or leave the markers out."
        )
    places = _places(models)
    sheets = [sheet for sheet in file.sheets if not (sheet.hidden or sheet.unread)]
    tables = [table for sheet in sheets if (table := _table(sheet, places))]
    if not tables:
        raise InputError(
            f"{file.name} has no row or column with the names of the trial's models, such as "
            f"{listed(models[:3])}. Name the models as {dataset.name} does."
        )
    rows: list[Row] = []
    notes, strangers = [], []
    for sheet, cells, names, heads in tables:
        model = each(places, heads, np.intp)
        strangers += distinct(heads[model < 0])
        own = list(_rows(sheet, cells[:, model >= 0], names, model[model >= 0], len(models)))
        notes += _fill_blanks(sheet, own)
        suffix = f" ({sheet.title})" if tables[1:] else ""
        rows += [row._replace(name=row.name + suffix) for row in own]
    kept, repeated = _named_once(rows)
    values = np.array([*kept.values()]).reshape(-1, len(models))
    return replace(
        dataset,
        markers=Markers(file.name, (*kept,), (*models,), values, (*dict.fromkeys(strangers),)),
        sha256=hashlib.sha256((dataset.sha256 + file.sha256).encode()).hexdigest(),
        notes=(*dataset.notes, *notes, *repeated),
    )


def _places(models: Sequence[str]) -> Remembered:
    """From a name to its model, or −1. Case and punctuation count only where models differ in them."""

    def plain(name: str) -> str:  # R puts an X before a header that is a number
        return re.sub(r"^x(?=\d)", "", "".join(filter(str.isalnum, name.casefold())))

    keys = [*map(plain, models)]
    known = {key: place for place, key in enumerate(keys) if key and keys.count(key) == 1}
    exact = {name: place for place, name in enumerate(models)}
    return Remembered(lambda name: exact.get(name, known.get(plain(name), -1)))


def _table(sheet: Sheet, places: Remembered) -> tuple[Sheet, Array, Array, Array] | None:
    """The numbers of the cells (features, models), the features' names and the models'."""
    text, lengths = sheet.text, sheet.row_lengths
    if lengths is not None and set(lengths[1:].tolist()) - {0} == {lengths[0] + 1}:
        text = np.vstack([np.roll(text[0], 1), text[1:]])  # R gives its row names no header

    def merit(line: Array) -> tuple[int, bool]:
        found = each(places, line[:REACH], np.intp)
        return len(set(found) - {-1}), any(map(_MODEL.search, line[: (found >= 0).argmax()]))

    ways = [(text, sheet.index), (text.T, sheet.index.T)]
    lines = [(*way, place) for way in ways for place in range(min(len(way[0]), SEARCHED))]
    text, index, header = max(lines, key=lambda line: merit(line[0][line[2]]))
    heads, model = text[header], each(places, text[header], np.intp)
    if len(set(model) - {-1}) < 2:
        return None
    for place in np.flatnonzero(model >= 0):
        if model[place] in model[:place]:
            raise InputError(
                f"{sheet.place(index[header, place])}: model {heads[place]!r} is here a second "
                "time. Give each model one row or one column, and each marker one of the other."
            )
    first = int((model >= 0).argmax())
    # Titles lie above a header, but features may stand to the left of a column of models.
    body = np.flatnonzero(np.arange(len(text)) != header)
    titled = [p for p in np.flatnonzero(model < 0).tolist() if _NAME.search(heads[p])]
    if not (first or titled) or not body.size:
        raise InputError(f"{sheet.name} has no names of markers before the first model. Add them.")

    def naming(place: int) -> tuple[bool, bool, bool]:
        cells = text[body[:200], place]
        names = [cell for cell in distinct(cells) if _meaning(cell) not in (NO, YES, "")]
        return place in titled, len(names) > len(cells) / 2, WORD in map(kind_of, names)

    label = max(range(first) or titled, key=naming)
    kept = np.setdiff1d(np.arange(min(label, first), len(heads)), [label, *titled])
    return sheet, index[np.ix_(body, kept)], text[body, label], heads[kept]


def _rows(sheet: Sheet, cells: Array, names: Array, model: Array, models: int) -> Iterator[Row]:
    text = sheet.text.ravel()[cells]
    values, blank = np.full((len(text), models), np.nan), np.zeros((len(text), models), bool)
    values[:, model] = numbers = _numbers(text)
    blank[:, model], meanings = (text == "") | (text == "-"), Remembered(_meaning)
    worded = np.isnan(numbers)
    worded[worded] = each(meanings, text[worded], bool)
    has_words, measured = worded.sum(axis=1), (abs(numbers * (numbers - 1)) > 0).sum(axis=1)
    for row in np.flatnonzero((names != "") & ~blank[:, model].all(axis=1)):
        if not has_words[row]:
            yield Row(names[row], values[row], None if measured[row] else blank[row])
            continue
        if len(set(numbers[row][np.isfinite(numbers[row])])) > 2:
            place = worded[row].argmax()
            raise InputError(
                f"{sheet.place(cells[row, place])}: {text[row, place]!r} is not a number, as the "
                f"other values of {names[row]!r} are. Give a number, or leave the cell blank."
            )
        levels = np.full(models, "", object)
        levels[model] = each(meanings, text[row])
        if "+" in text[row]:
            levels[model[np.isin(text[row], ["-", "–", "−"])]] = NO
        yield from _classes(names[row], levels, blank[row])


def _numbers(text: Array) -> Array:
    commas = {cell for cell in text.ravel().tolist() if "," in cell}
    mark = "," if decimal_marks(commas) == {","} else "."
    numbers, known = np.empty(text.shape), Remembered(lambda cell: to_number(cell, mark))
    for row, cells in enumerate(text):
        try:  # many times faster, and most rows allow it
            numbers[row] = cells if mark == "." else each(known, cells, float)
        except ValueError:
            numbers[row] = each(known, cells, float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _meaning(cell: str) -> str:
    """`NO`, `YES`, another class, or "" if it is unknown."""
    word = cell.casefold()
    if _NO.fullmatch(word):
        return NO
    if _YES.fullmatch(word):
        return YES
    if _UNKNOWN.fullmatch(word) or UNMEASURED.fullmatch(word):
        return ""
    return YES if _VARIANT.search(cell) else word


def _classes(name: str, levels: Array, blank: Array) -> Iterator[Row]:
    """A marker for each class against the rest. Of two classes, one says it all."""
    found = sorted(distinct(levels), key=lambda level: (level != NO, level))
    for level in found[len(found) == 2 or found[0] == NO :] or found:
        label = name if level in (YES, NO) else f"{name}: {level}"
        present = np.where(levels == "", np.nan, (levels == level) & (level != NO))
        yield Row(label, present, blank if {*found} <= {YES, NO} else None)


def _fill_blanks(sheet: Sheet, rows: list[Row]) -> list[Note]:
    """A table that lists only what was found leaves the wild type blank."""
    flags = [(row.values, row.blank) for row in rows if row.blank is not None]
    if any((values == 0).any() for values, _ in flags):
        return []
    filled = [(values, blank) for values, blank in flags if blank.any() and (values == 1).any()]
    for values, blank in filled:
        values[blank] = 0
    text = f"{sheet.name} never says that a marker is absent, so its blanks are taken to mean that."
    return [Note("info", "blank_is_absent", text)] * bool(filled)


def _named_once(rows: list[Row]) -> tuple[dict[str, Array], list[Note]]:
    """A plain copy is dropped. Other rows of one name, such as a gene's probes, are numbered."""
    kept, seen = {}, Counter[str]()
    for (name, _), values in {(name, v.tobytes()): v for name, v, _ in rows}.items():
        seen[name] += 1
        kept[name if seen[name] == 1 else f"{name} (no. {seen[name]})"] = values
    repeated = [name for name, times in seen.items() if times > 1]
    text = f"Markers that share a name are numbered, and each is tested: {listed(repeated, 6)}."
    return kept, [Note("info", "markers_repeated", text)] * bool(repeated)
