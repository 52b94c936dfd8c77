"""The screen of markers. The trial enters it as each model's own effect of each drug."""

from dataclasses import dataclass

import numpy as np

from preclin.analyses.trial.estimate.paired import WHOLE, PairedEffects
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.inference.adjust import adjust
from preclin.inference.screen import LEAST_APART, Screen, screen


@dataclass(frozen=True)
class MarkerEffects:
    """`responses` is (arms, models), per day; the rest are (arms, markers).

    `fdr` is the false discovery rate within an arm.
    """

    responses: Array
    found: Screen
    fdr: Array

    @classmethod
    def of(cls, values: Array, responses: Array, subgroup: Array) -> "MarkerEffects":
        found = screen(values, responses, subgroup)
        return cls(responses, found, np.array([adjust(p, "bh") for p in found.p]))

    @property
    def drugs(self) -> int:
        return int(np.isfinite(self.fdr).any(axis=1).sum())

    @property
    def overall(self) -> Array:
        """What the verdict goes by, as each drug's screen is one more chance of a false find."""
        return np.minimum(self.fdr * self.drugs, 1)


def screened(
    study: TrialStudy, paired: PairedEffects | None, left_out: Array
) -> MarkerEffects | None:
    """No drug can be judged in a model that is `left_out`, as its controls vanished."""
    if study.markers is None:
        return None
    if paired and study.markers.names:
        responses = np.where(left_out, np.nan, paired.by_model.estimate[0, :, WHOLE].T)
        effects = MarkerEffects.of(study.markers.values, responses, study.layout.subgroup)
        if effects.drugs:
            return effects
    raise InputError(
        f"No marker of {study.markers.file} can be tested. One needs {LEAST_APART} models that differ "
        "in it from others of their subgroup, each with a drug and the control. Check the file, or "
        f"leave out {mention('markers')}."
    )
