"""Processes that do the work, so that the page stays quick and Cancel can stop anything."""

import asyncio
import traceback
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import Any

from preclin.core.progress import Listener
from preclin.planning.processes import Pool


class WorkerError(Exception):
    """The work ended with a fault of ours, or its process was killed."""


class Workers:
    """Up to `most` processes, started as they are needed and kept, as imports are slow."""

    def __init__(self, most: int, warm_up: Callable[[], None]) -> None:
        self._warm_up = warm_up
        self._places = asyncio.Semaphore(most)
        self._idle = [self._start()]

    async def run(self, work: Callable[[], Any], listener: Listener) -> Any:
        """The value of `work()`. Cancelling this call kills the process that runs it."""
        async with self._places:
            worker = self._take()
            future = asyncio.wrap_future(worker.submit_reporting(work))
            try:
                while not future.done():
                    await asyncio.wait([future], timeout=0.05)
                    worker.relay(listener)
                value = future.result()
            except BaseException as error:
                future.add_done_callback(asyncio.Future.exception)  # its end is no news
                worker.kill()
                if not isinstance(error, Exception):
                    raise
                raise WorkerError(_cause(error)) from error
            self._idle.append(worker)
            return value

    def close(self) -> None:
        """Call this once every `run` has ended."""
        for worker in self._idle:
            worker.kill()

    def _take(self) -> Pool:
        while self._idle:
            with suppress(BrokenExecutor):  # it was killed while it waited
                (worker := self._idle.pop()).submit(int)
                return worker
        return self._start()

    def _start(self) -> Pool:
        # Never a fork, which would inherit the server's socket and other people's uploads.
        worker = Pool(1)
        worker.submit(self._warm_up)
        return worker


def _cause(error: Exception) -> str:
    if isinstance(error, BrokenExecutor):
        return "The work was stopped from outside, perhaps for memory."
    traceback.print_exception(error)
    return f"{type(error).__name__}: {error}"
