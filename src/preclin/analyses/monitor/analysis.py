"""The steps of the monitor."""

from preclin.analyses.monitor.estimate import estimate
from preclin.analyses.monitor.explain import explain
from preclin.analyses.monitor.prepare import prepare
from preclin.analyses.monitor.simulate import simulate
from preclin.core.analysis import Analysis
from preclin.tumours.preview import raw_curves

ANALYSIS = Analysis(prepare, estimate, explain, simulate, tabulate=dict, preview=raw_curves)
