"""The profiler on curves whose sets are known in closed form."""

import numpy as np
import pytest

from preclin.inference.profile import CHI_SQUARE, profile, profile_parameters

Z = np.sqrt(CHI_SQUARE)


def test_each_problem_gets_its_own_interval():
    centre, se = np.array([0.0, 5.0, -300.0]), np.array([1.0, 1e-3, 40.0])
    found = profile(
        lambda q, i: ((q - centre[i]) / se[i]) ** 2, centre, scale=1.0, limits=(-1e4, 1e4)
    )
    assert (found.lower - centre) / se == pytest.approx([-Z] * 3, abs=1e-4)
    assert (found.upper - centre) / se == pytest.approx([Z] * 3, abs=1e-4)
    assert found.verdict(2) == "identified"


def test_a_set_in_two_pieces():
    found = profile(
        lambda q, _: (q**2 - 4) ** 2, np.array([2.0]), scale=1.0, limits=(-6, 6), points=20
    )
    near, far = np.sqrt(4 - Z), np.sqrt(4 + Z)
    assert np.ravel(found.pieces(0)) == pytest.approx([-far, -near, near, far], abs=1e-5)


def test_a_set_that_runs_to_a_limit():
    found = profile(lambda q, _: np.expm1(q) ** 2, np.zeros(1), scale=1, limits=(-20, 20))
    assert found.pieces(0) == [(-np.inf, pytest.approx(np.log1p(Z), abs=1e-5))]
    assert found.verdict(0) == "bounded on one side"


def test_a_curve_that_fails_is_outside_the_set():
    found = profile(lambda q, _: np.where(q < 1, 0, np.nan), np.zeros(1), scale=1, limits=(-9, 9))
    assert found.upper == pytest.approx([1], abs=1e-6)


def test_the_other_parameters_are_refitted():
    covariance = np.array([[4.0, 1.9, 0.1], [1.9, 1.0, 0.0], [0.1, 0.0, 0.25]])
    centres = np.array([[1.0, 2.0, 3.0], [-4.0, 0.0, 9.0]])

    def deviance(x, fits):
        return np.vecdot(x - centres[fits], (x - centres[fits]) @ np.linalg.inv(covariance))

    found = profile_parameters(deviance, centres, scale=1.0, limits=(-50, 50))
    expected = centres + Z * np.sqrt(np.diag(covariance))
    assert found.upper == pytest.approx(expected.ravel(), abs=1e-3)


@pytest.mark.parametrize(("least", "upper"), [(-100, np.inf), (0, 1 + Z)])
def test_a_sum_hides_its_parts_unless_they_are_bounded(least, upper):
    def deviance(x, _):
        return (x.sum(axis=1) - 1) ** 2

    found = profile_parameters(deviance, np.array([1.0, 0.0]), scale=1.0, limits=(least, 100))
    assert found.upper == pytest.approx([upper] * 2, abs=1e-3)
    assert found.verdict(0) == ("not identified" if least else "bounded on one side")


def test_an_interval_is_not_cut_short_by_a_higher_ridge():
    """Beyond x = 2.5 only y = 1 fits. A refit from there stays on that ridge, 3 above the first."""

    def deviance(points, _):
        x, y = points.T
        pull = 50 * np.maximum(abs(x) - 2.5, 0) * (1 - y) ** 2
        return x**2 + 60 * (y * (1 - y)) ** 2 + 3 * y**2 * (3 - 2 * y) + pull

    settings = {"scale": 10.0, "limits": ([-3.3, -1], [3.3, 1.2]), "parameters": [0], "points": 1}
    found = profile_parameters(deviance, np.zeros(2), **settings)
    assert [*found.lower, *found.upper] == pytest.approx([-Z, Z], abs=1e-3)


def test_an_interval_takes_in_a_ridge_that_the_optimums_own_never_meets():
    """At y = 1 the deviance is 1 + x²/4, and a wall parts that from the optimum's x²."""

    def deviance(points, _):
        x, y = points.T
        return x**2 + 900 * (y * (1 - y)) ** 2 + y**2 * (3 - 2 * y) * (1 - 0.75 * x**2)

    settings = {"scale": 1.0, "limits": ([-4, 0], [4, 1]), "parameters": [0]}
    found = profile_parameters(deviance, np.zeros(2), elsewhere=np.array([[0, 0.9]]), **settings)
    reach = 2 * np.sqrt(CHI_SQUARE - 1)
    assert [*found.lower, *found.upper] == pytest.approx([-reach, reach], abs=1e-3)
