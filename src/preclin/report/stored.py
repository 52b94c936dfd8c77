"""`result.json`: a result as strict JSON, and back."""

import dataclasses
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from preclin.core.chart import Axis, Chart, Mark, Panel
from preclin.core.errors import InputError
from preclin.core.result import Estimate, Finding, Note, Result, Section, Table

FORMAT = 1
MOST_ROWS = 10_000  # of a table that has a file of its own, in the workbook and the JSON too


def held_tables(result: Result) -> list[Table]:
    return [table for table in result.tables if not table.file or len(table.rows) <= MOST_ROWS]


def estimates_table(result: Result) -> Table:
    rows = [list(vars(estimate).values()) for estimate in result.estimates]
    columns = [field.name for field in dataclasses.fields(Estimate)]
    return Table("estimates", "Estimates", columns, rows, formats={"p": "p", "p_adjusted": "p"})


def plain(value: Any) -> Any:
    """In JSON's types. A number that is not finite becomes None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value]


def to_json(result: Result) -> str:
    sections = [{**vars(s), "items": [item.key for item in s.items]} for s in result.sections]
    stored = {"format": FORMAT, **vars(result), "sections": sections}
    del stored["sheets"]  # they are the tables that no section names
    del stored["own_settings"]
    stored |= {"tables": held_tables(result), "charts": result.charts}
    return json.dumps(plain(stored), allow_nan=False, separators=(",", ":"))


def read_result(path: Path) -> Result:
    path = path / "result.json" if path.is_dir() else path
    try:
        stored = json.loads(path.read_bytes())
        version = stored["format"]
        if version == FORMAT:
            return _result(stored)
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is not a whole result of preclin. Give the result.json that an analysis wrote."
        ) from error
    raise InputError(f"{path} has format {version!r}. Upgrade preclin to open it.")


def from_json(content: bytes) -> Result:
    return _result(json.loads(content))


def _result(stored: dict[str, Any]) -> Result:
    tables = {table["key"]: Table(**table) for table in stored["tables"]}
    charts = {chart["key"]: _chart(chart) for chart in stored["charts"]}
    sections = []
    for part in stored["sections"]:
        items = [charts.pop(key) if key in charts else tables.pop(key) for key in part["items"]]
        sections.append(Section(**{**part, "items": items}))
    return Result(
        **{key: stored[key] for key in ("analysis", "title", "summary", "methods", "provenance")},
        verdict=[Finding(**finding) for finding in stored["verdict"]],
        estimates=[_estimate(row) for row in stored["estimates"]],
        notes=[Note(**note) for note in stored["notes"]],
        sections=sections,
        sheets=list(tables.values()),
    )


def _estimate(row: dict[str, Any]) -> Estimate:
    return Estimate(**{key: value for key, value in row.items() if value is not None})


def _chart(stored: dict[str, Any]) -> Chart:
    def axes(owner: dict[str, Any]) -> dict[str, Any]:
        return {name: owner[name] and Axis(**owner[name]) for name in ("x", "y")}

    panels = [
        Panel([Mark(**mark) for mark in panel["marks"]], panel["title"], **axes(panel))
        for panel in stored["panels"]
    ]
    return Chart(**{**stored, "panels": panels, **axes(stored)})
