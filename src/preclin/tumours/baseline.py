"""Where growth is measured from: the day of treatment."""

from dataclasses import replace

import numpy as np

from preclin.core.arrays import Array, encode, group_min
from preclin.core.cohort import Cohort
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
    """Move experiments that began on different days, and mice enrolled later, to a common first day."""
    if dataset.start_day is not None:
        return dataset, []
    cohort = gather(dataset)
    if not cohort.visit:
        return dataset, []
    study, first = encode(dataset.text("experiment")[cohort.row])[0], cohort.day[:, 0]
    began = group_min(first, study)
    # Days from implantation mean the same in every experiment.
    shift, notes = (began - first.min())[study] * (not dataset.days_from), []
    if shift.any():
        text = (
            "The experiments began on different days. Each is counted as if from day "
            f"{first.min():g}."
        )
        notes.append(Note("info", "own_start", text))
    delay = np.where(first - began[study] > cohort.visit / 2, first - began[study], 0)
    if _enrolled_later(cohort, delay):
        shift = shift + delay
        text = (
            f"{count(len(set(cohort.mouse[delay > 0])), 'mouse was', 'mice were')} first read up to "
            f"{count(delay.max(), 'day')} after the others, at the size at which those began. "
            "They were taken "
            "to be enrolled later, so their days count from their own first reading. "
            f"{mention('start_day')} keeps the file's days."
        )
        notes.append(Note("warning", "own_start", text))
    mouse, rows = encode(*(dataset.text(role) for role in ("experiment", "group", "animal")))
    by_mouse = np.full(len(rows), np.nan)
    np.fmin.at(by_mouse, mouse[cohort.row], shift)
    days = {
        r: dataset[r] - np.nan_to_num(by_mouse)[mouse] for r in ("day", "fate_day") if r in dataset
    }
    dosing = _dosing(dataset, cohort, shift)
    return replace(dataset, columns={**dataset.columns, **days}, dosing=dosing), notes


def _dosing(dataset: Dataset, cohort: Cohort, shift: Array) -> dict[str, tuple[float, ...]]:
    """Dosing days are the file's days of the first mice that had them, and move as those mice do.

    Days that begin nearer to the common start than to those mice's own are counted from it already.
    """
    moved = {}
    for arm, days in dataset.dosing.items():
        alike = np.array([dataset.dosing.get(other) == days for other in cohort.arms])[cohort.arm]
        if alike.any():
            by, start = float(shift[alike].min()), cohort.day[alike, 0].min()
            moved[arm] = tuple(day - by for day in days) if days[0] > start - by / 2 else days
    return moved


def _enrolled_later(cohort: Cohort, delay: Array) -> bool:
    """Mice that are enrolled as they come to size begin at the size at which the earlier ones began.

    One that only missed the first visits begins at the size which the others have by then.
    """
    late, y = delay > 0, np.log(np.where(cohort.value > 0, cohort.value, np.nan))
    if late.mean() < LEAST_LATE or not np.isfinite(y[:, 0]).all():
        return False
    elapsed = cohort.day - cohort.day[:, :1]
    share = np.bincount(cohort.arm, late) / np.bincount(cohort.arm)
    # An arm whose tumours came later is also late. If it was enrolled later, it ends later too.
    followed = [last_reading(elapsed[own]).max() for own in (late, ~late)]
    if np.ptp(share) > 0.5 and followed[0] < followed[1] - np.median(delay[late]) / 2:
        return False
    when = np.minimum(delay[late], last_reading(elapsed[~late])[:, None])
    grown = sample_moments((value_on(elapsed[~late], y[~late], when) - y[~late, :1]).T)[0]
    return bool(
        np.median(y[late, 0]) - np.median(y[~late, 0]) < np.median(np.nan_to_num(grown)) / 2
    )
