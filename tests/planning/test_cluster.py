"""A real Dask scheduler and its workers, all started here on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from preclin import InputError
from preclin.core.progress import listening
from preclin.planning import cluster
from tests.planning.two_groups import assess, entry

distributed = pytest.importorskip("distributed")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def start(tmp_path, request):
    """Start `dask scheduler` or `dask worker`, until the test ends."""
    environment = os.environ | {"PYTHONPATH": str(request.config.rootpath)}
    with ExitStack() as stack:

        def run(*arguments):
            line = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = subprocess.Popen(line, cwd=tmp_path, env=environment)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield run


@pytest.fixture
def scheduler(start, tmp_path):
    """A scheduler's process and its address."""
    file = tmp_path / "scheduler.json"
    process = start("scheduler", "--port", "0", "--scheduler-file", str(file))
    while not (file.exists() and file.read_text("utf-8").endswith("}")):
        assert process.poll() is None
        time.sleep(0.05)
    return process, json.loads(file.read_text("utf-8"))["address"]


def test_a_killed_worker_changes_nothing_and_a_lost_scheduler_is_reported(
    plan, start, scheduler, tmp_path, monkeypatch
):
    process, address = scheduler
    with monkeypatch.context() as patch, pytest.raises(InputError, match="has no workers"):
        patch.setattr(cluster, "WORKER_SECONDS", 0.1)
        plan(scheduler=address)

    workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    with distributed.Client(address, set_as_default=False, timeout=60) as client:
        client.wait_for_workers(2, timeout=120)
    victim, killed = workers[0], tmp_path / "killed"
    pid = victim.pid

    def fatal_to_the_victim(scenario, rng, replicates, methods):
        """It is killed at work on a chunk of the second round, which must be run again."""
        if os.getpid() == pid and len(methods) > 1:
            killed.touch()
            os.kill(pid, 9)
        return assess(scenario, rng, replicates, methods)

    found = plan(entry(assess=fatal_to_the_victim), scheduler=address)
    assert killed.exists()
    assert victim.wait(60) != 0
    assert found.to_json() == plan().to_json()

    with monkeypatch.context() as patch, pytest.raises(InputError, match="Install preclin 99"):
        patch.setattr(cluster, "__version__", "99")
        plan(scheduler=address)

    def kill_the_scheduler(task, done, total):
        if done > 2000:
            process.kill()

    with listening(kill_the_scheduler), pytest.raises(InputError, match="stopped answering"):
        plan(scheduler=address)


@pytest.mark.parametrize("listens", [False, True], ids=["refuses", "silent"])
def test_a_scheduler_that_does_not_answer(plan, monkeypatch, listens):
    monkeypatch.setattr(cluster, "SCHEDULER_SECONDS", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listens:
            held.listen()
        with pytest.raises(InputError, match="No Dask scheduler answered"):
            plan(scheduler=f"tcp://127.0.0.1:{held.getsockname()[1]}")


@pytest.mark.parametrize("address", ["", "scheduler.json"])
def test_what_is_not_an_address(plan, address):
    with pytest.raises(InputError, match="needs an address"):
        plan(scheduler=address)
