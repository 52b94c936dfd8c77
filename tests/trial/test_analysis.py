"""The trial analysis as users meet it: verdicts, advice, messages and hard cases."""

import re

import numpy as np
import pandas as pd
import pytest

import preclin
from preclin.analyses.trial.options import Options, Scenario
from preclin.analyses.trial.plan import PLANNING
from preclin.core.errors import InputError

QUICK = {"change_point": 14, "joint": False}
SINGLE = {"design": "single", "mice": 60}


def notes(result):
    return {note.code: note.text for note in result.notes}


def advice(result):
    return result.verdict[-1]


def test_a_simulated_file_runs_with_no_flags(command, tmp_path):
    assert command("simulate", "trial", "--models", 6, "--length", 35, "--out", "t.csv")[0] == 0
    status, output, _ = command("trial", "t.csv", "--out", "out")
    assert status == 0
    assert "Slowed growth" in output
    assert not re.search(
        r"\bnan\b", (tmp_path / "out/report.html").read_text("utf-8"), re.IGNORECASE
    )
    figures = {"curves", "effects", "model_responses", "waterfall", "incidence", "residuals"}
    figures |= {"comparisons", "residuals_joint_classical", "heat_map"}
    figures |= {f"{name}_{subgroup}" for name in ("means", "progression") for subgroup in (1, 2)}
    assert {path.stem for path in (tmp_path / "out/figures").iterdir()} == figures


def test_order_names_unit_and_days_change_nothing(small, numbers):
    expected = numbers(preclin.trial(small, change_point=14))
    assert {"mixed", "joint", "joint_classical"} <= set(expected.index.get_level_values("method"))
    changed = small.sample(frac=1, random_state=1).replace({"Vehicle": "Zeta"})
    changed = changed.assign(
        volume=changed.volume / 1000, day=changed.day + 10, fate_day=changed.fate_day + 10
    )
    found = numbers(preclin.trial(changed, change_point=24, control="Zeta")).rename(
        {"Zeta": "Vehicle"}
    )
    pd.testing.assert_frame_equal(found.sort_index(), expected, rtol=5e-3, atol=2e-5)


def test_models_that_began_on_different_days_are_aligned(small, numbers):
    late = small.model.str[-1].astype(int) * 5
    result = preclin.trial(
        small.assign(day=small.day + late, fate_day=small.fate_day + late), **QUICK
    )
    assert "days_aligned" in notes(result)
    pd.testing.assert_frame_equal(numbers(result), numbers(preclin.trial(small, **QUICK)))


def test_arms_that_start_apart_are_pointed_out(small):
    assert "baselines_differ" not in notes(preclin.trial(small, **QUICK))
    apart = small.assign(volume=small.volume * np.where(small.group == "Vehicle", 2, 1))
    assert "baselines_differ" in notes(preclin.trial(apart, **QUICK))


def test_two_tumours_on_a_mouse_are_not_two_mice(numbers):
    one = preclin.simulate("trial", **SINGLE)
    twin = one.volume * np.exp(np.random.default_rng(1).normal(0, 0.05, len(one)))
    two = pd.concat([one.assign(tumor="L"), one.assign(tumor="R", volume=twin)])
    rows = [
        numbers(preclin.trial(t, change_point="none")).loc["slope", "joint"].iloc[0]
        for t in (one, two)
    ]
    assert rows[1].df < 60
    assert rows[1].se == pytest.approx(rows[0].se, rel=0.15)


def test_a_drug_tried_only_in_slow_models_has_no_effect(numbers):
    scenario = {"models": 40, "subgroups": 1, "arms": 2, "mice": 1, "length": 21, "response_sd": 0}
    trial = preclin.simulate(
        "trial", tgi=0, model_sd=0.03, rate_sd=0.02, size_limit=1e9, **scenario
    )
    growth = trial[trial.day == 21].groupby("model").volume.prod()
    slow = trial.model.isin(growth.nsmallest(15).index)
    found = numbers(preclin.trial(trial[slow | (trial.group == "Vehicle")], change_point="none"))
    alone = numbers(preclin.trial(trial[slow], change_point="none"))
    row, paired = (t.loc["slope", "mixed", "", "Drug 10 mg/kg", "Vehicle"] for t in (found, alone))
    assert row.estimate == pytest.approx(paired.estimate, abs=0.1 * paired.se)
    assert row.df == pytest.approx(14, abs=0.1)


