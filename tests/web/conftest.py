import json
import shlex
import shutil

import pytest

from preclin.api.catalog import find
from preclin.api.run import simulate_columns
from preclin.report.workbook import data_file
from tests.web.visitor import running

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="session")
def visitor(tmp_path_factory):
    with running(tmp_path_factory.mktemp("server")) as (_, visitor):
        yield visitor


@pytest.fixture(scope="session")
def simulated():
    """The bytes of a simulated experiment's file."""

    def make(analysis="growth", suffix=".csv", **scenario):
        return data_file(simulate_columns(find(analysis), scenario), suffix)

    return make


@pytest.fixture(scope="session")
def study(simulated):
    """A small growth study, whose arms are Vehicle and one other."""
    return simulated(arms=2, animals=4, visits=5)


@pytest.fixture
def repeated(command):
    """The result of a command line as the page shows it."""

    def run(line):
        status, output, errors = command(*shlex.split(line)[1:], "--json")
        assert status == 0, errors
        return json.loads(output)

    return run


# Playwright keeps an event loop running, which other modules' tests must not meet.
@pytest.fixture(scope="module")
def browser(require):
    chromium = shutil.which("chromium")
    require(chromium, "Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser, visitor, request, tmp_path, monkeypatch):
    """A tab at the first screen. It must meet no script error, and ask no other server."""
    monkeypatch.chdir(tmp_path)
    address, faults = str(visitor.base_url), []
    with browser.new_context(base_url=address, **getattr(request, "param", {})) as context:
        context.set_default_timeout(30_000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        page.on("request", lambda r: r.url.startswith(address) or faults.append(r.url))
        page.goto("/")
        yield page
    assert not faults
