"""Cells as people type them, and the messages for those that cannot be read."""

import pytest

import preclin

HEAD = "group,animal,day,volume\n"
TWO = HEAD + "Vehicle,1,0,100\nVehicle,1,7,{}\nDrug,2,0,110\nDrug,2,7,120\n"


@pytest.mark.parametrize(
    ("cells", "volumes"),
    [
        ("99,5;1234,5", [99.5, 1234.5]),
        ("99,5;1.234", [99.5, 1234]),
        ("99,5;1,234", [1.234, 99.5]),
        ("99.5;1,234", [99.5, 1234]),
        ("99.5;1,234.5", [99.5, 1234.5]),
        ("99,5;1.234,5", [99.5, 1234.5]),
        ("99,5;1\u00a0234,5", [99.5, 1234.5]),
        ("99.5;1'234.5", [99.5, 1234.5]),
        ("99.5;120,5", [99.5, 120.5]),
        ("1,2E+03;.5", [0.5, 1200]),
        ("189.914;631.882", [189.914, 631.882]),
        ("189,914;631,882", [189.914, 631.882]),
        ("12;not palpable", [0, 12]),
    ],
)
def test_numbers(cells, volumes, typed, rows):
    assert rows(typed(f"Mouse;D0;D7\nA;{cells}\n"), "volume") == [(v,) for v in volumes]


def test_a_mark_that_could_be_either(typed, rows, refusal):
    path = typed("Mouse;D0;D7;D14\nA;410;856;1.234\n")
    assert "row 2, column D" in refusal(path) and "decimal='comma'" in refusal(path)
    assert rows(path, "volume", decimal="comma")[-1] == (1234,)
    assert rows(path, "volume", decimal="point")[0] == (1.234,)


def test_day_and_month(typed, rows, refusal):
    path = typed("Mouse,Date,TV\n1,03/04/2025,100\n1,03/05/2025,200\n")
    assert "date_order='dmy'" in refusal(path)
    assert rows(path, "day", date_order="dmy") == [(0,), (30,)]
    assert rows(path, "day", date_order="mdy") == [(0,), (1,)]
    assert rows(typed("Mouse,Date,TV\n1,45700,100\n1,45707,200\n"), "day") == [(0,), (7,)]


def test_dates_in_one_sheet_and_days_in_another(workbook, rows):
    sheets = {
        "TV": "Mouse,Date,Day,TV\n1,2025-03-05,2,100\n1,2025-03-12,9,200",
        "BW": "Mouse,Date,Weight\n1,2025-03-03,20\n1,2025-03-12,21",
    }
    assert rows(workbook(sheets), "day body_weight") == [(0, 20), (9, 21)]


@pytest.mark.parametrize("blank", ["", "NA", "n/a", "-", "#DIV/0!", "#N/A", "ND", ".", "NaN"])
def test_blanks(blank, typed, rows):
    assert len(rows(typed(TWO.format(blank)))) == 3


@pytest.mark.parametrize(
    "word", ["abc", "12O", "1.2.3", "<1000", ">150", "inf", "1e999", "2025-01-02", "5 cm3"]
)
def test_a_word_is_refused_by_its_cell(word, typed, refusal):
    assert f"row 3, column D ('volume'): {word!r} is not a number" in refusal(
        typed(TWO.format(word))
    )


def test_all_problems_at_once(typed, refusal, rows):
    path = typed(
        TWO.format("big") + "Drug,2,7,125\nDrug,3,0,-4\nDrug,3,soon,90\n,4,0,80\nDrug,2,0,110\n"
    )
    lines = refusal(path).splitlines()
    assert lines[0] == "5 problems:"
    for part in ["row 3, column D", "row 5, column D", "row 6, column D", "row 7, column D",
                 "row 8, column C", "row 9, column A"]:  # fmt: skip
        assert any(part in line for line in lines)
    assert rows(path, "animal day", exclude=["1@7", "2@7", "3", "4"]) == [("1", 0), ("2", 0)]


