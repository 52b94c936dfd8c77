"""What a table's numbers really are: calipers, diameters, weights, or no readings at all."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from preclin.core.vocabulary import Vocabulary
from preclin.readers.columns.measures import has_bare_values, side_of
from preclin.readers.columns.records import ANIMAL
from preclin.readers.columns.table import RawTable
from preclin.readers.formats.cells import CALIPERS, NUMBER, WORD, to_number
from preclin.readers.formats.sheet import Cells, count_distinct, distinct, each
from preclin.readers.formats.words import bare_key, key, unit, words
from preclin.readers.layout.names import (
    ANY_VALUE,
    MEASURES,
    SIZES,
    is_tumour_weight,
    numbered_size,
    role_of,
)
from preclin.readers.layout.sections import filled_down
from preclin.readers.layout.titles import is_plain

_HELD = {"volume": "volumes", "body_weight": "weights"}
MOUSE_WEIGHTS = 12, 50  # grams
_OTHER_RECORDS = re.compile(
    r"\b(clinical|observations|scores?|scoring|bcs|food|intake|consumption|temperatures?|dosing|blood"
    r"|organs?|spleens?|necropsy|(dose|injection) (volumes?|log|calc\w*)|tumor (weights?|mass))\b"
)


def calipers_in_one_cell(table: RawTable) -> None:
    """Cells such as '8.1 x 6.4' as a length and a width, and '8.1 x 6.4 x 4' with a height."""
    cells = table.roles.get("volume")
    if cells is None or "length" in table.roles:
        return
    paired = list(filter(None, map(CALIPERS.fullmatch, distinct(cells.text[cells.kind == WORD]))))
    if not paired or not set(distinct(cells.text[cells.kind == NUMBER])) <= {"0"}:
        return
    del table.roles["volume"]
    header = cells.header if unit(cells.header) in ("", "mm", "cm") else ""
    for number, role in enumerate(SIZES[: 3 if any(found[3] for found in paired) else 2], start=1):
        sides = {found[0]: found[number] or "" for found in paired}
        table.roles[role] = cells.translated(sides, header)


def other_records(table: RawTable) -> None:
    """Study software gives observations, doses and the like the same layout as volumes."""
    values = table.roles.get("volume")
    if values is None or table.request.holds(table.sheet) or table.request.wanted:
        return
    if {"tumor", "tv"} & set(words(values.header)) or values.header == "volume":
        return
    titles = [t for t in table.shape.block.titles[-2:] if len(words(t)) < 5 and key(t).isalpha()]
    for name in (table.sheet.title, *(t for t in titles if ":" not in t or t.startswith("Task"))):
        said = " ".join(words(name))
        rest = _OTHER_RECORDS.sub("", said)
        if rest != said and not {"tumor", "tv", "study", "arm", "group"} & set(rest.split()):
            titled = table.request.measure(table.caption) == "volume" and table.caption != name
            if name == table.sheet.title or not titled:
                table.aside = f"another kind of record, {name!r}"
    coded = values.filled.any() and NUMBER not in values.kind
    if coded and has_bare_values(table) and not table.holds(*SIZES):
        table.aside = table.aside or "words or codes, and no readings"


def sizes_in_millimetres(table: RawTable) -> None:
    """A 'size' of a few mm is a diameter."""
    values = table.roles.get("volume")
    if values is None or table.request.wanted or table.roles.keys() & set(SIZES):
        return
    said = values.header or table.caption
    if unit(said) in ("mm", "cm") and not re.search("vol|tv|area|cub|[³²]", said, re.I):
        low, high = middle_range(values)
        if low > 0 and high < 30:
            table.roles["diameter"] = table.roles.pop("volume")


def as_a_single_visit(table: RawTable) -> None:
    """Where no table has times, one with a size or a weight for each tumour is of day 0."""
    roles, vocabulary = table.roles, table.vocabulary
    if not vocabulary.follows_tumours or vocabulary.needs_doses or "animal" not in roles:
        return
    tumours = [roles[role].text for role in (*ANIMAL, "tumor") if role in roles]
    # In a list for enrolment, a few names that stand twice are slips, which a later rule points to.
    needed = len(tumours[0]) * (0.8 if vocabulary.enrols else 1)
    if table.aside or count_distinct(table.title.text, *tumours) < needed:
        return
    weighed = [c for c in table.others if is_tumour_weight(c.header) and NUMBER in c.kind]
    if len(weighed) == 1 and table.is_open("volume") and not table.holds(*SIZES):
        table.assign("volume", weighed[0])
    if table.holds("volume", *SIZES) or (table.request.by_weight and table.holds("body_weight")):
        roles["day"] = table.title.all("0", "")
        table.once = True


def middle_range(values: Cells) -> tuple[float, float]:
    """Of the middle nine tenths of a sample of the positive numbers; (0, 0) if there are few."""
    texts = values.text[values.kind == NUMBER]
    sample = texts[:: len(texts) // 500 + 1]
    numbers = each(lambda text: to_number(text.replace(",", ".")), sample, float)
    numbers = numbers[numbers > 0]
    return tuple(np.quantile(numbers, (0.05, 0.95))) if len(numbers) >= 6 else (0, 0)


def weights_are_not_tumours(table: RawTable) -> None:
    """Numbers near 20 that hardly change are body weights, and those that grow severalfold are not."""
    roles, held = table.roles, table.request.holds(table.sheet)
    found = [role for role in ("volume", "body_weight") if table.holds(role)]
    if table.aside or table.derived or not table.timed:
        return
    if len(found) != 1 or found[0] in table.named:
        return
    role, other = found[0], "volume" if found[0] == "body_weight" else "body_weight"
    bare = bare_key(roles[role].header) in ANY_VALUE
    header = "" if bare else roles[role].header
    if held:
        if held == _HELD[other] and not table.wide and not bare:
            roles[other] = roles.pop(role)
        return
    caption, (low, high) = table.caption, middle_range(roles[role])
    named = header or is_plain(caption, table.vocabulary)
    if role == "volume":
        misfit = MOUSE_WEIGHTS[0] < low < high < min(MOUSE_WEIGHTS[1], 1.6 * low)
        # On one day, nothing shows that small tumours will not grow.
        days = (distinct(roles[time].text) for time in ("day", "date") if time in roles)
        misfit &= not named or table.wide or any(len(own) > 1 for own in days)
    else:
        heaviest = max((3 if named else 1.7) * low, 2 * MOUSE_WEIGHTS[1])
        misfit = high > heaviest and not table.holds(*SIZES)
    if not misfit or table.request.wanted:
        return
    what = "body weights" if role == "volume" else "tumour volumes"
    if named:
        answers = table.may_hold(_HELD[other], _HELD[role])
        text = f"the numbers under {header or caption!r} run from {low:g} to {high:g}, like {what}."
        table.ask(roles[role], f"{text} Say what they are, with {answers}.")
    else:
        roles[other] = roles.pop(role)
        table.warnings.append(
            f"{table.shape.block.name}: by their sizes, these are read as {what}."
        )


def left_and_right_columns(table: RawTable) -> None:
    """A long table with columns for the left and the right tumour, as rows for each in turn."""
    flanks: dict[str, dict[str, Cells]] = {"left": {}, "right": {}}
    for column in table.shape.labels:
        role = role_of(column.header, table.vocabulary)
        if role in ("volume", *MEASURES) and side_of(column.header):
            flanks[side_of(column.header)][role] = column
    _stack(table, flanks, "flank")


def numbered_columns(table: RawTable) -> None:
    """'Length 1' and 'Length 2' as rows, which later rules take as repeats or ask about."""
    repeats: dict[str, dict[str, Cells]] = {}
    for column in table.shape.labels:
        role, number = numbered_size(column.header, table.vocabulary)
        if role:
            repeats.setdefault(number, {})[role] = column
    numbered = [column for own in repeats.values() for column in own.values()]
    headers = {role_of(c.header, table.vocabulary) for c in table.shape.labels if c not in numbered}
    if "volume" not in headers and not table.request.given.keys() & {"length", "width"}:
        _stack(table, repeats, "repeat")


def _stack(table: RawTable, sets: Mapping[str, Mapping[str, Cells]], header: str) -> None:
    """Sets of columns for the same roles, as one set with a column that says which each row is."""
    first, *rest = [*sets.values()] or [{}]
    if table.wide or table.request.wanted or not (first and rest):
        return
    if any(own.keys() != first.keys() for own in rest):
        return
    shared = [c for c in table.shape.labels if not any(c in own.values() for own in sets.values())]
    shared = [filled_down(c) if _is_label(c, table.vocabulary) else c for c in shared]
    stacked = [_interleaved([column] * len(sets)) for column in shared]
    for role in first:
        column = _interleaved([own[role] for own in sets.values()])
        named = role_of(column.header, table.vocabulary) == role
        stacked.append(
            column if named else replace(column, header=f"{role} {unit(column.header)}".strip())
        )
    names = np.tile(np.array(list(sets), dtype=object), len(stacked[0].text) // len(sets))
    which = replace(stacked[-1].holding(names, header), letter="")
    table.shape = replace(table.shape, labels=[*stacked, which])


def _is_label(column: Cells, vocabulary: Vocabulary) -> bool:
    return role_of(column.header, vocabulary) in ("model", "group", "animal", "day", "date")


def _interleaved(columns: Sequence[Cells]) -> Cells:
    text, cell, kind = (
        np.stack([getattr(column, part) for column in columns], axis=1).ravel()
        for part in ("text", "cell", "kind")
    )
    return replace(columns[0], text=text, cell=cell, kind=kind)


def h_beside_l_and_w(table: RawTable) -> None:
    """There H is a height, and not hours."""
    heights = [column for column in table.others if bare_key(column.header) == "h"]
    if heights and {"length", "width"} <= table.roles.keys() and table.is_open("height"):
        table.assign("height", heights[0])
