"""The steps of the trial analysis."""

from preclin.analyses.trial.estimate import estimate
from preclin.analyses.trial.explain import explain
from preclin.analyses.trial.prepare import prepare
from preclin.analyses.trial.simulate import simulate, tabulate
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
