"""One row for each animal, from a table of times or from volume curves."""

from dataclasses import dataclass, replace

import numpy as np

from preclin.core.arrays import Array, encode
from preclin.core.cohort import Fate
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError, refuse
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.presentation.wording import count, listed
from preclin.tumours.baseline import from_treatment
from preclin.tumours.cohort import ONLY_ARM, gather, require_one_model
from preclin.tumours.events import time_to_multiple
from preclin.tumours.fates import fate_of, standard_words
from preclin.tumours.limit import Limit
from preclin.tumours.mice import Mice

YES, NO = {"1", "1.0", "yes", "y", "true"}, {"0", "0.0", "no", "n", "false"}
REACHED = {"event", "reached", "endpoint"}
SHORT_OF_ENDPOINT = (Fate.END, Fate.CURED, Fate.NONE)


@dataclass(frozen=True)
class DosedAnimals:
    """Arrays are (animals,). `prescribed` is NaN, and `ending` is "", where the file does not say.

    `mice` are the curves of a file that has them, and `mouse` is each animal's place among them.
    """

    name: Array
    group: Array
    dose: Array
    prescribed: Array
    time: Array
    event: Array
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
    if "volume" in dataset:
        return _from_curves(dataset, fold)
    return _from_times(dataset), _without_events(dataset)


def _without_events(dataset: Dataset) -> list[Note]:
    """With no event column every time is an event, so look for signs that some are not."""
    if "event" in dataset or "censored" in dataset:
        return []
    for header, cells in dataset.others.items():
        words = {str(cell).strip().casefold() for cell in cells}
        if words & (YES | NO) and len(words) > 1 and words <= YES | NO | {""}:
            raise InputError(
                f"The column {header!r} may say which animals reached the endpoint. If it does, use "
                f"{mention('column', f'event={header}')} (or 'censored={header}'). If they all "
                "reached it, add a column named event that holds 1."
            )
        fates = {word: fate_of(word) for word in sorted(words) if standard_words(word)}
        if lost := [w for w, fate in fates.items() if fate not in (Fate.SIZE, Fate.SACRIFICED)]:
            raise InputError(
                f"The column {header!r} holds {lost[0]!r}, so some animals may not have reached the "
                "endpoint. Add a column named event, with 0 for those and 1 for the others."
            )
    text = "The file has no event column, so every animal is taken to have reached the endpoint."
    longest = dataset["time"].max()
    if (tied := int((dataset["time"] == longest).sum())) < 3:
        return [Note("info", "no_event_column", text)]
    text += (
        f" But {tied} share the longest time, {longest:g} days. If the study ended then, add a column "
        "named event with 0 for them and 1 for the others."
    )
    return [Note("warning", "no_event_column", text)]


def _from_times(dataset: Dataset) -> DosedAnimals:
    name, group, time = dataset["animal"], dataset.text("group", ONLY_ARM), dataset["time"]
    rows = np.arange(len(name))
    dose, prescribed, problems = _doses(dataset, rows, rows)
    for row in rows[~(time > 0)]:
        fault = "no time" if np.isnan(time[row]) else f"a time of {time[row]:g}"
        problems.append(
            f"Animal {name[row]} has {fault} ({dataset.place(row, 'time')}). Give the days to the "
            "endpoint or, if it was not reached, the days followed and an event of 0."
        )
    codes, first = encode(group, name, dose)
    problems += [
        f"Animal {name[row]} is listed twice ({dataset.place(first[codes[row]], 'animal')} and "
        f"{dataset.place(row, 'animal')}). Give one row for each animal, or a column of volumes."
        for row in rows[first[codes] != rows]
    ]
    event, unclear = _events(dataset)
    refuse(problems + unclear)
    return DosedAnimals(name, group, dose, prescribed, time, event, dataset.text("fate"), rows)


def _events(dataset: Dataset) -> tuple[Array, list[str]]:
    """Whether each animal reached the endpoint, and the cells that do not say."""
    event, problems = _said(dataset, "event" if "event" in dataset else "censored")
    if "event" in dataset and "censored" in dataset and not problems:
        other, problems = _said(dataset, "censored")
        problems = problems or [
            f"Animal {dataset['animal'][row]} is marked both as an event and as censored "
            f"({dataset.place(row, 'censored')}). Correct it, or keep one of the two columns."
            for row in np.flatnonzero(event & ~other).tolist()
        ]
    return event, problems


def _said(dataset: Dataset, role: str) -> tuple[Array, list[str]]:
    cells = dataset.text(role)
    words = [cell.strip().casefold() for cell in cells]
    reached = REACHED | (YES if role == "event" else NO | {""})
    known = reached | YES | NO
    meaning = "reached the endpoint" if role == "event" else "did not reach the endpoint"
    problems = [
        f"Animal {dataset['animal'][row]} has {cells[row]!r} in the {role} column "
        f"({dataset.place(row, role)}). Write 1 if it {meaning}, and otherwise 0."
        for row, word in enumerate(words)
        if word not in known and not (word and fate_of(word) in SHORT_OF_ENDPOINT)
    ]
    return np.array([word in reached for word in words]), problems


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
        for animal in np.flatnonzero(
            (least < 0) | (least < most) | np.isnan(least) & (role == "dose")
        ):
            if np.isnan(least[animal]):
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


def _from_curves(dataset: Dataset, fold: float) -> tuple[DosedAnimals, list[Note]]:
    dataset, notes = from_treatment(dataset)
    cohort, group = gather(dataset), dataset.text("group", ONLY_ARM)
    owner, first = encode(group, dataset["animal"])
    dose, prescribed, problems = _doses(dataset, owner, first)
    refuse(problems)
    mice = Mice.of(dataset, cohort, Limit.of(cohort.value))
    time, event = time_to_multiple(mice, fold)
    doses = dose[owner[mice.row]], prescribed[owner[mice.row]]
    ending = mice.ending if "fate" in dataset else mice.reason
    places = np.arange(len(time))
    animals = DosedAnimals(mice.name, group[mice.row], *doses, time, event, ending, places, mice)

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
