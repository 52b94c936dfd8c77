"""The steps of the adaptation analysis."""

from preclin.analyses.adaptation.estimate import estimate
from preclin.analyses.adaptation.explain import explain
from preclin.analyses.adaptation.explain.charts import preview
from preclin.analyses.adaptation.prepare import prepare
from preclin.analyses.adaptation.simulate import simulate, tabulate
from preclin.core.analysis import Analysis

ANALYSIS = Analysis(prepare, estimate, explain, simulate, tabulate, preview)
