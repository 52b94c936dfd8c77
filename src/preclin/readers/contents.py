"""Which kind of table the files hold, which of their tables to read, and which to pass over."""

import math
from collections.abc import Callable, Mapping, Sequence

from preclin.core.dataset import Outline
from preclin.core.errors import InputError, refuse
from preclin.core.mentions import mention
from preclin.core.vocabulary import ReadOptions, Vocabulary
from preclin.presentation.wording import listed
from preclin.readers.accounts import account_for_tables, set_copies_aside, starts_alike
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.labels import WELL, are_wells
from preclin.readers.columns.table import NONE, VIRTUAL, RawTable, ReadRequest
from preclin.readers.formats.cells import NUMBER
from preclin.readers.formats.sheet import Sheet, distinct
from preclin.readers.formats.words import key
from preclin.readers.layout import names
from preclin.readers.layout.names import DESIGN, LOOSE, MEASURES, role_of
from preclin.readers.layout.titles import measure_of
from preclin.readers.rules import find_tables
from preclin.readers.tumours.measurements import as_a_single_visit

GLANCE = 1_000_000  # cells, beyond which a refusal does not wait for other readings of the file


def best_draft(
    sheets: Sequence[Sheet], vocabularies: Sequence[Vocabulary], options: ReadOptions
) -> Draft:
    """The sheets as the vocabulary that fits best. Of two that fit alike, the earlier."""
    by_file_name = len({sheet.file for sheet in sheets}) > 1 or bool(options.value)
    best = _sorted(sheets, ReadRequest(vocabularies[0], options, by_file_name))
    for vocabulary in vocabularies[1:]:
        if _could_fit_better(vocabulary, best):
            draft = _sorted(sheets, ReadRequest(vocabulary, options, by_file_name))
            best = draft if _is_better(draft, best) else best
    return best


def analysis_that_fits(
    draft: Draft, kinds: Callable[[], Mapping[str, tuple[Vocabulary, ...]]]
) -> str:
    """For sheets that lack a column, the analysis whose columns they have; or ""."""
    if _fit(draft)[0] or any(sheet.text.size > GLANCE for sheet in draft.sheets):
        return ""
    options = ReadOptions(sheet=draft.options.sheet)
    owner = {v: name for name, own in reversed(list(kinds().items())) for v in reversed(own)}
    vocabularies = [v for own in kinds().values() for v in own if v != draft.vocabulary]
    if not vocabularies:
        return ""
    best = best_draft(draft.sheets, vocabularies, options)
    fits, score = _fit(best)
    # Any grid of numbers fits some vocabulary, so its names must say more than they did.
    if not fits or score <= _fit(draft)[1] or owner[best.vocabulary] == owner.get(draft.vocabulary):
        return ""
    models = best.main is not None and "model" in best.main.roles and "trial" in kinds()
    return "trial" if owner[best.vocabulary] == "growth" and models else owner[best.vocabulary]


def _is_better(draft: Draft, best: Draft) -> bool:
    """A grid of bare numbers fits any vocabulary, so it needs a name to speak for a later one."""
    ours, theirs = _fit(draft), _fit(best)
    grids = all(s.main and s.main.wide for s in (draft, best))
    return ours > theirs and not (grids and ours[1] < theirs[1] + 1)


def _could_fit_better(vocabulary: Vocabulary, best: Draft) -> bool:
    """A glance at the headers, which saves going through a large file once for each vocabulary."""
    fits, score = _fit(best)
    if not fits or best.main is None:
        return True
    if vocabulary.value == best.vocabulary.value:
        return False
    texts = {text for t in best.tables for text in t.sheet.text.ravel()[t.shape.block.head].ravel()}
    named = {role_of(text, vocabulary) for text in texts} - {""}
    return len(named) + len(best.options.column) + 2 * _are_wells(best.main, vocabulary) > score


