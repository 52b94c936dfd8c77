"""One row for each animal, from a table of times or from volume curves."""

from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.delay.prepare.outcomes import read_outcomes
from preclin.core.arrays import Array, encode
from preclin.core.cohort import Fate
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError, refuse
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.presentation.curves import FATE_NAMES
from preclin.presentation.wording import count, listed
from preclin.tumours.baseline import from_treatment
from preclin.tumours.cohort import ONLY_ARM, gather, require_one_model
from preclin.tumours.curves import last_reading
from preclin.tumours.events import time_to_multiple
from preclin.tumours.fates import fate_of
from preclin.tumours.limit import Limit
from preclin.tumours.mice import Mice

LASTING_DAYS = 60


@dataclass(frozen=True)
class DosedAnimals:
    """Arrays are (animals,). `prescribed` is NaN, and `ending` is "", where the file does not say.

    `cure` is as in `DelayBatch`. `mice` are the curves of a file that has them, and `mouse` is each
    animal's place among them.
    """

    name: Array
    group: Array
    dose: Array
    prescribed: Array
    time: Array
    event: Array
    cure: Array
    ending: Array
    mouse: Array
    mice: Mice | None = None

    def __getitem__(self, which: Array) -> "DosedAnimals":
        return replace(self, **{k: v[which] for k, v in vars(self).items() if k != "mice"})

    def at_fold(self, fold: float) -> "DosedAnimals":
        """With the days from the first reading to this multiple of it."""
        assert self.mice is not None
        time, event = time_to_multiple(self.mice, fold)
        return replace(self, time=time[self.mouse], event=event[self.mouse])


def read_animals(dataset: Dataset, fold: float) -> tuple[DosedAnimals, list[Note]]:
    require_one_model(dataset)
    delivered, prescribed = (dataset.units.get(role) for role in ("dose", "prescribed_dose"))
    if delivered and prescribed and delivered != prescribed:
        raise InputError(
            f"The delivered dose is in {delivered} and the prescribed dose in {prescribed}. Use one."
        )
    return _from_curves(dataset, fold) if "volume" in dataset else _from_times(dataset)


def _from_times(dataset: Dataset) -> tuple[DosedAnimals, list[Note]]:
    name, group, time = dataset["animal"], dataset.text("group", ONLY_ARM), dataset["time"]
    rows = np.arange(len(name))
    dose, prescribed, problems = _doses(dataset, rows, rows)
    for row in rows[~(time > 0)]:
        fault = "no time" if np.isnan(time[row]) else f"a time of {time[row]:g}"
        problems.append(
            f"Animal {name[row]} has {fault} ({dataset.place(row, 'time')}). Give the days to the "
            "endpoint or, if it was not reached, the days followed and an event of 0."
        )
    refuse(problems + _listed_twice(dataset, np.where(np.isnan(prescribed), dose, prescribed)))
    event, cure, notes = read_outcomes(dataset)
    # A blank, or "alive", is no ending: a table of times does not show when an animal left.
    named = {words: fate_of(words) for words in set(dataset.text("fate")) if fate_of(words)}
    ending = [FATE_NAMES.get(named[w], w) if w in named else w for w in dataset.text("fate")]
    outcome = event, cure, np.array(ending, dtype=object)
    return DosedAnimals(name, group, dose, prescribed, time, *outcome, rows), notes


def _listed_twice(dataset: Dataset, level: Array) -> list[str]:
    """A name may come again in a group only where the numbering starts afresh at each dose."""
    name, group = dataset["animal"], dataset.text("group")
    codes, groups = encode(group, name)[0], encode(group)[0]
    repeated = np.bincount(codes)[codes] > 1
    afresh = (np.bincount(groups, repeated) > np.bincount(groups) / 2)[groups]
    codes, first = encode(group, name, level * afresh)
    return [
        f"Animal {name[row]} is listed twice ({dataset.place(first[codes[row]], 'animal')} and "
        f"{dataset.place(row, 'animal')}). Give one row for each animal, or a column of volumes."
        for row in np.flatnonzero(first[codes] != np.arange(len(codes))).tolist()
    ]


