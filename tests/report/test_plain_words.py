"""The reports of delay, competition and adaptation, as someone at the bench reads them."""

import dataclasses
import re
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

import preclin
from preclin.analyses.delay.analysis import ANALYSIS as DELAY
from preclin.analyses.delay.options import Options
from preclin.core.chart import Chart
from preclin.presentation.wording import count

EXAMPLES = Path(__file__).parents[2] / "examples"
QUICK = {"delay": {}, "competition": {}, "adaptation": {"method": "maximum-likelihood"}}


@pytest.fixture(scope="module", params=QUICK)
def record(request):
    name = request.param
    return getattr(preclin, name)(EXAMPLES / f"{name}.csv", **QUICK[name]).record


def cells(record):
    return [cell for table in record.tables for row in table.rows for cell in row]


def warning(result, code):
    return next(note.text for note in result.notes if note.code == code)


def test_the_first_page_has_one_table_and_two_figures(record):
    lead, *rest = record.sections
    assert lead.title == "" and [isinstance(item, Chart) for item in lead.items] == [0, 1, 1]
    assert sum(len(section.items) for section in rest if not section.folded) <= 1


def test_no_cell_holds_numbers_as_text(record):
    numbers = re.compile(r"\(?−?[\d.]+( (to|of|or|\().*)?$|.* = \d")
    assert not [cell for cell in cells(record) if isinstance(cell, str) and numbers.match(cell)]


def test_no_code_name_is_shown(record):
    texts = [record.summary, record.methods, *cells(record)]
    texts += [text for f in record.verdict for text in (f.subject, f.headline, f.detail)]
    texts += [text for item in record.tables + record.charts for text in (item.title, item.caption)]
    texts += [name for table in record.tables for name in table.columns]
    codes = {code for row in record.estimates for code in (row.quantity, row.method) if "_" in code}
    assert codes and not [code for code in codes if code in " ".join(map(str, texts))]


@pytest.mark.parametrize(
    ("days", "text"), [(1, "1 day"), (0.9996, "1 day"), (1.5, "1.5 days"), (1200, "1,200 days")]
)
def test_a_noun_agrees_with_the_number_as_it_is_written(days, text):
    assert count(days, "day") == text


def test_the_table_of_treatments_has_the_verdicts_numbers():
    result = preclin.delay(EXAMPLES / "delay.csv")
    laser = result.tables["treatments"].set_index("Treatment").loc["Laser"]
    rows = result.estimates.query("method == 'common_curve' and group == 'Laser'")
    factor, test = (
        rows[rows.quantity == q].iloc[0] for q in ("dose_modifying_factor", "joint_test")
    )
    assert laser["Dose-modifying factor: lower"] == factor.lower and laser.p == test.p
    assert laser.Animals == (pd.read_csv(EXAMPLES / "delay.csv").group == "Laser").sum()


def test_delay_draws_in_the_users_colours():
    dataset = preclin.read(EXAMPLES / "delay.csv").dataset
    study = DELAY.prepare(dataclasses.replace(dataset, colours={"Laser": "#123456"}), Options())
    for chart in DELAY.explain(study, DELAY.estimate(study, Options()), Options()).charts:
        marks = [mark for panel in chart.panels for mark in panel.marks]
        assert {mark.colour for mark in marks if mark.label == "Laser"} == {"#123456"}
        assert 1 not in {mark.colour for mark in marks}


def test_tumours_that_did_not_reach_the_endpoint_are_named_with_their_days():
    table = pd.read_csv(EXAMPLES / "delay.csv")
    table.loc[5, ["time", "event"]] = 4, 0
    assert f"{table.animal[5]} (day 4)" in warning(preclin.delay(table), "censored")


def test_mice_whose_edited_cells_vanished_are_named_with_their_day():
    table = preclin.simulate("competition", animals=4, days=[30])
    table.loc[(table.day > 0) & table.animal.isin(table.animal.unique()[:2]), "share"] = 0
    first, second = table.animal.unique()[:2]
    assert f"{first} and {second} (day 30)" in warning(preclin.competition(table), "vanished")


def test_a_large_screen_leads_with_its_strongest_effects():
    parts = (preclin.simulate("competition", effect=0.004 * i, seed=i) for i in range(14))
    screen = pd.concat([part.assign(experiment=f"G{i}") for i, part in enumerate(parts)])
    tables = preclin.competition(screen, model="exponential").tables
    assert len(tables["strongest"]) == 12 and len(tables["effects"]) == 14
    assert "G0" not in set(tables["strongest"].Experiment)


def test_a_misfit_names_the_wells_and_the_day():
    table = pd.read_csv(EXAMPLES / "adaptation.csv")
    odd = (table.start == "resistant") & (table.drug == 1) & (table.day == 3)
    table.loc[odd, "count"] *= 2
    result = preclin.adaptation(table, published=True, model_choice=False, **QUICK["adaptation"])
    named = f"most of all in {odd.sum()} wells on day 3 (Resistant cells, on drug: more"
    assert named in warning(result, "poor_fit")


def test_doubling_times_are_those_of_the_rates():
    result = preclin.adaptation(
        EXAMPLES / "adaptation.csv", model_choice=False, **QUICK["adaptation"]
    )
    rates = result.estimates.set_index("quantity").estimate
    on, off = map(float, re.findall(r"every ([\d.]+) days", result.verdict[0].detail))
    assert 2 ** (-1 / on) == approx(2.71828**rates.rate_sensitive_on, rel=0.01)
    assert 2 ** (1 / off) == approx(2.71828**rates.rate_sensitive_off, rel=0.01)
