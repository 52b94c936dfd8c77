"""One row for each tumour and day, with volumes from the calipers if need be."""

import math
from dataclasses import replace

import numpy as np

from preclin.core.arrays import Array
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.presentation.wording import count, listed
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.joining import SEVERAL, UNKNOWN, find_subjects
from preclin.readers.columns.records import (
    ANIMAL,
    BOUND,
    MOUSE,
    OTHER,
    PROBLEM,
    SAID,
    Records,
    concatenate,
    first_given,
    is_given,
    shared_within,
)
from preclin.readers.columns.table import RawTable
from preclin.readers.formats.sheet import count_distinct
from preclin.readers.formats.words import words
from preclin.readers.layout.names import MEASURES, REPEATS, SIZES

READINGS = ("volume", *MEASURES)
FORMULAS = {
    "half": ("length × width² / 2", lambda long, short, _: long * short**2 / 2),
    "ellipsoid": ("π/6 × length × width²", lambda long, short, _: math.pi / 6 * long * short**2),
    "height": ("π/6 × length × width × height", lambda a, b, height: math.pi / 6 * a * b * height),
    "sphere": ("π/6 × ((length + width) / 2)³", lambda a, b, _: math.pi / 6 * ((a + b) / 2) ** 3),
}


def join_weights_and_fates(draft: Draft) -> None:
    """A table of weights or fates gives more rows to the animals that have readings."""
    for table, part in draft.parts.items():
        weights = table in draft.weights
        if table in draft.readings or not (weights or "fate" in part):
            continue
        kept = {*ANIMAL, "day", "date", "fate", "fate_day", SAID, "comment", PROBLEM}
        part = part.only(kept | {"body_weight"} if weights else kept)
        if weights:
            undated = part.given("body_weight") & ~part.given("day") & (part[PROBLEM] == "")
            part.complain(undated, "day", "a weight has no day. Fill it in.")
        else:
            part.values.setdefault("fate_day", part.get("day"))
        rows = find_subjects(part, draft.records, "animal")
        _report_strangers(draft, table, part, rows)
        part = part.take(np.flatnonzero(rows >= 0)).only(part.values.keys() - set(ANIMAL[:-1]))
        for role in (role for role in ANIMAL if role in draft.records):
            part.values[role] = draft.records[role][rows[rows >= 0]]
        draft.records = concatenate([draft.records, part])


def _report_strangers(draft: Draft, table: RawTable, part: Records, rows: Array) -> None:
    """The animals of another table that the readings lack, or have several of."""
    first = part.codes(*ANIMAL)[1]
    draft.problems += [
        f"{part.place(row, 'animal')}: several animals have the tag {part['animal'][row]}. "
        "Add the group (or model) column to this table."
        for row in first[rows[first] == SEVERAL]
    ]
    unknown = first[rows[first] == UNKNOWN]
    if table in draft.attached:
        draft.problems += [
            f"{part.place(row, 'animal')}: there are no readings of an animal {part.who(row)}. "
            "Correct the name, or delete the row."
            for row in unknown
        ]
    elif unknown.size:
        what = "Weights" if table in draft.weights else "Fates"
        draft.warn(
            "unknown_animals",
            f"{what} were passed over for animals that have no readings: "
            f"{listed(map(part.who, unknown), 6)}, from {part.place(unknown[0], 'animal')}.",
        )


def average_repeats(draft: Draft) -> None:
    """A tumour that is measured several times at a visit has their mean."""
    records, asked = draft.records, draft.options.average_repeats
    named = [header for header in records.others if not REPEATS.isdisjoint(words(header))]
    size = next((role for role in READINGS if records.given(role).any()), "")
    if not (size and (asked or named or draft.readings[0].wide)):
        return
    visit = records.codes(*ANIMAL, "tumor", "day")[0]
    read = records[size] > 0
    times = np.bincount(visit, records.given(size))
    if times.max() < 2:
        return
    if not asked:
        apart = [records[OTHER + header][read] for header in named] or [records.cells["day"][read]]
        counted = any(count_distinct(visit[read], column) == read.sum() for column in apart)
        usual = np.mean(times[times > 0] > 1) > 0.7
        peers = records.codes(*ANIMAL[:-1], "day")[0]
        if not (counted and usual and _agree(records[size][read], visit[read], peers[read])):
            return
    for role in (role for role in READINGS if role in records):
        given = records.given(role)
        total, number = (np.bincount(visit, w) for w in (np.nan_to_num(records[role]), given))
        leading = given & (np.arange(len(visit)) == first_given(records[role], visit)[visit])
        records.values[role] = np.where(leading, (total / np.maximum(number, 1))[visit], np.nan)
    averaged = count(int((times > 1).sum()), "reading")
    text = f"Repeated measurements were averaged for {averaged}, up to {times.max():g} for each."
    draft.inform("repeats_averaged", text)


def _agree(size: Array, visit: Array, peers: Array) -> bool:
    """Whether the readings of a visit lie much closer together than those of different mice."""
    level = np.log(size)
    within, between = (
        np.sqrt(np.mean((level - (np.bincount(c, level) / np.bincount(c).clip(1))[c]) ** 2))
        for c in (visit, peers)
    )
    return bool(within < 0.04 or within < min(0.15, 0.55 * between))


def merge_visits(draft: Draft) -> None:
    draft.visits = draft.records
    draft.visits.values[MOUSE] = draft.visits.codes(*ANIMAL)[0]
    draft.records, conflicts = _merged(draft.visits)
    weights = conflicts.pop("body_weight", [])
    draft.problems += [text for texts in conflicts.values() for text in texts]
    if draft.request.by_weight:
        draft.problems += weights
    elif weights:  # a slip in a weight must not hold up the volumes
        draft.warn("two_weights", f"{weights[0]} Meanwhile the first is used.")


