"""Things in a file that tell animals apart, that are not what they are called, or that are habits."""

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import preclin

DAYS = (0, 3, 7, 10, 14, 17)


def study(seed=0, mice=4, first_tag=101):
    rng = np.random.default_rng(seed)
    rows = []
    for number in range(2 * mice):
        arm, rate = ("Vehicle", 0.14) if number < mice else ("Drug", 0.08)
        sizes = 120 * np.exp(rng.normal(0, 0.25) + rate * np.array(DAYS) + rng.normal(0, 0.07, 6))
        rows += [
            (arm, first_tag + number, d, round(v, 1)) for d, v in zip(DAYS, sizes, strict=True)
        ]
    return pd.DataFrame(rows, columns=["Group", "Mouse", "Day", "Volume"])


def wide(frame, index=("Group", "Mouse"), values="Volume"):
    return frame.pivot(index=list(index), columns="Day", values=values).to_csv()


def weights(frame):
    return frame.assign(Volume=(20 + frame.Mouse % 4 + frame.Day / 20).round(1))


def mice(source, analysis="growth", by="group", **options):
    return preclin.read(source, analysis, **options).table.groupby(by).animal.nunique().to_dict()


def codes(source, **options):
    return [note.code for note in preclin.read(source, "growth", **options).notes]


ONE, TWO = study(), study(1)
HALF = np.where(ONE.Mouse % 2, "a", "b")


@pytest.mark.parametrize(
    ("header", "levels"),
    [("Diet", ("chow", "high fat")), ("x1", (1, 2)), ("Host", ("NSG", "B6")), ("Dox", ("", "yes"))],
)
def test_an_unknown_factor_is_asked_about(header, levels, refusal):
    frame = ONE.assign(**{header: np.where(HALF == "a", *levels)})
    assert f"column='group=Group+{header}'" in refusal(frame)
    assert list(mice(frame, column=f"group=Group+{header}").values()) == [2] * 4
    assert mice(frame, pool=header) == {"Drug": 4, "Vehicle": 4}
    assert mice(frame, only=f"{header}={levels[1]}") == {"Drug": 2, "Vehicle": 2}


@pytest.mark.parametrize(
    ("header", "levels"),
    [("Sex", ("F", "M")), ("S", ("male", "female")), ("Operator", ("AB", "CD")), ("Room", (1, 2)),
     ("Measured by", ("AB", "CD")), ("Ear mark", ("L", "R")), ("Age (weeks)", (7, 8)),
     ("DOB", ("2025-01-01", "2025-01-08")), ("Arrived", ("2025-01-01", "2025-01-08")),
     ("Response", ("PD", "SD")), ("Notes", ("fine", "scab")), ("Cage", ("A", "B"))],
)  # fmt: skip
def test_other_columns_need_no_question(header, levels):
    frame = ONE.assign(**{header: np.where(HALF == "a", *levels)})
    assert mice(frame) == {"Drug": 4, "Vehicle": 4} and codes(frame) == []


def test_sex_is_reported():
    about = preclin.read(ONE.assign(Sex=np.where(HALF == "a", "F", "M"))).understood
    assert about["Pooled over"] == "Sex ('F' and 'M')"


@pytest.mark.parametrize("header", ["Experiment", "Exp. no.", "Batch", "Run", "Study ID"])
def test_the_same_tag_in_two_experiments_is_two_mice(header):
    frame = pd.concat([ONE.assign(**{header: 1}), TWO.assign(**{header: 2})], ignore_index=True)
    assert mice(frame, by="experiment") == {"1": 8, "2": 8} and mice(frame)["Drug"] == 8
    assert mice(frame, exclude="experiment=2,animal=101")["Vehicle"] == 7


@pytest.mark.parametrize(
    ("names", "role"),
    [(("Exp 1", "Exp 2"), "experiment"), (("Repeat A", "Repeat B"), "experiment"),
     (("HCT116", "A549"), "model"), (("PDX a", "PDX b"), "model"), (("Cage 1", "Cage 2"), "cage")],
)  # fmt: skip
def test_sheets_with_the_same_arms(names, role, workbook):
    path = workbook({names[0]: wide(ONE), names[1]: wide(study(1, first_tag=201))})
    assert mice(path, by=role) == dict.fromkeys(names, 8)


