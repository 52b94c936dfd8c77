"""What the planner needs to know of a growth study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from preclin.analyses.growth.estimate.curves import Comparison, compare, fit_curves
from preclin.analyses.growth.estimate.doses import trend, trend_ratios
from preclin.analyses.growth.estimate.ratios import Ratios, leading_look
from preclin.analyses.growth.options import Options, Scenario
from preclin.analyses.growth.plan.pilot import from_pilot
from preclin.analyses.growth.plan.simple import SIMPLE, welch
from preclin.analyses.growth.prepare import GrowthBatch
from preclin.analyses.growth.simulate import DEFAULT_TGI, effect, population, simulate
from preclin.core.analysis import Method, Outcome, Planning
from preclin.core.arrays import Array
from preclin.inference.contrasts import ALPHA
from preclin.models.growth_curves import SIMPSON
from preclin.presentation.wording import count, listed, number, percent
from preclin.tumours.limit import limits

OPTIONS = {
    "verdict": Options(),
    "randomised": Options(randomised=True),
    "spline": Options(),
    "published": Options(published=True),
}
SDS = {
    "baseline_sd": "starting size",
    "rate_sd": "a mouse's daily growth rate",
    "cage_sd": "a cage's daily growth rate",
    "wander_sd": "drift in the growth rate",
    "walk_sd": "day-to-day variation",
    "noise_sd": "measurement error",
}


def assess(
    scenario: Scenario, rng: np.random.Generator, replicates: int, methods: Sequence[str]
) -> Mapping[str, Outcome]:
    study = simulate(scenario, rng, replicates)
    ratios = cache(lambda: Ratios.of(study, Options()))

    def judged(method: str) -> Outcome:
        if method == "welch":
            return welch(study)
        if method in SIMPLE:
            return SIMPLE[method](study, scenario.trend)
        if method == "trend":
            return trend_outcome(scenario, study)
        options = OPTIONS[method]
        if method in ("verdict", "randomised"):  # they differ only in this
            own = replace(ratios(), alike_at_start=options.randomised or None)
            return verdict_outcome(scenario, own)
        return outcome(scenario, compare(fit_curves(study, options), study, options))

    return {method: judged(method) for method in methods}


def _true_contrasts(scenario: Scenario, ratios: Ratios) -> Array:
    """(replicates, comparisons, 2): those of the true mean curves, at both looks."""
    floor = np.maximum(limits(ratios.study.volume, None), max(scenario.limit, 1e-300))
    floor = floor[:, None, None, None]
    days = np.concatenate([ratios.sizes.start[..., None], ratios.days], axis=-1)[:, :, None]
    means = population(scenario).expected(days, floor, np.log(floor))
    start = means[..., :1] * ratios.has_baseline[..., None, None]
    gains = np.take_along_axis(means[..., 1:] - start, ratios.arms[None, :, :, None], 2)
    return ratios.weights @ gains


def trend_outcome(scenario: Scenario, study: GrowthBatch) -> Outcome:
    """The trend's p-value, and the strongest arm's log T/C along its line."""
    steps = scenario.arms - 1
    ratios = trend_ratios(study, Options(), np.r_[0, steps:0:-1])
    p, last = trend(ratios)[0].p_adjusted, ratios.last_look(ALPHA)
    sizes = _true_contrasts(scenario, ratios)[..., 1], last.estimate, last.lower, last.upper
    truth, estimate, lower, upper = steps * np.array(sizes)
    return Outcome(truth, estimate, lower, upper, p, np.isnan(p[:, 0]))


def verdict_outcome(scenario: Scenario, ratios: Ratios) -> Outcome:
    """The verdict's p-values, and log T/C on the last day against that of the true mean curves."""
    truth = _true_contrasts(scenario, ratios)
    looks, last = ratios.simultaneous(), ratios.last_look(ALPHA)
    covered = np.all((looks.lower <= truth) & (truth <= looks.upper), axis=(1, 2))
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


def without_effect(scenario: Scenario) -> Scenario:
    return replace(scenario, tgi=0.0, doubling_ratio=None)


def designs(scenario: Scenario) -> Mapping[str, Scenario]:
    """Other lengths, read once to three times a week, with the same effect on the same day."""
    found, day = {}, effect(scenario)[0]
    for share in (0.75, 1, 1.5):
        length = scenario.length if share == 1 else min(round(share * scenario.length), 365)
        if length < max(min(day, scenario.length), 2):
            continue
        hope = ", if the drug goes on working" if length > scenario.length else ""
        on = scenario.tgi_day if length == scenario.length else day
        for weekly in (1, 2, 3):
            visits = min(max(round(length * weekly / 7) + 1, 2), 100)
            name = f"{length:g} days, {visits} visits{hope}"
            found[name] = replace(scenario, length=length, visits=visits, tgi_day=on)
    return found


