"""Piecewise-linear log growth of mice in arms in PDX models (Savel et al. 2023). Time is in weeks.

A curve's coefficients are its rate in each period, after its baseline. A model's columns are a rate
for each period that all its arms share (random only), its baseline, and each of its arms' rates.

Flexible curves go beyond the paper's straight lines from one baseline. Each arm's baseline has an
offset, and each model bends in a way that all its arms share, so that an arm is compared with the
control on the same days. The offsets, then the bends, follow a model's other columns.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from preclin.core.arrays import Array
from preclin.models.mixed import Correlated, Curves, Fit, Level, MixedModel, Smoothing, fit
from preclin.models.mixed.levels import Selection
from preclin.models.mixed.readings import Readings

WEEK = 7.0
MOUSE, CELL, MODEL = range(3)  # the levels
BASELINE_SPREAD, RATE_SPREAD = 1.5, 0.6  # usual SDs over the error SD
DEGREE = 3  # of the bends
BEND_SD = 0.2  # of the first bend's column, which suits the engine's starting values


@dataclass(frozen=True)
class TrialLayout:
    """`subgroup` (models,) numbers each model's; `arm` (models, slots) its arms, then −1.

    In the random-treatment structure a slot must mean one arm, so any −1 stands in that arm's slot.
    """

    subgroup: Array
    arm: Array

    @cached_property
    def run(self) -> Array:
        """(subgroups, arms): whether any model of the subgroup has the arm."""
        run = np.zeros((self.subgroup.max() + 1, self.arm.max() + 2), bool)
        run[self.subgroup[:, None], self.arm] = True
        return run[:, :-1]

    @property
    def complete(self) -> bool:
        """Whether every model has every arm of its subgroup."""
        return bool(((self.arm >= 0).sum(axis=1) == self.run.sum(axis=1)[self.subgroup]).all())

    def rates(self, periods: int) -> Array:
        """(subgroups, arms, periods): places among the fixed effects, after the baselines; or −1."""
        order = np.cumsum(self.run).reshape(self.run.shape) - 1
        places = len(self.run) + periods * order[..., None] + np.arange(periods)
        return np.where(self.run[..., None], places, -1)

    def places(self, periods: int, bends: int | None = None) -> Array:
        """Of each model's columns among the fixed effects. Flexible curves have a number of `bends`."""
        rates, models = self.rates(periods), len(self.arm)
        cells, present = (self.subgroup[:, None], self.arm), self.arm >= 0
        own = np.where(present[..., None], rates[cells], -1).reshape(models, -1)
        columns = [np.full((models, periods), -1), self.subgroup, own]
        if bends is not None:
            later = self.run & (self.run.cumsum(axis=1) > 1)  # a subgroup's first arm has no offset
            offsets = rates.max() + later.cumsum().reshape(later.shape)
            columns.append(np.where(present & later[cells], offsets[cells], -1))
            columns.append(np.tile(offsets.max() + 1 + np.arange(bends), (models, 1)))
        places = np.column_stack(columns)
        return np.column_stack([places, np.full(models, places.max() + 1)])


def basis(time: Array, change: float | None) -> Array:
    """The columns of a curve at `time`, along a new last axis."""
    rates = [time] if change is None else [np.minimum(time, change), np.maximum(time - change, 0)]
    return np.stack([np.ones_like(time), *rates], axis=-1)


@dataclass(frozen=True)
class Bends:
    """Smooth departures from the straight lines that fit them best, the largest first.

    They are polynomials in t / (t + `middle`), so the few curves that run very long do not set them.
    """

    change: float | None
    middle: float
    weights: Array

    @classmethod
    def of(cls, time: Array, change: float | None) -> "Bends":
        """From the `time` of every reading."""
        raw = cls(change, float(time.mean()), np.eye((2 if change is None else 3) + DEGREE))
        lines, powers = np.split(raw(time), [-DEGREE], axis=1)
        rest = np.vstack([-np.linalg.lstsq(lines, powers)[0], np.eye(DEGREE)])
        variances, axes = np.linalg.eigh(np.cov(raw(time) @ rest, rowvar=False))
        kept = np.flatnonzero(variances > 1e-9)[::-1]
        return replace(raw, weights=rest @ axes[:, kept] * BEND_SD / np.sqrt(variances.max()))

    @property
    def count(self) -> int:
        return self.weights.shape[1]

    def __call__(self, time: Array) -> Array:
        powers = (time / (time + self.middle))[..., None] ** np.arange(1, DEGREE + 1)
        return np.concatenate([basis(time, self.change), powers], axis=-1) @ self.weights


def _curve_columns(time: Array, change: float | None, bends: Bends | None) -> Array:
    lines = basis(time, change)
    return np.concatenate([lines, bends(time)], axis=-1) if bends else lines


