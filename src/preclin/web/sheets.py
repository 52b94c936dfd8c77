"""Each sheet's cells as the Check page shows them: of a large one, only the rows that matter."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from preclin.core.arrays import Array
from preclin.core.dataset import Cell, Outline, SheetGrid, Use
from preclin.readers.formats.sheet import letter
from preclin.web.submissions import CellLink, Preview, SheetView

MOST_CELLS = 12_000  # on the page, shared among the sheets
MOST_COLUMNS = 60
LEAST_ROWS = 8
MOST_LETTERS = 80
MOST_SCANNED = 200_000  # cells that are searched for rows unlike the others


def with_sheets(preview: Preview, outline: Outline, messages: Iterable[str]) -> Preview:
    """With the sheets, and the cell in them that each message names."""
    grids = outline.grids()
    places = {grid.name: f"sheet-{number}" for number, grid in enumerate(grids, 1)}
    cited = {text: cell for text in messages if (cell := outline.cell_of(text))}
    links = {cell: _link(places[cell.sheet], cell) for cell in cited.values()}
    views = []
    for grid in grids:
        own = {(c.row, c.column): link.anchor for c, link in links.items() if c.sheet == grid.name}
        views.append(_view(grid, places[grid.name], own, MOST_CELLS // len(grids)))
    cells = {text: links[cell] for text, cell in cited.items()}
    return replace(preview, sheets=tuple(views), cells=cells)


def _link(place: str, cell: Cell) -> CellLink:
    name = f"{letter(cell.column)}{cell.row + 1}"
    return CellLink(f"{place}-{name}", name)


def _view(grid: SheetGrid, place: str, cited: dict[tuple[int, int], str], room: int) -> SheetView:
    height, width = grid.text.shape
    columns = _shown(width, min(MOST_COLUMNS, room // LEAST_ROWS), [column for _, column in cited])
    most_rows = max(room // max(len(columns), 1), LEAST_ROWS)
    unlike = _unlike_earlier(grid.use[:, :MOST_COLUMNS]) if height > most_rows else []
    rows = _shown(height, most_rows, [*(row for row, _ in cited), *unlike[: most_rows // 8]])

    def cell(row: int, column: int | None) -> tuple[str, str, str]:
        if column is None:
            return "…", Use.EMPTY, ""
        text = grid.text[row, column]
        text = text if len(text) <= MOST_LETTERS else f"{text[:MOST_LETTERS]}…"
        return text, grid.use[row, column], cited.get((row, column), "")

    letters = ["…" if column is None else letter(column) for column in columns]
    body = [("…", []) if r is None else (str(r + 1), [cell(r, c) for c in columns]) for r in rows]
    about = grid.name, grid.holds, grid.choices, grid.reason
    return SheetView(place, *about, (height, width), letters, body, bool(cited))


def _shown(count: int, room: int, wanted: Collection[int]) -> list[int | None]:
    """Those that are wanted with their neighbours, the last two, and the first. None is a gap."""
    if count <= room:
        return list(range(count))
    near = {at + step for at in (*wanted, count - 1) for step in (-1, 0, 1)}
    chosen = {*range(max(room - len(near), room // 2, 2)), *near}
    shown: list[int | None] = []
    for at in sorted(at for at in chosen if 0 <= at < count):
        shown += [at] if at == 0 or at - 1 in chosen else [None, at]
    return shown


def _unlike_earlier(use: Array) -> list[int]:
    """The rows in which a further table begins, or whose cells are first used in some new way."""
    first: dict[object, int] = {}
    for row, uses in enumerate(use[: MOST_SCANNED // max(use.shape[1], 1)].tolist()):
        kinds = frozenset(uses)
        first.setdefault(row if Use.HEADER in kinds else kinds, row)
    return list(first.values())
