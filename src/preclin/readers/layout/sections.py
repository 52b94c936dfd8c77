"""The rows of a block that are not readings (titles, means), and labels that span rows."""

import re
from dataclasses import replace

import numpy as np

from preclin.core.arrays import Array
from preclin.core.vocabulary import Vocabulary
from preclin.readers.formats.cells import BLANK, MISSING, WORD, to_number
from preclin.readers.formats.sheet import Cells, each
from preclin.readers.formats.words import key, word_set, words
from preclin.readers.layout import names
from preclin.readers.layout.names import role_of
from preclin.readers.layout.shapes import COLUMNS, Shape
from preclin.readers.layout.titles import DERIVED, measure_of, name_in

MOST_LINES = 4  # of an arm's name; a longer run is a name for each row
_REGIMEN = re.compile(
    r"\(|n ?=|[\d.,]+ ?(mg|mpk|[uµμ][gl]|gy)|(q\d*[dw]|bi[dw]|p\.?o|i\.?[pv])\b", re.I
)
_NEVER_ARMS = frozenset({"total", "grand total", "sum", "mean", "average", "avg", "median"})
_COUNTS = frozenset({"n", "count", "min", "max", "sum", "tc", "p", "inhibition", "95ci"})
_TESTS = word_set("ttest pvalue pval sterr stderr tcpercent percenttc rtv mw")


def only_readings(shape: Shape, roles: dict[str, Cells], title: str) -> tuple[Shape, Cells, Cells]:
    """The shape with only its readings; and over each row, the title and the measurement named."""
    vocabulary = shape.block.vocabulary
    columns, subject = shape.labels, roles.get(vocabulary.subject)
    cells = columns[0].cell if shape.grid is None else shape.grid[:, 0]
    filled = sum((column.kind != BLANK for column in columns), np.zeros(len(cells), int))
    if shape.grid is not None:
        filled += 2 * (shape.block.kind(shape.grid) != BLANK).any(axis=1)
    lone = (filled == 1) & (len(columns) > 1 or shape.grid is not None)
    if vocabulary.enrols and subject:  # a mouse without a reading is still to be listed
        lone &= ~like_the_others(subject, ~lone)
    naming = [c for c in columns if subject or not c.header or c in (columns[0], *roles.values())]
    summary = _summaries(subject, naming, len(cells)) & ~lone
    if shape.layout == COLUMNS:
        summary |= each(lambda text: _is_aside(text, vocabulary), columns[-1].text, bool)
    if shape.grid is not None and (tags := columns[-1] if shape.layout == COLUMNS else subject):
        summary |= _means_by_value(shape, tags, summary | lone)
    heads = _section_heads(shape, lone, summary, subject, cells) if shape.layout != COLUMNS else []
    texts = ["".join(column.text[row] for column in columns) for row in heads]
    titles, measures = [title], [""]
    for text in texts:
        titles.append(name_in(text, vocabulary) or titles[-1])
        lasting = "" if is_summary(measures[-1]) else measures[-1]
        measures.append(text if measure_of(text, vocabulary) else lasting)
    section = np.searchsorted(heads, np.arange(len(cells)), side="right")
    derived = np.array([measure_of(text, vocabulary) == DERIVED for text in measures])[section]
    kept = (filled > 0) & ~lone & ~summary & ~derived
    rows = np.flatnonzero(kept)
    # An arm may be named on a row of its own.
    columns = [filled_down(on_one_line(c, kept)) if c is roles.get("group") else c for c in columns]
    grid = None if shape.grid is None else shape.grid[rows]
    like = shape.block.sheet.column("", cells[rows])
    return (
        replace(
            shape, labels=[c[rows] for c in columns], grid=grid, means=cells[summary | derived]
        ),
        like.holding(np.array(titles, dtype=object)[section[rows]]),
        like.holding(np.array(measures, dtype=object)[section[rows]]),
    )


def _section_heads(
    shape: Shape, lone: Array, summary: Array, subject: Cells | None, cells: Array
) -> list[int]:
    """The rows of one cell that are titles, and not animals without readings."""
    line = cells // shape.block.sheet.text.shape[1]
    apart = np.r_[True, np.diff(line) > 1]
    heads = [
        row
        for row in np.flatnonzero(lone & (apart | np.r_[False, summary[:-1]] | lone[0])).tolist()
        # "SEM" straight under the animals is a row that was left empty.
        if apart[row] or not any(is_summary(column.text[row]) for column in shape.labels)
    ]
    if subject is None or not heads:
        return heads
    named = like_the_others(subject, ~lone & ~summary)
    return [row for row in heads if not named[row]]


def like_the_others(subject: Cells, others: Array) -> Array:
    """The rows whose names differ from one of the others' only in their digits."""
    forms = {_form(text) for text in set(subject.text[others].tolist())} - {""}
    return each(lambda text: _form(text) in forms, subject.text, bool)


