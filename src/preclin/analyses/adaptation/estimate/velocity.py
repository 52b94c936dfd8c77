"""Likelihood-ratio tests of the shape of adaptation, in cells that are all alike."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from preclin.analyses.adaptation.estimate.maximum import BestFit
from preclin.analyses.adaptation.estimate.model import CellModel, continuous
from preclin.analyses.adaptation.estimate.parameters import NOISE, RATES, SPEED, STARTS, rate_name
from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare.labels import ON
from preclin.analyses.adaptation.prepare.study import Condition
from preclin.core.arrays import Array
from preclin.inference.search import search
from preclin.models.branching.paths import Paths, follow, general_velocity
from preclin.models.branching.plates import Plates
from preclin.models.branching.schedule import Course

LIMIT = 3.0  # of each coefficient
ZEROED = tuple("".join(c) for size in range(4) for c in combinations("abcd", size))


@dataclass(frozen=True)
class Shapes:
    """One fit of v = a sign(1 - x) + (1 - x)(b + c x + d x^2) for each entry of `ZEROED`."""

    model: CellModel
    x: Array  # (fits, 4 coefficients and then the model's parameters)
    log_likelihood: Array

    @property
    def p(self) -> Array:
        statistic = 2 * np.maximum(self.log_likelihood[0] - self.log_likelihood[1:], 0)
        return np.append(np.nan, chdtrc([len(zeroed) for zeroed in ZEROED[1:]], statistic))

    @property
    def rejected(self) -> list[str]:
        return [zeroed for zeroed, p in zip(ZEROED, self.p, strict=True) if p < 0.05]

    def curves(self, days: Array) -> tuple[Array, Array]:
        """(fits, days): the phenotype of sensitive cells on drug, and their growth."""
        course, spans = Course.single(0, ON, days)
        paths = _paths(self.model, self.x, course)
        ends = np.pad(paths.phenotype[:, 0], ((0, 0), (1, 0)))
        return ends[:, spans[:, 2]], np.exp(paths.flow.over(spans).log_growth)


def fit_shapes(best: BestFit, options: Options, rng: np.random.Generator) -> Shapes | None:
    """None unless sensitive cells on drug were counted on two or more days after day 0."""
    study = best.model.study
    if study.kind != "count" or Condition(0, ON) not in study.conditions:
        return None
    if np.count_nonzero(study.days(study.conditions.index(Condition(0, ON)))) < 2:
        return None
    model = _on_drug(best, options)
    free = np.array([[LIMIT * (name not in zeroed) for name in "abcd"] for zeroed in ZEROED])
    lower, upper = (np.tile(limit, (len(ZEROED), 1)) for limit in model.box)
    box = np.hstack([-free, lower]), np.hstack([free, upper])

    def log_likelihood(x: Array, _: Array) -> Array:
        return model.of_counts(_paths(model, x, model.data.course).flow, model.values(x[:, 4:]))

    rest, speed = model.point(best.values), best.values[SPEED.name]
    guesses = np.array([[0.02, speed, 0, 0, *rest], [speed / 2, 0, 0, 0, *rest]])
    restarts = 1 if model.parameters else 4  # random rates are poor starts
    best_of = partial(search, log_likelihood, *box, rng=rng, samples=128, tolerance=1e-5)
    found = best_of(guesses, restarts=restarts)
    # Each model starts again from its best submodel, which it cannot then fall below.
    within = (free[None] <= free[:, None]).all(axis=2)
    for _ in range(2):
        nested = found.x[np.where(within, found.log_likelihood[:, 0], -np.inf).argmax(axis=1), 0]
        found = best_of(np.stack(np.broadcast_arrays(nested, found.x[0, 0]), axis=1), restarts=0)
    return Shapes(model, found.x[:, 0], found.log_likelihood[:, 0])


def _paths(model: CellModel, x: Array, course: Course) -> Paths:
    rates = continuous(model.values(x[:, 4:]))
    return follow(rates, general_velocity(x[:, :4]), course.start, course)


def _on_drug(best: BestFit, options: Options) -> CellModel:
    """The paper takes the growth rates as known. By default they are fitted again with each shape."""
    whole, values = best.model, best.values
    held = {name: values[name] for name in (SPEED.name, NOISE.name, RATES[0].name, RATES[2].name)}
    if options.published:
        held |= {p.name: values[p.name] for p in (*RATES, *STARTS) if p.name in values}
    lines = (0,) if rate_name(1, 1) in {**held, **whole.fixed} else (0, 1)
    wanted = np.array([c.schedule == ON and c.start in lines for c in whole.study.conditions])
    study = whole.study.select(wanted[whole.study.condition])
    means_only = whole.miscounts or not whole.trusts_scatter
    model = CellModel.of(study, options, means_only)
    limits = {parameter.name: parameter for parameter in whole.parameters}
    model = replace(model, parameters=tuple(limits.get(p.name, p) for p in model.parameters))
    x = model.point(values)
    if means_only:
        model = replace(model, inflation=max(model.dispersion(x).ratio, 1.0))
    if isinstance(whole.data, Plates) and whole.plate is not None:
        model = model.with_plates(x, whole.plate[wanted[whole.study.condition]], whole.data.sd)
    return model.holding(held)
