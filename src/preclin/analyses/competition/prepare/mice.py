"""Each mouse's baseline and later readings."""

from dataclasses import dataclass

import numpy as np

from preclin.analyses.competition.options import Options
from preclin.analyses.competition.prepare.readings import ShareReadings, read
from preclin.analyses.competition.prepare.slips import slips
from preclin.core.arrays import Array, encode, pad, positions
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError, refuse
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.presentation.wording import listed


@dataclass(frozen=True)
class Pairs:
    """The mice with a baseline and an output, by experiment and then by day, as equally long arrays.

    `experiment` is a place in `names`, and `others` is (mice, 2, populations). `days` and `shares`
    are (mice, readings), with NaN before a mouse's first. Days count from `baseline`, which is 0
    for the injection; `day` and `after` are the last reading.
    """

    names: list[str]
    experiment: Array
    guide: Array
    animal: Array
    row: Array
    baseline: Array
    days: Array
    shares: Array
    before: Array
    others: Array
    input_cells: Array
    capacity: Array
    resolution: float
    notes: list[Note]

    @property
    def day(self) -> Array:
        return self.days[:, -1]

    @property
    def after(self) -> Array:
        return self.shares[:, -1]

    @property
    def engrafted(self) -> bool:
        return bool(self.baseline.any())


def pair(dataset: Dataset, options: Options) -> Pairs:
    readings, resolution = read(dataset, options)
    readings = readings.take(np.flatnonzero(readings.animal != ""))
    if np.isnan(readings.share).all():
        raise InputError(f"{dataset.name} has no shares. Give two readings of each mouse.")
    experiment, first = encode(readings.experiment)
    names = readings.experiment[first].tolist()
    guide = _guides(readings, experiment, dataset)
    mouse, _ = encode(experiment, guide, readings.animal)
    since = dataset.start_day or 0
    engrafted = since > max(np.nanmin(readings.day), 0)
    start, end, notes = _ends(readings, experiment, mouse, dataset, engrafted)
    day = readings.day[end] - readings.day[start]
    order = np.lexsort((readings.share[end], readings.share[start], day, experiment[start]))
    start, end = start[order], end[order]

    def size(role: str) -> Array:
        """The flag, or the mouse's own cell, or the largest that its experiment gives."""
        given = getattr(options, role)
        if given is not None or role not in dataset:
            return np.full(len(start), given or np.nan)
        values, largest = dataset[role][readings.row], np.full(len(names), np.nan)
        np.fmax.at(largest, experiment, values)
        own = np.fmax(values[start], values[end])
        return np.where(np.isnan(own), largest[experiment[start]], own)

    return Pairs(
        names,
        experiment[start],
        guide[start],
        readings.animal[start],
        readings.row[start],
        readings.day[start] if engrafted else np.zeros(len(start)),
        *_courses(readings, mouse, start),
        readings.share[start],
        np.stack([readings.others[start], readings.others[end]], axis=1),
        size("input_cells"),
        size("capacity"),
        resolution,
        notes + slips(readings, experiment, dataset),
    )


def title(name: str) -> str:
    return name or "Edited cells"


def _guides(readings: ShareReadings, experiment: Array, dataset: Dataset) -> Array:
    """A guide need only be written on one of its mouse's rows."""
    guide = dataset.text("guide")[readings.row]
    mouse, first = encode(experiment, readings.animal)
    known = np.full(len(first), "", dtype=object)
    known[mouse[guide != ""]] = guide[guide != ""]
    return np.where(guide == "", known[mouse], guide)


def _courses(readings: ShareReadings, mouse: Array, start: Array) -> tuple[Array, Array]:
    """The days and shares of the mice with these baselines, each ending in the last column."""
    read = np.flatnonzero(~np.isnan(readings.share))
    read = read[np.argsort(-readings.day[read])]
    days, shares = (
        pad(values[read], mouse[read], positions(mouse[read]))[mouse[start], ::-1]
        for values in (readings.day, readings.share)
    )
    return days - readings.day[start, None], shares


def _ends(
    readings: ShareReadings, experiment: Array, mouse: Array, dataset: Dataset, engrafted: bool
) -> tuple[Array, Array, list[Note]]:
    """Each complete mouse's baseline and last reading, and notes on what that leaves out."""
    since = -np.inf if dataset.start_day is None else dataset.start_day
    read = np.flatnonzero(~np.isnan(readings.share) & (readings.day >= since))
    read = read[np.lexsort((readings.day[read], mouse[read]))]
    if np.isfinite(since) and len(np.unique(mouse[read])) == len(read):
        raise InputError(
            f"No mouse was read twice from day {since:g} on, so {mention('start_day')} leaves nothing "
            "to compare. Without it, mice that were killed late are compared with those killed early."
        )
    day, same = readings.day, mouse[read[1:]] == mouse[read[:-1]]
    start, end = read[np.r_[True, ~same]], read[np.r_[~same, True]]
    # The injection is on day 0, or on the first day of an experiment that counts from elsewhere.
    injected = np.full(experiment.max() + 1, np.inf)
    first = start[(start != end) | (day[start] == 0)]
    np.minimum.at(injected, experiment[first], day[first])
    twice = read[1:][same & (day[read[1:]] == day[read[:-1]])]
    fault = "has a second reading on day {day}. Keep one, or give each mouse its own name."
    problems = readings.problems(dataset, twice, fault)
    fault = (
        "has no input reading. Add its share at injection as day 0, and count days from there; or "
        "remove the mouse."
    )
    late = start[(day[start] != injected[experiment[start]]) & (not engrafted)]
    refuse(problems + readings.problems(dataset, late, fault))
    notes = []
    unread = np.unique(mouse, return_index=True)[1][np.setdiff1d(mouse, mouse[read])]
    if len(lost := np.r_[start[start == end], unread]):
        want = f"two readings from day {since:g} on" if engrafted else "an output reading"
        text = f"Left out, for want of {want}: {listed(map(readings.mouse, lost))}."
        notes.append(Note("warning", "no_output", text))
    return start[start != end], end[start != end], notes
