"""What the command prints and writes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from preclin.cli.voice import in_terminal
from preclin.core.errors import InputError
from preclin.core.progress import listening

if TYPE_CHECKING:
    from preclin.core.result import Result


def deliver(
    result: "Result",
    out: Path | None,
    usual: Path,
    as_json: bool,
    show: bool,
    redrawn: bool = False,
    **drawing: Any,
) -> None:
    """Print the result, and save it to `out` or else to the `usual` folder."""
    from preclin.report.stored import to_json

    result = result.worded(in_terminal)
    if as_json:
        print(to_json(result))
        return
    from rich.console import Console

    from preclin.report.folder import folder_for, require_room, save
    from preclin.report.terminal import summary

    folder = out or folder_for(result, usual)
    try:
        require_room(result, folder, redrawn)
        console = Console(width=None if sys.stdout.isatty() else 140, highlight=False)
        with suppress(OSError, SystemExit):  # if nobody reads this, the report is still wanted
            console.print(summary(result))
            sys.stdout.flush()  # drawing takes longer than all that came before
        report = save(result, folder, redrawn, **drawing)
    except InputError as error:
        raise InputError(f"{error.message} --out names the folder.") from error
    print(f"Report: {report}")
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
