"""Doses of one drug: which arms they are, their trend, and the ED50."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import preclin
from preclin.core.dataset import Dataset
from preclin.models.hill import Hill
from preclin.tumours.doses import find_series

DAYS = np.arange(0, 22, 3.0)
LADDER = (1, 3, 10, 30, 100)


def series_of(names, stated=(), **dataset):
    arms = names.split(" | ")
    found = find_series(Dataset({"group": np.array(arms, object)}, str, **dataset), arms, 0, stated)
    return [(s.name, dict(zip(s.arms, s.doses, strict=True))) for s in found]


@pytest.mark.parametrize(
    ("names", "drug", "doses"),
    [
        ("Vehicle | Drug 10 mg/kg | Drug 30 mg/kg", "Drug", (10, 30)),
        ("Vehicle 10 mL/kg | 10mpk | 30 MPK", "", (10, 30)),
        ("dose_0.0 | dose_0.3 | dose_1.0 | dose_10", "", (0.3, 1, 10)),
        ("gdc0084_00 | gdc0084_05 | gdc0084_18", "gdc0084", (5, 18)),
        ("G1: Vehicle | G2: AB-123 10 mg/kg QD | G3: AB-123 30 mg/kg QD", "AB-123 QD", (10, 30)),
        ("Group 1 | Group 2 (X, 3 mg/kg, n=8) | Group 3 (X, 9 mg/kg, n=10)", "X", (3, 9)),
        ("PBS | X 0,5 mg/kg | X 1,250 mg/kg | X 5 mg/kg", "X", (0.5, 1.25, 5)),
        ("PBS | X 500 mg/kg | X 1,000 mg/kg", "X", (500, 1000)),
        ("PBS | X 500 ug/kg | X 1 mg/kg | X 2000 µg/kg", "X", (0.5, 1, 2)),
        ("Oil | 5 mg/kg 5-FU | 15 mg kg-1 5-FU", "5-FU", (5, 15)),
        ("Vehicle | 5-FU 5 mg/kg | 5-FU 15 mg/kg", "5-FU", (5, 15)),
        ("1. Vehicle | 2. Compound 17 (3 mg/kg) | 3. Compound 17 (6 mg/kg)", "Compound 17", (3, 6)),
        ("Isotype 10 mg/kg | aPD1_1mg_kg | aPD1_10mg_kg", "aPD1", (1, 10)),
        ("Vehicle | X_0p3mpk | X_1mpk | X_2p5mpk", "X", (0.3, 1, 2.5)),
        ("DMSO | X 50 nM | X 100 nM | X 1 µM", "X", (0.05, 0.1, 1)),
        ("Sham | 200 cGy | 4 Gy | 8Gy", "", (2, 4, 8)),
        ("Vehicle | Drug 10 | Drug 30 | Drug 100", "Drug", (10, 30, 100)),
        ("0 | 3 | 6 | 12", "", (3, 6, 12)),
        ("Control | Low | Mid | High", "", (1, 2, 3)),
        ("Control | X low dose | X high dose", "X", (1, 3)),
        ("Vehicle | Low (3 mg/kg) | High (30 mg/kg)", "", (3, 30)),
        ("Vehicle | X low dose 3 mg/kg | X high dose 30 mg/kg", "X", (3, 30)),
        ("Vehicle | X 3 mg/kg + IgG | X 30 mg/kg + IgG", "X", (3, 30)),
        ("对照组 | 药物 3 mg/kg | 药物 30mg/kg", "药物", (3, 30)),
    ],
)
def test_doses_as_laboratories_write_them(names, drug, doses):
    assert series_of(names) == [(drug or "the drug", dict(enumerate((0, *doses))))]


@pytest.mark.parametrize(
    "treated",
    [
        "Treatment_1 | Treatment_2 | Treatment_3 | Treatment_4 | Treatment_5",
        "Group 2 | Group 4 | Group 10",
        "Compound 5 | Compound 10 | Compound 20",
        "Drug 1 | Drug 2 | Drug 4",
        "Drug 17 | Drug 23 | Drug 42",
        "shRNA 1 | shRNA 10",
        "shMYC 1 | shMYC 3",
        "Day 7 | Day 14 | Day 28",
        "Drug d 10 | Drug d 20",
        "Drug 5 days | Drug 10 days",
        "Drug from 100 | Drug from 200 | Drug from 400",
        "C0 | C1 | C3 | C10",
        "2.D | 3.R | 4.D+R",
        "AB-100 | AB-200 | AB-400",
        "AZD 2014 | AZD 8055",
        "MCF 7 | MCF 10",
        "Ab 1.1 | Ab 2.1",
        "OKT 1.1 | OKT 1.2 | OKT 2.1",
        "10 | 20",
        "5x2 Gy | 2x5 Gy | 1x10 Gy",
        "10 × 2 Gy | 4 × 5 Gy",
        "NP 50 nm | NP 100 nm | NP 200 nm",
        "HER2 low | HER2 high",
        "Low fat diet | High fat diet",
        "A 10 mg/kg | B 30 mg/kg | C 100 mg/kg",
        "X 10 mg/kg QD | X 30 mg/kg BID",
        "X 10 mg/kg i.p. | X 30 mg/kg p.o.",
        "X 10 mg/kg | X 30 mg/m2",
        "X 10 mg/kg | X 30 mg/kg + RT",
        "X 10 mg/kg + RT | X 30 mg/kg + RT",
        "RT | X 10 mg/kg RT | X 30 mg/kg RT",
        "X 10 mg/kg RT | X 30 mg/kg RT | RT 2 Gy",
        "A 1 mg/kg + B 5 mg/kg | A 2 mg/kg + B 10 mg/kg",
        "Combo 10 mg/kg | Combo 30 mg/kg",
        "X 1 mg/kg | X 1000 ug/kg | X 3 mg/kg",
    ],
)
def test_arms_that_are_no_series(treated):
    assert series_of(f"Control | {treated}") == []


def test_each_drug_schedule_and_partner_has_its_own_series():
    names = "Veh | A 3 mpk QD | A 1 mpk QD | A 1 mpk BID | A 2 mpk BID"
    names += " | RT 2 Gy | B 5 mpk + RT | RT+B 9 mpk"
    assert series_of(names) == [
        ("A QD", {0: 0, 2: 1, 1: 3}),
        ("A BID", {0: 0, 3: 1, 4: 2}),
        ("B on top of RT", {5: 0, 6: 5, 7: 9}),
    ]
    strains = "Vehicle WT | Vehicle KO | X 1 mg/kg KO | X 3 mg/kg KO"
    assert series_of(strains) == [("X KO", {1: 0, 2: 1, 3: 3})]


def test_the_user_states_doses_or_switches_them_off():
    assert series_of("Veh | A | B | C", ["A=10", "b=3"]) == [("the drug", {0: 0, 2: 3, 1: 10})]
    names = "Veh | X 1 mg/kg | X 3 mg/kg | X 9 mg/kg"
    assert series_of(names, ["None"]) == []
    assert series_of(names, ["X 3 mg/kg=none"]) == [("X", {0: 0, 1: 1, 3: 9})]
    assert series_of(names, ["X 9 mg/kg=2 mg/kg"]) == [("X", {0: 0, 1: 1, 3: 2, 2: 3})]
    for stated, message in [
        ("A=ten", "needs an arm"),
        ("A=-3", "needs an arm"),
        ("A=3", "no series"),
    ]:
        with pytest.raises(preclin.InputError, match=message):
            series_of("Veh | A | B", [stated])


def test_the_names_in_the_file_come_first():
    written = {"Weak": "X 1 mg/kg", "Strong": "X 3 mg/kg"}
    assert series_of("Veh | Strong | Weak", written=written) == [("X", {0: 0, 2: 1, 1: 3})]
    written = {"Y 1 mg/kg": "G2", "Y 3 mg/kg": "G3"}
    assert series_of("Veh | Y 1 mg/kg | Y 3 mg/kg", written=written) == [("Y", {0: 0, 1: 1, 2: 3})]


def study(effects, doses=LADDER, mice=8, sd=0.008):
    """Tumours that grow by 0.08 a day, less their dose's effect."""
    rng, parts = np.random.default_rng(1), []
    for dose, effect in zip((0, *doses), (0, *effects), strict=True):
        for mouse in range(mice):
            rate = 0.08 - effect + rng.normal(0, sd)
            volume = 200 * np.exp(
                rng.normal(0, 0.15) + rate * DAYS + rng.normal(0, 0.05, len(DAYS))
            )
            group = f"X {dose} mg/kg" if dose else "Vehicle"
            columns = {"group": group, "animal": f"m{dose}-{mouse}", "day": DAYS, "volume": volume}
            parts.append(pd.DataFrame(columns).assign(dose=dose))
    return pd.concat(parts, ignore_index=True)


