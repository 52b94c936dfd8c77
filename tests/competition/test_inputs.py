"""Every way of giving the readings, and what is said of those that cannot be used."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import integrate

import preclin
from preclin.core.errors import InputError


def numbers(table, **flags):
    rows = preclin.competition(table, **flags).estimates
    rows = rows[rows.quantity != "start_ratio"]
    return rows[["estimate", "lower", "upper", "p"]].to_numpy()


def same(table, long):
    assert numbers(table) == approx(numbers(long), rel=1e-5, nan_ok=True)


def test_side_by_side(paired, long):
    same(paired, long)


def test_percentages(long):
    same(long.assign(share=100 * long.share), long)


def test_counts(paired, long):
    same(
        long.assign(edited=2000 * long.share, control=2000 * (1 - long.share)).drop(
            columns="share"
        ),
        long,
    )
    counts = {
        f"{when}_{kind}": 500 * abs(flip - paired[f"{when}_share"])
        for when in ("input", "output")
        for flip, kind in enumerate(("edited", "control"))
    }
    same(paired[["animal", "day"]].assign(**counts), long)


@pytest.mark.parametrize("seed", range(3))
def test_order_names_and_a_shift_of_days_change_nothing(long, seed):
    other = long.sample(frac=1, random_state=seed)
    same(other.assign(day=other.day + 3 * seed - 2, animal=other.animal.str.lower() + "x"), long)


def test_swapping_the_populations_turns_the_sign(long, row):
    one, other = (row(preclin.competition(t)) for t in (long, long.assign(share=1 - long.share)))
    assert (other.estimate, other.lower, other.p) == approx((-one.estimate, -one.upper, one.p))


def test_longer_days_give_a_slower_rate(long, row):
    one, other = (row(preclin.competition(t)) for t in (long, long.assign(day=7 * long.day)))
    assert (7 * other.estimate, 7 * other.upper, other.p) == approx(
        (one.estimate, one.upper, one.p)
    )


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        (
            lambda t: t.replace({0.41: 1.41}),
            {},
            r"row 12.*mouse C has the share 1\.41, which is out of",
        ),
        (lambda t: t.replace({0.41: -0.1}), {}, "mouse C has the share -0.1, which is out of"),
        (lambda t: t.drop(index=2), {}, "mouse C has no input reading"),
        (lambda t: t[t.day > 0], {}, "mouse A has no input reading"),
        (lambda t: pd.concat([t, t[3:4].assign(share=0.3)]), {}, "mouse D has a second reading"),
        (lambda t: t.assign(gene=[""] + ["MYC"] * 15).iloc[::-1], {}, "the gene is blank"),
        (lambda t: t.assign(share=t.share * np.where(t.day, 1, 100)), {}, "Use one unit"),
        (lambda t: t[t.animal == "A"], {}, "a fit needs 2"),
        (lambda t: t.assign(share=t.share * np.where(t.animal == "B", 1, 100)), {}, "Use one unit"),
        (lambda t: t.replace({0.41: 0}), {"errors": "log-normal"}, "above 0"),
        (lambda t: t, {"model": "logistic"}, "capacity= and input_cells="),
        (lambda t: t, {"capacity": 70, "input_cells": 400}, "do not fit a capacity of 70"),
        (lambda t: t, {"show": "TP53"}, "no experiment named 'TP53'"),
        (lambda t: t, {"published": True, "threshold": "calibrated"}, "no calibrated threshold"),
        (lambda t: t, {"start_day": 14}, "No mouse was read twice from day 14"),
        (lambda t: t, {"start_day": 99}, "No mouse was read twice from day 99"),
        (lambda t: t, {"control": "BFP"}, "control= names the control cells in a population"),
        (lambda t: t, {"exact_input": True}, "No mice share a reading"),
        (lambda t: t, {"published": True, "background": 0.01}, "take no background="),
        (lambda t: t, {"model": "exponential", "capacity": 1e9}, "Only the logistic model"),
        (lambda t: t[t.animal < "D"], {"capacity": 1e9, "input_cells": 5e4}, "needs 4 mice"),
        (lambda t: t.assign(share=t.share / 10), {"background": 0.05}, "baseline is at the assay"),
        (
            lambda t: t.rename(columns={"share": "edited"}).assign(control=1),
            {"percent": True},
            "has counts",
        ),
    ],
)
def test_refusals(long, change, flags, message):
    with pytest.raises(InputError, match=message):
        preclin.competition(change(long), **flags)


def test_a_mouse_without_an_output_is_named_and_left_out(long):
    result = preclin.competition(long.drop(index=10))
    assert "C" in next(note.text for note in result.notes if note.code == "no_output")
    same(long.drop(index=10), long[long.animal != "C"])


def test_vanished_cells_leave_the_interval_open(long, row):
    result = preclin.competition(long.assign(share=long.share.where(long.day == 0, 0)))
    for method in ("log_odds", "exponential"):
        found = row(result, "growth_difference", method)
        assert found.lower > 0 and np.isnan(found.upper)
    assert "vanished" in {note.code for note in result.notes}


def test_a_fraction_among_percentages_is_flagged(data):
    notes = preclin.competition(data.parent / "cases/reading/fraction_among_percents.csv").notes
    [text] = [note.text for note in notes if note.code == "slip"]
    assert "1 share looks" in text and "row 3" in text and "0.2336% on day 14" in text


@pytest.mark.parametrize(("place", "mouse"), [(2, "C"), (13, "F")])
def test_a_slipped_decimal_point_is_flagged_in_inputs_and_outputs(long, place, mouse):
    assert "slip" not in {note.code for note in preclin.competition(long).notes}
    long.loc[place, "share"] /= 10
    [text] = [note.text for note in preclin.competition(long).notes if note.code == "slip"]
    assert "1 share looks" in text and f"mouse {mouse} " in text


SHARES = st.sampled_from([0, 1, 0.5, 0.5, 0.001, 0.25, 0.99])


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.sampled_from([1, 14, 14, 300]), SHARES, SHARES), min_size=1, max_size=5),
    st.sampled_from([{}, {"published": True}, {"shared_start": True, "penalty": True}]),
    st.sampled_from([{}, {}, {}, {"capacity": 1e6, "input_cells": 1e4}]),
)
@example([(1, 0, 1), (300, 0.5, 0)], {}, {})
def test_degenerate_assays_give_a_result_or_a_refusal(mice, flags, sizes):
    table = pd.DataFrame(mice, columns=["day", "input_share", "output_share"])
    try:
        result = preclin.competition(table.assign(animal=range(len(table))), **flags, **sizes)
    except InputError:
        return
    found = result.estimates.query("quantity == 'growth_difference'")
    assert np.isfinite(found.estimate).all() and found.p.between(0, 1).all()
    assert "nan" not in repr(result).lower()


COURSES = st.dictionaries(st.sampled_from([7, 14, 15, 40]), SHARES, max_size=4)


@settings(max_examples=40)
@given(
    st.lists(st.tuples(SHARES, COURSES), min_size=2, max_size=6), st.sampled_from([None, None, 7])
)
def test_ragged_courses_give_a_result_or_a_refusal(mice, start_day):
    rows = [
        (m, *reading)
        for m, (first, later) in enumerate(mice)
        for reading in {0: first, **later}.items()
    ]
    try:
        result = preclin.competition(
            pd.DataFrame(rows, columns=["animal", "day", "share"]), start_day=start_day
        )
    except InputError:
        return
    found = result.estimates.query("method in ('log_odds', 'log_odds_slope')")
    assert np.isfinite(found.estimate).all()
    assert ((found.p < 0.05) == ((found.lower > 0) | (found.upper < 0))).all()
    assert "nan" not in repr(result).lower()


@pytest.fixture(scope="module")
def three():
    """Two edits and a control in each mouse, without noise. Edit B outgrows the control."""
    rates, rows = np.array([0.35, 0.5, 0.4]), []
    for mouse, day in enumerate([14, 14, 18, 18, 40, 40]):
        start = np.array([5e4, 4e4 + 4e3 * mouse, 6e4 - 2e3 * mouse])
        solved = integrate.solve_ivp(
            lambda _, x: rates * x * (1 - x.sum() / 1e9), (0, day), start, rtol=1e-10
        )
        for when, cells in ((0, start), (day, solved.y[:, -1])):
            for name, size, first in zip(("A", "B", "Control"), cells, start, strict=True):
                rows.append((f"M{mouse}", when, name, size, size / cells.sum(), first, 1e9))
    columns = ["animal", "day", "population", "count", "share", "input_cells", "capacity"]
    return pd.DataFrame(rows, columns=columns)


def test_three_populations_share_one_clock(three, row):
    result = preclin.competition(three.drop(columns="share"))
    for edit, difference in (("A", 0.05), ("B", -0.1)):
        found = row(result, "growth_difference", "logistic", subset=edit)
        assert found.estimate == approx(difference, rel=1e-3)
        assert row(result, "control_growth_rate", subset=edit).estimate == approx(0.4, rel=2e-3)


def test_the_control_may_be_what_the_edits_leave(three):
    counts = numbers(three.drop(columns="share"), model="exponential")
    shares = three.drop(columns="count")
    for table in (shares, shares[shares.population != "Control"]):
        assert numbers(table, model="exponential") == approx(counts, rel=1e-4, nan_ok=True)
    renamed = shares.replace({"Control": "BFP"})
    with pytest.raises(InputError, match="control="):
        preclin.competition(renamed)
    assert numbers(renamed, model="exponential", control="BFP") == approx(
        counts, rel=1e-4, nan_ok=True
    )


def test_edits_that_share_mice_without_saying_so_are_doubted(three):
    table = three[three.population != "Control"].rename(columns={"population": "gene"})
    result = preclin.competition(table.drop(columns="count"), model="exponential")
    assert "shared_mice" in {note.code for note in result.notes}
