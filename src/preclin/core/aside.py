"""Work that another core may do meanwhile, if whoever runs it has lent one. The result is the same."""

from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
Submit = Callable[[Callable[[], Any]], Future[Any]]
_lent: ContextVar[Submit | None] = ContextVar("lent", default=None)


def aside(call: Callable[[], T]) -> Callable[[], T]:
    """Offer the call, and return what gives its result: by running it, if nothing else has begun to."""
    submit = _lent.get()
    future = submit(call) if submit else None

    def result() -> T:
        if future and not future.cancel():
            with suppress(BrokenExecutor):
                return future.result()
        return call()

    return result


@contextmanager
def lending(submit: Submit) -> Iterator[None]:
    token = _lent.set(submit)
    try:
        yield
    finally:
        _lent.reset(token)