def hill(ed50, slope=1.5, greatest=0.12):
    return [greatest / (1 + (ed50 / dose) ** slope) for dose in LADDER]


def analysed(table, **options):
    result = preclin.growth(table, **options)
    lines = [line for line in result.verdict if line.subject.startswith("Doses of")]
    rows = result.estimates.query("quantity in ('dose_trend', 'ed50', 'stasis_dose')")
    return result, lines[0] if lines else None, rows.set_index("quantity")


def test_a_plateau_gives_the_ed50_and_stasis_and_leaves_the_arms_alone():
    result, line, rows = analysed(study(hill(8)))
    assert rows.lower.ed50 < 8 < rows.upper.ed50 < 2 * rows.lower.ed50
    assert rows.lower.stasis_dose < 8 * 2 ** (1 / 1.5) < rows.upper.stasis_dose < 20
    assert (line.tone, "half of the greatest effect at" in line.headline) == ("benefit", True)
    assert len(result.figure("dose_response").axes) == 1 and "Hill" in result.to_json()
    without, none, _ = analysed(study(hill(8)), doses="none")
    assert (
        none is None and "doses" not in without.tables and "trend of log" not in without.to_json()
    )
    assert list(without.verdict) == list(result.verdict)[:-1]
    others = result.estimates[~result.estimates.quantity.isin(rows.index)]
    pd.testing.assert_frame_equal(others.reset_index(drop=True), without.estimates)


