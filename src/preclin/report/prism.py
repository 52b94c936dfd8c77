"""A table of readings as a GraphPad Prism file: an XY table with a subcolumn for each tumour."""

import re
from collections.abc import Iterable
from html import escape
from itertools import zip_longest

from preclin import __version__
from preclin.core.result import Table

WIDTH = 81  # of a column, in Prism's own files
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_pzfx(table: Table) -> bytes:
    """The table's columns are the data set, the subcolumn, X and Y."""
    sets: dict[str, dict[str, dict[float, float]]] = {}
    for title, subcolumn, x, y in table.rows:
        sets.setdefault(title, {}).setdefault(subcolumn, {})[x] = y
    xs, width = sorted({row[2] for row in table.rows}), max(map(len, sets.values()))
    decimals = int(any(x % 1 for x in xs))
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?><GraphPadPrismFile PrismXMLVersion="5.00">',
        f'<Created><OriginalVersion CreatedByProgram="preclin" CreatedByVersion="{__version__}">'
        "</OriginalVersion></Created>",
        '<InfoSequence><Ref ID="Info0" Selected="1"></Ref></InfoSequence>',
        f'<Info ID="Info0">{_tag("Title", "Project info 1")}{_tag("Notes", table.title)}</Info>',
        '<TableSequence><Ref ID="Table0" Selected="1"></Ref></TableSequence>',
        f'<Table ID="Table0" XFormat="numbers" YFormat="replicates" Replicates="{width}" '
        'TableType="XY" EVFormat="AsteriskAfterNumber">',
        _tag("Title", table.columns[3]),
        # The first subcolumn's titles in every data set, then the second's, and so on.
        '<SubColumnTitles OwnSet="1">',
        *map(_subcolumn, zip_longest(*sets.values())),
        "</SubColumnTitles>",
        f'<XColumn Width="{WIDTH}" Subcolumns="1" Decimals="{decimals}">',
        *(_tag("Title", table.columns[2]), _subcolumn(xs), "</XColumn>"),
    ]
    for title, curves in sets.items():
        lines.append(f'<YColumn Width="{WIDTH * width}" Decimals="2" Subcolumns="{width}">')
        filled = [*curves.values(), *[{}] * (width - len(curves))]
        lines += [_tag("Title", title), *(_subcolumn(map(c.get, xs)) for c in filled), "</YColumn>"]
    return "\n".join([*lines, "</Table>", "</GraphPadPrismFile>", ""]).encode()


def _subcolumn(cells: Iterable[str | float | None]) -> str:
    texts = ("<d/>" if cell is None else _tag("d", cell) for cell in cells)
    return f"<Subcolumn>{''.join(texts)}</Subcolumn>"


def _tag(name: str, value: str | float) -> str:
    text = _NOT_XML.sub(" ", value) if isinstance(value, str) else str(value).removesuffix(".0")
    return f"<{name}>{escape(text, quote=False)}</{name}>"
