"""The file as it stands: every mouse, its curves, and which day is today."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from preclin.analyses.monitor.options import Options
from preclin.core.arrays import Array, encode, group_max, group_median, pad, positions
from preclin.core.cohort import Fate
from preclin.core.dataset import Absent, Dataset
from preclin.tumours.curves import DIGITS, last_reading
from preclin.tumours.fates import fate_of, tells_of_leaving

WEEK = 7


@dataclass(frozen=True)
class Curves:
    """`row` is (curves, readings): rows of the dataset by day, then −1."""

    mouse: Array
    row: Array
    day: Array
    value: Array

    @classmethod
    def of(cls, mouse: Array, curve: Array, day: Array, value: Array) -> "Curves":
        rows = np.flatnonzero(np.isfinite(value))
        rows = rows[np.lexsort((day[rows], curve[rows]))]
        curve = np.unique(curve[rows], return_inverse=True)[1]
        index = curve, positions(curve)
        row = pad(rows, *index, fill=-1)
        return cls(mouse[row[:, 0]], row, pad(day[rows], *index), pad(value[rows], *index))

    @property
    def last_day(self) -> Array:
        return last_reading(self.day)

    @property
    def last(self) -> tuple[Array, Array]:
        """Indexes each curve's last reading."""
        return np.arange(len(self.mouse)), (self.row >= 0).sum(axis=1) - 1

    def first(self, kept: Array) -> Array:
        """Each curve's first value among those `kept`, or NaN."""
        return np.where(kept, self.value, np.nan)[np.arange(len(kept)), kept.argmax(axis=1)]


@dataclass(frozen=True)
class RunningStudy:
    """Days are dates, as ordinals, if the file is `dated`: late mice then share the others' today.

    Attributes
    ----------
    mouse : (rows,)
    row, study, arm : (mice,)
        A mouse's first row; a number for its model and experiment; and one for its arm in those.
    origin, last_day, today : (mice,)
        What to take off a day to have it as the file counts; and its own and the latest visit.
    astray : (mice,)
        Whether its last day is far past all others.
    curves
        Of "volume" and of "body_weight", where the file has them.
    """

    dataset: Dataset
    dated: bool
    mouse: Array
    row: Array
    study: Array
    arm: Array
    origin: Array
    last_day: Array
    today: Array
    astray: Array
    curves: dict[str, Curves]

    @cached_property
    def flanked(self) -> bool:
        return "volume" in self.curves and np.bincount(self.curves["volume"].mouse).max() > 1

    @cached_property
    def identity(self) -> list[str]:
        """The roles that it takes to tell the mice apart."""
        roles = ["animal"]
        for role in ("experiment", "model", "group"):
            known = encode(*map(self.names, roles))[0]
            if encode(known, self.names(role))[0].max() > known.max():
                roles.insert(-1, role)
        return roles

    @property
    def unread(self) -> list[Absent]:
        return [mouse for mouse in self.dataset.absent if mouse.reason == "not measured"]

    @cached_property
    def fate(self) -> Array:
        return self.dataset.text("fate")[self.row]

    @cached_property
    def fate_day(self) -> Array:
        stated = self.dataset["fate_day"][self.row] if "fate_day" in self.dataset else np.nan
        return stated + self.origin

    def names(self, role: str) -> Array:
        """The latest that each mouse has, as it may have moved to another cage."""
        text = self.dataset.text(role)
        order = np.lexsort((self.dataset["day"], text != "", self.mouse))
        return text[order[np.bincount(self.mouse).cumsum() - 1]]


def prepare(dataset: Dataset, options: Options) -> RunningStudy:
    study = encode(dataset.text("experiment"), dataset.text("model"))[0]
    arm = encode(study, dataset.text("group"))[0]
    mouse, row = encode(arm, dataset["animal"])
    blank = np.full(len(dataset), np.nan)
    origin = group_median(dataset.columns.get("date", blank) - dataset["day"], mouse)
    origin = np.where(np.isnan(origin), group_median(origin, study[row])[study[row]], origin)
    dated = bool(np.isfinite(origin).all())
    origin = origin if dated else np.zeros(len(row))
    day = dataset["day"] + origin[mouse]
    volume = _without_future_zeros(dataset, day, study)
    weight = dataset.columns.get("body_weight", blank)
    if dataset.measure == "body weight":
        volume, weight = blank, dataset["volume"]
    if dataset.start_day is not None:
        weight = np.where(dataset["day"] < dataset.start_day, np.nan, weight)
    # A weight is repeated beside each tumour of the mouse.
    weight = np.where(positions(encode(mouse, day, np.isfinite(weight))[0]) == 0, weight, np.nan)
    tumour = encode(mouse, dataset.text("tumor"))[0]
    curves = {
        role: Curves.of(mouse, curve, day, value)
        for role, curve, value in (("volume", tumour, volume), ("body_weight", mouse, weight))
        if np.isfinite(value).any()
    }
    read = np.where(np.isfinite(volume) | np.isfinite(weight), day, -np.inf)
    last, calendar = group_max(read, mouse), study[row] * (not dated)
    astray = _astray(read, mouse, calendar)
    today = group_max(np.where(astray, -np.inf, last), calendar)[calendar]
    return RunningStudy(
        dataset, dated, mouse, row, study[row], arm[row], origin, last, today, astray, curves
    )


def _without_future_zeros(dataset: Dataset, day: Array, study: Array) -> Array:
    """A formula gives 0 for visits to come, which in a shrinking tumour the reader takes for a cure."""
    volume, padded = dataset["volume"], np.bincount(study, dataset.flagged("zeros_after_death")) > 0
    latest = group_max(np.where(volume > 0, day, -np.inf), study)
    return np.where((padded & np.isfinite(latest))[study] & (day > latest[study]), np.nan, volume)


def _astray(day: Array, mouse: Array, calendar: Array) -> Array:
    """One mistyped day must not make every other mouse overdue."""
    last = group_max(day, mouse)
    latest = group_max(last, calendar)[calendar]
    before = group_max(np.where(day < latest[mouse], day, -np.inf), calendar[mouse])[calendar]
    beyond = (last > before + WEEK) & np.isfinite(before)
    alone = (np.bincount(calendar, beyond) == 1) & (np.bincount(calendar) > 3)
    return beyond & alone[calendar]


def has_left(unread: Absent) -> bool:
    """The words beside it may be any remark, or the end that is planned."""
    return tells_of_leaving(unread.remark) and fate_of(unread.remark) != Fate.END


def summed(tumours: Curves) -> Curves:
    """Each mouse's total. A tumour that was not read at a visit keeps its last size."""
    read = np.nonzero(tumours.row >= 0)
    mouse, day = tumours.mouse[read[0]], tumours.day[read]
    visit, first = encode(mouse, day)
    steps = np.bincount(visit, np.diff(tumours.value, prepend=0)[read])
    total = Curves.of(mouse[first], mouse[first], day[first], steps)
    rows = np.where(total.row >= 0, tumours.row[read][first][total.row], -1)
    return replace(total, row=rows, value=total.value.cumsum(axis=1).round(DIGITS))