def test_one_shared_model_gives_no_interval(small, numbers):
    kept = small[
        (small.group != "Drug 10 mg/kg") | (small.model != "PDX01") & (small.model != "PDX02")
    ]
    result = preclin.trial(kept, **QUICK)
    row = numbers(result).loc["slope_1", "mixed", "HR", "Drug 10 mg/kg", "Vehicle"]
    assert np.isfinite(row.estimate)
    assert row[["se", "p", "lower"]].isna().all()
    assert "HR: Drug 10 mg/kg" in notes(result)["not_tested"]


@pytest.mark.parametrize("errors", ["satterthwaite", "robust"])
def test_subgroup_test_is_that_of_the_difference_between_effects(small, numbers, errors):
    found = numbers(preclin.trial(small, errors=errors, structure="by-arm", **QUICK))
    a, b = (
        found.loc["slope_1", "mixed", name, "Drug 20 mg/kg", "Vehicle"] for name in ("HR", "TNBC")
    )
    test = found.loc["subgroup_by_treatment_1", "mixed", "", "Drug 20 mg/kg", "Vehicle"]
    assert test.estimate == pytest.approx((a.estimate - b.estimate) ** 2 / (a.se**2 + b.se**2))


def test_each_models_response_is_its_own_mices():
    scenario = {"models": 6, "arms": 2, "length": 21, "size_limit": 1e9, "death_rate": 0}
    trial = preclin.simulate("trial", noise_sd=0.002, response_sd=0.03, **scenario)
    own = preclin.trial(trial, change_point="none").tables["model_responses"].set_index("Model")
    ends = trial.assign(y=np.log(trial.volume)).pivot_table("y", ["model", "group"], "day")
    rates = (100 * (ends[21] - ends[0]) / 21).unstack()
    expected = rates["Drug 10 mg/kg"] - rates["Vehicle"]
    assert own["Less control, % per day"][expected.index].tolist() == pytest.approx(
        expected.tolist(), abs=0.3
    )


def test_zeros_count_as_the_limit_and_give_bounds(small, numbers):
    cured = (small.group == "Drug 20 mg/kg") & (small.day >= 7)
    zeros = preclin.trial(small.assign(volume=small.volume.mask(cured, 0)), limit=20, **QUICK)
    floor = preclin.trial(small.assign(volume=small.volume.mask(cured, 20)), limit=20, **QUICK)
    pd.testing.assert_frame_equal(numbers(zeros).loc[["slope_1"]], numbers(floor).loc[["slope_1"]])
    assert not np.isfinite(
        numbers(zeros).loc["slope_1", "mixed", "HR", "Drug 20 mg/kg", "Vehicle"].lower
    )
    assert {"limit", "rate_is_bound"} <= set(notes(zeros))


def test_deaths_driven_by_the_tumour_favour_the_joint_model(numbers):
    result = preclin.trial(
        preclin.simulate("trial", design="strong", found_dead=50), change_point="none"
    )
    assert advice(result).headline == "The cause-specific joint model."
    slopes = numbers(result).loc["slope"].droplevel([1, 2, 3])
    assert slopes.lower["joint"] < 0.39 / 7 < slopes.upper["joint"]
    assert slopes.estimate["mixed"] < 0.9 * slopes.estimate["joint"]


def test_removals_for_size_alone_leave_the_mixed_model():
    result = preclin.trial(preclin.simulate("trial", found_dead=0, **SINGLE), change_point="none")
    assert advice(result).headline == "The mixed model."
    assert {"too_few_events", "joint_not_converged"} <= set(notes(result))
    assert not result.estimates.method.str.startswith("joint").any()


