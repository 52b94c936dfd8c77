"""What was understood of a file, in a few lines for people."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from preclin.core.vocabulary import ReadOptions, Vocabulary
from preclin.presentation.wording import count, listed
from preclin.readers import names
from preclin.readers.assembly import Findings
from preclin.readers.cells import distinct, labelled_time
from preclin.readers.records import OTHER, Records, is_given
from preclin.readers.survey import Survey
from preclin.readers.tables import Table
from preclin.tumours.arms import plain_controls

Lines = Iterator[tuple[str, str]]
LAYOUTS = {
    "long": "one row for each reading",
    "animals_in_rows": "one row for each {}",
    "animals_in_columns": "one column for each {}",
}


def describe(
    found: Survey, records: Records, findings: Findings, options: ReadOptions, measure: str
) -> tuple[tuple[str, str], ...]:
    vocabulary, main = found.vocabulary, records.tables[0]
    layout = LAYOUTS[main.layout].format(vocabulary.subject)
    blocks = sum(table.sheet is main.sheet for table in records.tables)
    lines = [
        ("Layout", layout + (f", in {blocks} blocks" if blocks > 1 else "")),
        *_sources(found, records.tables),
        ("Columns", _columns(main, vocabulary)),
        ("Measure", measure + (f", as {findings.formula}" if findings.formula else "")),
        *_subjects(records, vocabulary),
        *_days(records, main, vocabulary, options, findings.dated),
        *_fates(records),
        ("Other columns", listed(n[1:] for n in records.values if n.startswith(OTHER))),
    ]
    return tuple((topic, text) for topic, text in lines if text)


def _sources(found: Survey, used: Sequence[Table]) -> Lines:
    sheets = dict.fromkeys(table.sheet for table in used)
    if len(sheets) > 1 or len(found.sheets) > 1:
        yield "Read from", listed(sheet.title or sheet.file for sheet in sheets)
    unused = [sheet.title or sheet.file for sheet in found.sheets if sheet not in sheets]
    unused += [t.block.name for t in found.tables if t not in used and t.sheet in sheets]
    yield "Passed over", "; ".join(unused[:8]) + f"; and {len(unused) - 8} more" * (len(unused) > 8)


def _columns(main: Table, vocabulary: Vocabulary) -> str:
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
    arm = names.role_of("Group", vocabulary)
    if arm in records:
        sizes = Counter(filter(None, records[arm][first].tolist()))
        yield "Arms", listed((f"{name} ({size})" for name, size in sizes.items()), 20)
        if vocabulary.follows_tumours and len(sizes) > 1:
            controls = plain_controls(list(sizes))
            yield "Named as control", listed(controls) or "no arm"
    tumours = len(records.codes(*within, subject, "tumor")[1]) if "tumor" in records else 0
    parts = [count(tumours, "tumour")] * (tumours > len(first)) + [readings]
    if "body_weight" in records:
        parts.append(count(int(is_given(records["body_weight"]).sum()), "body weight"))
    yield f"{subject.capitalize()}s", f"{len(first):,}, with {listed(filter(None, parts))}"


def _days(
    records: Records, main: Table, vocabulary: Vocabulary, options: ReadOptions, dated: bool
) -> Lines:
    time = vocabulary.time or ""
    days = np.unique(records[time][is_given(records[time])]) if time in records else np.zeros(0)
    if not days.size:
        return
    text = ", ".join(f"{day:.4g}" for day in days)
    if len(days) > 14:
        text = f"{len(days):,} from {days[0]:.4g} to {days[-1]:.4g}"
    if dated:
        text += ", counted from the first date"
    elif time not in main.roles:
        text += ", counted from each animal's start date" * ("start_date" in main.roles)
    else:
        column = main.roles[time]
        own = (labelled_time(column.text[-1]) or (0, ""))[1]
        unit = options.time_unit or own or names.time_unit(column.header)
        text += f", converted from {unit}" if unit not in ("", "days") else ""
    if options.start_day is not None:
        text += f"; the baseline is day {options.start_day:g}"
    yield "Days", text


def _fates(records: Records) -> Lines:
    if "fate" in records:
        fates = Counter(records["fate"][records.codes("model", "group", "animal")[1]].tolist())
        shown = (
            f"{fate.replace('_', ' ') or 'not recorded'} ({n})" for fate, n in fates.most_common()
        )
        yield "Fates", listed(shown).replace("tumor", "tumour")
