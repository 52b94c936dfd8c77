"""One study on the page, from its plan to its verdict, on the sheets that the page hands out."""

import numpy as np
import openpyxl

from tests.web.hands import choose, fill, press, result

SIZE_LIMIT = 1500
RATES = {"Vehicle": 0.1, "Drug": 0.03}  # of log volume, per day


def _take(page, title):
    with page.expect_download() as started:
        page.get_by_role("link", name=title, exact=True).click()
    started.value.save_as(name := started.value.suggested_filename)
    return name


def _measure(sheet, arms, until, missed=None):
    """Type in the visits up to a day. A mouse is removed once it has been read at the limit."""
    book, rng, start, last = openpyxl.load_workbook(sheet), np.random.default_rng(1), {}, {}
    header, *rows = book.active.rows
    for row in rows:
        cell = {name.value.split()[0]: own for name, own in zip(header, row, strict=True)}
        mouse, day, noise = cell["animal"].value, cell["day"].value, rng.normal(0, 0.05)
        if day == 0:
            start[mouse] = cell["volume"].value, cell["body_weight"].value
        elif day <= until and (mouse, day) != missed and last.get(mouse, 0) < SIZE_LIMIT:
            last[mouse] = round(start[mouse][0] * np.exp(RATES[arms[mouse]] * day + noise))
            cell["volume"].value, cell["body_weight"].value = last[mouse], start[mouse][1]
            if last[mouse] >= SIZE_LIMIT and day < until:
                cell["fate"].value = "tumour burden"
    book.save(sheet)
    return last


def _open(page, link, *files):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=link).click()
    page.wait_for_load_state()
    page.set_input_files("#data", files)
    page.wait_for_selector(".columns")


def _rows(stored, key):
    table = next(table for table in stored["tables"] if table["key"] == key)
    return [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]


def test_a_study_is_planned_allocated_monitored_and_analysed(page, simulated):
    page.get_by_role("link", name="Plan a study").click()
    fill(page, {"Arms": "2", "TGI": "55", "Size limit": str(SIZE_LIMIT), "Simulations": "50"})
    press(page, "Work out the plan")
    needed = (row for row in result(page)["estimates"] if row["quantity"] == "animals_needed")
    each = int(next(needed)["estimate"])

    page.get_by_role("link", name="Allocate", exact=True).click()
    choose(page, simulated("allocate", ".xlsx", animals=2 * each + 3, volume=220), "mice.xlsx")
    fill(page, {"Arms": "Vehicle\nDrug", "Mice in each arm": str(each), "Seed": "1"})
    press(page, "Allocate")
    arms = {row["animal"]: row["group"] for row in _rows(result(page), "allocation")}
    assert sorted(arms.values()) == ["Drug"] * each + ["Vehicle"] * each
    sheet, key = _take(page, "Blinded measurement sheet"), _take(page, "Key to the blinding")

    forgotten = next(mouse for mouse, arm in arms.items() if arm == "Drug")
    sizes = _measure(sheet, arms, until=21, missed=(forgotten, 21))
    _open(page, "Monitor", sheet)
    fill(page, {"Size limit": str(SIZE_LIMIT), "Weight loss limit, %": "20"})
    press(page, "Check the mice")
    rows, shown = _rows(result(page), "animals"), page.inner_text("article")
    alerts = {row["animal"]: row["alert"] for row in rows}
    over = {row["animal"] for row in rows if row["status"] == "on study"}
    over &= {mouse for mouse, size in sizes.items() if size >= SIZE_LIMIT}
    assert alerts.keys() == arms.keys()
    assert over and over == {mouse for mouse in arms if alerts[mouse].startswith("At the size")}
    assert {mouse for mouse in arms if alerts[mouse] and arms[mouse] == "Drug"} == {forgotten}
    assert alerts[forgotten] in shown and "Cages to open" in shown
    assert "Vehicle" not in shown and "p =" not in shown

    _measure(sheet, arms, until=28)
    _open(page, "Analyse data", sheet, key)
    press(page)
    verdict = {finding["subject"]: finding for finding in result(page)["verdict"]}
    assert verdict["Drug"]["tone"] == "benefit"
    assert verdict["Drug"]["headline"] in page.inner_text("article")
