"""The figures that DRAP and the PDXE encyclopedia give, and what real studies must not hide."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import preclin
from preclin.core.arrays import encode, pad, positions
from preclin.tumours.events import crossing_time
from preclin.tumours.responses import MRECIST, best_responses, mrecist_class

DRAP = {
    "tgi_change": [27.07, 56.15, 84.12, 39.35, 92.55],
    "tgi_relative": [23.56, 49.34, 73.11, 34.10, 79.81],
    "tgi_area": [25.65, 49.07, 71.52, 40.63, 84.95],
}


def test_tgi_matches_drap(data):
    # DRAP counts the zeros after one mouse's death as readings.
    estimates = preclin.growth(data / "public/six_arms_volume.csv", as_written=True).estimates
    for quantity, expected in DRAP.items():
        rows = estimates[estimates.quantity == quantity]
        assert rows.estimate.tolist() == approx(expected, abs=0.005)
        assert set(rows.subset) == {"day 21"}


@pytest.fixture(scope="module")
def pdxe(data):
    """The published table, and the days and volumes of those of its rows that have a curve."""
    published = pd.read_csv(data / "public/pdxe_published_metrics.txt", sep="\t")
    table = pd.read_csv(data / "public/pdxe_curves.txt", sep="\t")
    table = table.sort_values("Days Post T0", kind="stable")
    curve, first = encode(table.Model.to_numpy(), table.Treatment.to_numpy())
    day, volume = (
        pad(table[name].to_numpy(float), curve, positions(curve))
        for name in ("Days Post T0", "Volume (mm3)")
    )
    keys = table.iloc[first][["Model", "Treatment"]].assign(curve=np.arange(len(first)))
    matched = published.merge(keys)
    return published, matched, day[matched.curve], volume[matched.curve]


def test_mrecist_thresholds_give_every_published_class(pdxe):
    table = pdxe[0]
    classes = mrecist_class(table.BestResponse.to_numpy(), table.BestAvgResponse.to_numpy())
    assert len(table) == 3487
    assert np.array(MRECIST)[classes].tolist() == table.ResponseCategory.str[:2].tolist()


def test_best_average_response_recomputes(pdxe):
    _, table, day, volume = pdxe
    best, average = best_responses(day, volume)
    classes = np.array(MRECIST)[mrecist_class(best, average)]
    agreeing = abs(average - table.BestAvgResponse) <= 0.11
    # Six curves lack their first week or more, and with it the baseline of the published figure.
    assert len(table) == 3451 and (day[~agreeing, 0] >= 7).tolist() == [True] * 6
    assert (classes == table.ResponseCategory.str[:2]).sum() == 3135


def test_time_to_double_recomputes(pdxe):
    _, table, day, volume = pdxe
    time, doubled = crossing_time(day, volume, 2 * volume[:, 0], log=False)
    agreeing = (abs(time - table.TimeToDouble) <= 0.11)[doubled].sum()
    assert (doubled.sum(), agreeing) == (2552, 2455)


def test_means_of_survivors_are_not_growth_even_without_fates(data):
    path = data / "public/combination_CR1197.csv"
    result = preclin.growth(path)
    assert set(result.tables["tgi"].Day) == {50}

    later = preclin.growth(path, endpoint_day=57)
    assert later.tables["tgi"].loc[0, ["Mice", "Controls"]].tolist() == [5, 3]
    assert "survivors_only" in {note.code for note in later.notes if note.level == "warning"}
    assert "tgi_change" not in set(preclin.growth(path, endpoint_day=68).estimates.quantity)


def test_cures_are_complete_responses(data):
    tables = preclin.growth(data / "public/melanoma_with_zeros.csv", control="A").tables
    readings = pd.read_csv(data / "public/melanoma_with_zeros.csv").dropna().sort_values("Day")
    cured = (readings.groupby(["Treatment", "ID"]).Volume.last() == 0).groupby("Treatment").sum()
    assert tables["responses"].Complete.tolist() == cured.tolist() == [0, 2, 0, 6]


def test_toxic_deaths_on_staggered_days_do_not_move_the_endpoint_day(data):
    result = preclin.growth(data / "growth/case3_gdc0084.csv", control="gdc0084_01_temo_00")
    assert result.tables["tgi"].Day.tolist() == [24] * 3
    assert result.tables["tgi"].Mice.tolist() == [5, 4, 3]
    assert "weight_loss" in {note.code for note in result.notes}
