"""The default verdict: its arithmetic, and studies that the paper's model does not foresee."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.robust.scale import Huber

import preclin
from preclin.analyses.trial.estimate.paired import paired_effects
from preclin.analyses.trial.options import Options, Scenario
from preclin.analyses.trial.plan import PLANNING
from preclin.analyses.trial.prepare import prepare
from preclin.analyses.trial.simulate import simulate, tabulate
from preclin.core.errors import InputError
from preclin.inference.robust import REACH, HuberMean
from preclin.tumours.responses import MRECIST

QUICK = {"change_point": "none", "joint": False}


@pytest.fixture(scope="module")
def cases(data):
    return data.parent / "cases"


def verdicts(result):
    return result.estimates.query("quantity == 'verdict'").set_index(["subset", "group"])


def slope(curve):
    return np.polyfit(curve.index, curve, 1)[0]


def curves(table):
    return np.log(table.pivot(index="day", columns=["group", "animal"], values="volume"))


@pytest.mark.parametrize("name", ["arm_ends_early", "smaller_start"])
def test_no_effect_is_found_where_there_is_none(cases, name):
    result = preclin.trial(cases / f"trial/{name}.csv")
    assert result.verdict[0].headline == "No clear difference."
    effects = result.estimates.query("versus == 'Vehicle'")
    assert {"mixed", "paired"} == set(effects.method)
    assert (effects.p > 0.05).all()


@pytest.mark.parametrize("published", [False, True])
def test_a_late_effect_is_found_among_many_arms(cases, published):
    result = preclin.trial(cases / "trial/late_effect.csv", published=published)
    for finding in result.verdict[:4]:
        assert (finding.headline, finding.tone) == (
            "1 of 4 treatments clearly slowed growth.",
            "benefit",
        )
        assert "Shrank the tumours: Anti-PD1 after day 14." in finding.detail


def test_one_model_gives_welchs_test_of_the_slopes_on_shared_days(cases):
    table = pd.read_csv(cases / "trial/arm_ends_early.csv")
    slopes = curves(table).loc[:7].apply(slope)
    expected = stats.ttest_ind(slopes["Drug"], slopes["Vehicle"], equal_var=False)
    row = verdicts(preclin.trial(table)).iloc[0]
    assert (row.df, row.p_adjusted) == pytest.approx((expected.df, expected.pvalue))
    assert (row.lower, row.upper) == pytest.approx(tuple(expected.confidence_interval()))


def test_a_models_effect_is_the_mean_of_its_pairs_on_their_own_days():
    table = preclin.simulate("trial", models=5, subgroups=1, arms=2, size_limit=900, death_rate=0)
    result = preclin.trial(table, **QUICK)
    end = result.tables["comparisons"]["Days: to"][0]
    assert table.groupby("animal").day.max().min() < end
    found = result.tables["model_responses"].set_index("Model")["Less control, % per day"]
    for model, own in table[table.day <= end].groupby("model"):
        y = curves(own)
        pairs = itertools.product(y["Drug 10 mg/kg"].items(), y["Vehicle"].items())
        expected = np.mean([slope((a - b).dropna()) for (_, a), (_, b) in pairs])
        assert found[model] == pytest.approx(100 * expected)


def test_hubers_mean_is_statsmodels():
    values = np.random.default_rng(1).standard_t(2, (4, 15))
    found = HuberMean.of(np.column_stack([values, np.full(4, np.nan)]))
    centre, scale = Huber(c=REACH, maxiter=500)(values, axis=1)
    assert found.mean.estimate == pytest.approx(centre, abs=1e-6)
    assert found.distance[:, 0] == pytest.approx((values[:, 0] - centre) / scale, abs=1e-6)


def test_two_windows_cost_what_two_correlated_chances_do(cases):
    table = pd.read_csv(cases / "trial/smaller_start.csv")
    slopes = pd.concat([curves(table).loc[:end].apply(slope) for end in (14, 28)], axis=1)
    link = (slopes - slopes.groupby("group").transform("mean")).corr().iloc[0, 1]
    either = stats.multivariate_normal(cov=[[1, link], [link, 1]])
    for _, row in preclin.trial(table).tables["comparisons"].iterrows():
        z = np.full(2, stats.norm.isf(row.p / 2))
        assert row["Adjusted p"] == pytest.approx(1 - either.cdf(z, lower_limit=-z), abs=1e-4)


def test_the_whole_verdict_has_one_error_rate():
    found = PLANNING.assess(Scenario(tgi=0), np.random.default_rng(1), 600, ["paired"])["paired"]
    assert found.family is None
    assert 0.025 < (found.p < 0.05).any(axis=1).mean() < 0.075


def test_the_planner_plans_the_verdict_that_is_run():
    scenario = Scenario(models=10, tgi=30)
    planned = PLANNING.assess(scenario, np.random.default_rng(2), 1, [PLANNING.methods[0].name])
    table = pd.DataFrame(tabulate(simulate(scenario, np.random.default_rng(2), 1)))
    found = preclin.trial(table, joint=False).tables["comparisons"]
    least = found.groupby("Arm", sort=False)["Adjusted p"].min()
    # The file rounds its volumes to four figures.
    assert least.tolist() == pytest.approx(planned["paired"].p[0], rel=0.01)


def test_intervals_agree_with_their_tests():
    batch = simulate(Scenario(tgi=35), np.random.default_rng(3), 50)
    found = paired_effects(batch, Options()).adjusted
    clear = found.p_adjusted < 0.05
    assert 0 < clear.sum() < np.isfinite(found.p).sum()
    assert (clear == ((found.lower > 0) | (found.upper < 0))).all()


def test_a_control_that_vanished_does_not_carry_pdxes_lung_trial(data):
    table = pd.read_csv(data / "public/pdxe_curves.txt", sep="\t").query("`Tumor Type` == 'NSCLC'")
    results = [
        preclin.trial(kept, change_point=35, joint=False)
        for kept in (table, table[table.Model != "X-1823"])
    ]
    for quantity in ("verdict", "slope_1"):
        whole, without = (
            (
                result.estimates.query(
                    "quantity == @quantity", local_dict={"quantity": quantity}
                ).p_adjusted
                < 0.05
            ).sum()
            for result in results
        )
        assert whole >= 12
        assert abs(whole - without) <= 1
    assert "X-1823." in next(f for f in results[0].verdict if f.subject == "Unusual models").detail


def test_one_wild_model_is_resisted_and_named():
    table = preclin.simulate("trial", models=12, subgroups=1, arms=2, mice=1, length=21, tgi=50)
    wild = (table.model == "PDX07") & (table.group != "Vehicle")
    result = preclin.trial(
        table.assign(volume=table.volume * np.exp(0.3 * table.day * wild)), **QUICK
    )
    assert result.verdict[0].tone == "benefit"
    assert result.verdict[1].detail == "Responded far less than the rest: PDX07."


def test_deaths_lead_the_line(cases):
    finding = preclin.trial(cases / "growth/toxic_deaths.csv", joint=False).verdict[0]
    assert (finding.headline, finding.tone) == ("More mice died; slowed growth.", "doubt")
    assert finding.detail.startswith("6 of 10 mice died")


def test_the_published_verdict_and_table_give_one_p_value():
    result = preclin.trial(preclin.simulate("trial", models=8, tgi=15), published=True, **QUICK)
    table = result.tables["rates"].set_index("Arm")
    for finding in result.verdict[:4]:
        assert float(finding.detail.split("p = ")[1][:-2]) == pytest.approx(
            table.p[finding.subject], rel=0.05
        )


def test_survivors_are_followed_to_their_own_day(cases):
    path = cases / "reading/survivors_day.csv"
    found = preclin.trial(path, published=True, hazard="group", change_point="none").estimates
    ratios = found.query("quantity == 'hazard_covariate'").estimate
    assert ratios.tolist() == pytest.approx([-3.207] * 2, abs=5e-4)


def test_a_scenario_refuses_what_its_design_would_ignore():
    with pytest.raises(InputError, match="tgi= does not apply"):
        Scenario(design="single", tgi=50)


def test_an_arm_is_compared_in_its_own_models_alone(small):
    """With over six arms, a model's slots hold only the arms that it has."""
    names = small.group.where(
        small.group == "Vehicle", small.group + small.model.str[-1].map(lambda n: str(int(n) % 4))
    )
    table = small.assign(group=names).drop(columns="subgroup")
    study = prepare(preclin.read(table, "trial").dataset, Options())
    assert len(study.arms) == 9
    found = verdicts(preclin.trial(table[table.day <= 14], **QUICK))
    for (_, arm), row in found.iterrows():
        kept = table.model.isin(table.model[table.group == arm]) & table.group.isin(
            [arm, "Vehicle"]
        )
        alone = verdicts(preclin.trial(table[kept & (table.day <= 14)], **QUICK)).iloc[0]
        assert (row.estimate, row.se) == pytest.approx((alone.estimate, alone.se))


