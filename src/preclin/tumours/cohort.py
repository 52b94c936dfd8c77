"""A table of tumour readings as one curve per tumour."""

import numpy as np

from preclin.core.arrays import Array, encode, group_max, pad, positions
from preclin.core.cohort import Cohort, Fate
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.mentions import mention, mention_command
from preclin.presentation.wording import listed
from preclin.tumours.curves import last_reading
from preclin.tumours.fates import fate_of

ONLY_ARM = "All animals"


def gather(dataset: Dataset, role: str = "volume", keep: Array | None = None) -> Cohort:
    """The curves of one column, from the rows in `keep` (by default those from the baseline on).

    An ear tag that is used again in another arm, model or experiment is another animal. Body weight
    belongs to the mouse, so it gives one curve however many tumours there are.
    """
    if keep is None:
        keep = dataset["day"] >= (-np.inf if dataset.start_day is None else dataset.start_day)
    rows = np.flatnonzero(keep & np.isfinite(dataset[role]))
    if not rows.size:
        raise InputError(
            f"No {role.replace('_', ' ')} readings are left to analyse. "
            "Check the file, and any options that set its days."
        )
    experiment, model, group, animal, tumor = (
        dataset.text(name, ONLY_ARM if name == "group" else "")[rows]
        for name in ("experiment", "model", "group", "animal", "tumor")
    )
    arm, arm_rows = encode(group)
    arms = dataset.in_order(group[arm_rows])
    arm = np.array([*map(arms.index, group[arm_rows])])[arm]
    mouse, _ = encode(experiment, model, group, animal)
    curve, first = encode(mouse) if role == "body_weight" else encode(mouse, tumor)
    label = animal[first]
    if len(first) > mouse.max() + 1:
        label = label + " " + tumor[first]
    day = dataset["day"][rows]
    order = np.lexsort((day, curve))
    # A weight is repeated beside each tumour of the mouse.
    order = order[np.r_[True, (np.diff(curve[order]) != 0) | (np.diff(day[order]) != 0)]]
    index = curve[order], positions(curve[order])
    days, reason = pad(day[order], *index), dataset.text("fate")[rows[first]]
    gaps = np.diff(days)[np.isfinite(days[:, 1:])]
    visit = float(np.median(gaps)) if gaps.size else 0.0
    return Cohort(
        arms=tuple(arms),
        arm=arm[first],
        mouse=mouse[first],
        row=rows[first],
        label=label,
        reason=reason,
        fate=_fates(reason, last_reading(days), visit, encode(experiment[first])[0]),
        day=days,
        value=pad(dataset[role][rows][order], *index),
        visit=visit,
    )


def _fates(reason: Array, last_day: Array, visit: float, experiment: Array) -> Array:
    """A mouse with no reason recorded reached the end if it lasted until its experiment's last visit."""
    fate = np.array([fate_of(words) for words in reason], dtype=object)
    end = group_max(last_day, experiment)
    # A last visit a day or two before the others' is still the end of the study.
    lasted = (last_day > end[experiment] - visit) | (last_day == end[experiment])
    return np.where((fate == Fate.NONE) & lasted, Fate.END, fate)


def require_one_model(dataset: Dataset) -> None:
    models = list(dict.fromkeys(filter(None, dataset.text("model"))))
    if len(models) > 1:
        raise InputError(
            f"The file holds {len(models)} models ({listed(models, 3)}), whose mice are not "
            f"replicates of each other. Analyse them together with {mention_command('trial')}, or "
            f"one alone with {mention('only', f'model={models[0]}')}."
        )
