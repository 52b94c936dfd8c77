"""Labels as people leave them: named once for a block, or with no header."""

import re
from collections import Counter
from dataclasses import replace

from preclin.core.arrays import Array, positions
from preclin.readers.columns.table import RawTable
from preclin.readers.formats.cells import (
    BLANK,
    DATE,
    NOT_AVAILABLE,
    NUMBER,
    WORD,
    as_text,
    is_time_label,
    kind_of,
    labelled_date,
    to_number,
)
from preclin.readers.formats.sheet import Cells, count_distinct, distinct, each, encode_runs
from preclin.readers.formats.words import is_dose, key, name_key
from preclin.readers.layout.names import DESIGN, is_measure, role_of
from preclin.readers.layout.sections import filled_down
from preclin.tumours.arms import is_named_control

_NUMBERED = re.compile(r"(.*?\S)[ _.#:-]*(?:\b(?:mouse|animal|rep|m)[ _#]*)?\(?\d+\)?", re.I)
_NUMBER_FIRST = re.compile(r"(?:mouse|m|#)? ?\d+[ _.:(-]+([^\W\d_]{2}.*?)\)?", re.I)
_OUTCOMES = {"fate", "event", "censored", "comment"}  # which hold for their own row alone
WELL = re.compile(r"([A-Pa-p])0?(\d\d?)\b")


def as_names(column: Cells, keep_na: bool) -> Array:
    """The column's text, blank where it says that there is none, and with 101.0 as 101."""

    def name(text: str) -> str:
        if text.endswith((".0", ",0")) and text[:-2].isdecimal():
            return text[:-2]
        if "E+" in text and kind_of(text) == NUMBER:  # a cell in scientific format
            return as_text(to_number(text))
        return "" if text in NOT_AVAILABLE and not (keep_na and text == "NA") else text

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
        enrols = table.vocabulary.enrols
        repeats = (enrols or table.is_open(arm)) and _has_repeats(filled, keys)
        if repeats and _are_arms(filled, subject in roles):
            if enrols:
                continue  # it names no mouse, and there are no arms yet
            roles[arm] = filled
        elif arm in roles and column is not nameless[-1] and _is_a_factor(filled, roles[arm], keys):
            continue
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
    if are_wells(table):
        return
    stems = stems_of(subjects)
    if stems and len(distinct(stems.text)) > 1:
        table.roles[arm] = stems
    elif not stems:
        table.derived = any(
            is_named_control(t) for t in distinct(subjects.text) if not t[-1].isdigit()
        )


def are_wells(table: RawTable) -> bool:
    """Mice may also be called A1, so the analysis or a live imager's 'Elapsed' must say so too."""
    subjects = table.roles.get(table.vocabulary.subject)
    imaged = any(key(column.header) == "elapsed" for column in table.shape.times)
    plate = imaged or table.vocabulary.subject == "well"
    return bool(plate and subjects and all(map(WELL.match, distinct(subjects.text))))


def _are_tags(column: Cells, within: list[Cells]) -> bool:
    measured = any("." in text for text in column.text[column.kind == NUMBER])
    unique = count_distinct(column.text, *(filled_down(c).text for c in within))
    return not measured and unique == len(column.text)


def _is_a_factor(column: Cells, arm: Cells, keys: list[Cells]) -> bool:
    return NUMBER not in column.kind and _has_repeats(column, [filled_down(arm), *keys])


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
    stems = stems_of(filled_down(table.roles["animal"])) if "animal" in table.roles else None
    if stems and len(arms := distinct(stems.text)) > 1 and any(map(is_named_control, arms)):
        table.roles["group"] = stems


def _are_arms(column: Cells, has_subject: bool) -> bool:
    """An arm's rows lie together; the numbers of its animals start again in the next arm."""
    runs = 1 + (column.text[1:] != column.text[:-1]).sum()
    return bool(runs == len(distinct(column.text)) or (column.kind == WORD).all() or has_subject)


def _has_repeats(column: Cells, keys: list[Cells]) -> bool:
    return count_distinct(filled_down(column).text, *(key.text for key in keys)) < len(column.text)


def stems_of(column: Cells) -> Cells | None:
    """The words of labels such as 'Drug 1' and 'Drug 2', or '101 Drug' and '102 Drug'."""
    labels = distinct(column.text)
    if NUMBER in column.kind or not labels:
        return None
    bare = {text.rpartition(".")[0] for text in labels} & set(labels)  # pandas: A, A.1, A.2
    for pattern in (_NUMBERED, _NUMBER_FIRST):
        stems = {
            text: parts[1].rstrip(" _.-#:") if parts and text not in bare else text
            for text, parts in zip(labels, map(pattern.fullmatch, labels), strict=True)
        }
        if min(Counter(stems.values()).values()) > 1:
            return column.translated(stems)
    return None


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
    """A block, a sheet or a file for each visit."""
    time, file = table.vocabulary.time, table.sheet.file.rpartition(".")[0]
    if time is None or table.timed or table.wide:
        return
    names = [table.sheet.title, *([file] if table.request.by_file_name else [])]
    for title in (table.title, *(table.title.all(name, "") for name in names)):
        dates = title.holding(each(lambda text: (labelled_date(text) or (text,))[0], title.text))
        if (dates.kind == DATE).all():
            table.roles["date"] = dates
        elif all(map(is_time_label, set(title.text))):
            table.roles[time] = title
        if table.timed:
            return


def subjects_by_their_curves(table: RawTable) -> None:
    """Under any header, a column that has one reading a day for each of its names holds the subjects.

    It also replaces an 'ID' that only numbers the rows.
    """
    roles, subject, time = table.roles, table.vocabulary.subject, table.vocabulary.time
    if table.wide or subject != "animal" or subject in table.named or (time and not table.timed):
        return
    rows, known = len(table.title.text), roles.get(subject)
    days = [roles[role].text for role in (time, "date") if role in roles][:1]
    if known:
        if not days or len(set(known.text.tolist())) < rows or count_distinct(*days) < 2:
            return
    elif not table.is_open(subject) or "model" in roles:
        return
    within = [filled_down(roles[r]).text for r in (*DESIGN, "cage", "tumor") if r in roles]
    visits = [*days, *(column.text for column in table.keys)]
    if count_distinct(table.title.text, *within, *visits) == rows:
        return  # a row for each arm and day holds means
    for column in table.others:
        names = filled_down(column)
        if not _may_name_subjects(names) or count_distinct(names.text, *within, *visits) < rows:
            continue
        if not days or count_distinct(names.text, *within) * 1.5 <= rows:
            table.assign(subject, column)
            table.others += [known] if known else []
            return


def _may_name_subjects(column: Cells) -> bool:
    texts = distinct(column.text)
    measured = NUMBER in column.kind and any(mark in text for text in texts for mark in ".,")
    amounts = measured or is_dose(column.header) or is_measure(column.header)
    return not (amounts or DATE in column.kind or BLANK in column.kind) and len(texts) > 2
