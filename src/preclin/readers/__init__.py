"""From a file to a `Dataset`, in four steps that `reading` runs.

1. Sheets of text cells: `containers`, `workbooks`, `prism`.
2. Tables of cells by role: `blocks` cuts a sheet at its headers, `layouts` finds each block's
   geometry, `roles` and `names` read the headers, `identity` tells arms and animals apart, and
   `tables` makes every geometry long.
3. The vocabulary and the tables to use: `survey`.
4. Records of values, each with its cell: `values` parses, and `assembly` joins and checks.
"""

from preclin.readers.containers import snapshot
from preclin.readers.reading import read_dataset

__all__ = ["read_dataset", "snapshot"]
