"""What the planner needs to know of a growth study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from preclin.analyses.growth.estimate.curves import Comparison, compare, fit_curves
from preclin.analyses.growth.estimate.ratios import Ratios, leading_look
from preclin.analyses.growth.options import Options, Scenario
from preclin.analyses.growth.plan.pilot import from_pilot
from preclin.analyses.growth.prepare import GrowthBatch
from preclin.analyses.growth.simulate import effect, population, simulate
from preclin.core.analysis import Method, Outcome, Planning
from preclin.inference.contrasts import ALPHA, Family
from preclin.inference.estimates import Estimates
from preclin.models.growth_curves import SIMPSON
from preclin.presentation.wording import number
from preclin.tumours.limit import limits

OPTIONS = {
    "verdict": Options(),
    "randomised": Options(randomised=True),
    "spline": Options(),
    "published": Options(published=True),
}


def assess(
    scenario: Scenario, rng: np.random.Generator, replicates: int, methods: Sequence[str]
) -> Mapping[str, Outcome]:
    study = simulate(scenario, rng, replicates)

    def judged(method: str) -> Outcome:
        if method == "welch":
            return welch(study)
        options = OPTIONS[method]
        if method in ("verdict", "randomised"):
            return verdict_outcome(scenario, Ratios.of(study, options))
        return outcome(scenario, compare(fit_curves(study, options), study, options))

    return {method: judged(method) for method in methods}


def verdict_outcome(scenario: Scenario, ratios: Ratios) -> Outcome:
    """The verdict's p-values, and log T/C on the last day against that of the true mean curves."""
    floor = np.maximum(limits(ratios.study.volume, None), max(scenario.limit, 1e-300))
    floor = floor[:, None, None, None]
    days = np.concatenate([ratios.sizes.start[..., None], ratios.days], axis=-1)[:, :, None]
    means = population(scenario).expected(days, floor, np.log(floor))
    start = means[..., :1] * ratios.has_baseline[..., None, None]
    gains = np.take_along_axis(means[..., 1:] - start, ratios.arms[None, :, :, None], 2)
    truth, looks, last = ratios.weights @ gains, ratios.simultaneous(), ratios.last_look(ALPHA)
    covered = ((looks.lower <= truth) & (truth <= looks.upper)).all(axis=(1, 2))
    p = looks[leading_look(looks)].p_adjusted
    failed = np.isnan(p.sum(axis=1))
    return Outcome(truth[..., 1], last.estimate, last.lower, last.upper, p, failed, covered)


def outcome(scenario: Scenario, comparison: Comparison) -> Outcome:
    """The comparisons with the control, against the same summary of the true mean curves."""
    contrasts, found = comparison.contrasts, comparison.tested
    assert contrasts is not None
    start, end = np.moveaxis(contrasts.window, -1, 0)
    days = np.linspace(start, end, len(SIMPSON), axis=-1)[:, :, None]
    scale = comparison.curves.scale
    limit = np.maximum(scale.limit * scale.floored, max(scenario.limit, 1e-300))
    limit = limit[:, None, None, None]
    means = population(scenario).expected(days, limit, np.log(limit) * scale.floored)
    gain = np.vecdot(means @ SIMPSON - means[..., 0], contrasts.weights)
    truth = 2 * gain / np.where(end > start, end - start, np.nan)
    at_truth = comparison.family.p_adjusted((found.estimate - truth) / found.se, found.df)
    failed = ~comparison.curves.fit.mixed.optimum.converged | np.isnan(found.se).any(axis=1)
    covered = at_truth.min(axis=1) >= ALPHA
    return Outcome(
        truth, found.estimate, found.lower, found.upper, found.p_adjusted, failed, covered
    )


def welch(study: GrowthBatch) -> Outcome:
    """Welch's tests of volume, Dunnett-adjusted, on the last day before any mouse was removed."""
    volume, mice = study.volume[:, :, :, 0], study.volume.shape[2]
    last = np.isfinite(volume).all(axis=(1, 2)).sum(axis=1) - 1
    final = np.take_along_axis(volume, last[:, None, None, None], axis=3)[..., 0]
    variance = final.var(axis=2, ddof=1) / mice + 1e-300
    each = np.eye(len(study.arms) - 1)
    family = Family.dunnett(variance[:, :1, None] + variance[:, 1:, None] * each)
    found = Estimates.welch(final[:, 1:], final[:, :1]).tested_together(family)
    unknown = np.full_like(found.se, np.nan)
    return Outcome(unknown, found.estimate, found.lower, found.upper, found.p_adjusted, last == 0)


def without_effect(scenario: Scenario) -> Scenario:
    return replace(scenario, tgi=0.0, doubling_ratio=None)


def designs(scenario: Scenario) -> Mapping[str, Scenario]:
    """Shorter and longer studies, read once to three times a week, with the same drug effect."""
    found = {}
    for share in (0.5, 0.75, 1, 1.5):
        length = min(max(round(share * scenario.length), 3), 365)
        for weekly in (1, 2, 3):
            visits = min(max(round(length * weekly / 7) + 1, 2), 100)
            name = f"{length} days, {visits} visits"
            day = scenario.tgi_day if length == scenario.length else effect(scenario)[0]
            found[name] = replace(scenario, length=length, visits=visits, tgi_day=day)
    return found


def describe(scenario: Scenario) -> str:
    day, gap = effect(scenario)
    tgi = -100 * np.expm1(-gap)
    size = f"{number(abs(tgi))}% {'smaller' if tgi >= 0 else 'larger'}"
    return (
        f"The study has {scenario.arms} arms, including the control, whose tumours are measured "
        f"{scenario.visits} times over {scenario.length:g} days; a mouse is removed when its tumour "
        f"reaches a volume of {number(scenario.size_limit)}. Control tumours double every "
        f"{number(scenario.doubling_time, 2)} days. The effect to be found is tumours {size} than the "
        f"control's on day {day:g}, in a two-sided test at 5% that allows for the number of arms."
    )


PLANNING = Planning(
    assess=assess,
    methods=(
        Method("verdict", "T/C allowing for starting size, halfway and on the last day"),
        Method("randomised", "The same for mice that are known to be randomised"),
        Method("spline", "eGaIT from the mixed model of all readings"),
        Method("published", "The model of Forrest et al."),
        Method("welch", "Welch's test of the last volumes before any mouse is removed"),
    ),
    customary="welch",
    size="animals",
    sizes=range(3, 101),
    unit="mice per arm",
    total=lambda scenario: scenario.arms * scenario.animals,
    without_effect=without_effect,
    designs=designs,
    from_pilot=from_pilot,
    describe=describe,
    replicates=600,
    batch=50,
    published="published",
    paper="the growth and variability of the studies in Forrest et al. (2020)",
    comparisons=lambda scenario: [
        f"Arm at {(scenario.arms - arm) / (scenario.arms - 1):.0%} of the effect (log T/C; eGaIT "
        "per day)"
        for arm in range(1, scenario.arms)
    ],
    effect=("tgi", "doubling_ratio"),
)
