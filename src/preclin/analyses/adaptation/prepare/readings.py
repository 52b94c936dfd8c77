"""A study's readings in the form that their likelihood takes."""

import re

import numpy as np

from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare.study import AdaptationStudy
from preclin.core.arrays import Array
from preclin.core.errors import InputError, refuse
from preclin.core.mentions import mention
from preclin.models.branching.likelihoods import Counts, EventTimes, Markers

BINS = 199
START, DIVISION, DEATH, END = range(4)
EVENT_WORDS = {
    START: "start|seeded|founders?",
    DIVISION: "divi(sion|ded?)|birth|mitosis|proliferation",
    DEATH: "death|died?|dead|apoptosis",
    END: "end|stop",
}


def counts(study: AdaptationStudy, linked: bool) -> Counts:
    whole = np.rint(study.value).astype(np.int64)
    return Counts.of(study.course(), study.condition, study.day, whole, study.well, linked)


def marker_values(study: AdaptationStudy, options: Options) -> Array:
    """On the phenotype's scale."""
    sensitive, resistant = options.marker_levels
    return (study.value - sensitive) / (resistant - sensitive)


def markers(study: AdaptationStudy, options: Options) -> Markers:
    values = marker_values(study, options)
    if not (-0.5 < values.mean() < 1.5 and 0 < values.std() < 1.5):
        raise InputError(
            "The marker must vary from cell to cell, on a scale where sensitive cells average "
            f"{options.marker_levels[0]:g} and resistant cells {options.marker_levels[1]:g}. Here it "
            f"runs from {study.value.min():g} to {study.value.max():g}. Give those two averages with "
            f"{mention('marker_levels')}."
        )
    return Markers.of(study.course(), study.condition, study.day, values)


def events(study: AdaptationStudy, options: Options) -> EventTimes:
    kind, cells = _event_rows(study)
    if options.seeded_cells and {*study.condition[kind == START]} == {*study.condition}:
        reason = "the 'start' rows give the cells"
        raise InputError(f"{mention('seeded_cells')} does not apply, as {reason}. Drop it.")
    parts = []
    for index, condition in enumerate(study.conditions):
        here = study.condition == index
        first = founders(study, index, options)
        if len(np.unique([*study.day[here & (kind == END)], study.day[here].max()])) > 1:
            raise InputError(
                f"{condition.name}: every 'end' row must have the same day, with no "
                "event after it. Cut all the wells at the earliest end."
            )
        if not cells[here & np.isin(kind, (DIVISION, DEATH))].any() or not study.day[here].any():
            raise InputError(f"{condition.name}: there is no division or death to time.")
        parts.append(_binned(study.day[here], kind[here], cells[here], first, options.published))
    day, cell_days, observed = (np.hstack(column) for column in zip(*parts, strict=True))
    return EventTimes(
        study.course(), np.repeat(np.arange(len(parts)), BINS), day, cell_days, observed
    )


def founders(study: AdaptationStudy, condition: int, options: Options) -> float:
    """The cells that were followed from day 0."""
    (kind, cells), here = _event_rows(study), study.condition == condition
    if (starts := here & (kind == START)).any():
        return float(cells[starts].sum())
    if options.seeded_cells is not None and options.view_fraction == 1:
        wells = len(set(study.dataset.text("well")[study.row[here]]))
        return float(options.seeded_cells * wells)
    raise InputError(
        f"{study.conditions[condition].name}: the number of cells at the start is missing. Add a row "
        "for day 0 with the event 'start' and that number in a column named 'cells', or give "
        f"{mention('seeded_cells')} with {mention('view_fraction', 1)}."
    )


def _event_rows(study: AdaptationStudy) -> tuple[Array, Array]:
    """Each row's kind of event, and how many cells it stands for."""
    kind = np.full(len(study.row), -1)
    for label in set(study.value):
        for event, words in EVENT_WORDS.items():
            if re.fullmatch(words, label.casefold()):
                kind[study.value == label] = event
    cells = np.ones(len(kind))
    if "cells" in study.dataset:
        cells = np.nan_to_num(study.dataset["cells"][study.row], nan=1.0)
    checks = (
        (kind < 0, "event", "an event is 'start', 'division', 'death' or 'end'"),
        ((kind == START) & (study.day > 0), "day", "a 'start' must be on day 0"),
        (cells % 1 != 0, "cells", "a number of cells must be whole"),
    )
    for wrong, role, rule in checks:
        refuse([f"{study.place(i, role)}: {rule}. Correct it." for i in np.flatnonzero(wrong)])
    return kind, cells


def _binned(day: Array, kind: Array, cells: Array, first: float, middles: bool) -> list[Array]:
    """The middle of each bin, its cell-days, and its divisions and deaths."""
    edges = np.linspace(0, day.max(), BINS + 1)
    middle = (edges[1:] + edges[:-1]) / 2
    divisions, deaths = cells * (kind == DIVISION), cells * (kind == DEATH)
    times, place = np.unique(np.append(day, 0.0), return_inverse=True)
    alive = first + np.cumsum(np.bincount(place[:-1], divisions - deaths))
    if (alive < 0).any() or (np.diff(alive)[alive[:-1] == 0] != 0).any():
        raise InputError(
            f"By day {times[(alive <= 0).argmax()]:g} no cell is left, yet more events follow. "
            "Check the number of cells at the start."
        )
    lived = np.append(0, np.cumsum(alive[:-1] * np.diff(times)))
    cell_days = np.diff(np.interp(edges, times, lived))
    if middles:
        cell_days = alive[np.searchsorted(times, middle, side="right") - 1] * edges[1]
    observed = [np.histogram(day, edges, weights=weights)[0] for weights in (divisions, deaths)]
    return [middle, cell_days, np.array(observed)]
