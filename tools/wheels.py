"""Show that a plain `pip install` needs no compiler: `python tools/wheels.py`, with uv installed.

pip takes the newest release even if it has only source code for the platform. So the dependencies are
resolved with sources allowed, and then every chosen release must have a wheel. uv does the resolving,
because pip judges environment markers by the machine that it runs on.
"""

import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
PLATFORMS = {
    "Windows": "x86_64-pc-windows-msvc",
    "Windows on ARM": "aarch64-pc-windows-msvc",
    "Linux": "x86_64-manylinux_2_28",
    "Linux on ARM": "aarch64-manylinux_2_28",
    "Apple silicon": "aarch64-apple-darwin",
    "Intel Mac": "x86_64-apple-darwin",
}
# No release of these libraries has a wheel there.
UNSUPPORTED = {
    **{("Windows on ARM", python): {"clevercsv"} for python in PYTHONS},
    ("Windows on ARM", "3.11"): {"clevercsv", "numba", "llvmlite"},
    ("Intel Mac", "3.14"): {"numba", "llvmlite"},
}


def resolve(wanted, platform, python, *flags):
    """The chosen releases as pins, or None if there is no such choice."""
    line = [sys.executable, "-m", "uv", "pip", "compile", "-", "--quiet", "--no-header"]
    line += ["--no-annotate", "--python-platform", platform, "--python-version", python, *flags]
    run = subprocess.run(line, input="\n".join(wanted), capture_output=True, text=True)
    if run.returncode and "No solution found" not in run.stderr:
        sys.exit(run.stderr)
    return None if run.returncode else run.stdout.split()


def without_wheels(pins, platform, python):
    """By halving, since uv names only one. The first resolution has fetched all that is needed."""
    if resolve(pins, platform, python, "--offline", "--no-deps", "--only-binary", ":all:"):
        return []
    if len(pins) == 1:
        return pins
    halves = pins[: len(pins) // 2], pins[len(pins) // 2 :]
    return [pin for half in halves for pin in without_wheels(half, platform, python)]


def check(case):
    """A line of the report, and whether it is as expected."""
    name, python = case
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    pins = resolve(project["project"]["dependencies"], PLATFORMS[name], python)
    missing = without_wheels(pins, PLATFORMS[name], python) if pins else ["any choice of releases"]
    found = f"no wheel for {', '.join(missing)}" if missing else f"all {len(pins)} have wheels"
    expected = {pin.partition("==")[0] for pin in missing} == UNSUPPORTED.get(case, set())
    return f"{name:15} {python:5} {found}", expected


def main():
    failed = False
    with ThreadPoolExecutor(3) as pool:
        for line, expected in pool.map(check, product(PLATFORMS, PYTHONS)):
            print(line if expected else f"{line}  <- not as expected", flush=True)
            failed |= not expected
    return failed


if __name__ == "__main__":
    sys.exit(main())