@pytest.mark.parametrize("second", [TWO, study(1, first_tag=201)])
def test_sheets_whose_names_say_nothing(second, workbook, refusal):
    path = workbook({"Spring": wide(ONE), "Autumn": wide(second)})
    assert "column='experiment=sheet'" in refusal(path)
    assert mice(path, by="experiment", column="experiment=sheet") == {"Autumn": 8, "Spring": 8}
    assert len(mice(path, column="group=Group+sheet")) == 4


def test_weights_follow_their_experiment(workbook):
    sheets = {}
    for number, frame in enumerate((ONE, TWO), start=1):
        sheets |= {f"Exp {number} TV": wide(frame), f"Exp {number} BW": wide(weights(frame))}
    table = preclin.read(workbook(sheets)).table
    assert (table.animal.nunique(), table.body_weight.count(), len(table)) == (16, 96, 96)


def test_files_are_not_pooled_unasked(typed, refusal):
    files = [typed(wide(ONE), "jan.csv"), typed(wide(study(1, first_tag=201)), "feb.csv")]
    assert "pool='file'" in refusal(files)
    assert mice(files, pool="file") == {"Drug": 8, "Vehicle": 8}


@pytest.mark.parametrize("index", [("Group", "Mouse"), ("Mouse",)])
def test_sheets_that_go_on_with_the_same_mice(index, workbook):
    early, late = (wide(ONE[own], index) for own in (ONE.Day < 9, ONE.Day > 9))
    table = preclin.read(workbook({"Weeks 1-2": early, "Weeks 3-4": late})).table
    assert table.groupby("animal").size().tolist() == [6] * 8


def test_a_sheet_of_controls_without_a_column_of_arms(workbook):
    treated, controls = ONE[ONE.Group == "Drug"], ONE[ONE.Group != "Drug"]
    path = workbook({"Treated": wide(treated), "Saline": wide(controls, ["Mouse"])})
    assert mice(path) == {"Drug": 4, "Saline": 4}


@pytest.mark.parametrize("header", ["Mouse,first,second,third,fourth,fifth,last", "a,b,c,d,e,f,g"])
def test_a_sheet_that_is_not_understood_is_asked_about(header, workbook, refusal):
    controls = wide(study(1, first_tag=201)[:24], ["Mouse"]).partition("\n")[2]
    path = workbook({"Treated": wide(ONE), "More": f"{header}\n{controls}"})
    assert "holds='More=nothing'" in refusal(path)
    assert mice(path, holds="More=nothing") == {"Drug": 4, "Vehicle": 4}


@pytest.mark.parametrize(
    "name", ["Food intake", "Clinical score", "Dosing", "Temperature", "% change", "Tumour weight"]
)
def test_other_records_are_listed(name, workbook):
    other = wide(ONE.assign(Volume=ONE.Day % 3 + 2))
    found = preclin.read(workbook({name: other, "Sheet2": wide(ONE)}))
    assert sorted(found.table.volume) == sorted(ONE.Volume)
    assert found.understood["Passed over"].startswith(f"{name} (")


def test_ratios_without_a_title(workbook):
    ratios = ONE.assign(Volume=ONE.Volume / ONE.groupby("Mouse").Volume.transform("first"))
    table = preclin.read(workbook({"Sheet1": wide(ONE), "Sheet2": wide(ratios)})).table
    assert sorted(table.volume) == sorted(ONE.Volume)


def test_a_prefix_that_parts_the_arms(refusal):
    frame = ONE.assign(Mouse=np.where(HALF == "a", "WT_", "KO_") + ONE.Mouse.astype(str))
    assert "column='group=Group+prefix'" in refusal(frame)
    assert mice(frame, column="group=Group+prefix")["Drug KO"] == 2


