"""Files as they stand in the middle of a study, with the mice that must and must not be listed."""

import json
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

import preclin

DAYS = [0, 3, 7, 10, 14, 17, 21]
MONDAY = pd.Timestamp("2025-03-03")
LIMITS = {"size_limit": 1500, "weight_loss": 20}


def quiet(days=DAYS, mice=12):
    """Mice far from either limit, in three arms with coded names and a cage for each."""
    rng = np.random.default_rng(3)
    rows = [
        (f"K{m // 4}", f"c{m // 4}", f"m{m}", day, 150 * np.exp(0.05 * day + rng.normal(0, 0.05)))
        for m in range(mice)
        for day in days
    ]
    table = pd.DataFrame(rows, columns=["group", "cage", "animal", "day", "volume"]).round(1)
    return table.assign(body_weight=rng.normal(22, 0.15, len(table)).round(1))


def put(table, animal, column, values):
    """As a mouse's latest readings."""
    if isinstance(values[-1], str) and column not in table:
        table[column] = ""
    table.loc[table.index[table.animal == animal][-len(values) :], column] = values
    return table


def without(table, animals, days):
    return table[~(table.animal.isin(animals) & table.day.isin(days))].copy()


def dated(table):
    return table.assign(date=(MONDAY + pd.to_timedelta(table.day, "D")).dt.strftime("%Y-%m-%d"))


def listed(source, **options):
    rows = preclin.monitor(source, **LIMITS | options).tables["animals"]
    return {animal: alert for animal, alert in zip(rows.animal, rows.alert, strict=True) if alert}


def said(source, **options):
    verdict = preclin.monitor(source, **options).verdict
    return {finding.subject: f"{finding.headline} {finding.detail}" for finding in verdict}


GROWN = [300, 420, 600, 800, 1050, 1300, 1600]


def test_a_quiet_study_has_a_row_for_every_mouse_and_shows_none():
    result = preclin.monitor(quiet(), **LIMITS)
    assert result.tables["animals"].alert.tolist() == [""] * 12
    assert "look" not in result.tables
    assert "Every mouse" not in repr(result)


def test_the_list_is_by_urgency_with_cage_day_and_numbers():
    table = put(quiet(), "m9", "volume", GROWN)
    put(table, "m5", "volume", [280, 400, 560, 730, 950, 1200, 1450])
    put(table, "m6", "body_weight", [20, 19.5, 19, 18, 17.5, 17, 16])
    put(table, "m0", "volume", [42.0])
    result = preclin.monitor(without(table, ["m1"], [21]), **LIMITS)
    look = result.tables["look"]
    assert look.Mouse.tolist() == ["m9", "m6", "m5", "m1", "m0"]
    assert look.Cage.tolist() == ["c2", "c1", "c1", "c0", "c0"]
    over, thin, near, missed, slip = look.Alert
    assert over == "At the size limit: 1,600 on day 21."
    assert thin == "At the weight limit: 16.0 (20% down) on day 21."
    assert near.startswith("May reach the size limit by day 24")
    assert missed.startswith("No size since day 17") and "No weight since day 17" in missed
    assert slip.startswith("A slip? Size 42 on day 21") and "row 8" in slip
    assert result.verdict[0].headline == "c2 and c1."


def test_no_limit_is_invented():
    table = put(quiet(), "m9", "volume", [2 * size for size in GROWN])
    put(table, "m6", "body_weight", [22, 21, 20, 19, 18, 17, 15])
    assert not listed(table, size_limit=None, weight_loss=None)
    verdict = said(table)
    assert verdict["Size"].startswith("Not checked") and "size_limit=" in verdict["Size"]
    assert verdict["Weight"].startswith("Not checked")
    assert "no weights" in said(table.drop(columns="body_weight"), **LIMITS)["Weight"]


def test_a_limit_in_another_unit_is_not_called_well():
    table = quiet().assign(volume=lambda t: t.volume / 1000)
    assert "file's unit" in said(table, size_limit=1500)["Size"]
    with pytest.raises(preclin.InputError, match="1 or more"):
        preclin.monitor(table, weight_loss=0.2)


