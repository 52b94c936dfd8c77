"""Nadirs, regrowth and the end of dosing, on curves whose answers are known in closed form."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import preclin

CASES = Path(__file__).parent / "cases"
DAYS = np.arange(0, 57, 2.0)
RATE = 0.1


def untreated(day):
    return RATE * day


def dip(kill=-0.1, turn=14, pace=1.0):
    return lambda day: kill * np.minimum(day, turn) + pace * RATE * np.maximum(day - turn, 0)


def study(drug, control=untreated, noise=0.02, days=DAYS, mice=6):
    """`drug` is one curve of log change, or one for each mouse. Mice leave at 2,000."""
    rng, parts = np.random.default_rng(0), []
    arms = {"Vehicle": [control] * mice, "Drug": drug if isinstance(drug, list) else [drug] * mice}
    for arm, curves in arms.items():
        for mouse, curve in enumerate(curves):
            volume = 200 * np.exp(curve(days) + rng.normal(0, noise, len(days)))
            kept = np.cumsum(volume >= 2000) <= (volume >= 2000)
            readings = {"day": days, "volume": np.where(volume < 10, 0, volume)}
            parts.append(pd.DataFrame({"group": arm, "animal": f"{arm}{mouse}", **readings})[kept])
    return pd.concat(parts, ignore_index=True)


def row(result, quantity, versus="", group="Drug"):
    found = result.estimates.query(
        "quantity == @quantity and group == @group and versus == @versus"
    )
    assert len(found) == 1
    return found.iloc[0]


def text(table, **options):
    return preclin.growth(table, **options).to_json()


def test_a_dip_has_its_closed_form():
    result = preclin.growth(study(dip()), dosing_days="0-14")
    assert row(result, "nadir").estimate == pytest.approx(100 * math.exp(-1.4), rel=0.03)
    assert row(result, "time_to_nadir").estimate == 14
    assert row(result, "time_to_regrowth").estimate == pytest.approx(
        14 + math.log(2) / RATE, abs=0.4
    )
    # Dosing leaves exp(−2.8) of the cells that there would have been, and exp(−1.4) of those there were.
    for quantity, logs in (("log_cell_kill", 2.8), ("net_log_cell_kill", 1.4)):
        kill = row(result, quantity, "Vehicle")
        assert kill.estimate == pytest.approx(logs / math.log(10), abs=0.03)
        assert kill.lower < logs / math.log(10) < kill.upper
    assert row(result, "regrowth_rate_ratio", "Vehicle").estimate == pytest.approx(1, abs=0.02)
    assert row(result, "rate_during_dosing", "Vehicle").estimate == pytest.approx(-0.2, abs=0.004)
    assert row(result, "rate_after_dosing", "Vehicle").estimate == pytest.approx(0, abs=0.005)


def test_controls_that_slow_are_compared_at_the_same_size():
    def slowing(day):
        return 3 * -np.expm1(-0.05 * day)

    def delayed(day):
        return np.where(day < 10, slowing(-10) * day / 10, slowing(day - 20))

    result = preclin.growth(study(delayed, slowing), dosing_days="0-10")
    assert row(result, "rate_after_dosing", "Vehicle").lower > 0.05
    assert row(result, "regrowth_rate_ratio", "Vehicle").estimate == pytest.approx(1, abs=0.04)


@pytest.mark.parametrize(
    ("pace", "dosing", "words"),
    [
        (1, "0-56", "suggests resistance, or"),
        (0.7, "0-56", "still slowed them."),
        (1, "0-14", "That fits a pause"),
        (0.7, "0-14", "Some effect outlasted the dosing."),
        (1, (), "resistance if dosing went on, and a pause if it had ended"),
    ],
)
def test_the_same_regrowth_means_something_else_under_the_drug(pace, dosing, words):
    assert words in text(study(dip(pace=pace)), dosing_days=dosing)


def test_mice_that_never_regrew_are_censored():
    cured = [dip(kill=-0.3, turn=99)] * 4
    result = preclin.growth(study([dip(), dip(), *cured]))
    assert "2 of 6 regrew" in result.verdict[1].headline
    assert result.tables["regrowth"][["Held", "Regrew", "Out of"]].values.tolist() == [[6, 2, 6]]
    time, kill = row(result, "time_to_regrowth"), row(result, "log_cell_kill", "Vehicle")
    assert not np.isfinite([time.estimate, time.upper, kill.estimate, kill.upper]).any()
    assert 0.9 < kill.lower < (56 * RATE - math.log(4)) / math.log(10)
    assert not np.isfinite(row(result, "nadir").lower)


def test_a_stall_counts_and_mere_slowing_does_not():
    stalled = preclin.growth(study(dip(kill=0, turn=20)))
    assert row(stalled, "time_to_regrowth").estimate == pytest.approx(26.9, abs=0.6)
    assert "regrowth" not in preclin.growth(study(lambda day: 0.04 * day, noise=0.1)).tables


def test_regrowth_at_sizes_that_no_control_had_is_not_compared():
    assert "their pace cannot be compared" in text(study(dip(), days=DAYS[:14]))


def test_controls_that_had_left_are_no_comparison():
    table = study(dip(kill=-0.03, turn=30))
    result = preclin.growth(table, dosing_days="0-30")
    assert row(result, "rate_after_dosing").estimate == pytest.approx(RATE, abs=0.003)
    assert result.estimates.query("quantity == 'rate_after_dosing' and versus != ''").empty
    assert "Too many mice of Vehicle had left" in text(table, dosing_days="0-30")


def test_experiments_are_blocks():
    fast = study(lambda day: dip()(2 * day), lambda day: 2 * RATE * day, days=DAYS / 2)
    fast = fast[~fast.animal.isin([f"Drug{mouse}" for mouse in range(4)])]
    both = pd.concat([study(dip()).assign(experiment="one"), fast.assign(experiment="two")])
    ratio = row(preclin.growth(both), "regrowth_rate_ratio", "Vehicle")
    assert 0.95 < ratio.lower < ratio.upper < 1.05


@pytest.mark.parametrize("name", ["cures", "rechallenge", "late_effect"])
def test_arms_that_did_not_shrink_get_no_section(name):
    control = "Naive" if name == "rechallenge" else None
    tables = preclin.growth(CASES / f"{name}.csv", control=control).tables
    assert "regrowth" not in tables
    assert "phases" not in tables


def test_counts_are_the_verdicts_in_a_real_study(data):
    result = preclin.growth(data / "growth/case3_gdc0084.csv", control="gdc0084_01_temo_00")
    said, table = {f.subject: f.headline for f in result.verdict}, result.tables["regrowth"]
    assert len(table) == 3
    for arm, regrew, could in table[["Arm", "Regrew", "Out of"]].values:
        assert said[arm].endswith(f" {regrew} of {could} regrew.")


def test_a_short_stall_is_shown_and_its_limits_allow_for_the_noise():
    days = np.array([0, 3, 7, 10, 14, 17, 21, 24, 28, 31, 35.0])
    result = preclin.growth(study(dip(kill=0), noise=0.1, days=days, mice=30))
    nadir, time = row(result, "nadir"), row(result, "time_to_regrowth")
    assert nadir.lower < 100 < nadir.upper
    assert time.lower < 14 + math.log(2) / RATE and not np.isfinite(time.upper)
    assert "Days to nadir" not in result.tables["regrowth"]


def test_tumours_that_never_responded_are_not_said_to_have_stayed_away():
    result = preclin.growth(study([dip(turn=99)] * 4 + [untreated] * 2))
    assert result.tables["regrowth"][["Mice", "Held", "Regrew"]].values.tolist() == [[6, 4, 0]]
    assert "no tumour that shrank or stalled had regrown" in result.to_json()


def test_tumours_that_had_vanished_have_no_rate():
    result = preclin.growth(study(dip(kill=-0.4, turn=99)), dosing_days="0-14")
    after = result.tables["phases"].set_index("When").loc["After dosing"]
    assert after["Growth, % a day"] == "too small to measure"
    assert np.isnan(after["Against control, % a day"])


@pytest.mark.parametrize(("dosing", "warned"), [("0-21", True), ("30-44", False)])
def test_doses_on_another_count_of_days_are_questioned(dosing, warned):
    result = preclin.growth(study(dip()).assign(day=lambda t: t.day + 30), dosing_days=dosing)
    assert ("dosing_outside_readings" in [note.code for note in result.notes]) == warned


def test_mice_that_died_before_the_turn_are_no_better_responders():
    table = study(dip(), days=DAYS[:20], mice=8)
    dead = table.animal.isin(["Drug0", "Drug1", "Drug2"])
    table = table.assign(fate=np.where(dead, "found dead", ""))[~dead | (table.day <= 14)]
    assert "split_response" not in [note.code for note in preclin.growth(table).notes]


def test_methods_name_no_cell_kill_that_the_report_lacks():
    result = preclin.growth(study(dip(), days=DAYS[:8], noise=0.1))
    assert "Log cell kill" not in result.tables["regrowth"]
    assert "cell kill" not in result.record.methods


def test_weights_do_not_say_why_a_mouse_left():
    table = study(dip(), days=DAYS[:20]).assign(body_weight=lambda t: 22 + np.sin(t.index) / 3)
    arms = preclin.growth(table, value="body_weight").tables["arms"]
    assert arms["Left, no reason recorded"].tolist() == [6, 0]