@pytest.mark.parametrize(
    ("analysis", "role", "text"),
    [
        ("adaptation", "start", "Drug,Day,Well,Count,Cell line"),
        ("competition", "gene", "Mouse,Day,Share,Knockout"),
        ("delay", "group", "Mouse,Dose,Time,Particle"),
    ],
)
def test_a_factor_in_the_other_analyses(analysis, role, text, refusal):
    rows = {
        "adaptation": [(n % 2, day, f"W{n}", 9 + day) for n in range(16) for day in (1, 3)],
        "competition": [(n, day, 0.5 - day / 99) for n in range(16) for day in (0, 14)],
        "delay": [(n, n % 2 * 4, 9 + n) for n in range(16)],
    }[analysis]
    frame = pd.DataFrame(rows, columns=text.split(",")[:-1])
    place = np.arange(len(frame)) / len(frame)
    frame[text.split(",")[-1]] = np.where(place < 0.5, "Alpha", "Beta")
    assert set(preclin.read(frame, analysis).table[role]) == {"Alpha", "Beta"}
    frame["Medium"] = np.where(place % 0.5 < 0.25, "rich", "poor")
    assert "pool='Medium'" in refusal(frame, analysis)


def test_weights_by_their_values(workbook, typed, refusal):
    table = preclin.read(workbook({"Sheet1": wide(weights(ONE)), "Sheet2": wide(ONE)})).table
    assert sorted(table.volume) == sorted(ONE.Volume) and table.body_weight.count() == 48
    assert "value='body_weight'" in refusal(typed(wide(weights(ONE))))
    assert "like body weights" in refusal(weights(ONE))
    assert len(preclin.read(weights(ONE), holds="DataFrame=volumes").table) == 48
    swapped = workbook({"Body weight": wide(ONE), "Tumour volume": wide(weights(ONE))})
    assert "like tumour volumes" in refusal(swapped)
    mended = preclin.read(swapped, holds={"Body weight": "volumes", "Tumour volume": "weights"})
    assert sorted(mended.table.volume) == sorted(ONE.Volume)


def test_animals_by_their_curves():
    unknown = ONE.rename(columns={"Mouse": "Tiercode"})
    assert mice(unknown) == {"Drug": 4, "Vehicle": 4}
    assert mice(unknown.assign(ID=range(48))) == {"Drug": 4, "Vehicle": 4}


def test_days_rise(typed, refusal):
    assert "column G: '41' comes before '17'" in refusal(
        typed(wide(ONE).replace(",14,", ",41,", 1))
    )
    moved = ONE.assign(Day="D" + ONE.Day.astype(str))  # D0, D10, D14, D17, D3, D7
    assert sorted(set(preclin.read(typed(wide(moved))).table.day)) == list(DAYS)


def test_weeks_and_days(typed):
    labels = dict(zip(DAYS, ["W1D1", "W1D4", "W2D1", "W2D4", "W3D1", "W3D4"], strict=True))
    frame = ONE.assign(Day=ONE.Day.map(labels))
    for source in (frame, typed(wide(frame))):
        assert sorted(set(preclin.read(source).table.day)) == list(DAYS)


def test_a_size_in_millimetres_is_a_diameter():
    frame = ONE.assign(Volume=(ONE.Volume * 6 / np.pi) ** (1 / 3))
    for header in ("Tumor size (mm)", "Mean diameter", "Tumour diameter, mm"):
        table = preclin.read(frame.rename(columns={"Volume": header})).table
        np.testing.assert_allclose(table.volume, ONE.Volume)


@pytest.mark.parametrize("cell", ["<4", "< 13.5", "<LOD", "BLQ", "too small to measure"])
def test_under_the_limit(cell):
    frame = ONE.astype({"Volume": object})
    frame.loc[24, "Volume"] = cell
    assert preclin.read(frame).table.volume[24] == 0 and "under_the_limit" in codes(frame)


@pytest.mark.parametrize("form", ["{}-{}", "{} {}", "{}{}", "{} ({})"])
@pytest.mark.parametrize("sides", [("L", "R"), ("left", "right")])
def test_flanks_in_tags(form, sides):
    pairs = zip((ONE, TWO), sides, strict=True)
    frame = pd.concat([f.assign(Mouse=[form.format(m, s) for m in f.Mouse]) for f, s in pairs])
    assert mice(frame) == {"Drug": 4, "Vehicle": 4}
    assert mice(frame, column="tumor=none") == {"Drug": 8, "Vehicle": 8}


