"""The forward models against reference values, closed forms and the simulator."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from preclin import InputError
from preclin.analyses.adaptation.options import PAPER_VIEW
from preclin.api import cells
from preclin.api.cells import Continuous, Founders, TwoState
from preclin.models.branching import distribution, miscounting, paths
from preclin.models.branching.distribution import Flow, draw_counts, probabilities
from preclin.models.branching.schedule import Course, Schedule

PLATE = Founders.seeded(1000, PAPER_VIEW)
DRUG = ("off", "continuous")


def law(model, case, **more):
    where = case["day"], DRUG[case["drug"]], case["start"]
    return cells.count_distribution(model, *where, founders=PLATE, **more)[0]


def schedule_of(case):
    return re.sub(r"(on|off) (\d) d", r"\2 \1", case["schedule"])


def assert_drawn_from(counts, chances):
    """Pearson's test, in about twelve classes."""
    total = np.cumsum(chances)
    edges = np.unique(np.searchsorted(total, np.linspace(0.02, 0.98, 12)))
    expected = np.diff(total[edges], prepend=0, append=1) * len(counts)
    observed = np.bincount(np.searchsorted(edges, counts), minlength=len(expected))
    assert stats.chisquare(observed, expected).pvalue > 0.001


def test_count_probabilities(reference):
    for case in reference("adaptation/reference/count_probabilities.json")["conditions"]:
        assert_allclose(law(Continuous(), case), case["pmf"], rtol=0, atol=1e-8)


def test_transitions_and_rates(reference):
    known = reference("adaptation/reference/transitions.json")
    for case in known["transitions"]:
        where = (case["from_day"], case["to_day"]), DRUG[case["drug"]], case["start"]
        found = cells.transition(Continuous(), *where, count=case["from_count"], most=40)
        assert_allclose(found, case["pmf"], rtol=0, atol=1e-8)
    rates = known["rates_sensitive_on_drug"]
    found = cells.population(Continuous(), [row["day"] for row in rates])
    assert_allclose(found.divisions, [row["birth"] for row in rates], rtol=1e-8)
    assert_allclose(found.deaths, [row["death"] for row in rates], rtol=1e-8)


def test_miscounting(reference):
    known = reference("adaptation/reference/miscounting.json")
    true = cells.count_distribution(Continuous(), 3, founders=PLATE)[0]
    assert_allclose(cells.miscounted(true, 0.13, 4.6)[:61], known["pmf"], rtol=0, atol=1e-8)
    trials = 2 * np.rint(miscounting.half_trials(np.arange(61), 0.13, 4.6))
    assert trials.tolist() == known["trials_by_true_count"]
    rng = np.random.default_rng(1)
    seen = miscounting.miscount(rng.choice(101, 20_000, p=true / true.sum()), 0.13, 4.6, rng)
    assert_drawn_from(seen, np.array(known["pmf"]))


def test_marker_density(reference):
    known = reference("adaptation/reference/marker_density.json")
    for case in known["cases"]:
        found = cells.marker_density(
            Continuous(), 3, values=known["marker_values"], skewness=case["skewness"]
        )
        assert_allclose(found, case["density"], rtol=0, atol=1e-8)


def test_exact_branching_distribution(reference):
    cases = reference("adaptation/reference/exact_branching_probabilities.json")["conditions"]
    for first in range(0, len(cases), 4):
        case, days = cases[first], [later["day"] for later in cases[first : first + 4]]
        model, where = (
            Continuous(phenotypic_noise=case["beta"]),
            (DRUG[case["drug"]], case["start"]),
        )
        found = cells.count_distribution(model, days, *where, founders=PLATE, exact=True)
        assert_allclose(
            found, [later["pmf"] for later in cases[first : first + 4]], rtol=0, atol=5e-5
        )


def test_two_state_and_matching_models(reference):
    known = reference("adaptation/reference/discrete_model.json")
    assert_allclose(
        TwoState().settled_share(), [known["parameters"][p] for p in ("p_min", "p_max")]
    )
    for case in known["cases"]:
        where = case["day"], schedule_of(case)
        found = cells.count_distribution(TwoState(), *where, founders=PLATE)[0]
        assert_allclose(found, case["discrete"]["pmf"], rtol=0, atol=1e-8)
        course = Course.of([0], [cells.parse_schedule(where[1])], [np.array([case["day"]])])
        whole = np.array([[0, 0, course.drug.shape[1]]])
        flow = paths.matching_paths(TwoState(), course, step=0.005).flow.over(whole)
        found = probabilities(flow, PLATE, 100)[0, 0]
        assert_allclose(found, case["continuous_beta_0"]["pmf"], rtol=0, atol=1e-8)


