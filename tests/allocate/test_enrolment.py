"""Files as a technician has them, and requests that cannot be met."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import preclin

ARMS = ["Vehicle", "Drug"]
CASE = Path(__file__).with_name("before_allocation.csv")
MICE = pd.read_csv(CASE).drop(columns="Day")[:20]


def allocate(table, **options):
    return preclin.allocate(table, **{"arms": ARMS, "seed": 1, **options})


def left_out(result):
    return dict(result.tables["left_out"][["Mouse", "Reason"]].values)


def with_cells(table, column, cells):
    table = table.astype(object).reindex(columns=dict.fromkeys([*table, column])).astype(object)
    table.loc[list(cells), column] = list(cells.values())
    return table


def test_a_new_seed_is_drawn_and_repeats_the_draw_in_any_order_of_rows():
    first, second = (preclin.allocate(CASE, arms=ARMS, per_arm=20) for _ in range(2))
    assert not first.tables["allocation"].equals(second.tables["allocation"])
    shuffled = pd.read_csv(CASE).sample(frac=1, random_state=0)
    again = allocate(shuffled, per_arm=20, seed=first.provenance["seed"])
    for key in ("allocation", "key"):
        assert again.tables[key].equals(first.tables[key])


def test_the_range_and_the_rule_for_spare_mice():
    table = pd.read_csv(CASE).set_index("Mouse")
    inside = table.TV[table.TV.between(80, 250)]
    away = abs(np.log(inside) - np.log(inside).median())
    for rule, kept in ("extremes", away), ("largest", inside), ("smallest", -inside):
        result = allocate(CASE, per_arm=(20, 10), min_volume=80, max_volume=250, surplus=rule)
        allocation, reasons = result.tables["allocation"], left_out(result)
        assert allocation.group.value_counts().to_dict() == {"Vehicle": 20, "Drug": 10}
        assert sorted(kept[allocation.animal.astype(int)]) == sorted(kept)[:30]
        assert sorted([*allocation.animal, *reasons]) == [*map(str, table.index)]
        assert (reasons["102"], reasons["110"]) == ("smaller than 80", "larger than 250")


def test_spare_mice_leave_each_sex_in_whole_sets():
    table = pd.read_csv(CASE).assign(Sex=["F"] * 20 + ["female"] * 15 + ["M"] * 25)
    kinds = allocate(table, arms=list("ABCD"), per_arm=8).tables["kinds"]
    assert kinds.values.tolist() == [["Sex: F", 5, 5, 5, 5], ["Sex: M", 3, 3, 3, 3]]


@pytest.mark.parametrize("columns", [["Mouse", "TV"], [*MICE]])
def test_every_mouse_without_a_reading_is_listed(columns):
    table = with_cells(MICE, "TV", {0: None, 3: "-", 5: "dead", 7: "NP", 8: 0})
    result = allocate(with_cells(table, "BW", {0: None})[columns], exclude=["111: lame"])
    reasons = left_out(result)
    assert reasons.pop("106") in ("found dead", "not measured")
    assert reasons == {
        **dict.fromkeys(["101", "104"], "not measured"),
        **dict.fromkeys(["108", "109"], "no measurable tumour"),
        "111": "excluded",
    }
    assert "lame" in set(result.tables["left_out"].Remark)
    assert len(result.tables["by_cage"]) == 20


def test_a_remark_is_of_its_own_mouse():
    result = allocate(with_cells(MICE, "Notes", {1: "scab", 3: "euthanised"}))
    assert left_out(result) == {"104": "sacrificed"}
    assert "remark: 102 (scab)." in next(n.text for n in result.notes if n.code == "remarks")


@pytest.mark.parametrize(
    "extra",
    [
        {"Group": None},
        {"Group": ["Vehicle"] * 7 + ["Old drug"] * 7 + [None] * 6},
        {"Genotype": ["wt", "ko"] * 10},
        {"Date": "14/03/2026"},
        {"Date": ["2026-03-14"] * 10 + ["2026-03-15"] * 10},
    ],
)
def test_other_columns_change_nothing(extra):
    result = allocate(MICE.assign(**extra))
    assert result.tables["allocation"].equals(allocate(MICE).tables["allocation"])
    assert any(n.code == "earlier_arms" for n in result.notes) == bool(extra.get("Group"))


def test_tags_that_begin_again_in_each_cage():
    allocation = allocate(MICE.assign(Mouse=[1, 2, 3, 4, 5] * 4)).tables["allocation"]
    assert allocation.animal.is_unique and allocation.volume.tolist() == MICE.TV.tolist()


def test_the_latest_day_or_the_one_asked_for():
    visits = [MICE.assign(Day=day, TV=MICE.TV * day / 14) for day in (7, 10, 14)]
    table = pd.concat(visits, ignore_index=True).drop(index=[*range(8), 45])
    dated = table.assign(Day=pd.Timestamp("2026-03-01") + pd.to_timedelta(table.Day, "D"))
    for latest in map(allocate, (table, dated)):
        assert left_out(latest) == {"106": "not measured"}
        assert latest.tables["allocation"].volume.tolist() == pytest.approx(
            MICE.TV.drop(5).tolist()
        )
    earlier = allocate(table, start_day=10).tables["allocation"]
    assert earlier.volume.tolist() == pytest.approx(visits[1].TV.tolist())


def test_a_mouse_has_the_mean_of_the_tumours_that_took():
    table = MICE.rename(columns={"TV": "Left TV"}).assign(**{"Right TV": [0] + [100] * 19})
    volume = allocate(table).tables["allocation"].volume
    assert volume.tolist() == pytest.approx([MICE.TV[0], *(MICE.TV[1:] + 100) / 2])


def test_weights_alone_before_there_are_tumours():
    allocation = allocate(MICE.drop(columns="TV"), value="body_weight").tables["allocation"]
    assert np.ptp(allocation.groupby("group").body_weight.mean()) < 0.2


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (MICE, {"arms": ["Vehicle,Drug"]}, "names of 2 to 40 arms"),
        (MICE, {"arms": ["Drug", "drug "]}, "a name of its own"),
        (MICE, {"per_arm": (3, 4, 5)}, "3 numbers for 2 arms"),
        (MICE, {"per_arm": 10, "min_volume": 100}, "20 mice, and 18 .* 2 smaller than 100.* widen"),
        (MICE, {"min_volume": 300, "max_volume": 100}, "Swap"),
        (MICE, {"strata": ["Sex"]}, "no such column. It has .*cage"),
        (MICE, {"start_day": -3}, "The days are 0"),
        (MICE, {"whole_cages": True, "per_arm": 7}, "4 cages with 5"),
        (MICE, {"whole_cages": True, "arms": list("ABCDE")}, "at least 5 cages"),
        (MICE.drop(columns="Cage"), {"whole_cages": True}, "named Cage"),
        (pd.concat([MICE, MICE[:1].assign(TV=99)]), {}, "animal 101 has two volumes"),
    ],
)
def test_refusals(table, options, message):
    with pytest.raises(preclin.InputError, match=message):
        allocate(table, **options)


def test_another_study_with_the_same_seed_has_its_own_draw():
    one, other = (allocate(MICE.assign(TV=MICE.TV * n)).tables["key"] for n in (1, 2))
    assert not one.group.equals(other.group) and set(one.code) != set(other.code)


@pytest.mark.parametrize("title", ["Cage", "Old arm"])
def test_a_block_for_each_cage_or_earlier_arm(title, tmp_path):
    blocks = (
        f"{title} {n}\n{own[['Mouse', 'TV']].to_csv(index=False)}"
        for n, own in MICE.groupby("Cage")
    )
    (tmp_path / "mice.csv").write_text("\n".join(blocks))
    allocation = allocate(tmp_path / "mice.csv").tables["allocation"]
    assert allocation.volume.tolist() == MICE.TV.tolist() and "model" not in allocation
    assert title != "Cage" or allocation.cage.nunique() == 4


def test_columns_under_one_title_are_mice_as_in_prism(tmp_path):
    rows = [
        ["Day", "Implanted", *[""] * 19],
        [7, *MICE.TV / 2],
        [10, *MICE.TV / 1.5],
        [14, *MICE.TV],
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "mice.csv", header=False, index=False)
    assert allocate(tmp_path / "mice.csv").tables["allocation"].volume.tolist() == MICE.TV.tolist()


def test_tags_that_begin_again_in_each_model():
    table = MICE.drop(columns="Cage").assign(
        Model=["X1"] * 10 + ["X2"] * 10, Mouse=[*range(1, 11)] * 2
    )
    tables = allocate(with_cells(table, "TV", {12: None}).drop(columns="BW")).tables
    assert not tables["by_cage"].duplicated(["Model", "Mouse"]).any()
    assert tables["left_out"][["Model", "Mouse"]].values.tolist() == [["X2", "3"]]
    assert tables["kinds"].values[0].tolist() == ["model: X1", 5, 5]


def test_a_tumour_that_is_only_palpable_is_left_out():
    result = allocate(with_cells(MICE, "TV", {2: "Palpable"}))
    assert left_out(result) == {"103": "no measurable tumour"}


def test_arms_that_are_only_titles_of_blocks_are_warned_of(tmp_path):
    blocks = (f"{arm}\n{MICE[at::2].to_csv(index=False)}\n" for at, arm in enumerate(ARMS))
    (tmp_path / "blocks.csv").write_text("".join(blocks))
    result = allocate(tmp_path / "blocks.csv")
    assert len(result.tables["allocation"]) == 20
    assert ["Vehicle and Drug" in n.text for n in result.notes if n.code == "earlier_arms"] == [
        True
    ]


def test_sheets_can_be_shared_out_and_early_palpable_visits_raise_no_doubt(tmp_path):
    wide = MICE[["Mouse"]].assign(**{"Day 7": "palpable", "Day 14": MICE.TV.clip(100, 250)})
    with pd.ExcelWriter(tmp_path / "mice.xlsx") as book:
        wide[:8].to_excel(book, sheet_name="Males", index=False)
        wide[8:].to_excel(book, sheet_name="Females", index=False)
    assert [
        "strata='sheet'" in n.text
        for n in allocate(tmp_path / "mice.xlsx").notes
        if n.level == "warning"
    ] == [True]
    result = allocate(tmp_path / "mice.xlsx", strata=["sheet"])
    assert result.tables["kinds"][ARMS].values.tolist() == [[6, 6], [4, 4]]
    assert not [note for note in result.notes if note.level == "warning"]


def test_an_excluded_mouse_is_not_said_to_be_out_of_an_analysis():
    methods = allocate(MICE, exclude=["104: ulcer"]).record.methods
    assert "Excluded: animal 104 (ulcer)." in methods


def test_methods_give_the_reason_for_spare_mice_that_the_list_gives():
    result = allocate(MICE, whole_cages=True, per_arm=8)
    assert set(left_out(result).values()) == {"spare, to take as many from each cage"}
    assert "4 spare mice were left out (to take as many from each cage)" in result.record.methods
