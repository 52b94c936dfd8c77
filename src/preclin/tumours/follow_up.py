"""When and why each mouse left the study, and whether its readings explain that."""

from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array, encode, group_max
from preclin.core.cohort import Cohort, Fate
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError, refuse
from preclin.core.mentions import mention
from preclin.tumours.fates import fate_of

# The readings explain neither a death nor a removal for poor health, so the two count alike.
_COUNTS_AS = {
    Fate.SACRIFICED: Fate.NONE,
    Fate.CURED: Fate.END,
    Fate.TOXICITY: Fate.DEAD,
    Fate.OTHER: Fate.DEAD,
}


@dataclass(frozen=True)
class FollowUp:
    """Arrays are (mice,).

    Attributes
    ----------
    last, end
        The days of its last reading and of its leaving, from the `start` of its curves.
    size
        Its last recorded volume, over all its tumours.
    fate
        `END`, `SIZE`, `DEAD` for any other cause, or `NONE` if it left early for none that is known.
    untriggered
        Removed for size, but the reading that reached the limit is not in the file.
    """

    name: Array
    model: Array
    last: Array
    end: Array
    size: Array
    fate: Array
    untriggered: Array

    @classmethod
    def of(
        cls, dataset: Dataset, cohort: Cohort, model: Array, start: Array, size_limit: float | None
    ) -> "FollowUp":
        """`model` and `start` are (curves,). A `size_limit` tells why a mouse with no fate left."""
        _check_size_limit(cohort, size_limit)
        first = np.unique(cohort.mouse, return_index=True)[1]
        row, model, arm, start = (a[first] for a in (cohort.row, model, cohort.arm, start))
        last = group_max(cohort.day[cohort.last], cohort.mouse) - start
        size, visit = np.bincount(cohort.mouse, cohort.value[cohort.last]), cohort.visit or 1.0
        name, reason = _names(dataset, row, len(set(model)) > 1), cohort.reason[first]
        stated = dataset["fate_day"][row] - start if "fate_day" in dataset else last * np.nan
        refuse(
            [
                f"{dataset.place(row[mouse], 'fate_day')}: animal {name[mouse]} left on day "
                f"{stated[mouse] + start[mouse]:g} but has a reading on day "
                f"{last[mouse] + start[mouse]:g}. Correct the one that is wrong."
                for mouse in np.flatnonzero((stated < last) & (reason != Fate.END))
            ]
        )
        fate = np.array([_COUNTS_AS.get(known, known) for known in map(fate_of, reason)])
        early = Fate.NONE if size_limit is None else Fate.DEAD
        guessed = np.where(_left_early(last, model, arm, visit), early, Fate.END)
        if size_limit is not None:
            guessed[(size >= size_limit) & (last < group_max(last, model)[model])] = Fate.SIZE
        fate = np.where(fate == Fate.NONE, guessed, fate)
        # A death with no day lies somewhere before the next visit.
        unstated = last + (fate == Fate.DEAD) * visit / 2
        end = np.where(np.isfinite(stated), np.fmax(stated, last), unstated)
        end = np.where((end == 0) & (fate != Fate.END), visit / 10, end)
        removed = fate == Fate.SIZE
        if size_limit is not None:
            missing = size < size_limit
        else:
            usual = np.median(size[removed]) if removed.any() else 0
            missing = (end - last >= 0.75 * visit) | (size < usual / 2)
        return cls(name, model, last, end, size, fate, removed & missing)


def _check_size_limit(cohort: Cohort, size_limit: float | None) -> None:
    usual = np.median(cohort.value[:, 0])
    if size_limit is not None and size_limit <= usual:
        raise InputError(
            f"{mention('size_limit', size_limit)} is no more than the usual first reading, "
            f"{usual:.3g}. Give the volume at which mice were removed, in the file's unit."
        )


def _names(dataset: Dataset, row: Array, models: bool) -> Array:
    """Each animal's name, with its model and arm if the name alone is not enough."""
    name = dataset.text("animal")[row]
    if len(set(name)) == len(name):
        return name
    where = dataset.text("group")[row]
    return name + " (" + (dataset.text("model")[row] + ", " + where if models else where) + ")"


def _left_early(last: Array, model: Array, arm: Array, visit: float) -> Array:
    """Before its model's last visit, unless most of an arm of several mice was ended together."""
    cell = encode(model, arm)[0]
    final = last == group_max(last, cell)[cell]
    together = np.bincount(cell, final) > np.maximum(np.bincount(cell) / 2, 1)
    return (last <= group_max(last, model)[model] - 0.75 * visit) & ~(final & together[cell])
