"""What the command prints and writes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from preclin.cli.flags import COMMON
from preclin.cli.voice import in_terminal
from preclin.core.errors import InputError
from preclin.core.progress import listening

if TYPE_CHECKING:
    from rich.console import Console

    from preclin.core.result import Result

Out = Annotated[
    Path | None, Parameter(help="The folder for the report, workbook and figures.", group=COMMON)
]
Json = Annotated[
    bool,
    Parameter(
        help="Print the result as JSON, and write nothing.",
        group=COMMON,
        negative=(),
        show_default=False,
    ),
]
Open = Annotated[
    bool,
    Parameter(
        help="Open the report in the browser.", group=COMMON, negative=(), show_default=False
    ),
]


def console() -> "Console":
    from rich.console import Console

    # A file or a pipe on Windows may not take every letter of a name.
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    return Console(width=None if sys.stdout.isatty() else 140, highlight=False, markup=False)


def deliver(result: "Result", folder: Path, as_json: bool, show: bool) -> None:
    from preclin.report.stored import to_json

    result = result.worded(in_terminal)
    if as_json:
        print(to_json(result))
        return
    from preclin.report.folder import save
    from preclin.report.terminal import summary

    try:
        report = save(result, folder)
    except InputError as error:
        raise InputError(f"{error.message} --out names the folder.") from error
    console().print(summary(result))
    console().print(f"Report: {report}", soft_wrap=True, emoji=False)
    if show:
        import webbrowser

        webbrowser.open(report.resolve().as_uri())


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the progress of long work on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, TaskID

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    tasks: dict[str, TaskID] = {}

    def listen(task: str, done: float, total: float) -> None:
        if task not in tasks:
            tasks[task] = bar.add_task(task)
        bar.update(tasks[task], completed=done, total=total, visible=done < total)

    with bar, listening(listen):
        yield
