"""The paper's paired t-tests, and whether guides agree."""

import numpy as np
from scipy.special import fdtrc

from preclin.analyses.competition.estimate.falls import log_odds
from preclin.analyses.competition.estimate.log_odds import softened
from preclin.analyses.competition.prepare.batch import CompetitionBatch
from preclin.core.arrays import Array
from preclin.inference.estimates import Estimates


def paired_t_tests(batch: CompetitionBatch) -> Estimates:
    """Of input less output share, as (visits and then all mice, assays). NaN if all mice tie."""
    chosen = [batch.visit == visit for visit in range(batch.visit.max() + 1)] + [batch.visit >= 0]
    found = Estimates.mean(np.where(chosen, batch.before - batch.after, np.nan))
    mean = np.where(found.df > 0, found.estimate, np.nan)
    return Estimates.wald(mean, np.where(found.se > 1e-12, found.se, np.nan), found.df)


def _independent(batch: CompetitionBatch, values: Array) -> Array:
    """Whiten (assays, mice, …) values for an input error, as large as an output's, in each mix."""
    if batch.mix is None:
        return values
    size = batch.over_mix(np.ones(values.shape))
    return values - (1 - (1 + size) ** -0.5) * batch.over_mix(values) / size


def guides_p(batch: CompetitionBatch) -> Array:
    """An F-test that the guides act alike, among mice of the same days. NaN where there is none."""
    if not batch.guide.any():
        return np.full(len(batch.day), np.nan)
    soft = _independent(batch, batch.over_readings(softened(*log_odds(batch))[0]))
    visits, guides = (a[..., None] == np.arange(a.max() + 1) for a in (batch.visit, batch.guide))
    size = np.sqrt(batch.day / batch.day[:, -1:])[..., None]
    alike = np.dstack([visits, size])
    squares, ranks = [], []
    for design in (alike, np.dstack([alike, guides * size])):
        basis, lengths, _ = np.linalg.svd(_independent(batch, design), full_matrices=False)
        used = lengths > 1e-8
        squares.append(((soft[:, None] @ basis)[:, 0] ** 2 * used).sum(axis=1))
        ranks.append(used.sum(axis=1))
    extra, df = (np.where(n > 0, n, np.nan) for n in (ranks[1] - ranks[0], batch.mice - ranks[1]))
    left = np.maximum(np.vecdot(soft, soft) - squares[1], 1e-9)
    return fdtrc(extra, df, np.maximum(squares[1] - squares[0], 0) / extra / (left / df))
