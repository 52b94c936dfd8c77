"""`settings.toml`: written by every run, edited by hand, and given to the next."""

import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest

import preclin
from preclin.api.catalog import CATALOG, TOOLS
from preclin.report import figures

STORED = Path(__file__).parents[1] / "report" / "settings_format_1" / "growth.toml"
OWN = ("--names", "G1=Vehicle", 'G2=β "drug"', "--colours", "Vehicle=black", "--order", "G3")
OWN += ("--dosing-days", "0-4", "G3=0,7", "--exclude", "M01: ulcerated", "--scale", "log")
SMALL = {
    "trial": ({"models": 6, "arms": 2}, {"joint": False}),
    "delay": ({"animals": 8}, {"tolerance": 20}),
    "adaptation": ({"wells": 12}, {"method": "maximum_likelihood", "model_choice": False}),
}


@pytest.fixture
def table(command, monkeypatch):
    monkeypatch.setattr(figures, "picture", lambda chart, kind: f"<svg>{chart.y.log}".encode())
    table = preclin.simulate("growth", arms=3, animals=4, visits=5).drop(columns="fate")
    table["group"] = table.group.map(
        dict(zip(table.group.unique(), ("G1", "G2", "G3"), strict=True))
    )
    table.to_csv("study.csv", index=False)
    return table


@pytest.fixture
def run(command, table):
    def stored(*flags, out="study", file="study.csv"):
        status, _, errors = command("growth", file, "--out", out, *flags)
        assert status == 0, errors
        return json.loads(Path(out, "result.json").read_bytes())

    return stored


def test_settings_repeat_a_result_exactly(run):
    first = run(*OWN, "--window", 0, 21, "--no-walk", "--seed", 7)
    assert run("--settings", "study/settings.toml", out="again") == first
    assert Path("again/settings.toml").read_bytes() == Path("study/settings.toml").read_bytes()


@pytest.mark.parametrize("entry", [*CATALOG, *TOOLS], ids=lambda entry: entry.name)
def test_every_analysis_takes_back_its_own_settings(entry, tmp_path):
    scenario, options = SMALL.get(entry.name, ({}, {}))
    if hasattr(entry.options, "arms"):
        options = {"arms": ["A", "B"]}
    table, analyse = preclin.simulate(entry.name, **scenario), getattr(preclin, entry.name)
    first = analyse(table, **options)
    text = first.provenance["settings_toml"]
    (file := tmp_path / "settings.toml").write_text(text, "utf-8")
    assert analyse(table, settings=file).to_json() == first.to_json()
    assert tomllib.loads(re.sub(r"(?m)^# (?=.* = )", "", text)).keys() > tomllib.loads(text).keys()


def test_next_weeks_longer_file_gives_the_longer_report(run, table):
    table[table.day < 20].to_csv("early.csv", index=False)
    run(*OWN, file="early.csv", out="early")
    assert run("--settings", "early/settings.toml") == run(*OWN, out="direct")


def test_flags_win_and_leave_other_arms_as_they_were(run):
    run(*OWN, "--randomised")
    flags = "--names", "G2=Drug", "--scale", "linear", "--randomised=false", "--exclude", "M02"
    used = run("--settings", "study/settings.toml", *flags)["provenance"]["options"]
    assert used["names"] == {"G1": "Vehicle", "G2": "Drug"}
    assert (used["scale"], used["randomised"]) == ("linear", False)
    assert used["exclude"] == ["M01: ulcerated", "M02"]


@pytest.mark.parametrize(
    ("given", "used"),
    [
        (["m01: bitten"], ["M06@7", "m01: bitten"]),
        (["M06"], ["M01: ulcerated", "M06@7", "M06"]),
        ([], None),
    ],
)
def test_exclusions_are_added_to_the_files(table, given, used):
    for source, flags in (
        ("study.csv", {"exclude": given}),
        (preclin.read(table, exclude=given), {}),
    ):
        if given or flags:
            options = preclin.growth(source, settings=STORED, **flags).provenance["options"]
            assert options.get("exclude") == used


def test_a_file_of_format_1_opens_whole(run):
    used = run("--settings", STORED)["provenance"]["options"]
    expected = {
        "names": {"G1": "Vehicle", "G2": "Drug"},
        "colours": {"G1": "#000000", "G2": "#ff6347"},
        "dosing_days": {"": "0, 3, 7", "G2": "0-4, 7"},
        "order": ["G3", "G1"],
        "figures": ["pdf"],
        "scale": "log",
        "control": "G1",
        "window": [0, 21],
        "randomised": True,
        "exclude": ["M01: ulcerated", "M06@7"],
    }
    assert {name: used[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("control = G1", 3, "not TOML"),
        ("window = [0,\n21", 4, "not TOML"),
        ("contrl = 'G1'", 3, "Is it control?"),
        ("window = [\n0,\n21]\nlimit = 'ten'", 6, "--limit needs a number"),
        ("limit = true", 3, "cannot be true"),
        ("control = ['G1']", 3, "cannot be"),
        ("window = [21, 0]", 3, "first day before its last"),
        ("control = 'G9'", 3, "no arm named 'G9'. The arms are"),
        ("[arms]\nG1 = { name = 'Vehicle' }\nG9 = { name = 'X' }", 5, "no arm named 'G9'"),
        ("[arms.G1]\nname = 'Vehicle'\n\n[arms.G2]\nname = 'X'\ncolour = 'bleu'", 8, "a colour"),
        ("arms.G1 = { name = 'Vehicle', color = 'red' }", 3, "Is it colour?"),
        ("arms.G1 = 'Vehicle'", 3, "write an arm as"),
        ("control = 'G1'\norder = [\n'G2',\n'G9']", 6, "no arm named 'G9'"),
        ("exclude = [\n'M01: a. b',\n'M99: ulcer. Bad',\n]", 5, "fits no row"),
        ("fates = 'gone.csv'", 3, "no file gone.csv"),
        ("format = 2\nnovel = 1", 3, "Upgrade preclin"),
        ("analysis = 'delay'\nfold = 3", 3, "for 'delay', not for growth"),
        ("control = 'G1' # 5 \udcb5g", 3, "not UTF-8"),
    ],
)
def test_a_bad_file_names_its_line(command, table, text, line, said):
    notepad = f"\ufeff# Mine\n\n{text}\n".replace("\n", "\r\n")
    Path("mine.toml").write_bytes(notepad.encode(errors="surrogateescape"))
    status, _, errors = command("growth", "study.csv", "--settings", "mine.toml", "--json")
    errors = " ".join(errors.split())
    assert status == 2 and "mine.toml" in errors and said in errors
    assert re.findall(r"line (\d+)", errors) == [str(line)]


