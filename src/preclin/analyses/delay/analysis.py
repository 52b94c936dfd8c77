"""The steps of the growth-delay analysis."""

from preclin.analyses.delay.estimate import estimate
from preclin.analyses.delay.explain import explain
from preclin.analyses.delay.explain.charts import preview
from preclin.analyses.delay.prepare import kinds_in, prepare
from preclin.analyses.delay.simulate import simulate, tabulate
from preclin.core.analysis import Analysis

ANALYSIS = Analysis(prepare, estimate, explain, simulate, tabulate, preview, kinds=kinds_in)
