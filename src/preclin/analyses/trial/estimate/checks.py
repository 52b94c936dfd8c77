"""What one trial's mixed model says of its subgroups, its residuals and its baselines."""

import numpy as np
from scipy import special

from preclin.analyses.trial.estimate.mixed import MixedFit
from preclin.core.arrays import Array
from preclin.inference.estimates import Estimates
from preclin.models.trial_curves import MOUSE, WEEK, basis


def interactions(mixed: MixedFit) -> Estimates:
    """(arms · periods): F tests that an effect is alike in all subgroups, with Holm's adjustment."""
    batch, effects, periods = mixed.batch, mixed.rates.effects, mixed.curves.periods
    places, each = batch.layout.rates(periods), np.eye(mixed.fit.solution.fixed.shape[1])
    tests = np.full((len(batch.arms), periods, 3), np.nan)
    for arm, period in np.ndindex(tests.shape[:2]):
        known = np.flatnonzero(np.isfinite(effects.se[0, :, period, arm]))
        if len(known) > 1 and mixed.robust:
            tests[arm, period] = _welch(effects[0, known, period, arm])
        elif len(known) > 1:
            rows = each[places[known, arm, period]] - each[places[known, batch.control, period]]
            tests[arm, period] = np.ravel(mixed.satterthwaite.f_test(rows[1:] - rows[0]))
    f, df, p = tests.reshape(-1, 3).T
    return Estimates.of(f, df=df, p=p).adjusted("holm")


def _welch(found: Estimates) -> tuple[float, float, float]:
    """Welch's (1951) test that independent estimates share one mean."""
    weight, k = found.se**-2, len(found.se)
    scatter = weight @ (found.estimate - np.average(found.estimate, weights=weight)) ** 2 / (k - 1)
    correction = ((1 - weight / weight.sum()) ** 2 / found.df).sum() / (k**2 - 1)
    f, df = scatter / (1 + 2 * (k - 2) * correction), 1 / (3 * correction)
    return f, df, special.fdtrc(k - 1, df, f)


def fitted_values(mixed: MixedFit) -> Array:
    """The log volume on its own mouse's curve, for each reading of the trial."""
    batch = mixed.batch
    own = mixed.fit.coefficients(MOUSE).mean[0].reshape(*batch.end.shape[1:], -1)
    seen = np.nonzero(np.isfinite(batch.volume[0]))
    columns = basis(batch.day[0][seen] / WEEK, mixed.curves.change)
    return np.vecdot(columns, own[seen[:3]]) + mixed.curves.centre


def baseline_test(mixed: MixedFit) -> float:
    """The p-value of an F test that the arms of a model start alike, as the model takes them to."""
    batch = mixed.batch
    first = np.log(np.maximum(batch.volume[0, ..., 0, 0], mixed.limit[0]))
    model, slot, _ = seen = np.nonzero(np.isfinite(first) & (batch.day[0, ..., 0, 0] == 0))
    arms = batch.layout.arm[model, slot, None] == np.arange(len(batch.arms))
    columns = np.column_stack([first[seen], arms])
    sums = np.zeros((len(batch.models), columns.shape[1]))
    np.add.at(sums, model, columns)
    y, *x = (columns - sums[model] / np.bincount(model)[model, None]).T
    coefficients, _, rank, _ = np.linalg.lstsq(np.transpose(x), y)
    left, df = np.sum((y - coefficients @ x) ** 2), len(y) - len(set(model)) - rank
    if not (rank and df > 0 and left > 1e-9):
        return np.nan
    return float(special.fdtrc(rank, df, (y @ y - left) / rank / (left / df)))
