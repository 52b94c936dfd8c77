"""The joint likelihood, the robust errors and the simulator against plain, slow calculations."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, special, stats

import preclin
from preclin.analyses.trial.estimate.joint import joint
from preclin.analyses.trial.estimate.mixed import fit_mixed
from preclin.analyses.trial.options import Options, Scenario, Structure
from preclin.analyses.trial.simulate import population, simulate
from preclin.core.cohort import Fate
from preclin.models.joint.fitting import RULES
from preclin.models.joint.hazard import SurvivalData
from preclin.models.joint.likelihood import JointModel
from preclin.models.trial_curves import MODEL, MOUSE, basis
from preclin.numerics.linalg import inverse_and_logdet

STRUCTURES = get_args(Structure)


def joint_model(mixed, cuts=None, covariates=0):
    """A joint model, and parameters near the mixed fit."""
    rng = np.random.default_rng(1)
    study, fit = mixed.batch, mixed.fit
    time, event = study.end.reshape(1, -1) / 7, study.fate.reshape(1, -1) == Fate.DEAD
    fates = SurvivalData(
        time, event, rng.normal(size=(time.size, covariates)), mixed.curves.change, cuts
    )
    risks = fates.start + rng.normal(0, 0.2, fates.start.shape)
    risks[0, 0] = 1.5
    parameters = np.c_[
        fit.solution.fixed + 0.02, risks, np.log(fit.solution.scale), fit.optimum.x + 0.1
    ]
    return JointModel(fit.model, fates.on(RULES[1]), fit.solution.fixed.shape[1]), parameters


def two_tumours(table):
    rng = np.random.default_rng(2)
    other = table.volume * np.exp(rng.normal(0, 0.15, len(table)) + 0.01 * (table.day - 9))
    return pd.concat([table.assign(tumor="L"), table.assign(tumor="R", volume=other)])


@pytest.mark.parametrize("structure", [*STRUCTURES, "two tumours"])
def test_joint_gradient_and_curvature_are_exact(small, fitted, structure):
    table, structure = (
        (small, structure) if structure in STRUCTURES else (two_tumours(small), "nested")
    )
    mixed = fitted(table, change_point="14", structure=structure, likelihood="ml")
    model, x = joint_model(mixed, (1.0, 3.0) if structure == "by-arm" else None, covariates=1)
    steps = 1e-5 * np.eye(x.size)
    many = model.take(np.zeros(x.size, int))
    expected = (many.criterion(x + steps)[0] - many.criterion(x - steps)[0]) / 2e-5
    assert model.criterion(x)[1][0] == pytest.approx(expected, abs=1e-4, rel=1e-6)
    fixed = model.fixed_effects
    bends = (many.criterion(x + steps)[1] - many.criterion(x - steps)[1])[:fixed, :fixed] / 2e-5
    assert model.fixed_curvature(x)[0] == pytest.approx(bends, abs=1e-3, rel=1e-4)


def dense(mixed, model):
    """One PDX model's mice as one normal vector: rows to fixed effects, the curves' covariance, Z, y."""
    study, fit = mixed.batch, mixed.fit
    places = study.layout.rates(2)[study.layout.subgroup[model]]
    each, designs, ys, means = np.eye(fit.solution.fixed.shape[1]), [], [], []
    for arm, mouse in np.ndindex(study.end.shape[2:]):
        volume, day = (a[0, model, arm, mouse, 0] for a in (study.volume, study.day))
        designs.append(basis(day[np.isfinite(volume)] / 7, mixed.curves.change))
        ys.append(np.log(volume[np.isfinite(volume)]) - mixed.curves.centre[0])
        means.append(each[[study.layout.subgroup[model], *places[arm]]])
    shared = fit.effect_covariance(MODEL)[0, 0][[2, 0, 1]][:, [2, 0, 1]]
    covariance = np.kron(np.ones((len(ys),) * 2), shared)
    covariance += np.kron(np.eye(len(ys)), fit.effect_covariance(MOUSE)[0, 0])
    return np.vstack(means), covariance, linalg.block_diag(*designs), np.concatenate(ys)


def test_joint_likelihood_with_pdx_effects_is_near_the_exact_one(small, fitted):
    """Sampling all the mice of a model together keeps the correlations that the fit leaves out."""
    mixed = fitted(small, change_point="14", structure="nested", likelihood="ml")
    fit, study, rng = mixed.fit, mixed.batch, np.random.default_rng(4)
    model, _ = joint_model(mixed)
    alpha, log_rate, exact = 1.5, -2.5, -fit.solution.criterion[0] / 2
    for pdx in range(len(study.models)):
        rows, covariance, z, y = dense(mixed, pdx)
        mean = rows @ fit.solution.fixed[0]
        gain = (
            covariance
            @ z.T
            @ np.linalg.inv(z @ covariance @ z.T + fit.solution.scale * np.eye(len(y)))
        )
        noise = rng.multivariate_normal(0 * mean, covariance - gain @ z @ covariance, 2000)
        curves = (mean + gain @ (y - z @ mean) + np.r_[noise, -noise]).reshape(4000, -1, 3)
        total = 0
        for mouse, (end, fate) in enumerate(
            zip(study.end[0, pdx].flat, study.fate[0, pdx].flat, strict=True)
        ):
            time = np.linspace(0, end / 7, 61)
            log_hazard = log_rate + alpha * curves[:, mouse] @ basis(time, 2.0).T
            total += (fate == Fate.DEAD) * log_hazard[:, -1] - np.trapezoid(
                np.exp(log_hazard), time
            )
        exact += special.logsumexp(total) - np.log(4000)
    x = np.c_[fit.solution.fixed, [[alpha, log_rate, 0]], np.log(fit.solution.scale), fit.optimum.x]
    assert -model.criterion(x)[0][0] / 2 == pytest.approx(exact, abs=0.03)


def test_robust_errors_are_bell_and_mccaffreys(small, fitted):
    mixed = fitted(small, change_point="14", structure="nested", errors="robust")
    fit, study = mixed.fit, mixed.batch
    designs, ys = [], []
    for model in range(len(study.models)):
        rows, covariance, z, y = dense(mixed, model)
        root = np.linalg.cholesky(z @ covariance @ z.T + fit.solution.scale * np.eye(len(y)))
        designs.append(np.linalg.solve(root, z @ rows))
        ys.append(np.linalg.solve(root, y))
    x, y = np.vstack(designs), np.concatenate(ys)
    bread = np.linalg.inv(x.T @ x)
    leaves = np.eye(len(y)) - x @ bread @ x.T
    places = study.layout.rates(2)[1, :, 1]
    contrast = (np.eye(len(bread))[places[1]] - np.eye(len(bread))[places[0]]) / 7
    weights = []
    for own in np.split(np.arange(len(y)), np.cumsum([len(part) for part in ys])[:-1]):
        values, vectors = np.linalg.eigh(leaves[own][:, own])
        weights.append(
            leaves[:, own] @ (vectors / np.sqrt(values)) @ vectors.T @ x[own] @ bread @ contrast
        )
    weights = np.array(weights)
    spectrum, ours = np.linalg.eigvalsh(weights @ weights.T), mixed.rates.effects
    assert ours.se[0, 1, 1, 1] == pytest.approx(np.linalg.norm(weights @ y), rel=1e-6)
    assert ours.df[0, 1, 1, 1] == pytest.approx(spectrum.sum() ** 2 / (spectrum**2).sum(), rel=1e-6)


def test_single_mice_without_losses_give_the_paired_t_test(numbers):
    scenario = {"models": 9, "subgroups": 1, "mice": 1, "arms": 8, "length": 21, "death_rate": 0}
    table = preclin.simulate("trial", response="uneven", size_limit=1e9, **scenario)
    # From a baseline that the arms share exactly, the model's contrast is that of these slopes.
    table["y"] = np.log(table.volume)
    table["y"] -= table.groupby("animal").y.transform(
        lambda y: np.polyfit(table.day[y.index], y, 1)[1]
    )
    table["volume"] = np.exp(table.y + 5 + table.model.str[-1].astype(int) / 10)
    slopes = table.groupby(["model", "group"]).y.apply(
        lambda y: np.polyfit(table.day[y.index], y, 1)[0]
    )
    expected = stats.ttest_rel(*(slopes.unstack()[arm] for arm in ("Drug 30 mg/kg", "Vehicle")))
    found = numbers(preclin.trial(table.drop(columns="y"), change_point="none"))
    row = found.loc["slope", "mixed", "", "Drug 30 mg/kg", "Vehicle"]
    assert (row.df, row.p) == pytest.approx((8, expected.pvalue), rel=1e-4)


def test_a_batch_gives_each_trial_its_own_answer():
    scenario = Scenario(design="single", mice=40)
    study, options = simulate(scenario, np.random.default_rng(5), 3), Options(change_point="none")
    study.fate[1] = Fate.END  # no events, so this one has no joint model
    together = joint(fit_mixed(study, options), options, "joint")
    last = replace(study, volume=study.volume[2:], end=study.end[2:], fate=study.fate[2:])
    alone = joint(fit_mixed(last, options), options, "joint")
    assert together.converged.tolist() == [True, False, True]
    assert together.rates.own.estimate[2] == pytest.approx(alone.rates.own.estimate[0], rel=1e-6)
    assert together.rates.own.se[2] == pytest.approx(alone.rates.own.se[0], rel=1e-4)


@pytest.mark.parametrize(
    ("design", "dead"), [("single", 50), ("single", 20), ("single", 0), ("strong", 30)]
)
def test_single_group_loses_the_shares_of_table_1(design, dead):
    fate = simulate(Scenario(design=design, found_dead=dead), np.random.default_rng(6), 100).fate
    shares = [100 * np.mean(fate == cause) for cause in (Fate.DEAD, Fate.SIZE)]
    assert shares == pytest.approx([dead, 50 - dead], abs=1.2)


def test_deaths_follow_the_hazard_across_the_change_point():
    truth = population(
        Scenario(models=3, subgroups=1, size_limit=1e12, death_rate=0.01, response_sd=0)
    )
    truth = replace(truth, model_root=0 * truth.model_root, mouse_root=0 * truth.mouse_root)
    _, end, fate = truth.draw(np.random.default_rng(7), 1, 5000)
    time = np.linspace(0, 9, 901)
    hazard = 0.07 * np.exp(basis(time, 4.0) @ truth.mean[0, 0]) / 500
    for week in (3, 6, 9):
        expected = 1 - np.exp(-np.trapezoid(hazard[time <= week], dx=0.01))
        assert np.mean(((fate == Fate.DEAD) & (end <= week))[:, :, 0]) == pytest.approx(
            expected, abs=0.015
        )


def test_stacks_of_three_by_three_matrices():
    matrices = np.random.default_rng(8).normal(0, 0.2, (4, 50, 3, 3)) + np.eye(3)
    inverse, logdet = inverse_and_logdet(matrices)
    assert inverse == pytest.approx(np.linalg.inv(matrices))
    assert logdet == pytest.approx(np.linalg.slogdet(matrices)[1])


@pytest.mark.parametrize("baseline", ["weibull", "piecewise"])
def test_joint_residuals_are_those_given_readings_and_fate(baseline):
    """Against sampling each mouse's curve given its readings, weighted by the chance of its fate."""
    batch = simulate(Scenario(design="strong", mice=60), np.random.default_rng(9), 1)
    options = Options(change_point="none", baseline=baseline, cuts=(14,) * (baseline != "weibull"))
    found = joint(fit_mixed(batch, options), options, "joint")
    fit, rng = found.fit, np.random.default_rng(10)
    time, event = batch.end.reshape(1, -1) / 7, batch.fate.reshape(1, -1) == Fate.DEAD
    given, (coefficients, martingale) = fit.model.halves(fit.parameters)[0], fit.residuals()
    alpha, first, second = fit.hazard[0]
    for mouse in [*np.flatnonzero(event[0])[:3], *np.flatnonzero(~event[0])[:3]]:
        curves = rng.multivariate_normal(given.mean[0, mouse], given.covariance[0, mouse], 20_000)
        edges = np.linspace(0, time[0, mouse], 201)
        if baseline == "weibull":
            area = np.exp(first) * edges ** np.exp(second)
        else:
            area = np.exp(first) * np.minimum(edges, 2) + np.exp(second) * np.maximum(edges - 2, 0)
        risk = np.exp(alpha * curves @ basis((edges[1:] + edges[:-1]) / 2, None).T)
        total = risk @ np.diff(area)
        weight = risk[:, -1] ** event[0, mouse] * np.exp(-total)
        expected = event[0, mouse] - np.average(total, weights=weight)
        assert martingale[0, mouse] == pytest.approx(expected, abs=0.02)
        assert coefficients[0, mouse] == pytest.approx(np.average(curves, 0, weight), abs=0.01)
