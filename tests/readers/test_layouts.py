"""One small study, as different laboratories might lay it out."""

import io

import pandas as pd
import pytest

import preclin

VOLUMES = {
    ("Vehicle", "1"): (100, 210, 450),
    ("Vehicle", "2"): (120, 260, 500),
    ("Drug", "3"): (110, 130, 150),
    ("Drug", "4"): (90, 95, 140),
}
STUDY = sorted(
    (*animal, day, volume)
    for animal, volumes in VOLUMES.items()
    for day, volume in zip((0, 7, 14), volumes, strict=True)
)


def long(header, line):
    lines = (line.format(g=g, a=a, d=d, v=v, w=d // 7, h=d * 24, n=d + 3) for g, a, d, v in STUDY)
    return "\n".join([header, *lines]) + "\n"


def wide(header, line):
    return "\n".join([header, *(line.format(*v, g=g, a=a) for (g, a), v in VOLUMES.items())]) + "\n"


NAMED = {
    "weeks": long("Trt,subject,Week,TumVol", "{g},{a},{w},{v}"),
    "hours": long("Arm,Animal No.,Time (h),Tumor Vol. [mm^3]", "{g},{a},{h},{v}"),
    "labelled days": long("Group,Mouse #,Timepoint,TV", "{g},{a},Day {d},{v}"),
    "spaces": long("group animal day volume", "{g}   {a} {d}  {v}"),
    "german": long("Gruppe;Maus;Datum;Tumorvolumen", "{g};{a};{n:02}.03.2025;{v},0"),
    "named months": long("Group,ID,Date,Size", "{g},{a},{n}-Mar-25,{v}"),
    "code and name": long("Group,Treatment,ID,Day,TV", "{g[0]},{g},{a},{d},{v}"),
    "species": long("Species,Group,ID,Day,TV,Date of birth", "Mouse,{g},{a},{d},{v},2024-12-01"),
    "derived beside": long("Group,ID,Day,RTV,TV,TV (% change),log TV", "{g},{a},{d},1,{v},5,2"),
    "model is the mouse": long("model.id,drug,time,volume", "{a},{g},{d},{v}"),
    "unit in cells": long("Group,ID,Day,Volume", "{g},{a},{d} days,{v} mm3"),
    "tumour is the volume": long("Group,ID,Days after treatment start,Tumor", "{g},{a},{d},{v}"),
    "key and value": long("Group,ID,Day,Parameter,Value", "{g},{a},{d},Tumor volume,{v}\n"
                          "{g},{a},{d},Body weight,21\n{g},{a},{d},Temperature,37"),
    "row of units": long("Group,ID,Time,Volume\n,,(days),(mm3)", "{g},{a},{d},{v}"),
    "metadata": long("Study,25-1\nDate,2025-03-03\nMouse,NSG\n\nGroup,ID,Day,TV", "{g},{a},{d},{v}")
    + "\nMeasured by AB\n",
    "summary beside": long("Group,ID,Day,TV,,Group,Day,Mean TV", "{g},{a},{d},{v},,{g},{d},5"),
    "r headers": wide('"","Group","ID","X0","X7","X14"', '"{a}","{g}",{a},{0},{1},{2}'),
    "prefixed": wide("Group,ID,TV_d0,BW_d0,TV_d7,BW_d7,TV_d14,BW_d14", "{g},{a},{0},20,{1},21,{2},22"),
    "wide weeks": wide("Group,ID,Baseline,Week 1,Week 2,Notes", "{g},{a},{0},{1},{2},fine"),
    "wide dates": wide("Group,ID,DOB,3/3/25,3/10/25,3/17/25", "{g},{a},1/2/25,{0},{1},{2}"),
    "title over days": wide(",,Days after treatment,,\nGroup,ID,0,7,14", "{g},{a},{0},{1},{2}"),
    "title over weeks": wide(",,Weeks on treatment,,\nGroup,ID,0,1,2", "{g},{a},{0},{1},{2}"),
    "days above names": wide(",Day,0,7,14\nGroup,Mouse,,,", "{g},{a},{0},{1},{2}"),
    "dates and days": wide(",Date,3/3/25,3/10/25,3/17/25\n,Day,0,7,14\nGroup,Mouse,TV,TV,TV",
                           "{g},{a},{0},{1},{2}"),
    "no headers": wide(",,0,7,14", "{g},{a},{0},{1},{2}"),
    "subheads": wide(",,Day 0,,Day 7,,Day 14,\nGroup,ID,BW,TV,BW,TV,BW,TV",
                     "{g},{a},20,{0},21,{1},22,{2}"),
    "two runs": wide(",,Tumor volume,,,Body weight,,,% change,,\nGroup,ID,0,7,14,0,7,14,0,7,14",
                     "{g},{a},{0},{1},{2},20,21,22,0,5,-9"),
    "row per measure": wide("Group,ID,Measure,D0,D7,D14",
                            "{g},{a},Volume,{0},{1},{2}\n,,Weight,20,21,22"),
    "weights below": wide("Tumour volume\nGroup,ID,0,7,14", "{g},{a},{0},{1},{2}")
    + wide("\nBody weight (g)\nGroup,ID,0,7,14", "{g},{a},20,21,22")
    + wide("\nRelative tumour volume\nGroup,ID,0,7,14", "{g},{a},1,2,3")
    + "\nGroup,0,7,14\nVehicle,110,235,475\nDrug,100,112,145\n",
    "measure and day": wide("Group,ID,TV0,TV7,TV14,Tumor weight day 15", "{g},{a},{0},{1},{2},0.4"),
    "dates without a year": wide("Group,ID,3/28,4/4,4/11", "{g},{a},{0},{1},{2}"),
    "unknown headers": wide("Mid,Diet or drug,0,7,14", "{a},{g},{0},{1},{2}"),
    "chinese": wide("组别,动物编号,第0天,第7天,第14天", "{g},{a},{0},{1},{2}"),
    "two counts of days": long("Group,ID,Days post implant,Treatment day,TV", "{g},{a},{n},{d},{v}"),
    "header repeated": long("Group,ID,Day,TV", "{g},{a},{d},{v}").replace(
        "Drug,4,0", "Group,ID,Day,TV\nDrug,4,0"
    ),
    "totals": wide("Group,ID,0,7,14", "{g},{a},{0},{1},{2}") + "Total,10,420,695,1240\n",
    "unlabelled means": """
Group,Mouse,0,7,14
Vehicle,1,100,210,450
Vehicle,2,120,260,500
,,110,235,475
,,10,25,25
Drug,3,110,130,150
Drug,4,90,95,140
Drug,S.E.M.,10,17,5
Drug,t-test,0.5,0.1,0.01

Averages
Vehicle,,110,235,475
Drug,,100,112,145
""",
    "titles with the measure": """
Tumor volume - Vehicle
Mouse,0,7,14
1,100,210,450
2,120,260,500

Mean
Day,0,7,14
All,110,235,475

Drug
Mouse,0,7,14
3,110,130,150
4,90,95,140
""",
    "title, then sections": """
Vehicle
Day,0,7,14
1,100,210,450
2,120,260,500
SEM

Drug
3,110,130,150
4,90,95,140
""",
    "sections": """
Mouse,0,7,14
Vehicle,,,
1,100,210,450
2,120,260,500
Mean,110,235,475
n,2,2,2
Drug,,,
3,110,130,150
4,90,95,140
Mean ± SEM,100,#DIV/0!,145
""",
    "arm in the corner": """
Vehicle,0,7,14
1,100,210,450
2,120,260,500

Drug,0,7,14
3,110,130,150
4,90,95,140
""",
    "titled blocks": """
Efficacy study
Group: Vehicle
Mouse,D0,D7,D14
1,100,210,450
2,120,260,500
Group: Drug
Mouse,D0,D7,D14
3,110,130,150
4,90,95,140
""",
    "blocks side by side": """
Vehicle,,,,,Drug,,,
Mouse,0,7,14,,Mouse,0,7,14
1,100,210,450,,3,110,130,150
2,120,260,500,,4,90,95,140
""",
    "transposed": """
Group,Vehicle,Vehicle,Drug,Drug
Mouse,1,2,3,4
Day 0,100,120,110,90
Day 7,210,260,130,95
Day 14,450,500,150,140
""",
    "transposed, bare days": """
Group,Vehicle,,Drug,
Mouse,1,2,3,4
0,100,120,110,90
7,210,260,130,95
14,450,500,150,140
""",
    "columns with means": """
,,Vehicle,,,,,Drug,,,
Date,Day,1,2,Mean,SEM,,3,4,Mean,SEM
2025-03-03,0,100,120,110,10,,110,90,100,10
2025-03-10,7,210,260,235,25,,130,95,112,17
2025-03-17,14,450,500,475,25,,150,140,145,5
""",
    "days under their word": wide("Group,ID,Days after the first dose,,\n,,0,7,14",
                                  "{g},{a},{0},{1},{2}"),
    "padded tags": long("Group,ID,Day,TV", "{g},{a},{d},{v}").replace(",1,7,", ",01,7,"),
    "ditto marks": wide("Group,ID,0,7,14", "{g},{a},{0},{1},{2}")
    .replace("Vehicle,2", "〃,2").replace("Drug,4", "〃,4"),
    "ratios under the animals": wide("Group,ID,0,7,14", "{g},{a},{0},{1},{2}")
    + "Drug,T/C (%),91,48,31\nDrug,RTV,1,1.1,1.5\n",
    "rows of labels": """
Mouse,1,2,3,4
Group,Vehicle,Vehicle,Drug,Drug
Sex,F,M,F,M
Day 0,100,120,110,90
Day 7,210,260,130,95
Day 14,450,500,150,140
""",
    "other columns among the animals": """
,Vehicle,,Drug,,,,
Day,1,2,3,4,T/C %,Week,Notes
0,100,120,110,90,91,0,
7,210,260,130,95,48,1,dosed late
14,450,500,150,140,31,2,
""",
    "tables that touch": """
Vehicle,,,Drug,,
Day,1,2,Day,3,4
0,100,120,0,110,90
7,210,260,7,130,95
14,450,500,14,150,140
""",
    "stacked columns": """
Vehicle
Day,1,2
0,100,120
7,210,260
14,450,500

Drug
Day,3,4
0,110,90
7,130,95
14,150,140
""",
    "merged long": """
Group,Mouse,Day,Volume
Vehicle,1,0,100
,,7,210
,,14,450
,2,0,120
,,7,260
,,14,500
Drug,3,0,110
,,7,130
,,14,150
,4,0,90
,,7,95
,,14,140
""",
    "block for each visit": "".join(
        f"Day {day}\nGroup,Mouse,Volume\n"
        + "".join(f"{g},{a},{v}\n" for g, a, d, v in STUDY if d == day) + "\n"
        for day in (0, 7, 14)
    ),
}  # fmt: skip
UNNAMED = {
    "repeated arms": "Day,Vehicle,Vehicle,Drug,Drug",
    "merged arms": "Day,Vehicle,,Drug,",
    "numbered arms": "Days,Vehicle_1,Vehicle_2,Drug_1,Drug_2",
    "arm and mouse": "Time,Vehicle mouse 1,Vehicle mouse 2,Drug mouse 1,Drug mouse 2",
    "blank corner": ",Vehicle,Vehicle,Drug,Drug",
    "prism's subcolumns": ",Vehicle,,Drug,\nX,A:Y1,A:Y2,B:Y1,B:Y2",
}
BY_DAY = "\n0,100,120,110,90\n7,210,260,130,95\n14,450,500,150,140\n"


@pytest.mark.parametrize("layout", NAMED)
def test_a_layout_gives_the_study(layout, typed, rows):
    assert rows(typed(NAMED[layout])) == STUDY


@pytest.mark.parametrize("layout", [name for name in NAMED if name not in ("spaces", "german")])
def test_a_workbook_gives_the_same(layout, workbook, rows):
    assert rows(workbook({"Sheet1": NAMED[layout].replace('"', "")})) == STUDY


@pytest.mark.parametrize("layout", UNNAMED)
def test_animals_without_names_are_numbered(layout, typed, rows):
    path = typed(UNNAMED[layout] + BY_DAY)
    for source in (path, pd.read_csv(path)):
        assert rows(source, "group day volume") == sorted((g, d, v) for g, _, d, v in STUDY)
        assert len(set(rows(source, "group animal"))) == 4


@pytest.mark.parametrize(
    "layout", ["prefixed", "subheads", "two runs", "row per measure", "weights below"]
)
def test_weights_beside_the_volumes(layout, typed, rows):
    expected = sorted((a, d, 20 + d / 7) for _, a, d, _ in STUDY)
    assert rows(typed(NAMED[layout]), "animal day body_weight") == expected
    assert rows(typed(NAMED[layout]), "animal day volume", value="body_weight") == expected


def test_a_sheet_for_each_arm_or_visit(workbook, rows):
    arms = {
        "Vehicle": "Mouse,0,7,14\n1,100,210,450\n2,120,260,500",
        "Drug": "Mouse,0,7,14\n3,110,130,150\n4,90,95,140",
        "Summary": "Group,0,7,14\nVehicle,110,235,475\nDrug,100,112,145",
    }
    assert rows(workbook(arms)) == STUDY
    visits = {
        f"Day {day}": "Group,ID,TV\n"
        + "".join(f"{g},{a},{v}\n" for g, a, d, v in STUDY if d == day)
        for day in (0, 7, 14)
    }
    assert rows(workbook(visits)) == STUDY


def test_arms_from_another_sheet(workbook, rows):
    sheets = {
        "Randomisation": "Mouse,Group,Sex\n1,Vehicle,F\n2,Vehicle,F\n3,Drug,F\n4,Drug,M\n9,Spare,M",
        "Calipers": long("Mouse,Day,Volume", "{a},{d},{v}"),
    }
    assert rows(workbook(sheets)) == STUDY


def test_two_plausible_sheets(workbook, rows, refusal):
    sheets = {"Exp 1": NAMED["weeks"], "Exp 2": NAMED["weeks"].replace("450", "470")}
    assert "sheet='Exp 1'" in refusal(workbook(sheets))
    assert rows(workbook(sheets), sheet="exp 1") == STUDY
    assert rows(workbook(sheets, hidden=["Exp 2"])) == STUDY


def test_data_frames(rows):
    frame = pd.DataFrame(STUDY, columns=["Group", "Mouse", "Day", "Volume"])
    dated = frame.assign(Day=pd.Timestamp("2025-03-03") + pd.to_timedelta(frame.Day, "D"))
    by_animal = frame.pivot(index=["Group", "Mouse"], columns="Day", values="Volume")
    for source in (frame, frame[::-1], frame.convert_dtypes(), dated, by_animal, by_animal.T):
        assert rows(source) == STUDY


def test_calipers_under_each_day(typed, rows):
    text = ",,0,,7,\nGroup,Mouse,L,W,L,W\nVehicle,1,8,5,10,6\nDrug,2,6,4,4,5\n"
    assert rows(typed(text), "animal day volume") == [
        ("1", 0, 100), ("1", 7, 180), ("2", 0, 48), ("2", 7, 40),
    ]  # fmt: skip
    assert "width_above_length" in [note.code for note in preclin.read(typed(text)).notes]
    sphere = rows(typed(text), "volume", volume_formula="sphere")
    assert sphere[-1][0] == pytest.approx(4 / 3 * 3.14159265 * 4**3)


def test_calipers_in_one_cell(typed, rows):
    path = typed("Mouse,D0,D7\n1,8x5,10 × 6\n2,6x4,0\n")
    assert rows(path, "volume") == [(0,), (48,), (100,), (180,)]


@pytest.mark.parametrize(
    "arm", ["SD-208", "Long course", "PD-L1 inhibition", "WT", "Weight-based dose"]
)
def test_an_arm_is_not_a_measurement(arm, typed, rows):
    text = NAMED["titled blocks"].replace("Group: Drug", arm)
    assert set(rows(typed(text), "group")) == {("Vehicle",), (arm,)}


def test_a_mistyped_day_is_not_passed_over(typed, refusal):
    text = wide("Group,ID,Day 0,Dya 7,Day 14", "{g},{a},{0},{1},{2}")
    assert "column D" in refusal(typed(text))


def test_calipers_on_two_sheets(workbook, rows):
    sheets = {"Length": "Mouse,D0,D7\n1,8,10\n2,6,5", "Width": "Mouse,D0,D7\n1,5,6\n2,4,4"}
    assert rows(workbook(sheets), "volume") == [(40,), (48,), (100,), (180,)]


@pytest.mark.parametrize(
    "text",
    [
        "Mouse,Day,Left volume,Right volume,Weight\n1,0,100,110,20\n1,7,200,220,21\n",
        "Mouse,Day,Tumor,Volume\n1,0,left,100\n1,0,right,110\n1,7,left,200\n1,7,right,220\n",
        "Mouse,Day,Left tumor,Right tumor\n1,0,100,110\n1,7,200,220\n",
        ",Day 0,,Day 7,\nMouse,L,R,L,R\n1,100,110,200,220\n",
        "Mouse,Flank,D0,D7\n1,left,100,200\n,right,110,220\n",
    ],
)
def test_two_flanks(text, typed, rows):
    assert rows(typed(text), "animal tumor day volume") == [
        ("1", "left", 0, 100), ("1", "left", 7, 200), ("1", "right", 0, 110), ("1", "right", 7, 220),
    ]  # fmt: skip


@pytest.mark.parametrize(
    "text",
    [
        "Day,Vehicle,Drug A,Drug B\n0,100,110,105\n7,210,130,150\n14,450,150,190\n",
        "Group,0,7,14\nVehicle,110,235,475\nDrug,100,112,145\n",
        "Group,Day,Volume\nVehicle,0,100\nVehicle,7,200\nDrug,0,110\nDrug,7,120\n",
    ],
)
def test_means_are_not_animals(text, typed, refusal):
    assert "animal" in refusal(typed(text))
    assert "animal" in refusal(typed(text), None)


def test_a_forced_layout(rows):
    frame = pd.read_csv(io.StringIO("x,1,2,3\n4,10,20,30\n5,11,21,31\n6,12,22,32\n"))
    assert rows(frame, "animal day volume", layout="animals_in_rows")[1] == ("4", 2, 20)
    assert rows(frame, "animal day volume", layout="animals_in_columns")[1] == ("1", 5, 11)


@pytest.mark.parametrize("between", ["", "Tumour volume", "Study 12\n"])
@pytest.mark.parametrize("corners", [("", "Day"), ("Day", ""), ("", ""), ("Group", "Mouse")])
def test_a_row_between_the_arms_and_the_animals(corners, between, typed, rows):
    text = f"{corners[0]},Vehicle,,Drug,\n{between}\n{corners[1]},1,2,3,4" + BY_DAY
    assert rows(typed(text)) == STUDY


def test_details_above_are_not_arms(typed, rows):
    text = "Model,MC38,Strain,B6\n\n,Vehicle,,Drug,\nDay,1,2,3,4" + BY_DAY
    assert rows(typed(text)) == STUDY


def test_a_pivot_that_pandas_saved(typed, rows):
    frame = pd.DataFrame(STUDY, columns=["group", "animal", "day", "volume"])
    text = frame.pivot(index="day", columns=["group", "animal"], values="volume").to_csv()
    assert rows(typed(text)) == STUDY


def test_calipers_by_letter_and_day(typed, rows, refusal):
    path = typed("Mouse,L0,W0,L7,W7\n1,8,5,10,6\n")
    assert rows(path, "day volume") == [(0, 100), (7, 180)]
    assert "'L1' is not a day" in refusal(typed("Mouse,L1,W1,L2,W2\n1,8,5,10,6\n"))
    assert rows(typed("Mouse,W0,W2\n1,100,180\n"), "day") == [(0,), (14,)]


def test_wt_beside_a_volume_is_the_weight(typed, rows):
    path = typed(NAMED["subheads"].replace("BW", "Wt"))
    assert rows(path, "day body_weight")[-1] == (14, 22)


def test_a_first_reading_without_its_day(typed, refusal, rows):
    line = "{g},{a},{0},{1},{2}"
    assert "'Initial TV' is not a day" in refusal(typed(wide("Group,ID,Initial TV,D7,D14", line)))
    assert rows(typed(wide("Group,ID,Initial TV,D0,D7,D14", "{g},{a},{0},{0},{1},{2}"))) == STUDY


@pytest.mark.parametrize(("header", "doubted"), [("T0,T1,T2", True), ("D0,D1,D2", False)])
def test_times_that_may_number_the_visits(header, doubted, typed):
    notes = preclin.read(typed(wide(f"Group,ID,{header}", "{g},{a},{0},{1},{2}"))).notes
    assert ("times_without_unit" in [note.code for note in notes]) == doubted


def test_months(typed, rows):
    assert rows(typed("ID,Time (months),TV\n1,0,100\n1,12,200\n"), "day") == [(0,), (365.25,)]


def test_each_animal_from_its_own_start_date(typed, rows):
    text = """
ID,Start date,Date,TV
1,2025-03-03,2025-03-03,100
1,2025-03-03,2025-03-10,200
2,2025-03-06,2025-03-06,110
2,2025-03-06,2025-03-10,150
"""
    assert rows(typed(text), "animal day") == [("1", 0), ("1", 7), ("2", 0), ("2", 4)]
