"""Names for arrays, and the step from long rows to padded blocks."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
CELLS_AT_ONCE = 1_000_000


def encode(*columns: Array) -> tuple[Array, Array]:
    """Number the distinct rows of the columns in order of appearance.

    Returns each row's number, and the first row that has each number.
    """
    seen: dict[Any, int] = {}
    keys = zip(*(column.tolist() for column in columns), strict=True)
    codes = np.array([seen.setdefault(key, len(seen)) for key in keys], dtype=np.intp)
    return codes, np.unique(codes, return_index=True)[1]


def distinct(rows: Array) -> tuple[Array, Array]:
    """The distinct entries of the first axis, and which of them each is, so that work is done once."""
    flat = np.ascontiguousarray(rows).reshape(len(rows), -1)
    keys = flat.view(np.dtype((np.void, flat.shape[1] * flat.itemsize)))[:, 0]
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], which


def positions(codes: Array) -> Array:
    """Each row's place among the rows that share its code: 0, 1, 2, ..."""
    order = np.argsort(codes, kind="stable")
    place = np.empty(len(codes), dtype=np.intp)
    place[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return place


def group_max(values: Array, codes: Array) -> Array:
    """The largest of the values that share each code, from 0 to the highest; −∞ for a code with none."""
    largest = np.full(codes.max() + 1, -np.inf)
    np.maximum.at(largest, codes, values)
    return largest


def group_min(values: Array, codes: Array) -> Array:
    return -group_max(-values, codes)


def group_median(values: Array, codes: Array) -> Array:
    """Likewise, without NaN, and the upper of two middle values; NaN for a code with none."""
    order = np.lexsort((values, codes))
    known = np.bincount(codes, ~np.isnan(values)).astype(np.intp)
    middle = np.searchsorted(codes[order], np.arange(len(known))) + known // 2
    return np.where(known > 0, values[order][middle], np.nan)


def pad(values: Array, *index: Array, fill: float | str = np.nan) -> Array:
    """Scatter rows into a block with one axis per index, and `fill` where there is no row."""
    shape = tuple(int(axis.max()) + 1 for axis in index)
    block = np.full(shape + values.shape[1:], fill)
    block[index] = values
    return block


def pieces(count: int, cells: int, most: int | None = None) -> list[slice]:
    """Runs of `count` items with this many `cells` each, short enough to take little memory."""
    step = max((most or CELLS_AT_ONCE) // cells, 1)
    return [slice(start, start + step) for start in range(0, count, step)]
