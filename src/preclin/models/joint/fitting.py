"""Maximum likelihood for a batch of joint models, from the mixed fit, and a check of each optimum."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from preclin.core.arrays import Array
from preclin.models.joint.hazard import Nodes, SurvivalData
from preclin.models.joint.likelihood import CurvePosterior, JointModel
from preclin.models.mixed.engine import RIDGE, Fit, follow
from preclin.models.mixed.satterthwaite import weight
from preclin.models.trial_curves import basis
from preclin.numerics.differences import jacobian
from preclin.numerics.optimise import Optimum, minimise

ROUGH = Nodes(3, 1, 4)
RULES = (Nodes(7, 3, 8), Nodes(13, 5, 12), Nodes(23, 8, 16), Nodes(41, 12, 24), Nodes(61, 16, 32))
AGREEMENT = 0.01  # of the criterion on one rule with that on the next
MOST_GAIN = 1e-3  # in the criterion, that a Newton step may still promise
FLAT = 1e-3  # curvature, where the start's guess is 1
EVALUATIONS = 150
STEEPEST = 2.5  # α times the SD of a tumour's last height; beyond it the hazard is a threshold


@dataclass(frozen=True)
class JointFit:
    """Arrays lead with replicates. Parameters are in `JointModel`'s order.

    `covariance` is that of the fixed effects and the hazard's parameters. A fit has `converged` if
    finer quadrature agrees, the likelihood curves down in all of those, and no step would gain.
    """

    model: JointModel
    parameters: Array
    loglik: Array
    covariance: Array
    converged: Array

    @property
    def fixed(self) -> Array:
        return self.parameters[:, : self.model.fixed_effects]

    @property
    def hazard(self) -> Array:
        return self.parameters[:, self.model.fixed_effects : self.covariance.shape[-1]]

    def residuals(self) -> tuple[Array, Array]:
        """Each mouse's coefficients and martingale residual, given its readings and its fate."""
        given, survival = self.model.halves(self.parameters)
        # The fate tilts a normal curve, which moves its mean by its covariance times the tilt's slope.
        coefficients = given.mean + np.vecdot(given.covariance, survival.by_mean[..., None, :])
        return coefficients, survival.martingale


@dataclass(frozen=True)
class _Scaled:
    """The criterion at `origin + axes·z`, which makes its curvature in z about 1."""

    model: JointModel
    origin: Array
    axes: Array
    height_sd: Array  # the usual SD of a tumour's last height, given its readings

    def take(self, replicates: Array) -> "_Scaled":
        arrays = (array[replicates] for array in (self.origin, self.axes, self.height_sd))
        return _Scaled(self.model.take(replicates), *arrays)

    def runs_off(self, z: Array) -> Array:
        return abs(self.at(z)[:, self.model.fixed_effects]) * self.height_sd > STEEPEST

    def at(self, z: Array) -> Array:
        return self.origin + np.vecdot(self.axes, z[:, None])

    def __call__(self, z: Array) -> tuple[Array, Array]:
        value, gradient = self.model.criterion(self.at(z))
        return value, (gradient[:, None] @ self.axes)[:, 0]

    def minimise(self, start: Array, inverse_hessian: Array) -> Optimum:
        chosen = follow(self.take)
        return minimise(
            lambda z, which: chosen(which)(z),
            start,
            inverse_hessian,
            tolerance=1e-4,
            longest_step=10,
            evaluations=EVALUATIONS,
        )


def fit_joint(mixed: Fit, hessian: Array, fates: SurvivalData) -> JointFit:
    """From the `mixed` model's ML fit, and the `hessian` of its criterion."""
    count, fixed_effects = mixed.solution.fixed.shape
    main = fixed_effects + fates.start.shape[1]
    with np.errstate(all="ignore"):
        origin, axes, height_sd = _start(mixed, hessian, fates)

        def problem(rule: Nodes, which: Array) -> _Scaled:
            model = JointModel(mixed.model.take(which), fates.take(which).on(rule), fixed_effects)
            return _Scaled(model, origin[which], axes[which], height_sd[which])

        z, criterion, curvature, settled, finest = _refine(problem, count, origin.shape[1])
        inverse, lowest = _inverse(curvature)
        converged = settled & (lowest > -50 * FLAT) & _curved(curvature, main)
        covariance = 2 * axes[:, :main] @ inverse @ axes[:, :main].mT
        parameters = origin + np.vecdot(axes, z[:, None])
    model = problem(finest, np.arange(count)).model
    return JointFit(model, parameters, -criterion / 2, covariance, converged)


def _refine(
    problem: Callable[[Nodes, Array], _Scaled], count: int, size: int
) -> tuple[Array, Array, Array, Array, Nodes]:
    """Fit on ever finer rules until the next agrees: z, criterion, curvature, success, that rule."""
    z, criterion, settled = np.zeros((count, size)), np.empty(count), np.zeros(count, bool)
    curvature, going = np.tile(np.eye(size), (count, 1, 1)), np.arange(count)
    current = problem(RULES[0], going)
    for place, finer in enumerate(RULES[1:]):
        optimum = current.minimise(z[going], _inverse(curvature[going])[0])
        if place < 2:  # finer rules move the optimum a little, and the curvature hardly at all
            curvature[going] = _curvature(current, optimum.x)
        current = problem(finer, going)
        criterion[going], gradient = current(optimum.x)
        step = -np.vecdot(_inverse(curvature[going])[0], gradient[:, None])
        near = -np.vecdot(step, gradient) / 2 < MOST_GAIN
        z[going] = optimum.x + np.where(near[:, None], step, 0)
        sound = optimum.converged & ~current.runs_off(optimum.x)
        settled[going] = sound & near & (abs(criterion[going] - optimum.value) < AGREEMENT)
        again = np.flatnonzero(sound & ~settled[going])
        if not again.size:
            break
        going, current = going[again], current.take(again)
    return z, criterion, curvature, settled, finer


