"""The default on studies that straight lines with one CV do not describe."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, special, stats

import preclin
from preclin.analyses.delay.estimate.default import DefaultFit
from preclin.analyses.delay.options import Scenario
from preclin.analyses.delay.plan import PLANNING
from preclin.analyses.delay.simulate import simulate
from validation._delay import CONDITIONS, Condition, as_table, quadratic, saturating, sigmoid

CURES = CONDITIONS["Cures, followed for 120 days"]


def delay(table, **options):
    return preclin.delay(table, draws=100, **options)


def row(result, quantity, method="common_curve", group=None):
    rows = (r for r in result.record.estimates if (r.quantity, r.method) == (quantity, method))
    return next(r for r in rows if group in (None, r.group))


def one_study(condition, factor=1.0):
    return as_table(condition.simulate(factor, np.random.default_rng(1), 1), 0)


@pytest.mark.parametrize(
    "name",
    [
        "α/β = 10 Gy, 2-4 against 6-12 Gy",
        "Saturating, 1-10 against 10-100 mg/kg",
        "CV from 12% to 42% with dose",
        "Cures, followed for 120 days",
    ],
)
def test_equal_kinds_are_seldom_called_different(name):
    fit = DefaultFit.of(CONDITIONS[name].simulate(1, np.random.default_rng(1), 1000))
    assert 0.02 < np.mean(fit.comparison().test().p < 0.05) < 0.07


@pytest.mark.parametrize("response", [quadratic, saturating, sigmoid])
def test_the_factor_is_the_ratio_of_doses_on_any_curve(response):
    condition = Condition(((2, 4, 8, 12), (1, 3, 6)), 100, response, cv=lambda _: 0.05)
    found = row(delay(one_study(condition, 1.5)), "dose_modifying_factor")
    assert found.estimate == approx(1.5, rel=0.02) and found.upper / found.lower < 1.08


def test_a_kind_with_one_dose_is_not_put_on_a_curve_that_falls_again():
    batch = CONDITIONS["α/β = 10 Gy, 5 against 2-10 Gy"].simulate(
        1.5, np.random.default_rng(1), 300
    )
    found = DefaultFit.of(batch).comparison().factor()
    assert np.mean((found.lower < 1.5) & (found.upper > 1.5)) > 0.92


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_of_the_factors_that_one_dose_each_allows_the_straight_lines_is_given(seed):
    table = one_study(Condition(((6,), (6,)), shared_control=True), seed)
    control, dosed = table.time[table.dose == 0].mean(), table[table.dose > 0]
    first, second = dosed.groupby("group", sort=False).time.mean() - control
    found = row(delay(table), "dose_modifying_factor", "common_curve")
    assert found.estimate == approx(second / first, rel=2e-3)


def test_the_factor_holds_where_low_doses_do_nothing():
    doses = (4, 8, 12), (2, 4, 6)
    shoulder = Condition(doses, 8, lambda dose: 3 * np.maximum(dose - 4, 0), shared_control=True)
    batch = shoulder.simulate(1.5, np.random.default_rng(1), 500)
    found = DefaultFit.of(batch).comparison().factor()
    assert np.mean((found.lower < 1.5) & (found.upper > 1.5)) > 0.92


def test_a_drug_whose_lowest_dose_does_nearly_all_has_an_effect():
    batch = CONDITIONS["One kind, level from 1 to 100 mg/kg"].simulate(
        1.5, np.random.default_rng(1), 20
    )
    headlines = [delay(as_table(batch, study)).verdict[0].headline for study in range(20)]
    assert headlines.count("Delayed growth.") >= 14


def test_a_kind_whose_delay_outlasts_the_study_stays_in_the_verdict():
    steep = Condition(((4, 8, 16),) * 2, 10, lambda dose: dose + dose**2 / 4, lambda _: 0.1, end=38)
    finding = delay(one_study(steep, 1.5)).verdict[-1]
    assert (finding.subject, finding.headline) == ("Protons", "Delayed growth.")
    assert "too few tumours regrew" in finding.detail


def test_a_test_at_one_dose_is_not_said_to_allow_a_bend():
    finding = delay(one_study(Condition(((6,), (6,)))).query("dose > 0")).verdict[0]
    assert finding.detail.endswith("from a test of the mean times.")


def test_each_kinds_delay_follows_a_sigmoid():
    condition = Condition(((4, 8, 12),) * 2, 100, sigmoid, cv=lambda _: 0.05)
    found = row(delay(one_study(condition)), "growth_delay", "own_curve")
    assert found.estimate == approx(sigmoid(12), abs=3 * found.se) and found.se < 0.3


def test_the_test_is_the_f_test_of_a_gamma_model_with_a_common_square():
    sm = pytest.importorskip("statsmodels.api")
    # The same residuals at every dose, so that no animals scatter more than the CV says.
    dose, kind = np.tile(np.repeat([0.0, 3, 6], 30), 2), np.repeat([0, 1], 90)
    scatter = np.tile(1 + 0.25 * special.ndtri((np.arange(30) + 0.5) / 30), 6)
    time = (9 + dose * (2 + 0.4 * kind) + 0.1 * dose**2) * scatter
    null = np.column_stack([np.ones(180), dose, dose**2])
    with pytest.warns(Warning):  # that the identity link allows negative means
        family = sm.families.Gamma(sm.families.links.Identity())
        less, full = (sm.GLM(time, x, family).fit() for x in (null, np.c_[null, kind, kind * dose]))
    statistic = (less.deviance - full.deviance) / 2 / full.scale
    table = pd.DataFrame({"group": np.where(kind, "Protons", "X-rays"), "dose": dose, "time": time})
    p = row(delay(table.rename_axis("animal").reset_index()), "joint_test").p
    # Only the df differ: between those of one cell of each kind, and those of the whole study.
    assert 0.99 * stats.f.sf(statistic, 2, 175) < p < stats.f.sf(statistic, 2, 58)


def test_the_planner_runs_what_the_verdict_says():
    scenario = Scenario(animals=6, censoring=0.2, curvature=0.05)
    planned = PLANNING.assess(scenario, np.random.default_rng(2), 4, ["constant_cv"])["constant_cv"]
    batch = simulate(scenario, np.random.default_rng(2), 4)
    for study in range(4):
        result = delay(as_table(batch, study))
        found = row(result, "dose_modifying_factor")
        assert row(result, "joint_test").p == approx(planned.p[study, 0], rel=1e-4)
        assert found.lower == approx(planned.lower[study, 0], rel=1e-2)


def test_the_factor_inverts_with_the_reference():
    table = one_study(Condition(delay=quadratic), 1.5)
    one, other = (
        row(delay(table, control=k), "dose_modifying_factor") for k in ("Photons", "Protons")
    )
    assert (one.estimate, one.lower) == approx((1 / other.estimate, 1 / other.upper), rel=2e-3)


def test_one_dose_each_cannot_tell_a_bend_from_a_difference():
    apart = Condition(((4,), (12,)), delay=quadratic, shared_control=True)
    finding = delay(one_study(apart)).verdict[0]
    assert (finding.headline, finding.tone) == ("Cannot be compared at equal doses.", "doubt")
    assert "If the response is straight" in finding.detail
    assert delay(one_study(apart).query("dose > 0")).verdict[0].tone == "doubt"
    alike = Condition(((6,), (6,)), shared_control=True)
    assert delay(one_study(alike, 2)).verdict[0].headline == "More delay for the same dose."


def test_cures_are_counted_by_dose_and_left_out_of_the_lines():
    table = one_study(CURES, 2)
    result = delay(table)
    counted = result.tables["reached"].query("Treatment == 'Protons'").Cured
    protons = table.query("group == 'Protons'")
    assert counted.tolist() == (1 - protons.event).groupby(protons.dose).sum().tolist()
    assert result.verdict[0].headline == "More delay or cure for the same dose."
    slopes = (
        row(r, "dose_slope", "constant_cv") for r in (result, delay(table.query("event == 1")))
    )
    assert next(slopes).estimate == approx(next(slopes).estimate, rel=1e-5)


def test_tcd50_matches_a_direct_penalised_likelihood():
    table = one_study(CURES, 1.5)
    dosed = table.query("dose > 0")
    x = np.column_stack([dosed.group == "Photons", dosed.group == "Protons", np.log(dosed.dose)])

    def loss(beta):
        chance = special.expit(x @ beta)
        penalty = np.linalg.slogdet(x.T * chance * (1 - chance) @ x)[1] / 2
        return -stats.bernoulli.logpmf(1 - dosed.event, chance).sum() - penalty

    *starts, steepness = optimize.minimize(loss, np.zeros(3)).x
    result = delay(table)
    found = [row(result, "tcd50", "logistic", kind).estimate for kind in ("Photons", "Protons")]
    assert found == approx(np.exp(-np.array(starts) / steepness), rel=1e-4)
    assert row(result, "tcd50_ratio", "logistic").estimate == approx(found[0] / found[1])


def test_a_lone_regrowth_at_the_highest_dose_does_not_carry_the_delay():
    table = one_study(Condition(((4, 8, 12),) * 2, delay=quadratic, cv=lambda _: 0.1))
    cured = (table.dose == 12) & (table.animal % 10 > 0)
    result = delay(table.assign(time=table.time.where(~cured, 200), event=1 - cured))
    found = row(result, "growth_delay", "own_curve")
    assert found.subset == "8" and found.estimate == approx(quadratic(8), abs=3 * found.se)
    assert found.upper - found.lower < 10 and "factor" in result.verdict[0].detail


def test_no_tcd50_is_extrapolated():
    result = delay(one_study(CURES).query("dose < 7"))
    assert "Cured" in result.tables["reached"] and "tcd50" not in set(result.estimates.quantity)


def test_a_kind_that_differs_only_in_its_cures_is_found():
    table = one_study(Condition())
    cured = (table.group == "Protons") & (table.dose > 0)
    for which in (cured, cured & (table.animal % 3 > 0)):
        result = delay(table.assign(time=table.time.where(~which, 120), event=1 - which))
        assert result.verdict[0].tone == "benefit"
        assert f"{which.sum()} of 20 dosed tumours did not regrow" in result.verdict[2].detail


def test_a_dose_that_cures_without_delaying_has_an_effect():
    alone = Condition(((3, 6, 9, 12),), delay=np.zeros_like, cure=CURES.cure, end=90)
    (finding,) = delay(one_study(alone, 1.5)).verdict
    assert finding.tone == "benefit" and "TCD50" in finding.detail


def test_the_end_of_a_study_is_not_a_cure():
    batch = CONDITIONS["A third censored at the study's end"].simulate(
        1, np.random.default_rng(1), 300
    )
    assert np.mean((DefaultFit.of(batch).batch.cure == 1).any(axis=1)) < 0.03


def test_a_tumour_that_is_gone_at_the_end_is_a_cure():
    long = one_study(Condition()).merge(pd.DataFrame({"day": np.arange(0, 31, 3.0)}), how="cross")
    shrinking, growing = np.maximum(100 - 8 * long.day, 0), 100 * 7 ** (long.day / long.time)
    long["volume"] = np.where(long.animal.isin([55, 56]), shrinking, growing)
    sheet = delay(long[long.volume < 5000].drop(columns=["time", "event"])).tables["animals"]
    assert sheet.Animal[sheet.Cured].tolist() == ["55", "56"]
