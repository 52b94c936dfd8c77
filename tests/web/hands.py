"""What a user does in a tab."""

import json
from pathlib import Path


def choose(page, content, name="study.csv"):
    Path(name).write_bytes(content)
    page.wait_for_load_state()  # the script sends the file, and a link returns before it has run
    page.set_input_files("#data", name)
    page.wait_for_selector(".columns")


def fill(page, entries):
    page.wait_for_load_state()
    for label, value in entries.items():
        control = page.get_by_label(label, exact=True)
        if not control.is_visible():
            page.locator("details", has=control).locator("summary").click()
        if isinstance(value, bool):
            control.set_checked(value)
        elif control.evaluate("control => control.tagName") == "SELECT":
            control.select_option(label=value)
        else:
            control.fill(value)


def press(page, button="Analyse", then="article"):
    with page.expect_navigation():
        page.get_by_role("button", name=button).first.click()
    page.wait_for_selector(f"{then}, .problem")
    assert page.locator(then).count(), page.inner_text(".problem")


def download(page, name):
    with page.expect_download() as started:
        page.locator(".downloads").get_by_text(name, exact=True).click()
    path = Path(started.value.suggested_filename)
    started.value.save_as(path)
    return path


def result(page):
    return json.loads(download(page, "JSON").read_bytes())


def expect(actual):
    """Playwright's, imported late so that a module's other tests run without it."""
    from playwright.sync_api import expect

    return expect(actual)
