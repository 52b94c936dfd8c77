"""Chunks on the workers of a Dask scheduler."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

from preclin import __version__
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.planning.runner import Executor

OPTION = mention("scheduler")
SCHEDULER_SECONDS = 3
WORKER_SECONDS = 15


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """The workers of a Dask scheduler, which runs a lost worker's chunks again."""
    with _connect(address) as client:
        _check_workers(client, address)
        yield _Cluster(client, address)


@dataclass
class _Cluster:
    """Dask's own `get_executor` will not do: it waits for ever if the scheduler is lost."""

    client: Any
    address: str

    def submit(self, call: Callable[[], Any], /) -> Any:
        with self._connected():
            future = self.client.submit(call, pure=False)
        return SimpleNamespace(result=partial(self._result, future))

    def _result(self, future: Any) -> Any:
        while True:
            with self._connected(), suppress(TimeoutError):
                return future.result(timeout=1)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        try:
            if self.client.status != "running":
                raise ConnectionError
            yield
        except KilledWorker as error:
            raise InputError(
                "One chunk killed several of the cluster's workers. Give them more memory."
            ) from error
        except (CancelledError, ClosedClientError, OSError) as error:
            raise InputError(
                f"The scheduler at {self.address} stopped answering. Start it, and run this again."
            ) from error


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(f"{OPTION} needs Dask. Install preclin[cluster].") from error
    if not address.rpartition(":")[2].isdecimal():
        raise InputError(f"{OPTION} needs an address such as tcp://HOST:8786, not {address!r}.")
    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's thread has an event loop already
            thread.submit(asyncio.run, _knock(address)).result()
        return Client(address, set_as_default=False)
    except (ValueError, OverflowError, TypeError, RuntimeError) as error:
        raise InputError(f"{OPTION} cannot use the address {address!r}: {error}") from error
    except OSError as error:
        raise InputError(
            f"No Dask scheduler answered at {address} within {SCHEDULER_SECONDS} s. Check the "
            f"address and that `dask scheduler` is running, or leave out {OPTION}."
        ) from error


async def _knock(address: str) -> None:
    """`Client`'s own timeout does not cover a port that accepts the call and then says nothing."""
    from distributed import Security
    from distributed.comm import connect

    credentials = Security().get_connection_args("client")
    async with asyncio.timeout(SCHEDULER_SECONDS):
        await (await connect(address, **credentials)).close()


def _check_workers(client: Any, address: str) -> None:
    from importlib.metadata import version

    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError as error:
        raise InputError(
            f"The scheduler at {address} has no workers. Start some with `dask worker {address}`."
        ) from error
    for worker, found in client.run(version, "preclin", on_error="return").items():
        # A worker that cannot be reached is the scheduler's to deal with.
        if found != __version__ and not isinstance(found, OSError):
            has = f"preclin {found}" if isinstance(found, str) else "no preclin"
            raise InputError(f"The worker {worker} has {has}. Install preclin {__version__} on it.")
