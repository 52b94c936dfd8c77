"""The steps of the competition analysis."""

from preclin.analyses.competition.estimate import estimate
from preclin.analyses.competition.explain import explain
from preclin.analyses.competition.explain.charts import preview
from preclin.analyses.competition.prepare import prepare
from preclin.analyses.competition.simulate import simulate, tabulate
from preclin.core.analysis import Analysis

ANALYSIS = Analysis(prepare, estimate, explain, simulate, tabulate, preview)