def test_nothing_tests_or_compares(command, tmp_path):
    command("simulate", "monitor", "--out", "study.csv")
    status, shown, _ = command("monitor", "study.csv", "--size-limit", 1500, "--weight-loss", 15)
    stored = (tmp_path / "study/result.json").read_text("utf-8")
    book = openpyxl.load_workbook(tmp_path / "study/results.xlsx")
    cells = " ".join(str(cell) for sheet in book for row in sheet.values for cell in row)
    page = (tmp_path / "study/report.html").read_text("utf-8").partition("<main>")[2]
    page = re.sub(r"<[^>]*>", " ", page)
    assert status == 0 and json.loads(stored)["estimates"] == []
    for text in (shown, stored, cells, page):
        assert "limit" in text
        assert not re.search(r"\b(p|p_adjusted|test|significant|versus|TGI)\b|T/C", text)


@pytest.mark.parametrize("visits", [1, 2, 3])
@pytest.mark.parametrize("dropped", [[], ["group", "cage", "body_weight"]])
def test_the_first_visits(visits, dropped):
    table = quiet(DAYS[:visits]).drop(columns=dropped)
    assert not listed(table)
    assert ("No forecast" in said(table, **LIMITS)["Size"]) == (visits == 1)
    assert set(listed(table, size_limit=100)) == set(table.animal)


@pytest.mark.parametrize(
    ("days", "following"),
    [
        ([0, 3], 7),
        ([0, 3, 7, 10], 14),
        ([0, 3, 7, 10, 14], 17),
        ([0, 2, 4], 7),
        ([0, 2, 4, 7, 9, 11], 14),
        ([0, 3, 6, 9, 12], 15),
        ([0, 7, 14], 21),
        ([0, 1, 2, 3, 4, 7, 8, 9, 10, 11], 14),
    ],
)
def test_the_next_visit_follows_the_schedule(days, following):
    assert preclin.monitor(quiet(days)).record.summary.endswith(f"on day {following}.")


def test_a_longer_wait_raises_the_chance():
    table = put(quiet(), "m5", "volume", [200, 270, 380, 500, 680, 850, 1100])
    assert not listed(table, days_ahead=1)
    assert "by day 31" in listed(table, days_ahead=10)["m5"]


@pytest.mark.parametrize("blank", [np.nan, 0])
def test_columns_for_visits_to_come_change_nothing(blank, tmp_path):
    table = put(quiet(), "m9", "volume", GROWN)
    put(table, "m2", "volume", [150, 120, 90, 60, 35, 20, 9])
    wide = table.pivot(index=["group", "animal"], columns="day", values="volume")
    wide[24] = wide[28] = blank
    wide.add_prefix("Day ").to_csv(tmp_path / "sheet.csv")
    assert listed(tmp_path / "sheet.csv") == {"m9": "At the size limit: 1,600 on day 21."}


@pytest.mark.parametrize("entered", [1, 6])
def test_a_visit_that_is_half_entered_hides_no_mouse(entered):
    waiting = [f"m{m}" for m in range(entered, 12)]
    table = without(put(quiet(), "m9", "volume", [*GROWN[1:], 0]), waiting, [21])
    found = listed(table)
    assert set(found) == set(waiting)
    assert found["m9"].startswith("At the size limit: 1,600 on day 17. No size since day 17")


def test_removed_mice_need_no_look_but_one_that_is_still_read_does():
    table = without(without(quiet(), ["m0", "m4", "m8"], [17, 21]), ["m1"], [21])
    put(table, "m0", "volume", GROWN[2:])  # with no fate
    put(put(table, "m1", "volume", GROWN[1:]), "m1", "fate", ["tumour burden"])
    put(table, "m4", "fate", ["found dead"])
    put(put(table, "m2", "volume", GROWN), "m2", "fate", ["to cull"])  # today
    put(table, "m6", "fate", ["sac"])  # today, under the limits
    put(table, "m3", "volume", [*GROWN[2:], 1900, 2200])
    put(table, "m3", "fate", ["tumour burden", "", ""])  # and yet it was read twice more
    put(table, "m5", "volume", [*GROWN[2:], 1000, 700])
    found = listed(table)
    assert set(found) == {"m0", "m2", "m3", "m5", "m8"}
    assert found["m0"] == "Last read at the size limit: 1,600 on day 14. Taken as removed."
    assert found["m2"].endswith("1,600 on day 21. The file gives its fate as sacrificed on day 21.")
    assert found["m3"].startswith("At the size limit: 2,200")
    assert "Was at the size limit: 1,600 on day 14" in found["m5"]
    assert found["m8"].startswith("No size since day 14")
    assert said(table, **LIMITS)["Taken as removed"].startswith("1 mouse: m0.")
    rows = preclin.monitor(table, **LIMITS).tables["animals"]
    assert set(rows.animal[rows.status == "removed"]) == {"m1", "m4", "m6"}