@pytest.mark.parametrize(
    ("effects", "words", "bounded"),
    [
        ([0] * 5, "No clear trend", (False, False)),
        (hill(300, 1, 0.4), "no clear plateau", (True, False)),
        ([0.07] * 5, "did not clearly do more than 1 mg/kg", (False, True)),
        ([0.01, 0.05, 0.09, 0.09, 0.03], "No steady change", (False, False)),
        ([0.05, 0.05, 0.05, 0.05, 0.12], "fits these doses poorly", (False, False)),
    ],
)
def test_no_confident_ed50_without_a_whole_curve(effects, words, bounded):
    _, line, rows = analysed(study(effects))
    assert words in line.headline + line.detail and "greatest effect at" not in line.headline
    assert (np.isfinite(rows.lower.ed50), np.isfinite(rows.upper.ed50)) == bounded
    assert np.isnan(rows.estimate.ed50)


def test_vanished_tumours_are_no_plateau():
    table = study(hill(60, 1.5, 0.8))
    table["volume"] = table.volume.where(table.volume > 4, 0)
    _, line, rows = analysed(table)
    assert rows.subset.ed50 == "day 6" and "before tumours vanished" in line.detail
    assert rows.lower.ed50 < 60 < rows.upper.ed50


def test_the_ed50_has_an_open_row_where_tumours_vanished_at_once():
    table = study(hill(8, greatest=0.8))
    table["volume"] = table.volume.where(table.volume > 10, 0)
    _, line, rows = analysed(table)
    assert "too small to measure, so there is no ED50" in line.detail
    assert not np.isfinite(rows.loc["ed50", ["estimate", "lower", "upper"]].astype(float)).any()


def test_an_ed50_without_a_bound_has_no_estimate():
    dose = np.array([0, *LADDER], float)
    fit = Hill.of(dose, 0.08 - np.r_[0, hill(8)], np.full(6, 0.06))
    np.testing.assert_equal(fit.ed50(1.96, np.random.default_rng(1)), (np.nan, -np.inf, np.inf))


def exact(effects, sd=0.015):
    """Each arm has the same mice, so that its mean effect is just the one given."""
    mice = study([], [], sd=sd)
    arms = [
        mice.assign(
            group=f"X {dose} mg/kg" if dose else "Vehicle",
            animal=mice.animal + f"-{dose}",
            dose=dose,
            volume=mice.volume * np.exp(-effect * mice.day),
        )
        for dose, effect in zip((0, *LADDER), (0, *effects), strict=True)
    ]
    return pd.concat(arms, ignore_index=True)


def test_the_line_names_an_arm_that_goes_against_the_trend():
    result, line, _ = analysed(exact([-0.024, 0, 0.03, 0.06, 0.08]))
    assert result.verdict[1].tone == "harm"
    assert (line.headline, line.tone) == (
        "Growth fell with the dose, but not at every dose.",
        "doubt",
    )
    assert "Judged alone, X 1 mg/kg sped growth." in line.detail


