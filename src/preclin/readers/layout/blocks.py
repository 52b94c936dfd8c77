"""Cutting a sheet into blocks: header rows, the rows below them, and the titles above."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from preclin.core.arrays import Array
from preclin.core.vocabulary import Vocabulary
from preclin.readers.formats.cells import (
    BLANK,
    DATE,
    MISSING,
    NUMBER,
    WORD,
    is_serial,
    is_time_label,
    to_number,
)
from preclin.readers.formats.sheet import Sheet, each
from preclin.readers.formats.words import is_unit, key
from preclin.readers.layout import names
from preclin.readers.layout.names import role_of
from preclin.tumours.fates import means_no_tumour, tells_of_leaving

# What a word may be in a header. A key names a subject or a time; a letter may also be a mouse.
OTHER, ROLE, KEY, TIME, LETTER = range(5)
LATEST_FIRST_DAY = 90
LONGEST_GAP = 31
MOST_TITLE_ROWS = 12
MOST_HEADER_ROWS = 4  # on either side of the one that names the columns


@dataclass(frozen=True, eq=False)
class Block:
    """`head` and `body` hold the numbers of their cells, and have the same columns."""

    sheet: Sheet
    vocabulary: Vocabulary
    titles: tuple[str, ...]  # the nearest last
    head: Array
    body: Array

    def text(self, cells: Array) -> Array:
        return self.sheet.text.ravel()[cells]

    def kind(self, cells: Array) -> Array:
        return self.sheet.kind.ravel()[cells]

    def role(self, header: str) -> str:
        return role_of(header, self.vocabulary)

    @property
    def name(self) -> str:
        first, last = (
            c // self.sheet.text.shape[1] + 1 for c in (self.head[0, 0], self.body[-1, 0])
        )
        return self.sheet.cite(f"rows {first} to {last}", self.head[0, 0])


def find_blocks(sheet: Sheet, vocabulary: Vocabulary, named: Sequence[str]) -> list[Block]:
    """`named` are headers that the user has given, which mark a header row like any known one."""
    if not (sheet.kind != BLANK).any():
        return []
    marks = np.zeros(sheet.text.shape, np.int8)
    is_word = sheet.kind == WORD
    keys = {key(header) for header in named}
    marks[is_word] = each(lambda t: _mark(t, vocabulary, keys), sheet.text[is_word], np.int8)
    headers: list[int] = []
    for rule in HEADER_ROW_RULES:
        headers = sorted({*headers, *rule(sheet, marks, headers)})
    bands = _bands(sheet, marks, headers)
    blocks, previous_end = [], 0
    for band, (following, *_) in pairwise([*bands, [len(marks)]]):
        top, bottom = band[0], band[-1] + 1
        end = _title_start(sheet, bottom, following) if following < len(marks) else following
        rows = bottom + np.flatnonzero((sheet.kind[bottom:end] != BLANK).any(axis=1))
        left = 0
        for columns in _side_by_side(sheet, marks[top:bottom], top, end) if rows.size else ():
            above = sheet.text[max(previous_end, top - MOST_TITLE_ROWS) : top, left : columns.stop]
            left = columns.stop
            titles = tuple(" ".join(filter(None, row)) for row in above if any(row))
            head, body = sheet.index[band, columns], sheet.index[rows, columns]
            blocks.append(Block(sheet, vocabulary, titles, head, body))
        previous_end = end if rows.size else previous_end
    return blocks


def _mark(text: str, vocabulary: Vocabulary, named: set[str]) -> int:
    role = role_of(text, vocabulary)
    if named and key(text) in named:
        return KEY
    if role and len(key(text)) == 1:
        return LETTER
    if role in (vocabulary.subject, vocabulary.time, "date"):
        return KEY
    return TIME if is_time_label(text) else ROLE if role else OTHER


def _rows_of_names_or_times(sheet: Sheet, marks: Array, _: list[int]) -> list[int]:
    """What goes on down its column is data."""
    text, kind = sheet.text, sheet.kind
    timed = sum(
        (cells & ~_beside(cells, cells)).sum(axis=1) for cells in (marks == TIME, kind == DATE)
    )
    marks = np.where(_beside(text, marks != OTHER), OTHER, marks)
    keys, roles = (marks == KEY).sum(axis=1), (marks == ROLE).sum(axis=1)
    numbers, filled = (kind == NUMBER).sum(axis=1), (kind != BLANK).sum(axis=1)
    named = (keys > 0) | ((roles >= 2) & (numbers == 0) & ~(kind == MISSING).any(axis=1))
    rows: list[int] = []
    seen: set[str] = set()
    for row in np.flatnonzero((filled >= 2) & (named | ((timed >= 2) & (numbers == 0)))).tolist():
        own = {key(word) for word in text[row][marks[row] == KEY]}
        # Under a header, a row of numbers is data unless it repeats a header's word.
        under = rows and (numbers[rows[-1] + 1 : row] > 0).any() and filled[row - 1] > 1
        if rows and not under:  # so is the first, where its words and numbers all have headers
            above = marks[rows[-1]]
            headed = (above[marks[row] == KEY] != OTHER).all() and KEY in above[kind[row] == NUMBER]
            under = bool(headed) and not filled[rows[-1] + 1 : row].any()
        if not (under and numbers[row]) or own & seen:
            rows.append(row)
            seen |= own
    return rows


def _first_row_of_days(sheet: Sheet, _: Array, known: list[int]) -> list[int]:
    """A header of bare days has no word to show it, so only the first row of numbers can be one."""
    before = known[0] if known else len(sheet.text)
    rows = np.flatnonzero((sheet.kind[:before] == NUMBER).sum(axis=1) >= 3)[:1]
    filled = (sheet.kind[:before] != BLANK).sum(axis=1)
    worded = (sheet.kind[:before] == WORD).sum(axis=1)
    headed = [row for row in rows if row and worded[row - 1] >= filled[row]]
    return [row for row in rows.tolist() if row not in headed and _are_visits(_numbers(sheet, row))]


def _repeated_days(sheet: Sheet, _: Array, known: list[int]) -> Iterator[int]:
    """Rows that begin with the same days as a header."""
    for row in known[:2]:
        columns = np.flatnonzero(sheet.kind[row] == NUMBER)[:4]
        if len(columns) >= 3 and are_days([to_number(t) for t in sheet.text[row, columns]]):
            same = sheet.text[:, columns] == sheet.text[row, columns]
            yield from np.flatnonzero(same.all(axis=1)).tolist()


def _first_row(sheet: Sheet, _: Array, known: list[int]) -> list[int]:
    return known or np.flatnonzero((sheet.kind != BLANK).sum(axis=1) >= 2)[:1].tolist()


# Each adds to the header rows that are known so far.
HEADER_ROW_RULES = (_rows_of_names_or_times, _first_row_of_days, _repeated_days, _first_row)


def _numbers(sheet: Sheet, row: int) -> list[float]:
    return [to_number(text) for text in sheet.text[row][sheet.kind[row] == NUMBER]]


def _beside(values: Array, among: Array) -> Array:
    same = (values[1:] == values[:-1]) & among[1:]
    edge = np.zeros((1, values.shape[1]), bool)
    return np.vstack([edge, same]) | np.vstack([same, edge])


def _are_visits(days: Sequence[float]) -> bool:
    """Days without a word to vouch for them must also lie close together."""
    return are_days(days) and np.diff(sorted(days)).max() <= LONGEST_GAP


def are_days(days: Sequence[float]) -> bool:
    """Whether they rise, perhaps each repeated or the whole run repeated, from an early one."""
    once = list(dict.fromkeys(days))
    rising = len(once) >= 2 and all(a < b for a, b in pairwise(once))
    dates = rising and is_serial(once[0]) and once[-1] - once[0] < 1000
    return dates or (
        rising and once[0] <= LATEST_FIRST_DAY and all(day * 4 % 1 == 0 for day in once)
    )


def _bands(sheet: Sheet, marks: Array, rows: Sequence[int]) -> list[list[int]]:
    """Each run of header rows, with the rows of arms, days or units that lie against it."""
    filled = np.flatnonzero((sheet.kind != BLANK).any(axis=1))
    bands: list[list[int]] = []
    for row in rows:
        floor, place = bands[-1][-1] if bands else -1, np.searchsorted(filled, row)
        if row <= floor:
            continue
        above = filled[max(place - MOST_HEADER_ROWS, 0) : place][::-1]
        band = _extended(sheet, marks, row, above[above >= floor])[::-1]
        band += _extended(sheet, marks, row, filled[place + 1 : place + 1 + MOST_HEADER_ROWS])[1:]
        joins = band[0] <= floor + 1 or (filled[place - 1] == floor and _is_times(sheet, floor))
        bands.append(sorted({*bands.pop(), *band}) if bands and joins else band)
    return bands


def _extended(sheet: Sheet, marks: Array, header: int, rows: Array) -> list[int]:
    """The header, then those of the rows on one side of it that belong to it, the nearest first."""
    band = [header]
    titles: list[int] = []
    for row in rows.tolist():
        if row < header:
            belongs = _belongs_above(sheet, marks, row, header, band[-1] - row > 1)
        else:
            belongs = len(band) == 1 and _names_animals(sheet, marks, header, row)
            belongs = belongs or (not titles and _belongs_below(sheet, marks, row))
        if belongs:
            band, titles = [*band, *titles, row], []
        elif sheet.kind[row, _filled(sheet, row)].tolist() == [WORD]:
            titles.append(row)  # it may stand between the arms and the animals
        else:
            break
    return band


def _filled(sheet: Sheet, row: int) -> Array:
    return np.flatnonzero(sheet.kind[row] != BLANK)


def _is_times(sheet: Sheet, row: int) -> bool:
    dates = (sheet.kind[row] == DATE).sum()
    return bool(dates > 2) or are_days(_numbers(sheet, row))


def _belongs_above(sheet: Sheet, marks: Array, row: int, header: int, apart: bool) -> bool:
    """A row of arms, days or measurements. If it lies apart, it must look unlike a title."""
    filled, under = _filled(sheet, row), _filled(sheet, header)
    numbers = _numbers(sheet, row)
    if filled[-1] <= under[0]:
        return False
    labelled = bool(marks[row, filled[0]] == ROLE) and len(filled) > 2
    if not numbers:
        first = under[0] + (marks[header, under[0]] in (KEY, ROLE))
        # An arm's name is repeated or stands over several columns, which a study's details do not.
        shared = len(set(sheet.text[row, filled])) <= filled[-1] - filled[0]
        return (
            not apart or (labelled and shared) or (len(filled) > 1 and filled[0] >= max(first, 1))
        )
    over_keys = marks[header] == KEY
    if ((sheet.kind[row] != BLANK) & ~np.isin(marks[row], (ROLE, KEY)))[over_keys].any():
        return is_serial(min(numbers)) and are_days(numbers)  # else, the last animal above
    if _are_visits(numbers):
        plain = (sheet.kind[header] == NUMBER).sum() < 2
        return plain or is_serial(min(numbers)) or bool((marks[row] == ROLE).any())
    return labelled and (not apart or len(numbers) == len(filled) - 1)


def _names_animals(sheet: Sheet, marks: Array, header: int, row: int) -> bool:
    """Whether the row has animals under a header of arms, or days under a word for them."""
    filled, keys = _filled(sheet, row), np.flatnonzero(marks[header] == KEY)
    if len(filled) < 3 or (sheet.kind[header] == NUMBER).any() or (marks[header] == TIME).any():
        return False
    if not keys.size:
        first = _filled(sheet, header)[0]
        return bool(filled[0] >= first and (sheet.kind[row + 1 : row + 3, :first] > MISSING).any())
    days = len(keys) > 1 and filled[0] == keys[-1] and _are_visits(_numbers(sheet, row))
    return bool(filled[0] > keys[-1] or days)


def _belongs_below(sheet: Sheet, marks: Array, row: int) -> bool:
    """A row of units, of measurements' names such as L and W, or of labels over the readings."""
    kind = sheet.kind[row]
    texts = sheet.text[row][kind == WORD]
    if (kind == NUMBER).any() or (kind == DATE).any() or len(texts) < 1:
        return False
    if ((marks[row - 1] == KEY) & (marks[row] == LETTER)).any() and len(texts) == len(set(texts)):
        return False  # a mouse named L that has no readings
    if len(texts) == 1 and kind[0] == WORD:
        return bool(marks[row, 0] == KEY)  # pandas gives the name of its index a row
    if _labels_numbers(sheet, marks, row):
        return True
    units = [is_unit(text) for text in texts]
    sides = [key(text) in names.SIDES | {"r"} for text in texts]
    known = np.array(units) | sides | np.isin(marks[row][kind == WORD], (ROLE, LETTER))
    return bool(known.mean() > 0.5) and (len(texts) > 1 or units[0])


