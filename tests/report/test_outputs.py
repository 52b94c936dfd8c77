import errno
import io
import json
import os
import re
from xml.etree import ElementTree

import openpyxl
import pytest

import preclin
from preclin import InputError
from preclin.report import folder

NAMES = ["<b>x</b>", "=1+1", "$x$ & {=A1} 薬", "Vehicle"]
COLUMNS = [
    "quantity",
    "method",
    "subset",
    "group",
    "versus",
    "estimate",
    "se",
    "df",
    "lower",
    "upper",
    "p",
    "p_adjusted",
    "unit",
]


@pytest.fixture(scope="module")
def result():
    study = preclin.simulate("growth", tgi=99.9)
    names = dict(zip(sorted(set(study.group)), NAMES, strict=True))
    return preclin.growth(study.assign(group=study.group.map(names)))


@pytest.fixture(scope="module")
def files(result):
    return folder.result_files(result.record)


@pytest.fixture
def save(result, files, monkeypatch, tmp_path):
    """Saves into `tmp_path` with a report that is given, and without drawing again."""

    def write(report=b"first", **more):
        contents = {**files, "report.html": report, **more}
        monkeypatch.setattr(folder, "result_files", lambda _, **__: contents)
        result.save(tmp_path)

    return write


def contents(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


def test_json_is_strict_and_has_the_promised_shape(result):
    stored = json.loads(result.to_json(), parse_constant=pytest.fail)
    assert (stored["format"], stored["analysis"]) == (1, "growth")
    assert all(list(row) == COLUMNS for row in stored["estimates"])
    assert list(result.estimates.columns) == COLUMNS
    assert all(list(note) == ["level", "code", "text"] for note in stored["notes"])
    assert {"version", "options", "seed", "input_sha256"} <= set(stored["provenance"])


def test_a_saved_result_gives_the_same_report_again(result, files, tmp_path):
    (tmp_path / "result.json").write_bytes(files["result.json"])
    again = preclin.load(tmp_path)
    assert again.to_json() == result.to_json()
    assert again.to_html().encode() == files["report.html"]


def test_names_stay_text_in_the_page(files):
    page = files["report.html"].decode()
    assert "<b>x" not in page
    assert "&lt;b&gt;x" in page
    assert not re.search(r"<script|(src|href)=\"(?!#)|url\((?!#)", page)


def test_names_stay_text_in_the_figures(files):
    texts = {node.text for node in ElementTree.fromstring(files["figures/curves.svg"]).iter()}
    assert set(NAMES) <= texts


def test_names_stay_text_in_the_workbook(files):
    book = openpyxl.load_workbook(io.BytesIO(files["results.xlsx"]))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert set(NAMES) <= {cell.value for cell in cells}
    assert not [cell for cell in cells if cell.data_type == "f"]


def test_names_stay_text_in_the_terminal_and_a_notebook(result):
    assert all(name in repr(result) for name in NAMES)
    assert result._repr_html_().count("<") == 2


def test_saving_again_replaces_our_files_and_keeps_the_users(save, tmp_path):
    save(**{"figures/old.svg": b"old"})
    (tmp_path / "figures" / "mine.svg").write_text("mine")
    save(b"second")
    assert (tmp_path / "report.html").read_bytes() == b"second"
    assert (tmp_path / "figures" / "mine.svg").exists()
    assert not (tmp_path / "figures" / "old.svg").exists()


@pytest.mark.parametrize("saved_before", [False, True])
def test_a_file_that_the_user_wrote_or_edited_is_never_replaced(save, tmp_path, saved_before):
    if saved_before:
        save()
    (tmp_path / "results.xlsx").write_text("my notes")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"results\.xlsx was not written by preclin"):
        save(b"second")
    assert contents(tmp_path) == before


def test_a_full_disk_leaves_the_earlier_result_whole(save, tmp_path, monkeypatch):
    save()
    before, room = contents(tmp_path), iter(range(4))

    def sync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(InputError, match="No space left"):
        save(b"second")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "not a whole result"), ("[1]", "not a whole result"), ('{"format": 9}', "Upgrade")],
)
def test_other_files_are_not_opened_as_results(tmp_path, text, message):
    (tmp_path / "result.json").write_text(text)
    with pytest.raises(InputError, match=message):
        preclin.load(tmp_path)
