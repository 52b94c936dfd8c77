"""The files: what they hide, that they are read again, and that they are not replaced."""

import json
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import preclin
from preclin.report.workbook import table_file

CASE = Path(__file__).with_name("before_allocation.csv")
ARMS = ["Vehicle", "Zorbinib", "Quellomab"]
MICE = pd.read_csv(CASE)[:30]
FILES = {
    "volumes": MICE,
    "calipers": MICE.drop(columns="TV").assign(L=MICE.TV ** (1 / 3) * 2, W=MICE.TV ** (1 / 3)),
    "flanks": pd.concat([MICE.assign(Flank=side) for side in ("left", "right")]),
    "tags by cage": MICE.assign(Mouse=[1, 2, 3, 4, 5] * 6, Sex=["F"] * 15 + ["M"] * 15),
}


def filled_in(sheet, groups, until):
    """As a technician would: only Zorbinib works, and one mouse dies."""
    rng, sheet = np.random.default_rng(0), sheet.astype({"fate": object})
    rate = np.where(sheet.animal.map(groups) == "Zorbinib", 0.01, 0.07)
    growth = np.exp(rate * sheet.day + rng.normal(0, 0.1, len(sheet)))
    dead = sheet.animal == sheet.animal[0]
    due = (sheet.day > 0) & (sheet.day <= until) & ~(dead & (sheet.day >= 10))
    for name, power in {"volume": 1, "length": 1 / 3, "width": 1 / 3, "body_weight": 0}.items():
        if name in sheet:
            first = np.resize(sheet[name][sheet.day == 0], len(sheet))
            sheet.loc[due, name] = (first * growth**power).round(2)
    sheet.loc[dead & (sheet.day == 10), "fate"] = "found dead"
    return sheet


@pytest.mark.parametrize(
    ("kind", "until"), [("volumes", 28), ("volumes", 14), *((kind, 14) for kind in list(FILES)[1:])]
)
def test_the_sheet_is_read_once_filled_in_and_the_key_unblinds_it(kind, until, tmp_path):
    result = preclin.allocate(FILES[kind], arms=ARMS, per_arm=8, seed=3)
    (tmp_path / "key.xlsx").write_bytes(table_file(result.record.tables[-1], ".xlsx"))
    groups = result.tables["allocation"].set_index("animal").group
    for name in ("measurements", "blinded_measurements"):
        sheet = result.tables[name].replace("", None)
        filled_in(sheet, groups, until).to_excel(tmp_path / f"{name}.xlsx", index=False)
    blind = [tmp_path / "blinded_measurements.xlsx", tmp_path / "key.xlsx"]
    plain, unblinded = preclin.growth(tmp_path / "measurements.xlsx"), preclin.growth(blind)
    assert plain.estimates.equals(unblinded.estimates)
    assert next(f.tone for f in plain.verdict if f.subject == "Zorbinib") == "benefit"
    for files in (tmp_path / "measurements.xlsx", blind[0]):
        watched = preclin.monitor(files, size_limit=5000, weight_loss=20).tables["animals"]
        assert sorted(watched.animal) == sorted(groups.index) and not any(watched.alert)
    read = preclin.read(blind)
    assert not [note for note in read.notes if note.level == "warning"]
    table = read.table
    assert (table.group == table.animal.map(groups)).all() and table.day.max() == until
    at_start = table[table.day == 0].groupby("animal").volume.mean()
    assert np.allclose(at_start[groups.index], result.tables["allocation"].volume)
    assert set(table.animal[table.fate == "found_dead"]) == {groups.index[0]}


@pytest.mark.parametrize("whole_cages", [False, True])
def test_the_blinded_files_give_nothing_away(whole_cages, tmp_path):
    options = {"arms": ARMS, "per_arm": (20, 10, 10), "whole_cages": whole_cages}
    results = [preclin.allocate(CASE, **options, seed=10**8 + n) for n in range(2)]
    results[0].save(tmp_path)
    for name in ("blinded_list", "blinded_measurements"):
        with zipfile.ZipFile(tmp_path / f"{name}.xlsx") as book:
            text = "".join(book.read(part).decode() for part in book.namelist())
        assert not any(secret in text for secret in (*ARMS, str(10**8)))
    assert "key" not in openpyxl.load_workbook(tmp_path / "results.xlsx").sheetnames
    one, other = (result.tables for result in results)
    assert one["blinded_measurements"].equals(other["blinded_measurements"])
    assert one["blinded_list"].animal.is_monotonic_increasing
    assert one["blinded_list"].code.value_counts().tolist() == [10] * 4
    assert set(one["key"].code) != set(other["key"].code)
    assert (one["key"].groupby("code").group.nunique() == 1).all()
    assert one["key"].group.equals(one["allocation"].group)
    assert one["key"].drop(columns="group").equals(one["blinded_list"])
    if whole_cages:
        assert (one["key"].groupby("cage").code.nunique() == 1).all()
    assert not any(
        f">{code}<" in (tmp_path / "report.html").read_text("utf-8") for code in one["key"].code
    )


def test_a_new_draw_never_replaces_one_that_may_be_in_use(command, tmp_path):
    line = "allocate", CASE, "--arms", *ARMS, "--out", tmp_path / "out"
    status, printed, _ = command(*line)
    held = (tmp_path / "out/allocation.csv").read_bytes()
    seed = json.loads((tmp_path / "out/result.json").read_bytes())["provenance"]["seed"]
    assert status == 0 and f"--seed {seed}." in printed
    status, printed, message = command(*line)
    assert (status, printed) == (2, "") and str(seed) in message
    with pytest.raises(preclin.InputError, match="may be in use"):
        preclin.allocate(CASE, arms=ARMS).save(tmp_path / "out")
    assert command(*line[:2], *line[-2:], "--settings", tmp_path / "out/settings.toml")[0] == 0
    assert (tmp_path / "out/allocation.csv").read_bytes() == held
