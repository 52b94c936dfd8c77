"""What was understood of a file, in a few lines for people."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from preclin.core.errors import InputError
from preclin.core.vocabulary import Vocabulary
from preclin.presentation.wording import count, listed
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.records import ANIMAL, OTHER, Records, is_given
from preclin.readers.columns.table import RawTable
from preclin.readers.formats.cells import labelled_time
from preclin.readers.formats.sheet import distinct
from preclin.readers.formats.words import time_unit, unit, words
from preclin.readers.layout import names
from preclin.readers.layout.names import role_of
from preclin.readers.layout.titles import measure_of
from preclin.tumours.arms import plain_controls

Lines = Iterator[tuple[str, str]]
_SIZE_UNITS = ("mm³", "cm³", "mm²", "mm", "cm", "g")
LAYOUTS = {
    "long": "one row for each reading",
    "animals_in_rows": "one row for each {}",
    "animals_in_columns": "one column for each {}",
}


def describe(draft: Draft, measure: str, in_unit: str | None) -> tuple[tuple[str, str], ...]:
    vocabulary, records, main = draft.vocabulary, draft.records, draft.readings[0]
    if in_unit:
        measure += f" in {in_unit}"
    if draft.formula and not draft.request.by_weight:
        measure += f", as {draft.formula}"
    layout = LAYOUTS[main.shape.layout].format(vocabulary.subject)
    blocks = sum(table.sheet is main.sheet for table in records.tables)
    lines = [
        ("Layout", layout + (f", in {blocks} blocks" if blocks > 1 else "")),
        *_sources(draft),
        ("Columns", _columns(main, vocabulary)),
        ("Measure", measure),
        *_subjects(records, vocabulary),
        *_days(draft),
        *_fates(records),
        ("Other columns", listed(n[1:] for n in records.values if n.startswith(OTHER))),
    ]
    return tuple((topic, text) for topic, text in lines if text)


def measure_name(draft: Draft) -> str:
    main, value = draft.readings[0], draft.options.value
    column = main.roles.get(draft.vocabulary.value)
    said = words(column.header or main.caption if column else "")
    if draft.request.by_weight:
        return "body weight"
    if not draft.vocabulary.follows_tumours:
        return (value or draft.vocabulary.value).replace("_", " ")
    if value and not {"volume", "vol", "tv", "tumvol"} & set(words(value)):
        return value.replace("_", " ")
    if "area" in said:
        return "tumour area"
    return "luminescence" if names.LIGHT.intersection(said) else "tumour volume"


def units_of(draft: Draft) -> dict[str, str]:
    units = {}
    for role in (role.name for role in names.all_roles(draft.vocabulary) if role.kind == "number"):
        found = {own: t for t in draft.used if role in t.roles and (own := _unit(t, role))}
        if len(found) > 1:
            places = listed(f"{own} in {table.shape.block.name}" for own, table in found.items())
            raise InputError(
                f"The {role.replace('_', ' ')} has different units: {places}. Use one."
            )
        units[role] = next(iter(found), "")
    if draft.formula:
        sides = {units[side] for side in ("length", "width")} - {""}
        if len(sides) > 1:
            raise InputError("Length and width have different units. Give both in mm.")
        units["volume"] = next(iter(sides), "mm") + "³"
    if draft.request.by_weight:
        units["volume"] = units.get("body_weight", "")
    return {role: own for role, own in units.items() if own and role in draft.vocabulary}


def _unit(table: RawTable, role: str) -> str:
    titled = unit(table.caption) if measure_of(table.caption, table.vocabulary) == role else ""
    # A title may also hold a dose, as in "Tumour volume, 10 mg/kg".
    return unit(table.roles[role].header) or (titled if titled in _SIZE_UNITS else "")


def _sources(draft: Draft) -> Lines:
    used = draft.used
    sheets = dict.fromkeys(table.sheet for table in used)
    if len(sheets) > 1 or len(draft.sheets) > 1:
        yield "Read from", listed(sheet.title or sheet.file for sheet in sheets)
    unused = [sheet.title or sheet.file for sheet in draft.sheets if sheet not in sheets]
    unused += [t.shape.block.name for t in draft.tables if t not in used and t.sheet in sheets]
    yield (
        "Passed over",
        "; ".join([*unused[:8], f"and {len(unused) - 8} more"] if unused[8:] else unused),
    )


def _columns(main: RawTable, vocabulary: Vocabulary) -> str:
    order = [role.name for role in names.all_roles(vocabulary) if role.name in main.roles]
    headers = {role: main.roles[role].header for role in order}
    return ", ".join(
        role
        if header == role
        else f"{role} from {header!r}"
        if header
        else f"{role} from the layout"
        for role, header in headers.items()
        if role != "date" or vocabulary.time not in headers
    )


def _subjects(records: Records, vocabulary: Vocabulary) -> Lines:
    subject = vocabulary.subject
    values = records.values.get(vocabulary.value)
    readings = "" if values is None else count(int(is_given(values).sum()), "reading")
    if subject not in records:
        yield "Readings", readings
        return
    within = ("model", "group", "experiment", "sample", "gene", "plate", "start", "drug")
    first = records.codes(*within, subject)[1]
    if "model" in records:
        models = distinct(records["model"][first])
        yield "Models", f"{len(models):,}: {listed(models, 4)}"
    arm = role_of("Group", vocabulary)
    if arm in records:
        sizes = Counter(filter(None, records[arm][first].tolist()))
        yield "Arms", listed((f"{name} ({size})" for name, size in sizes.items()), 20)
        if vocabulary.follows_tumours and len(sizes) > 1:
            controls = plain_controls(list(sizes))
            yield "Named as control", listed(controls) or "no arm"
    tumours = len(records.codes(*within, subject, "tumor")[1]) if "tumor" in records else 0
    parts = [count(tumours, "tumour") if tumours > len(first) else "", readings]
    if "body_weight" in records:
        parts.append(count(int(is_given(records["body_weight"]).sum()), "body weight"))
    yield f"{subject.capitalize()}s", f"{len(first):,}, with {listed(filter(None, parts))}"


def _days(draft: Draft) -> Lines:
    records, main, options = draft.records, draft.readings[0], draft.options
    time = draft.vocabulary.time or ""
    days = np.unique(records.get(time)[records.given(time)])
    if not days.size:
        return
    text = ", ".join(f"{day:.4g}" for day in days)
    if len(days) > 14:
        text = f"{len(days):,} from {days[0]:.4g} to {days[-1]:.4g}"
    if draft.dated:
        text += ", counted from the first date"
    elif time not in main.roles:
        text += ", counted from each animal's start date"
    else:
        column = main.roles[time]
        own = (labelled_time(column.text[-1]) or (0, ""))[1]
        if (counted := options.time_unit or own or time_unit(column.header)) not in ("", "days"):
            text += f", converted from {counted}"
    if options.start_day is not None:
        text += f"; the baseline is day {options.start_day:g}"
    yield "Days", text


def _fates(records: Records) -> Lines:
    if "fate" in records:
        fates = Counter(records["fate"][records.codes(*ANIMAL)[1]].tolist())
        shown = (
            f"{fate.replace('_', ' ') or 'not recorded'} ({n})" for fate, n in fates.most_common()
        )
        yield "Fates", listed(shown).replace("tumor", "tumour")
