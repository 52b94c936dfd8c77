"""Gompertz curves, against the answers of gompertz_answers.R and on studies that they do not suit."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import preclin
from preclin.core.errors import InputError

HERE = Path(__file__).parent
LME4 = json.loads((HERE / "gompertz_answers.json").read_text("utf-8"))
SLOWING = pd.DataFrame(LME4["slowing"]["study"])


def rows(result, quantity):
    return result.estimates.query("quantity == @quantity and versus == '' and method == 'gompertz'")


def codes(result):
    return {note.code for note in result.notes}


@pytest.mark.parametrize("name", LME4)
def test_agrees_with_lme4(name, request):
    expected = LME4[name]
    if "study" in expected:
        table = pd.DataFrame(expected["study"])
    else:
        table = pd.read_csv(request.getfixturevalue("data") / f"growth/{name}.csv")
    result = preclin.growth(table, curve="gompertz", published=True, control=table.group[0])
    rate, edot, plateau = (rows(result, q) for q in ("slowing", "edot", "plateau"))
    assert rate.estimate.item() == pytest.approx(expected["slowing"], abs=1e-6)
    assert rate.se.item() == pytest.approx(expected["slowing_se"], rel=1e-3)
    np.testing.assert_allclose(edot.estimate, expected["edot"], atol=1e-6)
    np.testing.assert_allclose(edot.se, expected["edot_se"], rtol=1e-3)
    by_arm = pd.Series(expected["plateau"], edot.group)
    np.testing.assert_allclose(plateau.estimate, by_arm[plateau.group], rtol=1e-4)


def test_slowing_growth_has_a_plateau_for_each_arm():
    result = preclin.growth(SLOWING, curve="gompertz")
    rate, plateau = rows(result, "slowing").iloc[0], rows(result, "plateau")
    assert 0 < rate.lower < 0.06 < rate.upper
    truth = np.exp(5 + np.array([2.4, 1.2, -1]) / -np.expm1(-0.06 * 28))
    assert ((plateau.lower < truth) & (truth < plateau.upper)).all()
    assert "gompertz_misfit" not in codes(result)


def test_growth_that_does_not_slow_has_no_plateau():
    result = preclin.growth(pd.DataFrame(LME4["speeding"]["study"]), curve="gompertz")
    assert rows(result, "slowing").upper.item() < 0
    assert rows(result, "plateau").empty


def test_a_dip_is_named_as_missed():
    result = preclin.growth(HERE / "cases/dip.csv", curve="gompertz")
    assert "New" in next(note.text for note in result.notes if note.code == "gompertz_misfit")


def test_two_tumours_a_mouse_and_a_shared_baseline():
    both = pd.concat([SLOWING.assign(tumor="left"), SLOWING.assign(tumor="right")])
    both["volume"] *= np.exp(np.random.default_rng(0).normal(0, 0.1, len(both)))
    rate = rows(preclin.growth(both, curve="gompertz", randomised=True), "slowing").iloc[0]
    assert 0 < rate.lower < 0.06 < rate.upper


def test_two_days_give_lines_and_other_scales_are_refused():
    result = preclin.growth(SLOWING.query("day in (0, 11)"), curve="gompertz")
    assert "few_days" in codes(result)
    with pytest.raises(InputError, match="log size"):
        preclin.growth(SLOWING, curve="gompertz", transform="sqrt")