def _doses(dataset: Dataset, owner: Array, first: Array) -> tuple[Array, Array, list[str]]:
    """Each animal's delivered and prescribed dose, from any of its rows; and what is wrong with them.

    `owner` numbers the animal of every row, and `first` is a row of each animal.
    """
    found, problems = [], []
    for role in ("dose", "prescribed_dose"):
        least, most = np.full((2, len(first)), np.nan)
        if role in dataset:
            np.fmin.at(least, owner, dataset[role])
            np.fmax.at(most, owner, dataset[role])
        found.append(least)
        what = role.replace("_", " ")
        missing = np.isnan(least) & (role == "dose")
        for animal in np.flatnonzero(missing | (least < 0) | (least < most)):
            if missing[animal]:
                fault, remedy = "no dose", "Write its delivered dose, or 0 for a control"
            elif least[animal] < 0:
                fault, remedy = f"a negative {what}, {least[animal]:g}", "Correct it"
            else:
                fault = f"more than one {what}, from {least[animal]:g} to {most[animal]:g}"
                remedy = "Write its total on every row, and keep only the tumours that received it"
            row = first[animal]
            problems.append(
                f"Animal {dataset['animal'][row]} has {fault} ({dataset.place(row, role)}). {remedy}."
            )
    return found[0], found[1], problems


def _late_starts(name: Array, first: Array) -> list[Note]:
    """Each animal's clock starts at its own first reading, which misleads if one is missing."""
    usual = np.quantile(first, 0.5, method="lower")
    late = first > usual
    if not late.any() or np.mean(first == usual) <= 0.5:
        return []
    text = (
        f"Most animals were first read on day {usual:g}, but {listed(name[late], 6)} later. Times "
        "count from each animal's own first reading: add the one at treatment if it is missing."
    )
    return [Note("warning", "late_first_reading", text)]


def _cure(mice: Mice) -> Array:
    """A tumour that is gone at the study's end was cured. A lasting, shrunken nodule may be a scar."""
    last = last_reading(mice.value)
    gone = (mice.fate == Fate.CURED) | ((last == 0) & (mice.fate == Fate.END))
    lasting = (last <= mice.value[:, 0]) & (mice.last_day - mice.day[:, 0] >= LASTING_DAYS)
    return np.select([gone, lasting | (last == 0)], [1, np.nan], 0)


def _from_curves(dataset: Dataset, fold: float) -> tuple[DosedAnimals, list[Note]]:
    dataset, notes = from_treatment(dataset)
    cohort, group = gather(dataset), dataset.text("group", ONLY_ARM)
    owner, first = encode(group, dataset["animal"])
    dose, prescribed, problems = _doses(dataset, owner, first)
    refuse(problems)
    mice = Mice.of(dataset, cohort, Limit.of(cohort.value))
    time, event = time_to_multiple(mice, fold)
    doses = dose[owner[mice.row]], prescribed[owner[mice.row]]
    outcome = time, event, _cure(mice), mice.ending if "fate" in dataset else mice.reason
    animals = DosedAnimals(mice.name, group[mice.row], *doses, *outcome, np.arange(len(time)), mice)

    notes += _late_starts(mice.name, mice.day[:, 0])
    unseen = mice.value[:, 0] == 0
    small = f"the first reading was too small to measure ({mention('start_day')} sets another)"
    for which, why in ((unseen, small), (np.isnan(time) & ~unseen, "there is only one reading")):
        if names := mice.name[which].tolist():
            text = f"{count(len(names), 'animal')} left out, as {why}: {listed(names, 6)}."
            notes.append(Note("warning", "animals_left_out", text))
    if np.isnan(time).all():
        raise InputError(" ".join(["No animal has a growth curve.", *(n.text for n in notes)]))
    if len(cohort.mouse) > len(time):
        text = "A mouse's tumours count as one: the time is that of their mean volume."
        notes.append(Note("info", "mean_of_tumours", text))
    return animals[np.isfinite(time)], notes
