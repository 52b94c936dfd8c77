"""The mixed and joint models against lme4, lmerTest and JM, from our own starting values."""

import numpy as np
import pytest

import preclin
from preclin.analyses.trial.estimate.joint import joint
from preclin.analyses.trial.estimate.selection import aic, parameters
from preclin.analyses.trial.options import Options
from preclin.models.trial_curves import CELL, MODEL, MOUSE

FILES = {
    "one-level": "one_level",
    "nested": "nested",
    "by-arm": "nested_model_by_arm",
    "random-treatment": "nested_random_treatment",
}


@pytest.fixture(scope="module")
def studies(data, pbc2):
    def read(name):
        files = data / f"trial/{name}_measurements.csv", data / f"trial/{name}_fates.csv"
        return preclin.read(files[0], "trial", fates=files[1])

    return {"trial": read("trial"), "single": read("single"), "pbc2": preclin.read(pbc2, "trial")}


def contrasts(mixed, terms):
    """R's terms as rows over our fixed effects, and what centring took from each."""
    study, places = mixed.batch, mixed.batch.layout.rates(mixed.curves.periods)
    each, rows = np.eye(places.max() + 1), []
    plain = {"intercept": each[0], "slope": each[places[0, 0, 0]], "year": each[places[0, 0, 0]]}
    for term in terms:
        if term.startswith("drug"):
            rows.append(each[1] - each[0] if term == "drug" else each[3] - each[2])
        elif term in plain:
            rows.append(plain[term])
        else:
            subgroup, *versus, name = term.split(":")
            place = study.subgroups.index(subgroup)
            if name == "intercept":
                rows.append(each[place])
                continue
            own = each[places[place, :, int(name[-1]) - 1]]
            arm = study.arms.index(versus[0].split("_")[0]) if versus else None
            rows.append(own[arm] - own[study.control] if versus else own[study.control])
    return np.array(rows), mixed.curves.centre[0] * np.char.endswith(terms, "intercept")


def columns(terms, *names):
    return [np.array([term[name] for term in terms]) for name in names]


def check_mixed(mixed, expected):
    fit = mixed.fit
    terms, value, se, df = columns(expected["fixed"], "term", "estimate", "se", "df")
    rows, centre = contrasts(mixed, terms)
    covariance, our_df = mixed.satterthwaite(rows)
    assert fit.optimum.converged[0]
    assert -fit.solution.criterion[0] / 2 == pytest.approx(expected["loglik"], abs=1e-4)
    assert rows @ fit.solution.fixed[0] + centre == pytest.approx(value, abs=1e-5)
    assert np.sqrt(np.diag(covariance[0])) == pytest.approx(se, rel=1e-3)
    assert our_df[0] == pytest.approx(df, abs=0.1)
    assert np.sqrt(fit.solution.scale[0]) == pytest.approx(expected["residual_sd"], rel=1e-4)
    ours = fit.effect_covariance(MOUSE)[0, 0]
    assert ours == pytest.approx(np.array(expected["covariance"]["animal"]), abs=1e-5)


@pytest.mark.parametrize(
    ("structure", "likelihood"),
    [(s, k) for s in FILES for k in ("ML", "REML") if (s, k) != ("random-treatment", "ML")],
)
def test_trial_matches_lme4(studies, fitted, reference, structure, likelihood):
    expected = reference(f"trial/reference/lmm_trial_{FILES[structure]}.json")[likelihood]
    options = {"change_point": "28", "structure": structure, "likelihood": likelihood.lower()}
    mixed = fitted(studies["trial"], **options)
    check_mixed(mixed, expected)
    fit, covariances = mixed.fit, expected["covariance"]
    assert parameters(fit) == expected["n_parameters"]
    if structure in ("nested", "by-arm"):
        ours = fit.effect_covariance(MODEL)[0, 0][[2, 0, 1]][:, [2, 0, 1]]
        assert ours == pytest.approx(np.array(covariances["model"]), abs=1e-5)
    if structure == "by-arm":
        ours = fit.effect_covariance(CELL)[0, 0]
        assert ours == pytest.approx(np.array(covariances["model:group"]), abs=1e-5)


