"""One row for each animal, from a table of times or from volume curves."""

import re
from dataclasses import dataclass, replace

import numpy as np

from preclin.core.arrays import Array, encode
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError, refuse
from preclin.core.result import Note
from preclin.presentation.wording import count, listed
from preclin.tumours.baseline import from_treatment
from preclin.tumours.cohort import ONLY_ARM, gather
from preclin.tumours.curves import mouse_curves
from preclin.tumours.events import crossing_time
from preclin.tumours.limit import measurement_limit

YES, NO = {"1", "1.0", "yes", "y", "true"}, {"0", "0.0", "no", "n", "false"}
REACHED, CENSORED = {"event", "reached", "endpoint"}, {"censored", "not reached", "cured"}
LOST = re.compile(r"(found[ _])?dead|died|lost|alive|end[ _]of[ _]study|tumou?r[ _-]free")


@dataclass(frozen=True)
class Animals:
    """Arrays are (animals,). `prescribed` is NaN where it is not known.

    `curves` holds the days and volumes (2, animals, readings) of a file that has them.
    """

    name: Array
    group: Array
    dose: Array
    prescribed: Array
    time: Array
    event: Array
    curves: Array | None = None

    def __getitem__(self, which: Array) -> "Animals":
        columns = self.name, self.group, self.dose, self.prescribed, self.time, self.event
        name, group, dose, prescribed, time, event = (column[which] for column in columns)
        curves = None if self.curves is None else self.curves[:, which]
        return Animals(name, group, dose, prescribed, time, event, curves)

    def at_fold(self, fold: float) -> "Animals":
        """With the days from the first reading to this multiple of it."""
        assert self.curves is not None
        day, volume = self.curves
        reached_on, event = crossing_time(day, volume, fold * volume[:, 0])
        return replace(self, time=np.round(reached_on - day[:, 0], 9), event=event)


def read_animals(dataset: Dataset, fold: float) -> tuple[Animals, list[Note]]:
    models = list(dict.fromkeys(filter(None, dataset.text("model"))))
    if len(models) > 1:
        raise InputError(
            f"The file holds {len(models)} models ({listed(models, 3)}), which grow at their own "
            f"rates. Analyse one at a time, as with --only 'model={models[0]}'."
        )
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
        if (words & (YES | NO) and len(words) > 1 and words <= YES | NO | {""}) or words & CENSORED:
            raise InputError(
                f"The column {header!r} may say which animals reached the endpoint. If it does, add "
                f"--column 'event={header}' (or 'censored={header}'). If they all reached it, add a "
                "column named event that holds 1."
            )
        if lost := sorted(filter(LOST.fullmatch, words)):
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


def _from_times(dataset: Dataset) -> Animals:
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
    return Animals(name, group, dose, prescribed, time, event)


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
    known = reached | CENSORED | YES | NO
    meaning = "reached the endpoint" if role == "event" else "did not reach the endpoint"
    problems = [
        f"Animal {dataset['animal'][row]} has {cells[row]!r} in the {role} column "
        f"({dataset.place(row, role)}). Write 1 if it {meaning}, and otherwise 0."
        for row, word in enumerate(words)
        if word not in known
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


def _from_curves(dataset: Dataset, fold: float) -> tuple[Animals, list[Note]]:
    dataset, notes = from_treatment(dataset)
    cohort, group = gather(dataset), dataset.text("group", ONLY_ARM)
    owner, first = encode(group, dataset["animal"])
    dose, prescribed, problems = _doses(dataset, owner, first)
    refuse(problems)
    rows = cohort.row[np.unique(cohort.mouse, return_index=True)[1]]
    limit = measurement_limit(cohort.value[None])[0]
    layers = [cohort.day, np.maximum(cohort.value, limit), cohort.value * (cohort.value >= limit)]
    day, volume, measured = mouse_curves(np.stack(layers), cohort.mouse)
    name, unknown = dataset["animal"][rows], np.full(len(rows), np.nan)
    doses = dose[owner[rows]], prescribed[owner[rows]]
    animals = Animals(name, group[rows], *doses, unknown, unknown, np.stack([day, volume]))

    notes += _late_starts(name, day[:, 0])
    unseen, once = measured[:, 0] == 0, np.isfinite(day).sum(axis=1) < 2
    for which, why in (
        (
            unseen,
            "the first reading was too small to measure (--start-day sets the day of treatment)",
        ),
        (once & ~unseen, "there is only one reading"),
    ):
        if which.any():
            text = (
                f"{count(int(which.sum()), 'animal')} left out, as {why}: {listed(name[which], 6)}."
            )
            notes.append(Note("warning", "animals_left_out", text))
    if (unseen | once).all():
        raise InputError(" ".join(["No animal has a growth curve.", *(n.text for n in notes)]))
    if len(cohort.mouse) > len(rows):
        text = "A mouse's tumours count as one: the time is that of their mean volume."
        notes.append(Note("info", "mean_of_tumours", text))
    return animals[~(unseen | once)].at_fold(fold), notes
