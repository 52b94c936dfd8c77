"""Which models respond: T/C, classes and progression, and what stands beside the verdict."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import preclin
from preclin.models.mixed import levels, sandwich

QUICK = {"change_point": "none", "joint": False}
R = json.loads(Path(__file__).with_name("panel_answers.json").read_text("utf-8"))


def exponential(rates, days=range(0, 29, 4)):
    """From each mouse's (model, arm, rate). The first readings differ."""
    rows = [
        (model, arm, f"M{mouse}", day, (150 + mouse) * np.exp(rate * day + 1e-4 * (day % 3)))
        for mouse, (model, arm, rate) in enumerate(rates)
        for day in days
    ]
    return pd.DataFrame(rows, columns=["model", "group", "animal", "day", "volume"])


def test_progression_is_rs_cox_model_with_a_stratum_for_each_model(numbers):
    arms = np.repeat(["Vehicle", "Drug"], 30)
    rates = [(f"P{i % 30}", arms[i], np.log(2) / days) for i, days in enumerate(R["doubling"])]
    found = numbers(preclin.trial(exponential(rates), **QUICK))
    ratio = found.loc["hazard_ratio", "paired", "", "Drug", "Vehicle"]
    assert [ratio.estimate, ratio.lower, ratio.upper] == pytest.approx(R["hazard"], rel=1e-5)
    assert ratio.p == pytest.approx(R["sign_p"][0])
    medians = found.loc["median_time"].droplevel([0, 1, 3]).estimate[["Vehicle", "Drug"]]
    assert medians.tolist() == pytest.approx(R["medians"], rel=0.005)


def test_a_models_ratio_class_and_time_are_those_of_its_own_mice():
    drugs = {"A": [-0.3, -0.25, 0.1], "B": [-0.05] * 3, "C": [0.0] * 3, "D": [0.05, 0.07, 0.2]}
    rates = [(model, "Drug", rate) for model, own in drugs.items() for rate in own]
    rates += [(model, "Vehicle", rate) for model in drugs for rate in (0.06, 0.08)]
    table = exponential(rates)
    # One of D's controls is removed for size, after which the other would flatter the controls.
    table = table[(table.animal != "M19") | (table.day <= 16)]
    table["fate"] = np.where(table.animal == "M19", "tumor_burden", "end_of_study")
    result = preclin.trial(table, limit=0.001, **QUICK)
    found = result.tables["models"].query("Arm == 'Drug'").set_index("Model")
    assert found.Day.tolist() == [28, 28, 28, 16]
    expected = [100 * np.exp((np.mean(drugs[m]) - 0.07) * found.Day[m]) for m in drugs]
    assert found["T/C, %"].tolist() == pytest.approx(expected, rel=1e-3)
    assert found.mRECIST.tolist() == ["CR", "PR", "SD", "PD"]
    assert found.Progressed.tolist() == [False, False, False, True]
    assert found["Days free of progression"]["D"] == pytest.approx(np.log(2) / 0.07, rel=1e-3)
    assert result.tables["arms"]["CR or PR"].tolist() == [0, 2]
    tiles = next(c for c in result.record.charts if c.key == "heat_map").panels[0].marks
    assert {text for mark in tiles for text in mark.text} >= {"14 SD", "3 PR"}


def test_a_death_ends_freedom_from_progression():
    rates = [(m, arm, 0.001 * i) for i, m in enumerate("ABC") for arm in ("Vehicle", "Drug")]
    table = exponential(rates).query("animal != 'M1' or day <= 12")
    table["fate"] = np.where(table.animal == "M1", "found_dead", "end_of_study")
    found = preclin.trial(table, **QUICK).tables["models"].query("Progressed")
    assert found[["Model", "Arm", "Days free of progression"]].to_numpy().tolist() == [
        ["A", "Drug", 12]
    ]


