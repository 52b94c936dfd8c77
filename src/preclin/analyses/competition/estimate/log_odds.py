"""Tests on each mouse's own change: the default, the paired t-tests, and whether guides agree.

Without an effect, a mouse's fall in log odds is symmetric about 0, whatever the input share, the
homing or the spread of rates. A t-test that weights the mice equally stays near its level when
their spreads differ, so the default inverts one on the falls less difference × day.
"""

import numpy as np
from scipy.special import fdtrc

from preclin.analyses.competition.prepare.batch import CompetitionBatch
from preclin.core.arrays import Array
from preclin.inference.contrasts import ALPHA, t_critical, two_sided_p
from preclin.inference.estimates import Estimates
from preclin.inference.profile import Profiles, profile
from preclin.models.populations import logit

SOFTEN = 1.5  # falls beyond this count less than in full: near a share of 0 they are mostly noise
LINE_PRICE = 5.0  # what the second, less robust test's p-value is multiplied by
VANISHED = 0.1  # with this share of mice at 0 or 1, the data put no ceiling on the effect


def falls(batch: CompetitionBatch) -> Array:
    """The fall in log odds. A share of 0 counts as 1% of the input, or the least that was read."""
    shares = np.stack([batch.before, batch.after])
    edge = np.minimum(shares, 1 - shares)
    least = np.where(edge > 0, edge, 1).min(axis=(0, 2))
    floor = np.maximum(np.minimum(0.01 * edge[0].mean(axis=1), least), 1e-6)
    before, after = logit(shares, floor[:, None])
    return before - after


def _softened(fall: Array) -> tuple[Array, Array]:
    """The value that is tested, and its derivative."""
    return SOFTEN * np.arcsinh(fall / SOFTEN), 1 / np.hypot(1, fall / SOFTEN)


def _difference(fall: Array, day: Array) -> Array:
    """The growth difference that leaves softened falls with a mean of 0."""
    difference = fall.sum(axis=1) / day.sum(axis=1)
    for step in range(10):
        left = fall - difference[:, None] * day
        soft, slope = _softened(left)
        if step < 6:  # secants through 0 are slower than Newton's method, but cannot overshoot
            slope = (abs(soft) + 1e-12) / (abs(left) + 1e-12)
        difference = difference + soft.sum(axis=1) / np.vecdot(slope, day)
    return difference


def _secant(left: Array, soft: Array) -> Array:
    """By how much softening has shrunk each assay's values."""
    return (abs(soft).sum(axis=1) + 1e-12) / (abs(left).sum(axis=1) + 1e-12)


def _input_error(batch: CompetitionBatch, rounding: Array) -> tuple[Array, Array]:
    """The variance that shared input readings add to the mean fall, and the test's df.

    One reading's error shows in no scatter. It is taken to be as large as the scatter of one mix's
    outputs about their trend with the day, which holds a reading's error and the mice's own too.
    """
    if batch.mix is None:
        return np.zeros(len(rounding)), np.full(len(rounding), batch.mice - 1.0)
    size = batch.over_mix(np.ones(batch.day.shape))
    # Outputs near 0 have far noisier log odds than the input has. So the scatter is of shares,
    # carried to log odds by the slope half way between the input and the outputs.
    middle = (batch.before + batch.over_mix(batch.after) / size) / 2
    output = batch.after / np.maximum(middle * (1 - middle), 1e-6)
    output, day = (values - batch.over_mix(values) / size for values in (output, batch.day))
    df, spread = (1 - 1 / size).sum(axis=1).round(), np.vecdot(day, day)
    trend = (df > 2) & (spread > 1e-9)
    df, spread = np.maximum(df - trend, 1), np.where(trend, spread, np.inf)
    squares = np.vecdot(output, output) - np.vecdot(output, day) ** 2 / spread
    return batch.sharing * np.maximum(squares / df, rounding**2), _df(size, batch.sharing, df)


def _df(size: Array, sharing: Array, within: Array) -> Array:
    """Satterthwaite's, for the mice's variance of the mean plus `sharing` × that within mixes."""
    mice, usual = size.shape[1], size.mean(axis=1)
    pairs = mice * (mice - 1)
    overall = 3 * mice - 1 + (mice - 2 + usual) * usual - 2 * (size**2).mean(axis=1)
    variance = overall / pairs**2 + sharing**2 / within + 2 * sharing / pairs
    return np.where(sharing > 0, ((2 - sharing) / mice + sharing) ** 2 / variance, mice - 1)


def log_odds_test(batch: CompetitionBatch) -> Estimates:
    day, fall, mice = batch.day, falls(batch), batch.mice
    # A few mice whose rounded readings tie must not look infinitely precise.
    spread = np.maximum((batch.before * (1 - batch.before)).mean(axis=1), 0.01)
    rounding = batch.resolution / np.sqrt(6) / spread + 1e-9
    estimate, every = _difference(fall, day), np.arange(len(day))
    common, df = _input_error(batch, rounding)

    def mean_and_se(difference: Array, i: Array) -> tuple[Array, Array, Array]:
        left = fall[i] - difference[:, None] * day[i]
        soft, slope = _softened(left)
        sd = np.maximum(soft.std(axis=1, ddof=1), rounding[i] * slope.mean(axis=1))
        se = np.sqrt(sd**2 / mice + common[i] * _secant(left, soft) ** 2)
        return soft.mean(axis=1), se, slope

    _, se, slope = mean_and_se(estimate, every)
    se = se * mice / np.vecdot(slope, day)

    def surprise(difference: Array, i: Array) -> Array:
        """−2 log p. Scatter about the fitted line takes over where an effect is far above it."""
        mean, error, _ = mean_and_se(difference, i)
        t = np.stack([mean / error, (estimate[i] - difference) / se[i]])
        about_mean, about_line = two_sided_p(t, df[i])
        # Two mice of different days have a scatter about their mean that bounds nothing.
        p = np.minimum(about_mean, LINE_PRICE * about_line) if mice > 2 else about_line
        return -2 * np.log(np.maximum(p, 1e-300))

    reach = 1.01 * se * t_critical(df, ALPHA / LINE_PRICE)
    limits = estimate - reach, estimate + reach
    found = profile(surprise, estimate, scale=se, limits=limits, threshold=-2 * np.log(ALPHA))
    p, lower, upper = _spanning(found, np.exp(-surprise(0 * estimate, every) / 2))
    gone, took_over = ((batch.after == edge).mean(axis=1) >= VANISHED for edge in (0, 1))
    lower = np.where(took_over & (estimate < 0), -np.inf, lower)
    upper = np.where(gone & (estimate > 0), np.inf, upper)
    return Estimates.of(estimate, se=se, df=df, lower=lower, upper=upper, p=p)


def _spanning(found: Profiles, p: Array) -> tuple[Array, Array, Array]:
    """With three mice a set can be in pieces. The interval spans them, and p must agree with it."""
    beyond = np.where(found.values * found.estimate[:, None] < 0, found.statistic, np.inf)
    p = np.maximum(p, np.exp(-beyond.min(axis=1) / 2))
    p = np.where((found.lower <= 0) & (found.upper >= 0), np.maximum(p, ALPHA), p)
    zero = np.where(p >= ALPHA, 0, np.nan)
    return p, np.fmin(found.lower, zero), np.fmax(found.upper, zero)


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
    soft = _independent(batch, _softened(falls(batch))[0])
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
