"""Experiments that break the delay analysis's assumptions. They share no code with its simulator."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from preclin.analyses.delay.prepare import DelayBatch
from preclin.analyses.delay.prepare.lines import SHARED, Lines
from preclin.models.constant_cv import Times

KINDS = ("Photons", "Protons", "Carbon")
FACTOR = 1.5


def straight(dose):
    return 2 * dose


def quadratic(dose):
    return 2 * dose * (1 + dose / 10)


def saturating(dose):
    return 30 * dose / (dose + 4)


def plateau(dose):
    return 10 * dose / (dose + 0.5)


def sigmoid(dose):
    return 30 * dose**3 / (dose**3 + 6**3)


@dataclass(frozen=True)
class Condition:
    """Each kind's `doses`, with `mice` at each and at none. The second kind's count `factor` times.
    One kind alone has no effect at a factor of 1.

    `cure` gives the chance of a cure at a dose. The study ends on day `end`, and `lost` is the
    share of the mice that leave by then, at random.
    """

    doses: tuple = ((3, 6), (3, 6))
    mice: int = 10
    delay: Callable = straight
    cv: Callable = lambda dose: 0.25
    outliers: float = 0.0
    shared_control: bool = False
    dose_error: float = 0.0
    cure: Callable = np.zeros_like
    end: float = 1e4
    lost: float = 0.0
    visit: float = 0.0

    def simulate(self, factor, rng, studies):
        cells = [(k, dose) for k, doses in enumerate(self.doses) for dose in (0, *doses)]
        if self.shared_control:
            cells = [(SHARED, 0), *(cell for cell in cells if cell[1])]
        kind, dose = np.repeat(cells, self.mice, axis=0).T
        kind, shape = kind.astype(int), (studies, len(dose))
        dose = dose * rng.lognormal(0, self.dose_error * (kind > 0), shape)
        effective = dose * np.where(kind == 1, factor, 1)
        if len(self.doses) == 1:
            effective *= factor if factor > 1 else 0
        sd = np.sqrt(np.log1p(np.square(self.cv(effective))))
        time = (9 + self.delay(effective)) * rng.lognormal(-(sd**2) / 2, sd, shape)
        time *= np.where(rng.random(shape) < self.outliers, 2.5, 1)
        if self.visit:
            time = self.visit * np.ceil(time / self.visit)
        time[rng.random(shape) < self.cure(effective)] = np.inf
        followed = self.end * np.where(rng.random(shape) < self.lost, 1 - rng.random(shape), 1)
        times = Times(np.minimum(time, followed), time <= followed)
        lines, unknown = Lines.of(kind, dose[0]), np.full(shape, np.nan)
        return DelayBatch(KINDS[: len(self.doses)], lines, np.empty(0), dose, times, unknown)


def as_table(batch, study):
    """One of the studies, as a user's file."""
    group = np.array([*batch.kinds, "Control"])[batch.lines.kind]
    columns = {"group": group, "dose": batch.dose[study], "time": batch.times.time[study]}
    table = pd.DataFrame(columns).assign(event=batch.times.event[study].astype(int))
    return table.rename_axis("animal").reset_index()


def cured_at(half):
    return lambda dose: dose**4 / (dose**4 + half**4)


def poisson_cure(dose):
    return np.exp(-40 * np.exp(-dose / 2))


def some_cured(dose):
    return 0.05 + 0.3 * special.expit(dose - 5)


APART, FOUR = ((2, 4), (6, 12)), ((3, 6, 9, 12), (3, 6, 9, 12))
CONDITIONS = {
    "Straight, the same doses": Condition(),
    "3 mice a dose": Condition(mice=3),
    "Straight, 6-12 against 2-4 Gy": Condition(APART[::-1]),
    "α/β = 10 Gy, the same doses": Condition(delay=quadratic),
    "α/β = 10 Gy, 2-4 against 6-12 Gy": Condition(APART, delay=quadratic),
    "α/β = 10 Gy, 4-16 against 2-8 Gy, 20 mice": Condition(((4, 8, 16), (2, 4, 8)), 20, quadratic),
    "Saturating, 2-4 against 6-12 Gy": Condition(APART, delay=saturating),
    "Saturating, dose error of 30%": Condition(mice=20, delay=saturating, dose_error=0.3),
    "Saturating, 1-10 against 10-100 mg/kg": Condition(
        ((1, 3, 10), (10, 30, 100)), delay=saturating, shared_control=True
    ),
    "Saturating, 1-100 mg/kg for both": Condition(((1, 10, 100),) * 2, delay=saturating),
    "Sigmoid, 2-6 against 4-12 Gy": Condition(((2, 4, 6), (4, 8, 12)), delay=sigmoid),
    "Three kinds, α/β = 10 Gy, other doses": Condition(
        ((4, 8, 12), (3, 6, 9), (2, 4)), delay=quadratic, shared_control=True
    ),
    "CV from 12% to 42% with dose": Condition(cv=lambda d: 0.12 + 0.05 * d, shared_control=True),
    "One time in 20 is 2.5 times as long": Condition(outliers=0.05),
    "Times read once a week": Condition(visit=7),
    "A third censored at the study's end": Condition(end=18),
    "α/β = 10 Gy, other doses, ends on day 50": Condition(APART, delay=quadratic, end=50),
    "Cures, followed for 120 days": Condition(FOUR, 8, cure=cured_at(9), end=120),
    "Cures, followed for 50 days": Condition(FOUR, 8, cure=cured_at(9), end=50),
    "Cures, and a fifth lost": Condition(FOUR, 8, cure=cured_at(9), end=120, lost=0.2),
    "Poisson cures, 4-12 against 2-8 Gy": Condition(
        ((4, 8, 12), (2, 5, 8)), delay=quadratic, cure=poisson_cure, end=150, shared_control=True
    ),
    "A few cures at every dose": Condition(cure=some_cured, end=90),
    "One kind, 5 mice a dose": Condition(((3, 6),), 5),
    "One kind, some cured even untreated": Condition(((3, 6, 9),), cure=some_cured, end=90),
    "One kind, level from 1 to 100 mg/kg": Condition(((1, 10, 100),), 5, plateau),
    "α/β = 10 Gy, 5 against 2-10 Gy": Condition(
        ((2, 5, 10), (5,)), delay=quadratic, shared_control=True
    ),
}
