"""Statistics of preclinical cancer experiments, from the laboratory's spreadsheet to a report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from preclin.core.errors import InputError

__version__ = "0.2.0"

if TYPE_CHECKING:
    from preclin.api import cells
    from preclin.api.functions import (
        adaptation,
        allocate,
        competition,
        delay,
        growth,
        load,
        monitor,
        plan,
        read,
        simulate,
        trial,
    )
    from preclin.api.result import Result
    from preclin.api.study import Study

__all__ = [
    "InputError",
    "Result",
    "Study",
    "adaptation",
    "allocate",
    "cells",
    "competition",
    "delay",
    "growth",
    "load",
    "monitor",
    "plan",
    "read",
    "simulate",
    "trial",
]


def __getattr__(name: str) -> Any:
    # Nothing slow is imported until it is used, so that the command starts quickly.
    if name not in __all__:
        raise AttributeError(f"module 'preclin' has no attribute {name!r}")
    if name == "cells":
        return import_module("preclin.api.cells")
    return getattr(import_module("preclin.api.functions"), name)


def __dir__() -> list[str]:
    return __all__