def _start(mixed: Fit, hessian: Array, fates: SurvivalData) -> tuple[Array, Array, Array]:
    """The mixed fit with the best hazard for its curves; the rest of a `_Scaled` there."""
    solution, x = mixed.solution, mixed.optimum.x
    given = CurvePosterior.of(mixed.model, solution.fixed, solution.scale, x)
    risks, of_risks = _best_hazard(given, fates)
    # A fixed effect that no reading reaches stays where it is.
    values, vectors = np.linalg.eigh(np.nan_to_num(solution.unscaled))
    values = np.where(values < 1e-4 / RIDGE, np.maximum(values, 0), 0) * solution.scale[:, None]
    blocks = [
        vectors * np.sqrt(values / 2)[:, None],
        of_risks,
        solution.df[:, None, None] ** -0.5,
        _inverse_root(hessian, 1.0),
    ]
    origin = np.column_stack([solution.fixed, risks, np.log(solution.scale), x])
    axes, first = np.zeros((*origin.shape, origin.shape[1])), 0
    for block in blocks:
        last = first + block.shape[1]
        axes[:, first:last, first:last], first = block, last
    # The error variance follows the other variances, as it does when it is profiled out.
    axes[:, -x.shape[1] - 1, -x.shape[1] :] = (_scale_slope(mixed)[:, None] @ blocks[-1])[:, 0]
    ends = basis(fates.time, fates.change)
    variance = np.einsum("rmi,rmij,rmj->rm", ends, given.covariance, ends)
    return origin, axes, np.sqrt(np.average(variance, axis=1, weights=fates.event))


def _best_hazard(given: CurvePosterior, fates: SurvivalData) -> tuple[Array, Array]:
    """With the curves held: the hazard's parameters, and a root of their inverse curvature."""
    hazard = fates.on(ROUGH)
    chosen = follow(lambda which: (hazard.take(which), given.mean[which], given.covariance[which]))

    def objective(risks: Array, which: Array) -> tuple[Array, Array]:
        own, mean, covariance = chosen(which)
        survival = own(risks, mean, covariance)
        return -2 * survival.loglik, -2 * survival.scores.sum(axis=1)

    def root(risks: Array) -> Array:
        scores = hazard(risks, given.mean, given.covariance).scores
        return _inverse_root(2 * scores.mT @ scores, 0.1)

    guess = root(fates.start)
    risks = minimise(objective, fates.start, guess @ guess.mT, tolerance=0.05, evaluations=30).x
    return risks, root(risks)


def _scale_slope(mixed: Fit) -> Array:
    """The derivative of the best log error variance in the engine's parameters."""
    solution = mixed.solution
    halved = mixed.model.solve(mixed.optimum.x, solution.scale / 2)
    return (halved.gradient - solution.gradient) / solution.df[:, None]


def _inverse_root(matrix: Array, least: float) -> Array:
    values, vectors = np.linalg.eigh(np.nan_to_num(matrix, posinf=0, neginf=0))
    return vectors / np.sqrt(np.maximum(values, least))[:, None]


def _curvature(problem: _Scaled, z: Array) -> Array:
    size = max(weight(problem.model.mixed, z.shape[1]), problem.model.hazard.course[-1][0].size)
    fixed, slopes = problem.model.fixed_effects, np.empty((*z.shape, z.shape[1]))

    def gradient(rest: Array, which: Array) -> Array:
        return problem.take(which)(np.column_stack([z[which, :fixed], rest]))[1]

    slopes[:, fixed:] = jacobian(gradient, z[:, fixed:], 1e-3, size)
    axes = problem.axes[:, :fixed, :fixed]
    slopes[:, :fixed, :fixed] = axes.mT @ problem.model.fixed_curvature(problem.at(z)) @ axes
    slopes[:, :fixed, fixed:] = slopes[:, fixed:, :fixed].mT
    held = np.count_nonzero(problem.axes, axis=1) == 0
    slopes = np.nan_to_num(slopes, posinf=0, neginf=0) + held[:, None] * np.eye(z.shape[1])
    return (slopes + slopes.mT) / 2


def _inverse(curvature: Array) -> tuple[Array, Array]:
    """Without the flat directions of a singular covariance; and the lowest eigenvalue."""
    values, vectors = np.linalg.eigh(curvature)
    inverse = (vectors / np.where(values > FLAT, values, np.inf)[:, None]) @ vectors.mT
    return inverse, values[:, 0]


def _curved(curvature: Array, main: int) -> Array:
    """Whether the first `main` parameters are pinned down, with the variances free to follow."""
    link = curvature[:, :main, main:]
    profile = curvature[:, :main, :main] - link @ _inverse(curvature[:, main:, main:])[0] @ link.mT
    return np.linalg.eigvalsh(profile)[:, 0] > FLAT
