from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import preclin
from preclin.analyses.growth.estimate.curves import compare, fit_curves
from preclin.analyses.growth.options import Options, Scenario
from preclin.analyses.growth.plan import PLANNING, outcome
from preclin.analyses.growth.simulate import population, simulate, tabulate, visit_days


def test_the_stated_truth_is_the_mean_of_the_simulated_tumours():
    scenario = Scenario(shape="dip", cures=0.2, spread=2, wander_sd=0.02, baseline_correlation=-0.5)
    tumours, days = population(scenario), visit_days(scenario)
    volume = tumours.draw(np.random.default_rng(1), 1, 100_000, days)[0]
    truth = tumours.expected(days[None], 30, np.log(30))
    np.testing.assert_allclose(np.log(np.maximum(volume, 30)).mean(axis=1), truth, atol=0.02)


@pytest.mark.parametrize("shape", ["straight", "slowing", "dip"])
def test_tgi_is_reached_on_its_day(shape):
    control, strongest, *_ = population(Scenario(shape=shape, tgi=70, tgi_day=14)).mean(
        np.array([[14.0]])
    )
    assert np.exp(strongest - control) == pytest.approx(0.3)


def test_doubling_ratio_divides_the_rate():
    gain = np.diff(population(Scenario(doubling_ratio=3)).mean(np.array([[0.0, 9.0]])))
    np.testing.assert_allclose(gain[:2, 0], [np.log(2), np.log(2) / 3])


@pytest.mark.parametrize(("method", "quantity"), [("verdict", "verdict"), ("spline", "egait")])
def test_the_planner_runs_the_commands_own_analysis(method, quantity):
    scenario = Scenario(size_limit=900)
    planned = PLANNING.assess(scenario, np.random.default_rng(3), 1, [method])[method]
    table = pd.DataFrame(tabulate(simulate(scenario, np.random.default_rng(3), 1)))
    rows = preclin.growth(table).estimates.query("quantity == @quantity and versus == 'Vehicle'")
    np.testing.assert_allclose(rows.p_adjusted, planned.p[0], rtol=0.02)  # the file is rounded


def test_a_large_pilot_gives_back_its_scenario():
    truth = Scenario(animals=300, arms=2, doubling_time=7, rate_sd=0.02, size_limit=2500)
    pilot = preclin.read(preclin.simulate("growth", **vars(truth))).dataset
    found, low, high = PLANNING.from_pilot(pilot, replace(Scenario(), tgi=30), Options())
    for name in ("doubling_time", "rate_sd", "walk_sd", "noise_sd", "baseline_sd"):
        assert getattr(found, name) == pytest.approx(getattr(truth, name), rel=0.15), name
    assert (found.tgi, found.animals, found.size_limit) == (30, 8, 2000)
    assert low.noise_sd < found.noise_sd < high.noise_sd


def test_a_sharply_bent_arm_is_not_smoothed_flat():
    """With REML's own smoothing its eGaIT over the first half is off by most of an SE."""
    scenario = Scenario(shape="slowing", tgi=99.6, size_limit=1e9)
    study = simulate(scenario, np.random.default_rng(1), 300)
    options = Options(window=(0, 14))
    found = outcome(scenario, compare(fit_curves(study, options), study, options))
    error = (found.estimate - found.truth)[:, 0]
    assert abs(error.mean()) < 0.45 * error.std()


@pytest.mark.parametrize("shape", ["straight", "slowing"])
def test_mice_removed_for_size_stay_in_the_verdict(shape):
    """Half of the controls are gone by the last day compared. Leaving them out would hide the effect."""
    scenario = Scenario(arms=2, tgi=60, rate_sd=0.02, size_limit=1000, shape=shape)
    found = PLANNING.assess(scenario, np.random.default_rng(1), 1000, ["verdict"])["verdict"]
    assert np.mean(found.estimate) == pytest.approx(np.mean(found.truth), rel=0.05)
