"""Enrolment day on the page."""

import openpyxl

from tests.web.hands import choose, download, fill, press, result


def test_an_allocation_gives_its_lists_and_the_command_that_repeats_it(page, simulated, repeated):
    page.get_by_role("link", name="Allocate").click()
    choose(page, simulated("allocate", both_sexes=True))
    assert page.inner_text("h1") == "Are these your mice?" and not page.locator(".problem").count()
    fill(page, {"Arms": "Vehicle\nDrug A\nDrug B", "Mice in each arm": "12, 8, 8"})
    press(page, "Allocate")

    ours, again = result(page), repeated(page.text_content("#command"))
    assert ours["tables"] == again["tables"]
    assert openpyxl.load_workbook(download(page, "Blinded list")).active.max_row == 29
