"""Who is who, what became of them, and which readings look wrong."""

import pytest

import preclin
from preclin.core.mentions import in_python, worded
from preclin.tumours.arms import plain_controls

WIDE = """Group,Mouse,0,7,14,21
Vehicle,1,100,700,1600,{}
Vehicle,2,110,400,900,1500
Drug,3,90,120,{},{}
"""


def fates(source, **options):
    table = preclin.read(source, **options).table
    return dict(zip(table.animal, table.fate, strict=True))


def codes(source, **options):
    return [note.code for note in preclin.read(source, **options).notes]


@pytest.mark.parametrize(
    ("word", "fate"),
    [("FD", "found_dead"), ("†", "found_dead"), ("sac", "sacrificed"), ("Euthanized", "sacrificed"),
     ("sac (ulcerated)", "ulceration"), ("20% BW loss", "weight loss"),
     ("gavage error", "gavage error")],
)  # fmt: skip
def test_words_become_fates(word, fate, typed):
    path = typed(WIDE.format("sac", word, ""))
    assert fates(path) == {"1": "tumor_burden", "2": "end_of_study", "3": fate}


def test_a_reading_with_its_fate(typed, rows):
    path = typed(WIDE.format("", "130 (ulcerated)", ""))
    assert fates(path) == {"1": "", "2": "end_of_study", "3": "ulceration"}
    assert ("Drug", "3", 14, 130) in rows(path)


def test_a_death_before_a_reading(typed, refusal):
    assert "row 4, column E: animal 3 (Drug) left the study on day 14" in refusal(
        typed(WIDE.format("", "FD", 150))
    )
    assert "word_before_reading" in codes(typed(WIDE.format("", "ulcer", 150)))


def test_a_status_or_a_comment(typed):
    for header, usual in (("Status", "alive"), ("Comments", "not dead"), ("Notes", "")):
        text = (
            f"ID,Day,TV,{header}\n1,0,90,{usual}\n1,5,,Found dead\n2,0,80,{usual}\n2,7,99,{usual}\n"
        )
        assert fates(typed(text)) == {"1": "found_dead", "2": "end_of_study"}
        assert preclin.read(typed(text)).table.fate_day[0] == 5


def test_a_table_of_fates(typed, refusal, rows):
    path = typed(WIDE.format("", "", ""))
    good = typed("animal,day,fate\n1,14,tumor_burden\n3,9,found_dead\n", "fates.csv")
    expected = {("1", "tumor_burden", 14), ("3", "found_dead", 9)}
    assert set(rows(path, "animal fate fate_day", fates=good)) == expected
    assert set(rows([path, good], "animal fate fate_day")) == expected
    bad = refusal(path, fates=typed("animal,day,fate\n1,7,found_dead\n8,9,found_dead\n", "bad.csv"))
    assert "no readings of an animal 8" in bad and "measured on day 14" in bad


def test_a_fate_that_is_not_understood_is_asked_about(typed, refusal):
    path = typed("ID,D0,D7,D14,Fate\n1,90,99,,B\n2,80,99,120,end of study\n")
    message = refusal(path)
    assert "row 2, column E" in message and "fate_meaning='B=found dead'" in message
    assert fates(path, fate_meaning="b=found dead") == {"1": "found_dead", "2": "end_of_study"}
    assert "write one of" in refusal(path, fate_meaning="B=blue")
    in_a_cell = typed(WIDE.format(2000, "B", ""))
    assert fates(in_a_cell, fate_meaning="B=poor condition")["3"] == "poor condition"


@pytest.mark.parametrize(
    "reason",
    [
        "bitten by cage mate",
        "tissue collection",
        "hind limb paralysis",
        "cannibalised",
        "dosing error",
    ],
)
def test_ordinary_reasons_need_no_question(reason, typed):
    assert fates(typed(f"ID,D0,D7,D14,Fate\n1,90,99,,{reason}\n2,80,99,120,\n"))["1"] == reason


@pytest.mark.parametrize(
    "word", ["error", "lost", "Volume", "weight", "ok", "max", "sample", "tumour"]
)
def test_a_stray_word_among_readings_is_no_fate(word, typed, refusal):
    assert f"{word!r} is not a number" in refusal(typed(WIDE.format(2000, 130, word)))


