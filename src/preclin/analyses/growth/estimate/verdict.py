"""The comparisons behind one real study's verdict, and what qualifies each of them."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from preclin.analyses.growth.estimate.multiplicity import stepwise_p
from preclin.analyses.growth.estimate.ratios import Ratios, leading_look
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.arrays import Array
from preclin.core.result import Estimate
from preclin.inference.contrasts import ALPHA
from preclin.inference.estimates import Estimates
from preclin.inference.looks import normal_scores

METHOD = "mouse_sizes"
UNIT = "log ratio"
MOST_PAIRS = 28  # those of eight arms; with more, the verdict keeps to the control
MOST_VISITS = 25


@dataclass(frozen=True)
class RatioCourse:
    """A contrast of log sizes at each visit after `start`, with intervals for one visit at a time."""

    start: float
    days: Array
    contrast: Estimates


@dataclass(frozen=True)
class Ratio:
    """One arm over another. Estimates are of the log ratio, and hold one number unless said.

    Attributes
    ----------
    looks, days, lead
        Halfway and at the end; and which of the two the verdict states.
    change : (mice, visits)
        The log change of each of the first arm's mice, at the visits of `course`.
    bend
        How far the halfway look is from where a steady effect would put it.
    uncured
        The last look without the mice whose tumours were by then too small to measure.
    without_cages
        The leading look if cages are ignored; unknown where they add no error.
    repeats, repeats_p
        The leading look in each experiment, and the test of whether these differ.
    """

    arm: int
    versus: int
    looks: Estimates
    days: Array
    lead: int
    has_baseline: bool
    at_start: Estimates
    unadjusted: Estimates
    course: RatioCourse
    change: Array
    bend: Estimates
    uncured: Estimates
    without_cages: Estimates
    repeats: Estimates
    repeats_p: float

    @property
    def day(self) -> float:
        return float(self.days[self.lead])

    @property
    def stated(self) -> Estimates:
        return self.looks[self.lead]

    def row(self, arms: tuple[str, ...]) -> Estimate:
        subset = f"day {self.day:g}" if math.isfinite(self.day) else ""
        return self.stated.row("verdict", METHOD, subset, arms[self.arm], arms[self.versus], UNIT)


def verdict_pairs(study: GrowthStudy, options: Options) -> list[tuple[int, int]]:
    """Each arm and its reference, which is the control wherever that is one of the two."""
    compared = study.compared(options.contrasts)
    turned = [(b, a) if a == study.control else (a, b) for a, b in compared]
    if options.contrasts != "tukey":
        return turned
    turned.sort(key=lambda pair: pair[1] != study.control)
    return turned if len(turned) <= MOST_PAIRS else turned[: len(study.arms) - 1]


def visits(ratios: Ratios) -> Array:
    """(1, comparisons, visits): the days of readings within each comparison, then NaN."""
    found = np.full((1, len(ratios.arms), MOST_VISITS), np.nan)
    for i, arms in enumerate(ratios.arms):
        days = np.unique(ratios.study.day[0, arms])
        between = (days > ratios.sizes.start[0, i]) & (days < ratios.days[0, i, 1])
        days = np.union1d(days[between], ratios.days[0, i])
        days = days[np.linspace(0, len(days) - 1, min(len(days), MOST_VISITS)).round().astype(int)]
        found[0, i, : len(days)] = days
    return found


def courses(ratios: Ratios) -> list[RatioCourse]:
    days = visits(ratios)
    found = ratios.contrast(ratios.adjusted(ratios.sizes.on(days)[0]))
    return [
        RatioCourse(float(ratios.sizes.start[0, i]), own[read], found[0, i, read])
        for i, (own, read) in enumerate(zip(days[0], np.isfinite(days[0]), strict=True))
    ]


def _tested(ratios: Ratios, options: Options) -> Estimates:
    if options.adjust == "single-step":
        return ratios.simultaneous(options.seed)
    p = np.fmin.reduce(ratios.looks().p, axis=-1)
    weights = ratios.weights @ np.eye(len(ratios.study.arms))[ratios.arms]
    family_of = partial(ratios.family, seed=options.seed)
    adjusted = stepwise_p(normal_scores(p), options.adjust, family_of, weights)
    # A stepwise test has no intervals of its own, so each takes the level that its p-value met.
    price = np.fmax(adjusted / np.maximum(p, 1e-300), 1)[..., None]
    looks = ratios.looks(ALPHA / price)
    return replace(looks, p_adjusted=np.minimum(looks.p * price, 1))


def verdict_ratios(study: GrowthStudy, options: Options) -> list[Ratio]:
    """Works out every comparison at once, in arrays that lead with (1, comparisons)."""
    ratios = Ratios.of(study, options, np.array(verdict_pairs(study, options)))
    looks, sizes = _tested(ratios, options), ratios.sizes
    lead = leading_look(looks)
    later, vanished = sizes.on(ratios.days)
    change = sizes.on(visits(ratios))[0] - sizes.first[..., None]
    unadjusted, bend = ratios.contrast(later)[lead], _bend(ratios)
    uncured = ratios.contrast(np.where(vanished, np.nan, ratios.values)[..., 1:])
    uncaged = replace(ratios, study=replace(study, cage=None))
    caged = ratios.anova(ratios.values[..., :1]).has_cage_error
    without_cages = (_tested(uncaged, options) if caged.any() else looks)[lead].where(caged)
    repeats, repeats_p = _repeats(ratios, uncaged, lead[-1])
    return [
        Ratio(
            *ratios.arms[i].tolist(),
            looks=looks[0, i],
            days=ratios.days[0, i],
            lead=int(lead[-1][0, i]),
            has_baseline=bool(ratios.has_baseline[0, i]),
            at_start=ratios.at_start[0, i],
            unadjusted=unadjusted[0, i],
            course=course,
            change=change[0, i, 0, :, : len(course.days)],
            bend=bend[0, i, 0],
            uncured=uncured[0, i, 0],
            without_cages=without_cages[0, i],
            repeats=repeats[0, i],
            repeats_p=float(repeats_p[0, i]),
        )  # type: ignore[misc]
        for i, course in enumerate(courses(ratios))
    ]


def _bend(ratios: Ratios) -> Estimates:
    elapsed = ratios.days - ratios.sizes.start[..., None]
    share = elapsed[..., :1] / np.where(elapsed[..., 1:] > 0, elapsed[..., 1:], np.nan)
    early, late = np.split(ratios.values, 2, axis=-1)
    return ratios.contrast(early - share[:, :, None, None] * late)


def _repeats(ratios: Ratios, uncaged: Ratios, look: Array) -> tuple[Estimates, Array]:
    """Each experiment's own effect. Whether they differ is judged by cages, if cages matter."""
    values = np.take_along_axis(ratios.values, look[:, :, None, None, None], -1)
    blocks = ratios.study.blocks[ratios.arms, :, None]
    own = [
        ratios.contrast(np.where(blocks == block, values, np.nan))
        for block in range(ratios.study.blocks.max() + 1)
    ]
    caged, plain = ratios.anova(values), uncaged.anova(values)
    (differ, df), (both, both_df), (mice, mice_df) = (
        (part.total.sum(axis=(2, 3)), part.df.sum(axis=(2, 3)).round(6))
        for part in (plain.between, caged.between, caged.within)
    )
    error, error_df = np.where(caged.has_cage_error, [both - differ, both_df - df], [mice, mice_df])
    with np.errstate(divide="ignore", invalid="ignore"):
        p = special.fdtrc(df, error_df, differ / df / (error / error_df))
    return Estimates.joined(own), np.where((df > 0) & (error_df > 0), p, np.nan)