@pytest.mark.parametrize(
    ("effects", "words"),
    [
        ([0.02, 0.06, 0.08, 0.06, 0.01], "faster at 100 mg/kg than at 10 mg/kg"),
        ([-0.06, -0.03, 0, 0.02, 0.04], "slower at 100 mg/kg than at 1 mg/kg"),
        ([-0.04, 0, 0.03, 0.06, 0.08], "faster at 1 mg/kg than without the drug"),
    ],
)
def test_a_reversal_says_which_way_growth_went(effects, words):
    assert f"Growth was clearly {words}, so there is no ED50." in analysed(exact(effects))[1].detail


def test_no_trend_does_not_hide_a_dose_that_worked():
    result, line, _ = analysed(exact([0, -0.01, -0.01, -0.01, 0.024]))
    assert result.verdict[5].tone == "benefit" and line.tone != "benefit"
    assert "Judged alone, X 100 mg/kg slowed growth." in line.detail


def test_a_middle_dose_that_beat_the_lowest_is_not_called_level():
    assert (
        "did not clearly do more"
        not in analysed(exact([0.075, 0.085, 0.097, 0.085, 0.08]))[1].headline
    )


def test_stasis_is_not_claimed_while_the_top_dose_may_fall_short():
    control = exact([0] * 5)
    rate = np.polyfit(control.day, np.log(control.volume), 1)[0]
    _, line, rows = analysed(exact(hill(8, greatest=1.08 * rate)))
    assert np.isfinite(rows.estimate.stasis_dose) and not np.isfinite(rows.upper.stasis_dose)
    assert "Growth may have stopped" in line.detail


def test_a_series_on_top_of_a_partner_says_which_way_it_went():
    alone, paired = study(hill(8)), study([-0.05] * 5)
    paired["group"] = (paired.group + " + RT").where(paired.dose > 0, "RT")
    table = pd.concat([alone, paired.assign(animal="r" + paired.animal)]).drop(columns="dose")
    result, line, _ = analysed(table[(table.day <= 15) | ~table.group.str.contains("RT")])
    assert "On top of RT: sped growth, but higher doses" in line.detail
    assert list(result.tables["doses"]["Day"]) == [21, 15]


def test_names_and_order_change_no_number_of_the_doses():
    table = study(hill(8))
    names = {"Vehicle": "Water", "X 1 mg/kg": "Weak", "X 3 mg/kg": "X 300 mg/kg"}
    plain = analysed(table)[2]
    shown = analysed(table, names=names, order=["X 100 mg/kg", "Weak", "Water"])[2]
    numbers = ["estimate", "lower", "upper", "p_adjusted"]
    pd.testing.assert_frame_equal(shown[numbers], plain[numbers])
    assert set(shown.versus) == {"Water"}


def test_an_arm_that_was_lost_early_does_not_cut_the_series_short():
    table = study(hill(8)).query("dose < 100 or day <= 3")
    _, line, rows = analysed(table)
    assert rows.subset.dose_trend == "day 21" and "experiment: X 100 mg/kg" in line.detail


def test_the_trend_of_a_harvest_is_the_regression_on_rank():
    table = study(hill(8), sd=0.03).query("day == 21").drop(columns="day")
    line = stats.linregress(table.dose.rank(method="dense"), np.log(table.volume))
    rows = analysed(table)[2]
    assert rows.estimate.dose_trend == pytest.approx(line.slope)
    variance = np.log(table.volume).groupby(table.dose).var() / 8
    assert rows.se.dose_trend == pytest.approx(
        np.sqrt(((np.arange(6) - 2.5) / 17.5) ** 2 @ variance)
    )
    assert list(rows.index) == ["dose_trend", "ed50"]


def test_experiments_are_blocks():
    table = study(hill(8))
    second = table.animal.str[-1].astype(int) < np.where(table.dose > 5, 6, 2)
    table["experiment"] = np.where(second, "Exp 2", "Exp 1")
    faster = table.assign(volume=table.volume * np.exp(0.05 * table.day * second))
    plain, moved = (analysed(own)[2].estimate for own in (table, faster))
    assert moved.ed50 == pytest.approx(plain.ed50, rel=0.02)
    assert moved.dose_trend == pytest.approx(plain.dose_trend, rel=0.02)


