"""What the planner needs to know of a growth-delay experiment."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from preclin.analyses.delay.estimate.default import DefaultFit
from preclin.analyses.delay.estimate.paper import monte_carlo, monte_carlo_summary, welch_tests
from preclin.analyses.delay.estimate.regression import Cox, LeastSquares
from preclin.analyses.delay.options import Options, Scenario
from preclin.analyses.delay.prepare import DelayBatch, prepare
from preclin.analyses.delay.simulate import simulate
from preclin.core.analysis import Method, Outcome, Planning
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.mentions import mention, mention_command
from preclin.inference.estimates import Estimates
from preclin.presentation.wording import count, listed, number, percent

DRAWS = 1000  # Monte Carlo draws in each simulated experiment
WITH_FACTOR = ("constant_cv", "linear")


class _Uncensored(LeastSquares):
    """Without the censored animals, as a laboratory would run it. Else Cox is the only rival."""

    @classmethod
    def of(cls, batch: DelayBatch) -> LeastSquares:
        seen = batch.times.event[..., None]
        design, time = batch.lines.design(batch.dose) * seen, batch.times.time[..., None] * seen
        inverse = np.linalg.pinv(design.mT @ design, hermitian=True)
        fit = inverse @ (design.mT @ time)
        squares = ((time - design @ fit) ** 2).sum(axis=(1, 2))
        df = np.where((spare := seen.sum(axis=(1, 2)) - batch.lines.size) > 0, spare, np.nan)
        covariance = inverse * (squares / df)[:, None, None]
        return cls(batch, batch.lines, fit[..., 0], covariance, df, squares)


def assess(
    scenario: Scenario,
    rng: np.random.Generator,
    replicates: int,
    methods: Sequence[str],
    factor: bool = True,
) -> Mapping[str, Outcome]:
    batch = simulate(scenario, rng, replicates)
    options, outcomes = Options(draws=DRAWS, seed=int(rng.integers(2**32))), {}
    for method in methods:
        found = _run(method, batch, options, factor)[:, None]
        truth = np.full(found.p.shape, scenario.factor if method in WITH_FACTOR else np.nan)
        failed = np.isnan(found.p[:, 0])
        outcomes[method] = Outcome(truth, found.estimate, found.lower, found.upper, found.p, failed)
    return outcomes


def _run(method: str, batch: DelayBatch, options: Options, factor: bool) -> Estimates:
    """A method's dose-modifying factor, if it has one, with the p-value of its verdict."""
    if method == "constant_cv":
        comparison = DefaultFit.of(batch).comparison()
        test = comparison.test().p
        return replace(comparison.factor(), p=test) if factor else Estimates.of(np.nan, p=test)
    if method == "linear":
        linear = (LeastSquares if batch.times.event.all() else _Uncensored).of(batch)
        return replace(linear.factor(1), p=linear.test().p)
    if method == "cox":
        return Estimates.of(np.nan, p=Cox.of(batch).test().p)
    if method == "monte_carlo":
        studies = (monte_carlo(batch, options, one).values() for one in range(len(batch.dose)))
        p = [
            [monte_carlo_summary(d).p for two in bins for d in two[1] - two[0]] for bins in studies
        ]
        return Estimates.of(np.nan, p=np.fmin.reduce(p, axis=1))
    tests = [test.difference.p for test in welch_tests(batch, options.tolerance)]
    return Estimates.of(np.nan, p=tests[-1] if method == "welch" else np.fmin.reduce(tests))


