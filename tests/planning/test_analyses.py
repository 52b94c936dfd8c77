"""What the planner relies on in each analysis, and the command itself."""

import json

import pytest

import preclin
from preclin.api.catalog import CATALOG
from preclin.core.options import settings

QUICK = ("--arms", 2, "--visits", 4, "--replicates", 4, "--workers", 1)


@pytest.mark.parametrize("entry", CATALOG, ids=lambda entry: entry.name)
def test_an_analysis_keeps_to_the_planners_contract(entry):
    planning, scenario = entry.planning, entry.scenario()
    methods = [method.name for method in planning.methods]
    assert {*planning.simple, planning.published} <= {None, *methods}
    named = {*planning.effect, *planning.from_paper, *planning.labels, *planning.unused}
    named = named.union(planning.idle(scenario), *planning.topics.values())
    assert {planning.size, *named} <= {s.name for s in settings(entry.scenario)}
    assert getattr(scenario, planning.size) in planning.sizes
    totals = [planning.total(design) for design in planning.designs(scenario).values()]
    assert len(totals) > 1
    assert all(0.85 <= total / planning.total(scenario) <= 1 for total in totals)


def test_the_command_writes_a_plan_that_opens_again(command, tmp_path, cache):
    status, printed, _ = command("plan", "growth", *QUICK)
    assert status == 0
    assert "For 80% power" in printed
    saved = preclin.load(tmp_path / "growth-plan")
    assert "For the ethics application" in (tmp_path / "growth-plan/report.html").read_text("utf-8")
    quantities = set(saved.estimates["quantity"])
    assert {"power", "false_positive_rate", "bias", "coverage", "animals_needed"} <= quantities
    assert not list(cache.glob("*"))


def test_json_from_a_pilot_writes_nothing(command, tmp_path, request):
    pilot = request.config.rootpath / "examples/growth.csv"
    status, printed, _ = command("plan", "growth", *QUICK, "--pilot", pilot, "--json")
    assert status == 0
    assert json.loads(printed)["provenance"]["input"] == "growth.csv"
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_an_impossible_scenario_is_refused(command):
    status, printed, errors = command("plan", "growth", "--size-limit", 100)
    assert (status, printed) == (2, "")
    assert "--size-limit" in errors
