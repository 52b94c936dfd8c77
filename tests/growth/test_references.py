"""The growth model against lme4, gamm4, pbkrtest and maeve on the paper's studies."""

import numpy as np
import pandas as pd
import pytest

import preclin
from preclin.analyses.growth.estimate.curves import fit_curves
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import prepare

CASES = ["case1_vismodegib", "case2_palbociclib", "case3_gdc0084"]
STUDIES = {
    **{case: case for case in CASES},
    "full_vismodegib": "vismodegib",
    "full_palbociclib": "palb_temo_01",
    "full_gdc0084": "gdc0084_temo_01",
}
STANDARD = {"group_name": "group", "animalID": "animal", "DAY_OF_STUDY": "day"}
STANDARD |= {"TUMOR_VOLUME": "volume"}
WALK_MODEL = {"offset": 1.0, "smoothing": "separate"}


@pytest.fixture
def load(data, reference):
    def both(name):
        table = pd.read_csv(data / f"growth/{STUDIES[name]}.csv").rename(columns=STANDARD)
        return table[list(STANDARD.values())], reference(f"growth/reference/{name}.json")

    return both


def fitted(table, **options):
    options = Options(**options)
    return fit_curves(prepare(preclin.read(table).dataset, options), options).fit


def pick(result, quantity, groups, versus=""):
    rows = result.estimates.query("quantity == @quantity and versus == @versus")
    return rows.set_index("group").loc[groups]


def assert_rows(result, quantity, expected, versus=""):
    expected = pd.DataFrame(expected)
    ours = pick(result, quantity, expected.group, versus)
    np.testing.assert_allclose(ours.estimate, expected.estimate, rtol=0, atol=1e-5)
    np.testing.assert_allclose(ours.se, expected.se, rtol=1e-3)
    if versus:
        for column in ("lower", "upper"):
            np.testing.assert_allclose(ours[column], expected[column], rtol=0, atol=1e-5)
        np.testing.assert_allclose(ours.p_adjusted, expected.p_adjusted, rtol=0.01, atol=1e-12)


@pytest.mark.parametrize("name", STUDIES)
def test_published_spline_matches_gamm4(load, name):
    table, known = load(name)
    control = known["groups"][0]
    criterion = fitted(table, published=True, control=control).criterion[0]
    assert criterion == pytest.approx(known["gamm"]["reml_criterion_slope_coding"], abs=1e-4)
    for label, window in known["gamm"]["windows"].items():
        days = None if label == "whole" else (window["from"], window["to"])
        result = preclin.growth(table, published=True, control=control, window=days)
        for quantity in ("egait", "edot"):
            assert_rows(result, quantity, window[quantity])
            assert_rows(result, quantity, window[f"{quantity}_dunnett"]["rows"], control)
        flagged = any(note.code == "extrapolated" for note in result.notes)
        assert flagged == any(row["extrapolated"] for row in window["egait"])


@pytest.mark.parametrize("name", STUDIES)
def test_published_line_matches_lme4(load, name):
    table, known = load(name)
    options = {"published": True, "curve": "linear", "control": known["groups"][0]}
    criterion = fitted(table, **options).criterion[0]
    assert criterion == pytest.approx(known["lmm"]["reml_criterion"], abs=1e-4)
    result = preclin.growth(table, **options)
    assert_rows(result, "slope", known["lmm"]["slope"])
    assert_rows(result, "slope", known["lmm"]["dunnett"]["rows"], options["control"])


@pytest.mark.parametrize("name", CASES)
def test_kenward_roger_matches_pbkrtest(load, name):
    table, known = load(name)
    control = known["groups"][0]
    result = preclin.growth(
        table, published=True, curve="linear", errors="kenward-roger", control=control
    )
    for block, versus in (("slope", ""), ("slope_minus_reference", control)):
        expected = pd.DataFrame(known["lmm"][block])
        ours = pick(result, "slope", expected.group, versus)
        np.testing.assert_allclose(ours.se, expected.se_kenward_roger, rtol=1e-3)
        np.testing.assert_allclose(ours.df, expected.df_kenward_roger, rtol=1e-3)


def test_slope_is_refitted_on_the_window(load):
    table, known = load("case2_palbociclib")
    result = preclin.growth(table, published=True, control="palb_200", window=(21, 42))
    assert_rows(result, "slope", known["lmm_day21_42"]["slope"])


