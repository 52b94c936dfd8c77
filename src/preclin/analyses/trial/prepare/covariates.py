"""The columns that may change the hazard of death."""

from collections.abc import Sequence

import numpy as np

from preclin.core.arrays import Array
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.presentation.wording import listed
from preclin.tumours.mice import Mice

MOST_LEVELS = 12  # of a covariate in words
HAZARD = mention("hazard")


def covariates(
    dataset: Dataset, wanted: Sequence[str], mice: Mice, names: Array
) -> tuple[tuple[str, ...], Array]:
    """Names and columns (mice, covariates), of mice that messages call by `names`.

    Numbers are standardised, and words are compared with the control or the first of them.
    """
    roles = [role for role in ("group", "subgroup", "body_weight") if role in dataset]
    available = {role: dataset[role] for role in roles} | dict(dataset.others)
    by_header = {header.casefold(): values for header, values in available.items()}
    found: dict[str, Array] = {}
    for name in wanted:
        if name.casefold() not in by_header:
            known = f" The columns: {listed(available, 30)}." if available else ""
            raise InputError(f"{HAZARD}: the file has no spare column {name!r}.{known}")
        values = by_header[name.casefold()][mice.row]
        found |= _columns(name, values, names, mice.arms[mice.control])
    columns = np.array([*found.values()], float).reshape(len(found), len(names)).T
    columns -= columns.mean(axis=0)
    if found and np.linalg.matrix_rank(columns) < len(found):
        raise InputError(f"{HAZARD}: {listed(wanted)} say the same thing twice. Drop one.")
    return tuple(found), columns


def _columns(name: str, values: Array, mice: Array, control: str) -> dict[str, Array]:
    blank = [value == "" or value != value for value in values.tolist()]
    if any(blank):
        raise InputError(f"{HAZARD}: {name} is blank for {listed(mice[blank], 5)}. Fill it in.")
    levels = sorted(set(values.tolist()), key=lambda level: (level != control, str(level)))
    if len(levels) == 1:
        raise InputError(f"{HAZARD}: {name} is the same for every animal. Leave it out.")
    if values.dtype.kind == "f":
        return {f"{name}, per SD": values / values.std()}
    if len(levels) > MOST_LEVELS:
        raise InputError(f"{HAZARD}: {name} has {len(levels)} values; the most is {MOST_LEVELS}.")
    return {f"{name}: {level} against {levels[0]}": values == level for level in levels[1:]}
