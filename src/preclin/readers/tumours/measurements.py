"""Two tumours, or two sides of one, where a table has a single place for the volume."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from preclin.core.vocabulary import Vocabulary
from preclin.readers.columns.measures import side_of
from preclin.readers.columns.table import RawTable
from preclin.readers.formats.cells import NUMBER, WORD
from preclin.readers.formats.sheet import Cells, distinct, each
from preclin.readers.layout.names import MEASURES, role_of
from preclin.readers.layout.sections import filled_down

_CALIPERS = re.compile(r"^([\d.,]+) ?[xX×*] ?([\d.,]+)(?: ?mm)?$")


def calipers_in_one_cell(table: RawTable) -> None:
    """Cells such as '8.1 x 6.4' as a length and a width."""
    roles = table.roles
    cells = roles.get("volume")
    if cells is None or "length" in roles:
        return
    paired = any(map(_CALIPERS.fullmatch, cells.text[cells.kind == WORD]))
    if paired and set(distinct(cells.text[cells.kind == NUMBER])) <= {"0"}:
        for role, side in (("length", r"\1"), ("width", r"\2")):
            roles[role] = cells.holding(each(partial(_CALIPERS.sub, side), cells.text))
        del roles["volume"]


def left_and_right_columns(table: RawTable) -> None:
    """A long table with columns for the left and the right tumour, as rows for each in turn."""
    columns, vocabulary = table.shape.labels, table.vocabulary
    flanks: dict[str, dict[str, Cells]] = {"left": {}, "right": {}}
    for column in columns:
        role = role_of(column.header, vocabulary)
        if role in (vocabulary.value, *MEASURES) and side_of(column.header):
            flanks[side_of(column.header)][role] = column
    left, right = flanks.values()
    if table.wide or table.request.wanted or not left or left.keys() != right.keys():
        return
    shared = [c for c in columns if c not in (*left.values(), *right.values())]
    shared = [filled_down(c) if _is_label(c, vocabulary) else c for c in shared]
    pairs = [(c, c) for c in shared] + [(left[role], right[role]) for role in left]
    stacked = [_interleaved(*pair) for pair in pairs]
    sides = np.tile(np.array(list(flanks), dtype=object), len(columns[0].text))
    flank = replace(stacked[-1].holding(sides, "flank"), letter="")
    table.shape = replace(table.shape, labels=[*stacked, flank])


def _is_label(column: Cells, vocabulary: Vocabulary) -> bool:
    return role_of(column.header, vocabulary) in ("model", "group", "animal", "day", "date")


def _interleaved(first: Cells, second: Cells) -> Cells:
    text, cell, kind = (
        np.stack([getattr(first, part), getattr(second, part)], axis=1).ravel()
        for part in ("text", "cell", "kind")
    )
    return Cells(first.header, text, cell, kind, first.letter)
