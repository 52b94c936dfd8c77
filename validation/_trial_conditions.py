"""Trials that no model of ours made: curves that bend, wander and jump, and arms that differ."""

from dataclasses import dataclass

import numpy as np

from preclin.analyses.trial.prepare import TrialBatch
from preclin.analyses.trial.simulate import twice_weekly
from preclin.core.cohort import Fate
from preclin.models.trial_curves import TrialLayout


@dataclass(frozen=True)
class Condition:
    """Rates are per day. The first treated arm is the one that differs from the control.

    Attributes
    ----------
    slowing
        Gompertz's rate at which growth slows.
    effect
        What the first treated arm adds to the rate, on average over models.
    response_sd, spread
        The SD of that between models, and the arm's mice's SD over the others'.
    start, ends
        Its first size over the others', and its last day.
    walk
        The SD of a random walk over one day.
    heavy
        Whether every effect and error has Student's t with 3 df.
    wild
        The share of mice whose tumour vanishes by itself.
    deaths
        The chance of dying between two visits, at a volume of 500.
    missing
        The share of later readings that are not taken.
    slow_only
        Whether the first treated arm is tried only in the slower half of the models.
    """

    models: int = 12
    subgroups: int = 1
    arms: int = 2
    mice: int = 3
    controls: int | None = None
    length: float = 42
    rate: float = 0.06
    slowing: float = 0.0
    effect: float = 0.0
    response_sd: float = 0.01
    spread: float = 1.0
    start: float = 1.0
    ends: float = np.inf
    size_limit: float = np.inf
    walk: float = 0.0
    heavy: bool = False
    wild: float = 0.0
    deaths: float = 0.0
    missing: float = 0.0
    slow_only: bool = False

    def draw(self, rng, replicates):
        day = twice_weekly(self.length)
        shape = (replicates, self.models, self.arms, max(self.mice, self.controls or 0))
        first = (np.arange(self.arms) == 1)[:, None]

        def noise(*size):
            return rng.standard_t(3, size) / 3**0.5 if self.heavy else rng.standard_normal(size)

        several = self.models > self.subgroups
        model = 0.25 * several * noise(*shape[:2], 1, 1)
        model = np.sort(model, axis=1) if self.slow_only else model
        rate = self.rate * (1 + model + 0.17 * np.where(first, self.spread, 1) * noise(*shape))
        response = first * (self.effect + self.response_sd * several * noise(*shape[:3], 1))
        age = -np.expm1(-self.slowing * day) / self.slowing if self.slowing else day
        y = np.log(150 * np.where(first, self.start, 1)) + 0.2 * noise(*shape)
        y = y[..., None] + rate[..., None] * age + response[..., None] * day
        y += self.walk * np.cumsum(np.diff(day, prepend=0) ** 0.5 * noise(*y.shape), axis=-1)
        y -= (rng.random((*shape, 1)) < self.wild) * 0.4 * np.maximum(day - 7, 0)
        volume = np.exp(y + 0.15 * noise(*y.shape))
        volume[volume < 8] = 0
        leaves = (volume >= self.size_limit) | (rng.random(y.shape) < self.deaths * np.exp(y) / 500)
        gone = (np.cumsum(leaves, axis=-1) > leaves) | (first[..., None] & (day > self.ends))
        gone |= (rng.random(y.shape) < self.missing) & (day > 0)
        gone[:, :, 0, self.controls or self.mice :] = gone[:, :, 1:, self.mice :] = True
        arm = np.tile(np.arange(self.arms), (self.models, 1))
        if self.slow_only:
            gone[:, self.models // 2 :, 1], arm[self.models // 2 :, 1] = True, -1
        return self._batch(day, np.where(gone, np.nan, volume), arm)

    def _batch(self, day, volume, arm):
        return TrialBatch(
            arms=tuple(map(str, range(self.arms))),
            control=0,
            subgroups=tuple(map(str, range(self.subgroups))),
            models=tuple(map(str, range(self.models))),
            layout=TrialLayout(np.arange(self.models) % self.subgroups, arm),
            origin=0.0,
            day=day.reshape(1, 1, 1, 1, 1, -1),
            volume=volume[..., None, :],
            end=np.where(np.isfinite(volume), day, 0).max(axis=-1),
            fate=np.full(volume.shape[:-1], Fate.END),
            covariates=np.empty((*volume.shape[1:-1], 0)),
        )


ONE = {"models": 1, "mice": 8, "length": 28}
BENDS = {"rate": 0.16, "slowing": 0.045}
REMOVAL = BENDS | {"size_limit": 1500}
CONDITIONS = {
    "Straight lines": Condition(),
    "Growth slows, and one arm ends on day 10": Condition(**BENDS, ends=10),
    "The same in one model, on day 7": Condition(**ONE, **BENDS, ends=7),
    "An arm starts a fifth smaller": Condition(start=0.8),
    "The same in one model": Condition(**ONE, start=0.8),
    "Growth slows, and large tumours are removed": Condition(**REMOVAL),
    "The same, with a drug that works": Condition(**REMOVAL, effect=-0.04),
    "That drug in one model": Condition(**ONE, **REMOVAL, effect=-0.04),
    "Tumours wander": Condition(walk=0.08, size_limit=1500),
    "They wander in one model, and an arm ends on day 14": Condition(**ONE, walk=0.08, ends=14),
    "Heavy tails": Condition(heavy=True, mice=2),
    "One tumour in 25 vanishes by itself": Condition(wild=0.04, mice=1, models=25),
    "Deaths that follow size, and missed visits": Condition(deaths=0.03, missing=0.1),
    "4 treated mice, twice as variable as 12 controls": Condition(
        models=1, mice=4, controls=12, spread=2
    ),
    "3 models": Condition(models=3, size_limit=1500),
    "6 models of 1 mouse an arm": Condition(models=6, mice=1, size_limit=1500),
    "4 subgroups of 4 models, with 5 arms": Condition(models=16, subgroups=4, arms=5, mice=1),
    "12 arms of 1 mouse": Condition(arms=12, mice=1, size_limit=1500),
    "A drug that is tried only in slow models": Condition(arms=3, mice=1, slow_only=True),
}
