"""Why each table that is not used is passed over, and questions about those that may be readings."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from preclin.core.arrays import Array
from preclin.presentation.wording import listed
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.factors import suited_role
from preclin.readers.columns.sources import LINE, NAMELESS
from preclin.readers.columns.table import MEANS, RawTable
from preclin.readers.formats.cells import NUMBER, to_number
from preclin.readers.formats.sheet import Cells, count_distinct, distinct, each
from preclin.readers.formats.words import name_key, words
from preclin.readers.layout.names import DESIGN, SIZES, is_derived
from preclin.readers.layout.titles import DERIVED, SKIP, is_plain
from preclin.readers.tumours.measurements import middle_range
from preclin.tumours.arms import is_named_control

NOT_UNDERSTOOD = "not understood"
FEW_NUMBERS = 5
ENOUGH_TO_MATCH = 10  # different numbers, which two tables do not share by chance
_OF_ANY_LABEL = frozenset({"mouse", "animal", "group"})
_OF_SUMMARIES = re.compile(
    r"summar|graph|plot|chart|stat|pivot|analys|mean|calc|random|design|plan", re.I
)


def set_copies_aside(tables: Sequence[RawTable]) -> None:
    """A table whose every number is in another is a backup, or the same laid out for a graph."""
    measured = [t for t in tables if t.vocabulary.value in t.roles and not (t.aside or t.derived)]
    if len(measured) < 2:
        return
    values = {table: table.roles[table.vocabulary.value] for table in measured}
    numbers = {t: Counter(c.text[c.kind == NUMBER].tolist()) for t, c in values.items()}
    # Of two alike, the one that says more of its subjects stays.
    measured.sort(
        key=lambda t: (-numbers[t].total(), -sum(bool(c.header) for c in t.roles.values()))
    )
    for place, table in enumerate(measured):
        if len(numbers[table]) < ENOUGH_TO_MATCH or _names_something(table):
            continue
        for other in measured[:place]:
            if not other.aside and numbers[table].keys() <= numbers[other].keys():
                table.aside = f"a copy of {other.shape.block.name}"
                break


def _names_something(table: RawTable) -> bool:
    """Equal numbers under the name of an arm, a model or an experiment are not ours to drop."""
    names = [name for name in (table.sheet.title, table.titles[-1]) if name]
    return bool(table.request.holds(table.sheet)) or any(
        is_named_control(name) or LINE.fullmatch(name) or suited_role("", [name], table.vocabulary)
        for name in names
        if not NAMELESS.fullmatch(name)
    )


def starts_alike(table: RawTable) -> bool:
    """Whether every subject starts at 1, 100 or 0, as ratios and changes from baseline do."""
    grid = table.shape.grid
    if grid is None or len(grid) < 3 or grid.shape[1] < 2:
        return False
    sizes = each(to_number, table.shape.block.text(grid), float)
    alike = table.holds(table.vocabulary.value) and (sizes[:, 0] == sizes[0, 0]).all()
    return bool(alike and (sizes[0, 0] in (1, 100) or (sizes[0, 0] == 0 and (sizes < 0).any())))


def account_for_tables(draft: Draft) -> list[str]:
    """Note the reasons, and give the questions."""
    rest = [table for table in draft.tables if table not in draft.used]
    draft.passed_over = {table: _reason(table) for table in rest}
    questions = []
    for table in (*rest, *draft.facts):
        if draft.request.holds(table.sheet) or not _may_be_readings(table, draft):
            continue
        beside = any(table.sheet is other.sheet for other in draft.readings)
        answer = table.may_hold("volumes" if beside else "nothing")
        questions.append(
            f"{table.shape.block.name}: these numbers may be the readings of other "
            f"{draft.vocabulary.subject}s, but their headers were not understood. Head them like "
            f"the other readings, or give {answer} to go on without them."
        )
    return [*questions, *_weights_of_other_mice(draft), *_sheets_that_may_be_arms(draft)]


def _weights_of_other_mice(draft: Draft) -> Iterator[str]:
    """Numbers that only seemed to be weights, of mice that have no volumes, may be their volumes."""
    for table in draft.weights:
        said = table.roles["body_weight"].header or is_plain(table.caption, draft.vocabulary)
        known = draft.request.holds(table.sheet) or _is_known(table.roles["animal"], draft)
        if not (said or known):
            yield (
                f"{table.shape.block.name}: these look like body weights, but their animals have no "
                f"volumes. Say what they are, with {table.may_hold('volumes', 'weights')}."
            )


def _sheets_that_may_be_arms(draft: Draft) -> Iterator[str]:
    """'Daily dosing' and 'SD' may name arms. Their animals are new, or grow like the others."""
    value, subject = draft.vocabulary.value, draft.vocabulary.subject
    used = {table.sheet for table in draft.used}
    for table in draft.passed_over:
        tags = table.roles.get(subject)
        named = table.derived or table.aside.startswith("another kind")
        if not (named and tags and table.timed and table.holds(value)) or table.sheet in used:
            continue
        if draft.request.holds(table.sheet) or len(distinct(tags.text)) <= _arms(draft):
            continue
        (low, high), (usual, _) = (
            middle_range(t.roles.get(value, t.title)) for t in (table, draft.readings[0])
        )
        armless = draft.vocabulary.arm not in {*table.roles, *draft.readings[0].roles}
        grows = armless and high > 2 * low and not starts_alike(table)
        if usual / 3 < low < usual * 3 and (grows or not _is_known(tags, draft)):
            yield (
                f"{table.shape.block.name}: by its name this is {draft.passed_over[table]}, but its "
                f"numbers are like the readings. Give {table.may_hold('volumes', 'nothing')}."
            )


def _numbers(table: RawTable) -> Array:
    return table.shape.block.kind(table.shape.block.body) == NUMBER


def _reason(table: RawTable) -> str:
    if table.aside:
        return table.aside
    headers = [column.header for column in table.others]
    if table.derived or any(map(is_derived, headers)) or _is_a_row_for_each_arm(table):
        return MEANS
    if _numbers(table).sum() <= FEW_NUMBERS:
        return "no readings"
    if table.vocabulary.subject in table.roles and table.timed:
        return f"another kind of record, {listed(map(repr, headers or [table.caption]), 3)}"
    return NOT_UNDERSTOOD


def _is_a_row_for_each_arm(table: RawTable) -> bool:
    roles = table.roles
    if table.vocabulary.arm not in roles or table.vocabulary.subject in roles:
        return False
    parts = [roles[role].text for role in (*DESIGN, "day", "date") if role in roles]
    return count_distinct(*parts) == len(table.title.text)


def _may_be_readings(table: RawTable, draft: Draft) -> bool:
    titled = table.request.measure(table.caption) in (DERIVED, SKIP)
    if table.aside or titled or "fate" in table.roles or _numbers(table).sum() <= FEW_NUMBERS:
        return False
    if _OF_SUMMARIES.search(" ".join([table.sheet.title, table.titles[-1]])):
        return False
    subjects = table.roles.get(draft.vocabulary.subject)
    if table.derived and _series(table) <= _arms(draft):
        return False
    if subjects is None:
        if "body_weight" in table.roles:  # doses by weight, say
            return False
        unnamed = table.timed and table.holds(draft.vocabulary.value, *SIZES)
        return draft.passed_over.get(table) == NOT_UNDERSTOOD and (unnamed or _are_curves(table))
    spare = [c for c in table.others if NUMBER in c.kind and not is_derived(c.header)]
    series = table.wide or len(spare) >= (1 if table.timed else 3)
    arms = [table.roles[role] for role in DESIGN if role in table.roles and table.derived]
    return series and not any(_is_known(column, draft) for column in (subjects, *arms))


def _series(table: RawTable) -> int:
    return len(table.title.text) if table.shape.grid is None else len(table.shape.grid)


def _arms(draft: Draft) -> int:
    """As far as is known before titles and names are looked at."""
    arms = (table.roles.get(draft.vocabulary.arm) for table in draft.readings)
    return sum(len(distinct(arm.text)) if arm else 1 for arm in arms)


def _is_known(labels: Cells, draft: Draft) -> bool:
    """Whether any of the labels is the name of a subject or an arm that was read, or part of one."""
    roles, known = (draft.vocabulary.subject, *DESIGN), set[str]()
    for table in draft.readings:
        columns = (table.title, *(table.roles[role] for role in roles if role in table.roles))
        known.update([table.sheet.title], *(distinct(column.text) for column in columns))
    keys, parts = set(map(name_key, known)), {word for text in known for word in words(text)}
    texts = distinct(labels.text)
    telling = {w for text in texts for w in words(text) if len(w) > 2} - _OF_ANY_LABEL
    return not keys.isdisjoint(map(name_key, texts)) or not parts.isdisjoint(telling)


def _are_curves(table: RawTable) -> bool:
    """Whether a block's numbers mostly rise, along its rows or down its columns."""
    block, numbers = table.shape.block, _numbers(table)
    cells = block.body[numbers.sum(axis=1) > 2][:, numbers.sum(axis=0) > 2]
    if min(cells.shape) < 3:
        return False
    values = each(to_number, block.text(cells[:200]), float)
    steps = [np.diff(values, axis=axis) for axis in (0, 1)]
    return any((step > 0).sum() > 3 * (step <= 0).sum() for step in steps)
