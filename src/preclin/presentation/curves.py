"""The curves chart: every tumour of an arm, under the arm's fitted curve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from preclin.core.arrays import Array
from preclin.core.chart import NEUTRAL, Axis, Chart, Colour, Mark, Panel
from preclin.core.cohort import Cohort, Fate
from preclin.core.dataset import Dataset
from preclin.presentation.wording import capital

MOST_PANELS = 20
FATE_NAMES = {
    Fate.END: "Followed to the end",
    Fate.SIZE: "Removed for size",
    Fate.DEAD: "Found dead",
    Fate.SACRIFICED: "Sacrificed, no reason recorded",
    Fate.NONE: "Left early, no reason recorded",
}
_SYMBOLS: tuple[tuple[Any, str, list[Fate]], ...] = (
    ("triangle", FATE_NAMES[Fate.SIZE], [Fate.SIZE]),
    ("cross", FATE_NAMES[Fate.DEAD], [Fate.DEAD]),
    ("square", "Removed for another reason", [Fate.TOXICITY, Fate.OTHER, Fate.CURED]),
    ("open", FATE_NAMES[Fate.NONE], [Fate.NONE]),
)


@dataclass(frozen=True)
class FittedLine:
    """An arm's fitted volumes, with the lower and upper edge of its band if it has one."""

    days: Array
    volume: Array
    band: Array | None = None


@dataclass(frozen=True)
class CurveChart:
    """Draws a study's tumours. Readings under the `limit` of measurement lie at it."""

    dataset: Dataset
    cohort: Cohort
    limit: float

    @property
    def axis(self) -> Axis:
        return size_axis(self.dataset)

    def chart(self, panels: Sequence[Panel], caption: str) -> Chart:
        title = "Every animal, under its arm's fitted curve"
        return Chart("curves", title, panels, Axis("Day"), self.axis, caption)

    def line(self, fitted: FittedLine, colour: Colour = NEUTRAL, label: str = "") -> Mark:
        least, most = self._range()
        inside = (fitted.volume >= least) & (fitted.volume <= most)
        volume = np.where(inside, fitted.volume, np.nan)
        return Mark("line", fitted.days, volume, colour=colour, label=label)

    def fitted(self, own: FittedLine, colour: Colour, control: FittedLine | None) -> list[Mark]:
        marks = []
        if control is not None:
            marks.append(replace(self.line(control, label="Control's curve"), style="dashed"))
        if own.band is not None:
            lower, upper = np.clip(own.band, *self._range())
            marks.append(Mark("band", own.days, lower=lower, upper=upper, colour=colour))
        return [*marks, self.line(own, colour)]

    def _range(self) -> tuple[float, float]:
        """A fit may flare where few animals are left, so the readings set the axis."""
        value = self.cohort.value
        return max(np.nanmin(value), self.limit) / 1.5, np.nanmax(value) * 1.5

    def tumours(self, arm: int, colour: Colour, among: Array | bool = True) -> list[Mark]:
        """An arm's tumours, or those of them `among` some; how each ended; and the mice on study."""
        dataset, cohort = self.dataset, self.cohort
        own, value = (cohort.arm == arm) & among, np.maximum(cohort.value, self.limit)
        lines = joined(cohort.day[own]), joined(value[own])
        marks = [Mark("line", *lines, colour=colour, style="faint")]
        if dataset.start_day is not None:
            early = (dataset["day"] < dataset.start_day) & (dataset["volume"] > 0)
            early &= dataset.text("group", cohort.arms[arm]) == cohort.arms[arm]
            if early.any():
                before = dataset["day"][early], dataset["volume"][early]
                marks.append(Mark("points", *before, style="faint", label="Before the baseline"))
        if self.limit > 0:
            marks.append(Mark("rule", y=[self.limit], style="faint", label="Limit of measurement"))
        last_day, last_value = cohort.day[cohort.last], value[cohort.last]
        for symbol, label, fates in _SYMBOLS:
            if (ended := own & np.isin(cohort.fate, fates)).any():
                points = last_day[ended], last_value[ended]
                marks.append(Mark("points", *points, symbol=symbol, label=label))
        return [*marks, *dosing_marks(dataset, [cohort.arms[arm]]), self._on_study(own)]

    def _on_study(self, own: Array) -> Mark:
        cohort, last_day = self.cohort, self.cohort.day[self.cohort.last]
        stayed = (cohort.fate == Fate.END) & (last_day > last_day.max() - cohort.visit)
        days = np.unique(cohort.day[np.isfinite(cohort.day)])
        targets = np.linspace(days[0], days[-1], 5)
        shown = np.unique(days[abs(days - targets[:, None]).argmin(axis=1)])
        left = [len(set(cohort.mouse[own & (stayed | (last_day >= day))])) for day in shown]
        return Mark("counts", shown, text=[str(count) for count in left])


def size_axis(dataset: Dataset, log: bool = True) -> Axis:
    name, unit = capital(dataset.measure), dataset.units.get("volume")
    tumours = dataset.measure != "body weight"
    return Axis(f"{name}, {unit}" if unit else name, log=log, of_size=tumours)


def arm_colour(arm: int, control: int | None) -> int:
    """The control is grey, and the other arms take the palette in order."""
    return NEUTRAL if arm == control else arm - (control is not None and arm > control)


def arm_colours(dataset: Dataset, arms: Sequence[str], control: int | None) -> list[Colour]:
    """The user's, or else by their places among all the file's arms, which no cut can change."""
    every = list(dict.fromkeys([*dataset.text("group", arms[0]).tolist(), *arms]))
    grey = None if control is None else every.index(arms[control])
    return [dataset.colours.get(arm, arm_colour(every.index(arm), grey)) for arm in arms]


def dosing_marks(dataset: Dataset, arms: Sequence[str]) -> list[Mark]:
    """The days on which any of these arms was dosed."""
    days = sorted({day for arm in arms for day in dataset.dosing.get(arm, ())})
    return [Mark("rug", days, label="Dosing")] if days else []


def joined(curves: Array) -> Array:
    """Padded curves as one line with gaps."""
    ended = np.column_stack([curves, np.full(len(curves), np.nan)]).ravel()
    return ended[np.isfinite(ended) | np.isfinite(np.roll(ended, 1))]
