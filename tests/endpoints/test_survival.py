"""Survival results against R's survival package (see survival.R), and crossings in closed form."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from preclin.models.cox import log_hazard_ratio
from preclin.models.survival import cumulative_incidence, kaplan_meier, log_rank
from preclin.tumours.events import crossing_time

STUDIES = json.loads(Path(__file__).with_name("survival.json").read_text("utf-8"))


def columns(study, *names):
    return (np.array(study[name]) for name in names)


@pytest.mark.parametrize("study", STUDIES)
def test_curves_and_medians_match_survfit(study):
    time, event, group = columns(study, "time", "event", "group")
    for arm, expected in enumerate(study["curves"]):
        curve = kaplan_meier(time[group == arm], event[group == arm])
        assert curve.time == approx(expected["time"])
        assert curve.at_risk.tolist() == expected["n.risk"]
        assert curve.survival == approx(expected["surv"], abs=1e-10)
        for side in ("lower", "upper"):
            limits = np.array(expected[side], float)
            assert getattr(curve, side) == approx(limits, abs=1e-10, nan_ok=True)
        assert curve.median() == approx([np.inf if m is None else m for m in expected["median"]])


@pytest.mark.parametrize("study", STUDIES)
def test_log_rank_matches_survdiff(study):
    time, event, group, stratum = columns(study, "time", "event", "group", "stratum")
    test = log_rank(time, event, group)
    assert (test.chi2, test.df) == (approx(study["log_rank"], rel=1e-9), group.max())
    assert log_rank(time, event, group, stratum).chi2 == approx(study["stratified"], rel=1e-9)


@pytest.mark.parametrize("study", STUDIES)
def test_incidence_matches_aalen_johansen(study):
    shares = cumulative_incidence(*columns(study, "time", "cause"), causes=2)[1]
    assert shares == approx(np.array(study["incidence"]), abs=1e-10)


def test_no_events_give_no_test():
    test = log_rank(np.array([5.0, 6, 7, 8]), np.zeros(4, bool), np.array([0, 0, 1, 1]))
    assert test.df == 0 and np.isnan(test.p)


def test_crossings():
    day = np.array([[0, 4, 8, 12.0]] * 3 + [[0, 4, np.nan, np.nan]])
    value = np.array([[1, 2, 8, 1], [1, 0, 8, 9], [5, 6, 7, 8], [1, 2, np.nan, np.nan]])
    time, reached = crossing_time(day, value, 4.0)
    assert time.tolist() == [6, 6, 0, 4] and reached.tolist() == [True, True, True, False]
    assert crossing_time(day, value, 4.0, log=False)[0][0] == approx(4 + 4 / 3)


@pytest.mark.parametrize("study", STUDIES)
def test_hazard_ratios_match_coxph(study):
    time, event, group, stratum = columns(study, "time", "event", "group", "stratum")
    two = group < 2
    for strata, expected in zip((None, stratum[two]), np.transpose(study["hazard"]), strict=True):
        found = log_hazard_ratio(time[two], event[two], group[two] == 1, strata)
        if expected[1] < 100:
            np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-8)
        else:  # R stops on its way to infinity
            assert found[0] == np.sign(expected[0]) * np.inf


def test_a_hazard_ratio_of_zero_has_the_profiles_upper_limit():
    # One control's event among one control and three treated: the likelihood is 1 / (1 + 3 ratio).
    time, treated = np.array([1.0, 2, 2, 2]), np.arange(4) > 0
    limit = np.log(np.expm1(3.841459 / 2) / 3)
    assert log_hazard_ratio(time, ~treated, treated)[::3] == (
        -np.inf,
        pytest.approx(limit, abs=1e-3),
    )
    assert log_hazard_ratio(time, ~treated, ~treated)[::2] == (
        np.inf,
        pytest.approx(-limit, abs=1e-3),
    )
