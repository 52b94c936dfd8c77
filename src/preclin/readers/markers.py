"""A table of the models' features, with a row or a column for each model."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from preclin.core.arrays import Array, encode
from preclin.core.dataset import Dataset, Markers
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.presentation.wording import count, listed
from preclin.readers.formats import open_file
from preclin.readers.formats.cells import UNMEASURED, WORD, decimal_marks, kind_of, to_number
from preclin.readers.formats.sheet import Remembered, Sheet, count_distinct, distinct, each

SEARCHED, REACH = (
    20,
    3000,
)  # the first rows and columns, and how many of their cells, for models' names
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
_DENIED = re.compile(r"^(wt|wild)|\b(neg(ative)?|absent|not? (detected|found))\b")  # of a variant
_UNKNOWN = re.compile(r"unk(nown)?|n\.?t\.?|not (tested|sequenced|assessed)|fail(ed)?|pending|tbd")
_SEVERAL = re.compile(r"\s*(?:;|,(?!\d))\s*")
_MODEL = re.compile(r"model|pdx|sample", re.I)
_NAME = re.compile(r"symbol|name|marker|feature|^genes?$", re.I)
_GENE = re.compile(r"hugo.*|.*symbol|(mutated.?)?genes?(.?name)?|(bio)?marker|feature", re.I)
_VALUE = re.compile(
    r"value|(mutation.?)?status|mutated|call|.*expr.*|.*(tpm|[fr]pkm).*|level|cn|copy.?number", re.I
)
_SILENT = re.compile(r"silent|synonymous.*|intron(.variant)?", re.I)
FULL = 0.8  # of all pairs of model and gene: a list with more is not one of findings alone


class Grid(NamedTuple):
    """`text` is (features, models), and `cells` numbers its cells in the sheet."""

    sheet: Sheet
    text: Array
    cells: Array
    names: Array
    heads: Array
    notes: tuple[Note, ...] = ()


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
    for table in tables:
        model = each(places, table.heads, np.intp)
        strangers += distinct(table.heads[model < 0])
        own = list(_rows(table, model, len(models)))
        notes += [*table.notes, *_fill_blanks(table.sheet, own)]
        suffix = f" ({table.sheet.title})" if tables[1:] else ""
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


def _table(sheet: Sheet, places: Remembered) -> Grid | None:
    text, lengths = sheet.text, sheet.row_lengths
    if lengths is not None and set(lengths[1:].tolist()) - {0} == {lengths[0] + 1}:
        text = np.vstack([np.roll(text[0], 1), text[1:]])  # R gives its row names no header

    def merit(
        line: Array,
    ) -> tuple[bool, int]:  # row numbers can match more models than their names
        found = each(places, np.r_[line[:REACH], line[REACH :: len(line) // REACH + 1]], np.intp)
        matched, before = len(set(found) - {-1}), line[: (found >= 0).argmax()]
        return matched > 1 and any(map(_MODEL.search, before[:SEARCHED])), matched

    ways = [(text, sheet.index), (text.T, sheet.index.T)]
    lines = [(*way, place) for way in ways for place in range(min(len(way[0]), SEARCHED))]
    text, index, header = max(lines, key=lambda line: merit(line[0][line[2]]))
    heads, model = text[header], each(places, text[header], np.intp)
    if len(set(model) - {-1}) < 2:
        return None
    first = int((model >= 0).argmax())
    again = np.setdiff1d(np.flatnonzero(model >= 0), np.unique(model, return_index=True)[1])
    if again.size:
        for top, gene in np.argwhere(
            each(_GENE.fullmatch, text[:, : min(first, SEARCHED)].T, bool)
        ):
            if heads[top]:
                return _listed(sheet, text[:, top:], index[:, top:], header, gene, places)
        raise InputError(
            f"{sheet.place(index[header, again[0]])}: model {heads[again[0]]!r} is here a second "
            "time. Give each model one row or one column, or head a list's column of markers 'gene'."
        )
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
    if all(re.search(r"\d", head) for head in heads[model >= 0]):  # and so an annotation has none
        kept = np.array([p for p in kept if p >= first or re.search(r"\d", heads[p])])
    cells = np.ix_(body, kept)
    return Grid(sheet, text[cells], index[cells], text[body, label], heads[kept])


def _listed(
    sheet: Sheet, text: Array, index: Array, models: int, genes: int, places: Remembered
) -> Grid:
    """A list with a row for each model and gene. `text` holds its columns, each with its title."""
    titles, text, index = text[:, 0], text[:, 1:], index[:, 1:]
    model = each(places, text[models], np.intp)
    column, heads = encode(model, np.where(model < 0, text[models], ""))
    row, names = encode(each(lambda gene: gene.casefold().rstrip("."), text[genes]))
    shape, pair = (len(names), len(heads)), row * len(heads) + column
    others = np.delete(np.arange(len(text)), [models, genes]).tolist()
    full = len(set(pair.tolist())) >= FULL * np.prod(shape)
    values = [p for p in others if _holds_values(titles[p], distinct(text[p]))]
    if not values and full:
        values = [p for p in others if count_distinct(row, text[p]) > len(names)]
        values = [p for p in values if count_distinct(column, text[p]) > len(heads)]
    if values:
        place, cells = values[0], text[values[0]]
        said = f"the values are those of {titles[place]!r}"
    else:
        silent = each(_SILENT.fullmatch, text[others], bool).any(axis=0)
        place, cells = (
            genes,
            np.where(silent & ~np.isin(pair, pair[~silent]), "0", "1").astype(object),
        )
        said = "a model has a marker if a row says so, and lacks it if it has other rows alone"
        said += f", or only silent or intronic changes ({count(silent.sum(), 'row')})" * bool(
            silent.any()
        )
    table, where = np.full(shape, "" if values else "0", object), np.zeros(shape, np.intp)
    table[row, column], where[row, column] = cells, index[place]
    for other in np.flatnonzero(table[row, column] != cells):
        if _meaning(cells[other]) != _meaning(table[row[other], column[other]]):
            raise InputError(
                f"{sheet.place(index[place, other])}: {text[genes, other]!r} has a second, different "
                f"value for model {text[models, other]!r}. Keep one, or name them apart."
            )
    notes = (Note("info", "markers_listed", f"{sheet.name} was read as a list: {said}."),)
    return Grid(sheet, table, where, text[genes, names], text[models, heads], notes)


def _holds_values(title: str, cells: list[str]) -> bool:
    """Whether a list's column measures its markers, or says that some are absent."""
    if _VALUE.fullmatch(title):
        return any(re.match(r"[-+.]?\d", cell) or _meaning(cell) == NO for cell in cells)
    return any(re.fullmatch(r"wt|wild.?type", cell, re.I) for cell in cells)


