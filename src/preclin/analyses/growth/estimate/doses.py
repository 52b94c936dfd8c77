"""Doses of one drug: the trend of the verdict's log sizes, and a Hill curve of the growth rate."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from preclin.analyses.growth.estimate.ratios import Ratios, leading_look
from preclin.analyses.growth.estimate.sizes import GRID, LEAST_FOLLOWED
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthBatch, GrowthStudy
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.inference.anova import EVEN_SPREAD
from preclin.inference.contrasts import ALPHA, t_critical
from preclin.inference.estimates import Estimates, sample_moments
from preclin.models.hill import Hill
from preclin.tumours.coverage import Coverage
from preclin.tumours.doses import NONE, Series, find_series
from preclin.tumours.limit import MANY_AT_LIMIT

LEAST_DOSES = 3  # for a curve, besides dose 0
MISFIT = 0.01  # the level of each test that can set a curve aside
LEVEL = 0.4  # of the mean effect, from the lowest dose to the highest
UNKNOWN = Estimates.of(np.nan, lower=-np.inf, upper=np.inf)


@dataclass(frozen=True)
class Response:
    """Each arm's mean growth rate on the days from `start` to `day`, with independent errors.

    Without a baseline, `rates` are log sizes over the first arm's on that day, and `start` is NaN.
    """

    start: float
    day: float
    rates: Estimates


@dataclass(frozen=True)
class DoseResponse:
    """`trend` is the log ratio of sizes on `day` from one dose to the next.

    Attributes
    ----------
    left_out
        The arms of the series that left too early, or were in other experiments.
    reversal
        The places of a dose, and of a higher one that clearly did less.
    level
        Whether the higher doses did about as much as the lowest, and not clearly more.
    curve, misfits
        The Hill curve, if it can be trusted; and whether it was set aside for its fit.
    """

    series: Series
    left_out: list[int]
    trend: Estimates
    day: float
    response: Response | None = None
    reversal: tuple[int, int] | None = None
    level: bool = False
    curve: Hill | None = None
    misfits: bool = False
    ed50: Estimates = UNKNOWN
    stasis: Estimates = UNKNOWN

    @property
    def sign(self) -> int:
        """Of the trend, or 0 if that is not significant."""
        return int(np.sign(self.trend.estimate)) if self.trend.p_adjusted < ALPHA else 0

    @property
    def suits_curve(self) -> bool:
        return len(self.series.doses) > LEAST_DOSES and not self.series.ranked


def trend_ratios(study: GrowthBatch, options: Options, arms: Array) -> Ratios:
    """The slope of log size on the rank of the dose, which suits any spacing of the doses."""
    rank = np.arange(len(arms)) - (len(arms) - 1) / 2
    return Ratios.of(study, options, arms[None], rank / (rank @ rank))


def trend(ratios: Ratios, family: int = 1) -> tuple[Estimates, Array]:
    """(replicates, 1): the look to state and its day. A `family` of series shares the error rate."""
    looks = ratios.looks(ALPHA / family)
    looks = replace(looks, p_adjusted=np.minimum(looks.p * family, 1))
    lead = leading_look(looks)
    return looks[lead], ratios.days[lead]


def dose_responses(study: GrowthStudy, options: Options) -> list[DoseResponse]:
    if options.published or study.dataset.measure == "body weight":
        if set(options.doses) - {NONE}:
            raise InputError(
                f"Doses are judged on tumours, and not by the published method. Leave out "
                f"{mention('doses')}."
            )
        return []
    named = find_series(study.dataset, study.arms, study.control, [*options.doses])
    usable = [(series, kept) for series in named if len(kept := _comparable(study, series)) > 2]
    family = 1 if options.adjust == "none" else len(usable)
    found = []
    for series, kept in usable:
        ratios = trend_ratios(study, options, np.array(kept))
        tested, day = trend(ratios, family)
        left_out = [arm for arm in series.arms if arm not in kept]
        own = DoseResponse(series.among(kept), left_out, tested[0, 0], float(day[0, 0]))
        found.append(with_curve(own, ratios, options.seed) if np.isfinite(own.trend.p) else own)
    return found


def _comparable(study: GrowthStudy, series: Series) -> list[int]:
    """The arms of the fullest experiment. One that was lost early must not cut the others short."""
    arms, kept = np.array(series.arms), []
    for block in range(study.blocks.max() + 1):
        day = np.where((study.blocks == block)[arms, :, None, None], study.day[:, arms], np.nan)
        first, last = Coverage.of(day, 0).covered[0].T
        shared = np.minimum(last, last[0]) - np.maximum(first, first[0])
        kept.append(arms[2 * shared >= last[0] - first[0]].tolist())
    return max(kept, key=len)


def with_curve(found: DoseResponse, ratios: Ratios, seed: int) -> DoseResponse:
    response = _response(ratios, found.day)
    if response is None:
        return found
    dose, rates = np.array(found.series.doses), response.rates
    found = replace(found, response=response, reversal=_reversal(rates), level=_is_level(rates))
    if found.reversal or not (found.sign and found.suits_curve):
        return found
    curve, df = Hill.of(dose, rates.estimate, rates.se), rates.df[0]
    spare = max(len(dose) - 3.5, 1)  # the slope is often at a bound, and then costs no df
    if special.fdtrc(spare, df, curve.misfit / spare) < MISFIT:
        return replace(found, misfits=True)
    critical = float(t_critical(df))
    ed50 = _dose(*curve.ed50(critical, np.random.default_rng(seed)))
    slows = np.isfinite(response.start) and rates.lower[0] > 0 > found.sign
    stasis = _dose(*curve.zero(critical)) if slows else UNKNOWN
    return replace(found, curve=curve, ed50=ed50, stasis=stasis)


def _dose(estimate: float, lower: float, upper: float) -> Estimates:
    return Estimates.of(estimate, lower=lower, upper=upper)


def _response(ratios: Ratios, last: float) -> Response | None:
    """On the last visit at which sizes were measurable, for the limit would pass for a plateau."""
    days = np.unique(ratios.study.day[0, ratios.arms[0]])
    start = float(ratios.sizes.start[0, 0])
    days = np.union1d(
        days[(days >= start + LEAST_FOLLOWED * (last - start)) & (days < last)], [last]
    )
    later, hidden = ratios.sizes.on(days[None, None])
    # Sizes are held on a grid, whose point before a visit may not yet have reached the limit.
    hidden |= ratios.sizes.on(days[None, None] + GRID[1] * (ratios.sizes.end.item() - start) / 2)[1]
    mice = np.isfinite(later).sum(axis=3)
    measurable = np.flatnonzero((hidden.sum(axis=3) < MANY_AT_LIMIT * mice).all(axis=(0, 1, 2)))
    if not measurable.size:
        return None
    later, day = later[..., measurable[-1:]], float(days[measurable[-1]])
    mean, se, df = _arm_means(ratios, ratios.adjusted(later))
    if not (se > 0).all():
        return None
    if not ratios.has_baseline[0, 0]:
        return Response(np.nan, day, Estimates.wald(mean - mean[0], se, df))
    # Allowing for starting size moves every arm by one amount, which stasis must not inherit.
    change, _, mice = sample_moments((later[..., 0] - ratios.sizes.first)[0, 0])
    mean = mean + np.average(change - mean, weights=mice)
    return Response(start, day, Estimates.wald(mean / (day - start), se / (day - start), df))


def _arm_means(ratios: Ratios, values: Array) -> tuple[Array, Array, float]:
    """Within experiments and cages, up to a constant; their standard errors; and the df of those."""
    anova, y = ratios.anova(values), values[0, 0, ..., 0]
    arm, mouse = np.nonzero(np.isfinite(y))
    blocks = ratios.study.blocks[ratios.arms[0]][arm, mouse]
    design = np.c_[np.eye(len(y))[arm], np.eye(blocks.max() + 1)[blocks]]
    mean = np.linalg.lstsq(design, y[arm, mouse])[0][: len(y)]
    total, df = anova.within.total[0, 0, :, 0], anova.within.df[0, 0, :, 0]
    pooled = anova.within.pooled.item()
    variance = (total + EVEN_SPREAD * pooled) / (df + EVEN_SPREAD) / np.bincount(arm)
    if not anova.has_cage_error.item():
        # Satterthwaite's df of one arm's variance, for a few arms may decide the ED50.
        return mean, np.sqrt(variance), min((df.mean() + EVEN_SPREAD) ** 2 / df.mean(), df.sum())
    cages = anova.by_cage.item() * max(anova.between.pooled.item() - pooled, 0)
    inflation = 1 + cages / (anova.by_arm.sum() * pooled)
    return mean, np.sqrt(variance * inflation), ratios.contrast(values).df.item()


def _gains(rates: Estimates, lower: Array | int, higher: Array) -> Array:
    """As t, how far the `higher` doses went beyond the `lower`, toward the greatest effect."""
    effect = rates.estimate - rates.estimate[0]
    effect = effect * np.sign(effect[abs(effect).argmax()])
    return (effect[higher] - effect[lower]) / np.hypot(rates.se[lower], rates.se[higher])


def _reversal(rates: Estimates) -> tuple[int, int] | None:
    """The two arms that most clearly go against the direction of the greatest effect."""
    lower, higher = np.triu_indices(len(rates.se), 1)
    t = -_gains(rates, lower, higher)
    clear = t.max() > t_critical(rates.df[0], 2 * MISFIT / len(t))
    return (int(lower[t.argmax()]), int(higher[t.argmax()])) if clear else None


def _is_level(rates: Estimates) -> bool:
    """Dose 0 alone can make a trend. Then no dose beats the lowest, and their line hardly rises."""
    t = _gains(rates, 1, np.arange(2, len(rates.se)))
    if t.max() > t_critical(rates.df[0], ALPHA / len(t)):
        return False
    rank = np.linspace(-0.5, 0.5, len(rates.se) - 1)
    weights, effect = rank / (rank @ rank), rates.estimate[1:] - rates.estimate[0]
    rise = Estimates.wald(weights @ effect, np.sqrt(weights**2 @ rates.se[1:] ** 2), rates.df[0])
    share = rise.estimate / effect.mean()
    return bool(share < 0 or (share < LEVEL and rise.p > ALPHA))