def test_an_unquoted_decimal_comma(typed, refusal):
    assert "row 3 has more cells than the header" in refusal(typed(TWO.format("200,5")))


def test_spellings_of_one_arm(typed, rows):
    text = HEAD + "Vehicle,m1,0,1\nVehicle ,M1,1,2\nVehicle,m1,2,3\n vehicle,m1,3,4\n,m1,4,5\n"
    assert set(rows(typed(text), "group animal")) == {("Vehicle", "m1")}


def test_labels_that_only_look_special(typed, rows):
    text = "Treatment,Mouse,0,7,14\nNone,N,9,20,30\nTreatment,L,10,20,30\nSD-208,R,9,20,30\n"
    assert {row[:2] for row in rows(typed(text))} == {
        ("None", "N"),
        ("Treatment", "L"),
        ("SD-208", "R"),
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding, typed):
    study = preclin.read(typed("Group;ID;Day;TV (mm³)\nContrôle 5 µg;1;0;9,5\n", encoding=encoding))
    assert (study.table.group[0], study.dataset.units["volume"]) == ("Contrôle 5 µg", "mm³")


@pytest.mark.parametrize(("arm", "encoding"), [("溶剂对照组", "gb18030"), ("Контроль", "cp1251")])
def test_other_scripts(arm, encoding, typed, rows):
    lines = "".join(f"{arm},{mouse},{day},120.5\n" for mouse in range(6) for day in (0, 7))
    assert rows(typed(HEAD + lines, encoding=encoding), "group")[0] == (arm,)


def test_a_short_file_is_utf8_if_it_can_be(typed, rows):
    path = typed(
        "Group;ID;Day;TV\nVehicle;0;0;120,5\nVehicle;0;7;120,5\nα-PD1;0;0;120,5\nα-PD1;0;7;120,5\n"
    )
    assert rows(path, "group")[-1] == ("α-PD1",)


def test_two_columns_that_could_be_the_volume(typed, rows, refusal):
    path = typed("ID,Day,Volume,TV,Flux\n1,0,100,105,7\n1,7,200,210,8\n")
    assert "'Volume' (column C) and 'TV' (column D)" in refusal(path)
    assert rows(path, "volume", column="volume=D") == [(105,), (210,)]
    assert rows(path, "volume", column={"volume": "volume"}) == [(100,), (200,)]
    assert preclin.read(path, value="Flux").dataset.measure == "Flux"
    assert "no column named 'area'" in refusal(path, value="area")
    assert "no body weights" in refusal(path, value="body_weight")


def test_unknown_headers_can_be_named(typed, rows):
    path = typed("Title\nwho,when,how big,Model\n1,0,100,a\n1,7,200,b\n")
    with pytest.raises(preclin.InputError) as caught:
        preclin.read(path, "growth")
    assert caught.value.outline.headers == ("who", "when", "how big", "Model")
    column = ["animal=who", "day=when", "volume=how big", "model=none"]
    assert rows(path, "animal day volume", column=column) == [("1", 0, 100), ("1", 7, 200)]
    chosen = preclin.read(path, column=column).dataset.outline.chosen
    assert (chosen["animal"], chosen["model"]) == ("who", "none")


@pytest.mark.parametrize("name", ["D", "H", "T", "L", "W", "V", "D3", "X1", "ID", "Sample"])
def test_a_mouse_is_not_a_header(name, typed, rows):
    mice = ["A", name, "Z"]
    expected = sorted(("Treatment", m, day, 100.5 + day) for day in (0, 7) for m in mice)
    by_day = sorted(expected, key=lambda row: row[2])
    long = "Group,Mouse,Day,TV\n" + "".join(f"{g},{m},{d},{v}\n" for g, m, d, v in by_day)
    wide = "Group,Mouse,0,7\n" + "".join(f"Treatment,{m},100.5,107.5\n" for m in mice)
    assert rows(typed(wide)) == expected
    assert rows(typed(long)) == expected
