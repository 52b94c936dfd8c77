"""A table of readings as a GraphPad Prism file: an XY table with a subcolumn for each tumour."""

import re
from collections.abc import Iterable
from html import escape
from itertools import zip_longest

from preclin import __version__
from preclin.core.result import Table

WIDTH = 81  # of a column, in Prism's own files
# Where few tumours share their days, one table would grow as their square. Then each holds a batch.
BATCH = 20
SMALL = 100_000  # cells; a table of no more is kept whole, however empty
Sets = dict[str, dict[str, dict[float, float]]]  # Y by data set, subcolumn and X
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_pzfx(table: Table) -> bytes:
    """The table's columns are the data set, the subcolumn, X and Y."""
    sets: Sets = {}
    for title, subcolumn, x, y in table.rows:
        sets.setdefault(title, {}).setdefault(subcolumn, {})[x] = y
    parts = [sets]
    cells = len({row[2] for row in table.rows}) * len(sets) * max(map(len, sets.values()))
    if cells > max(BATCH * len(table.rows), SMALL):
        parts = [
            {title: dict([*curves.items()][start : start + BATCH])}
            for title, curves in sets.items()
            for start in range(0, len(curves), BATCH)
        ]
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?><GraphPadPrismFile PrismXMLVersion="5.00">',
        f'<Created><OriginalVersion CreatedByProgram="preclin" CreatedByVersion="{__version__}">'
        "</OriginalVersion></Created>",
        '<InfoSequence><Ref ID="Info0" Selected="1"></Ref></InfoSequence>',
        f'<Info ID="Info0">{_tag("Title", "Project info 1")}{_tag("Notes", table.title)}</Info>',
        '<TableSequence><Ref ID="Table0" Selected="1"></Ref>',
        *(f'<Ref ID="Table{place}"></Ref>' for place in range(1, len(parts))),
        "</TableSequence>",
    ]
    for place, part in enumerate(parts):
        title = table.columns[3] + f", part {place + 1} of {len(parts)}" * (len(parts) > 1)
        lines += _xy_table(place, title, table.columns[2], part)
    return "\n".join([*lines, "</GraphPadPrismFile>", ""]).encode()


def _xy_table(place: int, title: str, x_title: str, sets: Sets) -> list[str]:
    xs = sorted({x for curves in sets.values() for curve in curves.values() for x in curve})
    width, decimals = max(map(len, sets.values())), int(any(x % 1 for x in xs))
    lines = [
        f'<Table ID="Table{place}" XFormat="numbers" YFormat="replicates" Replicates="{width}" '
        'TableType="XY" EVFormat="AsteriskAfterNumber">',
        _tag("Title", title),
        # The first subcolumn's titles in every data set, then the second's, and so on.
        '<SubColumnTitles OwnSet="1">',
        *map(_subcolumn, zip_longest(*sets.values())),
        "</SubColumnTitles>",
        f'<XColumn Width="{WIDTH}" Subcolumns="1" Decimals="{decimals}">',
        *(_tag("Title", x_title), _subcolumn(xs), "</XColumn>"),
    ]
    for arm, curves in sets.items():
        lines.append(f'<YColumn Width="{WIDTH * width}" Decimals="2" Subcolumns="{width}">')
        filled = [*curves.values(), *[{}] * (width - len(curves))]
        lines += [_tag("Title", arm), *(_subcolumn(map(c.get, xs)) for c in filled), "</YColumn>"]
    return [*lines, "</Table>"]


def _subcolumn(cells: Iterable[str | float | None]) -> str:
    texts = ("<d/>" if cell is None else _tag("d", cell) for cell in cells)
    return f"<Subcolumn>{''.join(texts)}</Subcolumn>"


def _tag(name: str, value: str | float) -> str:
    text = _NOT_XML.sub(" ", value) if isinstance(value, str) else str(value).removesuffix(".0")
    return f"<{name}>{escape(text, quote=False)}</{name}>"
