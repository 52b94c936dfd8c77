"""Against a worked example, dMod's stored fits, SciPy and closed forms."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import integrate, optimize, special, stats

import preclin
from preclin.analyses.competition.estimate.growth_models import growth_model
from preclin.analyses.competition.options import Options, Scenario
from preclin.analyses.competition.simulate import simulate
from preclin.models.clock import clock
from preclin.models.populations import NOISE


@pytest.mark.parametrize(
    ("flags", "lower", "upper"),
    [
        ({"threshold": "chi-square"}, 0.009304, 0.017633),
        ({"published": True}, 0.007484, 0.019505),
        ({}, 0.006362, 0.020671),
    ],
)
def test_worked_exponential_intervals(long, row, flags, lower, upper):
    result = preclin.competition(long, **flags)
    found = row(result, "growth_difference", "exponential")
    assert found.estimate == approx(0.0134439, abs=5e-8)
    assert (found.lower, found.upper) == approx((lower, upper), abs=6e-7)
    assert row(result).method == ("exponential" if flags else "log_odds")


def test_worked_tests(long, row):
    result = preclin.competition(long, capacity=1e9, input_cells=5e4)
    assert row(result, "growth_difference", "exponential").p == approx(0.002770, abs=5e-7)
    assert row(result, "share_difference", group="day 14").p == approx(0.06340, abs=5e-6)
    assert row(result, "share_difference", group="day 40").p == approx(0.03840, abs=5e-6)
    logistic = row(result, "growth_difference", "logistic")
    assert (logistic.estimate, logistic.p) == approx((0.02244, 0.00289), abs=5e-6)
    assert logistic.upper == np.inf or np.isnan(logistic.upper)
    assert row(result, "control_growth_rate").estimate == approx(0.429, abs=5e-4)
    noise = row(result, "noise_sd", "exponential")
    assert noise.estimate == approx(np.sqrt(0.0133337 / 7), rel=1e-5)


def test_the_default_on_one_day_is_the_more_cautious_of_two_t_tests(paired, row):
    paired = paired.assign(day=14, input_share=paired.input_share - paired.input_share.mean() + 0.5)
    falls = special.logit(paired.input_share) - special.logit(paired.output_share)
    softened = np.arcsinh(falls / 1.5)
    found = row(preclin.competition(paired, background=0))
    of_shares = stats.ttest_rel(paired.input_share, paired.output_share).pvalue
    assert found.p == approx(max(stats.ttest_1samp(softened, 0).pvalue, of_shares))
    assert np.arcsinh((falls - 14 * found.estimate) / 1.5).sum() == approx(0, abs=1e-9)
    for bound in (found.lower, found.upper):
        left = falls - 14 * bound
        shares = paired.input_share - special.expit(special.logit(paired.input_share) - left)
        p = [stats.ttest_1samp(values, 0).pvalue for values in (np.arcsinh(left / 1.5), shares)]
        assert max(p) == approx(0.05, rel=1e-3)


@pytest.mark.parametrize(
    ("difference", "expected"),
    [
        (0, (13.933535, 23.023039)),
        (0.02, (13.940264, 23.541818)),
        (0.05, (13.947805, 24.098126)),
        (0.10, (13.955746, 24.546815)),
    ],
)
def test_table_of_clocks(difference, expected):
    found = clock(np.array([14.0, 40]), [np.log(5e-5)] * 2, np.array([0.4 - difference, 0.4]))
    assert found == approx(expected, abs=5e-7)


def test_three_populations_follow_their_equations():
    rng = np.random.default_rng(0)
    for _ in range(25):
        rates, starts = rng.uniform(-0.4, 1, 3), np.log(10) * rng.uniform(-6, -0.7, 3)
        day = rng.uniform(5, 70, 1)
        solved = integrate.solve_ivp(
            lambda _, x, rates=rates: rates * (1 - np.exp(x).sum()),
            (0, day[0]),
            starts,
            method="LSODA",
            rtol=1e-10,
            atol=1e-10,
        )
        assert starts + rates * clock(day, starts, rates) == approx(solved.y[:, -1], abs=1e-5)


@pytest.mark.parametrize(
    ("mice", "regular", "tube"), [(4, 11.81, 14.83), (8, 9.39, 11.18), (16, 8.47, 9.93)]
)
def test_calibrated_thresholds(mice, regular, tube):
    batch = simulate(Scenario(animals=mice), np.random.default_rng(0), 1).batch
    for name, expected in (("exponential", regular), ("logistic", tube)):
        null = growth_model(name, batch, Options()).null
        assert null.threshold() == approx([expected], abs=0.006)
        assert null.p(null.threshold()) == approx([0.05], rel=1e-6)


@pytest.mark.parametrize(("threshold", "name"), [("chi-square", "chi2"), ("cantelli", "cantelli")])
def test_dmod_fits(data, threshold, name):
    readings = pd.read_csv(data / "competition/simulated_readings.csv")
    readings.columns = ["experiment", "animal", "day", "share"]
    stored = pd.read_csv(data / "competition/dmod_exponential_fits.csv", index_col="dataset")
    exact = pd.read_csv(data / "competition/recomputed_exponential_fits.csv", index_col="dataset")
    for centre, fits in stored.groupby("prior_centre_theta1"):
        result = preclin.competition(
            readings[readings.experiment.isin(fits.index)],
            threshold=threshold,
            errors="log-normal",
            shared_start=True,
            penalty=True,
            penalty_centre=centre,
        )
        ours = result.estimates.set_index(["quantity", "subset"])[["estimate", "lower", "upper"]]
        for quantity, column in (
            ("verdict", "theta1"),
            ("start_ratio", "log_ratio"),
            ("noise_sd", "log_sigma"),
        ):
            found = ours.loc[quantity].loc[fits.index].to_numpy()
            found = found if quantity == "verdict" else np.log(found)
            bounds = [f"{column}_{name}_lo", f"{column}_{name}_hi"]
            width = (found[:, 2] - found[:, 1])[:, None]
            assert found[:, 0] == approx(exact.loc[fits.index, column].to_numpy(), abs=5e-6)
            assert (abs(found[:, 1:] - exact.loc[fits.index, bounds]) < 1e-3 * width).all(axis=None)
            if quantity == "verdict":
                assert found[:, 0] == approx(fits.theta1.to_numpy(), abs=5e-5)
                gaps = abs(found[:, 1:] - fits[bounds]) / width
                assert gaps[fits.theta1_interval_reliable == 1].max(axis=None) < 0.01


def least_squares(assays, i, difference):
    """Each mouse's start by exhaustive search."""
    starts = np.linspace(-12, 12, 4001)[:, None]
    squares = (assays.before[i] - special.expit(starts)) ** 2
    squares += (assays.after[i] - special.expit(starts - difference * assays.day[i])) ** 2
    return squares.min(axis=0).sum()


