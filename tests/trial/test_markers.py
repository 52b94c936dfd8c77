"""The screen of markers: its p-values, its file and what the report says."""

import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import preclin
from preclin.analyses.trial.estimate.markers import MarkerEffects
from preclin.analyses.trial.explain import markers as explained
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError
from preclin.core.files import HeldFile
from preclin.inference import screen as screening
from preclin.readers.markers import with_markers

QUICK = {"change_point": "none", "joint": False}
R = json.loads(Path(__file__).with_name("panel_answers.json").read_text("utf-8"))
MODELS = ["X-1", "X-2", "X-3", "X-4"]
NAN = np.nan


def screen(x, y, strata):
    return screening.screen(x, screening.Responses.of(y[..., None], strata))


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
        "model,gene,value\nX-1,BRAF,1\nX-2,BRAF,0\nX-4,BRAF,1\nX-1,MYC,1.5\nX-2,MYC,0\nX-3,MYC,-2\n",
        "gene,model,x\nBRAF,X-1,1\nBRAF,X-2,0\nBRAF,X-3,\nBRAF,X-4,1\nMYC,X-1,1.5\nMYC,X-2,0\nMYC,X-3,-2\n",
        "model,BRAF,MYC\nX-1,V600E,1.5\nX-2,V600E not detected,0\nX-3,,-2\nX-4,V600E/WT,\n",
        "model,BRAF,MYC\nX-1,V600E,1.5\nX-2,WT (exon 15),0\nX-3,,-2\nX-4,mutation positive,\n",
        "BRAF,model,MYC\nyes,X-1,1.5\nnot mutated,X-2,0\n,X-3,-2\nyes,X-4,\n",
    ],
)
def test_ways_to_write_markers_read_alike(text):
    assert read(text) == {"BRAF": [1, 0, -9, 1], "MYC": [1.5, 0, -2, -9]}


@pytest.mark.parametrize(
    "text",
    [
        "model,gene\nX-1,BRAF\nX-2,B2M\nX-1,b2m.\nx1,BRAF\nX-3,\n",
        "Sample;Gene;Change;VAF\nX-9;BRAF;V600K;1\nX-1;BRAF;V600E;0,5\nX-1;B2M;L15fs;0,2\nX-2;B2M;;1\nX-3;;;\n",
        "#version 2.4\n"
        "Hugo_Symbol\tEntrez\tVariant_Classification\tMutation_Status\tTumor_Sample_Barcode\n"
        "BRAF\t673\tMissense_Mutation\tSomatic\tX-1\nB2M\t0\tNonsense_Mutation\tSomatic\tX-1\n"
        "BRAF\t673\tSilent\tSomatic\tX-1\nB2M\t0\tSplice_Site\tSomatic\tX-2\nBRAF\t673\tSilent\tSomatic\tX-3\n",
        "model,gene,result\nX-1,BRAF,V600E\nX-1,B2M,mut\nX-2,BRAF,WT\nX-2,B2M,mut\nX-3,BRAF,WT\nX-3,B2M,WT\n",
    ],
)
def test_a_list_of_mutations_reads_as_its_table(text):
    assert read(text) == {"BRAF": [1, 0, 0, -9], "B2M": [1, 1, 0, -9]}


def test_a_list_may_give_thousands_of_rows_to_its_first_model():
    rows = (f"G{gene},X-{model},{gene + model / 4}\n" for model in (1, 2) for gene in range(3100))
    assert read("gene,Sample,log2\n" + "".join(rows))["G3099"] == [3099.25, 3099.5, -9, -9]


def test_genes_in_one_cell_and_two_classes():
    text = "model,Hits,MSI\nX-1,BRAF; TP53,MSS\nX-2,TP53,MSS\nX-3,none,MSI-H\nX-4,,MSS\n"
    expected = {
        "Hits: BRAF": [1, 0, 0, -9],
        "Hits: TP53": [1, 1, 0, -9],
        "MSI: MSI-H": [0, 0, 1, 0],
    }
    assert read(text) == expected


def test_blanks_are_the_wild_type_beside_a_marker_that_has_none():
    assert read("model,BRAF,ER\nX-1,V600E,pos\nX-2,,neg\n")["BRAF"] == [1, 0, -9, -9]


def test_row_numbers_are_not_taken_for_models_with_numbers_for_names():
    text = ",model,A\n1,4,40\n2,9,90\n3,2,20\n4,1,10\n"
    assert read(text, ["1", "2", "3", "4"]) == {"A": [10, 20, -9, 40]}


def test_an_annotation_is_not_an_unmatched_model():
    dataset = Dataset({"model": np.array(MODELS, object)}, lambda *_: "", "trial.csv")
    file = HeldFile("m.csv", b"gene,Entrez,X-0,X-1,X-2\nBRAF,673,1,1,0\n")
    assert with_markers(dataset, file).markers.strangers == ("X-0",)


def test_classes_repeats_and_blanks_for_the_wild_type():
    header = "gene,X-1,X-2,X-3,X-4\n"
    rows = "Type,basal,Luminal,HER2,luminal\nMYC,amp,normal,,del\nA,1,2,3,4\nA,4,2,3,1\n"
    assert read(header + rows) == {
        "Type: basal": [1, 0, 0, 0],
        "Type: HER2": [0, 0, 1, 0],
        "Type: Luminal": [0, 1, 0, 1],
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
            "model,BRAF\nX-1,1\nX-2,0\nX-1,0\n",
            "row 4, column A: model 'X-1' is here a second",
        ),
        ("model,gene,tpm\nX-1,A,2\nX-2,A,3\nX-1,A,4\n", "row 2, column C: 'A' has a second"),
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


@pytest.mark.parametrize("mice", [1, 3])
@pytest.mark.parametrize("acting", [(0, 12), (9, 42)], ids=["wears off", "comes late"])
def test_fast_models_that_leave_early_do_not_seem_to_respond_differently(acting, mice):
    """The drug does the same in every model, but fast ones show only its first days."""
    rng, fast = np.random.default_rng(1), np.arange(80) % 2
    model, treated, mouse, day = np.indices((80, 2, mice, 15)).reshape(4, -1)
    day = 3 * day
    rate = (0.08 + 0.07 * fast + rng.normal(0, 0.015, 80))[model]
    growth = rate * day - 0.07 * treated * (day.clip(*acting) - acting[0])
    trial = pd.DataFrame({"model": model + 100, "day": day})
    trial["group"] = np.where(treated, "Drug", "Vehicle")
    trial["animal"] = (2 * model + treated) * mice + mouse
    trial["volume"] = 200 * np.exp(growth + rng.normal(0, 0.1, len(day)))
    trial = trial[~(trial.groupby("animal").volume.cummax().groupby(trial.animal).shift() > 1500)]
    genes = pd.DataFrame({"fast": fast}, index=np.arange(80) + 100)
    found = effects(preclin.trial(trial, markers=genes, **QUICK)).iloc[0]
    assert found.p > 0.01
    assert abs(found.estimate) < 0.007  # over each model's own days, about 0.015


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


def test_a_find_within_one_drug_of_many_is_no_discovery():
    fdr = np.array([[0.01], [0.6], [0.7], [0.8], [0.9], [0.9], [NAN]])
    assert MarkerEffects(None, None, fdr).overall[0, 0] == pytest.approx(0.06)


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
    assert (
        "models with BRAF responded better to encorafenib + binimetinib" in result.verdict[1].detail
    )