@pytest.mark.parametrize(
    "written",
    [
        lambda t: t.assign(group=np.where(t.dose > 0, "X", "Vehicle")),
        lambda t: t.assign(group="X").rename(columns={"dose": "Dose (mg/kg)"}),
        lambda t: t.drop(columns="group"),
        lambda t: t.assign(group=np.where(t.dose > 0, "X", "PBS"), dose=t.dose.map("{},0".format)),
        lambda t: t.assign(
            group=t.dose.map(dict(zip((0, *LADDER), ["Vehicle", *"EDCBA"], strict=True)))
        ),
        lambda t: t.assign(
            group=t.dose.map(lambda d: f"Group {d % 13}" if d else "Vehicle").where(
                t.dose != 30, "Group 2"
            )
        ),
        lambda t: t.assign(
            group=np.where(t.dose > 0, "X", "PBS"), dose=t.dose.map("{} mg/kg".format)
        ),
        lambda t: t.assign(dose=t.dose * (0.9 + 0.1 * (t.animal.str[-1].astype(int) % 3))),
        lambda t: t.assign(dose=t.dose * t.volume / 1e4),
        lambda t: t.assign(group=t.dose.map("D{}".format).where(t.dose > 0, "PBS")),
        lambda t: t.assign(group=t.dose.map("X-{}".format).where(t.dose > 0, "PBS")),
        lambda t: t.assign(group=(t.dose * 1.01).map("X_{:.2f}".format).where(t.dose > 0, "PBS")),
        lambda t: t.assign(
            group=(t.dose.rank(method="dense") - 1)
            .map("X dose {:.0f}".format)
            .where(t.dose > 0, "PBS")
        ),
    ],
)
def test_a_dose_column_gives_the_same_as_names(written, tmp_path):
    table = study(hill(8))
    expected = analysed(table.drop(columns="dose"))[2].estimate
    written(table).to_csv(tmp_path / "doses.csv", index=False)
    result, _, rows = analysed(tmp_path / "doses.csv")
    assert len(result.tables["arms"]) == 6
    np.testing.assert_allclose(rows.estimate, expected)


def test_a_dose_column_makes_no_series_of_different_drugs():
    table = study(hill(8))
    drugs = table.dose.map(
        dict(zip((0, *LADDER), ["Vehicle", "Taxol", "Cis", "Gem", "Dox", "Ola"], strict=True))
    )
    assert analysed(table.assign(group=drugs))[1] is None
    numbered = table.dose.rank(method="dense").map("Group {:.0f}".format)
    assert (
        analysed(table.assign(group=numbered, drug=drugs), control="Group 1", column="group=group")[
            1
        ]
        is None
    )


def test_the_published_method_has_no_doses():
    assert analysed(study(hill(8)), published=True)[2].empty
    with pytest.raises(preclin.InputError, match="published"):
        preclin.growth(study(hill(8)), published=True, doses={"X 1 mg/kg": 2})


def test_the_grid_finds_the_least_squares_curve():
    dose, se = np.array([0, *LADDER], float), np.array([1, 2, 1, 1.5, 1, 1]) * 0.003
    mean = 0.08 - np.r_[0, hill(8)] + se * np.random.default_rng(1).normal(size=6)

    def curve(dose, level, greatest, ed50, slope):
        return level - greatest * dose**slope / (dose**slope + ed50**slope)

    best, covariance = optimize.curve_fit(curve, dose, mean, [0.08, 0.1, 5, 1], se, True)
    fit = Hill.of(dose, mean, se)
    ed50, lower, upper = fit.ed50(1.96, np.random.default_rng(1))
    assert ed50 == pytest.approx(best[2], rel=0.02)
    assert upper - lower == pytest.approx(2 * 1.96 * covariance[2, 2] ** 0.5, rel=0.15)
    assert fit.zero(1.96)[0] == pytest.approx(optimize.brentq(curve, 1, 100, tuple(best)), rel=0.02)


def test_a_plan_for_the_trend_needs_fewer_mice():
    plan = preclin.plan("growth", trend=True, replicates=60, workers=1, resume=False)
    needed = plan.estimates.query("quantity == 'animals_needed'").set_index("method").estimate
    assert needed.trend < needed.verdict and "trend over doses" in plan.to_json()
    assert plan.verdict[0].headline.startswith(f"{needed.trend:.0f} mice per arm")


def test_cages_widen_the_trend_and_one_cage_a_dose_is_named():
    table = study(hill(8))
    second = table.animal.str[-1].astype(int) // 4
    rates = np.random.default_rng(1).normal(0, 0.015, (101, 2))[table.dose, second]
    table["volume"] *= np.exp(rates * table.day)
    plain, caged = (
        analysed(t)[2] for t in (table, table.assign(cage=table.group + second.astype(str)))
    )
    assert caged.se.dose_trend > 1.5 * plain.se.dose_trend
    assert "cannot be told apart" in analysed(table.assign(cage=table.group))[1].detail
