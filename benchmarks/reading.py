"""Reading the 49,018 rows of the PDXE study, and ten copies of it in one file."""

import tempfile
from pathlib import Path

import preclin
from benchmarks.harness import DATA, command_megabytes, seconds, whole_command, within, yardstick

PDXE = DATA / "public/pdxe_curves.txt"


def run():
    for name in ("clean.csv", "study_software_export.xlsx"):
        time = seconds(lambda name=name: preclin.read(DATA / "layouts" / name, "growth"))
        yield within(f"Read 324 readings: {name}", time, time / yardstick(), "yardsticks")
    once = seconds(lambda: preclin.read(PDXE), repeats=3)
    yield within("Read PDXE, 49,018 rows", once, once / yardstick(), "yardsticks", most=30)
    yield whole_command("`preclin inspect` on PDXE", "inspect", PDXE, "--json")
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder, "ten_times.txt")
        header, *lines = PDXE.read_text("utf-8").splitlines(keepends=True)
        large.write_text(
            header + "".join(f"{copy}{line}" for copy in "ABCDEFGHIJ" for line in lines)
        )
        tenfold = seconds(lambda: preclin.read(large), repeats=1)
        yield within("Read 490,180 rows", tenfold, tenfold / once, "times as long", most=12)
        # Beyond what the command needs for a small file.
        small, usual, most = (
            command_megabytes("inspect", path, "--json")[0]
            for path in (DATA / "layouts/clean.csv", PDXE, large)
        )
        growth = (most - small) / (usual - small)
        yield within(f"The same, in {most:.0f} MB", tenfold, growth, "times the memory", most=12)