def test_tags_used_again(typed, rows, refusal):
    path = typed("Group,Tag,0,7\nVehicle,1,100,200\nDrug,1,90,95\n")
    assert len(set(rows(path, "group animal"))) == 2
    assert "fits 2 animals" in refusal(path, exclude="1")
    assert set(rows(path, "group", exclude="group=drug,animal=1")) == {("Vehicle",)}
    assert "several animals" in refusal(path, fates=typed("animal,day,fate\n1,7,FD\n", "fates.csv"))
    caged = typed("Group,Cage,Tag,0,7\nVehicle,A,1,100,200\nVehicle,B,1,90,95\n")
    assert set(rows(caged, "animal")) == {("A-1",), ("B-1",)}


@pytest.mark.parametrize("header", ["Model", "Tumor", "patient"])
def test_one_mouse_for_each_model_and_arm(header, typed, rows):
    lines = [
        f"{m},{g},{d},{100 + d}\n"
        for m in ("HCI-1", "HCI-2")
        for g in ("PBS", "Drug")
        for d in (0, 7)
    ]
    path = typed(f"{header},drug,Day,TV\n" + "".join(lines))
    assert len(set(rows(path, "model group animal"))) == 4
    assert set(rows(path, "model", only="model=hci-2")) == {("HCI-2",)}


def test_doses_of_one_drug_are_arms(typed, rows):
    lines = [f"Drug,{dose},{dose}{mouse},100,200\n" for dose in (10, 30) for mouse in "ab"]
    assert set(rows(typed("Treatment,Dose,ID,D0,D7\n" + "".join(lines)), "group")) == {
        ("Drug 10",),
        ("Drug 30",),
    }


def test_crossed_columns_of_arms(typed, rows, refusal):
    lines = [f"{a},{b},{a}{b},100,200\n" for a in ("WT", "KO") for b in ("PBS", "Drug")]
    path = typed("Group,Treatment,ID,D0,D7\n" + "".join(lines))
    assert "could each be the arm" in refusal(path)
    assert len(set(rows(path, "group", column="group=Group+Treatment"))) == 4


@pytest.mark.parametrize(
    ("cells", "code"),
    [((2000, 1250, 140), "jump"), ((2000, 13, 140), "jump")],
)
def test_doubts_are_named_and_kept(cells, code, typed, rows):
    path = typed(WIDE.format(*cells))
    assert codes(path) == [code]
    assert len(rows(path)) == 12


def test_a_cure_is_no_doubt(typed):
    assert codes(typed(WIDE.format(2000, 30, 0))) == []


def test_a_placeholder_baseline(typed):
    path = typed("Mouse,0,10,14\n" + "".join(f"{m},0,{90 + m},{150 + m}\n" for m in range(1, 6)))
    assert "start_day=10" in worded(preclin.read(path).notes[0].text, in_python)
    assert codes(path, start_day=10) == []
    assert preclin.read(path, start_day=10).table.day.min() == 0


def test_a_mistyped_arm(typed):
    assert codes(typed("Group,ID,Day,TV\nVehicle,1,0,90\nVehcle,1,7,150\nVehicle,1,14,300\n")) == [
        "changed_arm"
    ]


@pytest.mark.parametrize(
    "control",
    ["Control", "CTRL", "veh", "Untreated", "PBS", "dose_0.0", "0 mg/kg", "G1 Vehicle (0.5% MC)"],
)
def test_controls(control):
    assert plain_controls([control, "Drug 10 mg/kg", "Vehicle + Drug"]) == [control]


def test_an_animal_without_readings_among_others(typed, rows):
    text = (
        "ID,Day,TV,Status,Note\n"
        + "".join(f"{m},0,,FD,\n" for m in range(1, 40))
        + "50,0,90,,a\n50,7,99,,\n"
    )
    assert rows(typed(text), "animal day") == [("50", 0), ("50", 7)]


def test_the_day_of_death_is_not_the_day(typed, rows):
    path = typed("ID,Day of death,studyday,tumorvolume,Fate\n1,9,0,90,FD\n1,9,7,120,FD\n")
    assert rows(path, "day fate_day") == [(0, 9), (7, 9)]


def test_animals_described_in_a_second_file(typed, rows):
    about = typed(
        "Mouse ID,Drug Regimen,Sex,Weight (g)\nd133,Placebo,F,21\nw150,Drug,M,22\n", "mice.csv"
    )
    path = typed(
        "Mouse ID,Timepoint,Tumor Volume (mm3)\nd133,0,45\nw150,0,46\nd133,5,48\nw150,5,41\n"
    )
    assert set(rows([about, path], "group animal")) == {("Placebo", "d133"), ("Drug", "w150")}
