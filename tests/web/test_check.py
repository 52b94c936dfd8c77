"""The Check page: the grid of cells, the sheets' menus, and answers where they are asked for."""

import io
import re

import pytest
import xlsxwriter

from preclin.api.catalog import find
from preclin.core.files import HeldFile
from preclin.web import pages
from preclin.web.jobs import Job
from preclin.web.sheets import MOST_CELLS
from preclin.web.submissions import Submission
from preclin.web.tasks import carry_out
from tests.web.hands import choose, expect, fill, press, result
from tests.web.visitor import numbers

DAYS = ["Day 0", "Day 7", "Day 14"]
MICE = [("Vehicle", 1, 3.0), ("Vehicle", 2, 2.7), ("Drug", 3, 1.5), ("Drug", 4, 1.7)]
VOLUMES = [
    ["Tumour volume"],
    ["Group", "Mouse", *DAYS],
    *([arm, m, 100 + m, round(100 * fold) + m, round(100 * fold**2)] for arm, m, fold in MICE),
    ["Mean", "", 102.5, 225, 536],
]
WEIGHTS = [["Group", "Mouse", *DAYS], *([arm, m, 20.1, 20 + m / 10, 20.6] for arm, m, _ in MICE)]
PHONE = {"java_script_enabled": False, "viewport": {"width": 390, "height": 700}}