def test_a_flags_fault_is_not_blamed_on_the_file(command, table):
    for flag in (["--control", "G9"], ["--names", "G9=X"]):
        status, _, errors = command("growth", "study.csv", "--settings", STORED, *flag)
        assert status == 2 and "G9" in errors and "line" not in errors


def test_edits_in_the_results_folder_are_never_lost(run, command):
    run("--control", "G1")
    file = Path("study/settings.toml")
    written = file.read_text("utf-8")
    mine = f"\ufeff{written}limit = 20  # Ann's calipers\n[arms.G2]\ncolour = 'red'\n".encode()
    file.write_bytes(mine)
    for _ in range(2):
        assert run("--settings", file)["provenance"]["options"]["limit"] == 20
        assert command("report", "study")[0] == 0
        status, _, errors = command("growth", "study.csv", "--control", "G1")
        assert status == 2 and "--settings" in errors
        assert file.read_bytes() == mine

    changed = run("--settings", file, "--limit", 30, "--names", "G3=Low")
    assert "# limit = 20  # Ann's calipers" in file.read_text("utf-8")
    assert run("--settings", file) == changed
    assert changed["provenance"]["options"]["colours"] == {"G2": "#ff0000"}


def test_a_file_of_fates_is_found_beside_the_data_and_its_folder_is_not_sent(run):
    for week, mouse in (("week1", "M01"), ("week2", "M02")):
        Path(week, "private").mkdir(parents=True)
        Path(week, "private/fates.csv").write_text(f"animal,fate\n{mouse},found dead")
        shutil.copy("study.csv", week)
    fates = Path("week1/private/fates.csv").resolve()
    first = run("--control", "G1", "--fates", fates, file="week1/study.csv")
    assert "private" not in json.dumps(first)
    assert 'fates = "private/fates.csv"' in Path("study/settings.toml").read_text("utf-8")
    second = run("--settings", "study/settings.toml", file="week2/study.csv", out="second")
    assert second == run(
        "--control", "G1", "--fates", "week2/private/fates.csv", file="week2/study.csv"
    )
    assert second["provenance"]["input_sha256"] != first["provenance"]["input_sha256"]


def test_the_options_that_a_study_was_read_with_are_kept(table):
    Path("fates.csv").write_text("animal,fate\nM02,found dead")
    study = preclin.read("study.csv", exclude=["M01: ulcerated"], fates="fates.csv")
    first = preclin.growth(study, control="G1")
    settings = first.save("out").with_name("settings.toml")
    assert preclin.growth("study.csv", settings=settings).to_json() == first.to_json()
    Path("fates.csv").unlink()
    assert preclin.growth(study, settings=settings).to_json() == first.to_json()


def test_stale_files_go_and_users_and_large_tables_stay(run, command, monkeypatch):
    def files(pattern):
        return {path.name: path.read_bytes() for path in Path("study").glob(pattern)}

    monkeypatch.setattr("preclin.report.stored.MOST_ROWS", 10)
    assert "volumes" not in [t["key"] for t in run("--control", "G1", "--figures", "png")["tables"]]
    Path("study/figures/mine.png").write_bytes(b"mine")
    prism, stored = files("*.pzfx"), files("*.json")
    assert prism and files("figures/means.png") == {"means.png": b"<svg>False"}
    assert command("report", "study", "--figures", "pdf", "--scale", "log")[0] == 0
    assert (files("*.pzfx"), files("*.json")) == (prism, stored)
    assert files("figures/*.png") == {"mine.png": b"mine"}
    assert files("figures/means.pdf") == {"means.pdf": b"<svg>True"}
    preclin.load("study").save("study", figures="png")
    assert not files("*.pzfx") and not files("figures/*.pdf") and files("figures/means.png")


def test_a_file_that_an_analysis_reads_itself_is_found_again(tmp_path):
    table = preclin.simulate("trial", models=12, arms=2)
    table.to_csv(data := tmp_path / "trial.csv", index=False)
    rows = (f"{model},{place % 5},{place}" for place, model in enumerate(table.model.unique()))
    (markers := tmp_path / "genes.csv").write_text("\n".join(["model,EGFR,KRAS", *rows]))
    first = preclin.trial(data, markers=markers, joint=False)
    (file := tmp_path / "settings.toml").write_text(first.provenance["settings_toml"], "utf-8")
    assert "marker_effect" in set(first.estimates.quantity)
    assert preclin.trial(data, settings=file).to_json() == first.to_json()
    assert tmp_path.name not in first.to_json()
