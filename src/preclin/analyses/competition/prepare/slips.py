"""Shares that look like a slipped decimal point, or a fraction among percentages."""

import numpy as np

from preclin.analyses.competition.prepare.batch import BACKGROUND, SAME_VISIT
from preclin.analyses.competition.prepare.readings import ShareReadings
from preclin.core.arrays import Array
from preclin.core.dataset import Dataset
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.presentation.wording import count, paragraph, percent

MOST_NAMED = 8


def slips(readings: ShareReadings, experiment: Array, dataset: Dataset) -> list[Note]:
    """Far from the other mice of its day, and like them but for a power of ten."""
    order = np.flatnonzero(readings.share >= 0)
    order = order[np.lexsort((readings.day[order], experiment[order]))]
    share, day = readings.share[order], readings.day[order]
    later = (np.diff(experiment[order]) > 0) | (day[1:] > SAME_VISIT * abs(day[:-1]))
    visit = np.r_[0, later.cumsum()]
    usual = _median(share, visit)
    sd = np.maximum(1.48 * _median(abs(share - usual), visit), 0.1 * usual)
    power = np.round(np.log10(np.maximum(usual, 1e-9) / np.maximum(share, 1e-9)))
    # Among mice that scatter widely, or near the background, a tenfold gap is no surprise.
    telling = (sd < usual / 4) & (np.maximum(share, usual) > 2 * BACKGROUND)
    far = telling & (abs(share - usual) > 4 * sd) & (np.bincount(visit)[visit] > 2)
    mended = (power != 0) & (abs(power) <= 2) & (abs(share * 10**power - usual) < 3 * sd)
    if not len(found := np.flatnonzero(far & mended)):
        return []
    fault = "has {:g}% on day {{day}}, where the others have about {}."
    named = (
        readings.problems(dataset, order[[i]], fault.format(100 * share[i], percent(usual[i])))[0]
        for i in found[:MOST_NAMED]
    )
    advice = f"Correct a slip, or leave it out with {mention('exclude')}."
    text = f"{count(len(found), 'share looks', 'shares look')} wrong by a power of ten."
    return [Note("warning", "slip", paragraph(text, *named, advice))]


def _median(values: Array, groups: Array) -> Array:
    """Of each value's group."""
    ordered, size = values[np.lexsort((values, groups))], np.bincount(groups)
    first = size.cumsum() - size
    return (ordered[first + (size - 1) // 2] + ordered[first + size // 2])[groups] / 2
