"""Readings and options that cannot be used."""

import numpy as np

from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare.study import AdaptationStudy
from preclin.core.arrays import encode
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError, refuse
from preclin.core.mentions import mention
from preclin.core.options import changed
from preclin.presentation.wording import count

MOST_COUNT = 1_000_000
LAST_DAY = 365
MOST_STRETCHES = 4000  # conditions times days of reading


def check_options(study: AdaptationStudy, options: Options) -> None:
    """An option that these readings have no use for must not look as if it had been used."""
    dataset, kind, unused = study.dataset, study.kind, dict[str, str]()
    if kind != "marker":
        unused |= dict.fromkeys(("marker_levels", "marker_noise"), "the file has no marker")
    if kind != "count":
        unused["miscounting"] = "the file has no counts"
    if kind == "marker":
        unused |= dict.fromkeys(
            ("schedules", "horizon", "seeded_cells"), "a marker shows no growth"
        )
    if study.is_series and not study.day[np.diff(study.well, prepend=-1) != 0].any():
        unused["seeded_cells"] = "each well starts from its own count on day 0"
    if "drug" not in dataset:
        unused |= dict.fromkeys(("control", "treated"), "the file has no drug column")
    if "start" not in dataset:
        unused["resistant"] = "the file has no column of starting cells"
    if options.method != "posterior":
        unused["steps"] = "no posterior is sampled"
    given = [name for name in changed(options) if name in unused]
    refuse([f"{mention(name)} does not apply, as {unused[name]}. Drop it." for name in given])


def check_days(study: AdaptationStudy) -> None:
    if study.day.max() <= 0:
        raise InputError("Every reading is on day 0. Growth needs readings on later days too.")
    if study.day.max() > LAST_DAY:
        late = study.place(study.day.argmax(), "day")
        raise InputError(f"{late}: this is after day {LAST_DAY}. Count days from the first dose.")
    conditions = len(study.conditions)
    if conditions * max(len(study.days(index)) for index in range(conditions)) > MOST_STRETCHES:
        raise InputError(
            f"The conditions times the days of reading come to over {MOST_STRETCHES:,}. "
            "Round the times, or keep fewer of them."
        )


def check_counts(dataset: Dataset) -> None:
    values = dataset["count"]
    header = dataset.place(0, "count").split(",")[-1].lower()
    share = dataset.units.get("count") == "%" or "confluence" in header
    reasons = {
        "is negative, as after a background is subtracted": values < 0,
        "is not whole, like confluence or a scaled count": abs(values - values.round()) > 1e-9,
        "is a share of the area, not a count": share & (values > 0),
    }
    for reason, wrong in reasons.items():
        if wrong.any():
            first = int(wrong.argmax())
            raise InputError(
                f"{dataset.place(first, 'count')}: {values[first]:g} {reason} "
                f"({count(int(wrong.sum()), 'such value')} in all). The analysis works from the chance "
                "of each whole number of cells, and their scatter depends on how many were really "
                "counted. Export the raw count of objects in each image or well."
            )
    if (values > MOST_COUNT).any():
        raise InputError(
            f"{dataset.place(int(np.nanargmax(values)), 'count')}: counts over {MOST_COUNT:,} cannot "
            "be used. Give the number of cells that were really counted, not a scaled total."
        )


def check_wells(study: AdaptationStudy) -> None:
    twice = np.flatnonzero((np.diff(study.well) == 0) & (np.diff(study.day) == 0)) + 1
    names = study.dataset.text("well")[study.row]
    refuse(
        [
            f"{study.place(reading, 'count')}: well {names[reading]} is read twice on day "
            f"{study.day[reading]:g}. Give each image or well its own name, or add a plate column."
            for reading in twice
        ]
    )
    # One name in two conditions is two plates if both were read on some day, and otherwise unclear.
    label = encode(study.start, study.dataset.text("plate")[study.row], names)[0]
    wells = np.bincount(label[np.unique(study.well, return_index=True)[1]])
    apart = np.bincount(label[encode(label, study.day)[1]]) == np.bincount(label)
    if (unclear := ((wells > 1) & apart)[label] & (names != "")).any():
        reading = int(unclear.argmax())
        raise InputError(
            f"{study.place(reading, 'drug')}: well {names[reading]} is on drug on some days and off on "
            "others. If it is one well, write its schedule in every row, as in '3 on 4 off'. If these "
            "are different plates, add a plate column."
        )
    if not study.value.any():
        raise InputError("Every count is 0, so there is no growth to measure.")
