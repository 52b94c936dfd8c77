"""Work that another core may do meanwhile, if whoever runs it has lent one. The result is the same."""

from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class Core(NamedTuple):
    submit: Callable[[Callable[[], Any]], Future[Any]]
    meanwhile: Callable[[], Any]  # what to do in place of waiting for it


_lent: ContextVar[Core | None] = ContextVar("lent", default=None)


def aside(call: Callable[[], T]) -> Callable[[], T]:
    """Offer the call, and return what gives its result: by running it, if nothing else has begun to."""
    if (core := _lent.get()) is None:
        return call
    future = core.submit(call)

    def result() -> T:
        if not future.cancel():
            if not future.done():
                core.meanwhile()
            with suppress(BrokenExecutor):
                return future.result()
        return call()

    return result


@contextmanager
def lending(core: Core) -> Iterator[None]:
    token = _lent.set(core)
    try:
        yield
    finally:
        _lent.reset(token)
