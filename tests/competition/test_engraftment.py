"""Growth told from engraftment, drift and background, by the verdict that a user reads."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import special, stats

import preclin
from preclin.analyses.competition.options import Scenario
from preclin.analyses.competition.plan import assess
from preclin.analyses.competition.simulate import simulate, tabulate
from preclin.core.errors import InputError
from validation._competition_conditions import Condition, rates

EARLY_ONLY = "Depleted early, then no clear difference in growth."


@pytest.fixture
def homing(data):
    return pd.read_csv(data.parent / "cases/others/competition_homing.csv")


@pytest.fixture
def serial(data):
    return pd.read_csv(data.parent / "cases/others/competition_early_loss.csv").rename(
        columns={"Mouse": "animal", "Day": "day", "Share": "share"}
    )


def growing(table, rate):
    return table.assign(share=special.expit(special.logit(table.share) - rate * table.day))


def by_day(table):
    return table.pivot(index="animal", columns="day", values="share")


def test_the_same_share_on_two_days_is_an_early_loss(homing, row):
    result = preclin.competition(homing)
    assert result.verdict[0].headline == EARLY_ONLY
    assert row(result).method == "log_odds_slope" and row(result).lower < 0 < row(result).upper
    mirrored = preclin.competition(homing.assign(share=1 - homing.share))
    assert mirrored.verdict[0].headline == EARLY_ONLY.replace("Depleted", "Enriched")
    assert preclin.competition(homing, published=True).verdict[0].headline == "Slowed growth."


def test_one_day_cannot_tell_the_cause(homing):
    late = homing[homing.animal.isin(homing.animal[homing.day == 40])]
    [finding] = preclin.competition(late).verdict
    assert finding.headline == "Depleted." and "engraftment" in finding.detail


def test_the_slope_between_mice_is_welchs_test(homing, row):
    table = growing(homing, 0.01)
    result, shares = preclin.competition(table, background=0), by_day(table)
    tests = [
        stats.ttest_ind(*((s[0] - s[day]).dropna() for day in (40, 14)), equal_var=False)
        for s in (special.logit(shares), shares)
    ]
    found = row(result, "growth_difference", "log_odds_slope")
    assert found.p == approx(max(test.pvalue for test in tests))
    assert (26 * found.lower, 26 * found.upper) == approx(tuple(tests[0].confidence_interval()))
    assert result.verdict[0].headline == "Slowed growth."


@pytest.mark.parametrize(
    ("rate", "headline"), [(0, EARLY_ONLY), (0.01, "Slowed growth."), (-0.01, "Sped up growth.")]
)
def test_the_slope_within_mice_decides_after_an_early_loss(serial, row, rate, headline):
    table = growing(serial, rate)
    result, odds = preclin.competition(table, background=0), special.logit(by_day(table))
    expected = stats.ttest_1samp((odds[14] - odds[42]) / 28, 0).confidence_interval(0.975)
    assert result.verdict[0].headline == headline
    assert (row(result).lower, row(result).upper) == approx(tuple(expected))
    assert len(result.tables["mice"]) == 16


def test_growth_within_mice_is_found_under_engraftment_that_varies_widely(serial, row):
    table = growing(serial, 0.02)
    engraftment = np.repeat([2.0, 0.5, 3.0, 0.0, 2.5, 1.0, 3.5, 0.2], 3) * (table.day > 0)
    result = preclin.competition(
        table.assign(share=special.expit(special.logit(table.share) + engraftment))
    )
    assert row(result, "growth_difference", "log_odds").p > 0.05
    assert result.verdict[0].headline == "Slowed growth."
    assert row(result).lower < 0.02 < row(result).upper


@pytest.mark.parametrize("published", [False, True])
def test_a_start_day_is_the_baseline(serial, row, published):
    result = preclin.competition(serial, start_day=14, published=published)
    later = preclin.competition(serial[serial.day > 0], published=published)
    assert result.verdict[0].headline == "No clear effect."
    assert (row(result).estimate, row(result).p) == approx((row(later).estimate, row(later).p))
    assert published or row(result).p == approx(0.87, abs=0.005)
    assert row(result, "share_difference", group="day 42").df == 7


def test_a_change_from_a_start_day_is_one_of_growth(serial):
    [finding] = preclin.competition(growing(serial, 0.02), start_day=14).verdict
    assert finding.headline == "Slowed growth." and "after day 14: 0.02 per day" in finding.detail
    with pytest.raises(InputError, match="starts at the injection"):
        preclin.competition(serial, start_day=14, capacity=1e9, input_cells=5e4)


def test_shares_at_the_background_are_bounds_and_no_plateau(homing, serial, row):
    def faint(table):
        return table.assign(share=table.share.where(table.day == 0, table.share / 40))

    result = preclin.competition(faint(homing))
    assert result.verdict[0].headline == "Depleted." and "or more" in result.verdict[0].detail
    for method in ("log_odds", "exponential"):
        assert np.isnan(row(result, "growth_difference", method).upper)
    assert np.isfinite(row(preclin.competition(faint(homing), background=0.0001)).upper)
    with pytest.raises(InputError, match="baseline is at the assay's background"):
        preclin.competition(faint(serial), start_day=14)


@pytest.mark.parametrize(
    ("condition", "false"),
    [
        (Condition(share=0.1, founders=10), "Any finding"),
        (Condition(share=0.85, founders=10, unequal=True), "Any finding"),
        (Condition(loss=0.7), "Growth"),
        (Condition(loss=1.5, drift=30, serial=True, days=(7, 21, 35)), "Growth"),
        (Condition(0.08, background=0.015), None),
    ],
)
def test_the_verdict_holds_where_the_models_do_not(condition, false):
    found = rates(condition, 16, 500, np.random.default_rng(0))
    assert found["Coverage"] >= 0.92
    assert false is None or found[false] <= 0.07


@pytest.mark.parametrize(
    "scenario", [Scenario(), Scenario(effect=0.1, days=(30, 60), noise_sd=0.01)]
)
def test_the_planner_counts_the_verdict_that_a_file_gets(scenario, row):
    planned = assess(scenario, np.random.default_rng(0), 1, ["log_odds"])["log_odds"]
    table = pd.DataFrame(tabulate(simulate(scenario, np.random.default_rng(0), 1)))
    found = row(preclin.competition(table, model="exponential"))
    assert (found.estimate, found.p) == approx(
        (planned.estimate.item(), planned.p.item()), rel=0.02
    )
