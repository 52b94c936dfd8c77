import math
import re

import numpy as np
import pandas as pd
import pytest

import preclin
from preclin.core.result import Table


def plain_means(table):
    found = table.groupby(["group", "day"]).volume.agg(n="count", mean="mean", sem="sem")
    return found.reset_index()


def assert_same_means(result, table):
    ours = result.tables["means"].sort_values(["group", "day"], ignore_index=True)
    pd.testing.assert_frame_equal(ours, plain_means(table), check_dtype=False, rtol=1e-12)


def marks(result, key, kind):
    (chart,) = (chart for chart in result.record.charts if chart.key == key)
    return [mark for mark in chart.panels[0].marks if mark.kind == kind]


@pytest.fixture(scope="module")
def removals():
    return preclin.simulate(
        "growth", arms=2, length=49, visits=15, size_limit=1500, tgi=70, cures=0.15
    )


@pytest.fixture(scope="module")
def result(removals):
    return preclin.growth(removals)


def test_means_are_plain_with_removals_and_zeros(result, removals):
    assert (removals.volume == 0).any() and (removals.fate == "tumor_burden").any()
    assert_same_means(result, removals)


def test_means_are_of_all_days_whatever_is_analysed(removals):
    gaps = removals.sample(frac=0.9, random_state=1).sort_index()
    assert_same_means(preclin.growth(gaps, start_day=7, days=(7, 28)), gaps)


def test_means_of_a_real_study(data):
    path = data / "growth/case1_vismodegib.csv"
    assert_same_means(preclin.growth(path), preclin.read(path).table)


def test_the_mouse_is_the_unit_of_the_means(removals):
    flanks = pd.concat(
        [removals.assign(tumor="left"), removals.assign(tumor="right", volume=removals.volume * 2)]
    )
    assert_same_means(preclin.growth(flanks), removals.assign(volume=removals.volume * 1.5))


def test_a_mean_is_dashed_from_its_first_removal(result, removals):
    last = removals[removals.group == "Vehicle"].groupby("animal").day.max()
    solid, dashed = marks(result, "means", "line")[:2]
    assert (solid.label, solid.x[-1]) == ("Vehicle", last.min())
    assert (dashed.style, dashed.x[0], dashed.x[-1]) == ("dashed", last.min(), last.max())
    counts = marks(result, "means", "counts")[0]
    assert list(counts.text) == [str((last >= day).sum()) for day in counts.x]


def test_mice_on_their_own_days_give_a_smooth_mean():
    rng = np.random.default_rng(1)
    rows = [
        (arm, f"{arm}{mouse}", day, (100 + 100 * mouse) * (1 + day / 10))
        for arm in ("Vehicle", "Drug")
        for mouse in range(6)
        for day in (0, *(np.arange(3, 28, 4) + rng.integers(0, 3, 7)), 30)
    ]
    table = pd.DataFrame(rows, columns=["group", "animal", "day", "volume"])
    line = marks(preclin.growth(table), "means", "line")[0]
    np.testing.assert_allclose(line.y, 350 * (1 + line.x / 10))


def test_the_first_screen_stands_alone():
    study = preclin.simulate("growth", arms=2)
    thin = (study.animal == "M10") & (study.day == 14)
    found = preclin.growth(study.assign(body_weight=np.where(thin, 16, 20)))
    lead = found.record.sections[0]
    assert (lead.title, [item.key for item in lead.items]) == ("", ["arms", "means", "body_weight"])
    arms = found.tables["arms"]
    verdict = found.estimates.query("quantity == 'verdict'").iloc[0]
    assert arms["T/C, %"][1] == pytest.approx(100 * math.exp(verdict.estimate))
    assert arms["T/C, %: upper"][1] == pytest.approx(100 * math.exp(verdict.upper))
    assert arms["Worst weight loss, %"].tolist() == [0, 20]
    assert any("M10, 20% on day 14" in note.text for note in found.notes)


