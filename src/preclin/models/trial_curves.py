"""Piecewise-linear log growth of mice in arms in PDX models (Savel et al. 2023). Time is in weeks.

A curve's coefficients are its rate in each period, after its baseline. A model's columns are a rate
for each period that all its arms share (random only), its baseline, and each of its arms' rates.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from preclin.core.arrays import Array
from preclin.models.mixed import Correlated, Curves, Fit, Level, MixedModel, fit
from preclin.models.mixed.levels import Selection
from preclin.models.mixed.readings import Readings

WEEK = 7.0
MOUSE, CELL, MODEL = range(3)  # the levels
BASELINE_SPREAD, RATE_SPREAD = 1.5, 0.6  # usual SDs over the error SD
STRUCTURES = ("one-level", "nested", "by-arm", "random-treatment")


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

    def places(self, periods: int) -> Array:
        """Of each model's columns among the fixed effects."""
        rates, models = self.rates(periods), len(self.arm)
        own = np.where(self.arm[..., None] >= 0, rates[self.subgroup[:, None], self.arm], -1)
        shared, response = np.full((models, periods), -1), np.full(models, rates.max() + 1)
        return np.column_stack([shared, self.subgroup, own.reshape(models, -1), response])


def basis(time: Array, change: float | None) -> Array:
    """The columns of a curve at `time`, along a new last axis."""
    rates = [time] if change is None else [np.minimum(time, change), np.maximum(time - change, 0)]
    return np.stack([np.ones_like(time), *rates], axis=-1)


@dataclass(frozen=True)
class TrialCurves:
    """The readings of a batch of trials, reduced once for one change point.

    `centre` (replicates,) was taken from the log volumes.
    """

    layout: TrialLayout
    change: float | None
    mice: int
    bottom: Curves | Readings
    centre: Array

    @classmethod
    def of(cls, layout: TrialLayout, time: Array, y: Array, change: float | None) -> "TrialCurves":
        """`y` is (replicates, models, slots, mice, tumours, readings), and `time` broadcasts."""
        count, _, _, mice, tumours, readings = y.shape
        seen, centre = np.isfinite(y), np.nanmean(y.reshape(count, -1), axis=1)
        design = basis(np.nan_to_num(time), change)
        rows = np.empty((*y.shape, design.shape[-1] + 1))
        rows[..., :-1], rows[..., -1] = design, y - centre.reshape(-1, 1, 1, 1, 1, 1)
        rows = rows.reshape(count, -1, tumours, readings, rows.shape[-1])
        seen = seen.reshape(rows.shape[:-1])
        if tumours > 1:
            bottom = Curves.of(rows, seen, _curve_effects(design.shape[-1] - 1))
            return cls(layout, change, mice, bottom, centre)
        return cls(layout, change, mice, Readings.of(rows[:, :, 0], seen[:, :, 0]), centre)

    @property
    def periods(self) -> int:
        return 1 if self.change is None else 2

    def _levels(self, structure: str) -> tuple[Level, Level, Selection]:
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
        return (
            Level(_curve_effects(periods), self.mice),
            Level(cell, slots, cell_design(periods, slots)),
            Selection(model, self.layout.places(periods)),
        )

    @cached_property
    def _rank(self) -> Array:
        """How many fixed effects the data reach: an arm may end before the change point."""
        cross = self.bottom.rows
        for level in self._levels("one-level"):
            cross = level.pool(cross)
        return np.linalg.matrix_rank(cross[:, 0, :-1, :-1], hermitian=True)

    def model(self, structure: str, reml: bool) -> MixedModel:
        return MixedModel(self.bottom, self._levels(structure), reml, self._rank)

    def fit(
        self, structure: str, reml: bool, near: Fit | None = None, tolerance: float = 1e-8
    ) -> Fit:
        """`near` is a fit of the same structure to start from."""
        return fit(
            self.model(structure, reml), near.optimum.x[:, None] if near else None, tolerance
        )


def _curve_effects(periods: int) -> Correlated:
    return Correlated(slice(0, periods + 1), (BASELINE_SPREAD, *(RATE_SPREAD,) * periods))


def cell_design(periods: int, slots: int) -> Array:
    """Each arm's curve from its model's columns."""
    design = np.zeros((slots, periods + 2, periods * (slots + 1) + 2))
    slot, period = np.indices((slots, periods))
    design[:, 0, periods] = design[:, -1, -1] = 1
    design[slot, 1 + period, period] = 1
    design[slot, 1 + period, periods * (slot + 1) + 1 + period] = 1
    return design


def within_models(model: MixedModel) -> MixedModel:
    """The same model with the PDX effects all but fixed, so that arms are compared within models.

    Otherwise a drug that was tried only in slow models would seem to slow them.
    """
    top = model.levels[MODEL]
    assert isinstance(top, Selection)
    if top.effects is None:
        return model
    wide = replace(top.effects, spread=tuple(30 * spread for spread in top.effects.spread))
    return replace(model, levels=(*model.levels[:MODEL], replace(top, effects=wide)))
