"""The files of `cases/reading`, each with the answer that its README gives."""

import numpy as np
import pandas as pd
import pytest

import preclin
from preclin.core.mentions import mentions

CONTROL = [116.8, 180.7, 310.5, 484.1]  # the first of a small file's 6 mice


@pytest.fixture
def case(data):
    return lambda name: data.parent / "cases/reading" / name


def arms(study):
    return study.table.groupby("group").animal.nunique().to_dict()


def note(study, code):
    return next(note.text for note in study.notes if note.code == code)


def warnings(study):
    return [note.code for note in study.notes if note.level == "warning"]


@pytest.mark.parametrize(
    ("name", "control", "treated"),
    [
        ("control_sheet.xlsx", "Saline", "Zorb"),
        ("arm_in_row_label.csv", "Unmodified", "Zorb"),
        ("bracket_days.csv", "Vehicle", "Drug"),
        ("date_after_prefix.csv", "Vehicle", "Drug"),
        ("joined_headers.csv", "Vehicle", "Drug"),
        ("arm_filled_in_later.csv", "Vehicle", "Drug"),
        ("means_between_days.tsv", "Vehicle", "Drug"),
    ],
)
@pytest.mark.parametrize("analysis", [None, "growth"])
def test_the_usual_six_mice(name, control, treated, analysis, case):
    study = preclin.read(case(name), analysis)
    assert arms(study) == {control: 3, treated: 3}
    assert len(study.table) == 24
    assert study.table[["day", "volume"]][:4].to_numpy().T.tolist() == [[0, 4, 8, 12], CONTROL]


@pytest.mark.parametrize("name", ["ratio_block.xlsx", "mean_columns.csv"])
def test_ratios_and_means_are_not_mice(name, case):
    study = preclin.read(case(name))
    assert (study.table.animal.nunique(), len(study.table)) == (3, 12)
    assert "means, errors or ratios" in study.understood["Passed over"]


@pytest.mark.parametrize(
    ("name", "mice"),
    [("flank_in_tag.csv", 8), ("event_log.csv", 6), ("left_right_cells.csv", 6),
     ("three_dimensions.csv", 6)],
)  # fmt: skip
def test_two_tumours_in_each_mouse(name, mice, case):
    table = preclin.read(case(name)).table
    assert len(table.groupby(["group", "animal"])) == mice
    assert len(table.groupby(["group", "animal", "tumor"])) == 2 * mice
    assert table.volume.count() == len(table) == 8 * mice


def test_three_sides_give_an_ellipsoid(case):
    volume = preclin.read(case("three_dimensions.csv")).table.volume[0]
    assert volume == pytest.approx(np.pi / 6 * 7.1 * 5.7 * 4.0)


@pytest.mark.parametrize(
    ("name", "animal", "code"),
    [("use_column.tsv", "102", "unticked"), ("starred.csv", "V2", "struck_out")],
)
def test_a_marked_mouse_is_left_out_and_listed(name, animal, code, case):
    study = preclin.read(case(name))
    assert arms(study) == {"Vehicle": 2, "Drug": 3}
    assert animal not in set(study.table.animal) and f"animal {animal}" in note(study, code)


def test_a_struck_out_day(case):
    study = preclin.read(case("excluded_day.pzfx"))
    assert sorted(set(study.table.day)) == [0, 3, 10, 14, 17, 21]
    assert "day 7" in note(study, "struck_out")


def test_a_second_factor_is_asked_about_and_each_answer_works(case):
    with pytest.raises(preclin.InputError) as caught:
        preclin.read(case("second_factor.csv"))
    answers = mentions(caught.value.message)
    studies = [preclin.read(case("second_factor.csv"), **{a.name: a.values}) for a in answers]
    assert arms(studies[0]) == {"Antibody PBS": 4, "Antibody Strain Q": 4}
    assert arms(studies[-1]) == {"Antibody": 8}