def test_flanks_on_sheets_or_in_blocks(workbook, typed):
    blocks = typed(f"Left tumour\n{wide(ONE)}\nRight tumour\n{wide(TWO)}")
    for source in (blocks, workbook({"Left flank": wide(ONE), "Right flank": wide(TWO)})):
        table = preclin.read(source).table
        assert (table.animal.nunique(), table.tumor.nunique(), len(table)) == (8, 2, 96)


def test_tags_that_repeat_between_the_sexes(workbook):
    assert mice(workbook({"Males": wide(ONE), "Females": wide(TWO)})) == {"Drug": 8, "Vehicle": 8}


def test_a_factor_without_a_header(typed, refusal):
    frame = ONE.assign(Line=np.where(HALF == "a", "WT", "KO"))
    path = typed(wide(frame, ["Line", "Group", "Mouse"]).removeprefix("Line"))
    assert "column='group=Group+A'" in refusal(path)
    assert mice(path, column="group=Group+A")["Drug KO"] == 2
    by_day = frame.pivot(index="Day", columns=["Group", "Line", "Mouse"], values="Volume")
    lines = by_day.sort_index(axis=1).to_csv().splitlines()
    path = typed("\n".join([lines[0][5:], lines[1][4:], "Day" + lines[2][5:], *lines[4:]]))
    assert "column='group=group+row 2'" in refusal(path)
    assert mice(path, column="group=group+row 2")["Drug KO"] == 2


def test_the_same_numbers_laid_out_for_a_graph(workbook):
    by_day = ONE.pivot(index="Day", columns="Mouse", values="Volume").to_csv()
    found = preclin.read(workbook({"For Prism": by_day, "Data": wide(ONE), "Backup": wide(ONE)}))
    assert len(found.table) == 48 and found.understood["Passed over"].count("a copy of") == 2


def test_repeated_readings_in_columns():
    sides = {"Length 1": 9.9, "Width 1": 5.05, "Length 2": 10.1, "Width 2": 4.95}
    frame = ONE.drop(columns="Volume").assign(
        **{h: by * ONE.Volume / 99 for h, by in sides.items()}
    )
    np.testing.assert_allclose(preclin.read(frame).table.volume, 125 * (ONE.Volume / 99) ** 3)


def test_a_slip_in_one_rows_day():
    assert codes(ONE.assign(Day=ONE.Day.mask(ONE.index == 4, 41))) == ["odd_day"]


def test_ear_marks_are_not_flanks():
    marks = (ONE.Mouse - 101).map(lambda n: f"{n // 4 + 1}{'LRNB'[n % 4]}")
    assert mice(ONE.assign(Mouse=marks)) == {"Drug": 4, "Vehicle": 4}


@pytest.mark.parametrize("header", ["Replicate", "Measurement no.", "Operator"])
def test_repeated_readings(header, refusal):
    close = [ONE.assign(Volume=ONE.Volume * by, **{header: n}) for n, by in enumerate((0.97, 1.03))]
    np.testing.assert_allclose(preclin.read(pd.concat(close)).table.volume, ONE.Volume)
    far = pd.concat([ONE.assign(**{header: 1}), TWO.assign(**{header: 2})])
    assert "average_repeats=True" in refusal(far)
    means = preclin.read(far, average_repeats=True).table.volume
    np.testing.assert_allclose(means, (ONE.Volume + TWO.Volume) / 2)


def test_struck_out_cells_in_a_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "study.xlsx") as book:
        sheet, struck = book.add_worksheet(), book.add_format({"font_strikeout": True})
        for row, line in enumerate([list(ONE), *ONE.to_numpy().tolist()]):
            sheet.write_row(row, 0, line)
        sheet.write(2, 3, ONE.Volume[1], struck)
        sheet.write(9, 1, 102, struck)
    table = preclin.read(tmp_path / "study.xlsx").table
    assert sorted(table.volume) == sorted(ONE.Volume.drop([1, 8]))


