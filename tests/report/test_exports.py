"""The files that go to other programs: Prism's and the workbook."""

import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest

import preclin
from preclin.core.result import Table
from preclin.presentation.sections import Interval, of_rows
from preclin.report.cells import shown_columns
from preclin.report.prism import to_pzfx
from preclin.report.stored import plain
from preclin.report.workbook import to_workbook


def study(**scenario):
    table = preclin.simulate("growth", **{"arms": 3, "animals": 4, "visits": 5, **scenario})
    return table.drop(columns="fate")


def flanks(*names):
    table = study()
    tumours = [
        table.assign(tumor=name, volume=table.volume * (1 + i / 7)) for i, name in enumerate(names)
    ]
    return pd.concat(tumours).query(f"animal != 'M03' or tumor == '{names[0]}'")


def odd():
    names = {"Drug 30 mg/kg": 'α<β> & "γ" 薬', "M01": "#1 <R>", "M06": "007", "M07": "a&b"}
    return (
        study()
        .replace(names)
        .query("animal not in ('M05', 'M12') and (day != 7 or animal != 'M02')")
    )


def own_days(animals):
    table = study(arms=2, animals=animals)
    table["day"] += np.where(table.day > 0, pd.factorize(table.animal)[0] / animals / 4, 0)
    return table


def pzfx(result):
    return to_pzfx(next(table for table in result.record.tables if table.file == "pzfx"))


@pytest.mark.parametrize(
    "make",
    [
        odd,
        lambda: flanks("left", "right"),
        lambda: flanks("a", "b", "c"),
        lambda: study(cures=0.4).assign(day=lambda t: t.day / 3),
        lambda: study().assign(
            animal=lambda t: t.groupby("group").animal.rank("dense").astype(int)
        )[5:],
        lambda: study().query("day == 14"),
        lambda: own_days(100),
    ],
)
def test_the_prism_file_reads_back_to_the_same_readings(make, tmp_path):
    read = preclin.read(make())
    (tmp_path / "volumes.pzfx").write_bytes(pzfx(preclin.growth(read)))
    key = [name for name in ("group", "animal", "tumor", "day") if name in read.table]
    tables = read.table, preclin.read(tmp_path / "volumes.pzfx").table
    expected, found = (t[[*key, "volume"]].sort_values(key, ignore_index=True) for t in tables)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-14)


def test_the_prism_file_is_laid_out_as_prisms_own(data):
    sample = ElementTree.parse(data / "public/prism/x_y_rep.pzfx").getroot()
    ours = ElementTree.fromstring(pzfx(preclin.growth(odd())))
    assert (ours.tag, ours.attrib) == (sample.tag, sample.attrib)
    assert [part.tag for part in ours] == [part.tag for part in sample if part.tag != "Template"]
    assert ours.find("Table").attrib == sample.find("Table").attrib | {"Replicates": "4"}
    for column in ("Table/XColumn", "Table/YColumn"):
        assert ours.find(column).keys() and {*ours.find(column).keys()} == {
            *sample.find(column).keys()
        }
    assert [len(cells) for cells in ours.iterfind("Table/YColumn/Subcolumn")] == [5] * 12


def test_what_is_stored_grows_with_the_readings():
    result = preclin.growth(table := own_days(100))
    assert len(pzfx(result)) < 130 * len(table)
    stored = json.loads(result.to_json())["tables"]
    cells = {t["key"]: len(t["rows"]) * len(t["columns"]) for t in stored}
    assert [cells[key] for key in ("volumes", "prism_readings", "prism_relative")] == [
        4 * len(table)
    ] * 3


def test_an_interval_with_no_ends_is_not_shown_as_none():
    cells = Interval(2.0, -np.inf, np.inf), Interval(3.0), Interval(4.0, 1.0, np.inf)
    table = of_rows("rates", "", ["Rate"], [[cell] for cell in cells])
    stored = Table(**json.loads(json.dumps(plain(table))))
    assert shown_columns(stored, 9)[0].cells == ["2 (unbounded)", "3", "4 (1 or more)"]


def test_libreoffice_opens_the_workbook_and_finds_numbers(require, tmp_path):
    require(program := shutil.which("soffice"), "LibreOffice is not on the PATH")
    result = preclin.growth(odd(), names={"Vehicle": "=1+1"}, window=(0, 21), limit=12.5)
    (tmp_path / "ours.xlsx").write_bytes(to_workbook(result.record))
    line = [program, f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    line += ["--convert-to", "xlsx", "--outdir", tmp_path / "saved", tmp_path / "ours.xlsx"]
    subprocess.run(line, check=True, capture_output=True, timeout=180)

    book = openpyxl.load_workbook(tmp_path / "saved/ours.xlsx")
    assert set(book.sheetnames) > set(result.tables)
    rows = list(book["estimates"].values)
    found = pd.DataFrame(rows[1:], columns=rows[0])
    np.testing.assert_allclose(found.estimate.astype(float), result.estimates.estimate, rtol=1e-13)
    about = {row[0]: row[1:3] for row in book["about"].values}
    assert (about["window"], about["limit"][0], about["seed"][0]) == ((0, 21), 12.5, 1)
    cells = [cell for sheet in book for row in sheet.iter_rows(min_row=2) for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=1+1"} == {"s"}
    texts = {cell.value for cell in cells if cell.data_type == "s"}
    numeric = re.compile(r"[-−<]?[\d.]+%?( \(.* to .*\)| (to|of) [\d.]+)?")
    assert set(filter(numeric.fullmatch, texts)) == {"007", preclin.__version__}