def test_a_size_limit_classes_removals_without_fates():
    study = preclin.simulate("trial", **SINGLE)
    truth = study.groupby("animal").agg(fate=("fate", "first"), last=("day", "max"))
    bare = study.drop(columns=["fate", "fate_day"])
    found = preclin.trial(bare, size_limit=1692, joint=False).tables["mice"].set_index("Animal")
    words = {"tumor_burden": "Removed for a recorded size", "found_dead": "Died or other reason"}
    assert (
        found["Classed as"].to_dict()
        == truth.fate.map(words).fillna("Followed to the end").to_dict()
    )
    assert "size_limit" in advice(preclin.trial(bare, joint=False)).detail


@pytest.mark.parametrize("options", [{}, {"size_limit": 1123}])
def test_missing_triggers_are_named(options):
    study = preclin.simulate("trial", found_dead=10, **SINGLE)
    assert "trigger_missing" not in notes(preclin.trial(study, joint=False, **options))
    trigger = (study.fate == "tumor_burden") & (study.day == study.fate_day)
    result = preclin.trial(study[~trigger], change_point="none", **options)
    assert study.animal[trigger].iloc[0] in notes(result)["trigger_missing"]
    assert advice(result).tone == "doubt"


def test_hiding_readings_is_fitting_without_them(small, numbers):
    hidden = numbers(preclin.trial(small, change_point=14, hide_above=600)).loc["slope_2"]
    cut = numbers(
        preclin.trial(small[(small.volume <= 600) | (small.day == 0)], change_point=14)
    ).loc["slope_2"]
    for method in ("mixed", "joint_classical"):
        pd.testing.assert_frame_equal(hidden.loc[f"{method}_hidden"], cut.loc[method], rtol=1e-3)


def test_hazard_covariates_and_empty_pieces(small):
    sexes = small.assign(sex=np.where(small.animal.str[-1].astype(int) % 2, "F", "M"))
    options = {"hazard": ("Sex", "group"), "baseline": "piecewise", "cuts": (14, 99)}
    result = preclin.trial(sexes, change_point=14, **options)
    assert "Sex: M against F" in set(result.tables["hazards"]["Risk factor"])
    assert notes(result)["cuts_merged"].endswith("The cuts left: 14.")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign(subgroup=t.subgroup.mask(t.animal == "M002", "TNBC")), {}, "PDX01"),
        (
            lambda t: t.assign(fate="found_dead", fate_day=t.fate_day.mask(t.animal == "M005", 1)),
            {},
            "M005",
        ),
        (lambda t: t[t.day == 0], {}, "two days"),
        (lambda t: t[t.animal.isin(["M001", "M003"])], {}, "one animal"),
        (lambda t: t.assign(volume=100.0), {}, "exactly on their curves"),
        (lambda t: t.assign(volume=0.0), {}, "limit of measurement|0"),
        (lambda t: t, {"change_point": 90}, "change_point=90"),
        (lambda t: t, {"change_point": "soon"}, "a day, none or auto"),
        (lambda t: t, {"hazard": ("age",)}, "no spare column 'age'"),
        (lambda t: t[t.model == "PDX01"], {"structure": "nested"}, "several PDX models"),
        (lambda t: t[t.group == "Vehicle"], {"structure": "by-arm"}, "several arms"),
        (lambda t: t, {"hazard": ("group",), "joint": False}, "hazard= is for the joint"),
        (
            lambda t: t.drop(columns=["fate", "fate_day"]),
            {"baseline": "piecewise"},
            "recorded deaths",
        ),
        (lambda t: t, {"hide_above": 1e6}, "or none"),
        (lambda t: t, {"hide_above": 1}, "hide all"),
        (lambda t: t.assign(subgroup=t.model.str[-1].astype(int) * 1.37), {}, "a measurement"),
    ],
)
def test_bad_input_is_refused_by_name(small, change, options, message):
    with pytest.raises(InputError, match=message):
        preclin.trial(change(small), **options)


