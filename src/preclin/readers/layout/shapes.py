"""The three geometries. Each turns a block into columns of labels and, if wide, a grid."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from preclin.core.arrays import Array
from preclin.core.vocabulary import Vocabulary
from preclin.readers.formats.cells import (
    BLANK,
    DATE,
    NUMBER,
    WORD,
    amount_of,
    is_time_label,
    kind_of,
    labelled_time,
    to_number,
)
from preclin.readers.formats.sheet import Cells, distinct, each, letter
from preclin.readers.formats.words import is_unit, words
from preclin.readers.layout import names
from preclin.readers.layout.blocks import Block, are_days
from preclin.readers.layout.names import MEASURES, role_of

LONG, ROWS, COLUMNS = "long", "animals_in_rows", "animals_in_columns"
_LETTERS = {"l": "length", "w": "width", "h": "height", "v": "volume"}
_LETTERED = re.compile(r"([lwhv])[ _.]?(\d+)", re.I)
_FIRST_VISIT = re.compile(r"\b(initial|pre|baseline|start|staging|random|enrol)", re.I)


@dataclass(frozen=True, eq=False)
class Shape:
    """A block by its geometry.

    Attributes
    ----------
    labels
        The columns of a long table. In a wide one, what is said of each subject.
    times, subheads
        What is said of each reading of a subject: its day or date, and what was measured.
    grid : (subjects, readings)
        The numbers of the readings' cells.
    strays
        Columns of numbers among the readings, whose header is not a time.
    means
        A cell of each line that was found to hold means, errors or ratios, and taken out.
    """

    block: Block
    layout: str
    labels: list[Cells]
    times: list[Cells] = field(default_factory=list)
    subheads: list[Cells] = field(default_factory=list)
    grid: Array | None = None
    strays: list[Cells] = field(default_factory=list)
    means: Array = field(default_factory=lambda: np.zeros(0, int))

    @property
    def empty(self) -> bool:
        return not len(self.labels[0].text if self.grid is None else self.grid)


def find_shape(block: Block, layout: str | None, named: set[str]) -> Shape:
    """`named` are the roles whose columns the user has given."""
    long = Shape(block, LONG, _label_columns(block, range(block.body.shape[1])))
    if layout == LONG or block.vocabulary.time is None or (not layout and _is_long(long, named)):
        return long
    if layout:
        return (_in_rows if layout == ROWS else _in_columns)(block, forced=True) or long
    return next(filter(None, (rule(block) for rule in WIDE_RULES)), long)


def _is_long(shape: Shape, named: set[str]) -> bool:
    """Whether the headers name a time and what was measured, and not once for every animal."""
    columns, vocabulary = shape.labels, shape.block.vocabulary
    roles = [role_of(column.header, vocabulary) for column in columns] + list(named)
    repeats = {names.numbered_size(column.header, vocabulary)[1] for column in columns}
    if {"1", "2"} <= repeats and _has_days(columns, vocabulary):
        return True
    measured = [role for role in roles if role in (vocabulary.value, *MEASURES)]
    timed = sum(is_time_label(c.header) or kind_of(c.header) in (NUMBER, DATE) for c in columns) > 3
    alone = vocabulary.value in measured and all(measured.count(role) <= 2 for role in measured)
    few = alone or not {vocabulary.subject, "model"}.isdisjoint(roles)
    return bool(measured and {vocabulary.time, "date"} & set(roles)) and few and not timed


def _has_days(columns: list[Cells], vocabulary: Vocabulary) -> bool:
    """Whether a column of times, and not just of one date for each subject, is among them."""
    times = [c for c in columns if role_of(c.header, vocabulary) in (vocabulary.time, "date")]
    tags = [c.text for c in columns if role_of(c.header, vocabulary) == vocabulary.subject]
    return bool(times and tags) and len(distinct(tags[0])) < 0.6 * len(tags[0])


def _label_columns(block: Block, places: Iterable[int]) -> list[Cells]:
    head, left = block.text(block.head), block.head[0, 0] % block.sheet.text.shape[1]
    headers = {
        place: _header([*filter(None, head[:, place])], block.vocabulary) for place in places
    }
    columns = [
        block.sheet.column(h, block.body[:, p], letter(left + p)) for p, h in headers.items()
    ]
    return [column for column in columns if column.header or (column.kind != BLANK).any()]


def _header(parts: list[str], vocabulary: Vocabulary) -> str:
    """One header from the cells above a column: a name, perhaps with a unit or a title."""
    last, both = "".join(parts[-1:]), " ".join(parts[-2:])
    own = role_of(last, vocabulary)
    if own and own not in (vocabulary.value, *MEASURES):
        return last
    if names.is_derived(both):
        return both
    if len(parts) > 1 and not role_of(both, vocabulary) and len(last) > 1 and is_unit(last):
        both = f"{parts[-2]} ({last})"
    return next((text for text in (both, *reversed(parts)) if role_of(text, vocabulary)), last)


def _timed(text: Array, kind: Array, bare: bool) -> Array:
    """Which cells of a line are times."""
    labelled = [k == WORD and is_time_label(t) for t, k in zip(text, kind, strict=True)]
    return np.array(labelled, bool) | (kind == DATE) | ((kind == NUMBER) & bare)


def _in_rows(block: Block, forced: bool = False) -> Shape | None:
    """Times across the top, and a row for each subject."""
    vocabulary = block.vocabulary
    head, kind = _spelt_out(block.text(block.head)), block.kind(block.head)
    lines = {}
    for row in range(len(head)):
        numbers = [to_number(text) for text in head[row][kind[row] == NUMBER]]
        keyed = any(role_of(text, vocabulary) for text in head[row][kind[row] == WORD])
        bare = forced or are_days(numbers) or (keyed and len(set(numbers)) > 1)
        timed = _timed(head[row], kind[row], bare)
        timed &= [text.casefold() not in vocabulary for text in head[row]]  # such as "start"
        if len(set(head[row][timed])) >= 2:
            lines[row] = timed
    if not lines:
        return None
    # 'Day 4' over a column of means, between those that another row dates, is a subhead.
    most = max(lines.values(), key=np.count_nonzero)
    lines = {row: timed for row, timed in lines.items() if (timed & most).any()}
    # A merged header leaves blanks over the other measurements of its day.
    spread = {row: _spread(kind, row) for row in lines}
    filled = np.count_nonzero(block.kind(block.body) != BLANK, axis=0)
    covered = np.array([lines[row][spread[row]] for row in lines]).any(axis=0)
    places = np.flatnonzero(covered)
    times = [
        block.sheet.column("", block.head[row, at[places]]).holding(
            head[row, at[places]], _word_for_time(head[row, : places[0]], block)
        )
        for row, at in spread.items()
    ]
    subheads = [
        block.sheet.column("", block.head[row, _spread(kind, row, places[0])[places]])
        for row in range(len(head))
        if row not in lines
    ]
    others = [p for p in np.flatnonzero(~covered).tolist() if p < places[0] or filled[p]]
    labels = _label_columns(block, others)
    near = [p for p in others if places[0] - 1 <= p <= places[-1] + 1 and p > 0]
    late = min(_amounts(times[-1]), default=0) > 1
    strays = [
        column
        for place in near
        for column in _label_columns(block, [place])
        if _is_stray(column, places[0] < place < places[-1], late and place < places[0], vocabulary)
    ]
    return Shape(block, ROWS, labels, times, subheads, block.body[:, places], strays)


def _spelt_out(head: Array) -> Array:
    """Beside L7, W7 is a width on day 7 and not a week. L1, L2, L3 count visits, not days."""
    found = [parts for text in head[-1] if (parts := _LETTERED.fullmatch(text))]
    lengths, widths = ({int(p[2]) for p in found if p[1].lower() == side} for side in "lw")
    if not lengths or lengths != widths or max(lengths) - min(lengths) < len(lengths):
        return head
    spelt = {parts[0]: f"{_LETTERS[parts[1].lower()]} {parts[2]}" for parts in found}
    return each(lambda text: spelt.get(text, text), head)


def _is_stray(column: Cells, inside: bool, for_day_0: bool, vocabulary: Vocabulary) -> bool:
    """`for_day_0` is true if the column stands where a missing first reading would."""
    header = column.header
    if role_of(header, vocabulary) or names.is_derived(header):
        return False
    if (column.kind == NUMBER).mean() < 0.3:
        return False
    if for_day_0 and _FIRST_VISIT.search(header) and vocabulary.follows_tumours:
        return {"day", "date", "weight", "bw", "group", "number", "no"}.isdisjoint(words(header))
    numbered = any(word.isdigit() for word in words(header)[-2:]) and len(header) < 12
    return (numbered and not any(role_of(w, vocabulary) for w in words(header) if len(w) > 3)) or (
        inside and not header
    )


def _spread(kind: Array, row: int, start: int = 0) -> Array:
    """For each column, the one whose header covers it: a blank over a subhead looks left."""
    places = np.arange(kind.shape[1])
    covered = (kind[row] == BLANK) & (kind[row + 1 :] != BLANK).any(axis=0) & (places > start)
    return np.maximum.accumulate(np.where(covered, 0, places))


def _word_for_time(texts: Array, block: Block) -> str:
    """The word beside a line of times that says what they count."""
    return next((t for t in texts[::-1] if block.role(t) in (block.vocabulary.time, "date")), "")


def _in_columns(block: Block, forced: bool = False) -> Shape | None:
    """Times down the side, and a column for each subject."""
    head, vocabulary = block.text(block.head), block.vocabulary
    times: list[Cells] = []
    for place in range(min(head.shape[1], 4)):
        named = _word_for_time(head[:, place], block)
        column = block.sheet.column(named, block.body[:, place])
        if (named or not times) and _is_time_column(column, bool(named) or (forced and not times)):
            times.append(column)
            first = place + 1
        elif times or (column.kind != BLANK).any():
            break
    if not times or first >= head.shape[1]:
        return None
    corner = role_of(head[-1, first - 1], vocabulary)
    numbered = all(any(map(str.isdigit, text)) for text in head[-1, first:] if text)
    if corner and not (times[0].header or numbered or forced or (times[0].kind != NUMBER).all()):
        return None  # the numbers under "Mouse" are mice, unless those beside it are
    # A header that names a subject or a value, once, belongs to a long table.
    roles = [role_of(text, vocabulary) for text in head[-1, first:]]
    if not forced and 1 in map(roles.count, (vocabulary.subject, vocabulary.value, "group")):
        numbers = (block.kind(block.body[:, first:]) == NUMBER).any(axis=0)
        if roles.count("group") != 1 or not numbers.all() or vocabulary.subject in roles:
            return None
    kind = block.kind(block.head)
    if _lacks_header(block, times[0]):
        cells = np.vstack([block.head, block.body])
        nameless = block.sheet.column("", cells[0, first:]).all("", "")
        days = block.sheet.column("", cells[:, 0])
        return Shape(block, COLUMNS, [nameless], [days], [], cells[:, first:].T)
    labels = []
    for row in range(len(head)):
        corner = next((text for text in head[row, :first] if text), "")
        header = "" if role_of(corner, vocabulary) in ("", vocabulary.time, "date") else corner
        at = _spread(kind, row, first)[first:]
        if row == len(head) - 1 and len(set(head[row, first:])) > 1:
            at = np.maximum.accumulate(np.where(kind[row] == BLANK, 0, np.arange(head.shape[1])))
            at = np.maximum(at[first:], first)
        if (kind[row, at] != BLANK).any():
            labels.append(block.sheet.column(header, block.head[row, at]))
    shape = Shape(block, COLUMNS, labels, times, [], block.body[:, first:].T)
    across = None if forced else _in_rows(block)
    return shape if labels and (across is None or _rows_are_times(across, shape)) else None


def _lacks_header(block: Block, days: Cells) -> bool:
    """Whether the top row is the first visit: an earlier day, then sizes like those beneath."""
    top, below = (each(to_number, block.text(c), float) for c in (block.head[0], block.body[0]))
    alike = (top[1:] * 4 > below[1:]) & (top[1:] < below[1:] * 2)
    tags = are_days(top.tolist()) or (np.diff(top[1:]) == 1).any()
    earlier = len(block.head) == 1 and top[0] < amount_of(days.text[0])
    return bool(earlier and alike.all() and not tags)


def _is_time_column(column: Cells, named: bool) -> bool:
    text, kind = column.text[:200], column.kind[:200]
    timed = _timed(text, kind, bare=True)
    if timed.sum() < 2 or timed.sum() * 2 <= (kind != BLANK).sum():
        return False
    if len(set(text[timed])) < timed.sum() * (0.75 if named else 1):
        return False
    if named or (kind[timed] == DATE).all():
        return True
    days = _amounts(column[np.flatnonzero(timed)])
    counted = (kind[timed] == NUMBER).all() and days == list(range(1, len(days) + 1))
    return are_days(days) and not counted  # 1, 2, 3 under no word for time are subjects


def _amounts(column: Cells) -> list[float]:
    return [amount for amount in map(amount_of, column.text[:200]) if np.isfinite(amount)]


def _rows_are_times(in_rows: Shape, in_columns: Shape) -> bool:
    """Numbers run both across and down: which are the days, and which the animals?"""
    across, down, vocabulary = in_rows.times[-1], in_columns.times[0], in_rows.block.vocabulary
    plain = [
        (c.kind == DATE).any() or any((labelled_time(t) or "  ")[1].strip() for t in c.text[:9])
        for c in (across, down)
    ]
    counted = [
        len(steps := np.diff(_amounts(c))) > 0
        and np.mean(steps == 1) > 0.6
        and 0 not in _amounts(c)
        for c in (across, down)
    ]
    if down.header:
        days = _amounts(across)
        tags = counted[1] or not are_days(_amounts(down)) or (0 in days and 0 not in _amounts(down))
        numbered = len(days) > 1 and np.mean(np.diff(days) == 1) > 0.6
        return bool(plain[1] or numbered or not (tags and are_days(days)))
    if plain[0] != plain[1]:
        named = any(role_of(c.header, vocabulary) == vocabulary.subject for c in in_rows.labels)
        return bool(plain[1] and not counted[1]) and not (named and 0 in _amounts(across))
    return counted[0] and not counted[1] and _amounts(down)[:1] == [0]


# The first that fits gives the layout of a block whose headers are not those of a long table.
WIDE_RULES = (_in_columns, _in_rows)
