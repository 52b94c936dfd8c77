"""A study's readings as one curve per tumour."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from preclin.core.arrays import Array


class Fate(StrEnum):
    """How an animal's readings came to an end."""

    END = "end_of_study"
    SIZE = "tumor_burden"
    DEAD = "found_dead"
    TOXICITY = "toxicity"  # removed for weight loss or poor condition
    OTHER = "other"  # an ulcer, an accident and the like
    CURED = "cured"
    SACRIFICED = "sacrificed"  # with no reason recorded
    NONE = ""  # it left early, and nothing is recorded


@dataclass(frozen=True)
class Cohort:
    """Curves in the file's order. Each holds its readings by day, then NaN.

    Attributes
    ----------
    arm, mouse : (curves,)
        The place in `arms`, and a number that the tumours of one mouse share.
    row : (curves,)
        The curve's first row in the dataset, to look up its model, dose and the like.
    label : (curves,)
        The animal's name, with the tumour's if it has several.
    reason, fate : (curves,)
        Why the animal left, in the file's words or ""; and the `Fate` that follows.
    day, value : (curves, readings)
    visit
        The usual days between readings.
    """

    arms: tuple[str, ...]
    arm: Array
    mouse: Array
    row: Array
    label: Array
    reason: Array
    fate: Array
    day: Array
    value: Array
    visit: float

    @property
    def last(self) -> tuple[Array, Array]:
        """Indexes `day` and `value` at each curve's last reading."""
        return np.arange(len(self.arm)), np.isfinite(self.day).sum(axis=1) - 1

    @property
    def animals(self) -> Array:
        """The number of mice in each arm."""
        first_curves = np.unique(self.mouse, return_index=True)[1]
        return np.bincount(self.arm[first_curves], minlength=len(self.arms))
