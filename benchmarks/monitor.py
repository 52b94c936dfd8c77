"""The monitor, on one study and on all of PDXE."""

from benchmarks.harness import DATA, command_seconds, within


def run():
    for work, path, most in (
        ("46 mice", "growth/case1_vismodegib.csv", 2),
        ("PDXE, 49,018 readings", "public/pdxe_curves.txt", 5),
    ):
        ours = command_seconds("monitor", DATA / path, "--size-limit", 1500, "--weight-loss", 20)
        yield within(f"`preclin monitor`, {work}", ours, ours, "s", most=most)