@pytest.mark.parametrize("name", ["sheet_per_gene.xlsx", "genes_under_group.csv"])
def test_two_genes_with_opposite_effects(name, case):
    rows = preclin.competition(case(name)).estimates.query("quantity == 'growth_difference'")
    effects = rows.groupby("subset").estimate.first()
    assert np.sign(
        effects[[s for gene in ("MYC", "PTEN") for s in effects.index if gene in s]]
    ).tolist() == [1, -1]


def test_sheets_name_the_starting_cells(case):
    table = preclin.read(case("sheet_per_cell_line.xlsx"), "adaptation").table
    assert set(table.start) == {"Parental", "Resistant"}
    assert len(table.groupby(["start", "drug"])) == 4


@pytest.mark.parametrize(
    ("name", "models", "subgroups"),
    [("sheet_per_model.xlsx", 12, 0), ("tumour_line.csv", 12, 2), ("blank_second_row.csv", 6, 2)],
)
def test_models_and_subgroups(name, models, subgroups, case):
    dataset = preclin.read(case(name), "trial").dataset
    assert len(set(dataset["model"])) == models
    assert len(set(dataset.text("subgroup")) - {""}) == subgroups


def test_two_kinds_of_radiation(case):
    rows = preclin.delay(case("radiation_type.csv"), control="X-rays").estimates
    slopes = (
        rows.query("quantity == 'dose_slope' and versus == ''").groupby("group").estimate.first()
    )
    np.testing.assert_allclose(sorted(slopes), [2, 3], atol=0.3)


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("formulas_without_values.xlsx", ["row 42, column D", "10 of 70", "never calculated"]),
        ("day_header_slip.xlsx", ["row 3, column F", "'Day 1O'"]),
        ("dose_as_x.pzfx", ["'Dose (mg/kg)'", "not a day"]),
        ("unit_change.csv", ["cm³", "from day 14", "row 6, column D"]),
    ],
)
def test_questions(name, parts, case, refusal):
    assert all(part in refusal(case(name)) for part in parts)


def test_errors_and_hidden_rows_are_named(case):
    errors = note(preclin.read(case("error_cells.xlsx")), "error_cells")
    assert "row 7, column D" in errors and "row 8, column D" in errors
    study = preclin.read(case("hidden_rows.xlsx"))
    assert "rows 2, 3, 4, 5, 6, 7 and 8 are used" in note(study, "hidden_cells")
    assert len(study.table) == 70


def test_data_sets_of_one_title(case):
    assert sorted(arms(preclin.read(case("same_title.pzfx"))).values()) == [5, 5, 5]


@pytest.mark.parametrize("name", ["weights_under_volume_title.xlsx", "title_says_weight.xlsx"])
def test_a_sheets_name_outranks_its_title(name, case):
    table = preclin.read(case(name)).table
    assert (table.animal.nunique(), table.volume.count(), table.body_weight.count()) == (
        32,
        222,
        222,
    )
    assert table.body_weight.max() < 30 < table.volume.median()


def test_a_diameter_is_not_a_volume(case):
    control = preclin.read(case("diameter.csv")).table.query("group == 'Vehicle'")
    rate = np.polyfit(control.day, np.log(control.volume), 1)[0]
    assert np.log(2) / rate == pytest.approx(5.7, abs=0.1)


def test_a_file_for_each_visit(case):
    table = preclin.read(sorted(case("file_per_visit").iterdir())).table
    assert sorted(set(table.animal)) == [str(tag) for tag in range(101, 107)]
    assert table.query("animal == '101'").day.tolist() == [0, 4, 8]


def test_wells_have_no_arms(case):
    assert preclin.read(case("wells.txt")).table.well.nunique() == 6
    for analysis in (None, "growth"):
        assert not {"group", "drug"} & set(preclin.read(case("wells.txt"), analysis).table)


