"""`preclin plan ANALYSIS`."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from preclin.api.catalog import Entry
from preclin.cli.flags import with_flags
from preclin.cli.output import Json, Open, Out, deliver, progress_bar
from preclin.core.options import settings
from preclin.core.vocabulary import ReadOptions
from preclin.planning.options import PlanOptions


def command_for(entry: Entry) -> Callable[..., None]:
    def command(*, out: Out = None, json: Json = False, open: Open = False, **flags: Any) -> None:
        """Example: preclin plan ANALYSIS --pilot earlier.xlsx --open"""
        from preclin.api.planning import planned

        source = flags.get("scenario") or flags.get("pilot")
        folder = out or Path(f"{source.stem if source else entry.name}-plan")
        with ExitStack() as stack:
            try:
                with progress_bar():
                    result = stack.enter_context(planned(entry, flags))
            except KeyboardInterrupt:
                if flags.get("resume", True):
                    print("Stopped. The same command will go on from here.", file=sys.stderr)
                raise
            deliver(result, folder, json, open)

    return with_flags(
        command, (*settings(entry.scenario), *settings(PlanOptions)), settings(ReadOptions)
    )