def test_a_fate_for_an_unknown_animal_is_named(small, tmp_path):
    (tmp_path / "fates.csv").write_text("animal,day,fate\nM999,12,found_dead\n")
    with pytest.raises(InputError, match="M999"):
        preclin.trial(small.drop(columns=["fate", "fate_day"]), fates=tmp_path / "fates.csv")


HARD = {
    "two models": lambda t: t[t.model.isin(["PDX01", "PDX02"])],
    "a model a subgroup": lambda t: t[t.model.isin(["PDX01", "PDX08"])],
    "one arm": lambda t: t[t.group == "Vehicle"],
    "one study": lambda t: t[t.model == "PDX04"].drop(columns=["model", "subgroup"]),
    "no control in a subgroup": lambda t: t[(t.group != "Vehicle") | (t.subgroup == "HR")],
    "an arm read once": lambda t: t[(t.group != "Drug 10 mg/kg") | (t.day == 0)],
    "the control read once": lambda t: t[(t.group != "Vehicle") | (t.day == 0)],
    "the control lost early": lambda t: t[(t.group != "Vehicle") | (t.day < 14)],
    "two days": lambda t: t[t.day <= 3].drop(columns=["fate", "fate_day"]),
    "all dead": lambda t: t.assign(fate="found_dead"),
    "all cured": lambda t: t.assign(volume=t.volume * (t.day < 7)),
}


@pytest.mark.parametrize("case", HARD)
def test_hard_cases_give_a_sound_result(small, case):
    result = preclin.trial(HARD[case](small), change_point=14 if "lost" in case else "auto")
    assert not re.search(r"\b(nan|inf)\b", result.to_json() + str(result), re.IGNORECASE)
    rates = result.estimates[result.estimates.quantity.str.startswith("slope")]
    assert len(rates)
    assert (rates.estimate.abs() < 2).all()
    assert (rates.se.dropna() < 2).all()


def test_real_trial_of_27_models(data, numbers):
    """Against a paired t-test of each model's least-squares rates."""
    path = data / "public/trial_27_pdx.csv"
    trial = pd.read_csv(path).query("Day <= 14").assign(y=lambda t: np.log(t.TV.clip(lower=4)))
    slopes = trial.groupby(["Model", "Trt", "Mouse.ID.2"]).y.apply(
        lambda y: np.polyfit(trial.Day[y.index], y, 1)[0]
    )
    paired = slopes.groupby(["Model", "Trt"]).mean().unstack().eval("Centuximab - Vehicle")
    result = preclin.trial(path, change_point=14)
    assert result.verdict[1].headline == "They differ in their response."
    assert f"{(paired < -0.08).sum()} of 27 by Centuximab" in result.verdict[1].detail
    row = numbers(result).loc["slope_1", "mixed", "", "Centuximab", "Vehicle"]
    assert row.estimate == pytest.approx(paired.mean(), abs=paired.sem())
    assert row.df == pytest.approx(26, abs=1)


def test_planned_effects_and_a_pilot_recover_the_scenario():
    scenario = Scenario(models=60, subgroups=1, arms=2, tgi=50, response="cell", length=42)
    outcomes = PLANNING.assess(scenario, np.random.default_rng(1), 2, ["mixed", "paired_t"])
    for outcome in outcomes.values():
        assert outcome.truth[:, 0] == pytest.approx(np.log(0.5) / 28)
        assert outcome.estimate[:, 0] == pytest.approx(outcome.truth[:, 0], abs=0.008)
    assert len(PLANNING.comparisons(scenario)) == outcomes["mixed"].p.shape[1]
    assert outcomes["mixed"].family == 1
    pilot = preclin.read(preclin.simulate("trial", **vars(scenario)), "trial").dataset
    typical, low, high = PLANNING.from_pilot(pilot, Scenario(), Options())
    for name in (
        "noise_sd",
        "rate_sd",
        "model_sd",
        "response_sd",
    ):
        assert getattr(typical, name) == pytest.approx(getattr(scenario, name), rel=0.3)
    assert low.response_sd < typical.response_sd < high.response_sd
    assert {PLANNING.total(design) for design in PLANNING.designs(scenario).values()} == {360}
