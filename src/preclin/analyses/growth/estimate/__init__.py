"""Every fit and comparison of one real study. The planner calls `ratios` and `curves` alone."""

from dataclasses import dataclass

from preclin.analyses.growth.estimate.combination import Combination, combinations
from preclin.analyses.growth.estimate.doses import DoseResponse, dose_responses
from preclin.analyses.growth.estimate.model import CurveEstimates, curve_estimates
from preclin.analyses.growth.estimate.regrowth import Regrowth, regrowth
from preclin.analyses.growth.estimate.verdict import Ratio, verdict_ratios
from preclin.analyses.growth.options import Options
from preclin.analyses.growth.prepare import GrowthStudy


@dataclass(frozen=True)
class GrowthEstimates:
    """There is no `model` if each mouse was read once; no `ratios` if the model gives the verdict."""

    ratios: list[Ratio]
    combinations: list[Combination]
    model: CurveEstimates | None
    regrowth: Regrowth
    doses: list[DoseResponse]


def estimate(study: GrowthStudy, options: Options) -> GrowthEstimates:
    model = None if study.read_once else curve_estimates(study, options)
    by_model = options.published or options.contrasts == "identity" or len(study.arms) == 1
    ratios = [] if by_model else verdict_ratios(study, options)
    combined = combinations(study, options, model.main if model else None)
    doses = dose_responses(study, options)
    return GrowthEstimates(ratios, combined, model, regrowth(study, options), doses)