def test_rows_marked_for_exclusion():
    frame = ONE.assign(Exclude=np.where(ONE.Mouse == 103, "ulcer", ""))
    assert mice(frame)["Vehicle"] == 3 and mice(frame, column="omit=none")["Vehicle"] == 4


def test_formulas_that_a_program_left_at_zero(tmp_path, refusal):
    with xlsxwriter.Workbook(tmp_path / "study.xlsx") as book:
        sheet = book.add_worksheet()
        for row, line in enumerate([list(ONE), *ONE.to_numpy().tolist()]):
            sheet.write_row(row, 0, line)
        sheet.write_formula(6, 3, "=D6*1.3")
    assert "row 7, column D ('Volume'): 1 of 48" in refusal(tmp_path / "study.xlsx")


def test_a_zero_with_a_weight_of_zero_is_padding():
    gone = (ONE.Mouse == 105) & (ONE.Day > 0)
    frame = ONE.assign(Volume=ONE.Volume.mask(gone, 0), BW=21.5)
    assert len(preclin.read(frame).table) == 48
    assert len(preclin.read(frame.assign(BW=frame.BW.mask(gone, 0))).table) == 43


def test_zeros_after_a_recorded_death(typed):
    frame = ONE.assign(Volume=ONE.Volume.mask((ONE.Mouse == 105) & (ONE.Day > 3), 0))
    frame = frame.assign(Volume=frame.Volume / 4)
    assert codes(frame) == ["sudden_cure"]
    fates = typed("animal,day,fate\n105,5,found dead\n")
    assert preclin.read(frame, fates=fates).table.query("animal == '105'").day.tolist() == [0, 3]


def test_one_mouse_carried_forward():
    copied = (ONE.Mouse == 101) & (ONE.Day > 7)
    frame = ONE.assign(Volume=ONE.Volume.mask(copied, ONE.Volume[2]))
    assert len(preclin.read(frame).table) == 45
    assert len(preclin.read(frame, as_written=True).table) == 48


@pytest.mark.parametrize("seed", range(30))
def test_coarse_calipers_are_no_habit(seed):
    rng = np.random.default_rng(seed)
    frame = study(seed, mice=8)
    frame["Volume"] = frame.Volume.mask(frame.Group == "Drug", 120 * rng.lognormal(0, 0.1, 96))
    length = np.round((2 * frame.Volume) ** (1 / 3) * 1.15)
    frame["Volume"] = length * np.round(length * 0.8) ** 2 / 2
    assert len(preclin.read(frame).table) == 96


def test_one_arm_in_another_unit(refusal):
    frame = ONE.assign(Volume=ONE.Volume.mask(ONE.Group == "Drug", ONE.Volume / 1000))
    assert "thousandfold" in refusal(frame)


@pytest.mark.parametrize("factor", [10, 0.1])
def test_a_slip_on_the_first_day(factor):
    assert codes(ONE.assign(Volume=ONE.Volume.mask(ONE.index == 6, ONE.Volume * factor))) == [
        "jump"
    ]


def dated(frame, late=0):
    dates = pd.Timestamp("2025-03-03") + pd.to_timedelta(frame.Day + late, "D")
    return frame.drop(columns="Day").assign(Date=dates)


@pytest.mark.parametrize("missed", [[101], [105], [102, 107]])
def test_a_missed_first_visit_shifts_nothing(missed):
    frame = ONE[~(ONE.Mouse.isin(missed) & (ONE.Day == 0))]
    assert preclin.read(dated(frame)).table.day.tolist() == frame.Day.tolist()


@pytest.mark.parametrize("late", [2, 7, 30])
@pytest.mark.parametrize("common_end", [False, True])
def test_later_enrolment(late, common_end):
    delay = np.where(HALF == "a", late, 0)
    kept = ONE.Day + delay <= (17 if common_end and late < 9 else 99)
    assert preclin.read(dated(ONE, delay)[kept]).table.day.tolist() == ONE.Day[kept].tolist()


