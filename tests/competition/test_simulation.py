"""The simulators and the bootstrap against known distributions, and the default's error rate."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import preclin
from preclin.analyses.competition.options import VOCABULARIES, Options, Scenario
from preclin.analyses.competition.plan import PLANNING, assess
from preclin.core.vocabulary import ReadOptions
from preclin.inference.bootstrap import PPPlots
from preclin.models.birth_death import BirthDeath
from preclin.readers import read_dataset


@pytest.mark.parametrize("method", ["gillespie", "tau_leaping"])
def test_growth_far_from_capacity_has_the_linear_process_moments(method):
    mice, birth, death = 4000, 0.5, np.array([[0.1], [0.3]])
    process = BirthDeath(np.full((2, 1), birth), death, 1e12)
    cells = getattr(process, method)(
        np.full((2, mice), 20), np.full(mice, 3), np.random.default_rng(0)
    )
    growth = np.exp(3 * (birth - death[:, 0]))
    variance = 20 * (birth + death[:, 0]) / (birth - death[:, 0]) * growth * (growth - 1)
    assert (abs(cells.mean(axis=1) - 20 * growth) < 4 * np.sqrt(variance / mice)).all()
    assert cells.var(axis=1) == approx(variance, rel=0.1)


def test_leaps_follow_the_clock_to_capacity():
    process = BirthDeath(np.full((2, 1), 0.5), np.array([[0.15], [0.1]]), 1e9)
    day = np.repeat([14.0, 40.0], 200)
    cells = process.tau_leaping(np.full((2, 400), 5e4), day, np.random.default_rng(0))
    share = (cells[0] / cells.sum(axis=0)).reshape(2, -1)
    assert share.mean(axis=1) == approx([0.332391, 0.230604], abs=5e-4)
    assert cells.sum(axis=0)[200:] == approx(1e9, rel=0.01)


def test_gillespie_stays_at_capacity():
    process = BirthDeath(np.full((2, 1), 0.5), np.full((2, 1), 0.1), 100)
    cells = process.gillespie(np.full((2, 300), 20), np.full(300, 20), np.random.default_rng(0))
    assert cells.sum(axis=0).mean() == approx(100, rel=0.04)


def test_the_four_classes_of_pp_plot():
    exact = stats.chi2(1).ppf((np.arange(500) + 0.5) / 500)
    crossing = np.median(exact) * (exact / np.median(exact)) ** 2
    plots = PPPlots.of(np.stack([exact, exact / 2, exact * 2, crossing]))
    expected = ["consensus", "conservative", "anti-conservative", "alternating"]
    assert plots.classes().tolist() == expected
    assert plots.classes(0.95).tolist() == [*expected[:3], "anti-conservative"]
    assert plots.tolerance(0.5) == approx(2.4 * np.sqrt(0.25 / 500), rel=0.06)


def test_a_start_for_each_mouse_makes_chi_square_too_narrow(long):
    tables = preclin.competition(long, bootstrap=2000).tables
    assert set(tables["pp_classes"]["Class"]) == {"anti-conservative"}
    # On 7 df, a statistic of c is an F of 7 (exp(c/16) − 1).
    expected = stats.f(1, 7).cdf(7 * np.expm1(np.array([3.84, 7.16, 9.39]) / 16))
    assert tables["coverage"].iloc[0, 2:].tolist() == approx(expected, abs=0.03)


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario(effect=0, animals=2, days=(45,)),
        Scenario(effect=0, animals=4, days=(15, 62)),
        Scenario(effect=0, animals=16, input_share=0.2, homing_sd=0.8, noise_sd=0.02),
        Scenario(effect=0, animals=8, rate_sd=0.02, saturation=False),
    ],
)
def test_the_default_holds_its_level(scenario):
    found = assess(scenario, np.random.default_rng(0), 6000, ["log_odds"])["log_odds"]
    # Away from an even mix, the tests of log odds and of shares differ, and both must reject.
    assert (0.035 if scenario.input_share == 0.5 else 0.02) < np.mean(found.p < 0.05) < 0.065


@pytest.mark.parametrize("mice", [2, 3, 4, 8])
@pytest.mark.parametrize("effect", [0, 0.02, 0.15])
def test_p_values_and_intervals_agree(mice, effect):
    scenario = Scenario(effect=effect, animals=mice, days=(15, 62))
    for found in assess(
        scenario, np.random.default_rng(1), 1000, ["log_odds", "exponential"]
    ).values():
        assert ((found.p < 0.05) == ((found.lower > 0) | (found.upper < 0))).all()
        assert ((found.lower <= found.estimate) & (found.estimate <= found.upper)).all()


def test_the_planner_agrees_with_the_noncentral_t():
    scenario = Scenario(days=(40,), animals=4)
    found = assess(scenario, np.random.default_rng(2), 8000, ["t_test"])["t_test"]
    t, critical = stats.nct(3, (0.5 - 0.384418) / (0.05 / np.sqrt(2))), stats.t(3).ppf(0.975)
    assert np.mean(found.p < 0.05) == approx(t.sf(critical) + t.cdf(-critical), abs=0.02)
    assert found.truth == approx(np.full((8000, 1), 0.5 - 0.384418), abs=1e-6)


def test_a_pilot_gives_its_noise_alone(command):
    flags = ["--animals", 400, "--noise-sd", 0.03, "--input-share", 0.4, "--out", "pilot.csv"]
    command("simulate", "competition", *flags)
    dataset = read_dataset(pd.read_csv("pilot.csv"), VOCABULARIES, ReadOptions())
    best, low, high = PLANNING.from_pilot(dataset, Scenario(days=(7,)), Options())
    assert low.noise_sd < best.noise_sd < high.noise_sd
    assert best.noise_sd == approx(0.03, rel=0.1)
    assert best == Scenario(days=(7,), noise_sd=best.noise_sd)
    assert {PLANNING.total(design) for design in PLANNING.designs(best).values()} == {8}
