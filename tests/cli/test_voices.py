"""Each interface has its own words for options, and no mention reaches a user unworded."""

import ast
import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import preclin
from preclin.api import run
from preclin.api.catalog import CATALOG, find
from preclin.core.files import HeldFile
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.report.files import result_files
from preclin.web import pages
from preclin.web.jobs import Job
from preclin.web.submissions import Submission
from preclin.web.tasks import carry_out

ROOT = Path(__file__).resolve().parents[2]
MARKER = re.compile(r"\ufdd0|\\+ufdd0|_xFDD0_|&#64976;", re.IGNORECASE)
FLAG = re.compile(r"(?<![\w(!<-])--[a-z]{2}[a-z-]*\b(?![a-z-]*:\s*#)")
QUICK = {"adaptation": {"method": "maximum_likelihood"}, "trial": {"change_point": "none"}}
SMALL = {"adaptation": {"wells": 12}, "trial": {"models": 6, "arms": 2}}


def text_of(files):
    book = zipfile.ZipFile(io.BytesIO(files["results.xlsx"]))
    contents = [content for name, content in files.items() if not name.endswith(".xlsx")]
    text = b"\n".join([*contents, *map(book.read, book.namelist())]).decode()
    return re.sub(r"<style>.*?</style>", "", text, flags=re.DOTALL)


def on_the_page(submission):
    job = Job(submission, carry_out(submission, None, "/form"))
    assert not job.result.problem
    shown = (pages.result(job), pages.options(submission, job))
    # The command that repeats the work is the one place for flags.
    html = re.sub(r"<pre.*?</pre>", "", "".join(page.body.decode() for page in shown))
    return html + text_of(job.result.report)


@pytest.fixture
def noted(monkeypatch):
    """The reader mentions an option in a note, and in what it understood."""
    read, said = run.read_dataset, f"Try {mention('start_day', 7)}."

    def read_dataset(*arguments):
        found = read(*arguments)
        notes = (*found.notes, Note("warning", "test", said))
        return replace(found, notes=notes, understood=(*found.understood, ("Test", said)))

    monkeypatch.setattr(run, "read_dataset", read_dataset)


@pytest.mark.parametrize("entry", CATALOG, ids=lambda entry: entry.name)
def test_a_report_from_the_page_speaks_of_fields(entry, noted):
    table = preclin.simulate(entry.name, **SMALL.get(entry.name, {}))
    file = HeldFile("study.csv", table.to_csv(index=False).encode())
    entered = {name: (value,) for name, value in QUICK.get(entry.name, {}).items()}
    text = on_the_page(Submission(entry, (file,), entered))
    assert "<dd>Try 7 in the " in text
    assert MARKER.findall(text) == FLAG.findall(text) == []


def test_python_speaks_of_keywords_and_the_command_of_flags(noted, command):
    path = ROOT / "examples" / "delay.csv"
    study = preclin.read(path)
    files = result_files(preclin.delay(study).record)
    for text in (repr(study), study.to_json(), text_of(files)):
        assert text.count("Try start_day=7.") >= 2
        assert MARKER.findall(text) == FLAG.findall(text) == []
    for line in (["inspect"], ["inspect", "--json"], ["delay", "--json"]):
        printed = command(*line, path)[1]
        assert printed.count("Try --start-day 7.") == 2
        assert not MARKER.search(printed)


def test_a_plan_names_its_settings_in_each_voice(command):
    made = preclin.plan("competition", replicates=4, workers=1, resume=False)
    entered = {"replicates": ("4",)}
    line = ["plan", "competition", "--replicates", 4, "--workers", 1, "--no-resume", "--json"]
    python = text_of(result_files(made.record))
    page = on_the_page(Submission(find("competition"), planning=True, entered=entered))
    terminal = command(*line)[1]
    assert ">noise_sd=<" in python and ">“Noise SD”<" in page and '"--noise-sd"' in terminal
    assert MARKER.findall(python + page + terminal) == FLAG.findall(python + page) == []


@pytest.mark.parametrize("entry", CATALOG, ids=lambda entry: entry.name)
def test_help_is_worded(entry, command):
    for verb in ([], ["plan"], ["simulate"]):
        assert not MARKER.search(command(*verb, entry.name, "--help")[1])


def test_an_error_is_worded_however_it_is_shown():
    with pytest.raises(preclin.InputError) as caught:
        preclin.simulate("growth", animals=0)
    assert all("animals= needs" in show(caught.value) for show in (str, repr))


def test_no_flag_is_spelled_below_the_command():
    source = Path(preclin.__file__).parent
    spelled = [
        (path.name, node.lineno)
        for path in source.rglob("*.py")
        if source / "cli" not in path.parents and path.name != "mentions.py"
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if FLAG.search(node.value) or "`preclin " in node.value
    ]
    assert spelled == []
