"""What a reader should know before trusting the fit."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from preclin.analyses.adaptation.estimate import AdaptationEstimates
from preclin.analyses.adaptation.estimate.parameters import CELLS, NOISE, RATES, rate_name
from preclin.core.arrays import encode
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.inference.mcmc import LEAST_EFFECTIVE, MOST_R_HAT
from preclin.models.branching.likelihoods import Means
from preclin.models.branching.plates import Plates
from preclin.presentation.wording import count, listed, number, percent


def diagnostics(found: AdaptationEstimates) -> list[Note]:
    checks = (
        _convergence,
        _misfit,
        _decline,
        _dispersion,
        _plates,
        _independence,
        _priors,
        _unreached,
    )
    return [note for check in checks for note in check(found)]


def _convergence(found: AdaptationEstimates) -> Iterator[Note]:
    posterior = found.fit.posterior
    if posterior is not None and not posterior.converged:
        text = (
            f"The random sampling behind the predictions did not converge in {posterior.steps:,} "
            f"steps, so they are rough. {mention('steps')} lets it run longer. (Its check, R-hat, is "
            f"{posterior.r_hat.max():.3f} and should be under {MOST_R_HAT}; its effective draws "
            f"number {posterior.effective.min():.0f} and should reach {LEAST_EFFECTIVE}.)"
        )
        yield Note("warning", "not_converged", text)


def _misfit(found: AdaptationEstimates) -> Iterator[Note]:
    if starts := found.contradicting_starts:
        text = (
            f"{mention('seeded_cells')} and {mention('view_fraction')} give "
            f"{count(found.fit.best.values[next(iter(starts))], 'cell')} in view on day 0, but the "
            f"counts point to {listed(map(number, starts.values()))}. The rates are then biased. "
            "Drop both to have the starting count estimated."
        )
        yield Note("warning", "start_disagrees", text)
    if found.misses_means and (kind := found.fit.model.study.kind) != "count":
        causes = {
            "event": "Crowding, a lag after seeding or a drug that acts late can do this.",
            "marker": f"Levels other than those of {mention('marker_levels')}, or staining that "
            "differs from day to day, can do this.",
        }
        text = (
            f"The model misses the course of the {kind}s by more than chance. {causes[kind]} The "
            "estimates then describe the nearest fit."
        )
        yield Note("warning", "poor_fit", text)
    elif found.misses_means:
        text = (
            f"The model misses the mean counts by more than chance, most of all in {_worst(found)}. "
            "Crowding, a lag after seeding, cells that move, or plates that differ can do this. "
            "The rates then describe the nearest fit, and the predictions should not be trusted."
        )
        yield Note("warning", "poor_fit", text)


def _worst(found: AdaptationEstimates) -> str:
    """The wells of the two conditions and days that lie furthest from the fit."""
    best, study, places = found.fit.best, found.fit.model.study, []
    (error, variance, _), (group, first) = (
        best.model.residuals(best.x),
        encode(study.condition, study.day),
    )
    distance = np.bincount(group, error) / np.sqrt(np.bincount(group, variance) + 1e-9)
    for one in np.argsort(-abs(distance))[:2]:
        wells, name = (
            count((group == one).sum(), "well"),
            study.conditions[study.condition[first[one]]].name,
        )
        side = "more" if distance[one] > 0 else "fewer"
        places.append(f"{wells} on day {study.day[first[one]]:.3g} ({name}: {side} than expected)")
    return listed(places)


def _decline(found: AdaptationEstimates) -> Iterator[Note]:
    early, late = (found.shown.get(rate_name(line, 1)) for line in (0, 1))
    if early is not None and late is not None and late.upper < early.lower:
        text = (
            "On drug, the cells that the model calls resistant or fully adapted do worse than the "
            "sensitive ones, so its speed is that of a decline, not of gaining resistance. A drug "
            "that acts slowly, crowding, or swapped labels of the lines can do this."
        )
        yield Note("warning", "no_resistance", text)


def _dispersion(found: AdaptationEstimates) -> Iterator[Note]:
    model, study = found.fit.model, found.fit.model.study
    if isinstance(model.wells, Means):
        cause = (
            "Counts in a well rise and fall in ways that division and death cannot explain, as when "
            "cells are miscounted or move, or when wells differ."
            if study.is_series
            else "The counts scatter more than chance seeding, division and death can explain, as "
            "with uneven pipetting or miscounting."
        )
        text = (
            f"{cause} So only the model's means were fitted, and the intervals rest on the scatter "
            f"seen between wells ({model.wells.variation:.0%} of their mean, beyond chance)."
        )
        yield Note("info", "extra_scatter", text)
    elif study.kind == "event" and not model.trusts_scatter:
        text = (
            "Divisions and deaths do not follow the model's rates each by itself, as when the drug "
            "stops division and kills at different paces. So only their difference was fitted."
        )
        yield Note("info", "extra_scatter", text)
    elif model.inflation > 1:
        text = (
            f"The readings' variance about the fit is {number(model.inflation, 2)} times the model's. "
            "The intervals were widened to match, but the model may be wrong."
        )
        yield Note("warning", "extra_scatter", text)
    elif found.dispersion.excessive and model.trusts_scatter:
        text = (
            f"The readings' variance is {number(found.dispersion.ratio, 2)} times the model's, so "
            f"the published intervals are too narrow. Drop {mention('published')} to allow for it."
        )
        yield Note("warning", "extra_scatter", text)


def _plates(found: AdaptationEstimates) -> Iterator[Note]:
    data, study = found.fit.model.data, found.fit.model.study
    plates = study.plate.max() + 1
    if isinstance(data, Plates):
        cause = f"The intervals allow for differences between the {plates} plates"
        if plates == 1:
            cause = (
                "The mean counts stray from the curves by more than chance, so the wells of each "
                "condition and day were taken for a plate. The intervals allow for their differences"
            )
        text = (
            f"{cause}: SDs of {percent(data.sd[0])} in the cells seeded and {number(data.sd[1], 2)} "
            "per day in growth. Only the model's means were fitted."
        )
        yield Note("info", "plates", text)
    elif plates > 1:
        text = f"The {plates} plates were pooled. If they differ, the intervals are too narrow."
        yield Note("warning", "plates", text)


def _independence(found: AdaptationEstimates) -> Iterator[Note]:
    if (check := found.exact) is None:
        return
    text = (
        "Related cells are alike, which the main fit ignores. At the largest phenotypic noise that it "
        f"allows ({number(check.largest_noise, 2)}), that raises the counts' variance up to "
        f"{number(check.variance_ratio)} times, so it overstates the noise. "
    )
    if check.noise is not None:
        yield Note("info", "exact_law", text + "The first table's noise is corrected for this.")
    else:
        text += "Read its upper bound as safe, and any estimate as too high."
        estimated = math.isfinite(found.shown[NOISE.name].lower)
        yield Note("warning" if estimated else "info", "exact_law", text)


def _priors(found: AdaptationEstimates) -> Iterator[Note]:
    rates = {rate.name for rate in RATES}
    limit = max((p.upper for p in found.fit.model.parameters if p.name in rates), default=1)
    if limit > 1:
        text = (
            f"Cells grew or died so fast that rates up to ±{limit:g} per day were searched, not ±1."
        )
        yield Note("info", "wider_prior", text)


def _unreached(found: AdaptationEstimates) -> Iterator[Note]:
    for reason in dict.fromkeys(found.left_out.values()):
        names = [name for name, why in found.left_out.items() if why == reason]
        yield Note("info", "left_out", f"Left out: the {_labels(names)}. {reason}")
    for schedule, lacking in found.unpredicted.items():
        text = (
            f"{schedule!r} is not predicted, as this design does not reach the {_labels(lacking)}."
        )
        yield Note("info", "schedule_not_predicted", text)


def _labels(names: Collection[str]) -> str:
    return listed(p.label.lower() for p in CELLS if p.name in names)
