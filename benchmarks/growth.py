"""The growth model beside gamm4 and mgcv's `bam`, and the whole command."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import preclin
from benchmarks.harness import DATA, against, r_seconds, seconds, whole_command
from preclin.analyses.growth.estimate.curves import compare, fit_curves
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import prepare

CASES = ("case1_vismodegib", "case2_palbociclib", "case3_gdc0084")
R_SETUP = """library(gamm4)
    d <- read.csv("{path}"); d <- d[!is.na(d$volume), ]
    d$y <- log(d$volume + 1); d$group <- factor(d$group); d$animal <- factor(d$animal)"""
GAMM4 = "gamm4(y ~ group + s(day, by = group, k = 10), random = ~ (day | animal), data = d)"
BAM = """bam(y ~ group + s(day, by = group, k = 10) + s(animal, bs = "re") +
    s(animal, day, bs = "re"), data = d, discrete = TRUE)"""


def fit_seconds(path, **options):
    """From the arrays to each arm's eGaIT and its differences, with their errors."""
    dataset = preclin.read(path, "growth").dataset
    options = Options(control=dataset["group"][0], **options)
    study = prepare(dataset, options)
    return seconds(lambda: compare(fit_curves(study, options), study, options), repeats=21)


def ten_times(path, folder):
    """The same design with ten times the mice: each copy has its own level, slope and noise."""
    rng, table = np.random.default_rng(1), pd.read_csv(path)
    table = pd.concat(table.assign(animal=table.animal.astype(str) + f"-{n}") for n in range(10))
    level, slope = rng.normal(0, [[0.1], [0.008]], (2, table.animal.nunique()))[
        :, table.animal.factorize()[0]
    ]
    table["volume"] *= np.exp(level + slope * table.day + rng.normal(0, 0.08, len(table)))
    table.to_csv(large := Path(folder, "large.csv"), index=False)
    return large


def simulated(path, days):
    """Four arms, with one mouse for each row of `days`."""
    rng, mouse = np.random.default_rng(1), np.indices(days.shape)[0]
    level, slope = rng.normal(0, 0.2, (2, len(days), 1))
    y = (
        5
        + level
        + (2 - 0.4 * (mouse % 4) + slope) * days / days.max()
        + rng.normal(0, 0.1, days.shape)
    )
    arm = np.array(["Vehicle", "A", "B", "C"])[mouse % 4]
    columns = {"group": arm, "animal": mouse, "day": days, "volume": np.exp(y).round(1)}
    pd.DataFrame({name: values.ravel() for name, values in columns.items()}).to_csv(
        path, index=False
    )
    return path


def run():
    paths = [DATA / f"growth/{case}.csv" for case in CASES]
    with tempfile.TemporaryDirectory() as folder:
        large = ten_times(paths[0], folder)
        names = ("case 1", "case 2", "case 3", "460 mice")
        for name, path, least in zip(names, [*paths, large], (50, None, 50, 100), strict=True):
            ours, setup = fit_seconds(path, published=True), R_SETUP.format(path=path)
            repeats = 1 if path == large else 5
            gamm4 = r_seconds(setup, GAMM4, repeats)
            yield against(f"Published spline fit, {name}", ours, "gamm4", gamm4, least)
            yield against("The same", ours, "bam", r_seconds(setup, BAM, repeats), 10)
            yield against(
                "Default fit, with its small-sample errors", fit_seconds(path), "gamm4", gamm4
            )
        yield whole_command("Command, case 1", "growth", paths[0], yardsticks=150, megabytes=250)
        yield whole_command("The same with `--json`", "growth", paths[0], "--json", yardsticks=80)
        daily = simulated(Path(folder, "daily.csv"), np.tile(np.arange(365), (32, 1)))
        yield whole_command("32 mice read daily for a year", "growth", daily, megabytes=250)
        for mice, megabytes in ((1000, 300), (3200, 960)):
            late = np.random.default_rng(2).uniform(0, 3, (mice, 10)) * (np.arange(10) > 0)
            own = simulated(Path(folder, "own.csv"), (3.5 * np.arange(10) + late).round(3))
            work = f"{mice:,} mice, each on its own days"
            yield whole_command(work, "growth", own, megabytes=megabytes, repeats=1)
