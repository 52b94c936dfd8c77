"""Likelihood, gradient and fit of a nested mixed model, for many replicates at once.

Every unit of every level is known by its cross-product S of [design, response]. Going up, a level
integrates out its random effect and adds its units into their parents. The top is a least-squares
problem in the fixed effects. Going down, the criterion's derivative in S (the second moment of
[−coefficients, 1]) gives every level's gradient.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from preclin.core.arrays import Array
from preclin.models.mixed.curves import Backward, Curves
from preclin.models.mixed.effects import Absorbed
from preclin.models.mixed.levels import Level, Selection
from preclin.models.mixed.readings import Readings
from preclin.numerics.linalg import inverse_and_logdet
from preclin.numerics.optimise import Optimum, minimise

T = TypeVar("T")
RIDGE = 1e-10  # a fixed effect without data gets a huge variance, and spares the others


@dataclass(frozen=True)
class Ascent:
    """The way up at given variance parameters. Arrays lead with replicates."""

    cross: Array  # the study's cross-product, with every random effect integrated out
    shares: Array  # (replicates, units, …): what each unit of the last level added to it
    logdet: Array
    absorbed: tuple[Absorbed | None, ...]
    reduced: tuple[Array, Array, Backward]  # the curves, before any level

    @property
    def backward(self) -> Backward:
        return self.reduced[2]


@dataclass(frozen=True)
class Descent:
    """The way down. For each level: its units' second moments, and `rest` times their parents'."""

    gradient: Array
    moments: tuple[Array, ...]
    pulled: tuple[Array | None, ...]


@dataclass(frozen=True)
class Solution:
    """The model at given variance parameters. Arrays lead with replicates."""

    criterion: Array  # −2 log-likelihood
    scale: Array  # the error variance, which all other variances are relative to
    df: Array  # of `scale`
    fixed: Array
    unscaled: Array  # the covariance of `fixed` over `scale`
    ascent: Ascent
    descend: Callable[[], Descent]

    @property
    def gradient(self) -> Array:
        """Only a search needs it, and it costs as much as all the rest."""
        return self.descend().gradient

    @property
    def covariance(self) -> Array:
        return self.scale[:, None, None] * self.unscaled


@dataclass(frozen=True)
class MixedModel:
    curves: Curves | Readings
    levels: tuple[Level | Selection, ...]
    reml: bool = True
    rank: Array | None = None  # (replicates,) estimable fixed effects; all by default

    @cached_property
    def slices(self) -> list[slice]:
        """The parameters of the curves, then of each level."""
        sizes = [len(v.effects.start) if v.effects else 0 for v in self.levels]
        ends = np.cumsum([0, len(self.curves.start), *sizes]).tolist()
        return [slice(*pair) for pair in pairwise(ends)]

    @property
    def start(self) -> Array:
        starts = [level.effects.start for level in self.levels if level.effects]
        return np.concatenate([self.curves.start, *starts])

    def take(self, replicates: Array) -> "MixedModel":
        rank = None if self.rank is None else self.rank[replicates]
        return replace(self, curves=self.curves.take(replicates), rank=rank)

    def ascend(self, x: Array, earlier: Ascent | None = None) -> Ascent:
        """An `earlier` ascent with the same parameters of the curves saves most of the work."""
        reduced = earlier.reduced if earlier else self.curves.reduce(x[:, self.slices[0]])
        cross, logdet, _ = reduced
        absorbed: list[Absorbed | None] = []
        for level, own in zip(self.levels, self.slices[1:], strict=True):
            step = None
            if level.effects:
                strip = cross[..., level.effects.columns, :]
                step = Absorbed.of(
                    strip, level.effects.columns, level.effects.covariance(x[:, own])
                )
                cross, logdet = cross - strip.mT @ step.gain, logdet + step.logdet
            absorbed.append(step)
            shares, cross = cross, level.pool(cross)
        return Ascent(cross[:, 0], shares, logdet, tuple(absorbed), reduced)

    def descend(self, x: Array, ascent: Ascent, moment: Array) -> Descent:
        """From the criterion's derivative in the study's cross-product."""
        gradient, moment = np.empty_like(x), moment[:, None]
        moments: list[Array] = []
        pulled: list[Array | None] = []
        steps = zip(self.levels, self.slices[1:], ascent.absorbed, strict=True)
        for level, own, step in [*steps][::-1]:
            moment, product = level.hand_down(moment, both_sides=True), None
            if level.effects and step:
                columns, product = level.effects.columns, step.rest @ moment
                by_covariance = step.by_covariance(columns, product)
                gradient[:, own] = level.effects.gradient(x[:, own], by_covariance)
                moment = _with_effect(moment, step, columns)
            moments.insert(0, moment)
            pulled.insert(0, product)
        gradient[:, self.slices[0]] = ascent.backward(moment)
        return Descent(gradient, tuple(moments), tuple(pulled))

    def solve(
        self, x: Array, scale: Array | None = None, earlier: Ascent | None = None
    ) -> Solution:
        """At parameters `x` (replicates, parameters), and at the best `scale` unless given."""
        ascent = self.ascend(x, earlier)
        cross, size = ascent.cross, ascent.cross.shape[-1] - 1
        unscaled, fixed_logdet = inverse_and_logdet(cross[:, :-1, :-1] + RIDGE * np.eye(size))
        contrast = np.ones((len(x), size + 1, 1))
        contrast[:, :-1] = -unscaled @ cross[:, :-1, -1:]
        squares = np.vecdot(cross[:, -1], contrast[..., 0])
        df = self.curves.readings - self.reml * (size if self.rank is None else self.rank)
        scale = squares / df if scale is None else scale
        criterion = ascent.logdet + df * np.log(2 * np.pi * scale) + squares / scale
        moment = contrast * contrast.mT / scale[:, None, None]
        if self.reml:
            lost = 0 if self.rank is None else size - self.rank
            criterion += fixed_logdet - lost * np.log(RIDGE)
            moment[:, :-1, :-1] += unscaled
        descend = partial(self.descend, x, ascent, moment)
        fixed = -contrast[:, :-1, 0]
        return Solution(criterion, scale, df, fixed, unscaled, ascent, descend)


def _with_effect(moment: Array, step: Absorbed, columns: slice) -> Array:
    """A second moment of the coefficients once each unit's own effect is added; in place."""
    step.carry(moment, columns)
    moment[..., columns, columns] += step.variance
    return moment


