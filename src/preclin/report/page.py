"""The report: one HTML file that needs no other, and runs no script."""

from collections.abc import Mapping
from functools import cache

import jinja2

from preclin.core.result import Result, Table
from preclin.report.cells import shown_columns
from preclin.report.stored import plain

MOST_ROWS = 200


@cache
def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader("preclin.report")
    pages = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    pages.tests["table"] = lambda item: isinstance(item, Table)
    pages.globals.update(shown_columns=shown_columns, most=MOST_ROWS)
    return pages.get_template("report.html")


def to_html(result: Result, figures: Mapping[str, str]) -> str:
    inline = {key: svg[svg.index("<svg") :] for key, svg in figures.items()}
    return _template().render(result=result, figures=inline, provenance=plain(result.provenance))
