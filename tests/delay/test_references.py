"""Against R: the stored references, referee.R's answers, and a direct likelihood."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import integrate, optimize, stats

import preclin

REFEREE = json.loads(Path(__file__).with_name("referee.json").read_text("utf-8"))
TERMS = {
    "(Intercept)": ("intercept", "laser", ""),
    "D": ("dose_slope", "laser", ""),
    "G": ("intercept", "linac", "laser"),
    "D:G": ("dose_slope", "linac", "laser"),
}


def rows(source, **options):
    found = preclin.delay(source, draws=100, **options).record.estimates
    return {(r.method, r.quantity, r.group, r.versus): r for r in found}, found


@pytest.fixture(scope="module")
def expected(reference):
    return reference("delay/reference/growth_delay.json")


@pytest.mark.parametrize(
    ("method", "block"), [("linear", "linear"), ("constant_cv", "constant_cv_quasi_likelihood")]
)
def test_lines_match_lm_and_glm(data, expected, method, block):
    found = rows(data / "delay/uncensored.csv", control="laser")[0]
    for term, key in TERMS.items():
        row, (estimate, se, _, p) = (
            found[method, *key],
            expected["uncensored"][block][term].values(),
        )
        assert (row.estimate, row.se, row.p) == approx((estimate, se, p), rel=1e-6, abs=1e-6)


def test_f_test_and_welch(data, expected):
    found, listed = rows(data / "delay/uncensored.csv", control="laser")
    test, expected = found["linear", "joint_test", "", ""], expected["uncensored"]
    assert (test.estimate, test.p) == approx(tuple(expected["linear_f_test"].values()), rel=1e-6)
    welch = [row for row in listed if row.method == "welch"]
    for row, level in zip(welch, expected["welch_within_10_percent"], strict=True):
        assert (row.estimate, row.p) == approx((np.diff(level["mean"])[0], level["p"]), rel=1e-6)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("name", ["uncensored", "censored"])
def test_cox_matches_coxph(data, expected, name, ties):
    found, block = (
        rows(data / f"delay/{name}.csv", control="laser", ties=ties)[0],
        expected[name][f"cox_{ties}"],
    )
    for term, values in block["coefficients"].items():
        row = found["cox", *TERMS[term]]
        wanted = values["coef"], values["se(coef)"], values["Pr(>|z|)"]
        assert (row.estimate, row.se, row.p) == approx(wanted, rel=1e-6)
    assert found["cox", "log_likelihood", "", ""].estimate == approx(block["loglik"], abs=1e-6)
    assert found["cox", "joint_test", "", ""].estimate == approx(
        block["likelihood_ratio_2df"], abs=1e-6
    )


def test_log_rank(data, expected):
    row = rows(data / "delay/censored.csv", control="laser")[0]["kaplan_meier", "log_rank", "", ""]
    assert row.estimate == approx(expected["censored"]["log_rank_chi2"], abs=1e-6)


def three_kinds(censored):
    table = pd.DataFrame(REFEREE["data"])
    if not censored:
        table = table.assign(time=table.whole, event=1)
    return table.drop(columns="whole")


def slopes(found, method):
    pairs = ("photons", ""), ("protons", "photons"), ("carbon", "photons")
    return [found[method, "dose_slope", *pair] for pair in pairs]


def test_three_kinds_match_glm():
    found = rows(three_kinds(censored=False))[0]
    assert [row.estimate for row in slopes(found, "constant_cv")] == approx(
        REFEREE["slopes"], abs=1e-6
    )
    assert [row.se for row in slopes(found, "constant_cv")] == approx(REFEREE["se"], rel=1e-6)
    assert found["constant_cv", "joint_test", "", ""].estimate == approx(REFEREE["f"], rel=1e-6)
    assert found["constant_cv", "curvature", "", ""].estimate == approx(
        REFEREE["curvature"], rel=1e-6
    )


def test_a_shared_control_matches_glm():
    table = three_kinds(censored=False)
    found = rows(table.assign(group=table.group.where(table.dose > 0, "Untreated")))[0]
    own = [found["constant_cv", "dose_slope", kind, ""].estimate for kind in table.group.unique()]
    assert own == approx(REFEREE["shared_slopes"], rel=1e-6)
    assert found["constant_cv", "joint_test", "", ""].estimate == approx(
        REFEREE["shared_f"], rel=1e-6
    )


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_three_kinds_match_coxph_and_cox_zph(ties):
    found, block = rows(three_kinds(censored=True), ties=ties)[0], REFEREE["cox"][ties]
    assert [row.estimate for row in slopes(found, "cox")] == approx(block["slopes"], rel=1e-6)
    assert [row.se for row in slopes(found, "cox")] == approx(block["se"], rel=1e-6)
    assert found["cox", "joint_test", "", ""].estimate == approx(block["chi2"], rel=1e-6)
    assert found["cox", "proportional_hazards", "", ""].estimate == approx(
        block["hazards"], rel=1e-6
    )


def test_censored_fit_and_profile_match_a_direct_likelihood():
    table = three_kinds(censored=True).query("group != 'protons'")
    found = rows(table)[0]
    cv, factor = (
        found["constant_cv", "cv", "", ""].estimate,
        found["constant_cv", "dose_modifying_factor", "carbon", "photons"],
    )
    time, dose, event = (table[name].to_numpy() for name in ("time", "dose", "event"))
    carbon = (table.group == "carbon").to_numpy()

    def mean(x, ratio):
        return np.where(carbon, x[1] + x[2] * ratio * dose, x[0] + x[2] * dose)

    def deviance(x, ratio):
        law = time, cv**-2, 0, mean(x, ratio) * cv**2
        return -2 * np.where(event, stats.gamma.logpdf(*law), stats.gamma.logsf(*law)).sum()

    best = optimize.minimize(lambda x: deviance(x, x[3]), [8, 8, 2, 2])
    assert factor.estimate == approx(best.x[3], rel=1e-5)
    for end in (factor.lower, factor.upper):
        loss = optimize.minimize(deviance, best.x[:3], args=(end,)).fun - best.fun
        assert loss == approx(stats.f.ppf(0.95, 1, event.sum() - 4), rel=1e-3)

    ratios, law = time / mean(best.x, best.x[3]), stats.gamma(cv**-2, scale=cv**2)
    squares = [
        (u - 1) ** 2
        if seen
        else integrate.quad(lambda v: (v - 1) ** 2 * law.pdf(v), u, 9)[0] / law.sf(u)
        for u, seen in zip(ratios, event, strict=True)
    ]
    assert cv**2 == approx(sum(squares) / (len(time) - 4), rel=1e-5)


def test_monte_carlo_matches_its_exact_moments():
    table = preclin.simulate("delay").query("group == 'Linac'")
    found = preclin.delay(table).record.estimates
    row = next(r for r in found if (r.method, r.quantity) == ("monte_carlo", "dose_slope"))
    low, high = (table.time[table.dose == dose].to_numpy() for dose in (0, 3))
    sd = np.sqrt((low.var() + high.var()) / 20) / 3
    assert row.estimate == approx((high.mean() - low.mean()) / 3, abs=4 * sd / 100)
    assert row.se == approx(sd, rel=0.03)


def test_r_squared_matches_the_correlation_and_the_f_test(data, expected):
    table = pd.read_csv(data / "delay/uncensored.csv")
    found = rows(table, control="laser")[0]
    for name, own in table.groupby("group"):
        alone = found["linear", "r_squared_alone", name, ""].estimate
        assert alone == approx(stats.pearsonr(own.dose, own.time).statistic ** 2)
    whole, gain = (
        found["linear", name, "", ""].estimate for name in ("r_squared", "r_squared_gain")
    )
    f = expected["uncensored"]["linear_f_test"]["F"]
    assert gain / 2 / ((1 - whole) / (len(table) - 4)) == approx(f, rel=1e-6)
