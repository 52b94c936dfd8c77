"""What is taken to the animal room. Each list is in order of cage and mouse, never of arm."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from preclin.analyses.allocate.prepare import Enrolment, natural
from preclin.core.arrays import Array
from preclin.core.result import Table
from preclin.presentation.curves import size_axis
from preclin.presentation.sections import of_columns

LEFT_OUT = "left out"


def _who(mice: Enrolment) -> dict[str, Array]:
    """The columns that tell one mouse from another, under their standard names."""
    known = {role: mice.strata[role] for role in ("experiment", "model") if role in mice.strata}
    return {**known, **({"cage": mice.cage} if any(mice.cage) else {}), "animal": mice.animal}


def _file(key: str, title: str, columns: Mapping[str, Array], rows: Any = slice(None)) -> Table:
    table = of_columns(key, title, {name: cells[rows].tolist() for name, cells in columns.items()})
    return replace(table, file="xlsx")


def room_lists(mice: Enrolment, group: Array, reason: Array) -> tuple[Table, Table]:
    """Every mouse of the file; and those that are left out."""
    model = mice.strata.get("model", np.full(len(group), ""))  # tags may begin again in each
    lines = [
        *zip(mice.cage, model, mice.animal, group, mice.volume, reason, mice.remark, strict=True)
    ]
    lines += [
        (m.cage, m.model, m.animal, "", np.nan, m.reason, m.remark) for m in mice.dataset.absent
    ]
    lines.sort(key=lambda line: natural(*line[:3]))
    headers = "Cage", "Model", "Mouse", "Arm", size_axis(mice.dataset).label, "Reason", "Remark"
    cells = {h: np.array(c, object) for h, c in zip(headers, zip(*lines, strict=True), strict=True)}
    out = cells["Arm"] == ""
    cells["Arm"][out] = LEFT_OUT
    shown = [name for name in headers if any(cells[name]) or name == "Reason"]
    everyone = _file("by_cage", "List by cage", {h: cells[h] for h in shown if h != "Reason"})
    left = _file("left_out", "Left out", {h: cells[h] for h in shown if h != "Arm"}, out)
    return everyone, replace(left, file="")


def files(mice: Enrolment, group: Array, code: Array, days: Sequence[float]) -> list[Table]:
    who, kept = _who(mice), group != ""
    sizes = {"volume": mice.volume, "body_weight": mice.weight}
    everything = {"animal": mice.animal, "group": group, **who, **sizes}
    allocation = _file("allocation", "Allocation", {**everything, **mice.strata}, kept)
    sheet = _measurements(mice, group, days)
    blinded = {name: cells for name, cells in sheet.items() if name != "group"}
    handed_on = [
        _file("measurements", "Measurement sheet", sheet),
        _file("blinded_list", "Blinded list", {**who, "code": code}, kept),
        _file("blinded_measurements", "Blinded measurement sheet", blinded),
        _file("key", "Key to the blinding", {**who, "code": code, "group": group}, kept),
    ]
    binding = replace(allocation, file="csv", binding=True)
    return [binding, *(replace(table, apart=True) for table in handed_on)]


def _measurements(mice: Enrolment, group: Array, days: Sequence[float]) -> dict[str, Array]:
    """A row for each tumour and visit. Day 0 holds the readings at enrolment."""
    dataset, kept = mice.dataset, group[mice.owner] != ""
    rows, owner, visits = mice.rows[kept], mice.owner[kept], np.unique([0, *days])
    labels = {name: cells[owner] for name, cells in {**_who(mice), "group": group}.items()}
    labels |= {"tumor": dataset["tumor"][rows]} if "tumor" in dataset else {}
    sizes = {"volume": dataset["volume"][rows]}
    if {"length", "width"} <= dataset.columns.keys():
        sides = np.sort([dataset["length"][rows], dataset["width"][rows]], axis=0)
        # Calipers are written down only where the usual formula will give the same volumes again.
        if np.allclose(np.nan_to_num(sides[1] * sides[0] ** 2 / 2), sizes["volume"], rtol=0.01):
            sizes = {side: np.nan_to_num(dataset[side][rows]) for side in ("length", "width")}
    if dataset.measure == "body weight":
        sizes = {"tumour volume": np.full(len(rows), np.nan)}
    elif dataset.measure != "tumour volume":
        sizes = {dataset.measure: dataset["volume"][rows]}
    later = np.full(len(rows) * (len(visits) - 1), np.nan)
    sheet = {name: np.tile(cells, len(visits)) for name, cells in labels.items()}
    sheet["day"] = np.repeat(visits, len(rows))
    for name, first in {**sizes, "body_weight": mice.weight[owner]}.items():
        header = f"{name} ({dataset.units[name]})" if name in dataset.units else name
        sheet[header] = np.r_[first, later]
    return sheet | {"fate": np.full(len(rows) * len(visits), "", object)}
