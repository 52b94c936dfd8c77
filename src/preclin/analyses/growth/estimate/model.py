"""Everything that the fitted curves of one real study give."""

import math
from dataclasses import dataclass, replace

import numpy as np

from preclin.analyses.growth.estimate.curves import Comparison, FittedCurves, compare, fit_curves
from preclin.analyses.growth.estimate.effects import Effect, Effects
from preclin.analyses.growth.estimate.fitted import FittedSummaries, fitted_lines
from preclin.analyses.growth.estimate.plateau import Slowing
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthStudy
from preclin.core.errors import InputError
from preclin.core.result import Estimate
from preclin.presentation.curves import FittedLine


@dataclass(frozen=True)
class CurveEstimates:
    """`arms` and `differences` hold a list for each summary of the curves, the main one first."""

    main: Comparison
    lines: list[FittedLine]
    arms: list[list[Effect]]
    differences: list[list[Effect]]
    custom: list[Effect]
    from_curves: list[Estimate]
    slowing: Slowing | None

    @property
    def curves(self) -> FittedCurves:
        return self.main.curves


def curve_estimates(study: GrowthStudy, options: Options) -> CurveEstimates:
    curves = fit_curves(study, options)
    main = compare(curves, study, options)
    if not curves.fit.usable[0] or np.isnan(main.arms.values.se).all():
        raise InputError(
            "The readings do not scatter around the arms' curves, so no error can be estimated. "
            "Give each animal's own readings, not means or copies of one animal."
        )
    effects = Effects(study, curves, options)
    comparisons = [main, *_other_summaries(study, main, options)]
    contrasts = [effects.contrasts(comparison) for comparison in comparisons]
    against_zero = options.contrasts == "identity"  # so the contrasts are the arms' own values
    return CurveEstimates(
        main,
        fitted_lines(curves),
        arms=contrasts if against_zero else [effects.rows(one, one.arms) for one in comparisons],
        differences=[[]] if against_zero else contrasts,
        custom=[effect for comparison in comparisons for effect in effects.custom(comparison)],
        from_curves=_tgi_from_model(effects) + FittedSummaries(study, main, options).rows(),
        slowing=Slowing.of(study, curves, options) if curves.curve == "gompertz" else None,
    )


def _other_summaries(study: GrowthStudy, main: Comparison, options: Options) -> list[Comparison]:
    quantities = ["egait", "edot"]
    if options.area:
        quantities.append(f"area_{options.area}".replace("-", "_"))
    others = [compare(main.curves, study, options, q) for q in quantities if q != main.quantity]
    start, end = main.curves.coverage.window[0]
    days = np.unique(study.day[(study.day >= start) & (study.day <= end)])
    if main.quantity != "slope" and len(days) > 1:
        lines = fit_curves(study, replace(options, curve="linear"))
        if lines.fit.usable[0]:
            others.append(compare(lines, study, options))
    return others


def _tgi_from_model(effects: Effects) -> list[Estimate]:
    """1 − (T/T0)/(C/C0) on the fitted curves, which is the difference in eDOT in other words."""
    if not effects.curves.scale.is_log:
        return []
    options = replace(effects.options, contrasts="dunnett")
    edot = compare(effects.curves, effects.study, options, "edot")
    rows = []
    for effect in effects.contrasts(edot):
        row, days = effect.row, effect.window[1] - effect.window[0]
        logs = np.minimum(days * np.array([row.estimate, row.upper, row.lower]), 700)
        value, lower, upper = -100 * np.expm1(logs)
        lower = -math.inf if row.upper == math.inf else lower
        row = replace(row, estimate=value, se=math.nan, lower=lower, upper=upper)
        rows.append(replace(row, quantity="tgi_model", unit="%"))
    return rows
