"""Naming arms, taking settings back, and the downloads, in both browsers."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from tests.web.firefox import firefox, soon
from tests.web.hands import choose, download, expect, fill, press, result
from tests.web.visitor import numbers

ARM = "Drug 10 mg/kg"


@pytest.fixture(scope="module")
def three(simulated):
    return simulated(arms=3, animals=4, visits=5)


def test_firefox_goes_from_upload_to_report(require, visitor, three, repeated, tmp_path):
    require(
        program := shutil.which("firefox-esr") or shutil.which("firefox"), "No Firefox on the PATH"
    )
    (tmp_path / "week 4.csv").write_bytes(three)
    with firefox(program, tmp_path) as tab:
        tab.ask("Navigate", url=str(visitor.base_url))
        tab.type("#data", tmp_path / "week 4.csv")
        tab.type("#names", "Saline")
        tab.click("button.primary")
        assert "Saline" in tab.text("article")
        tab.find("article figure svg")
        assert tab.ask("GetTitle").startswith("week 4: report")
        tab.click("a[href$='result.json']")
        saved = tmp_path / "week 4-growth-result.json"
        ours = json.loads(soon(lambda: saved.exists() and saved.read_bytes()))
        assert numbers(ours) == numbers(repeated(tab.text("#command")))


def test_arms_are_named_in_rows_and_come_back_from_the_settings(page, three, repeated):
    choose(page, three)
    typed = {f"Name of {ARM}": "Low", f"Order of {ARM}": "1", "Dosing days": "0 3 7\nLow=0-4"}
    fill(page, {**typed, "Pick a colour for Vehicle": "#112233", "Leave out": "M01: ulcerated"})
    press(page)
    first, settings = result(page), download(page, "Settings")
    used = first["provenance"]["options"]
    assert (used["names"], used["order"], used["colours"]) == (
        {ARM: "Low"},
        [ARM],
        {"Vehicle": "#112233"},
    )
    assert numbers(first) == numbers(repeated(page.text_content("#command")))
    assert numbers(first) == numbers(repeated(f"preclin growth study.csv --settings {settings}"))
    assert download(page, "Prism file").name == "study-growth-volumes.pzfx"

    page.goto("/")
    page.set_input_files("#data", ["study.csv", settings])
    expect(page.get_by_label(f"Name of {ARM}")).to_have_value("Low", timeout=30_000)
    press(page)
    assert numbers(result(page)) == numbers(first)


def test_a_settings_file_fills_the_form_and_its_faults_are_mended_there(page, three):
    choose(page, three)
    Path("old.toml").write_text('limit = 12\n\narms.Gone = { name = "X" }\n')
    with page.expect_navigation():
        page.get_by_label("Settings of an earlier run").set_input_files("old.toml")
    assert "old.toml, line 3" in page.inner_text(".problem")
    fill(page, {"Name of Gone": ""})
    press(page)
    assert result(page)["provenance"]["options"]["limit"] == 12


def test_a_settings_file_reaches_no_file_of_the_server(visitor, three, tmp_path):
    (fates := tmp_path / "fates.csv").write_text("animal,fate\nM01,end of study")
    files = [("data", ("study.csv", three)), ("data", ("mine.toml", f"fates = '{fates}'".encode()))]
    page = visitor.finished(visitor.post("/analyse/growth", files=files))
    assert "line 1: there is no file" in page.text
    files.append(("data", ("fates.csv", fates.read_bytes())))
    page = visitor.submit(visitor.finished(visitor.post("/analyse/growth", files=files)))
    assert visitor.result(page)["provenance"]["options"]["fates"] == "fates.csv"


def test_figures_come_in_each_kind_and_scale(page, study):
    choose(page, study)
    press(page)
    means = {}
    for kind, scale in (
        ("SVG", "Linear sizes"),
        ("SVG", "Log sizes"),
        ("PNG", "Log sizes"),
        ("PDF", "Log sizes"),
    ):
        page.get_by_label("Scale of sizes").select_option(label=scale)
        with zipfile.ZipFile(download(page, kind)) as figures:
            means[figures.filename] = figures.read(f"study-growth-figures/means.{kind.lower()}")
    assert len(set(means.values())) == 4
    assert means["study-growth-figures-png-log.zip"].startswith(b"\x89PNG")
    assert means["study-growth-figures-pdf-log.zip"].startswith(b"%PDF")
