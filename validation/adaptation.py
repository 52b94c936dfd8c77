"""False findings, power and coverage of `preclin adaptation`, on plates that break its assumptions.

No posterior is sampled: the verdict and its intervals come from the likelihood.
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.stats import binom

from preclin.analyses.adaptation.estimate.fit import fit_model
from preclin.analyses.adaptation.estimate.maximum import best_model
from preclin.analyses.adaptation.estimate.parameters import RATES, SPEED
from preclin.analyses.adaptation.estimate.subclone import against_subclone
from preclin.analyses.adaptation.explain.verdict import adaptation
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare import prepare
from preclin.inference.profile import CHI_SQUARE
from preclin.inference.search import search
from validation import _adaptation_plates as plates
from validation._adaptation_plates import Film, Laboratory, Stain
from validation._tables import print_table

OPTIONS = Options(method="maximum_likelihood")
MOST_FALSE, LEAST_COVERED, MOST_POWER_LOST = 0.07, 0.92, 0.05
FIXED = partial(Laboratory, speed=0.0)
# Such a subclone gives the same counts as adaptation, so its row is a limit and has no target.
SLOWER = "A subclone of 50% that only survives on drug, where the resistant line grows"
NOT_ADAPTING = {
    "No resistant cells": FIXED(),
    "A subclone of 10%": FIXED(subclone=0.1),
    "A subclone of 35%": FIXED(subclone=0.35),
    "35%, with regular cell cycles": FIXED(subclone=0.35, regular=True),
    "35%, a time series miscounted by 10%": FIXED(subclone=0.35, series=True, miscount_cv=0.1),
    "30%, seeding CV 30%, a plate for each day (CV 15%)": FIXED(
        subclone=0.3, seeding_cv=0.3, plates="day", plate_cv=0.15
    ),
    "A time series of one line that grows on drug, after a pause of 12 hours": FIXED(
        subclone=1.0, subclone_rate=0.25, pause=0.5, series=True, lines=1, founders=30
    ),
    "A drug that kills every sensitive cell in a day": FIXED(subclone=1.0, subclone_rate=-6.0),
    "Event times, with 0.4 divisions and 0.05 deaths a day": Film(0.4, 0.05),
    "Event times, with 0.1 divisions and 0.3 deaths a day": Film(0.1, 0.3),
    "A marker that stays at 0.1": Stain(0.1),
    "A marker that stays at 0.3": Stain(0.3),
    SLOWER: FIXED(subclone=0.5, subclone_rate=0.0),
}
ADAPTING = {
    "A plate for each day, CV 15%": Laboratory(plates="day", plate_cv=0.15),
    "A plate for each day and condition, CV 10%": Laboratory(plates="group", plate_cv=0.1),
    "The same, with no plate column": Laboratory(plates="group", plate_cv=0.1, named=False),
    "A time series on 4 plates, CV 15%, rates ± 0.02": Laboratory(
        series=True, plates="replicate", plate_cv=0.15, plate_rate_sd=0.02
    ),
    "Seeding CV 30%, miscounts of 10%, turnover 0.1 a day": Laboratory(
        seeding_cv=0.3, miscount_cv=0.1, turnover=0.1
    ),
}
COVERED = ["Sensitive, off", "Sensitive, on", "Resistant, off", "Resistant, on", "Speed"]


def run(quick, workers, out):
    studies = 2 if quick else 200
    with ProcessPoolExecutor(workers) as pool:
        each = partial(tally, map if workers == 1 else pool.map, studies)
        return [*power(each), *false_findings(each), *coverage(each)]


def tally(mapper, studies, judge, laboratory):
    """(studies, columns) of yes and no."""
    return np.array(list(mapper(partial(_one, judge, laboratory), range(studies))))


def _one(judge, laboratory, number):
    dataset = laboratory.dataset(np.random.default_rng([number, *repr(laboratory).encode()]))
    return judge(prepare(dataset, OPTIONS), laboratory)


def power(each):
    found = each(_whole_fit, Laboratory())
    columns = ["Adaptation found", "By the published method", "Subclone favoured", *COVERED]
    print_table(["", *columns], [["The paper's experiment", *_percents(found)]])
    lost = found[:, 1] & ~found[:, 0]
    missed = ["adaptation: power"] if _exceeds(lost, MOST_POWER_LOST) else []
    return missed + _uncovered("the paper's experiment", found[:, 3:])


def false_findings(each):
    rows, missed = [], []
    for name, laboratory in NOT_ADAPTING.items():
        found = each(_without_adaptation, laboratory)
        rows.append([name, *_percents(found)])
        if name != SLOWER and _exceeds(found[:, 0], MOST_FALSE):
            missed.append(f"adaptation, {name}: false findings")
    print_table(["Cells that never change", "Adaptation found", "Subclone favoured"], rows)
    return missed


def coverage(each):
    rows, missed = [], []
    for name, laboratory in ADAPTING.items():
        found = each(_with_adaptation, laboratory)
        rows.append([name, *_percents(found)])
        missed += _uncovered(name, found[:, 2:])
        if _exceeds(found[:, 1], MOST_FALSE):
            missed.append(f"adaptation, {name}: false subclones")
    print_table(["Cells that adapt", "Subclone ruled out", "Subclone favoured", *COVERED], rows)
    return missed


def claims_adaptation(fit):
    finding = adaptation(fit, fit.rows("maximum_likelihood"))
    return finding.headline.startswith("Cells are halfway adapted")


def _whole_fit(study, laboratory):
    fit = fit_model(study, OPTIONS)
    published = replace(
        fit, subclone=None
    )  # the same fit, wherever the paper's likelihood was kept
    if not fit.model.trusts_scatter:
        published = fit_model(study, replace(OPTIONS, published=True))
    rows = fit.rows("maximum_likelihood")
    covered = [rows[name].lower <= true <= rows[name].upper for name, true in _truth(laboratory)]
    claims = claims_adaptation(fit), claims_adaptation(published)
    return [*claims, fit.subclone.favours_subclone, *covered]


def _without_adaptation(study, laboratory):
    """The profiles cost most, and matter to the verdict only if the subclone loses."""
    test = against_subclone(
        best_model(study, OPTIONS, np.random.default_rng(OPTIONS.seed)), OPTIONS
    )
    claimed = test.favours_adaptation and claims_adaptation(fit_model(study, OPTIONS))
    return claimed, test.favours_subclone


def _with_adaptation(study, laboratory):
    """A profile interval holds the truth if the likelihood ratio there does not reject it."""
    rng = np.random.default_rng(OPTIONS.seed)
    best = best_model(study, OPTIONS, rng)
    model, test, truth = best.model, against_subclone(best, OPTIONS), dict(_truth(laboratory))
    at_truth = model.point(best.values | truth)
    held = np.array([np.array(model.names) == name for name in truth])
    box = (np.where(held, at_truth, limit) for limit in model.box)
    starts = np.array([best.x, at_truth])
    found = search(
        lambda x, _: model.log_likelihood(x), *box, starts, rng, restarts=0, tolerance=1e-4
    )
    covered = 2 * (best.log_likelihood - found.log_likelihood[:, 0]) <= CHI_SQUARE
    covered[-1] |= not test.favours_adaptation and laboratory.speed < best.values[SPEED.name]
    return [test.favours_adaptation, test.favours_subclone, *covered]


def _truth(laboratory):
    values = *plates.RATES.ravel(), laboratory.speed
    return zip([parameter.name for parameter in (*RATES, SPEED)], values, strict=True)


def _percents(found):
    return [f"{share:.1%}" for share in found.mean(axis=0)]


def _uncovered(name, covered):
    wrong = zip(COVERED, ~covered.T, strict=True)
    limit = 1 - LEAST_COVERED
    return [f"adaptation, {name}: coverage of {what}" for what, no in wrong if _exceeds(no, limit)]


def _exceeds(events, limit):
    """The full run is held to the limit, and a quick one only beyond Monte Carlo error."""
    if len(events) >= 200:
        return events.mean() > limit + 1e-9
    return binom.sf(events.sum() - 1, len(events), limit) < 0.002