@pytest.mark.parametrize("name", CASES)
def test_random_walk_matches_lme4(load, reference, name):
    table, known = load(name)
    expected = reference("growth/reference/random_walk_extension.json")[name]
    options = {**WALK_MODEL, "errors": "model", "control": known["groups"][0]}
    criterion = fitted(table, **options).criterion[0]
    assert criterion == pytest.approx(expected["reml_criterion_slope_coding"], abs=1e-4)
    for window in expected["windows"].values():
        result = preclin.growth(table, window=(window["from"], window["to"]), **options)
        assert_rows(result, "egait", window["egait"])


@pytest.mark.parametrize("errors", ["kenward-roger", "cr2"])
@pytest.mark.parametrize("model", ["paper_model", "random_walk_model"])
@pytest.mark.parametrize("name", CASES)
def test_small_sample_errors(load, reference, name, model, errors):
    table, known = load(name)
    stored = reference("growth/reference/small_sample_inference.json")[name]
    groups, options = stored["groups"], {"walk": model != "paper_model", **WALK_MODEL}
    for label, block in stored[model].items():
        days = [known["gamm"]["windows"][label][end] for end in ("from", "to")]
        result = preclin.growth(table, control=groups[0], window=days, errors=errors, **options)
        expected, ours = block[errors.replace("-", "_")], pick(result, "egait", groups)
        np.testing.assert_allclose(ours.estimate, block["estimate"], rtol=0, atol=1e-5)
        np.testing.assert_allclose(ours.se, expected["se"], rtol=1e-3)
        np.testing.assert_allclose(ours.df, expected["df"], rtol=1e-3)
        differences = pick(result, "egait", groups[1:], groups[0])
        np.testing.assert_allclose(differences.df, expected["df_minus_reference"], rtol=1e-3)


@pytest.mark.parametrize(("curve", "metric"), [("piecewise", "pwl"), ("polynomial", "poly")])
@pytest.mark.parametrize("name", CASES)
def test_unpenalised_curves_match_maeve(load, reference, name, curve, metric):
    table, known = load(name)
    stored = reference("growth/reference/piecewise_polynomial.json")[name]
    result = preclin.growth(
        table,
        published=True,
        control=known["groups"][0],
        curve=curve,
        breaks=stored["break_points"],
    )
    expected = [row for row in stored["rows"] if row["metric"] == f"AUC_{metric}"]
    if (name, curve) == ("case2_palbociclib", "piecewise"):
        # maeve stops short here, with SEs 0.2% off. This is lme4 run to rhoend = 1e-12.
        expected = [{**expected[0], "se": 0.0030924581}]
    assert_rows(result, "egait", expected)


@pytest.mark.parametrize("name", CASES)
def test_time_to_progression_follows_gamm4s_curves(load, name):
    table, known = load(name)
    result = preclin.growth(table, published=True, control=known["groups"][0])
    for curve in known["gamm"]["curves"]:
        grid = np.linspace(curve["day"][0], curve["day"][-1], 1000)
        volume = np.expm1(np.interp(grid, curve["day"], curve["fit"]))
        for multiple in (2, 5):
            expected = next(iter(grid[volume >= multiple * volume[0]]), np.nan)
            ours = pick(result, f"time_to_{multiple}x", [curve["group"]]).estimate
            np.testing.assert_allclose(ours, expected, atol=0.051)


@pytest.mark.parametrize("name", ["case1_vismodegib", "case3_gdc0084"])
def test_fitted_summaries_match_maeve(load, name):
    table, known = load(name)
    control = known["groups"][0]
    maeve = pd.DataFrame(known["maeve_summary_table"]).query("metric == 'AUC'")
    treated = maeve[maeve.group != control]
    result = preclin.growth(table, published=True, control=control)
    # maeve's optimiser stops short, and it interpolates derivatives: hence the tolerances.
    for quantity, column in (("tgi_fitted", "TGI"), ("tgi_fitted_change", "TGI_baseline")):
        ours = pick(result, quantity, treated.group, control).estimate
        np.testing.assert_allclose(ours, treated[column], atol=0.1)
    duration = pick(result, "effect_duration", treated.group, control).estimate
    np.testing.assert_allclose(duration, treated.effect_duration, atol=0.5)
