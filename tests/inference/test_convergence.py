import importlib.util

import numpy as np
import pytest
from pytest import approx

from preclin.inference.convergence import diagnose


@pytest.mark.parametrize(("stay", "apart"), [(0, 0), (0.8, 0), (0.95, 0), (0.5, 0.3)])
def test_the_diagnostics_are_those_of_arviz(require, stay, apart):
    require(importlib.util.find_spec("arviz_stats"), "ArviZ is not installed")
    from arviz_stats.base import array_stats as arviz

    rng = np.random.default_rng(1)
    draws = rng.standard_t(3, (8, 1501)) + apart * rng.normal(size=(8, 1))
    for step in range(1, draws.shape[1]):  # a refused move repeats the draw
        draws[:, step] = np.where(rng.random(8) < stay, draws[:, step - 1], draws[:, step])
    effective = min(arviz.ess(draws), arviz.ess(draws, method="tail", prob=(0.05, 0.95)))
    assert diagnose(draws) == (approx(arviz.rhat(draws), abs=1e-6), approx(effective, rel=0.02))


def test_chains_that_never_moved_have_not_converged():
    assert diagnose(np.ones((4, 100))) == (np.inf, 0)