def _labels_numbers(sheet: Sheet, marks: Array, row: int) -> bool:
    """Whether a row that is no visit has words over columns of numbers, as 'Sex' or 'A:Y1' has."""
    below = sheet.kind[row + 1 : row + 1 + MOST_HEADER_ROWS]
    texts = sheet.text[row][(sheet.kind[row] == WORD) & (below == NUMBER).any(axis=0)]
    timed = (marks[row - 1 : row + 1] == TIME).any() or (sheet.kind[row - 1] == DATE).any()
    keyed = ((marks[row - 1] == KEY) & (sheet.kind[row] == WORD)).any() and marks[row, 0] != ROLE
    said = any(tells_of_leaving(text) or means_no_tumour(text) for text in texts)
    above = _filled(sheet, row - 1)
    spanned = above.size > 0 and above[-1] - above[0] > 1  # unlike a detail such as 'Animals, 32'
    return bool(spanned) and len(texts) > 3 and not (timed or keyed or said)


def _title_start(sheet: Sheet, bottom: int, following: int) -> int:
    """Where the next block's titles begin: after this block's last row of several cells."""
    kind = sheet.kind[bottom:following]
    data = np.flatnonzero(((kind != BLANK).sum(axis=1) > 2) | (kind == NUMBER).any(axis=1))
    return bottom + (int(data[-1]) + 1 if data.size else 0)