@pytest.mark.parametrize("index", [2, 7])
def test_matching_model_by_its_density(reference, index):
    case = reference("adaptation/reference/discrete_model.json")["cases"][index]
    for noise, name, tolerance in (
        (0, "continuous_beta_0", 1e-8),
        (0.05, "continuous_beta_0.05", 1e-7),
    ):
        flow = cells.population(TwoState().matching(noise), case["day"], schedule_of(case)).flow
        found = probabilities(flow, PLATE, 100)[0, 0]
        assert_allclose(found, case[name]["pmf"], rtol=0, atol=tolerance)
        assert PLATE.mean * np.exp(flow.log_growth) == pytest.approx(
            case["discrete"]["mean"], rel=1e-7
        )


def test_numerical_density_agrees_with_the_closed_form():
    given = Continuous(phenotypic_noise=0.2, velocity=lambda x, drug: 0.4 * (drug - x))
    ours, exact = (
        cells.population(model, [0, 0.5, 1.5], "1 on 1 off")
        for model in (given, Continuous(phenotypic_noise=0.2))
    )
    for name in ("mean", "sd", "density", "divisions", "deaths", "flow"):
        assert_allclose(getattr(ours, name), getattr(exact, name), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [Continuous(), Continuous(phenotypic_noise=0.35), TwoState(), TwoState().matching(0.1)],
    ids=["default", "noisy", "two-state", "matching"],
)
def test_simulator_follows_the_exact_law(model):
    days, schedule = [2, 5], "3 on 1 off"
    counts = cells.simulate(model, days, schedule, founders=PLATE, wells=6000).counts
    laws = cells.count_distribution(model, days, schedule, founders=PLATE, exact=True, most=200)
    for day in range(2):
        assert_drawn_from(counts[:, day], laws[day])


def test_simulator_follows_the_independent_law_and_the_density():
    run = cells.simulate(Continuous(), [7], founders=PLATE, wells=6000)
    assert_drawn_from(
        run.counts[:, 0], cells.count_distribution(Continuous(), 7, founders=PLATE)[0]
    )
    expected = cells.population(Continuous(), 7)
    assert run.phenotypes[0].mean() == pytest.approx(expected.mean[0], abs=0.002)
    assert run.phenotypes[0].std() == pytest.approx(expected.sd[0], rel=0.02)


@pytest.mark.parametrize(
    "founders", [Founders(3000.0), Founders.seeded(5000, 0.6), Founders(3000, 1.0)]
)
def test_counts_in_the_thousands(founders):
    found = cells.count_distribution(Continuous(), 7, founders=founders, most=4000)[0]
    flow = cells.population(Continuous(), 7).flow
    growth, n = np.exp(flow.log_growth[0]), np.arange(4001)
    variance = 3000 * growth * (1 + 2 * flow.births[0] - founders.fraction * growth)
    assert_allclose(
        [found.sum(), found @ n, found @ (n - found @ n) ** 2],
        [1, 3000 * growth, variance],
        rtol=1e-7,
    )
    many = Flow(*(np.repeat(part, 5000) for part in flow))
    assert_drawn_from(draw_counts(many, founders, np.random.default_rng(1)), found)


def test_pure_death_is_binomial_and_pure_birth_negative_binomial():
    alike, n = Continuous(0.2, -0.3, 0.2, -0.3, phenotypic_noise=0), np.arange(101)
    dying, growing = (
        cells.count_distribution(alike, 3, drug, founders=20)[0] for drug in DRUG[::-1]
    )
    assert_allclose(dying, stats.binom.pmf(n, 20, np.exp(-0.9)), atol=1e-12)
    assert_allclose(growing, stats.nbinom.pmf(n - 20, 20, np.exp(-0.6)), atol=1e-12)


def test_constant_velocity_arrives_and_stays():
    course = Course.of([0], [Schedule(((5, 1), (9, 0)))], [np.array([2.0, 5, 7, 14])])
    terms = paths.general_velocity(np.array([[0.3, 0, 0, 0]]))
    found = paths.follow(Continuous(), terms, course.start, course).phenotype[0, 0]
    days = course.knots[0, 1:]
    assert_allclose(
        found, np.clip(np.where(days <= 5, 0.3 * days, 1 - 0.3 * (days - 5)), 0, 1), atol=1e-12
    )


@pytest.mark.parametrize(
    "wrong", [{"days": -1}, {"schedule": "weekly"}, {"start": "naive"}, {"founders": 2.5}]
)
def test_bad_arguments_are_named(wrong):
    with pytest.raises(InputError):
        cells.count_distribution(Continuous(), **{"days": 1, "founders": 5, **wrong})


@pytest.mark.parametrize("log_growth", [-30, -2, 0.0, 1e-9, 1.5, 5])
def test_stepping_from_count_to_count_gives_what_each_sum_does(log_growth):
    flow = distribution.Flow.one_way(np.array([[log_growth]]), 0.05)
    founders, counts = distribution.Founders(8.0), np.arange(26, 2000)[::-1].copy()
    stepped = distribution.log_probabilities(flow, founders, np.zeros(2000, int), np.arange(2000))
    summed = distribution.log_probabilities(flow, founders, 0 * counts, counts)
    assert stepped[0, counts] == pytest.approx(summed[0], rel=1e-10, abs=1e-8)
