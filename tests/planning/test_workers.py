"""Processes on this machine."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from preclin import InputError
from preclin.planning import tally
from tests.planning.two_groups import Scenario, entry

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses process groups and XDG_CACHE_HOME")


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_threads_may_plan_at_once_and_get_the_serial_answer(plan):
    with ThreadPoolExecutor(2) as threads:
        found = list(threads.map(lambda workers: plan(workers=workers).to_json(), (2, 3)))
    assert found == [plan().to_json()] * 2


@pytest.mark.parametrize("threads", [0, 1], ids=["forked", "started afresh"])
def test_a_script_needs_no_guard(plan, tmp_path, request, threads):
    script = tmp_path / "script.py"
    script.write_text(
        "import threading, time\n"
        "from preclin.api.planning import planned\n"
        "from preclin.core.mentions import in_python\n"
        "from preclin.report.stored import to_json\n"
        "from tests.planning.two_groups import entry\n"
        f"for _ in range({threads}):\n"
        "    threading.Thread(target=time.sleep, args=(600,), daemon=True).start()\n"
        "with planned(entry(), {'workers': 2}) as result:\n"
        "    print(to_json(result.worded(in_python)))\n"
    )
    paths = filter(None, [str(request.config.rootpath), os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (plan().to_json() + "\n", "")


def test_an_error_in_a_worker_keeps_its_message(plan):
    def refuse(*arguments):
        raise InputError("No such experiment.")

    with pytest.raises(InputError, match="No such experiment"):
        plan(entry(assess=refuse), workers=2)


def test_a_worker_that_dies_is_reported():
    with pytest.raises(InputError, match="worker process was killed"):
        tally(lambda *_: os._exit(1), [Scenario()], ["student"], replicates=10, workers=2)


@linux
@pytest.mark.parametrize("how", ["Ctrl-C", "killed"])
def test_a_stopped_command_leaves_no_process_and_no_result(tmp_path, cache, how):
    saving_at_once = (
        "import sys, preclin.cli, preclin.planning.checkpoint as c\n"
        "c.SECONDS_BETWEEN_SAVES = 0\n"
        "sys.exit(preclin.cli.main())"
    )
    line = [sys.executable, "-c", saving_at_once, "plan", "growth", "--workers", "2"]
    with subprocess.Popen(
        [*line, "--replicates", "1000000"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        try:
            wait_until(lambda: list(cache.glob("*.json")))
            children = psutil.Process(command.pid).children(recursive=True)
            if how == "Ctrl-C":
                os.killpg(command.pid, signal.SIGINT)
            else:
                command.kill()
            # The pipe closes only when every process that holds it has ended.
            errors = command.communicate(timeout=60)[1]
        finally:
            command.kill()
    assert len(children) >= 2
    wait_until(lambda: all(map(_ended, children)))
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]
    if how == "Ctrl-C":
        assert command.returncode == 130
        assert errors.startswith("Stopped. The same command will go on from here.\n")
        assert "Traceback" not in errors


def _ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
