"""The screen of markers: its p-values, its file and what the report says."""

import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import preclin
from preclin.analyses.trial.explain import markers as explained
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.files import HeldFile
from preclin.inference.screen import screen
from preclin.readers.markers import with_markers

QUICK = {"change_point": "none", "joint": False}
R = json.loads(Path(__file__).with_name("panel_answers.json").read_text())
MODELS = ["X-1", "X-2", "X-3", "X-4"]
NAN = np.nan


def test_the_screen_agrees_with_rs_exact_tests_and_its_lm():
    x, y = (
        np.array([R[name] for name in ("measured", "common", "pair", "triple")]),
        np.array([R["y"]]),
    )
    assert screen(x, y, np.zeros(24)).p[0] == pytest.approx(R["p"], rel=0.05)
    found = screen(x, y, np.arange(24) % 3)
    assert [*found.slope[0], *found.se[0]] == pytest.approx(R["slope"] + R["se"])


@pytest.mark.parametrize("marker", [[0, 0, 1, 1, 1, 0, 0, 0, 0], [0, 0, 3, 90, 1, 2, 2, NAN, 7]])
def test_p_is_the_share_of_all_shuffles_within_strata(marker):
    orders = itertools.product(
        itertools.permutations(range(4)), itertools.permutations(range(4, 9))
    )
    y = np.exp([[*first, *second] for first, second in orders])
    p = screen(np.array([marker], float), y, np.arange(9) > 3).p[:, 0]
    assert p == pytest.approx(stats.rankdata(p, "max") / len(p), rel=0.1)


def test_a_model_without_a_response_counts_for_nothing():
    rng = np.random.default_rng(1)
    x, y, strata = rng.poisson(1, (50, 20)) * 1.0, rng.normal(size=(1, 20)), np.arange(20) % 2
    y[0, :5] = NAN
    whole, rest = screen(x, y, strata), screen(x[:, 5:], y[:, 5:], strata[5:])
    np.testing.assert_allclose(
        [*vars(whole).values()], [*vars(rest).values()], rtol=2e-3, atol=1e-9
    )


def read(text, models=MODELS):
    dataset = Dataset({"model": np.array(models, object)}, lambda *_: "", "trial.csv")
    found = with_markers(dataset, HeldFile("m.csv", text.encode())).markers
    return dict(zip(found.names, np.nan_to_num(found.values, nan=-9).tolist(), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "gene,X-1,X-2,X-3,X-4\nBRAF,1,0,,1\nMYC,1.5,0,-2,NA\n",
        "Model,BRAF,MYC\nx_4,mut,n.d.\nx 3,not tested,-2\nX.2,WT,0\nX1,Mutant,1.5\nX-9,WT,3\n",
        "Skin\n\nID;Symbol;X-1;X-2;X-3;X-4\nE1;BRAF;V600E;wild type;?;p.V600K\nE2;MYC;1,5;0;-2;\n",
        "X-1\tX-2\tX-3\tX-4\nBRAF\tTRUE\tFALSE\tNA\tTRUE\nMYC\t1.5\t0\t-2\tNA\n",
        ",X-1,X-2,X-3,X-4\nBRAF,+,-,,+\nMYC,1.5,0,-2,\nMYC,1.5,0,-2,\n,,,,\n",
        "X-4,X-3,X-2,X-1,gene\n1,,0,1,BRAF\n,-2,0,1.5,MYC\n",
        "BRAF,model,MYC\nyes,X-1,1.5\nnot mutated,X-2,0\n,X-3,-2\nyes,X-4,\n",
    ],
)
def test_ways_to_write_markers_read_alike(text):
    assert read(text) == {"BRAF": [1, 0, -9, 1], "MYC": [1.5, 0, -2, -9]}


