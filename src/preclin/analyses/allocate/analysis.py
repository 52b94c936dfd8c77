"""The steps of an allocation."""

from preclin.analyses.allocate.estimate import estimate
from preclin.analyses.allocate.explain import explain
from preclin.analyses.allocate.explain.balance import preview
from preclin.analyses.allocate.prepare import prepare
from preclin.analyses.allocate.simulate import simulate, tabulate
from preclin.core.analysis import Analysis

ANALYSIS = Analysis(prepare, estimate, explain, simulate, tabulate, preview)
