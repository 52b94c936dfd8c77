"""Files as laboratories keep them, hard cases, and what must not change the answer."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import preclin
from preclin.analyses.delay.estimate.default import DefaultFit
from preclin.analyses.delay.options import Options, Scenario
from preclin.analyses.delay.plan import PLANNING
from preclin.analyses.delay.prepare import DelayBatch
from preclin.analyses.delay.prepare.lines import Lines
from preclin.analyses.delay.simulate import simulate
from preclin.core.errors import InputError
from preclin.models.constant_cv import Times


@pytest.fixture(scope="module")
def table():
    return preclin.simulate("delay", animals=8, dose_error=8, seed=3)


def delay(table, **options):
    return preclin.delay(table, draws=200, **options)


def pick(result, quantity, method="constant_cv"):
    return [r for r in result.record.estimates if (r.quantity, r.method) == (quantity, method)]


def codes(result):
    return {note.code for note in result.notes}


def factor(result):
    (row,) = pick(result, "dose_modifying_factor")
    return row.estimate, row.lower, row.upper, pick(result, "joint_test")[0].p


def curves(table, last_day=60):
    """Exponential tumours that reach 7 times their first volume at the table's times."""
    long = table.merge(pd.DataFrame({"day": np.arange(0, last_day, 3.0)}), how="cross")
    long["volume"] = 100 * 7 ** (long.day / long.time)
    return long[long.volume < 5000].drop(columns=["time", "event"])


def test_a_simulated_file_runs_with_no_flags(command, tmp_path):
    assert command("simulate", "delay", "--censoring", 0.2, "--out", "beams.csv")[0] == 0
    status, output, _ = command("delay", "beams.csv")
    assert status == 0 and "Laser against Linac" in output
    stored = json.loads((tmp_path / "beams/result.json").read_text("utf-8"))
    assert "censored" in {note["code"] for note in stored["notes"]}


@pytest.mark.parametrize("censoring", [0, 0.3])
def test_order_units_and_names_change_nothing(censoring):
    table = preclin.simulate("delay", animals=8, censoring=censoring)
    changed = table.sample(frac=1, random_state=0).replace({"Linac": "z", "Laser": "a"})
    changed = changed.assign(
        dose=changed.dose * 100,
        prescribed_dose=changed.prescribed_dose * 100,
        time=changed.time / 7,
    )
    before, after = delay(table).estimates, delay(changed, control="z").estimates
    assert after.p.to_numpy() == approx(before.p.to_numpy(), rel=1e-4, nan_ok=True)
    assert factor(delay(changed, control="z")) == approx(factor(delay(table)), rel=1e-4)


def test_swapping_the_reference_inverts_the_factor(table):
    estimate, lower, upper, p = factor(delay(table))
    assert factor(delay(table, control="laser")) == approx((1 / estimate, 1 / upper, 1 / lower, p))


def test_curves_give_the_times_back(table):
    result = delay(curves(table).assign(day=lambda t: t.day + 12))
    assert result.tables["animals"].Days.tolist() == approx(table.time.tolist())
    assert factor(result) == approx(factor(delay(table)))
    assert result.tables["folds"].Multiple.tolist() == [3, 5, 7, 10]
    assert "holds_at_folds" in codes(result)


def test_two_tumours_are_one_animal(table):
    single = curves(table)
    both = pd.concat([single.assign(tumor="L"), single.assign(tumor="R", volume=single.volume * 2)])
    assert factor(delay(both)) == approx(factor(delay(single)))


def test_a_fold_that_few_reach_names_one_that_works(table):
    short = curves(table, last_day=7)
    result = delay(short)
    assert result.estimates.empty and "Too few" in result.verdict[0].headline
    fold = float(result.verdict[0].detail.split("fold=")[1].split(",")[0])
    assert pick(delay(short, fold=fold), "dose_modifying_factor")


@pytest.mark.parametrize("name", ["{kind} {dose:g} Gy", "{dose:g}Gy {kind}", "{kind}_{dose:g}"])
def test_an_arm_for_each_dose_of_each_kind(table, name):
    arms = [
        name.format(kind=k, dose=d) for k, d in zip(table.group, table.prescribed_dose, strict=True)
    ]
    if "Gy" not in name:
        table = table.assign(dose=table.prescribed_dose)
    result = delay(table.assign(group=arms).drop(columns="prescribed_dose"))
    assert factor(result) == approx(factor(delay(table)))


