"""The page as its users meet it."""

import re
import zipfile
from pathlib import Path

import openpyxl
import pytest

from preclin.api.catalog import CATALOG
from tests.web.hands import choose, download, expect, fill, press, result
from tests.web.visitor import numbers

# A small experiment of each kind, and options that are typed or chosen for it.
CASES = {
    "growth": ({"arms": 3}, {"Control": "Drug 10 mg/kg", "Start day": "7"}),
    "trial": ({"models": 6, "arms": 2}, {"Day of change": "none"}),
    "delay": ({"animals": 8}, {"Tolerance": "20"}),
    "competition": ({}, {"Threshold": "Cantelli"}),
    "adaptation": ({"wells": 12}, {"Method": "Maximum likelihood", "Model choice": False}),
}


@pytest.mark.parametrize("entry", CATALOG, ids=lambda entry: entry.name)
def test_each_analysis_gives_the_commands_result(page, entry, simulated, repeated):
    scenario, entries = CASES[entry.name]
    if entry != CATALOG[0]:
        page.get_by_role("link", name=entry.experiment).click()
    choose(page, simulated(entry.name, ".xlsx", **scenario), "my study.xlsx")
    assert page.locator("figure svg").is_visible()
    fill(page, entries)
    press(page)

    ours, line = result(page), page.text_content("#command")
    assert line.count(" --") == len(entries)
    assert ours["estimates"] and numbers(ours) == numbers(repeated(line))
    assert ours["verdict"][0]["headline"] in page.inner_text("article")
    assert ours["title"] in download(page, "Report").read_text("utf-8")
    sheet = openpyxl.load_workbook(download(page, "Excel workbook"))["estimates"]
    assert sheet.max_row == len(ours["estimates"]) + 1
    with zipfile.ZipFile(download(page, "SVG")) as figures:
        assert len(figures.namelist()) == len(ours["charts"])


def test_a_plan_from_a_pilot_is_the_commands(page, simulated, repeated):
    Path("pilot.csv").write_bytes(simulated(arms=2, visits=5))
    page.get_by_role("link", name="Plan a study").click()
    fill(page, {"Arms": "2", "TGI": "80", "Visits": "4", "Simulations": "20"})
    page.get_by_label("Earlier study").set_input_files("pilot.csv")
    press(page, "Work out the plan")
    ours, line = result(page), page.text_content("#command")
    assert "--pilot pilot.csv" in line
    assert ours["estimates"] == repeated(f"{line} --workers 1")["estimates"]
    assert page.locator("td a[href$='#animals']").first.is_visible()
    assert "tgi = 80" in download(page, "Scenario").read_text("utf-8")


def test_long_work_shows_progress_and_is_cancelled(page, visitor, study):
    page.goto("/plan")
    fill(page, {"Simulations": "5000000"})
    press(page, "Work out the plan", then="progress")
    page.wait_for_selector("progress[value]")
    assert "Is this your experiment?" in visitor.upload(study).text
    press(page, "Cancel", then=".notice")
    assert page.get_by_label("Simulations").input_value() == "5000000"


def test_a_double_click_begins_one_plan_which_cancel_ends(visitor):
    endless = {"replicates": "5000000"}
    first, second = (visitor.post("/plan/competition", data=endless) for _ in range(2))
    visitor.post(f"{second.url}/cancel")
    assert visitor.get(f"{first.url}/progress").json()["finished"]


def test_back_keeps_a_plans_entries_and_every_bad_field_is_marked(page):
    page.goto("/plan")
    fill(page, {"TGI": "60%", "Arms": "one", "Visits": "0"})
    press(page, "Work out the plan", then=".problem")
    assert page.locator("[aria-invalid]").count() == 2
    page.go_back()
    expect(page.get_by_label("TGI", exact=True)).to_have_value("60%")


def test_a_scenario_files_values_are_shown_and_can_be_overridden(page):
    Path("mine.toml").write_text("animals = 5\nsaturation = false\npower = 0.5\nreplicates = 10")
    page.goto("/plan/competition")
    with page.expect_navigation():
        page.get_by_label("Scenario file").set_input_files("mine.toml")
    expect(page.get_by_label("Animals")).to_have_attribute("placeholder", "5", timeout=30_000)
    assert page.text_content("#saturation :checked") == "No (default)"
    fill(page, {"Saturation": "Yes"})
    press(page, "Work out the plan")
    used = result(page)["provenance"]["options"]
    assert (used["animals"], used["power"], used["saturation"]) == (5, 0.5, True)


