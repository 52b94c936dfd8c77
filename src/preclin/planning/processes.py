"""Chunks on this machine's cores."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from pathlib import Path

from preclin.core.errors import InputError
from preclin.core.mentions import mention
from preclin.inference.replicates import Executor

ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONSAFEPATH": "1",  # a random.py in the user's folder is not Python's
}


@contextmanager
def processes(workers: int | None) -> Iterator[Executor | None]:
    """Worker processes that end with the block; all cores by default, and none for one worker."""
    # Unlike the standard pool, loky does not run the user's script again in each worker.
    import loky

    workers = workers or loky.cpu_count()
    if workers == 1 or multiprocessing.current_process().daemon:
        yield None
        return
    context = multiprocessing.get_context("fork") if _can_fork() else None
    pool = loky.ProcessPoolExecutor(
        workers, context=context, initializer=_follow, initargs=(os.getpid(),), env=ENVIRONMENT
    )
    try:
        pool.submit(int)  # starts the workers, before any other thread can
        yield pool
    except BrokenExecutor as error:
        raise InputError(
            f"A worker process was killed, perhaps for lack of memory. Lower {mention('workers')}."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _can_fork() -> bool:
    """A fork spares each worker its imports, but is safe only on Linux and with one thread."""
    threads = Path("/proc/self/task")
    return threads.is_dir() and len(list(threads.iterdir())) == 1


def _follow(parent: int) -> None:
    """In a worker: leave Ctrl-C to the parent, and do not outlive a parent that is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
