"""Labels as people leave them: named once for a block, or with no header."""

import re
from collections import Counter
from dataclasses import replace

from preclin.core.arrays import Array, positions
from preclin.readers.columns.table import RawTable
from preclin.readers.formats.cells import BLANK, DATE, NOT_AVAILABLE, NUMBER, WORD, is_time_label
from preclin.readers.formats.sheet import Cells, count_distinct, distinct, each, encode_runs
from preclin.readers.formats.words import name_key
from preclin.readers.layout.names import role_of
from preclin.readers.layout.sections import filled_down
from preclin.tumours.arms import is_named_control

_NUMBERED = re.compile(r"(.*?\S)[ _.#:-]*(?:\b(?:mouse|animal|rep|m)[ _#]*)?\(?\d+\)?", re.I)
_OUTCOMES = {"fate", "event", "censored"}  # which hold for their own row alone
WELL = re.compile(r"([A-Pa-p])0?(\d\d?)\b")


def as_names(column: Cells) -> Array:
    """The column's text, blank where it says that there is none, and with 101.0 as 101."""

    def name(text: str) -> str:
        if text.endswith((".0", ",0")) and text[:-2].isdecimal():
            return text[:-2]
        return "" if text in NOT_AVAILABLE else text

    return each(name, column.text)


def one_spelling(text: Array) -> Array:
    """Names that differ only in case or spaces, all in their commonest spelling."""
    usual: dict[str, str] = {}
    counts = Counter(text.tolist())
    for name, _ in counts.most_common():
        usual.setdefault(name_key(name), name)
    return text if len(usual) == len(counts) else each(lambda name: usual[name_key(name)], text)


def labels_by_place(table: RawTable) -> None:
    """Of a wide table's unheaded labels, those that repeat are arms, and the rest name subjects."""
    if not table.wide:
        return
    roles, keys = table.roles, table.keys
    arm, subject = role_of("Group", table.vocabulary), table.vocabulary.subject
    nameless = [c for c in table.others if not c.header and c.filled.any()]
    if not roles.keys() & {arm, subject}:
        nameless = nameless or table.others[:2]
    elif subject not in roles and _has_repeats(roles[arm], keys):
        nameless = nameless or [c for c in table.others if _are_tags(c, [roles[arm], *keys])][:1]
    for column in nameless:
        filled = filled_down(column)
        if (
            table.is_open(arm)
            and _has_repeats(filled, keys)
            and _are_arms(filled, subject in roles)
        ):
            roles[arm] = filled
        elif table.is_open(subject) and (filled.kind != BLANK).mean() > 0.7:
            roles[subject] = replace(filled, header="")
        else:
            continue
        table.others.remove(column)
    if subject not in roles:  # a row for each arm holds its means
        table.derived = "model" not in roles and arm in roles and not _has_repeats(roles[arm], keys)


def arms_in_unheaded_names(table: RawTable) -> None:
    """Names such as 'Drug 1' give their arm. A bare 'Vehicle' among them shows a table of means."""
    arm, subjects = role_of("Group", table.vocabulary), table.roles.get(table.vocabulary.subject)
    if not (table.wide and subjects and table.is_open(arm)) or subjects.header:
        return
    if table.vocabulary.subject == "well" and all(map(WELL.match, subjects.text)):
        return
    if stems := _stems(subjects):
        table.roles[arm] = stems
    else:
        table.derived = any(
            is_named_control(t) for t in distinct(subjects.text) if not t[-1].isdigit()
        )


def _are_tags(column: Cells, within: list[Cells]) -> bool:
    measured = any("." in text for text in column.text[column.kind == NUMBER])
    unique = count_distinct(column.text, *(filled_down(c).text for c in within))
    return not measured and unique == len(column.text)


def arms_by_their_control(table: RawTable) -> None:
    """Under any header, a column of a few names with a control among them holds the arms.

    So do animals' names such as 'Vehicle-1'.
    """
    if "group" not in table.vocabulary or not table.is_open("group"):
        return
    for column in table.others:
        values = distinct(column.text[column.kind == WORD])
        few = 1 < len(values) <= len(column.text) / 2
        if column.header and few and any(map(is_named_control, values)):
            table.assign("group", column)
            return
    stems = _stems(filled_down(table.roles["animal"])) if "animal" in table.roles else None
    if stems and any(map(is_named_control, distinct(stems.text))):
        table.roles["group"] = stems


def _are_arms(column: Cells, has_subject: bool) -> bool:
    """An arm's rows lie together; the numbers of its animals start again in the next arm."""
    runs = 1 + (column.text[1:] != column.text[:-1]).sum()
    return bool(runs == len(distinct(column.text)) or (column.kind == WORD).all() or has_subject)


def _has_repeats(column: Cells, keys: list[Cells]) -> bool:
    return count_distinct(filled_down(column).text, *(key.text for key in keys)) < len(column.text)


def _stems(column: Cells) -> Cells | None:
    """The arms of labels such as 'Vehicle 1', 'Vehicle 2', 'Drug 1' and 'Drug 2'."""
    labels = distinct(column.text)
    bare = {text.rpartition(".")[0] for text in labels} & set(labels)  # pandas: A, A.1, A.2
    stems = {
        text: parts[1].rstrip(" _.-#:") if parts and text not in bare else text
        for text, parts in zip(labels, map(_NUMBERED.fullmatch, labels), strict=True)
    }
    sizes = Counter(stems.values())
    if (column.kind == NUMBER).any() or len(sizes) < 2 or min(sizes.values()) < 2:
        return None
    return column.holding(each(lambda text: stems.get(text, ""), column.text))


def complete_labels(table: RawTable) -> None:
    """Fill labels down, and number the subjects of each arm 1, 2, 3 where the file names none."""
    roles, vocabulary = table.roles, table.vocabulary
    texts = {role.name for role in vocabulary.roles if role.kind == "text"} - _OUTCOMES
    for role in roles.keys() & {*texts, vocabulary.time, "date", "start_date"}:
        roles[role] = filled_down(roles[role])
    if table.wide and vocabulary.subject not in roles:
        within = [table.title, *table.keys, *(roles[role] for role in roles.keys() & texts)]
        codes = encode_runs(*(column.text for column in within))[0]
        roles[vocabulary.subject] = table.title.holding(each(str, positions(codes) + 1), "")


def titles_as_days(table: RawTable) -> None:
    """A block or a sheet for each visit."""
    for title in (table.title, table.title.all(table.sheet.title, "")):
        if table.vocabulary.time is None or table.timed:
            return
        if (title.kind == DATE).all():
            table.roles["date"] = title
        elif all(map(is_time_label, set(title.text))):
            table.roles[table.vocabulary.time] = title
