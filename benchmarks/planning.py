"""A thousand simulated studies beside a gamm4 loop, on one core and two; whole plans; memory."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import preclin
from benchmarks.growth import GAMM4, R_SETUP
from benchmarks.harness import (
    against,
    command_megabytes,
    command_seconds,
    r_seconds,
    whole_command,
    within,
    yardstick,
)

STUDIES = 1000
R_STUDIES = 10
# In a process of its own, as a user's would be. The time includes starting the workers.
TALLY = """
import sys, time
from preclin.analyses.growth.options import Scenario
from preclin.analyses.growth.plan import PLANNING
from preclin.planning import tally
def work(replicates, workers):
    tally(PLANNING.assess, [Scenario(arms=4, animals=8)], ["spline"], replicates=replicates,
          workers=workers, batch=PLANNING.batch)
work(2, 1)
start = time.perf_counter()
work(*map(int, sys.argv[1:]))
print(time.perf_counter() - start)
"""


def tally_seconds(workers):
    """Wall time, as two cores spend no less CPU than one."""
    line = [sys.executable, "-c", TALLY, str(STUDIES), str(workers)]
    return statistics.median(float(subprocess.check_output(line)) for _ in range(3))


def gamm4_seconds():
    """For one study, fitted alone: no simulation and no contrasts."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{seed}.csv") for seed in range(R_STUDIES)]
        for seed, path in enumerate(paths):
            preclin.simulate("growth", arms=4, animals=8, seed=seed).to_csv(path, index=False)
        reads = (f"{R_SETUP.format(path=path)}; all <- c(all, list(d))" for path in paths)
        setup = "\n".join(["all <- list()", *reads])
        fit = GAMM4.replace("k = 10", "k = 9")  # a basis cannot have more columns than visits
        return r_seconds(setup, f"for (d in all) {fit}", repeats=1) / R_STUDIES


def run():
    one, two = tally_seconds(1), tally_seconds(2)
    work = f"{STUDIES:,} studies of 4 arms of 8 mice, one core"
    yield against(work, one, "a gamm4 loop", STUDIES * gamm4_seconds(), 100)
    yield against("The same on two cores", two, "one core", one, 1.7)

    for name in ("growth", "trial", "delay", "adaptation"):
        wall = command_seconds(
            "plan", name, "--workers", 2, repeats=1 if name == "adaptation" else 3
        )
        yield within(f"`preclin plan {name}`", wall, wall / yardstick(), "yardsticks", 320)

    plan = ("plan", "competition", "--json", "--workers", 1, "--replicates")
    few, many = (command_megabytes(*plan, replicates)[0] for replicates in (500, 5000))
    work = "Peak memory of a plan with ten times the replicates"
    yield within(work, command_seconds(*plan, 5000, repeats=1), many / few, "times", 1.1)
    large = ("plan", "growth", "--animals", 80, "--tgi", 20, "--replicates", 50, "--workers", 1)
    yield whole_command("A plan for 320 mice, 50 replicates", *large, repeats=1)
