"""The verdict, notes and methods say what was computed."""

import numpy as np
import pytest

import preclin

STRONG, MIDDLE, WEAK = (f"Drug {dose} mg/kg" for dose in (30, 20, 10))


@pytest.fixture
def study():
    return preclin.simulate("growth", tgi=80).drop(columns="fate")


@pytest.fixture
def cured():
    return preclin.simulate("growth", tgi=99.9, limit=20).drop(columns="fate")


def notes(result):
    return {note.code: note.text for note in result.notes}


def finding(result, subject):
    [found] = [finding for finding in result.verdict if finding.subject == subject]
    return found


def row(result, quantity, group, versus="Vehicle"):
    query = "quantity == @quantity and group == @group and versus == @versus"
    [found] = result.estimates.query(query).itertuples()
    return found


@pytest.mark.parametrize("curve", ["linear", "spline"])
def test_slopes_of_an_arm_lost_early_are_compared_on_the_same_days(study, curve):
    # Every arm slows alike, so the control's slope over the whole study is too low for early days.
    study = study.assign(volume=study.volume * np.exp(-0.003 * study.day**2))
    study = study[(study.group != STRONG) | (study.day <= 10)]
    result = preclin.growth(study, curve=curve)
    early = preclin.growth(study[study.day <= 10], curve="linear")
    ours, expected = (row(found, "slope", STRONG) for found in (result, early))
    assert ours.subset == "days 0 to 10"
    assert (ours.estimate, ours.se) == pytest.approx((expected.estimate, expected.se), rel=1e-4)
    assert "the part of them that it covered" in result.record.methods


def test_weights_of_zero_are_missing(study):
    study["body_weight"] = (
        22 - 0.1 * study.day + np.random.default_rng(0).normal(0, 0.3, len(study))
    )
    dead = (study.animal == "M10") & (study.day > 10)
    padded = study.assign(body_weight=study.body_weight.mask(dead, 0))
    ours, expected = (preclin.growth(t, value="body_weight") for t in (padded, study[~dead]))
    assert ours.verdict == expected.verdict
    assert "limit" not in notes(ours)
    assert ours.verdict[0].detail.startswith("On average losing 0.4")


def test_custom_rows_do_not_take_the_names_of_others(study):
    custom = [f"{STRONG}=1; Vehicle=-1", f"Vehicle=-1; {STRONG}=1", f"{WEAK}=1"]
    rows = preclin.growth(study, custom=custom, combination=(STRONG, MIDDLE, WEAK)).estimates
    assert not rows.duplicated(["quantity", "group", "versus"]).any()


def test_unadjusted_intervals_are_not_called_simultaneous(study):
    options = {"custom": f"{STRONG}=1; {WEAK}=-1"}
    for adjust, claimed in (("holm", True), ("none", False)):
        text = preclin.growth(study, adjust=adjust, **options).to_json()
        assert ("simultaneous" in text, "at once" in text) == (claimed, claimed)


def test_lines_on_a_window_say_what_they_leave_out(study):
    result = preclin.growth(study, curve="linear", window=(7, 21), randomised=True)
    assert "baseline_not_shared" in notes(result)
    assert "Only readings from days 7 to 21" in result.record.methods
    assert "all their readings" not in result.record.methods


def test_a_tumour_that_never_shrank_did_not_regrow(cured):
    own = cured.animal == "M09"
    cured.loc[own, "volume"] = 200 * np.exp(0.05 * cured.day[own])
    assert finding(preclin.growth(cured), STRONG).headline.endswith(
        "tumour-free; 1 of 8 grew instead."
    )


def test_a_tumour_that_regrew_is_no_non_responder(cured):
    cured.loc[(cured.animal == "M09") & (cured.day == 28), "volume"] = 900
    assert "7 vanished and 1 regrew" in notes(preclin.growth(cured))["split_response"]


def test_an_arm_that_shrank_less_did_not_grow_faster(cured):
    result = preclin.growth(cured, contrasts="tukey")
    assert finding(result, f"{MIDDLE} against {STRONG}").headline.startswith("Shrank less:")


def test_all_pairs_read_the_same_wherever_the_control_stands(study):
    first, last = (preclin.growth(table, contrasts="tukey") for table in (study, study[::-1]))
    assert finding(last, STRONG).headline.startswith("Slowed growth:")
    assert finding(last, STRONG).detail == finding(first, STRONG).detail


def test_the_verdict_on_many_pairs_keeps_to_the_control():
    study = preclin.simulate("growth", arms=9, animals=3, visits=3)
    result = preclin.growth(study, contrasts="tukey", adjust="none", doses="none")
    assert len(result.verdict) == 9
    assert len(result.estimates.query("quantity == 'egait' and versus != ''")) == 36


def test_an_arm_that_is_never_measurable_has_no_pace(cured):
    result = preclin.growth(cured, window=(21, 28))
    assert "On average" not in finding(result, STRONG).detail
    assert "too small to measure" in set(result.tables["rates"].Pace)


def test_arms_without_common_days_give_no_verdict_on_a_combination(study):
    study = study[((study.group != MIDDLE) | (study.day < 8))]
    study = study[(study.group != WEAK) | (study.day > 15)]
    result = preclin.growth(study, combination=(STRONG, MIDDLE, WEAK))
    assert result.verdict[-1].headline.endswith("synergy cannot be judged.")
    assert "Lost early or begun late" in notes(result)["arm_lost_early"]


def test_a_late_effect_is_pointed_out_and_early_losses_are_not_taken_for_size(data):
    """The paper's second case: the arms part after day 21, and mice were lost in the first week."""
    path = data / "growth/case2_palbociclib.csv"
    result = preclin.growth(path, control="palb_200")
    assert result.verdict[1].headline.startswith("Shrank the tumours from day 2")
    assert float(result.tables["tgi"].Day[0]) > 21