def designs(scenario: Scenario) -> Mapping[str, Scenario]:
    """The same mice over one, two, three or four doses, up to the same highest dose."""
    found, each_kind = {}, scenario.animals * (len(scenario.doses) + 1)
    steps = [
        tuple(float(f"{max(scenario.doses) * (i + 1) / n:.3g}") for i in range(n))
        for n in range(1, 5)
    ]
    for doses in (tuple(sorted(scenario.doses)), *steps):
        if (animals := each_kind // (len(doses) + 1)) >= 2:
            shown = listed(f"{dose:.3g}" for dose in (0, *doses))
            name = f"{animals} mice of each kind at each of {shown} Gy"
            found[name] = replace(scenario, doses=doses, animals=min(animals, 5000))
    return found


def from_pilot(
    dataset: Dataset, scenario: Scenario, options: Options, stated: Collection[str] = ()
) -> tuple[Scenario, Scenario, Scenario]:
    study = prepare(dataset, options)
    if not study.enough_events:
        raise InputError(
            f"Too few of the pilot's tumours reached {study.endpoint} to show how their times vary. "
            f"Run {mention_command('delay')} on it, and give its CV with {mention('cv')}."
        )
    fit = DefaultFit.of(study)
    line = fit.straight
    changes: dict = {}
    if study.lines.sloped:
        for name, pick in (("control_time", study.lines.intercept), ("slope", study.lines.slope)):
            if (value := float(line.contrast(pick(0)).estimate[0])) > 0:
                changes[name] = value
    scenario = replace(scenario, **changes)
    df = line.fit.df[0]
    cvs = line.fit.cv[0] * np.sqrt(df / np.r_[df, special.chdtri(df, [0.1, 0.9])])
    best, low, high = (replace(scenario, cv=cv) for cv in np.clip(cvs, 0.01, 1).tolist())
    return best, low, high


def describe(scenario: Scenario) -> str:
    delivery = "varies widely from mouse to mouse"
    if scenario.dose_error is not None:
        delivery = f"has an SD of {scenario.dose_error:g}%"
    lost = f"; {percent(scenario.censoring)} of the mice are censored" if scenario.censoring else ""
    return (
        f"Two kinds of radiation are compared at {listed(f'{d:.3g}' for d in (0, *scenario.doses))} Gy, "
        f"and the test beam's delivered dose {delivery}. Untreated tumours reach the endpoint in "
        f"{count(scenario.control_time, 'day')}, and each gray of the reference beam adds "
        f"{count(scenario.slope, 'day')}{' at low doses' * bool(scenario.curvature)}. The times have "
        f"a coefficient of variation of {percent(scenario.cv)}{lost}. The effect to be found is a "
        f"dose-modifying factor of {number(scenario.factor)}."
    )


PLANNING = Planning(
    assess=assess,
    methods=(
        Method(
            "constant_cv",
            "A test that the two beams share one dose response, with scatter in proportion to the time",
            "One common curve",
        ),
        Method(
            "linear",
            "The F-test of a linear regression of time on dose, without censored animals",
            "Linear regression",
        ),
        Method("cox", "Cox regression and its likelihood-ratio test", "Cox regression"),
        Method(
            "welch", "Welch's test at the highest dose, of animals within 10% of it", "Welch's test"
        ),
        Method(
            "welch_any",
            "Welch's test at every dose, taking any that is significant",
            "Welch's test at any dose",
        ),
        Method(
            "monte_carlo",
            "The paper's Monte Carlo pairs, taking any significant difference",
            "The Monte Carlo method",
            slow=True,
        ),
    ),
    simple=("linear", "cox", "welch"),
    test=partial(assess, factor=False),
    size="animals",
    sizes=range(2, 201),
    unit="mice of each kind at each dose",
    total=lambda scenario: 2 * scenario.animals * (len(scenario.doses) + 1),
    without_effect=lambda scenario: replace(scenario, factor=1.0),
    designs=designs,
    from_pilot=from_pilot,
    describe=describe,
    replicates=1000,
    batch=100,
    published="linear",
    paper="Cancers 11:1281 (2019)",
    from_paper=(
        "animals",
        "doses",
        "factor",
        "slope",
        "control_time",
        "cv",
        "dose_error",
        "scatter",
    ),
    labels={
        "factor": "dose-modifying factor",
        "slope": "delay per gray",
        "control_time": "time that an untreated tumour needs",
        "cv": "variation between mice",
        "dose_error": "error of the delivered dose",
        "censoring": "share of mice that are lost",
        "censored_by": "way in which mice are lost",
        "scatter": "distribution of the times",
    },
    implied=lambda _: {"dose_error": "spread evenly"},
    topics={"dose response": ("slope", "control_time"), "variability": ("cv",)},
    idle=lambda scenario: ["censored_by"] * (not scenario.censoring),
    effect=("factor",),
    comparisons=lambda _: ["Dose-modifying factor"],
)
