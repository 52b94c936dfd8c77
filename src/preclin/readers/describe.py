"""What was understood of a file, in a few lines for people."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from preclin.core.errors import InputError
from preclin.core.vocabulary import Vocabulary
from preclin.presentation.wording import count, listed
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.records import ANIMAL, Records, is_given
from preclin.readers.columns.table import VIRTUAL, RawTable
from preclin.readers.formats.cells import labelled_time
from preclin.readers.formats.sheet import Sheet, distinct
from preclin.readers.formats.words import time_unit, unit, words
from preclin.readers.layout import names
from preclin.readers.layout.names import SIZES
from preclin.readers.layout.titles import measure_of
from preclin.tumours.arms import plain_controls

Lines = Iterator[tuple[str, str]]
_SIZE_UNITS = ("mm³", "cm³", "mm²", "mm", "cm", "g")
_SINCE_GRAFT = re.compile(
    r"\bdpi\b|\b(d|days?|weeks?|time)( \d+)? (p i\b|pi\b|(post|after|since|from|of) ?(the )?"
    r"((tumor|cells?|s c|sc) )*(implant|inocul|(en|xeno)?graft|transplant|inject|challenge))"
)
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
        ("Pooled over", "; ".join(draft.pooled)),
        ("Other columns", listed(header for header in records.others if header not in VIRTUAL)),
    ]
    return tuple((topic, text) for topic, text in lines if text)


def units_of(draft: Draft) -> dict[str, str]:
    units = {}
    roles = names.all_roles(draft.vocabulary)
    for role in (role.name for role in roles if role.kind == "number" or role.name == "dose"):
        found = {own: t for t in draft.used if role in t.roles and (own := _unit(t, role))}
        if len(found) > 1:
            places = listed(f"{own} in {table.shape.block.name}" for own, table in found.items())
            raise InputError(
                f"The {role.replace('_', ' ')} has different units: {places}. Use one."
            )
        units[role] = next(iter(found), "")
    if draft.formula:
        sides = {units[side] for side in SIZES} - {""}
        if len(sides) > 1:
            raise InputError("The sides of the tumours have different units. Give all in mm.")
        units["volume"] = next(iter(sides), "mm") + "³"
    if draft.request.by_weight:
        units["volume"] = units.get("body_weight", "")
    return {role: own for role, own in units.items() if own and role in draft.vocabulary}


def _unit(table: RawTable, role: str) -> str:
    named = measure_of(table.caption, table.vocabulary)
    titled = unit(table.caption) if named == role or (named and role == "diameter") else ""
    # A title may also hold a dose, as in "Tumour volume, 10 mg/kg".
    return unit(table.roles[role].header) or (titled if titled in _SIZE_UNITS else "")


def _sources(draft: Draft) -> Lines:
    sheets = dict.fromkeys(table.sheet for table in draft.used)
    if len(sheets) > 1 or len(draft.all_sheets) > 1:
        yield "Read from", listed(sheet.label for sheet in sheets)
    unused = [s for s in draft.all_sheets if s not in sheets]
    parts = [f"{sheet.label} ({why_passed_over(sheet, draft)})" for sheet in unused]
    parts += [
        f"{table.shape.block.name} ({reason})"
        for table, reason in draft.passed_over.items()
        if table.sheet in sheets
    ]
    parts += dict.fromkeys(part for table in draft.used for part in table.skipped)
    more = [f"and {len(parts) - 20} more"] if parts[20:] else []
    yield "Passed over", "; ".join(parts[:20] + more)


def why_passed_over(sheet: Sheet, draft: Draft) -> str:
    """The reason, or "" if some table of the sheet is used."""
    if any(table.sheet is sheet for table in draft.used):
        return ""
    if sheet not in draft.sheets:
        return sheet.unread or ("hidden" if sheet.hidden else "on request")
    reasons = (reason for table, reason in draft.passed_over.items() if table.sheet is sheet)
    return listed(dict.fromkeys(reasons)) or "no table"


def days_from(draft: Draft) -> str:
    """'Days post implantation' says so, and so may a title over days that have no header."""
    main = draft.readings[0]
    days = main.roles.get("day")
    if days is None or not draft.vocabulary.follows_tumours:
        return ""
    head = main.shape.block.text(main.shape.block.head).ravel().tolist()
    said = [days.header, *head, *main.shape.block.titles] if main.wide else [days.header]
    return "implantation" if any(_SINCE_GRAFT.search(" ".join(words(t))) for t in said) else ""


def _columns(main: RawTable, vocabulary: Vocabulary) -> str:
    parts = []
    for role in (role.name for role in names.all_roles(vocabulary) if role.name in main.roles):
        header = main.roles[role].header
        source = repr(header) if header else "the layout"
        if role != "date" or vocabulary.time not in main.roles:
            parts.append(role if header == role else f"{role} from {source}")
    return ", ".join(parts)


def _subjects(records: Records, vocabulary: Vocabulary) -> Lines:
    subject = vocabulary.subject
    values = records.values.get(vocabulary.value)
    readings = "" if values is None else count(int(is_given(values).sum()), "reading")
    if subject not in records:
        yield "Readings", readings
        return
    within = ("model", "group", "experiment", "sample", "gene", "plate", "start", "drug")
    first = records.codes(*within, subject)[1]
    for role in ("experiment", "model", "subgroup", "sample", "start"):
        if role in records:
            levels = distinct(records[role][first])
            yield f"{role.capitalize()}s", f"{len(levels):,}: {listed(levels, 4)}"
    if "cage" in records:
        caged = records.take(first[records["cage"][first] != ""])
        yield "Cages", f"{len(caged.codes('experiment', 'cage')[1]):,}"
    arm = vocabulary.arm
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
    if main.once:
        text += ", as the file has none"
    elif draft.dated:
        text += ", counted from " + (
            "each animal's first date" if draft.own_starts else "the first date"
        )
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