def _rows(table: Grid, model: Array, models: int) -> Iterator[Row]:
    sheet, text, cells = table.sheet, table.text[:, model >= 0], table.cells[:, model >= 0]
    names, model = table.names, model[model >= 0]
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
        yield from _classes(names[row], levels, blank[row], text[row])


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
    if not _VARIANT.search(cell):
        return word
    return NO if _DENIED.search(word) else YES


def _classes(name: str, levels: Array, blank: Array, written: Array) -> Iterator[Row]:
    """A marker for each class against the rest. Of two classes, the rarer says it all.

    A cell may list several classes, such as mutated genes.
    """
    own = [{*_SEVERAL.split(level)} - {""} for level in levels]
    times = Counter(level for classes in own for level in classes)
    spelt = {part.casefold(): part for cell in written[::-1] for part in _SEVERAL.split(cell)}
    found = sorted(times.keys() - {NO}, key=lambda level: (times[level], level))
    either = len(times) == 2 and max(map(len, own)) == 1
    for level in sorted(found[:1] if either else found) or [YES]:
        label = name if level == YES else f"{name}: {spelt.get(level, level)}"
        present = np.where(levels == "", np.nan, [level in classes for classes in own])
        yield Row(label, present, blank if {*times} <= {YES, NO} else None)


def _fill_blanks(sheet: Sheet, rows: list[Row]) -> list[Note]:
    """A blank is the wild type, unless a marker that is also written as absent shows it is not."""
    gapped = [row for row in rows if row.blank is not None and row.blank.any()]
    if any((row.values == 0).any() for row in gapped):
        return []
    filled = [row for row in gapped if (row.values == 1).any()]
    for row in filled:
        row.values[row.blank] = 0
    names = listed([row.name for row in filled], 4)
    text = f"{sheet.name} never gives {names} as absent, so a blank is taken to mean that."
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
