"""`preclin adaptation`: the likelihood, the whole command and the simulator."""

from pathlib import Path

import numpy as np

import preclin
from benchmarks.harness import (
    DATA,
    against,
    command_seconds,
    seconds,
    whole_command,
    within,
    yardstick,
)
from preclin.analyses.adaptation.estimate.model import CellModel
from preclin.analyses.adaptation.options import PAPER_VIEW, Options, Scenario
from preclin.analyses.adaptation.prepare import prepare
from preclin.api import cells

COUNTS = DATA / "adaptation" / "counts.csv"
EXAMPLE = Path(__file__).parents[1] / "examples" / "adaptation.csv"
PAPER = 0.084  # yardsticks for one log-likelihood by the paper's compiled solvers
BATCH = 128


def run():
    options = Options(seeded_cells=1000, view_fraction=PAPER_VIEW)
    model = CellModel.of(prepare(preclin.read(COUNTS, "adaptation").dataset, options), options)
    spread = [0.007, 0.06, 0.02, 0.01, 0.25, 1.0]  # about that of the posterior
    points = np.random.default_rng(1).normal(model.point(vars(Scenario())), spread, (BATCH, 6))
    each = seconds(lambda: model.log_likelihood(points.clip(*model.box)), repeats=41) / BATCH
    work = f"One log-likelihood of 768 wells, in a batch of {BATCH}"
    yield against(work, each, "the paper's PDE and master equation", PAPER * yardstick(), least=20)

    simulation = seconds(lambda: cells.simulate(cells.Continuous(), 7, founders=10_000))
    yield within("Simulate 10,000 founders for 7 days", simulation, simulation, "s", most=1)

    work = "`preclin adaptation` on the example, converged, with its report"
    yield whole_command(work, "adaptation", EXAMPLE, yardsticks=250, megabytes=500)
    first = command_seconds("adaptation", EXAMPLE, repeats=1, first_run=True)
    work = "The same, the first run after an install"
    yield within(work, first, first / yardstick(), "yardsticks", most=500)