@pytest.mark.parametrize(
    "names",
    [
        ("Vehicle", "Low dose", "High dose"),
        ("Group 1", "Group 2", "Group 3"),
        ("0 Gy", "3 Gy", "6 Gy"),
    ],
)
def test_an_arm_for_each_dose_of_one_kind(table, names):
    one = table[table.group == "Linac"]
    result = delay(one.assign(group=one.dose.map(dict(zip((0, 3, 6), names, strict=True)))))
    (slope,) = pick(result, "dose_slope")
    assert slope.estimate == approx(pick(delay(table), "dose_slope")[0].estimate)
    assert result.verdict[0].headline == "Delayed growth."


def test_names_that_do_not_show_one_kind_ask_for_the_flag(table):
    one = table[table.group == "Linac"]
    one = one.assign(group=one.dose.map({0: "Control", 3: "Half", 6: "Full"}))
    with pytest.raises(InputError, match="one_kind=True"):
        delay(one)
    assert "groups_may_be_doses" in codes(delay(one, control="Half"))
    assert len(pick(delay(one, one_kind=True), "dose_slope")) == 1


def test_energies_in_names_are_not_doses(table):
    dosed = table[table.dose > 0].replace({"Linac": "4 MV", "Laser": "6 MV"})
    assert pick(delay(dosed, control="4 MV"), "dose_modifying_factor")[0].group == "6 MV"


def test_a_drug_alone_is_the_control_of_drug_with_radiation(table):
    names = {("Linac", False): "Vehicle", ("Linac", True): "RT"}
    names |= {("Laser", False): "Drug", ("Laser", True): "Drug + RT"}
    groups = [names[key] for key in zip(table.group, table.dose > 0, strict=True)]
    assert factor(delay(table.assign(group=groups), control="Vehicle")) == approx(
        factor(delay(table))
    )


def test_one_dose_only_gives_no_slope(table):
    top = table[table.prescribed_dose == 6].assign(dose=6.0)
    for part in (top, top[top.group == "Linac"]):
        result = delay(part)
        assert "one_dose" in codes(result) and not pick(result, "dose_slope")
        assert pick(result, "mean_time")[0].estimate == approx(
            top.time[top.group == "Linac"].mean()
        )


def test_an_infinite_cox_fit_gives_no_number():
    dose = np.repeat([0, 3, 6], 4)
    result = delay(pd.DataFrame({"animal": range(12), "dose": dose, "time": 5 + 2 * np.arange(12)}))
    assert "cox_infinite" in codes(result) and "cox" not in set(result.estimates.method)


def test_a_kind_that_outlasts_the_study_gets_a_bound_and_no_estimate(table):
    cured = (table.group == "Laser") & (table.dose > 0)
    result = delay(table.assign(time=table.time.where(~cured, 35), event=1 - cured))
    estimate, lower, upper, p = factor(result)
    assert np.isnan(estimate) and 2 < lower < upper == np.inf and p < 1e-4
    assert result.verdict[0].headline == "More delay for the same dose."


def test_a_curved_response_is_not_taken_for_a_difference():
    table = preclin.simulate("delay", animals=200, factor=1, curvature=0.3, cv=0.1)
    result = delay(table[(table.group == "Linac") | (table.dose < 4)])
    assert "curved" in codes(result) and pick(result, "joint_test")[0].p < 1e-6
    assert result.verdict[0].headline == "No clear difference."
    for row in pick(result, "dose_square", "linear_quadratic"):
        assert row.estimate == approx(0.6, abs=4 * row.se)
    stronger = delay(preclin.simulate("delay", animals=200, curvature=0.3, cv=0.1))
    assert pick(stronger, "isoeffect_ratio", "linear_quadratic")[0].estimate == approx(
        1.5, abs=0.05
    )