@pytest.mark.parametrize("likelihood", ["ML", "REML"])
def test_single_group_matches_lme4(studies, fitted, reference, likelihood):
    mixed = fitted(studies["single"], change_point="none", likelihood=likelihood.lower())
    check_mixed(mixed, reference("trial/reference/lmm_single.json")[likelihood])


def test_change_points_match_lme4(studies, fitted, reference):
    mixed = fitted(studies["trial"])
    assert mixed.curves.change == 4
    for point in reference("trial/reference/lmm_trial_nested.json")["change_point_ML"]:
        assert mixed.tried[point["weeks"]] == pytest.approx(point["AIC"], abs=2e-4)
    for point in reference("trial/reference/lmm_trial_one_level.json")["change_point_ML"]:
        at = fitted(studies["trial"], change_point=str(7 * point["weeks"]), structure="one-level")
        assert aic(at.by_ml("one-level").fit) == pytest.approx(point["AIC"], abs=2e-4)


@pytest.mark.parametrize("baseline", ["weibull", "piecewise"])
@pytest.mark.parametrize(
    "case",
    [f"{s}_{k}" for s in ("single", "trial") for k in ("cause_specific", "all_deaths")] + ["pbc2"],
)
def test_joint_models_match_jm(studies, fitted, reference, case, baseline):
    expected, name = reference(f"trial/reference/joint_{case}_{baseline}.json"), case.split("_")[0]
    options = Options(
        published=True,
        change_point="28" if name == "trial" else "none",
        baseline=baseline,
        cuts=tuple(7 * cut for cut in expected["baseline"].get("cuts", ())),
        hazard=("subgroup",) * (name == "pbc2"),
    )
    mixed = fitted(studies[name], **vars(options))
    found = joint(mixed, options, "joint_classical" if "all_deaths" in case else "joint")
    fit, size = found.fit, found.fit.model.fixed_effects
    assert found.converged[0]
    assert found.events[0] == expected["n_events"]
    tolerance = 0.06 if baseline == "weibull" else 0.01
    assert fit.loglik[0] == pytest.approx(expected["loglik"], abs=tolerance)
    assert fit.loglik[0] == pytest.approx(expected["fine_quadrature"]["loglik"], abs=0.005)

    terms, value, se = columns(expected["fixed"], "term", "estimate", "se")
    rows, centre = contrasts(mixed, terms)
    assert abs((rows @ fit.fixed[0] + centre - value) / se).max() < 0.02
    ours = np.sqrt(np.diag(rows @ fit.covariance[0, :size, :size] @ rows.T))
    assert ours == pytest.approx(se, rel=0.02)
    errors = np.sqrt(np.diag(fit.covariance[0]))[size:]
    terms = [(0, expected["association"])] + [
        (-1, t) for t in expected["hazard"] if t["term"] == "drug"
    ]
    for place, term in terms:
        assert fit.hazard[0, place] == pytest.approx(term["estimate"], abs=0.05 * term["se"])
        assert errors[place] == pytest.approx(term["se"], rel=0.02)
    if baseline == "weibull":
        shape = expected["baseline"]
        assert fit.hazard[0, 2] == pytest.approx(
            np.log(shape["shape"]), abs=0.1 * shape["se_log_shape"]
        )


def test_the_command_gives_the_references_per_day(studies, reference, numbers):
    place = "HR", "high", "vehicle"
    for options, method, name, block in [
        ({"structure": "random-treatment"}, "mixed", "lmm_trial_nested_random_treatment", "REML"),
        ({"published": True}, "mixed", "lmm_trial_nested", "ML"),
        ({"published": True}, "joint_classical", "joint_trial_all_deaths_weibull", None),
    ]:
        expected = reference(f"trial/reference/{name}.json")
        term = (expected[block] if block else expected)["fixed"][4]
        result = preclin.trial(studies["trial"], change_point=28, joint=not block, **options)
        row = numbers(result).loc["slope_1", method, *place]
        assert 7 * row.estimate == pytest.approx(term["estimate"], abs=0.02 * term["se"])
        assert 7 * row.se == pytest.approx(term["se"], rel=1e-3)