def test_pdxes_progressions_that_are_stable_here_have_a_later_best_response(data):
    """What the caption of the response rates says of the published table."""
    study = prepare(preclin.read(data / "public/pdxe_curves.txt", "trial").dataset, Options())
    ours = pd.DataFrame({"Model": np.array(study.models)[study.follow_up.model]}).assign(
        Treatment=np.array(study.arms)[study.mice.arm],
        best=study.responses.best,
        grade=study.responses.mrecist,
        first_judged=np.where(study.mice.day > 10, study.mice.day, np.inf).min(axis=1),
    )
    theirs = pd.read_csv(data / "public/pdxe_published_metrics.txt", sep="\t")
    progressed = ours.merge(theirs).query("ResponseCategory == 'PD'")
    stable = progressed[progressed.grade == MRECIST.index("SD")]
    assert (len(stable), len(progressed)) == (304, 2063)
    assert (stable.BestResponse > stable.best).all()
    assert (stable.Day_BestResponse > stable.first_judged).mean() > 0.98


def test_arms_are_compared_within_repeated_experiments(cases):
    result = preclin.trial(cases / "growth/repeats_inert_drug.csv", joint=False)
    assert result.verdict[0].headline == "No clear difference."
    assert (result.estimates.query("versus != ''").p > 0.05).all()


