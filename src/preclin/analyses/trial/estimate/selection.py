"""The change point and the random structure, where the user has not chosen them."""

import numpy as np
from scipy import special

from preclin.analyses.trial.options import Options, Structure
from preclin.analyses.trial.prepare import FEW_ARMS, TrialBatch
from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention, mention_command
from preclin.core.progress import advance
from preclin.models.mixed import Fit
from preclin.models.trial_curves import WEEK, TrialCurves
from preclin.presentation.wording import listed

MOST_CANDIDATES = 8
FOLLOWED = 0.25  # the share of mice, and of the control's, that must be read twice after a change
NEEDS = {
    "nested": "a subgroup with several PDX models",
    "by-arm": "several PDX models, with several arms of several mice",
    "random-treatment": f"several PDX models, and from 2 to {FEW_ARMS} arms",
}


def parameters(fit: Fit) -> int:
    assert fit.model.rank is not None
    return int(fit.model.rank[0]) + fit.optimum.x.shape[1] + 1


def aic(fit: Fit) -> float:
    """Of an ML fit; the mean over a batch."""
    return float(fit.solution.criterion.mean()) + 2 * parameters(fit)


def likelihood_ratio(plainer: Fit, fuller: Fit) -> tuple[float, int, float]:
    """χ², df and p of two ML fits of one trial."""
    gain = max(float(plainer.solution.criterion[0] - fuller.solution.criterion[0]), 0)
    df = parameters(fuller) - parameters(plainer)
    return gain, df, float(special.chdtrc(df, gain))


def choose_change_point(
    batch: TrialBatch, y: Array, options: Options
) -> tuple[TrialCurves, dict[float | None, float]]:
    """The reduced readings, and the AIC of each change point (in weeks) that was tried.

    A batch shares one change point.
    """
    time = batch.day / WEEK
    if options.change_rule != "auto":
        return TrialCurves.of(batch.layout, time, y, _given(batch, options)), {}
    candidates: list[float | None] = [None, *_candidates(batch)]
    best, near = None, None
    tried: dict[float | None, float] = {}
    for change in candidates:
        advance("Choosing the change point", len(tried), len(candidates))
        curves = TrialCurves.of(batch.layout, time, y, change)
        if len(candidates) == 1:
            return curves, {}
        fit = curves.fit("nested" if batch.has_models else "one-level", False, near, tolerance=1e-5)
        near = fit if change is not None and fit.optimum.converged.all() else None
        tried[change] = float(np.nan_to_num(aic(fit), nan=np.inf))
        if best is None or tried[change] < tried[best.change]:
            best = curves
    assert best is not None
    return best, tried


def _given(batch: TrialBatch, options: Options) -> float | None:
    if options.change_rule == "none":
        return None
    days = np.unique(batch.day[np.isfinite(batch.day)])
    day = options.change_day - batch.origin
    if not days[1] <= day < days[-1]:
        raise InputError(
            f"{mention('change_point', options.change_day)} leaves no growth on one side. Give a day "
            f"from {days[1] + batch.origin:g} to before {days[-1] + batch.origin:g}, or none."
        )
    return day / WEEK


def _candidates(batch: TrialBatch) -> list[float]:
    """Whole weeks with enough readings on both sides."""
    day = np.where(np.isfinite(batch.volume), batch.day, np.nan)[..., 0, :]
    present = np.isfinite(day[..., 0])
    control = present & (batch.layout.arm == batch.control)[..., None]
    longest = np.quantile(np.fmax.reduce(day, axis=-1)[present], 1 - FOLLOWED, method="higher")
    every = max(int(np.ceil(longest / WEEK / (2 * MOST_CANDIDATES))), 1)
    found = []
    for week in range(every, int(longest / WEEK) + 1, every):
        after = (day > week * WEEK + 1e-9).sum(axis=-1)
        before = np.isfinite(day).sum(axis=-1) - after
        both = (before >= 3) & (after >= 2)
        if min(both[present].mean(), both[control].mean()) >= FOLLOWED:
            found.append(float(week))
    return found[:: -(-len(found) // MOST_CANDIDATES) or 1]


def possible_structures(batch: TrialBatch) -> list[str]:
    """Those that differ in this design, from the plainest."""
    if not batch.has_models:
        return ["one-level"]
    arms, mice = len(batch.arms), batch.volume.shape[3]
    fuller = {"by-arm": mice > 1, "random-treatment": arms <= FEW_ARMS}
    return ["one-level", "nested", *(name for name, fits in fuller.items() if fits and arms > 1)]


def usual_structure(batch: TrialBatch, published: bool = False) -> Structure:
    if "by-arm" in possible_structures(batch) and not published:
        return "by-arm"
    return "nested" if batch.has_models else "one-level"


def choose_structure(batch: TrialBatch, options: Options, flexible: bool) -> tuple[str, bool]:
    """The structure, and whether its errors are robust."""
    structure = options.structure or usual_structure(batch, options.published)
    if structure not in (possible := possible_structures(batch)):
        raise InputError(
            f"{mention('structure', structure)} needs {NEEDS[structure]}. This trial can take "
            f"{listed(possible)}; {mention_command('inspect')} shows how it was read."
        )
    if options.errors == "robust" and not (batch.has_models or flexible):
        raise InputError(
            f"{mention('errors', 'robust')} needs {NEEDS['nested']}, and the file has none. Leave it "
            f"out, or check the model column with {mention_command('inspect')}."
        )
    robust = flexible or (batch.has_models and not (options.published or options.structure))
    return structure, options.errors == "robust" if options.errors else robust
