"""The sample layouts and the public files."""

import json

import numpy as np
import pandas as pd
import pytest

import preclin

LAYOUTS = {
    "clean.csv": "body_weight fate",
    "animals_in_columns.xlsx": "",
    "blocks_by_group.xlsx": "",
    "event_log.xlsx": "body_weight",
    "long_dates_length_width.csv": "",
    "long_semicolon_title.csv": "",
    "prism_xy.pzfx": "",
    "study_software_export.xlsx": "body_weight fate",
    "two_header_rows.tsv": "",
    "wide.csv": "",
    "wide_words_in_cells.xlsx": "fate",
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_clean_study(name, data):
    clean = pd.read_csv(data / "layouts/clean.csv", dtype={"animal": str})
    study = preclin.read(data / "layouts" / name)
    found = study.table.sort_values(["group", "animal", "day"])
    clean = clean.sort_values(["group", "animal", "day"])
    for column in ["group", "day", *LAYOUTS[name].split(), *["animal"] * ("prism" not in name)]:
        assert found[column].tolist() == clean[column].tolist()
    # The clean volumes are rounded to one decimal.
    np.testing.assert_allclose(found.volume, clean.volume, atol=0.0501 * ("length" in name), rtol=0)
    assert not [note for note in study.notes if note.level == "warning"]


@pytest.mark.parametrize(
    ("name", "value", "identity"),
    [
        ("public/melanoma_with_zeros.csv", "Volume", "ID"),
        ("public/six_arms_volume.csv", "Volume", "ID"),
        ("public/trial_27_pdx.csv", "TV", "Mouse.ID.2"),
        ("public/untreated_breast.txt", "Observation", "ID"),
        ("public/untreated_lung.txt", "Observation", "ID"),
        ("public/pdxe_curves.txt", "Volume (mm3)", "Model Treatment"),
        ("growth/gdc0084_temo_01.csv", "TUMOR_VOLUME", "animalID"),
        ("growth/palb_temo_01.csv", "TUMOR_VOLUME", "animalID"),
        ("growth/vismodegib.csv", "TUMOR_VOLUME", "animalID"),
        ("growth/case1_vismodegib.csv", "volume", "animal"),
        ("growth/case2_palbociclib.csv", "volume", "animal"),
        ("growth/case3_gdc0084.csv", "volume", "animal"),
    ],
)
def test_long_files_agree_with_pandas(name, value, identity, data):
    raw = pd.read_csv(data / name, sep="\t" if name.endswith(".txt") else ",").dropna(subset=value)
    table = preclin.read(data / name, as_written="six_arms" in name).table.dropna(subset="volume")
    np.testing.assert_allclose(np.sort(table.volume), np.sort(raw[value]), rtol=1e-12)
    animals = table.filter(["model", "group", "animal"]).drop_duplicates()
    assert len(animals) == len(raw[identity.split()].drop_duplicates())


@pytest.mark.parametrize("name", ["combination_CR1197.csv", "combination_SNU-81.csv"])
def test_wide_files_agree_with_pandas(name, data, rows):
    raw = pd.read_csv(data / "public" / name, dtype={"Mouse": str})
    raw = raw.melt(["Treatment", "Mouse"]).dropna().astype({"variable": float})
    assert rows(data / "public" / name) == sorted(raw.itertuples(index=False, name=None))


def test_volumes_and_weights_in_two_files(data, refusal):
    volumes, weights = data / "public/six_arms_volume.csv", data / "public/six_arms_weight.csv"
    assert preclin.read([weights, volumes]).table.iloc[0].tolist() == [
        "Control",
        "mouse_02",
        0,
        238,
        14.96,
    ]
    assert "value='body_weight'" in refusal(weights)
    assert preclin.read(weights, value="body_weight").table.volume[0] == 14.96


def test_a_real_zero_is_a_death_as_the_weights_confirm(data):
    volumes, weights = data / "public/six_arms_volume.csv", data / "public/six_arms_weight.csv"
    assert preclin.read(volumes).table.query("animal == 'mouse_40'").day.max() == 15
    both = preclin.read([volumes, weights])
    assert [note.code for note in both.notes] == ["zeros_after_death"]
    assert both.table.query("animal == 'mouse_40'").day.max() == 15


def test_struck_out_values_stay_out(data, rows):
    whole, struck = (
        rows(data / f"public/prism/x_y_{name}.pzfx") for name in ("rep", "with_strike")
    )
    assert {row[3] for row in set(whole) - set(struck)} == {90, 60, 2}


def test_wells_are_joined_to_their_plate_map(data):
    counts, plate = data / "public/incucyte_counts.txt", data / "public/incucyte_plate_map.tsv"
    dataset = preclin.read(counts, plate_map=plate).dataset
    own = dataset["well"] == "D2, Image 1"
    raw = pd.read_csv(counts, sep="\t", skiprows=7)
    assert dataset["count"][own].tolist() == raw["D2, Image 1"].tolist()
    np.testing.assert_allclose(dataset["day"][own], raw.Elapsed / 24)
    assert set(dataset["drug"][own]) == {"EGF"} and "siRNA" in dataset.others


@pytest.mark.parametrize(
    ("name", "role"),
    [("delay/censored.csv", "time"), ("competition/simulated_readings.csv", "share"),
     ("adaptation/counts.csv", "count"), ("trial/trial_measurements.csv", "volume")],
)  # fmt: skip
def test_the_columns_say_which_experiment_it_is(name, role, data):
    assert role in preclin.read(data / name).dataset


def test_inspect(data, command, rows, tmp_path):
    source = data / "layouts/study_software_export.xlsx"
    status, out, _ = command("inspect", source, "--tidy", "tidy.csv", "--exclude", "101")
    assert status == 0 and "Vehicle (7)" in out and "Excluded on request: animal 101" in out
    columns = "group animal day volume body_weight fate"
    assert rows(tmp_path / "tidy.csv", columns) == rows(source, columns, exclude="101")
    assert command("inspect", source, "--tidy", "tidy.csv")[0] == 2
    about = json.loads(command("inspect", source, "--json", "--analysis", "trial")[1])
    assert (about["rows"], about["chosen"]["animal"]) == (324, "Animal ID")


def test_small_draws_from_padded_studies_need_no_flag(data):
    real = pd.read_csv(data / "public/real_effects.csv").query("study.str.startswith('PDX_P')")
    for seed, (_, study) in enumerate(real.groupby("study")):
        mice = study[["group", "animal"]].drop_duplicates().sample(frac=1, random_state=seed)
        draw = study.merge(mice.groupby("group").head(3)).drop(columns="study")
        table = preclin.read(draw, "growth").table
        curves = table.groupby(["group", "animal"]).volume
        at_largest = (curves.shift() == curves.transform("max")) & (curves.shift() > 150)
        assert not (at_largest & (table.volume == 0) & (curves.transform("last") == 0)).any()
        assert table.volume.sum() > 0.98 * draw.volume.sum()


@pytest.mark.parametrize(
    ("name", "cures"),
    [("PDX_P32", 0), ("PDX_P46", 0), ("PDX_P6", 0), ("PDX_P10", 1), ("GA0075", 3)],
)
def test_only_tumours_that_faded_end_at_zero(name, cures, data):
    frame = pd.read_csv(data / "public/real_effects.csv").query("study == @name")
    table = preclin.read(frame).table
    assert (table.groupby(["group", "animal"]).volume.last() == 0).sum() == cures
