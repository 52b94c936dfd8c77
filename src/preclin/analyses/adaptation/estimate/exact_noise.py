"""The likelihood takes cells to be independent. This profiles the noise exactly."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from preclin.analyses.adaptation.estimate.fit import AdaptationFit
from preclin.analyses.adaptation.estimate.model import CellModel, Values, continuous
from preclin.analyses.adaptation.estimate.parameters import NOISE
from preclin.core.arrays import Array
from preclin.core.result import Estimate
from preclin.inference.profile import profile
from preclin.inference.search import search
from preclin.models.branching import distribution, exact
from preclin.models.branching.distribution import Founders
from preclin.models.branching.gaussian import time_course
from preclin.models.branching.likelihoods import Counts
from preclin.models.branching.schedule import Schedule

HARMLESS_NOISE = 0.1  # below it, the two distributions' variances are within about 5%
MOST_COUNT = 400  # the exact likelihood's cost grows with the largest count
STEP = 0.1  # days
Founder = Callable[[Array, Schedule, Array, Array], Array]  # (starts, schedule, days, z)


@dataclass(frozen=True)
class ExactCheck:
    """`noise` is the estimate and its interval by the exact likelihood, where there is one."""

    largest_noise: float  # that the data allow
    variance_ratio: float  # the most by which the exact variance exceeds ours at that noise
    noise: Estimate | None


def log_likelihood(model: CellModel, values: Values, founder: Founder) -> Array:
    """Of wells that were read once. `founder` gives (sets, starts, days, z)."""
    data, conditions = model.data, model.study.conditions
    assert isinstance(data, Counts)
    z = exact.roots_of_unity(2 * int(data.term_count.max()) + 20)
    condition, _, last = data.spans[data.case_span].T
    day, start = data.course.knots[condition, last], data.course.start[condition].astype(int)
    founders = model.start(values)
    one = np.empty((len(founders.mean), len(day), len(z)), complex)
    with np.errstate(all="ignore"):
        for schedule in {c.schedule for c in conditions}:
            here = np.array([c.schedule == schedule for c in conditions])[condition]
            days, place = np.unique(day[here], return_inverse=True)
            one[:, here] = founder(np.arange(2.0), schedule, days, z)[:, start[here], place]
        found = exact.invert(one, replace(founders, mean=founders.mean[:, condition, None]))
        return model.finished(data.log_likelihood_of(found))


def is_available(model: CellModel) -> bool:
    study = model.study
    plain = study.kind == "count" and model.trusts_scatter and not model.miscounts
    return plain and study.value.max() <= MOST_COUNT


def check(fit: AdaptationFit, rng: np.random.Generator) -> ExactCheck | None:
    """None where the noise is too small to matter, or the fit does not rest on the counts' scatter."""
    model = fit.model
    if model.study.kind != "count" or not model.trusts_scatter or NOISE.name not in model.names:
        return None
    index = model.names.index(NOISE.name)
    largest = float(np.exp(min(fit.profiles.upper[index], NOISE.upper)))
    if largest < HARMLESS_NOISE:
        return None
    at_largest = _refitted(fit, np.log([largest]), np.zeros((1, len(model.names))), rng)[0]
    ratio = _variance_ratio(model, at_largest)
    if model.study.is_series or not is_available(model):
        return ExactCheck(largest, ratio, None)
    # The exact likelihood is too slow to maximise. Its excess over ours is taken as linear in the
    # other parameters, with a slope in proportion to the noise's variance; that places each refit.
    grid = np.linspace(np.exp(NOISE.lower), np.exp(NOISE.upper), 11)
    slopes = np.outer((grid / largest) ** 2, _excess_slope(model, at_largest, index))
    along = _refitted(fit, np.log(grid), slopes, rng)
    profiled = np.array([_exact(model, x) for x in along])
    return ExactCheck(largest, ratio, _interval(grid**2, profiled))


def _refitted(
    fit: AdaptationFit, log_noises: Array, slopes: Array, rng: np.random.Generator
) -> Array:
    """At each noise, the peak of the log-likelihood plus a linear term."""
    model, index = fit.model, fit.model.names.index(NOISE.name)
    lower, upper = (np.tile(limit, (len(log_noises), 1)) for limit in model.box)
    lower[:, index] = upper[:, index] = log_noises

    def tilted(x: Array, problems: Array) -> Array:
        return model.log_likelihood(x) + np.vecdot(x, slopes[problems])

    return search(tilted, lower, upper, fit.best.x[None], rng, restarts=0, tolerance=1e-4).x[:, 0]


def _excess_slope(model: CellModel, x: Array, noise: int) -> Array:
    """The gradient of the exact log-likelihood less ours, at a fixed noise."""
    step = 1e-5
    points = x + step * np.eye(len(x))
    points[noise] = x
    excess = np.array([_exact(model, point) for point in points]) - model.log_likelihood(points)
    return (excess - excess[noise]) / step if np.isfinite(excess).all() else 0 * x


def _exact(model: CellModel, x: Array) -> float:
    cells = continuous(model.values_at(x))

    def founder(starts: Array, schedule: Schedule, days: Array, z: Array) -> Array:
        return exact.continuous_founder(cells, starts, schedule, days, z, STEP)[None]

    return log_likelihood(model, model.values(x[None]), founder).item()


def _interval(squares: Array, values: Array) -> Estimate:
    """From the profile at these squares of the noise, in which it is smooth."""

    def basis(at: Array) -> Array:
        """Of the cubic spline through them. SciPy's takes longer to import than this check to run."""
        x, knots = at[..., None] / squares[-1], squares[2:-2] / squares[-1]
        return np.concatenate([x ** np.arange(4), np.maximum(x - knots, 0) ** 3], axis=-1)

    def curve(at: Array) -> Array:
        return basis(at) @ weights

    weights = np.linalg.solve(basis(squares), np.maximum(values - values.max(), -200))
    fine = np.linspace(squares[0], squares[-1], 2000)
    top = fine[[curve(fine).argmax()]]
    limits = fine[0], fine[-1]
    found = profile(lambda at, _: 2 * (curve(top) - curve(at)), top, scale=0.01, limits=limits)
    ends = np.concatenate([top, found.lower, found.upper])
    noise, lower, upper = (np.sign(ends) * np.sqrt(abs(ends))).tolist()
    method, unit = "exact_law", NOISE.unit
    return Estimate(NOISE.name, method, estimate=noise, lower=lower, upper=upper, unit=unit)


def _variance_ratio(model: CellModel, x: Array) -> float:
    cells, founders = continuous(model.values_at(x)), Founders(1.0, model.view_fraction)
    ratios = [1.0]
    for index, (start, schedule) in enumerate(model.study.conditions):
        last = model.study.days(index)[-1:]
        one = partial(exact.continuous_founder, cells, np.array([start]), schedule, last, step=STEP)
        with np.errstate(all="ignore"):
            ours = distribution.moments(time_course(cells, start, schedule, last).flow, founders)[1]
            ratios.append((exact.moments(one, founders)[1] / ours).item())
    return max(ratio for ratio in ratios if np.isfinite(ratio))
