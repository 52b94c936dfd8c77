import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import preclin
from tests.web.visitor import numbers

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "growth.csv"


def test_simulate_analyse_and_draw_again(command, tmp_path):
    assert command("simulate", "growth", "--out", "study.xlsx", "--animals", 4)[0] == 0
    status, printed, _ = command("growth", "study.xlsx")
    assert status == 0
    assert "16 mice in 4 arms" in printed
    folder = tmp_path / "study"
    assert {"report.html", "results.xlsx", "result.json", "figures"} <= {
        p.name for p in folder.iterdir()
    }
    assert command("report", folder / "result.json", "--out", "again")[0] == 0
    assert (tmp_path / "again/report.html").read_bytes() == (folder / "report.html").read_bytes()


def test_json_equals_the_functions_and_writes_nothing(command, tmp_path):
    status, printed, _ = command("growth", EXAMPLE, "--json", "--window", 0, 21, "--no-walk")
    assert status == 0
    result = preclin.growth(EXAMPLE, window=(0, 21), walk=False)
    assert numbers(json.loads(printed)) == numbers(json.loads(result.to_json()))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "arguments",
    [
        ("growth", "missing.csv"),
        ("growth", EXAMPLE, "--control", "nobody"),
        ("growth", EXAMPLE, "--window", "a", "b"),
        ("growth", EXAMPLE, "--out", EXAMPLE),
        ("growth", EXAMPLE, "--unknown"),
        ("growth",),
        ("simulate", "growth", "--animals", 0),
        ("simulate", "growth", "--seed", 2, "--out", EXAMPLE),
        ("report", EXAMPLE),
        ("grow",),
    ],
)
def test_bad_input_gives_one_message_and_status_2(command, arguments):
    status, printed, message = command(*arguments)
    assert (status, printed) == (2, "")
    assert message.startswith("preclin: ")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy"}),
        (["growth", str(EXAMPLE), "--json"], {"pandas", "matplotlib", "scipy.stats", "numba"}),
        (["growth", str(EXAMPLE), "--json"], {"preclin.analyses.trial", "preclin.analyses.delay"}),
    ],
)
def test_slow_imports_stay_off_the_quick_paths(arguments, unwanted):
    script = (
        f"import sys, preclin.cli as c; c.main({arguments}); print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout
    assert not unwanted & set(done.stderr.split())


@pytest.mark.parametrize("arguments", [(), ("growth",), ("report",), ("simulate", "growth")])
def test_help_shows_an_example(command, arguments):
    assert "Example" in command(*arguments, "--help")[1]


def test_ctrl_c_says_so(command, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("preclin.api.run.analyse", interrupt)
    assert command("growth", EXAMPLE) == (130, "", "preclin: stopped.\n")


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_signs_survive_a_redirected_output(tmp_path, encoding):
    def printed(*arguments, encoding=encoding):
        line = [sys.executable, "-m", "preclin", *arguments]
        environment = os.environ | {"PYTHONIOENCODING": encoding}
        done = subprocess.run(line, env=environment, cwd=tmp_path, capture_output=True, check=True)
        return done.stdout.decode(encoding)

    assert ("π/6" if encoding == "cp437" else "pi/6") in printed("growth", "--help")
    stored = EXAMPLE.parents[1] / "tests/report/format_1/growth.json"
    signed = re.findall(r"−\d[\d.]*", repr(preclin.load(stored)))
    report = printed("report", stored, "--out", "out")
    assert signed and all(f"-{number[1:]}" in report for number in signed)
    assert "?" not in report
