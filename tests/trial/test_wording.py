"""What the trial's report says of awkward files."""

import pandas as pd
import pytest

import preclin
from preclin.core.errors import InputError

QUICK = {"change_point": "none", "joint": False}


def codes(result):
    return {note.code for note in result.notes}


@pytest.mark.parametrize("word", ["Tumour free", "cured", "complete regression"])
def test_a_cure_is_not_a_death(small, word):
    expected, found = (
        preclin.trial(table, **QUICK).tables["removals"]
        for table in (small, small.replace({"end_of_study": word}))
    )
    pd.testing.assert_frame_equal(found, expected)


def test_readings_on_negative_days_are_not_growth_under_treatment(small, numbers):
    before = small[small.day == 0].assign(day=-7, volume=lambda t: t.volume / 2)
    result = preclin.trial(pd.concat([before, small]), **QUICK)
    assert "before_treatment" in codes(result)
    pd.testing.assert_frame_equal(numbers(result), numbers(preclin.trial(small, **QUICK)))


def test_a_size_limit_in_the_wrong_unit_is_caught(small):
    bare = small.drop(columns=["fate", "fate_day"])
    with pytest.raises(InputError, match="file's unit"):
        preclin.trial(bare, size_limit=0.9, **QUICK)
    assert "size_limit_not_reached" not in codes(preclin.trial(bare, size_limit=900, **QUICK))
    result = preclin.trial(bare.assign(volume=bare.volume / 1000), size_limit=900, **QUICK)
    assert "size_limit_not_reached" in codes(result)
    assert "these deaths" in result.verdict[-1].detail


def test_a_rate_without_an_interval_is_not_called_unchanged(small):
    kept = small[(small.group == "Vehicle") & ~small.model.isin(["PDX01", "PDX02"])]
    assert preclin.trial(kept, **QUICK).verdict[0].headline == "Too few models to judge."


def test_the_methods_name_only_the_adjustments_made(small):
    assert "arms of each subgroup." in preclin.trial(small, **QUICK).record.methods
    result = preclin.trial(small[small.group != "Drug 10 mg/kg"], change_point="none")
    assert "Dunnett" not in result.record.methods
    assert "errors were scaled" in result.record.methods


def test_a_floor_value_is_a_complete_response_as_in_growth():
    """The laboratory writes 13.5 for a tumour that it cannot find: 87% under the first reading."""
    days = [0, 4, 7, 11, 14, 18, 21]
    curves = {"Vehicle": [100, 130, 170, 220, 300, 390, 500], "Drug": [100, 60, 30, *[13.5] * 4]}
    rows = [
        (arm, f"{arm}{mouse}", day, volume if volume < 20 else volume + mouse * (3 + day % 5))
        for arm, volumes in curves.items()
        for mouse in range(4)
        for day, volume in zip(days, volumes, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["group", "animal", "day", "volume"])
    classes = preclin.trial(table, **QUICK).tables["responses"].set_index("Arm")
    assert classes.loc["Drug", ["CR", "PR"]].tolist() == [4, 0]
