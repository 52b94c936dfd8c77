"""One record for each mouse: when it left the study, and whether its readings explain why."""

from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array, encode
from preclin.core.cohort import Cohort, Fate
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError, refuse
from preclin.models.trial_simulator import DIED, REMOVED, STAYED, UNKNOWN
from preclin.presentation.wording import listed
from preclin.tumours.fates import fate_of

# Any other reason counts as a death.
ENDINGS = {
    Fate.NONE: UNKNOWN,
    Fate.SACRIFICED: UNKNOWN,
    Fate.END: STAYED,
    Fate.CURED: STAYED,
    Fate.SIZE: REMOVED,
}
MOST_LEVELS = 12  # of a covariate in words


@dataclass(frozen=True)
class Mice:
    """Arrays are (mice,). Days count from the start of the mouse's model.

    Attributes
    ----------
    last, end
        The days of its last reading and of its leaving.
    size
        Its last recorded volume, over all its tumours.
    untriggered
        Removed for size, but the reading that reached the limit is not in the file.
    """

    row: Array
    name: Array
    model: Array
    arm: Array
    fate: Array
    last: Array
    end: Array
    size: Array
    ending: Array
    untriggered: Array

    @classmethod
    def of(
        cls, dataset: Dataset, cohort: Cohort, model: Array, start: Array, size_limit: float | None
    ) -> "Mice":
        _check_size_limit(cohort, size_limit)
        first = np.unique(cohort.mouse, return_index=True)[1]
        row, model, arm, start = (a[first] for a in (cohort.row, model, cohort.arm, start))
        last = _most(cohort.day[cohort.last], cohort.mouse) - start
        size = np.bincount(cohort.mouse, cohort.value[cohort.last])
        visit = cohort.visit or 1.0
        name, fate = _names(dataset, row, len(set(model)) > 1), cohort.reason[first]

        stated = dataset["fate_day"][row] - start if "fate_day" in dataset else last * np.nan
        refuse(
            [
                f"{dataset.place(row[mouse], 'fate_day')}: animal {name[mouse]} left on day "
                f"{stated[mouse] + start[mouse]:g} but has a reading on day "
                f"{last[mouse] + start[mouse]:g}. Correct the one that is wrong."
                for mouse in np.flatnonzero((stated < last) & (fate != "end_of_study"))
            ]
        )
        ending = np.array([ENDINGS.get(fate_of(words), DIED) for words in fate])
        guessed = np.where(_left_early(last, model, arm, visit), UNKNOWN, STAYED)
        if size_limit is not None:
            guessed[guessed == UNKNOWN] = DIED
            guessed[(size >= size_limit) & (last < _most(last, model)[model])] = REMOVED
        ending = np.where(ending == UNKNOWN, guessed, ending)
        # A death with no day lies somewhere before the next visit.
        end = np.where(
            np.isfinite(stated), np.fmax(stated, last), last + (ending == DIED) * visit / 2
        )
        end = np.where((end == 0) & (ending != STAYED), visit / 10, end)
        removed = ending == REMOVED
        if size_limit is not None:
            missing = size < size_limit
        else:
            usual = np.median(size[removed]) if removed.any() else 0
            missing = (end - last >= 0.75 * visit) | (size < usual / 2)
        return cls(row, name, model, arm, fate, last, end, size, ending, removed & missing)

    def covariates(
        self, dataset: Dataset, wanted: tuple[str, ...], control: str
    ) -> tuple[tuple[str, ...], Array]:
        """Names and columns (mice, covariates) for the hazard, from each mouse's first row.

        Numbers are standardised, and words are compared with the control or the first of them.
        """
        available = {
            role: dataset[role] for role in ("group", "subgroup", "body_weight") if role in dataset
        }
        available |= dataset.others
        headers = {header.casefold(): header for header in available}
        found: dict[str, Array] = {}
        for name in wanted:
            if name.casefold() not in headers:
                known = f" The columns: {listed(available, 30)}." * bool(available)
                raise InputError(f"--hazard: the file has no spare column {name!r}.{known}")
            found |= self._columns(name, available[headers[name.casefold()]][self.row], control)
        columns = np.array([*found.values()], float).reshape(len(found), len(self.row)).T
        columns -= columns.mean(axis=0)
        if found and np.linalg.matrix_rank(columns) < len(found):
            raise InputError(f"--hazard: {listed(wanted)} say the same thing twice. Drop one.")
        return tuple(found), columns

    def _columns(self, name: str, values: Array, control: str) -> dict[str, Array]:
        blank = [value == "" or value != value for value in values.tolist()]
        if any(blank):
            raise InputError(
                f"--hazard: {name} is blank for {listed(self.name[blank], 5)}. Fill it in."
            )
        levels = sorted(set(values.tolist()), key=lambda level: (level != control, str(level)))
        if len(levels) == 1:
            raise InputError(f"--hazard: {name} is the same for every animal. Leave it out.")
        if values.dtype.kind == "f":
            return {f"{name}, per SD": values / values.std()}
        if len(levels) > MOST_LEVELS:
            raise InputError(
                f"--hazard: {name} has {len(levels)} values; the most is {MOST_LEVELS}."
            )
        return {f"{name}: {level} against {levels[0]}": values == level for level in levels[1:]}


def _check_size_limit(cohort: Cohort, size_limit: float | None) -> None:
    usual = np.median(cohort.value[:, 0])
    if size_limit is not None and size_limit <= usual:
        raise InputError(
            f"--size-limit {size_limit:g} is no more than the usual first reading, {usual:.3g}. "
            "Give the volume at which mice were removed, in the file's unit."
        )


def _names(dataset: Dataset, row: Array, models: bool) -> Array:
    """Each animal's name, with its model and arm if the name alone is not enough."""
    name = dataset.text("animal")[row]
    if len(set(name)) == len(name):
        return name
    where = dataset.text("group")[row]
    return name + " (" + (dataset.text("model")[row] + ", " + where if models else where) + ")"


def _most(values: Array, group: Array) -> Array:
    most = np.full(group.max() + 1, -np.inf)
    np.maximum.at(most, group, values)
    return most


def _left_early(last: Array, model: Array, arm: Array, visit: float) -> Array:
    """Before its model's last visit, unless most of an arm of several mice was ended together."""
    cell = encode(model, arm)[0]
    final = last == _most(last, cell)[cell]
    together = np.bincount(cell, final) > np.maximum(np.bincount(cell) / 2, 1)
    return (last <= _most(last, model)[model] - 0.75 * visit) & ~(final & together[cell])
