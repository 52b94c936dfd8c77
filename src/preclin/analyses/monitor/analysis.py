"""The steps of the monitor."""

from dataclasses import replace

from preclin.analyses.monitor.estimate import estimate
from preclin.analyses.monitor.explain import explain
from preclin.analyses.monitor.prepare import prepare
from preclin.analyses.monitor.simulate import simulate
from preclin.core.analysis import Analysis
from preclin.core.chart import Chart
from preclin.core.dataset import Dataset
from preclin.tumours.preview import raw_curves


def pooled_curves(dataset: Dataset) -> Chart:
    """In one panel, since arms side by side would be a comparison."""
    columns = {role: column for role, column in dataset.columns.items() if role != "group"}
    columns["animal"] = dataset.text("group") + dataset["animal"]
    return raw_curves(replace(dataset, columns=columns))


ANALYSIS = Analysis(prepare, estimate, explain, simulate, tabulate=dict, preview=pooled_curves)
