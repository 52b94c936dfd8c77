"""Arms that take more than one cell to tell, and fates that are ticked."""

from collections import Counter

import pytest

import preclin
from preclin.tumours.arms import plain_controls


def table(header, labels):
    lines = (f"{label},{100 + n},{200 + n},{300 + n}" for n, label in enumerate(labels.split("|")))
    return "\n".join([f"{header},D0,D7,D14", *lines]) + "\n"


@pytest.fixture
def arms(typed, rows):
    def sizes(header, labels, **options):
        mice = set(rows(typed(table(header, labels)), "group animal", **options))
        return Counter(arm for arm, _ in mice)

    return sizes


@pytest.mark.parametrize("dose", ["Dose", "Drug dose", "mg/kg"])
@pytest.mark.parametrize("tags", ["1234", "1212"])
def test_doses_part_a_drug(dose, tags, arms):
    labels = "Cis,10,{}|Cis,10,{}|Cis,30,{}|Cis,30,{}".format(*tags)
    assert arms(f"Drug,{dose},Mouse", labels) == {"Cis 10": 2, "Cis 30": 2}


def test_numbered_groups_go_by_their_doses(arms):
    assert arms("Group,Dose,Mouse", "1,0,1|1,0,2|2,30,3|2,30,4") == {"0": 2, "30": 2}


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("G1,1|PBS,2|,3|G2,4|Cis,5|,6", {"G1 PBS": 3, "G2 Cis": 3}),
        ("PBS,1|,2|,3|Cis,4|10 mg/kg,5|,6", {"PBS": 3, "Cis 10 mg/kg": 3}),
        ("PBS,1|,2|Cis,3|Y,4|,5|Z,6|,7", {"PBS": 2, "Cis": 1, "Y": 2, "Z": 2}),
    ],
)
def test_a_name_that_runs_down_its_column(labels, expected, arms):
    assert arms("Group,Mouse", labels) == expected


def test_arms_in_the_animals_names(arms):
    assert arms("Mouse", "Vehicle-1|Vehicle-2|Cis-1|Cis-2") == {"Vehicle": 2, "Cis": 2}


@pytest.mark.parametrize(("factor", "first"), [("Genotype", "WT"), ("Drug 2", "")])
def test_a_second_factor_is_not_pooled_unasked(factor, first, arms, typed, refusal):
    header, labels = f"Treatment,{factor},Mouse", f"Cis,{first},1|Cis,{first},2|Cis,K,3|Cis,K,4"
    assert f"column='group=Treatment+{factor}'" in refusal(typed(table(header, labels)))
    parted = arms(header, labels, column=f"group=Treatment+{factor}")
    assert parted == {f"Cis {first}".strip(): 2, "Cis K": 2}
    assert arms(header, labels, column="group=Treatment") == {"Cis": 4}


def test_a_control_with_its_regimen():
    names = ["G1 Vehicle, 10 µL/g, p.o., QD x 21", "Vehicle + Cis", "PBS Q3D"]
    assert plain_controls(names[1:]) == ["PBS Q3D"]
    assert plain_controls(names[:2]) == names[:1]


@pytest.mark.parametrize(
    ("header", "yes", "no", "fate"),
    [
        ("Dead", "1", "0", "found_dead"),
        ("Death", "yes", "no", "found_dead"),
        ("Mortality", "TRUE", "FALSE", "found_dead"),
        ("Status (1=dead)", "1", "0", "found_dead"),
        ("Euthanised?", "x", "", "sacrificed"),
    ],
)
def test_a_ticked_fate(header, yes, no, fate, typed, rows):
    wide = f"Mouse,D0,D7,D14,{header}\n1,100,110,,{yes}\n2,100,400,900,{no}\n"
    long = (
        f"Mouse,Day,TV,{header}\n1,0,100,{no}\n1,7,110,{yes}\n"
        f"2,0,100,{no}\n2,7,400,{no}\n2,14,900,{no}\n"
    )
    for text in (wide, long):
        assert set(rows(typed(text), "animal fate")) == {("1", fate), ("2", "end_of_study")}


@pytest.mark.parametrize("header", ["Status", "Status (0=dead)"])
def test_a_bare_status_is_not_guessed(header, typed):
    study = preclin.read(typed(f"Mouse,D0,D7,{header}\n1,100,110,1\n2,100,400,0\n"), "growth")
    assert "fate" not in study.table
    assert "column_unused" in [note.code for note in study.notes]