def residual_squares(fit):
    return fit.model.readings * np.exp(2 * fit.x[NOISE])


def test_strong_effects_reach_the_global_optimum():
    scenario = Scenario(effect=0.12, animals=4, homing_sd=1.0, saturation=False)
    assays = simulate(scenario, np.random.default_rng(1), 12).batch
    model = growth_model("exponential", assays, Options())
    test = model.test()[0]
    for i, squares in enumerate(residual_squares(model)):
        best = min(least_squares(assays, i, q) for q in np.linspace(0, 0.5, 60))
        assert squares <= best + 1e-9
        for bound in (test.lower[i], test.upper[i]):
            if np.isfinite(bound):
                statistic = 8 * np.log(least_squares(assays, i, bound) / squares)
                assert statistic == approx(11.81, abs=0.05)


def test_the_logistic_fit_is_no_worse_than_a_general_optimiser():
    rng = np.random.default_rng(2)
    assays, size = simulate(Scenario(effect=0.05, animals=4), rng, 4).batch, np.log(5e-5)

    def residuals(x, i):
        tau = clock(assays.day[i], [size, size - x[2:]], [x[1] - x[0], x[1]])
        fitted = special.expit(np.r_[x[2:], x[2:] - x[0] * tau])
        return fitted - np.r_[assays.before[i], assays.after[i]]

    for i, squares in enumerate(residual_squares(growth_model("logistic", assays, Options()))):
        starts = ([0.05, rate, 0, 0, 0, 0] for rate in (0.1, 0.3, 0.6))
        best = min(optimize.least_squares(residuals, x, args=(i,)).cost for x in starts)
        assert squares <= 2 * best * (1 + 1e-5)


def test_the_logistic_difference_is_unbounded_when_no_effect_is_found():
    """However large the difference, a marrow that fills at once leaves the shares as they were."""
    batch = simulate(Scenario(effect=0), np.random.default_rng(3), 6).batch
    test, _, sets = growth_model("logistic", batch, Options()).test()
    assert (test.p > 0.05).any()
    assert sets.unlimited[test.p > 0.05].all()
