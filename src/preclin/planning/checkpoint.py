"""The sums so far, kept on disk so that a stopped plan can go on.

Chunks are added in order, so a job's running sums stand for all its finished chunks. The file holds
hashes and tallies alone: no scenario, and nothing of a pilot.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs
import scipy

import preclin
from preclin.planning.counts import Tally

Tallies = dict[str, Tally]
SECONDS_BETWEEN_SAVES = 5
DAYS_KEPT = 30


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


class Checkpoint:
    """Each job's tallies by its fingerprint. With no path, they stay in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.sums: dict[str, Tallies] = _read(path) if path else {}
        self._saved = time.monotonic()

    def done(self, job: str) -> int:
        return next((tally.replicates for tally in self.sums.get(job, {}).values()), 0)

    def add(self, job: str, more: Tallies) -> None:
        so_far = self.sums.get(job)
        # One assignment, so that Ctrl-C cannot leave a chunk half counted.
        self.sums[job] = {m: so_far[m] + more[m] for m in so_far} if so_far else more
        if time.monotonic() - self._saved > SECONDS_BETWEEN_SAVES:
            self.save()

    def save(self) -> None:
        self._saved = time.monotonic()
        if self.path is None or not self.sums:
            return
        stored = {
            job: {method: vars(tally) for method, tally in tallies.items()}
            for job, tallies in self.sums.items()
        }
        draft = self.path.with_suffix(f".{os.getpid()}")
        with suppress(OSError):  # a plan is still worth having where nothing can be kept
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_text(json.dumps(stored, default=np.ndarray.tolist))
            draft.replace(self.path)


@contextmanager
def resumable(*identity: object) -> Iterator[Checkpoint]:
    """The checkpoint of the plan with this identity: removed on success, and saved otherwise."""
    folder = platformdirs.user_cache_path("preclin", appauthor=False) / "plans"
    path = folder / f"{fingerprint(_code(), identity)}.json"
    checkpoint = Checkpoint(path)
    try:
        yield checkpoint
    except BaseException:
        checkpoint.save()
        raise
    with suppress(OSError):
        path.unlink(missing_ok=True)
        for other in folder.iterdir():
            if time.time() - other.stat().st_mtime > DAYS_KEPT * 86400:
                other.unlink()


@cache
def _code() -> tuple[object, ...]:
    """What changes when the code does, even within one version."""
    sources = sorted(Path(preclin.__file__).parent.rglob("*.py"))
    digests = [hashlib.sha256(source.read_bytes()).digest() for source in sources]
    return np.__version__, scipy.__version__, digests


def _read(path: Path) -> dict[str, Tallies]:
    def restored(fields: dict[str, object]) -> Tally:
        values = {k: np.array(v) if isinstance(v, list) else v for k, v in fields.items()}
        return Tally(**values)  # type: ignore[arg-type]

    try:
        return {
            job: {method: restored(fields) for method, fields in tallies.items()}
            for job, tallies in json.loads(path.read_bytes()).items()
        }
    except (OSError, ValueError, TypeError, AttributeError):
        return {}  # absent or damaged: the work is done again
