"""The screen of markers. The trial enters it as each model's own effect of each drug."""

from dataclasses import dataclass

import numpy as np

from preclin.analyses.trial.estimate.paired import running_effects
from preclin.analyses.trial.options import Options
from preclin.analyses.trial.prepare import TrialStudy
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.inference.adjust import adjust
from preclin.inference.screen import LEAST_APART, Responses, Screen, screen


@dataclass(frozen=True)
class MarkerEffects:
    """`responses` is (arms, models), per day; the rest are (arms, markers).

    `fdr` is the false discovery rate within an arm.
    """

    responses: Array
    found: Screen
    fdr: Array

    @classmethod
    def of(cls, values: Array, responses: Responses) -> "MarkerEffects":
        found = screen(values, responses)
        return cls(responses.values, found, np.array([adjust(p, "bh") for p in found.p]))

    @property
    def drugs(self) -> int:
        return int(np.isfinite(self.fdr).any(axis=1).sum())

    @property
    def overall(self) -> Array:
        """What the verdict goes by, as each drug's screen is one more chance of a false find."""
        return np.minimum(self.fdr * self.drugs, 1)


def screened(study: TrialStudy, options: Options, left_out: Array) -> MarkerEffects | None:
    """No drug can be judged in a model that is `left_out`, as its controls vanished."""
    if study.markers is None:
        return None
    if study.compares and study.markers.names:
        courses = np.where(left_out[:, None], np.nan, running_effects(study, options))
        effects = MarkerEffects.of(
            study.markers.values, Responses.of(courses, study.layout.subgroup)
        )
        if effects.drugs:
            return effects
    raise InputError(
        f"No marker of {study.markers.file} can be tested. One needs {LEAST_APART} models that differ "
        "in it from others of their subgroup, each with a drug and the control. A model that the file "
        f"does not name counts as unknown. Check the file, or leave out {mention('markers')}."
    )
