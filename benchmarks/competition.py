"""Speed of the competition analysis."""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import (
    against,
    command_megabytes,
    command_seconds,
    seconds,
    within,
    yardstick,
)
from preclin.analyses.competition.estimate.comparisons import paired_t_tests
from preclin.analyses.competition.estimate.growth_models import growth_model
from preclin.analyses.competition.estimate.parameters import bootstrap
from preclin.analyses.competition.options import Options, Scenario
from preclin.analyses.competition.simulate import simulate
from preclin.cli import main
from validation._competition import paper_study, real_designs

DMOD_YARDSTICKS = 360
AS_DMOD = Options(published=True, errors="log-normal", shared_start=True, penalty=True)


def fit_and_profile(study, options):
    model = growth_model("exponential", study.batch, options)
    return model.profiles(model.rows())


def once(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def detection_study():
    rng = np.random.default_rng(1)
    for scenario in paper_study().values():
        batch = simulate(scenario, rng, 100).batch
        paired_t_tests(batch)
        for name in ("exponential", "logistic"):
            growth_model(name, batch, Options(published=True)).test()


def bootstraps():
    rng = np.random.default_rng(1)
    for scenario in real_designs(0.05):
        bootstrap(
            growth_model("exponential", simulate(scenario, rng, 1).batch, Options()), 500, rng
        )


def screen(experiments, seconds_allowed=None, megabytes=None):
    with tempfile.TemporaryDirectory() as folder:
        file = str(Path(folder) / "screen.csv")
        design = f"--experiments {experiments} --animals 9 --guides 3 --effect 0.1".split()
        main(["simulate", "competition", *design, "--out", file])
        line = "competition", file, "--json"
        ours, memory = command_seconds(*line, repeats=1), command_megabytes(*line)[0]
    work = f"A screen of {experiments:,} experiments with 3 guides, --json"
    yield within(work, ours, ours, "s", seconds_allowed)
    yield within(f"{work}: memory", ours, memory, "MB", megabytes)


def run():
    study, dmod = simulate(Scenario(), np.random.default_rng(1), 1), DMOD_YARDSTICKS * yardstick()
    for name, options in (("dMod's model", AS_DMOD), ("a start for each mouse", Options())):
        ours = seconds(lambda options=options: fit_and_profile(study, options))
        yield against(f"16 readings, fit and all profiles, {name}", ours, "dMod", dmod, 200)
    ours = once(detection_study)
    yield within("1,200 assays simulated, with both models' intervals", ours, ours, "s", 60)
    ours = once(bootstraps)
    yield within("500 bootstraps of all parameters, for 44 exponential fits", ours, ours, "s", 30)
    yield from screen(2000, 10, 500)
    yield from screen(20_000)
