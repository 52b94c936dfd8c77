"""Worker processes on this machine, for plans, for the page, and beside a command."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection, wait
from typing import Any

from preclin.core.aside import Core, lending
from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.core.progress import Listener, listening

ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONSAFEPATH": "1",  # a random.py in the user's folder is not Python's
}
_to_parent: Connection  # in a worker


class Pool:
    """Workers that leave Ctrl-C to their parent, and end with it however it ends."""

    def __init__(self, workers: int, fork: bool = False) -> None:
        # Unlike the standard pool, loky does not run the user's script again in each worker.
        import loky

        self._pipe, theirs = multiprocessing.Pipe()
        self._executor = loky.ProcessPoolExecutor(
            workers,
            context=multiprocessing.get_context("fork") if fork else None,
            initializer=_follow,
            initargs=(theirs, self._pipe if fork else None),
            env=ENVIRONMENT,
        )
        self.submit(int)  # starts the workers, before any other thread can

    def submit(self, call: Callable[[], Any], /) -> Future[Any]:
        return self._executor.submit(call)

    def run(self, call: Callable[[], Any]) -> Any:
        return self.submit(call).result()

    def submit_reporting(self, call: Callable[[], Any]) -> Future[Any]:
        """For one call at a time, whose progress `relay` then passes on."""
        return self._executor.submit(_reporting, call)

    def relay(self, listener: Listener) -> None:
        while self._pipe.poll():
            listener(*self._pipe.recv())

    def kill(self) -> None:
        self._executor.shutdown(kill_workers=True)
        self._pipe.close()


@contextmanager
def processes(workers: int | None) -> Iterator[Pool | None]:
    """A pool that ends with the block; of all cores by default, and none for one worker."""
    from loky import cpu_count

    workers = workers or cpu_count()
    if workers == 1 or multiprocessing.current_process().daemon:
        yield None
        return
    pool = Pool(workers, _may_fork())
    try:
        yield pool
    except BrokenExecutor as error:
        raise InputError(
            f"A worker process was killed, perhaps for lack of memory. Lower {mention('workers')}."
        ) from error
    finally:
        pool.kill()


@contextmanager
def second_core(*modules: str, shared: tuple[str, ...] = ()) -> Iterator[None]:
    """Lend a worker to `aside`. It imports these modules while the block is busy with its own.

    The block will need the `shared` ones too, so it imports them when it would have to wait.
    """
    import cloudpickle
    from loky import cpu_count

    def submit(call: Callable[[], Any]) -> Future[Any]:
        # Packed here and now, since the caller goes on to fill the caches of the same objects.
        return gate.submit(pool.run, partial(_unpacked, cloudpickle.dumps(call)))

    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):  # some sandboxes allow no worker
            if cpu_count() > 1:
                stack.callback((pool := Pool(1, _may_fork())).kill)
                pool.submit(partial(_load, modules))
                # The pool takes four calls ahead, and those can no longer be taken back.
                stack.callback((gate := ThreadPoolExecutor(2)).shutdown, False, cancel_futures=True)
                stack.enter_context(lending(Core(submit, lambda: [*map(import_module, shared)])))
        yield


def _unpacked(call: bytes) -> Any:
    return pickle.loads(call)()


def _load(modules: tuple[str, ...]) -> None:
    gc.set_threshold(1_000_000)  # as in the command, which it does not outlive
    for module in modules:
        import_module(module)
    gc.freeze()  # loky collects every second


def _may_fork() -> bool:
    """A fork spares each worker its imports, but is safe only on Linux and with one thread."""
    return sys.platform == "linux" and threading.active_count() == 1


def _follow(pipe: Connection, inherited: Connection | None) -> None:
    global _to_parent
    _to_parent = pipe
    if inherited:
        inherited.close()

    def watch() -> None:
        wait([pipe])  # the parent never writes, so this returns when the system closes its end
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _reporting(call: Callable[[], Any]) -> Any:
    with listening(lambda *progress: _to_parent.send(progress)):
        return call()
