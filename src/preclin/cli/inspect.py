"""`preclin inspect`: what was understood of a file."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from preclin.api.catalog import CATALOG
from preclin.cli.commands import Files
from preclin.cli.flags import COMMON, with_flags
from preclin.cli.voice import in_terminal
from preclin.core.options import settings
from preclin.core.vocabulary import ReadOptions

Tidy = Annotated[
    Path | None,
    Parameter(help="Write the long table with the standard names, as CSV or xlsx.", group=COMMON),
]
AsJson = Annotated[bool, Parameter(help="Print it as JSON.", group=COMMON, negative=())]
Analysis = Annotated[
    str | None,
    Parameter(
        help=f"Read it as this analysis would: {', '.join(entry.name for entry in CATALOG)}.",
        group=COMMON,
    ),
]


def _inspect(
    files: Files,
    /,
    *,
    tidy: Tidy = None,
    json: AsJson = False,
    analysis: Analysis = None,
    **flags: Any,
) -> None:
    """Show what was understood of a file: layout, columns, arms, days, fates and doubts.

    Example: preclin inspect study.xlsx --tidy tidy.csv
    """
    from preclin.api.functions import read
    from preclin.cli.output import console

    study = replace(read(files, analysis, **flags), voice=in_terminal)
    if tidy is not None:
        study.save(tidy)
    if json:
        print(study.to_json())
    else:
        console().print(repr(study), soft_wrap=True, emoji=False)
    if tidy is not None:
        print(f"Wrote {tidy}", file=sys.stderr)


command = with_flags(_inspect, (), settings(ReadOptions))
