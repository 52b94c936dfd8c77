"""Arms' names, order, colours and dosing days, and exclusions with their reasons."""

import numpy as np
import pandas as pd
import pytest

import preclin
from preclin import InputError

KEY = ["quantity", "method", "subset", "group", "versus"]


def study(*arms, **scenario):
    table = preclin.simulate("growth", arms=len(arms), animals=4, visits=5, **scenario)
    return table.assign(group=table.group.map(dict(zip(table.group.unique(), arms, strict=True))))


def assert_same_numbers(plain, shown, names, tolerance=1e-5):
    found = shown.estimates
    for arm, name in names.items():
        for column in ("subset", "group", "versus"):
            found[column] = found[column].str.replace(name, arm)
    expected, found = (t.sort_values(KEY, ignore_index=True) for t in (plain.estimates, found))
    pd.testing.assert_frame_equal(found, expected, rtol=tolerance, atol=1e-7)


def marks(result, key):
    chart = next(chart for chart in result.record.charts if chart.key == key)
    return {panel.title: panel.marks for panel in chart.panels}


def dosed(result):
    rugs = {
        title: [m for m in own if m.kind == "rug"] for title, own in marks(result, "curves").items()
    }
    return [list(own[0].x) if own else [] for own in rugs.values()]


@pytest.mark.parametrize("contrasts", ["dunnett", "tukey", "sequential"])
def test_names_and_order_change_no_number_of_growth(contrasts):
    table = study("Vehicle", "A", "B", "A+B")
    names = {"Vehicle": "Water", "A": "Untreated", "B": "Second", "A+B": "Pair"}
    plain = preclin.growth(table, contrasts=contrasts)
    shown = preclin.growth(table, contrasts=contrasts, names=names, order=["Pair", "B", "Water"])
    assert "bliss" in set(plain.estimates.quantity)
    assert list(shown.tables["means"].group.unique()) == ["Pair", "Second", "Water", "Untreated"]
    assert_same_numbers(plain, shown, names)


def test_names_and_order_change_no_number_of_a_trial():
    table = preclin.simulate("trial", models=8, arms=3)
    names = dict(zip(table.group.unique(), ("Xx", "Yy", "Zz"), strict=True))
    shown = preclin.trial(
        table, joint=False, names=names, order=["Zz", "Yy"], colours={"Zz": "red"}
    )
    assert_same_numbers(preclin.trial(table, joint=False), shown, names, 1e-4)
    assert '"#ff0000"' in shown.to_json()


def test_the_kinds_of_a_delay_study_are_named_though_its_groups_are_doses():
    table = preclin.simulate("delay", animals=24)
    kinds = dict(zip(table.group.unique(), ("Linac", "Laser"), strict=True))
    table["group"] = table.group.map(kinds) + table.prescribed_dose.map(" {:g} Gy".format)
    names = {"Linac": "Usual", "Laser": "Photons", "Laser 3 Gy": "Weak"}
    shown = preclin.delay(table, names=names, colours={"Photons": "red"})
    assert {"Usual", "Photons"} <= set(shown.estimates.group)
    assert_same_numbers(preclin.delay(table), shown, names)
    turned = preclin.delay(table, names=names, control="Photons")
    assert_same_numbers(preclin.delay(table, control="Laser"), turned, names)


def test_new_names_say_what_the_files_do_not():
    names = {"G1": "Vehicle", "G2": "A", "G3": "B", "G4 (n=4)": "A+B"}
    shown = preclin.growth(study(*names), names=names)
    assert_same_numbers(preclin.growth(study(*names.values())), shown, {})


@pytest.mark.parametrize("own", [True, False])
def test_an_option_takes_either_name(own):
    names = {"G1": "One", "G2": "Two", "G3": "Three", "G4": "Four", "G5": "Five"}

    def options(a, b, c, d, e):
        return {
            "control": a,
            "combination": (d, b, c),
            "custom": f"{b}=1; {c}=-1",
            "exclude": f"arm={e}: lost",
        }

    table = study(*names)
    shown = preclin.growth(table, names=names, **options(*(names.values() if own else names)))
    assert_same_numbers(preclin.growth(table, **options(*names)), shown, names)
    assert shown.record.methods.endswith("Excluded: group Five (lost).")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"names": {"G9": "X"}}, "no arm named 'G9'. The arms are 'G1' and 'G2'"),
        ({"names": {"G1": "X", "G2": "x"}}, "would name both.*The arms are 'G1' and 'G2'"),
        ({"names": {"G1": "G2", "G2": "G1"}}, "would name both"),
        ({"names": "G1"}, "needs an arm's name in the file and its new name"),
        ({"names": {"G1": "X"}, "order": "Y"}, r"The arms are 'X' \('G1' in the file\) and 'G2'"),
        ({"order": ["G1", "g1"]}, "twice"),
        ({"colours": {"G1": "bleu"}}, "needs an arm and a colour"),
        ({"dosing_days": "21-0"}, "needs days"),
        ({"dosing_days": "0-1e9"}, "needs days"),
        ({"dosing_days": {"G3": [0]}}, "no arm named 'G3'"),
    ],
)
def test_what_cannot_be_shown_is_refused(options, said):
    with pytest.raises(InputError, match=said):
        preclin.growth(study("G1", "G2"), control="G1", **options)


def test_colours_and_dosing_days_reach_the_figures():
    table, days = study("Vehicle", "A", "B"), [0, "3 to 5", "A=0, 7", "Vehicle=none"]
    result = preclin.growth(table, colours=["A=Dark Red", "B=#0AF"], dosing_days=days)
    assert result.provenance["options"]["colours"] == {"A": "#8b0000", "B": "#00aaff"}
    drawn = {mark.colour for own in marks(result, "means").values() for mark in own}
    assert {"#8b0000", "#00aaff"} <= drawn
    assert dosed(result) == [[], [0, 7], [0, 3, 4, 5]]


@pytest.mark.parametrize(
    "days", [[0, 7], {"Vehicle": [0, 7], "A": [14, 21]}, {"Vehicle": [0, 7], "A": "0,7"}]
)
def test_dosing_days_move_with_an_arm_that_was_enrolled_later(days):
    table = study("Vehicle", "A", size_limit=1e5)
    table["day"] += np.where(table.group == "A", 14, 0)
    result = preclin.growth(table, dosing_days=days)
    assert "own_start" in [note.code for note in result.notes]
    assert dosed(result) == [[0, 7], [0, 7]]


def test_exclusions_go_into_the_methods_with_or_without_a_reason():
    table = study("Vehicle", "A").replace({"M02": "1:2"})
    result = preclin.growth(table, exclude=["M01: ulcerated, day=7 @ 10:30.", "1:2", "M07@7:slip"])
    assert result.record.methods.endswith(
        "Excluded: animal M01 (ulcerated, day=7 @ 10:30); animal 1:2 (no reason "
        "recorded); animal M07, day 7 (slip)."
    )
    kept = table[~table.animal.isin(["M01", "1:2"]) & ((table.animal != "M07") | (table.day != 7))]
    assert_same_numbers(preclin.growth(kept), result, {})
