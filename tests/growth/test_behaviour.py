"""What the default does with windows, limits, units and awkward studies."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import preclin
from preclin import InputError

NUMBERS = ["estimate", "se", "df", "lower", "upper", "p", "p_adjusted"]
STRONG = "Drug 30 mg/kg"


@pytest.fixture
def study():
    return preclin.simulate("growth")


@pytest.fixture
def cured():
    """Its strongest arm falls under the limit, 20, and is written as 0."""
    return preclin.simulate("growth", tgi=99.9, limit=20)


def rates(result, quantities=("egait", "edot", "slope")):
    rows = result.estimates[result.estimates.quantity.isin(quantities)]
    return rows.set_index(["quantity", "group", "versus"]).sort_index()[NUMBERS]


def assert_same(first, second):
    np.testing.assert_allclose(rates(first), rates(second), rtol=1e-4, atol=1e-7)


def codes(result):
    return {note.code for note in result.notes}


@settings(max_examples=8)
@given(st.integers(0, 999), st.floats(1e-3, 1e5), st.integers(-2, 60), st.booleans())
def test_order_unit_first_day_and_names_change_nothing(seed, unit, shift, randomised):
    study = preclin.simulate("growth", seed=seed, animals=5, cures=0.2, size_limit=1200)
    other = study.sample(frac=1, random_state=seed)
    other = other.assign(
        volume=other.volume * unit, day=other.day + shift, group="Z " + other.group
    )
    assert_same(
        preclin.growth(study, randomised=randomised),
        preclin.growth(other, control="z vehicle", randomised=randomised),
    )


@pytest.mark.parametrize("limit", [None, 20])
def test_zero_and_the_floor_value_give_the_same_answer(cured, limit):
    floored = cured.assign(volume=cured.volume.replace(0, 20))
    assert_same(preclin.growth(cured, limit=limit), preclin.growth(floored, limit=limit))


def test_a_rate_at_the_limit_is_a_bound(cured):
    result = preclin.growth(cured)
    egait = rates(result).loc["egait"]
    assert egait.loc[STRONG].lower.isna().all()
    assert (egait.loc[STRONG].upper < 0).all()
    assert egait.loc["Vehicle"].lower.notna().all()
    assert {"limit", "rate_is_bound"} <= codes(result)
    assert "or less on day 28" in result.verdict[1].headline


def test_equal_starting_volumes_are_not_a_floor(study):
    study.loc[study.day == 0, "volume"] = 50
    assert "limit" not in codes(preclin.growth(study))


def test_robust_errors_are_welchs_on_balanced_lines():
    study = preclin.simulate("growth", arms=2, size_limit=1e9, spread=2)
    fit = study.groupby(["group", "animal"]).apply(
        lambda d: np.polyfit(d.day, np.log(d.volume), 1)[0]
    )
    expected = stats.ttest_ind(fit["Drug 10 mg/kg"], fit["Vehicle"], equal_var=False)
    ours = rates(preclin.growth(study, curve="linear", walk=False, errors="cr2"))
    ours = ours.loc["slope", "Drug 10 mg/kg", "Vehicle"]
    np.testing.assert_allclose([ours.df, ours.p], [expected.df, expected.pvalue], rtol=1e-6)


def test_a_second_copy_of_each_tumour_is_not_more_mice(study):
    noise = np.exp(np.random.default_rng(1).normal(0, 0.1, len(study)))
    twins = pd.concat(
        [study.assign(tumor="L"), study.assign(tumor="R", volume=study.volume * noise)]
    )
    one, two = (rates(preclin.growth(table), ["slope"]) for table in (study, twins))
    np.testing.assert_allclose(two.se, one.se, rtol=0.2)
    assert (two.df < 17).all()


def test_default_window_stops_where_half_of_an_arm_is_gone(study):
    gone = study.animal.isin(["M01", "M02", "M03", "M04", "M05"]) & (study.day > 17)
    result = preclin.growth(study[~gone].drop(columns="fate"))
    assert "days 0 to 17" in result.record.summary
    assert "few_left" in codes(preclin.growth(study[~gone], window=(0, 21)))


def test_an_arm_lost_early_is_compared_on_its_own_days(study):
    study = study[(study.group != STRONG) | (study.day <= 7)]
    result = preclin.growth(study)
    egait = result.estimates.query("quantity == 'egait' and versus == 'Vehicle'")
    assert egait.subset.tolist() == ["days 0 to 7", "", ""]
    forced = preclin.growth(study, window=(0, 21))
    assert "extrapolated" in codes(forced)
    assert "on day 7" in forced.verdict[1].headline
    published = preclin.growth(study.drop(columns="fate"), window=(0, 21), published=True)
    assert "extrapolates" in published.verdict[1].detail


@pytest.mark.parametrize(("visits", "curve"), [(2, "linear"), (3, "piecewise"), (4, "spline")])
def test_few_days_get_a_curve_that_they_can_carry(visits, curve):
    result = preclin.growth(preclin.simulate("growth", visits=visits))
    assert set(result.estimates.query("quantity == 'egait'").method) == {curve}
    assert ("few_days" in codes(result)) == (curve != "spline")
    assert rates(result).se.notna().all()


def test_contrasts_are_sums_of_the_arms(study):
    both, a, b = STRONG, "Drug 20 mg/kg", "Drug 10 mg/kg"
    options = {"combination": (both, a, b), "custom": f"{a}=0.5; {b}=0.5; Vehicle=-1"}
    result = preclin.growth(study, contrasts="tukey", area="mean-gain", **options)
    rows = result.estimates.set_index("quantity")
    own = rows.query("versus == ''").loc["egait"].set_index("group").estimate
    assert rows.estimate["bliss"] == pytest.approx(own[both] - own[a] - own[b] + own["Vehicle"])
    assert rows.estimate["hsa"] == pytest.approx(own[both] - min(own[a], own[b]))
    *tukey, custom = rows.query("versus != ''").loc["egait"].estimate
    assert len(tukey) == 6
    assert custom == pytest.approx((own[a] + own[b]) / 2 - own["Vehicle"])
    area = rows.query("versus == ''").loc["area_mean_gain"].estimate
    np.testing.assert_allclose(area, own * 28 / 2)


def test_a_combination_must_beat_both_of_its_drugs():
    study = preclin.simulate("growth", tgi=95)
    names = [STRONG, "Drug 20 mg/kg", "Drug 10 mg/kg"]
    better = preclin.growth(study, combination=names)
    between = preclin.growth(study, combination=[names[1], names[0], names[2]])
    assert better.verdict[-1].headline.startswith("Better than either")
    assert between.verdict[-1].headline.startswith("Worse than one")


@pytest.mark.parametrize(
    ("options", "last_day"),
    [({"days": (0, 14)}, 14), ({"control_days": True}, 21), ({"least_study_share": 0.9}, 17)],
)
def test_cuts_equal_deleting_the_rows(study, options, last_day):
    early = study.animal.isin(["M01", "M02", "M03", "M04"]) & (study.day > 17)
    study = study[~early & ((study.group != "Vehicle") | (study.day <= 21))].drop(columns="fate")
    assert_same(preclin.growth(study, **options), preclin.growth(study[study.day <= last_day]))


def test_responders_are_pointed_out(study):
    assert "split_response" not in codes(preclin.growth(study))
    responders = study.animal.isin(["M09", "M10", "M11"])
    study.loc[responders, "volume"] *= np.exp(-0.16 * study.day)
    (note,) = [n for n in preclin.growth(study).notes if n.code == "split_response"]
    assert f"{STRONG} (3 of 8" in note.text


def test_unequal_baselines_speak_against_randomised(study):
    assert "baselines_differ" not in codes(preclin.growth(study, randomised=True))
    study.loc[study.group == STRONG, "volume"] *= 2
    assert "baselines_differ" in codes(preclin.growth(study, randomised=True))


DEGENERATE = {
    "one mouse in an arm": lambda s: s[(s.group != STRONG) | (s.animal == "M09")],
    "one mouse in the control": lambda s: s[(s.group != "Vehicle") | (s.animal == "M01")],
    "one mouse in every arm": lambda s: s[s.animal.isin(["M01", "M09", "M17"])],
    "one arm": lambda s: s[s.group == STRONG],
    "one reading": lambda s: s.head(1),
    "one day": lambda s: s[s.day == 0],
    "an arm read once": lambda s: s[(s.group != STRONG) | (s.day == 0)],
    "mice read once": lambda s: s[(s.animal > "M05") | (s.day == 0)],
    "identical volumes": lambda s: s.assign(volume=100.0),
    "identical mice": lambda s: s.assign(volume=100 * np.exp(0.1 * s.day)),
    "identical bent curves": lambda s: s.assign(volume=100 + s.day**2),
    "lines without noise": lambda s: s.assign(
        volume=np.exp(5 + s.animal.str[1:].astype(int) * s.day / 300)
    ),
    "an arm of equal volumes": lambda s: s.assign(volume=s.volume.where(s.group != STRONG, 200)),
    "all zero": lambda s: s.assign(volume=0.0),
    "everything cured": lambda s: s.assign(volume=s.volume.where(s.day == 0, 0)),
    "an arm that never took": lambda s: s.assign(volume=s.volume.where(s.group != STRONG, 0)),
    "zero at implantation": lambda s: s.assign(volume=s.volume.where(s.day > 0, 0)),
    "everything dead": lambda s: s[s.day < 8].assign(fate="found_dead"),
    "arms on different days": lambda s: s[(s.group == STRONG) == (s.day > 12)],
}


@pytest.mark.parametrize("options", [{}, {"published": True}, {"curve": "piecewise"}], ids=str)
@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_studies_give_a_sound_result_or_a_refusal(study, name, options):
    refused = {"one mouse in every arm", "one reading", "all zero", "identical volumes"}
    if options:  # mice that were measured once have no curves
        refused.add("one day")
    try:
        result = preclin.growth(DEGENERATE[name](study), **options)
    except InputError:
        assert name in refused or name.startswith("identical") or name == "lines without noise"
        return
    assert name not in refused
    stored = json.loads(result.to_json())
    text = json.dumps([stored[key] for key in ("verdict", "notes", "tables", "summary", "methods")])
    assert not {"nan", "inf"} & set(text.lower().replace("%", " ").replace("(", " ").split())
    known = rates(result).dropna(subset="estimate")
    assert (known.se > 0).all()
    assert not ((known.lower > known.estimate) | (known.upper < known.estimate)).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"control": "Placebo"}, "no arm named 'Placebo'. The arms are 'Vehicle'"),
        ({"window": (0, 99)}, "day 0 to day 28"),
        ({"window": (7, 7)}, "first day before its last"),
        ({"window": 7}, "window= needs 2 values"),
        ({"curve": "wavy"}, "one of spline, linear"),
        ({"limit": -1}, "above 0"),
        ({"limit": 1e6}, "No reading is above the limit"),
        ({"colour": "red"}, "no option 'colour'"),
        ({"custom": "Vehicle"}, "write weights such as"),
        ({"combination": ("Vehicle", STRONG, STRONG)}, "three different arms"),
        ({"curve": "piecewise", "breaks": 50}, "between day 0 and 28"),
    ],
)
def test_bad_options_say_what_to_do(study, options, message):
    with pytest.raises(InputError, match=message):
        preclin.growth(study, **options)


def test_several_models_are_not_pooled(study):
    with pytest.raises(InputError, match=r"preclin\.trial"):
        preclin.growth(study.assign(model=np.where(study.animal.str[-1] < "5", "X-1", "X-2")))


def test_the_verdict_counts_tumours_that_regrew(cured):
    assert preclin.growth(cured).verdict[1].headline.endswith("8 of 8 tumour-free.")
    cured.loc[cured.animal.isin(["M09", "M10"]) & (cured.day == 28), "volume"] = 150
    assert preclin.growth(cured).verdict[1].headline.endswith("6 of 8 tumour-free; 2 of 8 regrew.")


def test_an_effect_that_outlasts_the_study_has_no_upper_bound(cured):
    duration = preclin.growth(cured).estimates.query("quantity == 'effect_duration'").iloc[-1]
    assert duration.estimate == pytest.approx(28)
    assert np.isnan(duration.upper)


def test_one_freak_small_reading_does_not_set_the_limit(cured):
    tiny, small = (cured.copy() for _ in range(2))
    zero = cured.index[cured.volume == 0][0]
    tiny.loc[zero, "volume"], small.loc[zero, "volume"] = 0.001, 0.5
    assert_same(preclin.growth(tiny), preclin.growth(small))


def test_readings_before_day_0_precede_treatment(study):
    before = study[study.day == 0].assign(day=-7, volume=lambda rows: rows.volume / 2)
    longer = pd.concat([before, study])
    assert_same(preclin.growth(longer), preclin.growth(study))
    assert "days -7 to 28" in preclin.growth(longer, window=(-7, 28)).record.summary