def test_the_first_section_has_the_arms_their_means_and_their_weights(small):
    thin = small.animal == small.animal[small.group == "Drug 20 mg/kg"].iloc[-1]
    table = small.assign(body_weight=np.where(thin & (small.day == 7), 20.0, 25.0))
    result = preclin.trial(table, colours={"Vehicle": "black"}, dosing_days="0 7", **QUICK)
    lead = result.record.sections[0]
    assert [item.key for item in lead.items] == ["arms", "means_1", "means_2", "body_weight"]
    assert (
        result.tables["arms"].set_index("Arm")["Worst weight loss, %"].idxmax()
        == "TNBC: Drug 20 mg/kg"
    )
    assert f"{table.animal[thin].iloc[0]}, 20% on day 7" in result.notes[0].text
    marks = {mark.label: mark for mark in lead.items[1].panels[0].marks}
    assert (marks["Vehicle"].colour, list(marks["Dosing"].x)) == ("#000000", [0, 7])
    means = table.groupby([table.subgroup + ": " + table.group, "day"]).volume.agg(["mean", "sem"])
    found = result.tables["means"].set_index(["group", "day"]).loc[means.index, ["mean", "sem"]]
    np.testing.assert_allclose(found, means)
    np.testing.assert_allclose(marks["Vehicle"].y[:2], means["mean"]["HR: Vehicle"].iloc[:2])


def test_no_table_holds_numbers_as_text(small):
    for table in preclin.trial(small).record.tables:
        texts = [cell for row in table.rows for cell in row if isinstance(cell, str)]
        assert not [text for text in texts if re.match(r"(Day )?[-−>]?\d", text)], table.key


def test_a_single_study_has_no_panel_and_no_markers():
    result = preclin.trial(preclin.simulate("trial", design="single", mice=20), **QUICK)
    assert not {"models", "progression_free", "markers"} & set(result.tables)


@pytest.fixture(scope="module")
def many_arms():
    rng = np.random.default_rng(1)
    arms = ["Vehicle", *(f"Drug {letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUV")]
    rates = [("", arm, rng.normal(0.1 if arm == "Vehicle" else 0, 0.003)) for arm in arms * 4]
    return exponential(rates).drop(columns="model")


def test_many_arms_keep_the_remarks_on_cages_and_early_leavers(many_arms):
    table = many_arms[
        (many_arms.group != "Drug C")
        | (many_arms.day <= 8 + 4 * (many_arms.animal.str[1:].astype(int) // 23))
    ]
    result = preclin.trial(table.assign(cage=table.group), **QUICK)
    assert "left early with no reason recorded: Drug C." in result.verdict[0].detail
    assert "treatment and cage cannot be told apart: " in result.verdict[0].detail
    assert (len(result.tables["leading_arms"]), len(result.tables["arms"])) == (7, 23)


def test_sparse_products_give_the_same_fit(small, numbers, monkeypatch):
    single = small.drop(columns=["model", "subgroup"])
    dense = numbers(preclin.trial(single, **QUICK))
    monkeypatch.setattr(levels, "WIDE", 1)
    monkeypatch.setattr(sandwich, "MOST_DENSE", 0)
    pd.testing.assert_frame_equal(numbers(preclin.trial(single, **QUICK)), dense, rtol=1e-4)


def test_a_mean_that_is_cut_short_counts_the_mice_that_stayed():
    """Each model is read on days of its own, and the drug's mice far outlast the controls."""
    rates = [(f"P{m}", arm, r) for m in range(4) for arm, r in (("Vehicle", 0.1), ("Drug", 0.01))]
    table = exponential(rates, range(0, 81, 4))
    table["day"] += (table.day > 0) * table.model.str[1].astype(int)
    chart = preclin.trial(table.query("group == 'Drug' or day < 16"), **QUICK).record.charts[0]
    controls, treated = (mark for mark in chart.panels[0].marks if mark.kind == "counts")
    assert 35 < max(treated.x) <= 45
    assert (controls.text[-1], set(treated.text)) == ("0", {"4"})


def test_a_long_table_of_arms_leaves_the_first_page_to_the_figures():
    trial = preclin.simulate("trial", models=6, arms=14, mice=1, subgroups=1, length=21)
    result = preclin.trial(trial, change_point="none", joint=False)
    first, second = (section.items[0] for section in result.record.sections[:2])
    assert (first.key, len(first.rows)) == ("leading_arms", 7)
    assert (second.key, len(second.rows)) == ("arms", 14)
    assert all(row in second.rows for row in first.rows)
