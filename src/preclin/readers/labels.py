"""Labels as people leave them: named once for a block, or with no header."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from preclin.core.arrays import Array, positions
from preclin.core.vocabulary import Vocabulary
from preclin.readers import names
from preclin.readers.cells import (
    BLANK,
    MISSING,
    NOT_AVAILABLE,
    NUMBER,
    WORD,
    count_kinds,
    distinct,
    each,
    encode_runs,
)
from preclin.readers.roles import Choice
from preclin.readers.sheet import Column
from preclin.tumours.arms import is_named_control

MOST_LINES = 4  # of an arm's name; a longer run is a name for each row
_NUMBERED = re.compile(r"(.*?\S)[ _.#:-]*(?:\b(?:mouse|animal|rep|m)[ _#]*)?\(?\d+\)?", re.I)
_REGIMEN = re.compile(
    r"\(|n ?=|[\d.,]+ ?(mg|mpk|[uµμ][gl]|gy)|(q\d*[dw]|bi[dw]|p\.?o|i\.?[pv])\b", re.I
)
WELL = re.compile(r"([A-Pa-p])0?(\d\d?)\b")


def filled_down(column: Column) -> Column:
    """A label that is written once for a block, on each of the block's rows.

    A column that repeats its labels row after row is left alone: there, a blank is an omission.
    """
    filled = column.kind != BLANK
    repeats = (filled[1:] & (column.text[1:] == column.text[:-1])).any()
    if filled.all() or repeats or filled.mean() > 0.7:
        return column
    return column[np.maximum.accumulate(np.where(filled, np.arange(len(filled)), 0))]


def on_one_line(column: Column, among: Array) -> Column:
    """An arm's name that runs on down its column, as with its dose beneath it, in its first cell."""
    filled = (column.kind != BLANK) & among
    below = np.r_[False, filled[1:] & filled[:-1]]
    repeats = (below[1:] & (column.text[1:] == column.text[:-1])).any()
    longest = np.diff(np.flatnonzero(np.r_[True, ~filled, True])).max() - 1
    if repeats or longest > MOST_LINES or filled.sum() > 0.8 * among.sum():
        return column
    heads = filled & ~below
    if (heads[:-1] & below[1:]).sum() * 2 <= heads.sum():  # most names keep to one line
        below &= each(lambda text: bool(_REGIMEN.match(text)), column.text, bool)
    text = column.text.copy()
    for row in np.flatnonzero(below)[::-1].tolist():
        text[row - 1], text[row] = f"{text[row - 1]} {text[row]}", ""
    return column.holding(text)


def as_names(column: Column) -> Array:
    """The column's text, blank where it says that there is none, and with 101.0 as 101."""

    def name(text: str) -> str:
        if text.endswith((".0", ",0")) and text[:-2].isdecimal():
            return text[:-2]
        return "" if text in NOT_AVAILABLE else text

    return each(name, column.text)


def name_key(text: str) -> str:
    """What two spellings of one name share. A spreadsheet may have dropped the 0 of 012."""
    key = text.casefold().replace(" ", "").rstrip(".")
    return (key.lstrip("0") or "0") if key.isdecimal() else key


def one_spelling(text: Array) -> Array:
    """Names that differ only in case or spaces, all in their commonest spelling."""
    usual: dict[str, str] = {}
    counts = Counter(text.tolist())
    for name, _ in counts.most_common():
        usual.setdefault(name_key(name), name)
    return text if len(usual) == len(counts) else each(lambda name: usual[name_key(name)], text)


def name_by_place(
    choice: Choice, vocabulary: Vocabulary, closed: set[str], keys: list[Column]
) -> bool:
    """Give the unheaded labels of a wide table their roles. False if its rows are arms' means.

    Labels that repeat are arms, and those that tell an arm's rows apart are its subjects.
    """
    arm = names.role_of("Group", vocabulary)
    roles, subject = choice.roles, vocabulary.subject
    nameless = [c for c in choice.others if not c.header and (c.kind > MISSING).any()]
    if not roles.keys() & {arm, subject}:
        nameless = nameless or choice.others[:2]
    elif subject not in roles and _has_repeats(roles[arm], keys):
        nameless = nameless or [c for c in choice.others if _are_tags(c, [roles[arm], *keys])][:1]
    for column in nameless:
        filled = filled_down(column)
        repeats = _has_repeats(filled, keys)
        taken = {"", *roles, *closed}
        if arm not in taken and repeats and _are_arms(filled, subject in roles):
            roles[arm] = filled
        elif subject not in taken and (filled.kind != BLANK).sum() > 0.7 * len(filled.kind):
            roles[subject] = replace(filled, header="")
        else:
            continue
        choice.others.remove(column)
    if subject not in roles:
        return "model" in roles or arm not in roles or _has_repeats(roles[arm], keys)
    if subject == "well" and all(map(WELL.match, roles[subject].text)):
        return True
    if arm and arm not in roles.keys() | closed and not roles[subject].header:
        if stems := _stems(roles[subject]):
            roles[arm] = stems
        elif any(is_named_control(t) for t in distinct(roles[subject].text) if not t[-1].isdigit()):
            return False
    return True


def _are_tags(column: Column, within: list[Column]) -> bool:
    measured = any("." in text for text in column.text[column.kind == NUMBER])
    unique = count_kinds(column.text, *(filled_down(c).text for c in within))
    return not measured and unique == len(column.text)


def find_arms(choice: Choice, vocabulary: Vocabulary, closed: set[str]) -> None:
    """Under any header, a column of a few names with a control among them holds the arms.

    So do animals' names such as 'Vehicle-1'.
    """
    if "group" not in vocabulary or "group" in choice.roles.keys() | closed:
        return
    for column in choice.others:
        values = distinct(column.text[column.kind == WORD])
        few = 1 < len(values) <= len(column.text) / 2
        if column.header and few and any(map(is_named_control, values)):
            choice.roles["group"] = column
            choice.others.remove(column)
            return
    animals = choice.roles.get("animal")
    stems = _stems(filled_down(animals)) if animals else None
    if stems and any(map(is_named_control, distinct(stems.text))):
        choice.roles["group"] = stems


def _are_arms(column: Column, has_subject: bool) -> bool:
    """An arm's rows lie together; the numbers of its animals start again in the next arm."""
    runs = 1 + (column.text[1:] != column.text[:-1]).sum()
    return bool(runs == len(distinct(column.text)) or (column.kind == WORD).all() or has_subject)


def _has_repeats(column: Column, keys: list[Column]) -> bool:
    return count_kinds(filled_down(column).text, *(key.text for key in keys)) < len(column.text)


def _stems(column: Column) -> Column | None:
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


def numbered(like: Column, within: list[Column]) -> Column:
    """Names 1, 2, 3 for the subjects of each arm, where the file gives none."""
    codes = encode_runs(*(c.text for c in within))[0] if within else np.zeros(len(like.text), int)
    return like.holding(each(str, positions(codes) + 1), "")