def test_whole_cages_are_the_replicates_of_a_single_study(cases):
    table = pd.read_csv(cases / "growth/cages_no_effect.csv")
    slopes = np.log(table.pivot(index="day", columns=["group", "cage", "animal"], values="volume"))
    means = slopes.apply(slope).groupby(["group", "cage"]).mean()
    expected = stats.ttest_ind(means["Drug"], means["Vehicle"])
    result = preclin.trial(table, **QUICK)
    row = verdicts(result).iloc[0]
    assert row.estimate / row.se == pytest.approx(expected.statistic)
    assert expected.df <= row.df < expected.df + 1
    assert "Cages are allowed for" in result.verdict[0].detail
    assert preclin.trial(table, joint=False).verdict[0].tone in ("neutral", "doubt")


def test_one_cage_an_arm_is_said_to_be_confounded(cases):
    table = pd.read_csv(cases / "growth/cages_no_effect.csv")
    result = preclin.trial(table.assign(cage=table.group), **QUICK)
    assert "cannot be told apart" in result.verdict[0].detail


def test_a_cure_is_not_worded_as_a_passing_effect(cases):
    result = preclin.trial(cases / "growth/synergy_cures.csv", joint=False)
    assert {f.subject: f.headline for f in result.verdict}["A+B"] == "Shrank the tumours."


def test_a_benefit_is_in_doubt_if_the_arm_left_early_for_no_known_reason(cases):
    drug, toxic = preclin.trial(cases / "growth/toxic_arm.csv", **QUICK).verdict[:2]
    assert (drug.tone, toxic.tone) == ("benefit", "doubt")
    assert toxic.headline == "Slowed growth, but 8 of 8 mice left early with no reason recorded."


def test_a_drug_that_slows_each_of_a_few_models_is_not_called_no_different():
    table = preclin.simulate("trial", models=3, mice=8, subgroups=1, arms=2, tgi=0, response_sd=0)
    effect = table.model.map({"PDX01": 0.04, "PDX02": 0.08, "PDX03": 0.2})
    table["volume"] *= np.exp(-effect * table.day * (table.group != "Vehicle"))
    result = preclin.trial(table[table.day <= 21].drop(columns=["fate", "fate_day"]), **QUICK)
    assert verdicts(result).p_adjusted.min() > 0.05
    assert result.verdict[0].headline.startswith("Slowed growth in each of the 3 models, too few")
    assert result.verdict[0].tone == "doubt"
