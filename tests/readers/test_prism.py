"""Prism's current files, which are zip archives."""

import io
import json
import zipfile

import pytest

import preclin
from preclin.core.files import HeldFile
from preclin.readers.formats import open_file


def project(**changes):
    excluded = {"cellAttributes": [{"rows": "1~2", "attributes": ["EXCLUDED"]}]}
    table = {
        "uid": "T", "format": "xy", "dataFormat": "y_replicates", "replicatesCount": 2,
        "xDataSet": "X", "dataSets": ["A", "B"], "subcolumnTitlesDataSet": "N",
    }  # fmt: skip
    tags = [
        {"column": c, "replicates": [{"replicate": r, "name": f"{c + 1}0{r}"} for r in (0, 1)]}
        for c in (0, 1)
    ]
    parts = {
        "document.json": {"sheets": {"data": ["S"]}},
        "data/sheets/S/sheet.json": {"title": "Tumour volume", "table": table},
        "data/sets/X.json": {"format": "y_single", "title": "Weeks"},
        "data/sets/A.json": {"title": {"string": "Vehicle"}},
        "data/sets/B.json": {
            "title": "Drug",
            "replicate ranges": [{"range": "1", "replicate": excluded}],
        },
        "data/sets/N.json": {"titles": tags},
        "data/tables/T/data.csv": "0,100,120,110,90\n1,210,260,130,95\n2,450,,150,140\n",
    } | changes
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part if isinstance(part, str | bytes) else json.dumps(part))
    return HeldFile("study.prism", content.getvalue())


def test_both_formats_give_the_same_cells(data):
    new, old = (open_file(data / f"public/prism/twin.{end}").sheets for end in ("prism", "pzfx"))
    assert sum(sheet.text.size for sheet in new) > 300
    assert [(s.title, s.text.tolist()) for s in new] == [(s.title, s.text.tolist()) for s in old]


def test_names_weeks_and_exclusions(rows):
    assert rows(project()) == [
        ("Drug", "200", 0, 110), ("Drug", "200", 7, 130), ("Drug", "200", 14, 150),
        ("Drug", "201", 0, 90),
        ("Vehicle", "100", 0, 100), ("Vehicle", "100", 7, 210), ("Vehicle", "100", 14, 450),
        ("Vehicle", "101", 0, 120), ("Vehicle", "101", 7, 260),
    ]  # fmt: skip


@pytest.mark.parametrize(
    "changes",
    [
        {"document.json": "{"},
        {"document.json": {"sheets": {"data": ["absent"]}}},
        {"document.json": "[" * 100_000},
        {"data/sheets/S/sheet.json": {"table": 3}},
        {"data/sets/B.json": {"replicate ranges": [{"range": "a~b"}]}},
        {"data/tables/T/data.csv": b"\xff\xfe\0"},
    ],
)
def test_a_damaged_project(changes, refusal):
    assert "study.prism cannot be opened" in refusal(project(**changes))


def test_a_project_that_is_cut_off_or_too_large(data, refusal):
    whole = (data / "public/prism/twin.prism").read_bytes()
    assert "cannot be opened" in refusal(HeldFile("twin.prism", whole[: len(whole) // 2]))
    assert "200 MB" in refusal(project(padding=bytes(201_000_000)))
    assert "5,000,000 cells" in refusal(
        project(**{"data/tables/T/data.csv": "1,2,3,4,5\n" * 1_100_000})
    )


def test_tables_of_means_are_listed(data):
    study = preclin.read(data / "public/prism/twin.prism", sheet="XY: Entering replicate data")
    assert "Y SD (survival times, or means with errors)" in study.understood["Passed over"]
