"""Readings that look mistyped. One such count would pass for a resistant clone."""

from dataclasses import replace

import numpy as np

from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare.study import AdaptationStudy
from preclin.core.arrays import Array, encode
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.presentation.wording import listed

JUMP = 4.0  # times the other counts
LEAST_PEERS = 5
PATTERN = 3  # so many readings of one condition, half as far out or more, are no slips
FAR_MARKER = 2.5  # times the range of the middle 90%: about 8 SDs


def without_slips(study: AdaptationStudy, options: Options) -> AdaptationStudy:
    """Far readings are named. Lone ones are left out, unless the method is the published one."""
    if study.kind == "event":
        return study
    group, value = encode(study.plate, study.condition, study.day)[0], study.value
    distance = _of_counts(value, group, study.well) if study.kind == "count" else _of_markers(value)
    far, others = distance > 1, np.bincount(study.condition, distance > 0.5)[study.condition]
    lone = far & (others < PATTERN)
    if options.published:
        lone[:] = False
    notes = []
    if lone.any():
        text = (
            f"Left out as a likely slip, far from all like readings: {_named(study, lone)}. Check "
            "your records. If a high count on drug is real, it may be a resistant clone."
        )
        notes.append(Note("warning", "possible_slip", text))
    if (kept := far & ~lone).any():
        text = (
            f"Far from the like readings, but analysed: {_named(study, kept)}. If these are slips, "
            f"correct them, or leave them out with {mention('exclude')}."
        )
        notes.append(Note("warning", "possible_slip", text))
    return replace(study.select(~lone), notes=[*notes, *study.notes])


def _named(study: AdaptationStudy, chosen: Array) -> str:
    value, day, rows = study.value, study.day, np.flatnonzero(chosen)
    return listed(
        (f"{value[i]:g} on day {day[i]:g} [{study.place(i, study.kind)}]" for i in rows), 8
    )


def _of_counts(count: Array, group: Array, well: Array) -> Array:
    """How far each lies from the like wells and from its own readings beside it; over 1 is far.

    Readings are in order of well and day, and like ones share a `group`.
    """
    level, same = np.log(count + 10.0), np.diff(well) == 0  # small counts differ much by chance
    before = np.append(np.nan, np.where(same, level[:-1], np.nan))
    after = np.append(np.where(same, level[1:], np.nan), np.nan)
    above, below = level - np.fmax(before, after), np.fmin(before, after) - level
    # With few wells to compare, only a spike between two of a well's own readings tells.
    apart = np.where(np.isfinite(before + after), np.inf, 0.0)
    for index in np.flatnonzero(np.bincount(group) >= LEAST_PEERS):
        like = level[group == index]
        lower, middle, upper = np.quantile(like, [0.25, 0.5, 0.75])
        apart[group == index] = abs(like - middle) / max(np.log(JUMP), 4 * (upper - lower))
    return np.fmin(apart, np.maximum(above, below) / np.log(JUMP))


def _of_markers(marker: Array) -> Array:
    lower, middle, upper = np.quantile(marker, [0.05, 0.5, 0.95])
    return abs(marker - middle) / (FAR_MARKER * (upper - lower) or np.inf)