@pytest.mark.parametrize(
    ("column", "cell", "said"),
    [
        ("dose", np.nan, "has no dose"),
        ("dose", -3, "has a negative dose"),
        ("time", np.nan, "has no time"),
        ("time", 0, "has a time of 0"),
        ("event", 2, "has '2'"),
    ],
)
def test_a_bad_cell_names_its_animal(table, column, cell, said):
    bad = table.copy()
    bad.loc[10, column] = cell
    with pytest.raises(InputError, match=f"M011 {said}"):
        delay(bad)


def test_a_censored_column_is_the_opposite_of_an_event_column():
    table = preclin.simulate("delay", animals=8, censoring=0.3)
    worded = table.assign(censored=table.event.map({1: "no", 0: "yes"})).drop(columns="event")
    assert factor(delay(worded)) == approx(factor(delay(table)))


def test_censored_times_do_not_pass_for_events_unremarked():
    table = preclin.simulate("delay", animals=8, censoring=0.3, censored_by="study-end")
    with pytest.raises(InputError, match="column='event=Flag'"):
        delay(table.rename(columns={"event": "Flag"}))
    notes = delay(table.drop(columns="event")).notes
    assert ("warning", "no_event_column") in {(note.level, note.code) for note in notes}


def test_only_untreated_animals_may_have_no_group(table):
    blank, named = (table.assign(group=table.group.where(table.dose > 0, n)) for n in ("", "Sham"))
    assert factor(delay(blank)) == approx(factor(delay(named)))
    with pytest.raises(InputError, match="No group is given for M011"):
        delay(table.assign(group=table.group.where(table.animal != "M011", "")))


def test_a_time_with_a_sign_is_censored():
    table = preclin.simulate("delay", animals=8, censoring=0.3)
    signed = table.assign(time=np.where(table.event, "", ">") + table.time.astype(str))
    assert factor(delay(signed.drop(columns="event"))) == approx(factor(delay(table)))


def test_times_in_weeks_become_days(table):
    weekly = table.assign(time=table.time / 7).rename(columns={"time": "Time to 7x (weeks)"})
    assert delay(weekly).tables["animals"].Days.tolist() == approx(table.time.tolist())


def test_vismodegib_claims_no_size_of_delay(data):
    table = pd.read_csv(data / "growth/vismodegib.csv")
    table["dose"] = table.group_name.str.removeprefix("dose_").astype(float)
    assert "fold=2.0," in delay(table).verdict[0].detail
    result = delay(table, fold=2)
    (finding,) = result.verdict
    assert finding.headline == "Delayed growth." and "was not measured" in finding.detail
    assert {"censored", "no_events_at_high_doses"} <= codes(result)
    assert "linear" not in set(result.estimates.method)


@pytest.mark.parametrize("seed", range(40))
def test_ragged_experiments_give_a_sound_result_or_a_refusal(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 30)
    dose = rng.choice(rng.choice([0, 0, 1, 3, 6, 50], 3), count) * rng.choice([1, 1.1], count)
    time = np.ceil(rng.gamma(5, 2, count) * (1 + dose * rng.choice([0, 0.3])))
    event = (time < rng.choice([12, 30, np.inf])).astype(int)
    group = rng.choice(["A", "B", "C"][: rng.integers(1, 4)], count)
    table = pd.DataFrame({"animal": range(count), "group": group, "dose": dose})
    try:
        result = delay(table.assign(time=time, event=event), control=group[dose.argmax()])
    except InputError as error:
        assert "dose" in str(error) or "scatter" in str(error)
        return
    words = set(repr(result).lower().replace(",", " ").replace("(", " ").split())
    assert result.verdict and not words & {"nan", "nan.", "nan)", "inf"}
    assert not (result.estimates.lower > result.estimates.upper).any()


@pytest.mark.parametrize(("kinds", "slope"), [(1, 0), (3, 2)])
def test_the_check_of_curvature_does_not_add_false_positives(kinds, slope):
    kind, doses = np.repeat(np.arange(kinds), 24), np.tile([0.0, 3, 6], 8 * kinds)
    dose = np.tile(doses, (4000, 1))
    time = (9 + slope * dose) * np.random.default_rng(1).gamma(16, 1 / 16, dose.shape)
    times = Times(time, time > 0)
    fit = DefaultFit.of(
        DelayBatch(("",) * kinds, Lines.of(kind, doses), doses[:3], dose, times, 0 * dose)
    )
    test = fit.comparison().test() if kinds > 1 else fit.straight.test()
    assert 0.04 < np.mean(test.p < 0.05) < 0.06


