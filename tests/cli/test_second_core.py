"""A command lends work to a second core, and gives the same files with it or without."""

import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from preclin import InputError
from preclin.core.aside import aside
from preclin.planning.processes import second_core

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 2)


@pytest.mark.parametrize("analysis", ["trial", "adaptation"])
def test_the_files_do_not_depend_on_the_cores(analysis, tmp_path):
    def files(cores):
        (place := tmp_path / cores).mkdir()
        line = [sys.executable, "-m", "preclin", analysis, EXAMPLES / f"{analysis}.csv"]
        environment = {**os.environ, "LOKY_MAX_CPU_COUNT": cores}
        run = subprocess.run(line, cwd=place, env=environment, capture_output=True, check=True)
        assert not run.stderr
        stored = json.loads((place / analysis / "result.json").read_bytes())
        return stored, {path.name: path.read_bytes() for path in place.rglob("*.svg")}

    alone = files("1")
    assert len(alone[1]) > 5 and files("2") == alone


def wait_for(result):
    """Until the worker has done it, so that it cannot be taken back."""
    [future] = (c.cell_contents for c in result.__closure__ if hasattr(c.cell_contents, "done"))
    future.exception()
    return result


def begun(call):
    return wait_for(aside(call))


def test_work_goes_to_the_other_process_and_its_refusals_come_back(two_cores):
    def refuse():
        raise InputError("No.")

    with second_core():
        assert begun(os.getpid)() != os.getpid()
        with pytest.raises(InputError, match=r"No\."):
            begun(refuse)()
    assert aside(os.getpid)() == os.getpid()


def test_work_is_done_here_if_the_worker_dies(two_cores):
    def dies_unless_in(process):
        return "done" if os.getpid() == process else os._exit(1)

    with second_core():
        assert begun(partial(dies_unless_in, os.getpid()))() == "done"
        assert begun(os.getpid)() == os.getpid()


def test_a_machine_that_allows_no_worker_does_without(two_cores, monkeypatch):
    def refused(*_, **__):
        raise PermissionError

    monkeypatch.setattr("loky.ProcessPoolExecutor", refused)
    with second_core():
        assert aside(os.getpid)() == os.getpid()


def test_work_is_of_the_objects_as_they_were_offered(two_cores):
    """The caller goes on to change them, while two earlier calls hold up the queue."""
    with second_core():
        held, earlier = [1], [aside(partial(time.sleep, 0.1)) for _ in range(2)]
        result = aside(partial(len, held))
        held.append(2)
        wait_for(result)
        assert result() == 1 and not any(wait() for wait in earlier)


def test_a_report_is_written_though_nobody_reads_the_verdict(tmp_path):
    line = [sys.executable, "-m", "preclin", "delay", EXAMPLES / "delay.csv"]
    with subprocess.Popen(line, cwd=tmp_path, stdout=subprocess.PIPE) as command:
        command.stdout.close()
    assert (tmp_path / "delay" / "report.html").exists()
