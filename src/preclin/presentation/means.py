"""The figure of every study: each arm's mean ± SEM, over the numbers of mice on study."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array
from preclin.core.chart import Colour, Mark

MOST_COUNTED_ARMS = 15
MOST_COUNTED_DAYS = 12


@dataclass(frozen=True)
class MeanLine:
    """An arm's mean on each of its days. Until day `whole_until` it had lost no mouse."""

    name: str
    colour: Colour
    day: Array
    mean: Array
    sem: Array
    whole_until: float

    def marks(self) -> list[Mark]:
        day, mean, colour = self.day, self.mean, self.colour
        whole = max(int((day <= self.whole_until).sum()), 1)
        marks = [
            Mark("errors", day, lower=mean - self.sem, upper=mean + self.sem, colour=colour),
            Mark("line", day[:whole], mean[:whole], colour=colour, label=self.name, symbol="arm"),
        ]
        if whole < len(day):
            rest = day[whole - 1 :], mean[whole - 1 :]
            marks.append(Mark("line", *rest, colour=colour, style="dashed"))
            marks.append(Mark("points", day[whole:], mean[whole:], colour=colour, symbol="open"))
        return marks


def spaced(days: Array, most: int = MOST_COUNTED_DAYS) -> Array:
    """The first day, and each later one that leaves room for a number after the one before."""
    kept = [days[0]]
    for day in days[1:]:
        if day - kept[-1] >= np.ptp(days) / (most + 2):
            kept.append(day)
    return np.array(kept)


def counts_beneath(
    heading: str, days: Array, counts: Array, colours: Sequence[Colour]
) -> list[Mark]:
    """A row for each arm of `counts` (arms, days), if there are few enough to read."""
    return [
        Mark("counts", days, text=[*map(str, row)], colour=colour, label=heading, symbol="arm")
        for row, colour in zip(counts.tolist(), colours, strict=True)
        if len(colours) <= MOST_COUNTED_ARMS
    ]
