"""What a reader should know before trusting the fit."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from preclin.analyses.adaptation.account import Account
from preclin.analyses.adaptation.estimate import Fit, maximise
from preclin.analyses.adaptation.parameters import (
    CELLS,
    RATES,
    left_out,
    rate_name,
    starting_counts,
)
from preclin.analyses.adaptation.scatter import scatter
from preclin.core.arrays import encode
from preclin.core.result import Note
from preclin.inference.mcmc import LEAST_EFFECTIVE, MOST_R_HAT
from preclin.models.branching.likelihoods import Means, Residuals
from preclin.presentation.wording import listed, number

STRONG = 0.001  # the level of the checks that call the model or the user's settings wrong


def doubts(account: Account) -> list[Note]:
    checks = (
        _convergence,
        _wrong_plate,
        _misfit,
        _decline,
        _scatter,
        _relatives,
        _priors,
        _unreached,
    )
    return [note for check in checks for note in check(account)] + account.unpredicted


def _convergence(account: Account) -> Iterator[Note]:
    posterior = account.fit.posterior
    if posterior is not None and not posterior.converged:
        text = (
            f"The sampler did not converge in {posterior.steps:,} steps: R-hat reached "
            f"{posterior.r_hat.max():.3f} (it should be under {MOST_R_HAT}), with "
            f"{posterior.effective.min():.0f} effective draws (it needs {LEAST_EFFECTIVE}). "
            "The likelihood's intervals do not depend on it. --steps lets it run longer."
        )
        yield Note("warning", "not_converged", text)


def _wrong_plate(account: Account) -> Iterator[Note]:
    best, model = account.fit.best, account.fit.model
    if model.study.kind != "count" or account.options.seeded_cells is None:
        return
    starts = starting_counts(model.study)
    fixed = {name: v for name, v in model.fixed.items() if name not in [p.name for p in starts]}
    free = replace(model, parameters=(*model.parameters, *starts), fixed=fixed, view_fraction=0.0)
    rng = np.random.default_rng(account.options.seed)
    found = maximise(free, [best.values], rng, climbs=1)
    if chdtrc(len(starts), 2 * max(found.height - best.height, 0)) < STRONG:
        seen = listed(number(found.values[p.name]) for p in starts)
        text = (
            f"--seeded-cells and --view-fraction give {number(best.values[starts[0].name])} cells in "
            f"view on day 0, but the counts point to {seen}"
            ". The rates are then biased. Drop both flags to have the starting count estimated."
        )
        yield Note("warning", "start_disagrees", text)


def _misfit(account: Account) -> Iterator[Note]:
    fit, study = account.fit, account.fit.model.study
    if study.kind == "count" and _misses_means(fit):
        text = (
            "The model's curves miss the mean counts by more than chance; see the first figure. "
            "Crowding, a lag after seeding, cells that move, or plates that differ can do this. "
            "The rates then describe the nearest fit, and the predictions should not be trusted."
        )
        yield Note("warning", "poor_fit", text)


def _misses_means(fit: Fit) -> bool:
    model, residuals = fit.model, fit.model.residuals(fit.best.x)
    study = model.study
    group = encode(study.condition, study.day)[0]
    # Each mean is judged against its own wells' scatter, so that uneven seeding is not misfit.
    error, variance = residuals.error, residuals.variance
    size = np.bincount(group)[group]
    within = (error - np.bincount(group, error)[group] / size) ** 2
    pooled = (within / (variance + 1e-9)).sum() / max(len(group) - group.max() - 1, 1)
    own = np.bincount(group, within)[group] / np.maximum(size - 1, 1)
    scaled = Residuals(error, np.maximum(variance * max(pooled, 1), own), group)
    return scatter(scaled, len(fit.best.x)).p < STRONG


def _decline(account: Account) -> Iterator[Note]:
    early, late = (account.shown.get(rate_name(line, 1)) for line in (0, 1))
    if early is not None and late is not None and late.upper < early.lower:
        text = (
            "On drug, the cells that the model calls resistant or fully adapted do worse than the "
            "sensitive ones, so its speed is that of a decline, not of gaining resistance. A drug "
            "that acts slowly, crowding, or swapped labels of the lines can do this."
        )
        yield Note("warning", "no_resistance", text)


def _scatter(account: Account) -> Iterator[Note]:
    model, study = account.fit.model, account.fit.model.study
    if isinstance(model.data, Means):
        cause = (
            "Counts in a well rise and fall in ways that division and death cannot explain, as when "
            "cells are miscounted or move, or when wells differ."
            if study.is_series
            else "The counts scatter more than chance seeding, division and death can explain, as "
            "with uneven pipetting or miscounting."
        )
        text = (
            f"{cause} So only the model's means were fitted, and the intervals rest on the scatter "
            f"seen between wells (a CV of {model.data.variation:.0%} beyond Poisson)."
        )
        yield Note("info", "extra_scatter", text)
    elif model.inflation > 1:
        text = (
            f"The readings' variance about the fit is {number(model.inflation, 2)} times the model's. "
            "The intervals were widened to match, but the model may be wrong."
        )
        yield Note("warning", "extra_scatter", text)
    elif (found := account.fit.best.scatter()).excessive:
        text = (
            f"The readings' variance is {number(found.ratio, 2)} times the model's, so the published "
            "method's intervals are too narrow. Drop --published to allow for it."
        )
        yield Note("warning", "extra_scatter", text)


def _relatives(account: Account) -> Iterator[Note]:
    if (check := account.exact) is None:
        return
    text = (
        "The likelihood takes related cells to be independent. At the largest noise that it "
        f"allows ({number(check.largest_noise, 2)}), the exact branching law's variance is up to "
        f"{number(check.variance_ratio)} times as large, so that likelihood overstates the noise. "
    )
    if check.noise is not None:
        yield Note("info", "exact_law", text + "The verdict gives the noise by the exact law.")
    else:
        text += "Read its upper bound as safe, and any estimate as too high."
        yield Note(
            "warning" if np.isfinite(account.shown["phenotypic_noise"].lower) else "info",
            "exact_law",
            text,
        )


def _priors(account: Account) -> Iterator[Note]:
    rates = {rate.name for rate in RATES}
    if (
        limit := max((p.upper for p in account.fit.model.parameters if p.name in rates), default=1)
    ) > 1:
        text = f"The paper's prior for rates, ±1 per day, was too narrow and was widened to ±{limit:g}."
        yield Note("info", "wider_prior", text)


def _unreached(account: Account) -> Iterator[Note]:
    reasons = left_out(account.fit.model.study, account.options)
    for reason in dict.fromkeys(reasons.values()):
        labels = [p.label[0].lower() + p.label[1:] for p in CELLS if reasons.get(p.name) == reason]
        yield Note("info", "left_out", f"Left out: the {listed(labels)}. {reason}")
