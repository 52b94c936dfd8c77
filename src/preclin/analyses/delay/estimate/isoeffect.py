"""The factor by which one kind's doses must be multiplied to put its animals on another's curve.

The curve is linear-quadratic, or else saturating, sigmoid or straight above a threshold, whichever
fits best at that factor after a penalty. The interval is then a profile over the choice of curve as
well. No curve turns back within the doses: one that rose and fell would fit a kind with one dose
at any huge factor.
"""

import numpy as np

from preclin.core.arrays import Array, pieces
from preclin.inference.profile import profile
from preclin.models.constant_cv import CVFit
from preclin.numerics.linalg import orthonormal

REACH = np.log(100)  # a factor beyond this, either way, counts as infinite or as 0
HALF_EFFECT = np.geomspace(1 / 16, 8, 14)  # doses of half the greatest delay, in typical doses
HILL_POWERS = (1, 3)
THRESHOLDS = np.linspace(0.1, 1.4, 14)  # doses under which nothing happens, in typical doses
PENALTY = 2.0  # the deviance by which such a curve must beat the linear-quadratic one
STRAIGHTER = 1e-4  # of factors that fit alike, as with one dose a kind, takes a straight line's
AT_ONCE = 1500  # animals, whose shapes then stay in the cache


def typical_dose(dose: Array) -> Array:
    """(replicates, 1): the geometric mean of the doses above 0."""
    total = np.log(np.where(dose > 0, dose, 1)).sum(axis=1, keepdims=True)
    return np.exp(total / np.maximum((dose > 0).sum(axis=1, keepdims=True), 1))


def isoeffect_ratio(
    fit: CVFit, intercepts: Array, dose: Array, scaled: Array, threshold: Array
) -> tuple[Array, Array, Array]:
    """The factor of the `scaled` animals, and the nearest ones that lose `threshold` of deviance.

    The deviance is the quadratic approximation at `fit`, a fit that follows the data closely, so
    each trial is a weighted least squares. `intercepts` is (replicates, animals, columns).
    """
    untreated = orthonormal(intercepts * fit.precision[..., None])
    response = (fit.means * fit.precision + fit.residuals)[..., None]
    response = response - untreated @ (untreated.mT @ response)
    against = np.concatenate([response, untreated], axis=2) * fit.precision[..., None]
    weights = fit.precision[..., None] ** 2

    def products(dose: Array, studies: Array) -> Array:
        """Each shape's with the response, with itself and with the first, apart from the intercepts."""
        shapes, weight = _shapes(dose), weights[studies]
        sums = shapes @ np.concatenate([against[studies], weight * shapes[:, :1].mT], axis=2)
        along = sums[..., 1:-1]
        own = (np.square(shapes, out=shapes) @ weight)[..., 0] - np.vecdot(along, along)
        return np.array([sums[..., 0], own, sums[..., -1] - np.vecdot(along, along[:, :1])])

    def deviance(log_factor: Array, studies: Array, preference: float = STRAIGHTER) -> Array:
        effective = dose[studies] * np.exp(log_factor[:, None] * scaled)
        effective /= typical_dose(effective)
        parts = pieces(len(studies), dose.shape[1], AT_ONCE)
        fitted, own, shared = np.hstack([products(effective[p], studies[p]) for p in parts])
        # The parabola and the square add up to a line.
        straight = fitted[:, :2].sum(axis=1) ** 2 / (
            own[:, :2].sum(axis=1) + 2 * shared[:, 1] + 1e-9
        )
        # The square counts only for what it adds to the parabola.
        slope = shared[:, 1] / (own[:, 0] + 1e-12)
        fitted[:, 1] -= slope * fitted[:, 0]
        own[:, 1] -= slope * shared[:, 1]
        sizes = fitted / np.sqrt(np.maximum(own, 0) + 1e-12)
        # A square of the other sign would turn the parabola back before the top dose.
        rise, bend, others = sizes[:, 0], sizes[:, 1], sizes[:, 2:]
        quadratic = rise**2 + np.where(rise * bend > 0, bend**2, 0)
        peaks = _peak(others.reshape(len(studies), -1, len(HALF_EFFECT)) ** 2)
        return -np.maximum(quadratic, peaks.max(axis=1) - PENALTY) - preference * straight

    studies, step = np.arange(len(dose)), REACH / 6
    tried = np.tile(np.arange(-6, 7)[:, None] * step, len(dose))
    losses = np.array([deviance(row, studies) for row in tried])
    for _ in range(11):
        best, least = tried[losses.argmin(axis=0), studies], losses.min(axis=0)
        step /= 2
        tried = np.clip([best, best - step, best + step], -REACH, REACH)
        losses = np.array([least, deviance(tried[1], studies), deviance(tried[2], studies)])
    least = deviance(best, studies, 0)
    ends = profile(
        lambda at, which: deviance(at, which, 0) - least[which],
        best,
        scale=0.3,
        limits=(-REACH, REACH),
        threshold=threshold,
        points=4,
        outward=True,
        tolerance=1e-3,
    ).edges
    lower = np.fmax.reduce(np.where(ends < best[:, None], ends, -np.inf), axis=1)
    upper = np.fmin.reduce(np.where(ends > best[:, None], ends, np.inf), axis=1)
    return np.where(abs(best) < 0.99 * REACH, np.exp(best), np.nan), np.exp(lower), np.exp(upper)


def _shapes(dose: Array) -> Array:
    """(replicates, shapes, animals): a parabola, its square term, Hill curves and thresholds.

    The parabola is level at the top dose.
    """
    dose, each = dose[:, None], len(HALF_EFFECT)
    shapes = np.empty((len(dose), 2 + each * (len(HILL_POWERS) + 1), dose.shape[2]))
    level, square, *hills, above = np.split(shapes, [1, *range(2, shapes.shape[1], each)], axis=1)
    level[:], square[:] = dose * (2 * dose.max(axis=2, keepdims=True) - dose), dose**2
    for hill, power in zip(hills, HILL_POWERS, strict=True):
        np.divide(dose**power, dose**power + HALF_EFFECT[:, None] ** power, out=hill)
    np.maximum(dose - THRESHOLDS[:, None], 0, out=above)
    return shapes


def _peak(heights: Array) -> Array:
    """The top of the parabola through the highest of each row and its neighbours, within the row."""
    middle = np.clip(heights.argmax(axis=-1, keepdims=True), 1, heights.shape[-1] - 2)
    left, top, right = (np.take_along_axis(heights, middle + i, -1)[..., 0] for i in (-1, 0, 1))
    rise, bend = (right - left) / 2, 2 * top - left - right
    inside = bend > abs(rise)
    return np.where(inside, top + rise**2 / (2 * np.where(inside, bend, 1)), heights.max(axis=-1))