def combine(first: Array, second: Array) -> Array:
    """A code for each pair, in the order of the first and then of the second."""
    levels, rank = np.unique(second, return_inverse=True)
    return np.unique(first * len(levels) + rank, return_inverse=True)[1]


def neighbours(value: Array, curve: Array) -> tuple[Array, Array]:
    """The reading before and the reading after, or NaN."""
    same = curve[1:] == curve[:-1]
    before, after = np.where(same, value[:-1], np.nan), np.where(same, value[1:], np.nan)
    return np.r_[np.nan, before], np.r_[after, np.nan]


def _merged(records: Records) -> tuple[Records, dict[str, list[str]]]:
    """The readings by animal, tumour and day; and the readings that conflict."""
    records = records.where(records.given(*READINGS) & records.given("day"))
    curve = mouse = records[MOUSE]
    if "tumor" in records:
        # A weighing names no tumour, and goes beside the animal's first.
        records = replace(records, values=dict(records.values))
        own = records.given("volume", *SIZES, "tumor")
        first = records["tumor"][first_given(records["tumor"], mouse)][mouse]
        records.values["tumor"] = np.where(own, records["tumor"], first)
        curve = combine(mouse, records.codes("tumor")[0])
    reading, visit = combine(curve, records["day"]), combine(mouse, records["day"])
    first = first_given(records["day"], reading)
    values, cells, conflicts = {}, {}, {}
    for name, column in records.values.items():
        codes = visit if name == "body_weight" else reading
        unique = len(first) == len(reading) and codes is reading
        source = first if unique else first_given(column, codes)[codes[first]]
        if name in READINGS:
            conflicts[name] = _conflicts(records, name, codes)
        values[name] = column[source]
        if name in records.cells:
            cells[name] = records.cells[name][source]
    for name in values.keys() - {*READINGS, "day", "date", "tumor", "animal", PROBLEM, SAID, BOUND}:
        values[name] = shared_within(values[name], mouse[first])
    return replace(records, values=values, cells=cells), conflicts


def _conflicts(records: Records, role: str, codes: Array) -> list[str]:
    column = records[role]
    first = first_given(column, codes)[codes]
    rows = np.flatnonzero(is_given(column) & ~np.isclose(column, column[first], rtol=1e-9, atol=0))
    remedy = f"Correct or delete one, or leave the reading out with {mention('exclude')}."
    if len(rows) * 5 > len(column):
        remedy = "If these are two tumours or two animals, name the column that tells them apart: "
        remedy += f"{mention('column', 'tumor=HEADER')} or {mention('column', 'animal=HEADER')}. "
        remedy += f"If they are repeated readings, give {mention('average_repeats', True)}."
    return [
        f"{records.place(row, role)}: animal {records.who(row)} has two {role.replace('_', ' ')}s "
        f"on day {records['day'][row]:g}, {column[row]:g} here and {column[first[row]]:g} at "
        f"{records.place(first[row], role).removeprefix(_sheet(records, row, role))}. {remedy}"
        for row in rows.tolist()
    ]


def _sheet(records: Records, row: int, role: str) -> str:
    return records.place(row, role).rpartition("row ")[0]


def volumes_from_calipers(draft: Draft) -> None:
    """Work out the volumes if the file has none, or if a formula was asked for."""
    records, formula = draft.records, draft.options.volume_formula
    roles, unmeasured = draft.readings[0].roles, not records.given("volume").any()
    solid = unmeasured and {"length", "height"} <= roles.keys()
    if solid and np.array_equal(roles["height"].cell, roles["length"].cell):
        formula = formula or "height"  # all three sides are written in one cell
    needed = ["length", "width", "height"] if formula == "height" else ["length", "width"]
    if unmeasured and "diameter" in records and "width" not in records:
        draft.formula = "π/6 × diameter³"
        records.values["volume"] = math.pi / 6 * records["diameter"] ** 3
        records.cells["volume"] = records.cells["diameter"]
    elif not all(role in records for role in needed):
        if formula:
            raise InputError(
                f"{mention('volume_formula', formula)} needs columns of {listed(needed)}. Point to "
                f"them, as in {mention('column', 'length=HEADER')}, or leave the option out."
            )
    elif formula or unmeasured:
        length, width = records["length"], records["width"]
        draft.formula, volume = FORMULAS[formula or "half"]
        sides = np.maximum(length, width), np.minimum(length, width), records.get("height")
        with np.errstate(over="ignore"):
            records.values["volume"] = np.where((length == 0) | (width == 0), 0.0, volume(*sides))
        records.cells["volume"] = records.cells["length"]
        if not formula and records.given("height").any():
            other = mention("volume_formula", "height")
            draft.inform("height_unused", f"The heights are not used unless you give {other}.")
    if draft.request.by_weight:
        records.values.setdefault("volume", records["body_weight"])
    draft.stop_if(not records.given("volume").any())


def weights_as_value(draft: Draft) -> None:
    if not draft.request.by_weight:
        return
    records = draft.records.only(draft.records.values.keys() - {"tumor", *SIZES})
    records.values["volume"] = records["body_weight"]
    records.cells["volume"] = records.cells["body_weight"]
    records = draft.records = _merged(records)[0]
    draft.problems += [
        f"{records.place(row, 'volume')}: {records['volume'][row]:g} is negative. "
        "Correct it, or empty the cell."
        for row in np.flatnonzero(records["volume"] < 0).tolist()
    ]
