"""Rises and falls that need no model. A rate at the start can be unknown while these are plain."""

from typing import NamedTuple

import numpy as np

from preclin.analyses.adaptation.prepare.labels import OFF, ON
from preclin.analyses.adaptation.prepare.study import AdaptationStudy
from preclin.inference.estimates import Estimates

LEVEL = 0.001
FOLD = 2.0  # more than plates differ by


class Change(NamedTuple):
    """The mean count on a condition's first and last day."""

    since: float
    until: float
    first: float
    last: float


def plain_changes(study: AdaptationStudy) -> dict[tuple[int, int], Change]:
    """By line and drug."""
    found = {}
    for index, (line, schedule) in enumerate(study.conditions if study.kind == "count" else ()):
        days = study.days(index)[[0, -1]]
        first, last = (study.value[(study.condition == index) & (study.day == d)] for d in days)
        low, high = sorted([first.mean(), last.mean()])
        clear = Estimates.welch(np.log1p(first), np.log1p(last)).p < LEVEL
        if schedule in (OFF, ON) and clear and high >= FOLD * low:
            found[line, int(schedule == ON)] = Change(days[0], days[1], first.mean(), last.mean())
    return found