def _sorted(sheets: Sequence[Sheet], request: ReadRequest) -> Draft:
    subject, value = request.vocabulary.subject, request.vocabulary.value
    tables = [table for sheet in sheets for table in find_tables(sheet, request)]
    if not any(table.timed for table in tables):
        for table in tables:
            as_a_single_visit(table)
    set_copies_aside(tables)
    timed = [t for t in tables if not t.aside and (t.timed or request.vocabulary.time is None)]
    measured = [t for t in timed if t.roles.keys() & {value, "length", "width", "diameter"}]
    measured = [t for t in measured if t.holds(value, *MEASURES)]
    named = [t for t in measured if subject in t.roles]
    relative = [table for table in named if starts_alike(table)]
    for table in relative if any(t not in relative and not t.derived for t in named) else ():
        table.derived = True
    for table in named:  # the user's word holds for a sheet that has nothing better
        if request.holds(table.sheet) and all(t.derived for t in named if t.sheet is table.sheet):
            table.derived = False
    plain = [t for t in named if not t.derived]
    headed = [t for t in named if t.roles[subject].header]
    readings = plain or headed or [t for t in measured if not t.derived]
    rest = [
        t for t in tables if t not in measured and not (t.derived or t.aside) and subject in t.roles
    ]
    weights = [t for t in rest if t in timed and t.holds("body_weight")]
    facts = [t for t in rest if t not in weights and _holds_facts(t)]
    if request.by_weight and not readings:
        readings, weights = weights, []
    return Draft(request, sheets, tables, readings, weights, facts)


def _holds_facts(table: RawTable) -> bool:
    return "fate" in table.roles or not (table.wide or table.timed or len(table.headers) < 2)


def _missing(draft: Draft) -> list[str]:
    found = set(draft.main.roles if draft.main else ())
    if "date" in found:
        found.add("day")
    sizes = {role for table in draft.readings for role in table.roles}
    weighed = draft.request.by_weight and draft.readings
    if {"length", "width"} <= sizes or "diameter" in sizes or weighed:
        found.add("volume")
    found |= {role for table in draft.facts for role in table.roles} - {"animal", "day"}
    return [r.name for r in draft.vocabulary.roles if r.required and r.name not in found]


def _fit(draft: Draft) -> tuple[bool, float]:
    vocabulary, main = draft.vocabulary, draft.main
    if main is None:
        return False, 0
    if draft.readings and draft.request.by_weight:
        return True, math.inf
    known = {role.name for role in names.all_roles(vocabulary)}
    matches = [names.match(c.header, vocabulary) for c in main.roles.values() if c.header]
    score = sum(0.5 if match[1] == LOOSE else 1 for match in matches if match[0])
    score += len(main.named) - 10 * len(draft.request.given.keys() - known)
    score += 2 * _are_wells(main, vocabulary) - main.once
    # A file that names next to nothing is told what the first vocabulary needs.
    return bool(draft.readings) and not _missing(draft), max(score - len(_missing(draft)), 0)


def _are_wells(table: RawTable, vocabulary: Vocabulary) -> bool:
    """Whether a wide table is a plate's. Mice may also be called A1, so a title must say so too."""
    if not table.wide or vocabulary.subject != "well":
        return False
    subjects = table.roles.get("well") or table.roles["animal"]
    titled = any(measure_of(t, vocabulary) == vocabulary.value for t in table.shape.block.titles)
    plate = titled and all(map(WELL.match, distinct(subjects.text)))
    imaged = any(key(column.header) == "elapsed" for column in table.shape.times)
    return table.request.options.plate_map is not None or plate or (imaged and are_wells(table))