@dataclass(frozen=True)
class TrialCurves:
    """The readings of a batch of trials, reduced once for one change point.

    `centre` (replicates,) was taken from the log volumes. Flexible curves have `bends`.
    """

    layout: TrialLayout
    change: float | None
    bends: Bends | None
    mice: int
    bottom: Curves | Readings
    centre: Array

    @classmethod
    def of(
        cls,
        layout: TrialLayout,
        time: Array,
        y: Array,
        change: float | None,
        flexible: bool = False,
    ) -> "TrialCurves":
        """`y` is (replicates, models, slots, mice, tumours, readings), and `time` broadcasts."""
        count, _, _, mice, tumours, readings = y.shape
        seen, centre = np.isfinite(y), np.nanmean(y.reshape(count, -1), axis=1)
        bends = Bends.of(np.broadcast_to(time, y.shape)[seen], change) if flexible else None
        design = _curve_columns(np.nan_to_num(time), change, bends)
        rows = np.empty((*y.shape, design.shape[-1] + 1))
        rows[..., :-1], rows[..., -1] = design, y - centre.reshape(-1, 1, 1, 1, 1, 1)
        rows = rows.reshape(count, -1, tumours, readings, rows.shape[-1])
        seen = seen.reshape(rows.shape[:-1])
        if tumours > 1:
            bottom = Curves.of(rows, seen, _curve_effects(1 if change is None else 2))
            return cls(layout, change, bends, mice, bottom, centre)
        return cls(layout, change, bends, mice, Readings.of(rows[:, :, 0], seen[:, :, 0]), centre)

    @property
    def periods(self) -> int:
        return 1 if self.change is None else 2

    @property
    def flexible(self) -> bool:
        return self.bends is not None

    def columns(self, time: Array) -> Array:
        """Of a mouse's curve, along a new last axis."""
        return _curve_columns(time, self.change, self.bends)

    def _levels(self, structure: str) -> tuple[Level | Selection, ...]:
        periods, slots = self.periods, self.layout.arm.shape[1]
        rates = (RATE_SPREAD,) * periods
        # With one mouse in a cell, its own effects already hold the cell's.
        in_cells = structure == "by-arm" and self.mice > 1
        cell = Correlated(slice(1, periods + 1), (RATE_SPREAD / 2,) * periods) if in_cells else None
        model = None
        if structure == "random-treatment":
            columns = slice(periods, periods * (slots + 1) + 1)
            model = Correlated(columns, (BASELINE_SPREAD, *rates * slots))
        elif structure != "one-level":
            model = Correlated(slice(0, periods + 1), (*rates, BASELINE_SPREAD))
        bends = self.bends.count if self.bends else None
        design, places = cell_design(periods, slots, bends), self.layout.places(periods, bends)
        lower = Level(_curve_effects(periods), self.mice), Level(cell, slots, design)
        if not bends:
            return *lower, Selection(model, places)
        last = places.shape[1] - 1
        return *lower, Level(model, 1), Selection(Smoothing(slice(last - bends, last), 1), places)

    @cached_property
    def _rank(self) -> Array:
        """How many fixed effects the data reach: an arm may end before the change point."""
        cross = self.bottom.rows
        for level in self._levels("one-level"):
            cross = level.pool(cross)
        return np.linalg.matrix_rank(cross[:, 0, :-1, :-1], hermitian=True)

    def model(self, structure: str, reml: bool) -> MixedModel:
        return MixedModel(self.bottom, self._levels(structure), reml, self._rank)

    def by_mouse(self) -> MixedModel:
        """Of flexible curves with one model to a subgroup: the mice as the last level's units.

        Robust errors then take them as the replicates. Each subgroup's bends are fixed effects.
        """
        assert self.bends
        arm, bends = np.repeat(self.layout.arm, self.mice, axis=1), self.bends.count
        subgroup = np.repeat(self.layout.subgroup, arm.shape[1])
        places = TrialLayout(subgroup, arm.reshape(-1, 1)).places(self.periods, bends)
        places[:, -1 - bends : -1] += bends * subgroup[:, None]
        places[:, -1] += bends * subgroup.max()
        mouse = Level(_curve_effects(self.periods), 1, cell_design(self.periods, 1, bends))
        return MixedModel(self.bottom, (mouse, Selection(None, places)))

    def fit(
        self, structure: str, reml: bool, near: Fit | None = None, tolerance: float = 1e-8
    ) -> Fit:
        """`near` is a fit of the same structure to start from."""
        return fit(
            self.model(structure, reml), near.optimum.x[:, None] if near else None, tolerance
        )


def _curve_effects(periods: int) -> Correlated:
    return Correlated(slice(0, periods + 1), (BASELINE_SPREAD, *(RATE_SPREAD,) * periods))


def cell_design(periods: int, slots: int, bends: int | None = None) -> Array:
    """Each arm's curve from its model's columns."""
    straight = periods * (slots + 1) + 1
    more = 0 if bends is None else slots + bends
    design = np.zeros((slots, periods + (bends or 0) + 2, straight + more + 1))
    if bends is not None:
        design[:, 0, straight : straight + slots] = np.eye(slots)
        design[:, periods + 1 : -1, straight + slots : -1] = np.eye(bends)
    slot, period = np.indices((slots, periods))
    design[:, 0, periods] = design[:, -1, -1] = 1
    design[slot, 1 + period, period] = 1
    design[slot, 1 + period, periods * (slot + 1) + 1 + period] = 1
    return design


def within_models(model: MixedModel) -> MixedModel:
    """The same model with the PDX effects all but fixed, so that arms are compared within models.

    Otherwise a drug that was tried only in slow models would seem to slow them.
    """
    levels, top = list(model.levels), model.levels[MODEL]
    if not isinstance(top.effects, Correlated):
        return model
    wide = replace(top.effects, spread=tuple(30 * spread for spread in top.effects.spread))
    levels[MODEL] = replace(top, effects=wide)
    return replace(model, levels=tuple(levels))
