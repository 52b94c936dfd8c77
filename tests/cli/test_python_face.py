"""What editors, type checkers and notebooks know of the functions; and a `Study` as a snapshot."""

import importlib.util
import inspect
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import preclin
from preclin.api.catalog import CATALOG
from preclin.core.vocabulary import ReadOptions
from preclin.planning.options import PlanOptions

ROOT = Path(__file__).resolve().parents[2]
RIGHT = """
preclin.growth(source="a.csv", window=(0, 21), start_day=3, fates="fates.csv")
preclin.growth(["a.csv", "b.csv"], window=[0, 21], breaks=[7, 14], combination=["AB", "A", "B"])
preclin.growth(preclin.read("a.csv", "growth", exclude=["M01@7"], only="model=X")).verdict
preclin.trial(preclin.simulate("trial", models=4, seed=2), change_point=28, joint=False)
preclin.delay("a.csv", prescribed=[3, 6])
preclin.adaptation("a.csv", plate_map="map.csv", schedules=["7 on 7 off"])
preclin.plan("growth", tgi=40, power=0.9, pilot=preclin.read("a.csv"), scenario="a.toml")
preclin.plan("competition", days=[14, 40], pilot="a.csv", exclude=["M01"])
preclin.plan(input(), replicates=20)
"""
WRONG = """
preclin.growth("a.csv", windw=(0, 21))
preclin.growth("a.csv", window="early")
preclin.growth("a.csv", curve="bent")
preclin.growth("a.csv").verdct
preclin.growth()
preclin.read("a.csv", control="Vehicle")
preclin.delay("a.csv", window=(0, 21))
preclin.simulate("growth", wells=4)
preclin.plan("delay", tgi=40)
"""


def test_mypy_accepts_the_manual_and_rejects_each_mistake(tmp_path, require):

    require(importlib.util.find_spec("mypy"), "mypy is not installed")
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    scripts = {"right.py": RIGHT, "wrong.py": WRONG}
    for place, page in enumerate(pages):
        blocks = re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
        scripts[f"{page.stem.replace('-', '_')}_{place}.py"] = "\n" + "\n".join(blocks)
    for name, code in scripts.items():
        (tmp_path / name).write_text(f"import preclin{code}", "utf-8")
    line = [sys.executable, "-m", "mypy", "src", *(tmp_path / name for name in scripts)]
    printed = subprocess.run(line, cwd=ROOT, capture_output=True, text=True).stdout
    faults = set(re.findall(r"(\w+\.py):(\d+): error", printed))
    assert faults == {("wrong.py", str(n + 1)) for n in range(1, WRONG.count("\n"))}, printed


@pytest.mark.parametrize("entry", CATALOG, ids=lambda entry: entry.name)
def test_a_notebook_sees_every_keyword(entry):
    def defaults(*classes):
        return {field.name: field.default for cls in classes for field in fields(cls)}

    source, *keywords = inspect.signature(getattr(preclin, entry.name)).parameters.values()
    assert source.name == "source"
    assert {k.name: k.default for k in keywords} == defaults(
        entry.options, entry.display, ReadOptions
    )
    assert {*inspect.signature(preclin.read).parameters} > {*defaults(ReadOptions)}
    assert {*inspect.signature(preclin.simulate).parameters} > {*defaults(entry.scenario), "seed"}
    planning = defaults(entry.scenario, PlanOptions, ReadOptions)
    assert {*inspect.signature(preclin.plan).parameters} > {*planning}


def test_a_study_is_a_snapshot_of_its_file_and_its_fates(tmp_path):
    table = preclin.simulate("growth", arms=2, animals=4, visits=5).drop(columns="fate")
    data, fates = tmp_path / "study.csv", tmp_path / "fates.csv"
    table.to_csv(data, index=False)
    fates.write_text("animal,day,fate\nM01,28,found_dead\n")
    expected = preclin.growth(data, fates=fates, exclude="M02").to_json()
    study = preclin.read(data, fates=fates)
    table.assign(volume=table.volume * 2).to_csv(data, index=False)
    fates.unlink()
    assert preclin.growth(study, exclude="M02").to_json() == expected
