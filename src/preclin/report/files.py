"""The files that hold a result, by name."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from preclin.core.aside import aside
from preclin.core.chart import Chart
from preclin.core.display import TumoursDisplay
from preclin.core.options import build
from preclin.core.result import Result
from preclin.report.stored import to_json

RESULT = "result.json"
SETTINGS = "settings.toml"


def result_files(
    result: Result, svgs: Mapping[str, str] | None = None, **drawing: Any
) -> dict[str, bytes]:
    """`drawing` are `figures` and `scale`, in place of those that the analysis was given."""
    given = {name: value for name, value in drawing.items() if value is not None}
    recorded = result.provenance.get("options", {}).get("figures")
    display = build(TumoursDisplay, {"figures": recorded, **given})
    shown = result.on_scale(display.scale)
    drawn = pictures(shown.charts, "figures", *display.figures, *([] if svgs else ["svg"]))
    from preclin.report.page import to_html
    from preclin.report.workbook import table_file, to_workbook

    svg_names = {chart.key: f"figures/{_name(chart.key, 'svg')}" for chart in shown.charts}
    texts = {
        "scenario.toml": result.provenance.get("scenario_toml"),
        SETTINGS: settings_text(result),
        RESULT: to_json(result),
        **{svg_names[key]: svg for key, svg in (svgs or {}).items()},
    }
    files = {
        **{name: text.encode() for name, text in texts.items() if text},
        **{_name(t.key, t.file): table_file(t, f".{t.file}") for t in result.tables if t.file},
        "results.xlsx": to_workbook(result),
        **drawn(),
    }
    svgs = {key: files[name].decode() for key, name in svg_names.items()}
    return files | {"report.html": to_html(shown, svgs).encode()}


def pictures(charts: Iterable[Chart], folder: str, *kinds: str) -> Callable[[], dict[str, bytes]]:
    """Begin to draw them, and return what gives their files."""
    begun = {
        f"{folder}/{_name(chart.key, kind)}": aside(partial(_picture, chart, kind))
        for chart in charts
        for kind in kinds
    }
    # From the last, so as to take those that another core has not reached.
    return lambda: {name: begun[name]() for name in reversed(begun)}


def settings_text(result: Result) -> str:
    return result.own_settings.get("new") or result.provenance.get("settings_toml", "")


def _picture(chart: Chart, kind: str) -> bytes:
    from preclin.report.figures import picture  # only a process that draws loads matplotlib

    return picture(chart, kind)


def _name(*parts: str) -> str:
    # A result.json may come from someone else.
    return ".".join("".join(c if c.isalnum() else "_" for c in part) for part in parts)
