"""The commands. Those of an analysis come from the catalog, and only the one in use is loaded."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Group, Parameter

from preclin import __version__
from preclin.api.catalog import CATALOG, Entry
from preclin.cli.flags import COMMON, with_flags
from preclin.cli.output import Json, Open, Out, deliver, progress_bar
from preclin.core.options import DEFAULT_SEED, settings
from preclin.core.vocabulary import ReadOptions

Command = Callable[..., None]
ANALYSES = Group("Analyses", sort_key=0)
Files = Annotated[
    list[Path], Parameter(name="FILE", help="The data: one file, or several to be joined.")
]
LOADED_ON_USE = {
    "inspect": "Show what was understood of a file.",
    "serve": "The same analyses on a local web page.",
}
EXAMPLE = """Example:
  preclin simulate growth --out study.csv
  preclin growth study.csv --open"""


def application(arguments: Sequence[str]) -> App:
    app = App(
        name="preclin",
        help="Statistics of preclinical cancer experiments, from your spreadsheet to a report.",
        help_epilogue="" if set(arguments) - {"--help", "-h"} else EXAMPLE,
        help_format="plaintext",
        version=__version__,
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    _add_each(app, _analyse, arguments[:1])
    simulate = App(name="simulate", help="Write a data file from a scenario.")
    _add_each(simulate, _simulate, arguments[1:2] if "simulate" in arguments[:1] else ())
    app.command(simulate)
    plan = App(name="plan", help="Power, false positives and sample size, by simulation.")
    _add_each(plan, _plan, arguments[1:2] if "plan" in arguments[:1] else ())
    app.command(plan)
    app.command(report)
    for name, text in LOADED_ON_USE.items():
        app.command(f"preclin.cli.{name}:command", name=name, help=text)
    return app


def _add_each(app: App, make: Callable[[Entry], Command], used: Sequence[str]) -> None:
    for place, entry in enumerate(CATALOG):
        command = make(entry) if entry.name in used else lambda: None
        text = f"{entry.experiment}\n\n{command.__doc__ or ''}".replace("ANALYSIS", entry.name)
        app.command(command, name=entry.name, help=text, group=ANALYSES, sort_key=place)


def _analyse(entry: Entry) -> Command:
    def command(
        files: Files, /, *, out: Out = None, json: Json = False, open: Open = False, **flags: Any
    ) -> None:
        """Example: preclin ANALYSIS study.xlsx --out results --open"""
        from preclin.api.run import analyse

        with progress_bar():
            result = analyse(entry, files, flags)
        deliver(result, out or Path(files[0].stem), json, open)

    return with_flags(command, settings(entry.options), settings(ReadOptions))


def _simulate(entry: Entry) -> Command:
    def command(
        *,
        out: Annotated[
            Path | None, Parameter(help="A CSV or xlsx file; else CSV is printed.", group=COMMON)
        ] = None,
        seed: Annotated[int, Parameter(help="Another seed, another study.", group=COMMON)] = (
            DEFAULT_SEED
        ),
        **flags: Any,
    ) -> None:
        """Example: preclin simulate ANALYSIS --out example.csv"""
        from preclin.api.run import simulate_columns
        from preclin.report.folder import write_new
        from preclin.report.workbook import data_file

        columns = simulate_columns(entry, {**flags, "seed": seed})
        if out is None:
            sys.stdout.buffer.write(data_file(columns, ".csv"))
        else:
            write_new(out, data_file(columns, out.suffix))
            print(f"Wrote {out}", file=sys.stderr)

    return with_flags(command, settings(entry.scenario))


def _plan(entry: Entry) -> Command:
    from preclin.cli.plan import command_for

    return command_for(entry)


def report(
    result: Annotated[Path, Parameter(help="A result.json, or the folder that holds it.")],
    /,
    *,
    out: Out = None,
    json: Json = False,
    open: Open = False,
) -> None:
    """Draw the report again from a saved result.

    Example: preclin report study/result.json --open
    """
    from preclin.report.stored import read_result

    deliver(read_result(result), out or (result if result.is_dir() else result.parent), json, open)
