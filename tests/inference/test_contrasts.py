import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from preclin.inference.adjust import adjust, step_down
from preclin.inference.contrasts import Family, pairs, two_sided_p

R = json.loads(Path(__file__).with_name("multcomp_answers.json").read_text("utf-8"))


def comparisons(name):
    weights = np.array([np.eye(4)[arm] - np.eye(4)[versus] for arm, versus in pairs(name, 4, 0)])
    covariance = weights * R["variance"] @ weights.T
    return weights, covariance[None], (weights @ R["estimate"] / np.sqrt(np.diag(covariance)))[None]


def family_of(name, covariance):
    if name == "dunnett":
        return Family.dunnett(covariance)
    return Family.general(covariance, np.random.default_rng(1))


@pytest.mark.parametrize(
    ("name", "error"), [("dunnett", 1e-4), ("tukey", 1e-3), ("sequential", 1e-3)]
)
def test_families_match_multcomp(name, error):
    """Dunnett's is exact up to R's own Monte Carlo error; the others are sampled."""
    weights, covariance, t = comparisons(name)
    expected, df = R["families"][name], np.full(t.shape, R["df"])
    family, p = family_of(name, covariance), two_sided_p(t, df)[0]
    np.testing.assert_allclose(family.p_adjusted(t, df)[0], expected["single-step"], atol=error)
    np.testing.assert_allclose(family.critical(df), expected["critical"], atol=5 * error)

    def within(test, members):
        subset = family_of(name, covariance[:, members][:, :, members])
        return subset.p_adjusted(t[:, [test]], df[:, [test]]).item()

    np.testing.assert_allclose(step_down(p, within, None), expected["free"], atol=error)
    np.testing.assert_allclose(step_down(p, within, weights), expected["westfall"], atol=error)
    shaffer = step_down(p, lambda test, members: p[test] * len(members), weights)
    np.testing.assert_allclose(shaffer, expected["shaffer"], atol=1e-6)


@pytest.mark.parametrize("df", [1, 2, 4, 30])
def test_tukeys_critical_value_is_the_studentised_range(df):
    weights = np.array([np.eye(6)[arm] - np.eye(6)[versus] for arm, versus in pairs("tukey", 6, 0)])
    family = Family.general((weights @ weights.T)[None], np.random.default_rng(1))
    expected = stats.studentized_range.ppf(0.95, 6, df) / np.sqrt(2)
    assert family.critical(np.array([[df]], float)).item() == pytest.approx(expected, rel=2e-3)


def test_independent_normal_tests_follow_sidak_far_into_the_tail():
    z = np.array([[0.1, 1, 2.5, 6, 12]])
    expected = -np.expm1(5 * np.log1p(-2 * stats.norm.sf(z)))
    ours = Family.dunnett(np.eye(5)[None]).p_adjusted(z, np.full(z.shape, np.inf))
    np.testing.assert_allclose(ours, expected, rtol=1e-3)


def test_dunnetts_holds_however_much_the_control_outweighs_the_arms():
    own = np.array([[2, 1, 3], [0.11, 0.1, 0.1], [0.05, 0.03, 1], [0.02, 0.01, 0.01]])
    covariance, z = 1 + own[:, :, None] * np.eye(3), np.full((4, 1), 2.2)
    ours = Family.dunnett(covariance).p_adjusted(z, np.full(z.shape, np.inf))
    for p, matrix in zip(ours[:, 0], covariance, strict=True):
        limit = 2.2 * np.sqrt(np.diag(matrix))
        inside = stats.multivariate_normal(cov=matrix, seed=1).cdf(limit, lower_limit=-limit)
        assert p == pytest.approx(1 - inside, abs=5e-5)


@pytest.mark.parametrize("method", R["adjusted"])
def test_adjustments_match_r_and_pass_over_missing_tests(method):
    ours = adjust(np.array([np.nan, *R["p"]]), method.lower())
    np.testing.assert_allclose(ours, [np.nan, *R["adjusted"][method]], atol=1e-6)
