"""What a file's words mean, which kind is the reference, and what is asked or flagged."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import preclin
from preclin.analyses.delay.prepare.slips import find_slips
from preclin.core.errors import InputError


@pytest.fixture(scope="module")
def table():
    return preclin.simulate("delay", animals=8, dose_error=8, seed=3)


@pytest.fixture
def cases(data):
    return data.parent / "cases"


def delay(table, **options):
    return preclin.delay(table, draws=100, **options)


def factor(result):
    rows = result.estimates.query("quantity == 'dose_modifying_factor' and method == 'constant_cv'")
    return rows.estimate.item()


def slips(result):
    return [note.text for note in result.notes if note.code == "possible_slip"]


@pytest.mark.parametrize(
    ("other", "reference"),
    [
        ("Protons", "X-rays"),
        ("Carbon ions", "6 MV photons"),
        ("Laser electrons", "Linac electrons"),
        ("Neutrons", "Co-60"),
        ("Protons", "137Cs"),
        ("FLASH", "CONV"),
        ("FLASH photons", "Photons"),
        ("RT + olaparib", "RT alone"),
        ("Drug + RT", "Vehicle + RT"),
    ],
)
def test_the_conventional_kind_is_the_reference_in_any_order(table, other, reference):
    named = table.replace({"Linac": reference, "Laser": other})
    for rows in (named, named[::-1]):
        assert delay(rows).verdict[0].subject == f"{other} against {reference}"


@pytest.mark.parametrize("names", [("Protons", "Carbon"), ("X-rays", "Gamma rays"), ("A", "B")])
def test_a_reference_that_no_name_shows_is_asked_for(table, names):
    named = table.replace(dict(zip(("Linac", "Laser"), names, strict=True)))
    with pytest.raises(InputError, match=f"{names[0]!r} and {names[1]!r}.*control="):
        delay(named)
    assert factor(delay(named, control=names[0])) == approx(factor(delay(table)))


def test_an_untreated_group_is_no_reference(cases):
    path = cases / "others/delay_untreated_group.csv"
    assert delay(path).verdict[0].subject == "Protons against X-rays"
    with pytest.raises(InputError, match="must be a kind of treatment"):
        delay(path, control="Control")


def test_outcomes_in_words(cases):
    result = delay(cases / "reading/outcome_in_words.csv")
    assert factor(result) == approx(1.48, abs=0.01) and "Cured" not in result.tables["animals"]


@pytest.mark.parametrize(
    ("header", "reached", "censored"),
    [
        ("Result", "Recurred", "no recurrence"),
        ("Tumour status", "regrown", "did not regrow"),
        ("event", "relapse", "found dead"),
        ("fate", "Reached endpoint", "died before endpoint was reached"),
        ("Regrew", "yes", "no"),
    ],
)
def test_other_words_for_regrowth(header, reached, censored):
    table = preclin.simulate("delay", animals=8, censoring=0.3)
    worded = table.drop(columns="event").assign(
        **{header: np.where(table.event, reached, censored)}
    )
    assert factor(delay(worded)) == approx(factor(delay(table)))


def test_a_death_beside_alive_is_asked_about(table):
    with pytest.raises(InputError, match="'dead'"):
        delay(table.assign(event=np.where(table.dose > 5, "alive", "dead")))


def test_a_table_of_times_shows_its_fates_and_believes_its_cures(table):
    fates = table.animal.map({"M001": "Humane endpoint (tumor volume)", "M048": "cured"})
    sheet = delay(table.assign(fate=fates, event=(fates != "cured") * 1)).tables["animals"]
    assert sheet.Ending[0] == "Removed for size" and sheet.Animal[sheet.Cured].tolist() == ["M048"]


def test_a_mouse_with_two_doses_is_asked_about(cases, table):
    with pytest.raises(InputError, match="R21 is listed twice"):
        delay(cases / "reading/mouse_listed_twice.csv")
    bare = table.drop(columns="prescribed_dose")
    with pytest.raises(InputError, match="M048 is listed twice"):
        delay(pd.concat([bare, bare.tail(1).assign(dose=3.3)]))
    numbered_by_cage = table.assign(animal=np.arange(len(table)) % 8)
    assert factor(delay(numbered_by_cage)) == approx(factor(delay(table)))


def test_simulated_files_are_seldom_taken_to_hold_a_slip():
    flagged = 0
    for seed in range(300):
        table = preclin.simulate("delay", seed=seed)
        animals = SimpleNamespace(**{name: table[name].to_numpy() for name in ("dose", "time")})
        animals.prescribed, animals.mice = table.prescribed_dose.to_numpy(), None
        animals.event = table.event.to_numpy() == 1
        flagged += bool(find_slips(animals, table.group.to_numpy()))
    assert flagged <= 6


def test_a_slip_that_decides_the_verdict_leads_it(cases):
    result = delay(cases / "reading/delay_slip.csv")
    (text,) = slips(result)
    assert "M111 has a time of 254" in text
    assert (result.verdict[0].subject, result.verdict[0].tone) == ("M111", "doubt")


@pytest.mark.parametrize(
    ("column", "by"), [("time", 10), ("time", 0.1), ("dose", 10), ("dose", 0.1)]
)
def test_slips_of_times_and_doses_are_flagged(table, column, by):
    assert not slips(delay(table))
    names, flagged = table.animal.tail(8), []
    for name in names:
        slipped = table.assign(**{column: table[column] * np.where(table.animal == name, by, 1)})
        flagged += [text.split()[1] for text in slips(delay(slipped))]
    # A tenth of the longest time in a group, or ten times the shortest, can pass for a real one.
    assert set(flagged) <= set(names) and len(flagged) >= (6 if column == "time" else 8)


@pytest.mark.parametrize(
    "options",
    [{"fold": 4}, {"start_day": 3}, {"tolerance": 20}, {"least_gap": 1}, {"dose_unit": "cGy"}],
)
def test_an_option_that_would_change_nothing_is_refused(table, options):
    spread = table.query("group == 'Laser'").drop(columns="prescribed_dose")
    with pytest.raises(InputError, match=f"{next(iter(options))}="):
        delay(spread.rename(columns={"dose": "dose (Gy)"}), **options)


def test_one_of_a_treatments_doses_is_no_reference(table):
    one = table.query("group == 'Linac'")
    one = one.assign(group=one.dose.map({0: "Vehicle", 3: "Low dose", 6: "High dose"}))
    assert delay(one, control="Vehicle").verdict[0].headline == "Delayed growth."
    with pytest.raises(InputError, match="does not apply"):
        delay(one, control="Low dose")
