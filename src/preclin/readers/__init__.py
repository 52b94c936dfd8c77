"""From a file to a `Dataset`, in four parts. `rules` lists every guess in its order.

1. `formats`: a file as sheets of text cells.
2. `layout`: a sheet as blocks, each with its labels, times and readings.
3. `columns`: a block's columns by role, and their cells as values.
4. `tumours`: what is particular to tumour studies.

`contents` chooses the vocabulary and the tables to use, and `accounts` gives reasons for the rest.
`describe` says what was understood in words, and `grids` cell by cell.
"""

from preclin.readers.formats import snapshot
from preclin.readers.reading import read_dataset

__all__ = ["read_dataset", "snapshot"]
