"""The steps of the growth analysis."""

from preclin.analyses.growth.estimate import estimate
from preclin.analyses.growth.explain import explain
from preclin.analyses.growth.prepare import prepare
from preclin.analyses.growth.simulate import simulate, tabulate
from preclin.core.analysis import Analysis
from preclin.tumours.preview import raw_curves

ANALYSIS = Analysis(
    prepare,
    estimate,
    explain,
    simulate,
    tabulate,
    preview=raw_curves,
    control=lambda study: study.arms[study.control],
)
