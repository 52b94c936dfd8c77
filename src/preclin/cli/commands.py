"""The commands. Those of an analysis come from the catalog, and only the one in use is loaded."""

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Group, Parameter

from preclin import __version__
from preclin.api.catalog import CATALOG, TOOLS, Entry
from preclin.cli.flags import COMMON, with_flags
from preclin.cli.output import deliver, progress_bar
from preclin.cli.voice import in_terminal
from preclin.core.display import Picture, Scale
from preclin.core.mentions import worded
from preclin.core.options import SimulationOptions
from preclin.core.vocabulary import ReadOptions
from preclin.planning.options import PlanOptions
from preclin.planning.processes import second_core

Command = Callable[..., None]
ANALYSES = Group("Analyses", sort_key=0)
AT_THE_BENCH = Group("Before and during a study", sort_key=1)
EXAMPLE = """Example:
  preclin simulate growth --tgi 70 --out study.csv
  preclin growth study.csv --open"""
FIGURES = "preclin.report.figures"
LARGE = 1_000_000  # bytes of input
NAMES = ", ".join(entry.name for entry in CATALOG)

Files = Annotated[
    list[Path], Parameter("FILE", help="The data: one file, or several to be joined.")
]
Saved = Annotated[Path, Parameter(help="A result.json, or the folder that holds it.")]
Out = Annotated[Path | None, Parameter(help="The folder for the report, workbook and figures.")]
DataOut = Annotated[Path | None, Parameter(help="A CSV or xlsx file; else CSV is printed.")]
Tidy = Annotated[Path | None, Parameter(help="Write the standard long table, as CSV or xlsx.")]
ReadAs = Annotated[str | None, Parameter(help=f"Read it as this analysis would: {NAMES}.")]
Figures = Annotated[
    list[Picture] | None, Parameter(help="Also save each figure so.", consume_multiple=True)
]
OnScale = Annotated[Scale | None, Parameter(help="The scale of sizes in every figure.")]
Json = Annotated[bool, Parameter(help="Print JSON, and write no report.")]
Open = Annotated[bool, Parameter(help="Open it in the browser.")]
Port = Annotated[int, Parameter(help="The port to use; 0 takes any free one.", show_default=True)]


def application(arguments: Sequence[str]) -> App:
    app = App(
        name="preclin",
        help="Statistics of preclinical cancer experiments, from your spreadsheet to a report.",
        help_epilogue="" if set(arguments) - {"--help", "-h"} else EXAMPLE,
        help_format="plaintext",
        version=__version__,
        result_action="return_value",
        suppress_keyboard_interrupt=False,
        default_parameter=Parameter(negative=(), show_default=False),
        group_parameters=COMMON,
    )
    _add_each(app, _analyse, arguments[:1], (*CATALOG, *TOOLS))
    for name, make, entries, text in (
        ("simulate", _simulate, (*CATALOG, *TOOLS), "Write a data file from a scenario."),
        ("plan", _plan, CATALOG, "Power, false positives and sample size, by simulation."),
    ):
        app.command(verb := App(name=name, help=text))
        _add_each(verb, make, arguments[1:2] if name in arguments[:1] else (), entries)
    app.command(_inspect(), name="inspect")
    app.command(report)
    app.command(serve)
    return app


def _add_each(
    app: App, make: Callable[[Entry], Command], used: Sequence[str], entries: Sequence[Entry]
) -> None:
    for place, entry in enumerate(entries):
        command = make(entry) if entry.name in used else lambda: None
        text = f"{entry.experiment}\n\n{command.__doc__ or ''}".replace("ANALYSIS", entry.name)
        text = text.replace("study.xlsx", f"study.xlsx {worded(entry.needs, in_terminal)}".strip())
        group = AT_THE_BENCH if entry in TOOLS else ANALYSES
        app.command(command, name=entry.name, help=text, group=group, sort_key=place)


def _analyse(entry: Entry) -> Command:
    def command(
        files: Files, /, *, out: Out = None, json: Json = False, open: Open = False, **flags: Any
    ) -> None:
        """Example: preclin ANALYSIS study.xlsx --out results --open"""
        with nullcontext() if json else _assisted(entry, [*files, *flags.values()]):
            from preclin.api.run import analyse

            with progress_bar():
                result = analyse(entry, files, flags)
            deliver(result, out, Path(files[0].stem), json, open)

    return with_flags(command, entry.options, entry.display, ReadOptions)


def _assisted(entry: Entry, given: list[Any]) -> AbstractContextManager[None]:
    """Beside a large study, a worker's copies would cost much memory and save little time."""
    if sum(f.stat().st_size for f in given if isinstance(f, Path) and f.is_file()) > LARGE:
        return nullcontext()
    return second_core(FIGURES, *entry.set_aside, shared=(FIGURES,) if entry.set_aside else ())


def _simulate(entry: Entry) -> Command:
    def command(*, out: DataOut = None, **flags: Any) -> None:
        """Example: preclin simulate ANALYSIS --out example.csv"""
        from preclin.api.run import simulate_columns
        from preclin.report.folder import write_new
        from preclin.report.workbook import data_file

        columns = simulate_columns(entry, flags)
        if out is None:
            sys.stdout.buffer.write(data_file(columns, ".csv"))
        else:
            write_new(out, data_file(columns, out.suffix))
            print(f"Wrote {out}", file=sys.stderr)

    return with_flags(command, SimulationOptions, entry.scenario)


def _plan(entry: Entry) -> Command:
    def command(*, out: Out = None, json: Json = False, open: Open = False, **flags: Any) -> None:
        """Example: preclin plan ANALYSIS --pilot earlier.xlsx --open"""
        from preclin.api.planning import planned

        source = flags.get("scenario") or flags.get("pilot")
        folder = Path(f"{source.stem if source else entry.name}-plan")
        with ExitStack() as stack:
            try:
                with progress_bar():
                    result = stack.enter_context(planned(entry, flags))
            except KeyboardInterrupt:
                if flags.get("resume", True):
                    print("Stopped. The same command will go on from here.", file=sys.stderr)
                raise
            deliver(result, out, folder, json, open)

    return with_flags(command, entry.scenario, PlanOptions, ReadOptions)


def _inspect() -> Command:
    def command(
        files: Files,
        /,
        *,
        tidy: Tidy = None,
        json: Json = False,
        analysis: ReadAs = None,
        **flags: Any,
    ) -> None:
        """Show what was understood of a file: layout, columns, arms, days, fates and doubts.

        Example: preclin inspect study.xlsx --tidy tidy.csv
        """
        from preclin.api.run import read_any

        study = replace(read_any(files, analysis, flags), voice=in_terminal)
        if tidy is not None:
            print(f"Wrote {study.save(tidy)}", file=sys.stderr)
        print(study.to_json() if json else study)

    return with_flags(command, ReadOptions)


def report(
    result: Saved,
    /,
    *,
    out: Out = None,
    figures: Figures = None,
    scale: OnScale = None,
    json: Json = False,
    open: Open = False,
) -> None:
    """Draw the report again from a saved result.

    Example: preclin report study/result.json --open
    """
    from preclin.report.stored import read_result

    file = result / "result.json" if result.is_dir() else result
    usual = file.parent if file.name == "result.json" else file.parent / f"{file.stem}-report"
    deliver(read_result(file), out, usual, json, open, redrawn=True, figures=figures, scale=scale)


def serve(*, port: Port = 8642, open: Open = False) -> None:
    """The same analyses on a local web page. Nothing leaves this computer.

    Example: preclin serve --open
    """
    from preclin.web import server

    server.serve(port, open)