def test_classes_repeats_and_blanks_for_the_wild_type():
    header = "gene,X-1,X-2,X-3,X-4\n"
    rows = "Type,basal,Luminal,HER2,luminal\nMYC,amp,normal,,del\nA,1,2,3,4\nA,4,2,3,1\n"
    assert read(header + rows) == {
        "Type: basal": [1, 0, 0, 0],
        "Type: her2": [0, 0, 1, 0],
        "Type: luminal": [0, 1, 0, 1],
        "MYC: amp": [1, 0, -9, 0],
        "MYC: del": [0, 0, -9, 1],
        "A": [1, 2, 3, 4],
        "A (no. 2)": [4, 2, 3, 1],
    }
    assert read(header + "BRAF,V600E,,NA,V600K\nNRAS,,Q61R,,\n")["BRAF"] == [1, 0, -9, 1]
    assert [*read("id,X-9,X-1,X-2\n673,NA,1,0\n4893,mut,0,1\n")] == ["673", "4893"]
    assert read("gene,P1-1,P11,p2\nA,1,2,3\n", ["P11", "P1-1", "P2"]) == {"A": [2, 1, 3]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "gene,A,B\nBRAF,1,0\n",
            "no row or column with the names of the trial's models, such as X-1",
        ),
        (
            "model,gene\nX-1,BRAF\nX-2,NRAS\nX-1,TP53\n",
            "row 4, column A: model 'X-1' is here a second",
        ),
        ("gene,X-1,X-2,X-3,X-4\nMYC,1,2,3,-Inf\n", "row 2, column E: '-Inf' is not a number"),
        ("X-1,X-2,X-3\n1,0,1\n1,1,0\n", "no names of markers"),
    ],
)
def test_a_file_that_cannot_be_screened_says_why(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.fixture(scope="module")
def panel():
    """One marker changes a drug's effect, one untreated growth, and one goes with a subgroup."""
    scenario = {"models": 40, "mice": 1, "length": 21, "size_limit": 1e9, "death_rate": 0}
    trial, rng = preclin.simulate("trial", **scenario), np.random.default_rng(1)
    responsive = trial.groupby("model").subgroup.first() == "HR"
    genes = pd.DataFrame(rng.lognormal(size=(40, 30)), responsive.index).add_prefix("G")
    genes["=target"], genes["fast"] = np.arange(40) % 2, np.arange(40) // 2 % 2
    genes["lineage"], genes["flat"] = 5 * responsive + rng.normal(size=40), 1.0
    own = genes.loc[trial.model].set_index(trial.index)
    effect = own["=target"] + 2 * (trial.subgroup == "HR")
    rate = 0.1 * own.fast - 0.06 * effect * (trial.group == "Drug 20 mg/kg")
    return trial.assign(volume=trial.volume * np.exp(rate * trial.day)), genes


def effects(result):
    return result.estimates.query("quantity == 'marker_effect'").set_index(["group", "subset"])


def test_only_a_marker_of_the_drugs_effect_is_found(panel):
    trial, genes = panel
    result = preclin.trial(trial, markers=genes.rename({"PDX40": "PDX99"}), **QUICK)
    found = effects(result)
    assert found.query("p_adjusted < 0.05").index.tolist() == [("Drug 20 mg/kg", "=target")]
    drug = found.loc["Drug 20 mg/kg"]
    assert drug.lower["=target"] < -0.06 < drug.upper["=target"]
    assert drug.p_adjusted.tolist() == pytest.approx(stats.false_discovery_control(drug.p))
    assert len(drug) == genes.shape[1] - 1
    line = next(finding for finding in result.verdict if finding.subject == "Markers")
    assert line.headline == "=target goes with the response to Drug 20 mg/kg."
    assert "models with =target responded better" in line.detail
    assert result.tables["unmatched_models"].Name.tolist() == ["PDX40", "PDX99"]
    assert all(name in result.notes[0].text for name in ("PDX40", "PDX99"))


def test_a_large_screen_keeps_its_whole_table_in_a_file(panel, command, tmp_path, monkeypatch):
    monkeypatch.setattr(explained, "MOST_ESTIMATES", 10)
    panel[0].to_csv(tmp_path / "t.csv", index=False)
    text = {"options": {"strings_to_formulas": False}}
    panel[1].T.to_excel(tmp_path / "m.xlsx", engine="xlsxwriter", engine_kwargs=text)
    flags = "--markers", "m.xlsx", "--colour-by", "FAST", "--change-point", "none"
    assert command("trial", "t.csv", *flags)[0] == 0
    result, table = preclin.load(tmp_path / "t"), pd.read_csv(tmp_path / "t/markers.csv")
    assert (len(table), table.marker[0]) == (66, "'=target")
    assert table.p.tolist() == pytest.approx(result.tables["markers"].p.tolist())
    assert 10 <= len(effects(result)) <= 12
    assert result.tables["named_marker"].Marker.tolist() == ["fast"] * 2
    bars = next(chart for chart in result.record.charts if chart.key == "waterfall").panels[0]
    assert [len(mark.x) for mark in bars.marks if mark.label == "With it"] == [20]


def test_markers_that_cannot_be_used_are_refused(panel):
    trial, genes = panel
    for options, message in [
        ({"markers": genes, "colour_by": "fats"}, "such as .*fast"),
        ({"markers": genes[["flat"]]}, "No marker of DataFrame can be tested"),
        ({"markers": genes, "only": "model=PDX01"}, "compares PDX models"),
        ({"colour_by": "fast"}, "names a marker"),
    ]:
        with pytest.raises(InputError, match=message):
            preclin.trial(trial, **options, **QUICK)


def test_braf_mutants_respond_to_encorafenib(data):
    curves = pd.read_csv(data / "public/pdxe_curves.txt", sep="\t", quoting=3)
    mutations = data / "public/pdxe_melanoma_mutations.csv"
    result = preclin.trial(curves[curves["Tumor Type"] == "CM"], markers=mutations, **QUICK)
    braf = effects(result).loc["encorafenib", "BRAF"]
    assert braf.p < 0.05
    assert braf.lower < -0.064 < braf.upper < 0
    # A find within one drug of 16 is no discovery.
    assert effects(result).p_adjusted.between(0.05 / 16, 0.05).any()
    assert result.verdict[1].headline == "None clearly goes with a drug's effect."