def test_a_survivors_day_is_no_death(case):
    mice = preclin.read(case("survivors_day.csv")).table.groupby("animal").first()
    dead = pd.read_csv(case("survivors_day.csv")).groupby("animal").dead.first()
    assert mice.fate.to_dict() == dead.map({0: "end_of_study", 1: "found_dead"}).to_dict()


def test_cyrillic_names(case):
    assert arms(preclin.read(case("cp1251.csv"))) == {"Vehicle": 5, "Препарат": 5}


def test_coded_observations_are_not_readings(case):
    table = preclin.read(case("observations_sheet.xlsx")).table
    assert (table.animal.nunique(), table.volume.count(), table.body_weight.count()) == (6, 23, 23)
    assert table.volume.sum() == pytest.approx(4673.84)
    assert set(table.query("animal == '1-2'").fate) == {"ulceration"}


def test_a_stray_cell_on_a_hidden_sheet(case):
    assert len(preclin.read(case("stray_cell_on_hidden_sheet.xlsx")).table) == 70


def test_tags_that_repeat_between_figures(case):
    assert arms(preclin.read(case("tags_by_figure.csv"))) == {"Vehicle": 6, "Drug": 6}


def test_an_arm_named_na(case):
    assert arms(preclin.read(case("arm_named_na.csv")))["NA"] == 8


def test_repeated_readings_are_averaged(case):
    table = preclin.read(case("triplicate.csv")).table
    assert (len(table), round(table.volume[0], 1)) == (24, 119.1)


def test_the_exclusion_that_a_warning_suggests_is_accepted(case):
    study = preclin.read(case("reused_tags.csv"))
    (answer,) = mentions(study.dataset.notes[0].text)
    mended = preclin.read(case("reused_tags.csv"), exclude=answer.values)
    assert (len(mended.table), warnings(mended)) == (len(study.table) - 1, [])


def test_each_mouse_from_its_own_injection(case):
    table = preclin.read(case("two_injection_dates.csv"), "competition").table
    assert set(table.groupby("animal").day.min()) == {0}
    assert set(table.day) == {0, 14, 35}


def test_a_slip_in_a_first_reading(case):
    assert "846 on day 0" in note(preclin.read(case("first_reading_slip.csv")), "jump")


def test_three_weeks_of_growth_are_no_slip(case):
    assert warnings(preclin.read(case("two_visits.csv"))) == []


@pytest.mark.parametrize(
    ("name", "mended"),
    [("carried_forward.csv", -0.039), ("zeros_after_death.csv", -0.047)],
)
def test_a_habit_is_not_data(name, mended, case):
    def effect(**options):
        rows = preclin.growth(case(name), **options).estimates
        return rows.query("quantity == 'egait' and versus == 'Vehicle'").estimate.iloc[0]

    assert effect() == pytest.approx(mended, abs=0.002)
    assert effect(as_written=True) > mended + 0.01


def test_twenty_experiments_after_one_question(data, refusal):
    path = data / "public/twenty_experiments.csv"
    assert "pool='microbiome.sample'" in refusal(path) and "problems" not in refusal(path)
    study = preclin.read(path, pool="microbiome.sample")
    table = study.table
    assert (table.animal.nunique(), len(table), table.experiment.nunique()) == (283, 1998, 20)
    assert (table.cage == "").sum() == 126 and study.dataset.days_from == "implantation"


def test_staggered_enrolment(case):
    table = preclin.read(case("../growth/staggered_dates.csv")).table
    days = table.groupby("animal").day
    assert (set(days.min()), set(days.max())) == ({0}, {28})


def test_days_from_implantation(case):
    assert preclin.read(case("../growth/days_from_implant.csv")).dataset.days_from == "implantation"
    assert preclin.read(case("two_visits.csv")).dataset.days_from == ""


@pytest.mark.parametrize("name", ["cures.csv", "zero_at_implant.csv", "synergy_cures.csv"])
def test_cures_stay(name, case):
    path = case(f"../growth/{name}")
    table = preclin.read(path).table
    assert (table.volume == 0).any() and table.equals(preclin.read(path, as_written=True).table)