def test_one_tgi_and_one_response_scheme_are_open(result):
    shown = [item for part in result.record.sections if not part.folded for item in part.items]
    tables = {item.key: item for item in shown if isinstance(item, Table)}
    assert not {"tgi", "pptp", "responses", "fitted", "variation"} & set(tables)
    assert tables["inhibition"].caption and tables["mrecist"].caption


def test_survival_runs_to_the_recorded_removals(result, removals):
    mice = removals.groupby(["group", "animal"], sort=False).last()
    events = (mice.fate == "tumor_burden").groupby("group", sort=False).sum()
    assert result.tables["survival"].Events.tolist() == events.tolist()
    at_risk = marks(result, "survival", "counts")[0]
    assert list(at_risk.text) == [str((mice.day["Vehicle"] >= day).sum()) for day in at_risk.x]


def test_an_arm_that_was_ended_together_did_not_reach_the_endpoint(removals):
    arms = removals.drop(columns="fate").query("group == 'Vehicle' or day <= 14")
    later = arms[arms.group != "Vehicle"].assign(group="Long", animal=lambda t: "L" + t.animal)
    found = preclin.growth(pd.concat([arms, later.assign(day=later.day * 5)]), control="Vehicle")
    assert found.tables["survival"].Events.tolist()[1:] == [0, 0]


NUMBERS_AS_TEXT = re.compile(r"^[−<>-]? ?[\d.,]+%?($| \(| to | of | or )")
LABELS = {"Mouse", "Arm", "group", "animal", "Experiment", "Less"}


@pytest.mark.parametrize("analysis", ["growth", "trial"])
def test_no_table_holds_numbers_as_text(request, analysis):
    found = getattr(preclin, analysis)(request.config.rootpath / f"examples/{analysis}.csv")
    texts = {
        (key, column)
        for key, table in found.tables.items()
        for column in set(table.columns) - LABELS
        if any(isinstance(cell, str) and NUMBERS_AS_TEXT.match(cell) for cell in table[column])
    }
    assert texts == set()


def plain_study(**scenario):
    return preclin.simulate("growth", **{"arms": 2, "animals": 8, "visits": 5, **scenario})


def marks_of(result, key, kind):
    (chart,) = (chart for chart in result.record.charts if chart.key == key)
    return [mark for mark in chart.panels[0].marks if mark.kind == kind]


@pytest.mark.parametrize("late", [2, 4, 6])
def test_a_last_visit_a_day_apart_loses_no_mouse(late):
    table = plain_study(size_limit=1e6).drop(columns="fate")
    table["day"] += (table.day > 0) & (table.animal.factorize()[0] % 8 < late)
    result = preclin.growth(table)
    assert {mark.style for mark in marks_of(result, "means", "line")} == {"solid"}
    assert {n for mark in marks_of(result, "means", "counts") for n in mark.text} == {"8"}


def test_a_harvest_shows_its_means():
    table = plain_study().query("day == 14")
    drawn = marks_of(preclin.growth(table), "readings", "intervals")
    expected = table.groupby("group", sort=False).volume.agg(["mean", "sem"])
    np.testing.assert_allclose([(m.x[0], m.upper[0] - m.x[0]) for m in drawn], expected)


def test_methods_claim_only_what_was_done():
    table = plain_study(length=42)
    assert "log-rank" in preclin.growth(table).record.methods
    assert "log-rank" not in preclin.growth(table.query("group == 'Vehicle'")).record.methods
    weighed = table.assign(body_weight=22 + np.sin(table.index))
    assert "tumour" not in preclin.growth(weighed, value="body_weight").record.methods


def test_only_mice_that_left_before_their_arm_or_the_controls_are_lost():
    study = preclin.simulate("growth", arms=3, tgi=90, size_limit=1e6).drop(columns="fate")
    last = study.group.map({"Vehicle": 21, "Drug 20 mg/kg": 21, "Drug 10 mg/kg": 28})
    found = preclin.growth(study[study.day <= last.mask(study.animal == "M09", 10)])
    assert found.tables["arms"]["Lost, cause unknown"].tolist() == [0, 1, 0]