def test_a_mouse_that_was_taken_as_removed_leaves_the_list_after_a_week_and_keeps_its_alert():
    table = put(without(quiet(), ["m0"], [14, 17, 21]), "m0", "volume", GROWN[3:])
    assert set(listed(table)) == {"m0"}
    assert "look" not in preclin.monitor(table, **LIMITS).tables


@pytest.mark.parametrize(
    "ahead",
    [
        {"fate": "end_of_study"},
        {"fate": "tumor_burden"},
        {"fate": "found_dead", "fate_day": 24},
        {"fate": "end_of_study", "fate_day": 28},
    ],
)
@pytest.mark.parametrize("weighed_next_day", [False, True])
def test_fates_that_are_filled_in_ahead_hide_no_mouse(ahead, weighed_next_day):
    table = put(put(quiet(), "m9", "volume", GROWN), "m5", "volume", [*GROWN[:-1], 1450])
    if weighed_next_day:
        table = pd.concat([table, table.tail(1).assign(day=22, volume=np.nan)])
    found = listed(table.assign(**ahead))
    assert set(found) == {"m9", "m5"}
    assert found["m9"].startswith("At the size limit") and found["m5"].startswith("May reach")


def test_a_fate_to_come_hides_no_mouse_at_the_first_visit():
    table = put(quiet([0]), "m9", "volume", [1600]).assign(fate="tumor_burden", fate_day=3)
    assert set(listed(table)) == {"m9"}


def test_a_planned_end_excuses_no_missed_reading():
    table = put(without(quiet(), ["m1", "m9"], [21]), "m9", "volume", GROWN[1:])
    assert set(listed(without(table, ["m2"], [14, 17, 21]).assign(fate="end_of_study"))) == {
        "m1",
        "m9",
    }


@pytest.mark.parametrize(
    ("column", "cell"),
    [("volume", "1600*"), ("volume", "1600 ulcerated"), ("Exclude", "x"), ("fate", "ulcer, watch")],
)
def test_a_mark_or_a_sign_hides_no_limit(column, cell):
    table = put(put(quiet(), "m9", "volume", GROWN).astype(object), "m9", column, [cell])
    assert listed(table)["m9"].startswith("At the size limit: 1,600 on day 21.")


def test_a_first_visit_of_small_or_only_palpable_tumours():
    table = quiet([0]).drop(columns="body_weight").assign(volume=lambda t: t.volume / 6)
    assert not listed(table)
    assert not listed(put(table.astype(object), "m3", "volume", ["palpable"]))


def test_limits_are_read_as_people_type_them(command):
    command("simulate", "monitor", "--out", "study.csv")
    limits = "--size-limit", "2,000", "--weight-loss", "15%"
    given = json.loads(command("monitor", "study.csv", *limits, "--json")[1])["provenance"][
        "options"
    ]
    assert (given["size_limit"], given["weight_loss"]) == (2000, 15)
    status, _, message = command("monitor", "study.csv", "--size-limit", "1,255")
    assert status == 2 and "--size-limit needs a number" in message


def test_a_mouse_that_moved_is_looked_for_in_its_new_cage():
    table = put(put(quiet(), "m9", "volume", GROWN), "m9", "cage", ["c7", "c7"])
    assert preclin.monitor(table, **LIMITS).tables["look"].Cage.tolist() == ["c7"]


def test_a_mouse_with_no_reading_yet_is_named():
    table = put(quiet().drop(columns="body_weight"), "m3", "volume", [np.nan] * 7)
    assert listed(table) == {"m3": "No reading yet."}
    assert said(table)["No reading yet"].startswith("m3.")
    assert set(listed(table.assign(fate="end_of_study"))) == {"m3"}
    assert set(listed(put(table, "m3", "notes", ["tail mark faded"]))) == {"m3"}
    assert not listed(put(table, "m3", "notes", ["found dead"]))


