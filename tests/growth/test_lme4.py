"""Models that the paper's studies do not exercise, against the answers of lme4_answers.R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import preclin
from preclin.models.growth_curves import GrowthModel, fit_growth
from preclin.numerics.bases import polynomial

LME4 = json.loads(Path(__file__).with_name("lme4_answers.json").read_text("utf-8"))
STUDY = pd.DataFrame(LME4["study"]).rename(columns={"mouse": "animal"})
LEFT = STUDY.query("tumor == 'left'").drop(columns="tumor")


def test_optimum_is_never_worse_than_lme4s():
    small = pd.DataFrame(LME4["small"])
    assert len(small) == 200
    assert small.singular.mean() > 0.5
    y = np.array(small.y.tolist(), dtype=float).reshape(-1, 2, 4, 1, 4)
    fit = fit_growth(GrowthModel(polynomial(1), 0, 21), np.array([0.0, 7, 14, 21]), y)
    assert fit.mixed.optimum.converged.all()
    assert (fit.criterion < small.criterion + 1e-4).all()
    assert np.median(abs(fit.criterion - small.criterion)) < 1e-5


@pytest.mark.parametrize(
    ("name", "table", "options"),
    [
        ("nested", STUDY, {"errors": "kenward-roger"}),
        ("shared_baseline", LEFT, {"errors": "kenward-roger", "randomised": True}),
        ("weighted", LEFT, {"errors": "model", "first_day_weight": 100}),
        ("square_root", LEFT, {"errors": "model", "transform": "sqrt"}),
    ],
)
def test_slopes(name, table, options):
    result = preclin.growth(table, curve="linear", walk=False, **options)
    ours = result.estimates.query("quantity == 'slope' and versus == ''")
    for column, expected in LME4[name].items():
        np.testing.assert_allclose(ours[column], expected, rtol=1e-3, err_msg=column)


def test_working_in_small_pieces_changes_nothing(monkeypatch):
    whole = preclin.growth(STUDY).estimates
    monkeypatch.setattr("preclin.core.arrays.CELLS_AT_ONCE", 1500)
    pd.testing.assert_frame_equal(preclin.growth(STUDY).estimates, whole, rtol=1e-7)
