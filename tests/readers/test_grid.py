"""What the page is told of each cell, and the option that says what a sheet holds."""

import pickle

import pytest

import preclin
from preclin.core.dataset import Cell, ReadError

VOLUMES = """Study 12
Group,Mouse,Sex,D0,D7,D14
Vehicle,1,F,100,210,450
Vehicle,2,F,120,260,sac
Drug,3,F,110,130*,150
Mean,,,110,200,300"""
SHEETS = {"TV": VOLUMES, "BW": "Mouse,D0,D7\n1,20,21\n3,22,20", "Notes": "Dosed at noon"}


def test_each_cell_has_its_use(workbook):
    outline = preclin.read(workbook(SHEETS), exclude="1@14").dataset.outline
    volumes, weights, notes = pickle.loads(pickle.dumps(outline)).grids()
    assert [" ".join(row) for row in volumes.use] == [
        "title empty empty empty empty empty",
        "header header header time time time",
        "label label other reading reading left_out",
        "label label other reading reading fate",
        "label label other reading left_out reading",
        "derived empty empty derived derived derived",
    ]
    assert volumes.text[4, 4] == "130*" and weights.use[1, 1] == "weight"
    assert [(grid.name, grid.holds, grid.reason) for grid in (volumes, weights, notes)] == [
        ("TV", "volumes", ""), ("BW", "weights", ""), ("Notes", "nothing", "no table"),
    ]  # fmt: skip


def test_each_problem_has_its_cell(workbook):
    sheets = SHEETS | {"TV": VOLUMES.replace("210", "big"), "BW": "Mouse,D0,D7\n1,20,21\n3,22,2O"}
    with pytest.raises(ReadError) as caught:
        preclin.read(workbook(sheets))
    problems = caught.value.message.split("\n- ")[1:]
    assert list(map(caught.value.outline.cell_of, problems)) == [Cell("TV", 2, 4), Cell("BW", 2, 2)]
    assert caught.value.outline.grids()[0].use[2, 3] == "reading"


def test_an_analysis_own_message_has_its_cell(workbook):
    dataset = preclin.read(workbook(SHEETS)).dataset
    assert dataset.outline.cell_of(f"{dataset.place(1, 'volume')}: too large.") == Cell("TV", 2, 4)
    assert dataset.outline.cell_of("No cell.") is None


def test_saying_what_a_sheet_holds(workbook, rows, refusal):
    grid = "Mouse,D0,D7\n1,{},{}\n2,{},{}"
    sheets = {"A": grid.format(100, 200, 90, 99), "B": grid.format(250, 260, 300, 290),
              "C": grid.format(1, 2, 3, 4), "D": "Mouse,Day,Value\n2,9,found dead"}  # fmt: skip
    path = workbook(sheets, hidden=["B"])
    holds = {"b": "weights", "C": "nothing", "D": "fates"}
    found = rows(path, "animal day volume body_weight fate", holds=holds)
    assert found[1:3] == [("1", 7, 200, 260, "end_of_study"), ("2", 0, 90, 300, "found_dead")]
    assert "names no sheet" in refusal(path, holds="E=weights")
    assert "one of volumes" in refusal(path, holds="A=mice")


@pytest.mark.parametrize(
    ("kind", "asked"),
    [("competition", "growth"), ("delay", "growth"), ("adaptation", "trial"), ("growth", "delay"),
     ("growth", "adaptation"), ("trial", "competition"), ("adaptation", "competition")],
)  # fmt: skip
def test_a_file_of_another_analysis_says_so(kind, asked, request):
    with pytest.raises(ReadError, match=rf"looks like a file for preclin\.{kind}\(\)"):
        preclin.read(request.config.rootpath / f"examples/{kind}.csv", asked)