def test_files_named_by_their_days(typed):
    files = [typed(own.drop(columns="Day").to_csv(index=False), f"study12_day{day}.csv")
             for day, own in ONE.groupby("Day")]  # fmt: skip
    assert (
        preclin.read(files)
        .table[["day", "volume"]]
        .equals(ONE[["Day", "Volume"]].astype(float).rename(columns=str.lower))
    )


@pytest.mark.parametrize(("header", "measure"), [("TV", "volume"), ("Tumour weight (g)", "weight")])
def test_mice_that_were_measured_once_need_no_day(header, measure, refusal):
    frame = ONE.rename(columns={"Volume": header})
    found = preclin.read(frame[frame.Day == 17].drop(columns="Day"))
    assert (set(found.table.day), found.dataset.measure) == ({0}, f"tumour {measure}")
    assert "no column for day" in refusal(frame.drop(columns="Day"))


def with_curve(sizes):
    frame = ONE.copy()
    frame.loc[frame.Mouse == 105, "Volume"] = sizes
    return frame


@pytest.mark.parametrize("unit", [1, 1000])
@pytest.mark.parametrize("sizes", [(130, 170, 240, 0, 0, 0), (250, 330, 310, 260, 220, 0)])
def test_a_tumour_of_middling_size_does_not_vanish(sizes, unit):
    frame = with_curve(sizes)
    table = preclin.read(frame.assign(Volume=frame.Volume / unit)).table
    assert len(table) == 48 - sizes.count(0)


@pytest.mark.parametrize(
    "sizes",
    [
        (130, 160, 70, 0, 0, 0),
        (400, 900, 500, 180, 0, 0),
        (0, 30, 90, 0, 0, 0),
        (15, 40, 0, 0, 0, 0),
    ],
)
def test_tumours_that_fade_or_never_take_are_cures(sizes):
    assert len(preclin.read(with_curve(sizes)).table) == 48


def test_a_tumour_may_vanish_in_three_weeks():
    frame = with_curve((130, 0, 0, 0, 0, 0)).query("Day in (0, 17)").replace({"Day": {17: 21}})
    assert len(preclin.read(frame).table) == 16


@pytest.mark.parametrize("name", ["Daily dosing", "SD", "Delta", "Food restriction"])
@pytest.mark.parametrize("same_tags", [False, True])
def test_an_arm_named_like_another_record_is_not_lost(name, same_tags, workbook, refusal):
    frame = ONE.assign(Mouse=ONE.Mouse % 4 + 1) if same_tags else ONE
    arms = {arm: wide(own, ["Mouse"]) for arm, own in frame.groupby("Group")}
    path = workbook({"Vehicle": arms["Vehicle"], name: arms["Drug"]})
    assert f"holds='{name}=volumes'" in refusal(path)
    assert mice(path, holds=f"{name}=volumes") == {"Vehicle": 4, name: 4}


def test_doses_and_ratios_of_the_same_mice_need_no_question(workbook):
    percent = 100 * ONE.Volume / ONE.groupby("Mouse").Volume.transform("first")
    doses = weights(ONE).assign(Volume=lambda frame: frame.Volume * 10)
    frames = {"TV": ONE, "Dosing": doses, "Percent change": ONE.assign(Volume=percent.round(1))}
    path = workbook({name: wide(frame, ["Mouse"]) for name, frame in frames.items()})
    assert preclin.read(path).table.volume.sum() == pytest.approx(ONE.Volume.sum())


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize("heads", [("Media", "EE"), ("Moyenne", "Ecart-type"), ("", " ")])
def test_means_and_errors_are_known_by_their_values(heads, across, typed):
    table = ONE.query("Group == 'Vehicle'").pivot(index="Day", columns="Mouse", values="Volume")
    summaries = dict(zip(heads, (table.mean(axis=1), table.sem(axis=1)), strict=True))
    table = table.assign(**summaries).round(1)
    read = preclin.read(typed((table if across else table.T).to_csv())).table
    assert sorted(read.volume) == sorted(ONE.Volume[:24])


