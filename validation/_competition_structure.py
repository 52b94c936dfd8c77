"""Which parameters of the growth models a share can identify at all.

The design has 20 readings on each of days 0 to 50, one start, and an SD of 0.05. The expected
deviance stands in for a drawn one, so a flat profile is flat exactly and the truth is the optimum.
"""

import numpy as np

from preclin.inference.profile import profile_parameters
from preclin.models.clock import clock
from preclin.models.populations import expit

DAYS, REPEATS, SIGMA = np.maximum(np.arange(51.0), 1e-9), 20, 0.05
SIZE, CAPACITY = np.log(50), np.log(1000)


def exponential(edited_rate, control_rate, edited, control):
    return expit(edited - control + (edited_rate - control_rate) * DAYS)


def logistic(edited_rate, control_rate, capacity, edited, control):
    tau = clock(DAYS, [edited - capacity, control - capacity], [edited_rate, control_rate])
    return expit(edited - control + (edited_rate - control_rate) * tau)


def with_known_input(rate, difference, capacity, control):
    return logistic(rate, rate + difference, capacity, SIZE, control)


# Each model's share, its true parameters, and those that the paper finds not identifiable.
CASES = {
    "Exponential": (
        exponential,
        {"β1": 0.3, "β2": 0.5, "x1(0)": SIZE, "x2(0)": SIZE},
        {"β1", "β2", "x1(0)", "x2(0)"},
    ),
    "Exponential, as difference and ratio": (
        lambda difference, ratio: exponential(0, difference, 0, ratio),
        {"θ": 0.2, "ratio": 0.0},
        set(),
    ),
    "Logistic": (
        logistic,
        {"λ1": 0.1, "λ2": 0.3, "K": CAPACITY, "x1(0)": SIZE, "x2(0)": SIZE},
        {"K", "x1(0)", "x2(0)"},
    ),
    "Logistic, x1(0) known": (
        with_known_input,
        {"λ1": 0.1, "δ": 0.2, "K": CAPACITY, "x2(0)": SIZE},
        set(),
    ),
    "Logistic, x1(0) and K known, equal rates": (
        lambda rate, difference, control: with_known_input(rate, difference, CAPACITY, control),
        {"λ1": 0.1, "δ": 0.0, "x2(0)": SIZE},
        {"λ1"},
    ),
}


def flat_parameters(share, truth):
    """Those whose profile has not risen a step to either side of the truth."""
    best = np.array([*truth.values(), np.log(SIGMA)])
    true_share, readings = share(*best[:-1]), REPEATS * len(DAYS)

    def deviance(x, _):
        misfit = REPEATS * ((share(*x.T[:-1, :, None]) - true_share) ** 2).sum(axis=1)
        return 2 * readings * x[:, -1] + (misfit + readings * SIGMA**2) * np.exp(-2 * x[:, -1])

    found = profile_parameters(
        deviance, best, scale=0.02, limits=(best - 0.5, best + 0.5), points=5
    )
    flat = found.statistic[:, [3, 7]].max(axis=1) < 1e-3
    return {name for name, is_flat in zip([*truth, "σ"], flat, strict=True) if is_flat}