def _is_aside(header: str, vocabulary: Vocabulary) -> bool:
    """Whether a column among the animals' holds remarks or another count of time."""
    timed = role_of(header, vocabulary) in (vocabulary.time, "date", "comment")
    return timed and len(header) > 3 and not any(map(str.isdigit, header))


def _form(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def is_summary(text: str) -> bool:
    """Whether a label is like 'Mean', 'Vehicle S.E.M.' or '% TGI', and not like the drug SD-208."""
    found = words(re.sub(r"(?<=\b\w)\.", "", text))
    if len(found) > 1 and len(found[0]) == 2 and found[1].isdigit():
        return False
    if len(found) > 2:  # total body irradiation is an arm
        found = tuple(word for word in found if word != "total")
    return not names.SUMMARIES.isdisjoint(found) or "tgi" in found or "".join(found) in _TESTS


def _summaries(subject: Cells | None, labels: list[Cells], rows: int) -> Array:
    found, counts = np.zeros(rows, bool), np.zeros(rows, bool)
    unowned = np.ones(rows, bool) if subject is None else subject.kind <= MISSING
    for column in labels:
        where = (column.kind == WORD) & (unowned | (column is subject))
        found[where] |= each(is_summary, column.text[where], bool)
        counts[where] |= each(_is_count, column.text[where], bool)
        if column is labels[0]:  # a row of totals may add up the tags as well
            found |= each(lambda text: text.casefold() in _NEVER_ARMS, column.text, bool)
    # "N" is also a mouse with no ear mark, so it must lie against a mean.
    for _ in range(3):
        found |= counts & (np.r_[False, found[:-1]] | (unowned & np.r_[found[1:], False]))
    return found


def _is_count(text: str) -> bool:
    return key(text).replace("percent", "") in _COUNTS


def _means_by_value(shape: Shape, tags: Cells, known: Array) -> Array:
    """Rows without a tag like the others', if they hold the mean, SD or SEM of the animals above."""
    assert shape.grid is not None
    found, nameless = np.zeros(len(known), bool), tags.kind == BLANK
    nameless[1:] |= tags.cell[1:] == tags.cell[:-1]  # a header that was spread over a blank
    odd = nameless | ~each(lambda text: any(map(str.isdigit, text)), tags.text, bool)
    if not (odd & ~known).any() or odd[0]:
        return found
    values = each(to_number, shape.block.text(shape.grid), float)
    start, above = 0, values[:0]
    for row in np.flatnonzero(odd | known).tolist():
        above = values[start:row] if row > start else above
        found[row] = not known[row] and _summarises(values[row], above)
        found[row] |= nameless[row] and row == start and found[row - 1]
        start = row + 1
    return found


def _summarises(row: Array, animals: Array) -> bool:
    number = np.isfinite(animals).sum(axis=0)
    days = np.isfinite(row) & (number > 1)
    if days.sum() < 2:
        return False
    mean, sd = np.nanmean(animals[:, days], axis=0), np.nanstd(animals[:, days], axis=0, ddof=1)
    rounding = 0.51 if (row[days] % 1 == 0).all() and days.sum() > 3 else 0.051
    rounding = min(rounding, 0.02 * abs(mean).max())
    summaries = (mean, sd, sd / np.sqrt(number[days]))
    return any(np.allclose(row[days], own, rtol=0.001, atol=rounding) for own in summaries)


def filled_down(column: Cells) -> Cells:
    """A label that is written once for a block, on each of the block's rows.

    A column that repeats its labels row after row is left alone: there, a blank is an omission.
    """
    filled = column.kind != BLANK
    repeats = (filled[1:] & (column.text[1:] == column.text[:-1])).any()
    if filled.all() or repeats or filled.mean() > 0.7:
        return column
    return column[np.maximum.accumulate(np.where(filled, np.arange(len(filled)), 0))]


def on_one_line(column: Cells, among: Array) -> Cells:
    """An arm's name that runs on down its column, as with its dose beneath it, in its first cell."""
    filled = (column.kind != BLANK) & among
    below = np.r_[False, filled[1:] & filled[:-1]]
    repeats = (below[1:] & (column.text[1:] == column.text[:-1])).any()
    longest = np.diff(np.flatnonzero(np.r_[True, ~filled, True])).max() - 1
    if repeats or longest > MOST_LINES or filled.sum() > 0.8 * among.sum():
        return column
    heads = filled & ~below
    if (heads[:-1] & below[1:]).sum() * 2 <= heads.sum():  # most names keep to one line
        below &= each(lambda text: bool(_REGIMEN.match(text)), column.text, bool)
    text = column.text.copy()
    for row in np.flatnonzero(below)[::-1].tolist():
        text[row - 1], text[row] = f"{text[row - 1]} {text[row]}", ""
    return column.holding(text)