def test_a_wrong_guess_is_corrected_from_menus(page, study, repeated):
    header, *rows = study.decode().splitlines()
    assert header.startswith("group,animal,day,volume")
    rows = [row.replace("Vehicle", "Arm A").split(",")[:4] for row in rows]
    # The column that is named like a group is the cage, and no arm is named like a control.
    lines = [
        f"{arm},{1 + int(mouse[-1]) % 2},{mouse},{day},{size}" for arm, mouse, day, size in rows
    ]
    choose(page, "\n".join(["Given,Group,Animal,Day,Volume", *lines]).encode())
    fill(page, {"Group": "Given"})
    press(page, "Read again", then=".problem")
    page.get_by_role("alert").get_by_role("link", name="Control").click()
    assert page.evaluate("document.activeElement.name") == "control"
    fill(page, {"Control": "Arm A"})
    press(page)
    Path("clean.csv").write_bytes(study)
    ours, clean = result(page), repeated("preclin growth clean.csv")
    assert numbers(ours) == numbers(repeated(page.text_content("#command")))
    egait = [
        [row["estimate"] for row in r["estimates"] if row["quantity"] == "egait"]
        for r in (ours, clean)
    ]
    assert egait[0] == pytest.approx(egait[1], rel=1e-6)


def test_a_bad_cell_is_named_and_mended_where_it_was_pasted(page, study):
    rows = [line.split(",") for line in study.decode().splitlines()]
    size, rows[3][3] = rows[3][3], "12x4y"
    cells = "\n".join(map("\t".join, rows))
    page.get_by_label("Or paste cells").fill(cells)
    press(page, "Read the cells", then=".problem")
    assert re.search(r"(row 4|D4).*12x4y", page.inner_text(".problem"))
    assert page.get_by_label("The pasted cells").input_value() == cells
    fill(page, {"The pasted cells": cells.replace("12x4y", size)})
    press(page, "Read again", then="figure svg")
    fill(page, {"Smallest measurable size": "ten"})
    press(page, then=".problem")
    assert "“Smallest measurable size” needs a number, not 'ten'" in page.inner_text(".problem")
    assert page.locator("[aria-invalid]").input_value() == "ten"
    fill(page, {"Smallest measurable size": "10"})
    press(page)
    assert result(page)["provenance"]["options"]["limit"] == 10


def test_a_file_that_is_no_table_is_refused_and_replaced(page, study):
    choose(page, b"%PDF-1.7\n\x00\x01\x02", "scan.pdf")
    assert "scan.pdf" in page.inner_text(".problem")
    page.set_input_files("#data", {"name": "study.csv", "mimeType": "text/csv", "buffer": study})
    press(page, "Read again", then="figure svg")


def test_an_arm_named_script_is_text(page, study):
    arm = "<script>alert(1)</script>"
    choose(page, study.replace(b"Vehicle", arm.encode()), "<img src=x onerror=alert(1)>.csv")
    assert arm in page.inner_text(".problem")
    assert arm in page.text_content("figure svg")
    fill(page, {"Control": arm})
    press(page)
    assert arm in page.inner_text(".verdict")
    assert page.locator("main script, main img").count() == 0


def test_a_dropped_file_is_read(page, study):
    transfer = page.evaluate_handle(
        """text => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "dropped.csv"));
            return transfer;
        }""",
        study.decode(),
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": transfer})
    page.wait_for_selector("figure svg")
    assert "dropped.csv" in page.inner_text("header")


def test_a_file_that_is_too_large_gets_a_message(page):
    Path("large.csv").write_bytes(bytes(51_000_000))
    page.set_input_files("#data", "large.csv")
    assert "takes 50 MB" in page.inner_text("[role=alert]")


PHONE = {"java_script_enabled": False, "viewport": {"width": 340, "height": 700}}


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_by_keyboard_on_a_narrow_screen_without_scripts(page):
    for target, arrival in (
        ("Try an example", ".columns"),
        ("Analyse", "article"),
        ("Plan a study", ".tabs"),
    ):
        for _ in range(15):
            page.keyboard.press("Tab")
            if page.locator(":focus").inner_text() == target:
                break
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        page.keyboard.press("Enter")
        page.wait_for_selector(arrival)
    assert page.evaluate("document.documentElement.scrollWidth") == 340