def test_mice_that_count_their_own_days_are_not_a_day_overdue():
    thursday = quiet([0, 4, 7, 11, 14, 18], 6).assign(animal=lambda t: "late " + t.animal)
    table = pd.concat([quiet(DAYS[:-1]), thursday])
    assert not listed(table[table.day <= 17]) and not listed(table)
    assert set(listed(without(table, ["m1"], [17]))) == {"m1"}


def test_a_column_that_sorts_the_mice_raises_no_question():
    assert not listed(quiet().assign(donor=lambda t: np.where(t.index // 7 % 2, "one", "other")))


def test_one_fate_in_the_file_ends_the_study_for_no_other_mouse():
    table = put(put(quiet(), "m9", "volume", GROWN), "m0", "volume", GROWN)
    death = table[table.animal == "m0"].tail(1).assign(day=23, volume=np.nan, body_weight=np.nan)
    weighed = table[(table.day == 21) & (table.animal == "m1")].assign(day=22, volume=np.nan)
    assert set(listed(pd.concat([table, weighed, death.assign(fate="found dead")]))) == {"m9"}


def test_a_gap_is_listed_for_a_week():
    assert listed(
        without(without(quiet(), ["m1"], [17]), ["m2"], [7]).drop(columns="body_weight")
    ) == {"m1": "No size on day 17."}


def test_arms_and_weights_may_have_their_own_days():
    table = quiet()
    table.loc[table.group == "K1", "day"] += 1
    weights = table.assign(day=table.day + 1, volume=np.nan)
    table = pd.concat([table.assign(body_weight=np.nan), weights], ignore_index=True)
    table = table[table.day <= 22]
    assert not listed(table)
    extra = table[(table.animal == "m0") & (table.day == 22)].assign(day=23, body_weight=17)
    assert set(listed(pd.concat([table[table.group != "K1"], extra]))) == {"m0"}
    assert listed(dated(pd.concat([table, extra])))["m4"] == "No weight since Sat 22 Mar."  # due


@pytest.mark.parametrize("with_days", [False, True])
def test_late_mice_share_todays_date(with_days):
    late = quiet(DAYS[:3], 4).assign(animal=lambda t: "late " + t.animal)
    late = dated(put(late, "late m1", "volume", [700, 1100, 1600]).assign(day=lambda t: t.day + 14))
    table = pd.concat([dated(quiet()), late.assign(day=late.day - 14)], ignore_index=True)
    if with_days:
        table["date"] = pd.to_datetime(table.date).dt.strftime("%m/%d/%Y")
    found = listed(table if with_days else table.drop(columns="day"))
    assert found == {"late m1": "At the size limit: 1,600 on Mon 24 Mar."}


def test_late_mice_without_dates_are_not_taken_as_removed():
    late = quiet(DAYS[:3], 4).assign(animal=lambda t: "late " + t.animal)
    table = pd.concat([quiet(), put(late, "late m1", "volume", [700, 1100, 1600])])
    assert listed(table)["late m1"].startswith("At the size limit")


@pytest.mark.parametrize("role", ["model", "experiment"])
def test_each_model_has_its_own_today_and_may_reuse_tags(role):
    young = put(quiet(DAYS[:3]), "m1", "volume", [700, 1100, 1600])
    table = pd.concat([quiet().assign(**{role: "A"}), young.assign(**{role: "B"})])
    rows = preclin.monitor(table, **LIMITS).tables["animals"]
    assert len(rows) == 24
    assert rows[rows.alert != ""][[role, "volume"]].to_numpy().tolist() == [["B", 1600]]


def test_two_flanks_each_or_summed():
    left = put(quiet(), "m1", "volume", [400, 500, 600, 700, 800, 850, 900]).assign(tumor="left")
    right = left.assign(tumor="right", volume=left.volume * 0.9)
    table = pd.concat([left, right])
    assert not listed(table)
    size = said(table, **LIMITS)["Size"]
    assert "for each tumour" in size and "flanks='sum', these are at it: m1" in size
    assert listed(table, flanks="sum") == {"m1": "At the size limit: 1,710 in all on day 21."}
    found = listed(pd.concat([left, without(right, ["m1"], [21])]), flanks="sum")
    assert "1,665 in all on day 21. No size (right) since day 17" in found["m1"]


def test_loss_from_the_peak():
    table = put(quiet(), "m1", "body_weight", [20, 22, 24, 25, 23, 21, 20])
    put(table, "m2", "body_weight", [22, 22, 32.1, 22, 22, 22, 22])
    assert set(listed(table)) == {"m2"}
    found = listed(table, weight_from="peak")
    assert found["m1"].startswith("At the weight limit: 20.0 (20% down)")
    assert found["m2"].startswith("A slip?")


@pytest.mark.parametrize(
    ("column", "values", "start"),
    [
        ("volume", [*GROWN[:-2], 1450, 175], "May reach the size limit"),
        ("volume", [*GROWN[1:], 190], "May reach the size limit"),
        ("volume", [*GROWN[:-1], 0], "May reach the size limit"),
        ("volume", [4200], "At the size limit"),
        ("volume", [1700], "At the size limit"),
        ("volume", [2500, 300, 350, 420], "A slip?"),
        ("body_weight", [22, 21, 20, 19, 18.2, 17.7, 27.1], "May reach the weight limit"),
        ("body_weight", [12.5, 22, 21, 20, 19, 18, 17], "At the weight limit"),
        ("body_weight", [2.2, 22, 21, 20, 19, 18, 17], "At the weight limit"),
        ("body_weight", [220, 22, 22, 22, 22, 22, 22], "A slip?"),
    ],
)
def test_a_slip_is_named_and_hides_no_limit(column, values, start):
    found = listed(put(quiet(), "m1", column, values))
    assert set(found) == {"m1"}
    assert found["m1"].startswith(start) and "A slip?" in found["m1"]


def test_readings_that_the_reader_leaves_out_are_not_lost_in_silence():
    table = put(quiet().drop(columns="body_weight"), "m1", "volume", [*GROWN[2:], 1600, 1600])
    found = listed(put(table, "m2", "volume", [0, 0]))
    assert found["m1"].startswith("At the size limit") and "only copies" in found["m1"]
    assert "only zeros" in found["m2"]


def test_a_mistyped_day_makes_no_other_mouse_overdue():
    found = listed(put(quiet(), "m1", "day", [210]))
    assert set(found) == {"m1"} and "A slip?" in found["m1"]


def test_weights_alone():
    table = put(quiet(), "m6", "body_weight", [20, 19.5, 19, 18, 17.5, 17, 16])
    assert set(listed(table.drop(columns="volume"), value="body_weight")) == {"m6"}


def test_a_finished_study_lists_nobody():
    assert not listed(quiet().assign(fate="sacrificed"))


def test_every_layout_gives_the_same_list(data):
    def chances(path):
        rows = preclin.monitor(path, size_limit=1000).tables["animals"]
        return sorted(rows.volume.round())

    for name in (
        "wide.csv",
        "blocks_by_group.xlsx",
        "event_log.xlsx",
        "study_software_export.xlsx",
    ):
        assert chances(data / "layouts" / name) == chances(data / "layouts/clean.csv")


def test_the_forecast_holds_on_a_real_study_that_is_cut_at_each_visit(data):
    table = pd.read_csv(data / "growth/case3_gdc0084.csv").drop(columns="body_weight")
    table["next"] = table.groupby("animal").volume.shift(-1)
    said = []
    for day in sorted(set(table.day))[2:-1]:
        rows = preclin.monitor(table[table.day <= day].drop(columns="next"), size_limit=800)
        today = table[(table.day == day) & (table.volume < 800)].dropna().astype({"animal": str})
        said.append(today[["animal", "next"]].merge(rows.tables["animals"]))
    rows = pd.concat(said)
    reached, warned = rows.next >= 800, rows.alert.str.contains("May reach")
    assert reached.sum() > 10 and warned[reached].mean() > 0.6 and warned[~reached].mean() < 0.1
    assert rows.size_chance.sum() == pytest.approx(reached.sum(), rel=0.4)
