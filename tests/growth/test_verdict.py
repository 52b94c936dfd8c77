"""The line that a scientist reads, on awkward studies whose right answers are known."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import preclin
from preclin import InputError
from preclin.presentation.wording import p_equals
from preclin.tumours.arms import named_combinations

CASES = Path(__file__).parent / "cases"
DRUG = "Drug 10 mg/kg"


def case(name, **options):
    return preclin.growth(CASES / f"{name}.csv", **options)


def line(result, arm):
    [finding] = [finding for finding in result.verdict if finding.subject == arm]
    return finding


def row(result, group, quantity="verdict"):
    [found] = result.estimates.query("quantity == @quantity and group == @group").itertuples()
    return found


def two_arms(**scenario):
    return preclin.simulate("growth", **{"arms": 2, "size_limit": 1e9, **scenario}).drop(
        columns="fate"
    )


def test_deaths_lead_the_line_of_a_drug_that_slows_growth():
    found = line(case("toxic_deaths"), "Drug")
    assert found.headline.startswith("6 of 10 mice died.")
    assert "6 of 10, against 0 of 10" in found.detail
    assert found.tone == "harm"


def test_one_more_death_than_the_control_is_no_plain_benefit():
    study = two_arms(tgi=80).assign(fate="")
    study = study[(study.animal != "M09") | (study.day < 15)]
    study.loc[study.animal == "M09", "fate"] = "euthanised, weight loss"
    found = line(preclin.growth(study), DRUG)
    assert found.headline.startswith("1 of 8 mice was removed for toxicity. Slowed growth")
    assert found.tone == "doubt"
    study.loc[study.animal == "M01", "fate"] = "found dead"
    study = study[(study.animal != "M01") | (study.day < 15)]
    assert line(preclin.growth(study), DRUG).tone == "benefit"


def test_an_arm_that_died_before_its_second_reading_is_in_the_verdict_and_the_removals():
    result = case("arm_dead_by_day_3")
    assert line(result, "Toxic").headline.startswith("8 of 8 mice died.")
    assert line(result, "Toxic").tone == "harm"
    assert np.isnan(row(result, "Toxic").p_adjusted)
    assert result.tables["removals"].query("Arm == 'Toxic'").Mice.tolist() == [8]


def test_a_late_effect_is_found_and_called_late():
    result = case("late_effect")
    assert "day 14" in line(result, "Drug").headline
    found = row(result, "Drug")
    assert (found.subset, np.exp(found.estimate)) == ("day 21", approx(0.43, abs=0.05))
    assert found.p_adjusted < 0.002


def test_an_effect_that_fades_is_found_and_called_early():
    study = two_arms(tgi=0)
    study.loc[study.group == DRUG, "volume"] *= np.exp(-0.9 * np.sin(np.pi * study.day / 28))
    found = line(preclin.growth(study), DRUG)
    assert re.match(
        r"Slowed growth early, but the effect faded: T/C \d+% on day 14", found.headline
    )
    assert "On day 28" in found.detail


def test_a_third_arms_early_end_does_not_shorten_the_others():
    result = case("toxic_arm")
    found = row(result, "Drug")
    assert (found.subset, np.exp(found.estimate)) == ("day 28", approx(0.14, abs=0.02))
    assert (line(result, "Drug").tone, line(result, "Toxic").tone) == ("benefit", "doubt")


def test_cures_are_counted_and_the_other_mice_described():
    found = line(case("cures"), "aPD1")
    assert found.headline.startswith("4 of 10 tumour-free; the others did not respond.")
    assert "4 of 10, against 0 of 10 (Fisher's p = 0.087)" in found.detail


def test_zeros_at_implantation_are_no_baseline():
    found = line(case("zero_at_implant"), "Drug")
    assert "4 of 6 tumour-free" in found.headline
    assert "doubling" not in found.detail
    assert "allowing for size" not in found.detail


def test_a_rechallenge_is_judged_by_its_takes():
    result = case("rechallenge", control="Naive")
    assert line(result, "Cured").headline == "Fewer tumours took: 0 of 7, against 8 of 8."
    assert row(result, "Cured").p_adjusted == approx(stats.fisher_exact([[0, 7], [8, 0]]).pvalue)


def test_a_volume_of_0_with_a_weight_of_0_is_no_cure():
    study = two_arms(tgi=97).assign(body_weight=lambda t: 20 + t.index % 3 / 10)
    study.loc[study.animal.isin(["M09", "M10"]) & (study.day > 20), ["volume", "body_weight"]] = 0
    assert "tumour-free" not in line(preclin.growth(study), DRUG).headline


def test_only_mice_that_could_regrow_are_counted():
    study = two_arms(tgi=98, noise_sd=0.05)
    study.loc[study.animal.isin(["M09", "M10"]) & (study.day == 28), "volume"] = 400
    study = study[~study.animal.isin(["M15", "M16"]) | (study.day < 20)]
    assert "2 of 6 regrew" in line(preclin.growth(study), DRUG).headline


def test_a_combination_that_cures_is_judged_while_it_can_be_measured():
    result = case("synergy_cures")
    found = line(result, "A+B as a combination")
    assert found.headline.endswith("add up to (synergy) on days 0 to 7.")
    bliss = row(result, "A+B", "bliss")
    assert bliss.lower < -0.12 < bliss.upper < 0
    assert "synergy" in {chart.key for chart in result.record.charts}


@pytest.mark.parametrize(("extra", "words"), [(0, "synergy is not shown"), (0.05, "(synergy)")])
def test_three_drugs(extra, words):
    study = preclin.simulate("growth", arms=5, tgi=0, size_limit=1e9, limit=0).drop(columns="fate")
    arm = study.group.factorize()[0]
    effect = np.array([0, 0.01, 0.02, 0.03, 0.06 + extra])[arm]
    names = np.array(["Vehicle", "A", "B", "C", "A + B + C"])[arm]
    study = study.assign(group=names, volume=study.volume * np.exp(-effect * study.day))
    result = preclin.growth(study)
    assert words in result.verdict[-1].headline
    bliss = row(result, "A + B + C", "bliss_ratio")
    assert bliss.lower < -28 * extra < bliss.upper
    named = preclin.growth(study, combination=("A + B + C", "A", "B"), third_drug="C")
    assert named.verdict == result.verdict


@pytest.mark.parametrize(
    ("arms", "expected"),
    [
        ("Vehicle; A; B; B + A", [[3, 2, 1]]),
        ("PBS; Anti-PD1 10 mg/kg; Radiation; Anti-PD1 plus radiation", [[3, 1, 2]]),
        ("Vehicle; X; Y; Combination", [[3, 1, 2]]),
        ("veh; t_2.25; t_22.5; p; p+t_22.5", [[4, 3, 2]]),
        ("Vehicle; A 1; A 10; B; A+B", []),
        ("Vehicle; A; A+B", []),
        ("1.Control; 2.D; 3.R; 4.D+R", [[3, 1, 2]]),
        ("Vehicle; X; Y; Z; Combo", []),
    ],
)
def test_combinations_are_known_by_their_names(arms, expected):
    assert named_combinations(arms.split("; "), 0) == expected


def test_experiments_are_blocks():
    inert, real = case("repeats_inert_drug"), case("repeats")
    assert line(inert, "Drug").headline.startswith("No clear difference")
    assert row(inert, "Drug").p_adjusted > 0.1
    found = row(real, "Drug")
    assert found.p_adjusted < 0.001
    assert found.lower < -0.023 * 21 < found.upper
    assert len(real.tables["experiments"]) == 3


def test_experiments_that_disagree_are_pointed_out():
    parts = [
        two_arms(tgi=tgi, seed=seed).assign(experiment=f"E{seed}")
        for seed, tgi in enumerate([0, 85])
    ]
    result = preclin.growth(pd.concat(parts))
    assert "32 mice" in result.record.summary
    assert "they clearly differ" in line(result, DRUG).detail
    assert row(result, DRUG, "experiments_differ").p < 0.001


def test_two_cages_an_arm_are_not_ten_mice():
    result = case("cages_no_effect")
    found = line(result, "Drug")
    assert found.tone == "doubt"
    assert row(result, "Drug").p_adjusted == approx(0.047, rel=0.5)  # as for the cages' means
    assert "ignoring them would give" in found.detail
    assert row(result, "Drug").df < 4


def test_one_cage_an_arm_cannot_be_told_from_the_drug():
    study = two_arms(animals=5)
    found = line(preclin.growth(study.assign(cage=study.group.factorize()[0] + 1)), DRUG)
    assert "treatment and cage cannot be told apart" in found.detail


def test_cages_numbered_within_each_arm_are_different_cages():
    study = two_arms(animals=10)
    mouse = study.animal.factorize()[0]
    apart, again = (
        preclin.growth(study.assign(cage=cage + 1)) for cage in (mouse // 5, mouse // 5 % 2)
    )
    assert again.verdict == apart.verdict


def test_mice_count_from_their_own_enrolment():
    assert line(case("staggered_dates"), "Drug").headline.startswith("No clear difference")
    study = two_arms(tgi=0, shape="slowing")
    enrolled = study.assign(day=study.day + 7 * (study.animal > "M06"))
    assert preclin.growth(enrolled).verdict == preclin.growth(study).verdict


def test_mice_that_missed_the_first_visits_keep_their_days():
    study = two_arms(tgi=0)
    result = preclin.growth(study[(study.day > 7) | ~study.animal.isin(["M01", "M02", "M09"])])
    assert "own_start" not in {note.code for note in result.notes}


def test_days_from_implantation_name_the_baseline_and_how_to_change_it():
    detail = line(case("days_from_implant"), "Drug").detail
    assert "the baseline is the first reading, day 4" in detail
    assert "start_day=" in detail
    assert row(case("days_from_implant", start_day=14), "Drug").p_adjusted < 0.005


def test_a_window_has_one_stated_baseline():
    result = case("dip", control="Standard", window=(14, 28))
    assert "allowing for size on day 14" in line(result, "New").detail
    model, observed = (
        row(result, "New", quantity).estimate for quantity in ("tgi_model", "tgi_relative")
    )
    assert observed == approx(model, rel=0.15)
    assert "baseline, day 14" in next(t.caption for t in result.record.tables if t.key == "tgi")


def test_a_window_without_a_reading_is_refused():
    with pytest.raises(InputError, match="holds no reading"):
        preclin.growth(two_arms(), window=(4, 6))


@pytest.mark.parametrize(("shape", "faster"), [("straight", 0), ("slowing", 0.025)])
def test_an_arm_that_is_smaller_from_the_start_is_called_smaller(shape, faster):
    study = two_arms(tgi=0, shape=shape)
    study.loc[study.group == DRUG, "volume"] *= 0.3 * np.exp(faster * study.day)
    found = line(preclin.growth(study), DRUG)
    assert re.match(r"Smaller from the first reading \([23]\d% of Vehicle then", found.headline)
    assert "no clear difference in growth" in found.headline  # small tumours catch up unaided
    assert found.tone == "doubt"


def test_mice_that_were_measured_once_are_compared():
    last = two_arms(tgi=70).query("day == 28")
    result = preclin.growth(last)
    logs = [np.log(last.volume[last.group == arm]) for arm in (DRUG, "Vehicle")]
    found = row(result, DRUG)
    assert found.estimate / found.se == approx(stats.ttest_ind(*logs).statistic)
    assert line(result, DRUG).headline.startswith("Smaller tumours: T/C")
    assert "<svg" in result.to_html()
    with pytest.raises(InputError, match="measured once"):
        preclin.growth(last, curve="linear")


def test_tumour_weights_at_harvest_need_no_day():
    last = two_arms(tgi=70).query("day == 28")
    weights = pd.DataFrame(
        {"Group": last.group, "Mouse": last.animal, "Tumour weight (g)": last.volume / 1000}
    )
    assert row(preclin.growth(weights), DRUG).p_adjusted == approx(
        row(preclin.growth(last), DRUG).p_adjusted
    )


def test_the_doubling_time_is_the_one_that_the_curves_show(data):
    result = preclin.growth(data / "public/six_arms_volume.csv")
    assert result.verdict[0].detail == "On average doubling every 7.4 days."


def test_a_daily_change_is_a_true_percentage():
    study = two_arms(tgi=0, length=4, visits=5, limit=0)
    study.loc[study.group == DRUG, "volume"] *= np.exp(-1.2 * study.day)
    shown = preclin.growth(study).tables["growth"]["Less control"][1]
    assert shown == approx(100 * np.expm1(-1.2), abs=2)


@settings(max_examples=25)
@given(
    st.integers(0, 9999),
    st.sampled_from(["straight", "dip", "late"]),
    st.sampled_from(["single-step", "holm", "none"]),
)
def test_words_interval_and_p_value_agree(seed, shape, adjust):
    study = preclin.simulate("growth", seed=seed, shape=shape, animals=5, size_limit=1200)
    result = preclin.growth(study, adjust=adjust)
    for arm in study.group.unique()[1:]:
        found, said = row(result, arm), line(result, arm)
        clear = found.p_adjusted < 0.05
        assert clear == (found.upper < 0 or found.lower > 0)
        assert clear == ("no clear difference" not in said.headline.lower())
        assert p_equals(found.p_adjusted) in said.detail
        assert found.subset in said.headline


def test_twenty_experiments_give_one_report(data, tmp_path):
    result = preclin.growth(data / "public/twenty_experiments.csv", pool="microbiome.sample")
    assert result.verdict[0].subject == "IgG"
    assert "283 mice in 3 arms and 20 experiments" in result.record.summary
    detail = line(result, "Anti-PD1").detail
    assert "Cages are allowed for" in detail
    assert "Compared within" in detail
    assert result.save(tmp_path).exists()


@pytest.mark.parametrize("adjust", ["free", "westfall"])
def test_step_down_p_values_lie_between_the_plain_and_the_single_step(adjust):
    study = preclin.simulate("growth", tgi=60)
    plain, stepped, single = (
        preclin.growth(study, contrasts="tukey", adjust=how)
        .estimates.query("quantity == 'size_ratio'")
        .p_adjusted.to_numpy()
        for how in ("none", adjust, "single-step")
    )
    assert (plain <= stepped * 1.001).all()
    assert stepped.min() == approx(single.min(), rel=0.1)
    assert stepped.sum() < single.sum()


def implanted(**scenario):
    study = two_arms(**scenario)
    return study.assign(volume=study.volume.where(study.day > 0, 0))


def test_equal_takes_leave_the_verdict_to_the_sizes_of_those_that_took():
    study = implanted(tgi=80, animals=10)
    failed = study.animal.factorize()[0] % 2 == 1
    result = preclin.growth(study.assign(volume=study.volume.mask(failed, 0)))
    assert row(result, DRUG).estimate == approx(row(preclin.growth(study[~failed]), DRUG).estimate)
    assert "Tumours took in 5 of 10, against 5 of 10" in line(result, DRUG).detail


def test_an_arm_that_becomes_palpable_later_is_smaller_not_enrolled_later():
    study = two_arms(tgi=0, doubling_time=4)
    study.loc[study.group == DRUG, "volume"] /= 2 ** (7 / 4)
    found = line(preclin.growth(study[(study.group != DRUG) | (study.day >= 7)]), DRUG)
    assert found.headline.startswith("Smaller from the first reading")


def test_synergy_is_not_judged_at_a_harvest_with_cures():
    last = pd.read_csv(CASES / "synergy_cures.csv")[["Group", "Mouse", "Day 28"]]
    study = last.set_axis(["group", "animal", "volume"], axis=1).assign(day=28).dropna()
    assert preclin.growth(study).verdict[-1].headline.endswith("synergy cannot be judged.")


def test_a_shorter_experiment_does_not_stand_for_a_day_that_it_never_reached():
    long, short = (two_arms(tgi=70, seed=seed).assign(experiment=f"E{seed}") for seed in (1, 2))
    both, alone = preclin.growth(pd.concat([long, short.query("day <= 14")])), preclin.growth(long)
    assert row(both, DRUG).estimate == approx(row(alone, DRUG).estimate, abs=0.01)
    halfway = (row(result, DRUG, "size_ratio_halfway") for result in (both, alone))
    assert next(halfway).df > 1.5 * next(halfway).df


def test_experiments_count_from_their_own_first_day():
    first, second = (two_arms(seed=seed).assign(experiment=f"E{seed}") for seed in (1, 2))
    later = second.assign(day=second.day + 14)
    assert (
        preclin.growth(pd.concat([first, later])).verdict
        == preclin.growth(pd.concat([first, second])).verdict
    )


def test_tumours_that_shrink_after_the_controls_have_left_are_mentioned():
    study = two_arms(tgi=0)
    study["volume"] *= np.exp(-0.3 * np.maximum(study.day - 14, 0))
    found = line(preclin.growth(study[(study.group == DRUG) | (study.day <= 14)]), DRUG)
    assert found.headline.endswith("8 of 8 shrank after day 14.")
    assert (found.tone, "doubling" in found.detail) == ("doubt", False)


def test_a_dip_between_the_two_looks_is_mentioned():
    study = two_arms(tgi=0)
    study.loc[(study.group == DRUG) & (study.day == 7), "volume"] /= 2.5
    assert re.search(
        r"briefly apart, though: \d+% on day 7", line(preclin.growth(study), DRUG).detail
    )


@pytest.mark.parametrize(
    ("drug_day", "control_deaths", "headline", "tone"),
    [(7, 4, "4 of 8 mice died early.", "harm"), (24, 0, "4 of 8 mice died.", "doubt")],
)
def test_deaths_are_weighed_by_when_they_came(drug_day, control_deaths, headline, tone):
    study = two_arms(tgi=80)
    mouse = study.animal.factorize()[0]
    dead = (mouse < control_deaths) | (mouse >= 12)
    study["fate"] = np.where(dead, "found dead", "")
    found = line(
        preclin.growth(
            study[study.day <= np.select([mouse < 8, dead], [21 - 4 * dead, drug_day], 28)]
        ),
        DRUG,
    )
    assert (found.headline[: len(headline)], found.tone) == (headline, tone)


def test_a_cured_flank_does_not_hide_the_other():
    study = two_arms(tgi=0)
    cured = study.assign(
        tumor="R", volume=study.volume.mask((study.group == DRUG) & (study.day > 7), 0)
    )
    result = preclin.growth(pd.concat([study.assign(tumor="L"), cured]), as_written=True)
    assert row(result, DRUG).estimate - row(preclin.growth(study), DRUG).estimate == approx(
        np.log(0.5), abs=0.1
    )


def test_one_blank_cage_is_not_a_second_cage():
    study = two_arms(animals=5, tgi=70)
    cage = np.where(study.group == DRUG, "B", "A")
    whole, blank = (
        preclin.growth(study.assign(cage=c))
        for c in (cage, np.where(study.animal == "M01", "", cage))
    )
    assert blank.verdict == whole.verdict


@pytest.mark.parametrize("shape", ["dip", "late"])
def test_mice_that_die_early_follow_their_own_arms_bend(shape):
    quiet = {"rate_sd": 0.002, "walk_sd": 0.01, "noise_sd": 0.02, "size_limit": 1e6}
    study = preclin.simulate("growth", arms=2, tgi=90, shape=shape, **quiet)
    last_day = study.animal.map({"M09": 7, "M10": 10, "M11": 14})
    cut = study.assign(fate=study.fate.where(last_day.isna(), "found_dead"))[
        ~(study.day > last_day)
    ]
    whole, found = (
        preclin.growth(t).estimates.query("quantity == 'size_ratio'") for t in (study, cut)
    )
    assert found.estimate.item() == pytest.approx(whole.estimate.item(), rel=0.03)
