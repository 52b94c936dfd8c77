"""Allocation: the draw by itself, and the whole command."""

import tempfile
from pathlib import Path

import preclin
from benchmarks.harness import command_seconds, seconds, within


def run():
    for mice, arms in ((32, 4), (1000, 4), (1000, 40)):
        table = preclin.simulate("allocate", animals=mice, both_sexes=True)
        names, work = [f"Arm {n + 1}" for n in range(arms)], f"{mice:,} mice in {arms} arms"
        ours = seconds(lambda t=table, n=names: preclin.allocate(t, arms=n), repeats=3)
        yield within(f"`preclin.allocate`, {work}", ours, ours, "s", most=2)
        if arms == 4:
            with tempfile.TemporaryDirectory() as folder:
                table.to_csv(path := Path(folder) / "mice.csv", index=False)
                ours = command_seconds("allocate", path, "--arms", *names, "--seed", 1)
            yield within(f"`preclin allocate`, {work}", ours, ours, "s", most=2)