def workbook(sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
    return content.getvalue()


def cell(page, address):
    """By the row's number and the column's letter, as they are shown."""
    grid = page.locator(".grid").first
    column = grid.locator("thead th").all_inner_texts().index(address[0])
    row = grid.locator("tbody tr", has=page.locator(f"th:text-is('{address[1:]}')"))
    return row.locator("td").nth(column)


def edited(content, row, column, text):
    rows = [line.split(",") for line in content.decode().splitlines()]
    rows[row - 1][column] = text
    return "\n".join(map(",".join, rows)).encode()


def checked(content, analysis="growth", **entered):
    submission = Submission(
        find(analysis), (HeldFile("study.csv", content),), entered, only_read=True
    )
    return pages.options(submission, Job(submission, carry_out(submission, None, ""))).body.decode()


def test_each_use_has_its_own_colour_and_sign_and_is_in_the_legend(page):
    choose(page, workbook({"Volumes": VOLUMES}), "study.xlsx")
    look = "c => [getComputedStyle(c).backgroundColor, getComputedStyle(c, '::before').content]"
    looks = []
    for address, text, use in [
        ("A1", "Tumour volume", "Title"),
        ("B2", "Mouse", "Header"),
        ("D2", "Day 7", "Time"),
        ("A5", "Drug", "Arm, animal"),
        ("E3", "900", "Reading"),
        ("D7", "225", "Derived"),
    ]:
        key = page.locator(".legend li", has_text=use).locator("span")
        assert cell(page, address).inner_text() == text
        looks.append(cell(page, address).evaluate(look))
        assert looks[-1] == key.evaluate(look)
    assert [len(set(part)) for part in zip(*looks, strict=True)] == [6, 6]


@pytest.mark.parametrize("page", [{}, PHONE], indirect=True, ids=["desk", "phone"])
def test_a_message_selects_its_cell_far_down_a_large_sheet(page, visitor, simulated):
    content = edited(simulated(arms=10, animals=100), 7000, 3, "12x4y")
    page.goto(str(visitor.upload(content).url))
    assert page.locator(".grid td").count() <= MOST_CELLS * 1.01
    assert "of which some are shown" in page.inner_text(".sheet summary")
    page.get_by_role("alert").get_by_role("link", name="Show D7000").click()
    expect(page.locator("td:target")).to_have_text("12x4y")
    expect(cell(page, "D7000")).to_be_focused()
    expect(page.locator("td:target")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def test_a_sheets_menu_says_what_it_holds_as_the_flag_does(page, repeated):
    name = 'Bob\'s "second" <b>'
    choose(page, workbook({"Volumes": VOLUMES, name: WEIGHTS}), "study.xlsx")
    assert page.text_content("#sheet-1 :checked") == "Volumes (automatic)"
    assert page.locator(".grid .weight").count() == 12
    fill(page, {f"{name} holds": "Nothing"})
    press(page, "Read again", then="figure svg")
    assert page.text_content("#sheet-2 :checked") == "Nothing"
    assert page.locator(".grid .weight").count() == 0
    press(page)
    assert result(page)["provenance"]["options"]["holds"] == [f"{name}=nothing"]
    assert numbers(result(page)) == numbers(repeated(page.text_content("#command")))


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_one_question_after_another_is_answered_where_it_is_asked(page, visitor):
    lines = ["animal,day,volume,treatment,diet"] + [
        f"M{m},{day},{100 + m + day * (20 + m)},{'AB'[m % 2]} arm,{['Chow', 'Fat'][m // 2 % 2]}"
        for m in range(12)
        for day in (0, 7, 14)
    ]
    page.goto(str(visitor.upload("\n".join(lines).encode()).url))
    press(page, "Group: treatment+diet", then="figure svg")
    control = page.get_by_role("alert").get_by_label("Control")
    arms = control.locator("option").all_inner_texts()[1:]
    assert len(arms) == 4
    control.select_option(arms[1])
    press(page, "Use this", then="figure svg")
    assert page.locator(".problem").count() == 0
    press(page)
    options = result(page)["provenance"]["options"]
    assert (options["column"], options["control"]) == (["group=treatment+diet"], arms[1])


def test_a_note_offers_to_leave_out_its_slip(page, study):
    choose(page, edited(study, 4, 3, "60000"))
    press(page, "Leave out: M01@14", then="figure svg")
    assert cell(page, "D4").get_attribute("class") == "left_out"
    assert page.get_by_label("Leave out", exact=True).input_value() == "M01@14"


def test_a_file_of_another_kind_says_so_and_is_sent_there(page, simulated):
    choose(page, simulated("competition"))
    assert "looks like a file for “CRISPR competition assay”" in page.inner_text(".problem")
    press(page, "Read it as “CRISPR competition assay”", then="figure svg")
    press(page)
    assert result(page)["analysis"] == "competition"


@pytest.mark.parametrize("entered", [{"exclude": ("M99",)}, {"column": ("animal",)}], ids=str)
def test_an_entry_at_fault_is_marked_and_no_example_is_offered_as_its_answer(study, entered):
    html = checked(study, **entered)
    assert html.count("aria-invalid") == 1 and 'name="answer' not in html


def test_an_answer_settles_what_the_default_options_cannot_draw():
    lines = ["animal,day,population,count"] + [
        f"M{m},{day},{name},{1000 + 10 * m - loss * day}"
        for m in range(4)
        for day in (0, 21)
        for name, loss in (("Safe harbour", 0), ("TP53", 20))
    ]
    content = "\n".join(lines).encode()
    assert 'name="answer-control"' in checked(content, "competition")
    assert 'role="alert"' not in checked(content, "competition", control=("Safe harbour",))


def test_a_large_sheet_shows_its_unusual_rows_and_its_end(simulated):
    content = simulated(arms=10, animals=100)
    lines = content.decode().splitlines()
    animal, day = lines[6000].split(",")[1:3]
    html = checked(content, exclude=(f"{animal}@{day}",))
    assert all(f'"row">{row}<' in html for row in (1, 6001, len(lines)))
    assert '"row">5000<' not in html and '<td class="left_out"' in html


def test_every_shared_case_has_a_grid_and_links_only_to_what_is_there(data):
    for path in sorted((data.parent / "cases" / "reading").glob("*.*")):
        file = HeldFile(path.name, path.read_bytes())
        submission = Submission(find("growth"), (file,), only_read=True)
        job = Job(submission, carry_out(submission, None, ""))
        html = pages.options(submission, job).body.decode()
        assert 'class="grid"' in html and "\ufdd0" not in html, path.name
        assert set(re.findall(r'<a [^>]*href="#([^"]+)"', html)) <= set(
            re.findall(r' id="([^"]+)"', html)
        )
