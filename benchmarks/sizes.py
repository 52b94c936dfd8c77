"""Each analysis through each interface, on its default scenario and on ten times as much."""

import tempfile
from functools import partial
from pathlib import Path

import preclin
from benchmarks.harness import command_seconds, on_the_clock
from tests.web.visitor import running

HEADER = "Seconds, usual and tenfold", "Command", "Function", "`save`", "Page"
TENFOLD = {
    "growth, 32 mice": {"animals": 80},
    "growth, 4 arms": {"arms": 40},
    "trial, 25 models": {"models": 250},
    "delay, 120 mice": {"animals": 200},
    "competition, 8 mice": {"animals": 80},
    "competition, 1 experiment": {"experiments": 10},
    "adaptation, 768 wells": {"wells": 480},
    "adaptation, 8 cells in view": {"seeded_cells": 10_000},
    "allocate, 40 mice": {"animals": 400},
    "monitor, 32 mice": {"animals": 80},
}
# As flags, as keywords, and as the page's fields.
NEEDED = {
    "allocate": (["--arms", "A", "B"], {"arms": ["A", "B"]}, {"arms": "A\nB"}),
    "monitor": (["--size-limit", 1500], {"size_limit": 1500}, {"size_limit": "1500"}),
}


def run():
    with tempfile.TemporaryDirectory() as folder, running(folder) as (_, visitor):
        usual = {}
        for work, larger in TENFOLD.items():
            name = work.partition(",")[0]
            times = partial(_times, name, Path(folder), visitor)
            usual[name] = usual.get(name) or times({})
            yield (
                work,
                *(f"{a:.2f}, {b:.2f}" for a, b in zip(usual[name], times(larger), strict=True)),
            )


def _times(name, folder, visitor, scenario):
    flags, keywords, fields = NEEDED.get(name, ([], {}, {}))
    preclin.simulate(name, **scenario).to_csv(path := folder / "study.csv", index=False)
    analyse = partial(getattr(preclin, name), path, **keywords)
    result = analyse()

    def on_the_page():
        assert (
            "<article>"
            in visitor.submit(visitor.upload(path.read_bytes(), analysis=name), **fields).text
        )

    works = analyse, lambda: result.save(tempfile.mkdtemp(dir=folder)), on_the_page
    return command_seconds(name, path, *flags, repeats=1), *(on_the_clock(w, 1) for w in works)
