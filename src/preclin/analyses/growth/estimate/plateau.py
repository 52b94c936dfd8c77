"""What Gompertz curves add: the study's rate of slowing, and the size at which each arm levels off."""

from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.growth.estimate.curves import FittedCurves, fit_curves
from preclin.analyses.growth.estimate.fitted import fitted_lines
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.arrays import Array
from preclin.core.result import Estimate
from preclin.inference.contrasts import t_critical
from preclin.inference.estimates import Estimates
from preclin.inference.ratios import fieller
from preclin.models.gompertz import SLOWING
from preclin.numerics.bases import BY_SLOWING, GOMPERTZ

ASTRAY = 1.15  # a curve misses its arm if it lies this factor outside the band of the arm's spline


@dataclass(frozen=True)
class Slowing:
    """There are `plateaus` only if growth clearly slows, and none for the arms that are `missed`."""

    rate: Estimate
    plateaus: list[Estimate]
    missed: list[str]

    @classmethod
    def of(cls, study: GrowthStudy, curves: FittedCurves, options: Options) -> "Slowing":
        model, growth = curves.fit.model, curves.fit.coefficients[0, :, GOMPERTZ]
        assert model.slowing is not None
        fastest = abs(growth).argmax()
        change = np.eye(4)[BY_SLOWING] / growth[fastest]
        _, se, df = curves.linear(np.eye(len(growth))[[fastest]], change[None, None])[:, 0, 0]
        rate = Estimates.wald(model.slowing / model.span, se / model.span, df)
        rate = rate.opened(*np.isclose(model.slowing, SLOWING))
        row, missed = (
            rate.row("slowing", "gompertz", unit="per day"),
            _missed(study, curves, options),
        )
        unit = study.dataset.units.get("volume", "")
        plateaus = [
            _plateau(curves, arm, se**2).row("plateau", "gompertz", group=name, unit=unit)
            for arm, name in enumerate(study.arms)
            if row.lower > 0 and name not in missed
        ]
        return cls(row, plateaus, missed)


def _plateau(curves: FittedCurves, arm: int, rate_variance: Array) -> Estimates:
    """The log plateau is (rate × baseline + growth) / rate, so its interval is Fieller's."""
    coefficients, rate = curves.fit.coefficients[0], curves.fit.model.slowing
    assert rate is not None
    growth = coefficients[arm, GOMPERTZ]
    top, bottom = np.array([rate, 0, 1, 0]), np.eye(4)[BY_SLOWING] / growth
    weights = np.eye(len(coefficients))[[arm, arm]]
    _, se, df = curves.linear(weights, np.array([[top, top + bottom]]))[:, 0]
    variances = se[0] ** 2, (se[1] ** 2 - se[0] ** 2 - rate_variance) / 2, rate_variance
    lower, upper = fieller(growth, np.asarray(rate), variances, t_critical(df[0]))
    found = Estimates.of(growth / rate, lower=lower, upper=upper)
    return found.transformed(lambda y: np.maximum(curves.scale.back(coefficients[arm, 0] + y), 0))


def _missed(study: GrowthStudy, curves: FittedCurves, options: Options) -> list[str]:
    """A Gompertz curve cannot turn, so it misses an arm that dips and regrows, or responds late."""
    free = fitted_lines(fit_curves(study, replace(options, curve="spline")))
    missed = []
    for name, own, line in zip(study.arms, fitted_lines(curves), free, strict=True):
        assert line.band is not None
        if ((own.volume < line.band[0] / ASTRAY) | (own.volume > line.band[1] * ASTRAY)).any():
            missed.append(name)
    return missed
