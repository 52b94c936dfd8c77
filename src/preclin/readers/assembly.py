"""From the surveyed tables to one checked set of records."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from preclin.core.arrays import Array
from preclin.core.errors import InputError, refuse
from preclin.core.result import Note
from preclin.core.vocabulary import ReadOptions
from preclin.presentation.wording import listed
from preclin.readers import fates, joining, tumours
from preclin.readers.doubts import doubts
from preclin.readers.records import PROBLEM, Records, concatenate, is_given
from preclin.readers.selection import select
from preclin.readers.survey import Survey
from preclin.readers.tables import Table
from preclin.readers.values import complain, parse


@dataclass
class Findings:
    """What comes to light on the way, to be said all at once."""

    problems: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    formula: str = ""
    dated: bool = False


def assemble(
    found: Survey, named: Sequence[Table], options: ReadOptions, by_weight: bool
) -> tuple[Records, Findings]:
    """`named` are the tables of --fates and --plate-map, which must fit the readings."""
    vocabulary, findings = found.vocabulary, Findings()
    main = found.weights if by_weight and not found.readings else found.readings
    weights = [table for table in found.weights if table not in main]
    for tables in (main, weights):
        joining.use_titles(tables, vocabulary)
    tables = [*main, *weights, *found.facts, *named]
    parts = parse(tables, vocabulary, options)
    findings.dated = "date" in parts[0] and (vocabulary.time or "") not in parts[0]
    if vocabulary.time:
        parts = joining.count_days(parts, vocabulary.time)
    records = concatenate(parts[: len(main)])
    joining.tidy_names(records, vocabulary)
    guests = list(zip(tables, parts, strict=True))[len(main) :]
    for table, part in guests:
        if table not in weights and len(part) and vocabulary.subject in records:
            _add_facts(records, part, table in named, found, findings)
    joining.check_labels(records, vocabulary)
    if vocabulary.follows_tumours:
        for table, part in guests:
            if table in weights or "fate" in part:
                part = _adopted(part, records, table in weights, table in named, findings)
                records = concatenate([records, part])
    keep, notes = select(records, vocabulary, options)
    records = records if keep.all() else records.take(np.flatnonzero(keep))
    findings.notes += notes
    findings.problems[:0] = _problems(records)
    if vocabulary.follows_tumours and len(records):
        records = _follow_tumours(records, found, options, by_weight, findings)
    refuse(findings.problems)
    if not len(records):
        raise InputError(f"{main[0].sheet.name} has no readings below its header. Add them.")
    return records, findings


def _problems(records: Records) -> list[str]:
    return list(dict.fromkeys("".join(records[PROBLEM].tolist()).splitlines()))


def _add_facts(
    records: Records, facts: Records, named: bool, found: Survey, findings: Findings
) -> None:
    joining.add_facts(records, facts, found.vocabulary)
    if "fate" not in facts:
        findings.problems += _problems(facts)
    if named and "well" in facts and (wells := joining.unmapped_wells(records, facts)):
        text = f"The plate map says nothing of these wells: {listed(wells)}."
        findings.notes.append(Note("warning", "not_on_plate_map", text))


def _adopted(
    part: Records, hosts: Records, weights: bool, named: bool, findings: Findings
) -> Records:
    """A table of weights or fates as more rows of the animals that have readings."""
    kept = ("model", "group", "animal", "day", "fate", "fate_day", "said", "comment", PROBLEM)
    values = {n: c for n, c in part.values.items() if n in kept or (weights and n == "body_weight")}
    part = Records(part.tables, values, {n: c for n, c in part.cells.items() if n in values})
    if weights:
        text = "a weight has no day. Fill it in."
        undated = is_given(part["body_weight"]) & ~is_given(part["day"]) & (part[PROBLEM] == "")
        complain(part, undated, "day", text)
    else:
        part.values.setdefault("fate_day", part.values.get("day", np.full(len(part), np.nan)))
    rows = joining.find_subjects(part, hosts, "animal")
    first = part.codes("model", "group", "animal")[1]
    findings.problems += [
        f"{part.place(row, 'animal')}: several animals have the tag {part['animal'][row]}. "
        "Add the group (or model) column to this table."
        for row in first[rows[first] == joining.SEVERAL]
    ]
    unknown = first[rows[first] == joining.UNKNOWN]
    if named:
        findings.problems += [
            f"{part.place(row, 'animal')}: there are no readings of an animal {part.who(row)}. "
            "Correct the name, or delete the row."
            for row in unknown
        ]
    elif unknown.size:
        text = (
            f"{'Weights' if weights else 'Fates'} were passed over for animals that have no readings: "
            f"{listed(map(part.who, unknown), 6)}, from {part.place(unknown[0], 'animal')}."
        )
        findings.notes.append(Note("warning", "unknown_animals", text))
    return joining.adopt(part, hosts, rows)


def _follow_tumours(
    rows: Records, found: Survey, options: ReadOptions, by_weight: bool, findings: Findings
) -> Records:
    mouse = tumours.mice(rows)
    said = fates.mentions(rows, mouse, fates.legend(found.sheets))
    records, mouse, conflicts = tumours.merge(rows, mouse)
    findings.problems += conflicts
    findings.formula = tumours.add_volumes(records, options.volume_formula)
    if by_weight and "volume" not in records:
        records.values["volume"] = records["body_weight"]
    if "volume" not in records or not is_given(records["volume"]).any():
        return records.take(np.arange(0))
    for role in ("fate", "fate_day"):
        records.values.pop(role, None)
    if said:
        problems, notes = fates.settle(records, mouse, said, rows)
        findings.problems += problems
        findings.notes += notes
    if by_weight:
        records, mouse = _weights_as_value(records, mouse, findings)
    start = -np.inf if options.start_day is None else options.start_day
    analysed = np.flatnonzero((records["day"] >= start) & ~np.isinf(records["volume"]))
    if not is_given(records["volume"][analysed]).any():
        raise InputError(
            f"No readings are left to analyse: the last day is {records['day'].max():g}. "
            "Check --start-day and --value."
            if len(records)
            else "There are no body weights to analyse. Leave out --value."
        )
    findings.notes += doubts(records.take(analysed), mouse[analysed], findings.dated and start < 0)
    if "body_weight" in records:
        records["body_weight"][records["body_weight"] < 0] = np.nan
    return records


def _weights_as_value(records: Records, mouse: Array, findings: Findings) -> tuple[Records, Array]:
    records.values["volume"] = records["body_weight"]
    records.cells["volume"] = records.cells["body_weight"]
    for role in ("tumor", "length", "width"):
        records.values.pop(role, None)
    records, mouse, _ = tumours.merge(records, mouse)
    findings.problems += [
        f"{records.place(row, 'volume')}: {records['volume'][row]:g} is negative. "
        "Correct it, or empty the cell."
        for row in np.flatnonzero(records["volume"] < 0).tolist()
    ]
    return records, mouse
