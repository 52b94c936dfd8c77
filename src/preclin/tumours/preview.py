"""A file's tumours as they were read, before any option is chosen."""

from preclin.core.chart import Axis, Chart, Panel
from preclin.core.dataset import Dataset
from preclin.presentation.curves import MOST_PANELS, CurveChart, arm_colours
from preclin.tumours.arms import plain_controls
from preclin.tumours.cohort import gather
from preclin.tumours.limit import Limit


def raw_curves(dataset: Dataset) -> Chart:
    cohort = gather(dataset)
    curves = CurveChart(dataset, cohort, Limit.of(cohort.value).size)
    named = plain_controls(cohort.arms)
    control = cohort.arms.index(named[0]) if len(named) == 1 else None
    colours = arm_colours(dataset, cohort.arms, control)
    panels = [
        Panel(curves.tumours(arm, colours[arm]), name)
        for arm, name in enumerate(cohort.arms[:MOST_PANELS])
    ]
    left_out = len(cohort.arms) > MOST_PANELS
    caption = f"The first {MOST_PANELS} of {len(cohort.arms)} arms." if left_out else ""
    return Chart("readings", "The readings", panels, Axis("Day"), curves.axis, caption)
