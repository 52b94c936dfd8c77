"""Files as users stored them with format 1. Every later version must open them whole."""

import json
import tomllib
from pathlib import Path

import pytest

import preclin

STORED = Path(__file__).with_name("format_1")


def assert_holds(now, then):
    """A later format may add to a result, but not lose or change any of it."""
    if isinstance(then, dict):
        for key in then.keys() - {"format"}:
            assert_holds(now[key], then[key])
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == then


@pytest.mark.parametrize("name", ["growth.json", "plan.json"])
def test_a_result_of_format_1_opens_whole(name, tmp_path):
    stored, result = json.loads((STORED / name).read_text("utf-8")), preclin.load(STORED / name)
    assert_holds(json.loads(result.to_json()), stored)
    page = result.save(tmp_path).read_text("utf-8")
    assert page.count("<svg") == len(stored["charts"])


def test_a_scenario_of_format_1_opens_whole():
    plan = preclin.plan(
        "competition", scenario=STORED / "scenario.toml", replicates=20, workers=1, resume=False
    )
    then = tomllib.loads((STORED / "scenario.toml").read_text("utf-8"))
    assert_holds(tomllib.loads(plan.provenance["scenario_toml"]), then)
