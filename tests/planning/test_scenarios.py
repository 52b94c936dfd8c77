import pytest

from preclin import InputError
from preclin.api.catalog import CATALOG
from preclin.core.files import HeldFile
from preclin.core.options import build, settings
from preclin.core.vocabulary import ReadOptions
from preclin.planning.options import STORED, PlanOptions
from preclin.planning.scenarios import read_scenario, scenario_text
from tests.planning.two_groups import Scenario


def read(content):
    return read_scenario(HeldFile("mine.toml", content), "groups", Scenario).values


@pytest.mark.parametrize("entry", CATALOG, ids=lambda entry: entry.name)
def test_every_scenario_is_stored_whole(entry):
    file = HeldFile(
        "scenario.toml", scenario_text(entry.scenario(), PlanOptions(), entry.name, {}).encode()
    )
    values = read_scenario(file, entry.name, entry.scenario).values
    assert set(values) - {"seed"} == {
        s.name for s in settings(entry.scenario) if s.default is not None
    }
    assert build(entry.scenario, values) == entry.scenario()


@pytest.mark.parametrize("entry", CATALOG, ids=lambda entry: entry.name)
def test_a_scenarios_names_are_its_own(entry):
    taken = {s.name for cls in (PlanOptions, ReadOptions) for s in settings(cls)}
    assert not {s.name for s in settings(entry.scenario)} & {*taken, "format", "analysis"}


@pytest.mark.parametrize("asked", [{}, {"power": 0.9, "published": True, "seed": 7}], ids=str)
def test_the_saved_scenario_gives_the_same_plan(plan, tmp_path, asked):
    first = plan(ratio=3, animals=5, days=(1, 2.5), replicates=100, **asked)
    first.save(tmp_path / "plan")
    assert plan(scenario=tmp_path / "plan/scenario.toml").to_json() == first.to_json()


@pytest.mark.parametrize("entry", CATALOG, ids=lambda entry: entry.name)
def test_each_analysis_repeats_its_plan_from_the_scenario_alone(plan, entry):
    asked = {"power": 0.3, "published": True} if entry.planning.published else {}
    small = {
        "trial": {"models": 4, "arms": 2, "subgroups": 1, "length": 21},
        "adaptation": {"wells": 8, "days": (7,)},
        "growth": {"arms": 2},
    }
    first = plan(entry, seed=3, replicates=4, **asked, **small.get(entry.name, {}))
    file = HeldFile("scenario.toml", first.provenance["scenario_toml"].encode())
    assert plan(entry, scenario=file).to_json() == first.to_json()


def test_flags_override_what_the_file_asks_of_the_plan(plan):
    file = HeldFile("mine.toml", b"power = 0.9\npublished = true\nseed = 7\nreplicates = 30")
    used = plan(scenario=file, power=0.5, published=False).provenance["options"]
    assert [used[name] for name in STORED] == [0.5, False, False, 30, 7]


def test_flags_override_the_file_and_its_way_of_giving_the_effect(plan):
    file = HeldFile("mine.toml", b"animals = 5\nsd = 2\nratio = 3")
    used = plan(scenario=file, animals=6, gap=2, replicates=20).provenance["options"]
    assert [used[name] for name in ("animals", "sd", "gap", "ratio")] == [6, 2, 2, None]


def test_a_file_as_notepad_saves_it():
    content = (
        '\ufeff# é\r\nformat = "1"\r\nanalysis = "Groups"\r\nAnimals = "5"\r\ndays = 7\r\n'.encode()
    )
    assert read(content) == {"animals": 5, "days": (7,)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no values"),
        (b"animals: 5", "not TOML.*line 1"),
        ("animals = 5".encode("utf-16"), "Save it as UTF-8"),
        (b"mice = 5", "mine.toml, mice: .* The keys: animals"),
        (b"animals = 1\nsd = 0", "2 problems"),
        (b"animals = true", "cannot be true or false"),
        (b"animals = 5\nAnimals = 6", "given twice"),
        (b"[study]\nanimals = 5", "no sections"),
        (b'sd = 2\nsources = [{ key = "sd" }]', "sources: this list is damaged"),
        (b"sd = 2\nsources = 3", "sources: this list is damaged"),
        (b"format = 2", "Upgrade preclin"),
        (b'analysis = "delay"', "for 'delay', not for groups"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_file(plan, tmp_path):
    with pytest.raises(InputError, match="Cannot open"):
        plan(scenario=tmp_path / "absent.toml")
