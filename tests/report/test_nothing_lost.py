"""A result is never lost to another, to an interrupt, or to a spreadsheet program."""

import csv
import itertools
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import preclin
from preclin import InputError
from preclin.report import folder

STORED = Path(__file__).with_name("format_1")
NAMES = ["=1+1", "-Dox", "+Dox", "@home", "'plain", "Vehículo", "薬"]


def shown(place):
    files = (path for path in Path(place).rglob("*") if path.is_file())
    named = {path.relative_to(place).as_posix(): path for path in files}
    ours = (".", "saving-")
    return {name: path.read_bytes() for name, path in named.items() if not name.startswith(ours)}


@pytest.fixture
def undrawn(monkeypatch):
    """Each run's files are marked as its own, and cost nothing to draw."""

    def files(result, **_):
        names = [
            "report.html",
            "results.xlsx",
            "figures/a.svg",
            f"figures/{len(result.summary)}.svg",
        ]
        stored = {"result.json": folder.to_json(result).encode()}
        return dict.fromkeys(names, result.summary.encode()) | stored

    monkeypatch.setattr(folder, "result_files", files)


@pytest.fixture
def runs(undrawn):
    first = preclin.load(STORED / "growth.json").record
    return replace(first, summary="old"), replace(first, summary="newer")


def test_another_analysis_of_the_same_file_gets_its_own_folder(command, undrawn):
    command("simulate", "growth", "--arms", 2, "--animals", 5, "--out", "study.csv")
    command("growth", "study.csv")
    before, trial = shown("study"), ("trial", "study.csv", "--no-joint", "--change-point", "none")
    assert command(*trial)[0] == 0
    assert json.loads(shown("study-trial")["result.json"])["analysis"] == "trial"
    status, _, message = command(*trial, "--out", "study")
    assert status == 2 and "holds another result" in message
    assert shown("study") == before


def test_an_old_result_is_not_drawn_over_the_one_beside_it(command, runs):
    old, new = runs
    folder.save(new, Path("study"))
    Path("study/old.json").write_text(folder.to_json(old))
    before = shown("study")
    assert command("report", "study/old.json")[0] == 0
    assert shown("study/old-report")["report.html"] == b"old"
    assert command("report", "study/old.json", "--out", "study")[0] == 2
    assert shown("study").items() >= before.items()


def test_drawing_again_leaves_the_stored_file_as_it_is(command, undrawn):
    content = json.dumps(json.loads((STORED / "growth.json").read_bytes()), indent=1).encode()
    Path("result.json").write_bytes(content)
    assert command("report", "result.json")[0] == 0
    assert shown(".")["result.json"] == content and "report.html" in shown(".")


@pytest.mark.parametrize("stop", [KeyboardInterrupt, PermissionError])
def test_a_stop_at_any_move_leaves_one_run_whole(runs, tmp_path, monkeypatch, stop):
    old, new = runs
    wholes, move, place = [folder.result_files(run) for run in runs], Path.replace, tmp_path / "out"

    def stopping(source, target):
        # What a process that was killed here would leave.
        assert any(shown(place).items() <= whole.items() for whole in wholes)
        assert "result.json" in shown(place)
        assert [shown(copy) for copy in place.glob("saving-*/result")] == [wholes[1]]
        if next(moves) == last:
            raise stop
        return move(source, target)

    for last in itertools.count():  # noqa: B007
        shutil.rmtree(place, ignore_errors=True)
        folder.save(old, place)
        moves = itertools.count()
        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", stopping)
            try:
                folder.save(new, place)
                break
            except (KeyboardInterrupt, InputError):
                assert shown(place) in wholes
        folder.save(new, place)
        assert shown(place) == wholes[1]
        assert [path.name for path in place.glob(".*")] == [".preclin"]
        assert not [*place.glob("saving-*")]
    assert last >= 10


KILLED = """
import itertools, os, pathlib, sys
from preclin.report import folder
moves, move = itertools.count(), pathlib.Path.replace
pathlib.Path.replace = lambda *ends: os._exit(9) if next(moves) == int(sys.argv[1]) else move(*ends)
names = "result.json", "report.html", "figures/a.svg"
folder._replace(pathlib.Path("out"), dict.fromkeys(names, sys.argv[2].encode()), {})
"""


def test_a_process_that_dies_at_any_move_leaves_a_whole_result_and_can_run_again(tmp_path):
    def save(dies_at, text):
        line = [sys.executable, "-c", KILLED, str(dies_at), text]
        return subprocess.run(line, cwd=tmp_path, check=False).returncode

    def whole(place):
        files = shown(place)
        return len(files) == 3 and len({*files.values()}) == 1

    assert save(-1, "first") == 0
    for dies_at in (0, 2, 3, 4, 6):
        assert save(dies_at, f"run {dies_at}") == 9
        assert len({*shown(tmp_path / "out").values()}) == 1
        [copy] = tmp_path.glob("out/saving-*")
        assert whole(copy / "result")
        shutil.rmtree(copy)
        assert save(-1, "again") == 0 and whole(tmp_path / "out")


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_a_tidy_file_keeps_names_as_text_and_reads_back(command, suffix):
    table = preclin.simulate("growth", arms=len(NAMES), animals=2, visits=3)
    table["group"] = table.group.map(dict(zip(table.group.unique(), NAMES, strict=True)))
    tidy = preclin.read(table).save(f"tidy{suffix}")
    assert list(preclin.read(tidy).table.group) == list(table.group)
    if suffix != ".xlsx":
        assert tidy.read_bytes().startswith(b"\xef\xbb\xbf")
        lines = tidy.read_text("utf-8-sig").splitlines()
        rows = csv.reader(lines, delimiter="," if suffix == ".csv" else "\t")
        assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))]
