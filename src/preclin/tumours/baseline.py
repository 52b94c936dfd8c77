"""Where growth is measured from: the day of treatment."""

from dataclasses import replace

import numpy as np

from preclin.core.dataset import Dataset
from preclin.core.mentions import mention
from preclin.core.result import Note


def from_treatment(dataset: Dataset) -> tuple[Dataset, list[Note]]:
    """Days under 0 come before treatment, so start at the last full visit on or before day 0."""
    day = dataset["day"][np.isfinite(dataset["volume"])]
    if dataset.start_day is not None or not ((day < 0).any() and (day > 0).any()):
        return dataset, []
    visits, readings = np.unique(day[day <= 0], return_counts=True)
    start = float(visits[readings > readings.max() / 2][-1])
    if start == visits[0]:
        return dataset, []
    text = (
        f"Readings before day {start:g} were taken to precede treatment, and were left out. "
        f"{mention('start_day')} sets another baseline."
    )
    return replace(dataset, start_day=start), [Note("warning", "before_treatment", text)]
