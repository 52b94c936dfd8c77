"""numba's decorator, for the few kernels that will not batch."""

from collections.abc import Callable
from typing import Any

from numba import njit


def compiled(**options: Any) -> Callable[[Callable], Any]:
    """The machine code is kept for the next run, beside the source or in the user's cache folder."""

    def decorate(function: Callable) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # both are read-only; code in a shared folder could not be trusted
            return njit(**options)(function)

    return decorate


@compiled()
def _nothing() -> None:
    """numba sets itself up at its first call. Made on import, a worker can get that done ahead."""


_nothing()
