"""The `preclin` command: arguments in; text and files out."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

from preclin.cli.encoding import spell_out_missing_letters
from preclin.cli.voice import in_terminal
from preclin.core.errors import InputError
from preclin.core.mentions import worded

ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # the matrices are small, so more threads only cost time
    "PYTHONSAFEPATH": "1",  # to the pools' tracker, a random.py in the user's folder is not Python's
    "PYTHONWARNINGS": "ignore:resource_tracker",  # it need not announce what it frees after a kill
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for name, value in ENVIRONMENT.items():  # before NumPy is imported
        os.environ.setdefault(name, value)
    # Imports make objects that all live to the end. Searching them for garbage costs a sixth of a run.
    if arguments[:1] != ["serve"]:  # whose garbage would pile up
        gc.set_threshold(1_000_000)
        # A worker that has grown is not replaced: a fork in the middle of an import could hang.
        os.environ.setdefault("LOKY_MAX_MEMORY_LEAK_SIZE", "1e15")
    atexit.register(gc.freeze)
    try:
        return _run(arguments)
    except KeyboardInterrupt:
        print("preclin: stopped.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def _run(arguments: list[str]) -> int:
    from cyclopts import CycloptsError

    from preclin.cli.commands import application

    spell_out_missing_letters()
    try:
        application(arguments)(arguments, exit_on_error=False, print_error=False)
    except (InputError, CycloptsError) as error:
        text = error.message if isinstance(error, InputError) else f"{error} See --help."
        print(f"preclin: {worded(text, in_terminal)}", file=sys.stderr)
        return 2
    sys.stdout.flush()
    return 0
