"""Many experiments in one file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import preclin
from preclin.analyses.competition.estimate.comparisons import guides_p
from preclin.analyses.competition.options import Scenario
from preclin.analyses.competition.simulate import simulate

EXAMPLE = Path(__file__).parents[2] / "examples" / "competition.csv"


@pytest.fixture(scope="module")
def table():
    return pd.read_csv(EXAMPLE).drop(columns=["input_cells", "capacity"])


def test_experiments_and_guides_are_fitted_as_they_would_be_alone(table, row):
    screen, own = preclin.competition(table), table[table.experiment == "Gene 5"]
    for guide, part in (("", own), ("sg2", own[own.guide == "sg2"])):
        alone = preclin.competition(part)
        for method in ("log_odds", "exponential"):
            one = row(alone, "growth_difference", method)
            many = row(screen, "growth_difference", method, guide, "Gene 5")
            assert (many.estimate, many.lower, many.p) == approx((one.estimate, one.lower, one.p))


def test_each_guide_has_the_paired_t_test_of_its_last_day(table, row):
    own = table.query("experiment == 'Gene 3' and guide == 'sg2'")
    shares = own.pivot(index="animal", columns="day", values="share").dropna(subset=40)
    expected = stats.ttest_rel(shares[0], shares[40]).pvalue
    result = preclin.competition(table, published=True)
    assert row(result, "share_difference", "t_test", "sg2, day 40", "Gene 3").p == approx(expected)
    guides = result.tables["guides"].set_index(["Experiment", "Guide"])
    assert guides["p of paired t-test"]["Gene 3", "sg2"] == approx(expected)


def test_the_verdict_rows_are_ranked_and_adjusted(table):
    rows = preclin.competition(table).estimates.query("quantity == 'verdict'")
    assert rows.subset.tolist() == [f"Gene {n}" for n in range(1, 7)]
    assert rows.p_adjusted.to_numpy() == approx(stats.false_discovery_control(rows.p))


def test_an_effect_that_adjustment_removes_is_only_suggestive(table, long):
    weak = long[long.day != 14].query("animal > 'D'").assign(experiment="Weak")
    null = table[table.experiment == "Gene 6"].drop(columns="guide")
    assert preclin.competition(weak).verdict[0].headline == "Depleted."
    assert preclin.competition(pd.concat([weak, null])).verdict[0].headline == "Suggestive only."


def test_samples_and_genes_name_experiments_and_a_small_one_is_listed(long):
    parts = [long.assign(sample=sample, gene="MYC") for sample in ("ALL-1", "ALL-2")]
    result = preclin.competition(pd.concat([parts[0], parts[1][parts[1].animal == "A"]]))
    assert set(result.estimates.subset) == {"ALL-1 MYC"}
    [(name, reason)] = result.tables["not_fitted"].to_numpy()
    assert name == "ALL-2 MYC" and "a fit needs 2" in reason


def test_a_guide_that_does_not_cut_is_flagged(table):
    strong = table[table.experiment == "Gene 2"]
    dead = table[(table.experiment == "Gene 6") & (table.guide == "sg3")].assign(
        experiment="Gene 2"
    )
    assert "disagree" not in preclin.competition(strong).verdict[0].headline
    mixed = pd.concat([strong[strong.guide != "sg3"], dead])
    for published in (False, True):
        assert (
            "guides disagree" in preclin.competition(mixed, published=published).verdict[0].headline
        )


@pytest.mark.parametrize("effect", [0, 0.05])
def test_guides_that_act_alike_are_seldom_flagged(effect):
    study = simulate(Scenario(animals=10, guides=3, effect=effect), np.random.default_rng(0), 4000)
    assert np.mean(guides_p(study.batch) < 0.05) == approx(0.05, abs=0.015)


def test_a_large_screen_draws_a_bounded_number_of_experiments(command):
    command("simulate", "competition", "--experiments", 300, "--out", "screen.csv")
    status, out, _ = command("competition", "screen.csv", "--json", "--show", "Gene 300")
    result = json.loads(out)
    assert status == 0
    assert sum(row["quantity"] == "verdict" for row in result["estimates"]) == 300
    assert len(json.dumps(result["charts"])) < 300_000
    assert "Profiles of all parameters: Gene 300" in {chart["title"] for chart in result["charts"]}


def test_a_simulated_file_gives_a_report(command):
    command("simulate", "competition", "--out", "assay.csv")
    status, out, _ = command("competition", "assay.csv", "--out", "out")
    page = Path("out/report.html").read_text("utf-8")
    assert status == 0 and "Growth difference" in out
    assert "Logistic model" in page and ">nan" not in page.lower()
