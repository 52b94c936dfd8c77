"""Growth delay: the paper's simulation against R's loop, and the whole command."""

import numpy as np

from benchmarks.harness import DATA, against, r_seconds, seconds, whole_command
from preclin.analyses.delay.options import Scenario
from preclin.analyses.delay.plan import PLANNING

REPLICATES = 10_000
R_REPLICATES = 200  # R's time is in proportion
R_LOOP = f"""for (i in 1:{R_REPLICATES}) {{
    D <- c(rep(0, 20), runif(40, 1, 8), rep(c(0, 3, 6), each = 20))
    G <- rep(0:1, each = 60)
    T <- abs(rnorm(120, 1, 0.28)) * (9 + (3 - G) * D)
    for (level in c(0, 3, 6)) {{
        kept <- abs(D - level) <= 0.1 * level
        if (sum(kept & G == 0) > 1) t.test(T[kept & G == 0], T[kept & G == 1])
    }}
    anova(lm(T ~ D), lm(T ~ D * G))
    coxph(Surv(T) ~ D * G)$loglik[2] - coxph(Surv(T) ~ D)$loglik[2]
}}"""


def _simulate(methods, replicates):
    rng = np.random.default_rng(1)
    for _ in range(replicates // PLANNING.batch):
        PLANNING.assess(Scenario(), rng, PLANNING.batch, methods)


def run():
    ours = seconds(lambda: _simulate(["welch_any", "linear", "cox"], REPLICATES), repeats=3)
    theirs = r_seconds("library(survival)", R_LOOP, repeats=3) * REPLICATES / R_REPLICATES
    yield against("10,000 replicates of Welch, linear and Cox", ours, "R", theirs, least=15)
    for name in ("uncensored", "censored"):
        path = DATA / f"delay/{name}.csv"
        yield whole_command(f"`preclin delay`, 120 mice, {name}", "delay", path, yardsticks=220)
