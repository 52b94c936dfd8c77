"""Where growth is measured from: the day of treatment."""

from dataclasses import replace

import numpy as np

from preclin.core.arrays import encode
from preclin.core.dataset import Dataset
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.inference.estimates import sample_moments
from preclin.presentation.wording import count
from preclin.tumours.cohort import gather
from preclin.tumours.curves import last_reading, value_on

LEAST_LATE = 0.15  # the share of mice that must begin late, for that to be the study's way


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


def from_own_start(dataset: Dataset) -> tuple[Dataset, list[Note]]:
    """Count each mouse's days from its own first reading, if mice were enrolled as they came to size.

    Such mice begin at the size at which the earlier ones began. One that only missed the first
    visits begins at the size which the others have by then.
    """
    if dataset.start_day is not None or dataset.days_from:
        return dataset, []
    cohort = gather(dataset)
    study = encode(dataset.text("experiment")[cohort.row])[0]
    first, earliest = cohort.day[:, 0], np.full(study.max() + 1, np.inf)
    np.minimum.at(earliest, study, first)
    delay = first - earliest[study]
    late, y = delay > cohort.visit / 2, np.log(np.where(cohort.value > 0, cohort.value, np.nan))
    if not cohort.visit or late.mean() < LEAST_LATE or not np.isfinite(y[:, 0]).all():
        return dataset, []
    elapsed = cohort.day[~late] - first[~late, None]
    when = np.minimum(delay[late], last_reading(elapsed)[:, None])
    grown = sample_moments((value_on(elapsed, y[~late], when) - y[~late, :1]).T)[0]
    if not np.median(y[late, 0]) - np.median(y[~late, 0]) < np.median(np.nan_to_num(grown)) / 2:
        return dataset, []
    mouse, rows = encode(*(dataset.text(role) for role in ("experiment", "group", "animal")))
    shift = np.full(len(rows), np.inf)
    np.minimum.at(shift, mouse[cohort.row], np.where(late, delay, 0))
    shift = np.where(np.isfinite(shift), shift, 0)[mouse]
    days = {role: dataset[role] - shift for role in ("day", "fate_day") if role in dataset}
    text = (
        f"{count(len(set(cohort.mouse[late])), 'mouse was', 'mice were')} first read up to "
        f"{delay.max():g} days after the others, at the size at which those began. They were taken to "
        "be enrolled later, so their days count from their own first reading. "
        f"{mention('start_day')} keeps the file's days."
    )
    return replace(dataset, columns={**dataset.columns, **days}), [
        Note("warning", "own_start", text)
    ]