def test_columns_of_animals_without_a_header(typed):
    table = ONE.pivot(index="Day", columns="Mouse", values="Volume")
    assert sorted(preclin.read(typed(table.to_csv(header=False))).table.volume) == sorted(
        ONE.Volume
    )


def test_total_body_irradiation_is_no_total(typed):
    names = ONE.Group.replace("Drug", "Total body RT") + " " + ONE.Mouse.astype(str)
    table = ONE.assign(Mouse=names).pivot(index="Day", columns="Mouse", values="Volume")
    assert mice(typed(table.to_csv())) == {"Vehicle": 4, "Total body RT": 4}


@pytest.mark.parametrize(
    ("header", "yes", "no"),
    [("Included in analysis", "Y", "N"), ("QC", "pass", "fail"), ("Valid", 1, 0)],
)
def test_other_ways_to_untick_a_mouse(header, yes, no):
    assert mice(ONE.assign(**{header: np.where(ONE.Mouse == 103, no, yes)}))["Vehicle"] == 3


@pytest.mark.parametrize("header", ["KRAS status", "p53", "p53 status"])
def test_the_status_of_a_gene_is_no_outcome(header, refusal):
    assert f"{header!r} sorts" in refusal(
        ONE.assign(**{header: np.where(HALF == "a", "wt", "mut")})
    )


def test_an_unknown_column_that_sorts_the_models_is_their_subgroup():
    frames = [study(n, 1).assign(PDX=f"X{n}", BRAF=("wt", "V600E")[n % 2]) for n in range(6)]
    table = preclin.read(pd.concat(frames), "trial").table
    assert table.groupby("subgroup").model.nunique().to_dict() == {"wt": 3, "V600E": 3}
    assert "subgroup" not in preclin.read(pd.concat(frames), "trial", column="subgroup=none").table


def test_a_word_for_mice_that_await_their_arm():
    frame = ONE.assign(Group=ONE.Group.mask(ONE.Day == 0, "unassigned"))
    assert mice(frame) == {"Vehicle": 4, "Drug": 4} and len(preclin.read(frame).table) == 48


def test_a_german_file(typed, rows):
    frame = ONE.set_axis(["Gruppe", "Maus", "Tag", "Volumen"], axis=1)
    frame["Geschlecht"] = np.where(HALF == "a", "m", "w")
    assert rows(frame) == rows(ONE)
    table = frame.pivot(index=["Gruppe", "Maus", "Geschlecht"], columns="Tag", values="Volumen")
    assert rows(typed(table.to_csv())) == rows(ONE)
    sides = pd.concat([ONE.assign(Mouse=ONE.Mouse.astype(str) + side) for side in (" li", " re")])
    assert mice(sides) == {"Vehicle": 4, "Drug": 4}


@pytest.mark.parametrize("label", [lambda d: f"t={d}", lambda d: f"TV {d + 10}-Mar-25"])
def test_more_labels_of_visits(label, typed, rows):
    assert rows(typed(wide(ONE.assign(Day=ONE.Day.map(label))))) == rows(ONE)


def test_an_injected_tumour_is_no_injection(refusal):
    sizes = {"Injected tumor (mm3)": ONE.Volume, "Distant tumor (mm3)": TWO.Volume}
    assert "could each be the volume" in refusal(ONE.drop(columns="Volume").assign(**sizes))


def test_two_mice_carried_forward_by_one_visit():
    copied = ONE.Mouse.isin([101, 102]) & (ONE.Day == 17)
    assert len(preclin.read(ONE.assign(Volume=ONE.Volume.mask(copied).ffill())).table) == 46


@pytest.mark.parametrize("header", ["Ereignis", "Événement"])
def test_an_event_in_another_language_is_not_passed_over(header, request):
    frame = pd.read_csv(request.config.rootpath / "examples/delay.csv")
    assert "event" in preclin.read(frame.rename(columns={"event": header}), "delay").table


def test_cures_in_a_laboratory_that_measures_nothing_under_50():
    frame = with_curve((140, 60, 0, 0, 0, 0))
    frame.loc[frame.Mouse == 106, "Volume"] = (115, 0, 0, 0, 0, 0)
    assert len(preclin.read(frame).table) == 48
