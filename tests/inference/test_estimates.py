import numpy as np
from pytest import approx
from scipy import stats

from preclin.inference.contrasts import Family
from preclin.inference.estimates import Estimates

FIRST = np.array([4.1, 5.3, 6.0, np.nan, 4.4])
SECOND = np.array([3.0, 2.1, 4.9, 3.3, 0.7])


def test_means_and_differences_are_scipys_t_tests():
    ours = Estimates.mean(FIRST), Estimates.welch(FIRST, SECOND)
    first = FIRST[np.isfinite(FIRST)]
    theirs = stats.ttest_1samp(first, 0), stats.ttest_ind(first, SECOND, equal_var=False)
    for found, test in zip(ours, theirs, strict=True):
        row = found.row("difference", "t")
        assert (row.p, row.df) == approx((test.pvalue, test.df))
        assert (row.lower, row.upper) == approx(test.confidence_interval())


def test_simultaneous_intervals_are_dunnetts():
    samples = np.random.default_rng(3).normal([[0], [1], [2]], 1, (3, 6))
    theirs = stats.dunnett(*samples[1:], control=samples[0], rng=1)
    variance = samples.var(axis=1, ddof=1).mean() / 6
    differences = samples[1:].mean(axis=1) - samples[0].mean()
    found = Estimates.wald(differences[None], np.sqrt(2 * variance), 15)
    found = found.simultaneous(Family.dunnett(variance * (1 + np.eye(2))[None]))
    assert found.p_adjusted[0] == approx(theirs.pvalue, abs=1e-3)
    assert found.lower[0] == approx(theirs.confidence_interval().low, abs=1e-2)


def test_a_falling_transform_keeps_the_bounds_in_order():
    found = Estimates.of(1.0, lower=0.5, upper=np.inf).transformed(lambda x: 1 / x)
    assert (found.lower, found.estimate, found.upper) == (0, 1, 2)


def test_an_empty_sample_has_no_df_and_no_test():
    found = Estimates.welch(np.full((1, 1, 3), np.nan), np.full((1, 1, 3), np.nan))
    tested = found.tested_together(Family.dunnett(np.ones((1, 1, 1))))
    assert np.isnan([tested.df, tested.p_adjusted]).all()