def _side_by_side(sheet: Sheet, marks: Array, top: int, end: int) -> list[slice]:
    """An empty column parts two tables if a header on its right names a subject or a time."""
    used = (sheet.kind[top:end] > MISSING).any(axis=0) | (sheet.kind[top] != BLANK)
    edges = np.flatnonzero(np.diff(np.r_[0, used, 0])).reshape(-1, 2).tolist()
    spans: list[list[int]] = []
    for start, stop in edges:
        own = _key_words(sheet, marks, top, start, stop)
        if spans and not own & _key_words(sheet, marks, top, *spans[-1]):
            spans[-1][1] = stop
        else:
            spans.append([start, stop])
    head = sheet.text[top : top + len(marks)]
    return [part for span in spans for part in _at_repeats(head, marks, *span)]


def _at_repeats(head: Array, marks: Array, start: int, stop: int) -> list[slice]:
    """Tables may also touch. Then each begins with the same word, such as 'Day'."""
    again = (head[:, start:stop] == head[:, [start]]) & (marks[:, [start]] == KEY)
    edges = [*(start + np.flatnonzero(again.any(axis=0))).tolist(), stop]
    if len(edges) < 3 or np.diff(edges).min() < 3:
        edges = [start, stop]
    return [slice(*pair) for pair in pairwise(edges)]


def _key_words(sheet: Sheet, marks: Array, top: int, start: int, stop: int) -> set[str]:
    head = sheet.text[top : top + len(marks), start:stop]
    return set(map(key, head[np.isin(marks[:, start:stop], (KEY, ROLE))]))
