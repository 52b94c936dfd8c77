import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

from preclin.inference.anova import Anova
from preclin.inference.estimates import Estimates
from preclin.inference.exact import fisher
from preclin.inference.looks import as_one_test, either_look

NONE = np.zeros((2, 12), int)


def compared(values, block=NONE, cage=None):
    cage = block if cage is None else cage
    anova = Anova.of(values[None, None, ..., None], np.array([1.0, -1.0]), block[None], cage[None])
    return anova.tested(np.zeros((1, 1, 1))).row("", "")


@pytest.fixture
def values():
    return np.random.default_rng(2).normal(0, [[2], [1]], (2, 12))


def test_the_error_is_welchs_with_df_between_his_and_students(values):
    values[0, 7:] = np.nan
    welch = stats.ttest_ind(values[0, :7], values[1], equal_var=False)
    ours = compared(values)
    assert ours.estimate / ours.se == approx(welch.statistic)
    assert 6 <= ours.df <= 17


def test_whole_cages_are_judged_by_their_means(values):
    cage = np.arange(24).reshape(2, 12) // 3
    values += np.random.default_rng(3).normal(0, 20, 8)[cage]
    means = stats.ttest_ind(*values.reshape(2, 4, 3).mean(axis=2))
    ours = compared(values, cage=cage)
    assert ours.estimate / ours.se == approx(means.statistic)
    assert ours.df == approx(6, rel=0.01)


def test_cages_that_hold_both_arms_are_blocks(values):
    cage = np.tile(np.arange(12), (2, 1))
    paired = stats.ttest_rel(*values)
    ours = compared(values + 10 * cage, cage=cage)
    assert (ours.p, ours.df) == approx((paired.pvalue, paired.df))


def test_unbalanced_blocks_give_the_least_squares_effect(values):
    block = (np.arange(12) >= np.array([[3], [9]])) * 1
    values += 5 * block
    table = pd.DataFrame({"y": values.ravel(), "block": block.ravel(), "x": [1] * 12 + [0] * 12})
    assert compared(values, block).estimate == approx(
        smf.ols("y ~ x + block", table).fit().params.x
    )


def test_arms_in_different_blocks_cannot_be_compared(values):
    assert np.isnan(compared(values, NONE + np.array([[0], [1]])).estimate)


@pytest.mark.parametrize("table", [(4, 10, 0, 10), (0, 7, 8, 8), (3, 9, 5, 6), (0, 4, 0, 5)])
def test_fishers_test_is_scipys(table):
    a, m, b, n = table
    assert fisher([table]) == approx(stats.fisher_exact([[a, m - a], [b, n - b]]).pvalue)


def test_strata_add_their_evidence():
    # Each stratum has one event, in either arm with even chances: a sign test.
    assert fisher([(1, 3, 0, 3)] * 6) == approx(2 * 0.5**6)


@pytest.mark.parametrize("rho", [0, 0.6, 0.95])
def test_two_looks_follow_the_bivariate_normal(rho):
    z = stats.norm.isf(0.015)
    inside = stats.multivariate_normal(cov=[[1, rho], [rho, 1]]).cdf([z, z], lower_limit=[-z, -z])
    assert either_look(np.array(0.03), np.array(rho)) == approx(1 - inside, abs=1e-4)


def test_an_interval_of_two_looks_touches_0_where_p_is_5_percent():
    rho = np.array([0.7])
    margin = as_one_test(Estimates.wald(np.zeros(2), 1.0, 6.0), rho).upper
    assert as_one_test(Estimates.wald(margin, 1.0, 6.0), rho).p == approx(0.05, abs=1e-6)
