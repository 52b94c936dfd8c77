"""Timing, for us and for R. A fit takes CPU seconds on one thread, and a command seconds on the clock.

A benchmark module's `run()` yields the rows that `against`, `within` and `whole_command` make.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def seconds(work, repeats=7):
    """Of a warm call."""
    work()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def r_seconds(setup, work, repeats=5):
    """Of a warm R expression."""
    script = f"""suppressMessages(suppressWarnings({{
        {setup}
        work <- function() {{ {work} }}
        work()
        times <- replicate({repeats}, sum(system.time(work(), gcFirst = FALSE)[1:2]))
    }}))
    cat(median(times))"""
    done = subprocess.run(["Rscript", "-"], input=script, text=True, capture_output=True)
    if done.returncode:
        sys.exit(f"R failed. docs/speed.md lists what it needs.\n{done.stderr}")
    return float(done.stdout.split()[-1])


@cache
def yardstick():
    """One warm lme4 fit of `sleepstudy`: the unit for peers that cannot be installed."""
    fits = "for (i in 1:20) lmer(Reaction ~ Days + (Days | Subject), sleepstudy)"
    return r_seconds("library(lme4)", fits) / 20


def command_line(arguments):
    return [sys.executable, "-m", "preclin", *map(str, arguments)]


def on_the_clock(work, repeats=3):
    """Seconds of a warm call."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def command_seconds(*arguments, repeats=3, first_run=False):
    """Of `preclin`, in an empty folder. A `first_run` finds no compiled code and no list of fonts."""

    def run():
        with tempfile.TemporaryDirectory() as folder:
            caches = dict.fromkeys(("NUMBA_CACHE_DIR", "MPLCONFIGDIR") if first_run else (), folder)
            settings = {"env": os.environ | caches, "stdout": subprocess.DEVNULL}
            subprocess.run(command_line(arguments), cwd=folder, check=True, **settings)

    return on_the_clock(run, repeats)


def command_megabytes(*arguments):
    """The most that the command and its workers hold at once, and the size of its report.

    Pages that they share count twice.
    """
    with tempfile.TemporaryDirectory() as folder:
        command = psutil.Popen(command_line(arguments), cwd=folder, stdout=subprocess.DEVNULL)
        most = 0
        while command.poll() is None:
            with suppress(psutil.Error):
                most = max(most, sum(p.memory_info().rss for p in (command, *command.children())))
            time.sleep(0.002)
        assert command.returncode == 0
        return most / 2**20, sum(p.stat().st_size for p in Path(folder).glob("*/*.html")) / 2**20


def duration(value):
    unit, scale = ("s", 1) if value >= 1 else ("ms", 1e3) if value >= 1e-3 else ("µs", 1e6)
    return f"{value * scale:.3g} {unit}"


def against(work, ours, peer, theirs, least=None):
    """A row for how many times faster we are than a peer."""
    ratio = theirs / ours
    target = "" if least is None else _target(f"{least:g}×", ratio >= least)
    shown = f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.1f}"
    return work, duration(ours), f"{shown}× {peer} ({duration(theirs)})", target


def within(work, ours, value, unit, most=None):
    """A row for a figure with a ceiling."""
    target = "" if most is None else _target(f"{most:g} {unit}", value <= most)
    return work, duration(ours), f"{value:.{3 if value < 100 else 4}g} {unit}", target


def whole_command(work, *arguments, yardsticks=None, megabytes=None, repeats=3):
    """A row for the time and peak memory of one command."""
    ours, memory = command_seconds(*arguments, repeats=repeats), command_megabytes(*arguments)[0]
    limits = [(yardsticks, ours / yardstick(), "yardsticks"), (megabytes, memory, "MB")]
    measured = ", ".join(f"{value:.0f} {unit}" for _, value, unit in limits)
    targets = [_target(f"{most} {unit}", value <= most) for most, value, unit in limits if most]
    return work, duration(ours), measured, ", ".join(targets)


def _target(text, met):
    return text if met else f"{text} (**missed**)"