def describe(scenario: Scenario) -> str:
    def on(day: float) -> str:
        control, strongest = population(scenario).mean(np.array([day]))[:2, 0]
        tgi = -100 * np.expm1(strongest - control)
        return f"{number(abs(tgi))}% {'smaller' if tgi >= 0 else 'larger'}"

    day, end = effect(scenario)[0], scenario.length
    later = f", and so {on(end)} on day {end:g}" if day != end else ""
    whose = "treated tumours" if scenario.arms == 2 else "tumours in the strongest arm"
    cages = f", in cages of up to {scenario.mice_per_cage}" if scenario.mice_per_cage else ""
    return (
        f"The study has {scenario.arms} arms, including the control{cages}. Tumours are measured "
        f"{scenario.visits} times over {end:g} days, and control tumours double every "
        f"{count(scenario.doubling_time, 'day')}{' on average' * (scenario.shape == 'slowing')}. The "
        f"effect to be found is that {whose} are {on(day)} than the control's on day {day:g}{later}."
    )


def assumptions(scenario: Scenario) -> str:
    shape = {
        "straight": "treatment slows growth steadily",
        "slowing": "growth slows with time in every arm",
        "dip": "the effect builds up in two weeks and then grows no further",
        "late": f"the effect begins on day {effect(scenario)[0] / 2:g}",
    }[scenario.shape]
    also = {
        "the other arms' effects rise evenly to the strongest": scenario.arms > 2,
        f"the strongest arm varies {scenario.spread:g} times as much": scenario.spread != 1,
        f"{percent(scenario.cures)} of each arm's tumours vanish": scenario.cures,
        "cage mates are no more alike than others": scenario.mice_per_cage and not scenario.cage_sd,
    }
    sds = (f"{number(sd)} for {what}" for n, what in SDS.items() if (sd := getattr(scenario, n)))
    return (
        f"We assumed {listed(f'that {text}' for text in (shape, *filter(also.get, also)))}. On the "
        f"scale of log volume, the SDs are {listed(sds)}."
    )


PLANNING = Planning(
    assess=assess,
    methods=(
        Method(
            "verdict",
            "A two-sided test of the ratio of treated to control tumour size (T/C) halfway and on "
            "the last day, allowing for starting size and for multiple comparisons",
            "T/C",
        ),
        Method(
            "randomised", "The same for mice that are known to be randomised", "T/C, randomised"
        ),
        Method(
            "spline",
            "The average growth rate (eGaIT), from a mixed model of all readings",
            "Fitted curves",
            slow=True,
        ),
        Method(
            "published",
            "A two-sided comparison of the growth curves of Forrest et al. (2020)",
            "The published model",
        ),
        Method(
            "last_volume",
            "A pooled t-test of each mouse's last log volume, adjusted for its first",
            "A test of last volumes",
        ),
        Method(
            "common_day",
            "The same on the last day before any mouse is removed",
            "A test on one day",
        ),
        Method("slopes", "A pooled t-test of each mouse's slope of log volume", "A test of slopes"),
        Method(
            "rates",
            "A pooled t-test of each mouse's log fold change per day on study",
            "A test of fold change per day",
        ),
        Method(
            "welch", "Welch's test of the last volumes before any mouse is removed", "Welch's test"
        ),
        Method(
            "trend",
            "One two-sided test of the trend, over a drug's doses, in the ratio of treated to control "
            "tumour size (T/C)",
            "Dose trend",
            slow=True,
        ),
    ),
    simple=(*SIMPLE, "welch"),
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
    chosen=lambda scenario: "trend" if scenario.trend else None,
    labels={
        "arms": "number of arms",
        "tgi": "growth inhibition in percent",
        "mice_per_cage": "number of mice in a cage",
        "tgi_day": "day of the effect",
        "doubling_ratio": "ratio of doubling times",
        "trend": "test for a trend over doses",
        "length": "length of the study",
        "visits": "number of visits",
        "size_limit": "volume at removal",
        "cage_sd": "variation between cages",
        "shape": "shape of the curves",
        "start_volume": "starting volume",
        "baseline_sd": "variation in starting size",
        "rate_sd": "variation in growth rate",
        "baseline_correlation": "correlation of size with growth rate",
        "walk_sd": "day-to-day variation",
        "noise_sd": "measurement error",
        "wander_sd": "drift in growth rate",
        "spread": "variation under treatment over the control's",
        "cures": "share of tumours that vanish",
        "limit": "smallest measurable volume",
    },
    implied=lambda scenario: {"tgi": DEFAULT_TGI, "tgi_day": scenario.length},
    topics={
        "design": ("animals", "arms", "length", "visits"),
        "variability": ("baseline_sd", "rate_sd", "baseline_correlation", "walk_sd", "noise_sd"),
    },
    assumptions=assumptions,
    idle=lambda scenario: ["spread"] * (scenario.spread == 1),
    endpoint="size_limit",
    comparisons=lambda scenario: [
        f"Arm at {(scenario.arms - arm) / (scenario.arms - 1):.0%} of the effect (log T/C; "
        "for curves, per day)"
        for arm in range(1, scenario.arms)
    ],
    effect=("tgi", "doubling_ratio"),
)