def check_draft(draft: Draft) -> None:
    """Refuse a draft that lacks a column, or that could be read in two ways."""
    if draft.request.by_weight and not any("body_weight" in table.roles for table in draft.used):
        raise InputError(
            f"{draft.sheets[0].file} has no body weights to analyse. Name their column body_weight "
            f"or their sheet 'Body weight', or give {mention('column', 'body_weight=HEADER')}."
        )
    _check_given(draft)
    vocabulary, main = draft.vocabulary, draft.main
    if main is None:
        raise InputError(
            f"{draft.sheets[0].file} has no readings. It needs a header, and below it each "
            f"{vocabulary.subject}'s own readings: means alone will not do."
        )
    if _missing(draft) or not draft.readings:
        refuse([text for table in draft.weights for text in table.questions])
        raise InputError(_lacking(draft, main))
    refuse(
        [
            *dict.fromkeys(text for t in draft.used for text in t.questions),
            *account_for_tables(draft),
        ]
    )


def _check_given(draft: Draft) -> None:
    known = [role.name for role in names.all_roles(draft.vocabulary)]
    headers = listed(map(repr, outline(draft).headers), 30) or "it has none"
    for role, header in draft.request.given.items():
        if role not in known:
            raise InputError(
                f"{mention('column')}: there is no role {role!r}. The roles: {listed(known, 30)}."
            )
        parts = {key(part) for part in header.split("+")} - {*map(key, known), *VIRTUAL}
        columns = {key(t.name_of(c)) for t in draft.used for c in t.shape.labels}
        made = parts <= columns and key(header) != role
        met = any(role in table.named for table in draft.tables) or (made and role in DESIGN)
        if not (met or header == NONE or (role == draft.vocabulary.value and draft.readings)):
            raise InputError(
                f"{draft.sheets[0].file} has no column named {header!r}. "
                f"Check {mention('value')} and {mention('column')} against its headers: {headers}."
            )


def _lacking(draft: Draft, main: RawTable) -> str:
    corner, value = main.shape.block.head[-1, 0], draft.vocabulary.value
    place = main.sheet.cite(f"row {corner // main.sheet.text.shape[1] + 1}", corner)
    as_volumes = main.may_hold("volumes")
    if main.aside:
        answer = mention("time_unit", "days") if "is a dose" in main.aside else as_volumes
        return (
            f"{main.place()}: the table is passed over ({main.aside}). To read it, give {answer}."
        )
    if main.derived:
        return (
            f"{place}: this table seems to hold means or ratios, with no column that names the "
            f"{draft.vocabulary.subject}s. The analysis needs each one's own readings."
        )
    if not _missing(draft):
        return f"{place}: there are no {value} readings below this header. Add them."
    role = _missing(draft)[0]
    numeric = next(own.kind != "text" for own in draft.vocabulary.roles if own.name == role)
    spare = [c for c in main.others if not main.wide and (NUMBER in c.kind or not numeric)]
    answers = [
        mention("column", f"{role}={column.header or column.letter}") for column in spare[:6]
    ]
    text = (
        f"{place}: found no column for {listed(_missing(draft))} among "
        f"{listed(map(repr, main.headers), 15) or 'the headers'}. Name it {role!r}, or point to it "
        f"with {' or '.join(answers) or mention('column')}."
    )
    if value in _missing(draft) and draft.weights:
        text += f" Add the volumes' file, or analyse the weights with {mention('value', 'body_weight')}."
        text += f" If these are the volumes, give {as_volumes}."
    return text


def outline(draft: Draft) -> Outline:
    main, vocabulary = draft.main, draft.vocabulary
    if main is None:
        return Outline()
    roles = [
        r.name for r in names.all_roles(vocabulary) if r.name not in ("comment", "use", "omit")
    ]
    if main.wide:
        of_layout = ("day", vocabulary.value, "body_weight")
        roles = [role for role in roles if role in vocabulary and role not in of_layout]
    chosen = {
        r: main.roles[r].header or main.roles[r].letter if r in main.roles else NONE for r in roles
    }
    chosen = {role: header for role, header in chosen.items() if header}
    headers = [header for table in (main, *draft.used) for header in table.headers]
    headers += [header for header in chosen.values() if header != NONE]
    return Outline(tuple(dict.fromkeys(headers)), chosen, layout=main.shape.layout)