def test_the_factor_of_curves_covers_the_truth():
    rng, covered = np.random.default_rng(1), []
    for _ in range(400):
        study = simulate(Scenario(curvature=0.1), rng, 1)
        ratio = DefaultFit.of(study).quadratic().dose_ratio(1)[1]
        covered.append(ratio.lower[0] <= 1.5 <= ratio.upper[0])
    assert np.mean(covered) == approx(0.95, abs=0.03)


@pytest.mark.parametrize("way", ["loss", "study-end"])
def test_the_simulator_censors_the_share_asked(way):
    study = simulate(Scenario(censoring=0.3, censored_by=way), np.random.default_rng(1), 300)
    assert 1 - study.times.event.mean() == approx(0.3, abs=0.015)


def test_a_pilot_gives_its_scenario_back():
    truth = {"cv": 0.2, "slope": 3.0, "control_time": 12.0}
    pilot = preclin.read(preclin.simulate("delay", animals=400, doses=(2, 4), **truth), "delay")
    best, low, high = PLANNING.from_pilot(pilot.dataset, Scenario(factor=1.2), Options())
    assert {name: getattr(best, name) for name in truth} == approx(truth, rel=0.08)
    assert low.cv < best.cv < high.cv and (best.doses, best.factor) == ((3, 6), 1.2)
    assert {PLANNING.total(design) for design in PLANNING.designs(best).values()} == {120}


def test_readings_on_negative_days_are_not_the_baseline(table):
    long = curves(table)
    result = delay(pd.concat([long[long.day == 0].assign(day=-7, volume=40), long]))
    assert "before_treatment" in codes(result)
    assert factor(result) == approx(factor(delay(table)))


def test_a_missing_first_reading_is_named(table):
    long = curves(table)
    notes = delay(long[(long.animal != "M020") | (long.day > 0)]).notes
    assert ["M020" in note.text for note in notes if note.code == "late_first_reading"] == [True]


def test_signs_of_censoring_are_never_passed_over(table):
    lost = table.animal == "M020"
    with pytest.raises(InputError, match="M020 is marked both"):
        delay(table.assign(censored=lost * 1))
    with pytest.raises(InputError, match="'found_dead'"):
        delay(table.drop(columns="event").assign(fate=np.where(lost, "found_dead", "size")))
    agreed = table.assign(event=~lost * 1)
    assert factor(delay(agreed.assign(censored=lost * 1))) == factor(delay(agreed))


def test_doses_in_two_units_are_refused(table):
    with pytest.raises(InputError, match="cGy"):
        delay(table.rename(columns={"dose": "dose (cGy)", "prescribed_dose": "prescribed (Gy)"}))


def test_a_ratio_to_an_infinite_slope_runs_down_to_zero(table):
    never = (table.group == "Linac") & (table.dose > 0)
    estimate, lower, upper, _ = factor(delay(table.assign(event=~never * 1)))
    assert np.isnan(estimate) and lower == 0 < upper


def test_one_dose_is_not_called_ineffective(table):
    highest = table[table.prescribed_dose == 6]
    assert "cannot be judged" in delay(highest[highest.group == "Linac"]).verdict[0].headline
    spread = table[(table.group == "Laser") & (table.dose > 0) | (table.dose == 6)]
    assert ("warning", "shared_intercept") in {(n.level, n.code) for n in delay(spread).notes}


def test_the_methods_say_when_curves_were_fitted():
    bent = preclin.simulate("delay", curvature=0.4, seed=1)
    assert "showed curvature" in delay(bent).record.methods
    assert "linear-quadratic" in delay(bent[bent.group == "Laser"]).record.methods


def test_the_sheet_of_animals_shows_each_fate(table):
    long = curves(table)
    fates = long.animal.map({"M001": "Humane endpoint (tumor volume)", "M002": "found dead"})
    endings = delay(long.assign(fate=fates)).tables["animals"].Ending.tolist()
    assert endings[:2] == ["Removed for size", "Found dead"]
    assert "Ending" not in delay(long).tables["animals"]
