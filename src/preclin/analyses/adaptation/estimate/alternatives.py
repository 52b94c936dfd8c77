"""Are the cells all alike? And do they drift through a range of phenotypes, or jump between two?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from scipy.special import chdtrc

from preclin.analyses.adaptation.estimate import exact_noise
from preclin.analyses.adaptation.estimate.maximum import BestFit, maximise
from preclin.analyses.adaptation.estimate.model import CellModel, Values
from preclin.analyses.adaptation.estimate.parameters import NOISE, RATES, SPEED, CellParameter
from preclin.analyses.adaptation.prepare import readings
from preclin.core.arrays import Array
from preclin.core.result import Estimate
from preclin.inference.search import LocalMaxima, one_problem, search
from preclin.models.branching.cells import TwoState
from preclin.models.branching.exact import two_state_founder
from preclin.models.branching.paths import matching_paths

DECISIVE = 3.0  # in log-likelihood: about 20 to 1
HIDDEN = "The models differ only in how counts scatter, and here other scatter hides that."
SWITCHES = tuple(
    CellParameter(f"to_{state}_{drug}", "", -7, 2, log=True)
    for state in ("resistant", "sensitive")
    for drug in ("off", "on")
)
# Starting values of those rates, over the speed of adaptation.
GUESSES = ((0.03, 0.5, 1, 0.03), (0.25, 2, 2, 0.5), (0.01, 1, 0.05, 0.01), (5, 5, 10, 2))


@dataclass(frozen=True)
class States:
    """The highest log-likelihood of each model, or why they were not compared."""

    linear: float = np.nan
    matching: float = np.nan
    two_state: float = np.nan
    obstacle: str = ""

    @property
    def gain(self) -> float:
        """Of the two-state model over the better continuous one."""
        return self.two_state - max(self.linear, self.matching)

    @property
    def favoured(self) -> Literal["two-state", "continuous"] | None:
        if abs(self.gain) > DECISIVE:
            return "two-state" if self.gain > 0 else "continuous"
        return None


def heterogeneity(best: BestFit, rng: np.random.Generator) -> Estimate | None:
    """The likelihood-ratio test of no phenotypic noise. Its estimate is the gain."""
    if NOISE.name not in best.model.names:
        return None
    alike = maximise(best.model.holding({NOISE.name: 0.0}), [best.values], rng, restarts=2)
    gain = max(best.log_likelihood - alike.log_likelihood, 0.0)
    # No noise is the edge of its range, which halves the chi-square's tail.
    p = float(chdtrc(1, 2 * gain)) / 2 if gain > 1e-4 else 1.0
    return Estimate("heterogeneity", "likelihood_ratio", estimate=gain, p=p)


def compare_states(best: BestFit, rng: np.random.Generator) -> States:
    """The models can have the same means, so only the shape of the counts' distribution can part them.

    Either continuous model may stand for its kind: the linear velocity with noise, or the one that
    matches the two-state means with the same parameters.
    """
    if obstacle := _obstacle(best.model):
        return States(obstacle=obstacle)
    if best.model.study.is_series:
        best = maximise(_last_readings(best.model), [best.values], rng)
        if best.model.dispersion(
            best.x
        ).excessive:  # uneven seeding, which a series from day 0 does not mind
            return States(obstacle=HIDDEN)
    model = best.model.holding({SPEED.name: 1.0, NOISE.name: 0.0})
    model = replace(model, parameters=model.parameters + SWITCHES)

    def matching(x: Array) -> Array:
        values = model.values(x)
        return model.of_counts(matching_paths(_cells(values), model.data.course).flow, values)

    def two_state(x: Array) -> Array:
        values = model.values(x)
        founder = partial(two_state_founder, _cells(values))
        return exact_noise.log_likelihood(model, values, founder)

    def best_of(function: Callable[[Array], Array], starts: Array, restarts: int) -> LocalMaxima:
        settings: Any = {"samples": 128, "restarts": restarts, "tolerance": 1e-4}
        return search(one_problem(function), *model.box, starts, rng, **settings)

    names, speed = [switch.name for switch in SWITCHES], best.values[SPEED.name]
    switching = (dict(zip(names, speed * np.array(rates), strict=True)) for rates in GUESSES)
    guesses = np.array([model.point(best.values | rates) for rates in switching])
    matched = best_of(matching, guesses[:2], 1)
    jumping = best_of(two_state, np.array([matched.x[0, 0], guesses[1]]), 0)
    matched = best_of(matching, np.array([matched.x[0, 0], jumping.x[0, 0]]), 0)
    found = States(best.log_likelihood, matched.log_likelihood[0, 0], jumping.log_likelihood[0, 0])
    # A model must not lose because its fit ended at a local maximum.
    if found.favoured == "continuous":
        again = best_of(two_state, guesses[[0, 2, 3]], 0).log_likelihood[0, 0]
        return replace(found, two_state=max(found.two_state, again))
    if found.favoured == "two-state":
        again = best_of(matching, guesses, 4).log_likelihood[0, 0]
        return replace(found, matching=max(found.matching, again))
    return found


def _cells(values: Values) -> TwoState:
    return TwoState(**{parameter.name: values[parameter.name] for parameter in (*RATES, *SWITCHES)})


def _obstacle(model: CellModel) -> str:
    if model.study.kind != "count":
        return "The comparison is made on counts of cells."
    if not model.trusts_scatter or model.miscounts:
        return HIDDEN
    if not exact_noise.is_available(model):
        return (
            f"The models can have the same means. Their scatter is compared only for counts of up to "
            f"{exact_noise.MOST_COUNT}; above that, differences in seeding outweigh it."
        )
    return ""


def _last_readings(model: CellModel) -> CellModel:
    """The two-state distribution is of one reading of a well."""
    study = model.study.select(np.diff(model.study.well, append=-1) != 0)
    return replace(model, study=study, data=readings.counts(study, linked=False))