@dataclass(frozen=True)
class Coefficients:
    """Each unit's coefficients given the data. Arrays are (replicates, units, columns, …).

    They depend on the fixed effects through `loading`. Given those, `own` is their covariance, and
    units with no random effect above them in common are independent.
    """

    mean: Array
    loading: Array
    own: Array


@dataclass(frozen=True)
class Fit:
    model: MixedModel
    optimum: Optimum
    solution: Solution

    def take(self, replicates: Array) -> "Fit":
        model, ended = self.model.take(replicates), astuple(self.optimum)
        optimum = Optimum(*(field[replicates] for field in ended))
        return Fit(model, optimum, model.solve(optimum.x))

    def effect_covariance(self, level: int | None = None) -> Array:
        """On the data's scale, of one level's effects or by default the curves' own."""
        x, slices = self.optimum.x, self.model.slices
        if level is None:
            assert isinstance(self.model.curves, Curves)
            effects = self.model.curves.effects
            relative = effects.covariance(x[:, : len(effects.start)])
        else:
            of_level = self.model.levels[level].effects
            assert of_level is not None
            relative = of_level.covariance(x[:, slices[level + 1]])
        return self.solution.scale[:, None, None, None] * relative

    def error_variances(self) -> tuple[Array, Array]:
        """On the data's scale, of the noise and of the walk over one unit of time."""
        noise, walk = self.model.curves.error_variances(self.optimum.x[:, self.model.slices[0]])
        return noise * self.solution.scale, walk * self.solution.scale

    def coefficients(self, level: int) -> Coefficients:
        """Of the units of one level, with the effects of that level and all above it."""
        count, size = self.solution.fixed.shape
        loading = np.tile(np.eye(size + 1), (count, 1, 1, 1))
        own = np.zeros_like(loading)
        steps = list(zip(self.model.levels, self.solution.ascent.absorbed, strict=True))
        for above, step in steps[level:][::-1]:
            loading, own = above.hand_down(loading), above.hand_down(own, both_sides=True)
            if above.effects and step:
                loading[..., above.effects.columns, :] -= step.gain @ loading
                own = _with_effect(own, step, above.effects.columns)
        loading, offset = loading[..., :-1, :-1], loading[..., :-1, -1]
        mean = np.vecdot(loading, self.solution.fixed[:, None, None]) - offset
        scale = self.solution.scale[:, None, None, None]
        return Coefficients(mean, loading, scale * own[..., :-1, :-1])


def fit(model: MixedModel, starts: Array | None = None, tolerance: float = 1e-9) -> Fit:
    """The best of the optima from each of `starts` ([replicates,] starts, parameters)."""
    starts = model.start[None] if starts is None else starts
    count, (tries, size) = len(model.curves.readings), starts.shape[-2:]
    replicate = np.repeat(np.arange(count), tries)
    starts = np.broadcast_to(starts, (count, tries, size)).reshape(-1, size)
    chosen = follow(lambda problems: model.take(replicate[problems]))

    def objective(x: Array, problems: Array) -> tuple[Array, Array]:
        solution = chosen(problems).solve(x)
        return solution.criterion, solution.gradient

    guess = np.eye(size) / _curvature(model)[replicate, None]
    optimum = minimise(objective, starts, guess, tolerance=tolerance).best_of(tries)
    with np.errstate(all="ignore"):  # a fit that failed says so in `optimum`
        return Fit(model, optimum, model.solve(optimum.x))


def follow(take: Callable[[Array], T]) -> Callable[[Array], T]:
    """`take`, run again only when the optimiser's set of unfinished problems changes."""
    last: list[tuple[Array, T]] = []

    def taken(problems: Array) -> T:
        if not last or last[0][0] is not problems:
            last[:] = [(problems, take(problems))]
        return last[0][1]

    return taken


def _curvature(model: MixedModel) -> Array:
    parts, units = [model.curves.curvature()], model.curves.rows.shape[1]
    for level in model.levels:
        if level.effects:
            parts.append(np.tile(level.effects.curvature(units), (len(parts[0]), 1)))
        units //= level.siblings
    return np.hstack(parts)
