"""From a file's rows to checked readings, sorted by condition, well and day."""

import numpy as np

from preclin.analyses.adaptation.options import Options
from preclin.analyses.adaptation.prepare import checks
from preclin.analyses.adaptation.prepare import labels as named
from preclin.analyses.adaptation.prepare.slips import without_slips
from preclin.analyses.adaptation.prepare.study import LINES, AdaptationStudy, Condition
from preclin.core.arrays import Array, encode
from preclin.core.dataset import Dataset
from preclin.core.errors import InputError, refuse
from preclin.core.mentions import mention
from preclin.core.result import Note
from preclin.models.branching.schedule import Schedule
from preclin.presentation.wording import count, listed


def prepare(dataset: Dataset, options: Options) -> AdaptationStudy:
    for label in options.schedules:  # a slip should not wait for the fit
        named.parse_schedule(label)
    kind = next(role for role in ("count", "event", "marker") if role in dataset)
    if kind == "count":
        checks.check_counts(dataset)
    day = (dataset["day"] - (dataset.start_day or 0)).round(9)
    row, notes = _usable_rows(dataset, kind, day)
    schedules = _schedules(dataset, row, options, notes)
    row = row[np.isin(dataset.text("drug")[row], list(schedules))]
    starts = _starts(dataset, row, options, notes)
    labels = zip(dataset.text("start")[row], dataset.text("drug")[row], strict=True)
    each = [Condition(starts[start], schedules[drug]) for start, drug in labels]
    conditions = tuple(sorted(set(each), key=lambda c: (c.start, c.schedule.phases)))
    condition = np.array([conditions.index(c) for c in each])
    # A reading with no well is a well of its own.
    names = [name or f"\0{place}" for place, name in enumerate(dataset.text("well")[row])]
    well = encode(condition, dataset.text("plate")[row], np.array(names, dtype=object))[0]
    notes += _pooled_columns(dataset, row, condition, well)
    study = AdaptationStudy(dataset, kind, conditions, row, condition, well, day[row], notes)
    study = study.select(np.lexsort((study.day, well, condition)))
    checks.check_days(study)
    if kind == "count":
        checks.check_wells(study)
    checks.check_options(study, options)
    return without_slips(study, options)


def _usable_rows(dataset: Dataset, kind: str, day: Array) -> tuple[Array, list[Note]]:
    blank = dataset[kind] == "" if kind == "event" else np.isnan(dataset[kind])
    kept = ~blank
    gaps = {role: dataset[role] == "" for role in ("start", "drug") if role in dataset}
    refuse(
        [
            f"{dataset.place(int(row), role)}: the {role} is missing. Fill it in."
            for role, missing in {"day": np.isnan(day), **gaps}.items()
            for row in np.flatnonzero(missing & kept)
        ]
    )
    notes = []
    if blank.any():
        text = f"Left out: {count(int(blank.sum()), 'row')} with no {kind}."
        notes.append(Note("info", "blank_readings", text))
    if (early := kept & (day < 0)).any():
        text = f"Left out: {count(int(early.sum()), 'reading')} from before day 0."
        notes.append(Note("info", "before_start", text))
    if not (kept := kept & ~early).any():
        raise InputError(f"No row has a {kind} on day 0 or later. Check the file and options.")
    return np.flatnonzero(kept), notes


def _schedules(
    dataset: Dataset, row: Array, options: Options, notes: list[Note]
) -> dict[str, Schedule]:
    """What the drug labels mean. Anything assumed is added to `notes`."""
    if "drug" not in dataset:
        if "count" in dataset:
            raise InputError(
                "No column says which wells had the drug. Add one named 'drug' that holds 1 or 0, or "
                "give a plate map that has one."
            )
        text = "With no drug column, all cells are taken to be on drug."
        notes.append(Note("info", "all_on_drug", text))
        return {"": named.ON}
    labels = sorted(set(dataset["drug"][row]))
    schedules = named.schedules_of(labels, options)
    if not set(schedules) <= {"0", "1", "off", "on"}:
        meanings = [f"{label!r} as {named.schedule_name(s)}" for label, s in schedules.items()]
        notes.append(Note("info", "drug_labels", f"Wells were read: {listed(meanings)}."))
    if left := [label for label in labels if label not in schedules]:
        notes.append(Note("info", "other_conditions", f"Left out: the wells with {listed(left)}."))
    return schedules


def _starts(dataset: Dataset, row: Array, options: Options, notes: list[Note]) -> dict[str, int]:
    """The same for the labels of the starting cells."""
    if "start" not in dataset:
        text = "With no start column, all cells are taken to be sensitive on day 0."
        notes.append(Note("info", "all_sensitive", text))
        return {"": 0}
    starts = named.starts_of(sorted(set(dataset["start"][row])), options.resistant)
    if meanings := [f"{k!r} as {LINES[line]}" for k, line in starts.items() if k not in LINES]:
        notes.append(Note("info", "start_labels", f"Starting cells were read: {listed(meanings)}."))
    return starts


def _pooled_columns(dataset: Dataset, row: Array, condition: Array, well: Array) -> list[Note]:
    """A plate map's other factors, where they part the wells of one condition into a few groups."""
    names = []
    for name, values in dataset.others.items():
        texts = values[row].astype(str)
        groups, wells = len(encode(condition, texts)[1]), well.max() + 1
        if condition.max() + 1 < groups <= wells / 2 and len(encode(well, texts)[1]) == wells:
            names.append(name)
    text = (
        f"Wells that differ in {listed(names)} were pooled. If that matters to growth, keep one kind "
        f"with {mention('only', 'COLUMN=VALUE')}."
    )
    return [Note("warning", "pooled_wells", text)] if names else []
