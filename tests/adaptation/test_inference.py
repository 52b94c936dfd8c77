"""Likelihoods, the search and the sampler, against reference values and known distributions."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import preclin
from preclin.analyses.adaptation.estimate import alternatives, velocity
from preclin.analyses.adaptation.estimate.fit import fit_model
from preclin.analyses.adaptation.estimate.maximum import best_model, maximise
from preclin.analyses.adaptation.estimate.model import CellModel
from preclin.analyses.adaptation.estimate.posterior import sample
from preclin.analyses.adaptation.options import PAPER_VIEW, Options, Scenario
from preclin.analyses.adaptation.prepare import prepare
from preclin.analyses.adaptation.simulate import simulate
from preclin.api import cells
from preclin.inference import mcmc
from preclin.inference.search import one_problem, search
from validation._adaptation_plates import Laboratory

KNOWN = Options(seeded_cells=1000, view_fraction=PAPER_VIEW)
PLATE = cells.Founders.seeded(1000, PAPER_VIEW)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(scope="module")
def study(data):
    return prepare(preclin.read(data / "adaptation/counts.csv", "adaptation").dataset, KNOWN)


@pytest.fixture(scope="module")
def best(study):
    return best_model(study, KNOWN, np.random.default_rng(1))


@pytest.fixture(scope="module")
def known(reference):
    return reference("adaptation/reference/counts_fit.json")


def test_log_likelihood_maximum_and_profile(best, known, rng):
    truth = np.array([list(known["true_parameters"].values())])
    assert best.model.log_likelihood(truth)[0] == pytest.approx(known["loglik_at_truth"], abs=1e-5)
    assert best.log_likelihood == pytest.approx(known["loglik_at_mle"], abs=1e-5)
    assert_allclose(best.x, list(known["mle"].values()), atol=1e-3)
    for log_noise, height in known["profile_loglik_log_beta"].items():
        held = best.model.holding({"phenotypic_noise": np.exp(float(log_noise))})
        assert maximise(held, [best.values], rng, 0).log_likelihood == pytest.approx(
            height, abs=1e-5
        )


def test_posterior_quantiles(best, known, rng):
    found = sample(best.model, best.maxima, best.scale(), KNOWN, rng)
    assert found.converged
    levels = np.array(known["posterior"]["levels"])
    for index, quantiles in enumerate(known["posterior"]["quantiles"].values()):
        # The chains are independent, so the spread of their shares gives the Monte Carlo error.
        below = (found.chains[:, :, index, None] < quantiles).mean(axis=1)
        error = below.std(axis=0, ddof=1) / np.sqrt(len(below))
        assert (abs(below.mean(axis=0) - levels) < 4 * error).all()
        assert error.max() < 0.015


@pytest.mark.parametrize("number", [1, 2])
def test_no_fit_from_elsewhere_lies_well_inside_a_limit(number, rng):
    """With the noise at its least, a refit feels no slope towards the ridge at a large one."""
    laboratory = Laboratory(speed=0.0, subclone=0.35)
    study = prepare(laboratory.dataset(np.random.default_rng([number, 7])), Options())
    fit = fit_model(study, Options())
    model, ends = fit.model, np.array([fit.profiles.lower, fit.profiles.upper])
    side, held = np.nonzero(np.isfinite(ends))
    box = (np.where(np.eye(len(limit))[held], ends[side], limit) for limit in model.box)
    starts = [
        model.point(fit.best.values | {"phenotypic_noise": noise, "adaptation_speed": speed})
        for noise in (0.1, 0.35)
        for speed in (0.02, 0.4, 2.5)
    ]
    found = search(one_problem(model.log_likelihood), *box, np.array(starts), rng, restarts=0)
    assert (2 * (fit.best.log_likelihood - found.log_likelihood[:, 0])).min() > 3.7


def test_velocity_tests(study, reference, rng):
    known = reference("adaptation/reference/velocity_tests.json")
    options = replace(KNOWN, hold=("rate_sensitive_on=-0.3", "rate_resistant_on=0.1"))
    found = velocity.fit_shapes(best_model(study, options, rng), options, rng)
    model, x = (
        found.model,
        np.array([point["abcd"] for point in known["fixed_points"]], dtype=float),
    )
    heights = model.of_counts(
        velocity._paths(model, x, model.data.course).flow, model.values(x[:, 4:])
    )
    assert_allclose(
        heights, [point["loglik"] for point in known["fixed_points"]], rtol=0, atol=1e-3
    )
    assert [fit["zeroed"] for fit in known["fits"]] == list(velocity.ZEROED)
    assert_allclose(
        found.log_likelihood, [fit["loglik"] for fit in known["fits"]], rtol=0, atol=0.05
    )
    assert found.rejected == [fit["zeroed"] for fit in known["fits"] if fit["rejected"]]


def at_truth(model):
    return model.log_likelihood(model.point(vars(Scenario()))[None])[0]


def test_a_series_is_a_first_count_and_its_transitions(rng):
    (study,) = simulate(Scenario(readout="time_series", wells=1), rng, 1)
    total = 0.0
    for index, (start, schedule) in enumerate(study.conditions):
        days, counts = study.days(index), study.value[study.condition == index]
        where = schedule, start
        total += np.log(
            cells.count_distribution(cells.Continuous(), days[0], *where, founders=PLATE)[
                0, counts[0]
            ]
        )
        for step in range(3):
            law = cells.transition(
                cells.Continuous(), days[step : step + 2], *where, count=counts[step]
            )
            total += np.log(law[counts[step + 1]])
    assert at_truth(CellModel.of(study, KNOWN)) == pytest.approx(total, abs=1e-6)


def test_published_event_likelihood_is_poisson_at_midpoints(rng):
    (study,) = simulate(Scenario(readout="events", founders=500), rng, 1)
    edges = np.linspace(0, 7, 200)
    middle = (edges[1:] + edges[:-1]) / 2
    born, died = (study.day[study.value == event] for event in ("division", "death"))
    alive = 500 + np.searchsorted(born, middle) - np.searchsorted(died, middle)
    rates = cells.population(cells.Continuous(), middle)
    total = sum(
        stats.poisson.logpmf(np.histogram(days, edges)[0], rate * alive * edges[1]).sum()
        for days, rate in ((born, rates.divisions), (died, rates.deaths))
    )
    assert at_truth(CellModel.of(study, Options(published=True))) == pytest.approx(total, abs=1e-6)


@pytest.mark.parametrize("shape", ["normal", "skewed"])
def test_marker_likelihood_without_skew_is_normal(shape, rng):
    (study,) = simulate(Scenario(readout="marker"), rng, 1)
    options = Options(marker_noise=shape, hold=("rate_sensitive_on=-0.3", "rate_resistant_on=0.1"))
    mean = cells.population(cells.Continuous(), study.day).mean
    total = stats.norm.logpdf(study.value, mean, np.hypot(0.25, 0.05 / 0.8**0.5)).sum()
    assert at_truth(CellModel.of(study, options)) == pytest.approx(total, abs=1e-5)


@pytest.mark.parametrize(
    ("scenario", "options"),
    [
        ({}, {}),
        ({"days": (7, 28), "wells": 2}, vars(KNOWN)),
        ({"readout": "time_series"}, {}),
        ({}, {"miscounting": True}),
        ({"readout": "events"}, {}),
        ({"readout": "marker"}, {"marker_noise": "skewed"}),
    ],
)
def test_no_point_of_the_prior_gives_nan(scenario, options, rng):
    model = CellModel.of(
        simulate(Scenario(**{"wells": 4, **scenario}), rng, 1)[0], Options(**options)
    )
    lower, upper = model.box
    share = rng.uniform(-0.5, 1.5, (400, len(lower))).clip(0, 1)  # half on the walls
    found = model.log_likelihood(lower + (upper - lower) * share)
    assert (found < np.inf).all()
    assert np.isfinite(found).mean() > 0.7


def test_two_state_cells_are_recognised_in_a_large_experiment(rng):
    (study,) = simulate(Scenario(wells=600), rng, 1, cells.TwoState())
    options = replace(KNOWN, published=True)
    assert alternatives.compare_states(best_model(study, options, rng), rng).favoured == "two-state"


def test_search_finds_the_higher_of_two_peaks_and_one_on_a_wall(rng):
    def height(x):
        near, far = (-((x[:, 0] - centre) ** 2) / 0.02 for centre in (-1, 2))
        return np.logaddexp(near, far + 1) + x[:, 1]

    found = search(
        one_problem(height), np.full(2, -3.0), np.full(2, 3.0), np.array([[-1.0, 0]]), rng
    )
    assert_allclose(found.x[0, 0], [2, 3], atol=1e-3)


def skewed_and_flat(x):
    return 2 * np.log(x[:, 0] + 1e-300) - x[:, 0] - (x[:, 1] - x[:, 0]) ** 2 / 2


@pytest.mark.parametrize("published", [False, True])
def test_samplers_draw_a_known_distribution(published, rng):
    box = np.array([0.0, -20, 0]), np.array([40.0, 60, 1])
    if published:
        found = mcmc.adaptive_metropolis(
            skewed_and_flat, *box, np.array([3, 3, 0.5]), np.ones(3), rng, 5000
        )
    else:
        found = mcmc.sample(skewed_and_flat, *box, rng.uniform(0, 1, (mcmc.WALKERS, 3)), rng)
    x, levels = found.draws, np.array([0.05, 0.5, 0.95])
    uniform = np.array([stats.gamma.cdf(x[:, 0], 3), stats.norm.cdf(x[:, 1] - x[:, 0]), x[:, 2]])
    error = np.sqrt(levels * (1 - levels) / found.effective.min())
    assert (abs((uniform[..., None] < levels).mean(axis=1) - levels) < 4 * error).all()
    assert found.effective.min() > 400
